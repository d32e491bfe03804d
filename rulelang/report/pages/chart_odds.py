"""The odds of each column of a chart, at each modifier."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from fractions import Fraction

from attrs import frozen

from rulelang.analysis.chart_use import ChartUse, Test
from rulelang.program.charts import Axis, Cell, Chart, Key
from rulelang.report.odds import percent
from rulelang.report.pages.names import Names
from rulelang.values import Value

# What it stands for, as a percentage and as a fraction.
Bar = tuple[str, str, str]
_TESTS = {
    "<": ("under it", operator.lt),
    "<=": ("that or less", operator.le),
    ">": ("over it", operator.gt),
    ">=": ("that or more", operator.ge),
}
# The result of keys that lead to no cell.
_OFF = "off the chart"
# Further than this, few dice would still land on the chart.
_WIDEST_MODIFIER, _WIDEST_ON_A_TARGET = 12, 6


@frozen
class Odds:
    modifiers: range
    # For each column, its title, and its bars at each modifier.
    lines: list[tuple[str, list[list[Bar]]]]

    @property
    def for_script(self) -> dict[str, object]:
        return {"least": self.modifiers[0], "lines": [{"title": x, "bars": bars} for x, bars in self.lines]}


def shares(use: ChartUse, other: Value, modifier: int) -> dict[Value, Fraction]:
    """Of each result, in the order of the rolls that give it."""
    assert use.throw
    found: dict[Value, Fraction] = {}
    for total, share in use.throw.totals(modifier):
        cell = use.cell_at(total, other)
        result = cell.value if cell else _OFF
        found[result] = found.get(result, Fraction()) + share
    return found


def result_label(chart: Chart, result: Value, names: Names) -> str:
    """Of one of those results."""
    return names.off(chart) or _OFF if result == _OFF else names.cell(result)


def chance(test: Test, target: Value, modifier: int) -> Fraction:
    """Of making a target number."""
    holds = _TESTS[test.sign][1]
    return sum((share for total, share in test.throw.totals(modifier) if holds(total, target)), Fraction())


def target_words(test: Test) -> str:
    return f"rolling {_TESTS[test.sign][0]} on {test.throw}"


def modifiers_in_range(use: ChartUse) -> range:
    """As far as one makes a difference. A chart that nothing modifies has only 0."""
    if not use.throw:
        is_modified = "roll" in use.modifiers.values()
        return range(-_WIDEST_ON_A_TARGET, _WIDEST_ON_A_TARGET + 1) if is_modified else range(1)
    chart, rolls = use.chart, [total for total, _ in use.throw.totals(0)]
    is_last = use.axis == len(chart.axes) - 1
    axes = chart.row_axes if chart.is_inverted and is_last else [chart.axes[use.axis]]
    bands = [band for axis in axes for key in axis.keys for band in key.bands]
    ends = [int(end) for band in bands for end in band if end is not None] or rolls
    is_open = any(None in band for band in bands) or min(ends) < min(rolls) or max(ends) > max(rolls)
    if not (is_open or axes[0].clamp or chart.axes[use.axis].name in use.modifiers.values()):
        return range(1)
    low, high = min(0, min(ends) - max(rolls)), max(0, max(ends) - min(rolls))
    return range(max(low, -_WIDEST_MODIFIER), min(high, _WIDEST_MODIFIER) + 1)


def other_axis(use: ChartUse) -> Axis | None:
    return use.chart.axes[1 - use.axis] if len(use.chart.axes) == 2 else None


def _samples(axis: Axis, key: Key) -> Iterator[Value]:
    values = [*key.names, *(end for band in key.bands for end in band if end is not None)]
    return (value for value in values if len(axis.matches(value)) == 1)


def chart_odds(use: ChartUse, names: Names) -> Odds | None:
    """None if the chart's dice are not known."""
    axis = other_axis(use)
    if not use.throw or (axis and use.chart.is_inverted and use.axis == 0):
        return _target_odds(use, names)
    modifiers = modifiers_in_range(use)
    others = [next(_samples(axis, key), ...) for key in axis.keys] if axis else [None]

    def bars(other: Value, modifier: int) -> list[Bar]:
        found = {_OFF: Fraction(1)} if other is ... else shares(use, other, modifier)
        return [_bar(result_label(use.chart, value, names), share) for value, share in found.items()]

    lines = [[bars(other, modifier) for modifier in modifiers] for other in others]
    return Odds(modifiers, list(zip(_titles(f"Odds on {use.throw}", use, names), lines, strict=True)))


def _target_odds(use: ChartUse, names: Names) -> Odds | None:
    """For a chart of numbers to roll against: the chance of each in a column."""
    chart, test = use.chart, use.test
    if not test or chart.is_inverted:
        return None
    columns = list(zip(*chart.cells, strict=True)) if len(chart.axes) == 2 else [tuple(chart.cells[0])]
    modifiers = modifiers_in_range(use)

    def bars(column: tuple[Cell, ...], modifier: int) -> list[Bar]:
        return [
            _bar(names.key(key), chance(test, cell.value, modifier))
            for key, cell in zip(chart.axes[0].keys, column, strict=True)
            if cell.value is not None
        ]

    lines = [[bars(column, modifier) for modifier in modifiers] for column in columns]
    titles = _titles(f"Odds of {target_words(test)}", use, names)
    return Odds(modifiers, list(zip(titles, lines, strict=True)))


def _bar(label: str, share: Fraction) -> Bar:
    return label, percent(share), str(share)


def _titles(title: str, use: ChartUse, names: Names) -> list[str]:
    if not (axis := other_axis(use)):
        return [title]
    return [f"{title}, {names.words.on_axis(use.chart, axis, names.key(key))}" for key in axis.keys]
