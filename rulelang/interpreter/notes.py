"""The lines of an explanation or a log, before any reader's view is taken of them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from attrs import Factory, define

from rulelang.citations import Origin
from rulelang.values import Member, Value

Sort = Literal[
    "phase", "action", "call", "trigger", "roll", "decision", "total", "clause", "look-up",
    "change", "say", "citation", "end",
]  # fmt: skip
# A line of these sorts is only its values, so it is dropped if one is hidden.
_ALL_OR_NOTHING = ("roll", "decision", "total", "clause", "look-up", "call", "citation")


@define(eq=False)
class Source:
    """A die, draw or decision. It may turn out to be a secret only when it is stored in one."""

    value: Value
    # The side that decided.
    owner: Member | None
    hidden_from: set[Member] = Factory(set)
    # Inside a `secretly` block that is still open.
    is_sealed: bool = False
    is_revealed: bool = False

    def is_hidden_from(self, side: Member) -> bool:
        return (
            side is not self.owner and not self.is_revealed and (self.is_sealed or side in self.hidden_from)
        )


@define(eq=False)
class Piece:
    """A value in a line."""

    text: str
    # What each watching side is told instead; None if nothing.
    seen: Mapping[Member, str | None]
    sources: tuple[Source, ...] = ()

    def __str__(self) -> str:
        return self.text

    def told(self, side: Member | None) -> str | None:
        if side is None:
            return self.text
        return None if any(source.is_hidden_from(side) for source in self.sources) else self.seen[side]


@define
class Note:
    sort: Sort
    origin: Origin
    depth: int
    parts: tuple[str | Piece, ...]
    # The sides that are not told of it at all.
    kept_from: frozenset[Member] = frozenset()
    # Whether it is the book's machinery, which an ordinary log leaves out.
    is_detail: bool = False
    # Words for the brackets after it, besides its layers and rulings.
    remarks: tuple[str, ...] = ()

    def text(self, side: Member | None = None) -> str | None:
        """The line as a side is shown it, or None. Without a side, the whole truth."""
        parts = [part if isinstance(part, str) else part.told(side) for part in self.parts]
        if side in self.kept_from or (None in parts and self.sort in _ALL_OR_NOTHING):
            return None
        return "".join("?" if part is None else part for part in parts)
