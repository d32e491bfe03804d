"""A chart's cells to the rows of a grid."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from attrs import evolve, frozen

from rulelang.diagnostics import RulesError
from rulelang.keys import OddsOrBands, Reading, Scale, is_column_name, is_key, key_hint, read_keys
from rulelang.sheets.cells import Cell

_UNKNOWN = Scale()


@frozen
class Axes:
    """What the keys are. A scale with no sort leaves that to the keys themselves."""

    rows: Scale = _UNKNOWN
    columns: Scale = _UNKNOWN
    # Whether the results are across the top, and the columns' keys in the cells.
    is_inverted: bool = False


def grid_from(chart: Sequence[Sequence[Cell]], axes: Axes, notes: list[str]) -> list[list[str]]:
    """The chart with its keys as the language writes them. Raises RulesError."""
    grid = [[cell.text for cell in row] for row in chart]
    count = 1 if axes.is_inverted or axes.rows.sort == "names" else heading_rows(chart, axes.columns)
    # An inverted chart with one axis has one row, which may be all keys.
    start = 0 if axes.is_inverted and len(chart) == 2 and axes.rows.sort is None else 1
    if start:
        keys = _keys([row[0] for row in chart[count:]], axes.rows, "--rows", notes)
        for texts, key in zip(grid[count:], keys, strict=True):
            texts[0] = key
    if count == 1 and not axes.is_inverted:
        grid[0][1:] = _keys(chart[0][1:], axes.columns, "--columns", notes)
        return grid
    scale = evolve(axes.columns, sort=axes.columns.sort or "bands") if axes.is_inverted else axes.columns
    for down in range(1, len(chart)) if axes.is_inverted else range(count):
        keyed = [i for i in range(start, len(chart[down])) if is_key(chart[down][i].text)]
        keys = _keys([chart[down][i] for i in keyed], scale, "--columns", notes)
        for across, key in zip(keyed, keys, strict=True):
            grid[down][across] = key
    if count > 1 and axes.rows.sort is None:
        notes.append(
            f"The first {count} rows are headings. Give the table an axis for them, as in "
            "table crt(die: d6, terrain: Terrain, odds: Odds)."
        )
    return grid


def heading_rows(chart: Sequence[Sequence[Cell]], scale: Scale) -> int:
    """More than one if the rows above the first numbered one each have a name, and then keys in order."""
    named = list(takewhile(lambda row: row[0].text and not is_key(row[0].text), chart))
    if len(named) in (0, 1, len(chart)):
        return 1
    for row in named:
        try:
            readings = read_keys([cell.text for cell in row[1:] if cell.text not in ("", "-")], scale)
        except OddsOrBands:
            continue
        starts = [low for x in readings for low, _ in x.bands[:1] if low is not None]
        is_in_order = starts in (sorted(set(starts)), sorted(set(starts), reverse=True))
        if not (is_in_order and all(reading.bands for reading in readings)):
            return 1
    return len(named)


def _keys(cells: Sequence[Cell], scale: Scale, flag: str, notes: list[str]) -> list[str]:
    try:
        readings = read_keys([cell.text for cell in cells], scale)
    except OddsOrBands as doubt:
        hint = f"Say which: {flag} odds or {flag} bands."
        raise RulesError(cells[doubt.index].fault("may be odds or a band of numbers", hint)) from None
    for cell, reading in zip(cells, readings, strict=True):
        if reading.fault:
            raise RulesError(cell.fault(reading.fault, reading.hint))
    has_keys = any(reading.bands for reading in readings)
    for cell in (cell for cell, reading in zip(cells, readings, strict=True) if not reading.bands):
        if is_column_name(cell.text) and (scale.sort == "odds" or _are_odds(readings)):
            if not scale.sort:
                notes.append(f"Cell {cell.place}, `{cell.text}`, is a named column beside the odds.")
        elif scale.sort in ("odds", "bands"):
            raise RulesError(cell.fault("is not a key", key_hint(scale)))
        elif has_keys:
            notes.append(f"Cell {cell.place}, `{cell.text}`, is not a number like its neighbours.")
    return [reading.text for reading in readings]


def _are_odds(readings: Sequence[Reading]) -> bool:
    return any(reading.bands and ":" in reading.text for reading in readings)
