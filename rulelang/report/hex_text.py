"""Draws part of a hex map in a terminal, two lines to a hex."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from statistics import median_low

from rulelang.hexes import Hex
from rulelang.interpreter import Decision
from rulelang.play.places import Piece, is_on_show, pieces
from rulelang.play.views import View
from rulelang.report.counters import stack_label, stack_lines, stack_signs
from rulelang.report.text import wrapped
from rulelang.spelling import width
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


def _symbols(view: View, hexes: list[Hex]) -> dict[Hex, str]:
    """From the book's first picture, for the hexes where the side can see the field that it draws."""
    kind = view.program.hexes
    assert kind
    drawn = (x for x in view.program.book.declarations if isinstance(x, n.Map) and maps.is_picture(x))
    store = kind.fields[next(drawn).field]
    return {hex: hex.grid.symbols[hex] for hex in hexes if not view.audience.is_hidden(store, hex, view.side)}


def hexes_drawn(focus: list[Hex], room: int, is_wide: bool = False) -> list[Hex]:
    """`room` is the width of the terminal."""
    columns = _window([hex.column for hex in focus], max(1, (room - 3) // (_ROOM + 1)), is_wide)
    rows = _window([hex.row for hex in focus], _MOST_ROWS, is_wide)
    return [hex for column in columns for row in rows if (hex := focus[0].grid.find(column, row))] or focus[
        :1
    ]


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
    left, top = min(hex.column for hex in hexes), min(hex.row for hex in hexes)
    canvas: dict[int, dict[int, str]] = defaultdict(dict)

    def put(hex: Hex, down: int, across: int, text: str) -> None:
        x, y = (hex.column - left) * (_ROOM + 1) + across, 2 * (hex.row - top) + hex.is_low + down
        # A wide character takes up the next place too.
        canvas[y].update(enumerate((part for x in text for part in (x, "")[: width(x)]), x))

    for hex in hexes:
        put(hex, -1, 1, "_" * _ROOM)
    for hex in hexes:
        symbol, mark = symbols.get(hex, "?")[0], "*" if hex in options else " "
        if width(symbol) > 1:
            symbol, mark = (" ", mark) if hex in options else (symbol, "")
        put(hex, 0, 0, f"/{hex}{symbol}{mark}\\")
        put(hex, 1, 0, f"\\{'_' * _ROOM}/")
    key = [f"{symbol[0]} {_meaning(view, grid.legend[symbol])}" for symbol in sorted(set(symbols.values()))]
    key += ["? hidden"] if len(symbols) < len(hexes) else []
    features = [store for store in kind.fields.values() if store.is_mutual and not store.is_unlogged]
    # The hexes whose lower side has a sign, which a counter must leave room for.
    signed: set[Hex | None] = set()
    for sign, store in reversed(list(zip(_FEATURES, features, strict=False))):
        seen = [hex for hex in hexes if not view.audience.is_hidden(store, hex, view.side)]
        sides = [(hex, place) for hex in seen for place in _sides(hex, view.position.get(store, hex))]
        for hex, (down, across) in sides:
            put(hex, down, across, sign)
            if across == 1:
                signed.add(hex if down > 0 else grid.find(hex.column, hex.row - 1))
        if sides:
            key.append(f"{sign} {words.name(f'{kind.name}.{store.name}')}")
    stacks = {hex: stack for hex, stack in stacks.items() if stack}
    labels = {hex: stack_label(view, stack, _ROOM - (hex in signed)) for hex, stack in stacks.items()}
    for hex, label in labels.items():
        put(hex, 1, 1 + max(hex in signed, (_ROOM - width(label)) // 2), label)
    key += stack_signs(view, list(stacks.values()))
    key += ["* an option"] if options else []
    lines = ("".join(canvas[y].get(x, " ") for x in range(max(canvas[y]) + 1)) for y in sorted(canvas))
    named = [line for hex in stacks if is_wide for line in stack_lines(view, stacks[hex], labels[hex], room)]
    return ["", *(f"  {line}" for line in lines), *wrapped(key, room, "  "), *named]


def _meaning(view: View, entry: str) -> str:
    """Of a symbol. The legend has a value as the book writes it, which is often a member's name."""
    words = view.program.words
    return next((words.value(x) for x in words.paths if isinstance(x, Member) and x.name == entry), entry)


def _sides(hex: Hex, others: tuple[Hex, ...]) -> Iterator[tuple[int, int]]:
    """Where in the hex's drawing to mark each side that it shares with one of these."""
    for other in (other for other in others if other.on_map and other in hex.near):
        lower = 2 * (other.row - hex.row) + other.is_low - hex.is_low > 0
        if other.column == hex.column:
            yield (1 if lower else -1), 1
        else:
            yield int(lower), (0 if other.column < hex.column else _ROOM + 1)
