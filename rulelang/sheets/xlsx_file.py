"""Reads xlsx files. Importing this needs openpyxl."""

from __future__ import annotations

import datetime
import io
import re
import warnings
from functools import partial
from typing import Any

import openpyxl
from attrs import evolve
from openpyxl.cell.rich_text import CellRichText, TextBlock

from rulelang.sheets.cells import Cell, Flaw, Place, Range, Sheet, damaged, refuse_too_many, spread, text_cell
from rulelang.sheets.formats import number_cell

# Typing -1/-2 into a cell that is not text makes this.
_ACCIDENTAL_FORMULA = re.compile(r"=[-+][0-9.]+[-+*/][-+*/0-9.]+")


def xlsx_sheets(file: str, data: bytes) -> list[Sheet]:
    """Raises RulesError."""
    values, formulas = _load(file, data, values=True), _load(file, data, values=False)
    return [
        Sheet(
            sheet.title,
            sheet.sheet_state == "visible" and min(sheet.max_row, sheet.max_column) > 1,
            partial(_cells, sheet, formulas[sheet.title]),
        )
        for sheet in values.worksheets
    ]


def _load(file: str, data: bytes, values: bool) -> openpyxl.Workbook:
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
            return openpyxl.load_workbook(io.BytesIO(data), data_only=values, rich_text=values)
    except Exception:  # openpyxl lets through whatever zipfile and the XML parser raise.
        raise damaged(file) from None


def _cells(values: Any, formulas: Any, file: str, within: Range | None) -> list[Cell]:
    whole = Range(Place(1, 1), Place(values.max_row, values.max_column))
    first, last = (within or whole).first, Place(*map(min, (within or whole).last, whole.last))
    refuse_too_many(file, Range(first, last).size, last)
    rows = {number for number, row in values.row_dimensions.items() if row.hidden}
    columns = [range(x.min or 0, (x.max or 0) + 1) for x in values.column_dimensions.values() if x.hidden]
    cells = []
    for row in values.iter_rows(max(1, first.row), last.row, first.column, last.column):
        for found in row:
            place = Place(found.row, found.column)
            if not (cell := _cell(file, place, found, formulas.cell(*place))).text:
                continue
            is_hidden = any(place.column in hidden for hidden in columns)
            flaw = Flaw.HIDDEN_ROW if place.row in rows else Flaw.HIDDEN_COLUMN if is_hidden else None
            cells.append(evolve(cell, flaw=flaw or _markup(found) or cell.flaw))
    merges = (Range(Place(x.min_row, x.min_col), Place(x.max_row, x.max_col)) for x in values.merged_cells)
    return spread(cells, merges)


def _markup(cell: Any) -> Flaw | None:
    runs = cell.value if isinstance(cell.value, CellRichText) else [cell.value]
    fonts = [run.font if isinstance(run, TextBlock) else cell.font for run in runs if str(run).strip()]
    if any(font.strike for font in fonts):
        return Flaw.STRUCK
    return Flaw.RAISED if any(font.vertAlign in ("superscript", "subscript") for font in fonts) else None


def _cell(file: str, place: Place, cell: Any, written: Any) -> Cell:
    value = cell.value
    if written.data_type == "f":
        formula = str(getattr(written.value, "text", written.value))
        is_unsaved = value is None and cell.data_type == "n"
        if is_unsaved or _ACCIDENTAL_FORMULA.fullmatch(formula):
            return text_cell(file, place, formula, None if formula.startswith('="') else Flaw.FORMULA)
    match value:
        case None:
            return Cell(file, place)
        case datetime.time() | datetime.timedelta():
            return Cell(file, place, str(value), Flaw.TIME)
        case datetime.date():
            return Cell(file, place, str(value).removesuffix(" 00:00:00"), Flaw.DATE)
        case bool():
            return Cell(file, place, str(value).lower())
        case int() | float():
            return number_cell(file, place, value, cell.number_format)
    return text_cell(file, place, str(value), Flaw.ERROR if cell.data_type == "e" else None, is_text=True)
