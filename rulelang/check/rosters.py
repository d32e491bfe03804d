"""Reads rosters: first the things' names, so that any cell can refer to any thing, then the cells."""

from __future__ import annotations

from rulelang.areas import Area
from rulelang.check import areas, maps
from rulelang.check.cells import CellReader, has_width
from rulelang.check.context import Context
from rulelang.diagnostics import Span, listing
from rulelang.hexes import Hex
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.syntax import nodes as n
from rulelang.syntax.lexer import is_id
from rulelang.values import Thing, show


def _rosters(context: Context) -> list[tuple[n.Roster, n.Cited]]:
    """Each grid, with the declaration that has its origin."""
    found: list[tuple[n.Roster, n.Cited]] = []
    for node in context.book.declarations:
        match node:
            case (n.Roster() as roster) | n.Extend(n.Roster() as roster):
                found.append((roster, node))
    return found


def declare_things(context: Context) -> None:
    kinds = context.program.kinds
    rosters = _rosters(context)
    # An `extend` may stand before the row that it adds to, which still gives the thing its place.
    plain = {
        (node.origin.layer, roster.name, row.cells[0].text)
        for roster, node in rosters
        if roster is node
        for row in roster.rows[1:]
    }
    for roster, node in rosters:
        context.used.add(roster.name)
        if not (kind := kinds.get(roster.name)):
            context.no_such(roster.name, f"There is no kind called `{roster.name}`.", roster.span, kinds)
            context.book.lost |= {row.cells[0].text for row in roster.rows}
            continue
        for row in roster.rows[1:]:
            name, span = row.cells[0].text, row.cells[0].span
            known = context.symbols.get(name)
            is_a_hex = kind.grid and (name.isdigit() or kind.grid.numbering.place_of(name))
            is_again = isinstance(node, n.Extend) or is_a_hex
            if is_again and isinstance(known, Thing) and known.kind == kind.name:
                continue
            if isinstance(node, n.Extend) and (node.origin.layer, kind.name, name) in plain:
                continue
            if is_a_hex:
                maps.off_the_map(context, kind, name, span)
                continue
            if not is_id(name):
                hint = (
                    "An id has letters, digits, spaces and any of _ / - . ' & + *, and is no reserved word."
                )
                if not name:
                    hint = f"Give it one. In a roster with a column `{n.COPIES}`, such rows are numbered."
                context.fail(
                    "syntax", f"`{name}` cannot be an id." if name else "This row has no id.", span, hint
                )
                continue
            index, make = len(kind.things), Area if kind is context.program.map else Thing
            kind.things.append(Hex(kind.grid, name, index) if kind.grid else make(kind.name, name, index))
            kind.roster_size += 1
            context.declare(name, kind.things[-1], span, node.origin)


def fill_rosters(reader: CellReader) -> None:
    context = reader.context
    written: dict[tuple[Thing, Store], Span] = {}
    faulty: set[t.Kind] = set()
    for roster, node in _rosters(context):
        if (kind := context.program.kinds.get(roster.name)) and not _fill(
            reader, kind, roster, node, written
        ):
            faulty.add(kind)
    for kind in context.program.kinds.values():
        for store in kind.fields.values():
            if store.is_mutual:
                _make_mutual(store)
    if hexes := context.program.hexes:
        faulty |= set() if maps.fill_maps(reader, written) else {hexes}
        maps.join_boxes(hexes)
    areas.join(context)
    for kind in context.program.kinds.values():
        for store in kind.fields.values():
            if not store.is_needed or kind in faulty:
                continue
            if lacking := [thing.name for thing in kind.things if thing not in store.roster]:
                message = f"{listing(f'`{name}`' for name in lacking)} must be given `{store.name}`."
                hint = "Fill in the roster, or give the field a default."
                context.fail("type", message, context.places[lacking[0]][0], hint)


def _fill(
    reader: CellReader,
    kind: t.Kind,
    roster: n.Roster,
    node: n.Cited,
    written: dict[tuple[Thing, Store], Span],
) -> bool:
    """Returns whether the grid had the right shape."""
    context = reader.context
    origin = context.cite(node.origin, kind.name, "roster")
    heading, *rows = roster.rows
    is_sound = heading.cells[0].text == "id"
    if not is_sound:
        context.fail(
            "syntax", "A roster's first column must be `id`.", heading.span, "Each thing needs a name."
        )
        return False
    context.distinct((cell.text, cell) for cell in heading.cells)
    for cell in heading.cells[1:]:
        if cell.text not in kind.fields:
            is_sound = False
            context.no_such(cell.text, f"`{kind}` has no field called `{cell.text}`.", cell.span, kind.fields)
    for row in rows:
        thing = context.symbols.get(row.cells[0].text)
        if not has_width(context, row, len(heading.cells), "table-cell") or not _is_of(thing, kind):
            is_sound = False
            continue
        assert isinstance(thing, Thing)
        for name, cell in zip(heading.cells[1:], row.cells[1:], strict=True):
            if not cell.text or not (store := kind.fields.get(name.text)):
                continue
            label, type = f"{thing}.{store.name}", store.type or t.UNKNOWN
            if (thing, store) in written and str(context.places[thing.name][0]) != str(row.span):
                context.duplicate(
                    label, cell.span, origin, (written[thing, store], store.roster_origins[thing])
                )
            written[thing, store] = cell.span
            store.roster[thing] = reader.value(cell, type, "type")
            store.roster_origins[thing] = reader.origin(cell, label, origin, type)
    return is_sound


def fill_starts(reader: CellReader, store: Store, node: n.Var) -> None:
    """Reads the keys of a variable that have a starting value of their own."""
    context = reader.context
    for row in node.starts:
        *cells, cell = row.cells
        keys = tuple(reader.value(key, type, "type") for key, type in zip(cells, store.keys, strict=True))
        key, type = keys[0] if len(keys) == 1 else keys, context.type_of(store, row.span)
        store.roster[key] = reader.value(cell, type, "type")
        store.roster_origins[key] = context.cite(row.origin, store.cell_name(show(key)), "var")


def _is_of(thing: object, kind: t.Kind) -> bool:
    return isinstance(thing, Thing) and thing.kind == kind.name


def _make_mutual(store: Store) -> None:
    for thing, partners in list(store.roster.items()):
        for partner in partners or ():
            if thing not in (store.roster.get(partner) or ()):
                store.roster[partner] = (*(store.roster.get(partner) or ()), thing)
                store.roster_origins.setdefault(partner, store.roster_origins[thing])
