"""The amendments that turn a book's rosters of one kind into a sheet's, or its links into a list of pairs."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from attrs import evolve

from rulelang import limits
from rulelang.amend.grids import items_of
from rulelang.amend.short_forms import copy_names
from rulelang.diagnostics import RulesError, error, listing
from rulelang.hexes import is_on_a_grid
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.sheets.cells import Cell
from rulelang.sheets.counters import with_ids
from rulelang.sheets.finding import Cells
from rulelang.sheets.parts import Part, map_of, roster_of
from rulelang.sheets.patches import Line, Patch, confirmation, grid_under
from rulelang.sheets.spelling import Speller, as_name, as_value, default_text, says_the_same
from rulelang.spelling import folded
from rulelang.syntax import nodes as n
from rulelang.syntax.lexer import id_as_written

# By id, the cell under each heading. That of the id itself is under "id".
_Things = dict[str, dict[str, Cell]]
# Each thing's partners, with the cell that names each.
_Links = dict[str, dict[str, Cell | None]]


def roster_patch(part: Part, cells: Cells, speller: Speller, is_confirmed: bool, notes: list[str]) -> Patch:
    """A thing that the sheet lacks is removed, and a field that it lacks stays. Raises RulesError."""
    kind, old = part.kind, roster_of(part)
    fields, new = _things_in(part, cells, speller, notes)
    is_a_hex = {
        id for id in (*old, *new) if speller.numbering and kind.grid and speller.numbering.place_of(id)
    }
    plain = [store for store in fields if not store.is_mutual]
    added = {id: x for id, x in new.items() if id not in old and id not in is_a_hex}
    lines = list(_additions(part, added, plain))
    for store in plain:
        drawn = map_of(Part("map", f"{kind}.{store.name}", part.program)) if kind.grid else {}
        for id in (id for id in new if id in old or id in is_a_hex):
            was, cell = old.get(id, {}).get(store.name, ""), new[id][store.name]
            if cell.text or was:
                lines += _setting(part, id, store, cell, drawn.get(id, was), id in is_a_hex)
    gone = [id for id in old if id not in new and id not in is_a_hex]
    for store in (store for store in fields if store.is_mutual):
        links = _both_ways(
            {id: dict.fromkeys(items_of(x[store.name].text), x[store.name]) for id, x in new.items()}
        )
        lines += _relinking(part, store, links, {id: things["id"] for id, things in new.items()}, gone)
    lines += [Line(f"remove {id_as_written(id)}") for id in gone]
    if gone:
        notes.append(f"Not in the sheet, and so removed: {listing(gone)}.")
    return Patch(part, lines + confirmation(part, is_confirmed))


def _things_in(part: Part, cells: Cells, speller: Speller, notes: list[str]) -> tuple[list[Store], _Things]:
    kind, words = part.kind, part.program.words
    known = {folded(words.name(store.path)): store for store in kind.fields.values()}
    known |= {folded(name): store for name, store in kind.fields.items()}
    if kind.grid and folded(cells[0][0].text) in ("hex", folded(kind.name)):
        cells = [[evolve(cells[0][0], text="id"), *cells[0][1:]], *cells[1:]]
    heading, *rows = with_ids(cells, kind.fields, notes)
    columns: dict[Store, int] = {}
    counting = None
    for index, cell in enumerate(heading[1:], 1):
        store = (
            kind.fields.get(cell.text) or known.get(folded(cell.text)) or kind.fields.get(as_name(cell.text))
        )
        if store and columns.setdefault(store, index) != index:
            raise RulesError(cell.fault(f"is a second column for `{store.name}`", "Delete one of the two."))
        if not store and cell.text == n.COPIES:
            counting = index
        elif not store:
            notes.append(f"Left out column {cell.place.letters}: `{kind}` has no field called `{cell.text}`.")
    if not columns and kind.fields and heading[1:]:
        hint = f"The fields of `{kind}` are {listing(kind.fields)}."
        raise error("import", f"No heading in {heading[0].file} is a field of `{kind}`.", None, hint)
    things: _Things = {}
    for row in rows:
        spelt = {x.name: evolve(row[i], text=speller.cell(row[i].text, x.type)) for x, i in columns.items()}
        stem = speller.cell(row[0].text, kind) if kind.grid else row[0].text
        for id in _copies(stem, row[counting] if counting else None, len(things)):
            if id in things:
                raise RulesError(
                    row[0].fault(f"gives the id `{id}` a second time", "Rename one of the rows.")
                )
            things[id] = {**spelt, "id": evolve(row[0], text=id)}
    return list(columns), things


def _copies(id: str, count: Cell | None, so_far: int) -> list[str]:
    if not count or count.text in ("", "1"):
        return [id]
    if not count.text.isdecimal() or len(count.text) > 9 or so_far + int(count.text) > limits.THINGS:
        hint = f"Give a whole number. A roster has at most {limits.THINGS:,} things."
        raise RulesError(count.fault("is not a number of copies", hint))
    return list(islice(copy_names(id), int(count.text)))


def _additions(part: Part, things: _Things, fields: list[Store]) -> Iterator[Line]:
    if things:
        names = ["id", *(x.name for x in fields if any(cells[x.name].text for cells in things.values()))]
        rows = [[cells[name] for name in names] for cells in things.values()]
        grid = [names, *([cell.text for cell in row] for row in rows)]
        yield from grid_under(f"{'extend ' if part.nodes else ''}roster {part.kind}:", grid, [rows[0], *rows])


def _setting(part: Part, id: str, store: Store, cell: Cell, was: str, is_a_hex: bool) -> list[Line]:
    if not cell.text and store.is_needed:
        raise error("import", f"{cell} is empty, but `{id}` must have a {store.name}.", None, "Fill it in.")
    default = default_text(part.declared, store)
    if says_the_same(cell.text or default, was or default, store.type):
        return []
    place = f"{part.kind}.{store.name}[{id}]" if is_a_hex else f"{id_as_written(id)}.{store.name}"
    guard = f" was {as_value(was, store.type)}" if was else ""
    return [Line(f"set {place} = {as_value(cell.text or default, store.type)}{guard}", [cell])]


def _both_ways(links: _Links) -> _Links:
    whole: _Links = {id: dict(others) for id, others in links.items()}
    for id, others in links.items():
        for other, cell in others.items():
            whole.setdefault(other, {}).setdefault(id, cell)
    return whole


def _relinking(
    part: Part, store: Store, new: _Links, ids: dict[str, Cell], gone: list[str]
) -> Iterator[Line]:
    """A `set` changes both ends of each link, so a thing may be right already when its turn comes."""
    things = roster_of(part)
    written = {id: dict.fromkeys(items_of(cells.get(store.name, ""))) for id, cells in things.items()}
    now = {id: set(others) for id, others in _both_ways(written).items()}
    for id, others in new.items():
        if id not in ids and not is_on_a_grid(part.program.symbols.get(id)):
            cell = next(cell for cell in others.values() if cell)
            raise RulesError(
                cell.fault(f"names `{id}`, which has no row", "Add the row, or take out the link.")
            )
    for id in (*ids, *gone):
        wanted, had = new.get(id, {}), now.get(id, set())
        if had == wanted.keys():
            continue
        for other in had ^ wanted.keys():
            now[other] = now.get(other, set()) ^ {id}
        now[id] = set(wanted)
        value = as_value(", ".join(wanted) or "none", store.type)
        yield Line(f"set {id_as_written(id)}.{store.name} = {value}", [ids[id]] if id in ids else [])


def are_pairs(part: Part, cells: Cells, speller: Speller) -> bool:
    """Whether a sheet that is given for a kind of area lists its links."""
    things = {thing.name for thing in part.kind.things}
    ends = [speller.name(cell.text, part.kind) in things for row in cells[1:] for cell in row[:2]]
    has_ids = "id" in (as_name(cell.text) for cell in cells[0])
    return bool(part.kind.joined_by) and not has_ids and 4 * sum(ends) > 3 * len(ends)


def pairs_patch(part: Part, cells: Cells, speller: Speller, notes: list[str]) -> Patch:
    """Each row has a place, and one or more that it is linked to. Raises RulesError."""
    kind, store = part.kind, part.field
    if not store.is_mutual:
        hint = f"Import the whole roster, with --table {kind}."
        raise error(
            "usage", f"`{part.name}` is not a `mutual` field, so it takes no list of pairs.", None, hint
        )
    things = roster_of(part)
    heading, *rows = cells
    if all(speller.name(cell.text, kind) in things for cell in heading[:2]):
        rows = cells
    for cell in heading[2:]:
        notes.append(f"Left out column {cell.place.letters}, `{cell.text}`: a link has only its two ends.")
    links: _Links = {}
    for first, second, *_ in rows:
        named = [(speller.name(first.text, kind), first)]
        named += [(id, second) for id in items_of(speller.cell(second.text, t.ListOf(kind)))]
        for id, cell in named:
            if id not in things:
                raise RulesError(cell.fault(f"is not in the roster of `{kind}`", "Give its id or its name."))
        links.setdefault(named[0][0], {}).update(named[1:])
    roster = Part("roster", kind.name, part.program)
    if links and not any(store.name in cells for cells in things.values()):
        grid = [["id", store.name], *([id, ", ".join(others)] for id, others in links.items())]
        return Patch(roster, grid_under(f"extend roster {kind}:", grid, [heading[:1]] * len(grid)))
    return Patch(
        roster, list(_relinking(part, store, _both_ways(links), dict.fromkeys(things, heading[0]), []))
    )
