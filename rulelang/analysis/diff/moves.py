"""Makes one change of a call or step that has been moved, in place of a removal and an addition."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any, NamedTuple, TypeVar

from rulelang.analysis.diff.changes import Change

T = TypeVar("T")


class Passing(NamedTuple):
    """That one thing now stands on the other side of another."""

    mover: Any
    neighbour: Any
    was: str
    now: str


def passings(
    places: dict[T, int], matters: Callable[[T, T], bool], rank: Callable[[T], Any], name: Callable[[T], str]
) -> Iterator[Passing]:
    """As few things as explain every pair that has changed places, taken greedily.

    `places` is in the old order, and gives the new. Of two things that would explain as much, the one of
    higher `rank` is said to have moved.
    """
    if list(places.values()) == sorted(places.values()):
        return
    swapped = [(a, b) for a, b in combinations(places, 2) if places[a] > places[b] and matters(a, b)]
    while swapped:
        involved = Counter(thing for pair in swapped for thing in pair)
        mover = max(involved, key=lambda thing: (involved[thing], rank(thing)))
        first, second = min(
            (pair for pair in swapped if mover in pair), key=lambda pair: sorted(map(name, pair))
        )
        yield (
            Passing(mover, second, "before", "after")
            if mover is first
            else Passing(mover, first, "after", "before")
        )
        swapped = [pair for pair in swapped if mover not in pair]


def with_moves_joined(changes: list[Change]) -> list[Change]:
    """For a call or step that has gone from one block, and come in another."""

    def lines(kind: str) -> dict[tuple[str, str | None], Change]:
        in_bodies = (x for x in changes if x.kind == kind and x.parts[1:] and any(p.body for p in x.parts))
        found = [x for x in in_bodies if x.affects_play and x.path != x.parts[1].path]
        keys = [(x.path.rpartition(".")[2], x.old or x.new) for x in found]
        return {key: x for key, x in zip(keys, found, strict=True) if keys.count(key) == 1}

    gone, come = lines("removed"), lines("added")
    for key in (key for key in gone if key in come):
        old, new = gone[key], come[key]
        was, now = (f"in {x.parts[1].path}" for x in (old, new))
        texts = was, "elsewhere in it" if now == was else now
        origins, parts = (old.origins[0], new.origins[1]), (*old.parts, *new.parts)
        move = Change("moved", new.path, *texts, True, origins, parts, old.code + new.code)
        changes = [move if x is new else x for x in changes if x is not old]
    return changes
