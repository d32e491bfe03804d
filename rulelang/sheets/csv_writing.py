"""Writes a grid as CSV that a spreadsheet opens unchanged."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence

from rulelang.sheets.cells import is_at_risk

# A spreadsheet leaves these alone: a small whole number, and what has two dots or a word that is no month.
_NUMBER = re.compile("0|-?[1-9][0-9]{0,3}")
_MONTH = "jan|feb|ma[ryi]|apr|ju[nl]|aug|sep|o[ck]t|nov|de[cz]"
_LETTER = r"[^\W\d_]"
_WORD = re.compile(rf"\.\.|(?<!{_LETTER})(?!{_MONTH}|true|false)(^{_LETTER}|{_LETTER}{{3}})", re.IGNORECASE)
# The most that a text in a formula can have.
_LONGEST_QUOTED = 255


def _guarded(cell: str) -> str:
    if _NUMBER.fullmatch(cell) or not is_at_risk(cell):
        return cell
    if cell[0] in "=+-@#" or (cell[0] in "'’" and is_at_risk(cell[1:])):
        return f"'{cell}"
    if _WORD.search(cell):
        return cell
    return f"'{cell}" if '"' in cell or len(cell) > _LONGEST_QUOTED else f'="{cell}"'


def csv_text(grid: Sequence[Sequence[str]]) -> str:
    """Without the mark at its start, Excel would garble any accents."""
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows([map(_guarded, row) for row in grid])
    text = output.getvalue()
    return text if text.isascii() else f"\ufeff{text}"
