"""Writes xlsx files. Importing this needs openpyxl."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import Any

import openpyxl
from openpyxl.styles import Font

from rulelang.report.text import harmless
from rulelang.sheets.cells import Place
from rulelang.spelling import width

_TEXT_FORMAT = "@"


def write_workbook(title: str, grid: Sequence[Sequence[str]]) -> bytes:
    """Whole columns are text, so that what is typed into them later stays as typed too."""
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title = title[:31]
    for down, row in enumerate(grid, 1):
        for across, text in enumerate(row, 1):
            cell: Any = sheet.cell(down, across)
            cell.value = ("'" if text.startswith(("'", "’", '="')) else "") + harmless(text)
            cell.data_type, cell.number_format = "s", _TEXT_FORMAT
            cell.font = Font(bold=1 in (down, across))
    for across, column in enumerate(zip(*grid, strict=True), 1):
        dimensions = sheet.column_dimensions[Place(1, across).letters]
        dimensions.width, dimensions.number_format = max(6, *map(width, column)) + 2, _TEXT_FORMAT
    sheet.freeze_panes = "B2"
    book.save(output := io.BytesIO())
    return output.getvalue()
