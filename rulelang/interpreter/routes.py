"""Least-cost searches of a map, under a cost that the rulebook defines.

Both engines run `Routes`: see `compiled.translate`.
"""

from __future__ import annotations

from fractions import Fraction

from rulelang.diagnostics import error
from rulelang.hexes import Hex
from rulelang.interpreter.frontier import Frontier, by_place
from rulelang.interpreter.memory import Compiled, Mode
from rulelang.interpreter.position import Cells
from rulelang.program import prices
from rulelang.program.declarations import Function
from rulelang.values import Items, Number, Value

# Costs are counted in sixtieths, since whole numbers add and compare far faster than fractions.
_SCALE = 60


def _scaled(cost: Number) -> Number:
    parts = cost.numerator * _SCALE
    return cost * _SCALE if parts % cost.denominator else parts // cost.denominator


class Routes:
    """Dijkstra's search, taken only as far as it has been asked about. Of equal ways it keeps the
    first found, trying each place's neighbours in the order that `adjacent` gives."""

    def __init__(self, step: Compiled, name: str, starts: tuple[Hex, ...], args: Items) -> None:
        self.step, self.name, self.args = step, name, args
        self.costs: dict[Hex, Number] = by_place(starts)
        self.came_from: dict[Hex, Hex] = by_place(starts)
        # The hexes whose cost is final, cheapest first.
        self.settled: dict[Hex, Number] = by_place(starts)
        self.frontier = Frontier()
        for hex in starts:
            self.costs[hex] = 0
            self.frontier.add_place(0, hex)

    def reach(self, cells: Cells, points: Number | None) -> tuple[Hex, ...]:
        most = None if points is None else _scaled(max(points, 0))
        self.advance(cells, most, None)
        hexes = tuple(self.settled)
        cells[-1].spend(int(len(hexes) * prices.ITEM_COPIED))
        if most is None:
            return hexes
        low, high = 0, len(hexes)
        while low < high:
            middle = (low + high) // 2
            if self.settled.get(hexes[middle], 0) > most:
                high = middle
            else:
                low = middle + 1
        return hexes[:low]

    def route_cost(self, cells: Cells, goal: Hex) -> Number | None:
        if (cost := self.settled.get(goal)) is None:
            self.advance(cells, None, goal)
            cost = self.settled.get(goal)
        return None if cost is None else Fraction(cost, _SCALE) if cost % _SCALE else cost // _SCALE

    def route(self, cells: Cells, goal: Hex) -> tuple[Hex, ...]:
        self.advance(cells, None, goal)
        way: dict[Hex, None] = {}
        while (before := self.came_from.get(goal)) is not None:
            way[goal] = None
            goal = before
        cells[-1].spend(len(way) * prices.ITEM_VISITED)
        return tuple(reversed(tuple(way)))

    def advance(self, cells: Cells, most: Number | None, goal: Hex | None) -> None:
        frontier, costs, settled, came_from = self.frontier, self.costs, self.settled, self.came_from
        step, args, before = self.step, self.args, len(settled)
        while goal not in settled and (here := frontier.cheapest()) is not None:
            so_far = costs.get(here, 0)
            if here not in settled:
                if most is not None and so_far > most:
                    break
                for hex in here.near:
                    if hex in settled or (cost := step(cells, *args, here, hex)) is None:
                        continue
                    cost = cost * _SCALE if isinstance(cost, int) else _scaled(cost)
                    if cost < 0:
                        message = f"`{self.name}` gives less than nothing for the step from {here} to {hex}."
                        raise error("run", message, None, "Add a clause such as `floor: at least 0`.")
                    cost += so_far
                    if (known := costs.get(hex)) is None or cost < known:
                        costs[hex], came_from[hex] = cost, here
                        frontier.add_place(cost, hex)
                settled[here] = so_far
            # A hex leaves the frontier last, so that a search cut short by a hidden value can go on.
            frontier.drop_cheapest()
        cells[-1].spend(prices.HEX_SEARCHED * (len(settled) - before))


class _TracedRoutes(Routes):
    """Weighing a step is no event, but an answer rests on all that was weighed."""

    taint: frozenset[object] = frozenset()

    def route_cost(self, cells: Cells, goal: Hex) -> Number | None:
        self.advance(cells, None, goal)
        return super().route_cost(cells, goal)

    def advance(self, cells: Cells, most: Number | None, goal: Hex | None) -> None:
        tracer = cells[-1].tracer
        outer = tracer.set_aside()
        tracer.muted += 1
        try:
            super().advance(cells, most, goal)
        finally:
            tracer.muted -= 1
            self.taint |= tracer.taint
            tracer.taint = outer | self.taint


def start_search(cells: Cells, mode: Mode, cost: Function, starts: tuple[Hex, ...], *args: Value) -> Routes:
    sort = _TracedRoutes if mode is Mode.TRACED else Routes
    return sort(cells[-1].code.function(cost, mode), cost.name, starts, args)
