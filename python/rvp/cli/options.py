"""Options, and their handling, that several commands share."""

import argparse
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeElapsedColumn,
)

from rvp.errors import Error
from rvp.files import STANDARD_STREAM, StrPath, check_writable
from rvp.report.terminal import console

_FORWARDED = {
    "mabi": "ABI",
    "chip": "NAME",
    "optimize": "GOAL",
    "entry": "NAME",
    "max-flash": "BYTES",
    "max-ram": "BYTES",
    "banks": "BYTES,...",
}
_SWITCHES = ("keep-channels", "quantized-io")


def add_compiler_options(
    parser: argparse.ArgumentParser, without: Collection[str] = (), **more: str
) -> None:
    """Adds the options that go to rvp-compile as they are."""
    group = parser.add_argument_group("options of rvp-compile")
    for name, metavar in (more | _FORWARDED).items():
        if name in without:
            continue
        group.add_argument(
            f"--{name}",
            metavar=metavar,
            dest="compiler_flags",
            action="append",
            default=[],
            type=f"--{name}={{}}".format,
        )
    for name in _SWITCHES:
        group.add_argument(
            f"--{name}", dest="compiler_flags", action="append_const", const=f"--{name}"
        )


def add_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--input",
        metavar="FILE",
        action="append",
        default=[],
        help=".npy or raw bytes, once per input (default: random values)",
    )
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="of the random inputs")


def positive(word: str) -> int:
    if not word.isdecimal() or int(word) == 0:
        raise argparse.ArgumentTypeError(f"must be a positive integer, not '{word}'")
    return int(word)


def check_outputs(outputs: Sequence[str], inputs: Iterable[StrPath]) -> None:
    """Refuses outputs that cannot be written, or would replace an input or each other."""
    taken = {os.path.realpath(path) for path in inputs if path != STANDARD_STREAM}
    for path in outputs:
        check_writable(path)
        target = os.path.realpath(path)
        if target in taken and target != os.devnull:
            raise Error(f"{path}: cannot write: the command already reads or writes that file")
        taken.add(target)


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Shows a bar on a terminal, and yields the function that advances it."""
    columns = [TextColumn(description), BarColumn(), TimeElapsedColumn()]
    with Progress(
        *columns,
        *([MofNCompleteColumn()] if total else []),
        console=console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda: bar.advance(task)
