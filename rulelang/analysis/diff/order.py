"""Finds changes of order, in the few places where order has a meaning."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

from rulelang.analysis.diff.changes import Change
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.moves import passings
from rulelang.analysis.diff.parts import Outline, Part
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.values import Thing

# If more rows of a roster than this have moved, it has been sorted afresh, which is one change.
_MOST_MOVED_ROWS = 12

Matters = Callable[[Part, Part], bool]


def order_changes(matching: Matching) -> Iterator[Change]:
    old, new = matching.old, matching.new
    yield from _moved(matching, [part for part in old.parts if part.sort == "side"], new.parts)
    rosters: dict[str, list[Part]] = defaultdict(list)
    for part in old.parts:
        if isinstance(part.entity, Thing):
            rosters[part.entity.kind].append(part)
    for kind, rows in rosters.items():
        yield from _resorted(matching, kind, rows) or _moved(matching, rows, new.parts)
    occasions = _occasions(old)
    for sort in ("trigger", "action"):
        parts = [part for part in old.parts if part.sort == sort]
        yield from _moved(
            matching, parts, new.parts, lambda a, b: bool(occasions[a.name] & occasions[b.name])
        )
    for host, other in matching.pairs:
        if host.sort in ("modifiers", "const", "def"):
            yield from _moved(matching, host.clauses, other.children, _do_not_commute)
        elif host.sort in ("permission", "action"):
            yield from _moved(matching, host.clauses, other.children, _forbidding_in_order(old, host, other))
        elif host.sort == "enum":
            moved = list(_moved(matching, host.children, other.children))
            yield from moved if moved and (_is_ranked(old, host) or _is_ranked(new, other)) else ()


def _places(matching: Matching, parts: list[Part], others: list[Part]) -> dict[Part, int]:
    """Where in the new version each of these is, of those that it has."""
    index = {part: place for place, part in enumerate(others)}
    return {part: index[other] for part in parts if (other := matching.partner.get(part)) in index and other}


def _resorted(matching: Matching, kind: str, rows: list[Part]) -> list[Change]:
    place = _places(matching, rows, matching.new.parts)
    # The longest run of rows that are still in order, by patience sorting.
    tops: list[int] = []
    for number in place.values():
        pile = bisect_left(tops, number)
        tops[pile : pile + 1] = [number]
    old = matching.old.named(kind)
    if len(place) - len(tops) <= _MOST_MOVED_ROWS or not old or not (new := matching.partner.get(old)):
        return []
    before = ", ".join(part.name for part in place)
    after = ", ".join(matching.partner[part].name for part in sorted(place, key=place.__getitem__))
    origins = next(iter(place)).origin, matching.partner[next(iter(place))].origin
    return [Change("moved", f"{new.name}.roster", before, after, True, origins, (old, new))]


def _moved(
    matching: Matching, parts: list[Part], others: list[Part], matters: Matters = lambda a, b: True
) -> Iterator[Change]:
    partner, places = matching.partner, _places(matching, parts, others)
    for part, neighbour, was, now in passings(
        places, matters, lambda p: min(p.name, partner[p].name), lambda p: p.name
    ):
        other, texts = partner[part], (f"{was} {neighbour.name}", f"{now} {partner[neighbour].name}")
        yield Change("moved", other.path, *texts, True, (part.origin, other.origin), (part, other))


def _occasions(outline: Outline) -> dict[str, set[Hashable]]:
    """When each trigger fires and each action is offered. Those that share an occasion come in book order."""
    occasions: dict[str, set[Hashable]] = defaultdict(set)
    for watch in outline.program.watches:
        occasions[watch.guard.name].add("when")
    for routine in outline.program.routines:
        for word, guards in (("before", routine.before), ("after", routine.after)):
            for guard in guards:
                occasions[guard.name].add((word, routine))
        for action in routine.actions:
            occasions[action.name].add(routine)
    return occasions


def _do_not_commute(a: Part, b: Part) -> bool:
    operators = {a.meaning[0], b.meaning[0]}
    if "=" in operators or operators <= {"+", "-"} or operators == {"*"}:
        return False
    limits = operators & {"least", "most"}
    return len(limits) == 2 if limits else True


def _forbidding_in_order(outline: Outline, host: Part, other: Part) -> Matters:
    """The first clause that forbids is the last to be tested. That shows if a rule asks which it was, or
    if a later one would have failed."""
    noticed = outline.noticed

    def matters(a: Part, b: Part) -> bool:
        if "allow" in (a.meaning[0], b.meaning[0]):
            return False  # It is tested before the rest, wherever it stands.
        if host.name in noticed.refusing or other.name in noticed.refusing:
            return True
        return not noticed.is_harmless(a.own_forms + b.own_forms)

    return matters


def _is_ranked(outline: Outline, enum: Part) -> bool:
    """Whether the book ever goes through an enum's members in order, or compares them by it."""
    program = outline.program
    bodies = [function.body for function in program.functions]
    bodies += [routine.body for routine in program.routines if routine.sort != "example"]
    nodes = ir.walk(statement for body in bodies for statement in body)
    return enum.name in outline.noticed.ranked or any(
        isinstance(node, ir.Const) and isinstance(node.type, t.ListOf) and node.type.item is enum.entity
        for node in nodes
    )
