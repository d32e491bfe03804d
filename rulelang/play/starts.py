"""Where a question or a game starts, if not from the rosters."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from attrs import evolve, frozen

from rulelang.check.layout_values import Finder
from rulelang.check.layouts import make_room_for, read_layout
from rulelang.check.queries import reanalyse
from rulelang.diagnostics import Source, Span, error, suggest_or_list
from rulelang.interpreter import Code
from rulelang.interpreter.arranging import arranged, rearranged
from rulelang.interpreter.position import Position
from rulelang.play.answers import own_names
from rulelang.play.names import Names
from rulelang.play.taking_up import as_set_up
from rulelang.program import Program
from rulelang.program.layout import Layout, Others
from rulelang.spelling import folded
from rulelang.values import Member, Value

EDITS = "--put"


@frozen
class Start:
    """Plain data, which suits any version of a book."""

    text: str = ""
    # What messages call it.
    name: str = "position"
    # More lines, such as `alpha = yard`, which are applied afterwards.
    edits: str = ""
    # Whether it was written for other rules, so that what these lack is to be left out.
    is_lenient: bool = False

    def __bool__(self) -> bool:
        return bool(self.text or self.edits)

    def for_a_game(self) -> Start:
        """Edits alone are made once the game is set up, since the set-up would undo them."""
        return evolve(self, text=f"others: {Others.SET_UP.value}\n") if self.edits and not self.text else self


ROSTERS = Start()


@frozen
class Opening:
    """A start, as one version of the rules reads it."""

    # Its `stages` and `side` are those that hold after the edits.
    layout: Layout
    edits: Layout | None

    def position(self, code: Code) -> Position:
        """`code` must have been made after this was. Raises RulesError."""
        position = code.start
        if self.layout.others is Others.SET_UP and code.program.game:
            position = as_set_up(code, code.program.game)
        if not self.edits:
            return arranged(code, position, self.layout)
        return arranged(code, rearranged(code, position, self.layout), self.edits)

    @property
    def heading(self) -> Layout:
        """The layout, with the turn, phase and side that the edits leave."""
        layout, edits = self.layout, self.edits
        if not edits:
            return layout
        cells = layout.cells | edits.cells
        return evolve(
            layout, stages=edits.stages or layout.stages, side=edits.side or layout.side, cells=cells
        )


class Beginning(NamedTuple):
    """What a game needs to start from a position."""

    state: Position
    layout: Layout


def side_named(program: Program, name: str) -> Member:
    """Raises RulesError."""
    sides = program.sides.members
    found = [
        side for id, side in sides.items() if folded(name) in (folded(id), folded(program.words.proper(id)))
    ]
    if name not in sides and not found:
        raise error("usage", f"There is no side called `{name}`.", None, suggest_or_list(name, sides))
    return sides.get(name) or found[0]


def _finder(program: Program) -> Finder:
    @cache
    def names() -> Names:
        return own_names(Code(program).start.afresh())

    def find(word: str, values: Iterable[Value]) -> list[Value]:
        return names().matching(word, values)

    return find


def read_edits(program: Program, text: str, base: Layout | None = None, is_lenient: bool = False) -> Layout:
    """It makes no room for them. Raises RulesError."""
    span, handles = Span(Source(EDITS, text), 1, 1), base.handles if base else {}
    return read_layout(program, text, span, _finder(program), handles, is_lenient)


def read_start(program: Program, start: Start, later_edits: Iterable[str] = ()) -> Opening:
    """This may change the program's effects, so make its `Code` afterwards. Raises RulesError."""
    span = Span(Source(start.name, start.text), 1, 1)
    layout = read_layout(program, start.text, span, _finder(program), is_lenient=start.is_lenient)
    edits = read_edits(program, start.edits, layout) if start.edits else None
    layouts = [layout, *([edits] if edits else []), *(read_edits(program, text) for text in later_edits)]
    if any([make_room_for(program, each) for each in layouts]):  # noqa: C419 (each has work to do)
        reanalyse(program)
    return Opening(layout, edits)


def code_for(program: Program, start: Start, later_edits: Sequence[str] = ()) -> Code:
    """With room for whatever these change. Raises RulesError."""
    if program.loads and (start or later_edits):
        read_start(program, start, later_edits)
    return Code(program)


def begin(code: Code, start: Start) -> Beginning | None:
    """`code` must be from `code_for`. Raises RulesError."""
    if not start:
        return None
    opening = read_start(code.program, start)
    if opening.heading.has_gaps:
        hint = "Put a value in place of each `?`, or write the position without --side."
        raise error(
            "position", "A game cannot go on from a position that has gaps.", opening.layout.span, hint
        )
    return Beginning(opening.position(code), opening.heading)
