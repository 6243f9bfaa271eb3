"""The table of `rvp compare`."""

import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from rvp.compare import Comparison, Row
from rvp.profile import flash_bytes, ram_bytes
from rvp.report import text

_NAME_WIDTHS = (22, 48)
_OP_WIDTH = 24
_BAR_WIDTH = 30
_UNLIMITED = 10_000


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def console(stderr: bool = False, width: int | None = None) -> Console:
    """Returns a console that takes no text for markup."""
    return _Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def new_table(names: Sequence[str], figures: Sequence[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0, pad_edge=False)
    for header in names:
        table.add_column(header, no_wrap=True)
    for header in figures:
        table.add_column(header, justify="right", no_wrap=True)
    return table


def _width(table: Table) -> int:
    return console(width=_UNLIMITED).measure(table).maximum


def print_table(table: Table) -> None:
    """Prints at full width: a terminal may wrap a line, but no digit is cut."""
    console(width=_width(table)).print(table)


def _cells(comparison: Comparison, row: Row, build: int) -> list[str]:
    first, cost = row.costs[0], row.costs[build]
    counts = (first.instructions, cost.instructions, cost.packed, first.cycles, cost.cycles)
    cells = [
        *map(text.count, counts),
        text.ratio(comparison.speedup(row, build)),
        text.decimal(row.per_mac(build)),
        text.percent(comparison.share(row, build)),
    ]
    if comparison.clock(build):
        cells += [text.decimal(comparison.milliseconds(row, each), 3) for each in (0, build)]
    if "chip" in comparison.builds[build].profile:
        cells.append(text.percent(cost.waiting))
    return cells


def _pair_table(comparison: Comparison, build: int, reasons: list[str], name_width: int) -> Table:
    first, label = (text.printable(comparison.builds[each].label) for each in (0, build))
    headers = [f"{first}\ninstr", f"{label}\ninstr", "\nP instr"]
    headers += [f"{first}\nest. cycles", f"{label}\nest. cycles", "speed-\nup", "instr/\nMAC"]
    headers += ["share\nof time"]
    if comparison.clock(build):
        headers += [f"{first}\nest. ms", f"{label}\nest. ms"]
    if "chip" in comparison.builds[build].profile:
        headers.append("waiting\nfor memory")
    table = new_table(["layer", "op"], headers)
    if reasons:
        table.add_column()
    for layer in comparison.layers:
        reason = layer.no_gain(build)
        table.add_row(
            text.short_name(layer.name, name_width),
            text.short_op(layer.op, _OP_WIDTH),
            *_cells(comparison, layer, build),
            *([f"[{reasons.index(reason) + 1}]"] if reason else []),
        )
    table.add_row("total", "", *_cells(comparison, comparison.total, build), style="bold")
    return table


def _print_pair(comparison: Comparison, build: int) -> None:
    narrowest, widest = _NAME_WIDTHS
    reasons = list(dict.fromkeys(filter(None, (x.no_gain(build) for x in comparison.layers))))
    name_width = widest
    if sys.stdout.isatty():
        spare = console().width - _width(_pair_table(comparison, build, reasons, narrowest))
        name_width = min(widest, narrowest + max(spare, 0))
    print()
    print_table(_pair_table(comparison, build, reasons, name_width))
    for number, reason in enumerate(reasons, 1):
        print(f"[{number}] No gain: {text.printable(reason)}")


def _print_trade_off(comparison: Comparison) -> None:
    """Prints a row for each build, with a bar for its time."""
    total = comparison.total
    times = [comparison.time(total, build) for build in range(len(comparison.builds))]
    table = new_table(["build"], ["RAM B", "flash B", "est. cycles", "est. ms", "speed-up"])
    table.add_column("time", no_wrap=True)
    for build, cost in enumerate(total.costs):
        table.add_row(
            text.printable(comparison.builds[build].label),
            *map(text.count, (cost.ram_bytes, cost.flash_bytes, cost.cycles)),
            text.decimal(comparison.milliseconds(total, build), 3),
            text.ratio(comparison.speedup(total, build)),
            "#" * round(_BAR_WIDTH * times[build] / (max(times) or 1)),
        )
    print()
    print_table(table)


def _print_advice(comparison: Comparison) -> None:
    build = comparison.subject
    print(
        text.printable(f"What to change in {comparison.builds[build].label}, and the time saved:")
    )
    for advice in comparison.advice:
        gain = text.gain(
            advice.cycles, comparison.total.costs[build].cycles, comparison.clock(build)
        )
        print(text.printable(f"- {advice.text} Saves {'' if advice.tried else 'about '}{gain}."))
    print()


def print_comparison(comparison: Comparison) -> None:
    """Prints a table for each build against the first, unless budgets or chips set them apart."""
    print(text.printable(comparison.title))
    if not comparison.is_sweep:
        for build in range(1, len(comparison.builds)):
            _print_pair(comparison, build)
    if comparison.is_sweep or len(comparison.builds) != 2:
        _print_trade_off(comparison)
    print()
    if comparison.advice:
        _print_advice(comparison)
    for each in comparison.builds:
        summary = f"{each.label}: {each.profile['march']}"
        if each.stats:
            summary += f", flash {flash_bytes(each.stats):,} B, RAM {ram_bytes(each.stats):,} B"
        if fit := each.fit():
            summary += f". {fit[1]}"
        print(text.printable(summary))
    for line in comparison.caveats():
        print(text.printable(line))
