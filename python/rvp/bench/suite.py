"""Reads a suite file."""

import glob
import itertools
import math
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from rvp import models
from rvp.errors import Error, suggestion
from rvp.fields import Fields
from rvp.files import MIB, STANDARD_STREAM, display_name, read_text

SUITE_VERSION = 1
MAX_SUITE_BYTES = MIB
MAX_RUNS = 10_000
SHIPPED = {path.stem: path for path in sorted(Path(__file__).parent.glob("suites/*.toml"))}

_DEFAULT_TARGETS = ["rv32imc_p0p9"]
_DEFAULT_FLAGS = {"scalar": ["--simd=scalar"], "packed": ["--simd=packed"]}


@dataclass(frozen=True)
class Model:
    """A file, or a generator with its parameters."""

    name: str
    path: Path | None = None
    generator: str = ""
    parameters: dict[str, object] = field(default_factory=dict)
    inputs: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class Suite:
    models: list[Model]
    targets: list[str]
    #: Improvements are over the first flag set.
    flag_sets: dict[str, list[str]]


def load_suite(source: str, folder: Path | None = None) -> Suite:
    """Reads a file, or the shipped suite of that name.

    Paths in it start from `folder`, or else from the file's own folder.
    """
    path = Path(source)
    if source in SHIPPED and not path.is_file():
        path = SHIPPED[source]
    elif source != STANDARD_STREAM and not path.exists():
        raise Error(f"{source}: no such file, nor a shipped suite; {suggestion(source, SHIPPED)}")
    name = display_name(source)
    try:
        fields = Fields(tomllib.loads(read_text(path, MAX_SUITE_BYTES)), name)
    except RecursionError:
        raise Error(f"{name}: the TOML is nested too deeply") from None
    except ValueError as error:
        raise Error(f"{name}: not TOML: {error}") from error
    fields.check_version("suite", SUITE_VERSION)
    fields.allow_only(["version", "targets", "flags", "models"])

    targets = list(dict.fromkeys(fields.texts("targets", _DEFAULT_TARGETS)))
    flags = fields.table("flags", _DEFAULT_FLAGS)
    flag_sets = {key: flags.texts(key) for key in flags.values}
    entries = fields.entries("models")
    for key, values in (("targets", targets), ("flags", flag_sets), ("models", entries)):
        if not values:
            raise fields.error(key, "is empty")
    for key, values in flag_sets.items():
        if stray := [flag for flag in values if not flag.startswith("-")]:
            raise flags.error(key, f"{stray[0]!r} is no option; write each as '--name=value'")

    found: dict[str, Model] = {}
    for entry in entries:
        room = MAX_RUNS // (len(targets) * len(flag_sets)) - len(found)
        for model in _read_entry(entry, folder or path.parent, room):
            if found.setdefault(model.name, model) is not model:
                raise entry.error("name", f"two models are named '{model.name}'; give each its own")
    return Suite(list(found.values()), targets, flag_sets)


def _read_entry(entry: Fields, folder: Path, room: int) -> list[Model]:
    name = entry.text("name", "")
    if name:
        entry.where += f" ('{name}')"
    entry.allow_only(["name", "path", "inputs", "generator", "parameters"])
    if ("path" in entry.values) == ("generator" in entry.values):
        raise Error(f"{entry.where}: needs exactly one of the keys 'path' and 'generator'")
    inputs = [folder / each for each in entry.texts("inputs", [])]
    if "generator" in entry.values:
        return _generated_models(entry, name, inputs, room)
    if "parameters" in entry.values:
        raise entry.error("parameters", "only a generator takes parameters")

    pattern = entry.text("path")
    if not glob.has_magic(pattern) or (folder / pattern).exists():
        _check_room(entry, "path", 1, room)
        return [Model(name or pattern, folder / pattern, inputs=inputs)]
    matches = sorted(glob.glob(pattern, root_dir=folder, recursive=True))
    if not matches:
        raise entry.error(
            "path", f"nothing in {folder} matches '{pattern}'; --folder says where to look"
        )
    _check_room(entry, "path", len(matches), room)
    return [Model(f"{name} {each}".strip(), folder / each, inputs=inputs) for each in matches]


def _generated_models(entry: Fields, name: str, inputs: list[Path], room: int) -> list[Model]:
    """Makes a model of each combination of the parameters that are lists."""
    generator = entry.text("generator")
    given = entry.table("parameters", {}).values
    swept = {key: values for key, values in given.items() if isinstance(values, list)}
    if empty := [key for key, values in swept.items() if not values]:
        raise entry.error("parameters", f"'{empty[0]}' is an empty list")
    _check_room(entry, "parameters", math.prod(map(len, swept.values())), room)
    found = []
    for values in itertools.product(*swept.values()):
        parameters = given | dict(zip(swept, values, strict=True))
        try:
            models.check_parameters(generator, parameters)
        except Error as error:
            key = "parameters" if generator in models.GENERATORS else "generator"
            raise entry.error(key, str(error)) from error
        label = " ".join(map(str, [name or generator, *values]))
        found.append(Model(label, None, generator, parameters, inputs))
    return found


def _check_room(entry: Fields, key: str, count: int, room: int) -> None:
    if count > room:
        raise entry.error(key, f"takes the suite past the limit of {MAX_RUNS} runs")
