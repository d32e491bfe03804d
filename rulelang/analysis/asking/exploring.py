"""Follows an action through all its dice."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from rulelang import limits
from rulelang.analysis.asking.notes import Notes
from rulelang.analysis.asking.scene import Scene
from rulelang.analysis.odds.explore import Explorer, Stop, Weighted
from rulelang.analysis.odds.merging import mergeable
from rulelang.analysis.reach import leading_to, reachable
from rulelang.citations import UNSTAMPED
from rulelang.diagnostics import RulesError, error
from rulelang.interpreter import Decision, Draw, Finished, Machine, Roll
from rulelang.interpreter.dice import summarised
from rulelang.interpreter.frames import Frame
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.position import Position
from rulelang.interpreter.requests import Request, Summary
from rulelang.play import chance
from rulelang.play.answers import Answers, Used
from rulelang.play.bots import tactics_bot
from rulelang.program import ir, prices
from rulelang.program import types as t
from rulelang.program.charts import Cell, Chart
from rulelang.program.declarations import Action, Question, Routine
from rulelang.program.layout import UNTOLD
from rulelang.program.operations import Op
from rulelang.values import Value


def first_choice(machine: Machine, decision: Decision) -> list[Value]:
    """The tactics bot's. It settles a tie by the order of the options, so that there is one thing to say."""
    try:
        return [*tactics_bot(machine, decision)][:1]
    except RulesError as failure:
        if failure.diagnostics[0].code != "untold":
            raise
        return [*decision.bot_options][:1]


def whole_of(scene: Scene, action: Action) -> Routine:
    """The action, and then the procedure for resolving it if there is one."""
    span, program = action.routine.span, scene.program
    routine = Routine(program.new_id("query", "ask"), "ask", "query", UNSTAMPED, span)
    routine.locals = [ir.Local(param.name, param.type) for param in action.routine.params]
    for callee in filter(None, (action.routine, program.resolving.get(action))):
        args = tuple(ir.get(local, span) for local in routine.locals[: len(callee.params)])
        settle = ir.Ask(span, t.NOTHING, Op.SETTLE, Question(UNSTAMPED, span), ())
        routine.body += (ir.Do(span, ir.Invoke(span, callee.type, callee, args)), ir.Do(span, settle))
    return routine


class Unseeing(Machine):
    """Where it needs what the position does not give, it finishes with UNTOLD."""

    def _run(self, given: Value) -> Request:
        try:
            return super()._run(given)
        except RulesError as failure:
            if failure.diagnostics[0].code != "untold":
                raise
            return Finished(UNTOLD)


class ActionExplorer(Explorer):
    """Its ends are told apart by their whole state, and each stop by the charts just read."""

    def __init__(self, scene: Scene, action: Action, answers: Answers, budget: int) -> None:
        self.scene, self.routine, self.notes = scene, whole_of(scene, action), Notes(scene)
        for reader in leading_to(
            scene.program, self.notes.cells
        ):  # A remembered result is not looked up again.
            scene.code.memory.slots.pop((reader, Mode.TRACED), None)
        idle = Routine("ask, at rest", "ask", "query", UNSTAMPED, action.routine.span)
        position = scene.position_for(action)
        position.code = code = scene.code.rewritten(mergeable)
        super().__init__(Unseeing(code, idle, self.notes, position=position), set(), answers, budget)
        self._is_sampling = False
        self._reads_a_chart = cache(lambda routine: any(x in scene.charts for x in reachable([routine])))

    def cell(self, chart: Chart, place: int) -> Cell:
        return self.notes.cells[chart][place]

    def go_on(self, frame: Frame, answer: Value) -> None:
        self.notes.take_up(is_after_summary=frame.block == summarised)
        super().go_on(frame, answer)

    def stop(self, used: Used) -> Stop:
        stop = super().stop(used)
        while isinstance(stop.request, Summary) and not self._can_sum_up(stop.request.routine):
            self.notes.run_in_place()
            self.machine.resume(self.machine.frame, None)
            self.spend(1)
            stop = super().stop(stop.used)
        readings, self.notes.readings = self.notes.readings, ()
        if self.depth:  # It is inside a procedure that only rolls, and reads no chart.
            return stop
        return stop._replace(state=self.states.current, mark=readings)

    def _can_sum_up(self, routine: Routine) -> bool:
        return not (self._is_sampling or self.scene.layout.has_gaps or self._reads_a_chart(routine))

    def ways_on(self, request: Request, used: Used) -> tuple[Weighted, Used]:
        if not isinstance(request, Decision):
            return super().ways_on(request, used)
        self.machine.position.refuel()
        (option, *_), used, is_assumed = self.answers.take(self.machine, request, used)
        if request.sort == "choice":
            self.notes.is_assuming[request.question] = is_assumed
        elif is_assumed:
            self.notes.assume(request, "", self.scene.names(self.machine.position.afresh()).printed(option))
        self.spend(prices.STEP)
        return [(option, 1)], used

    def sampled(self, args: tuple[Value, ...], seed: int) -> Iterator[Stop]:
        """The stops of one run."""
        machine, count, self._is_sampling = self.machine, 0, True
        self.states.capture()
        self.states.restore(0)
        machine.position.refuel()
        machine.call(self.routine, args)
        yield (stop := self.stop(()))
        for _ in range(limits.DECISIONS):
            if not stop.frame:
                return
            used = stop.used
            if isinstance(request := stop.request, Roll | Draw):
                answer = chance.outcome(seed, count, request)
                count += request.count if isinstance(request, Roll) else 1
            else:
                ways, used = self.ways_on(request, used)
                ((answer, _),) = ways
            machine.position.refuel()
            self.go_on(stop.frame, answer)
            yield (stop := self.stop(used))
        message = f"This action has not ended after {limits.DECISIONS:,} dice and decisions."
        raise error("limit", message, self.routine.span, "Look at how its loops end.")

    def position_at(self, state: int) -> Position:
        self.states.capture()
        self.states.restore(state)
        position = self.machine.position.afresh()
        position.journal = None
        return position
