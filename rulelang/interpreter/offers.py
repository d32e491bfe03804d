"""Which actions are legal, and which picks lead to one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from rulelang import limits
from rulelang.diagnostics import error
from rulelang.interpreter.memory import Compiled, Mode, results_in
from rulelang.interpreter.position import Cells
from rulelang.program import prices
from rulelang.program import types as t
from rulelang.program.declarations import Action, Clause, Routine
from rulelang.values import Member, Value, show

# The actor, then the picks so far.
Args = tuple[Value, ...]
# Too few to have many groups.
_FEW = 6


class Legality(NamedTuple):
    """The compiled functions of an action."""

    lists: list[Compiled]
    prohibitions: list[Compiled | None]
    # Of the memory that keeps its verdicts, if one does.
    slot: int | None


def distinct(cells: Cells, items: tuple[Value, ...], type: t.Type) -> tuple[Value, ...]:
    """A list as options: each item once, and no deleted things."""
    if len(items) > 1 and len(set(items)) < len(items):
        items = tuple(dict.fromkeys(items))
    if isinstance(type, t.Kind) and type.is_deleted:
        alive = cells[type.alive.index]
        return tuple([thing for thing in items if alive[thing.index]])
    if isinstance(type, t.Variants | t.ListOf | t.Maybe) and not t.prints_apart(type):
        _tell_apart(items)
    return items


def _tell_apart(options: tuple[Value, ...]) -> None:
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
        self.lists, self.prohibitions, slot = cells[-1].code.action(action, mode)
        # Whether each actor, with or without a first pick, can finish. Other modes must see the rules run.
        self.known = results_in(cells, slot) if slot else None

    def listed(self, args: Args) -> tuple[Value, ...]:
        """The next parameter's list, legal or not."""
        items: tuple[Value, ...] = self.lists[len(args) - 1](self.cells, *args)
        return items

    def forbidding(self, args: Args) -> Clause | None:
        """Tests only the clauses that needed the last of these."""
        if len(args) == 1 and self.action.side not in (None, args[0]):
            action = self.action
            return Clause(action.name, "by", action.routine.origin, "list", f"only {action.side} may do it")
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
        values = self.groups(items, ()) if self.action.picks[made].is_group else items
        if made + 1 < len(self.lists):
            return any(self.can_finish((*args, value)) for value in values)
        if not (last := self.prohibitions[-1]):
            return bool(items)
        for value in values:  # noqa: SIM110 (a generator would double the time)
            if not last(cells, *args, value):
                return True
        return False

    def members(self, args: Args, group: tuple[Value, ...]) -> tuple[Value, ...]:
        """What can join a group and still lead to a legal action."""
        items = self.listed(args)
        others = (item for item in items if item not in group)
        return tuple(
            x for x in others if any(self.can_finish((*args, g)) for g in self.groups(items, (*group, x)))
        )

    def groups(self, items: tuple[Value, ...], first: tuple[Value, ...]) -> Iterator[tuple[Value, ...]]:
        """The groups that hold `first`, each in the list's order. The whole list is tried early."""
        if len(items) == 1:
            yield items
            return
        held = set(first)
        rest = [item for item in items if item not in held]
        sizes = sorted(
            range(0 if first else 1, len(rest) + 1), key=lambda size: min(size, len(rest) - size + 1)
        )
        more = (extra for size in sizes for extra in combinations(rest, size))
        for count, extra in enumerate(more):
            if count == limits.GROUPS:
                message = f"More than {count:,} groups were tried for `{self.action.name}`."
                raise error(
                    "limit", message, self.action.routine.span, "Leave what is illegal out of `some(...)`."
                )
            if len(items) > _FEW:
                self.cells[-1].spend(len(items) * prices.ITEM_VISITED)
            yield tuple(filter(held.union(extra).__contains__, items)) if first else extra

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
        for count, (pick, value) in enumerate(zip(self.action.picks, args[1:], strict=False), 1):
            if clause := self.forbidding(args[:count]):
                return clause
            items = self.listed(args[:count])
            members = value if pick.is_group else (value,)
            if not members or len(set(members)) < len(members) or not all(x in items for x in members):
                return pick.clause
        return self.forbidding(args)


def legal_picks(cells: Cells, mode: Mode, action: Action, args: Args) -> tuple[Value, ...]:
    lists, prohibitions, _ = cells[-1].code.action(action, mode)
    items: tuple[Value, ...] = lists[len(args) - 1](cells, *args)
    cells[-1].spend(len(items) * prices.ITEM_VISITED)
    if len(args) < len(lists):
        search = Search(cells, mode, action)
        return tuple([value for value in items if search.can_finish((*args, value))])
    return (
        tuple([value for value in items if not last(cells, *args, value)])
        if (last := prohibitions[-1])
        else items
    )


def legal_actions(cells: Cells, mode: Mode, phase: Routine, side: Member) -> list[Action]:
    """None at all if the only ones are for humans."""
    legal, is_open, args = [], False, (side,)
    for action in phase.actions:
        if action.side is not side and action.side:
            continue
        lists, prohibitions, _ = cells[-1].code.action(action, mode)
        is_free = len(lists) == 1 and not (prohibitions[0] or prohibitions[1])
        if lists[0](cells, side) if is_free else Search(cells, mode, action).can_finish(args):
            legal.append(action)
            is_open = is_open or not action.is_for_humans
    return legal if is_open else []


def _verdict(
    cells: Cells, mode: Mode, action: Action, actor: Member | None, picks: Args
) -> tuple[Member | None, Clause | None]:
    search = Search(cells, mode, action)
    sides = (
        [actor] if actor else [action.side] if action.side else cells[-1].code.program.sides.members.values()
    )
    refusals = []
    for side in sides or [None]:
        if (clause := search.refusal((side, *picks))) is None:
            return side, None
        refusals.append(clause)
    # A side whose pieces these are gives a better reason than one whose list lacks them.
    return None, min(refusals, key=lambda clause: clause.operator == "list")


def refusal(cells: Cells, mode: Mode, action: Action, actor: Member | None, picks: Args) -> Clause | None:
    return _verdict(cells, mode, action, actor, picks)[1]


def legal_actor(
    cells: Cells, mode: Mode, action: Action, actor: Member | None, *picks: Value
) -> Member | None:
    side, clause = _verdict(cells, mode, action, actor, picks)
    if clause:
        message = f"{action.name}({', '.join(map(show, picks))}) is not allowed: {reason(clause)}."
        # With no actor given, the clause may be the one that stops a side that was not meant.
        sides = () if actor or action.side else cells[-1].code.program.sides.members.values()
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
