"""Check a compiled model against the interpreters and real arithmetic, layer by layer."""

import argparse
import typing
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from rvp import verify
from rvp.cli import options
from rvp.errors import Error
from rvp.files import display_name
from rvp.program import Program, compile, contents, load, reusable
from rvp.reference.expectation import REAL, Judge
from rvp.reference.interpreters import Interpreter, Interpreters
from rvp.reference.model import Layer, read_model
from rvp.tensors import read_inputs

EXAMPLE = "rvp verify kws.tflite --elf kws.elf"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a .tflite file")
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
        help="use this interpreter alone (default: for each layer the one that is right)",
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


def _describe(compared: dict[Layer, str]) -> Iterable[str]:
    """Yields a line for each reference, with the layers that were compared with it."""
    for reference in sorted(set(compared.values()), reverse=True):
        counts = Counter(layer.op for layer, used in compared.items() if used == reference)
        names = reference if reference == REAL else f"{reference} and {REAL}"
        yield f"  with {names}: " + ", ".join(f"{n} {op}" for op, n in sorted(counts.items()))


def run(args: argparse.Namespace) -> None:
    entries = [flag for flag in args.compiler_flags if flag.startswith("--entry=")]
    idle = [flag for flag in args.compiler_flags if flag not in entries]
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
    try:
        model = read_model(file, entries[-1].removeprefix("--entry=") if entries else None)
        model.check_interface(program.inputs, program.outputs)
    except Error as error:
        raise Error(f"{display_name(args.model)}: {error}") from error

    samples, count, words = _samples(args, program)
    correct = 0
    compared: dict[Layer, str] = {}
    with Interpreters() as interpreters, options.progress("Verifying", count) as advance:
        for sample in samples:
            judge = Judge(interpreters, args.reference)
            verdict = verify.check_sample(program, model, judge, sample)
            if verdict.mismatch:
                raise Error(verdict.mismatch)
            compared |= verdict.compared
            if sample.label is not None:
                predicted = verify.predicted_class(program.outputs[0], verdict.outputs[0])
                correct += predicted == sample.label
            advance()
    names = " and ".join(sorted(set(compared.values()) - {REAL}, reverse=True)) or REAL
    print(
        f"The build for {program.march} matches {names} on {words}: "
        f"every output, and {len(compared)} layers.",
        *_describe(compared),
        sep="\n",
    )
    if args.samples:
        print(f"Accuracy: {correct / count:.2%} ({correct} of {count})")
