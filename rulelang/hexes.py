"""The geometry of a hex map, whose hexes stand in columns and are numbered column, then row.

The arithmetic is done on axial coordinates: `column` as printed, and `slant`, a row number that
runs down to the right so that every hex has its neighbours at the same six offsets.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Literal

from rulelang.diagnostics import error
from rulelang.values import Thing

# Which columns sit half a hex lower.
Parity = Literal["odd", "even"]
Offset = tuple[int, int]
DIRECTIONS: dict[str, Offset] = {
    "N": (0, -1), "NE": (1, -1), "SE": (1, 0), "S": (0, 1), "SW": (-1, 1), "NW": (-1, 0),
}  # fmt: skip


def number_of(column: int, row: int) -> str:
    return f"{column:02}{row:02}"


def _rise(column: int, low: Parity) -> int:
    return (column + (low == "even")) // 2


def beside(number: str, direction: str, low: Parity) -> str:
    """The number that the hex on that side has, or would have."""
    column, row = int(number[:2]), int(number[2:])
    across, down = DIRECTIONS[direction]
    return number_of(column + across, row - _rise(column, low) + down + _rise(column + across, low))


class Hex(Thing):
    """A hex, or an off-map box."""

    __slots__ = ("column", "grid", "near", "on_map", "row", "slant")

    def __init__(self, grid: Grid, name: str, index: int) -> None:
        super().__init__(grid.name, name, index)
        self.grid, self.on_map = grid, name.isdigit()
        self.column, self.row = divmod(int(name), 100) if self.on_map else (0, 0)
        self.slant = self.row - _rise(self.column, grid.low)
        # Clockwise from north, then any boxes.
        self.near: tuple[Hex, ...] = ()

    @property
    def is_low(self) -> bool:
        return self.column % 2 == (self.grid.low == "odd")


class Grid:
    def __init__(self, name: str, low: Parity, numbers: Iterable[str]) -> None:
        self.name, self.low = name, low
        self.hexes = [Hex(self, number, index) for index, number in enumerate(sorted(numbers))]
        self.by_number = {hex.name: hex for hex in self.hexes}
        # The symbol that the map's first picture gives each hex, and what each symbol stands for.
        self.symbols: dict[Hex, str] = {}
        self.legend: dict[str, str] = {}
        self._at = {(hex.column, hex.slant): hex for hex in self.hexes}
        for hex in self.hexes:
            hex.near = self.offset(hex, DIRECTIONS.values())

    def offset(self, origin: Hex, offsets: Iterable[Offset]) -> tuple[Hex, ...]:
        """The hexes at these offsets, as far as the map has them."""
        at, column, slant = self._at, origin.column, origin.slant
        return tuple([hex for x, y in offsets if (hex := at.get((column + x, slant + y)))])

    def rectangle(self, a: Hex, b: Hex) -> tuple[Hex, ...]:
        """With these at opposite corners, by number."""
        (left, right), (top, bottom) = sorted((a.column, b.column)), sorted((a.row, b.row))
        return tuple([hex for hex in self.hexes if left <= hex.column <= right and top <= hex.row <= bottom])

    def find(self, column: int, row: int) -> Hex | None:
        return self._at.get((column, row - _rise(column, self.low)))


def _length(x: int, y: int) -> int:
    return (abs(x) + abs(y) + abs(x + y)) // 2


def distance(a: Hex, b: Hex) -> int:
    if a.on_map and b.on_map:
        x, y = a.column - b.column, a.slant - b.slant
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
        return centre.grid.offset(centre, _disc(radius))
    is_joined = centre.on_map or any(hex.on_map for hex in centre.near)
    found = [hex for hex in centre.grid.hexes if is_joined and 0 < distance(centre, hex) <= radius]
    return (centre, *sorted(found, key=lambda hex: distance(centre, hex)))


def opposite(hex: Hex, centre: Hex) -> Hex | None:
    if not (hex.on_map and centre.on_map and hex in centre.near):
        return None
    across = centre.grid.offset(centre, [(centre.column - hex.column, centre.slant - hex.slant)])
    return across[0] if across else None


def line(a: Hex, b: Hex) -> tuple[tuple[Hex, ...], ...]:
    """What a thread between the centres crosses: one hex at a time, or two along their hexside."""
    if box := next((end for end in (a, b) if not end.on_map), None):
        raise error("run", f"{box} is off the map, so no line leads to it.", None, "Test `on_map` first.")
    steps = (a.grid.offset(a, step) for step in _crossed((b.column - a.column, b.slant - a.slant)))
    return tuple([step for step in steps if step])


@lru_cache(maxsize=4096)
def _crossed(goal: Offset) -> list[list[Offset]]:
    stretches: dict[tuple[Fraction, Fraction], list[Offset]] = {}
    pending = [(0, 0)]
    for x, y in pending:  # It grows as we go.
        start, end = _stretch(goal, (x, y))
        if start < end:
            stretches.setdefault((start, end), []).append((x, y))
        if start <= end:
            pending += [(x + i, y + j) for i, j in DIRECTIONS.values() if (x + i, y + j) not in pending]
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
