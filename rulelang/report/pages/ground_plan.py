"""Places the areas of a map by the positions and outlines that its book gives them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import dist
from statistics import median
from typing import NamedTuple

from rulelang.report.pages.layout import Point

# Of an area that has no size of its own, and from its centre to its neighbour's.
WIDTH, HEIGHT, _APART = 68, 40, 100
_MARGIN, _WIDEST = 12, 6_000
# Finding room for a label takes time as the square of this.
_MOST_CORNERS = 200


class Box(NamedTuple):
    """By its centre."""

    x: float
    y: float
    width: float
    height: float


class Shape(NamedTuple):
    # The area itself, or if it has an outline, each place inside where its label could go.
    boxes: list[Box]
    outline: Sequence[Point] = ()


def plan(positions: Sequence[Sequence[float]], outlines: Sequence[Sequence[Point]]) -> list[Shape]:
    """Either may be empty for any area. Those that have neither stand in rows beneath the rest."""
    corners = [list(outline) or _corners(x) for x, outline in zip(positions, outlines, strict=True)]
    xs, ys = zip(*(point for points in corners for point in points), strict=True)
    scale = min(_scale(corners), _WIDEST / (max(max(xs) - min(xs), max(ys) - min(ys)) or 1))
    left, top = _MARGIN + WIDTH / 2 * any(len(x) == 1 for x in corners), _MARGIN + HEIGHT / 2
    across = max(4, int((max(xs) - min(xs)) * scale // _APART))
    bottom, spare, shapes = top + (max(ys) - min(ys)) * scale, 0, []
    for points, outline in zip(corners, outlines, strict=True):
        points = [(left + (x - min(xs)) * scale, top + (y - min(ys)) * scale) for x, y in points]
        if not points:
            row, column = divmod(spare, across)
            centre = _MARGIN + (column + 0.5) * _APART, bottom + (row + 1) * (HEIGHT + _MARGIN)
            shapes.append(Shape([Box(*centre, _APART - _MARGIN, HEIGHT)]))
            spare += 1
        elif outline:
            shapes.append(Shape(list(_inside(points)) or [_round(points)], points))
        else:
            shapes.append(Shape([_round(points) if points[1:] else Box(*points[0], WIDTH, HEIGHT)]))
    return shapes


def _corners(position: Sequence[float]) -> list[Point]:
    if len(position) < 4 or min(position[2:]) <= 0:
        return [(position[0], position[1])] if position[1:] else []
    x, y, width, height = position
    return [(x - width / 2, y - height / 2), (x + width / 2, y + height / 2)]


def _round(points: Sequence[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box((min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, max(xs) - min(xs), max(ys) - min(ys))


def _scale(corners: Sequence[Sequence[Point]]) -> float:
    """Such that a typical area has room for its name, whatever unit the book measures in."""
    if widths := [width for points in corners if points[1:] and (width := _round(points).width)]:
        return WIDTH / median(widths)
    centres = {points[0] for points in corners if points}
    gaps = [min(dist(a, b) for b in centres if b != a) for a in centres] if len(centres) > 1 else [_APART]
    return _APART / median(gaps)


def _inside(outline: Sequence[Point]) -> Iterator[Box]:
    if len(outline) <= _MOST_CORNERS:
        yield from _strips(outline)
        yield from (Box(x, y, a, b) for y, x, b, a in _strips([(y, x) for x, y in outline]))


def _strips(outline: Sequence[Point]) -> Iterator[Box]:
    """The stretches of the area between the heights of its corners."""
    sides = list(pairwise([*outline, outline[0]]))
    for top, bottom in pairwise(sorted({y for _, y in outline})):
        y = (top + bottom) / 2
        cuts = sorted(
            a + (c - a) * (y - b) / (d - b) for (a, b), (c, d) in sides if min(b, d) < y < max(b, d)
        )
        for left, right in zip(cuts[::2], cuts[1::2], strict=False):
            yield Box((left + right) / 2, y, right - left, bottom - top)
