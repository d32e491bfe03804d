"""Where a declaration comes from: its rule, its layer, and what the editor marked on it."""

from __future__ import annotations

import re
from typing import Any, Literal

from attrs import define, frozen
from msgspec import Struct

from rulelang.diagnostics import Span


@define(eq=False)
class Rule:
    """A numbered rule. Its number is a citation, not an identity: a layer may renumber it."""

    number: str
    title: str
    span: Span
    layer: str | None = None
    declarations: int = 0

    @property
    def as_written(self) -> str:
        """Its number as an amendment gives it. One such as 7.5(a) needs quotes."""
        is_plain = self.number.replace(".", "").replace("_", "").isalnum()
        return self.number if is_plain else '"' + re.sub(r'(["\\])', r"\\\1", self.number) + '"'


@frozen
class Mark:
    """Something that a result may rest on, and that the publisher did not print."""

    sort: Literal["standin", "ruling", "doubtful"]
    # A ruling's own name; otherwise what is marked, once that is known.
    name: str
    why: str
    rule: Rule | None = None
    # What a stand-in is, such as "roster" or "table".
    what: str = ""


class Origin(Struct, frozen=True, eq=False):
    rule: Rule | None = None
    # Such as "erratum misprint"; None in the book as printed.
    layer: str | None = None
    marks: tuple[Mark, ...] = ()
    # The amendments that have changed it since, oldest first.
    amended: tuple[Origin, ...] = ()
    # What it is the origin of, such as "const last_turn", once that is known.
    subject: str = ""

    def __reduce__(self) -> Any:
        """There is only one UNSTAMPED, in a cached program too."""
        if self is UNSTAMPED:
            return "UNSTAMPED"
        return Origin, (self.rule, self.layer, self.marks, self.amended, self.subject)

    @property
    def number(self) -> str:
        return self.rule.number if self.rule else ""

    @property
    def layers(self) -> list[str]:
        return list(dict.fromkeys(o.layer for o in (self, *self.amended) if o.layer))

    @property
    def is_doubtful(self) -> bool:
        return any(mark.sort == "doubtful" for mark in self.marks)

    @property
    def is_standin(self) -> bool:
        return any(mark.sort == "standin" for mark in self.all_marks)

    @property
    def all_marks(self) -> list[Mark]:
        return [mark for origin in (self, *self.amended) for mark in origin.marks]


UNSTAMPED = Origin()


def is_numbered(number: str) -> bool:
    """A rule may go by a word instead, as those of a library do."""
    return any(sign.isdigit() for sign in number)


def natural(text: str) -> list[str]:
    """A sort key under which 7.9 comes before 7.10."""
    return [part.zfill(9) if part.isdigit() else part for part in re.split("([0-9]+)", text)]
