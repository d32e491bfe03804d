"""Least-cost searches of a map, under a cost that the rulebook defines."""

from __future__ import annotations

from bisect import bisect_right
from fractions import Fraction
from heapq import heappop, heappush

from rulelang.diagnostics import error
from rulelang.hexes import Hex
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.position import Cells
from rulelang.program import prices
from rulelang.program.declarations import Function
from rulelang.values import Number, Value

# Costs are counted in sixtieths, since whole numbers add and compare far faster than fractions.
_SCALE = 60


def _scaled(cost: Number) -> Number:
    whole, rest = divmod(cost.numerator * _SCALE, cost.denominator)
    return cost * _SCALE if rest else whole


class Routes:
    """Dijkstra's search, taken only as far as it has been asked about. Of equal ways it keeps the
    first found, trying each place's neighbours in the order that `adjacent` gives."""

    def __init__(
        self, cells: Cells, mode: Mode, cost: Function, starts: tuple[Hex, ...], *args: Value
    ) -> None:
        self.step, self.args, self.name = cells[-1].code.function(cost, mode), args, cost.name
        self.is_traced = mode is Mode.TRACED
        self.taint: frozenset[object] = frozenset()
        self.costs: dict[Hex, Number] = dict.fromkeys(starts, 0)
        self.came_from: dict[Hex, Hex] = {}
        self.frontier: list[tuple[Number, int, Hex]] = [(0, i, hex) for i, hex in enumerate(self.costs)]
        self.found = len(self.frontier)
        # The hexes whose cost is final, cheapest first.
        self.settled: dict[Hex, Number] = {}

    def reach(self, cells: Cells, points: Number | None) -> tuple[Hex, ...]:
        most = None if points is None else _scaled(max(points, 0))
        self._advance(cells, most, None)
        hexes = tuple(self.settled)
        cells[-1].spend(int(len(hexes) * prices.ITEM_COPIED))
        return hexes if most is None else hexes[: bisect_right(hexes, most, key=self.settled.__getitem__)]

    def route_cost(self, cells: Cells, goal: Hex) -> Number | None:
        if self.is_traced or goal not in self.settled:
            self._advance(cells, None, goal)
        cost = self.settled.get(goal)
        return None if cost is None else Fraction(cost, _SCALE) if cost % _SCALE else cost // _SCALE

    def route(self, cells: Cells, goal: Hex) -> tuple[Hex, ...]:
        self._advance(cells, None, goal)
        way = []
        while goal in self.came_from:
            way.append(goal)
            goal = self.came_from[goal]
        cells[-1].spend(len(way) * prices.ITEM_VISITED)
        return tuple(reversed(way))

    def _advance(self, cells: Cells, most: Number | None, goal: Hex | None) -> None:
        if not self.is_traced:
            self._expand(cells, most, goal)
            return
        # Weighing a step is no event, but the answer rests on all that was weighed.
        tracer = cells[-1].tracer
        outer = tracer.set_aside()
        tracer.muted += 1
        try:
            self._expand(cells, most, goal)
        finally:
            tracer.muted -= 1
            self.taint |= tracer.taint
            tracer.taint = outer | self.taint

    def _expand(self, cells: Cells, most: Number | None, goal: Hex | None) -> None:
        frontier, costs, settled, came_from = self.frontier, self.costs, self.settled, self.came_from
        step, args, before = self.step, (cells, *self.args), len(settled)
        while frontier and goal not in settled:
            so_far, _, here = frontier[0]
            if most is not None and so_far > most:
                break
            # A hex leaves the frontier last, so that a search cut short by a hidden value can go on.
            for hex in () if here in settled else here.near:
                if hex in settled or (cost := step(*args, here, hex)) is None:
                    continue
                cost = cost * _SCALE if type(cost) is int else _scaled(cost)
                if cost < 0:
                    message = f"`{self.name}` gives less than nothing for the step from {here} to {hex}."
                    raise error("run", message, None, "Add a clause such as `floor: at least 0`.")
                cost += so_far
                if hex not in costs or cost < costs[hex]:
                    costs[hex], came_from[hex] = cost, here
                    self.found += 1
                    heappush(frontier, (cost, self.found, hex))
            settled.setdefault(here, so_far)
            heappop(frontier)
        cells[-1].spend(prices.HEX_SEARCHED * (len(settled) - before))
