"""Reads and changes the position, as the interpreter's `Position` does."""

from __future__ import annotations

from rulelang.compiled.runtime.comparing import equal
from rulelang.compiled.runtime.lists import holds_word, joined, unique
from rulelang.compiled.runtime.memory import G, pay, retagged
from rulelang.compiled.runtime.remembering import outdate
from rulelang.compiled.runtime.tables import enter_in, look_up
from rulelang.compiled.runtime.words import (
    ATOM,
    COMPOUND,
    LIST,
    TAG,
    give_up,
    inline,
    is_deep,
    load,
    low,
    middle,
    store,
)
from rulelang.program import prices
from rulelang.values import Value


@inline
def cell_at_key(column: Value, key: Value) -> Value:
    """Its address, in a column that is not sparse."""
    return column.base + 8 * (place_of_keys(column, key) if is_deep(key) else low(key))


def place_of_keys(column: Value, keys: Value) -> int:
    place = 0
    for key, stride in zip(keys, column.strides, strict=True):
        place += stride * low(key)
    return place


@inline
def stored(column: Value, key: Value) -> Value:
    """With any deleted things that are still in it."""
    if column.is_sparse:
        return look_up(load(column.base - 8), key, column.default)
    return load(cell_at_key(column, key))


def read(column: Value, key: Value) -> Value:
    value = stored(column, key)
    return without_deleted(value) if column.drops_deleted and column.key_count else value


def put(column: Value, key: Value, value: Value) -> None:
    """Change one cell, and nothing else."""
    old = read(column, key)
    if equal(old, value):
        return
    change(column, key, value)
    G.effects += 1
    G.true_cells[-1].is_settled = False
    if G.secret_actor is not None:
        pay(len(G.secret_changes) >> 3)
        G.secret_changes = joined(G.secret_changes, ((G.secret_actor, column, key, old),))


def change(column: Value, key: Value, value: Value) -> None:
    """The cell, and whatever was worked out from it."""
    if column.is_sparse:
        enter_in(load(column.base - 8), key, value)
    else:
        old = load(address := cell_at_key(column, key))
        store(address, value)
        if column.index_at and take_from_index(column, old, key):
            add_to_index(column, value, key)
        for field in column.indexed_fields:
            follow_the_living(field, old, value)
    outdate(column.readers)


def take_from_index(field: Value, value: Value, thing: Value) -> bool:
    """Gives whether it was there."""
    things = load(field.index_at + 8 * low(value))
    others = [other for other in things if other != thing]
    store(field.index_at + 8 * low(value), others)
    return len(others) < len(things)


def add_to_index(field: Value, value: Value, thing: Value) -> None:
    things = load(field.index_at + 8 * low(value))
    place = len(things)
    while place and things[place - 1] > thing:
        place -= 1
    store(field.index_at + 8 * low(value), (*things[:place], thing, *things[place:]))


def follow_the_living(field: Value, old: Value, new: Value) -> None:
    """Both lists are in the order that the things were made."""
    i = j = 0
    while i < len(old) or j < len(new):
        if j == len(new) or (i < len(old) and old[i] < new[j]):
            take_from_index(field, stored(field, old[i]), old[i])
            i += 1
        elif i == len(old) or new[j] < old[i]:
            add_to_index(field, stored(field, new[j]), new[j])
            j += 1
        else:
            i, j = i + 1, j + 1


@inline
def indexed(field: Value, value: Value, slot: int) -> Value:
    """The living things that have this value. It pays as if it made the index anew after a change."""
    paid_at = field.index_at - 16
    if load(paid_at) != load(slot):
        store(paid_at, load(slot))
        pay(prices.ITEM_INDEXED * len(read(field.kind.living, None)))
    return load(field.index_at + 8 * low(value))


def write(column: Value, key: Value, value: Value) -> None:
    """An assignment: it keeps links mutual, and keeps deleted things out."""
    if column.kind is not None and not stored(column.kind.alive, key):
        give_up()
    if column.drops_deleted:
        value = without_deleted(value)
    for other in unique(joined(read(column, key), value)) if column.is_mutual else ():
        links = read(column, other)
        pay(prices.STEP + ((len(links) + len(value)) >> 2))
        if not holds_word(value, other):
            put(column, other, [link for link in links if link != key])
        elif not holds_word(links, key):
            put(column, other, (*links, key))
    put(column, key, value)


@inline
def is_gone(value: Value) -> bool:
    if value & TAG != ATOM or value is None:
        return False
    alive_at = middle(value).alive_at
    return bool(alive_at and not load(alive_at + 8 * low(value)))


def without_deleted(value: Value) -> Value:
    if value & TAG == LIST:
        pay(prices.ITEM_REBUILT * len(value))
        if not any(is_deep(item) or is_gone(item) for item in value):
            return value
        return [without_deleted(item) for item in value if not is_gone(item)]
    if value & TAG == COMPOUND:
        shape = value[0]
        parts = [
            without_deleted(part) if is_optional or is_deep(part) else part
            for part, is_optional in zip(value[1:], shape.optionals, strict=True)
        ]
        return retagged((shape, *parts), COMPOUND)
    return None if is_gone(value) else value


def create(kind: Value, model: Value, fields: Value, values: Value) -> Value:
    count, living = load(kind.count_at), read(kind.living, None)
    if count >= kind.room:
        give_up()
    pay(len(living) >> 2)
    thing = kind.first_thing + count
    store(kind.count_at, count + 1)
    store(kind.alive.base + 8 * count, True)
    for index_at in kind.indexes:
        store(index_at + 8 * count, ())
    for field in kind.fields:
        is_written = field.is_mutual or field.drops_deleted
        first = () if field.is_mutual else field.default
        store(field.base + 8 * count, first if is_written else given(field, model, fields, values))
        outdate(field.readers)
    put(kind.living, None, joined(living, (thing,)))
    for field in kind.fields:
        if field.is_mutual or field.drops_deleted:
            write(field, thing, given(field, model, fields, values))
    outdate(kind.alive.readers)
    return thing


def given(field: Value, model: Value, fields: Value, values: Value) -> Value:
    """What a new thing is to have in a field."""
    for other, value in zip(fields, values, strict=True):
        if other == field:
            return value
    if model is not None:
        return read(field, model)
    return () if field.is_mutual else field.default


def delete(kind: Value, thing: Value) -> None:
    if not stored(kind.alive, thing):
        give_up()
    living = read(kind.living, None)
    pay(len(living) * prices.ITEM_VISITED)
    put(kind.alive, thing, False)
    put(kind.living, None, [other for other in living if other != thing])
    for column in kind.holders:
        for key in (None,) if column.kind is None else read(column.kind.living, None):
            pay(prices.ITEM_VISITED)
            put(column, key, without_deleted(stored(column, key)))
