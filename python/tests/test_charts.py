"""The geometry of the page's pictures."""

from profiles import profile, region
from rvp.compare import Build, Comparison
from rvp.profile import ram_bytes
from rvp.report import charts


def build(cycles: int, arena_bytes: int, **more: object) -> Build:
    """Four regions, of which the third has all of the arena in use."""
    regions = [
        {"name": name, "shapes": "", "code_bytes": 0, "weight_bytes": 0, "live_bytes": live}
        for name, live in zip("abcd", (10, 20, arena_bytes, 10), strict=True)
    ]
    stats = dict.fromkeys(["text_bytes", "rodata_bytes", "stack_bytes"], 0)
    stats |= {"arena_bytes": arena_bytes, "memories": {}, "regions": regions, **more}
    return Build("", profile(*(region(name, cycles) for name in "abcd")), stats)


def test_the_arena_marks_what_sets_the_peak() -> None:
    buffers = [
        {"name": "early", "offset": 0, "bytes": 10, "first_region": 0, "last_region": 1},
        {"name": "skip", "offset": 75, "bytes": 25, "first_region": 1, "last_region": 3},
    ]
    arena = charts.arena(build(10, 100, buffers=buffers))
    assert arena.peak.name == "c"
    assert arena.buffers == [
        charts.Box("skip", 25, x=0.25, y=0.75, width=0.75, height=0.25, at_peak=True),
        charts.Box("early", 10, x=0, y=0, width=0.5, height=0.1, at_peak=False),
    ]


def test_the_curve_leaves_out_a_build_that_loses_twice() -> None:
    builds = [build(10, 900), build(40, 800), build(20, 300)]
    plot = charts.trade_off(Comparison("model", builds), ram_bytes)
    assert [[point.build for point in curve] for curve in plot.curves] == [[2, 0]]
    assert plot.x_ticks == [0, 200, 400, 600, 800, 1000]
    assert (plot.points[0].x, plot.points[0].y) == (0.9, 40 / plot.y_ticks[-1])
