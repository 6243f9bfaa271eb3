"""Formats names and numbers for people."""

import csv
import io
from collections.abc import Iterable, Sequence

_FORMULA_STARTS = ("=", "+", "-", "@")


def printable(name: str) -> str:
    """Spells out the characters that a terminal would obey."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in name)


def short_name(name: str, width: int) -> str:
    """The converter joins fused operations' paths with ';'. The end of the first says most."""
    name = printable(name)
    if len(name) > width:
        name = name.split(";")[0]
    return name if len(name) <= width else "…" + name[len(name) - width + 1 :]


def short_op(op: str, width: int) -> str:
    """Fused operators are joined with '+'. The first does most of the work."""
    op = printable(op)
    return op if len(op) <= width else op[: width - 1] + "…"


def count(value: int | None) -> str:
    return "-" if value is None else f"{value:,}"


def decimal(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:,.{digits}f}"


def ratio(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}x"


def percent(fraction: float) -> str:
    return f"{fraction:.1%}"


def gain(cycles: int, total: int, clock_hz: float | None) -> str:
    time = f"{1e3 * cycles / clock_hz:,.3f} ms" if clock_hz else f"{cycles:,} cycles"
    return f"{percent(cycles / total)} ({time})"


def spreadsheet(rows: Iterable[Sequence[object]]) -> bytes:
    """Returns CSV in which no text is taken for a formula."""

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return round(value, 6) if isinstance(value, float) else value
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text

    file = io.StringIO()
    # Quoting every name keeps it whole where a spreadsheet splits at ';' too.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([cell(value) for value in row] for row in rows)
    return file.getvalue().encode()
