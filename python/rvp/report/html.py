"""One self-contained page."""

from dataclasses import dataclass

import jinja2

from rvp.compare import Build, Comparison, Row
from rvp.profile import flash_bytes, ram_bytes
from rvp.report import text


@dataclass(frozen=True)
class _Span:
    """A region's stretch of the arena chart; `start` and `width` are shares of the run."""

    name: str
    start: float
    width: float
    live_bytes: int


def _arena_spans(build: Build) -> list[_Span]:
    if build.stats is None:
        return []
    total = sum(region["cycles"] for region in build.profile["regions"]) or 1
    spans, elapsed = [], 0
    for region, stats in zip(build.profile["regions"], build.stats["regions"], strict=True):
        width = region["cycles"] / total
        spans.append(_Span(region["name"], elapsed / total, width, stats["live_bytes"]))
        elapsed += region["cycles"]
    return spans


def _peak_cycles(rows: list[Row]) -> int:
    return max((cost.cycles for row in rows for cost in row.costs), default=0)


def to_html(comparison: Comparison) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rvp.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        thousands=text.count,
        decimal=text.decimal,
        ratio=text.ratio,
        percent=text.percent,
        short=text.short_name,
        short_op=text.short_op,
        flash=flash_bytes,
        ram=ram_bytes,
    )
    arenas = [_arena_spans(build) for build in comparison.builds]
    page = environment.get_template("page.html").render(
        comparison=comparison,
        builds=comparison.builds,
        peak_cycles=_peak_cycles,
        arenas=arenas,
        arena_peak=max((span.live_bytes for spans in arenas for span in spans), default=0),
    )
    return page.encode(errors="replace")
