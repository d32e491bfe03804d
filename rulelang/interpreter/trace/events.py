"""What a tracer records. An event holds facts, and who may know them. `report.events` words it."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec import Struct, field

from rulelang.citations import UNSTAMPED, Origin
from rulelang.interpreter.requests import Ending
from rulelang.program.charts import Cell, Chart
from rulelang.program.declarations import Clause, Function, Question, Routine, Store
from rulelang.values import Member, Value


class Secret(Struct, eq=False):
    """A die, draw or decision. It may become hidden later, when it is stored in a hidden cell."""

    value: Value
    # The side that decided.
    owner: Member | None
    hidden_from: set[Member] = field(default_factory=set)
    # Inside a `secretly` block that is still open.
    is_sealed: bool = False
    is_revealed: bool = False

    def is_hidden_from(self, side: Member) -> bool:
        return (
            side is not self.owner and not self.is_revealed and (self.is_sealed or side in self.hidden_from)
        )


class Shown(Struct, eq=False):
    """A value, and its printed form for each reader. What a thing is called, and whether it can be seen,
    depend on the position, so they are settled as the event happens."""

    value: Value
    in_full: str
    # For each side that is watching; None if it may not see it.
    by_side: Mapping[Member, str | None] = {}
    secrets: tuple[Secret, ...] = ()

    def __str__(self) -> str:
        return self.in_full

    def to(self, side: Member | None) -> str | None:
        if side is None:
            return self.in_full
        return None if any(secret.is_hidden_from(side) for secret in self.secrets) else self.by_side[side]


class Event(Struct, kw_only=True, eq=False):
    # The tracer fills these in.
    origin: Origin = UNSTAMPED
    # How many routines and totals it stands under.
    depth: int = 0
    # The sides that are not told of it at all.
    kept_from: frozenset[Member] = frozenset()
    # Nor is a side told of it while it may not see one of these.
    rests_on: tuple[Shown, ...] = ()
    # Whether it is the book's machinery, which an ordinary log leaves out.
    is_detail: bool = False

    def is_kept_from(self, side: Member | None) -> bool:
        return side in self.kept_from or any(value.to(side) is None for value in self.rests_on)


class Began(Event):
    """A phase, action, procedure, event or trigger. An action's first value is its actor."""

    routine: Routine
    args: tuple[Shown, ...]
    # What the loop that it was called from had got to.
    item: Shown | None = None


class Rolled(Event):
    question: Question
    count: int
    sides: int
    faces: tuple[int, ...]
    # A list, for a pool.
    result: Shown
    # What the loop round it had got to.
    item: Shown | None


class Drew(Event):
    question: Question
    result: Shown


class Chose(Event):
    question: Question
    side: Member
    prompt: tuple[Shown, ...]
    answer: Shown
    # Whether there was nothing else to choose. Other sides may not know that.
    was_forced: bool


class Passed(Event):
    side: Member


class Said(Event):
    pieces: tuple[Shown, ...]


class Changed(Event):
    store: Store
    key: Shown
    old: Shown
    new: Shown
    # ("this" or "next", phase) if the value is temporary.
    during: tuple[str, Routine] | None
    # Only for a report: each of several keys, and what a list has gained and lost.
    keys: tuple[Shown, ...] = ()
    gained: Shown | None = None
    lost: Shown | None = None


class Created(Event):
    thing: Shown
    model: Shown | None
    fields: dict[Store, Shown]


class Deleted(Event):
    thing: Shown


class LookedUp(Event):
    chart: Chart
    cell: Cell
    result: Shown
    # Only for a report: the key that was given for each axis.
    keys: tuple[Shown, ...] = ()


class FoundColumn(Event):
    """Only for a report, which shows the column that a shift starts from."""

    chart: Chart
    key: Shown
    column: Member


class Totalled(Event):
    """It comes before the events of its clauses."""

    function: Function
    start: Shown
    total: Shown
    # Whether it only adds modifiers up from 0.
    is_sum: bool
    # The piece, place or side that it is for.
    subject: Shown | None
    # Whether it is one of many, as in a sum over units.
    is_surveyed: bool


class Applied(Event):
    """A modifier, with its amount; or a `forbid` or `allow`."""

    clause: Clause
    amount: Shown | None


class ReliedOn(Event):
    """Something has run that is amended or is a ruling, and that has no event of its own."""


class Ended(Event):
    ending: Ending


def began(event: Event, *sorts: str) -> bool:
    """Whether it is the start of a routine of one of these sorts."""
    return isinstance(event, Began) and event.routine.sort in sorts
