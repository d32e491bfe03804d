"""Follows an action through all its dice."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial

from rulelang import limits
from rulelang.analysis.asking.notes import Notes
from rulelang.analysis.asking.scene import Scene
from rulelang.analysis.odds.explore import Explorer, Graph, Stop, Weighted
from rulelang.analysis.odds.merging import mergeable
from rulelang.analysis.reach import leading_to, reachable
from rulelang.bots.built_in import tactics_bot
from rulelang.citations import UNSTAMPED
from rulelang.diagnostics import RulesError, error
from rulelang.interpreter import Code, Decision, Draw, Finished, Machine, Roll
from rulelang.interpreter.dice import summarised
from rulelang.interpreter.frames import Frame
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.position import Cells, Position
from rulelang.interpreter.requests import Request, Summary
from rulelang.play import chance
from rulelang.play.answers import Answers, Used
from rulelang.program import ir, prices
from rulelang.program import types as t
from rulelang.program.charts import Cell, Chart
from rulelang.program.declarations import Action, Function, Question, Routine
from rulelang.program.layout import UNTOLD
from rulelang.program.operations import Op
from rulelang.values import Value


def first_choice(machine: Machine, decision: Decision) -> list[Value]:
    """The tactics bot's. It settles a tie by the order of the options, so that there is one thing to say."""
    try:
        return [*tactics_bot(machine, decision)][:1]
    except RulesError as failure:
        if failure.code != "untold":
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
            if failure.code != "untold":
                raise
            return Finished(UNTOLD)


class ActionExplorer(Explorer):
    """Its ends are told apart by their whole state, and each stop by the charts just read."""

    def __init__(self, scene: Scene, action: Action, answers: Answers, budget: int) -> None:
        self.scene, self.routine, self.notes = scene, whole_of(scene, action), Notes(scene)
        idle = Routine("ask, at rest", "ask", "query", UNSTAMPED, action.routine.span)
        position = scene.position_for(action)
        position.code = code = self._quick_code().rewritten(mergeable)
        super().__init__(Unseeing(code, idle, self.notes, position=position), set(), answers, budget)
        self._is_sampling = False
        self._graph: Graph | None = None
        self._steps: dict[tuple[int, Value], int] = {}
        self._reads_a_chart = cache(lambda routine: any(x in scene.charts for x in reachable([routine])))

    def _quick_code(self) -> Code:
        """Only what reads a chart needs to be traced. A search of the map is far quicker plain."""
        scene, notes = self.scene, self.notes
        code, reading = Code(scene.program), leading_to(scene.program, scene.charts)
        code.watches, _ = scene.code.watches, code.start  # The start works out its defaults.

        def plain(function: Function, cells: Cells, *args: Value) -> Value:
            notes.note_reads(function.reads)
            return code.function(function, Mode.PLAIN)(cells, *args)

        for function in scene.program.functions:
            if function in reading:  # A remembered result would not be looked up again.
                code.memory.slots.pop((function, Mode.TRACED), None)
            elif function.has_loop and not (function.may_read_hidden and scene.layout.handles):
                code.use_in_place_of(function, Mode.TRACED, partial(plain, function))
        return code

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
        """The stops of one run. A step that an earlier run has taken is not played again."""
        if not self._graph:
            self._is_sampling = True
            self.begin(self.routine, args)
            self._graph = Graph(self.stop(()))
        graph, number, count = self._graph, 0, 0
        for _ in range(limits.DECISIONS):
            yield (stop := graph.stops[number])
            if not stop.frame:
                return
            answer = None
            if isinstance(request := stop.request, Roll | Draw):
                answer = chance.outcome(seed, count, request)
                count += request.count if isinstance(request, Roll) else 1
            if (step := (number, answer)) not in self._steps:
                is_chance = isinstance(request, Roll | Draw)
                ways, used = ([(answer, 1)], stop.used) if is_chance else self.ways_from(stop)
                (self._steps[step],) = self.successors(graph, stop, ways, used)
            number = self._steps[step]
            self.spend(1)
        message = f"This action has not ended after {limits.DECISIONS:,} dice and decisions."
        raise error("limit", message, self.routine.span, "Look at how its loops end.")

    def position_at(self, state: int) -> Position:
        self.states.capture()
        self.states.restore(state)
        position = self.machine.position.afresh()
        position.journal = None
        return position
