"""What each row of `program.operations` does, in Python. The ones that stop are `own_blocks`.

Each raises RulesError without a place, and `Code.locate` supplies it.
"""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Callable, Sized
from fractions import Fraction
from functools import partial
from typing import Any, NoReturn, TypeVar

from rulelang import areas, hexes, limits
from rulelang.diagnostics import RulesError, error, listing, plural
from rulelang.interpreter import offers
from rulelang.interpreter.position import Cells
from rulelang.interpreter.routes import start_search
from rulelang.interpreter.sizes import too_long
from rulelang.program import prices
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.program.declarations import Clause, Store
from rulelang.program.operations import Op
from rulelang.values import Compound, Items, Number, Value, in_words, show, unique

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
    cells[-1].spend(max(0, high - low) * prices.ITEM_VISITED)
    return tuple(range(low, high + 1))


def rounds(cells: Cells, count: int) -> range:
    if count < 0:
        raise error(
            "run", f"Nothing can be repeated {count} times.", None, "Use max(0, n) if that means none."
        )
    cells[-1].spend(count * prices.ROUND_OF_REPEAT)
    return range(count)


def pool_rounds(count: int) -> range:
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
    cells[-1].spend(prices.ITEM_LOOKED_UP * len(found if centre.on_map else centre.grid.hexes))
    return found


def area_distance(a: areas.Area, b: areas.Area) -> int:
    steps = areas.steps_from(a)
    if b not in steps:
        hint = "Use `route_cost`, which gives none where there is no way."
        raise error("run", f"No way leads from {a} to {b}, so they have no distance.", None, hint)
    return steps[b]


def areas_within(cells: Cells, centre: areas.Area, radius: int) -> Items:
    found = areas.within(centre, radius)
    cells[-1].spend(prices.ITEM_LOOKED_UP * len(found))
    return found


def along_a_line(
    find: Callable[[hexes.Hex, hexes.Hex], Items], cells: Cells, a: hexes.Hex, b: hexes.Hex
) -> Items:
    found = find(a, b)
    cells[-1].spend(hexes.distance(a, b) ** 2 * prices.ITEM_VISITED)
    return found


def arc(cells: Cells, centre: hexes.Hex, first: int, last: int, radius: int) -> Items:
    cells[-1].spend(prices.ITEM_VISITED * 6 * len(within(cells, centre, radius)))
    return hexes.arc(centre, first, last, radius)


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


def placed(place: Value) -> Value:
    if place is None:
        hint = "Leave out such pieces first, as in `Unit where it.at != none`."
        raise error("run", "This needs to know where a piece is, but the piece is off the map.", None, hint)
    return place


def without(items: Items, others: Items) -> Items:
    """Each of `others` takes out the first item that equals it, if one is left."""
    if len(others) == 1:
        try:
            place = items.index(others[0])
        except ValueError:
            return items
        return items[:place] + items[place + 1 :]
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


def fold(ops: tuple[Op, ...], result: Value, *operands: Value) -> Value:
    for op, operand in zip(ops, operands, strict=True):
        result = ON_VALUES[op](result, operand)
    return result


def _sort(items: tuple[Any, ...]) -> Items:
    """Places go by a key. An `__lt__` of their own would make every `==` and `in` on them slow."""
    if items and isinstance(items[0], hexes.Hex):
        return tuple(sorted(items, key=operator.attrgetter("column", "row", "index")))
    if items and isinstance(items[0], areas.Area):
        return tuple(sorted(items, key=operator.attrgetter("index")))
    return tuple(sorted(items))


def _create(
    cells: Cells, site: tuple[t.Kind, tuple[Store, ...], object], model: Value, *values: Value
) -> Value:
    kind, stores, _ = site
    return cells[-1].create(kind, model, dict(zip(stores, values, strict=True)))


ON_VALUES: dict[Op, Callable[..., Any]] = {
    Op.PLUS: operator.add,
    Op.PLUS_FRACTION: lambda a, b: sized(a + b),
    Op.MINUS: operator.sub,
    Op.TIMES: multiply,
    Op.DIVIDE: divide,
    Op.REMAINDER: lambda a, b: a % _divisor(b),
    Op.FLOOR_DIVIDE: lambda a, b: a // _divisor(b),
    Op.CEIL_DIVIDE: lambda a, b: -(-a // _divisor(b)),
    Op.NEGATE: operator.neg,
    Op.FLOOR: math.floor,
    Op.CEIL: math.ceil,
    Op.TOWARD_ZERO: math.trunc,
    Op.NEAREST: lambda n: (2 * abs(n) + 1) // 2 * (1 if n > 0 else -1),
    Op.ABS: abs,
    Op.MIN: min,
    Op.MAX: max,
    Op.FOLD: fold,
    Op.SIZED: sized,
    Op.BOUNDED: bounded,
    Op.NOT: operator.not_,
    Op.IS_NONE: lambda value: value is None,
    Op.UNLESS_NONE: lambda value: () if value is None else (value,),
    Op.PRESENT: present,
    Op.SURELY: surely,
    Op.PLACED: placed,
    Op.ALL_PLACED: lambda places: tuple(map(placed, places)),
    Op.LIST: lambda *items: items,
    Op.JOIN: lambda a, b: _bounded_length(a + b),
    Op.WITHOUT: without,
    Op.ITEM: item,
    Op.FIRST: lambda items, default=None: items[0] if items else default,
    Op.TAKE: lambda items, count: items[: max(0, count)],
    Op.COUNT: len,
    Op.SUM: sum_of_fractions,
    Op.MIN_OF: _extreme(min),
    Op.MAX_OF: _extreme(max),
    Op.ANY: any,
    Op.ALL: all,
    Op.SORT: _sort,
    Op.SORT_BY: lambda pairs: tuple([pair[0] for pair in sorted(pairs, key=operator.itemgetter(1))]),
    Op.REVERSE: lambda items: items[::-1],
    Op.UNIQUE: unique,
    Op.TEXT: lambda *parts: _bounded_length("".join(map(in_words, parts))),
    Op.WORDING: lambda *pieces: pieces,
    Op.CONSTRUCT: lambda shape, *parts: Compound(shape, parts),
    Op.WITH_FIELDS: with_fields,
    Op.FIELD: lambda value, name: value.parts[value.shape.fields.index(name)],
    Op.IS_CASE: lambda value, shape: value is not None and value.shape is shape,
    Op.LOOK_UP: lambda chart, row, column, shift: chart.find(row, column, shift).value,
    Op.HAS: has,
    Op.COLUMN: Chart.column,
    Op.SHIFT: Chart.shifted,
    Op.NEAR: lambda hex: hex.near,
    Op.HEX_COLUMN: lambda hex: hex.column,
    Op.HEX_ROW: lambda hex: hex.row,
    Op.HEX_ON_MAP: lambda hex: hex.on_map,
    Op.OPPOSITE: hexes.opposite,
    Op.RANK: lambda member: member.index,
    Op.NEIGHBOUR: hexes.neighbour,
    Op.BEARING: hexes.bearing,
    Op.DISTANCE: hexes.distance,
    Op.AREA_DISTANCE: area_distance,
    Op.AGREE: agree,
    Op.CLAUSE_NAME: lambda clause: clause and clause.name,
    Op.REVEAL: lambda value: value,
    Op.OUTCOME: lambda ending: ending and ending.label,
    Op.WINNER: lambda ending: ending and ending.winner,
    Op.UNEXPECTED: unexpected,
    Op.BAG: lambda items: tuple(sorted(items, key=show)),
    Op.POOL_ROUNDS: pool_rounds,
    Op.EXTREME: lambda pick, *values: pick(*values),
}

# These take the position's cells first.
ON_POSITION: dict[Op, Callable[..., Any]] = {
    Op.RANGE: number_range,
    Op.ROUNDS: rounds,
    Op.WITHIN: within,
    Op.AREAS_WITHIN: areas_within,
    Op.LINE: partial(along_a_line, hexes.line),
    Op.CROSSED: partial(along_a_line, hexes.crossed),
    Op.ALONGSIDE: partial(along_a_line, hexes.alongside),
    Op.ARC: arc,
    Op.REACH: lambda cells, routes, points: routes.reach(cells, points),
    Op.ROUTE: lambda cells, routes, goal: routes.route(cells, goal),
    Op.ROUTE_COST: lambda cells, routes, goal: routes.route_cost(cells, goal),
    Op.OPTIONS: offers.distinct,
    Op.CREATE: _create,
    Op.DELETE: lambda cells, site, thing: cells[-1].delete(site[0], thing),
    Op.SECRECY: lambda cells, change: cells[-1].keep_secrets(change),
    Op.SAY: lambda cells, origin, pieces: cells[-1].say(pieces),
}

# These run the book's functions, so they take the cells and then the mode.
IN_MODE: dict[Op, Callable[..., Any]] = {Op.SEARCH: start_search, Op.LEGAL_ACTOR: offers.legal_actor}

if _missing := [op.name for op in Op if not (op.stops or op in ON_VALUES | ON_POSITION | IN_MODE)]:
    raise ImportError(f"There is no Python for {', '.join(_missing)}.")
