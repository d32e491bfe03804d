"""A sheet of an exported workbook: some labelled lines, a rule across the page, and the data below it."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence

from attrs import frozen

from rulelang.diagnostics import RulesError, error
from rulelang.sheets.cells import Cell
from rulelang.sheets.finding import Cells, filled, rows_of, trusted
from rulelang.sheets.spelling import TRUTHS

FORMAT = 1
READ_ME = "Read me"
# The labels of the lines that are read back.
HOLDS, AS_PRINTED, HEXES, DATA = "Holds", "As printed?", "Hexes", "Data"
_RULE = re.compile(r"Format ([0-9]{1,9}), check (\w+)\.")


def digest(grid: Sequence[Sequence[str]]) -> str:
    return hashlib.sha256(repr([list(row) for row in grid]).encode()).hexdigest()[:8]


def rule_line(grid: Sequence[Sequence[str]]) -> list[str]:
    return [DATA, f"All that is below this line is read. Format {FORMAT}, check {digest(grid)}."]


@frozen
class Page:
    # The cell beside each label.
    lines: dict[str, Cell]
    # Of the data as it was exported.
    digest: str
    cells: Cells

    @property
    def is_confirmed(self) -> bool:
        """Raises RulesError."""
        if not (cell := self.lines.get(AS_PRINTED)):
            return False
        if cell.text.casefold() not in TRUTHS:
            raise RulesError(cell.fault("does not say whether the data is as printed", "Type yes or no."))
        return TRUTHS[cell.text.casefold()] == "yes"


def read_page(cells: list[Cell], notes: list[str]) -> Page | None:
    """None if it is no such sheet. Raises RulesError."""
    rows = rows_of(cells)
    pairs = [list(row.values())[:2] for row in rows]
    rules = (
        i
        for i, (label, *rest) in enumerate(pairs)
        if label.text == DATA and rest and _RULE.search(rest[0].text)
    )
    end = next(rules, len(rows)) + 1
    lines, data = {label.text: rest[0] for label, *rest in pairs[:end] if rest}, rows[end:]
    found = _RULE.search(lines[DATA].text) if DATA in lines else None
    if not (found or (HOLDS in lines and re.match("(table|roster|map) ", lines[HOLDS].text))):
        return None
    file = cells[0].file
    if found and int(found[1]) > FORMAT:
        raise error("import", f"{file} is from a later release of rulelang.", None, "Upgrade rulelang.")
    if not (found and HOLDS in lines and data):
        what = f"line `{DATA}`" if not found else "headings" if HOLDS in lines else f"line `{HOLDS}`"
        hint = "Undo that, or export the book again and copy your rows in."
        raise error("import", f"{file} has lost its {what}.", None, hint)
    columns = sorted({pairs[end - 1][0].place.column, *(column for row in data for column in row)})
    return Page(lines, found[2], trusted(filled({x.place: x for x in cells}, data, columns), notes))
