"""How values read to each side that is watching."""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Iterable
from functools import partial

from rulelang.citations import natural
from rulelang.diagnostics import RulesError
from rulelang.interpreter import veil
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.position import Position
from rulelang.interpreter.trace.exposure import Exposure
from rulelang.program.declarations import Store
from rulelang.program.types import Kind
from rulelang.values import Member, Thing, Value, in_words, show


class Audience:
    def __init__(self, position: Position, sides: tuple[Member, ...], seed: int) -> None:
        self.position, self.sides, self.seed = position, sides, seed
        self.handles: dict[tuple[Member, str], dict[Thing, int]] = {}
        self.exposure = Exposure()
        for side in sides:
            for kind in position.code.program.kinds.values():
                if kind.hides:
                    self._deal_handles(kind, side)

    def _deal_handles(self, kind: Kind, side: Member) -> None:
        """They go by what can be seen, and then by lot. The roster's order would give the names away."""
        numbers = self.handles.setdefault((side, kind.name), {})
        things = (x for x in self.position.living(kind) if x not in numbers and self.is_anonymous(x, side))
        for thing in sorted(things, key=partial(self._looks, side)):
            numbers[thing] = len(numbers) + 1

    def _looks(self, side: Member, thing: Thing) -> list[str]:
        fields = self.position.code.program.kinds[thing.kind].fields.values()
        values = (
            self.position.get(store, thing) for store in fields if not self.is_hidden(store, thing, side)
        )
        seen = [show(value, lambda x: "?" if self.is_anonymous(x, side) else x.name) for value in values]
        return [*seen, hashlib.sha256(f"{self.seed} {thing}".encode()).hexdigest()]

    def without_order(self, value: Value, side: Member | None) -> Value:
        """A list's anonymous things go last, by handle."""
        if side is None or type(value) is not tuple:
            return value
        unknown = [x for x in value if isinstance(x, Thing) and self.is_anonymous(x, side)]
        known = (
            self.without_order(x, side)
            for x in value
            if not (isinstance(x, Thing) and self.is_anonymous(x, side))
        )
        return (*known, *sorted(unknown, key=lambda thing: natural(self.name(thing, side))))

    def looking_at(self, position: Position) -> Audience:
        """The same readers, with the same handles."""
        other = copy.copy(self)
        other.position = position
        return other

    def copy_to(self, position: Position) -> Audience:
        other = self.looking_at(position)
        other.use_handles_of(self)
        other.exposure = self.exposure.copy()
        return other

    def use_handles_of(self, other: Audience) -> None:
        """A handle is dealt when it is first needed, and a view may need it before the log does."""
        self.handles = {key: dict(numbers) for key, numbers in other.handles.items()}

    def is_hidden(self, store: Store, key: Value, side: Member | None) -> bool:
        if not (side and store.hides):
            return False
        if veil.hides_cell(self.position, store, key, side):
            return True
        self.exposure.open.add(((store, key), side))
        return False

    def is_anonymous(self, thing: Thing, side: Member | None) -> bool:
        if not (side and self.position.code.program.kinds[thing.kind].hides):
            return False
        if veil.hides_name(self.position, thing, side):
            return True
        self.exposure.open.add((thing, side))
        return False

    def spoils(self, taint: Iterable[object], side: Member) -> bool:
        """Whether any of what a value was computed from is still hidden."""
        for cause in taint:
            if isinstance(cause, Thing) and self.is_anonymous(cause, side):
                return True
            if isinstance(cause, tuple) and self.is_hidden(cause[0], cause[1], side):
                return True
        return False

    def name(self, thing: Thing, side: Member | None) -> str:
        if side is None or not self.is_anonymous(thing, side):
            return thing.name
        numbers = self.handles.setdefault((side, thing.kind), {})
        if thing not in numbers:
            self._deal_handles(self.position.code.program.kinds[thing.kind], side)
        return f"{thing.kind}?{numbers.setdefault(thing, len(numbers) + 1)}"

    def description(self, thing: Thing, side: Member | None) -> str | None:
        """Its kind's `shown`, if there is one and the side can see all that goes into it."""
        if (parts := self.shown_parts(thing, side)) is None:
            return None
        return "".join(in_words(self.without_order(x, side), partial(self.name, side=side)) for x in parts)

    def shown_parts(self, thing: Thing, side: Member | None) -> tuple[Value, ...] | None:
        """The pieces of its description."""
        position = self.position
        shown = position.code.program.kinds[thing.kind].shown
        if shown is None:
            return None
        run = position.code.function(shown, Mode.VEILED if side else Mode.PLAIN)
        describe = partial(run, position.cells, thing)
        try:
            parts: tuple[Value, ...] | None = (
                veil.as_seen_by(position, side, describe) if side else describe()
            )
        except RulesError:
            # Nothing has traced what went into it.
            self.exposure.has_been_private |= side is None and shown.may_read_hidden
            raise
        return parts

    def show(self, value: Value, side: Member | None) -> str:
        if side is None:
            return show(value)
        return show(self.without_order(value, side), lambda thing: self.name(thing, side))

    def describe(self, value: Value, side: Member | None) -> str:
        """As `show`, with each thing's description after its name."""

        def described(thing: Thing) -> str:
            words = self.description(thing, side)
            if words and self.position.code.program.kinds[thing.kind].shows_id:
                return words
            return self.name(thing, side) + (f" ({words})" if words else "")

        return show(self.without_order(value, side), described)

    def tell(self, value: Value, side: Member | None) -> str:
        """As `show`, for a sentence: a thing that has a description is called by it."""
        return in_words(
            self.without_order(value, side),
            lambda thing: self.description(thing, side) or self.name(thing, side),
        )
