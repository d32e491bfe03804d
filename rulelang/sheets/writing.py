"""Writes xlsx files. Importing this needs openpyxl."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import Any

import openpyxl
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation

from rulelang.report.text import harmless
from rulelang.sheets.cells import Place, is_at_risk
from rulelang.sheets.exporting import Draft
from rulelang.spelling import width

_TEXT_FORMAT = "@"
_BOLD, _QUIET = Font(bold=True), Font(italic=True, color="555555", size=9)
_RULE, _ANSWER = PatternFill("solid", fgColor="D9D9D9"), PatternFill("solid", fgColor="FFF2CC")
# Rows below the data that have its drop-down lists, for what is added.
_SPARE_ROWS = 500
_LISTS = "Lists"
# In letters.
_LABEL_WIDTH, _MEANING_WIDTH, _WIDEST = 14, 22, 60


def write_workbook(drafts: Sequence[Draft]) -> bytes:
    """Whole columns are text, so that what is typed into them later stays as typed too."""
    book = openpyxl.Workbook()
    book.remove(book.worksheets[0])
    lists: dict[tuple[str, ...], int] = {}
    for draft in drafts:
        _write_sheet(book.create_sheet(draft.name[:31]), draft, lists)
    if lists:
        sheet = book.create_sheet(_LISTS)
        sheet.sheet_state = "hidden"
        for choices, across in lists.items():
            for down, text in enumerate(choices, 1):
                _put(sheet, down, across, text)
    book.save(output := io.BytesIO())
    return output.getvalue()


def _put(sheet: Any, down: int, across: int, text: str) -> Any:
    cell = sheet.cell(down, across)
    looks_guarded = text.startswith(("#", '="')) or (text.startswith(("'", "’")) and is_at_risk(text[1:]))
    if text:
        cell.value = ("'" if looks_guarded else "") + harmless(text)
        cell.data_type = "s"
    cell.number_format = _TEXT_FORMAT
    return cell


def _write_sheet(sheet: Any, draft: Draft, lists: dict[tuple[str, ...], int]) -> None:
    above = [*draft.lines, *filter(None, (draft.meanings, draft.rule))]
    top = len(above) + 1
    for down, row in enumerate([*above, *draft.grid], 1):
        for across, text in enumerate(row, 1):
            cell = _put(sheet, down, across, text)
            if row is draft.meanings:
                cell.font, cell.alignment = _QUIET, Alignment(wrap_text=True, vertical="top")
            elif across == 1 or down == top:
                cell.font = _BOLD
    columns = list(zip(*draft.grid, strict=True)) or [tuple(row[0] for row in draft.lines[1:] if row)]
    for across, column in enumerate(columns, 1):
        least = _MEANING_WIDTH if draft.meanings else _LABEL_WIDTH if across == 1 and draft.lines else 4
        dimensions = sheet.column_dimensions[Place(1, across).letters]
        dimensions.width = min(max(least, *map(width, column)) + 2, _WIDEST)
        dimensions.number_format = _TEXT_FORMAT
        if draft.rule:
            sheet.cell(top - 1, across).fill = _RULE
    sheet.freeze_panes = "B1" if draft.rule else "B2" if draft.grid else None
    _offer_choices(sheet, draft, top, lists)


def _offer_choices(sheet: Any, draft: Draft, top: int, lists: dict[tuple[str, ...], int]) -> None:
    """A list only warns of other values, since a doubtful one ends in a question mark."""
    labels = [row[0] if row else "" for row in draft.lines]
    rules: dict[tuple[str, ...], DataValidation] = {}
    for where, choices in ((where, tuple(x)) for where, x in draft.choices.items() if x):
        if choices not in rules:
            letters = Place(1, lists.setdefault(choices, len(lists) + 1)).letters
            inline = f'"{",".join(choices)}"'
            is_short = len(inline) <= 255 and all(text.isidentifier() for text in choices)
            source = inline if is_short else f"{_LISTS}!${letters}$1:${letters}${len(choices)}"
            rules[choices] = DataValidation(
                type="list", formula1=source, allow_blank=True, showErrorMessage=True, errorStyle="warning"
            )
            sheet.add_data_validation(rules[choices])
        if isinstance(where, str):
            cell = sheet.cell(labels.index(where) + 1, 2)
            cell.fill = _ANSWER
            rules[choices].add(cell)
        else:
            first, last = Place(top + 1, where + 1), Place(top + len(draft.grid) + _SPARE_ROWS, where + 1)
            rules[choices].add(f"{first}:{last}")
