"""Equality, order and hashes of any values."""

from __future__ import annotations

from rulelang.compiled.runtime.numbers import denominator
from rulelang.compiled.runtime.words import ATOM, inline, is_deep, is_whole, low, shift_down
from rulelang.values import Value

GOLDEN = 0x9E3779B97F4A7C15


@inline
def equal(a: Value, b: Value) -> bool:
    return bool(a == b or (is_deep(a) and is_alike(a, b)))


def is_alike(a: Value, b: Value) -> bool:
    """Of a deep value and any other."""
    if a >> 32 != b >> 32:
        return False
    return all(equal(a[place], b[place]) for place in range(len(a)))


@inline
def less(a: Value, b: Value) -> bool:
    return bool(a < b if is_whole(a) & is_whole(b) else less_slowly(a, b))


def less_slowly(a: Value, b: Value) -> bool:
    if a < ATOM:
        return bool(low(a) * denominator(b) < low(b) * denominator(a))
    if not is_deep(a):
        return bool(low(a) < low(b))
    for x, y in zip(a, b, strict=False):
        if not equal(x, y):
            return less(x, y)
    return len(a) < len(b)


@inline
def lesser(a: Value, b: Value) -> Value:
    return b if less(b, a) else a


@inline
def greater(a: Value, b: Value) -> Value:
    return b if less(a, b) else a


@inline
def mixed(so_far: int, value: Value) -> int:
    """A hash that takes in one more value. Its high bits are the good ones."""
    return (so_far ^ (deep_hash(value) if is_deep(value) else value)) * GOLDEN


def deep_hash(value: Value) -> int:
    """It takes in at most eight items of a list, at even steps."""
    length, so_far, place = len(value), value >> 32, 0
    while place < length:
        so_far = mixed(so_far, value[place])
        so_far += shift_down(so_far, 32)
        place += 1 + (length >> 3)
    return int(so_far)
