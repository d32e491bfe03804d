"""Whether two tables answer every look-up alike, found by asking them."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise, product

from rulelang.analysis.diff.matching import Matching
from rulelang.diagnostics import RulesError
from rulelang.program import types as t
from rulelang.program.charts import Axis, Chart
from rulelang.values import Value

_NO_ANSWER = object()


def look_up_alike(matching: Matching, old: Chart, new: Chart) -> bool:
    """The two have axes of the same sorts and types."""
    if matching.translate(_as_printed(old)) == _as_printed(new):
        return True
    is_counted = any(chart in matching.old.noticed.counted for chart in (old, new))
    width = max(len(old.cells[0]), len(new.cells[0]))
    if is_counted and len(old.cells[0]) != len(new.cells[0]):
        return False
    shifts = range(-width, width + 1) if is_counted else [0]
    rows = _keys(matching, [old.axes[0]], [new.axes[0]]) if old.axes[1:] else [(None, None)]
    columns = _keys(matching, old.row_axes or old.axes[-1:], new.row_axes or new.axes[-1:])
    if is_counted and any(old.axes[-1].matches(a) != new.axes[-1].matches(b) for a, b in columns):
        return False
    return all(
        matching.translate(_answer(old, row[0], column[0], shift)) == _answer(new, row[1], column[1], shift)
        for row, column, shift in product(rows, columns, shifts)
    )


def _as_printed(chart: Chart) -> Value:
    axes = (*chart.axes, *chart.row_axes)
    keys = tuple((axis.clamp, *((key.bands, key.names) for key in axis.keys)) for axis in axes)
    return keys, tuple(tuple((cell.value, bool(cell.fault)) for cell in row) for row in chart.cells)


def _keys(matching: Matching, olds: list[Axis], news: list[Axis]) -> list[tuple[Value, Value]]:
    """A key for each way in which one can fall, as each version has it."""
    if olds[0].sort == "names":
        pairs = [(x, matching.translate(x)) for axis in olds for key in axis.keys for x in key.names]
        pairs += [(matching.translate_back(x), x) for axis in news for key in axis.keys for x in key.names]
        return list(dict.fromkeys(pairs))
    names = (name for axis in olds + news for key in axis.keys for name in key.names)
    return [(value, value) for value in (*_numbers(olds + news), *names)]


def _numbers(axes: list[Axis]) -> Iterator[Value]:
    bands = (band for axis in axes for key in axis.keys for band in key.bands)
    ends = sorted({end for band in bands for end in band if end is not None}) or [0]
    yield from {end + step: None for end in ends for step in (-1, 0, 1)}
    if not isinstance(axes[0].type, t.Whole):
        yield from (Fraction(low + high, 2) for low, high in pairwise(ends))


def _answer(chart: Chart, row: Value, column: Value, shift: int) -> Value:
    try:
        return chart.find(row, column, shift).value
    except RulesError:
        return _NO_ANSWER
