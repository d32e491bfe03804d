"""A spreadsheet's cell, whichever sort of file it came from."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from typing import NamedTuple

from attrs import evolve, frozen

from rulelang import limits
from rulelang.diagnostics import Diagnostic, RulesError, error
from rulelang.report.text import harmless
from rulelang.syntax.lexer import plain_cell

RETYPE = "Format the column as text, or start the cell with ', and type it again."
_CHANGED = "so the spreadsheet may have changed what was typed"
# Each language has its own words for errors, but all are capitals after a #.
_ERROR = re.compile(
    r"###+|#[¡¿]?([^\W\d][\w/ .]*[!?]|\w/\w|NV|YOK|[^\W\d][\w ]{4,})|[A-Z][a-z]{2,7} ?: ?5[0-4][0-9]"
)
# How xlsx files write a tab and the two halves of a line break.
_ESCAPED_SPACE = re.compile("_x000[9AD]_", re.IGNORECASE)
# What a spreadsheet might take for a formula, a number, a date, a truth value or an error.
_IS_AT_RISK = re.compile(r"""[-=+@#'’].*|.*[0-9].*|true|false""", re.IGNORECASE)


class Flaw(Enum):
    """Why a cell cannot be trusted: what to say of it, and a hint."""

    DATE = f"is a date, {_CHANGED}", RETYPE
    TIME = f"is a time, {_CHANGED}", RETYPE
    FORMULA = f"is a formula, {_CHANGED}", RETYPE
    ERROR = f"is an error, {_CHANGED}", RETYPE
    DAYS = "is how a spreadsheet stores a date", RETYPE
    PART_OF_A_DAY = "is how a spreadsheet stores a time", RETYPE
    FORMAT = "has a number format that may show it as something else", RETYPE
    STRUCK = "is struck out, in whole or in part", "Delete what no longer counts, or take the line off it."
    RAISED = "has a raised or lowered mark, such as a footnote's", "Delete the mark, or make it plain text."
    HIDDEN_ROW = "is in a hidden row", "Show the row if it counts, or else delete it."
    HIDDEN_COLUMN = "is in a hidden column", "Show the column if it counts, or else delete it."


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
    flaw: Flaw | None = None
    # Whether the sheet holds it as text, so that it is just what was typed.
    is_text: bool = False
    # Whether it had bars between items, which are now commas.
    is_a_list: bool = False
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

    @property
    def size(self) -> int:
        return (self.last.row - self.first.row + 1) * (self.last.column - self.first.column + 1)

    def places(self) -> Iterator[Place]:
        for row in range(self.first.row, self.last.row + 1):
            yield from (Place(row, column) for column in range(self.first.column, self.last.column + 1))


@frozen
class Sheet:
    name: str
    # Whether it is on show, and has more than one row and column.
    is_in_use: bool
    # Given what to call the sheet in messages, the cells that are not empty. It may leave out those that
    # are outside the range. Raises RulesError.
    read: Callable[[str, Range | None], list[Cell]]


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


def is_at_risk(text: str) -> bool:
    """Whether a spreadsheet may change it unless it is guarded."""
    return bool(_IS_AT_RISK.fullmatch(text))


def text_cell(file: str, place: Place, text: str, flaw: Flaw | None = None, is_text: bool = False) -> Cell:
    """Takes off the guards that keep a spreadsheet from changing it: '-1 and ="-1". 'tis needs none."""
    text = plain_cell(unicodedata.normalize("NFC", _ESCAPED_SPACE.sub(" ", text)))
    if _ERROR.fullmatch(text) and (text[0] != "#" or text == text.upper()):
        flaw = Flaw.ERROR
    elif guarded := re.fullmatch('="([^"]*)"', text):
        text, is_text = guarded[1].strip(), True
    elif text.startswith(("'", "’")) and is_at_risk(text[1:].strip()):
        text, is_text = text[1:].strip(), True
    return Cell(file, place, harmless(text), flaw, is_text)


def without_guards(cells: list[Cell]) -> list[Cell]:
    """Some programs guard every cell, whether or not it needs it."""
    filled = [cell for cell in cells if cell.text]
    marked = {cell for cell in filled if cell.text[0] == "'" and not is_at_risk(cell.text[1:])}
    if len(marked) < 2 or not all(cell in marked or is_at_risk(cell.text) for cell in filled):
        return cells
    return [evolve(cell, text=cell.text[1:].strip()) if cell in marked else cell for cell in cells]


def spread(cells: Iterable[Cell], merges: Iterable[Range]) -> list[Cell]:
    """With one for each place that a merged cell covers. Raises RulesError."""
    found = {cell.place: cell for cell in cells if cell.text}
    for merge in merges:
        if corner := found.get(merge.first):
            refuse_too_many(corner.file, merge.size + len(found), merge.last)
            found |= {x: Cell(corner.file, x, merged_into=corner) for x in merge.places() if x != merge.first}
    return list(found.values())


def refuse_too_many(file: str, count: int, last: Place) -> None:
    if count > limits.SHEET_CELLS:
        message = f"{file} has cells as far away as {last}."
        raise error("limit", message, None, "Say where the chart is, as in --range A1:F9.")


def damaged(file: str) -> RulesError:
    hint = "Open it in a spreadsheet, and save it as xlsx or CSV, with no password."
    return error("file", f"{file} is damaged, or is not a spreadsheet.", None, hint)
