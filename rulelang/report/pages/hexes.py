"""Draws a hex map.

The field of the first picture colours the hexes. Any other is outlined where its values lie in
clumps, as countries do, and is otherwise a symbol or a label in each hex. A mutual field runs
along hexsides, unless the book draws it as links or writes it as routes from hex to hex.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count, cycle
from math import sqrt

from attrs import Factory, define, frozen

from rulelang.hexes import Grid, Hex
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.report.pages.areas import facts, legend
from rulelang.report.pages.names import Names
from rulelang.report.pages.network import drawn_as
from rulelang.syntax import nodes as n
from rulelang.syntax.maps import is_picture
from rulelang.syntax.nodes import Style
from rulelang.values import Value

Point = tuple[float, float]
_RADIUS, _HALF_HEIGHT, _MARGIN = 20, 17.32, 14
# Values lie in clumps if a hex has on average more like neighbours than those of a line have.
_CLUMPED = 2.2
# The styles and symbols that the page has, and the width of a letter in a label.
_STYLES, _SYMBOLS, _LETTER = 6, 8, 6.8


@frozen
class Space:
    x: float
    y: float
    number: str
    fill: str
    facts: str
    is_changed: bool


@define
class Overlay:
    """One line of the legend, and what it puts on the map."""

    name: str
    # "border", "hexside", "route", "symbol", "figure" or "label", and which look of that sort it has.
    sort: str
    style: int = 0
    path: str = ""
    # Where its symbols, figures or labels go.
    marks: list[tuple[float, float, str]] = Factory(list)


@frozen
class HexMap:
    width: int
    height: int
    spaces: list[Space]
    overlays: list[Overlay]
    legend: dict[str, str]
    # Each off-map box, and what it touches.
    boxes: list[tuple[str, str]]
    in_rows: bool
    # What each space stands for.
    things: list[Hex]
    sort: str = "hexes"

    @property
    def places(self) -> list[str]:
        return [space.facts.partition("\n")[0] for space in self.spaces]


def _colouring(program: Program, kind: t.Kind) -> Store:
    """The field that colours the hexes."""
    maps = (x for x in program.book.declarations if isinstance(x, n.Map) and x.kind == kind.name)
    return kind.fields[next(node.field for node in maps if is_picture(node))]


def hex_map(names: Names, kind: t.Kind, changed: set[object]) -> HexMap | None:
    """None if it has no hexes."""
    if not kind.grid or not kind.grid.hexes:
        return None
    drawer = _Drawer(names, kind, kind.grid)
    ground = _colouring(names.program, kind)
    colours = legend(names, ground, kind.grid.hexes)
    spaces = [
        Space(
            x,
            y,
            hex.name,
            colours.get(names.value(names.start(ground, hex)), "#fff"),
            facts(names, kind, hex),
            hex in changed,
        )
        for hex, (x, y) in drawer.centres.items()
    ]
    stores = (store for name, store in kind.fields.items() if store is not ground and name != n.BOX_LINKS)
    overlays = [overlay for store in stores for overlay in drawer.overlays(store)]
    drawer.make_room(overlays)
    order = ("border", "hexside", "route", "symbol", "figure", "label")
    boxes = (x for x in kind.things[: kind.roster_size] if isinstance(x, Hex) and not x.on_map)
    return HexMap(
        drawer.width,
        drawer.height,
        spaces,
        sorted(overlays, key=lambda overlay: order.index(overlay.sort)),
        colours,
        [(names.thing(box), names.value(box.near)) for box in boxes],
        kind.grid.stagger.in_rows,
        list(drawer.centres),
    )


class _Drawer:
    def __init__(self, names: Names, kind: t.Kind, grid: Grid) -> None:
        self.names, self.code, self.hexes = names, names.code, grid.hexes
        self.maps = [
            x for x in names.program.book.declarations if isinstance(x, n.Map) and x.kind == kind.name
        ]
        self.links, self.hexsides = (drawn_as(names.program, kind, x) for x in (Style.LINKS, Style.HEXSIDES))
        # In half hexes along its column, or along its row.
        halves = {hex: 2 * hex.slant + hex.file for hex in grid.hexes}
        first_file, first_half = min(hex.file for hex in grid.hexes), min(halves.values())
        self.centres: dict[Hex, Point] = {}
        for hex, half in halves.items():
            across = _MARGIN + _RADIUS + 1.5 * _RADIUS * (hex.file - first_file)
            along = round(_MARGIN + _HALF_HEIGHT * (1 + half - first_half), 1)
            self.centres[hex] = (along, across) if grid.stagger.in_rows else (across, along)
        right, bottom = map(max, zip(*self.centres.values(), strict=True))
        wide, high = (_HALF_HEIGHT, _RADIUS) if grid.stagger.in_rows else (_RADIUS, _HALF_HEIGHT)
        self.width, self.height = round(right + wide + _MARGIN), round(bottom + high + _MARGIN)
        self.styles = {sort: cycle(range(_STYLES)) for sort in ("border", "hexside", "route", "figure")}
        self.symbols = count()

    def overlays(self, store: Store) -> Iterator[Overlay]:
        name = self.names.words.name(store.path)
        values = {hex: self.names.start(store, hex) for hex in self.hexes}
        if store.is_mutual:
            pairs = [(a, b) for a in self.hexes for b in values[a] or () if a.index < b.index and b.on_map]
            sort = "route" if self.is_route(store) or any(b not in a.near for a, b in pairs) else "hexside"
            path = "".join(map(self.across if sort == "route" else self.between, pairs))
            yield from [Overlay(name, sort, next(self.styles[sort]), path)] if pairs else ()
            return
        is_whole = any(node.field == store.name and is_picture(node) for node in self.maps)
        marked = {hex: x for hex, x in values.items() if self.names.value(x) and x is not False}
        # A default is the background to the rest, unless the book draws it in like any other value.
        if store.default and not (is_whole and set(marked) <= set(store.roster)):
            marked = {hex: x for hex, x in marked.items() if x != self.code.defaults[store.index]}
        marked = marked or {hex: x for hex, x in values.items() if x is False and store.roster.get(hex) is x}
        if len(set(values.values())) < 2 or not marked:
            return
        name = f"not {name}" if next(iter(marked.values())) is False else name
        alike = sum(values.get(other) == value for hex, value in marked.items() for other in hex.near)
        if alike > _CLUMPED * len(marked):
            yield self.border(name, values, marked)
        elif (
            isinstance(t.required(store.type or t.UNKNOWN), t.Enum) and len(set(marked.values())) <= _SYMBOLS
        ):
            for value in sorted(set(marked.values())):
                yield self.symbol(
                    f"{name}: {self.names.value(value)}", [x for x in marked if marked[x] == value]
                )
        elif store.type is t.BOOL:
            yield self.symbol(name, list(marked))
        else:
            marks = [(*self.centres[hex], self.names.value(value)) for hex, value in marked.items()]
            is_short = all(len(text) <= 2 for *_, text in marks)
            style = next(self.styles["figure"]) if is_short else 0
            yield Overlay(name, "figure" if is_short else "label", style, marks=marks)

    def is_route(self, store: Store) -> bool:
        if store in self.links or store in self.hexsides:
            return store in self.links
        rows = (row for x in self.maps if x.field == store.name and not x.is_correction for row in x.rows)
        signs = Counter(sign for row in rows for sign in re.findall("[-/]", row.cells[-1].text))
        return signs["-"] > signs["/"]

    def across(self, pair: tuple[Hex, Hex]) -> str:
        return "M{:g} {:g}L{:g} {:g}".format(*self.centres[pair[0]], *self.centres[pair[1]])

    def between(self, pair: tuple[Hex, Hex]) -> str:
        (ax, ay), (bx, by) = self.centres[pair[0]], self.centres[pair[1]]
        x, y, dx, dy = (ax + bx) / 2, (ay + by) / 2, (ay - by) / sqrt(12), (bx - ax) / sqrt(12)
        return f"M{x - dx:.1f} {y - dy:.1f}L{x + dx:.1f} {y + dy:.1f}"

    def symbol(self, name: str, hexes: list[Hex]) -> Overlay:
        style = next(self.symbols) % (2 * _SYMBOLS)
        return Overlay(name, "symbol", style, marks=[(*self.centres[hex], "") for hex in hexes])

    def border(self, name: str, values: dict[Hex, Value], marked: dict[Hex, Value]) -> Overlay:
        pairs = ((a, b) for a in self.hexes for b in a.near if a.index < b.index and b.on_map)
        path = "".join(self.between((a, b)) for a, b in pairs if values[a] != values[b])
        overlay = Overlay(name, "border", next(self.styles["border"]), path)
        for value in dict.fromkeys(marked.values()):
            heart = _heart([hex for hex in marked if marked[hex] == value])
            text = name if isinstance(value, bool) else self.names.value(value)
            overlay.marks.append((*self.centres[heart], text if len(text) > 2 else f"{name} {text}"))
        return overlay

    def make_room(self, overlays: list[Overlay]) -> None:
        """Symbols that share a hex stand side by side, and a label moves to where no other is."""
        small = [x for x in overlays if x.sort in ("symbol", "figure")]
        crowd, seen = Counter(mark[:2] for x in small for mark in x.marks), Counter[Point]()
        for overlay in small:
            for index, (x, y, text) in enumerate(overlay.marks):
                shift = (seen[x, y] - (crowd[x, y] - 1) / 2) * min(12, 32 / crowd[x, y])
                overlay.marks[index] = (round(x + shift, 1), y, text)
                seen[x, y] += 1
        taken = [(x, y + 3, 6.0) for x, y in crowd]
        for sort, scale, steps in (("label", 1.0, (14, -7, 24, -17)), ("border", 1.4, (5, 22, -12, 40, -30))):
            for overlay in (x for x in overlays if x.sort == sort):
                for index, (x, y, text) in enumerate(overlay.marks):
                    reach = len(text) * _LETTER * scale / 2
                    x = min(max(x, reach), self.width - reach)
                    near = [b for a, b, other in taken if abs(a - x) < reach + other]
                    y += min(steps, key=lambda step: sum(abs(y + step - b) < 10 * scale for b in near))
                    overlay.marks[index] = (round(x, 1), round(y, 1), text)
                    taken.append((x, y, reach))


def _heart(hexes: list[Hex]) -> Hex:
    """A hex as deep inside the region as any."""
    while True:
        inside = set(hexes)
        if not (deeper := [hex for hex in hexes if sum(other in inside for other in hex.near) == 6]):
            return hexes[len(hexes) // 2]
        hexes = deeper
