"""Odds before and after a change: of a chart's results, and of making a target number."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction

from attrs import frozen

from rulelang.analysis.chart_use import ChartUse, Test, constant_tests
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.tables import TableDiff
from rulelang.analysis.odds import Distribution
from rulelang.diagnostics import RulesError
from rulelang.program.charts import Axis
from rulelang.report.diff import Shares, side_by_side
from rulelang.report.pages.chart_odds import (
    chance,
    modifiers_in_range,
    other_axis,
    result_label,
    shares,
    target_words,
)
from rulelang.report.pages.names import Names
from rulelang.spelling import capital
from rulelang.values import Value, signed

# What to call a row or column, and a key that leads to it in each version.
Line = tuple[str, tuple[Value, Value]]


@frozen
class Plot:
    title: str
    shares: Shares


@frozen
class Target:
    """A constant that a roll is compared with."""

    title: str
    rule: str
    plot: Plot


class ChartPlots:
    """One for each column whose odds differ, at the least modifier that shows it."""

    def __init__(self, diff: TableDiff, old: ChartUse, new: ChartUse) -> None:
        self.diff, self.old, self.new = diff, old, new
        self.old_names, self.names = Names(diff.matching.old.code), Names(diff.matching.new.code)

    def __iter__(self) -> Iterator[Plot]:
        old, new = self.old, self.new
        sorts = [[axis.sort for axis in use.chart.axes] for use in (old, new)]
        if old.axis != new.axis or sorts[0] != sorts[1]:
            return
        if old.throw and new.throw:
            dice, odds = str(new.throw), self._results
        elif old.test and new.test and not (old.chart.is_inverted or new.chart.is_inverted):
            dice, odds = _tests_words(old.test, new.test), self._targets
        else:
            return
        modifiers = sorted({*modifiers_in_range(old), *modifiers_in_range(new)}, key=lambda m: (abs(m), m))
        for label, keys in self._lines(other_axis(old), other_axis(new)):
            for modifier in modifiers:
                found = odds(keys, modifier)
                if any(was != now for was, now in found.values()):
                    roll = f"{dice} {signed(modifier)}" if modifier else f"{dice}, unmodified"
                    title = f"{label}, {roll}" if label else roll if new.throw else capital(roll)
                    yield Plot(title, found)
                    break

    def _lines(self, before: Axis | None, after: Axis | None) -> list[Line]:
        if not (before and after):
            return [("", (None, None))]
        lines = []
        for (olds, news), values in self.diff.pieces_of(before, after).items():
            keys = [self.names.key(after.keys[x]) for x in news]
            now, *was = dict.fromkeys([*keys, *(self.old_names.key(before.keys[x]) for x in olds)])
            label = capital(self.names.words.on_axis(self.new.chart, after, now))
            lines.append((label + "".join(f" (was {x})" for x in was), values))
        return lines

    def _results(self, keys: tuple[Value, Value], modifier: int) -> Shares:
        """A result that both versions give goes by its new name."""
        now = shares(self.new, keys[1], modifier)
        labels = {x: result_label(self.new.chart, x, self.names) for x in now}
        was = [
            (
                labels.get(self.diff.matching.translate(x))
                or result_label(self.old.chart, x, self.old_names),
                share,
            )
            for x, share in shares(self.old, keys[0], modifier).items()
        ]
        return side_by_side(_added_up(was), _added_up((labels[x], share) for x, share in now.items()))

    def _targets(self, keys: tuple[Value, Value], modifier: int) -> Shares:
        """The rows that have a number in both versions."""
        found = {}
        for label, rows in self._lines(self.old.chart.axes[0], self.new.chart.axes[0]):
            was, now = (_chance_at(*x, modifier) for x in zip((self.old, self.new), rows, keys, strict=True))
            if was is not None and now is not None:
                found[label] = was, now
        return found


def _chance_at(use: ChartUse, row: Value, column: Value, modifier: int) -> Fraction | None:
    if len(use.chart.axes) == 1:
        row, column = None, row
    try:
        cell = use.chart.find(row, column, 0)
    except RulesError:
        return None
    return chance(use.test, cell.value, modifier) if use.test and cell.value is not None else None


def _added_up(shares: Iterable[tuple[str, Fraction]]) -> Distribution:
    found: dict[str, Fraction] = {}
    for label, share in shares:
        found[label] = found.get(label, Fraction()) + share
    return Distribution(found, None, [])


def _tests_words(old: Test, new: Test) -> str:
    was, now = target_words(old), target_words(new)
    return f"odds of {now}" + ("" if was == now else f" (was {was})")


def changed_targets(matching: Matching) -> Iterator[Target]:
    """Those that are the same all game in each version, and whose number or dice differ between them."""
    versions = Names(matching.old.code), Names(matching.new.code)
    old_tests, new_tests = (constant_tests(names.program) for names in versions)
    for before, after in matching.pairs:
        if before.parent or before.name not in old_tests or after.name not in new_tests:
            continue
        old, new = old_tests[before.name], new_tests[after.name]
        was, now = versions[0].constant(before.name), versions[1].constant(after.name)
        if was is not None and now is not None and (was, old) != (now, new):
            label = " → ".join(dict.fromkeys(map(versions[1].value, (was, now))))
            odds = {label: (chance(old, was, 0), chance(new, now, 0))}
            plot = Plot(capital(f"{_tests_words(old, new)}, unmodified"), odds)
            yield Target(versions[1].words.title(after.name), after.origin.number, plot)
