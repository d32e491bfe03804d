"""Exact odds for totals that have no end, as with a die that is rolled again on its highest face.

A total that passes a cap is replaced by "the cap or more", so the stops come round again and are solved
as any cycle is. The rules then run on that `Open` number as on any other. It can be added to, and it is
greater than a small number. Asked anything that its values do not agree on, it raises `Undecided`, and
the attempt counts for nothing. So no guess about the rules can make the odds wrong.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from fractions import Fraction
from types import SimpleNamespace
from typing import NoReturn

from attrs import frozen

from rulelang.values import Compound, Number, Value


class Undecided(TypeError):
    """`gap` is how much further from 0 the number would have to be known to lie, if that could help."""

    def __init__(self, gap: Number = 0) -> None:
        self.gap = gap


@frozen
class Tail:
    """All the numbers from `end`: upwards if `way` is 1, and downwards if it is -1. This is the form that a
    stop keeps, in which two are equal if they look the same. The rules never see it."""

    end: Number
    way: int

    def __add__(self, other: Tail | Number) -> Tail:
        if not isinstance(other, Tail):
            return Tail(self.end + other, self.way)
        if other.way != self.way:
            raise Undecided
        return Tail(self.end + other.end, self.way)

    __radd__ = __add__


def _refuse(*_: object) -> NoReturn:
    raise Undecided


class Open:
    """One number in a tail. Python takes an object to equal itself, so each has an object of its own."""

    __slots__ = ("end", "way")

    def __init__(self, end: Number, way: int) -> None:
        self.end, self.way = end, way

    def __add__(self, other: Open | Number) -> Open:
        if not isinstance(other, Open):
            return Open(self.end + other, self.way)
        if other.way != self.way:
            raise Undecided
        return Open(self.end + other.end, self.way)

    def __neg__(self) -> Open:
        return Open(-self.end, -self.way)

    def __sub__(self, other: Open | Number) -> Open:
        return self + -other

    def __rsub__(self, other: Number) -> Open:
        return -self + other

    def __mul__(self, other: Open | Number) -> Open | Number:
        if isinstance(other, Open):
            raise Undecided
        return Open(self.end * other, self.way if other > 0 else -self.way) if other else 0

    def __floordiv__(self, other: Open | Number) -> Open:
        if isinstance(other, Open):
            raise Undecided
        return Open(self.end // other, self.way if other > 0 else -self.way)

    def __abs__(self) -> Open:
        return self if self >= 0 else -self

    def _compared(self, test: Callable[[int, int], bool], other: Value) -> bool:
        if other is None:
            return test is operator.ne
        difference = self - other
        margin = difference.end * difference.way
        if margin > 0 or (margin == 0 and test(0, 0) == test(difference.way, 0)):
            return test(difference.way, 0)
        raise Undecided(1 - margin)

    def __eq__(self, other: object) -> bool:
        return self._compared(operator.eq, other)

    def __ne__(self, other: object) -> bool:
        return self._compared(operator.ne, other)

    def __lt__(self, other: Value) -> bool:
        return self._compared(operator.lt, other)

    def __le__(self, other: Value) -> bool:
        return self._compared(operator.le, other)

    def __gt__(self, other: Value) -> bool:
        return self._compared(operator.gt, other)

    def __ge__(self, other: Value) -> bool:
        return self._compared(operator.ge, other)

    def __bool__(self) -> bool:
        return self != 0

    # Enough for the limit on the size of a number, and for nothing else.
    numerator = denominator = SimpleNamespace(bit_length=lambda: 0)
    __radd__, __rmul__ = __add__, __mul__
    __hash__ = __repr__ = _refuse


def extreme(way: int, *values: Value) -> Value:
    """The greatest if `way` is 1, and the least if it is -1. Of two open numbers, that is open too."""
    best = values[0]
    for value in values[1:]:
        if type(best) is type(value) is Open and best.way == value.way:
            best = Open((max if way > 0 else min)(best.end, value.end), best.way)
        else:
            best = max(best, value) if way > 0 else min(best, value)
    return best


def capped(value: Value, cap: int) -> Value:
    """Of a value in the form that a stop keeps."""
    if type(value) is Tail:
        return Tail(value.way * cap, value.way) if value.end * value.way > cap else value
    if type(value) in (int, Fraction) and abs(value) >= cap:
        return Tail(cap, 1) if value > 0 else Tail(-cap, -1)
    return value


def kept(value: Value) -> Value:
    return Tail(value.end, value.way) if type(value) is Open else _with_parts(value, kept)


def opened(value: Value) -> Value:
    return Open(value.end, value.way) if type(value) is Tail else _with_parts(value, opened)


def _with_parts(value: Value, change: Callable[[Value], Value]) -> Value:
    if type(value) is tuple:
        return tuple(map(change, value))
    return Compound(value.shape, tuple(map(change, value.parts))) if type(value) is Compound else value


def has_tail(values: Iterable[Value]) -> bool:
    return any(type(x) is Tail or (isinstance(x, tuple) and has_tail(x)) for x in values)
