"""Starts a game at a position, part of the way through its sequence of play.

A position gives the state, but not where the rules have got to: which loops are open, and on which
round. So the game is run from its start as a skeleton. Whatever cannot lead to the position's phase is
skipped, and no side acts. When the turn, the phase and the side come up, the position's state takes
the place of the skeleton's, and the same machine plays on in earnest.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from rulelang.bots.built_in import tactics_bot
from rulelang.citations import UNSTAMPED
from rulelang.diagnostics import RulesError, error
from rulelang.interpreter import Code, Decision, Draw, Finished, Machine, Roll, Tracer
from rulelang.interpreter.frames import Return, Runner, Step
from rulelang.interpreter.own_blocks import FIRST_BLOCKS
from rulelang.interpreter.position import Cells, Position
from rulelang.interpreter.trace import events as e
from rulelang.lower.blocks import BlockId
from rulelang.play import chance
from rulelang.play.schedule import Schedule
from rulelang.program import types as t
from rulelang.program.declarations import HOLDS, PHASES, Routine, Store
from rulelang.program.layout import Layout, Stage
from rulelang.program.operations import Op
from rulelang.values import Member, Value

# Of the dice and decisions that the skeleton itself asks for.
_MOST_ANSWERS = 2_000
# With no side acting, a loop of turns may never end.
_MOST_BLOCKS = 50_000
_MOST_WAYS = 100
# A die or a choice on the way may lead the game elsewhere.
_MOST_ATTEMPTS = 8
_SET_UP_SEED = 1
_GUESSED = "The way here has a die or a choice that a position does not hold, so that was made anew."


class Stages:
    """Follows what each running phase was called for."""

    def __init__(self, code: Code) -> None:
        self.sides = list(code.program.sides.members.values())
        self.phases = {code.entry(x): x for x in code.program.routines if x.sort == "phase"}
        self._called_for: list[tuple[Member | None, tuple[Member | int, ...]]] = []

    def note(self, cells: Cells, args: tuple[Value, ...]) -> None:
        """A phase is about to begin."""
        side = next((x for x in args if any(x is side for side in self.sides)), None)
        values = tuple(x for x in args if type(x) in (Member, int) and x is not side)
        self._called_for[len(cells[PHASES][0]) :] = [(side, values)]

    def wrap(self, block: BlockId, runner: Runner) -> Runner:
        def noting(cells: Cells, given: Value, *args: Value) -> Step:
            self.note(cells, args)
            return runner(cells, given, *args)

        return noting if block in self.phases else runner

    def running(self, cells: Cells, next_phase: Routine | None = None) -> list[Stage]:
        phases = (*cells[PHASES][0], *([next_phase] if next_phase else []))
        return [Stage(phase, *args) for phase, args in zip(phases, self._called_for, strict=False)]


class _Watched(list[tuple[Store, Value]]):
    """A position's journal that keeps nothing, and tells of each change."""

    def __init__(self, tell: Callable[[Store], None]) -> None:
        self.tell = tell

    def append(self, change: tuple[Store, Value]) -> None:
        self.tell(change[0])


def _any_answer(machine: Machine, count: int, attempt: int = 0) -> Value:
    """The first attempt has the bot's choices. The second has the last option, which is often a way out."""
    request, seed = machine.request, _SET_UP_SEED + attempt
    if isinstance(request, Roll | Draw):
        return chance.outcome(seed, count, request)
    assert isinstance(request, Decision)
    options = request.bot_options if attempt else tactics_bot(machine, request)
    return options[-1] if attempt == 1 else chance.any_of(seed, count, options)


class _SetUpIsOver(Exception):
    pass


def as_set_up(code: Code, game: Routine) -> Position:
    """Just before the first turn, with the bots' choices and the dice of one seed. Raises RulesError."""
    schedule, position = Schedule(code.program), code.start.copy()
    first_phases = {code.entry(phase) for phase in schedule.first_phases()}
    # A set-up may itself set the turn. Otherwise the first turn begins as it is counted.
    counting = schedule.leading_to(schedule.in_turns()) | {game}
    is_counted = all(routine in counting for routine in schedule.setting_the_turn(schedule.routines))

    def stop(*_: object) -> Step:
        raise _SetUpIsOver

    def stop_at_the_turn(store: Store) -> None:
        if store is schedule.turn and is_counted:
            stop()

    def wrap(block: BlockId, runner: Runner) -> Runner:
        is_play = block == FIRST_BLOCKS[Op.OFFER] and not first_phases
        return stop if is_play or block in first_phases else runner

    position.journal = _Watched(stop_at_the_turn)
    with suppress(_SetUpIsOver):
        machine, count = Machine(code.intercepted(wrap), game, position=position), 0
        while not isinstance(request := machine.request, Finished):
            machine.answer(_any_answer(machine, count))
            count += request.count if isinstance(request, Roll) else 1
        raise error("position", "The game ends before its first turn.", game.span, "Leave `others` out.")
    before_play = code.start.copy()
    before_play.take_over(position)
    return before_play


class _Goal(NamedTuple):
    # With none, it is the start of a turn, or else the side's first offer in that turn.
    stages: Sequence[Stage]
    # If it is an offer to a side, and not the start of a phase.
    offer_to: Member | None
    # The variables that must come up to the position's values, and the routines that lead there.
    counters: Sequence[Store]
    kept: set[Routine]


def _goals(schedule: Schedule, layout: Layout) -> Iterator[_Goal]:
    """A phase may be in several loops, each with its own counters."""
    in_turns, side = schedule.in_turns(), layout.side
    counting = schedule.leading_to(schedule.setting_the_turn(in_turns))
    if not layout.stages:
        offering = [x for x in in_turns or schedule.routines if x.actions]
        turn = [schedule.turn] if schedule.turn and schedule.turn_loops() else []
        yield _Goal(
            (), side, turn, counting | schedule.leading_to(offering if side else schedule.first_phases())
        )
        return
    # A phase inside an action cannot be come to, so play goes on in the one round it.
    stages = [stage for stage in layout.stages if stage.phase in schedule.routines]
    if not stages:
        return
    side = side if stages == layout.stages else stages[-1].side or side
    if not schedule.offers_in(stages[-1].phase):
        has_a_side = any(x.type is schedule.program.sides for x in stages[-1].phase.params)
        stages[-1], side = stages[-1]._replace(side=stages[-1].side or (side if has_a_side else None)), None
    by_counters: dict[tuple[Store, ...], set[Routine]] = {}
    for way in islice(schedule.ways_to([stage.phase for stage in stages]), _MOST_WAYS):
        by_counters.setdefault(schedule.counters_of(way), set()).update(way)
    for counters, phases in by_counters.items():
        kept = {x for x in schedule.leading_to([stages[-1].phase]) if x in phases or x.sort != "phase"}
        yield _Goal(stages, side, counters, kept | counting if schedule.turn in counters else kept)


def take_up(
    code: Code, state: Position, layout: Layout, tracer: Tracer | None, checks_invariants: bool
) -> Machine:
    """The book must have a game. Raises RulesError."""
    schedule = Schedule(code.program)
    for goal in _goals(schedule, layout):
        for attempt in range(_MOST_ATTEMPTS):
            trial = _Skeleton(code, schedule, goal, state, attempt)
            # A tracer cannot be wound back, so it follows only a run that is known to arrive.
            if machine := trial.run(None, checks_invariants):
                again = (
                    _Skeleton(code, schedule, goal, state, attempt).run(tracer, checks_invariants)
                    if tracer
                    else None
                )
                return again or machine
            if not trial.has_answered:
                break
    hint = "Check its `turn`, `phase` and `side`. To play from the start of a turn, give only the turn."
    raise error("position", "The sequence of play never comes to this position.", layout.span, hint)


class _Skeleton:
    def __init__(self, code: Code, schedule: Schedule, goal: _Goal, state: Position, attempt: int) -> None:
        self.code, self.schedule, self.goal, self.state, self.attempt = code, schedule, goal, state, attempt
        self.stages, self.first_phases = Stages(code), schedule.first_phases()
        self.skipped = {
            code.entry(x) for x in schedule.routines[1:] if x not in goal.kept and x.type is t.NOTHING
        }
        self.skipped.add(FIRST_BLOCKS[Op.SETTLE])
        self.position, self.has_arrived = state.copy(), False
        self.tracer: Tracer | None = None
        self.checks_invariants, self.blocks = False, 0
        # Whether it has had to make up a die or a decision: in this round, and at all.
        self.has_guessed = self.has_answered = False
        # Where a counter is still at its start, the first round is meant.
        self.wanted = {x: state.get(x) for x in goal.counters if state.get(x) != code.start.get(x)}
        for store in goal.counters:
            self.position.put(store, None, code.start.get(store))

    def run(self, tracer: Tracer | None, checks_invariants: bool) -> Machine | None:
        """None if it never arrives. An error after it has is the game's, and is raised."""
        self.tracer, self.checks_invariants = tracer, checks_invariants
        self.position.journal = _Watched(self.on_change)
        game = self.schedule.routines[0]
        try:
            machine = Machine(self.code.intercepted(self.wrap), game, tracer, position=self.position)
            for count in range(_MOST_ANSWERS):
                if self.has_arrived or isinstance(machine.request, Finished):
                    break
                self.has_guessed = self.has_answered = True
                machine.resume(machine.frame, _any_answer(machine, count, self.attempt))
        except RulesError:
            if self.has_arrived:
                raise
            return None
        machine.code = self.code
        return machine if self.has_arrived else None

    def wrap(self, block: BlockId, runner: Runner) -> Runner:
        def in_outline(cells: Cells, given: Value, *args: Value) -> Step:
            if not self.has_arrived and self.is_the_goal(block, cells, args):
                self.arrive()
            if self.has_arrived:
                return runner(cells, given, *args)
            self.blocks += 1
            if self.blocks > _MOST_BLOCKS:
                raise error("limit", "The skeleton of the game goes on for too long.")
            if block == FIRST_BLOCKS[Op.OFFER]:
                return Return(False)
            return Return() if block in self.skipped else runner(cells, given, *args)

        return in_outline

    def is_the_goal(self, block: BlockId, cells: Cells, args: tuple[Value, ...]) -> bool:
        """Of a block that is about to run."""
        stages, offer_to = self.goal.stages, self.goal.offer_to
        if phase := self.stages.phases.get(block):
            self.stages.note(cells, args)
            is_one = not offer_to and bool(stages or phase in self.first_phases)
        elif block == FIRST_BLOCKS[Op.OFFER]:
            is_one = args[1] is offer_to if offer_to else not (stages or self.first_phases)
        else:
            return False
        return is_one and self.is_the_round() and _is_within(stages, self.stages.running(cells, phase))

    def on_change(self, store: Store) -> None:
        """A turn starts as it is counted."""
        self.has_guessed &= store not in self.goal.counters
        if store in self.wanted and not (self.goal.stages or self.goal.offer_to) and self.is_the_round():
            self.arrive()

    def is_the_round(self) -> bool:
        return all(self.position.get(store) == value for store, value in self.wanted.items())

    def temporary_values(self) -> Iterator[tuple[Routine, Store, Value, Value]]:
        """Those that the running phases have begun, unless the position has its own word on the cell."""
        given = {(hold.store, hold.key) for hold in self.state.cells[HOLDS][0]}
        for phase, depth, store, key, _ in self.position.cells[HOLDS][0]:
            is_rostered = not store.kind or (key.index < store.kind.roster_size and self.state.exists(key))
            if (
                depth
                and is_rostered
                and (store, key) not in given
                and self.state.get(store, key) == self.code.start.get(store, key)
            ):
                yield phase, store, key, self.position.get(store, key)

    def arrive(self) -> None:
        position, self.has_arrived = self.position, True
        counts = {store: position.get(store) for store in self.goal.counters}
        temporary = list(self.temporary_values())
        position.journal = None
        position.take_over(self.state)
        for phase, store, key, value in temporary:
            position.hold("this", phase, store, key, value)
        for store, count in counts.items():
            position.put(store, None, count)
        position.checks_invariants = self.checks_invariants
        position.refuel()
        if self.tracer:
            _keep_only_headings(self.tracer)
        if self.tracer and self.has_guessed:
            self.tracer.say(UNSTAMPED, (_GUESSED,))


def _is_within(wanted: Sequence[Stage], running: Sequence[Stage]) -> bool:
    """Whether the innermost is the last that is wanted, and the others are round it in their order."""

    def fits(given: Stage, found: Stage) -> bool:
        return (
            given.phase is found.phase
            and given.side in (None, found.side)
            and set(given.values) <= set(found.values)
        )

    outer = iter(running[:-1])
    return not wanted or (
        fits(wanted[-1], running[-1]) and all(any(fits(x, y) for y in outer) for x in wanted[:-1])
    )


def _keep_only_headings(tracer: Tracer) -> None:
    """Those of the routines that are still running."""
    running: list[e.Event] = []
    for event in tracer.events:
        running[event.depth :] = [event] if isinstance(event, e.Began) else []
    tracer.events[:] = running[: tracer.depth]
    if tracer.first_withheld is not None:
        tracer.first_withheld = tracer.count
