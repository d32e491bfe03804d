"""Two versions, given the same dice and decisions, and compared at every stop."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from typing import Literal

from attrs import evolve, frozen

from rulelang.analysis.diff import Change
from rulelang.analysis.diff.matching import Matching
from rulelang.diagnostics import RulesError, listing
from rulelang.interpreter import Decision, Draw, Finished, Machine, Roll, veil
from rulelang.interpreter.position import Position, full_tank
from rulelang.interpreter.requests import Request
from rulelang.play.edits import edit
from rulelang.program import ir
from rulelang.program.declarations import Store
from rulelang.program.layout import Cell
from rulelang.program.operations import Op
from rulelang.values import Member, Value, in_words, show

MakeMachine = Callable[[], Machine]


@frozen
class Parting:
    sort: Literal["result", "state", "options", "sequence", "sight", "announcement", "failure"]
    # What differs, and what it is in the old version and the new.
    subject: str
    old: str
    new: str
    # For "state" and "sight": the store and key in the new version.
    cell: tuple[Store, Value] | None = None
    # For "sight": the side that sees it in one version only.
    side: Member | None = None
    # For "state": the cell's value in each version.
    values: tuple[Value, Value] | None = None
    # Whether that cell differed from the start, so that play has only carried the difference along.
    is_carried: bool = False

    @property
    def gist(self) -> str:
        """What partings have in common if they would show the same thing."""
        return f"{self.sort} {self.cell[0].path if self.cell else self.subject}"


@frozen
class Minding:
    """What is compared besides the state, the result, and the order of dice and decisions."""

    options: bool = False
    sight: bool = False
    invariants: bool = False
    announcements: bool = False
    # Whether a starting value that differs is itself a parting.
    starts: bool = False
    # The gists of the differences in state that play goes on past, to see what comes of them.
    overlooked: frozenset[str] = frozenset()

    @staticmethod
    def for_witness(changes: list[Change]) -> Minding:
        """The costly comparisons are made only if a change could show in them. What is said counts
        only while its wording is the same, so that a difference lies in a value, such as a score."""
        code = ir.walk(node for change in changes for node in change.code)
        is_reworded = any(isinstance(node, ir.Apply) and node.op is Op.SAY for node in code)
        is_reworded |= any(not c.affects_play and part.can_affect_play for c in changes for part in c.parts)
        return Minding(
            options=True,
            sight=any(part.sort == "hide" for change in changes for part in (*change.parts, *change.reaches)),
            invariants=any(part.sort == "invariant" for change in changes for part in change.parts),
            announcements=not is_reworded,
        )


def telling(changes: list[Change]) -> list[Change]:
    """Those that a witness could show."""
    return [c for c in changes if c.affects_play or any(part.sort == "invariant" for part in c.parts)]


def wants(request: Request) -> str:
    if isinstance(request, Finished):
        ending = request.ending
        return f"{ending.label} (winner: {show(ending.winner)})" if ending else show(request.value)
    rule = f" (rule {request.question.origin.number})" if request.question.origin.rule else ""
    if isinstance(request, Roll):
        return f"a roll of {request.count}d{request.sides}{rule}"
    return f"a decision by {request.side}{rule}" if isinstance(request, Decision) else f"a draw{rule}"


class Lockstep:
    """`parting` is set once they differ. If both fail alike, `failure` is set and nothing parts.

    Given the positions `before` play, it passes over what differs there already, until that is changed.
    """

    def __init__(
        self,
        matching: Matching,
        starts: tuple[MakeMachine, MakeMachine],
        minding: Minding,
        before: tuple[Position, Position] | None = None,
    ) -> None:
        self.matching, self.minds_options = matching, minding.options
        self.machines: list[Machine] = []
        self.parting: Parting | None = None
        self.failure: RulesError | None = None
        # Fields that play never changes are part of the rules, not of the position.
        stores = ((store, self._other(store)) for store in matching.old.program.stores)
        self.stores = {
            a: b for a, b in stores if b and (a.is_state or b.is_state or (a.kind and a.kind.is_created))
        }
        self.reverse = {b: a for a, b in self.stores.items()}
        every = ((a, self._other(a)) for a in matching.old.program.stores)
        self.hidden = [(a, b) for a, b in every if minding.sight and b and (a.hides or b.hides)]
        # The fuel that the old version used on the last answer.
        self.fuel = 0
        self.overlooked = minding.overlooked
        self.given: dict[Cell, Parting] = {}
        if before:
            cells = [(store, key) for store in self.stores for key in before[0].keys_of(store)]
            cells += self._as_old((store, key) for store in self.reverse for key in before[1].keys_of(store))
            self.given = dict(self._differences(dict.fromkeys(cells), *before))
        failures = [self._attempt(lambda start=start: self.machines.append(start())) for start in starts]  # type: ignore[misc]
        for machine in self.machines:
            machine.position.said = [] if minding.announcements else None
        self._note_everything()
        self._compare(*failures)

    def _other(self, store: Store) -> Store | None:
        other = self.matching.counterpart(store)
        other = getattr(other, "living", other)
        return (
            other
            if isinstance(other, Store)
            and bool(other.kind) == bool(store.kind)
            and len(other.keys) == len(store.keys)
            else None
        )

    @property
    def request(self) -> Request:
        """The old version's."""
        return self.machines[0].request

    @property
    def can_go_on(self) -> bool:
        return not (self.parting or self.failure or isinstance(self.request, Finished))

    def copy(self) -> Lockstep:
        other = copy.copy(self)
        other.machines = [machine.copy() for machine in self.machines]
        return other

    def answer(self, value: Value) -> None:
        """`value` is the old version's."""
        old, new = self.machines
        same = self.matching.translate(value)
        if isinstance(new.request, Decision | Draw) and same not in new.request.options:
            self.parting = self._options(old.request, new.request)
        else:
            tank = full_tank() if isinstance(old.request, Decision) else old.position.fuel
            failures = self._attempt(lambda: old.answer(value)), self._attempt(lambda: new.answer(same))
            self.fuel = max(0, tank - old.position.fuel)
            self._compare(*failures)

    def edit(self, text: str) -> None:
        """As a saved game's `edit` event does."""
        old, new = self.machines
        failures = self._attempt(lambda: edit(old, text)), self._attempt(lambda: edit(new, text))
        self._note_everything()
        self._compare(*failures)

    def _note_everything(self) -> None:
        for position in (machine.position for machine in self.machines):
            stores = position.code.program.stores
            position.journal = [(store, key) for store in stores for key in position.keys_of(store)]

    @staticmethod
    def _attempt(step: Callable[[], None]) -> RulesError | None:
        try:
            step()
        except RulesError as failure:
            return failure
        return None

    def _compare(self, old_failure: RulesError | None, new_failure: RulesError | None) -> None:
        self.failure = old_failure or new_failure
        if bool(old_failure) != bool(new_failure):
            old_text, new_text = (
                f"fails: {f.diagnostics[0].message}" if f else "goes on" for f in (old_failure, new_failure)
            )
            self.parting = Parting("failure", "play", old_text, new_text)
        elif not self.failure:
            old, new = self.machines
            state = self._state()
            self.parting = (
                (state if state and not state.is_carried else None)
                or self._requests(old.request, new.request)
                or self._said()
                or next(self._sight(), None)
                or state
            )

    def _state(self) -> Parting | None:
        old, new = (machine.position for machine in self.machines)
        assert old.journal is not None and new.journal is not None
        if not (old.journal or new.journal):
            return None
        cells = {(store, key): None for store, key in old.journal if store in self.stores}
        cells |= dict.fromkeys(self._as_old(new.journal))
        old.journal.clear()
        new.journal.clear()
        carried = None
        for cell, parting in self._differences(cells, old, new):
            if cell not in self.given and parting.gist not in self.overlooked:
                return parting
            if cell in self.given and parting != self.given[cell]:
                carried = carried or evolve(parting, is_carried=True)
        return carried

    def _as_old(self, cells: Iterable[Cell]) -> Iterator[Cell]:
        back = self.matching.translate_back
        return ((self.reverse[store], back(key)) for store, key in cells if store in self.reverse)

    def _differences(
        self, cells: Iterable[Cell], old: Position, new: Position
    ) -> Iterator[tuple[Cell, Parting]]:
        translate = self.matching.translate
        # A field says more than the list of living things does, so that comes last.
        for store, key in sorted(cells, key=lambda cell: cell[0].is_internal):
            other, same = self.stores[store], translate(key)
            if store.kind and not (old.has(store.kind, key) and other.kind and new.has(other.kind, same)):
                continue
            before, after = old.get(store, key), new.get(other, same)
            if translate(before) != after:
                subject = (
                    f"the list of each {other.name}" if other.is_internal else other.cell_name(show(same))
                )
                texts = show(before), show(after)
                yield (store, key), Parting("state", subject, *texts, (other, same), values=(before, after))

    def _requests(self, old: Request, new: Request) -> Parting | None:
        translate = self.matching.translate
        if isinstance(old, Finished) and isinstance(new, Finished):
            is_same = translate(tuple(old)) == tuple(new)
            return None if is_same else Parting("result", "the result", wants(old), wants(new))
        if isinstance(old, Roll) and isinstance(new, Roll):
            is_same = old[:2] == new[:2]
        elif isinstance(old, Decision) and isinstance(new, Decision):
            is_same = translate(old.side) is new.side and old.sort == new.sort
            if is_same and self.minds_options and set(translate(old.options)) != set(new.options):
                return self._options(old, new)
        elif isinstance(old, Draw) and isinstance(new, Draw):
            is_same = True
            if self.minds_options and Counter(translate(old.options)) != Counter(new.options):
                return self._options(old, new)
        else:
            is_same = False
        sort: Literal["result", "sequence"] = "result" if Finished in (type(old), type(new)) else "sequence"
        return None if is_same else Parting(sort, "what comes next", wants(old), wants(new))

    def _options(self, old: Value, new: Value) -> Parting:
        olds, news = self.matching.translate(old.options), new.options
        differing = [x for x in olds if x not in news] + [x for x in news if x not in olds]
        whose = f"{new.side}'s options" if isinstance(new, Decision) else "what can be drawn"
        if not differing:
            return Parting("options", whose, show(olds), show(news))
        texts = (
            [f"{'with' if x in side else 'without'} {show(x)}" for x in differing] for side in (olds, news)
        )
        return Parting("options", whose, listing(next(texts), most=3), listing(next(texts), most=3))

    def _said(self) -> Parting | None:
        old, new = (machine.position.said for machine in self.machines)
        if old is None or new is None or not (old or new):
            return None
        texts = [["".join(map(in_words, pieces)) for pieces in said] for said in (old, new)]
        old.clear()
        new.clear()
        pairs = zip_longest(*texts, fillvalue="")
        return next(
            (Parting("announcement", "what is said", f'"{a}"', f'"{b}"') for a, b in pairs if a != b), None
        )

    def _sight(self) -> Iterator[Parting]:
        old, new = (machine.position for machine in self.machines)
        translate = self.matching.translate
        for store, other in self.hidden if isinstance(self.request, Decision) else ():
            for key in old.keys_of(store):
                for side in old.code.program.sides.members.values():
                    before = bool(veil.hides_cell(old, store, key, side))
                    if other.kind and not new.has(other.kind, translate(key)):
                        continue
                    if before != bool(veil.hides_cell(new, other, translate(key), translate(side))):
                        texts = ("hidden", "seen") if before else ("seen", "hidden")
                        subject = f"{other.cell_name(show(translate(key)))}, to {translate(side)},"
                        yield Parting("sight", subject, *texts, (other, translate(key)), translate(side))
