"""The squares of a chart or a roster."""

from __future__ import annotations

from attrs import define

_LONGEST_UNBROKEN, _LONGEST_NARROW = 9, 40


@define
class Square:
    text: str
    is_key: bool
    is_doubtful: bool
    # Which of the chart's lines of odds it lies on.
    line: int | None = None
    is_changed: bool = False
    was: str | None = None
    # What the desk calls it, if it can be corrected there.
    key: str = ""

    @property
    def may_wrap(self) -> bool:
        return len(self.text) > _LONGEST_UNBROKEN

    @property
    def needs_room(self) -> bool:
        return len(self.text) > _LONGEST_NARROW


def least_width(rows: list[list[Square]]) -> int:
    """In letters, with every long cell wrapped. A wide grid is set in smaller type."""

    def width(square: Square) -> int:
        return max(map(len, square.text.split()), default=0) if square.may_wrap else len(square.text)

    return sum(2 + max(map(width, column)) for column in zip(*rows, strict=True))
