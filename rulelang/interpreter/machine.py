"""The one loop that plays, explains and tests."""

from __future__ import annotations

from rulelang import limits
from rulelang.diagnostics import RulesError, Span, error
from rulelang.interpreter.code import Code
from rulelang.interpreter.frames import Call, End, Frame, Jump, Return, Wait
from rulelang.interpreter.operations import ENDED
from rulelang.interpreter.position import Position, full_tank, too_deep
from rulelang.interpreter.requests import Decision, Draw, Finished, Request, Roll
from rulelang.interpreter.trace.tracer import CLEAN, Tracer
from rulelang.lower.blocks import BlockId
from rulelang.program import prices
from rulelang.program.declarations import OUTCOME, PAUSED, PHASES, SECRECY, Routine
from rulelang.values import Value, show

_FUEL_FOR_A_GAME = limits.GAME_STEPS * prices.STEP
# A trigger takes two frames.
_DEEPEST = 2 * limits.CALL_DEPTH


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
        self,
        code: Code,
        routine: Routine,
        tracer: Tracer | None = None,
        checks_invariants: bool = False,
        position: Position | None = None,
        args: tuple[Value, ...] = (),
    ) -> None:
        """It takes over the `position`, which is by default that before play."""
        self.code, self.tracer = code, tracer
        self.position = position or code.start.copy()
        self.position.checks_invariants = checks_invariants
        self.decisions = self.fuel_used = 0
        if tracer:
            tracer.attach(self.position)
        self.call(routine, args)

    def trace(self, tracer: Tracer) -> None:
        """From here on. The tracer can keep no secrets, since it has not seen what the locals came from."""
        assert not tracer.sides
        self.tracer = tracer
        tracer.attach(self.position)

    def call(self, routine: Routine, args: tuple[Value, ...] = ()) -> None:
        """Drop what was running, and start a routine in the position as it now is."""
        self.routine = routine
        if self.tracer:
            self.tracer.pass_on(*[CLEAN] * len(args))
        self.resume(Frame(self.code.entry(routine), args), None)

    def resume(self, frame: Frame, value: Value) -> None:
        """Go on from a frame, trusting that the position and the value suit it."""
        self.frame, self.position.firings = frame, 0
        self.request: Request = self._run(value)

    def pause(self, waiting_for: str) -> None:
        """Leave the game that an example is playing, and go on with the example."""
        self.position.put(self.code.program.stores[PAUSED], None, waiting_for)
        self.resume(self.frame.outermost, ENDED)

    @property
    def has_ended(self) -> bool:
        return self.position.cells[OUTCOME][0] is not None

    def copy(self) -> Machine:
        other = self.untraced()
        if self.tracer:
            other.tracer = self.tracer.copy_to(other.position)
        return other

    def untraced(self, code: Code | None = None) -> Machine:
        """A copy that plays on at full speed. It may have other `code` for the same program. Code that
        is `rewritten` has other blocks, so then it must start afresh with `call`."""
        other = object.__new__(Machine)
        other.__dict__.update(self.__dict__)
        other.position, other.tracer = self.position.copy(), None
        if code:
            other.code = other.position.code = code
            _ = code.start  # That works out its defaults.
        return other

    def answer(self, value: Value) -> None:
        """Raises ValueError, and changes nothing, if the value does not answer the request."""
        request, position = self.request, self.position
        if type(request) is Decision:
            if value not in (options := request.options):
                raise _not_an_option(value)
            self.decisions += 1
            self.fuel_used += full_tank() - position.fuel + prices.OPTION * len(options)
            if self.decisions > limits.DECISIONS:
                raise _endless(f"{limits.DECISIONS:,} decisions", request)
            if position.effects > limits.EFFECTS:
                raise _endless(f"{limits.EFFECTS:,} calls, dice and changes", request)
            events = 0
            if self.tracer:
                events = self.tracer.count
                self.tracer.answered(request)
            if self.fuel_used - events * prices.EVENT > _FUEL_FOR_A_GAME:  # The log has a limit of its own.
                raise _endless(f"{limits.GAME_STEPS:,} steps", request)
            if events > limits.LOG_LINES:
                raise _endless(f"{limits.LOG_LINES:,} lines of its log", request)
            position.refuel()
            position.secret_actor = request.side if position.cells[SECRECY][0] else None
        elif type(request) is Roll:
            if len(value) != request.count or not all(1 <= face <= request.sides for face in value):
                raise ValueError(f"{value} is not a roll of {request.count}d{request.sides}")
            position.fuel -= request.count * prices.DIE
            position.effects += request.count
        elif type(request) is Draw:
            if value not in request.options:
                raise _not_an_option(value)
            position.fuel -= prices.OPTION * len(request.options)
        elif isinstance(request, Finished):
            raise ValueError("the machine has finished")
        self.request = self._run(value)

    def _run(self, given: Value) -> Request:
        position, tracer, frame = self.position, self.tracer, self.frame
        cells, runners = position.cells, self.code.traced_runners if tracer else self.code.plain_runners
        block, locals, caller, depth = frame.block, frame.locals, frame.caller, frame.depth
        if tracer:
            tracer.kept = frame.taints
        try:
            while True:
                step = runners[block](cells, given, *locals)
                if type(step) is Wait:
                    self.frame = Frame(step.onward, step.locals, caller, depth)
                    return step.request
                if type(step) is Call:
                    caller = Frame(step.onward, step.locals, caller, depth, tracer.kept if tracer else ())
                    block, locals, given = step.callee, step.args, None
                    depth += 1
                    position.effects += 1
                    if depth > _DEEPEST:
                        raise too_deep()
                elif type(step) is Jump:
                    block, locals = step.block, step.locals
                else:
                    if type(step) is Return:
                        if caller is None:
                            return self._finished(step.value)
                        frame, given = caller, step.value
                    else:
                        assert isinstance(step, End)
                        self._end(step)
                        if self.routine.sort != "example" or caller is None:
                            return Finished(step.ending.label, step.ending)
                        frame, given = caller.outermost, ENDED
                    block, locals, caller, depth = frame.block, frame.locals, frame.caller, frame.depth
                    if tracer:
                        tracer.kept = frame.taints
                    continue
                position.fuel -= prices.BLOCK
                if position.fuel < 0:
                    position.spend(0)
        except (RulesError, RecursionError) as failure:
            raise self.code.locate(failure, self._place(block, caller)) from None

    def _place(self, block: BlockId, caller: Frame | None) -> Span | None:
        while not (span := self.code.place_of(block)) and caller:
            block, caller = caller.block, caller.caller
        return span

    def _end(self, step: End) -> None:
        position = self.position
        position.put(self.code.program.stores[OUTCOME], None, step.ending)
        position.note(PHASES, ())
        position.keep_secrets(-position.cells[SECRECY][0])
        if self.tracer:
            self.tracer.ended(step.origin, step.ending)

    def _finished(self, value: Value) -> Finished:
        if self.routine is self.code.program.game:
            hint = 'Finish it with `end "label"`, and a winner if there is one.'
            raise error("run", "`phase game` ran out without an `end`.", self.routine.span, hint)
        return Finished(value)
