"""The operations that compiled code calls by name. Each raises RulesError without a place, and
`Code.located` supplies it."""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Callable, Sized
from fractions import Fraction
from typing import Any, NoReturn, TypeVar

from rulelang import hexes, limits
from rulelang.check import types as t
from rulelang.check.charts import Chart, Number
from rulelang.check.program import Clause
from rulelang.diagnostics import RulesError, error, listing, plural
from rulelang.interpreter.costs import too_long
from rulelang.interpreter.position import STEP, Cells
from rulelang.interpreter.requests import Ending
from rulelang.values import Compound, Shape, Value, in_words, show

Items = tuple[Value, ...]
S = TypeVar("S", bound=Sized)
# What a call in an example gives if the game ends inside it.
ENDED = object()
_SMALL = 1 << 64


def sized(number: Number) -> Number:
    if type(number) is int and -_SMALL < number < _SMALL:
        return number
    if number.numerator.bit_length() + number.denominator.bit_length() > limits.NUMBER_BITS:
        raise error("limit", "This number has grown too large.", None, "Look for a loop that multiplies it.")
    return number


def _divisor(number: Number) -> Number:
    if not number:
        raise error("run", "This divides by zero.", None, "Test for 0 first, and say what happens then.")
    return number


def divide(a: Number, b: Number) -> Number:
    return sized(Fraction(a, b) if a % _divisor(b) else a // b)


def multiply(a: Number, b: Number) -> Number:
    product = a * b
    return product if type(product) is int and -_SMALL < product < _SMALL else sized(product)


def _bounded_length(items: S) -> S:
    if len(items) > limits.LIST_LENGTH:
        raise too_long()
    return items


def number_range(cells: Cells, low: int, high: int) -> Items:
    if high - low >= limits.LIST_LENGTH:
        raise too_long()
    cells[-1].spend(max(0, high - low))
    return tuple(range(low, high + 1))


def times(cells: Cells, count: int) -> range:
    if count < 0:
        raise error(
            "run", f"Nothing can be repeated {count} times.", None, "Use max(0, n) if that means none."
        )
    cells[-1].spend(count * STEP // 2)
    return range(count)


def pool_size(count: int) -> range:
    if count < 0:
        raise error("run", f"A pool cannot have {count} dice.", None, "Use max(0, n) if that means none.")
    if count > limits.DICE:
        raise error("limit", f"A pool cannot have more than {limits.DICE:,} dice.", None, "Check the number.")
    return range(count)


def charged(cells: Cells, items: S, rate: float) -> S:
    position = cells[-1]
    position.fuel -= int(len(items) * rate)
    if position.fuel < 0:
        position.spend(0)
    return items


def within(cells: Cells, centre: hexes.Hex, radius: int) -> Items:
    found = hexes.within(centre, radius)
    cells[-1].spend(3 * len(found if centre.on_map else centre.grid.hexes))
    return found


def line(cells: Cells, a: hexes.Hex, b: hexes.Hex) -> Items:
    crossed = hexes.line(a, b)
    cells[-1].spend(hexes.distance(a, b) ** 2)
    return crossed


def sum_of_fractions(numbers: Items) -> Number:
    """Its denominator can grow with every item."""
    total: Number = 0
    for number in numbers:
        total += number
        if type(total) is not int:
            sized(total)
    return total


def item(items: Items, index: int) -> Value:
    if not 0 <= index < len(items):
        message = f"There is no item [{index}] in a list of {plural(len(items), 'item')}."
        raise error(
            "run", message, None, "The first is [0]. Use `count` or `first` if the list may be short."
        )
    return items[index]


def present(value: Value, name: str) -> Value:
    if value is None:
        raise error("run", f"`{name}` has become none since it was tested.", None, "Test it again here.")
    return value


def surely(value: Value, name: str) -> Value:
    if value is None:
        hint = "Test for none before this, and say what happens then."
        raise error("run", f"`{name}` is none, but this counts on its having a value.", None, hint)
    return value


def without(items: Items, others: Items) -> Items:
    """Each of `others` takes out the first item that equals it, if one is left."""
    unwanted, kept = Counter(others), []
    for value in items:
        if unwanted[value]:
            unwanted[value] -= 1
        else:
            kept.append(value)
    return tuple(kept)


def bounded(value: Value, promise: tuple[t.Whole, str]) -> Value:
    bounds, what = promise
    if isinstance(value, tuple):
        return tuple(bounded(part, promise) for part in value)
    if value is None or bounds.holds(value):
        return value
    if not bounds.clamp:
        hint = "If it should stop at the end of its range, add `clamp` to the type."
        raise error("run", f"{what} must be in {bounds.range}, but would be {value}.", None, hint)
    return bounds.low if bounds.low is not None and value < bounds.low else bounds.high


def _extreme(pick: Callable[[Items], Value]) -> Callable[..., Value]:
    def extreme(items: Items, *default: Value) -> Value:
        if not items and not default:
            hint = f"Say what it is then, as in {pick.__name__}(list, default = 0)."
            raise error("run", f"An empty list has no `{pick.__name__}`.", None, hint)
        return pick(items) if items else default[0]

    return extreme


def with_fields(record: Compound, names: tuple[str, ...], *values: Value) -> Compound:
    parts = dict(zip(record.shape.fields, record.parts, strict=True)) | dict(zip(names, values, strict=True))
    return Compound(record.shape, tuple(parts.values()))


def agree(setter: Clause | None, old: Value, clause: Clause, new: Value) -> Clause:
    if setter and old != new:
        message = (
            f"In `{clause.host}`, `{setter.name}` gives {show(old)} but `{clause.name}` gives {show(new)}."
        )
        raise error("run", message, None, "Say which wins, with `overrides`.")
    return clause


def has(chart: Chart, row: Value, column: Value, shift: int) -> bool:
    try:
        chart.find(row, column, shift)
    except RulesError:
        return False
    return True


def unexpected(condition: str, *found: Value) -> NoReturn:
    pairs = zip(map(str, found[::2]), map(show, found[1::2]), strict=True)
    facts = (f"{name} is {value}" for name, value in pairs if name.replace(" / ", "/") != value)
    raise error("example", f"Expected {condition}, but {listing(facts) or 'it is false'}.")


def unless_ended(value: Value) -> Value:
    if value is ENDED:
        hint = "Call it on a line of its own, then test `outcome()`."
        raise error("example", "The game ended before this gave a value.", None, hint)
    return value


def fold(names: tuple[str, ...], result: Value, *operands: Value) -> Value:
    for name, operand in zip(names, operands, strict=True):
        result = OPERATIONS[name](result, operand)
    return result


def _ending(field: str) -> Callable[[Ending | None], Value]:
    return lambda ending: ending and getattr(ending, field)


def _is_case(value: Compound | None, shape: Shape) -> bool:
    return value is not None and value.shape is shape


OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "add": lambda a, b: sized(a + b),
    "*": multiply,
    "/": divide,
    "%": lambda a, b: a % _divisor(b),
    "floor_divide": lambda a, b: a // _divisor(b),
    "ceil_divide": lambda a, b: -(-a // _divisor(b)),
    "floor": math.floor,
    "ceil": math.ceil,
    "toward_zero": math.trunc,
    "nearest": lambda n: (2 * abs(n) + 1) // 2 * (1 if n > 0 else -1),
    "abs": abs,
    "min": min,
    "max": max,
    "min_of": _extreme(min),
    "max_of": _extreme(max),
    "count": len,
    "sum": sum,
    "any": any,
    "all": all,
    "join": lambda a, b: _bounded_length(a + b),
    "sort": lambda items: tuple(sorted(items)),
    "sort_by": lambda pairs: tuple([pair[0] for pair in sorted(pairs, key=operator.itemgetter(1))]),
    "bag": lambda items: tuple(sorted(items, key=show)),
    "pool_size": pool_size,
    "reverse": lambda items: items[::-1],
    "unique": lambda items: tuple(dict.fromkeys(items)),
    "first": lambda items, default=None: items[0] if items else default,
    "surely": surely,
    "without": without,
    "take": lambda items, count: items[: max(0, count)],
    "unless_none": lambda value: () if value is None else (value,),
    "text": lambda *parts: _bounded_length("".join(map(in_words, parts))),
    "construct": lambda shape, *parts: Compound(shape, parts),
    "field": lambda value, name: value.parts[value.shape.fields.index(name)],
    "is_case": _is_case,
    "look_up": lambda chart, row, column, shift: chart.find(row, column, shift).value,
    "column": Chart.column,
    "shift": Chart.shifted,
    "clause_name": lambda clause: clause and clause.name,
    "outcome": _ending("label"),
    "winner": _ending("winner"),
    **{f.__name__: f for f in (hexes.distance, hexes.opposite)},
    **{
        f.__name__: f
        for f in (item, present, bounded, with_fields, agree, has, unexpected, unless_ended, fold, sized)
    },
}

# These take the position's cells first.
ON_POSITION: dict[str, Callable[..., Any]] = {
    "range": number_range,
    "times": times,
    "within": within,
    "line": line,
}
