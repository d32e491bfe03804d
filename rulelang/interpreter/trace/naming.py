"""Values in a player's words, with each thing called what its book calls it in print."""

from __future__ import annotations

from functools import partial

from rulelang.diagnostics import RulesError
from rulelang.hexes import Hex
from rulelang.interpreter.trace.audience import Audience
from rulelang.program import types as t
from rulelang.values import Member, Thing, Value


def in_print(audience: Audience, value: Value, side: Member | None, depth: int = 0) -> str:
    words = audience.position.code.program.words
    return words.value(audience.without_order(value, side), partial(_thing, audience, side, depth))


def _thing(audience: Audience, side: Member | None, depth: int, thing: Thing) -> str:
    """Within the description of another, only a place has its own. So descriptions cannot go round."""
    program = audience.position.code.program
    kind = program.kinds[thing.kind]
    is_described = depth == 0 or (depth == 1 and not t.is_piece(kind))
    description = _description(audience, side, depth, thing) if is_described else ""
    if isinstance(thing, Hex) and thing.on_map:
        name = description or program.words.thing(thing)
        return name if thing.name in name else f"{name} ({thing.name})"
    if description:
        return description
    name = program.words.thing(thing)
    if audience.is_anonymous(thing, side):
        name = f"unidentified {program.words.name(kind.name)} {audience.name(thing, side).partition('?')[2]}"
    return name + (_whereabouts(audience, side, thing) if depth == 0 and kind.shown and side else "")


def _whereabouts(audience: Audience, side: Member, thing: Thing) -> str:
    """For a piece whose description is hidden, though its place may not be."""
    store = audience.position.code.program.kinds[thing.kind].fields.get("at")
    place = store and not audience.is_hidden(store, thing, side) and audience.position.get(store, thing)
    return f" in {in_print(audience, place, side, 1)}" if isinstance(place, Thing) else ""


def _description(audience: Audience, side: Member | None, depth: int, thing: Thing) -> str:
    """A `shown` that fails, as it may for a piece that has left the map, must not stop the game."""
    try:
        parts = audience.shown_parts(thing, side) or ()
    except RulesError as failure:
        if any(diagnostic.code == "limit" for diagnostic in failure.diagnostics):
            raise
        return ""
    program = audience.position.code.program
    id = thing.name if program.kinds[thing.kind].shows_id else None
    texts = [program.words.thing(thing) if x == id else in_print(audience, x, side, depth + 1) for x in parts]
    return " ".join(program.words.sentence(parts, texts).split())
