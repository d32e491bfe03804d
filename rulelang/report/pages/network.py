"""What is linked to what on a map without hexes.

Mutual fields say so outright. A map of tracks and regions may have few of those, and gives each
space a track and a number on it, or a region. Those are read as links too, but only where pieces
stand on the kind and its mutual fields leave most of it unjoined.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, product

from rulelang.interpreter import Code
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.values import Member, Thing

# A region is a member of an enum.
Place = Thing | Member
Pair = tuple[Place, Place]


def things_of(kind: t.Kind) -> list[Thing]:
    return kind.things[: kind.roster_size]


def links_of(code: Code, kind: t.Kind) -> dict[str, list[Pair]]:
    """By the printed name of the field that they come from. Empty if the kind is no map."""
    things, links = things_of(kind), defaultdict[str, list[Pair]](list)
    for store, thing in product((x for x in kind.fields.values() if x.is_mutual), things):
        others = code.start.get(store, thing) or ()
        links[code.program.words.name(store.path)] += [(thing, x) for x in others if thing.index < x.index]
    joined = {place for pairs in links.values() for pair in pairs for place in pair}
    is_stood_on = any(
        x.kind not in (None, kind) and x.changes and x.type and t.required(x.type) is kind
        for x in code.program.stores
    )
    implied = defaultdict[str, list[Pair]](list)
    if is_stood_on and 2 * len(joined) < len(things):
        for name, pair in _implied(code, kind):
            implied[name].append(pair)
    return {name: pairs for name, pairs in (implied | links).items() if pairs}


def distant_links(code: Code, kind: t.Kind) -> set[str]:
    """The names of those that make no neighbours, as lines of sight do not.

    Where the kind does not say what its areas are joined by, its first mutual field is taken for that.
    """
    mutual = [store for store in kind.fields.values() if store.is_mutual]
    return {code.program.words.name(x.path) for x in mutual if x not in (kind.joined_by or mutual[:1])}


def _optional(kind: t.Kind, sort: type | tuple[type, ...]) -> list[Store]:
    return [x for x in kind.fields.values() if isinstance(x.type, t.Maybe) and isinstance(x.type.inner, sort)]


def _tracks(code: Code, kind: t.Kind, group: Store, number: Store) -> dict[Place, list[Thing]]:
    """Empty unless the things of every group are numbered one after another."""
    tracks = defaultdict[Place, list[Thing]](list)
    for thing in sorted(things_of(kind), key=lambda thing: code.start.get(number, thing)):
        if track := code.start.get(group, thing):
            tracks[track].append(thing)
    steps = {
        code.start.get(number, b) - code.start.get(number, a) for x in tracks.values() for a, b in pairwise(x)
    }
    return tracks if steps == {1} else {}


def _implied(code: Code, kind: t.Kind) -> Iterator[tuple[str, Pair]]:
    numbers = [store for store in kind.fields.values() if isinstance(store.type, t.Whole)]
    groupings = product(_optional(kind, (t.Kind, t.Enum)), numbers)
    found = next(
        ((group, x) for group, number in groupings if (x := _tracks(code, kind, group, number))), None
    )
    if not found:
        return
    group, tracks = found
    words = code.program.words
    name = words.name(group.path)
    regions = [store for store in _optional(kind, t.Enum) if store is not group]
    region_types = [t.core(store.type or t.UNKNOWN) for store in regions]
    for track, spaces in tracks.items():
        yield from ((name, pair) for pair in pairwise(spaces))
        # A track that is itself a thing may name the space that it starts from, and regions that it leads to.
        for store in code.program.kinds[track.kind].fields.values() if isinstance(track, Thing) else ():
            value = code.start.get(store, track)
            if store.type and t.required(store.type) is kind and value and value not in spaces:
                yield name, (value, spaces[0])
            elif store.type and t.core(store.type) in region_types and value:
                ends = value if isinstance(value, tuple) else (value,)
                yield from ((f"{name} {words.name(store.path)}", (spaces[-1], end)) for end in ends)
    for store, thing in product(regions, things_of(kind)):
        if region := code.start.get(store, thing):
            yield f"in {words.name(store.path)}", (thing, region)
