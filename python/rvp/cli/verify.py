"""Check a compiled model against its interpreters, layer by layer."""

import argparse
import typing
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from rvp import verify
from rvp.cli import options
from rvp.errors import Error
from rvp.files import display_name
from rvp.program import Program, Source, compile, contents, load, reusable
from rvp.reference.expectation import REAL, Judge
from rvp.reference.interpreters import Interpreter, Interpreters
from rvp.reference.model import read_model
from rvp.reference.onnx import is_onnx
from rvp.tensors import read_inputs

EXAMPLE = "rvp verify kws.tflite --elf kws.elf"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a .tflite or .onnx file")
    parser.add_argument("--elf", metavar="FILE", help="check this build instead of a new one")
    options.add_input_options(parser)
    parser.add_argument(
        "--count", metavar="N", type=options.positive, default=8, help="random samples (default: 8)"
    )
    parser.add_argument(
        "--samples",
        metavar="FOLDER",
        type=Path,
        help="labelled samples, listed in labels.csv or in a subfolder per class; "
        "prints the accuracy",
    )
    parser.add_argument(
        "--reference",
        choices=typing.get_args(Interpreter),
        help="for TFLite, use this interpreter alone (default: the right one for each layer)",
    )
    options.add_compiler_options(parser, march="ISA", mcpu="NAME", simd="PATH")


def _samples(
    args: argparse.Namespace, program: Program
) -> tuple[Iterable[verify.Sample], int, str]:
    """Returns the samples, their number and the words for them."""
    if args.samples:
        files = verify.labelled_files(args.samples)
        return verify.labelled_samples(program, files), len(files), f"{len(files)} samples"
    if args.input:
        name = ", ".join(map(display_name, args.input))
        return [verify.Sample(name, read_inputs(args.input, program.inputs))], 1, name
    words = f"{args.count} random samples from seed {args.seed}"
    return verify.random_samples(program, args.count, args.seed), args.count, words


def _describe(compared: Mapping[verify.Layer, str], suffix: str) -> Iterable[str]:
    """Yields a line for each reference, with the layers that were compared with it."""
    for reference in sorted(set(compared.values()), reverse=True):
        counts = Counter(layer.op for layer, used in compared.items() if used == reference)
        names = reference if reference == REAL else reference + suffix
        yield f"  with {names}: " + ", ".join(f"{n} {op}" for op, n in sorted(counts.items()))


_Check = Callable[[verify.Sample], verify.Verdict]


def _tflite_check(
    args: argparse.Namespace, file: bytes, program: Program, interpreters: Interpreters
) -> _Check:
    entries = [flag for flag in args.compiler_flags if flag.startswith("--entry=")]
    model = read_model(file, entries[-1].removeprefix("--entry=") if entries else None)
    model.check_interface(program.inputs, program.outputs)
    return lambda sample: verify.check_sample(
        program, model, Judge(interpreters, args.reference), sample
    )


def _onnx_check(args: argparse.Namespace, source: Source, program: Program) -> _Check:
    if args.reference:
        raise Error("--reference is for TFLite; an ONNX model is compared with onnxruntime")
    kept = ("--simd=", "--mabi=", "--optimize=")
    return verify.onnx_check(
        source, program, [flag for flag in args.compiler_flags if flag.startswith(kept)]
    )


def run(args: argparse.Namespace) -> None:
    idle = [flag for flag in args.compiler_flags if not flag.startswith("--entry=")]
    if args.elf and idle:
        raise Error(f"--elf is already built, so {idle[0]} has no effect")
    if args.samples and args.input:
        raise Error("give either --samples or --input")
    source = reusable(args.model)
    with options.progress("Compiling"):
        program = (
            load(reusable(args.elf)) if args.elf else compile(source, flags=args.compiler_flags)
        )
    file = contents(source)
    correct = 0
    compared: dict[verify.Layer, str] = {}
    with ExitStack() as stack:
        try:
            if is_onnx(file):
                check = _onnx_check(args, source, program)
            else:
                check = _tflite_check(args, file, program, stack.enter_context(Interpreters()))
        except Error as error:
            raise Error(f"{display_name(args.model)}: {error}") from error
        samples, count, words = _samples(args, program)
        advance = stack.enter_context(options.progress("Verifying", count))
        for sample in samples:
            verdict = check(sample)
            if verdict.mismatch:
                raise Error(verdict.mismatch)
            compared.update(verdict.compared)
            if sample.label is not None:
                predicted = verify.predicted_class(program.outputs[0], verdict.outputs[0])
                correct += predicted == sample.label
            advance()
    names = " and ".join(sorted(set(compared.values()) - {REAL}, reverse=True)) or REAL
    print(
        f"The build for {program.march} matches {names} on {words}: "
        f"every output, and {len(compared)} layers.",
        *_describe(compared, "" if is_onnx(file) else f" and {REAL}"),
        sep="\n",
    )
    if args.samples:
        print(f"Accuracy: {correct / count:.2%} ({correct} of {count})")
