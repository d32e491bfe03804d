"""Every distinct outcome of a roll or a sum of rolls, with how many ways it has."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import combinations_with_replacement, product
from operator import add
from typing import Any

from rulelang.interpreter import Roll
from rulelang.values import Number

# Some faces that give the outcome, and its weight.
Outcome = tuple[tuple[int, ...], int]
# Running totals, and their weight.
Totals = tuple[tuple[Number, ...], int]


@lru_cache(maxsize=64)
def totals(count: int, sides: int) -> list[Outcome]:
    """For dice that are added up: each total, from the lowest."""
    ways = [1]
    for _ in range(count):
        running, longer = 0, []
        for index in range(len(ways) + sides - 1):
            running += (ways[index] if index < len(ways) else 0) - (
                ways[index - sides] if index >= sides else 0
            )
            longer.append(running)
        ways = longer

    def faces(pips: int) -> tuple[int, ...]:
        return tuple(1 + max(0, min(sides - 1, pips - die * (sides - 1))) for die in range(count))

    return [(faces(pips), weight) for pips, weight in enumerate(ways)]


def chances(dice: tuple[int, int]) -> dict[int, Fraction]:
    """Of each number that a roll of so many dice, of so many sides, can give."""
    count, sides = dice
    if sides == 66:
        return {10 * a + b: Fraction(1, 36) for a in range(1, 7) for b in range(1, 7)}
    return {sum(faces): Fraction(ways, sides**count) for faces, ways in totals(count, sides)}


def how_many(roll: Roll) -> int:
    """A measure of the work in listing a roll's outcomes, without doing it."""
    summed = roll.summed or 1
    values, kinds = roll.count // summed, summed * (roll.sides - 1) + 1
    return (kinds**values if roll.is_ordered else math.comb(kinds + values - 1, values)) + summed * kinds


def outcomes(roll: Roll) -> Iterator[Outcome]:
    summed = roll.summed or 1
    each, values = totals(summed, roll.sides), roll.count // summed
    if values == 1:
        yield from each
        return
    for chosen in (
        product(each, repeat=values) if roll.is_ordered else combinations_with_replacement(each, values)
    ):
        weight = math.prod(ways for _, ways in chosen)
        if not roll.is_ordered:
            weight *= math.factorial(values) // math.prod(map(math.factorial, Counter(chosen).values()))
        yield tuple(face for faces, _ in chosen for face in faces), weight


def sums(start: tuple[Number, ...], rounds: list[list[Totals]], spend: Callable[[int], None]) -> list[Totals]:
    """What the totals can come to, if each round adds to them independently."""
    is_single = len(start) == 1  # The usual case, which needs no tuples.
    found: dict[Any, int] = {start[0] if is_single else start: 1}
    for gains in rounds:
        spend(len(found) * len(gains))
        earlier, found = found, {}
        for gain, weight in gains:
            for before, ways in earlier.items():
                after = before + gain[0] if is_single else tuple(map(add, before, gain))
                found[after] = found.get(after, 0) + ways * weight
    return [((total,) if is_single else total, ways) for total, ways in found.items()]
