"""One difference between two versions."""

from __future__ import annotations

from fractions import Fraction
from typing import Literal

from attrs import Factory, define, frozen

from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.parts import Part
from rulelang.citations import Origin, Rule
from rulelang.program import ir
from rulelang.program.charts import Cell
from rulelang.values import Value

Kind = Literal["added", "removed", "changed", "renamed", "moved"]

# How the path of a change ends if it is to stand-ins and rulings, if it is only to which tactics score a
# decision, and if all that is known is the declaration that it is in.
MARKS, TACTICS, UNPLACED = " (marks)", " (tactics)", " (somewhere)"
# Likewise, if it is to a row of a `words` grid or to a `why`.
WORDS = " (words)"


@frozen
class ColumnOdds:
    # Such as "unmodified, men 1..2".
    label: str
    # Each result whose chance differs: before and after.
    shifts: dict[str, tuple[Fraction, Fraction]]
    # The modifier that the dice need, and which axis they are not on, if there is another.
    modifier: int = 0
    other_axis: int | None = None


@define(eq=False)
class Change:
    kind: Kind
    path: str
    old: str | None
    new: str | None
    affects_play: bool
    # Where it comes from in the old version and the new; None in one that lacks it.
    origins: tuple[Origin | None, Origin | None]
    # The parts of the two versions that it is in.
    parts: tuple[Part, ...] = ()
    # The checked code that differs, of both versions, and the things and members that it is about.
    code: tuple[ir.Node, ...] = ()
    subjects: tuple[object, ...] = ()
    # The cells of a table that it is about, of both versions.
    cells: tuple[Cell, ...] = ()
    # The printed keys of those cells, or of their row.
    keys: tuple[str, ...] = ()
    # For a roster or a variable's start, the value in each version.
    values: tuple[Value, Value] | None = None
    layers: list[str] = Factory(list)
    # The declarations that use it, nearest first.
    reaches: list[Part] = Factory(list)
    odds: ColumnOdds | None = None
    # The rule in which the amendment that made it stands, if any.
    made_by: Rule | None = None
    # If it shows only in another version of the two books, the ending that names it, such as "+night".
    only_in: str | None = None
    # The two books in that version.
    found_in: Matching | None = None

    @property
    def home(self) -> Rule | None:
        """The rule that has what changed."""
        origin = self.origins[1] or self.origins[0]
        return (origin.rule if origin else None) or (self.parts[-1].origin.rule if self.parts else None)

    @property
    def filed_under(self) -> Rule | None:
        return self.made_by or self.home

    @property
    def rule(self) -> str:
        return self.filed_under.number if self.filed_under else ""

    @property
    def amends_rule(self) -> str:
        """The number of the rule that has what changed, if another rule changed it."""
        return self.home.number if self.home and self.home.number != self.rule else ""
