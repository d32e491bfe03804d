"""Merges the deals that differ only in what the question never notices.

A *card* here is anything that is drawn, and a *pack* is all the cards that pass through the same places.
Two cards are alike if every view of them agrees, and no constant has more of one than of the other.
Swapping two such cards everywhere changes nothing that can be noticed. So at each die and draw, the
cards are swapped into a standard arrangement, and the lists whose order nothing notices are sorted.
Four cards from sixty, of which twelve are good, then leave five positions and not twelve million.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from typing import NamedTuple

from rulelang.analysis.odds.constants import FAILS, Constants, TooManyValues
from rulelang.analysis.odds.explore import Explorer, Stop, Weighted
from rulelang.analysis.odds.forms import Forms
from rulelang.analysis.odds.uses import Use, Uses
from rulelang.interpreter import Draw, Finished, Machine, Roll
from rulelang.interpreter.frames import Frame
from rulelang.interpreter.position import Position
from rulelang.interpreter.requests import Summary
from rulelang.play.answers import Answers, Used
from rulelang.program.declarations import Routine, Store
from rulelang.program.operations import Op
from rulelang.values import Compound, Value, show, things_in

_WORK_PER_NODE = 25
_WORK_TO_ARRANGE = 40


class Pack:
    def __init__(self, groups: list[list[Value]]) -> None:
        """Each group has cards that are alike. There are none if no two cards may be swapped."""
        self.groups = groups
        self.group_of = {card: number for number, group in enumerate(groups) for card in group}
        self._ranks: dict[Value, int] = defaultdict(lambda: len(self._ranks))
        self.rank = self._ranks.__getitem__

    def swaps(self, places: dict[Value, list[int]]) -> dict[Value, Value]:
        """What to put for each card, given where each is, so that their groups alone decide the result."""
        unused = [iter(group) for group in self.groups]
        return {card: next(unused[self.group_of[card]]) for card in sorted(places, key=places.__getitem__)}


class Holder(NamedTuple):
    """What a local or a store is to a pack."""

    pack: Pack
    is_list: bool
    is_ordered: bool


class Cards:
    def __init__(self, uses: Uses, forms: Forms) -> None:
        self.uses, self.constants = uses, uses.constants
        self._packs = {
            item: Pack(self._groups(item)) for item in dict.fromkeys(x.item for x in uses.draws.values())
        }
        self.stores = [
            (store, holder)
            for store in forms.program.stores
            if store in self.constants.written and (holder := self._holder(uses.of.get(store)))
        ]
        self.locals = {
            id: [
                (place, x)
                for place, local in enumerate(block.locals)
                if (x := self._holder(uses.of.get(local)))
            ]
            for id, block in forms.blocks.items()
        }
        self.draws = {question: self._holder(use) for question, use in uses.draws.items()}

    @staticmethod
    def of(
        machine: Machine,
        question: Routine,
        args: tuple[Value, ...],
        ignored: set[Store],
        answers: Answers,
        spend: Callable[[int], None],
    ) -> Cards | None:
        """None if this would merge nothing. The machine must be where the question starts, and the
        question must offer no actions."""
        forms = Forms(machine.code, question)
        spend(_WORK_PER_NODE * len(forms.nodes))
        assert Op.OFFER not in forms.ops
        cards = Cards(Uses(Constants(forms, machine, args, spend), ignored, bool(answers.answers)), forms)
        return cards if cards.stores or any(cards.locals.values()) else None

    def _holder(self, use: Use | None) -> Holder | None:
        if use is None:
            return None
        use = use.root
        if use in self._packs:
            return Holder(self._packs[use], False, True) if self._packs[use].groups else None
        pack = self._packs.get(use.item) if use.inner else None
        return Holder(pack, True, use.is_ordered) if pack and (pack.groups or not use.is_ordered) else None

    def are_given_by(self, routine: Routine) -> bool:
        holder = self._holder(self.uses.of.get(routine))
        return bool(holder and holder.pack.groups)

    def _groups(self, item: Use) -> list[list[Value]]:
        lists = [use for use in self.uses.all if use.inner and use.item is item]
        if item.is_pinned or item.inner or any(use.inner and use.item in lists for use in self.uses.all):
            return []
        try:
            marks = self._marks(item, lists)
        except TooManyValues:
            return []
        groups: dict[Hashable, list[Value]] = defaultdict(list)
        for card, found in marks.items():
            groups[tuple(found)].append(card)
        kinds = self.uses.forms.program.kinds
        # A draw skips deleted things, and refuses two cards that print alike.
        is_plain = len(set(map(show, marks))) == len(marks) and not any(
            type(card) is tuple or any(kinds[x.kind].is_deleted for x in things_in(card)) for card in marks
        )
        return list(groups.values()) if is_plain and len(groups) < len(marks) else []

    def _marks(self, item: Use, lists: list[Use]) -> dict[Value, list[Hashable]]:
        """For each card, all that can be noticed about it."""
        marks: dict[Value, list[Hashable]] = {}
        constants: list[dict[Value, Hashable]] = []
        for use in (item, *lists):
            for value, is_constant in self._sources(use):
                cards = (value,) if use is item else value or ()
                self.constants.spend(len(cards))
                marks |= {card: [] for card in cards if card is not None}
                if is_constant:
                    constants.append(_places_in(cards) if use.is_ordered else dict(Counter(cards)))
        self.constants.spend(len(marks) * len(constants))
        for card, found in marks.items():
            found += [constant.get(card) for constant in constants]
            found += [bounds.holds(card) for bounds in item.ranges]
        for view in item.views if marks else ():
            results = self.constants.results(*view, list(marks))
            for (card, found), seen in zip(marks.items(), results, strict=True):
                found.append((FAILS, card) if FAILS in seen else seen)
        return marks

    def _sources(self, use: Use) -> Iterator[tuple[Value, bool]]:
        """Each value that comes in from outside, and whether it may do so after cards have been swapped."""
        position = self.constants.position
        for constant in use.constants:
            yield from ((value, True) for value in self.constants.values(constant))
        for store, other in self.uses.of.items():
            if isinstance(store, Store) and other.root is use:
                yield from ((value, False) for _, value in _cells(position, store))
                if store.keys:
                    yield position.code.defaults[store.index], True

    def _held(self, machine: Machine) -> Iterator[tuple[Holder, Value]]:
        for store, holder in self.stores:
            for _, value in _cells(machine.position, store):
                yield holder, value
        frame: Frame | None = machine.frame
        while frame:
            for place, holder in self.locals.get(frame.block, ()):
                yield holder, frame.locals[place]
            frame = frame.caller

    def places(self, machine: Machine) -> dict[Pack, dict[Value, list[int]]]:
        """Where each card is that may be swapped."""
        found: dict[Pack, dict[Value, list[int]]] = defaultdict(lambda: defaultdict(list))
        count, held = 0, list(self._held(machine))
        if isinstance(request := machine.request, Draw) and (drawn := self.draws[request.question]):
            options = drawn._replace(is_ordered=False), request.options
            held += [] if options in held else [options]  # They are most often a deck that is there already.
        for (pack, is_list, is_ordered), value in held:
            count += 1
            if pack.groups and value is not None:
                places = found[pack]
                for card in value if is_list else (value,):
                    places[card].append(count)
                    count += is_ordered
                places.pop(None, None)
        return found

    def arrange(self, machine: Machine) -> int:
        """Put a machine that has stopped for a die or a draw in the standard arrangement. Gives the work."""
        swaps = {pack: pack.swaps(places) for pack, places in self.places(machine).items()}
        work = _WORK_TO_ARRANGE

        @cache
        def arranged(holder: Holder, value: Value) -> Value:
            nonlocal work
            swap = swaps.get(holder.pack)
            if value is None or not holder.is_list:
                return swap.get(value) if swap else value
            work += len(value) * (2 if value and type(value[0]) is Compound else 1)
            cards = map(swap.get, value) if swap else value
            return tuple(cards if holder.is_ordered else sorted(cards, key=holder.pack.rank))

        for store, holder in self.stores:
            for key, value in _cells(machine.position, store):
                machine.position.put(store, key, arranged(holder, value))
        frames, caller = [], None
        frame: Frame | None = machine.frame
        while frame:
            frames.append(frame)
            frame = frame.caller
        for frame in reversed(frames):
            locals = list(frame.locals)
            for place, holder in self.locals.get(frame.block, ()):
                locals[place] = arranged(holder, locals[place])
            machine.frame = caller = Frame(frame.block, tuple(locals), caller, frame.depth)
        if isinstance(request := machine.request, Draw) and (drawn := self.draws[request.question]):
            options = arranged(drawn._replace(is_ordered=False), request.options)
            machine.request = Draw(options, request.question)
        return work + 2 * len(frames)


def _places_in(cards: tuple[Value, ...]) -> dict[Value, Hashable]:
    places: dict[Value, list[int]] = defaultdict(list)
    for place, card in enumerate(cards):
        places[card].append(place)
    return {card: tuple(found) for card, found in places.items()}


def _cells(position: Position, store: Store) -> list[tuple[Value, Value]]:
    column = position.cells[store.index]
    if store.keys:
        return sorted(column.items(), key=lambda cell: show(cell[0]))
    return list(zip(store.kind.things if store.kind else [None], column, strict=False))


class CardExplorer(Explorer):
    """Without `cards`, it is a plain explorer."""

    def __init__(
        self, machine: Machine, ignored: set[Store], answers: Answers, budget: int, cards: Cards | None
    ) -> None:
        super().__init__(machine, ignored, answers, budget)
        self.cards = cards

    def stop(self, used: Used) -> Stop:
        if self.cards and isinstance(self.machine.request, Draw | Roll):
            self.spend(self.cards.arrange(self.machine))
        elif isinstance(self.machine.request, Finished):
            self.states.undo()  # Most stops are ends, whose decks are not worth numbering.
        return super().stop(used)

    def ways_from(self, stop: Stop) -> tuple[Weighted, Used]:
        """Of the cards that are alike and in the same places, it draws only one."""
        request, machine = stop.request, self.machine
        holder = self.cards.draws[request.question] if self.cards and isinstance(request, Draw) else None
        if not (self.cards and holder and holder.pack.groups):
            return super().ways_from(stop)
        assert isinstance(request, Draw) and stop.frame
        self.states.restore(stop.state)
        machine.frame, machine.request = stop.frame, request
        places, group_of = self.cards.places(machine)[holder.pack], holder.pack.group_of
        first: dict[Hashable, Value] = {}
        options = [first.setdefault((group_of.get(x), *places.get(x, ())), x) for x in request.options]
        self.spend(len(options))
        return super().ways_from(stop._replace(request=Draw(tuple(options), request.question)))

    def summary(self, call: Summary) -> list[tuple[Value, int]] | None:
        """A summary swaps cards without its caller's knowing, so one that gives cards runs in place."""
        if self.cards and self.cards.are_given_by(call.routine):
            return None
        state = self.states.current
        found = super().summary(call)
        self.states.restore(state)
        return found
