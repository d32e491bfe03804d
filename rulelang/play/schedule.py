"""What the text of a book says about its sequence of play: which phases lead to which, and its turns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

from rulelang.interpreter.position import Position
from rulelang.program import Program, ir
from rulelang.program import types as t
from rulelang.program.declarations import PHASES, Routine, Store
from rulelang.program.layout import Stage, turn_counter
from rulelang.program.operations import Op


def _called(nodes: Iterable[ir.Node]) -> list[Routine]:
    return [node.routine for node in ir.walk(nodes) if isinstance(node, ir.Invoke)]


def _written(nodes: Iterable[ir.Node]) -> set[Store]:
    return {node.store for node in ir.walk(nodes) if isinstance(node, ir.Write)}


class Schedule:
    def __init__(self, program: Program) -> None:
        self.program, self.turn = program, turn_counter(program)
        self._calls: dict[Routine, list[Routine]] = {}
        # All that a game runs, leaving aside actions and `when` triggers.
        self.routines = self.run_by([program.game] if program.game else [])

    def calls(self, routine: Routine) -> list[Routine]:
        if routine not in self._calls:
            self._calls[routine] = list(
                dict.fromkeys([*routine.before, *_called(routine.body), *routine.after])
            )
        return self._calls[routine]

    def run_by(self, first: Iterable[Routine], through_phases: bool = True) -> list[Routine]:
        """These, and all that they may call."""
        reached = dict.fromkeys(first)
        pending = list(reached)
        for routine in pending:  # It grows as we go.
            if through_phases or routine.sort != "phase":
                new = [x for x in self.calls(routine) if x not in reached]
                reached |= dict.fromkeys(new)
                pending += new
        return pending

    def leading_to(self, targets: Iterable[Routine]) -> set[Routine]:
        """These, and all that may call one."""
        found = set(targets)
        while more := {x for x in self.routines if x not in found and found.intersection(self.calls(x))}:
            found |= more
        return found

    def ways_to(self, phases: Sequence[Routine]) -> Iterator[tuple[Routine, ...]]:
        """Each stack of running phases, from `game`, that has these in order and ends with the last."""
        useful = self.leading_to(phases[-1:])

        def onward(way: tuple[Routine, ...]) -> Iterator[tuple[Routine, ...]]:
            remaining = iter(way)
            if way[-1] is phases[-1] and all(phase in remaining for phase in phases):
                yield way
            for inner in self.run_by(self.calls(way[-1]), through_phases=False):
                if inner.sort == "phase" and inner in useful and inner not in way:
                    yield from onward((*way, inner))

        return onward((self.program.game,)) if self.program.game else iter(())

    def has_one_way_to(self, phase: Routine) -> bool:
        return len(list(islice(self.ways_to([phase]), 2))) == 1

    def _loops(self, routines: Iterable[Routine]) -> Iterator[tuple[ir.While | ir.For, list[Routine]]]:
        """Each with all that it may run."""
        for node in ir.walk(node for routine in routines for node in routine.body):
            if isinstance(node, ir.While | ir.For):
                yield node, self.run_by(_called(node.body))

    def turn_loops(self) -> list[tuple[ir.While | ir.For, list[Routine]]]:
        """The loops that count the turns, each with all that it may run."""
        if not self.turn:
            return []
        setting = [x for x in self.routines if self.turn in _written(x.body)]
        leading = self.leading_to(setting)
        loops = self._loops(x for x in self.routines if x in leading)
        return [(x, run) for x, run in loops if self.turn in _written(x.body) or set(run) & set(setting)]

    def in_turns(self) -> list[Routine]:
        """All that those loops may run."""
        return list(dict.fromkeys(routine for _, run in self.turn_loops() for routine in run))

    def first_phases(self) -> set[Routine]:
        """Those whose start shows that the set-up is over."""
        if in_turns := self.in_turns():
            return {routine for routine in in_turns if routine.sort == "phase"}
        return {routine for routine in self.routines if routine.actions and routine is not self.program.game}

    def setting_the_turn(self, among: Iterable[Routine]) -> list[Routine]:
        return [routine for routine in among if self.turn in _written(routine.body)]

    def part_of(self, phase: Routine) -> list[Routine]:
        """A phase, and all that runs while it is the innermost."""
        return [
            phase,
            *(x for x in self.run_by(self.calls(phase), through_phases=False) if x.sort != "phase"),
        ]

    def counters_of(self, way: Sequence[Routine]) -> tuple[Store, ...]:
        """The variables that count the rounds of the loops on the way to a phase."""
        found: list[Store] = []
        turn_loops = [loop for loop, _ in self.turn_loops()]
        for outer, inner in pairwise(way):
            own = self.part_of(outer)
            written = _written(node for routine in (*own, inner) for node in routine.body)
            for loop in (loop for loop, run in self._loops(own) if inner in run):
                found += [self.turn] if self.turn and loop in turn_loops else []
                tested = ir.walk([loop.condition]) if isinstance(loop, ir.While) else ()
                read = (x.store for x in tested if isinstance(x, ir.Read) and x.store in written)
                found += [x for x in read if isinstance(x.type, t.Whole) and not (x.kind or x.keys)]
        return tuple(dict.fromkeys(found))

    def offers_in(self, phase: Routine) -> bool:
        nodes = ir.walk(node for routine in self.part_of(phase) for node in routine.body)
        return any(isinstance(node, ir.Ask) and node.op is Op.OFFER for node in nodes)


def in_its_phase(position: Position, stages: Sequence[Stage]) -> Position:
    """Marks these phases as running, and any that must be round them, for a question about the position."""
    if phases := tuple(stage.phase for stage in stages):
        position.note(PHASES, next(Schedule(position.code.program).ways_to(phases), phases))
    return position
