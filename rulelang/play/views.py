"""What one side can see: the position, and a decision. Here things go by their ids and handles."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from rulelang.citations import natural
from rulelang.interpreter import DONE, PASS, Decision, Machine
from rulelang.interpreter.trace.audience import Audience
from rulelang.interpreter.trace.events import Shown
from rulelang.play.names import Match, Names, Word
from rulelang.program import types as t
from rulelang.program.declarations import PHASES, Action, Store
from rulelang.values import Member, Thing, Value, in_words, things_in

# A kind with more things than this, such as a map's areas, lists only those that have changed.
_MOST_UNCHANGED = 30


class Part(NamedTuple):
    """Some things of one kind, and the fields to show of them."""

    kind: t.Kind
    stores: list[Store]
    things: list[Thing]


def pick_type(action: Action, index: int) -> t.Type:
    """The routine's first parameter is the actor."""
    return action.routine.params[index + 1].type


class Sight:
    """The audience's position, as a side sees it. With no side, all that the position gives can be seen."""

    def __init__(self, audience: Audience, side: Member | None) -> None:
        self.audience, self.side, self.position = audience, side, audience.position
        self.program, self.names = self.position.code.program, Names(audience, side)

    def show(self, value: Value) -> str:
        return self.audience.show(value, self.side)

    def cell(self, store: Store, key: Value) -> str:
        is_hidden = self.audience.is_hidden(store, key, self.side)
        return "?" if is_hidden else self.show(self.position.get(store, key))

    def in_order(self, values: tuple[Value, ...]) -> list[Value]:
        """Anonymous things go last, by handle, since the book's order would tell which is which."""

        def rank(value: Value) -> tuple[bool, list[str]]:
            is_anonymous = any(self.audience.is_anonymous(thing, self.side) for thing in things_in(value))
            return value is PASS or value is DONE, natural(self.show(value)) if is_anonymous else []

        return sorted(values, key=rank)

    @property
    def phases(self) -> list[str]:
        return [phase.name for phase in self.position.cells[PHASES][0]]

    def variable_cells(self) -> Iterator[tuple[Store, Value]]:
        for store in self.program.stores:
            if not (store.kind or store.is_internal or store.is_unlogged):
                yield from ((store, key) for key in self._keys(store))

    def variables(self) -> dict[str, str]:
        return {
            store.cell_name(self.show(key)): self.cell(store, key) for store, key in self.variable_cells()
        }

    def fields(self) -> dict[str, str]:
        cells: dict[str, str] = {}
        for kind in self.program.kinds.values():
            _, stores, things = self.whole(kind)
            cells |= {store.cell_name(self.show(x)): self.cell(store, x) for x in things for store in stores}
        return cells

    def _keys(self, store: Store) -> list[Value]:
        if len(store.keys) == 1 and isinstance(store.keys[0], t.Enum):
            return list(store.keys[0].members.values())
        # Which keys have a value is as secret as the values.
        keys = self.position.keys_of(store)
        known = [key for key in keys if not store.keys or not self.audience.is_hidden(store, key, self.side)]
        return sorted(known, key=lambda key: natural(self.show(key)))

    def whole(self, kind: t.Kind) -> Part:
        stores = [store for store in kind.fields.values() if not store.is_unlogged]
        return Part(kind, stores, self.in_order(self.position.living(kind)))

    def part(self, kind: t.Kind) -> Part | None:
        """Its part of the position. A fixed map, for one, has none."""
        _, stores, things = self.whole(kind)
        is_fixed = not (kind.is_created or kind.is_deleted)
        if is_fixed and not any(store.changes for store in stores):
            return None
        if is_fixed and len(things) > _MOST_UNCHANGED:
            stores = [store for store in stores if store.changes]
            things = [thing for thing in things if any(self._has_changed(s, thing) for s in stores)]
        return Part(kind, stores, things) if things else None

    def _has_changed(self, store: Store, thing: Thing) -> bool:
        return self.cell(store, thing) not in ("?", self.show(self.position.code.start.get(store, thing)))

    def called(self, name: str) -> Match:
        """The things that the side knows by this name."""
        things = (x for kind in self.program.kinds.values() for x in self.position.living(kind))
        return self.names.leading([Word(name)], things)


class View(Sight):
    """That of a side in a game. The machine's tracer must have been made for this side."""

    side: Member

    def __init__(self, machine: Machine, side: Member) -> None:
        assert machine.tracer
        super().__init__(machine.tracer.audience.looking_at(machine.position.as_known_to(side)), side)

    def question(self, decision: Decision) -> str:
        """The book's own prompt for a choice."""
        told = (part.to(self.side) if isinstance(part, Shown) else in_words(part) for part in decision.prompt)
        return "".join("?" if part is None else part for part in told)

    def prompt(self, decision: Decision) -> str:
        if decision.sort == "action":
            return f"{self.phases[-1]}: choose an action"
        if decision.action:
            picks = decision.action.picks
            made = [
                f"{pick.name} = {self.show(value)}"
                for pick, value in zip(picks, decision.args[1:], strict=False)
            ]
            words = f"{decision.action}({', '.join([*made, '...'])}): choose `{picks[len(made)].name}`"
        else:
            words = self.question(decision)
        return words if decision.group is None else f"{words} (so far: {self.show(decision.group)})"

    def options(self, decision: Decision) -> list[tuple[Value, str]]:
        return [(option, self._label(option)) for option in self.in_order(decision.options)]

    def _label(self, option: Value) -> str:
        if isinstance(option, Action):
            rule = option.routine.origin.rule
            return option.name + (f"  (rule {rule.number}, {rule.title})" if rule else "")
        if isinstance(option, bool):
            return "yes" if option else "no"
        return self.audience.describe(option, self.side)
