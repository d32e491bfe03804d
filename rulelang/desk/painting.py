"""The brushes that correct a map, and the amendments that their strokes make."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rulelang.desk.board import Ground
from rulelang.desk.corrections import field_line, gone, suggestions_for, written_values
from rulelang.diagnostics import error, listing, plural
from rulelang.interpreter import Code
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.report.pages.hexes import HexMap
from rulelang.sheets.spelling import says_the_same

# So many places go on one line of the erratum.
_IN_A_LINE = 8


class Brush(NamedTuple):
    value: str
    name: str
    # Empty unless the map shows this field as its colours.
    colour: str = ""


class Palette(NamedTuple):
    field: str
    name: str
    # Whether it joins two places, as a river or a road does.
    is_between: bool
    brushes: list[Brush]
    # Whether the map draws it along hexsides, and not from place to place.
    is_of_hexsides: bool = False


def palettes(code: Code, ground: Ground) -> Iterator[Palette]:
    """For each field that the book fills in, if it has a few named values or joins two places."""
    program, kind = code.program, ground.kind
    overlays = ground.drawing.overlays if isinstance(ground.drawing, HexMap) else []
    along_sides = [overlay.name for overlay in overlays if overlay.sort == "hexside"]
    for store in (x for x in kind.fields.values() if x.roster and not x.is_unlogged):
        name, type = program.words.title(store.path), t.required(store.type or t.UNKNOWN)
        if store.is_mutual:
            brushes = [Brush("true", "add"), Brush("false", "take away")]
            yield Palette(store.name, name, True, brushes, program.words.name(store.path) in along_sides)
        elif isinstance(type, t.Enum) or type is t.BOOL:
            values = suggestions_for(program, type) | ({} if type is store.type else {"none": "none"})
            colours = ground.drawing.legend if ground.drawing.legend.keys() <= {*values.values()} else {}
            yield Palette(
                store.name, name, False, [Brush(x, y, colours.get(y, "")) for x, y in values.items()]
            )


class Painting(NamedTuple):
    lines: list[str]
    explanation: str


def painted(code: Code, ground: Ground, strokes: Mapping[str, str]) -> Painting:
    """A stroke is a value, by its field and its one or two places, with `|` between. Raises RulesError."""
    by_field = defaultdict[Store, dict[tuple[str, ...], str]](dict)
    values = {palette.field: [x.value for x in palette.brushes] for palette in palettes(code, ground)}
    for key, value in sorted(strokes.items()):
        field, *places = key.split("|")
        is_known = value in values.get(field, ()) and set(places) <= ground.own_places.keys()
        if not is_known or len(set(places)) != 1 + ground.kind.fields[field].is_mutual:
            raise gone()
        by_field[ground.kind.fields[field]][tuple(sorted(places))] = value
    found = {
        store: list(_links(code, ground, store, own) if store.is_mutual else _values(code, store, own))
        for store, own in by_field.items()
    }
    if not any(found.values()):
        raise error(
            "usage", "The map has all that already.", None, "Choose a brush, and paint what is wrong."
        )
    counts = (
        f"{code.program.words.name(store.path)} in {plural(sum(count for _, count in lines), 'place')}"
        for store, lines in found.items()
        if lines
    )
    return Painting([line for lines in found.values() for line, _ in lines], f"Corrects {listing(counts)}.")


def _values(code: Code, store: Store, strokes: dict[tuple[str, ...], str]) -> Iterator[tuple[str, int]]:
    """Each line, with how many places it changes."""
    written, alike = written_values(code.program, store), defaultdict[tuple[str, str], list[str]](list)
    for (place,), new in strokes.items():
        if not says_the_same(old := written(place), new, store.type):
            alike[old, new].append(place)
    step = _IN_A_LINE if store.kind and store.kind.grid else 1
    for (old, new), places in alike.items():
        for some in (places[first : first + step] for first in range(0, len(places), step)):
            yield field_line(store, some, old, new), len(some)


def _links(
    code: Code, ground: Ground, store: Store, strokes: dict[tuple[str, ...], str]
) -> Iterator[tuple[str, int]]:
    links = {id: {x.name for x in code.start.get(store, thing)} for id, thing in ground.own_places.items()}
    changes = defaultdict[str, list[str]](list)
    for (a, b), value in strokes.items():
        if (b in links[a]) != (value == "true"):
            changes[a].append(b)
    for a, others in changes.items():
        if ground.kind.grid:
            for b in others:
                old, new = ("true", "false") if b in links[a] else ("false", "true")
                yield f"set {store.path}[{a}/{b}] = {new} was {old}", 1
            continue
        old = ", ".join(sorted(links[a])) or "none"
        for b in others:
            links[a] ^= {b}
            links[b] ^= {a}
        yield field_line(store, [a], old, ", ".join(sorted(links[a])) or "none"), len(others)
