"""Check a compiled model against the TFLite Micro interpreter, layer by layer."""

import argparse
import typing
from collections.abc import Iterable
from pathlib import Path

from rvp import verify
from rvp.cli import options
from rvp.errors import Error
from rvp.files import display_name
from rvp.program import Program, compile, contents, load, reusable
from rvp.reference import Interpreter, check_interface, choose_interpreter, release_caveat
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
        help="default: tflite-micro, or litert for the operators that it lacks",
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


def run(args: argparse.Namespace) -> None:
    if args.elf and args.compiler_flags:
        raise Error(f"--elf is already built, so {args.compiler_flags[0]} has no effect")
    if args.samples and args.input:
        raise Error("give either --samples or --input")
    source = reusable(args.model)
    with options.progress("Compiling"):
        program = (
            load(reusable(args.elf)) if args.elf else compile(source, flags=args.compiler_flags)
        )
    model = contents(source)
    try:
        interpreter = args.reference or choose_interpreter(model)
        check_interface(model, program.inputs, program.outputs)
    except Error as error:
        raise Error(f"{display_name(args.model)}: {error}") from error

    samples, count, words = _samples(args, program)
    correct = 0
    with (
        verify.reference_tracer(model, interpreter) as trace,
        options.progress("Verifying", count) as advance,
    ):
        for sample in samples:
            verdict = verify.check_sample(program, trace, sample)
            if verdict.mismatch:
                lines = [f"mismatch with {interpreter} on {verdict.mismatch}"]
                if caveat := release_caveat(interpreter):
                    lines.append(f"  {caveat}")
                raise Error("\n".join(lines))
            if sample.label is not None:
                predicted = verify.predicted_class(program.outputs[0], verdict.outputs[0])
                correct += predicted == sample.label
            advance()
    print(
        f"The build for {program.march} matches {interpreter} on {words}: "
        f"every output, and {verdict.layers_checked} layers."
    )
    if args.samples:
        print(f"Accuracy: {correct / count:.2%} ({correct} of {count})")
