"""Phases, and the values that last as long as one, as the interpreter's `Position` has them.

A hold is a list: its phase, its depth or none, a store, a key and a value.
"""

from __future__ import annotations

from rulelang.compiled.runtime.cells import read, stored, write
from rulelang.compiled.runtime.comparing import equal
from rulelang.compiled.runtime.lists import holds, holds_word, joined
from rulelang.compiled.runtime.memory import G, pay
from rulelang.compiled.runtime.tables import keys_of
from rulelang.compiled.runtime.words import give_up, inline, load, low, store
from rulelang.program import prices
from rulelang.program.declarations import HOLDS, PHASES
from rulelang.values import Value


@inline
def noted(index: int) -> Value:
    """The machine's own bookkeeping, which no condition or function reads."""
    return G.true_cells[index][0]


@inline
def note(position: Value, index: int, value: Value) -> None:
    store(low(G.true_cells[index]), value)


def enter_phase(phase: Value) -> None:
    note(None, PHASES, (*noted(PHASES), phase))
    for column in phase.resets:
        reset(column)
    every = noted(HOLDS)
    pay(len(every) * prices.ITEM_VISITED)
    waiting = [hold for hold in every if hold[0] == phase and hold[1] is None]
    if len(waiting):
        note(None, HOLDS, [hold for hold in every if hold[0] != phase or hold[1] is not None])
    for _, _, column, key, value in waiting:
        if has_cell_for(column, key):
            hold_for_this(phase, column, key, value)


def reset(column: Value) -> None:
    if column.kind is not None:
        count, is_paid = load(column.kind.count_at), False
        pay(count >> 4)
        for thing in read(column.kind.living, None):
            if not equal(stored(column, thing), column.default):
                pay(0 if is_paid else prices.STEP * count)
                write(column, thing, column.default)
                is_paid = True
        return
    for key in keys_of(load(column.base - 8)) if column.is_sparse else ():
        if not equal(stored(column, key), column.default) and not holds(column.reset_keys, key):
            reset_cell(column, key, column.default)
    for key, start in zip(column.reset_keys, column.starts, strict=True):
        if not equal(stored(column, key), start):
            reset_cell(column, key, start)


def reset_cell(column: Value, key: Value, start: Value) -> None:
    pay(prices.STEP)
    if not equal(read(column, key), start):
        write(column, key, start)


def has_cell_for(column: Value, key: Value) -> bool:
    return bool(column.kind is None or stored(column.kind.alive, key))


def hold_for_next(phase: Value, column: Value, key: Value, value: Value) -> None:
    add_hold((phase, None, column, key, value))


def hold_for_this(phase: Value, column: Value, key: Value, value: Value) -> None:
    phases = noted(PHASES)
    depth = len(phases)
    while depth and phases[depth - 1] != phase:
        depth -= 1
    if depth == 0 and holds_word(phases, G.true_cells[-1].code.game):
        give_up()
    hold = phase, depth, column, key, read(column, key)
    write(column, key, value)
    add_hold(hold)


def add_hold(hold: Value) -> None:
    pay(len(noted(HOLDS)) >> 3)
    note(None, HOLDS, joined(noted(HOLDS), (hold,)))


def leave_phase(phase: Value) -> None:
    phases, every = noted(PHASES), noted(HOLDS)
    note(None, PHASES, phases[: len(phases) - 1])
    place = len(every)
    while place:
        place -= 1
        hold = every[place]
        if hold[0] == phase and (hold[1] == 0 or hold[1] == len(phases)):
            later = every[place + 1 :]
            pay(len(later) * prices.ITEM_VISITED)
            every = joined(every[:place], ended(hold, later))
    note(None, HOLDS, every)


def ended(hold: Value, later: Value) -> Value:
    """Gives the later holds. If one of them is on the same cell, it inherits the value to put back."""
    _, _, column, key, value = hold
    for place, (phase, depth, other_column, other_key, _) in enumerate(later):
        if depth is not None and other_column == column and equal(other_key, key):
            return (*later[:place], (phase, depth, column, key, value), *later[place + 1 :])
    if has_cell_for(column, key):
        write(column, key, value)
    return later
