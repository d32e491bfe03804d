"""How a hex map is laid out, and what is printed in each hex: 0204, B2, A0101 or 10105."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from copy import copy
from functools import lru_cache
from typing import NamedTuple

# A column and a row.
Place = tuple[int, int]
# In the axial coordinates that `hexes` describes.
Offset = tuple[int, int]
_COLUMN_SIDES = {"N": (0, -1), "NE": (1, -1), "SE": (1, 0), "S": (0, 1), "SW": (-1, 1), "NW": (-1, 0)}
_ROW_SIDES = {"NE": (-1, 1), "E": (0, 1), "SE": (1, 0), "SW": (1, -1), "W": (0, -1), "NW": (-1, 0)}
OFFSETS = tuple(_COLUMN_SIDES.values())
STAGGERS = ("odd columns low", "even columns low", "odd rows right", "even rows right")
# Letters, digits, or a map sheet's letters and then digits.
_LABEL = re.compile("(?=.)([A-Z]{0,3})([0-9]{0,3})")


class Stagger(NamedTuple):
    """Which columns sit half a hex lower, or which rows half a hex to the right."""

    is_odd: bool
    in_rows: bool

    @staticmethod
    def of(words: str) -> Stagger:
        return Stagger(words.startswith("odd"), "rows" in words)

    def __str__(self) -> str:
        return STAGGERS[2 * self.in_rows + (not self.is_odd)]

    @property
    def sides(self) -> dict[str, Offset]:
        """Clockwise from north."""
        return _ROW_SIDES if self.in_rows else _COLUMN_SIDES

    def axial(self, place: Place) -> Offset:
        file, along = place[::-1] if self.in_rows else place
        return file, along - self._rise(file)

    def beside(self, place: Place, side: str) -> Place:
        (file, slant), (x, y) = self.axial(place), self.sides[side]
        along = slant + y + self._rise(file + x)
        return (along, file + x) if self.in_rows else (file + x, along)

    def _rise(self, file: int) -> int:
        return (file + (not self.is_odd)) // 2


def is_label(text: str) -> bool:
    """Whether a picture can head a column or a row with it."""
    return bool(_LABEL.fullmatch(text))


@lru_cache(maxsize=4096)
def _split(label: str) -> tuple[str, str]:
    letters = label.rstrip("0123456789")
    return letters, label[len(letters) :]


class Labels:
    """Those of the columns, or of the rows, each with its number counted across the whole map."""

    def __init__(self, written: Iterable[str]) -> None:
        parts = [_split(label) for label in written if is_label(label)]
        self.is_lettered = bool(parts) and not any(digits for _, digits in parts)
        self._width = max(2, min((len(digits) for _, digits in parts), default=2))
        self.by_number = _lettered(parts) if self.is_lettered else self._numbered(parts)
        self._numbers = {label: number for number, label in self.by_number.items()}

    def _numbered(self, parts: list[tuple[str, str]]) -> dict[int, str]:
        """Sheets stand side by side in the order that they are drawn. Without sheets, a number is itself."""
        sheets: dict[str, list[int]] = {}
        for letters, digits in parts:
            sheets.setdefault(letters, []).append(int(digits or 0))
        if set(sheets) <= {""}:
            return {x: f"{x:0{self._width}}" for x in range(max([99, *sheets.get("", [])]) + 1)}
        found: dict[int, str] = {}
        for letters, numbers in sheets.items():
            shift = max(found) + 1 - min(numbers) if found else 0
            found |= {
                x + shift: f"{letters}{x:0{self._width}}" for x in range(min(numbers), max(numbers) + 1)
            }
        return found

    def in_full(self, label: str) -> str:
        letters, digits = _split(label)
        return f"{letters}{int(digits):0{self._width}}" if digits else letters

    def number_of(self, label: str) -> int | None:
        return self._numbers.get(self.in_full(label)) if is_label(label) else None


def _lettered(parts: list[tuple[str, str]]) -> dict[int, str]:
    """They count on from the first, since maps skip I or O, and go on from Z to AA and either AB or BB."""
    letters = sorted({text for text, _ in parts}, key=lambda text: (len(text), text))
    first = 26 * (len(letters[0]) - 1) + ord(letters[0][-1]) - ord("A") + 1
    return dict(enumerate(letters, first))


class Numbering:
    """A hex's name has any letters first, then the digits of its column and of its row."""

    def __init__(self, stagger: Stagger, columns: Iterable[str], rows: Iterable[str]) -> None:
        self.stagger, self.columns, self.rows = stagger, Labels(columns), Labels(rows)
        self._places: dict[str, Place | None] = {}

    def restaggered(self, stagger: Stagger) -> Numbering:
        other = copy(self)
        other.stagger = stagger
        return other

    def name(self, column: str, row: str) -> str:
        """Of the hex under these two labels."""
        (a, across), (b, down) = _split(self.columns.in_full(column)), _split(self.rows.in_full(row))
        if across and down:
            return a + b + across + down
        return f"{a}{b}{int(across or down)}" if across or down else a + b

    def name_at(self, place: Place) -> str | None:
        """That which a hex there has, or would have."""
        column, row = self.columns.by_number.get(place[0]), self.rows.by_number.get(place[1])
        return self.name(column, row) if column and row else None

    def picture(self, hexes: Iterable[str], values: Mapping[str, str]) -> list[list[str]]:
        """A grid that takes in these hexes, with labels along the top and down the side."""
        across, down = zip(*filter(None, map(self.place_of, hexes)), strict=True)
        columns = [self.columns.by_number[x] for x in range(min(across), max(across) + 1)]
        rows = [self.rows.by_number[y] for y in range(min(down), max(down) + 1)]
        return [["", *columns], *([y, *(values.get(self.name(x, y), "") for x in columns)] for y in rows)]

    def place_of(self, name: str) -> Place | None:
        """None unless it is a hex's name as this map prints them. The hex need not be there."""
        if name not in self._places:
            self._places[name] = self._read(name)
        return self._places[name]

    def _read(self, name: str) -> Place | None:
        if not re.fullmatch("[A-Z]{0,6}[0-9]{1,6}", name):
            return None
        letters, digits = _split(name)
        for i in range(len(letters) + 1):
            for j in sorted(range(len(digits) + 1), key=lambda j: j != 2):  # The commonest comes first.
                labels = letters[:i] + digits[:j], letters[i:] + digits[j:]
                column, row = self.columns.number_of(labels[0]), self.rows.number_of(labels[1])
                if column is not None and row is not None and self.name(*labels) == name:
                    return column, row
        return None

    def around(self, name: str) -> dict[str, str]:
        """By side, the names that the hexes round it have, or would have."""
        place = self.place_of(name)
        names = {side: self.name_at(self.stagger.beside(place, side)) for side in self.stagger.sides if place}
        return {side: other for side, other in names.items() if other}

    def rectangle(self, a: str, b: str) -> list[str] | None:
        """With these at opposite corners. None unless both are names of hexes."""
        if not ((one := self.place_of(a)) and (other := self.place_of(b))):
            return None
        (left, right), (top, bottom) = sorted((one[0], other[0])), sorted((one[1], other[1]))
        places = ((column, row) for column in range(left, right + 1) for row in range(top, bottom + 1))
        return [name for name in map(self.name_at, places) if name]
