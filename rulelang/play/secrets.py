"""Whether play has touched something that a side may not see. That stops `undo`, and censors an error.

A side learns from more than the values that it is shown. A move that sets off no mine tells where
the mines are not, and a list of options tells what it was made from. So the question here is never
what came of a secret, but only whether the rules used one. That can refuse too much. In return, the
verdict rests on what the side can see, so it gives nothing away itself.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from rulelang.diagnostics import Diagnostic, RulesError, Span
from rulelang.interpreter import Tracer, veil
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.position import Position
from rulelang.interpreter.trace.events import Secret
from rulelang.interpreter.veil import has_hides
from rulelang.program.declarations import Function
from rulelang.values import Member, Thing, things_in

_IN_FULL = "The `in_full` of this error has it all."


class SecretError(RulesError):
    """Stands for an error that could give a secret away. `in_full` is that error."""

    def __init__(self, in_full: RulesError, hint: str = _IN_FULL, span: Span | None = None) -> None:
        what = "which" if span else "which, or where,"
        message = f"The rules have hit an error or a limit. Saying {what} could give away a secret."
        super().__init__(Diagnostic("run", message, span, hint))
        self.in_full = in_full


def fit_to_tell(failure: RulesError, tracer: Tracer | None) -> RulesError:
    """The error as the tracer's sides may be told it. If it is withheld, so is the log that led to it."""
    if not (tracer and tracer.sides and _could_tell(failure, tracer)):
        return failure
    if tracer.first_withheld is None or tracer.first_withheld > tracer.exposure.first_event:
        tracer.first_withheld = tracer.exposure.first_event
    return SecretError(failure)


@contextmanager
def discreetly(tracer: Tracer) -> Iterator[None]:
    """For taking a side's view, which runs the book's hides and descriptions."""
    try:
        yield
    except (RulesError, RecursionError) as failure:
        told = fit_to_tell(tracer.position.code.locate(failure, None), tracer)
        if isinstance(told, SecretError):  # Bots take no view, so their game would not show the place.
            hint = "It came up while working out what a side can see. Look at this `hide` or `shown`."
            told = SecretError(told.in_full, hint, told.in_full.diagnostics[0].span)
        raise told from None


def _could_tell(failure: RulesError, tracer: Tracer) -> bool:
    position = tracer.position.afresh()
    program = position.code.program
    tests = [watch.holding for watch in program.watches]
    tests += program.invariants if position.checks_invariants else []
    try:
        _open_to(tracer.sides[0], position)
        return tracer.exposure.has_been_private or any(
            _has_used(tracer, position, side)
            or _needs_a_secret(tests, position, side)
            or _names_a_secret(failure, position, side)
            for side in tracer.sides
        )
    except (RulesError, RecursionError):  # The error may be in a `hide`, which can read anything.
        return True


def _names_a_secret(failure: RulesError, position: Position, side: Member) -> bool:
    """Whether it calls a thing by a name that the side does not know."""
    text = " ".join(f"{d.message} {d.hint or ''}" for d in failure.diagnostics)
    return any(
        _is_secret(thing, position, side) and re.search(rf"(?<!\w){re.escape(thing.name)}(?!\w)", text)
        for kind in position.code.program.kinds.values()
        for thing in (kind.things if kind.hides else ())
    )


def has_seen(side: Member, before: Position, tracer: Tracer) -> bool:
    """Whether something has come into the side's view that was hidden in the position where it decided."""
    was_open = (cause for cause, viewer in tracer.exposure.open if viewer is side)
    causes = (*was_open, *_open_to(side, tracer.position.afresh()))
    return tracer.exposure.has_unsealed or any(_is_secret(cause, before, side) for cause in causes)


def has_learnt(side: Member, before: Position, tracer: Tracer) -> bool:
    """Whether the side may know more than in the position where it last decided. Dice are not counted."""
    if _has_used(tracer, before, side) or has_seen(side, before, tracer):
        return True
    now = tracer.position.afresh()
    # A `when` is not traced unless it fires, and its not firing tells something too.
    retested = (
        watch.holding
        for watch in now.code.program.watches
        if any(before.cells[store.index] != now.cells[store.index] for store in watch.holding.reads)
    )
    return _needs_a_secret(retested, now, side)


def has_secrets(tracer: Tracer) -> bool:
    """Whether one side's decision, or its view, may rest on something that another cannot see."""
    return tracer.exposure.has_been_private or has_hides(tracer.position.code.program)


def _has_used(tracer: Tracer, position: Position, side: Member) -> bool:
    """A bot's decision counts, since it goes by what the bot's own side sees."""
    if tracer.exposure.deciders and has_secrets(tracer):
        return True
    return any(_is_secret(cause, position, side) for cause in tracer.exposure.used | tracer.taint)


def _is_secret(cause: object, position: Position, side: Member) -> bool:
    """A thing that was made after this position is no secret in it."""
    if isinstance(cause, Secret):
        return cause.is_hidden_from(side)
    kinds = position.code.program.kinds
    if isinstance(cause, Thing):
        return position.has(kinds[cause.kind], cause) and bool(veil.hides_name(position, cause, side))
    assert isinstance(cause, tuple)
    store, key = cause
    if not all(position.has(kinds[thing.kind], thing) for thing in things_in(key)):
        return False
    return bool(
        position.secretly_changed_by(store, key) - {side} or veil.hides_cell(position, store, key, side)
    )


def _open_to(side: Member, position: Position) -> list[object]:
    """The cells and names that a `hide` may cover, and that the side can see."""
    program = position.code.program
    cells = [(store, key) for store in program.stores if store.hides for key in position.keys_of(store)]
    things = [thing for kind in program.kinds.values() if kind.hides for thing in position.living(kind)]
    return [cause for cause in (*cells, *things) if not _is_secret(cause, position, side)]


def _needs_a_secret(tests: Iterable[Function], position: Position, side: Member) -> bool:
    runs = (position.code.function(test, Mode.VEILED) for test in tests if test.may_read_hidden)
    return not all(veil.visible(position.cells, side, partial(run, position.cells)) for run in runs)
