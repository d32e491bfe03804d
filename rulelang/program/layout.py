"""A position that has been read against a book: what is to be changed, as plain data."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from attrs import Factory, define

from rulelang.diagnostics import Span
from rulelang.program import types as t
from rulelang.program.declarations import Program, Routine, Store
from rulelang.program.words import TURN
from rulelang.values import Member, Thing, Value

# The value of a cell that the position does not give.
UNTOLD = Member("?", -1)
Cell = tuple[Store, Value]


class Others(Enum):
    """What becomes of all that a position does not mention."""

    ROSTERS = "as in the rosters"
    SET_UP = "as set up"
    ABSENT = "absent"


class Stage(NamedTuple):
    """A phase that is running, and what it was called for, as far as that is known."""

    phase: Routine
    side: Member | None = None
    # Its other arguments that are numbers or members.
    values: tuple[Member | int, ...] = ()


class Temporary(NamedTuple):
    """A value that a cell is to get `after this` phase, or `during next`."""

    is_next: bool
    phase: Routine
    store: Store
    key: Value
    value: Value


@define(eq=False)
class Layout:
    span: Span
    others: Others = Others.ROSTERS
    # Outermost first. Any but the last may be left out.
    stages: list[Stage] = Factory(list)
    side: Member | None = None
    # Whether the book's procedures place the pieces, and so do its bookkeeping.
    uses_placing: bool = True
    # The things that have a row, and so exist.
    rows: dict[Thing, Span] = Factory(dict)
    # None takes a piece off the map.
    places: dict[Thing, tuple[Value, Span]] = Factory(dict)
    cells: dict[Cell, Value] = Factory(dict)
    # The variables with keys, of which no cell is given.
    untold: list[Store] = Factory(list)
    deleted: list[Thing] = Factory(list)
    temporaries: list[Temporary] = Factory(list)
    # What the position calls each thing whose name it does not know. Which thing that is, is arbitrary.
    handles: dict[Thing, str] = Factory(dict)
    # The lines that name what this version of the book lacks, if they were to be left out.
    left_out: list[Span] = Factory(list)

    @property
    def has_gaps(self) -> bool:
        return bool(self.untold or self.handles) or any(x is UNTOLD for x in self.cells.values())


def place_field(program: Program, kind: t.Kind) -> Store | None:
    """`at`, or else the first field that holds a place of the map, or with no map, any other thing."""
    if kind is program.map:
        return None

    def is_a_place(type: t.Type) -> bool:
        return type is program.map if program.map else isinstance(type, t.Kind) and type is not kind

    others = (x for x in kind.fields.values() if x.type and is_a_place(t.required(x.type)))
    return kind.fields.get("at") or next(others, None)


def turn_counter(program: Program) -> Store | None:
    """The variable `turn`, or else the one that the book's summary has for its turns."""
    named = (path for path, entry in program.words.entries.items() if entry.summary == TURN)
    found = (program.symbols.get(name) for name in ("turn", *named))
    return next((x for x in found if isinstance(x, Store) and not x.keys), None)
