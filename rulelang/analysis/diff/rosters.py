"""Compares the things that two versions start with."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from rulelang.analysis.diff.changes import Change
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.parts import Part
from rulelang.hexes import is_on_a_grid
from rulelang.program.declarations import Store
from rulelang.values import Thing, show, things_in


def cell_changes(matching: Matching, old: Part, new: Part) -> Iterator[Change]:
    """For two matched fields. A cell that neither roster fills in is the field's own business."""
    a, b = old.entity, new.entity
    assert isinstance(a, Store) and isinstance(b, Store) and a.kind
    linked: set[Thing] = set()
    if not (a.roster or b.roster):
        return
    for thing in sorted(
        a.kind.things[: a.kind.roster_size], key=lambda x: (not _is_amended(matching, a, b, x), x.name)
    ):
        other = matching.counterpart(thing)
        if (
            not isinstance(other, Thing)
            or not b.kind
            or other.kind != b.kind.name
            or (thing not in a.roster and other not in b.roster)
        ):
            continue
        before, after = matching.old.code.start.get(a, thing), matching.new.code.start.get(b, other)
        origins = (a.roster_origins.get(thing, old.origin), b.roster_origins.get(other, new.origin))
        if matching.new.program.book.is_in_library(b.span) and not origins[1].rule:
            # It belongs under the roster's rule, not the field's.
            rule = matching.new.by_entity[id(other)].origin.rule
            origins = origins[0], replace(origins[1], rule=origins[0].rule if thing in a.roster else rule)
        doubts = [origin.is_doubtful for origin in origins]
        same = matching.translate(before)
        differing = set(things_in(same)) ^ set(things_in(after))
        is_same = same == after
        if a.is_mutual and b.is_mutual and differing and a.kind.grid:
            sides = [x for x in differing if x not in linked and matching.counterpart(x)]
            linked |= {other} if sides else set()
            for beyond in sorted(sides, key=repr):
                path = f"{b.kind}.{new.name}[{'/'.join(sorted((other.name, beyond.name)))}]"
                was, now = (show(beyond in links) for links in (same, after))
                yield Change("changed", path, was, now, True, origins, (old, new), (), (thing, other, beyond))
            continue
        if a.is_mutual and b.is_mutual and differing:
            # A mutual link is one change, though both its ends have it, and a new thing brings its own.
            is_same = all(x in linked or not matching.counterpart(x) for x in differing)
            linked |= set() if is_same else {other}
        if not is_same or doubts[0] != doubts[1]:
            is_moved = (
                isinstance(after, tuple)
                and isinstance(same, tuple)
                and not is_same
                and sorted(map(show, same)) == sorted(map(show, after))
            )
            texts = (
                f"{show(value)}?" if doubt else show(value)
                for value, doubt in zip((before, after), doubts, strict=True)
            )
            yield Change(
                "moved" if is_moved else "changed",
                f"{b.kind}.{new.name}[{other}]" if is_on_a_grid(other) else f"{other}.{new.name}",
                next(texts),
                next(texts),
                not is_same,
                origins,
                (old, new),
                subjects=(thing, other, *sorted(differing, key=repr)),
                values=(before, after),
            )


def start_changes(matching: Matching, old: Part, new: Part) -> Iterator[Change]:
    """For two matched variables with keys, where either starts a key apart from the rest."""
    a, b = old.entity, new.entity
    assert isinstance(a, Store) and isinstance(b, Store)
    olds = {matching.translate(key): key for key in a.roster}
    for key in dict.fromkeys([*olds, *b.roster]) if b.keys else ():
        old_key = olds[key] if key in olds else matching.translate_back(key)
        before, after = matching.old.code.start.get(a, old_key), matching.new.code.start.get(b, key)
        if matching.translate(before) != after:
            origins = a.roster_origins.get(old_key, old.origin), b.roster_origins.get(key, new.origin)
            path = b.cell_name(show(key if key in b.roster else old_key))
            change = Change("changed", path, show(before), show(after), True, origins, (old, new))
            change.keys, change.values = tuple(map(show, key if b.key_names else [key])), (before, after)
            yield change


def _is_amended(matching: Matching, old: Store, new: Store, thing: Thing) -> bool:
    origins = (old.roster_origins.get(thing), new.roster_origins.get(matching.counterpart(thing)))
    return any(origin and origin.layers for origin in origins)
