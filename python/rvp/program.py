"""Compiles a model and runs it on the simulator."""

import io
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rvp.errors import Error
from rvp.files import STANDARD_STREAM, StrPath, read_bytes, write_files
from rvp.profile import Profile, Stats
from rvp.tensors import Array, TensorInfo, random_inputs
from rvp.tools import run_tool, scratch_folder

#: A file's path, or its contents.
Source = StrPath | bytes


@dataclass(frozen=True)
class Region:
    """One layer, or several fused."""

    name: str
    op: str
    #: The model's tensor that the region leaves in the arena, if it leaves one.
    output: TensorInfo | None


@dataclass(frozen=True)
class Result:
    outputs: list[Array]
    profile: Profile
    #: With `keep_regions`, each region's output in the last inference, by its index. With
    #: `keep_series`, those of all inferences, along one more leading dimension.
    region_outputs: dict[int, Array]


def _tensor_info(fields: dict[str, Any]) -> TensorInfo:
    return TensorInfo(
        fields["name"],
        fields["type"],
        tuple(fields["shape"]),
        fields.get("scale"),
        fields.get("zero_point") or 0,
    )


def _as_argument(source: Source, scratch: Path) -> tuple[str, Path | None]:
    """Returns the argument that names `source` to a tool, and the tool's standard input."""
    if isinstance(source, bytes):
        write_files({scratch / "source": source})
        return STANDARD_STREAM, scratch / "source"
    path = os.fspath(source)
    return os.path.join(os.curdir, path) if path.startswith("-") else path, None


def reusable(path: StrPath) -> Source:
    """Returns the path of a file that can be read again, and the contents of a stream."""
    is_stream = os.fspath(path) == STANDARD_STREAM or Path(path).is_fifo()
    return read_bytes(path) if is_stream else path


def contents(source: Source) -> bytes:
    return source if isinstance(source, bytes) else read_bytes(source)


class Program:
    """A compiled model. `compile` and `load` make one."""

    def __init__(self, elf: Source, stats: Stats | None = None) -> None:
        with scratch_folder() as scratch:
            argument, stdin = _as_argument(elf, scratch)
            info = json.loads(run_tool("rvp-sim", argument, "--describe", stdin=stdin))
        self.elf = contents(elf)
        self.march: str = info["march"]
        self.state_bytes: int = info["state_bytes"]
        self.inputs = [_tensor_info(tensor) for tensor in info["inputs"]]
        self.outputs = [_tensor_info(tensor) for tensor in info["outputs"]]
        self.regions = [
            Region(
                region["name"],
                region["op"],
                _tensor_info(region["output"]) if region.get("output") else None,
            )
            for region in info["regions"]
        ]
        self._stats = stats

    @property
    def stats(self) -> Stats:
        """What `rvp-compile --stats` says of the program."""
        if self._stats is None:
            raise Error("an ELF holds no statistics; they come from rvp.compile")
        return self._stats

    def save(self, path: StrPath) -> None:
        """Writes the ELF."""
        write_files({path: self.elf})

    def random_inputs(self, seed: int = 0) -> list[Array]:
        return random_inputs(self.inputs, seed)

    def run(
        self,
        *inputs: ArrayLike,
        keep_regions: bool = False,
        keep_series: bool = False,
        max_instructions: int | None = None,
        chip: StrPath | None = None,
    ) -> Result:
        """Runs from a reset state, on one array of the model's own type per input.

        Arrays with one more leading dimension are a series, through which state carries over.
        `chip` times it on another chip than it was compiled for, or on "none".
        """
        with scratch_folder() as scratch:
            elf, profile, regions = scratch / "model.elf", scratch / "profile", scratch / "regions"
            given = [scratch / f"input{index}" for index in range(len(inputs))]
            taken = [scratch / f"output{index}" for index in range(len(self.outputs))]
            write_files({elf: self.elf, **dict(zip(given, map(_npy, inputs), strict=True))})
            flags = [f"--input={path}" for path in given] + [f"--output={path}" for path in taken]
            if keep_series:
                flags.append("--dump-series")
            if keep_regions or keep_series:
                regions.mkdir()
                flags.append(f"--dump-regions={regions}")
            if max_instructions is not None:
                flags.append(f"--max-instructions={max_instructions}")
            if chip is not None:
                flags.append(f"--chip={os.fspath(chip)}")
            try:
                run_tool("rvp-sim", str(elf), f"--profile={profile}", *flags)
            except Error as error:
                raise Error(str(error).replace(f"{scratch}{os.sep}", "")) from None
            return Result(
                [np.load(path) for path in taken],
                json.loads(profile.read_bytes()),
                {int(path.stem): np.load(path) for path in regions.glob("*.npy")},
            )


def _npy(values: ArrayLike) -> bytes:
    file = io.BytesIO()
    try:
        np.save(file, values, allow_pickle=False)
    except ValueError as error:
        raise Error(f"an input is not an array of numbers: {error}") from error
    return file.getvalue()


def compile(
    model: Source,
    *,
    march: str | None = None,
    simd: str | None = None,
    mcpu: str | None = None,
    mabi: str | None = None,
    chip: StrPath | None = None,
    optimize: str | None = None,
    entry: str | None = None,
    max_flash: int | str | None = None,
    max_ram: int | str | None = None,
    banks: Sequence[int | str] | str = (),
    keep_channels: bool = False,
    quantized_io: bool = False,
    flags: Sequence[str] = (),
) -> Program:
    """Compiles a TFLite, ONNX or MLIR model, given by its path or its bytes.

    Each keyword is the `rvp-compile` option of its name; `flags` are further ones.
    """
    options = {
        "march": march,
        "simd": simd,
        "mcpu": mcpu,
        "mabi": mabi,
        "chip": chip and os.fspath(chip),
        "optimize": optimize,
        "entry": entry,
        "max-flash": max_flash,
        "max-ram": max_ram,
        "banks": (banks if isinstance(banks, str) else ",".join(map(str, banks))) or None,
    }
    given = [f"--{name}={value}" for name, value in options.items() if value is not None]
    given += ["--keep-channels"] * keep_channels + ["--quantized-io"] * quantized_io
    with scratch_folder() as scratch:
        elf, stats = scratch / "model.elf", scratch / "stats"
        argument, stdin = _as_argument(model, scratch)
        run_tool(
            "rvp-compile", argument, "-o", str(elf), f"--stats={stats}", *given, *flags, stdin=stdin
        )
        return Program(elf, json.loads(read_bytes(stats)))


def load(elf: Source) -> Program:
    """Opens an ELF that `rvp-compile` or `Program.save` wrote."""
    return Program(elf)
