"""Follows every outcome of every die, and merges the stops that have the same future."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from rulelang.analysis.odds import dice, flow
from rulelang.analysis.odds.hands import Deal, dealt
from rulelang.analysis.odds.merging import reads_if_only_chance
from rulelang.analysis.odds.states import States
from rulelang.analysis.odds.tallies import Tally
from rulelang.diagnostics import Diagnostic, RulesError, Span, error
from rulelang.interpreter import Decision, Draw, Finished, Machine, Roll
from rulelang.interpreter.frames import Frame
from rulelang.interpreter.position import full_tank
from rulelang.interpreter.requests import Request, Summary, made
from rulelang.play.answers import Answers, Used
from rulelang.program import prices
from rulelang.program import types as t
from rulelang.program.declarations import Routine, Store
from rulelang.values import Compound, Number, Value

Weighted = Iterable[tuple[Value, int]]
# Summaries inside summaries use Python's own stack.
_DEEPEST_SUMMARY = 200
# The outcomes of a larger roll are listed afresh each time, to save memory.
_MOST_KEPT = 10_000

# Work is priced so that a unit of any sort takes about as long. The budget allows so much for each state.
STATE = 14
_NEW_STOP, _OUTCOME, _OUTCOME_OF_A_DECISION, _OPTION_OF_A_DECISION = 4, 4, 50, 10
# Looking for legal actions takes longer than its fuel says.
_FUEL_PER_WORK, _FUEL_PER_WORK_TO_OFFER = 5, 2
_ITEMS_PER_WORK = 16
# Calls deeper than this cost extra, since each outcome may return through them all.
_SHALLOW = 8
# Of a draw. It may have to print its options, to see that no two print alike.
_OPTIONS_PER_WORK, _OPTION_PRINTED = 3, 20


class OutOfReach(RulesError):
    """The budget has run out."""


class Stop(NamedTuple):
    # None at an end.
    frame: Frame | None
    request: Request
    # Its number in `States`.
    state: int
    used: Used = ()
    # Whatever else a subclass tells stops apart by.
    mark: Hashable = None


class Graph:
    def __init__(self, first: Stop) -> None:
        self.stops, self.numbers = [first], {first: 0}


class Explorer:
    """The machine's code must be rewritten by `merging`."""

    def __init__(self, machine: Machine, ignored: set[Store], answers: Answers, budget: int) -> None:
        self.machine, self.answers = machine, answers
        self.states = States(machine.position, ignored)
        self.budget, self.work, self.allowance = budget, 0, budget * STATE
        self.go_on: Callable[[Frame, Value], None] = machine.resume
        self.summaries: dict[object, list[tuple[Value, int]] | None] = {}
        self.depth = 0
        # Of the latest request, for an error to cite.
        self.span: Span | None = None
        self.outcomes = cache(lambda roll: list(dice.outcomes(roll)))

    def odds_of(self, routine: Routine, args: tuple[Value, ...]) -> dict[Finished, flow.Share]:
        return self.by_end(*self.graph_of(routine, args))

    def by_end(self, stops: list[Stop], edges: flow.Edges) -> dict[Finished, flow.Share]:
        ends = self.ends(stops, edges).items()
        return {
            request: share for node, share in ends if isinstance(request := stops[node].request, Finished)
        }

    def graph_of(self, routine: Routine, args: tuple[Value, ...]) -> tuple[list[Stop], flow.Edges]:
        """Every stop that a call can come to, from the first, and the ways between them."""
        self.begin(routine, args)
        graph = Graph(self.stop(()))
        edges = [  # The stops grow as we go.
            self.successors(graph, stop, *self.ways_from(stop)) if stop.frame else {} for stop in graph.stops
        ]
        return graph.stops, edges

    def begin(self, routine: Routine, args: tuple[Value, ...]) -> None:
        self.machine.call(routine, args)

    def ways_from(self, stop: Stop) -> tuple[Weighted, Used]:
        assert not isinstance(stop.request, Finished)
        self.span = stop.request.question.span
        self.states.restore(stop.state)
        return self.ways_on(stop.request, stop.used)

    def successors(self, graph: Graph, start: Stop, answers: Weighted, used: Used) -> dict[int, int]:
        """The weight of each stop that comes next, by its number. New ones join the graph."""
        frame, state, states, position = start.frame, start.state, self.states, self.machine.position
        stops, numbers, go_on = graph.stops, graph.numbers, self.go_on
        assert frame
        found: dict[int, int] = {}
        each = _bulk(frame) + (_OUTCOME_OF_A_DECISION if type(start.request) is Decision else _OUTCOME)
        free = _fuel_to_discard(start.request) if type(start.request) is Draw else 0
        for answer, weight in answers:
            if states.current != state:
                states.restore(state)
            position.refuel()
            go_on(frame, answer)
            stop = self.stop(used)
            fuel = full_tank() - position.fuel
            if free:
                fuel = max(fuel - free, fuel // 8)
            rate = _FUEL_PER_WORK_TO_OFFER if type(stop.request) is Decision else _FUEL_PER_WORK
            work = each + fuel // rate + position.effects + states.work
            position.effects = states.work = 0
            number = numbers.setdefault(stop, len(stops))
            if number == len(stops):
                stops.append(stop)
                work += _NEW_STOP + _bulk(stop.frame) if stop.frame else STATE
            self.work += work
            if self.work > self.allowance:
                self.run_short()
            found[number] = found.get(number, 0) + weight
        return found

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
        if type(request) is Draw:
            is_printed = t.may_print_alike(request.question.option)
            self.work += len(request.options) * (_OPTION_PRINTED if is_printed else 1) // _OPTIONS_PER_WORK
        if isinstance(request, Finished):
            return Stop(None, request, 0)
        return made(Stop, (machine.frame, request, state, used, None))

    def ways_on(self, request: Request, used: Used) -> tuple[Weighted, Used]:
        """The position must be that of the request."""
        if isinstance(request, Roll):
            work = dice.how_many(request)
            if work >= _MOST_KEPT:
                self.spend(work * _OUTCOME)  # There is no use in starting on more than can be finished.
                self.work -= work * (_OUTCOME - 1)
            return self.outcomes(request) if work < _MOST_KEPT else dice.outcomes(request), used
        if isinstance(request, Summary):
            answers = self.summary(request) or [(None, 1)]
        elif isinstance(request, Decision):
            self.machine.position.refuel()
            options, used, _ = self.answers.take(self.machine, request, used)
            answers = list(Counter(options).items())
            fuel = full_tank() - self.machine.position.fuel
            self.spend(_OPTION_OF_A_DECISION * len(request.options) + fuel // _FUEL_PER_WORK_TO_OFFER)
        elif isinstance(request, Draw):
            answers = list(Counter(request.options).items())
        else:
            assert not isinstance(request, Finished)
            hint = "Put them, and the statements that use them, in --given."
            raise error("usage", "Odds cannot have queued dice or answers.", request.question.span, hint)
        return answers, used

    def summary(self, call: Summary) -> list[tuple[Value, int]] | None:
        """None while that same call is still being worked out: it then runs in place."""
        key = self.key_of(call)
        if key not in self.summaries and isinstance(call.routine, Deal):
            hands = dealt(call.args[0], len(call.args[1]), self.spend)
            self.summaries[key] = [((totals,), ways) for totals, ways in hands]
        if key not in self.summaries and self.depth < _DEEPEST_SUMMARY:
            self.summaries[key] = None
            self.depth += 1
            self.summaries[key] = self.added_up(call) or self.explored(call)
            self.depth -= 1
        return self.summaries.get(key)

    def key_of(self, call: Summary) -> Hashable:
        return call.routine, call.args, self.states.part(_sorted_reads(call.routine))

    def explored(self, call: Summary) -> list[tuple[Value, int]]:
        return weights_of(self.odds_of(call.routine, call.args))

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
        return [
            (value if tally.totals is None else (value,), ways) for value, ways in self.sums(start, rounds)
        ]

    def sums(self, start: tuple[Number, ...], rounds: list[list[dice.Totals]]) -> list[dice.Totals]:
        return dice.sums(start, rounds, self.spend)

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > self.allowance:
            self.run_short()

    def run_short(self) -> None:
        message = f"Exact odds are out of reach: this is past the budget of {self.budget:,} states."
        hint = "The `odds` command can estimate with `--samples`, or go further with `--states`."
        raise OutOfReach(Diagnostic("limit", message, self.span, hint))


def weights_of(odds: dict[Finished, flow.Share]) -> list[tuple[Value, int]]:
    """As the answers to a summary."""
    whole = math.lcm(*(denominator for _, denominator in odds.values()))
    weights = [ways * (whole // denominator) for ways, denominator in odds.values()]
    common = math.gcd(*weights)
    return [((end.value,), weight // common) for end, weight in zip(odds, weights, strict=True)]


def _fuel_to_discard(draw: Draw) -> int:
    """Taking one card from a deck is priced as taking many is, and is far quicker."""
    is_slow = isinstance(draw.options[0], Compound)
    return len(draw.options) * prices.ITEM_PRINTED * (prices.SLOW_ITEM if is_slow else 1)


def _bulk(frame: Frame | None) -> int:
    """The work of comparing a stop's frames, and the lists in them, with another's."""
    items = 0
    while frame:
        items += 2 * _ITEMS_PER_WORK if frame.depth > _SHALLOW else 0
        for value in frame.locals:
            if type(value) is tuple:
                items += len(value)
        frame = frame.caller
    return items // _ITEMS_PER_WORK


@lru_cache(maxsize=256)
def _sorted_reads(routine: Routine) -> list[Store]:
    return sorted(reads_if_only_chance(routine) or (), key=lambda store: store.index)
