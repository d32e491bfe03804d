"""What a decision has led to, as far as that matters to answers that were typed ahead of it."""

from __future__ import annotations

from enum import Enum, auto

from rulelang.diagnostics import RulesError
from rulelang.interpreter import Decision, Tracer
from rulelang.interpreter.position import Position
from rulelang.interpreter.trace import events as e
from rulelang.play.secrets import has_learnt, has_seen
from rulelang.program import types as t
from rulelang.program.declarations import Program
from rulelang.values import Member, Thing, Value, things_in


class Learnt(Enum):
    NOTHING = auto()
    # The rules used a secret, and nothing came of it that the side is told of. It cannot be taken back.
    A_HINT = auto()
    # Something hidden has come into view, or has had an effect. The player must see that before going on.
    NEWS = auto()


def is_place(program: Program, value: Value) -> bool:
    return isinstance(value, Thing) and not t.is_piece(program.kinds[value.kind])


def learnt(side: Member, before: Position, tracer: Tracer, answer: Value) -> Learnt:
    """Since the side gave this answer in that position. Dice are not counted."""
    try:
        if not has_learnt(side, before, tracer):
            return Learnt.NOTHING
        if has_seen(side, before, tracer) or tracer.first_withheld is not None:
            return Learnt.NEWS
    except (RulesError, RecursionError):  # Play did not need that test, so it goes on.
        return Learnt.NEWS
    events = tracer.events[max(0, tracer.exposure.first_event - tracer.dropped) :]
    told = [x for x in events if not x.is_detail and not x.is_kept_from(side)]
    program = before.code.program
    changes = [x.new.value for x in told if isinstance(x, e.Changed)]
    has_only_moved = all(is_place(program, x) for x in changes) and changes[-1:] in ([], [answer])
    is_quiet = has_only_moved and not any(isinstance(x, e.Said | e.Created | e.Deleted) for x in told)
    return Learnt.A_HINT if is_quiet else Learnt.NEWS


def pieces_in(program: Program, decision: Decision) -> set[Thing]:
    """Those that a choice is about."""
    parts = (part.value if isinstance(part, e.Shown) else part for part in decision.prompt)
    return {thing for thing in things_in((*decision.args, *parts)) if not is_place(program, thing)}
