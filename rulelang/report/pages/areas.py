"""Draws a map of areas or points as a diagram of its links."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from attrs import frozen

from rulelang.analysis.odds.distribution import natural_order
from rulelang.interpreter import Code
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.report.pages.colours import fills
from rulelang.report.pages.layout import ROOM, Edge, lay_out
from rulelang.report.pages.network import Place, links_of, things_of
from rulelang.report.pages.rosters import value_text
from rulelang.spelling import spaced
from rulelang.values import Thing

# Laying out takes time as the square of this, and more would not be legible on one page.
MOST_AREAS = 500
_UNIT, _WIDTH, _HEIGHT = 100, 68, 40


@frozen
class Area:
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


def _colouring(code: Code, kind: t.Kind) -> Store | None:
    """The first enum that tells its things apart at the start."""
    enums = (x for x in kind.fields.values() if x.type and isinstance(t.required(x.type), t.Enum))
    return next((x for x in enums if len(legend(code, x, things_of(kind))) > 1), None)


def legend(code: Code, store: Store, things: Sequence[Thing]) -> dict[str, str]:
    """The colour for each value of a field."""
    values = {code.start.get(store, thing) for thing in things} - {None}
    return fills(map(value_text, sorted(values, key=natural_order)))


def facts(code: Code, kind: t.Kind, thing: Thing) -> str:
    """What the book says of it, apart from its links."""
    stores = (store for store in kind.fields.values() if thing in store.roster and not store.is_mutual)
    values = ((store, code.start.get(store, thing)) for store in stores)
    told = (f"{spaced(store.name)}: {value_text(value)}" for store, value in values if value_text(value))
    return "\n".join([spaced(thing.name), *told])


def area_map(code: Code, kind: t.Kind, changed: set[object]) -> AreaMap | None:
    """None if the kind has no links, or too many things."""
    things, linked = things_of(kind), links_of(code, kind)
    places = list(dict.fromkeys([*things, *(x for pairs in linked.values() for pair in pairs for x in pair)]))
    if not linked or len(places) > MOST_AREAS:
        return None
    number = {place: index for index, place in enumerate(places)}
    most = max(3 * len(places), min(map(len, linked.values())))
    links = [
        Links(spaced(name), sorted((number[a], number[b]) for a, b in pairs), len(pairs) > most)
        for name, pairs in linked.items()
    ]
    edges = {(min(edge), max(edge)) for x in links if not x.is_dense for edge in x.edges}
    store = _colouring(code, kind)
    colours = legend(code, store, things) if store else {}

    def area(place: Place, x: float, y: float) -> Area:
        name = spaced(place.name)
        lines = textwrap.wrap(name, max(9, len(name) // 3 + 3), break_long_words=False) or [name]
        size = round(min(13.5, 1.65 * (_WIDTH - 4) / max(map(len, lines)), (_HEIGHT - 4) / len(lines)), 1)
        left, top = round((x + ROOM[0]) * _UNIT), round((y + ROOM[1]) * _UNIT)
        if not isinstance(place, Thing):
            return Area(left, top, lines, size, "#fff", name, is_changed=False, is_region=True)
        fill = colours.get(value_text(code.start.get(store, place)) if store else "", "#fff")
        return Area(left, top, lines, size, fill, facts(code, kind, place), place in changed)

    areas = [
        area(place, *point) for place, point in zip(places, lay_out(len(places), sorted(edges)), strict=True)
    ]
    width = max(area.x for area in areas) + round(ROOM[0] * _UNIT)
    return AreaMap(width, max(area.y for area in areas) + round(ROOM[1] * _UNIT), areas, links, colours)
