"""Follows every outcome of every die, and merges the stops that have the same future."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from rulelang import limits
from rulelang.analysis.odds import dice, flow
from rulelang.analysis.odds.merging import reads_if_only_chance
from rulelang.analysis.odds.states import States
from rulelang.analysis.odds.tallies import Tally
from rulelang.diagnostics import Span, error
from rulelang.interpreter import Decision, Draw, Finished, Machine, Roll
from rulelang.interpreter.frames import Frame
from rulelang.interpreter.requests import Request, Summary
from rulelang.play.answers import Answers, Used
from rulelang.program.declarations import Routine, Store
from rulelang.program.prices import STEP
from rulelang.values import Value

Weighted = Iterable[tuple[Value, int]]
# Summaries inside summaries use Python's own stack.
_DEEPEST_SUMMARY = 200
# A new stop is about as much work as this many outcomes of a die, and a decision's option as three.
_STOP = 12
# The outcomes of a larger roll are listed afresh each time, to save memory.
_MOST_KEPT = 10_000
# What the rules do after an outcome counts as more outcomes, if it is much.
_FREE_FUEL, _FUEL_PER_OUTCOME = 20 * STEP, 2 * STEP
_ITEMS_PER_OUTCOME = 16


class Stop(NamedTuple):
    # None at an end.
    frame: Frame | None
    request: Request
    # Its number in `States`.
    state: int
    used: Used = ()
    # Whatever else a subclass tells stops apart by.
    mark: Hashable = None


class Explorer:
    """The machine's code must be rewritten by `merging`."""

    def __init__(self, machine: Machine, ignored: set[Store], answers: Answers, budget: int) -> None:
        self.machine, self.answers = machine, answers
        self.states = States(machine.position, ignored)
        self.budget, self.work = budget, 0
        self.summaries: dict[object, list[tuple[Value, int]] | None] = {}
        self.depth = 0
        # Of the latest request, for an error to cite.
        self.span: Span | None = None
        self.outcomes = cache(lambda roll: list(dice.outcomes(roll)))

    def odds_of(self, routine: Routine, args: tuple[Value, ...]) -> dict[Finished, flow.Share]:
        stops, edges = self.graph_of(routine, args)
        ends = self.ends(stops, edges).items()
        return {
            request: share for node, share in ends if isinstance(request := stops[node].request, Finished)
        }

    def graph_of(self, routine: Routine, args: tuple[Value, ...]) -> tuple[list[Stop], flow.Edges]:
        """Every stop that a call can come to, from the first, and the ways between them."""
        self.machine.call(routine, args)
        stops = [self.stop(())]
        numbers = {stops[0]: 0}
        edges: flow.Edges = []
        machine, position = self.machine, self.machine.position
        for frame, request, state, used, _ in stops:  # It grows as we go.
            successors: dict[int, int] = {}
            edges.append(successors)
            if frame is None:
                continue
            assert not isinstance(request, Finished)
            self.span = request.question.span
            self.states.restore(state)
            answers, now_used = self.ways_on(request, used)
            for answer, weight in answers:
                if self.states.current != state:
                    self.states.restore(state)
                position.fuel = limits.STEPS * STEP
                machine.resume(frame, answer)
                stop = self.stop(now_used)
                if (fuel := limits.STEPS * STEP - position.fuel) > _FREE_FUEL:
                    self.spend(fuel // _FUEL_PER_OUTCOME)
                number = numbers.setdefault(stop, len(stops))
                if number == len(stops):
                    stops.append(stop)
                    self.spend(_STOP + _bulk(stop.frame) // _ITEMS_PER_OUTCOME)
                successors[number] = successors.get(number, 0) + weight
        return stops, edges

    def ends(self, stops: list[Stop], edges: flow.Edges) -> dict[int, flow.Share]:
        try:
            return flow.ends(edges, self.spend)
        except flow.Endless as cycle:
            request = stops[cycle.node].request
            span = None if isinstance(request, Finished) else request.question.span
            raise error(
                "limit", "This can go round for ever, whatever the dice.", span, "Look at how the loop ends."
            ) from None

    def stop(self, used: Used) -> Stop:
        """Where the machine now stands. Ends with the same value are one stop."""
        machine = self.machine
        while isinstance(request := machine.request, Decision) and len(request.options) == 1:
            used = self.answers.take(machine, request, used).used
            machine.resume(machine.frame, request.options[0])
        state = self.states.capture()
        if isinstance(request, Finished):
            return Stop(None, request, 0)
        return Stop(machine.frame, request, state, used)

    def ways_on(self, request: Request, used: Used) -> tuple[Weighted, Used]:
        """The position must be that of the request."""
        if isinstance(request, Roll):
            self.spend(work := dice.how_many(request))
            return self.outcomes(request) if work < _MOST_KEPT else dice.outcomes(request), used
        if isinstance(request, Summary):
            answers = self.summary(request) or [(None, 1)]
        elif isinstance(request, Decision):
            self.machine.position.fuel = limits.STEPS * STEP
            options, used, _ = self.answers.take(self.machine, request, used)
            answers = list(Counter(options).items())
        elif isinstance(request, Draw):
            answers = list(Counter(request.options).items())
        else:
            assert not isinstance(request, Finished)
            hint = "Put them, and the statements that use them, in --given."
            raise error("usage", "Odds cannot have queued dice or answers.", request.question.span, hint)
        self.spend(len(answers) * (3 * _STOP if isinstance(request, Decision) else 1))
        return answers, used

    def summary(self, call: Summary) -> list[tuple[Value, int]] | None:
        """None while that same call is still being worked out: it then runs in place."""
        key = call.routine, call.args, self.states.part(_sorted_reads(call.routine))
        if key not in self.summaries and self.depth < _DEEPEST_SUMMARY:
            self.summaries[key] = None
            self.depth += 1
            self.summaries[key] = self.added_up(call) or self.explored(call)
            self.depth -= 1
        return self.summaries.get(key)

    def explored(self, call: Summary) -> list[tuple[Value, int]]:
        odds = self.odds_of(call.routine, call.args)
        whole = math.lcm(*(denominator for _, denominator in odds.values()))
        weights = [ways * (whole // denominator) for ways, denominator in odds.values()]
        common = math.gcd(*weights)
        return [((end.value,), weight // common) for end, weight in zip(odds, weights, strict=True)]

    def added_up(self, call: Summary) -> list[tuple[Value, int]] | None:
        """For a tally of several rounds: each is worked out alone, from totals of 0."""
        tally = call.routine
        if not isinstance(tally, Tally) or len(items := call.args[0]) < 2:
            return None
        places = tally.totals or ()
        rest = [0 if place in places else arg for place, arg in enumerate(call.args)][1:]
        rounds = []
        for index in range(len(items) if tally.minds_item else 1):
            if not (odds := self.summary(call._replace(args=(items[index : index + 1], *rest)))):
                return None
            rounds.append(
                [(value if tally.totals is not None else (value,), ways) for (value,), ways in odds]
            )
        rounds *= len(items) // len(rounds)
        start = (0,) if tally.totals is None else tuple(call.args[place] for place in places)
        sums = dice.sums(start, rounds, self.spend)
        return [(value if tally.totals is None else (value,), ways) for value, ways in sums]

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > self.budget * _STOP:
            message = f"Exact odds are out of reach: this is past the budget of {self.budget:,} states."
            hint = "Add `--samples 10000` for an estimate, or raise the budget with `--states`."
            raise error("limit", message, self.span, hint)


def _bulk(frame: Frame | None) -> int:
    """The items in the lists that a stop keeps in its locals."""
    items = 0
    while frame:
        for value in frame.locals:
            if type(value) is tuple:
                items += len(value)
        frame = frame.caller
    return items


@lru_cache(maxsize=256)
def _sorted_reads(routine: Routine) -> list[Store]:
    return sorted(reads_if_only_chance(routine) or (), key=lambda store: store.index)
