"""Notes the position in which each action, phase and procedure begins, as a machine runs."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from typing import NamedTuple

from rulelang.analysis.diff import Change
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.parts import Outline
from rulelang.analysis.reach import leading_to
from rulelang.interpreter import Code, Machine
from rulelang.interpreter.frames import Frame, Runner, Step
from rulelang.interpreter.position import Cells, Position
from rulelang.lower.blocks import BlockId, routine_id
from rulelang.play.position_text import Moment
from rulelang.play.taking_up import Stages
from rulelang.program.declarations import PHASES, Action, Routine, Store
from rulelang.values import Member, Value


class Entry(NamedTuple):
    routine: Routine
    # If the routine is that of an action.
    action: Action | None
    args: tuple[Value, ...]
    moment: Moment
    # How many answers had been given.
    answered: int


class Recorder:
    """Run its `code`. It notes every action and phase, and those procedures that are `wanted`."""

    def __init__(self, code: Code, wanted: Collection[object]) -> None:
        program = code.program
        self.actions = {action.routine: action for action in program.actions}
        self.routines = {
            code.entry(x): x
            for x in program.routines
            if x.sort in ("action", "phase") or (x.sort == "procedure" and x in wanted)
        }
        self.stages, self.code = Stages(code), code.intercepted(self._wrap)
        self.entries: list[Entry] = []
        self.answered = 0

    def _wrap(self, block: BlockId, runner: Runner) -> Runner:
        if not (routine := self.routines.get(block)):
            return runner

        def noting(cells: Cells, given: Value, *args: Value) -> Step:
            action, phase = self.actions.get(routine), routine if routine.sort == "phase" else None
            if phase:
                self.stages.note(cells, args)
            moment = self.moment(cells[-1], args[0] if action else None, phase)
            self.entries.append(Entry(routine, action, args, moment, self.answered))
            return runner(cells, given, *args)

        return noting

    def moment(self, position: Position, side: Member | None, next_phase: Routine | None = None) -> Moment:
        position = position.afresh()
        position.journal = position.said = None
        is_known = position.cells[PHASES][0] or next_phase
        return Moment(position, self.stages.running(position.cells, next_phase) if is_known else [], side)

    def running(self, machine: Machine) -> list[Entry]:
        """The calls that are open, outermost first."""
        ids = set()
        onward: Frame | None = machine.frame
        while onward:
            ids.add(routine_id(onward.block))
            onward = onward.caller
        latest = {x.routine: place for place, x in enumerate(self.entries) if x.routine.id in ids}
        return [self.entries[place] for place in sorted(latest.values())]


def users(matching: Matching, outline: Outline, changes: list[Change]) -> set[object]:
    """All of one version that has a change, or may use what has."""
    parts = [part for change in changes for x in change.parts for part in (x, x.top, *change.reaches)]
    parts += filter(None, map(matching.partner.get, list(parts)))
    own = [x.entity for x in parts if outline.by_entity.get(id(x.entity)) is x and x.sort != "thing"]
    targets = [x for x in own if isinstance(x, Hashable)]
    targets += [x.routine for x in targets if isinstance(x, Action)]
    targets += [x for change in changes for x in change.subjects if isinstance(x, Store)]
    return leading_to(outline.program, targets)


def meeting(matching: Matching, outline: Outline, changes: list[Change]) -> set[object]:
    """Those, and all that may set off a `when` trigger that is one."""
    program, found = outline.program, users(matching, outline, changes)
    if any(watch.holding in found or watch.guard in found for watch in program.watches):
        found |= {*program.routines, *program.actions}
    return found
