"""Draws part of a hex map in a terminal, two lines to a hex."""

from __future__ import annotations

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import median_low

from rulelang.hexes import Hex
from rulelang.interpreter import Decision
from rulelang.play.places import is_on_show, pieces
from rulelang.play.views import View
from rulelang.syntax import maps
from rulelang.syntax import nodes as n
from rulelang.values import Member

# Inside a hex's sloping sides.
_ROOM = 6
_MARGIN, _MOST_ROWS = 1, 12
_FEATURES = "~=:^"


def _window(numbers: list[int], most: int, is_wide: bool) -> range:
    """Round all the numbers if there is room, and otherwise round the middle one."""
    low, high = min(numbers) - _MARGIN, max(numbers) + _MARGIN
    if high - low < most and not is_wide:
        return range(low, high + 1)
    start = (low + high + 1 - most) // 2 if high - low < most else median_low(numbers) - most // 2
    return range(start, start + most)


def _initials(view: View) -> dict[Member | None, str]:
    sides = list(view.program.sides.members.values())
    letters: dict[Member | None, str] = {None: "+"}
    for side in sides:
        free = (sign for sign in side.name.upper() + "ABCDEFGH" if sign not in letters.values())
        letters[side] = next(free, "+")
    return letters


def _symbols(view: View, hexes: list[Hex]) -> dict[Hex, str]:
    """From the book's first picture, for the hexes where the side can see the field that it draws."""
    kind = view.program.hexes
    assert kind
    drawn = (x for x in view.program.book.declarations if isinstance(x, n.Map) and maps.is_picture(x))
    store = kind.fields[next(drawn).field]
    return {hex: hex.grid.symbols[hex] for hex in hexes if not view.audience.is_hidden(store, hex, view.side)}


def map_lines(
    view: View, focus: list[Hex], decision: Decision, width: int, is_wide: bool = False
) -> list[str]:
    grid, kind = focus[0].grid, view.program.hexes
    assert kind
    columns = _window([hex.column for hex in focus], max(3, (width - 3) // (_ROOM + 1)), is_wide)
    rows = _window([hex.row for hex in focus], _MOST_ROWS, is_wide)
    hexes = [hex for column in columns for row in rows if (hex := grid.find(column, row))] or focus[:1]
    stacks: dict[Hex, Counter[Member | None]] = defaultdict(Counter)
    for piece in pieces(view):
        stacks[piece.hex][piece.side] += 1
    letters, symbols = _initials(view), _symbols(view, hexes)
    options = [hex for hex in hexes if hex in decision.options and is_on_show(view, hex)]
    left, top = min(hex.column for hex in hexes), min(hex.row for hex in hexes)
    canvas: dict[int, dict[int, str]] = defaultdict(dict)

    def put(hex: Hex, down: int, across: int, text: str) -> None:
        x, y = (hex.column - left) * (_ROOM + 1) + across, 2 * (hex.row - top) + hex.is_low + down
        canvas[y].update(enumerate(text, x))

    for hex in hexes:
        put(hex, -1, 1, "_" * _ROOM)
    for hex in hexes:
        mark = "*" if hex in options else " "
        stack = "".join(
            f"{letter}{stacks[hex][side]}" for side, letter in letters.items() if stacks[hex][side]
        )
        put(hex, 0, 0, f"/{hex}{symbols.get(hex, '?')[0]}{mark}\\")
        put(hex, 1, 0, f"\\{stack[:_ROOM]:_^{_ROOM}}/")
    key = [f"{symbol[0]} {grid.legend[symbol]}" for symbol in sorted(set(symbols.values()))]
    key += ["? hidden"] if len(symbols) < len(hexes) else []
    features = [store for store in kind.fields.values() if store.is_mutual and not store.is_unlogged]
    for sign, store in reversed(list(zip(_FEATURES, features, strict=False))):
        seen = [hex for hex in hexes if not view.audience.is_hidden(store, hex, view.side)]
        sides = [(hex, place) for hex in seen for place in _sides(hex, view.position.get(store, hex))]
        for hex, place in sides:
            put(hex, *place, sign)
        if sides:
            key.append(f"{sign} {store.name}")
    present = {side for hex in hexes for side in stacks[hex]}
    key += [f"{letter}1 one {side or 'other'} piece" for side, letter in letters.items() if side in present]
    key += ["* an option"] if options else []
    lines = ("".join(canvas[y].get(x, " ") for x in range(max(canvas[y]) + 1)) for y in sorted(canvas))
    legend = textwrap.wrap("  ".join(entry.replace(" ", "\xa0") for entry in key), width - 2)
    return ["", *(f"  {line}" for line in lines), *("  " + line.replace("\xa0", " ") for line in legend)]


def _sides(hex: Hex, others: tuple[Hex, ...]) -> Iterator[tuple[int, int]]:
    """Where in the hex's drawing to mark each side that it shares with one of these."""
    for other in (other for other in others if other.on_map and other in hex.near):
        lower = 2 * (other.row - hex.row) + other.is_low - hex.is_low > 0
        if other.column == hex.column:
            yield (1 if lower else -1), 1
        else:
            yield int(lower), (0 if other.column < hex.column else _ROOM + 1)
