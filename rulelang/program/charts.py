"""A table as play uses it: its axes, its cells, and how a key finds its place."""

from __future__ import annotations

from typing import Literal

from attrs import Factory, define
from msgspec import Struct

from rulelang.citations import Origin
from rulelang.diagnostics import Diagnostic, RulesError, Span
from rulelang.keys import Band
from rulelang.program import types as t
from rulelang.syntax import nodes as n
from rulelang.values import Member, Number, Value, show

_MOST_REMEMBERED = 10_000


def within(band: Band, value: Number) -> bool:
    low, high = band
    return (low is None or low <= value) and (high is None or value <= high)


class Key(Struct, frozen=True):
    text: str
    span: Span
    bands: tuple[Band, ...] = ()
    # A named column among odds has its own text.
    names: tuple[Value, ...] = ()

    def holds(self, value: Value) -> bool:
        if self.bands and not isinstance(value, str):
            return any(within(band, value) for band in self.bands)
        return value in self.names


@define(eq=False)
class Axis:
    name: str
    sort: Literal["numbers", "odds", "names"]
    # What a look-up must give.
    type: t.Type
    clamp: bool = False
    # How many dice and their sides, if it is declared as dice.
    dice: tuple[int, int] | None = None
    # The numbers that must be covered.
    required: t.Whole = t.INT
    keys: list[Key] = Factory(list)

    @property
    def extent(self) -> Band | None:
        """From the first key to the last; None if the keys are not numbers."""
        bands = [band for key in self.keys for band in key.bands]
        if not bands:
            return None
        lows, highs = zip(*bands, strict=True)
        return None if None in lows else min(lows), None if None in highs else max(highs)

    def matches(self, value: Value) -> list[int]:
        if (extent := self.extent) and not isinstance(value, str):
            low, high = extent
            if self.clamp and low is not None:
                value = max(value, low)
            if self.clamp and high is not None:
                value = min(value, high)
            if self.sort == "odds":
                steps = (end for key in self.keys for band in key.bands for end in band if end is not None)
                value = max((step for step in steps if step <= value), default=value)
        return [index for index, key in enumerate(self.keys) if key.holds(value)]


class Cell(Struct, frozen=True):
    value: Value
    origin: Origin
    span: Span
    # Its printed keys, such as "4, 1..2".
    place: str
    # Why it has no value: it "is empty" or "is marked n/a".
    fault: str | None = None


@define(eq=False, repr=False)
class Chart:
    name: str
    origin: Origin
    declaration: n.Table
    columns: t.Enum
    type: t.Type = t.UNKNOWN
    axes: list[Axis] = Factory(list)
    # By row, then column. A table with one axis is a single row.
    cells: list[list[Cell]] = Factory(list)
    # In an inverted table, each row has the last axis's keys for itself.
    row_axes: list[Axis] = Factory(list)
    _found: dict[tuple[Value, Value, int], Cell] = Factory(dict)

    @property
    def is_inverted(self) -> bool:
        return bool(self.declaration.inverted)

    def find(self, row: Value, column: Value, shift: int) -> Cell:
        """Raises RulesError if the keys lead to no single cell with a value."""
        try:
            cell = self._found.get((row, column, shift))
        except TypeError:  # Exact odds look up numbers that are known only to be large, and have no hash.
            return self._find(row, column, shift)
        if cell is None:
            cell = self._find(row, column, shift)
            if len(self._found) < _MOST_REMEMBERED:
                self._found[row, column, shift] = cell
        return cell

    def _find(self, row: Value, column: Value, shift: int) -> Cell:
        index = self._index(self.axes[0], row) if len(self.axes) == 2 else 0
        axis = self.row_axes[index] if self.is_inverted else self.axes[-1]
        if isinstance(column, Member) and self.columns.members.get(column.name) is column:
            across = column.index
        else:
            across = self._index(axis, column)
        cell = self.cells[index][self._moved(axis, across, shift)]
        if cell.fault:
            hint = f"Fill the cell in, or ask `{self.name}.has(...)` first."
            raise self._miss(f"{self.name}[{cell.place}] {cell.fault}.", hint, cell.span)
        return cell

    def keys_of(self, cell: Cell) -> list[tuple[Axis, Key]]:
        """Those that lead to one of its cells."""
        places = ((i, j) for i, row in enumerate(self.cells) for j, other in enumerate(row) if other is cell)
        row, across = next(places)
        last = self.axes[-1], (self.row_axes[row] if self.is_inverted else self.axes[-1]).keys[across]
        return [(self.axes[0], self.axes[0].keys[row]), last] if len(self.axes) == 2 else [last]

    def column(self, key: Value) -> Member:
        return list(self.columns.members.values())[self._index(self.axes[-1], key)]

    def shifted(self, column: Member, by: int) -> Member:
        members = list(self.columns.members.values())
        return members[self._moved(self.axes[-1], column.index, by)]

    def shiftable(self, axis: Axis) -> list[int]:
        """A shift stays among the odds, and among the keys of one row of headings."""
        if self.declaration.finds_columns or (axis.sort == "odds" and not self.is_inverted):
            return [x for x, key in enumerate(axis.keys) if key.bands or (key.names and axis.sort == "names")]
        return list(range(len(axis.keys)))

    def _moved(self, axis: Axis, across: int, by: int) -> int:
        places = self.shiftable(axis)
        if across not in places:
            return across
        return places[max(0, min(places.index(across) + by, len(places) - 1))]

    def _index(self, axis: Axis, value: Value) -> int:
        found = axis.matches(value)
        if len(found) == 1:
            return found[0]
        what = f"{axis.name} {show(value)}"
        if found:
            keys = " and ".join(f"`{axis.keys[index].text}`" for index in found)
            message = f"Table `{self.name}` has {what} under both {keys}."
            raise self._miss(message, "Correct the overlap with an erratum.", axis.keys[found[-1]].span)
        hint = "Add the missing key."
        if axis.extent and not isinstance(value, str) and not within(axis.extent, value):
            hint = f"If such keys count as the nearest one, say `clamp` on the axis `{axis.name}`."
        raise self._miss(f"Table `{self.name}` has nothing for {what}.", hint, self.declaration.span)

    def _miss(self, message: str, hint: str, span: Span) -> RulesError:
        where = f"the table (rule {self.origin.number})" if self.origin.rule else "the table"
        return RulesError(Diagnostic("table-miss", message, None, hint, related=((span, where),)))
