"""The places that a search of the map has found, and has yet to go on from."""

from __future__ import annotations

from heapq import heappop, heappush

from rulelang.hexes import Hex
from rulelang.values import Number


class Frontier:
    """Of two that cost the same, the one that was added first comes first."""

    __slots__ = ("heap", "pushed")

    def __init__(self) -> None:
        self.heap: list[tuple[Number, int, Hex]] = []
        self.pushed = 0

    def add_place(self, cost: Number, place: Hex) -> None:
        self.pushed += 1
        heappush(self.heap, (cost, self.pushed, place))

    def cheapest(self) -> Hex | None:
        return self.heap[0][2] if self.heap else None

    def drop_cheapest(self) -> None:
        heappop(self.heap)
