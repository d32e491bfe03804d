"""Dice that two versions of a game can share.

With one stream of dice, an erratum that adds a roll hands every later roll to a different event,
and the two games have no more in common than strangers. So here a die is a function of its
*address*: the calls that lead to it, and how often each has been made within its caller, as in "the
third player turn, alpha shoots picket, the first roll of `fire`". The idea is from Wingate,
Stuhlmüller and Goodman, "Lightweight implementations of probabilistic programming languages via
transformational compilation" (2011).

No address comes up twice in a game, so each version taken alone has fair dice. How well the
addresses of two versions agree decides only how much luck they share.
"""

from __future__ import annotations

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache, reduce
from operator import attrgetter
from typing import NamedTuple

from rulelang.diagnostics import Source, Span
from rulelang.interpreter import Code, Decision, Draw, Finished, Roll, Tracer
from rulelang.interpreter.frames import Frame
from rulelang.play.chance import PAIRED, splitmix
from rulelang.play.game import Game
from rulelang.play.starts import Beginning
from rulelang.program import Program, ir
from rulelang.program.declarations import Action, Routine
from rulelang.program.operations import Op
from rulelang.values import Compound, Thing, Value, show

LIST_LOT, TEXT_LOT, NONE_LOT = -1, -2, -3
# A name for each place that calls, rolls or asks. None for one that adds nothing to an address.
_Places = dict[Span, int | None]


class Sites(NamedTuple):
    """What one version needs to share its dice with another."""

    places: _Places
    # For each name that is another in the other version, a word that stands for both.
    aliases: dict[str, str]


class _Site(NamedTuple):
    routine: str
    # "call", "start", or the machine's word, such as "roll".
    sort: str
    callee: str
    line: str
    # The text of its file, and where it is in that.
    place: tuple[str, int, int]
    span: Span


# From the surest sign that two sites are the same one, to the weakest.
_LIKENESSES: tuple[Callable[[_Site], object], ...] = (
    attrgetter("sort", "place"),
    attrgetter("routine", "sort", "callee", "line"),
    attrgetter("routine", "sort", "callee"),
    attrgetter("sort", "callee", "line"),
    attrgetter("routine", "sort"),
    attrgetter("sort", "callee"),
)


@lru_cache(maxsize=10_000)
def _number(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(errors="replace"), digest_size=8).digest(), "big")


def _shared(text: str, aliases: Mapping[str, str]) -> str:
    return re.sub(r"\w+", lambda word: aliases.get(word[0], word[0]), text) if aliases else text


def shared_name(name: str, aliases: Mapping[str, str]) -> int:
    return _number(_shared(name, aliases))


def lot_name(value: Value, aliases: Mapping[str, str]) -> int:
    """A number for a value, which is the same for its counterpart in the other version."""
    parts: Iterable[int]
    if isinstance(value, Compound):
        first, parts = (
            shared_name(value.shape.name, aliases),
            (lot_name(part, aliases) for part in value.parts),
        )
    elif isinstance(value, tuple):
        first, parts = LIST_LOT, (lot_name(item, aliases) for item in value)
    elif isinstance(value, str):
        first, parts = TEXT_LOT, map(ord, value)
    elif isinstance(value, int | Fraction):
        first, parts = value.denominator, (value.numerator,)
    elif isinstance(value, Thing) and "#" in value.name:  # It was created in play.
        first, parts = shared_name(value.kind, aliases), (value.index,)
    else:
        return NONE_LOT if value is None else shared_name(show(value), aliases)
    return reduce(splitmix, parts, first)


def _is_previous(callee: Routine, caller: Routine) -> bool:
    return callee is not caller and (callee.name, callee.sort) == (caller.name, caller.sort)


def _sites_of(program: Program, aliases: Mapping[str, str]) -> tuple[dict[_Site, str], _Places]:
    """Those that need a name, each with its own version's; and those that need none."""
    found: dict[Span, _Site] = {}
    nameless: _Places = {}

    @cache
    def lines(source: Source) -> list[str]:
        return source.text.split("\n")

    def add(routine: str, sort: str, callee: str, span: Span) -> None:
        line = "".join(_shared(lines(span.source)[span.line - 1].partition("#")[0], aliases).split())
        routine, callee = _shared(routine, aliases), _shared(callee, aliases)
        place = span.source.text, span.line, span.column
        found.setdefault(span, _Site(routine, sort, callee, line, place, span))

    for routine in (routine for routine in program.routines if routine.sort != "example"):
        add(routine.name, "start", "", routine.span)
        for node in reversed(list(ir.walk(routine.body))):
            if isinstance(node, ir.Invoke) and _is_previous(node.routine, routine):
                nameless[node.span] = None  # What `previous` rolls is what the older version rolls.
            elif isinstance(node, ir.Invoke):
                add(routine.name, "call", node.routine.name, node.span)
            elif isinstance(node, ir.Ask) and node.op is Op.OFFER:
                nameless[node.span] = None  # An action goes by its name and picks, whenever it is taken.
            elif isinstance(node, ir.Ask):
                add(routine.name, node.op.name.lower(), "", node.span)
    names, seen = {}, Counter[object]()
    for site in (site for span, site in found.items() if span not in nameless):
        seen[site[:4]] += 1
        names[site] = f"{' '.join(site[:4])} {seen[site[:4]]}"
    return names, nameless


def shared_sites(one: Program, other: Program, renames: Mapping[str, str]) -> tuple[Sites, Sites]:
    """Names the sites of two versions, so that one that is in both has the same name in both.

    `renames` has the other's name for each of the one's that differs. The sites' names do not depend on
    which version is given first.
    """
    # Both versions know both names, since a word may be renamed in one sense and kept in another.
    aliases = {name: "/".join(sorted(pair)) for pair in sorted(map(sorted, renames.items())) for name in pair}
    (ours, our_names), (theirs, their_names) = _sites_of(one, aliases), _sites_of(other, aliases)
    for likeness in _LIKENESSES:
        alike: dict[object, list[_Site]] = defaultdict(list)
        for site in reversed(theirs):
            alike[likeness(site)].append(site)
        for site in list(ours):
            if twins := alike[likeness(site)]:
                twin = twins.pop()
                name = _number("\n".join(sorted((ours.pop(site), theirs.pop(twin)))))
                our_names[site.span] = their_names[twin.span] = name
    our_names |= {site.span: _number(name) for site, name in ours.items()}
    their_names |= {site.span: _number(name) for site, name in theirs.items()}
    return Sites(our_names, aliases), Sites(their_names, aliases)


class _Call:
    """One run of a routine, which hands out the addresses inside it."""

    __slots__ = ("address", "counts")

    def __init__(self, address: int) -> None:
        self.address = address
        self.counts: dict[int, int] = {}

    def next(self, name: int) -> int:
        count = self.counts[name] = self.counts.get(name, 0) + 1
        return splitmix(self.address ^ name, count)


class _Waiting(NamedTuple):
    # None for the game itself.
    frame: Frame | None
    # The call that it is waiting for.
    call: _Call
    # Whether that adds nothing to an address, as an `offer` does not.
    is_nameless: bool


class PairedGame(Game):
    """A game between bots. It cannot be copied or resumed."""

    def __init__(
        self,
        code: Code,
        seed: int,
        sites: Sites,
        tracer: Tracer | None = None,
        checks_invariants: bool = False,
        beginning: Beginning | None = None,
    ) -> None:
        super().__init__(code, seed, tracer, checks_invariants, beginning)
        self._sites, self._aliases = sites
        # Outermost first.
        self._waiting = [_Waiting(None, _Call(splitmix(seed, PAIRED)), is_nameless=False)]
        # The action being picked or last taken, and its picks so far.
        self._action: list[Value] = []
        self._follow()

    def answer(self, value: Value) -> None:
        request = self.machine.request
        if isinstance(value, Action) and isinstance(request, Decision):
            self._action = [request.side, value]
        elif isinstance(request, Decision) and request.sort == "pick":
            self._action.append(value)
        super().answer(value)
        self._follow()

    def _follow(self) -> None:
        """Frames never change, so one that is not on our list is a new call."""
        if isinstance(self.machine.request, Finished):
            return
        waiting, new, frame = self._waiting, [], self.machine.frame.caller
        while frame and not (frame.depth + 1 < len(waiting) and waiting[frame.depth + 1].frame is frame):
            new.append(frame)
            frame = frame.caller
        del waiting[frame.depth + 2 if frame else 1 :]
        for frame in reversed(new):
            outer = waiting[-1]
            if span := self.machine.code.place_of(frame.block):
                name = self._sites.get(span, 0)
            else:
                name = self._action_name() if outer.is_nameless else 0
            call = outer.call if name is None else _Call(outer.call.next(name))
            waiting.append(_Waiting(frame, call, is_nameless=name is None))

    def _action_name(self) -> int:
        return self._name(tuple(self._action))

    def _name(self, value: Value) -> int:
        return lot_name(value, self._aliases)

    def by_chance(self, request: Roll | Draw) -> Value:
        address = self._waiting[-1].call.next(self._sites.get(request.question.span) or 0)
        if isinstance(request, Draw):
            lots = _Call(address)
            return max(request.options, key=lambda option: lots.next(self._name(option)))
        return tuple([1 + (splitmix(address, die) * request.sides >> 64) for die in range(request.count)])

    def any_of(self, decision: Decision, options: Sequence[Value]) -> Value:
        """As in a draw, each option has a lot by its name. So one more changes the pick only if it wins."""
        name = ~self._action_name() if decision.sort == "pick" else self._name(decision.side)
        address = self._waiting[-1].call.next(name)
        return max(options, key=lambda option: splitmix(address, self._name(option)))
