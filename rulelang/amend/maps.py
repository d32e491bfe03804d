"""Amendments to a hex map. Each raises RulesError if it cannot be made."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NoReturn

from rulelang.amend import grids
from rulelang.amend.draft import Draft, Slot, key_of
from rulelang.diagnostics import Span, error
from rulelang.numbering import Numbering
from rulelang.syntax import maps
from rulelang.syntax import nodes as n


def _refuse(message: str, span: Span, hint: str) -> NoReturn:
    raise error("map", message, span, hint)


def _rostered(draft: Draft, kind: n.Kind, field: str) -> Iterator[tuple[Slot, maps.Entry]]:
    for slot, thing, text in grids.roster_cells(draft, kind.name, field):
        assert slot.node
        if maps.has_hexsides(kind, field):
            for other in grids.items_of(text):
                yield slot, maps.Entry(maps.side_between(thing, other), "true", slot.node.span)
        else:
            yield slot, maps.Entry(thing, text, slot.node.span)


def _numbering(draft: Draft, kind: n.Kind) -> Numbering:
    return maps.numbering_of(kind, draft.nodes())


def _drawn(draft: Draft, slots: Iterable[Slot], kind: n.Kind) -> Iterator[tuple[Slot, maps.Entry]]:
    """Faults in these are for the checker to report."""
    numbering = _numbering(draft, kind)
    for slot in slots:
        assert isinstance(slot.node, n.Map)
        yield from ((slot, entry) for entry in maps.entries(slot.node, kind, numbering, lambda *_: None))


def is_drawn(draft: Draft, kind: n.Kind, change: n.Set) -> bool:
    """Whether a map has a say in the field that this sets by a roster's id."""
    thing, field = change.path
    drawn = _drawn(draft, draft.find_all(f"map {kind.name}.{field}"), kind)
    found = any(thing in entry.place.split("/") for _, entry in drawn)
    if found and maps.has_hexsides(kind, field):
        hint = f"Set them one by one, as in set {kind.name}.{field}[0101/0102] = true."
        raise error("amendment", f"A map gives sides of {thing} for `{field}`.", change.span, hint)
    return found


def set_places(draft: Draft, kind: n.Kind, change: n.Set, cell: n.Cell) -> None:
    """`set Hex.terrain[0101] = rough`: a map of its own, which corrects those before it."""
    name, span = change.path[1], change.span
    fields = {field.name: field for field in kind.members}
    if name not in fields:
        raise draft.missing_part(change.path, "field", fields, span)
    if not change.keys:
        hint = f"Write set {kind.name}.{name}[0101] for a hex, or [0101/0102] for a hexside."
        raise error("amendment", "This does not say where on the map.", span, hint)
    row = n.Row((cell, n.Cell(", ".join(change.keys), span=span)), span=span)
    correction = n.Map(kind.name, name, (), (row,), True, span=span, origin=change.origin)
    default = fields[name].default
    unset = "false" if maps.has_hexsides(kind, name) else grids.as_cell(default) if default else ""
    written = (*_rostered(draft, kind, name), *_drawn(draft, draft.find_all(key_of(correction)), kind))
    known = {entry.place: entry.text for _, entry in written}
    for entry in maps.entries(correction, kind, _numbering(draft, kind), _refuse):
        old = known.get(entry.place, unset)
        if change.was and not grids.same_cell(old, was := grids.as_cell(change.was)):
            raise draft.stale(f"{kind.name}.{name}[{entry.place}]", old or "empty", was, span)
        for hex in entry.place.split("/"):
            draft.disturb((f"roster {kind.name}", hex, name), span, knowingly=bool(change.was))
        draft.touch((key_of(correction), entry.place), span, knowingly=bool(change.was))
    draft.add(correction)


def respect_corrections(draft: Draft) -> None:
    """A `set` overrules every map and roster, so this layer's must not contradict an earlier layer's."""
    corrections: dict[tuple[str, str], list[Slot]] = {}
    for slot in draft.slots:
        if type(slot.node) is n.Map and slot.node.is_correction:
            corrections.setdefault((slot.node.kind, slot.node.field), []).append(slot)
    for (name, field), slots in corrections.items():
        kind = next((slot.node for slot in draft.find_all(name)), None)
        if not (isinstance(kind, n.Kind) and kind.stagger):
            continue
        last = {entry.place: (slot, entry) for slot, entry in _drawn(draft, slots, kind)}
        own = [x for x in draft.find_all(f"map {name}.{field}") if x.layer is draft.layer and x not in slots]
        for slot, entry in (*_rostered(draft, kind, field), *_drawn(draft, own, kind)):
            by, first = last.get(entry.place, (slot, entry))
            if slot.layer is draft.layer is not by.layer and not grids.same_cell(first.text, entry.text):
                place = f"{name}.{field}[{entry.place}]"
                hint = f"To change it again, write set {place} = VALUE, and give `was`."
                raise draft.conflict(place, by.layer, first.span, entry.span, hint)


def maps_of(draft: Draft, path: tuple[str, ...]) -> list[Slot]:
    return [
        slot
        for slot in draft.slots
        if isinstance(slot.node, n.Map) and (slot.node.kind, slot.node.field)[: len(path)] == path
    ]
