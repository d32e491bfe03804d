"""What a side may not see."""

from __future__ import annotations

from collections.abc import Callable

from rulelang.interpreter.memory import Mode, index_of, results_in
from rulelang.interpreter.position import Cells, Position
from rulelang.program.declarations import Hide, Program, Store
from rulelang.syntax import nodes as n
from rulelang.values import Member, Thing, Value, things_in


class Hidden(Exception):
    """Veiled code has met something that its viewer may not see."""


def has_hides(program: Program) -> bool:
    return any(part.hides for part in program.stores) or any(kind.hides for kind in program.kinds.values())


def may_have_secrets(program: Program) -> bool:
    """Whether any game of it could keep something from a side."""
    nodes = (node for declaration in program.book.declarations for node in n.walk(declaration))
    return has_hides(program) or any(isinstance(node, n.Secretly | n.Privately) for node in nodes)


def _hiding(
    position: Position, hides: list[Hide], keys: tuple[Value, ...], side: Member | None
) -> Hide | None:
    for hide in hides:
        viewers = position.code.function(hide.viewers, Mode.PLAIN)
        if side in viewers(position.cells, *(keys if hide.is_keyed else ())):
            return hide
    return None


def hides_cell(position: Position, store: Store, key: Value, side: Member | None) -> Hide | None:
    return _hiding(position, store.hides, key if len(store.keys) > 1 else (key,), side)


def hides_name(position: Position, thing: Thing, side: Member | None) -> Hide | None:
    return _hiding(position, position.code.program.kinds[thing.kind].hides, (thing,), side)


def _stop_at(position: Position, hide: Hide | None) -> None:
    if hide:
        if position.tracer:
            position.tracer.ran(hide.viewers.origin)
        raise Hidden


def peek(cells: Cells, store: Store, key: Value) -> Value:
    position = cells[-1]
    keys = key if len(store.keys) > 1 else (key,)
    for viewers, hide in position.code.veils[store]:
        if position.viewer in (viewers(cells, *keys) if hide.is_keyed else viewers(cells)):
            _stop_at(position, hide)
    return position.get(store, key) if store.keys else cells[store.index][key.index if store.kind else 0]


def candidates(cells: Cells, slot: int, store: Store, value: Value) -> tuple[Thing, ...]:
    """The things whose field has this value. If it is hidden for some, all, for the caller to peek at."""
    assert store.kind
    position = cells[-1]
    living = position.living(store.kind)
    is_veiled = results_in(cells, position.code.memory.slots[store, Mode.VEILED])
    if (side := position.viewer) not in is_veiled:
        is_veiled[side] = any(hides_cell(position, store, thing, side) for thing in living)
    return living if is_veiled[side] else index_of(cells, slot, store).get(value, ())


def named(cells: Cells, value: Value) -> Value:
    """For a value whose things are known by name, not only by handle."""
    position = cells[-1]
    for thing in things_in(value):
        _stop_at(position, hides_name(position, thing, position.viewer))
    return value


def as_seen_by(position: Position, side: Member, run: Callable[[], Value], otherwise: Value = None) -> Value:
    """What veiled code gives for a side, or `otherwise` if it meets something hidden."""
    outer, position.viewer = position.viewer, side
    try:
        return run()
    except Hidden:
        return otherwise
    finally:
        position.viewer = outer


def visible(cells: Cells, side: Member, run: Callable[[], Value]) -> bool:
    return as_seen_by(cells[-1], side, run, Hidden) is not Hidden
