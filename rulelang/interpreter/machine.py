"""The one loop that plays, explains and tests."""

from __future__ import annotations

from typing import Any, NamedTuple

from rulelang import limits
from rulelang.check.program import OUTCOME, PAUSED, PHASES, SECRECY, Routine
from rulelang.diagnostics import RulesError, Span, error
from rulelang.interpreter.code import Code, too_deep
from rulelang.interpreter.position import STEP
from rulelang.interpreter.requests import (
    ASK,
    CALL,
    JUMP,
    RETURN,
    Block,
    Decision,
    Draw,
    Ending,
    Finished,
    Request,
    Roll,
    made,
)
from rulelang.interpreter.runtime import ENDED
from rulelang.interpreter.tracer import PER_LINE, Tracer
from rulelang.values import Value, show

_PER_JUMP, _FULL_TANK = STEP // 2, limits.STEPS * STEP
_PER_OPTION = 2 * STEP
_FUEL_FOR_A_GAME = limits.GAME_STEPS * STEP


class Frame(NamedTuple):
    """Where to go on. Frames never change, so copies of a machine share them."""

    block: Block
    locals: tuple[Value, ...]
    parent: Any
    depth: int


def _outermost(frame: Any) -> Frame:
    while frame[2] is not None:
        frame = frame[2]
    return Frame(*frame)


def _not_an_option(value: Value) -> ValueError:
    return ValueError(f"{show(value)} is not among the options")


def _endless(after: str, decision: Decision) -> RulesError:
    message = f"This game has not ended after {after}."
    hint = "Look for a missing `end`, or an action that stays legal however often it is taken."
    return error("limit", message, decision.question.span, hint)


class Machine:
    """Runs a routine until it needs something from outside: `request` says what.

    Making one and answering it raise RulesError if the rules hit an error or a limit. The machine
    is then spent.
    """

    def __init__(
        self, code: Code, routine: Routine, tracer: Tracer | None = None, checks_invariants: bool = False
    ) -> None:
        self.code = code
        self.position = code.start.copy()
        self.position.checks_invariants = checks_invariants
        self.decisions = self._fuel_used = 0
        if tracer:
            tracer.attach(self.position)
        self.call(routine)

    def call(self, routine: Routine, args: tuple[Value, ...] = ()) -> None:
        """Drop what was running, and start a routine in the position as it now is."""
        self.routine = routine
        if self.tracer:
            self.tracer.pass_on(*[frozenset()] * len(args))
        self.resume(Frame(self.code.routine(routine, self.position.mode), args, None, 0), None)

    def resume(self, frame: Frame, value: Value) -> None:
        """Go on from a frame, trusting that the position and the value suit it."""
        self.frame, self.position.firings = frame, 0
        self.request: Request = self._run(value)

    def pause(self, waiting_for: str) -> None:
        """Leave the game that an example is playing, and go on with the example."""
        self.position.put(self.code.program.stores[PAUSED], None, waiting_for)
        self.resume(_outermost(self.frame), ENDED)

    @property
    def tracer(self) -> Tracer | None:
        return self.position.tracer

    @property
    def has_ended(self) -> bool:
        return self.position.cells[OUTCOME][0] is not None

    def copy(self) -> Machine:
        other = object.__new__(Machine)
        other.__dict__.update(self.__dict__)
        other.position = self.position.copy()
        if self.tracer:
            self.tracer.copy_to(other.position)
        return other

    def answer(self, value: Value) -> None:
        """Raises ValueError, and changes nothing, if the value does not answer the request."""
        request, position = self.request, self.position
        if type(request) is Decision:
            if value not in (options := request.options):
                raise _not_an_option(value)
            self.decisions += 1
            self._fuel_used += _FULL_TANK - position.fuel + _PER_OPTION * len(options)
            if self.decisions > limits.DECISIONS:
                raise _endless(f"{limits.DECISIONS:,} decisions", request)
            if position.effects > limits.EFFECTS:
                raise _endless(f"{limits.EFFECTS:,} calls, dice and changes", request)
            lines = 0
            if position.tracer:
                lines = position.tracer.lines
                position.tracer.answered(request)
            if self._fuel_used - lines * PER_LINE > _FUEL_FOR_A_GAME:  # The log has a limit of its own.
                raise _endless(f"{limits.GAME_STEPS:,} steps", request)
            if lines > limits.LOG_LINES:
                raise _endless(f"{limits.LOG_LINES:,} lines of its log", request)
            position.fuel = _FULL_TANK
            position.sealer = request.side if position.cells[SECRECY][0] else None
        elif type(request) is Roll:
            if len(value) != request.count or not all(1 <= face <= request.sides for face in value):
                raise ValueError(f"{value} is not a roll of {request.count}d{request.sides}")
            position.fuel -= request.count * STEP
            position.effects += request.count
        elif type(request) is Draw:
            if value not in request.options:
                raise _not_an_option(value)
            position.fuel -= _PER_OPTION * len(request.options)
        elif isinstance(request, Finished):
            raise ValueError("the machine has finished")
        self.request = self._run(value)

    def _run(self, value: Value) -> Request:
        position = self.position
        cells = position.cells
        block, locals, parent, depth = self.frame
        try:
            while True:
                instruction, onward, locals, payload = block(cells, value, *locals)
                if instruction == ASK:
                    self.frame = made(Frame, (onward, locals, parent, depth))
                    request: Request = payload
                    return request
                if instruction == CALL:
                    depth += 1
                    position.effects += 1
                    parent = (onward, locals, parent, depth - 1)
                    block, locals = payload
                    value = None
                    if depth > 2 * limits.CALL_DEPTH:  # A trigger takes two frames.
                        raise too_deep()
                elif instruction == JUMP:
                    block = onward
                elif instruction == RETURN:
                    if parent is None:
                        return self._finished(payload)
                    value = payload
                    block, locals, parent, depth = parent
                    continue
                else:
                    ending = self._end(*payload)
                    if self.routine.sort != "example" or parent is None:
                        return Finished(ending.label, ending)
                    block, locals, parent, depth = _outermost(parent)
                    value = ENDED
                position.fuel -= _PER_JUMP
                if position.fuel < 0:
                    position.spend(0)
        except (RulesError, RecursionError) as failure:
            raise self.code.locate(failure, self._place(block, parent)) from None

    def _place(self, block: Block, parent: Any) -> Span | None:
        while not (span := self.code.place_of(block)) and parent:
            block, _, parent, _ = parent
        return span

    def _end(self, label: str, winner: Value, origin: Value) -> Ending:
        position, ending = self.position, Ending(label, winner)
        position.put(self.code.program.stores[OUTCOME], None, ending)
        position.note(PHASES, ())
        position.keep_secrets(-position.cells[SECRECY][0])
        if position.tracer:
            position.tracer.ended(origin, ending)
        return ending

    def _finished(self, value: Value) -> Finished:
        if self.routine is self.code.program.game:
            hint = 'Finish it with `end "label"`, and a winner if there is one.'
            raise error("run", "`phase game` ran out without an `end`.", self.routine.span, hint)
        return Finished(value)
