"""Why a machine has stopped."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

from rulelang.program.declarations import Action, Question, Routine
from rulelang.values import Member, Value

# Makes a named tuple from all its fields, in a third of the time that its own constructor takes.
made = tuple.__new__

PASS = Member("pass", -1)
DONE = Member("done", -1)


class Roll(NamedTuple):
    """Answer with a tuple of `count` faces."""

    count: int  # type: ignore[assignment]
    sides: int
    question: Question
    # How many faces are added up into each value: two for 2d6. None for d66, which adds none.
    summed: int | None = 1
    # Whether the order of those values can matter.
    is_ordered: bool = True


class Draw(NamedTuple):
    """Answer with one of the options. One that is there twice is twice as likely."""

    options: tuple[Value, ...]
    question: Question


class Decision(NamedTuple):
    """Answer with one of the options, which may include PASS or DONE."""

    side: Member
    options: tuple[Value, ...]
    question: Question
    # "choice" is `choose` or `confirm`. An offer asks for an "action", then each "pick" of it.
    sort: Literal["choice", "action", "pick"]
    # In pieces: values, which a tracer makes `Shown`.
    prompt: tuple[Value, ...] = ()
    # For a pick, the actor and the picks so far; for a choice, what its tactics may see.
    args: tuple[Value, ...] = ()
    action: Action | None = None
    # The members so far, if a group is being picked one at a time.
    group: tuple[Value, ...] | None = None

    @property
    def bot_options(self) -> tuple[Value, ...]:
        if self.sort != "action":
            return self.options
        return tuple([option for option in self.options if option is PASS or not option.is_for_humans])


class Queue(NamedTuple):
    """An example's `dice`, `answer`, `position` or `play()`. Answer with None."""

    sort: Literal["dice", "answers", "position", "play"]
    values: tuple[Value, ...]
    # For each answer, the name of the question that it is for, or None.
    names: tuple[str | None, ...]
    question: Question


class Summary(NamedTuple):
    """Only in code that is rewritten for exact odds: a call of a procedure that does nothing but roll.
    Answer with a tuple of one value that it could give, or with None to have it run."""

    routine: Routine
    args: tuple[Value, ...]
    question: Question


class Ending(NamedTuple):
    label: str
    winner: Member | None


class Finished(NamedTuple):
    """The routine has returned a value, or the game has ended."""

    value: Value
    ending: Ending | None = None


Request: TypeAlias = Roll | Draw | Decision | Queue | Summary | Finished
