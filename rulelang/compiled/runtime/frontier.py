"""As the interpreter's `Frontier`: a binary heap."""

from __future__ import annotations

from attrs import define

from rulelang.compiled.runtime.comparing import less
from rulelang.compiled.runtime.memory import allocate_beside, copy_to
from rulelang.compiled.runtime.words import LIST, inline, load, low, packed, store
from rulelang.values import Value


@define
class Frontier:
    waiting: int = 0
    capacity: int = 0
    pushed: int = 0
    # The address of two words for each: its cost, and its place with the count of pushes in the middle.
    heap_at: int = 0
    first_place: Value = 0


@inline
def comes_before(cost: Value, order: Value, other_cost: Value, other_order: Value) -> bool:
    return bool(order < other_order if cost == other_cost else less(cost, other_cost))


@inline
def move_entry(heap_at: int, place: int, to: int) -> None:
    store(heap_at + 16 * to, load(heap_at + 16 * place))
    store(heap_at + 16 * to + 8, load(heap_at + 16 * place + 8))


def add_place(frontier: Value, cost: Value, hex: Value) -> None:
    if frontier.waiting == frontier.capacity:
        frontier.capacity, frontier.first_place = 2 * frontier.capacity + 32, hex - low(hex)
        address = allocate_beside(frontier, 2 * frontier.capacity)
        copy_to(address, packed(LIST, 2 * frontier.waiting, frontier.heap_at))
        frontier.heap_at = address
    heap_at, place, order = frontier.heap_at, frontier.waiting, packed(0, frontier.pushed, low(hex))
    frontier.waiting, frontier.pushed = place + 1, frontier.pushed + 1
    while place and less(cost, load(heap_at + 16 * (parent := (place - 1) >> 1))):
        move_entry(heap_at, parent, place)
        place = parent
    store(heap_at + 16 * place, cost)
    store(heap_at + 16 * place + 8, order)


@inline
def cheapest(frontier: Value) -> Value:
    return frontier.first_place + low(load(frontier.heap_at + 8)) if frontier.waiting else None


def drop_cheapest(frontier: Value) -> None:
    last = frontier.waiting = frontier.waiting - 1
    heap_at, place = frontier.heap_at, 0
    cost, order = load(heap_at + 16 * last), load(heap_at + 16 * last + 8)
    while (child := 2 * place + 1) < last:
        at = heap_at + 16 * child
        if child + 1 < last and comes_before(load(at + 16), load(at + 24), load(at), load(at + 8)):
            child, at = child + 1, at + 16
        if comes_before(cost, order, load(at), load(at + 8)):
            break
        move_entry(heap_at, child, place)
        place = child
    move_entry(heap_at, last, place)
