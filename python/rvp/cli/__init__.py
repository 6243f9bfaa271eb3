"""The `rvp` command."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import rvp
from rvp.report.text import printable

_INTERRUPTED = 128 + signal.SIGINT


class _Parser(argparse.ArgumentParser):
    """Exits with status 1 on a bad command line, as the other tools do."""

    def error(self, message: str) -> NoReturn:
        self.exit(1, f"{self.prog}: error: {message}\nSee `{self.prog} --help`.\n")


def _parser() -> argparse.ArgumentParser:
    # These take a while to load, during which Ctrl-C must be caught too.
    from rvp.cli import bench, compare, generate, verify

    parser = _Parser(
        prog="rvp",
        description="Compare, verify and benchmark models compiled for the RISC-V P extension.",
        epilog="example: rvp compare kws.tflite --html kws.html",
    )
    parser.add_argument("--version", action="version", version=f"rvp {rvp.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (compare, verify, bench, generate):
        command = commands.add_parser(
            module.__name__.rpartition(".")[2],
            help=module.__doc__,
            description=module.__doc__,
            epilog=f"example: {module.EXAMPLE}",
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # Unwinding removes the temporary files and ends the tools.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)
    try:
        args = _parser().parse_args(arguments)
        args.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        print("rvp: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except rvp.Error as error:
        message = "\n".join(map(printable, str(error).split("\n")))
        print(message if message.startswith("rvp-") else f"rvp: error: {message}", file=sys.stderr)
        return 1
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            place = error.filename or "standard output"
            print(f"rvp: error: {place}: {error.strerror}", file=sys.stderr)
        # Or Python fails again on what is still buffered, as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return 0
