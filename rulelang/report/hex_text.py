"""Draws part of a hex map in a terminal."""

from __future__ import annotations

from collections import defaultdict
from statistics import median_low

from rulelang.hexes import Grid, Hex, bearing, neighbour
from rulelang.interpreter import Decision
from rulelang.play.places import Piece, is_on_show, pieces
from rulelang.play.views import View
from rulelang.report.counters import stack_label, stack_lines, stack_signs
from rulelang.report.text import wrapped
from rulelang.spelling import width
from rulelang.syntax import maps
from rulelang.syntax import nodes as n
from rulelang.values import Member

_MARGIN, _MOST_LINES = 1, 24
_FEATURES = "~=:^"
# Lines down from a hex's number, and places across from its left side.
_Spot = tuple[int, int]


class _InColumns:
    """Hexes with sloping sides, two lines to each."""

    lines = 2

    def __init__(self, grid: Grid) -> None:
        # Inside its sides: for its number, its terrain and a mark.
        self.room = max(4, *(len(hex.name) for hex in grid.hexes)) + 2

    def corner(self, hex: Hex) -> _Spot:
        return 2 * hex.row + hex.is_staggered, hex.column * (self.room + 1)

    def top(self) -> list[tuple[_Spot, str]]:
        return [((-1, 1), "_" * self.room)]

    def rest(self, inside: str) -> list[tuple[_Spot, str]]:
        return [((0, 0), f"/{inside}\\"), ((1, 0), f"\\{'_' * self.room}/")]

    def sides(self) -> list[_Spot]:
        """Where to mark each, clockwise from north."""
        return [(-1, 1), (0, self.room + 1), (1, self.room + 1), (1, 1), (1, 0), (0, 0)]


class _InRows(_InColumns):
    """Hexes laid like bricks, which touch in the same way."""

    lines = 3

    def __init__(self, grid: Grid) -> None:
        super().__init__(grid)
        self.room |= 1
        self.half = (self.room + 1) // 2

    def corner(self, hex: Hex) -> _Spot:
        return 3 * hex.row, (2 * hex.column + hex.is_staggered) * self.half

    def top(self) -> list[tuple[_Spot, str]]:
        edge = f"+{'-' * (self.half - 1)}" * 2 + "+"
        return [((-1, 0), edge), ((2, 0), edge)]

    def rest(self, inside: str) -> list[tuple[_Spot, str]]:
        return [((0, 0), f"|{inside}|"), ((1, 0), f"|{' ' * self.room}|")]

    def sides(self) -> list[_Spot]:
        left, right = 2, self.half + 2
        return [(-1, right), (0, self.room + 1), (2, right), (2, left), (0, 0), (-1, left)]


def _drawing(grid: Grid) -> _InColumns:
    return _InRows(grid) if grid.stagger.in_rows else _InColumns(grid)


def _window(numbers: list[int], most: int, is_wide: bool) -> range:
    """Round all the numbers if there is room, and otherwise round the middle one."""
    low, high = min(numbers) - _MARGIN, max(numbers) + _MARGIN
    if high - low < most and not is_wide:
        return range(low, high + 1)
    start = (low + high + 1 - most) // 2 if high - low < most else median_low(numbers) - most // 2
    return range(start, start + most)


def _symbols(view: View, hexes: list[Hex]) -> dict[Hex, str]:
    """From the book's first picture, for the hexes where the side can see the field that it draws."""
    kind = view.program.hexes
    assert kind
    drawn = (x for x in view.program.book.declarations if isinstance(x, n.Map) and maps.is_picture(x))
    store = kind.fields[next(drawn).field]
    return {hex: hex.grid.symbols[hex] for hex in hexes if not view.audience.is_hidden(store, hex, view.side)}


def hexes_drawn(focus: list[Hex], room: int, is_wide: bool = False) -> list[Hex]:
    """`room` is the width of the terminal."""
    grid = focus[0].grid
    drawing = _drawing(grid)
    across = (room - 3) // (drawing.room + 1) - grid.stagger.in_rows
    columns = _window([hex.column for hex in focus], max(1, across), is_wide)
    rows = _window([hex.row for hex in focus], _MOST_LINES // drawing.lines, is_wide)
    return [hex for column in columns for row in rows if (hex := grid.find(column, row))] or focus[:1]


def map_lines(
    view: View, focus: list[Hex], decision: Decision, room: int, is_wide: bool = False
) -> list[str]:
    """A wide map, which the player has asked for, also names in full what its counters cut short."""
    grid, kind, words = focus[0].grid, view.program.hexes, view.program.words
    assert kind
    hexes = hexes_drawn(focus, room, is_wide)
    stacks: dict[Hex, list[Piece]] = {hex: [] for hex in hexes}
    for piece in pieces(view):
        stacks.get(piece.hex, []).append(piece)
    symbols = _symbols(view, hexes)
    options = [hex for hex in hexes if hex in decision.options and is_on_show(view, hex)]
    drawing = _drawing(grid)
    left = min(drawing.corner(hex)[1] for hex in hexes)
    canvas: dict[int, dict[int, str]] = defaultdict(dict)

    def put(hex: Hex, spot: _Spot, text: str) -> None:
        y, x = drawing.corner(hex)
        # A wide character takes up the next place too.
        signs = (part for sign in text for part in (sign, "")[: width(sign)])
        canvas[y + spot[0]].update(enumerate(signs, x - left + spot[1]))

    for hex in hexes:
        for spot, text in drawing.top():
            put(hex, spot, text)
    for hex in hexes:
        symbol, mark = symbols.get(hex, "?")[0], "*" if hex in options else " "
        if width(symbol) > 1:
            symbol, mark = (" ", mark) if hex in options else (symbol, "")
        for spot, text in drawing.rest(f"{hex.name:<{drawing.room - 2}}{symbol}{mark}"):
            put(hex, spot, text)
    key = [f"{symbol[0]} {_meaning(view, grid.legend[symbol])}" for symbol in sorted(set(symbols.values()))]
    key += ["? hidden"] if len(symbols) < len(hexes) else []
    features = [store for store in kind.fields.values() if store.is_mutual and not store.is_unlogged]
    # The hexes whose lower side has a sign, which a counter must leave room for.
    signed: set[Hex | None] = set()
    for sign, store in reversed(list(zip(_FEATURES, features, strict=False))):
        seen = [hex for hex in hexes if not view.audience.is_hidden(store, hex, view.side)]
        sides = [(hex, side) for hex in seen for side in _sides(hex, view.position.get(store, hex))]
        for hex, side in sides:
            put(hex, drawing.sides()[side], sign)
            if side in (0, 3) and not grid.stagger.in_rows:
                signed.add(hex if side else neighbour(hex, 0))
        if sides:
            key.append(f"{sign} {words.name(f'{kind.name}.{store.name}')}")
    stacks = {hex: stack for hex, stack in stacks.items() if stack}
    labels = {hex: stack_label(view, stack, drawing.room - (hex in signed)) for hex, stack in stacks.items()}
    for hex, label in labels.items():
        put(hex, (1, 1 + max(hex in signed, (drawing.room - width(label)) // 2)), label)
    key += stack_signs(view, list(stacks.values()))
    key += ["* an option"] if options else []
    lines = ("".join(canvas[y].get(x, " ") for x in range(max(canvas[y]) + 1)) for y in sorted(canvas))
    named = [line for hex in stacks if is_wide for line in stack_lines(view, stacks[hex], labels[hex], room)]
    return ["", *(f"  {line}" for line in lines), *wrapped(key, room, "  "), *named]


def _meaning(view: View, entry: str) -> str:
    """Of a symbol. The legend has a value as the book writes it, which is often a member's name."""
    words = view.program.words
    return next((words.value(x) for x in words.paths if isinstance(x, Member) and x.name == entry), entry)


def _sides(hex: Hex, others: tuple[Hex, ...]) -> list[int]:
    """Those that it shares with one of these."""
    return [bearing(hex, other) for other in others if other.on_map and other in hex.near]
