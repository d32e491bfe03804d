"""Tables as printed charts, with their modifiers and the odds of each column."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from fractions import Fraction

from attrs import define, frozen

from rulelang.analysis.chart_use import ChartUse
from rulelang.check.cells import undoubted
from rulelang.diagnostics import Span
from rulelang.program import types as t
from rulelang.program.charts import Axis, Cell, Chart, Key
from rulelang.report.odds import percent
from rulelang.report.pages.errata import Changes
from rulelang.report.pages.words import printed_key
from rulelang.spelling import spaced
from rulelang.syntax import nodes as n
from rulelang.values import Compound, Value, show

# What it stands for, as a percentage and as a fraction.
Bar = tuple[str, str, str]
_TESTS = {
    "<": ("under it", operator.lt),
    "<=": ("that or less", operator.le),
    ">": ("over it", operator.gt),
    ">=": ("that or more", operator.ge),
}
NO_RESULT = "(no result)"
# Further than this, few dice would still land on the chart.
_WIDEST_MODIFIER = 12
_LONGEST_UNBROKEN = 9


@define
class Square:
    text: str
    is_key: bool
    is_doubtful: bool
    # Which of the chart's lines of odds it lies on.
    line: int | None = None
    is_changed: bool = False
    was: str | None = None

    @property
    def may_wrap(self) -> bool:
        return len(self.text) > _LONGEST_UNBROKEN


@frozen
class Grid:
    corner: str
    # What the columns stand for, and how many there are, if they are keys or results.
    across: str
    rows: list[list[Square]]
    # What the page's script needs to show the odds; None if the chart's dice are not known.
    odds: dict[str, object] | None

    @property
    def has_doubts(self) -> bool:
        return any(square.is_doubtful for row in self.rows for square in row)


def least_width(rows: list[list[Square]]) -> int:
    """In letters, with every long cell wrapped. A wide grid is set in smaller type."""

    def width(square: Square) -> int:
        return max(map(len, square.text.split()), default=0) if square.may_wrap else len(square.text)

    return sum(2 + max(map(width, column)) for column in zip(*rows, strict=True))


def _printed(chart: Chart) -> list[list[n.Cell]]:
    """Keys added by `extend` are written last, but belong among their neighbours."""
    rows = [list(row.cells) for row in chart.declaration.rows]
    if chart.is_inverted:
        return rows
    places = {key.span: index for index, key in enumerate(chart.axes[-1].keys)}
    if len(chart.axes) == 1:
        return [rows[0], *sorted(rows[1:], key=lambda row: places[row[0].span])]
    order = sorted(range(1, len(rows[0])), key=lambda x: places[rows[0][x].span])
    return [[row[x] for x in (0, *order)] for row in rows]


def grid(use: ChartUse, changes: Changes | None = None) -> Grid:
    """With `changes`, the squares that differ from the other version's are marked."""
    chart = use.chart
    cells, has_two = _printed(chart), len(chart.axes) == 2

    def square(cell: n.Cell, y: int, x: int) -> Square:
        is_heading = y == 0 or (x == 0 and (has_two or not chart.is_inverted))
        has_key = (y > 0 and chart.is_inverted) or (y == 0 and has_two and not chart.is_inverted)
        text = undoubted(cell, chart.type)
        shown = printed_key(text) if has_key or (is_heading and y > 0) else spaced(text)
        line = 0 if not has_two else x - 1 if use.axis == 0 and not chart.is_inverted else y - 1
        return Square(shown, is_heading, text != cell.text, line if odds and line >= 0 else None)

    odds = _odds(use)
    rows = [[square(cell, y, x) for x, cell in enumerate(row)] for y, row in enumerate(cells)]
    if changes and changes.matching.counterpart(chart):
        _mark(chart, cells, rows, changes)
    name = spaced(chart.axes[-1].name)
    across = f"{name} in the cells" if chart.is_inverted else name if has_two else ""
    return Grid(rows[0][0].text, across, rows, odds)


def _mark(chart: Chart, cells: list[list[n.Cell]], rows: list[list[Square]], changes: Changes) -> None:
    """The diff says which cells differ in meaning, however the two versions cut their bands."""
    own = {id(cell) for row in chart.cells for cell in row}
    fields = [cell.text for cell in chart.declaration.rows[0].cells]
    records = {row.span: row.cells for row in chart.declaration.rows} if len(chart.axes) == 1 else {}
    # By place, what the other version has there; None if that is not one value.
    marked: dict[Span, str | None] = {}
    for change in changes.all:
        others = [cell for cell in change.cells if id(cell) not in own]
        other = others[0] if len(others) == 1 and not others[0].fault and not chart.is_inverted else None
        for cell in (cell for cell in change.cells if id(cell) in own):
            is_record = isinstance(chart.type, t.Variants) and chart.type.is_record
            if not (is_record and cell.span in records):
                marked[cell.span] = result_text(other.value) if other else None
                continue
            mine, theirs = _fields(cell), _fields(other)
            for name, written in zip(fields[1:], records[cell.span][1:], strict=True):
                if mine[name] != theirs.get(name):
                    marked[written.span] = theirs.get(name)
    for row, squares in zip(cells, rows, strict=True):
        for written, square in zip(row, squares, strict=True):
            if written.span in marked:
                was = marked[written.span]
                square.is_changed, square.was = True, None if was == square.text else was


def _fields(cell: Cell | None) -> dict[str, str]:
    value = cell.value if cell else None
    parts = zip(value.shape.fields, value.parts, strict=True) if isinstance(value, Compound) else ()
    return {name: result_text(part) for name, part in parts}


def result_text(value: Value) -> str:
    if type(value) is tuple:
        return ", ".join(map(result_text, value)) or "none"
    if isinstance(value, Compound) and value.shape.form is None and value.parts:
        pairs = zip(value.shape.fields, value.parts, strict=True)
        return spaced(", ".join(f"{field} {result_text(part)}" for field, part in pairs if part is not None))
    return spaced(show(value))


def shares(use: ChartUse, other: Value, modifier: int) -> dict[Value, Fraction]:
    """Of each result, in the order of the rolls that give it."""
    assert use.throw
    found: dict[Value, Fraction] = {}
    for total, share in use.throw.totals(modifier):
        cell = use.cell_at(total, other)
        result = cell.value if cell else NO_RESULT
        found[result] = found.get(result, Fraction()) + share
    return found


def modifiers_in_range(use: ChartUse) -> range:
    """As far as one makes a difference. A chart that nothing modifies has only 0."""
    assert use.throw
    chart, rolls = use.chart, [total for total, _ in use.throw.totals(0)]
    is_last = use.axis == len(chart.axes) - 1
    axes = chart.row_axes if chart.is_inverted and is_last else [chart.axes[use.axis]]
    bands = [band for axis in axes for key in axis.keys for band in key.bands]
    ends = [int(end) for band in bands for end in band if end is not None] or rolls
    is_open = any(None in band for band in bands) or min(ends) < min(rolls) or max(ends) > max(rolls)
    if not (is_open or axes[0].clamp or chart.axes[use.axis].name in use.modifiers.values()):
        return range(1)
    low, high = min(0, min(ends) - max(rolls)), max(0, max(ends) - min(rolls))
    return range(max(low, -_WIDEST_MODIFIER), min(high, _WIDEST_MODIFIER) + 1)


def other_axis(use: ChartUse) -> Axis | None:
    return use.chart.axes[1 - use.axis] if len(use.chart.axes) == 2 else None


def _samples(axis: Axis, key: Key) -> Iterator[Value]:
    values = [*key.names, *(end for band in key.bands for end in band if end is not None)]
    return (value for value in values if len(axis.matches(value)) == 1)


def _odds(use: ChartUse) -> dict[str, object] | None:
    axis = other_axis(use)
    if not use.throw or (axis and use.chart.is_inverted and use.axis == 0):
        return _target_odds(use)
    modifiers = modifiers_in_range(use)
    others = [next(_samples(axis, key), ...) for key in axis.keys] if axis else [None]

    def bars(other: Value, modifier: int) -> list[Bar]:
        found = {NO_RESULT: Fraction(1)} if other is ... else shares(use, other, modifier)
        return [_bar(result_text(value), share) for value, share in found.items()]

    lines = [[bars(other, modifier) for modifier in modifiers] for other in others]
    return _for_script(f"Odds on {use.throw}", axis, modifiers, lines)


def _target_odds(use: ChartUse) -> dict[str, object] | None:
    """For a chart of numbers to roll against: the chance of each in a column."""
    chart = use.chart
    if not use.test or chart.is_inverted:
        return None
    throw, sign = use.test
    words, holds = _TESTS[sign]
    columns = list(zip(*chart.cells, strict=True)) if len(chart.axes) == 2 else [tuple(chart.cells[0])]
    modifiers = range(-6, 7) if "roll" in use.modifiers.values() else range(1)

    def bars(column: tuple[Cell, ...], modifier: int) -> list[Bar]:
        totals = list(throw.totals(modifier))
        return [
            _bar(printed_key(key.text), sum((p for x, p in totals if holds(x, cell.value)), Fraction()))
            for key, cell in zip(chart.axes[0].keys, column, strict=True)
            if cell.value is not None
        ]

    lines = [[bars(column, modifier) for modifier in modifiers] for column in columns]
    return _for_script(f"Odds of rolling {words} on {throw}", other_axis(use), modifiers, lines)


def _bar(label: str, share: Fraction) -> Bar:
    return label, percent(share), str(share)


def _for_script(
    title: str, axis: Axis | None, modifiers: range, lines: list[list[list[Bar]]]
) -> dict[str, object]:
    titles = (
        [f"{title}, {spaced(axis.name)} {printed_key(key.text)}" for key in axis.keys] if axis else [title]
    )
    named = [{"title": title, "bars": bars} for title, bars in zip(titles, lines, strict=True)]
    return {"least": modifiers[0], "lines": named}
