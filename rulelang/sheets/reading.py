"""A spreadsheet file to the rows of a grid."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import frozen

from rulelang import limits
from rulelang.diagnostics import error
from rulelang.extras import needs_extra
from rulelang.sheets.cells import Cell, Range
from rulelang.sheets.csv_file import read_csv
from rulelang.sheets.keys import Sort, is_key, read_keys
from rulelang.textfiles import read_bytes, whole_text


@frozen
class Axes:
    """What the keys are. None leaves that to the keys themselves."""

    rows: Sort | None = None
    columns: Sort | None = None
    # Whether the results are across the top, and the columns' keys in the cells.
    is_inverted: bool = False


def read_cells(path: str, sheet: str | None, within: Range | None, separator: str | None) -> list[Cell]:
    """Goes by what is in the file, whatever its name. Raises RulesError."""
    data = read_bytes(path)
    if len(data) > limits.SOURCE_BYTES:
        message = f"{path} is larger than {limits.SOURCE_BYTES:,} bytes."
        raise error("limit", message, None, "Copy the chart into a file of its own.")
    if data.startswith(b"PK\x03\x04"):
        with needs_extra("xlsx", "Reading an xlsx file"):
            from rulelang.sheets.workbook import read_workbook
        cells = read_workbook(path, data, sheet, within)
    elif (text := whole_text(data, path)) is None:
        hint = "Open it in a spreadsheet, and save it as xlsx or CSV, with no password."
        raise error("file", f"{path} is neither a CSV nor an xlsx file.", None, hint)
    elif sheet is not None:
        raise error("usage", f"{path} is a CSV file, which has no sheets.", None, "Leave out --sheet.")
    else:
        cells = read_csv(path, text, separator)
    return [cell for cell in cells if not within or within.holds(cell.place)]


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
