"""A dictionary that keeps its keys in the order that they came. No key is ever taken out."""

from __future__ import annotations

from attrs import define

from rulelang.compiled.runtime.comparing import equal, mixed
from rulelang.compiled.runtime.memory import allocate, allocate_beside, copy_to, pay
from rulelang.compiled.runtime.words import (
    ATOM,
    LIST,
    TABLE,
    TAG,
    clear,
    inline,
    load,
    load_half,
    low,
    middle,
    packed,
    shift_down,
    store,
    store_half,
)
from rulelang.values import Value

_FIRST_ROOM = 16
# Up to this many places, clearing a finder for each costs less than hashing.
_MOST_PLACES = 2_048


@define
class Table:
    size: int
    room: int
    # The addresses of its keys and of its values, and of half-words that find them. There are twice as
    # many of those as there is room. Each is 0, or one more than the place of a key.
    keys_at: int
    values_at: int
    finders_at: int
    # In a table by place, there is instead a finder for none and then for each place, by its index.
    is_by_place: bool = False


def new_table() -> Value:
    table: Value = Table(0, 0, 0, 0, 0)
    make_room(table, _FIRST_ROOM)
    return TABLE | table


def by_place(places: Value) -> Value:
    """An empty table for keys of the same type as these. It is quicker if they are places."""
    is_atom = len(places) and places[0] & TAG == ATOM and places[0] is not None
    if not 0 < (count := len(middle(places[0]).places) if is_atom else 0) <= _MOST_PLACES:
        return new_table()
    finders_at = allocate(count // 2 + 1)
    clear(finders_at, 8 * (count // 2 + 1))
    table: Value = Table(0, 0, 0, 0, finders_at + 4, True)
    make_room(table, _FIRST_ROOM)
    return TABLE | table


@inline
def keys_of(table: Value) -> Value:
    return packed(LIST, table.size, table.keys_at)


def make_room(table: Value, room: int) -> None:
    keys, values = keys_of(table), packed(LIST, table.size, table.values_at)
    address = allocate_beside(low(table), (2 if table.is_by_place else 3) * room)
    table.room, table.keys_at, table.values_at = room, address, address + 8 * room
    copy_to(table.keys_at, keys)
    copy_to(table.values_at, values)
    if not table.is_by_place:
        table.finders_at = address + 16 * room
        clear(table.finders_at, 8 * room)
        for place, key in enumerate(keys):
            store_half(finder_by_hash(table, key), place + 1)


@inline
def finder_of(table: Value, key: Value) -> Value:
    """The address of the one that leads to the key, or else of the empty one that would."""
    return table.finders_at + 4 * low(key) if table.is_by_place else finder_by_hash(table, key)


def finder_by_hash(table: Value, key: Value) -> int:
    mask, place = 2 * table.room - 1, shift_down(mixed(0, key), 36)
    while True:
        address: int = table.finders_at + 4 * (place & mask)
        found = load_half(address)
        if found == 0 or equal(key, load(table.keys_at + 8 * found - 8)):
            return address
        place += 1
        if key >= LIST:  # Long lists that are nearly alike can have one hash.
            pay(1)


@inline
def look_up(table: Value, key: Value, default: Value) -> Value:
    found = load_half(finder_of(table, key))
    return load(table.values_at + 8 * found - 8) if found else default


def enter_in(table: Value, key: Value, value: Value) -> None:
    finder = finder_of(table, key)
    found = load_half(finder)
    if found == 0:
        if table.size == table.room:
            make_room(table, 4 * table.room)
            finder = finder_of(table, key)
        found = table.size = table.size + 1
        store_half(finder, found)
        store(table.keys_at + 8 * found - 8, key)
    store(table.values_at + 8 * found - 8, value)


def table_of(keys: Value) -> Value:
    table = by_place(keys)
    for key in keys:
        enter_in(table, key, 0)
    return table
