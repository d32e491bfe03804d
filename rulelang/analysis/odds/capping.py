"""Explores with a cap on the totals that may grow without end. `open_ended` says why that is sound."""

from __future__ import annotations

from collections.abc import Iterable

from rulelang.analysis.odds import flow
from rulelang.analysis.odds.cards import CardExplorer, Cards
from rulelang.analysis.odds.explore import Stop, weights_of
from rulelang.analysis.odds.open_ended import Tail, Undecided, capped, has_tail, kept, opened
from rulelang.analysis.reach import reachable, uses
from rulelang.interpreter import Finished, Machine
from rulelang.interpreter.frames import Frame
from rulelang.interpreter.requests import Summary
from rulelang.lower.blocks import BlockId
from rulelang.play.answers import Answers, Used
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Routine, Store
from rulelang.values import Value

_WORK_PER_FRAME = 6
_WORK_PER_ITEM = 1


def growing(routines: Iterable[Routine]) -> set[ir.Local | Routine]:
    """The numbers that may grow without end: the totals of `while` loops, and the results and parameters
    of procedures that call themselves. This need not be right, since it only says what to cap."""
    found: set[ir.Local | Routine] = set()
    for routine in routines:
        for node in ir.walk(routine.body):
            if isinstance(node, ir.While):
                sets = [x for x in ir.walk(node.body) if isinstance(x, ir.Set)]
                restarted = {x.local for x in sets if x.local not in ir.mentioned([x.value])}
                found |= {x.local for x in sets} - restarted - ir.mentioned([node.condition])
            elif isinstance(node, ir.Invoke) and node.routine is routine:
                passed = zip(routine.locals, node.args, strict=False)
                found |= {x for x, arg in passed if isinstance(arg, ir.Apply) and x in ir.mentioned([arg])}
        if t.is_numeric(routine.type) and routine in reachable(uses(routine)):
            found.add(routine)
    return {x for x in found if t.is_numeric(x.type)}


class CappingExplorer(CardExplorer):
    """Its methods raise TypeError, of which `Undecided` is one sort, if the rules need a capped number."""

    def __init__(
        self,
        machine: Machine,
        ignored: set[Store],
        answers: Answers,
        budget: int,
        cards: Cards | None,
        totals: set[ir.Local | Routine],
        cap: int,
    ) -> None:
        super().__init__(machine, ignored, answers, budget, cards)
        self.totals, self.cap = totals, cap
        self.go_on = lambda frame, answer: machine.resume(self._opened(frame), opened(answer))
        # Whether some total has been seen to grow for ever, so that plain exploring cannot finish.
        self.is_endless = False
        # Whether a total that was already capped has grown on the way to this stop. It is the stop's mark.
        self._has_grown = False
        self._places: dict[BlockId, list[int]] = {}
        # The summaries that are being explored, each with the odds to assume where it calls itself.
        self._calls: list[tuple[object, list[tuple[Value, int]] | None]] = []
        self._self_calls: set[Summary] = set()

    def begin(self, routine: Routine, args: tuple[Value, ...]) -> None:
        super().begin(routine, opened(args))

    def _opened(self, frame: Frame) -> Frame:
        caller = frame.caller and self._opened(frame.caller)
        return Frame(frame.block, opened(frame.locals), caller, frame.depth)

    def _capped(self, frame: Frame) -> Frame:
        if frame.block not in self._places:
            locals = enumerate(self.machine.code.locals_of(frame.block))
            self._places[frame.block] = [place for place, local in locals if local in self.totals]
        values = list(kept(frame.locals))
        self.spend(_WORK_PER_FRAME + _WORK_PER_ITEM * sum(len(x) for x in values if type(x) is tuple))
        for place in self._places[frame.block]:
            old, values[place] = values[place], capped(values[place], self.cap)
            self._has_grown |= type(old) is Tail and old != values[place]
        return Frame(frame.block, tuple(values), frame.caller and self._capped(frame.caller), frame.depth)

    def stop(self, used: Used) -> Stop:
        frame, request, state, used, _ = super().stop(used)
        if isinstance(request, Finished):
            request = request._replace(value=kept(request.value))
            if not self.depth and has_tail([request.value]):
                raise Undecided
        elif isinstance(request, Summary):
            request = request._replace(args=kept(request.args))
        self._has_grown = False
        frame = frame and self._capped(frame)
        return Stop(frame, request, state, used, self._has_grown)

    def ends(self, stops: list[Stop], edges: flow.Edges) -> dict[int, flow.Share]:
        self.is_endless |= any(stop.mark and node in edges[node] for node, stop in enumerate(stops))
        return super().ends(stops, edges)

    def summary(self, call: Summary) -> list[tuple[Value, int]] | None:
        if self._calls and self._calls[-1][0] == self.key_of(call) and (assumed := self._calls[-1][1]):
            self._self_calls.add(call)
            return assumed
        found = super().summary(call)
        # What cannot be decided is best met early.
        return found and sorted(found, key=lambda answer: not has_tail(answer))

    def explored(self, call: Summary) -> list[tuple[Value, int]]:
        """For a procedure that calls itself, assume odds for that call, and work out the odds of the whole.
        Then assume those, until they come out the same. The first assumption is forgotten on the way, so
        long as the calls are sure to stop."""
        key, state = self.key_of(call), self.states.current
        assumed: list[tuple[Value, int]] | None = [((0,), 1)] if call.routine in self.totals else None
        while True:
            self.states.restore(state)
            self._calls.append((key, assumed))
            stops, edges = self.graph_of(call.routine, call.args)
            self._calls.pop()
            again = {
                node
                for node, (_, request, *_) in enumerate(stops)
                if request in self._self_calls and request[:2] == call[:2]
            }
            found = weights_of(self.by_end(stops, edges))
            if not again or not assumed:
                return found
            if not _stops_calling(edges, again):
                raise Undecided
            merged: dict[Value, int] = {}
            for (value,), ways in found:
                answer = (capped(value, self.cap),)
                merged[answer] = merged.get(answer, 0) + ways
            if _are_in_proportion(merged, dict(assumed)):
                self.is_endless = True
                return assumed
            assumed = list(merged.items())


def _stops_calling(edges: flow.Edges, calls: set[int]) -> bool:
    """Whether some run comes to none of these nodes, and no run comes to two."""

    def reached(first: Iterable[int]) -> set[int]:
        found, pending = set(), list(first)
        while pending:
            if (node := pending.pop()) not in found:
                found.add(node)
                pending += () if node in calls else edges[node]
        return found

    after = reached(other for node in calls for other in edges[node])
    return not after & calls and any(not edges[node] for node in reached([0]))


def _are_in_proportion(new: dict[Value, int], old: dict[Value, int]) -> bool:
    new_sum, old_sum = sum(new.values()), sum(old.values())
    return new.keys() == old.keys() and all(new[x] * old_sum == old[x] * new_sum for x in new)
