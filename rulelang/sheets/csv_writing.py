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


def _guarded(cell: str) -> str:
    """A formula such as ="3:1" would look better, but would be gone once the sheet is saved."""
    if _NUMBER.fullmatch(cell) or not is_at_risk(cell):
        return cell
    if cell[0] in "'’":
        return f"'{cell}" if is_at_risk(cell[1:].strip()) else cell
    return cell if cell[0] not in "=+-@#" and _WORD.search(cell) else f"'{cell}"


def csv_text(grid: Sequence[Sequence[str]]) -> str:
    """Without the mark at its start, Excel would garble any accents."""
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows([map(_guarded, row) for row in grid])
    text = output.getvalue()
    return text if text.isascii() else f"\ufeff{text}"
