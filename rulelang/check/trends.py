"""Finds where a chart breaks its own pattern, as a misprint would."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from rulelang.check.context import Context
from rulelang.program.charts import Cell, Chart
from rulelang.values import Compound, Member, Thing, Value, show

# A smaller chart has no pattern to speak of.
_SMALLEST = 3
# The share of steps between neighbours that must follow a pattern for the chart to have it.
_TREND, _SLIDE = 0.8, 0.6
_HINT = "Check it against the book. If it is printed so, put a `ruling` above the table that says so."
Ranks = list[list[Any]]


def warn_of_breaks(context: Context, chart: Chart) -> None:
    is_ruled = any(mark.sort == "ruling" for mark in chart.origin.all_marks)
    is_ordered = len(chart.axes) == 2 and all(key.bands for axis in chart.axes for key in axis.keys)
    if is_ruled or chart.is_inverted or not is_ordered or min(len(x.keys) for x in chart.axes) < _SMALLEST:
        return
    keys = chart.axes[0].keys
    for row in _repeated_rows([[cell.value for cell in row] for row in chart.cells]):
        message = (
            f"In `{chart.name}`, rows `{keys[row - 1].text}` and `{keys[row].text}` are identical, "
            "though the other rows each slide by one column."
        )
        context.warn("table-pattern", message, keys[row].span, _HINT)
    for cell in _against_the_trend(chart.cells):
        if not any(mark.sort == "ruling" for mark in cell.origin.all_marks):
            message = (
                f"{chart.name}[{cell.place}] is {show(cell.value)}, against the trend of its row and column."
            )
            context.warn("table-pattern", message, cell.span, _HINT)


def _repeated_rows(rows: list[list[Value]]) -> list[int]:
    steps = [(above, below) for above, below in pairwise(rows) if above != below]
    slides = max(sum(a[:-1] == b[1:] for a, b in steps), sum(a[1:] == b[:-1] for a, b in steps))
    if slides < max(_SMALLEST, _SLIDE * (len(rows) - 1)):
        return []
    # A row of one result throughout looks the same however far it slides.
    return [index for index, (a, b) in enumerate(pairwise(rows), 1) if a == b and len(set(a)) > 1]


def _rank(value: Value) -> Any:
    """Members and cases rank as they are declared."""
    if isinstance(value, Compound):
        return value.shape.index, *map(_rank, value.parts)
    if isinstance(value, tuple):
        return tuple(map(_rank, value))
    if value is None:
        return ()
    if isinstance(value, Member):
        return (value.index,)
    return (0 if isinstance(value, str | Thing) else value,)


def _against_the_trend(cells: list[list[Cell]]) -> Iterator[Cell]:
    """Each value of a result such as attacker/defender has a trend of its own."""
    values = [cell.value for row in cells for cell in row]
    fields = max([1, *(len(value.parts) for value in values if isinstance(value, Compound))])

    def measure(cell: Cell, field: int) -> Any:
        rank = None if cell.fault else _rank(cell.value)
        return rank[:1] + rank[field + 1 : field + 2] if rank and isinstance(cell.value, Compound) else rank

    found: set[tuple[int, int]] = set()
    for field in range(fields):
        ranks = [[measure(cell, field) for cell in row] for row in cells]
        down = {(row, column) for column, row in _out_of_step([*map(list, zip(*ranks, strict=True))])}
        found |= _out_of_step(ranks) & down
    return (cells[row][column] for row, column in sorted(found))


def _out_of_step(lines: Ranks) -> set[tuple[int, int]]:
    """The cells without which their line would follow the trend that the lines share."""
    steps = [b > a for line in lines for a, b in pairwise(x for x in line if x is not None) if a != b]
    rising = sum(steps)
    if len(steps) <= _SMALLEST or max(rising, len(steps) - rising) < _TREND * len(steps):
        return set()

    def follows(line: list[Any]) -> bool:
        known = [rank for rank in line if rank is not None]
        return known == sorted(known, reverse=2 * rising < len(steps))

    def suspects(line: list[Any]) -> tuple[int, ...]:
        """The first two neighbours that are out of order: one of them must go."""
        places = (place for place, rank in enumerate(line) if rank is not None)
        return next(((a, b) for a, b in pairwise(places) if not follows([line[a], line[b]])), ())

    return {
        (number, place)
        for number, line in enumerate(lines)
        for place in suspects(line)
        if follows(line[:place] + line[place + 1 :])
    }
