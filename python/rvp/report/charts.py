"""The geometry of the page's pictures. Positions are shares of a picture, from its lower left."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rvp.compare import Build, Comparison
from rvp.profile import BufferStats, Stats


@dataclass(frozen=True)
class Box:
    name: str
    bytes: int
    x: float
    y: float
    width: float
    height: float
    at_peak: bool


@dataclass(frozen=True)
class Arena:
    """Addresses against time. Each region has the same width, so that a short one shows too."""

    bytes: int
    buffers: list[Box]
    #: For each region, a box as high as all that is in use.
    in_use: list[Box]
    peak: Box


def _results(stats: Stats) -> list[BufferStats]:
    """For statistics without lifetimes: each tensor where it is written, and one region on."""
    last = len(stats["regions"]) - 1
    placed = [(tensor, 0, 0) for tensor in stats["inputs"]] + [
        (region["output"], index, min(index + 1, last))
        for index, region in enumerate(stats["regions"])
        if "output" in region
    ]
    return [
        BufferStats(
            name=tensor["name"],
            offset=tensor["offset"],
            bytes=tensor["bytes"],
            first_region=first,
            last_region=end,
        )
        for tensor, first, end in placed
    ]


def arena(build: Build) -> Arena | None:
    if not build.stats or not (regions := build.stats["regions"]):
        return None
    buffers = build.stats.get("buffers") or _results(build.stats)
    live = [region["live_bytes"] for region in regions]
    ends = [buffer["offset"] + buffer["bytes"] for buffer in buffers]
    top, peak = max(1, build.stats["arena_bytes"], *live, *ends), live.index(max(live))

    def box(name: str, offset: int, size: int, first: int, last: int) -> Box:
        x, width = first / len(regions), (last + 1 - first) / len(regions)
        return Box(name, size, x, offset / top, width, size / top, first <= peak <= last)

    in_use = [box(region["name"], 0, live[i], i, i) for i, region in enumerate(regions)]
    boxes = [
        box(each["name"], each["offset"], each["bytes"], each["first_region"], each["last_region"])
        for each in buffers
    ]
    return Arena(top, sorted(boxes, key=lambda each: -each.bytes), in_use, in_use[peak])


@dataclass(frozen=True)
class Point:
    build: int
    bytes: int
    x: float
    y: float


@dataclass(frozen=True)
class Plot:
    """Time against bytes."""

    points: list[Point]
    #: For each chip or target, the points that no other beats in both, by their bytes.
    curves: list[list[Point]]
    x_ticks: list[float]
    y_ticks: list[float]


def _ticks(most: float) -> list[float]:
    """Round values from 0 to just past `most`."""
    rough = (most or 1) / 5
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * index for index in range(int(most / step) + 2)]


def _frontier(points: Sequence[Point]) -> list[Point]:
    best: list[Point] = []
    for point in sorted(points, key=lambda point: (point.x, point.y)):
        if not best or point.y < best[-1].y:
            best.append(point)
    return best


def trade_off(comparison: Comparison, measure: Callable[[Stats], int]) -> Plot:
    builds = comparison.builds
    sizes = {index: measure(build.stats) for index, build in enumerate(builds) if build.stats}
    times = {index: comparison.time(comparison.total, index) for index in sizes}
    x_ticks, y_ticks = _ticks(max(sizes.values())), _ticks(max(times.values()))
    points = [
        Point(index, size, size / x_ticks[-1], times[index] / y_ticks[-1])
        for index, size in sizes.items()
    ]

    def machine(point: Point) -> str:
        profile = builds[point.build].profile
        return str([profile.get(key) for key in ("march", "mcpu", "chip")])

    groups = itertools.groupby(sorted(points, key=machine), key=machine)
    return Plot(points, [_frontier(list(group)) for _, group in groups], x_ticks, y_ticks)
