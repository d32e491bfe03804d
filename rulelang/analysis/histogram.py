"""A tally of one value from each game, in a fixed amount of memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import count

from attrs import Factory, define

from rulelang.analysis.intervals import Interval, for_lopsided, student
from rulelang.program import types as t
from rulelang.values import Number

# How many different numbers, and how many other values, are counted apart.
MOST_VALUES = 1_000
# A larger number would overflow a mean's arithmetic, so it is counted by its printed form.
LARGEST = 10**100
# With fewer, the sample says too little about its own spread.
_FEWEST_FOR_AN_INTERVAL = 30
# Cochran's rule: Student's interval needs this many more games for each unit of squared skewness.
_GAMES_PER_SKEW = 25


def _widths(least: Number) -> Iterator[Number]:
    """1, 2, 10, 20, 100 and so on, and likewise below 1. Each divides the next, so bands merge exactly."""
    for power in count(-6):
        yield from (width for step in (1, 2) if (width := step * Fraction(10) ** power) >= least)


@define
class Histogram:
    # By value, or once there are too many, by the start of a band that is `width` wide.
    numbers: Counter[Number] = Factory(Counter)
    width: Number = 0
    # Values that are no numbers, in printed form, and how many came too late to be counted apart.
    words: Counter[str] = Factory(Counter)
    others: int = 0
    # The rest is about the numbers alone.
    bounds: t.Whole = t.INT
    count: int = 0
    least: Number = 0
    most: Number = 0
    is_whole: bool = True
    mean: float = 0.0
    # The sums of squared and of cubed distances from the mean, kept by Welford's method.
    _squares: float = 0.0
    _cubes: float = 0.0

    def add(self, value: Number | str) -> None:
        if isinstance(value, str):
            if value in self.words or len(self.words) < MOST_VALUES:
                self.words[value] += 1
            else:
                self.others += 1
            return
        self.count += 1
        if self.count == 1 or value < self.least:
            self.least = value
        if self.count == 1 or value > self.most:
            self.most = value
        self.is_whole &= value.denominator == 1
        distance = value - self.mean
        step = distance / self.count
        self.mean += step
        self._cubes += step * (step * distance * (self.count - 1) * (self.count - 2) - 3 * self._squares)
        self._squares += distance * (value - self.mean)
        self.numbers[value - value % self.width if self.width else value] += 1
        if len(self.numbers) > MOST_VALUES:
            self.width, self.numbers = self.bands(MOST_VALUES)

    def bands(self, most: int) -> tuple[Number, Counter[Number]]:
        """A width, and the count in each band by its start. The width is 0 if all the values fit."""
        if len(self.numbers) <= most and not self.width:
            return 0, self.numbers
        widths = _widths(max(self.width, int(self.is_whole)))
        width = next(width for width in widths if self.most // width - self.least // width < most)
        counts: Counter[Number] = Counter()
        for value, games in self.numbers.items():
            counts[value - value % width] += games
        return width, counts

    @property
    def interval(self) -> Interval | None:
        """For the mean; None if there are too few numbers."""
        if self.count < _FEWEST_FOR_AN_INTERVAL:
            return None
        variance = self._squares / self.count
        least, most = self.least, self.most
        if least == most:  # Another value may be rare. It is at the end of the type's range, or else 1 away.
            least = least - 1 if self.bounds.low is None else max(self.bounds.low, -LARGEST)
            most = most + 1 if self.bounds.high is None else min(self.bounds.high, LARGEST)
        elif variance:
            skew = self._cubes / self.count / variance**1.5
            if self.count >= _FEWEST_FOR_AN_INTERVAL + _GAMES_PER_SKEW * skew**2:
                return student(self.mean, variance, self.count)
        return for_lopsided(self.mean, variance, self.count, (float(least), float(most)))
