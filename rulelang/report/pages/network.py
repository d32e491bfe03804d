"""What a book says is linked to what, on a map without hexes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from rulelang.program import Program
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.report.pages.names import Names
from rulelang.syntax.nodes import Style
from rulelang.values import Member, Thing, Value

# A region is a member of an enum.
Place = Thing | Member
Pair = tuple[Place, Place]


def things_of(kind: t.Kind) -> list[Thing]:
    return kind.things[: kind.roster_size]


def drawn_as(program: Program, kind: t.Kind, *styles: Style) -> list[Store]:
    """The fields that its `draw` lines give any of these styles."""
    return [store for line in _lines(program, kind, *styles) for store in line]


def _lines(program: Program, kind: t.Kind, *styles: Style) -> Iterator[list[Store]]:
    for drawing in program.node_of(kind).drawings:
        if drawing.style in styles and all(name in kind.fields for name in drawing.fields):
            yield [kind.fields[name] for name in drawing.fields]


def _each(value: Value) -> tuple[Place, ...]:
    return value if isinstance(value, tuple) else () if value is None else (value,)


def links_of(names: Names, kind: t.Kind) -> dict[str, list[Pair]]:
    """By the printed name of the field that they come from."""
    program, links = names.program, defaultdict[str, dict[frozenset[Place], Pair]](dict)
    pairs = [pair for line in _lines(program, kind, Style.TRACK) for pair in _along(names, kind, *line)]
    for store in (*kind.joined_by, *drawn_as(program, kind, Style.LINKS, Style.SIGHT)):
        lead = "" if t.core(store.type or t.UNKNOWN) is kind else "in "
        for thing in things_of(kind):
            name = lead + program.words.name(store.path)
            pairs += [(name, (thing, other)) for other in _each(names.start(store, thing))]
    for name, pair in pairs:
        if pair[0] is not pair[1]:
            links[name].setdefault(frozenset(pair), pair)
    return {name: list(found.values()) for name, found in links.items()}


def _along(names: Names, kind: t.Kind, group: Store, number: Store) -> Iterator[tuple[str, Pair]]:
    """Each track's places in order, with the place that it starts from and the regions that it leads to."""
    program, tracks = names.program, defaultdict[Place, list[Thing]](list)
    numbered = (thing for thing in things_of(kind) if names.start(number, thing) is not None)
    for thing in sorted(numbered, key=lambda thing: names.start(number, thing)):
        if track := names.start(group, thing):
            tracks[track].append(thing)
    name = program.words.name(group.path)
    for track, spaces in tracks.items():
        yield from ((name, pair) for pair in pairwise(spaces))
        ends = drawn_as(program, program.kinds[track.kind], Style.ENDS) if isinstance(track, Thing) else []
        for store in ends:
            for end in _each(names.start(store, track)):
                if isinstance(end, Member):
                    yield f"{name} {program.words.name(store.path)}", (spaces[-1], end)
                elif end.kind == kind.name and end not in spaces:
                    yield name, (end, spaces[0])
