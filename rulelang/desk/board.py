"""A position as it lies on the table: stacks on the map, boxes beside it, and tracks.

The map itself is the living rules' drawing. All the rest is read through a `Sight`, so it holds nothing
that is hidden from the side that is looking.
"""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from attrs import define

from rulelang.desk.counters import Counter, Livery, Press, has_counters, in_print, is_blank, liveries, seen
from rulelang.hexes import Hex
from rulelang.interpreter import Code
from rulelang.interpreter.veil import Hidden
from rulelang.play.views import Sight
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.program.layout import place_field, turn_counter
from rulelang.report.pages.areas import LETTERS_IN_AN_EM, Area, AreaMap
from rulelang.report.pages.hexes import HexMap
from rulelang.report.pages.names import Names
from rulelang.report.pages.rulebook import drawing_of
from rulelang.report.position import field_name, short_name, variable_name
from rulelang.spelling import capital
from rulelang.values import Thing, Value

# The id of the place of pieces that are in none.
NOWHERE = "none"
# Its width on a map of areas, in the drawing's units.
_COUNTER = 28


@define(eq=False, slots=False)
class Ground:
    kind: t.Kind
    drawing: AreaMap | HexMap

    @cached_property
    def ids(self) -> list[str]:
        """Of the drawing's places, in order."""
        return [place.name for place in self.drawing.things]

    @cached_property
    def stamp(self) -> str:
        """It differs if the drawing does."""
        return hashlib.sha256(repr(self.drawing).encode()).hexdigest()[:16]

    @cached_property
    def own_places(self) -> dict[str, Thing]:
        """Leaving aside the regions of a diagram."""
        return {place.name: place for place in self.drawing.things if isinstance(place, Thing)}

    @cached_property
    def spots(self) -> dict[str, tuple[float, float]]:
        """Where counters stand. A place that a diagram links to nothing is no more than a box."""
        drawing = self.drawing
        if isinstance(drawing, HexMap):
            return {space.number: (space.x, space.y) for space in drawing.spaces}
        linked = {end for links in drawing.links for edge in links.edges for end in edge}
        return {
            id: _beside_its_name(area)
            for index, (id, area) in enumerate(zip(self.ids, drawing.areas, strict=True))
            if index in linked or not drawing.is_a_diagram
        }


def _beside_its_name(area: Area) -> tuple[float, float]:
    """Where areas touch, a counter must stay inside its own, even if that covers the name."""
    wide = max(map(len, area.lines)) * area.type_size / LETTERS_IN_AN_EM
    below = (len(area.lines) * area.type_size + _COUNTER) / 2
    if area.width - wide >= 2 * _COUNTER:
        return round(area.x + (wide + _COUNTER) / 2), area.y
    return area.x, round(area.y + (min(below, max(0, area.height - _COUNTER) / 2) if area.outline else below))


def ground_of(code: Code, changed: set[object] | None = None) -> Ground | None:
    """The map that pieces stand on, without any field that may be hidden. None if it cannot be drawn."""
    program, names = code.program, Names(code, keeps_secrets=True)
    places = (place_field(program, kind) for kind in program.kinds.values() if has_counters(program, kind))
    used = [t.required(store.type) for store in places if store and store.type]
    for kind in sorted(program.kinds.values(), key=lambda kind: (kind is not program.map, kind not in used)):
        if drawing := drawing_of(names, kind, changed or set()):
            return Ground(kind, drawing)
    return None


class Spot(NamedTuple):
    """A place on the map that has something on it."""

    id: str
    x: float
    y: float
    # One for each side that is there.
    stacks: list[list[Counter]]
    # What has become of the place itself.
    flags: list[str]


class Box(NamedTuple):
    # Empty if nothing can be put there.
    id: str
    name: str
    counters: list[Counter]
    flags: list[str]


class Track(NamedTuple):
    # As a position writes it.
    cell: str
    name: str
    value: str


class Records(NamedTuple):
    """Things that change, and are neither pieces nor places."""

    headings: list[str]
    rows: list[list[str]]


class Board:
    """Raises RulesError if a `hide` or a `shown` does."""

    def __init__(self, sight: Sight, ground: Ground | None) -> None:
        self.sight, self.ground, self.program = sight, ground, sight.program
        self.sides: list[Livery] = list(liveries(self.program).values())
        self.pieces = [x for x in self.program.kinds.values() if has_counters(self.program, x)]
        self._on_map = defaultdict[str, list[Counter]](list)
        self._flags = defaultdict[str, list[str]](list)
        self._boxes: dict[tuple[str, str], list[Counter]] = {x: [] for x in self._printed_boxes()}
        for kind in self.pieces:
            press = Press(sight, kind)
            for thing in sight.in_order(sight.position.living(kind)):
                self._put(press.counter(thing), kind, seen(sight, press.place, thing) if press.place else ())
        self.tracks = list(self._tracks())
        self._flag_changes()
        self.records = list(self._records())

    def _is_drawn(self, place: Value) -> bool:
        ground = self.ground
        is_a_place = ground and isinstance(place, Thing) and place.kind == ground.kind.name
        return bool(ground and is_a_place and self.sight.show(place) in ground.spots)

    def _box_for(self, place: Value) -> tuple[str, str]:
        return self.sight.show(place), capital(in_print(self.sight, place))

    def _printed_boxes(self) -> Iterator[tuple[str, str]]:
        hexes = self.program.hexes
        boxes = (x for x in (hexes.things if hexes else ()) if isinstance(x, Hex) and not x.on_map)
        return map(self._box_for, self.sight.in_order(tuple(boxes)))

    def _put(self, counter: Counter, kind: t.Kind, place: Value) -> None:
        whose = f": {counter.livery.name}" if counter.livery.name else ""
        if self._is_drawn(place):
            self._on_map[place.name].append(counter)
            return
        if place == ():
            box = "", capital(self.program.words.plural(kind.name))
        elif place is Hidden:
            box = "", f"Whereabouts unknown{whose}"
        else:
            box = (NOWHERE, f"Off the map{whose}") if place is None else self._box_for(place)
        self._boxes.setdefault(box, []).append(counter)

    def _tracks(self) -> Iterator[Track]:
        """A variable that is kept for each place is a flag there instead. A list of places is both."""
        sight, turn = self.sight, turn_counter(self.program)
        for store, key in sorted(sight.variable_cells(), key=lambda cell: cell[0] is not turn):
            value, keys = seen(sight, store, key), key if store.keys[1:] else (key,)
            if places := [x for x in keys if self._is_drawn(x)]:
                whose = "".join(f" ({in_print(sight, x)})" for x in keys if x is not places[0])
                if value != sight.position.code.defaults[store.index]:
                    self._flag(places[0], field_name(sight, store) + whose, value)
                continue
            for place in filter(self._is_drawn, value) if type(value) is tuple else ():
                self._flag(place, field_name(sight, store), True)
            yield Track(
                store.cell_name(sight.show(key)), variable_name(sight, store, key), in_print(sight, value)
            )

    def _flag(self, place: Thing, name: str, value: Value) -> None:
        text = name if value is True else f"{name}: {in_print(self.sight, value)}"
        self._flags[self.sight.show(place)].append(text)

    def _flag_changes(self) -> None:
        """The drawing has each field as it starts, or not at all if it may be hidden."""
        if not self.ground:
            return
        sight, kind = self.sight, self.program.kinds[self.ground.kind.name]
        start = sight.position.code.start
        for store in (x for x in kind.fields.values() if (x.changes or x.hides) and not x.is_unlogged):
            for place in sight.position.living(kind):
                value = seen(sight, store, place)
                is_drawn = not store.hides and place.index < kind.roster_size
                is_news = value != start.get(store, place) if is_drawn else not is_blank(value)
                if is_news and value is not Hidden:
                    self._flag(place, field_name(sight, store), value)

    def _records(self) -> Iterator[Records]:
        sight = self.sight
        for kind in self.program.kinds.values():
            is_shown = kind in self.pieces or (self.ground and kind.name == self.ground.kind.name)
            stores: list[Store] = [x for x in kind.fields.values() if x.changes and not x.is_unlogged]
            things = sight.in_order(sight.position.living(kind))
            if things and stores and not is_shown:
                yield Records(
                    [self.program.words.title(kind.name), *(field_name(sight, x) for x in stores)],
                    [
                        [short_name(sight, x), *(in_print(sight, seen(sight, y, x)) for y in stores)]
                        for x in things
                    ],
                )

    @property
    def spots(self) -> Iterator[Spot]:
        for id, (x, y) in self.ground.spots.items() if self.ground else ():
            if id in self._on_map or id in self._flags:
                stacks = defaultdict[Livery, list[Counter]](list)
                for counter in self._on_map.get(id, ()):
                    stacks[counter.livery].append(counter)
                yield Spot(id, x, y, list(stacks.values()), self._flags.get(id, []))

    @property
    def boxes(self) -> list[Box]:
        return [Box(id, name, found, self._flags.get(id, [])) for (id, name), found in self._boxes.items()]
