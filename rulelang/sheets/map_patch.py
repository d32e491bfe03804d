"""The amendments that turn a book's hex map into that of some sheets, each of which gives one field.

The fields are worked out together, because a new shape takes the features of its lost hexes with it.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple, NoReturn

from attrs import evolve

from rulelang import limits
from rulelang.check.cells import CellReader, Unreadable
from rulelang.check.context import Context
from rulelang.diagnostics import Diagnostic, RulesError, Source, Span, error, plural
from rulelang.numbering import Numbering, Stagger
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.sheets.cells import Cell
from rulelang.sheets.finding import Cells
from rulelang.sheets.parts import Part, map_of, roster_of, shaping_name
from rulelang.sheets.patches import Line, Patch, confirmation, grid_under, marked
from rulelang.sheets.pictures import hexes_in, is_a_picture, numbering_in, picture_lines
from rulelang.sheets.spelling import Speller, as_value, default_text, hex_named, says_the_same
from rulelang.syntax import maps

# With more changes than this, a field is drawn afresh.
_MOST_SET = 40
_IN_A_ROW = 8
_NOWHERE = Span(Source("", ""), 1, 1)


class MapSheet(NamedTuple):
    cells: Cells
    is_confirmed: bool


def map_patches(
    program: Program,
    sheets: Mapping[str, MapSheet],
    stagger: Stagger | None,
    speller: Speller,
    notes: list[str],
) -> list[Patch]:
    """`sheets` are by name, such as Hex.terrain. `speller` gets the new numbering. Raises RulesError."""
    kind = program.hexes
    assert kind and kind.grid
    names = dict.fromkeys([shaping_name(program), *(f"{kind}.{field}" for field in kind.fields)])
    first, *others = (Part("map", name, program) for name in names)
    numbering = kind.grid.numbering.restaggered(stagger or kind.grid.stagger)
    if (sheet := sheets.get(first.name)) and _is_drawn(sheet.cells):
        numbering = numbering_in(sheet.cells, numbering.stagger)
    speller.numbering = numbering
    new = {
        part: _read(part, sheets[part.name].cells, speller)
        for part in (first, *others)
        if part.name in sheets
    }
    hexes = set(new.get(first, kind.grid.by_number))
    if not hexes:
        raise error("import", f"{sheets[first.name].cells[0][0].file} has no hexes in it.", None, None)
    boxes = {id for id in roster_of(first) if id not in kind.grid.by_number}
    is_reshaped = hexes != kind.grid.by_number.keys()
    is_reshaped |= any(numbering.place_of(x.name) != (x.column, x.row) for x in kind.grid.hexes)

    def fits(place: str) -> bool:
        ends = place.split("/")
        if len(ends) == 2 and hexes.issuperset(ends):
            return ends[1] in numbering.around(ends[0]).values()
        return all(end in hexes or end in boxes for end in ends)

    patches = []
    for part in (first, *others):
        old, sheet = map_of(part), sheets.get(part.name)
        cells = new.get(part, {})
        if faults := [_misfit(x, cell, hexes) for x, cell in cells.items() if x not in old and not fits(x)]:
            raise RulesError(*faults[: limits.SYNTAX_ERRORS])
        wanted = {place: cell.text for place, cell in cells.items()} if sheet else old
        kept = {place: text for place, text in wanted.items() if fits(place)}
        if lost := len(wanted) - len(kept):
            what = plural(lost, "hexside") if part.field.is_mutual else plural(lost, "hex", "hexes")
            notes.append(f"Left out of {part.name}: {what} that the new map does not have.")
        is_confirmed = bool(sheet and sheet.is_confirmed)
        changed = _changed(part, old, kept)
        is_redrawn = is_reshaped if part is first else not all(map(fits, old))
        if is_redrawn or sum(map(len, changed.values())) > _MOST_SET:
            source = sheet.cells[0][:1] if sheet else []
            patches.append(Patch(part, _redrawn(part, kept, numbering, hexes, is_confirmed, source)))
        else:
            patches.append(Patch(part, [*_settings(part, changed, cells), *confirmation(part, is_confirmed)]))
    if numbering.stagger != kind.grid.stagger:
        patches[0].lines[:0] = [Line(f"extend kind {kind}:"), Line(f"  hexes {numbering.stagger}")]
    return patches


def _is_drawn(cells: Cells) -> bool:
    """A list has a heading over its first column."""
    return is_a_picture(cells) or not cells[0][0].text


def _misfit(place: str, cell: Cell, hexes: set[str]) -> Diagnostic:
    name = next((end for end in place.split("/") if end not in hexes), place)
    hint = "Check it against the sheet that gives the map its shape."
    return Diagnostic("import", f"{cell}: there is no hex {name} on the map.", None, hint)


def _read(part: Part, cells: Cells, speller: Speller) -> dict[str, Cell]:
    """By hex or by hexside, the cell with its value. Raises RulesError."""
    numbering, store = speller.numbering, part.field
    assert numbering
    if store.is_mutual:
        rows, old = _rows(cells, numbering), map_of(part)
        return {side: cell for row in rows for side, cell in _hexsides(row, numbering, old)}
    found = hexes_in(cells, numbering) if _is_drawn(cells) else _listed(cells, numbering)
    spelt = {text: speller.cell(text, store.type) for text in dict.fromkeys(x.text for x in found.values())}
    reader, faults = CellReader(Context(part.program)), []
    for cell in {cell.text: cell for cell in reversed(found.values())}.values():
        text = spelt[cell.text].removesuffix("?")
        try:
            if not (speller.is_new(text) or isinstance(t.core(store.type or t.UNKNOWN), t.Kind)):
                reader.read(text, store.type or t.UNKNOWN)
        except Unreadable as problem:
            faults.append(Diagnostic("import", f"{cell}: {problem.message}", None, problem.hint))
    if faults:
        raise RulesError(*faults[::-1][: limits.SYNTAX_ERRORS])
    return {name: evolve(cell, text=spelt[cell.text]) for name, cell in found.items()}


def _rows(cells: Cells, numbering: Numbering) -> Cells:
    """A list may do without headings."""
    if stray := next((cell for row in cells for cell in row[2:] if cell.text), None):
        hint = "A list has two columns. A picture has the numbers of its columns across the top."
        raise RulesError(stray.fault("is in a third column", hint))
    return cells if numbering.place_of(hex_named(cells[0][0].text, numbering)) else cells[1:]


def _refusing(cell: Cell) -> maps.Complain:
    def refuse(message: str, _: Span, hint: str) -> NoReturn:
        raise RulesError(Diagnostic("import", f"{cell}: {message}", None, hint))

    return refuse


def _items(cell: Cell) -> list[str]:
    return [item.strip() for item in cell.text.split(",") if item.strip()]


def _listed(cells: Cells, numbering: Numbering) -> dict[str, Cell]:
    found: dict[str, Cell] = {}
    for where, value, *_ in _rows(cells, numbering):
        if not (where.text and value.text):
            given, lacking = (where, "value") if where.text else (value, "hex")
            raise RulesError(given.fault(f"has no {lacking} beside it", "Fill that in, or delete the row."))
        for item in _items(where):
            item = "..".join(hex_named(corner.strip(), numbering) for corner in item.split(".."))
            for entry in maps.listed(item, value.text, _NOWHERE, numbering, _refusing(where)):
                if entry.place in found and found[entry.place].text != entry.text:
                    first = found[entry.place].place.row
                    raise RulesError(where.fault(f"is also in row {first}", "Give each hex one value."))
                found[entry.place] = evolve(value, text=entry.text)
    return found


def _hexsides(row: list[Cell], numbering: Numbering, old: Container[str]) -> Iterator[tuple[str, Cell]]:
    """A hex and those beyond its sides, or in the first cell alone, any form that a book may use."""
    first, second, *_ = row
    hex, others = hex_named(first.text, numbering), _items(second)
    items = [f"{hex}/{hex_named(x.removesuffix('?'), numbering)}{'?' * x.endswith('?')}" for x in others]
    for item in items or _items(first):
        plain = item.removesuffix("?")
        # One that the book has may not fit the new map, and is then left out without a fault.
        for side in [plain] if plain in old else maps.hexsides(plain, _NOWHERE, numbering, _refusing(first)):
            yield side, evolve(first, text="true?" if item.endswith("?") else "true")


def _changed(part: Part, old: dict[str, str], new: dict[str, str]) -> dict[tuple[str, str], list[str]]:
    """The places, by their new value and what was written for them."""
    store = part.field
    default, type = ("false", t.BOOL) if store.is_mutual else (default_text(part.declared, store), store.type)
    changed: dict[tuple[str, str], list[str]] = {}
    for place in {**old, **new}:
        if not says_the_same(old.get(place, default), text := new.get(place, default), type):
            changed.setdefault((text, old.get(place, "")), []).append(place)
    return changed


def _settings(
    part: Part, changed: dict[tuple[str, str], list[str]], cells: dict[str, Cell]
) -> Iterator[Line]:
    type = part.field.type
    for (text, was), places in changed.items():
        guard = f" was {as_value(was, type)}" if was else ""
        for some in _in_rows(places):
            sources = [cells[place] for place in some if place in cells]
            yield Line(f"set {part.name}[{', '.join(some)}] = {as_value(text, type)}{guard}", sources[:1])


def _in_rows(places: list[str]) -> Iterator[list[str]]:
    return (places[start : start + _IN_A_ROW] for start in range(0, len(places), _IN_A_ROW))


def _redrawn(
    part: Part,
    values: dict[str, str],
    numbering: Numbering,
    hexes: set[str],
    is_confirmed: bool,
    source: list[Cell],
) -> list[Line]:
    if not values:
        return [Line(f"remove {part}")]
    opening = f"replace {part}" if part.nodes else str(part)
    marks = marked(part, is_confirmed)
    if part.is_a_picture and values.keys() <= hexes:
        return marks + picture_lines(opening, numbering, hexes, values, source)
    places: dict[str, list[str]] = {}
    for place, text in values.items():
        label = part.field.name if part.field.is_mutual else text
        is_a_doubtful_side = part.field.is_mutual and text.endswith("?")
        places.setdefault(label, []).append(f"{place}?" if is_a_doubtful_side else place)
    grid = [[label, ", ".join(some)] for label, names in places.items() for some in _in_rows(names)]
    return marks + grid_under(f"{opening}:", grid, [source] * len(grid))
