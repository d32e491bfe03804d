"""Builds a chart from a table's grid."""

from __future__ import annotations

from attrs import evolve
from msgspec.structs import replace

from rulelang.check.axes import check_coverage, closed, declare_axis, keys_in
from rulelang.check.cells import CellReader, Unreadable, has_width, undoubted
from rulelang.citations import UNSTAMPED, Origin
from rulelang.diagnostics import listing
from rulelang.program import types as t
from rulelang.program.charts import Axis, Cell, Chart, Key
from rulelang.syntax import nodes as n
from rulelang.values import Compound, Member

# In an inverted table, no key leads to such a cell.
_BLANKS = ("", "-", "n/a")


def build_chart(reader: CellReader, chart: Chart) -> None:
    context, node = reader.context, chart.declaration
    chart.type = context.type(node.type)
    chart.axes = [declare_axis(context, axis) for axis in node.axes]
    heading, *rows = node.rows
    if len(chart.axes) not in (1, 2) or not rows or len(heading.cells) < 2:
        hint = "A table has up to three axes, a row of headings, and rows that each start with a key."
        context.fail("table-cell", f"`{chart.name}` does not have the shape of a table.", node.span, hint)
        return
    if not all([has_width(context, row, len(heading.cells), "table-cell") for row in rows]):  # noqa: C419
        return
    errors = len(context.diagnostics)
    if chart.is_inverted:
        _inverted(reader, chart, heading, rows)
    else:
        _plain(reader, chart, heading, rows)
    if any(d.is_fatal for d in context.diagnostics[errors:]):
        return  # A key that could not be read would only show up again as a gap.
    for axis in chart.axes[: -1 if chart.is_inverted else None]:
        check_coverage(context, chart.name, axis, node.span)
    for axis, row in zip(chart.row_axes, rows, strict=False):
        check_coverage(context, chart.name, axis, row.span)


def _read_row_keys(reader: CellReader, chart: Chart, rows: list[n.Row]) -> None:
    axis = chart.axes[0]
    axis.keys = keys_in(reader, axis, chart.declaration.axes[0], [row.cells[0] for row in rows])


def _plain(reader: CellReader, chart: Chart, heading: n.Row, rows: list[n.Row]) -> None:
    last = chart.axes[-1]
    if len(chart.axes) == 2:
        _read_row_keys(reader, chart, rows)
        keys = list(heading.cells[1:])
        chart.cells = [
            [
                _cell(reader, chart, cell, f"{row.cells[0].text}, {key.text}", chart.type)
                for key, cell in zip(keys, row.cells[1:], strict=True)
            ]
            for row in rows
        ]
    else:
        keys = [row.cells[0] for row in rows]
        is_record = isinstance(chart.type, t.Variants) and chart.type.is_record
        if len(heading.cells) > 2 and not is_record and chart.type is not t.UNKNOWN:
            hint = "Give it a second axis, or a `record` type with a field for each column."
            reader.context.fail("table-cell", f"`{chart.name}` has too many columns.", heading.span, hint)
        if isinstance(chart.type, t.Variants) and is_record:
            chart.cells = [_records(reader, chart, chart.type.cases[chart.type.name], heading, rows)]
        else:
            chart.cells = [
                [_cell(reader, chart, row.cells[1], row.cells[0].text, chart.type) for row in rows]
            ]
    last.keys = keys_in(reader, last, chart.declaration.axes[-1], keys, takes_names=True)
    printed = sum(key.origin is UNSTAMPED for key in keys)
    if printed < len(keys) and last.sort != "names":
        _put_in_order(chart, last, printed)
    for index, key in enumerate(last.keys):
        name = key.text if key.text not in chart.columns.members else f"{key.text} ({index + 1})"
        chart.columns.members[name] = Member(name, index)


def _put_in_order(chart: Chart, axis: Axis, printed: int) -> None:
    """Columns added by `extend` come last in the grid, but a shift must find them among their neighbours.

    Among printed keys that neither rise nor fall they have no such place, and stay last.
    """
    starts = {index: closed(key.bands[0]) for index, key in enumerate(axis.keys) if key.bands}
    first = [start for index, start in starts.items() if index < printed]
    rises = first == sorted(first)
    if not rises and first != sorted(first, reverse=True):
        return
    numbered = iter(sorted(starts, key=starts.__getitem__, reverse=not rises))
    order = [next(numbered) if index in starts else index for index in range(len(axis.keys))]
    axis.keys = [axis.keys[index] for index in order]
    chart.cells = [[row[index] for index in order] for row in chart.cells if len(row) == len(order)]


def _cell(reader: CellReader, chart: Chart, cell: n.Cell, place: str, type: t.Type) -> Cell:
    origin = reader.origin(cell, f"{chart.name}[{place}]", chart.origin, type)
    if not cell.text:
        hint = "Fill it in, or write n/a if it cannot occur. If the book is printed so, add an erratum."
        reader.context.fail("table-gap", f"{chart.name}[{place}] is empty.", cell.span, hint)
        return Cell(None, origin, cell.span, place, "is empty")
    if undoubted(cell) == "n/a":
        return Cell(None, origin, cell.span, place, "is marked n/a: it should not occur")
    return Cell(reader.value(cell, type, "table-cell"), origin, cell.span, place)


def _records(reader: CellReader, chart: Chart, case: t.Case, heading: n.Row, rows: list[n.Row]) -> list[Cell]:
    names = [cell.text for cell in heading.cells[1:]]
    if sorted(names) != sorted(case.shape.fields):
        hint = f"After the key, it needs one column for each of {listing(case.shape.fields)}."
        reader.context.fail("table-cell", f"These headings do not fit `{case.owner}`.", heading.span, hint)
        return []
    cells = []
    for row in rows:
        key = row.cells[0].text
        parts = []
        for field in case.fields:
            cell = row.cells[1 + names.index(field.name)]
            part = _cell(reader, chart, cell, f"{key}, {field.name}", field.type)
            # In a row that has other values, n/a only says that an optional one is absent.
            parts.append(replace(part, fault=None) if cell.text and isinstance(field.type, t.Maybe) else part)
        marks = tuple(dict.fromkeys(mark for part in parts for mark in part.origin.marks))
        amended = tuple(dict.fromkeys(origin for part in parts for origin in part.origin.amended))
        origin = Origin(chart.origin.rule, chart.origin.layer, marks, amended)
        value = Compound(case.shape, tuple(part.value for part in parts))
        cells.append(next((part for part in parts if part.fault), Cell(value, origin, row.span, key)))
    return cells


def _inverted(reader: CellReader, chart: Chart, heading: n.Row, rows: list[n.Row]) -> None:
    last, skip = chart.axes[-1], 1
    if len(chart.axes) == 2:
        _read_row_keys(reader, chart, rows)
    elif len(rows) > 1:
        hint = "Give it an axis for the rows too."
        reader.context.fail("table-cell", f"`{chart.name}` has too many rows.", rows[1].span, hint)
    else:
        skip = int(_is_label(reader, chart, heading.cells[0], rows[0].cells[0]))
    results = [reader.value(cell, chart.type, "table-cell") for cell in heading.cells[skip:]]
    for row in rows:
        axis, cells = evolve(last, keys=[]), []
        written = row.cells[skip:]
        keyed = [cell for cell in written if cell.text not in _BLANKS]
        keys = iter(keys_in(reader, last, chart.declaration.axes[-1], keyed))
        for result, cell in zip(results, written, strict=True):
            axis.keys.append(Key("", cell.span) if cell.text in _BLANKS else next(keys))
            place = ", ".join([row.cells[0].text] * (len(chart.axes) - 1) + [undoubted(cell)])
            cells.append(
                Cell(result, reader.origin(cell, f"{chart.name}[{place}]", chart.origin), cell.span, place)
            )
        chart.row_axes.append(axis)
        chart.cells.append(cells)


def _is_label(reader: CellReader, chart: Chart, above: n.Cell, below: n.Cell) -> bool:
    """Whether the first column of a one-row chart only names the two lines."""
    if chart.axes[0].name in (above.text, below.text) or not above.text:
        return True
    try:
        reader.read(undoubted(above), chart.type)
    except Unreadable:
        return True
    return False
