"""Where things stand on a hex map, as far as one side can see.

A thing stands in the hex that its `at` gives, or else its kind's first field of that type. It belongs
to the side that its first `Side` field gives.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rulelang.hexes import Hex
from rulelang.interpreter import Decision
from rulelang.play.views import View
from rulelang.program import types as t
from rulelang.values import Member, Thing, Value, things_in


class Piece(NamedTuple):
    thing: Thing
    hex: Hex
    # None if it has no side, or that is hidden.
    side: Member | None


def _seen(view: View, kind: t.Kind, thing: Thing, type: t.Type | None) -> Value:
    stores = [store for store in kind.fields.values() if store.type and t.required(store.type) is type]
    store = min(stores, key=lambda store: store.name != "at", default=None)
    if store is None or view.audience.is_hidden(store, thing, view.side):
        return None
    return view.position.get(store, thing)


def is_on_show(view: View, hex: Hex) -> bool:
    """A hex's place on the map would tell its name."""
    return hex.on_map and not view.audience.is_anonymous(hex, view.side)


def pieces(view: View) -> Iterator[Piece]:
    program = view.program
    for kind in (kind for kind in program.kinds.values() if program.hexes and not kind.grid):
        for thing in view.in_order(view.position.living(kind)):
            if (hex := _seen(view, kind, thing, program.hexes)) and is_on_show(view, hex):
                yield Piece(thing, hex, _seen(view, kind, thing, program.sides))


def hexes_of(view: View, things: Iterable[Thing]) -> list[Hex]:
    places = {piece.thing: piece.hex for piece in pieces(view)}
    found = (thing if isinstance(thing, Hex) else places.get(thing) for thing in things)
    return sorted({hex for hex in found if hex and is_on_show(view, hex)}, key=lambda hex: hex.index)


def hexes_in(view: View, decision: Decision) -> list[Hex]:
    """Those among the options or, failing that, those where the options stand."""
    things = list(things_in(decision.options))
    return hexes_of(view, [thing for thing in things if isinstance(thing, Hex)] or things)


def own_hexes(view: View) -> list[Hex]:
    return hexes_of(view, (piece.thing for piece in pieces(view) if piece.side is view.side))
