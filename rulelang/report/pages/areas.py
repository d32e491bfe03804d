"""Draws a map of areas or points as a diagram of its links."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from attrs import frozen

from rulelang.analysis.odds.distribution import natural_order
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.report.pages.colours import fills
from rulelang.report.pages.layout import ROOM, Edge, lay_out
from rulelang.report.pages.names import Names
from rulelang.report.pages.network import Place, distant_links, links_of, things_of
from rulelang.spelling import capital
from rulelang.values import Thing

# Laying out takes time as the square of this, and more would not be legible on one page.
MOST_AREAS = 500
_UNIT, _WIDTH, _HEIGHT = 100, 68, 40


@frozen
class Area:
    name: str
    x: int
    y: int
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
    # No flat map has this many, so they are something like lines of sight: drawn only on demand.
    is_dense: bool
    makes_neighbours: bool


@frozen
class AreaMap:
    width: int
    height: int
    areas: list[Area]
    links: list[Links]
    legend: dict[str, str]
    area_width: int = _WIDTH
    area_height: int = _HEIGHT
    sort: str = "areas"

    @property
    def places(self) -> list[str]:
        return [area.name for area in self.areas]


def _colouring(names: Names, kind: t.Kind) -> Store | None:
    """The first enum that tells its things apart at the start."""
    enums = (x for x in kind.fields.values() if x.type and isinstance(t.required(x.type), t.Enum))
    return next((x for x in enums if len(legend(names, x, things_of(kind))) > 1), None)


def legend(names: Names, store: Store, things: Sequence[Thing]) -> dict[str, str]:
    """The colour for each value of a field."""
    values = {names.code.start.get(store, thing) for thing in things} - {None}
    return fills(map(names.value, sorted(values, key=natural_order)))


def facts(names: Names, kind: t.Kind, thing: Thing) -> str:
    """Its name, and then what the book says of it. An area's links are told apart from these."""
    name = capital(names.thing(thing))
    stores = (x for x in kind.fields.values() if (kind.grid if x.is_mutual else thing in x.roster))
    values = ((store, names.value(names.code.start.get(store, thing))) for store in stores)
    return "\n".join([name, *(f"{names.words.title(x.path)}: {text}" for x, text in values if text)])


def area_map(names: Names, kind: t.Kind, changed: set[object]) -> AreaMap | None:
    """None if the kind has no links, or too many things."""
    code = names.code
    things, linked, distant = things_of(kind), links_of(code, kind), distant_links(code, kind)
    places = list(dict.fromkeys([*things, *(x for pairs in linked.values() for pair in pairs for x in pair)]))
    if not linked or len(places) > MOST_AREAS:
        return None
    number = {place: index for index, place in enumerate(places)}
    most = max(3 * len(places), min(map(len, linked.values())))
    links = [
        Links(name, sorted((number[a], number[b]) for a, b in pairs), len(pairs) > most, name not in distant)
        for name, pairs in linked.items()
    ]
    edges = {(min(edge), max(edge)) for x in links if not x.is_dense for edge in x.edges}
    store = _colouring(names, kind)
    colours = legend(names, store, things) if store else {}

    def area(place: Place, x: float, y: float) -> Area:
        name = capital(names.value(place))
        lines = textwrap.wrap(name, max(9, len(name) // 3 + 3), break_long_words=False) or [name]
        size = round(min(13.5, 1.65 * (_WIDTH - 4) / max(map(len, lines)), (_HEIGHT - 4) / len(lines)), 1)
        left, top = round((x + ROOM[0]) * _UNIT), round((y + ROOM[1]) * _UNIT)
        if not isinstance(place, Thing):
            return Area(name, left, top, lines, size, "#fff", name, is_changed=False, is_region=True)
        fill = colours.get(names.value(code.start.get(store, place)) if store else "", "#fff")
        return Area(name, left, top, lines, size, fill, facts(names, kind, place), place in changed)

    areas = [
        area(place, *point) for place, point in zip(places, lay_out(len(places), sorted(edges)), strict=True)
    ]
    width = max(area.x for area in areas) + round(ROOM[0] * _UNIT)
    return AreaMap(width, max(area.y for area in areas) + round(ROOM[1] * _UNIT), areas, links, colours)
