"""Makes the hexes of a map, and fills in their fields."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from rulelang.check.cells import CellReader
from rulelang.check.context import Context
from rulelang.citations import Origin
from rulelang.diagnostics import Span, listing
from rulelang.hexes import Grid, Hex
from rulelang.numbering import Numbering
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.syntax import maps
from rulelang.syntax import nodes as n
from rulelang.values import Thing


def _declaration(context: Context) -> n.Kind | None:
    kinds = (x for x in context.book.declarations if isinstance(x, n.Kind) and x.stagger)
    return next(kinds, None)


def _maps(context: Context) -> list[n.Map]:
    return [node for node in context.book.declarations if isinstance(node, n.Map)]


def _entries(context: Context, node: n.Map, kind: n.Kind, numbering: Numbering) -> Iterator[maps.Entry]:
    return maps.entries(
        node, kind, numbering, lambda message, span, hint: context.fail("map", message, span, hint)
    )


def declare_hexes(context: Context) -> None:
    """The first picture, with any others of the same field, gives the map its shape."""
    declared = _declaration(context)
    for node in context.book.declarations:
        if declared and isinstance(node, n.Kind) and node.stagger and node is not declared:
            hint = f"Draw every map in `{declared.name}`, each with numbers of its own."
            context.fail("map", "A book has only one kind of hex.", node.span, hint)
        elif isinstance(node, n.Map) and not (declared and node.kind == declared.name):
            hint = "Put a line such as `hexes odd columns low` or `hexes even rows right` among its fields."
            if node.kind not in context.book.lost:
                context.fail("map", f"`{node.kind}` is not a kind of hex.", node.span, hint)
    if not (declared and declared.stagger):
        return
    pictures, numbering = maps.shaping(declared, _maps(context)), maps.numbering_of(declared, _maps(context))
    if not pictures and "map" not in context.book.lost:
        hint = f"Draw one of its fields in `map {declared.name}.FIELD:`, with columns across and rows down."
        context.fail("map", f"No picture says which hexes `{declared.name}` has.", declared.span, hint)
    drawn = {x.place: (x, node) for node in pictures for x in _entries(context, node, declared, numbering)}
    kind = context.program.map = context.program.kinds[declared.name]
    grid = kind.grid = Grid(kind.name, numbering, drawn)
    context.used.add(kind.name)
    kind.things += grid.hexes
    kind.roster_size = len(grid.hexes)
    for hex in grid.hexes:
        entry, node = drawn[hex.name]
        context.declare(hex.name, hex, entry.span, node.origin)
        grid.symbols[hex] = entry.symbol
        grid.legend[entry.symbol] = entry.text.removesuffix("?")


def fill_maps(reader: CellReader, written: dict[tuple[Thing, Store], Span]) -> bool:
    """`written` has the cells that rosters gave. Returns whether the maps are sound."""
    context, declared, kind = reader.context, _declaration(reader.context), reader.context.program.hexes
    if not (declared and kind and kind.grid):
        return True
    errors = len(context.diagnostics)
    for node in sorted(_maps(context), key=lambda node: node.is_correction):
        if node.kind != kind.name:
            continue
        if not (store := kind.fields.get(node.field)):
            message = f"`{kind}` has no field called `{node.field}`."
            context.no_such(node.field, message, node.span, kind.fields)
            continue
        origin = context.cite(node.origin, f"{kind}.{store.name}", "map")
        for entry in _entries(context, node, declared, kind.grid.numbering):
            if hexes := _hexes(context, kind, entry):
                if len(hexes) == 2:
                    _set_hexside(reader, store, hexes, entry, origin, node.is_correction)
                elif node.is_correction:
                    cell = replace(node.rows[0].cells[0], text=entry.text)
                    _set_hex(reader, store, hexes[0], cell, origin, {})
                else:
                    _set_hex(reader, store, hexes[0], n.Cell(entry.text, span=entry.span), origin, written)
        # That a hex lacks a feature also rests on the map.
        for hex in () if node.is_correction else kind.grid.hexes:
            store.roster_origins.setdefault(hex, origin)
    return len(context.diagnostics) == errors and "map" not in context.book.lost


def _hexes(context: Context, kind: t.Kind, entry: maps.Entry) -> list[Hex]:
    names = entry.place.split("/")
    hexes = [hex for name in names if isinstance(hex := context.symbols.get(name), Hex)]
    if len(hexes) == len(names):
        return hexes
    if not entry.is_implied:
        name = next(name for name in names if not isinstance(context.symbols.get(name), Hex))
        if len(hexes) == 1:
            _beyond_the_edge(context, hexes[0], name, entry.span)
        else:
            off_the_map(context, kind, name, entry.span)
    return []


def _beyond_the_edge(context: Context, hex: Hex, name: str, span: Span) -> None:
    ways = [way for way, other in hex.grid.numbering.around(hex.name).items() if other == name]
    if not ways or context.book.lost & {name, "map"}:
        off_the_map(context, context.program.kinds[hex.kind], name, span)
        return
    context.fail("unknown-name", maps.beyond_the_edge(hex.name, ways[0]), span, maps.LEAVE_IT_OUT)


def off_the_map(context: Context, kind: t.Kind, name: str, span: Span) -> None:
    if name not in context.book.lost and "map" not in context.book.lost:
        hint = f"Check it against the first picture of `{kind}`, which gives the map its shape."
        if kind.grid and name.upper() in ("N", "E", "S", "W"):
            hint = f"A hex's sides are {listing(kind.grid.stagger.sides)}."
        context.fail("unknown-name", f"There is no hex {name} on the map.", span, hint)


def _set_hex(
    reader: CellReader,
    store: Store,
    hex: Hex,
    cell: n.Cell,
    origin: Origin,
    written: dict[tuple[Thing, Store], Span],
) -> None:
    label, type = f"{hex.kind}.{store.name}[{hex}]", store.type or t.UNKNOWN
    if (hex, store) in written:
        reader.context.duplicate(label, cell.span, origin, (written[hex, store], store.roster_origins[hex]))
    written[hex, store] = cell.span
    store.roster[hex] = reader.value(cell, type, "type")
    store.roster_origins[hex] = reader.origin(cell, label, origin, type)


def _set_hexside(
    reader: CellReader, store: Store, hexes: list[Hex], entry: maps.Entry, origin: Origin, is_correction: bool
) -> None:
    cell = n.Cell(entry.text, span=entry.span)
    is_there = reader.value(cell, t.BOOL, "type")
    origin = reader.origin(cell, f"{hexes[0].kind}.{store.name}[{entry.place}]", origin)
    for hex, other in (hexes, hexes[::-1]):
        rest = [x for x in store.roster.get(hex) or () if x is not other]
        store.roster[hex] = tuple(sorted([*rest, other] if is_there else rest, key=lambda x: x.index))
        old = store.roster_origins.setdefault(hex, origin)
        # A hex's origin covers all six of its sides.
        if old is not origin and (is_correction or origin.marks != old.marks or origin.layer != old.layer):
            store.roster_origins[hex] = Origin(old.rule, old.layer, old.marks, (*old.amended, origin))


def join_boxes(kind: t.Kind) -> None:
    links = kind.fields.get(n.BOX_LINKS)  # An amendment may have repealed it.
    for hex, others in links.roster.items() if links else ():
        assert isinstance(hex, Hex)
        hex.near += tuple(sorted((x for x in others or () if x not in hex.near), key=lambda x: x.index))
