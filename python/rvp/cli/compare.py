"""Show per layer what packed code gains over scalar code, or one target over another."""

import argparse
import os
import re

from rvp.cli import options
from rvp.compare import Build, Comparison, compare
from rvp.errors import Error
from rvp.files import STANDARD_STREAM, display_name, write_files
from rvp.profile import load_profile
from rvp.program import reusable
from rvp.report import data, html, terminal

EXAMPLE = "rvp compare kws.tflite --clock=400MHz --html kws.html"

_REPORTS = {
    "csv": (data.to_csv, "write a table for a spreadsheet"),
    "json": (data.to_json, "write every figure as JSON"),
    "trace": (data.to_trace, "write a timeline that opens in Perfetto"),
    "html": (html.to_html, "write a page that works offline"),
}
_PATHS = ("scalar", "packed")


def _frequency(word: str) -> float:
    match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) *([kmg]?)hz", word.strip().lower())
    if not match or float(match[1]) == 0:
        raise argparse.ArgumentTypeError(f"must be a frequency such as 400MHz, not '{word}'")
    return float(match[1]) * {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}[match[2]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="+", help="a model, or two or more saved profiles"
    )
    for name, metavar, description in (
        ("--march", "ISA,...", "one target is built scalar and packed; several, once each"),
        ("--mcpu", "NAME,...", "likewise for cores; any target may end in :scalar"),
    ):
        parser.add_argument(
            name,
            metavar=metavar,
            action="extend",
            default=[],
            type=lambda words: [word.strip() for word in words.split(",")],
            help=description,
        )
    options.add_input_options(parser)
    parser.add_argument(
        "--clock", metavar="400MHz", type=_frequency, help="add estimated milliseconds"
    )
    for name, (_, description) in _REPORTS.items():
        parser.add_argument(f"--{name}", metavar="FILE", help=description)
    options.add_compiler_options(parser)


def _flags(option: str, target: str) -> list[str]:
    name, _, path = target.partition(":")
    if path and path not in _PATHS:
        raise Error(f"--{option}={target}: after ':' comes scalar or packed")
    return [f"--{option}={name}"] * bool(name) + [f"--simd={path}"] * bool(path)


def _builds(args: argparse.Namespace) -> dict[str, list[str]]:
    """Returns each build's flags by its label."""
    builds = {
        f"{march} {mcpu}".strip(): _flags("march", march) + _flags("mcpu", mcpu)
        for march in args.march or [""]
        for mcpu in args.mcpu or [""]
    }
    if len(builds) == 1:
        [(label, flags)] = builds.items()
        if ":" in label:
            raise Error(f"{label} is one build, and a comparison needs two")
        builds = {path: [*flags, f"--simd={path}"] for path in _PATHS}
    return {label: flags + args.compiler_flags for label, flags in builds.items()}


def _compare_profiles(args: argparse.Namespace) -> Comparison:
    if args.march or args.mcpu or args.input or args.compiler_flags:
        raise Error("several files are taken as saved profiles, to which no build option applies")
    names = [display_name(path) for path in args.files]
    labels = [os.path.basename(name) for name in names]
    labels = labels if len(set(labels)) == len(labels) else names
    builds = [
        Build(label, load_profile(path)) for label, path in zip(labels, args.files, strict=True)
    ]
    notes = ["These are saved profiles, so their outputs were not compared."]
    comparison = Comparison(" against ".join(names), builds, notes, args.clock)
    if not any(all(cost.instructions for cost in layer.costs) for layer in comparison.layers):
        notes.append("They have no layer in common: are they of the same model?")
    return comparison


def run(args: argparse.Namespace) -> None:
    reports = {name: path for name in _REPORTS if (path := getattr(args, name)) is not None}
    options.check_outputs(list(reports.values()), args.files + args.input)
    if len(args.files) > 1:
        comparison = _compare_profiles(args)
    else:
        [path] = args.files
        if path.lower().endswith(".json") and _is_profile(path):
            raise Error(f"{path}: a saved profile is compared with another; name a second one")
        model = reusable(path)
        with options.progress("Compiling and simulating"):
            builds, notes = compare(model, _builds(args), args.input, args.seed)
        comparison = Comparison(display_name(path), builds, notes, args.clock)
    write_files({path: _REPORTS[name][0](comparison) for name, path in reports.items()})
    if STANDARD_STREAM not in reports.values():
        terminal.print_comparison(comparison)


def _is_profile(path: str) -> bool:
    try:
        load_profile(path)
    except Error:
        return False
    return True
