"""The amendments that turn a book's chart into a sheet's.

They name single cells and rows where they can, so that a reader sees what changed and `was` guards
against a stale sheet. They are tried on the book, and unless the chart comes out as the sheet has it, the
table is replaced.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction

from attrs import evolve

from rulelang.amend import resolve
from rulelang.amend.grids import same_cell
from rulelang.editing.quoting import text_value
from rulelang.keys import Scale, read_keys
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.report.reference import grid_of
from rulelang.sheets.cells import Cell, Place
from rulelang.sheets.finding import Cells
from rulelang.sheets.parts import Grid, Part
from rulelang.sheets.patches import (
    Heading,
    Line,
    Patch,
    confirmation,
    grid_under,
    layer_heading,
    marked,
    with_file,
)
from rulelang.sheets.reading import Axes, grid_from, heading_rows
from rulelang.sheets.spelling import with_decimal_point
from rulelang.syntax import nodes as n
from rulelang.syntax.headings import heading
from rulelang.syntax.tables import scale_of

_NAMES = Scale("names")


def axes_of(chart: Chart) -> Axes:
    pairs = zip(chart.axes, chart.declaration.axes, strict=True)
    scales = [_NAMES if axis.sort == "names" else scale_of(node) for axis, node in pairs]
    if len(scales) == 2:
        return Axes(scales[0], scales[1], chart.is_inverted)
    return Axes(Scale(), scales[0], True) if chart.is_inverted else Axes(scales[0], _NAMES)


def chart_patches(part: Part, cells: Cells, is_confirmed: bool, notes: list[str]) -> list[Patch]:
    """Two for a chart with a row of headings for each terrain. Raises RulesError."""
    table = part.program.charts[part.name].declaration
    if not table.headings or not cells[1:] or cells[0][0].text.casefold() == table.axes[0].name.casefold():
        return [_patch(part, cells, is_confirmed, notes)]
    headings = Part("table", table.headings[0], part.program)
    count = heading_rows(cells, axes_of(part.program.charts[headings.name]).columns)
    numbers = [evolve(cell, text=str(index)) for index, cell in enumerate(cells[0])]
    return [
        _patch(headings, [numbers, *cells[:count]], is_confirmed, notes),
        _patch(part, [numbers, *cells[count:]], is_confirmed, notes),
    ]


def _patch(part: Part, cells: Cells, is_confirmed: bool, notes: list[str]) -> Patch:
    chart = part.program.charts[part.name]
    old = grid_of(chart)
    new = _in_the_books_words(chart, old, grid_from(cells, axes_of(chart), notes))
    lines = list(_changes(chart, old, new, cells)) if new != old else []
    if new != old and _result(part, lines) != new:
        whole = grid_under(f"replace {heading(chart.declaration)}:", new, cells)
        return Patch(part, marked(part, is_confirmed) + whole)
    return Patch(part, lines + confirmation(part, is_confirmed))


def _result(part: Part, lines: list[Line]) -> Grid | None:
    opening = layer_heading([part], "_a_try", Heading("", "", "", None, None))
    texts = [opening, *(f"  {line.text}" for line in lines)]
    book = resolve(with_file(part.program, texts, ["_a_try"] if opening.startswith("variant") else []))
    table = next((x for x in book.declarations if isinstance(x, n.Table) and x.name == part.name), None)
    if not table or any(diagnostic.is_fatal for diagnostic in book.diagnostics):
        return None
    return [[cell.text for cell in row.cells] for row in table.rows]


def _in_the_books_words(chart: Chart, old: Grid, sheet: Grid) -> Grid:
    """The sheet, with whatever says the same as the book spelt as in the book."""
    axes, new = axes_of(chart), [list(row) for row in sheet]
    # With its keys as the language writes them, as the sheet's now are.
    plain = grid_from([[Cell("", Place(0, 0), text) for text in row] for row in old], axes, [])
    has_row_keys = len(chart.axes) == 2 or not chart.is_inverted
    if has_row_keys:
        new[0][0] = old[0][0]
    if len(chart.axes) == 1 and len(old[0]) == len(new[0]) == 2 and not chart.is_inverted:
        new[0][1] = old[0][1]
    top = _NAMES if chart.is_inverted else axes.columns
    new[0][1:] = [_known(key, top, old[0][1:], plain[0][1:]) for key in new[0][1:]]
    side = axes.rows if has_row_keys else axes.columns
    keys, plain_keys = ([row[0] for row in grid[1:]] for grid in (old, plain))
    for row in new[1:]:
        row[0] = _known(row[0], side, keys, plain_keys)
        down = keys.index(row[0]) + 1 if row[0] in keys else 0 if has_row_keys else 1
        for index, column in enumerate(new[0][1:], 1):
            if t.required(chart.type) is t.NUMBER and not chart.is_inverted:
                row[index] = with_decimal_point(row[index])
            if down and column in old[0][1:]:
                across = index if old[0][index:][:1] == [column] else old[0].index(column, 1)
                if chart.is_inverted:
                    row[index] = _known(row[index], axes.columns, [old[down][across]], [plain[down][across]])
                elif _plain(old[down][across]) == _plain(row[index]):
                    row[index] = old[down][across]
    return new


def _known(key: str, scale: Scale, keys: Sequence[str], plain: Sequence[str]) -> str:
    """`Light Woods` is the book's `light_woods`, `+1` its `1`, and `6..` its `6+`."""
    if key in plain:
        return keys[plain.index(key)]
    name = re.sub("[ -](?=[^0-9])", "_", key.casefold()) if key[:1].isalpha() else key
    bands = read_keys([key], scale)[0].bands
    for written, other in zip(keys, plain, strict=True):
        is_same = same_cell(other.casefold(), name) or (bands and read_keys([other], scale)[0].bands == bands)
        if is_same and other.endswith("?") == key.endswith("?"):
            return written
    return key


def _plain(cell: str) -> object:
    """A spreadsheet drops the + of a number and its last zeros, and shouts TRUE."""
    if re.fullmatch(r"[-+]?[0-9]{1,15}(\.[0-9]{1,20})?", cell):
        return Fraction(cell)
    return cell.lower() if cell.lower() in ("true", "false") else cell.replace(", ", ",")


def _changes(chart: Chart, old: Grid, new: Grid, cells: Cells) -> Iterator[Line]:
    def place(*keys: str) -> str:
        return f"""{chart.name}[{", ".join(f'"{key}"' if "," in key else key for key in keys)}]"""

    old_rows, downs = {row[0]: row for row in old[1:]}, {row[0]: down for down, row in enumerate(new) if down}
    kept = len(old[0])
    if new[0][:kept] != old[0]:
        return
    for key, row in old_rows.items():
        if key not in downs:
            yield Line(f"remove {place(key)}")
            continue
        for across, (was, text) in enumerate(zip(row, new[downs[key]], strict=False)):
            if text != was:
                keys = (key,) if kept == 2 and len(chart.axes) == 1 else (key, old[0][across])
                line = f"set {place(*keys)} = {text_value(text)} was {text_value(was)}"
                yield Line(line, [cells[downs[key]][across]])
    opening = f"extend table {chart.name}:"
    if more := [down for key, down in downs.items() if key not in old_rows]:
        yield from grid_under(
            opening, [new[down] for down in (0, *more)], [cells[down] for down in (0, *more)]
        )
    elif new[0][kept:]:
        yield from grid_under(opening, [[x[0], *x[kept:]] for x in new], [[x[0], *x[kept:]] for x in cells])
