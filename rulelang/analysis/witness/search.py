"""Looks for dice and decisions under which two versions part.

A try plays on from the start, or from shortly before some earlier try first saw something new near
a change. Each try has its own temper: how often it leaves the book's tactics, how much it favours
what is close to the change, which sides idle, which actions it shuns and which dice it loads. Any
dice are fair game, since a witness has only to be possible. The budget counts steps and not seconds,
so a seed always gives one answer. A step that takes much working out counts as several.
"""

from __future__ import annotations

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, NamedTuple

from attrs import define

from rulelang.analysis.odds.dice import totals
from rulelang.analysis.witness.lockstep import Lockstep
from rulelang.analysis.witness.steering import Steering
from rulelang.bots.built_in import tactics_bot
from rulelang.diagnostics import RulesError
from rulelang.interpreter import PASS, Decision, Draw, Roll
from rulelang.program.declarations import PHASES, Routine
from rulelang.values import Value

# Steps between saved positions, and how long a try from the start goes on with nothing new.
_SPACING, PATIENCE = 10, 700
# This much fuel takes about as long as the rest of a step.
_FUEL_PER_STEP = 2_000
# The share of all steps that goes to tries from the start, and the most that goes to other faces.
_FROM_ROOTS, _ON_DICE = 0.36, 0.06
# The share of other tries that only vary the opening, where choices are cheap and last all game.
_OPENINGS = 0.25
# The share of tries that follow their root's hints.
_HINTED = 0.75
# Steps spent on finding a shorter witness, once there is one.
_SHORTENING = 400


class Trail(NamedTuple):
    """The answers so far, last first. Each is a roll's faces, or the place of an option in its list."""

    answer: Value
    before: Any
    length: int
    # The two outermost phases that were running when it was given.
    stage: tuple[Routine, ...] = ()

    def start_of_last_stage(self) -> int:
        """The number of the answer during which the last answer's stage began."""
        trail = self
        while trail.before and trail.stage == self.stage:
            trail = trail.before
        return trail.length

    def answers(self) -> list[Value]:
        trail, found = self, []
        while trail.before:
            found.append(trail.answer)
            trail = trail.before
        return found[::-1]


def stage_of(pair: Lockstep) -> tuple[Routine, ...]:
    phases: tuple[Routine, ...] = pair.machines[0].position.cells[PHASES][0]
    return phases[:2]


class Report(NamedTuple):
    """What a search came to, in a form that can pass between processes."""

    tries: int
    # After how many steps it first had a case.
    found_at: float
    root: int = 0
    answers: list[Value] | None = None
    start_of_last_stage: int = 0


class _Saved(NamedTuple):
    root: int
    pair: Lockstep
    trail: Trail
    before: Any


@define(eq=False)
class _Lead:
    saved: _Saved
    weight: float
    tries: int = 0


class Search:
    def __init__(
        self,
        roots: Sequence[Lockstep],
        steering: Steering,
        seed: int,
        patience: int = PATIENCE,
        unwanted: Collection[str] = (),
        hints: Sequence[Collection[Value]] = (),
    ) -> None:
        """The likeliest roots come first. A parting whose gist is `unwanted` is played past,
        or else ends its try. `hints` has the options that are worth taking from each root."""
        self.steering, self.random = steering, random.Random(seed)
        self.patience, self.unwanted, self.hints = patience, unwanted, hints
        self.is_beaten: Callable[[], bool] = bool
        # Told how many steps have been taken, before each try.
        self.on_step: Callable[[int], object] = int
        self.roots = [_Saved(index, root, Trail(None, None, 0), None) for index, root in enumerate(roots)]
        self.leads: list[_Lead] = []
        self.taken: Counter[Hashable] = Counter()
        self.offered: set[Hashable] = set()
        self.tries = self.steps = self.steps_from_roots = self.steps_on_dice = self.tries_from_roots = 0
        # The root's index and the answers, for the shortest so far.
        self.best: tuple[int, Trail] | None = None
        self.found_at = math.inf
        self.look_further()

    def look_further(self) -> None:
        """Drop the case that has been found, if any."""
        self.best = next(((r.root, r.trail) for r in self.roots if self._has_parted(r.pair)), None)
        self.found_at = self.steps if self.best else math.inf
        self.open_roots = [root for root in self.roots if root.pair.can_go_on]

    def _has_parted(self, pair: Lockstep) -> bool:
        return bool(pair.parting and pair.parting.gist not in self.unwanted)

    def run(self, last_start: float, budget: int, is_beaten: Callable[[], bool] = bool) -> None:
        """Start no try after `last_start` steps, unless it is to shorten a case; take none after `budget`."""
        self.is_beaten = is_beaten
        while self.open_roots and not self.best and self.steps < last_start and not is_beaten():
            self._try(budget)
        if self.best:
            self.found_at, budget = self.steps, min(budget, self.steps + _SHORTENING)
        while self.best and self.best[1].length > 1 and self.steps < budget and not is_beaten():
            self._try(budget)

    def branch_off(self) -> None:
        self.random.seed(self.random.random())

    def report(self) -> Report:
        if not self.best:
            return Report(self.tries, self.found_at)
        root, trail = self.best
        return Report(self.tries, self.found_at, root, trail.answers(), trail.start_of_last_stage())

    def pick(self, options: Sequence[Any], weights: Sequence[float] | None = None) -> Any:
        return self.random.choices(options, weights)[0]

    def _start(self, limit: float) -> tuple[_Saved, int]:
        """Where the next try starts, and how many steps it may go without finding anything new."""
        leads = [lead for lead in self.leads if lead.saved.trail.length < limit]
        has_new_root = self.tries_from_roots < len(self.open_roots)
        if has_new_root or not leads or self.steps_from_roots < _FROM_ROOTS * self.steps:
            return self._next_root(), self.patience * (1 + self.steps // (10 * PATIENCE))
        if self.random.random() < _OPENINGS:
            return self._next_root(), self.pick((40, 80))
        lead = self.pick(leads, [(lead.weight / (1 + lead.tries / 3)) ** 2 for lead in leads])
        lead.tries += 1
        saved, length = lead.saved, self.pick((15, 40, 100, 300), (6, 4, 2, 1))
        for _ in range(self.pick((0, 1, 2, 4, 8), (3, 4, 2, 1, 1))):
            length += saved.trail.length - (saved := saved.before or saved).trail.length
        return saved, length

    def _next_root(self) -> _Saved:
        self.tries_from_roots += 1
        return self.open_roots[(self.tries_from_roots - 1) % len(self.open_roots)]

    def _try(self, budget: int) -> None:
        self.on_step(self.steps)
        self.tries += 1
        self.steps += 1
        limit = self.best[1].length - 1 if self.best else math.inf
        saved, patience = self._start(limit)
        is_fresh = saved.before is None and patience >= self.patience
        temper = _Temper(self, is_fresh, self.hints[saved.root] if self.hints else ())
        pair, trail, end = saved.pair.copy(), saved.trail, saved.trail.length + patience
        pair.overlooked, before_roll, is_near = frozenset(self.unwanted), None, False
        while (
            pair.can_go_on and trail.length < min(end, limit) and self.steps < budget and not self.is_beaten()
        ):
            stage = stage_of(pair)
            if isinstance(pair.request, Roll) and self.steps_on_dice < _ON_DICE * self.steps:
                before_roll = _Saved(saved.root, pair.copy(), trail, None)
            runs = self.steering.runs
            position = pair.machines[0].position
            tank = position.fuel
            answer, request = temper.answer(pair), pair.request
            fuel = max(0, tank - position.fuel)
            place = request.options.index(answer) if isinstance(request, Decision | Draw) else answer
            trail = Trail(place, trail, trail.length + 1, stage)
            pair.answer(answer)
            was_near, is_near = is_near, self.steering.runs > runs
            is_after_roll = before_roll and before_roll.trail is trail.before
            if before_roll and is_after_roll and (was_near or is_near) and not pair.parting:
                pair, trail = self._other_faces(before_roll, stage) or (pair, trail)
            cost = 1 + (fuel + pair.fuel) // _FUEL_PER_STEP
            self.steps += cost
            self.steps_from_roots += is_fresh * cost
            is_late = self.patience < PATIENCE and trail.length > 3 * self.patience
            if is_late:  # It has left behind what its root was chosen for.
                break
            weight, is_due = self._news(pair), trail.length >= saved.trail.length + _SPACING
            if pair.can_go_on and (weight or (is_due and getattr(pair.request, "sort", "pick") != "pick")):
                saved = _Saved(saved.root, pair.copy(), trail, saved)
            if weight:
                self.leads.append(_Lead(saved, weight))
                end = max(end, trail.length + (patience if is_fresh and patience >= PATIENCE else _SPACING))
        if self._has_parted(pair):
            self.best = saved.root, trail

    def _other_faces(self, saved: _Saved, stage: tuple[Routine, ...]) -> tuple[Lockstep, Trail] | None:
        """The changed code ran beside this roll, so see whether any other total shows a difference."""
        roll = saved.pair.request
        assert isinstance(roll, Roll)
        for faces, _ in totals(roll.count, roll.sides) if roll.count * roll.sides <= 20 else ():
            pair = saved.pair.copy()
            pair.answer(faces)
            cost = 1 + pair.fuel // _FUEL_PER_STEP
            self.steps += cost
            self.steps_on_dice += cost
            if self._has_parted(pair):
                return pair, Trail(faces, saved.trail, saved.trail.length + 1, stage)
        return None

    def _news(self, pair: Lockstep) -> float:
        """How much of what matters has been seen for the first time."""
        weights, self.steering.news[:] = self.steering.news[:], []
        if pair.can_go_on and isinstance(request := pair.request, Decision) and request.sort == "action":
            for action in (action for action in request.options if action not in self.offered):
                self.offered.add(action)
                weights.append(self.steering.appeal(action))
        # What takes many steps to find is rare, and so is likelier to be what has been missed.
        return max(weights, default=0.0) * math.sqrt(math.sqrt(self.steps))


class _Temper:
    def __init__(self, search: Search, is_fresh: bool, hints: Collection[Value]) -> None:
        self.search, self.random = search, search.random
        self.hints = hints if hints and self.random.random() < _HINTED else ()
        self.whim = search.pick((0.0, 0.02, 0.06) if is_fresh else (0.03, 0.1, 0.3, 0.6))
        self.keenness = search.pick((0.05, 0.3, 0.7))
        self.loading: dict[Hashable, int] = {}
        # A side that mostly passes lets the other get on, and brings late turns and endings near.
        self.idleness: dict[Value, float] = defaultdict(lambda: search.pick((0.0, 0.6, 0.97), (6, 1, 3)))
        # Doing without some actions reaches what they would have forestalled.
        self.shunned: dict[Value, bool] = defaultdict(lambda: self.random.random() < 0.15)

    def answer(self, pair: Lockstep) -> Value:
        request = pair.request
        if isinstance(request, Roll):
            return self.faces(request)
        assert isinstance(request, Decision | Draw)
        options = request.options
        if len(options) == 1 or isinstance(request, Draw):
            return self.search.pick(options)
        place = request.action or request.question, len(request.args) if request.sort == "pick" else 0
        choice = self.choice(pair, request, place)
        self.search.taken[place, choice] += 1
        self.search.taken[place] += 1
        return choice

    def faces(self, roll: Roll) -> tuple[int, ...]:
        if roll.question not in self.loading:
            self.loading[roll.question] = self.search.pick((0, 1, -1), (3, 1, 1))
        loading = self.loading[roll.question]
        dice = (
            [1 + int(self.random.random() * roll.sides) for _ in range(1 + 2 * abs(loading))]
            for _ in range(roll.count)
        )
        return tuple(max(faces) if loading > 0 else min(faces) for faces in dice)

    def choice(self, pair: Lockstep, decision: Decision, place: Hashable) -> Value:
        search, steering, options = self.search, self.search.steering, decision.options
        wanted = [option for option in options if option in steering.subjects]
        wanted = wanted or [option for option in options if option in self.hints]
        if wanted and self.random.random() < 0.5 + self.keenness / 2:
            return search.pick(wanted)
        if type(options[0]) is int and type(options[-1]) is int and self.random.random() < self.keenness:
            # Either this many, or this many left over.
            numbers = {x for number in steering.numbers.values() for x in (number, options[-1] + 1 - number)}
            if telling := [option for option in options if option in numbers]:
                return search.pick(telling)
        # What has seldom been taken here appeals more, so that no one action takes over.
        appeals = [(steering.appeal(x) + 0.01) / (1 + search.taken[place, x] / 4) for x in options]
        is_rare = search.taken[place] < 3 * search.tries and decision.sort == "choice"
        chance = 0.6 if is_rare and max(appeals) > 0.03 else self.keenness * min(1.0, 2 * max(appeals))
        if self.random.random() < chance:
            return search.pick(options, [appeal**2 for appeal in appeals])
        if PASS in options:
            phase = pair.machines[0].position.cells[PHASES][0][-1:]
            liked = tuple(
                x for x in options if x is PASS or not self.shunned[phase, x] or steering.appeal(x) > 0.5
            )
            if len(liked) == 1 or self.random.random() < self.idleness[decision.side]:
                return PASS
            decision, options = decision._replace(options=liked), liked
        if self.random.random() < self.whim + (0.15 if is_rare else 0):
            edges = (options[0], options[-1]) if type(options[0]) is int else ()
            return search.pick(
                edges if edges and self.random.random() < 0.5 else [x for x in options if x is not PASS]
            )
        try:
            return search.pick(tactics_bot(pair.machines[0], decision))
        except RulesError:  # A faulty tactic is no reason to give up.
            return search.pick(options)
