"""Write one of the seeded example and benchmark models."""

import argparse
import contextlib

from rvp import models
from rvp.files import write_files

EXAMPLE = "rvp generate decoder --set blocks=2 -o decoder.tflite"


def _parameter(word: str) -> tuple[str, object]:
    key, equals, value = word.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"must be KEY=VALUE, not '{word}'")
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return key, number(value)
    return key, value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help=", ".join(models.GENERATORS))
    parser.add_argument("-o", "--output", metavar="FILE", required=True)
    parser.add_argument(
        "--set",
        metavar="KEY=VALUE",
        action="append",
        default=[],
        type=_parameter,
        help="a parameter of the generator, such as seed=1",
    )


def run(args: argparse.Namespace) -> None:
    write_files({args.output: models.generate(args.name, **dict(args.set))})
