"""Show per layer what packed code gains over scalar code, or compare targets and budgets."""

import argparse
import itertools
import math
import os
import re

from rvp.advice import advise
from rvp.cli import options
from rvp.compare import Build, Comparison, compare
from rvp.errors import Error
from rvp.files import STANDARD_STREAM, display_name, write_files
from rvp.profile import load_profile
from rvp.program import reusable
from rvp.report import data, html, terminal

EXAMPLE = "rvp compare kws.tflite --chip=hpm5361 --html kws.html"

_REPORTS = {
    "csv": (data.to_csv, "write a table for a spreadsheet"),
    "json": (data.to_json, "write every figure as JSON"),
    "trace": (data.to_trace, "write a timeline that opens in Perfetto"),
    "html": (html.to_html, "write a page that works offline"),
}
_PATHS = ("scalar", "packed")
_LISTS = {
    "march": ("ISA,...", "one target is built scalar and packed; several, once each"),
    "mcpu": ("NAME,...", "likewise for cores; any target may end in :scalar"),
    "chip": ("NAME,...", "likewise for chips, by name or file"),
    "max-ram": ("BYTES,...", "likewise for budgets of RAM; `none` is no limit"),
    "max-flash": ("BYTES,...", "likewise for budgets of flash"),
}
_TARGETS = ("march", "mcpu", "chip")
MAX_BUILDS = 64


def _frequency(word: str) -> float:
    match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) *([kmg]?)hz", word.strip().lower())
    if not match or float(match[1]) == 0:
        raise argparse.ArgumentTypeError(f"must be a frequency such as 400MHz, not '{word}'")
    return float(match[1]) * {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}[match[2]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="+", help="a model, or two or more saved profiles"
    )
    for name, (metavar, description) in _LISTS.items():
        parser.add_argument(
            f"--{name}",
            dest=name,
            metavar=metavar,
            action="extend",
            default=[],
            type=lambda words: [word.strip() for word in words.split(",")],
            help=description,
        )
    options.add_input_options(parser)
    parser.add_argument(
        "--clock",
        metavar="400MHz",
        type=_frequency,
        help="add estimated milliseconds (default: the chip's clock)",
    )
    for name, (_, description) in _REPORTS.items():
        parser.add_argument(f"--{name}", metavar="FILE", help=description)
    options.add_compiler_options(parser, without=_LISTS)


def _flags(option: str, value: str) -> list[str]:
    name, _, path = value.partition(":") if option in _TARGETS else (value, "", "")
    if path and path not in _PATHS:
        raise Error(f"--{option}={value}: after ':' comes scalar or packed")
    return [f"--{option}={name}"] * (name not in ("", "none")) + [f"--simd={path}"] * bool(path)


def _label(option: str, value: str) -> str:
    if option in _TARGETS:
        return f"no {option}" if value == "none" else value
    memory = {"max-ram": "RAM", "max-flash": "flash"}[option]
    return f"any {memory}" if value == "none" else f"{memory} {value}"


def _builds(args: argparse.Namespace) -> dict[str, list[str]]:
    """Returns each build's flags by its label, which names what sets it apart."""
    lists = {name: list(dict.fromkeys(vars(args)[name])) for name in _LISTS if vars(args)[name]}
    if (count := math.prod(map(len, lists.values()))) > MAX_BUILDS:
        raise Error(f"the lists make {count} builds, past the limit of {MAX_BUILDS}")
    builds = {}
    for values in itertools.product(*lists.values()):
        chosen = list(zip(lists, values, strict=True))
        named = [_label(name, value) for name, value in chosen if count == 1 or lists[name][1:]]
        builds[" ".join(named)] = [flag for each in chosen for flag in _flags(*each)]
    if len(builds) == 1:
        [(label, flags)] = builds.items()
        if ":" in label:
            raise Error(f"{label} is one build, and a comparison needs two")
        builds = {path: [*flags, f"--simd={path}"] for path in _PATHS}
    return {label: flags + args.compiler_flags for label, flags in builds.items()}


def _compare_profiles(args: argparse.Namespace) -> Comparison:
    if any(vars(args)[name] for name in _LISTS) or args.input or args.compiler_flags:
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


def _compare_builds(path: str, args: argparse.Namespace) -> Comparison:
    model, flags = reusable(path), _builds(args)
    with options.progress("Compiling and simulating", 2 * len(flags)) as advance:
        builds, notes = compare(model, flags, args.input, args.seed, advance)
    is_sweep = any(len(set(vars(args)[name])) > 1 for name in ("chip", "max-ram", "max-flash"))
    comparison = Comparison(display_name(path), builds, notes, args.clock, is_sweep)
    subject = builds[comparison.subject]
    with options.progress("Trying changes"):
        comparison.advice = advise(model, flags[subject.label], subject)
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
        comparison = _compare_builds(path, args)
    write_files({path: _REPORTS[name][0](comparison) for name, path in reports.items()})
    if STANDARD_STREAM not in reports.values():
        terminal.print_comparison(comparison)


def _is_profile(path: str) -> bool:
    try:
        load_profile(path)
    except Error:
        return False
    return True
