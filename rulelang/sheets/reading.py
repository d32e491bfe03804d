"""A chart's cells to the rows of a grid."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import frozen

from rulelang.sheets.cells import Cell
from rulelang.sheets.keys import Sort, is_key, read_keys


@frozen
class Axes:
    """What the keys are. None leaves that to the keys themselves."""

    rows: Sort | None = None
    columns: Sort | None = None
    # Whether the results are across the top, and the columns' keys in the cells.
    is_inverted: bool = False


def grid_from(chart: Sequence[Sequence[Cell]], axes: Axes, notes: list[str]) -> list[list[str]]:
    """The chart with its keys as the language writes them. Raises RulesError."""
    grid = [[cell.text for cell in row] for row in chart]
    # An inverted chart with one axis has one row, which may be all keys.
    start = 0 if axes.is_inverted and len(chart) == 2 and axes.rows is None else 1
    if start:
        keys = read_keys([row[0] for row in chart[1:]], axes.rows, "--rows", notes)
        for texts, key in zip(grid[1:], keys, strict=True):
            texts[0] = key
    if not axes.is_inverted:
        grid[0][1:] = read_keys(chart[0][1:], axes.columns, "--columns", notes)
        return grid
    for texts, row in zip(grid[1:], chart[1:], strict=True):
        keyed = [i for i in range(start, len(row)) if is_key(row[i].text)]
        keys = read_keys([row[i] for i in keyed], axes.columns or "bands", "--columns", notes)
        for index, key in zip(keyed, keys, strict=True):
            texts[index] = key
    return grid
