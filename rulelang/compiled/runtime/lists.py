"""The operations on lists."""

from __future__ import annotations

from rulelang import limits
from rulelang.compiled.runtime.comparing import equal, greater, is_alike, less, lesser
from rulelang.compiled.runtime.memory import STACK_TOP, G, allocate, copy_to, gathered, pay, push, push_all
from rulelang.compiled.runtime.tables import by_place, enter_in, keys_of, look_up, table_of
from rulelang.compiled.runtime.words import (
    LIST,
    TAG,
    give_up,
    inline,
    is_above_unsigned,
    is_deep,
    low,
    packed,
    store,
)
from rulelang.program import prices
from rulelang.values import Value

# Up to this length, going through a list is quicker than making a table of it.
SHORT = 24
# What the stack can hold, which is well within the interpreter's limit.
_LONGEST = STACK_TOP // 8


def holds(items: Value, wanted: Value) -> bool:
    if is_deep(wanted):
        return any(wanted == item or is_alike(wanted, item) for item in items)
    return holds_word(items, wanted)


@inline
def holds_word(items: Value, wanted: Value) -> bool:
    return any(item == wanted for item in items)


def joined(a: Value, b: Value) -> Value:
    if len(a) == 0 or len(b) == 0:
        return a if len(a) else b
    length = len(a) + len(b)
    if length > _LONGEST:
        give_up()
    if low(a) + 8 * len(a) == G.free:  # It was the last thing made, so it can grow where it is.
        copy_to(allocate(len(b)), b)
        return packed(a & TAG, length, low(a))
    address = allocate(length)
    copy_to(copy_to(address, a), b)
    return packed(a & TAG, length, address)


@inline
def appended(items: Value, item: Value) -> Value:
    address = allocate(len(items) + 1)
    store(copy_to(address, items), item)
    return packed(LIST, len(items) + 1, address)


def numbers_from(first: int, end: int) -> Value:
    return [number for number in range(first, end)]  # noqa: C416 (this is what makes a `range` a list)


def number_range(first: int, last: int) -> Value:
    pay(max(0, last - first) * prices.ITEM_VISITED)
    return numbers_from(first, last + 1)


def rounds(count: int) -> Value:
    if count < 0:
        give_up()
    pay(count * prices.ROUND_OF_REPEAT)
    return numbers_from(0, count)


def pool_rounds(count: int) -> Value:
    if count < 0 or count > limits.DICE:
        give_up()
    return numbers_from(0, count)


@inline
def item_at(items: Value, place: int) -> Value:
    if not is_above_unsigned(len(items), place):
        give_up()
    return items[place]


@inline
def first_or(items: Value, default: Value) -> Value:
    return items[0] if len(items) else default


@inline
def taken(items: Value, count: int) -> Value:
    return items[:count]


def backwards(items: Value) -> Value:
    return [items[len(items) - 1 - place] for place in range(len(items))]


def unique(items: Value) -> Value:
    if len(items) > SHORT:
        return keys_of(table_of(items))
    if not any(holds(items[:place], items[place]) for place in range(1, len(items))):
        return items
    return [item for place, item in enumerate(items) if not holds(items[:place], item)]


def without(items: Value, others: Value) -> Value:
    """Each of `others` takes out the first item that equals it, if one is left."""
    if len(others) == 1:
        for place, item in enumerate(items):
            if equal(item, others[0]):
                return joined(items[:place], items[place + 1 :])
    if len(others) <= 1:
        return items
    unwanted, bottom = by_place(others), G.stack
    for other in others:
        enter_in(unwanted, other, look_up(unwanted, other, 0) + 1)
    for item in items:
        if count := look_up(unwanted, item, 0):
            enter_in(unwanted, item, count - 1)
        else:
            push(item)
    return gathered(bottom)


def least_of(items: Value) -> Value:
    found = item_at(items, 0)
    for item in items:
        found = lesser(found, item)
    return found


def greatest_of(items: Value) -> Value:
    found = item_at(items, 0)
    for item in items:
        found = greater(found, item)
    return found


def least_or(items: Value, default: Value) -> Value:
    return least_of(items) if len(items) else default


def greatest_or(items: Value, default: Value) -> Value:
    return greatest_of(items) if len(items) else default


def any_of(items: Value) -> bool:
    return holds_word(items, True)


def all_of(items: Value) -> bool:
    return not holds_word(items, False)


def in_order(items: Value) -> Value:
    return in_order_of_keys([(item, item) for item in items])


def in_order_of_keys(pairs: Value) -> Value:
    """Each pair is an item and its key. Items with equal keys keep their order."""
    ordered = [pair for pair in pairs]  # noqa: C416 (a copy, to be sorted in place)
    merge_sort(ordered)
    return [pair[0] for pair in ordered]


def merge_sort(pairs: Value) -> None:
    if len(pairs) < 2:
        return
    left, right, bottom = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :], G.stack
    merge_sort(left)
    merge_sort(right)
    push_all(left)
    waiting: Value = packed(LIST, len(left), G.stack)  # Last first.
    address, count, place = low(pairs), len(left), 0
    while count:
        if place < len(right) and less(right[place][1], waiting[count - 1][1]):
            store(address, right[place])
            place += 1
        else:
            store(address, waiting[count - 1])
            count -= 1
        address += 8
    G.stack = bottom


@inline
def unless_none(value: Value) -> Value:
    return () if value is None else (value,)


@inline
def surely(value: Value) -> Value:
    if value is None:
        give_up()
    return value


def all_placed(places: Value) -> Value:
    if holds_word(places, None):
        give_up()
    return places


def bounded(value: Value, least: int, most: int, clamps: bool) -> Value:
    if is_deep(value):
        return [bounded(item, least, most, clamps) for item in value]
    if value is None or least <= value <= most:
        return value
    if not clamps:
        give_up()
    return least if value < least else most


def charged(items: Value, sixteenths: int) -> Value:
    pay(len(items) * sixteenths >> 4)
    return items


def measured(value: Value, sixteenths: int) -> Value:
    """Pays for all that is inside a value. The interpreter pays more the first time that it meets one."""
    size = size_of(value, 0) if is_deep(value) else 0
    pay(size * sixteenths >> 4)
    return value


def size_of(value: Value, depth: int) -> int:
    size = len(value)
    # Only a short list can be a mixture, as a pair is.
    if size <= SHORT or value & TAG != LIST or is_deep(value[0]) or value[0] is None:
        for item in value:
            if is_deep(item):
                size += size_of(item, depth + 1)
                if size > _LONGEST or depth >= limits.NESTING // 2:
                    give_up()
    return size
