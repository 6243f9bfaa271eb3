"""Checks a compiled model against a reference interpreter, layer by layer."""

import csv
import io
import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from rvp.errors import Error
from rvp.files import MIB, blaming, read_text
from rvp.program import Program, Result
from rvp.reference import Interpreter, Reference
from rvp.tensors import Array, TensorInfo, difference, output_disagreement, read_inputs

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


@dataclass(frozen=True)
class Verdict:
    #: What differs first, if anything does.
    mismatch: str | None
    layers_checked: int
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


#: For each inference its outputs, and for the last the results of each name asked for.
_Trace = tuple[list[list[Array]], list[list[Array]]]
Tracer = Callable[[list[list[Array]], list[str]], _Trace]


def _serve(channel: Connection, parent: Connection, model: bytes, interpreter: Interpreter) -> None:
    parent.close()
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.SIG_DFL)
    while True:
        try:
            steps, names = channel.recv()
        except EOFError:
            return
        try:
            reference = Reference(model, interpreter)
            outputs = [reference.run(inputs) for inputs in steps]
            channel.send((outputs, [reference.results_named(name) for name in names]))
        except Error as error:
            channel.send(error)


@contextmanager
def reference_tracer(model: bytes, interpreter: Interpreter) -> Iterator[Tracer]:
    """Runs the interpreter in a process of its own, since its kernels abort on bad values."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, ours, model, interpreter), daemon=True)
    process.start()
    theirs.close()

    def trace(steps: list[list[Array]], names: list[str]) -> _Trace:
        try:
            ours.send((steps, names))
            answer: _Trace | Error = ours.recv()
        except (EOFError, OSError):
            raise Error(f"{interpreter} crashed on this model and these inputs") from None
        if isinstance(answer, Error):
            raise answer
        return answer

    try:
        yield trace
    finally:
        process.kill()
        process.join()


def layer_names(program: Program) -> list[str]:
    """For each region the name of the layer whose result it leaves, if it leaves one."""
    return [region.output.name if region.output else "" for region in program.regions]


def check_layers(
    program: Program, run: Result, results: Sequence[Sequence[Array]]
) -> tuple[int, str | None]:
    """Returns how many regions have a like among their `results`, and the first that differs."""
    checked = 0
    for index, values in sorted(run.region_outputs.items()):
        # A region's integers have no sign of their own; the model's tensor says which.
        differences = [
            difference(values.view(result.dtype), result, result.dtype.name)
            for result in results[index]
            if (result.size, result.itemsize) == (values.size, values.itemsize)
        ]
        checked += bool(differences)
        if differences and all(differences):
            region = program.regions[index]
            layer = f"'{region.name}' ({region.op})"
            return checked, f"the first layer that differs is {layer}\n  {differences[0]}"
    return checked, None


def check_sample(program: Program, trace: Tracer, sample: Sample) -> Verdict:
    """Compares every output, and every layer of the last inference or the first wrong one."""
    steps = _steps(program, sample)
    expected, results = trace(steps, layer_names(program))
    if [values.size for values in expected[0]] != [np.prod(info.shape) for info in program.outputs]:
        raise Error("the interpreter's outputs have other shapes than the compiled model's")
    series = [np.stack(values) for values in zip(*steps, strict=True)]
    run = program.run(*series, keep_regions=True)

    wrong_output = None
    for step, wanted in enumerate(expected):
        got = [values.reshape(len(steps), -1)[step] for values in run.outputs]
        if wrong_output := output_disagreement(program.outputs, got, wanted):
            if step + 1 < len(steps):
                prefix = [values[: step + 1] for values in series]
                return check_sample(program, trace, Sample(sample.name, prefix))
            break

    place = f"{sample.name}, inference {len(steps)}" if len(steps) > 1 else sample.name
    checked, wrong_layer = check_layers(program, run, results)
    if wrong_layer:
        ending = wrong_output or "the outputs still agree"
        return Verdict(f"{place}: {wrong_layer}\n  {ending}", checked, run.outputs)
    return Verdict(wrong_output and f"{place}: {wrong_output}", checked, run.outputs)
