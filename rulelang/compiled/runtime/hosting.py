"""What the code that both engines run needs: dictionaries, sets, the `Code` and a tracer."""

from __future__ import annotations

from attrs import define

from rulelang.compiled.runtime.lists import SHORT, holds, unique
from rulelang.compiled.runtime.memory import pay
from rulelang.compiled.runtime.remembering import recalled, remember
from rulelang.compiled.runtime.tables import enter_in, finder_of, keys_of, look_up, table_of
from rulelang.compiled.runtime.texts import shown
from rulelang.compiled.runtime.words import (
    LIST,
    TABLE,
    give_up,
    inline,
    load,
    load_half,
    low,
    run_function,
    store,
)
from rulelang.interpreter.memory import Mode
from rulelang.values import Value


@inline
def get(results: Value, key: Value, default: Value = None) -> Value:
    """Of a table or a memory."""
    return look_up(results, key, default) if results >= TABLE else recalled(results, key, default)


@inline
def set_item(results: Value, key: Value, value: Value) -> None:
    if results >= TABLE:
        enter_in(results, key, value)
    else:
        remember(results, key, value)


@inline
def contains(collection: Value, wanted: Value) -> bool:
    return holds(collection, wanted) if collection >= LIST else load_half(finder_of(collection, wanted)) != 0


@inline
def count_of(collection: Value) -> Value:
    return len(collection) if collection >= LIST else collection.size


@inline
def items_of(collection: Value) -> Value:
    return collection if collection >= LIST else keys_of(collection)


def set_of(items: Value) -> Value:
    return table_of(items) if len(items) > SHORT else unique(items)


def distinct(cells: Value, items: Value, type: Value) -> Value:
    """As the interpreter's."""
    items = unique(items)
    if type.alive_at:
        return [thing for thing in items if load(type.alive_at + 8 * low(thing))]
    is_doubtful = type.may_print_alike and len(items) > 1
    if is_doubtful and len(unique([shown(item, type.is_truth) for item in items])) < len(items):
        give_up()
    return items


@inline
def spend(position: Value, fuel: int) -> None:
    pay(fuel)


@inline
def legality(code: Value, action: Value, mode: int) -> Value:
    return action.legalities[mode]


@inline
def scoring(code: Value, action: Value) -> Value:
    return action.scoring


@inline
def veiled(code: Value, tactics: Value) -> Value:
    return tactics


@inline
def entry(code: Value, routine: Value) -> Value:
    return routine.first_block


@define
class Tracer:
    """It learns only which rules have run, for `coverage`."""


def listing_options(tracer: Value) -> Value:
    return Mode.TRACED


def note_question(tracer: Value, question: Value) -> None:
    store(question.origin, 1)


def note_row(thing: Value, origins: Value) -> Value:
    if low(thing) < len(origins):
        store(origins[low(thing)], 1)
    return thing


def rolled(tracer: Value, question: Value, dice: Value, faces: Value, value: Value) -> None:
    note_question(tracer, question)


def drew(tracer: Value, question: Value, value: Value) -> None:
    note_question(tracer, question)


def chose(tracer: Value, decision: Value, value: Value) -> None:
    note_question(tracer, decision.question)


def passed(tracer: Value, question: Value, side: Value) -> None:
    note_question(tracer, question)


def picked(tracer: Value, action: Value, args: Value) -> None:
    """An action's routine notes itself."""


def fired(tracer: Value, watch: Value, args: Value) -> None:
    run_function(watch.traced)
