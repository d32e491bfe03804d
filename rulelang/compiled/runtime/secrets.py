"""What a side may not see, as the interpreter's `veil` has it, and what it has not been told.

Inside `secretly`, a bot scores its options in the position without the other sides' changes. There is only
one position in memory. So those changes are undone and made again, as calls ask for one view or the other.
"""

from __future__ import annotations

from rulelang.compiled.runtime.cells import change, indexed, read, stored
from rulelang.compiled.runtime.lists import backwards, holds_word
from rulelang.compiled.runtime.memory import ARGUMENTS, G, copy_to, pay
from rulelang.compiled.runtime.parts import Position
from rulelang.compiled.runtime.phases import note, noted
from rulelang.compiled.runtime.remembering import recalled, remember
from rulelang.compiled.runtime.words import ATOM, COMPOUND, LIST, TAG, inline, middle, run_function, store
from rulelang.program import prices
from rulelang.program.declarations import SECRECY
from rulelang.values import Value


def keep_secrets(change_in_depth: int) -> None:
    note(None, SECRECY, noted(SECRECY) + change_in_depth)
    if not noted(SECRECY):
        G.secret_actor, G.secret_changes = None, ()


def as_known_to(side: Value) -> Value:
    """The cells to score that side's options in."""
    cells = G.true_cells
    if all(secret[0] == side for secret in G.secret_changes):
        return cells
    pay(prices.STEP * len(G.secret_changes))
    G.knower = side
    return (*cells[: len(cells) - 1], Position(cells[-1].code, None, False, 0, False))


@inline
def look_through(cells: Value) -> None:
    if cells != G.cells:
        change_view(cells)


def change_view(cells: Value) -> None:
    G.cells = cells
    if cells == G.true_cells:
        for column, key, value in backwards(G.undone):
            change(column, key, value)
    else:
        pay(len(G.secret_changes))
        G.undone = [undo(secret) for secret in backwards(G.secret_changes) if secret[0] != G.knower]


def undo(secret: Value) -> Value:
    _, column, key, old = secret
    new = stored(column, key)
    change(column, key, old)
    return column, key, new


def hiding(hides: Value, key: Value, key_count: int) -> Value:
    """The first of these that hides it from the viewer, or none."""
    for hide in hides:
        if key_count > 1:
            copy_to(ARGUMENTS, key)
        else:
            store(ARGUMENTS, key)
        if holds_word(run_function(hide.viewers), G.viewer):
            return hide
    return None


def stop_at(hide: Value) -> None:
    if hide is not None:
        G.is_hidden = True
        if G.cells[-1].tracer is not None:
            store(hide.origin, 1)


def named(value: Value) -> Value:
    """For a value whose things are known by name, not only by handle."""
    if value & TAG == ATOM and value is not None:
        stop_at(hiding(middle(value).hides, value, 1))
    elif value & TAG == LIST or value & TAG == COMPOUND:
        for item in value:
            if not G.is_hidden:
                named(item)
    return value


def was_seen(outer_viewer: Value, bottom: int) -> bool:
    """The end of `visible`."""
    is_seen = not G.is_hidden
    G.viewer, G.stack, G.is_hidden = outer_viewer, bottom, False
    return is_seen


def candidates(field: Value, value: Value, slot: int, memory: int) -> Value:
    """The things whose field has this value. If it is hidden for some, all, for the caller to peek at."""
    living = read(field.kind.living, None)
    is_veiled = recalled(memory, (G.viewer,), None)
    if is_veiled is None:
        is_veiled = any(hiding(field.hides, thing, 1) is not None for thing in living)
        remember(memory, (G.viewer,), is_veiled)
    return living if is_veiled else indexed(field, value, slot)
