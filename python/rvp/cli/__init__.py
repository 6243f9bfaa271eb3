"""The `rvp` command."""

import argparse
import importlib.util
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


def _lacks_interpreters(_: argparse.Namespace) -> None:
    raise rvp.Error(
        "`rvp verify` needs the reference interpreters; install rvp-mlir with its extra, as in "
        "`pip install '.[verify]'` or `pip install 'FILE.whl[verify]'`"
    )


def _add_verify_notice(commands: "argparse._SubParsersAction[_Parser]") -> None:
    # No word is an option of this parser, so any command line gets the advice.
    command = commands.add_parser(
        "verify", help="Needs the extra `verify`.", prefix_chars="\0", add_help=False
    )
    command.add_argument("words", nargs="*")
    command.set_defaults(run=_lacks_interpreters)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="rvp",
        description="Compare, verify and benchmark models compiled for the RISC-V P extension.",
        epilog="example: rvp compare kws.tflite --html kws.html",
    )
    parser.add_argument("--version", action="version", version=f"rvp {rvp.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in ("compare", "verify", "bench", "generate"):
        if name == "verify" and not importlib.util.find_spec("ai_edge_litert"):
            _add_verify_notice(commands)
            continue
        # These take a while to load, during which Ctrl-C must be caught too.
        module = importlib.import_module(f"rvp.cli.{name}")
        command = commands.add_parser(
            name,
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
