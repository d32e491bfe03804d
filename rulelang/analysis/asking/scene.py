"""The position that a question is asked in.

For one side, the position is written as that side sees it and then read back. The secrets are then
simply not there, so no answer can give one away.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property, partial

from rulelang.amend import Version
from rulelang.analysis.chart_use import ChartUse, chart_uses, is_rolled
from rulelang.analysis.evaluate import loaded
from rulelang.analysis.versions import build_abridged
from rulelang.interpreter import Code
from rulelang.interpreter.memory import Compiled
from rulelang.interpreter.position import Cells, Position
from rulelang.interpreter.trace.audience import Audience
from rulelang.interpreter.untold import Untold
from rulelang.play.names import Names
from rulelang.play.position_text import Moment, position_text, stages_running
from rulelang.play.schedule import in_its_phase
from rulelang.play.starts import Start, read_start, side_named
from rulelang.program import Program
from rulelang.program.charts import Chart
from rulelang.program.declarations import Action, Routine, Watch
from rulelang.program.layout import Stage
from rulelang.values import Member, Thing, Value, show


class Handles(Audience):
    """For a position with gaps, which itself says what each thing with no name is called."""

    def __init__(self, position: Position, handles: Mapping[Thing, str]) -> None:
        super().__init__(position, (), 0)
        self.known_as = handles

    def is_anonymous(self, thing: Thing, side: Member | None) -> bool:
        return thing in self.known_as

    def name(self, thing: Thing, side: Member | None) -> str:
        return self.known_as.get(thing, thing.name)

    def show(self, value: Value, side: Member | None) -> str:
        return show(value, partial(self.name, side=side))

    def shown_parts(self, thing: Thing, side: Member | None) -> tuple[Value, ...] | None:
        return None if thing in self.known_as else super().shown_parts(thing, side)


class Scene:
    """Raises RulesError if the position cannot be read, or breaks an invariant."""

    def __init__(self, version: Version | Program, start: Start) -> None:
        self.program = loaded(build_abridged(version)) if isinstance(version, Version) else version
        opening = read_start(self.program, start)
        self.code, self.layout = Code(self.program), opening.heading
        self.position = opening.position(self.code) if start else self.code.start.copy()
        # Whether a `when` trigger has been left out, since its condition is hidden.
        self.has_blind_trigger = False
        self.code.watches = [(partial(self._holding, *pair), pair[1]) for pair in self.code.watches]
        # The question is about the position as it is given, so what already holds there sets nothing off.
        for holding, watch in self.code.watches:
            with self.code.located():
                self.position.note(watch.latch.index, holding(self.position.cells))
        self.has_blind_trigger = False
        in_its_phase(self.position, self.layout.stages)

    @staticmethod
    def seen_by(version: Version | Program, start: Start, side: str | None) -> Scene:
        scene = Scene(version, start)
        if side is None:
            return scene
        viewer = side_named(scene.program, side)
        if scene.layout.has_gaps or not any(store.hides for store in scene.program.stores):
            return scene
        moment = Moment(scene.position, scene.running, scene.layout.side)
        audience = Audience(scene.position, (viewer,), 0)
        return Scene(version, Start(position_text(scene.code, moment, audience, viewer), start.name))

    def _holding(self, holding: Compiled, watch: Watch, cells: Cells) -> Value:
        try:
            return holding(cells)
        except Untold:
            self.has_blind_trigger = True
            return cells[watch.latch.index][0]

    @cached_property
    def charts(self) -> dict[Chart, ChartUse]:
        """Those that dice are read on."""
        return {
            x: use for x, use in chart_uses(self.program).items() if is_rolled(self.program.words, x, use)
        }

    @property
    def running(self) -> list[Stage]:
        return stages_running(self.position)

    @property
    def phase(self) -> Routine | None:
        return self.layout.stages[-1].phase if self.layout.stages else None

    def position_for(self, action: Action) -> Position:
        """If no phase is given, it is in the first that offers the action."""
        position = self.position.afresh()
        return position if self.phase else in_its_phase(position, [Stage(x) for x in action.phases[:1]])

    def audience(self, position: Position) -> Handles:
        return Handles(position, self.layout.handles)

    def names(self, position: Position | None = None, other: Names | None = None) -> Names:
        return Names(self.audience(position or self.position.afresh()), None, other)
