"""A spreadsheet's cell, whichever sort of file it came from."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

from attrs import frozen

from rulelang.diagnostics import Diagnostic, error
from rulelang.report.text import harmless
from rulelang.syntax.lexer import plain_cell

RETYPE = "Format the column as text, or start the cell with ', and type it again."
_ERROR = re.compile(r"#(NAME\?|VALUE!|REF!|DIV/0!|NUM!|NULL!|N/A|##+)|Err:5[0-9][0-9]")


class Place(NamedTuple):
    """Both count from 1."""

    row: int
    column: int

    @property
    def letters(self) -> str:
        letters, rest = "", self.column
        while rest:
            rest, digit = divmod(rest - 1, 26)
            letters = chr(ord("A") + digit) + letters
        return letters

    def __str__(self) -> str:
        return f"{self.letters}{self.row}"


@frozen
class Cell:
    file: str
    place: Place
    text: str = ""
    # What the spreadsheet made of it, such as "a date", if what was typed is lost.
    damage: str = ""
    # For a cell that is merged into another, that one.
    merged_into: Cell | None = None

    def fault(self, what: str, hint: str) -> Diagnostic:
        return Diagnostic("import", f"{self}: `{self.text}` {what}.", None, hint)

    def __str__(self) -> str:
        return f"{self.file}, cell {self.place}"


@frozen
class Range:
    first: Place
    last: Place

    def holds(self, place: Place) -> bool:
        return all(low <= at <= high for low, at, high in zip(self.first, place, self.last, strict=True))


def read_range(text: str) -> Range:
    """Raises RulesError."""
    found = re.fullmatch("([A-Z]{1,3})([0-9]{1,7}):([A-Z]{1,3})([0-9]{1,7})", text.upper().replace("$", ""))
    if not found:
        raise error("usage", f"`{text}` is not a range of cells.", None, "Give two corners, as in A3:F9.")
    rows = sorted(map(int, found.group(2, 4)))
    columns = sorted(
        sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
        for letters in found.group(1, 3)
    )
    return Range(*map(Place, rows, columns))


def text_cell(file: str, place: Place, text: str, damage: str = "") -> Cell:
    """Takes off the guards that keep a spreadsheet from reading it as a formula: '-1 and ="-1"."""
    text = plain_cell(unicodedata.normalize("NFC", text))
    if _ERROR.fullmatch(text):
        damage = "an error"
    elif guarded := re.fullmatch("""['’](.*)|="([^"]*)\"""", text):
        text = (guarded[1] or guarded[2] or "").strip()
    return Cell(file, place, harmless(text), damage)
