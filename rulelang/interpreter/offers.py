"""Which actions are legal, and which picks lead to one. Both engines run this: see `compiled.translate`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rulelang import limits
from rulelang.diagnostics import error
from rulelang.interpreter.memory import Compiled, Mode, results_in
from rulelang.interpreter.position import Cells
from rulelang.program import prices
from rulelang.program import types as t
from rulelang.program.declarations import Action, Clause, Routine
from rulelang.values import Items, Member, Value, show, unique

# The actor, then the picks so far.
Args = Items
# Too few to have many groups.
_FEW = 6


class Legality(NamedTuple):
    """The compiled functions of an action."""

    lists: tuple[Compiled, ...]
    prohibitions: tuple[Compiled | None, ...]
    # Of the memory that keeps its verdicts, if one does.
    slot: int | None


class Scoring(NamedTuple):
    """The compiled tactics of an action, which are veiled."""

    # Item k takes the actor and k picks.
    tactics: tuple[tuple[Compiled, ...], ...]
    # No tactic looks at more of the arguments than this.
    depth: int
    # Of the memory that keeps its scores.
    slot: int


def distinct(cells: Cells, items: Items, type: t.Type) -> Items:
    """A list as options: each item once, and no deleted things."""
    if len(items) > 1 and len(set(items)) < len(items):
        items = unique(items)
    if isinstance(type, t.Kind) and type.is_deleted:
        alive = cells[type.alive.index]
        return tuple([thing for thing in items if alive[thing.index]])
    if t.may_print_alike(type):
        _tell_apart(items)
    return items


def _tell_apart(options: Items) -> None:
    """Players, examples and saved games all name an option by its printed form."""
    for name, count in Counter(map(show, options)).items():
        if count > 1:
            hint = "Give each a printed form of its own."
            raise error("run", f"Two different options are both printed `{name}`.", None, hint)


class Search:
    """Looks through the picks of one action in one position."""

    __slots__ = ("action", "cells", "known", "lists", "prohibitions")

    def __init__(self, cells: Cells, mode: Mode, action: Action) -> None:
        self.cells, self.action = cells, action
        self.lists, self.prohibitions, slot = cells[-1].code.legality(action, mode)
        # Whether each actor, with or without a first pick, can finish. Other modes must see the rules run.
        self.known = results_in(cells, slot) if slot else None

    def listed(self, args: Args) -> Items:
        """The next parameter's list, legal or not."""
        items: Items = self.lists[len(args) - 1](self.cells, *args)
        return items

    def forbidding(self, args: Args) -> Clause | None:
        """Tests only the clauses that needed the last of these."""
        if len(args) == 1 and self.action.side not in (None, args[0]):
            return self.action.side_clause
        test = self.prohibitions[len(args) - 1]
        clause: Clause | None = test(self.cells, *args) if test else None
        return clause

    def can_finish(self, args: Args) -> bool:
        if self.known is None or len(args) > 2:
            return self._can_finish(args)
        can: bool | None = self.known.get(args)
        if can is None:
            can = self.known[args] = self._can_finish(args)
        return can

    def _can_finish(self, args: Args) -> bool:
        made, cells = len(args) - 1, self.cells
        if not made and self.action.side not in (None, args[0]):
            return False
        if (forbids := self.prohibitions[made]) and forbids(cells, *args):
            return False
        if made == len(self.lists):
            return True
        items = self.lists[made](cells, *args)
        if made or len(items) > prices.WORTH_PAYING:  # Like a loop, a parameter pays for its rounds.
            cells[-1].spend(len(items) * prices.ITEM_VISITED)
        if self.action.picks[made].is_group:
            return self._has_legal_group(args, items, ())
        if made + 1 < len(self.lists):
            return any(self.can_finish((*args, value)) for value in items)
        if not (last := self.prohibitions[-1]):
            return bool(items)
        for value in items:  # noqa: SIM110 (a generator would double the time)
            if not last(cells, *args, value):
                return True
        return False

    def _has_legal_group(self, args: Args, items: Items, first: Items) -> bool:
        if len(args) == len(self.lists) and not self.prohibitions[-1]:
            return bool(items)
        groups = Groups(self, items, first)
        while group := groups.following():
            if self.can_finish((*args, group)):
                return True
        return False

    def members(self, args: Args, group: Items) -> Items:
        """What can join a group and still lead to a legal action."""
        items = self.listed(args)
        return tuple([x for x in items if x not in group and self._has_legal_group(args, items, (*group, x))])

    def groups(self, items: Items, first: Items) -> Iterator[Items]:
        return iter(Groups(self, items, first).following, ())

    def obstacles(self, args: Args) -> Iterator[str]:
        """In words, what stops each way of finishing these picks."""
        if clause := self.forbidding(args):
            yield reason(clause)
        elif len(args) <= len(self.lists):
            pick, items = self.action.picks[len(args) - 1], self.listed(args)
            if not items:
                yield f"there is nothing to choose for `{pick.name}` (rule {pick.clause.origin.number})"
            for item in items:
                yield from self.obstacles((*args, (item,) if pick.is_group else item))

    def refusal(self, args: Args) -> Clause | None:
        """The first clause against these picks, which need not be all of them."""
        for count in range(1, len(args)):
            if clause := self.forbidding(args[:count]):
                return clause
            pick, items = self.action.picks[count - 1], self.listed(args[:count])
            members = args[count] if pick.is_group else (args[count],)
            if not members or len(unique(members)) < len(members) or not all(x in items for x in members):
                return pick.clause
        return self.forbidding(args)


class Groups:
    """The groups that hold `first`, each in the list's order. So that the whole list is tried early,
    they add to `first` no items, then one, all, two, all but one, and so on."""

    __slots__ = ("count", "first", "items", "places", "rest", "search", "sizes_tried")

    def __init__(self, search: Search, items: Items, first: Items) -> None:
        self.search, self.items, self.first, held = search, items, first, set(first)
        self.rest = tuple([item for item in items if item not in held]) if first else items
        # Those in `rest` of the items that were last added.
        self.places: tuple[int, ...] = ()
        self.count, self.sizes_tried = 0, 0 if first else 1

    def following(self) -> Items:
        """Empty once there are no more."""
        rest, turn = self.rest, self.sizes_tried
        if not (places := _next_combination(self.places, len(rest))):
            if turn > len(rest):
                return ()
            places = tuple(range((turn + 1) // 2 if turn % 2 or not turn else len(rest) + 1 - turn // 2))
            self.sizes_tried += 1
        if self.count == limits.GROUPS:
            action = self.search.action
            message = f"More than {self.count:,} groups were tried for `{action.name}`."
            raise error("limit", message, action.routine.span, "Leave what is illegal out of `some(...)`.")
        if len(self.items) > _FEW:
            self.search.cells[-1].spend(len(self.items) * prices.ITEM_VISITED)
        self.places, self.count = places, self.count + 1
        added = tuple([rest[place] for place in places])
        if not self.first:
            return added
        held = set((*self.first, *added))  # noqa: C405 (only lists are written out in what both engines run)
        return tuple([item for item in self.items if item in held])


def _next_combination(places: tuple[int, ...], count: int) -> tuple[int, ...]:
    """Of as many places below `count`, in a dictionary's order. Empty after the last."""
    kept = len(places) - 1
    while kept >= 0 and places[kept] == count - len(places) + kept:
        kept -= 1
    if kept < 0:
        return ()
    return (*places[:kept], *range(places[kept] + 1, places[kept] + 1 + len(places) - kept))


def legal_picks(cells: Cells, mode: Mode, action: Action, args: Args) -> Items:
    lists, prohibitions, _ = cells[-1].code.legality(action, mode)
    items: Items = lists[len(args) - 1](cells, *args)
    cells[-1].spend(len(items) * prices.ITEM_VISITED)
    if len(args) < len(lists):
        search = Search(cells, mode, action)
        return tuple([value for value in items if search.can_finish((*args, value))])
    return (
        tuple([value for value in items if not last(cells, *args, value)])
        if (last := prohibitions[-1])
        else items
    )


def legal_actions(cells: Cells, mode: Mode, phase: Routine, side: Member) -> tuple[Action, ...]:
    """None at all if the only ones are for humans."""
    legal = tuple([x for x in phase.actions if x.side in (None, side) and _is_legal(cells, mode, x, side)])
    for action in legal:
        if not action.is_for_humans:
            return legal
    return ()


def _is_legal(cells: Cells, mode: Mode, action: Action, side: Member) -> bool:
    lists, prohibitions, _ = cells[-1].code.legality(action, mode)
    if len(lists) == 1 and not (prohibitions[0] or prohibitions[1]):
        return bool(lists[0](cells, side))
    return Search(cells, mode, action).can_finish((side,))


def _verdict(
    cells: Cells, mode: Mode, action: Action, actor: Member | None, picks: Args
) -> tuple[Member | None, Clause | None]:
    search, best = Search(cells, mode, action), None
    sides = (actor,) if actor else (action.side,) if action.side else cells[-1].code.sides
    for side in sides or (None,):
        if (clause := search.refusal((side, *picks))) is None:
            return side, None
        # A side whose pieces these are gives a better reason than one whose list lacks them.
        if best is None or (best.operator == "list" and clause.operator != "list"):
            best = clause
    return None, best


def refusal(cells: Cells, mode: Mode, action: Action, actor: Member | None, picks: Args) -> Clause | None:
    return _verdict(cells, mode, action, actor, picks)[1]


def legal_actor(
    cells: Cells, mode: Mode, action: Action, actor: Member | None, *picks: Value
) -> Member | None:
    side, clause = _verdict(cells, mode, action, actor, picks)
    if clause:
        message = f"{action.name}({', '.join(map(show, picks))}) is not allowed: {reason(clause)}."
        # With no actor given, the clause may be the one that stops a side that was not meant.
        sides = () if actor or action.side else cells[-1].code.sides
        refusals = [(other, refusal(cells, mode, action, other, picks)) for other in sides]
        others = [f"For {other}, {reason(why)}." for other, why in refusals if why and why is not clause]
        raise error("run", message, None, " ".join(others) or None)
    return side


def reason(clause: Clause) -> str:
    """For an editor, who may want to amend the clause."""
    origin = clause.origin
    citation = [f"rule {origin.number}", *origin.layers] if origin.rule else origin.layers
    citation += [f"ruling {mark.name}" for mark in origin.all_marks if mark.sort == "ruling"]
    if clause.operator == "require":
        words = clause.words or f"it requires {clause.name}"
    elif clause.operator == "list":
        words = str(clause.words)
    else:
        words = f"{clause.host}.{clause.name} forbids it" + (f": {clause.words}" if clause.words else "")
    return words + (f" ({'; '.join(citation)})" if citation else "")
