"""Reads xlsx files. Importing this needs openpyxl."""

from __future__ import annotations

import datetime
import io
import re
import warnings
import zipfile
from fractions import Fraction
from typing import Any

import openpyxl

from rulelang import limits
from rulelang.diagnostics import error, listing, suggest_or_list
from rulelang.sheets.cells import Cell, Place, Range, text_cell

# Typing -1/-2 into a cell that is not text makes this.
_ACCIDENTAL_FORMULA = re.compile(r"=[-+][0-9.]+[-+*/][-+*/0-9.]+")


def read_every_sheet(file: str, data: bytes) -> dict[str, list[Cell]]:
    titles = _load(file, data, values=True).sheetnames
    return {title: read_workbook(f"{file}, sheet {title}", data, title, None) for title in titles}


def read_workbook(file: str, data: bytes, name: str | None, within: Range | None) -> list[Cell]:
    """The cells that are not empty, of the sheet of that name or the only one. Raises RulesError."""
    values = _choose(file, _load(file, data, values=True), name)
    formulas = _load(file, data, values=False)[values.title]
    whole = Range(Place(1, 1), Place(values.max_row, values.max_column))
    first, last = (within or whole).first, Place(*map(min, (within or whole).last, whole.last))
    if (last.row - first.row + 1) * (last.column - first.column + 1) > limits.SHEET_CELLS:
        message = f"{file} has cells as far away as {last}."
        raise error("limit", message, None, "Say where the chart is, as in --range A1:F9.")
    cells = {}
    for row in values.iter_rows(max(1, first.row), last.row, first.column, last.column):
        for found in row:
            place = Place(found.row, found.column)
            if (cell := _cell(file, place, found, formulas.cell(*place))).text:
                cells[place] = cell
    for merged in values.merged_cells.ranges:
        if corner := cells.get(Place(merged.min_row, merged.min_col)):
            for place in (Place(*pair) for pair in merged.cells):
                cells.setdefault(place, Cell(file, place, merged_into=corner))
    return list(cells.values())


def _load(file: str, data: bytes, values: bool) -> openpyxl.Workbook:
    try:
        size = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if size <= limits.WORKBOOK_BYTES:
            with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
                return openpyxl.load_workbook(io.BytesIO(data), data_only=values)
    except Exception:  # openpyxl lets through whatever zipfile and the XML parser raise.
        hint = "Open it in a spreadsheet, and save it as xlsx or CSV."
        raise error("file", f"{file} is damaged, or is not an xlsx file.", None, hint) from None
    message = f"{file} unpacks to more than {limits.WORKBOOK_BYTES:,} bytes."
    raise error("limit", message, None, "Copy the chart into a file of its own.")


def _choose(file: str, book: openpyxl.Workbook, name: str | None) -> Any:
    titles = [sheet.title for sheet in book.worksheets]
    if name is not None:
        if name not in titles:
            raise error("usage", f"{file} has no sheet called `{name}`.", None, suggest_or_list(name, titles))
        return book[name]
    used = [
        s.title for s in book.worksheets if s.sheet_state == "visible" and min(s.max_row, s.max_column) > 1
    ]
    if len(used) > 1:
        message = f"{file} has several sheets: {listing(used)}."
        raise error("usage", message, None, f'Say which, as in --sheet "{used[0]}".')
    if not used:
        raise error(
            "import", f"{file} has no chart in it.", None, "A chart has at least two rows and columns."
        )
    return book[used[0]]


def _cell(file: str, place: Place, cell: Any, written: Any) -> Cell:
    value = cell.value
    if written.data_type == "f":
        formula = str(getattr(written.value, "text", written.value))
        is_unsaved = value is None and cell.data_type == "n"
        if is_unsaved or _ACCIDENTAL_FORMULA.fullmatch(formula):
            return text_cell(file, place, formula, "" if formula.startswith('="') else "a formula")
    match value:
        case None:
            return Cell(file, place)
        case datetime.time() | datetime.timedelta():
            return Cell(file, place, str(value), "a time")
        case datetime.date():
            return Cell(file, place, str(value).removesuffix(" 00:00:00"), "a date")
        case bool():
            return Cell(file, place, str(value).lower())
        case int() | float():
            return Cell(file, place, _number(value, cell.number_format))
    return text_cell(file, place, str(value))


def _number(value: float, format: str) -> str:
    """Of its format, only what changes how it reads: 50%, 1/3, +2 and 0101."""
    if format.endswith("%"):
        return f"{value * 100:.15g}%"
    if "?/" in format:
        return str(Fraction(value).limit_denominator(1000))
    text = f"{value:+.15g}" if format.startswith(("+", r"\+")) and value > 0 else f"{value:.15g}"
    return text.zfill(len(format)) if set(format) == {"0"} else text
