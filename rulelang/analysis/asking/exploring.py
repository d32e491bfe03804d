"""Follows an action through all its dice, and notes each chart that is read and each choice assumed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from rulelang import limits
from rulelang.analysis.asking.scene import Scene
from rulelang.analysis.odds.explore import Explorer, Stop, Weighted
from rulelang.analysis.odds.merging import mergeable
from rulelang.analysis.reach import leading_to, reachable
from rulelang.citations import UNSTAMPED
from rulelang.diagnostics import RulesError, error
from rulelang.interpreter import Decision, Draw, Finished, Machine, Roll, Tracer
from rulelang.interpreter.frames import Taint
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.position import Position
from rulelang.interpreter.requests import PASS, Request, Summary
from rulelang.interpreter.script import names_of
from rulelang.interpreter.trace.tracer import CLEAN
from rulelang.interpreter.untold import Untold
from rulelang.play import chance
from rulelang.play.answers import Answers, Used
from rulelang.play.bots import tactics_bot
from rulelang.program import ir, prices
from rulelang.program import types as t
from rulelang.program.charts import Cell, Chart
from rulelang.program.declarations import Action, Question, Routine
from rulelang.program.layout import UNTOLD
from rulelang.program.operations import Op
from rulelang.values import Member, Value, things_in

# The charts that were read between two stops, each with its cell's place in the chart.
Readings = tuple[tuple[Chart, int], ...]


class Assumption(NamedTuple):
    """A decision that the bot took. Its words are settled as it is taken."""

    side: Member
    # What `--answer` calls it.
    question: str
    prompt: str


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


class Nameless(Tracer):
    """Which thing has which handle is arbitrary, so a rule that names an unidentified one has no answer."""

    def __init__(self, scene: Scene, records: bool) -> None:
        super().__init__(records=records, in_print=True)
        self.scene, self.minds_options = scene, bool(scene.layout.handles)

    def attach(self, position: Position) -> None:
        super().attach(position)
        self.audience = self.scene.audience(position)

    def named(self, value: Value) -> Value:
        if any(thing in self.scene.layout.handles for thing in things_in(value)):
            raise Untold(None)
        return value


class _Notes(Nameless):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, records=False)
        self.cells = {x: [cell for row in x.cells for cell in row] for x in scene.charts}
        self._places = {id(cell): i for cells in self.cells.values() for i, cell in enumerate(cells)}
        self.readings: Readings = ()
        # Whether the bot had the last word on each question, and what came of each decision that it took.
        self.is_assuming: dict[Question, bool] = {}
        self.assumed: dict[Assumption, dict[str, None]] = {}

    def consulted(self, chart: Chart, cell: Cell) -> None:
        super().consulted(chart, cell)
        if chart in self.cells and self.muted == 1:  # Not in working out what is legal.
            self.readings += ((chart, self._places[id(cell)]),)

    # Runs are taken up in any order, and no secret is being kept. So it carries no taint from call to call.

    def enter(self, routine: Routine, *args: Value) -> tuple[Taint, ...]:
        self.pass_on(*[CLEAN] * len(args))
        return super().enter(routine, *args)

    def wait_under(self, *taints: Taint) -> None:
        pass

    def chose(self, decision: Decision, value: Value) -> None:
        super().chose(decision, value)
        if self.is_assuming.pop(decision.question, False):
            names = self.scene.names(self.position.afresh())
            prompt = names.words.sentence(decision.prompt, [names.printed(x) for x in decision.prompt])
            self.assume(decision, " ".join(prompt.split()), "none" if value is PASS else names.printed(value))

    def assume(self, decision: Decision, prompt: str, answer: str) -> None:
        self.assumed.setdefault(Assumption(decision.side, names_of(decision)[0], prompt), {})[answer] = None


class ActionExplorer(Explorer):
    """Its ends are told apart by their whole state, and each stop by the charts just read."""

    def __init__(self, scene: Scene, action: Action, answers: Answers, budget: int) -> None:
        self.scene, self.routine, self.notes = scene, whole_of(scene, action), _Notes(scene)
        idle = Routine("ask, at rest", "ask", "query", UNSTAMPED, action.routine.span)
        position = scene.position_for(action)
        position.code = code = scene.code.rewritten(mergeable)
        super().__init__(Unseeing(code, idle, self.notes, position=position), set(), answers, budget)
        # A result that is remembered would not be looked up again.
        self._reading = leading_to(scene.program, self.notes.cells)
        slots = scene.code.memory.slots
        self._slots = [
            slots[x, Mode.TRACED]
            for x in scene.program.functions
            if x in self._reading and (x, Mode.TRACED) in slots
        ]
        self._is_sampling = False

    def cell(self, chart: Chart, place: int) -> Cell:
        return self.notes.cells[chart][place]

    def stop(self, used: Used) -> Stop:
        stop = super().stop(used)
        readings, self.notes.readings = self.notes.readings, ()
        for slot in self._slots:
            self.machine.position.cells[slot] = None
        if self.depth:  # It is inside a procedure that only rolls, and reads no chart.
            return stop
        return stop._replace(state=self.states.current, mark=readings)

    def summary(self, call: Summary) -> list[tuple[Value, int]] | None:
        if self._is_sampling or any(x in self.notes.cells for x in reachable([call.routine])):
            return None
        return None if self.scene.layout.has_gaps else super().summary(call)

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
            machine.resume(stop.frame, answer)
            yield (stop := self.stop(used))
        message = f"This action has not ended after {limits.DECISIONS:,} dice and decisions."
        raise error("limit", message, self.routine.span, "Look at how its loops end.")

    def position_at(self, state: int) -> Position:
        self.states.capture()
        self.states.restore(state)
        position = self.machine.position.afresh()
        position.journal = None
        return position
