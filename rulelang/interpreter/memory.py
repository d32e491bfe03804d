"""Remembers the results of functions until something that they read is written.

The checker knows every store that a function can read, so each store has a fixed set of the
memories that it outdates. A position lets go of an outdated memory and never empties it. So a copy
can share its original's memories: whoever still holds one has not changed what went into it. A
function that reads only what never changes, such as the map, has one memory for all games.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import Enum
from typing import Any

from rulelang.lower.shortcuts import is_indexable
from rulelang.program import prices
from rulelang.program.declarations import Function, Program, Store
from rulelang.values import Thing, Value

Compiled = Callable[..., Value]
Results = dict[Any, Value]
MOST_RESULTS = 200_000


class Mode(Enum):
    """Compilations of the same program, which differ in what they report and never in a result."""

    PLAIN = "plain"
    # Tells a tracer what it does and reads.
    TRACED = "traced"
    # Only for functions. Stops at the first thing that the position's viewer may not see.
    VEILED = "veiled"

    __hash__ = object.__hash__

    def needed_for(self, function: Function) -> Mode:
        """A function that can meet nothing hidden is the same veiled as plain."""
        return Mode.PLAIN if self is Mode.VEILED and not function.may_read_hidden else self


class Memory:
    """Each memory has a slot among a position's cells, which is None until it is first needed."""

    def __init__(self, program: Program) -> None:
        self.first = len(program.stores)
        self.slots: dict[object, int] = {}
        # The stores that go into each.
        self.reads: dict[object, frozenset[Store]] = {}
        self.readers: list[set[int]] = [set() for _ in program.stores]
        # What a new position starts with.
        self.fresh: list[Results | None] = []
        # A traced game must see each function run once, to know what it relied on.
        self.unshared: set[int] = set()
        hiding = {store for f in program.functions if f.sort == "hide" for store in f.reads}
        for function in filter(_is_worth_remembering, program.functions):
            self._add((function, Mode.PLAIN), function.reads)
            reads = function.reads | hiding if function.may_read_hidden else function.reads
            self.unshared.add(self._add((function, Mode.TRACED), reads, can_share=False))
            if function.may_read_hidden:
                self._add((function, Mode.VEILED), reads)
        for kind in program.kinds.values():
            for store in kind.fields.values():
                if is_indexable(store):
                    self._add(store, (store, kind.living))
                    self.unshared.add(
                        self._add((store, Mode.TRACED), (store, kind.living, *hiding), can_share=False)
                    )
                    if store.hides:
                        deciding = (read for hide in store.hides for read in hide.viewers.reads)
                        self._add((store, Mode.VEILED), (kind.living, *deciding))
        for action in program.actions:
            legality = {store for function in action.functions for store in function.reads}
            if any(action.prohibitions) or len(action.picks) > 1:
                self._add((action, Mode.PLAIN), legality)
            scoring = {store for tactics in action.tactics for tactic in tactics for store in tactic.reads}
            self._add((action, Mode.VEILED), legality | scoring | hiding)

    def _add(self, subject: object, reads: Iterable[Store], can_share: bool = True) -> int:
        slot = self.slots[subject] = self.first + len(self.fresh)
        self.reads[subject] = frozenset(reads)
        for store in self.reads[subject]:
            self.readers[store.index].add(slot)
            can_share = can_share and store.is_fixed
        self.fresh.append({} if can_share else None)
        return slot


def results_in(cells: list[Any], slot: int) -> Results:
    results: Results | None = cells[slot]
    if results is None:
        results = cells[slot] = {}
        cells[-1].filled.add(slot)
    elif len(results) > MOST_RESULTS:
        results.clear()
    return results


def _is_worth_remembering(function: Function) -> bool:
    if function.sort in ("const", "hide", "invariant"):
        return function.literal is None
    return function.has_loop or function.is_recursive


def index_of(cells: list[Any], slot: int, store: Store) -> dict[Value, tuple[Thing, ...]]:
    """The living things, by the value of one field. It is built when first needed."""
    index: dict[Value, tuple[Thing, ...]] = cells[slot]
    if not index:
        assert store.kind
        index, column = results_in(cells, slot), cells[store.index]
        living = cells[store.kind.living.index][0]
        cells[-1].spend(prices.ITEM_INDEXED * len(living))
        groups: dict[Value, list[Thing]] = {}
        for thing in living:
            groups.setdefault(column[thing.index], []).append(thing)
        index.update(zip(groups, map(tuple, groups.values()), strict=True))
    return index
