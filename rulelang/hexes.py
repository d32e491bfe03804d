"""The geometry of a hex map, whose hexes stand in columns or lie in rows.

The arithmetic is done on axial coordinates, so that every hex has its neighbours at the same six offsets.
On a map in columns they are `file`, the column, and `slant`, a row number that runs down to the right.
A map in rows is that map mirrored along its diagonal.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from rulelang.diagnostics import error
from rulelang.numbering import OFFSETS, Numbering, Offset, Place
from rulelang.values import Thing


class Hex(Thing):
    """A hex, or an off-map box."""

    __slots__ = ("column", "file", "grid", "near", "on_map", "row", "slant")

    def __init__(self, grid: Grid, name: str, index: int, place: Place | None = None) -> None:
        super().__init__(grid.name, name, index)
        self.grid, self.on_map = grid, place is not None
        self.column, self.row = place or (0, 0)
        self.file, self.slant = grid.stagger.axial((self.column, self.row))
        # Clockwise from north, then any boxes.
        self.near: tuple[Hex, ...] = ()

    @property
    def is_staggered(self) -> bool:
        """Whether it sits half a hex lower, or further right."""
        return self.file % 2 == self.grid.stagger.is_odd


def is_on_a_grid(value: object) -> bool:
    return isinstance(value, Hex) and value.on_map


class Grid:
    def __init__(self, name: str, numbering: Numbering, numbers: Iterable[str]) -> None:
        self.name, self.numbering, self.stagger = name, numbering, numbering.stagger
        places = sorted((numbering.place_of(number) or (0, 0), number) for number in numbers)
        self.hexes = [Hex(self, number, index, place) for index, (place, number) in enumerate(places)]
        self.by_number = {hex.name: hex for hex in self.hexes}
        # The symbol that the map's first picture gives each hex, and what each symbol stands for.
        self.symbols: dict[Hex, str] = {}
        self.legend: dict[str, str] = {}
        self._at = {(hex.file, hex.slant): hex for hex in self.hexes}
        for hex in self.hexes:
            hex.near = self.offset(hex, self.stagger.sides.values())

    def offset(self, origin: Hex, offsets: Iterable[Offset]) -> tuple[Hex, ...]:
        """The hexes at these offsets, as far as the map has them."""
        at, file, slant = self._at, origin.file, origin.slant
        return tuple([hex for x, y in offsets if (hex := at.get((file + x, slant + y)))])

    def rectangle(self, a: Hex, b: Hex) -> tuple[Hex, ...]:
        """With these at opposite corners, by number."""
        (left, right), (top, bottom) = sorted((a.column, b.column)), sorted((a.row, b.row))
        return tuple([hex for hex in self.hexes if left <= hex.column <= right and top <= hex.row <= bottom])

    def find(self, column: int, row: int) -> Hex | None:
        return self._at.get(self.stagger.axial((column, row)))


def _length(x: int, y: int) -> int:
    return (abs(x) + abs(y) + abs(x + y)) // 2


def distance(a: Hex, b: Hex) -> int:
    if a.on_map and b.on_map:
        x, y = a.file - b.file, a.slant - b.slant
        return (abs(x) + abs(y) + abs(x + y)) // 2
    if a is b or b in a.near:
        return int(a is not b)
    box, other = (b, a) if a.on_map else (a, b)
    if not (doors := [hex for hex in box.near if hex.on_map]):
        hint = "Test `on_map` first, or list the hexes that it touches in its roster's `adjacent` column."
        raise error("run", f"{box} is off the map, so it has no distance from {other}.", None, hint)
    return 1 + min(distance(door, other) for door in doors)


@lru_cache(maxsize=64)
def _disc(radius: int) -> list[Offset]:
    every = ((x, y) for x in range(-radius, radius + 1) for y in range(-radius, radius + 1))
    return sorted((offset for offset in every if _length(*offset) <= radius), key=lambda o: _length(*o))


def within(centre: Hex, radius: int) -> tuple[Hex, ...]:
    """Nearest first, and then by number."""
    if radius < 0:
        return ()
    if centre.on_map and 3 * radius * radius < len(centre.grid.hexes):
        disc = centre.grid.offset(centre, _disc(radius))
        if centre.grid.stagger.in_rows:
            return tuple(sorted(disc, key=lambda hex: (distance(centre, hex), hex.index)))
        return disc
    is_joined = centre.on_map or any(hex.on_map for hex in centre.near)
    found = [hex for hex in centre.grid.hexes if is_joined and 0 < distance(centre, hex) <= radius]
    return (centre, *sorted(found, key=lambda hex: distance(centre, hex)))


def opposite(hex: Hex, centre: Hex) -> Hex | None:
    if not (hex.on_map and centre.on_map and hex in centre.near):
        return None
    across = centre.grid.offset(centre, [(centre.file - hex.file, centre.slant - hex.slant)])
    return across[0] if across else None


def _refuse_a_box(hex: Hex, what: str) -> None:
    if not hex.on_map:
        raise error("run", f"{hex} is off the map, so {what}.", None, "Test `on_map` first.")


def _way(a: Hex, b: Hex, what: str) -> Offset:
    _refuse_a_box(a, what)
    _refuse_a_box(b, what)
    return b.file - a.file, b.slant - a.slant


def _steps(a: Hex, b: Hex) -> list[tuple[int, tuple[Hex, ...]]]:
    """Of a line. Each has how many hexes there would be if the map went on, and those that there are."""
    steps = _crossed(_way(a, b, "no line leads to it"))
    return [(len(x), tuple(sorted(a.grid.offset(a, x), key=lambda hex: hex.index))) for x in steps]


def line(a: Hex, b: Hex) -> tuple[tuple[Hex, ...], ...]:
    """What a thread between the centres meets: one hex at a time, or two along their hexside."""
    return tuple([hexes for _, hexes in _steps(a, b) if hexes])


def crossed(a: Hex, b: Hex) -> tuple[Hex, ...]:
    return tuple([hexes[0] for count, hexes in _steps(a, b) if count == len(hexes) == 1])


def alongside(a: Hex, b: Hex) -> tuple[tuple[Hex, ...], ...]:
    """The pairs that the thread runs between. The edge of the map is no such pair."""
    return tuple([hexes for _, hexes in _steps(a, b) if len(hexes) == 2])


def _side(grid: Grid, direction: int) -> Offset:
    return list(grid.stagger.sides.values())[direction % 6]


def neighbour(hex: Hex, direction: int) -> Hex | None:
    found = hex.grid.offset(hex, [_side(hex.grid, direction)]) if hex.on_map else ()
    return found[0] if found else None


def _turn(grid: Grid, a: Offset, b: Offset) -> int:
    """Above 0 if the second points clockwise of the first, by less than half a circle."""
    return (a[0] * b[1] - a[1] * b[0]) * (-1 if grid.stagger.in_rows else 1)


def _is_between(grid: Grid, first: Offset, way: Offset, last: Offset) -> bool:
    """Going clockwise, for two that are less than half a circle apart. The last itself is not."""
    return _turn(grid, first, way) >= 0 and _turn(grid, way, last) > 0


def bearing(a: Hex, b: Hex) -> int:
    """The side by which a line to the other leaves the hex. At a corner, it is the next side clockwise."""
    way, grid = _way(a, b, "it has no bearing"), a.grid
    sides = list(grid.stagger.sides.values())
    corners = [(x + i, y + j) for (x, y), (i, j) in zip(sides[-1:] + sides, sides, strict=False)]
    for side, corner in enumerate(corners):
        if _is_between(grid, corner, way, corners[(side + 1) % 6]):
            return side
    raise error("run", f"{a} has no bearing from itself.", None, "Test that the two hexes differ first.")


def arc(centre: Hex, first: int, last: int, radius: int) -> tuple[Hex, ...]:
    """From the straight row of hexes in one direction, clockwise to that in another. Both rows are in it."""
    grid = centre.grid
    sides = [_side(grid, first + turn) for turn in range((last - first) % 6 + 1)]

    def is_inside(way: Offset) -> bool:
        is_on_the_last = _turn(grid, sides[-1], way) == 0 and _turn(grid, _side(grid, last - 1), way) > 0
        return is_on_the_last or any(_is_between(grid, a, way, b) for a, b in pairwise(sides))

    _refuse_a_box(centre, "it has no arcs")
    return tuple([hex for hex in within(centre, radius) if is_inside(_way(centre, hex, ""))])


@lru_cache(maxsize=4096)
def _crossed(goal: Offset) -> list[list[Offset]]:
    stretches: dict[tuple[Fraction, Fraction], list[Offset]] = {}
    pending = [(0, 0)]
    for x, y in pending:  # It grows as we go.
        start, end = _stretch(goal, (x, y))
        if start < end:
            stretches.setdefault((start, end), []).append((x, y))
        if start <= end:
            pending += [(x + i, y + j) for i, j in OFFSETS if (x + i, y + j) not in pending]
    return [sorted(stretches[stretch]) for stretch in sorted(stretches)][1:-1]


def _stretch(goal: Offset, hex: Offset) -> tuple[Fraction, Fraction]:
    """From where to where, as shares of its length, the line to `goal` is in the hex or on its edge."""
    start, end = Fraction(0), Fraction(1)
    # A hex is where each of these three measures is within 1 of its centre's.
    for i, j in ((1, -1), (1, 2), (2, 1)):
        rate, centre = i * goal[0] + j * goal[1], i * hex[0] + j * hex[1]
        if rate:
            first, last = sorted((Fraction(centre - 1, rate), Fraction(centre + 1, rate)))
            start, end = max(start, first), min(end, last)
        elif abs(centre) > 1:
            return Fraction(1), Fraction(0)
    return start, end
