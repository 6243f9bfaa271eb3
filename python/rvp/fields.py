"""Checks parsed JSON and TOML, with errors that name the file, the entry and the key."""

import reprlib
from collections.abc import Collection
from typing import Any, TypeVar

from rvp.errors import Error, suggestion

T = TypeVar("T")

_KINDS: dict[type, str] = {
    int: "an integer",
    str: "a string",
    list: "a list",
    dict: "a table of keys and values",
}


class Fields:
    """A JSON object or TOML table, and the words that say where it is."""

    def __init__(self, values: object, where: str) -> None:
        if not isinstance(values, dict):
            raise Error(f"{where}: must be {_KINDS[dict]}, not {reprlib.repr(values)}")
        self.values: dict[str, Any] = values
        self.where = where

    def error(self, key: str, problem: str) -> Error:
        return Error(f"{self.where}: key '{key}': {problem}")

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        """Returns the value of `key`, which is required unless it has a default."""
        if key not in self.values:
            if default is None:
                raise Error(f"{self.where}: key '{key}' is missing")
            return default
        value = self.values[key]
        if not isinstance(value, kind) or isinstance(value, bool):
            raise self.error(key, f"must be {_KINDS[kind]}, not {reprlib.repr(value)}")
        return value

    def count(self, key: str, default: int | None = None) -> int:
        value = self.get(key, int, default)
        if not 0 <= value < 2**64:
            raise self.error(key, f"must be from 0 to 2^64 - 1, not {reprlib.repr(value)}")
        return value

    def text(self, key: str, default: str | None = None) -> str:
        # JSON can spell half of a surrogate pair, which no report could then hold.
        return self.get(key, str, default).encode(errors="replace").decode()

    def texts(self, key: str, default: list[str] | None = None) -> list[str]:
        values: list[str] = self.get(key, list, default)
        for value in values:
            if not isinstance(value, str):
                raise self.error(key, f"must hold strings, not {reprlib.repr(value)}")
        return values

    def table(self, key: str, default: dict[str, Any] | None = None) -> "Fields":
        return Fields(self.get(key, dict, default), f"{self.where}: {key}")

    def entries(self, key: str) -> list["Fields"]:
        return [
            Fields(value, f"{self.where}: {key} entry {number}")
            for number, value in enumerate(self.get(key, list), 1)
        ]

    def allow_only(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                raise self.error(key, f"no such key; {suggestion(key, keys)}")

    def check_version(self, format_name: str, newest: int) -> None:
        """Refuses a newer format than this release reads. No version means the first."""
        version = self.count("version", 1)
        if not 1 <= version <= newest:
            raise Error(
                f"{self.where}: {format_name} format version {version} is not known to this "
                f"release, which reads up to version {newest}; upgrade rvp-mlir"
            )
