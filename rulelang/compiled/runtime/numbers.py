"""Arithmetic on whole numbers and fractions. It gives up where a part would need more than its bits."""

from __future__ import annotations

from rulelang.compiled.runtime.words import (
    FRACTION,
    LARGEST_MIDDLE,
    give_up,
    inline,
    is_whole,
    low,
    middle,
    packed,
    quotient,
    rest_of,
)
from rulelang.values import Value


@inline
def checked(whole: int) -> int:
    if not is_whole(whole):
        give_up()
    return whole


@inline
def numerator(number: Value) -> Value:
    return low(number)


@inline
def denominator(number: Value) -> Value:
    return 1 if is_whole(number) else middle(number)


def ratio(above: int, below: int) -> Value:
    if below == 0:
        give_up()
    if below < 0:
        above, below = -above, -below
    common, rest = below, rest_of(above if above >= 0 else -above, below)
    while rest:
        common, rest = rest, rest_of(common, rest)
    above, below = checked(quotient(above, common)), quotient(below, common)
    if below > LARGEST_MIDDLE:
        give_up()
    return above if below == 1 else packed(FRACTION, below, above)


@inline
def plus(a: Value, b: Value) -> Value:
    return a + b if is_whole(a + b) & is_whole(a) else plus_slowly(a, b)


def plus_slowly(a: Value, b: Value) -> Value:
    if a == 0 or b == 0:
        return a + b
    return ratio(low(a) * denominator(b) + low(b) * denominator(a), denominator(a) * denominator(b))


def negated(a: Value) -> Value:
    return checked(-a) if is_whole(a) else packed(FRACTION, middle(a), checked(-low(a)))


@inline
def minus(a: Value, b: Value) -> Value:
    return checked(a - b) if is_whole(a) & is_whole(b) else plus_slowly(a, negated(b))


@inline
def times(a: Value, b: Value) -> Value:
    return checked(a * b) if is_whole(a) & is_whole(b) else times_slowly(a, b)


def times_slowly(a: Value, b: Value) -> Value:
    return ratio(low(a) * low(b), denominator(a) * denominator(b))


def divide(a: Value, b: Value) -> Value:
    return ratio(low(a) * denominator(b), denominator(a) * low(b))


@inline
def whole_quotient(a: int, b: int) -> int:
    """Rounded down, as Python's `//` is."""
    return int(quotient(a, b) - ((rest_of(a, b) != 0) & ((a ^ b) < 0)))


@inline
def whole_remainder(a: int, b: int) -> int:
    return a - b * whole_quotient(a, b)


@inline
def floor_divide(a: Value, b: Value) -> Value:
    return checked(whole_quotient(a, b)) if is_whole(a) & is_whole(b) else floor(divide(a, b))


def ceil_divide(a: Value, b: Value) -> Value:
    return negated(floor_divide(negated(a), b))


@inline
def remainder(a: Value, b: Value) -> Value:
    return whole_remainder(a, b) if is_whole(a) & is_whole(b) else remainder_slowly(a, b)


def remainder_slowly(a: Value, b: Value) -> Value:
    return minus(a, times(b, floor_divide(a, b)))


def floor(number: Value) -> int:
    return whole_quotient(low(number), denominator(number))


def ceil(number: Value) -> int:
    return -whole_quotient(-low(number), denominator(number))


def toward_zero(number: Value) -> Value:
    return quotient(low(number), denominator(number))


def magnitude(number: Value) -> Value:
    return negated(number) if low(number) < 0 else number


def nearest(number: Value) -> Value:
    """Halves go away from zero."""
    below = denominator(number)
    return quotient(2 * low(number) + (below if low(number) > 0 else -below), 2 * below)


def total(numbers: Value) -> Value:
    so_far = 0
    for number in numbers:
        so_far = plus(so_far, number)
    return so_far
