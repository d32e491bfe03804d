"""A map of areas, or of points joined by lines, on which a distance is a count of links."""

from __future__ import annotations

from functools import lru_cache
from itertools import takewhile

from rulelang.values import Thing


class Area(Thing):
    __slots__ = ("near",)

    def __init__(self, kind: str, name: str, index: int) -> None:
        super().__init__(kind, name, index)
        self.near: tuple[Area, ...] = ()


@lru_cache(maxsize=2048)
def steps_from(start: Area) -> dict[Area, int]:
    """To each area that a way leads to: nearest first, and then in the order of the links."""
    steps, pending = {start: 0}, [start]
    for area in pending:  # It grows as we go.
        for other in area.near:
            if other not in steps:
                steps[other] = steps[area] + 1
                pending.append(other)
    return steps


def within(centre: Area, radius: int) -> tuple[Area, ...]:
    steps = steps_from(centre)
    return tuple(takewhile(lambda area: steps[area] <= radius, steps))
