"""The tracers that follow an action for `ask`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from rulelang.analysis.asking.scene import Scene
from rulelang.citations import Origin
from rulelang.interpreter import PASS, Decision, Tracer
from rulelang.interpreter.frames import Taint
from rulelang.interpreter.position import Position
from rulelang.interpreter.script import names_of
from rulelang.interpreter.trace.tracer import CLEAN
from rulelang.interpreter.untold import Untold
from rulelang.program.charts import Cell, Chart
from rulelang.program.declarations import Question, Routine, Store
from rulelang.values import Member, Value, things_in

# The charts that were rolled on between two stops, each with its cell's place in the chart.
Readings = tuple[tuple[Chart, int], ...]
BY_CHANCE: Taint = frozenset(["chance"])


class Assumption(NamedTuple):
    """A decision that the bot took. Its words are settled as it is taken."""

    side: Member
    # What `--answer` calls it.
    question: str
    prompt: str


class Nameless(Tracer):
    """Which thing has which handle is arbitrary, so a rule that names an unidentified one has no answer."""

    remembers_reading = False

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


class Notes(Nameless):
    """Notes each roll on a chart, and each choice that is assumed.

    A rule may also look a cell up with no die, to say what a roll could bring. So here a value's taint says
    whether chance went into it.
    """

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, records=False)
        self.cells = {x: [cell for row in x.cells for cell in row] for x in scene.charts}
        self._places = {id(cell): i for cells in self.cells.values() for i, cell in enumerate(cells)}
        self.readings: Readings = ()
        # The fields and variables that a die has been kept in.
        self._chancy: set[Store] = set()
        # Whether the bot had the last word on each question, and what came of each decision that it took.
        self.is_assuming: dict[Question, bool] = {}
        self.assumed: dict[Assumption, dict[str, None]] = {}

    def consulted(self, chart: Chart, cell: Cell) -> None:
        super().consulted(chart, cell)
        is_in_play = self.muted == 1  # And not in working out what is legal.
        if chart in self.cells and is_in_play and (self.taint or self.scene.charts[chart].test):
            self.readings += ((chart, self._places[id(cell)]),)

    def _new_secret(self, value: Value, owner: Member | None, taint: Taint = CLEAN) -> Taint:
        """A side may choose among dice, and which list it chose from is not kept."""
        return CLEAN if owner and type(value) is not int else BY_CHANCE

    def read(self, store: Store, key: Value) -> Value:
        return self.use(BY_CHANCE if store in self._chancy else CLEAN, super().read(store, key))

    def note_reads(self, stores: frozenset[Store]) -> None:
        """Of a function that runs untraced."""
        if not self._chancy.isdisjoint(stores):
            self.taint = BY_CHANCE

    def reveal(self, outer: Taint, value: Value) -> Value:
        return self.use(outer, value)

    def write(
        self,
        origin: Origin,
        taints: tuple[Taint, ...],
        store: Store,
        key: Value,
        value: Value,
        during: tuple[str, Routine] | None,
    ) -> None:
        self._chancy |= {store} if taints[-1] else set()
        super().write(origin, taints, store, key, value, during)

    def _keep_secret(self, store: Store, key: Value, value: Value, taints: Iterable[Taint]) -> None:
        """This is for the fields of a new thing."""
        self._chancy |= {store} if any(taints) else set()

    def take_up(self, is_after_summary: bool) -> None:
        """Runs are taken up in any order. A summary stands for dice, and has lost its arguments' taints."""
        self.taint, self._waiting = BY_CHANCE if is_after_summary else CLEAN, ()
        self.pass_on()

    def run_in_place(self) -> None:
        """A summary has just been asked for. Its first argument was the routine."""
        self.pass_on(*self._passed[1:])

    def enter(self, routine: Routine, *args: Value) -> tuple[Taint, ...]:
        if len(self._passed) != len(args):
            self.pass_on(*[self.taint] * len(args))
        return super().enter(routine, *args)

    def chose(self, decision: Decision, value: Value) -> None:
        super().chose(decision, value)
        if self.is_assuming.pop(decision.question, False):
            names = self.scene.names(self.position.afresh())
            prompt = names.words.sentence(decision.prompt, [names.printed(x) for x in decision.prompt])
            self.assume(decision, " ".join(prompt.split()), "none" if value is PASS else names.printed(value))

    def assume(self, decision: Decision, prompt: str, answer: str) -> None:
        self.assumed.setdefault(Assumption(decision.side, names_of(decision)[0], prompt), {})[answer] = None
