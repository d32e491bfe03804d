"""The state of a game.

`cells` has one column for each store: a list by thing for a field, a dict for a keyed variable and
a list of one for a plain variable. Every value is immutable, so a copy is one shallow copy of each
column that can change.
After the columns come the remembered results of functions, and last the position itself, so that
compiled code needs only the one argument.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from rulelang import limits
from rulelang.check import types as t
from rulelang.check.program import HOLDS, PHASES, SECRECY, Routine, Store
from rulelang.diagnostics import error
from rulelang.interpreter.memory import Mode
from rulelang.values import Compound, Member, Thing, Value

if TYPE_CHECKING:
    from rulelang.interpreter.code import Code
    from rulelang.interpreter.tracer import Tracer

Cells = list[Any]
# A step costs this much fuel. `costs` gives the price of the rest.
STEP = 10


class _Hold(NamedTuple):
    """A temporary value."""

    phase: Routine
    # How many phases were running inside and including that one; None while it waits for the phase.
    depth: int | None
    store: Store
    key: Value
    # What to put back, or while it waits, the value to come.
    value: Value


class Position:
    def __init__(self, code: Code, cells: Cells) -> None:
        """Takes over the cells, and puts itself in the last."""
        self.code, self.cells = code, cells
        cells[-1] = self
        # The slots whose memories a write may outdate.
        self.filled: set[int] = set()
        # How the routines that run on it are compiled.
        self.mode = Mode.PLAIN
        self.tracer: Tracer | None = None
        # If it is a list, each cell that changes is added to it, as (store, key).
        self.journal: list[tuple[Store, Value]] | None = None
        # Likewise the pieces of each `say`.
        self.said: list[tuple[Value, ...]] | None = None
        # The side for which veiled code is running.
        self.viewer: Member | None = None
        # Whether nothing has changed since conditions were last tested.
        self.is_settled = False
        # Of `when` triggers, since it was last settled.
        self.firings = 0
        self.checks_invariants = False
        self.fuel = limits.STEPS * STEP
        # How many calls of routines, dice and changes there have been.
        self.effects = 0
        # Of recursive defs.
        self.depth = 0
        # Inside `secretly`: the last side to decide, and each change as (side, store, key, old value).
        self.sealer: Member | None = None
        self.sealed: tuple[tuple[Member, Store, Value, Value], ...] = ()

    def copy(self) -> Position:
        cells, code = self.cells.copy(), self.code
        for index in code.changing:
            cells[index] = cells[index].copy()
        other = Position(code, cells)
        other.filled = self.filled - code.memory.unshared
        for slot in self.filled & code.memory.unshared:
            cells[slot] = None
        other.is_settled, other.checks_invariants, other.fuel = (
            self.is_settled,
            self.checks_invariants,
            self.fuel,
        )
        other.sealer, other.sealed, other.firings = self.sealer, self.sealed, self.firings
        other.effects = self.effects
        other.said = None if self.said is None else list(self.said)
        other.journal = None if self.journal is None else list(self.journal)
        return other

    def afresh(self) -> Position:
        """A copy to ask questions of, which costs the game none of its steps."""
        other = self.copy()
        other.fuel = limits.STEPS * STEP
        return other

    @property
    def columns(self) -> Cells:
        return self.cells[: len(self.code.program.stores)]

    def as_known_to(self, side: Member) -> Position:
        """Without what other sides have done in a `secretly` block that is still open."""
        if all(sealer is side for sealer, *_ in self.sealed):
            return self
        self.fuel -= STEP * len(self.sealed)
        known = self.copy()
        known.sealer = None
        for sealer, store, key, old in reversed(self.sealed):
            if sealer is not side:
                known.put(store, key, old)
        return known

    def sealers_of(self, store: Store, key: Value) -> set[Member]:
        """The sides that have changed a cell in a `secretly` block that is still open."""
        return {sealer for sealer, changed, place, _ in self.sealed if changed is store and place == key}

    def spend(self, fuel: int) -> None:
        self.fuel -= fuel
        if self.fuel < 0:
            message = f"This has run for {limits.STEPS:,} steps without reaching a decision or an end."
            raise error("limit", message, None, "Look for a loop, or triggers, that never stop.")

    def living(self, kind: t.Kind) -> tuple[Thing, ...]:
        things: tuple[Thing, ...] = self.cells[kind.living.index][0]
        return things

    def exists(self, thing: Thing) -> bool:
        return bool(self.get(self.code.program.kinds[thing.kind].alive, thing))

    def has(self, kind: t.Kind, thing: Thing) -> bool:
        """Whether the thing has ever been here. It may be from another version, or another game."""
        return thing.index < len(self.cells[kind.alive.index]) and kind.thing(thing.index) is thing

    def get(self, store: Store, key: Value = None) -> Value:
        column = self.cells[store.index]
        if store.keys:
            value = column.get(key, self.code.defaults[store.index])
            return self.without_deleted(value, store.type) if store in self.code.droppers else value
        return column[key.index if store.kind else 0]

    def keys_of(self, store: Store) -> list[Value]:
        """The keys of the cells that are worth showing: living things, or keys that have been set."""
        if store.kind:
            return list(self.living(store.kind))
        return list(self.cells[store.index]) if store.keys else [None]

    def put(self, store: Store, key: Value, value: Value) -> None:
        """Change one cell, and nothing else."""
        column = self.cells[store.index]
        if not store.keys:
            place = key.index if store.kind else 0
            old = column[place]
            if is_same(old, value) if type(old) is tuple else old == value:
                return
            column[place] = value
        elif is_same(old := self.get(store, key), value):
            return
        elif value == self.code.defaults[store.index]:
            column.pop(key, None)
        else:
            column[key] = value
        self.effects += 1
        self.forget(store.index)
        if self.journal is not None:
            self.journal.append((store, key))
        if self.sealer:
            self.fuel -= len(self.sealed) // 8
            self.sealed += ((self.sealer, store, key, old),)

    def forget(self, index: int) -> None:
        """Drop whatever was worked out from a column that has changed."""
        self.is_settled = False
        if outdated := self.filled & self.code.memory.readers[index]:
            self.filled -= outdated
            cells = self.cells
            for slot in outdated:
                cells[slot] = None

    def forget_all(self) -> None:
        self.cells[len(self.code.program.stores) : -1] = self.code.memory.fresh
        self.filled = set()

    def write(self, store: Store, key: Value, value: Value) -> None:
        """An assignment: it keeps links mutual, and keeps deleted things out."""
        if store.kind and not self.cells[store.kind.alive.index][key.index]:
            hint = "Test it with `exists` first."
            raise error("run", f"{key} has been deleted, so its `{store.name}` cannot change.", None, hint)
        if store in self.code.droppers:
            value = self.without_deleted(value, store.type)
        if store.is_mutual:
            old = self.get(store, key)
            for other in dict.fromkeys(old + value):
                links = self.get(store, other)
                self.spend(STEP + (len(links) + len(value)) // 4)
                if other not in value:
                    self.put(store, other, tuple(link for link in links if link is not key))
                elif key not in links:
                    self.put(store, other, (*links, key))
        self.put(store, key, value)

    def without_deleted(self, value: Value, type: t.Type | None) -> Value:
        def is_gone(item: Value) -> bool:
            return isinstance(item, Thing) and not self.exists(item)

        match type:
            case t.Maybe(inner):
                return None if value is None or is_gone(value) else self.without_deleted(value, inner)
            case t.ListOf(item):
                self.fuel -= 4 * len(value)
                return tuple(self.without_deleted(x, item) for x in value if not is_gone(x))
            case t.Variants(cases=cases):
                pairs = zip(value.parts, cases[value.shape.name].fields, strict=True)
                return Compound(value.shape, tuple(self.without_deleted(x, f.type) for x, f in pairs))
        return value

    def create(self, kind: t.Kind, model: Thing | None, values: dict[Store, Value]) -> Thing:
        alive = self.cells[kind.alive.index]
        if len(alive) >= limits.THINGS:
            message = f"More than {limits.THINGS:,} of `{kind}` have been created."
            raise error("limit", message, None, "Look for a loop that never stops.")
        self.spend(len(self.living(kind)) // 4)  # The list of the living is made anew.
        thing = kind.thing(len(alive))
        alive.append(True)
        for store in kind.fields.values():
            self.cells[store.index].append(() if store.is_mutual else self.code.defaults[store.index])
        if self.journal is not None:
            self.journal += [(store, thing) for store in (kind.alive, *kind.fields.values())]
        self.put(kind.living, None, (*self.living(kind), thing))
        for store in kind.fields.values():
            value = values[store] if store in values else self.get(store, model or thing)
            if store.is_mutual or store in self.code.droppers:
                self.write(store, thing, value)
            else:
                self.cells[store.index][thing.index] = value
            self.forget(store.index)  # A copy that shares a memory may give this thing other values.
        self.forget(kind.alive.index)
        return thing

    def delete(self, kind: t.Kind, thing: Thing) -> None:
        if not self.exists(thing):
            raise error("run", f"{thing} has already been deleted.", None, "Test it with `exists` first.")
        self.spend(len(self.living(kind)))
        self.put(kind.alive, thing, False)
        self.put(kind.living, None, tuple(other for other in self.living(kind) if other is not thing))
        for store in (store for store, kinds in self.code.droppers.items() if kind in kinds):
            # A keyed variable drops it as it is read, since it may be in the default.
            for key in () if store.keys else self.keys_of(store):
                self.spend(1)
                if value := self.get(store, key):
                    self.put(store, key, self.without_deleted(value, store.type))

    def say(self, pieces: tuple[Value, ...]) -> None:
        if self.said is not None:
            self.said.append(pieces)

    def keep_secrets(self, change: int) -> None:
        self.note(SECRECY, self.cells[SECRECY][0] + change)
        if not self.cells[SECRECY][0]:
            self.sealer, self.sealed = None, ()

    # Phases, and the values that last as long as one.

    def note(self, index: int, value: Value) -> None:
        """Change the machine's own bookkeeping, which no condition or function reads."""
        self.cells[index][0] = value
        if self.journal is not None:
            self.journal.append((self.code.program.stores[index], None))

    def enter(self, phase: Routine) -> None:
        self.note(PHASES, (*self.cells[PHASES][0], phase))
        for store in phase.resets:
            default = self.code.defaults[store.index]
            column = self.cells[store.index]
            self.spend(len(column) // 16)
            if store.kind and column.count(default) == len(column):
                continue
            self.spend(STEP * len(column))
            for key in self.keys_of(store):
                if self.get(store, key) != default:
                    self.write(store, key, default)
        holds = self.cells[HOLDS][0]
        self.fuel -= len(holds)
        if waiting := [hold for hold in holds if hold.phase is phase and hold.depth is None]:
            self.note(
                HOLDS, tuple(hold for hold in holds if hold.phase is not phase or hold.depth is not None)
            )
            for hold in self._live(waiting):
                self.hold("this", phase, hold.store, hold.key, hold.value)

    def hold(self, which: str, phase: Routine, store: Store, key: Value, value: Value) -> None:
        phases = self.cells[PHASES][0]
        if which == "next":
            hold = _Hold(phase, None, store, key, value)
        else:
            if phase not in phases and self.code.program.game in phases:
                hint = f"Write `during next {phase.name}`, or name a phase that is running."
                raise error("run", f"The phase `{phase.name}` is not running now.", None, hint)
            # Outside a game, as in an example, the value holds until the phase has next been run.
            depth = len(phases) - phases[::-1].index(phase) if phase in phases else 0
            hold = _Hold(phase, depth, store, key, self.get(store, key))
            self.write(store, key, value)
        self.spend(len(self.cells[HOLDS][0]) // 8)
        self.note(HOLDS, (*self.cells[HOLDS][0], hold))

    def leave(self, phase: Routine) -> None:
        phases, holds = self.cells[PHASES][0], list(self.cells[HOLDS][0])
        self.note(PHASES, phases[:-1])
        for index in reversed(range(len(holds))):
            hold = holds[index]
            if hold.phase is not phase or hold.depth not in (0, len(phases)):
                continue
            del holds[index]
            self.spend(len(holds) - index)
            # If a longer hold on the cell began later, it inherits the value to put back.
            for later, other in enumerate(holds[index:], index):
                if other.depth is not None and (other.store, other.key) == (hold.store, hold.key):
                    holds[later] = other._replace(value=hold.value)
                    break
            else:
                for live in self._live([hold]):
                    self.write(live.store, live.key, live.value)
        self.note(HOLDS, tuple(holds))

    def _live(self, holds: list[_Hold]) -> Iterator[_Hold]:
        return (hold for hold in holds if not hold.store.kind or self.exists(hold.key))


def is_same(old: Value, new: Value) -> bool:
    """Python goes through two tuples before it looks at their lengths, which is slow as a list grows."""
    return not (type(old) is type(new) is tuple and len(old) != len(new)) and bool(old == new)


def place_name(store: Store, key: str | None) -> str:
    """As the language writes it, given the printed key: turn, alpha.men, rp[red]."""
    if store.kind:
        return f"{key}.{store.name}"
    if key is None or not store.keys:
        return store.name
    return store.name + (key if len(store.keys) > 1 else f"[{key}]")
