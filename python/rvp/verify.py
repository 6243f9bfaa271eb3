"""Checks a compiled model against its references, layer by layer."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from rvp.errors import Error
from rvp.files import MIB, blaming, read_text
from rvp.program import Program, Source
from rvp.reference.expectation import Judge
from rvp.reference.model import Model
from rvp.reference.walk import MismatchError, Walk
from rvp.tensors import Array, TensorInfo, read_inputs

#: Inferences in a random sample of a model with state, so that the state takes part.
_SERIES_LENGTH = 3
_LABELS_FILES = ("labels.csv", "y_labels.csv")
_MAX_LABELS_BYTES = 16 * MIB


@dataclass(frozen=True)
class Sample:
    """The inputs of one run from a reset state: one inference, or a series."""

    name: str
    inputs: list[Array]
    label: int | None = None


class Layer(Protocol):
    """A layer of a model in any format."""

    @property
    def op(self) -> str: ...


@dataclass(frozen=True)
class Verdict:
    #: What differs first, if anything does.
    mismatch: str | None
    #: For each layer whose result the program shows, what it was compared with.
    compared: dict[Layer, str]
    outputs: list[Array]


def random_samples(program: Program, count: int, seed: int) -> Iterator[Sample]:
    """Yields uniform samples; every second one is damped, since full-scale noise saturates."""
    steps = _SERIES_LENGTH if program.state_bytes else 1
    for number in range(count):
        series = [program.random_inputs((seed + number) * steps + step) for step in range(steps)]
        inputs = [np.stack(values) for values in zip(*series, strict=True)]
        if number % 2:
            inputs = [
                info.quantize(info.dequantize(values) / 4) if info.scale else values
                for info, values in zip(program.inputs, inputs, strict=True)
            ]
        yield Sample(f"random sample {number}", inputs)


def labelled_files(folder: Path) -> list[tuple[Path, int]]:
    """Lists samples with their classes, from a labels file or from a subfolder per class."""
    for name in _LABELS_FILES:
        if (folder / name).exists():
            return _read_labels(folder / name)
    with blaming(folder, "list"):
        classes = sorted(
            path for path in folder.iterdir() if path.is_dir() and not path.name.startswith(".")
        )
    numbered = all(path.name.isdecimal() for path in classes)
    files = [
        (path, int(subfolder.name) if numbered else position)
        for position, subfolder in enumerate(classes)
        for path in sorted(subfolder.glob("[!.]*"))
    ]
    if not files:
        raise Error(f"{folder}: found neither labels.csv nor a subfolder of samples per class")
    return files


def _column(header: list[str], names: Sequence[str], default: int) -> int:
    return next((index for index, cell in enumerate(header) if cell.lower() in names), default)


def _read_labels(path: Path) -> list[tuple[Path, int]]:
    """Reads rows of a file's name and its class: first and last, unless a header says where."""
    text = read_text(path, _MAX_LABELS_BYTES)
    reader = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=text.count))
    files: list[tuple[Path, int]] = []
    header: list[str] = []
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if not cells:
                continue
            cells += [""] * (len(header) - len(cells))
            sample = path.parent / cells[_column(header, ("file", "filename", "path"), 0)]
            label = cells[_column(header, ("label", "class"), -1)].removesuffix(".0")
            if len(cells) > 1 and label.isdecimal():
                files.append((sample, int(label)))
            elif files or sample.is_file():
                raise Error(
                    f"{path}: line {reader.line_num}: the class must be a number, not {label!r}"
                )
            else:
                header = cells
    except (csv.Error, OSError, ValueError) as error:
        raise Error(f"{path}: line {reader.line_num}: {error}") from error
    if not files:
        raise Error(f"{path}: no row has a file's name and its class as a number")
    return files


def labelled_samples(program: Program, files: Sequence[tuple[Path, int]]) -> Iterator[Sample]:
    if len(program.inputs) != 1:
        raise Error(f"labelled samples need a model of one input, not {len(program.inputs)}")
    classes = program.outputs[0].shape[-1:] or (1,)
    for path, label in files:
        if label >= classes[0] > 1:
            raise Error(f"{path}: its class is {label}, but the model has {classes[0]} classes")
        yield Sample(str(path), read_inputs([path], program.inputs), label)


def predicted_class(info: TensorInfo, output: Array) -> int:
    """The class of the last inference: the highest score, or a lone index or probability."""
    scores = info.dequantize(output).reshape(-1, *(info.shape[-1:] or (1,)))[-1]
    return int(scores.argmax()) if scores.size > 1 else round(float(scores[0]))


def _steps(program: Program, sample: Sample) -> list[list[Array]]:
    """Splits a sample into the inputs of each inference."""
    series = [
        values.reshape(-1, *info.shape)
        for info, values in zip(program.inputs, sample.inputs, strict=True)
    ]
    lengths = {len(values) for values in series} or {1}
    if len(lengths) > 1:
        raise Error(f"{sample.name}: the inputs are series of different lengths")
    return [[np.array(values[step]) for values in series] for step in range(lengths.pop())]


def check_sample(program: Program, model: Model, judge: Judge, sample: Sample) -> Verdict:
    """Compares every output and every stored layer, of each inference. `judge` must be new."""
    steps = _steps(program, sample)
    series = [np.stack(values) for values in zip(*steps, strict=True)]
    run = program.run(*series, keep_series=True)
    walk = Walk(model, judge)
    for step, inputs in enumerate(steps):
        shown: dict[str, list[Array]] = {}
        for index, values in sorted(run.region_outputs.items()):
            shown.setdefault(program.regions[index].name, []).append(values[step, ...])
        outputs = [values.reshape(len(steps), -1)[step] for values in run.outputs]
        try:
            walk.check(inputs, outputs, shown)
        except MismatchError as found:
            place = f"{sample.name}, inference {step + 1}" if len(steps) > 1 else sample.name
            text = f"mismatch with {found.reference} on {place}: {found}"
            return Verdict(text, dict(walk.compared.items()), run.outputs)
    return Verdict(None, dict(walk.compared.items()), run.outputs)


def onnx_check(
    source: Source, program: Program, flags: Sequence[str]
) -> Callable[[Sample], Verdict]:
    """Returns what compares the outputs and the layers of a build with onnxruntime."""
    try:
        from rvp.reference.onnx.check import REFERENCE, Checker
    except ImportError as error:
        raise Error(
            f"checking an ONNX model needs {error.name}; run `pip install onnx onnxruntime`"
        ) from error
    checker = Checker(source, program, flags)

    def check(sample: Sample) -> Verdict:
        compared: dict[Layer, str] = dict.fromkeys(checker.layers, REFERENCE)
        outputs: list[Array] = []
        for inputs in _steps(program, sample):
            found, outputs = checker.check(inputs)
            if found:
                text = f"mismatch with {REFERENCE} on {sample.name}: {found}"
                return Verdict(text, compared, outputs)
        return Verdict(None, compared, outputs)

    return check
