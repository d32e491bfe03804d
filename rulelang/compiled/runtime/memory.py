"""Where things are in a module's memory, and how more is had.

Nothing is ever freed. What a game makes goes in the *arena*, which the next game starts afresh. What is
worked out from the map and the rosters alone goes in the *lasting arena*, and serves every game.
"""

from __future__ import annotations

from rulelang.compiled.runtime.words import (
    LIST,
    TAG,
    add_pages,
    give_up,
    inline,
    is_deep,
    load,
    low,
    middle,
    packed,
    pages,
    store,
)
from rulelang.values import Value

PAGE = 1 << 16
# An address must fit in the middle of a word.
MOST_BYTES = 1 << 28
# A list is gathered on a stack before its length is known. That grows down to address 0, and fails there.
STACK_TOP = 1 << 22
# Those of a function that is called through the module's table.
ARGUMENTS, MOST_ARGUMENTS = STACK_TOP, 1 << 10
# The two caches of `remembering`, with an entry of 64 bytes for each number of so many bits.
CACHE_BITS = 15
CACHE = ARGUMENTS + PAGE
LASTING_CACHE = CACHE + (64 << CACHE_BITS)
# The book's own data starts here. After it come the two arenas.
IMAGE = LASTING_CACHE + (64 << CACHE_BITS)
LASTING_BYTES = 1 << 25


class G:
    """The module's registers."""

    # What is free of the arena in use, and of the other.
    free: int
    free_end: int
    other_free: int
    other_free_end: int
    is_lasting: bool
    # Where each starts.
    lasting_arena: int
    arena: int
    stack: int
    # Counts the changes to the position, and the times that the lasting arena has been emptied.
    epoch: int
    era: int

    fuel: int
    # Of recursive defs.
    depth: int
    # The cells of the true position, and those that rules are reading now: see `secrets`.
    true_cells: Value
    cells: Value
    viewer: Value
    # Whether veiled code has met something hidden, and is on its way out.
    is_hidden: bool
    # The side whose view those cells are, and what has been undone to make it.
    knower: Value
    undone: Value
    secret_actor: Value
    secret_changes: Value
    effects: int

    # The block to run next, or 0 if the machine has stopped; its locals; and the frame that waits for it.
    block: int
    locals: Value
    caller: Value
    # What it has stopped for, and the block that takes the answer.
    request: Value
    onward: int
    decisions: int
    fuel_used: int

    # What the host has said of the games to play; and of the one being played, its dice and its answers.
    setting: Value
    dice_seed: int
    ties_seed: int
    chances: int
    answers: int
    answer_count: int
    reported: Value
    policies: Value
    # For paired dice.
    root_address: int
    counts: Value
    action_name: int


@inline
def pay(fuel: int) -> None:
    G.fuel -= fuel
    if G.fuel < 0:
        give_up()


@inline
def allocate(words: int) -> int:
    address = G.free
    G.free = address + 8 * words
    if G.free > G.free_end:
        grow()
    return address


def grow() -> None:
    if G.is_lasting or add_pages((G.free - G.free_end) // PAGE + 16) < 0:
        give_up()
    G.free_end = pages() * PAGE


def swap_arenas() -> None:
    G.free, G.other_free = G.other_free, G.free
    G.free_end, G.other_free_end = G.other_free_end, G.free_end
    G.is_lasting = not G.is_lasting


@inline
def begin_lasting() -> bool:
    """Gives whether the lasting arena was not in use before."""
    if G.is_lasting:
        return False
    swap_arenas()
    return True


@inline
def end_lasting(is_outermost: bool) -> None:
    if is_outermost:
        swap_arenas()


@inline
def go_deeper(deepest: int, fuel: int) -> None:
    if G.depth >= deepest:
        give_up()
    pay(fuel)
    G.depth += 1


@inline
def come_back() -> None:
    G.depth -= 1


def allocate_beside(owner: int, words: int) -> int:
    """In the arena that the owner is in."""
    is_outermost = owner < G.arena and begin_lasting()
    address = allocate(words)
    end_lasting(is_outermost)
    return address


def lasting(value: Value) -> Value:
    is_outermost = begin_lasting()
    value = made_lasting(value)
    end_lasting(is_outermost)
    return value


def made_lasting(value: Value) -> Value:
    """Call this while the lasting arena is in use."""
    if not is_deep(value) or low(value) < G.arena:
        return value
    pay(len(value))
    return retagged([made_lasting(item) for item in value], value & TAG)


@inline
def retagged(items: Value, tag: int) -> Value:
    return items & ~TAG | tag


@inline
def push(value: Value) -> None:
    G.stack -= 8
    store(G.stack, value)


def push_all(items: Value) -> None:
    for item in items:
        push(item)


def gathered(bottom: int) -> Value:
    """Takes what has been pushed since the stack stood at `bottom`, as a list."""
    top = G.stack
    count = (bottom - top) >> 3
    if count == 0:
        return LIST
    address = place = allocate(count)
    G.stack = bottom
    while bottom > top:
        bottom -= 8
        store(place, load(bottom))
        place += 8
    return packed(LIST, count, address)


@inline
def copy_to(address: int, items: Value) -> int:
    """Gives the address after them."""
    for item in items:
        store(address, item)
        address += 8
    return address


@inline
def sliced(items: Value, start: int, end: int) -> Value:
    end = end if end < middle(items) else middle(items)
    return packed(items & TAG, end - start, low(items) + 8 * start) if start < end else items & TAG
