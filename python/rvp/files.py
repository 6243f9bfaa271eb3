"""Reads and writes the user's files, with errors that name them."""

import json
import os
import secrets
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rvp.errors import Error

StrPath = str | os.PathLike[str]

MIB = 1 << 20
MAX_BINARY_BYTES = 768 * MIB
MAX_JSON_BYTES = 16 * MIB
#: The name under which a file is standard input or output.
STANDARD_STREAM = "-"


def display_name(path: StrPath) -> str:
    return "standard input" if os.fspath(path) == STANDARD_STREAM else os.fspath(path)


@contextmanager
def blaming(path: StrPath, action: str) -> Iterator[None]:
    """Turns a failure of the operating system into an `Error` about `path`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise Error(f"{os.fspath(path)}: cannot {action}: {cause}") from error


def read_bytes(path: StrPath, limit: int = MAX_BINARY_BYTES) -> bytes:
    name = display_name(path)
    too_large = Error(f"{name}: the file is larger than the limit of {limit // MIB} MiB")
    standard = os.fspath(path) == STANDARD_STREAM
    with blaming(name, "read"), open(0 if standard else path, "rb", closefd=not standard) as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise too_large
        data = bytearray()
        while chunk := file.read(MIB):
            data += chunk
            if len(data) > limit:
                raise too_large
    return bytes(data)


def decode_text(data: bytes, name: str) -> str:
    """Decodes UTF-8, with or without a byte-order mark, and with any line ending."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Error(
            f"{name}: not UTF-8 text: byte {error.start} is {error.object[error.start]:#04x}"
        ) from error
    if text.startswith("version https://git-lfs"):
        raise Error(f"{name}: a Git LFS pointer; fetch the file itself with `git lfs pull`")
    if text.lstrip()[:14].lower().startswith(("<!doctype html", "<html")):
        raise Error(f"{name}: an HTML page; download the raw file instead")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: StrPath, limit: int) -> str:
    return decode_text(read_bytes(path, limit), display_name(path))


def read_json(path: StrPath) -> Any:
    name = display_name(path)
    text = read_text(path, MAX_JSON_BYTES)
    try:
        return json.loads(text)
    except RecursionError:
        raise Error(f"{name}: the JSON is nested too deeply") from None
    except ValueError as error:
        raise Error(f"{name}: not JSON: {error}") from error


def check_writable(path: StrPath) -> None:
    """Refuses an output that cannot be written, before time is spent on its contents."""
    if os.fspath(path) == STANDARD_STREAM or _is_device(path):
        return
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise Error(f"{os.fspath(path)}: cannot write: it is a folder")
    if not target.parent.is_dir():
        raise Error(f"{os.fspath(path)}: cannot write: its folder does not exist")
    if not os.access(target.parent, os.W_OK):
        raise Error(f"{os.fspath(path)}: cannot write: its folder is not writable")


def write_files(contents: Mapping[StrPath, bytes]) -> None:
    """Writes every file whole, or leaves them all as they were."""
    staged: dict[StrPath, tuple[Path, Path]] = {}
    try:
        for path, data in contents.items():
            check_writable(path)
            with blaming(path, "write"):
                if os.fspath(path) == STANDARD_STREAM:
                    sys.stdout.buffer.write(data)
                    sys.stdout.buffer.flush()
                elif _is_device(path):
                    Path(path).write_bytes(data)
                else:
                    target = Path(os.path.realpath(path))
                    temporary = target.with_name(f".rvp-{secrets.token_hex(8)}")
                    staged[path] = temporary, target
                    temporary.write_bytes(data)
                    if target.exists():
                        shutil.copymode(target, temporary)
        for path, (temporary, target) in staged.items():
            with blaming(path, "write"):
                temporary.replace(target)
    finally:
        for temporary, _ in staged.values():
            temporary.unlink(missing_ok=True)


def _is_device(path: StrPath) -> bool:
    """Whether `path` is a device or a pipe, which cannot be replaced."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
