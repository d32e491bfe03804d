"""Looks up a book's tables. The interpreter's own `Chart` has said beforehand where every key leads."""

from __future__ import annotations

from attrs import define

from rulelang.compiled.runtime.comparing import equal, less
from rulelang.compiled.runtime.words import ATOM, give_up, store
from rulelang.values import Value

# The place of a key that leads to no single row or column.
NOWHERE = -1


@define
class Axis:
    # The numbers at which a band starts or ends, in order. Then the places of a number below the first,
    # of the first, of one between that and the second, and so on.
    edges: Value
    places: Value
    # The keys that are no numbers, and the place of each.
    names: Value
    named_places: Value
    # The places that a shift moves among.
    shiftable: Value


@define
class Cell:
    value: Value
    origin: Value


@define
class Chart:
    # None if it has one axis.
    down: Value
    # For each row, the axis along it, and its cells. None is a cell without a value.
    across: Value
    rows: Value
    last_axis: Value
    columns: Value


def place_on(axis: Value, key: Value) -> Value:
    if key >= ATOM:
        for count, name in enumerate(axis.names):
            if equal(key, name):
                return axis.named_places[count]
        return NOWHERE
    for count, edge in enumerate(axis.edges):
        if not less(edge, key):
            return axis.places[2 * count + (edge == key)]
    return axis.places[-1]


def moved(axis: Value, place: int, by: int) -> Value:
    for count, other in enumerate(axis.shiftable if by else ()):
        if other == place:
            return axis.shiftable[max(0, min(count + by, len(axis.shiftable) - 1))]
    return place


def cell_at(chart: Value, row: Value, column: Value, shift: int) -> Value:
    """None if the keys lead to no single cell with a value."""
    down = 0 if chart.down is None else place_on(chart.down, row)
    if down == NOWHERE:
        return None
    axis = chart.across[down]
    across = place_on(axis, column)
    return None if across == NOWHERE else chart.rows[down][moved(axis, across, shift)]


def cell_value(chart: Value, row: Value, column: Value, shift: int, is_traced: bool) -> Value:
    cell = cell_at(chart, row, column, shift)
    if cell is None:
        give_up()
    if is_traced:
        store(cell.origin, 1)
    return cell.value


def has_cell(chart: Value, row: Value, column: Value, shift: int) -> bool:
    return cell_at(chart, row, column, shift) is not None


def column_of(chart: Value, key: Value) -> Value:
    place = place_on(chart.last_axis, key)
    if place == NOWHERE:
        give_up()
    return chart.columns[place]


def shifted(chart: Value, column: Value, by: int) -> Value:
    return chart.columns[moved(chart.last_axis, place_on(chart.last_axis, column), by)]
