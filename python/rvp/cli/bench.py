"""Run a suite of models, targets and flag sets."""

import argparse
import math
import statistics
from collections.abc import Sequence
from pathlib import Path

from rvp.bench import results
from rvp.bench.runner import METRICS, Run, run_suite
from rvp.bench.suite import SHIPPED, Suite, load_suite
from rvp.cli import options
from rvp.errors import Error
from rvp.files import STANDARD_STREAM, StrPath, write_files
from rvp.report import terminal, text

EXAMPLE = "rvp bench study --json study.json"

_HEADERS = dict(zip(METRICS, ("instructions", "est. cycles", "flash B", "RAM B"), strict=True))


def _percentage(word: str) -> float:
    try:
        value = float(word.removesuffix("%"))
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise argparse.ArgumentTypeError(f"must be a percentage such as 1 or 0.5%, not '{word}'")
    return value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("suite", metavar="SUITE", help=f"a TOML file, or {', '.join(SHIPPED)}")
    parser.add_argument(
        "--folder", type=Path, help="where the suite's paths start (default: beside the suite)"
    )
    parser.add_argument(
        "-j", "--jobs", metavar="N", type=options.positive, help="default: one per core"
    )
    parser.add_argument("--baseline", metavar="FILE", help="show the changes from earlier results")
    parser.add_argument(
        "--threshold",
        metavar="PERCENT",
        type=_percentage,
        default=1.0,
        help="fail if a figure is this much above the baseline (default: 1)",
    )
    parser.add_argument(
        "--save-baseline", metavar="FILE", help="write the figures that repeat, if every run works"
    )
    parser.add_argument("--json", metavar="FILE", help="write the results; also a valid baseline")
    parser.add_argument("--csv", metavar="FILE", help="write a table for a spreadsheet")


def _print_runs(suite: Suite, runs: Sequence[Run], baseline: results.Baseline | None) -> None:
    reference, *others = suite.flag_sets
    headers = [*_HEADERS.values(), "compile s"]
    if others:
        headers.append(f"speed-up over\n{text.printable(reference)}")
    table = terminal.new_table(["model", "target", "flags"], headers)
    cycles = {run.key: run.figures["cycles"] for run in runs if not run.error}
    speedups: dict[str, list[float]] = {name: [] for name in others}
    for run in runs:
        names = map(text.printable, run.key)
        if run.error:
            table.add_row(*names, "failed", style="red")
            continue
        cells = [text.count(run.figures[metric]) for metric in METRICS]
        if baseline is not None:
            changes = [results.change(run, baseline, metric) for metric in METRICS]
            cells = [
                f"{cell} {'(new)' if change is None else f'({change:+.1%})':>8}"
                for cell, change in zip(cells, changes, strict=True)
            ]
        cells.append(text.decimal(run.compile_seconds))
        if run.flags != reference and (before := cycles.get((run.model, run.target, reference))):
            speedups[run.flags].append(before / max(cycles[run.key], 1))
            cells.append(text.ratio(speedups[run.flags][-1]))
        table.add_row(*names, *cells)
    terminal.print_table(table)
    print()
    for name, values in speedups.items():
        if values:
            mean = text.ratio(statistics.geometric_mean(values))
            print(text.printable(f"{name} over {reference}: {mean} as a geometric mean."))
    print("Speed-ups are in cycles, which are estimates from a pipeline model.")
    if not all(model.inputs for model in suite.models):
        print("Models without inputs ran on random ones, from seed 0.")


def run(args: argparse.Namespace) -> None:
    suite = load_suite(args.suite, args.folder)
    baseline = results.load_baseline(args.baseline) if args.baseline else None
    outputs = [path for path in (args.json, args.csv, args.save_baseline) if path is not None]
    read = [path for model in suite.models for path in (model.path, *model.inputs) if path]
    options.check_outputs(outputs, [args.suite, *read])

    total = len(suite.models) * len(suite.targets) * len(suite.flag_sets)
    with options.progress("Benchmarking", total) as advance:
        runs = run_suite(suite, args.jobs, advance)

    problems = [f"{' '.join(run.key)}: {run.error}" for run in runs if run.error]
    files: dict[StrPath, bytes] = {}
    if args.json:
        files[args.json] = results.to_json(runs)
    if args.csv:
        files[args.csv] = results.to_csv(runs)
    if args.save_baseline and not problems:
        files[args.save_baseline] = results.to_json(runs, timed=False)
    try:
        write_files(files)
    finally:
        if STANDARD_STREAM not in outputs:
            _print_runs(suite, runs, baseline)
    if baseline is not None:
        problems += results.regressions(runs, baseline, args.threshold)
        if not any(run.key in baseline for run in runs):
            problems.append(f"{args.baseline} has none of this suite's runs")
    if problems:
        raise Error("\n  ".join([f"{args.suite}: not every run passed:", *problems]))
