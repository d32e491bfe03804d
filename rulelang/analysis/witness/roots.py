"""Where a search starts: a game, from set-up or from a position, or else a call."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import islice, product

from attrs import evolve, frozen

from rulelang.analysis.diff import Change
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.witness.lockstep import Lockstep, Minding
from rulelang.check import check_query
from rulelang.check.queries import statements_of
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code, Machine, Tracer
from rulelang.play.game import first_machine
from rulelang.play.starts import ROSTERS, Beginning, Start, begin
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.program.declarations import Function, Routine
from rulelang.values import Value, show

_MOST_CALLS = 40
_NUMBERS = (1, 2, 3, 4, 5, 6, 0, 8, 12, 20, -1)


@frozen
class Root:
    # The expression that is worked out; None for a game.
    call: str | None
    routines: tuple[Routine, Routine]
    start: Start = ROSTERS
    # Of the call, in the old version.
    args: tuple[Value, ...] = ()
    # The title of the example that the start comes from.
    example: str | None = None
    # The actions, pieces and so on that the example names.
    hints: frozenset[Value] = frozenset()

    def pair(
        self,
        matching: Matching,
        codes: tuple[Code, Code],
        minding: Minding,
        tracers: tuple[Tracer | None, Tracer | None] = (None, None),
    ) -> Lockstep:
        """The codes must have room for the start. Raises RulesError if a version cannot read it."""
        starts = self.start, evolve(self.start, is_lenient=True)
        beginnings = [begin(code, start) for code, start in zip(codes, starts, strict=True)]
        each = zip(
            codes, self.routines, (self.args, matching.translate(self.args)), beginnings, tracers, strict=True
        )
        old, new = (partial(self._machine, *version, minding.invariants) for version in each)
        before, after = (x.state if x else code.start for code, x in zip(codes, beginnings, strict=True))
        return Lockstep(matching, (old, new), minding, None if minding.starts else (before, after))

    def _machine(
        self,
        code: Code,
        routine: Routine,
        args: tuple[Value, ...],
        beginning: Beginning | None,
        tracer: Tracer | None,
        checks_invariants: bool,
    ) -> Machine:
        if not self.call:
            return first_machine(code, beginning, tracer, checks_invariants)
        position = beginning.state.copy() if beginning else None
        return Machine(code, routine, tracer, checks_invariants, position, args)


def roots_of(matching: Matching, changes: list[Change], start: Start) -> list[Root]:
    """The game, or in a book without one, calls of what has changed."""
    old, new = matching.old.program, matching.new.program
    if old.game and new.game:
        return [Root(None, (old.game, new.game), start.for_a_game())]
    roots = []
    for call in islice(dict.fromkeys(_calls(changes)), _MOST_CALLS):
        try:
            roots.append(Root(call, (_query(old, call), _query(new, call)), start))
        except RulesError:  # Only one version has it.
            continue
    return roots


def _query(program: Program, text: str) -> Routine:
    return check_query(program, statements_of(text, "witness")).question


def _calls(changes: list[Change]) -> Iterator[str]:
    """Procedures first, since they are nearest to play, and then plain values."""
    parts = dict.fromkeys(part for change in changes for part in (*change.reaches, change.parts[-1].top))
    routines = [part for part in parts if part.sort in ("procedure", "phase")]
    for part in routines or parts:
        if isinstance(entity := part.entity, Function | Routine) and part.sort != "trigger":
            values = islice(
                product(*(_some_values(param.type) for param in entity.params)),
                _MOST_CALLS // len(routines or parts) + 1,
            )
            yield from (
                part.name if part.sort == "const" else f"{part.name}({', '.join(args)})" for args in values
            )
    for change in changes:
        if isinstance(chart := change.parts[-1].entity, Chart) and change.subjects:
            yield f"{chart.name}[{', '.join(map(show, change.subjects[1::2][-len(chart.axes) :]))}]"
        elif change.parts[-1].sort in ("var", "field"):
            yield change.path


def _some_values(type: t.Type) -> list[str]:
    if isinstance(type, t.Kind):
        return [thing.name for thing in type.things[: type.roster_size]]
    if isinstance(type, t.Enum):
        return [f"{type}.{name}" for name in type.members]
    if isinstance(type, t.ListOf):
        return [f"[{value}]" for value in _some_values(type.item)]
    if isinstance(type, t.Maybe):
        return [*_some_values(type.inner), "none"]
    numbers = [str(x) for x in _NUMBERS if type is t.NUMBER or (isinstance(type, t.Whole) and type.holds(x))]
    return ["true", "false"] if type is t.BOOL else numbers
