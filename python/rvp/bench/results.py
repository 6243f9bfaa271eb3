"""Saves the runs of a suite, reads them back as a baseline and finds what got worse."""

import json
from collections.abc import Sequence

from rvp.bench.runner import METRICS, Run
from rvp.errors import Error
from rvp.fields import Fields
from rvp.files import StrPath, display_name, read_json
from rvp.report.text import spreadsheet

RESULTS_VERSION = 1

Baseline = dict[tuple[str, str, str], dict[str, int]]


def to_json(runs: Sequence[Run], timed: bool = True) -> bytes:
    """One run to a line, so that a baseline's changes read well in a diff."""
    lines = []
    for run in runs:
        fields: dict[str, object] = {"model": run.model, "target": run.target, "flags": run.flags}
        fields |= run.figures
        if timed and run.compile_seconds is not None:
            fields["compile_seconds"] = round(run.compile_seconds, 3)
        if run.error:
            fields["error"] = run.error
        lines.append(f"  {json.dumps(fields)}")
    body = ",\n".join(lines)
    return f'{{"version": {RESULTS_VERSION}, "runs": [\n{body}\n]}}\n'.encode()


def to_csv(runs: Sequence[Run]) -> bytes:
    header = ["model", "target", "flags", *METRICS, "compile_seconds", "error"]
    header[header.index("cycles")] = "estimated_cycles"
    rows = [
        [*run.key, *map(run.figures.get, METRICS), run.compile_seconds, run.error] for run in runs
    ]
    return spreadsheet([header, *rows])


def load_baseline(path: StrPath) -> Baseline:
    fields = Fields(read_json(path), display_name(path))
    fields.check_version("results", RESULTS_VERSION)
    if "runs" not in fields.values:
        raise Error(f"{fields.where}: not the results of `rvp bench`: key 'runs' is missing")
    return {
        (run.text("model"), run.text("target"), run.text("flags")): {
            metric: run.count(metric) for metric in METRICS
        }
        for run in fields.entries("runs")
        if "error" not in run.values
    }


def change(run: Run, baseline: Baseline, metric: str) -> float | None:
    """The fraction by which a figure grew, where both sides have it."""
    if run.key not in baseline or not run.figures:
        return None
    before = baseline[run.key][metric]
    return (run.figures[metric] - before) / max(before, 1)


def regressions(runs: Sequence[Run], baseline: Baseline, threshold_percent: float) -> list[str]:
    """Describes each figure that grew by more than the threshold."""
    return [
        f"{' '.join(run.key)}: {metric} rose from {baseline[run.key][metric]:,} "
        f"to {run.figures[metric]:,} ({growth:+.2%}), past {threshold_percent:g}%"
        for run in runs
        for metric in METRICS
        if (growth := change(run, baseline, metric)) and growth > threshold_percent / 100
    ]
