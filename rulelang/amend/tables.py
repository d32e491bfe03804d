"""Amendments to a table's cells, rows, columns and headings."""

from __future__ import annotations

from msgspec.structs import replace

from rulelang.amend.draft import Draft, Path, Slot
from rulelang.amend.grids import as_cell, same_cell, set_cell, text_in, with_cell
from rulelang.citations import Origin
from rulelang.diagnostics import Span, error, listing
from rulelang.keys import read_keys
from rulelang.syntax import nodes as n
from rulelang.syntax.tables import scale_of


def _stamped(row: n.Row, origin: Origin) -> n.Row:
    return replace(row, cells=tuple(replace(cell, origin=origin) for cell in row.cells), origin=origin)


def _places(table: n.Table, cells: list[n.Cell], way: str, key: str) -> list[int]:
    """Counted from 1. A key may be given as it is printed or as the language writes it: 6+ is 6.."""
    if found := [index for index, cell in enumerate(cells, 1) if same_cell(cell.text, key)]:
        return found
    is_an_axis = way == "row" or (len(table.axes) == 2 and not table.inverted)
    if not (is_an_axis and table.axes):
        return []
    scale = scale_of(table.axes[0 if way == "row" else -1])
    wanted, readings = read_keys([key], scale)[0].bands, read_keys([cell.text for cell in cells], scale)
    return [index for index, reading in enumerate(readings, 1) if wanted and reading.bands == wanted]


def _position(
    draft: Draft, table: n.Table, keys: Path, way: str, span: Span, cells: list[n.Cell] | None = None
) -> int:
    """Of the last of the keys. Among `cells`, if they are given, it is the last that fits."""
    among = cells or _headings(table)[way]
    if not (found := _places(table, among, way, keys[-1])):
        draft.touch((table.name, *keys), span)
        hint = f"Give the key as the grid has it. The {way}s are {listing((c.text for c in among), most=20)}."
        raise error("unknown-name", f"`{table.name}` has no {way} `{keys[-1]}`.", span, hint)
    return found[-1 if cells else 0]


def _headings(table: n.Table) -> dict[str, list[n.Cell]]:
    return {"row": [row.cells[0] for row in table.rows[1:]], "column": list(table.rows[0].cells[1:])}


def _which_way(table: n.Table, path: Path, key: str, span: Span) -> str:
    """Whether a lone key is that of a "row" or a "column". The name of an axis in the path says which."""
    axes = dict(zip((axis.name for axis in table.axes), ("row", "column"), strict=False))
    if path[1:]:
        if len(path) > 2 or path[1] not in axes:
            hint = f"Its axes are {listing(axes)}."
            raise error("unknown-name", f"`{table.name}` has no axis called `{path[-1]}`.", span, hint)
        return axes[path[1]]
    keys = [(way, cell.text) for way, cells in _headings(table).items() for cell in cells]
    # The odds 5:1 are the number 5, so a key that is spelt the same comes first.
    ways = {way for way, text in keys if text == key} or {
        way for way, cells in _headings(table).items() if _places(table, cells, way, key)
    }
    if len(ways) > 1:
        hint = f"Name the axis: {listing((f'{table.name}.{axis}[{key}]' for axis in axes), 'or')}."
        raise error("amendment", f"`{table.name}` has both a row and a column `{key}`.", span, hint)
    return min(ways, default="row")


def set_cells(draft: Draft, slot: Slot, table: n.Table, change: n.Set) -> None:
    keys, span, headings = change.keys or (), change.span, _headings(table)
    match change.value:
        case n.Index(n.Name(name) | n.Attribute(n.Name(name)), (model,)) if (
            name == table.name and len(keys) == 1
        ):
            _treat_as(draft, slot, table, change, as_cell(model))
            return
    if change.path[1:] or (len(keys) != 2 and (len(keys) != 1 or len(headings["column"]) != 1)):
        hint = (
            f'Give the row and the column as printed: set {table.name}[4, 1..2] = "-1". '
            f"To make one row or column like another, write set {table.name}[this] = {table.name}[that]."
        )
        raise error("amendment", f"This does not name one cell of `{table.name}`.", span, hint)
    row = _position(draft, table, keys[:1], "row", span)
    column = _position(draft, table, keys, "column", span) if keys[1:] else 1
    old = text_in(table.rows[row], column)
    if change.was and not same_cell(old, as_cell(change.was)):
        raise draft.stale(f"{table.name}[{', '.join(keys)}]", f'"{old}"', f'"{as_cell(change.was)}"', span)
    draft.touch(_cell_path(table, row, column), span, knowingly=bool(change.was))
    cell: n.Cell = replace(set_cell(change.value), origin=change.origin)
    if isinstance(change.value, n.Template):  # The cell as printed.
        cell = n.Cell(as_cell(change.value), span=cell.span, origin=change.origin)
    slot.node = replace(table, rows=with_cell(table.rows, row, column, cell))


def _cell_path(table: n.Table, row: int, column: int) -> Path:
    return table.name, table.rows[row].cells[0].text, table.rows[0].cells[column].text


def _treat_as(draft: Draft, slot: Slot, table: n.Table, change: n.Set, model: str) -> None:
    """Copies the cells that the other row or column has now."""
    assert change.keys
    span, rows = change.span, table.rows
    if change.was:
        hint = "Leave it out. To build on another erratum, put `after NAME` in the heading."
        raise error("amendment", "`was` is for one cell, not a whole row or column.", span, hint)
    way = _which_way(table, change.path, change.keys[0], span)
    this, that = (_position(draft, table, (key,), way, span) for key in (*change.keys, model))
    for across in range(1, len(rows[0].cells) if way == "row" else len(rows)):
        (row, column), source = ((x, across) if way == "row" else (across, x) for x in (this, that))
        draft.touch(_cell_path(table, row, column), span)
        cells = table.rows[source[0]].cells
        cell = cells[source[1]] if source[1] < len(cells) else n.Cell("", span=span)
        rows = with_cell(rows, row, column, replace(cell, span=span, origin=change.origin))
    slot.node = replace(table, rows=rows)


def set_heading(draft: Draft, change: n.SetHeading) -> None:
    span = change.span
    slot = draft.find(change.path[0], span)
    table = slot.node
    if not isinstance(table, n.Table) or len(change.keys) != 1:
        hint = (
            'Give a table and one key as printed: set heading fire[1..2] = "1..3". Quote a key with commas.'
        )
        raise error("amendment", "This does not name one heading of a table.", span, hint)
    way = _which_way(table, change.path, change.keys[0], span)
    index = _position(draft, table, change.keys, way, span)
    row, column = (index, 0) if way == "row" else (0, index)
    draft.touch((table.name, f"{way} heading", table.rows[row].cells[column].text), span)
    cell = n.Cell(as_cell(change.value), span=change.value.span, origin=change.origin)
    slot.node = replace(table, rows=with_cell(table.rows, row, column, cell))


def remove_row(draft: Draft, slot: Slot, table: n.Table, change: n.Remove) -> None:
    if not change.keys or len(change.keys) != 1:
        hint = 'Give just the row\'s key. To take out one cell, set it to "n/a".'
        raise error("amendment", "Only a whole row of a table can be removed.", change.span, hint)
    keys = _headings(table)["row"]
    older = [key for key in keys if key.origin.layer != draft.layer.label]
    if _places(table, older, "row", change.keys[0]):  # This layer's own row is it anew.
        keys = older
    row = _position(draft, table, change.keys, "row", change.span, keys)
    draft.touch((table.name, keys[row - 1].text), change.span)
    slot.node = replace(table, rows=table.rows[:row] + table.rows[row + 1 :])


def extend(draft: Draft, slot: Slot, table: n.Table, more: n.MoreTable, origin: Origin) -> None:
    heading, *rows = (_stamped(row, origin) for row in more.rows)
    old_columns = [cell.text for cell in table.rows[0].cells[1:]]
    columns = [cell.text for cell in heading.cells[1:]]
    if columns == old_columns or len(columns) == len(old_columns) == len(table.axes) == 1:
        for row in rows:
            draft.touch((table.name, row.cells[0].text), row.span, adds=True)
        slot.node = replace(table, rows=(*table.rows, *rows))
        return
    by_key = {row.cells[0].text: row for row in rows}
    if set(columns) & set(old_columns) or by_key.keys() != {row.cells[0].text for row in table.rows[1:]}:
        hint = "For more rows, repeat its headings exactly. For more columns, give every row's key."
        raise error("amendment", f"This grid does not fit `{table.name}`.", heading.span, hint)
    for column in columns:
        draft.touch((table.name, "column", column), heading.span, adds=True)
    additions = [heading, *(by_key[row.cells[0].text] for row in table.rows[1:])]
    joined = (replace(a, cells=a.cells + b.cells[1:]) for a, b in zip(table.rows, additions, strict=True))
    slot.node = replace(table, rows=tuple(joined))
