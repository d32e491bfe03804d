"""Proves bounds on odds, by following the likeliest stops until what is left hardly matters.

Chance is a whole number of tiny shares, which are handed from each stop to the next and always rounded
down. So an end is at least as likely as the shares that reach it. The shares that reach no end are all
that any value may be short of.
"""

from __future__ import annotations

from collections import deque
from fractions import Fraction

from rulelang.analysis.odds import dice, flow
from rulelang.analysis.odds.cards import CardExplorer
from rulelang.analysis.odds.explore import Graph, OutOfReach
from rulelang.interpreter import Finished
from rulelang.interpreter.requests import Summary
from rulelang.program.declarations import Routine
from rulelang.values import Number, Value

_WHOLE = 10**24
# How much may be left waiting when it stops. A summary leaves less, since it may be used many times.
_ENOUGH, _ENOUGH_FOR_A_SUMMARY = _WHOLE // 10**10, _WHOLE // 10**12
# In a summary's odds, the answer that stands for all that was left.
_UNKNOWN = (object(),)


class BoundingExplorer(CardExplorer):
    """Its `odds_of` gives lower bounds. When the budget runs out, it gives those that it has."""

    _running: tuple[Routine, ...] = ()

    def odds_of(self, routine: Routine, args: tuple[Value, ...]) -> dict[Finished, flow.Share]:
        self.begin(routine, args)
        graph, shares, is_summary = Graph(self.stop(())), {0: _WHOLE}, self.depth > 0
        try:
            self._spread(graph, shares, _ENOUGH_FOR_A_SUMMARY if is_summary else _ENOUGH)
        except OutOfReach:
            if is_summary:
                raise
        ends = ((graph.stops[node].request, share) for node, share in shares.items() if share)
        return {request: (share, _WHOLE) for request, share in ends if isinstance(request, Finished)}

    def _spread(self, graph: Graph, shares: dict[int, int], enough: int) -> None:
        """Each round hands on the shares of the stops that have the most."""
        edges: dict[int, tuple[dict[int, int], int]] = {}
        while True:
            self.spend(len(shares) // 4)
            waiting = {node: share for node, share in shares.items() if graph.stops[node].frame}
            if sum(waiting.values()) <= enough:
                return
            least = max(waiting.values()) // 16 + 1
            due = deque(node for node, share in waiting.items() if share >= least)
            while due:
                if (node := due.popleft()) not in edges:
                    answers, used = self.ways_from(stop := graph.stops[node])
                    answers = list(answers)
                    known = [pair for pair in answers if pair[0] is not _UNKNOWN]
                    whole = sum(weight for _, weight in answers)
                    edges[node] = self.successors(graph, stop, known, used), whole
                (successors, whole), share = edges[node], shares.pop(node)
                self.spend(2 + len(successors))
                for other, weight in successors.items():
                    before = shares.get(other, 0)
                    shares[other] = before + share * weight // whole
                    if before < least <= shares[other] and graph.stops[other].frame:
                        due.append(other)

    def summary(self, call: Summary) -> list[tuple[Value, int]] | None:
        """A procedure that calls itself runs in place, where an unlikely depth is left alone."""
        return None if call.routine in self._running else super().summary(call)

    def explored(self, call: Summary) -> list[tuple[Value, int]]:
        outer, self._running = self._running, (*self._running, call.routine)
        odds = self.odds_of(call.routine, call.args)
        self._running = outer
        return _with_the_rest([((end.value,), share) for end, (share, _) in odds.items()])

    def added_up(self, call: Summary) -> list[tuple[Value, int]] | None:
        found = super().added_up(call)
        return found if found is None else _with_the_rest(found)

    def sums(self, start: tuple[Number, ...], rounds: list[list[tuple[Value, int]]]) -> list[dice.Totals]:
        totals, nothing = [(start, _WHOLE)], (0,) * len(start)
        for gains in rounds:
            whole = sum(ways for _, ways in gains)
            known = [pair for pair in gains if pair[0] not in (_UNKNOWN, _UNKNOWN[0])]
            sums = dice.sums(nothing, [totals, known], self.spend)
            totals = [(x, ways // whole) for x, ways in sums if ways // whole > _ENOUGH_FOR_A_SUMMARY // 100]
        return totals


def _with_the_rest(answers: list[tuple[Value, int]]) -> list[tuple[Value, int]]:
    return [*answers, (_UNKNOWN, _WHOLE - sum(share for _, share in answers))]


def rounded(shares: dict[Value, Fraction]) -> dict[Value, Fraction]:
    """Down to twelve places, and without what is less likely than one in a billion."""
    return {x: Fraction(int(share * 10**12), 10**12) for x, share in shares.items() if share * 10**9 >= 1}
