"""Asks the interpreter's tables where every key leads, and gives the answers as the runtime's records."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise

from rulelang.citations import Origin
from rulelang.compiled.runtime import charts as r
from rulelang.program.charts import Axis, Chart
from rulelang.values import Value


def chart_record(chart: Chart, note: Callable[[Origin], int]) -> r.Chart:
    columns = list(chart.columns.members.values())
    last = _axis_record(chart, chart.axes[-1], columns)
    across = [_axis_record(chart, axis, columns) for axis in chart.row_axes] if chart.is_inverted else None
    rows = [
        [None if cell.fault else r.Cell(cell.value, note(cell.origin)) for cell in row] for row in chart.cells
    ]
    down = _axis_record(chart, chart.axes[0], []) if len(chart.axes) == 2 else None
    return r.Chart(down, across or [last] * len(rows), rows, last, columns)


def _axis_record(chart: Chart, axis: Axis, columns: list[Value]) -> r.Axis:
    def place(key: Value) -> int:
        found = axis.matches(key)
        return found[0] if len(found) == 1 else r.NOWHERE

    names = dict.fromkeys(name for key in axis.keys for name in key.names)
    ends = {end for key in axis.keys for band in key.bands for end in band if end is not None}
    edges = sorted({*ends, *(name for name in names if isinstance(name, int | Fraction))})
    numbers = [edges[0] - 1 if edges else 0]
    for edge, following in pairwise([*edges, edges[-1] + 2] if edges else ()):
        numbers += [edge, Fraction(edge + following, 2)]
    named = {name: place(name) for name in names if not isinstance(name, int | Fraction)}
    named |= {column: column.index for column in columns}
    return r.Axis(edges, [*map(place, numbers)], list(named), list(named.values()), chart.shiftable(axis))
