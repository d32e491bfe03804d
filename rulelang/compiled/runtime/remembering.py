"""Remembers results until something that went into them is written.

Each set of stores that some function reads has a *slot*, which holds the epoch of the last write to any of
them. A result is kept in a cache of fixed size, at a place that its hash gives, and stamped with that epoch.
So nothing is ever cleared: an outdated result has the wrong stamp, and an unlucky one is overwritten.

A book's functions look in the cache for themselves. The functions here do it for the runtime's.
"""

from __future__ import annotations

from attrs import define

from rulelang.compiled.runtime.comparing import equal, mixed
from rulelang.compiled.runtime.memory import CACHE, CACHE_BITS, LASTING_CACHE, G
from rulelang.compiled.runtime.words import inline, load, low, shift_down, store
from rulelang.values import Value

# A stamp is an epoch, plus a number below this that says whose result it is.
EPOCH = 1 << 24
# An entry has a stamp, a result, and so many arguments.
MOST_KEYS = 6


@define
class Entry:
    stamp: int
    result: Value
    key: Value
    second_key: Value


@inline
def entry_at(cache: int, hash: int) -> Value:
    return cache + 64 * shift_down(hash, 64 - CACHE_BITS)


@inline
def outdate(slots: Value) -> None:
    G.epoch += EPOCH
    epoch = G.epoch
    for slot in slots:
        store(slot, epoch)


@inline
def results_in(cells: Value, memory: int) -> int:
    """A memory has its own number in its high half, and the address of its slot in the low."""
    return memory


@inline
def entry_for(memory: int, args: Value) -> Value:
    """The keys of a memory are lists of an actor and perhaps one pick."""
    return entry_at(CACHE, mixed(memory + args[0], args[-1]))


@inline
def stamp_for(memory: int, args: Value) -> Value:
    return load(low(memory)) + (memory >> 32) + len(args) * (EPOCH // 4)


@inline
def recalled(memory: int, args: Value, default: Value) -> Value:
    entry = entry_for(memory, args)
    is_known = (entry.stamp == stamp_for(memory, args)) & (entry.key == args[0])
    return entry.result if is_known and equal(args[-1], entry.second_key) else default


@inline
def remember(memory: int, args: Value, result: Value) -> None:
    entry = entry_for(memory, args)
    entry.stamp, entry.key, entry.second_key, entry.result = (
        stamp_for(memory, args),
        args[0],
        args[-1],
        result,
    )


def recalled_for_good(number: int, key: Value) -> Value:
    """For the runtime's own functions of the map, whose keys are not deep. None if there is no result."""
    entry = entry_at(LASTING_CACHE, mixed(number << 40, key))
    return entry.result if entry.stamp == G.era + number and entry.key == key else None


def remember_for_good(number: int, key: Value, result: Value) -> None:
    entry = entry_at(LASTING_CACHE, mixed(number << 40, key))
    entry.stamp, entry.key, entry.result = G.era + number, key, result
