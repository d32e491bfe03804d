"""A spreadsheet file, of whichever sort, to its cells."""

from __future__ import annotations

from rulelang import limits
from rulelang.diagnostics import error
from rulelang.extras import needs_extra
from rulelang.sheets.cells import Cell, Range
from rulelang.sheets.csv_file import read_csv
from rulelang.textfiles import read_bytes, whole_text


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


def read_sheets(path: str) -> dict[str, list[Cell]]:
    """Every sheet of a workbook, by name. Each cell's `file` names its sheet too. Raises RulesError."""
    with needs_extra("xlsx", "Reading an xlsx file"):
        from rulelang.sheets.workbook import read_every_sheet
    return read_every_sheet(path, read_bytes(path))
