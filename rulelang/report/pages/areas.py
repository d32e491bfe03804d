"""Draws a map of areas or points: where its book puts them, or else as a diagram of its links."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from statistics import median

from attrs import frozen

from rulelang.analysis.odds.distribution import natural_order
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.report.pages.colours import fills
from rulelang.report.pages.ground_plan import HEIGHT, WIDTH, Box, Shape, plan
from rulelang.report.pages.layout import ROOM, Edge, lay_out
from rulelang.report.pages.names import Names
from rulelang.report.pages.network import Place, drawn_as, links_of, things_of
from rulelang.spelling import capital
from rulelang.syntax.nodes import Style
from rulelang.values import Thing

# Laying out takes time as the square of this, and more would not be legible on one page.
MOST_AREAS = 500
_MOST_ON_A_PLAN = 3_000
_UNIT, _MARGIN = 100, 10
LETTERS_IN_AN_EM = 1.65
# In pixels. A map is scrolled sooner than have its typical label shrink below the least.
_LARGEST_TYPE, _SMALLEST_TYPE, _LEAST_ON_SCREEN = 13.5, 9.0, 7.7


@frozen
class Area:
    name: str
    x: int
    y: int
    width: int
    height: int
    # Its corners, from its x and y. Empty if it is drawn as a box.
    outline: str
    lines: list[str]
    type_size: float
    fill: str
    facts: str
    is_changed: bool
    is_region: bool = False


@frozen
class Links:
    name: str
    edges: list[Edge]
    # Lines of sight, and the links of areas that have outlines, are drawn only on demand.
    is_dense: bool
    makes_neighbours: bool


@frozen
class AreaMap:
    width: int
    height: int
    areas: list[Area]
    links: list[Links]
    legend: dict[str, str]
    is_a_diagram: bool
    # What each area stands for.
    things: list[Place]
    sort: str = "areas"

    @property
    def least_width(self) -> int:
        return round(self.width * _LEAST_ON_SCREEN / median(area.type_size for area in self.areas))

    @property
    def places(self) -> list[str]:
        return [area.name for area in self.areas]


def _colouring(names: Names, kind: t.Kind) -> Store | None:
    """Unless the book says which, the first enum that tells its things apart at the start."""
    if declared := drawn_as(names.program, kind, Style.COLOUR):
        return declared[-1]
    enums = (x for x in kind.fields.values() if x.type and isinstance(t.required(x.type), t.Enum))
    return next((x for x in enums if len(legend(names, x, things_of(kind))) > 1), None)


def legend(names: Names, store: Store, things: Sequence[Thing]) -> dict[str, str]:
    """The colour for each value of a field."""
    values = {names.start(store, thing) for thing in things} - {None}
    return fills(map(names.value, sorted(values, key=natural_order)))


def facts(names: Names, kind: t.Kind, thing: Thing) -> str:
    """Its name, and then what the book says of it. An area's links are told apart from these."""
    name = capital(names.thing(thing))
    measures = [] if kind.grid else drawn_as(names.program, kind, Style.POSITION, Style.OUTLINE)
    told = (x for x in kind.fields.values() if x not in measures)
    stores = (x for x in told if (kind.grid if x.is_mutual else thing in x.roster))
    values = ((store, names.value(names.start(store, thing))) for store in stores)
    return "\n".join([name, *(f"{names.words.title(x.path)}: {text}" for x, text in values if text)])


def _measures(names: Names, stores: list[Store], place: Place) -> list[float]:
    values = (names.start(store, place) for store in stores if isinstance(place, Thing))
    numbers = [x for value in values for x in (value if isinstance(value, tuple) else [value])]
    return [float(max(-(10**9), min(x, 10**9))) for x in takewhile(lambda x: x is not None, numbers)]


def _plan(names: Names, kind: t.Kind, places: list[Place]) -> list[Shape]:
    """Empty if the book gives no area a place."""
    position, outline = (drawn_as(names.program, kind, x) for x in (Style.POSITION, Style.OUTLINE))
    positions = [_measures(names, position[:4], place) for place in places]
    numbers = (_measures(names, outline[:1], place) for place in places)
    outlines = [list(zip(x[::2], x[1::2], strict=False)) if x[5:] else [] for x in numbers]
    return plan(positions, outlines) if any(x[1:] for x in positions) or any(outlines) else []


def fitted_label(name: str, box: Box) -> tuple[float, list[str]]:
    """The largest type in which the name fits, and its lines."""
    widths = range(len(name), 0, -1) if len(name) < 60 else [len(name) // 3]
    ways = [textwrap.wrap(name, width, break_long_words=False) or [name] for width in widths] or [[name]]

    def size(lines: list[str]) -> float:
        across = LETTERS_IN_AN_EM * (box.width - 4) / max(1, *map(len, lines))
        return round(min(_LARGEST_TYPE, across, (box.height - 4) / len(lines)), 1)

    lines = max(ways, key=size)
    return size(lines), lines


def area_map(names: Names, kind: t.Kind, changed: set[object]) -> AreaMap | None:
    """None if the book says nothing of how to draw the kind, or it has too many things."""
    program = names.program
    things, linked = things_of(kind), links_of(names, kind)
    places = list(dict.fromkeys([*things, *(x for pairs in linked.values() for pair in pairs for x in pair)]))
    shapes = _plan(names, kind, places) if len(places) <= _MOST_ON_A_PLAN else []
    if not shapes and (not linked or len(places) > MOST_AREAS):
        return None
    number = {place: index for index, place in enumerate(places)}
    distant = {program.words.name(store.path) for store in drawn_as(program, kind, Style.SIGHT)}
    has_outlines = any(shape.outline for shape in shapes)
    links = [
        Links(
            name,
            sorted((number[a], number[b]) for a, b in pairs),
            has_outlines or name in distant,
            name not in distant,
        )
        for name, pairs in linked.items()
    ]
    is_a_diagram = not shapes
    if is_a_diagram:
        edges = {(min(edge), max(edge)) for x in links if not x.is_dense for edge in x.edges}
        centres = (
            ((x + ROOM[0]) * _UNIT, (y + ROOM[1]) * _UNIT) for x, y in lay_out(len(places), sorted(edges))
        )
        shapes = [Shape([Box(*centre, WIDTH, HEIGHT)]) for centre in centres]
    store = _colouring(names, kind)
    colours = legend(names, store, things) if store else {}

    def area(place: Place, shape: Shape) -> Area:
        name = capital(names.value(place))
        box = max(shape.boxes, key=lambda box: (fitted_label(name, box)[0], box.width * box.height))
        (size, lines), (x, y, width, height) = fitted_label(name, box), map(round, box)
        outline = " ".join(f"{round(a - x)},{round(b - y)}" for a, b in shape.outline)
        drawn = partial(Area, name, x, y, width, height, outline, lines, max(size, _SMALLEST_TYPE))
        if not isinstance(place, Thing):
            return drawn("#fff", name, is_changed=False, is_region=True)
        fill = colours.get(names.value(names.start(store, place)) if store else "", "#fff")
        return drawn(fill, facts(names, kind, place), place in changed)

    boxes = [box for shape in shapes for box in shape.boxes]
    width = round(max(box.x + box.width / 2 for box in boxes)) + _MARGIN
    height = round(max(box.y + box.height / 2 for box in boxes)) + _MARGIN
    return AreaMap(width, height, list(map(area, places, shapes)), links, colours, is_a_diagram, places)
