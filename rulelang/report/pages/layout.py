"""Places the areas of a map that has links but no coordinates.

Two areas should lie as far apart on the page as they are along the links. That is "stress", and
it is lowered one pair at a time with a falling step size (Zheng, Pawar and Goodman, "Graph drawing
by stochastic gradient descent", 2018). It unfolds a flat map well, but knows nothing of labels, so a
second pass pushes areas off each other and off links that are not theirs. Only + - * / and square
roots are used, in a fixed order, so every machine draws the same map.
"""

from __future__ import annotations

from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import combinations
from math import fsum, sqrt

Point = tuple[float, float]
Edge = tuple[int, int]
# Half the width and height that an area keeps for itself, and the mean and least lengths of a link.
ROOM, _LINK, _SHORTEST = (0.43, 0.29), 1.3, 0.7
_ROUNDS, _TIDYING_ROUNDS, _CLEARANCE = 24, 60, 1.15


def lay_out(count: int, edges: Sequence[Edge]) -> list[Point]:
    """A point for each area. No two are within twice ROOM of each other."""
    lengths = _lengths(count, edges)
    steps = [_steps_from(area, lengths) for area in range(count)]
    pieces = []
    for areas in sorted({tuple(sorted(row)) for row in steps}, key=lambda areas: (-len(areas), areas)):
        place = {area: index for index, area in enumerate(areas)}
        links = [(place[a], place[b]) for a, b in edges if a in place]
        points = _unfolded([[steps[a][b] for b in areas] for a in areas])
        pieces.append(dict(zip(areas, _tidied(points, links), strict=True)))
    placed = _packed(pieces)
    return [placed[area] for area in range(count)]


def _lengths(count: int, edges: Sequence[Edge]) -> list[dict[int, float]]:
    """Of each area's links. One with many neighbours is a large one, such as a long road, so its links
    are longer. Two that share neighbours lie close. Two junctions that share none lie far apart, or a
    road round the edge would pull the map over itself."""
    neighbours: list[set[int]] = [set() for _ in range(count)]
    for a, b in edges:
        neighbours[a].add(b)
        neighbours[b].add(a)
    ends = ((neighbours[a], neighbours[b]) for a, b in edges)
    raw = [
        sqrt(len(a) * len(b)) / (2 + len(a & b) if a & b or min(len(a), len(b)) < 3 else 1) for a, b in ends
    ]
    mean = min(_LINK, 0.45 + len(edges) / count / 3)  # Few links need little room.
    scale = mean * len(raw) / (fsum(raw) or 1)
    lengths: list[dict[int, float]] = [{} for _ in range(count)]
    for (a, b), length in zip(edges, raw, strict=True):
        lengths[a][b] = lengths[b][a] = max(_SHORTEST, length * scale)
    return lengths


def _steps_from(start: int, lengths: list[dict[int, float]]) -> dict[int, float]:
    steps: dict[int, float] = {}
    pending = [(0.0, start)]
    while pending:
        distance, area = heappop(pending)
        if area not in steps:
            steps[area] = distance
            for other, length in lengths[area].items():
                heappush(pending, (distance + length, other))
    return steps


def _unfolded(steps: list[list[float]]) -> list[Point]:
    areas = range(len(steps))
    # A first guess from the distances to two far ends, and to two sides between them.
    east = max(areas, key=steps[0].__getitem__)
    west = max(areas, key=steps[east].__getitem__)
    middle = sorted(areas, key=lambda x: abs(steps[east][x] - steps[west][x]))[: len(areas) // 4 + 1]
    south = max(middle, key=steps[middle[0]].__getitem__)
    north = max(middle, key=steps[south].__getitem__)
    xs = [(steps[west][i] - steps[east][i]) / 2 + i * 37 % 101 / 400 for i in areas]
    ys = [(steps[north][i] - steps[south][i]) / 2 + i * 59 % 103 / 400 for i in areas]
    pairs = [(a, b, steps[a][b]) for a, b in combinations(areas, 2)]
    pairs.sort(key=lambda pair: (pair[0] * 7919 + pair[1] * 104729) * 2654435761 % 1000003)
    rate = 8.0
    for _ in range(_ROUNDS):
        for a, b, wanted in pairs:
            dx, dy = xs[a] - xs[b], ys[a] - ys[b]
            distance = sqrt(dx * dx + dy * dy) or 1e-6
            pull = rate / (wanted * wanted)
            move = (pull if pull < 1 else 1) * (distance - wanted) / (2 * distance)
            xs[a] -= move * dx
            ys[a] -= move * dy
            xs[b] += move * dx
            ys[b] += move * dy
        rate *= 0.8
        pairs.reverse()
    return _turned(xs, ys)


def _turned(xs: list[float], ys: list[float]) -> list[Point]:
    """To the angle at which it takes least room, and is not much taller than wide."""

    def turn(step: int) -> list[Point]:
        slope = step / 16  # The tangent of half the angle.
        cos, sin = (1 - slope * slope) / (1 + slope * slope), 2 * slope / (1 + slope * slope)
        return [(x * cos - y * sin, x * sin + y * cos) for x, y in zip(xs, ys, strict=True)]

    def room(points: list[Point]) -> float:
        width, height = (max(axis) - min(axis) + 1 for axis in zip(*points, strict=True))
        is_wrong_way = width < height if len(points) < 40 else width > height
        return float(width * height * (1.2 if is_wrong_way else 1))

    return min(map(turn, sorted(range(-16, 16), key=abs)), key=room)


def _tidied(points: list[Point], links: list[Edge]) -> list[Point]:
    """Works in units of ROOM, in which an area is a square that reaches 1 from its centre."""
    xs, ys = [x / ROOM[0] for x, _ in points], [y / ROOM[1] for _, y in points]
    close: list[Edge] = []
    crossed: list[tuple[int, int, int]] = []
    for turn in range(_TIDYING_ROUNDS):
        if turn % 10 == 0:
            pairs = combinations(range(len(xs)), 2)
            close = [(a, b) for a, b in pairs if abs(xs[a] - xs[b]) < 4 and abs(ys[a] - ys[b]) < 4]
            crossed = [(a, b, c) for a, b in links for c in _beside(a, b, xs, ys)]
        for a, b, c in crossed if turn < _TIDYING_ROUNDS - 15 else ():
            _off_the_link(a, b, c, xs, ys)
        for a, b in close:
            dx, dy = xs[b] - xs[a], ys[b] - ys[a]
            if (gap := max(abs(dx), abs(dy))) < 2.1:
                along, sign = (xs, dx) if abs(dx) > abs(dy) else (ys, dy)
                push = (2.1 - gap) / (2 if sign >= 0 else -2)
                along[a] -= push
                along[b] += push
    gaps = (max(abs(xs[a] - xs[b]), abs(ys[a] - ys[b])) for a, b in combinations(range(len(xs)), 2))
    scale = max(1, 2 / (min(gaps, default=2) or 1))
    return [(x * scale * ROOM[0], y * scale * ROOM[1]) for x, y in zip(xs, ys, strict=True)]


def _beside(a: int, b: int, xs: list[float], ys: list[float]) -> list[int]:
    left, right = min(xs[a], xs[b]) - 2, max(xs[a], xs[b]) + 2
    top, bottom = min(ys[a], ys[b]) - 2, max(ys[a], ys[b]) + 2
    return [c for c, x in enumerate(xs) if left < x < right and top < ys[c] < bottom and c not in (a, b)]


def _off_the_link(a: int, b: int, c: int, xs: list[float], ys: list[float]) -> None:
    dx, dy = xs[b] - xs[a], ys[b] - ys[a]
    length = sqrt(dx * dx + dy * dy) or 1e-6
    dx, dy = dx / length, dy / length
    share = ((xs[c] - xs[a]) * dx + (ys[c] - ys[a]) * dy) / length
    aside = (ys[c] - ys[a]) * dx - (xs[c] - xs[a]) * dy
    if 0 < share < 1 and abs(aside) < _CLEARANCE:
        push = (_CLEARANCE - abs(aside)) * (0.3 if aside >= 0 else -0.3)
        for area, part in ((c, 1), (a, share - 1), (b, -share)):
            xs[area] -= dy * push * part
            ys[area] += dx * push * part


def _packed(pieces: list[dict[int, Point]]) -> dict[int, Point]:
    """Parts of the map that no link joins go side by side in rows, the largest first."""
    placed: dict[int, Point] = {}
    left = top = bottom = widest = 0.0
    for piece in pieces:
        xs, ys = zip(*piece.values(), strict=True)
        width = max(xs) - min(xs)
        widest = widest or max(width, 6)
        if left + width > widest:
            left, top = 0, bottom + 1
        placed |= {area: (x - min(xs) + left, y - min(ys) + top) for area, (x, y) in piece.items()}
        left, bottom = left + width + 1.2, max(bottom, top + max(ys) - min(ys))
    return placed
