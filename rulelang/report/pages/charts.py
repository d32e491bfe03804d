"""Tables as printed charts, with the squares that have changed marked."""

from __future__ import annotations

from attrs import frozen

from rulelang.analysis.chart_use import ChartUse
from rulelang.check.cells import undoubted
from rulelang.diagnostics import Span
from rulelang.program import types as t
from rulelang.program.charts import Cell, Chart
from rulelang.report.pages.chart_odds import Odds, chart_odds
from rulelang.report.pages.errata import Changes
from rulelang.report.pages.legend import legend_of
from rulelang.report.pages.names import Names
from rulelang.report.pages.squares import Square
from rulelang.report.pages.words import printed_key
from rulelang.spelling import spaced
from rulelang.syntax import nodes as n
from rulelang.values import Compound, Member, Thing, Value


@frozen
class Grid:
    # What the columns stand for, if they are keys or results.
    across: str
    rows: list[list[Square]]
    # None if the chart's dice are not known.
    odds: Odds | None
    # What each code means, and what happens off the chart if the book says.
    legend: dict[str, str]
    off: str

    @property
    def has_doubts(self) -> bool:
        return any(square.is_doubtful for row in self.rows for square in row)


def printed_cells(chart: Chart) -> list[list[n.Cell]]:
    """Keys added by `extend` are written last, but belong among their neighbours."""
    rows = [list(row.cells) for row in chart.declaration.rows]
    if chart.is_inverted:
        return rows
    places = {key.span: index for index, key in enumerate(chart.axes[-1].keys)}
    if len(chart.axes) == 1:
        return [rows[0], *sorted(rows[1:], key=lambda row: places[row[0].span])]
    order = sorted(range(1, len(rows[0])), key=lambda x: places[rows[0][x].span])
    return [[row[x] for x in (0, *order)] for row in rows]


def grid(use: ChartUse, names: Names, changes: Changes | None = None) -> Grid:
    """With `changes`, the squares that differ from the other version's are marked."""
    chart = use.chart
    cells, has_two = printed_cells(chart), len(chart.axes) == 2
    odds, texts = chart_odds(use, names), _headings(chart, names) | _keys_and_results(chart, names)

    def square(cell: n.Cell, y: int, x: int) -> Square:
        is_heading = y == 0 or (x == 0 and (has_two or not chart.is_inverted))
        text = undoubted(cell, chart.type)
        shown = texts.get(cell.span, printed_key(text) if chart.is_inverted else spaced(text))
        line = x - 1 if use.axis == 0 and not chart.is_inverted else y - 1
        is_on_a_line = odds and len(odds.lines) > 1 and line >= 0
        return Square(shown, is_heading, text != cell.text, line if is_on_a_line else None)

    rows = [[square(cell, y, x) for x, cell in enumerate(row)] for y, row in enumerate(cells)]
    if changes and changes.matching.counterpart(chart):
        _mark(chart, cells, rows, names, changes)
    name = names.axis(chart, chart.axes[-1])
    across = f"{name} in the cells" if chart.is_inverted else name if has_two else ""
    return Grid(across, rows, odds, legend_of(chart, names), names.off(chart))


def is_of_records(chart: Chart) -> bool:
    """Whether it has a column for each field."""
    return isinstance(chart.type, t.Variants) and chart.type.is_record and len(chart.axes) == 1


def _headings(chart: Chart, names: Names) -> dict[Span, str]:
    """Of the first row, where it has no keys."""
    words, (heading, *rows) = names.words, chart.declaration.rows
    texts = {cell.span: words.plain(undoubted(cell, chart.type)) for cell in heading.cells}
    if chart.is_inverted:
        results = {
            key.span: x
            for axis, row in zip(chart.row_axes, chart.cells, strict=True)
            for key, x in zip(axis.keys, row, strict=True)
        }
        for above, cell in (pair for row in rows for pair in zip(heading.cells, row.cells, strict=True)):
            texts |= {above.span: names.cell(results[cell.span].value)} if cell.span in results else {}
    elif is_of_records(chart):
        texts |= {cell.span: words.name(f"{chart.type}.{cell.text}") for cell in heading.cells[1:]}
    if words[f"{chart.name}.{chart.axes[0].name}"].name and (len(chart.axes) == 2 or not chart.is_inverted):
        texts[heading.cells[0].span] = names.axis(chart, chart.axes[0])
    return texts


def _keys_and_results(chart: Chart, names: Names) -> dict[Span, str]:
    """A number or a text is left as it is written, with any plus sign."""
    values: dict[Span, Value] = {}
    cells = {cell.span: cell for row in chart.cells for cell in row if not cell.fault}
    if not (chart.is_inverted or is_of_records(chart)):
        values = {span: cell.value for span, cell in cells.items()}
    heading, *rows = chart.declaration.rows
    for row in (row for row in rows if is_of_records(chart) and row.span in cells):
        fields = _fields(cells[row.span])
        values |= {
            x.span: fields.get(above.text)
            for above, x in zip(heading.cells, row.cells, strict=True)
            if x.text
        }
    texts = {
        span: names.cell(x) for span, x in values.items() if isinstance(x, Member | Thing | tuple | bool)
    }
    keys = (key for axis in (*chart.axes, *chart.row_axes) for key in axis.keys)
    return texts | {key.span: names.key(key) for key in keys}


def _mark(
    chart: Chart, cells: list[list[n.Cell]], rows: list[list[Square]], names: Names, changes: Changes
) -> None:
    """The diff says which cells differ in meaning, however the two versions cut their bands."""
    own = {id(cell) for row in chart.cells for cell in row}
    fields = [cell.text for cell in chart.declaration.rows[0].cells]
    records = {row.span: row.cells for row in chart.declaration.rows} if is_of_records(chart) else {}
    is_new = names.code is changes.new
    other_names = Names(changes.old if is_new else changes.new)
    carried = changes.matching.translate if is_new else changes.matching.translate_back
    # By place, what the other version has there; None if that is not one value.
    marked: dict[Span, str | None] = {}
    for change in changes.all:
        others = [cell for cell in change.cells if id(cell) not in own]
        other = others[0] if len(others) == 1 and not others[0].fault and not chart.is_inverted else None
        for cell in (cell for cell in change.cells if id(cell) in own):
            if cell.span not in records:
                marked[cell.span] = other_names.cell(other.value) if other else None
                continue
            mine, theirs = _fields(cell), _fields(other)
            for name, written in zip(fields[1:], records[cell.span][1:], strict=True):
                if name not in theirs:
                    marked[written.span] = None
                elif mine.get(name) != carried(theirs[name]):
                    marked[written.span] = other_names.cell(theirs[name])
    for row, squares in zip(cells, rows, strict=True):
        for written, square in zip(row, squares, strict=True):
            if written.span in marked:
                was = marked[written.span]
                square.is_changed, square.was = True, None if was == square.text else was


def _fields(cell: Cell | None) -> dict[str, Value]:
    value = cell.value if cell else None
    return dict(zip(value.shape.fields, value.parts, strict=True)) if isinstance(value, Compound) else {}
