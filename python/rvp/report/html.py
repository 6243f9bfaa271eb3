"""One self-contained page."""

import jinja2

from rvp.compare import Comparison
from rvp.profile import flash_bytes, ram_bytes
from rvp.report import charts, text

#: The tables of more builds than this have only the first, and the one described in full.
_MOST_COLUMNS = 4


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
        gain=text.gain,
        css="{:.3%}".format,
    )
    builds = comparison.builds
    shown = list(range(len(builds)))
    plots = {}
    if (comparison.is_sweep or len(builds) > 2) and builds[0].stats:
        plots["RAM"] = charts.trade_off(comparison, ram_bytes)
        plots["flash"] = charts.trade_off(comparison, flash_bytes)
    page = environment.get_template("page.html").render(
        comparison=comparison,
        builds=builds,
        subject=comparison.subject,
        shown=shown if len(shown) <= _MOST_COLUMNS else sorted({0, comparison.subject}),
        longest=lambda rows: max(
            (comparison.time(row, b) for row in rows for b in shown), default=0
        ),
        arenas=[charts.arena(build) for build in builds],
        plots=plots,
    )
    return page.encode(errors="replace")
