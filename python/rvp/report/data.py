"""The reports that programs read: CSV, JSON and a trace for Perfetto."""

import json
from typing import Any

from rvp.compare import Comparison, Row
from rvp.profile import flash_bytes, ram_bytes
from rvp.report.text import spreadsheet

COMPARISON_VERSION = 1
TRACE_VERSION = 1


def _figures(comparison: Comparison, row: Row, build: int) -> dict[str, Any]:
    cost = row.costs[build]
    return {
        "instructions": cost.instructions,
        "packed": cost.packed,
        "estimated_cycles": cost.cycles,
        "estimated_ms": comparison.milliseconds(row, build),
        "speedup": comparison.speedup(row, build),
        "instructions_per_mac": row.per_mac(build),
        "share": comparison.share(row, build),
        "no_gain": None if row is comparison.total else row.no_gain(build) or None,
        "memory_cycles": cost.memory_cycles if "chip" in comparison.builds[build].profile else None,
        "flash_bytes": cost.flash_bytes,
        "ram_bytes": cost.ram_bytes,
    }


def to_csv(comparison: Comparison) -> bytes:
    """A row for each layer in each build, then the totals."""
    header = ["layer", "op", "macs", "build", *_figures(comparison, comparison.total, 0)]
    rows = [
        [row.name, row.op, row.macs, build.label, *_figures(comparison, row, index).values()]
        for row in [*comparison.layers, comparison.total]
        for index, build in enumerate(comparison.builds)
    ]
    return spreadsheet([header, *rows])


def to_json(comparison: Comparison) -> bytes:
    def per_build(row: Row) -> list[dict[str, Any]]:
        return [_figures(comparison, row, index) for index in range(len(comparison.builds))]

    report = {
        "version": COMPARISON_VERSION,
        "model": comparison.title,
        "notes": comparison.caveats(),
        "clock_hz": comparison.clock_hz,
        "builds": [
            {
                "label": build.label,
                "march": build.profile["march"],
                "flash_bytes": flash_bytes(build.stats) if build.stats else None,
                "ram_bytes": ram_bytes(build.stats) if build.stats else None,
                "chip": build.profile["chip"]["name"] if "chip" in build.profile else None,
                "fits": fit[0] if (fit := build.fit()) else None,
            }
            for build in comparison.builds
        ],
        "advice": [
            {
                "build": comparison.builds[comparison.subject].label,
                "text": advice.text,
                "estimated_cycles_saved": advice.cycles,
                "tried": advice.tried,
            }
            for advice in comparison.advice
        ],
        "total": {"macs": comparison.total.macs, "builds": per_build(comparison.total)},
        "layers": [
            {"name": layer.name, "op": layer.op, "macs": layer.macs, "builds": per_build(layer)}
            for layer in comparison.layers
        ],
    }
    return json.dumps(report, indent=2).encode() + b"\n"


def to_trace(comparison: Comparison) -> bytes:
    """Chrome's trace events: a process for each build, a slice for each region."""
    events: list[dict[str, Any]] = []
    for process, build in enumerate(comparison.builds, 1):
        clock = comparison.clock(process - 1)
        cycles_per_microsecond = (clock or 1e6) / 1e6
        unit = "estimated time" if clock else "1 us = 1 estimated cycle"
        track = {"pid": process, "tid": process}
        events.append({"ph": "M", "name": "process_name", "args": {"name": build.label}, **track})
        events.append({"ph": "M", "name": "thread_name", "args": {"name": unit}, **track})
        cycle = 0
        for index, region in enumerate(build.profile["regions"]):
            # In whole nanoseconds, so that rounding never makes two slices overlap.
            start, end = (
                round(time / cycles_per_microsecond, 3)
                for time in (cycle, cycle + region["cycles"])
            )
            cycle += region["cycles"]
            timed = {"ts": start, **track}
            events.append(
                {"ph": "X", "name": region["name"], "cat": region["op"], "args": region}
                | {"dur": round(end - start, 3), **timed}
            )
            if build.stats:
                live = {"bytes": build.stats["regions"][index]["live_bytes"]}
                events.append({"ph": "C", "name": "arena in use", "args": live, **timed})
    trace = {"traceEvents": events, "version": TRACE_VERSION}
    return json.dumps(trace).encode() + b"\n"
