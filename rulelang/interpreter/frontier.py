"""What a search of the map keeps its places in. The compiled engine has its own of each."""

from __future__ import annotations

from heapq import heappop, heappush

from rulelang.hexes import Hex
from rulelang.values import Number, Value


def by_place(places: tuple[Hex, ...]) -> dict[Hex, Value]:
    """An empty dictionary, for places of the same map as these."""
    return {}


class Frontier:
    """The places that have yet to be gone on from. Of two that cost the same, the first added comes first."""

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
