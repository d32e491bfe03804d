"""Reads the xls files of Excel before 2007. Importing this needs xlrd."""

from __future__ import annotations

import io
from functools import partial
from typing import Any

import xlrd
from attrs import evolve

from rulelang.sheets.cells import Cell, Flaw, Place, Range, Sheet, damaged, refuse_too_many, spread, text_cell
from rulelang.sheets.formats import number_cell


def xls_sheets(file: str, data: bytes) -> list[Sheet]:
    """Raises RulesError."""
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except Exception:  # xlrd lets through whatever unpacking the bytes raises.
        raise damaged(file) from None
    return [
        Sheet(x.name, not x.visibility and min(x.nrows, x.ncols) > 1, partial(_cells, book, x))
        for x in book.sheets()
    ]


def _cells(book: Any, sheet: Any, file: str, _: Range | None) -> list[Cell]:
    cells = []
    for down in range(sheet.nrows):
        for across, found in enumerate(sheet.row(down)):
            style = book.xf_list[sheet.cell_xf_index(down, across)]
            if (cell := _cell(book, file, Place(down + 1, across + 1), found, style)).text:
                cells.append(evolve(cell, flaw=_look(book, sheet, down, across, style) or cell.flaw))
        refuse_too_many(file, len(cells), Place(sheet.nrows, sheet.ncols))
    merges = (Range(Place(a + 1, c + 1), Place(b, d)) for a, b, c, d in sheet.merged_cells)
    return spread(cells, merges)


def _look(book: Any, sheet: Any, down: int, across: int, style: Any) -> Flaw | None:
    if down in sheet.rowinfo_map and sheet.rowinfo_map[down].hidden:
        return Flaw.HIDDEN_ROW
    if across in sheet.colinfo_map and sheet.colinfo_map[across].hidden:
        return Flaw.HIDDEN_COLUMN
    runs = {0: style.font_index} | dict(sheet.rich_text_runlist_map.get((down, across), ()))
    fonts = [book.font_list[index] for index in runs.values()]
    if any(font.struck_out for font in fonts):
        return Flaw.STRUCK
    return Flaw.RAISED if any(font.escapement for font in fonts) else None


def _cell(book: Any, file: str, place: Place, cell: Any, style: Any) -> Cell:
    match cell.ctype:
        case xlrd.XL_CELL_NUMBER:
            format = book.format_map.get(style.format_key)
            return number_cell(file, place, cell.value, (format and format.format_str) or "General")
        case xlrd.XL_CELL_DATE:
            return Cell(file, place, f"{cell.value:g}", Flaw.PART_OF_A_DAY if cell.value % 1 else Flaw.DAYS)
        case xlrd.XL_CELL_BOOLEAN:
            return Cell(file, place, "true" if cell.value else "false")
        case xlrd.XL_CELL_ERROR:
            return Cell(file, place, xlrd.error_text_from_code.get(cell.value, "#"), Flaw.ERROR)
    return text_cell(file, place, cell.value, is_text=True)
