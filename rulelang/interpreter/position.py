"""The state of a game.

`cells` has one column for each store: a list by thing for a field, a dict for a keyed variable and
a list of one for a plain variable. Every value is immutable, so a copy is one shallow copy of each
column that can change.
After the columns come the remembered results of functions, and last the position itself, so that
compiled code needs only the one argument.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from rulelang import limits
from rulelang.citations import Origin
from rulelang.diagnostics import RulesError, Span, error
from rulelang.interpreter.memory import Compiled, Memory, Mode
from rulelang.lower.blocks import BlockId
from rulelang.program import Program, ir, prices
from rulelang.program import types as t
from rulelang.program.declarations import HOLDS, PHASES, SECRECY, Function, Routine, Store
from rulelang.values import Compound, Member, Thing, Value

Cells = list[Any]


def full_tank() -> int:
    return limits.STEPS * prices.STEP


class Rules(Protocol):
    """What a game in progress needs of its `Code`."""

    program: Program
    memory: Memory
    # The indexes of the columns that a copy cannot share.
    changing: list[int]
    # The starting value of each store.
    defaults: list[Value]
    # The stores whose lists and optionals may have to drop a deleted thing, and of which kinds.
    deletable_in: dict[Store, set[t.Kind]]
    # Of the latest deep values, by id. Each is kept beside its size, so that its id stays its own.
    sizes: dict[int, tuple[int, Value]]

    @property
    def start(self) -> Position: ...

    @property
    def has_started(self) -> bool:
        """Whether the defaults have all been worked out."""

    def function(self, function: Function, mode: Mode) -> Compiled:
        """Call it with a position's cells, then its arguments."""

    def folded(self, function: Function) -> ir.Const | None:
        """The value of a constant that is the same all game, if it can be worked out now."""

    def entry(self, routine: Routine) -> BlockId:
        """Its first block."""

    def locate(self, failure: RulesError | RecursionError, otherwise: Span | None) -> RulesError: ...


class Watcher(Protocol):
    """What untraced code needs of a `Tracer`."""

    def ran(self, origin: Origin) -> None: ...


class _SecretChange(NamedTuple):
    side: Member
    store: Store
    key: Value
    old: Value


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
    def __init__(self, code: Rules, cells: Cells) -> None:
        """Takes over the cells, and puts itself in the last."""
        self.code, self.cells = code, cells
        cells[-1] = self
        # The slots whose memories a write may outdate.
        self.filled: set[int] = set()
        self.tracer: Watcher | None = None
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
        self.fuel = full_tank()
        # How many calls of routines, dice and changes there have been.
        self.effects = 0
        # Of recursive defs.
        self.depth = 0
        # Inside `secretly`: the last side to decide, and each change since the first decision.
        self.secret_actor: Member | None = None
        self.secret_changes: tuple[_SecretChange, ...] = ()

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
        other.secret_actor, other.secret_changes, other.firings = (
            self.secret_actor,
            self.secret_changes,
            self.firings,
        )
        other.effects = self.effects
        other.said = None if self.said is None else list(self.said)
        other.journal = None if self.journal is None else list(self.journal)
        return other

    def afresh(self) -> Position:
        """A copy to ask questions of, which costs the game none of its steps."""
        other = self.copy()
        other.refuel()
        return other

    def refuel(self) -> None:
        self.fuel = full_tank()

    def take_over(self, other: Position) -> None:
        """Its state, but for the phases and `secretly` blocks that are running here."""
        for index in (index for index in self.code.changing if index not in (PHASES, SECRECY)):
            self.cells[index] = other.cells[index].copy()
        self.forget_all()
        self.is_settled = False

    @property
    def columns(self) -> Cells:
        return self.cells[: len(self.code.program.stores)]

    def as_known_to(self, side: Member) -> Position:
        """Without what other sides have done in a `secretly` block that is still open."""
        if all(change.side is side for change in self.secret_changes):
            return self
        self.fuel -= prices.STEP * len(self.secret_changes)
        known = self.copy()
        known.secret_actor = None
        for change in reversed(self.secret_changes):
            if change.side is not side:
                known.put(change.store, change.key, change.old)
        return known

    def secretly_changed_by(self, store: Store, key: Value) -> set[Member]:
        """The sides that have changed a cell in a `secretly` block that is still open."""
        return {x.side for x in self.secret_changes if x.store is store and x.key == key}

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
            return self.without_deleted(value, store.type) if store in self.code.deletable_in else value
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
        if self.secret_actor:
            self.fuel -= int(len(self.secret_changes) * prices.ITEM_COPIED)
            self.secret_changes += (_SecretChange(self.secret_actor, store, key, old),)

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
        if store in self.code.deletable_in:
            value = self.without_deleted(value, store.type)
        if store.is_mutual:
            old = self.get(store, key)
            for other in dict.fromkeys(old + value):
                links = self.get(store, other)
                self.spend(prices.STEP + int((len(links) + len(value)) * prices.ITEM_COMPARED))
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
                self.fuel -= prices.ITEM_REBUILT * len(value)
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
        self.spend(int(len(self.living(kind)) * prices.ITEM_COMPARED))  # The list of the living is made anew.
        thing = kind.thing(len(alive))
        alive.append(True)
        for store in kind.fields.values():
            self.cells[store.index].append(() if store.is_mutual else self.code.defaults[store.index])
        if self.journal is not None:
            self.journal += [(store, thing) for store in (kind.alive, *kind.fields.values())]
        self.put(kind.living, None, (*self.living(kind), thing))
        for store in kind.fields.values():
            value = values[store] if store in values else self.get(store, model or thing)
            if store.is_mutual or store in self.code.deletable_in:
                self.write(store, thing, value)
            else:
                self.cells[store.index][thing.index] = value
            self.forget(store.index)  # A copy that shares a memory may give this thing other values.
        self.forget(kind.alive.index)
        return thing

    def delete(self, kind: t.Kind, thing: Thing) -> None:
        if not self.exists(thing):
            raise error("run", f"{thing} has already been deleted.", None, "Test it with `exists` first.")
        self.spend(len(self.living(kind)) * prices.ITEM_VISITED)
        self.put(kind.alive, thing, False)
        self.put(kind.living, None, tuple(other for other in self.living(kind) if other is not thing))
        for store in (store for store, kinds in self.code.deletable_in.items() if kind in kinds):
            # A keyed variable drops it as it is read, since it may be in the default.
            for key in () if store.keys else self.keys_of(store):
                self.spend(prices.ITEM_VISITED)
                if value := self.get(store, key):
                    self.put(store, key, self.without_deleted(value, store.type))

    def say(self, pieces: tuple[Value, ...]) -> None:
        if self.said is not None:
            self.said.append(pieces)

    def keep_secrets(self, change: int) -> None:
        self.note(SECRECY, self.cells[SECRECY][0] + change)
        if not self.cells[SECRECY][0]:
            self.secret_actor, self.secret_changes = None, ()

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
            self.spend(int(len(column) * prices.ITEM_SCANNED))
            if store.kind and column.count(default) == len(column):
                continue
            self.spend(prices.STEP * len(column))
            starts = store.roster if store.keys else {}
            for key in (*self.keys_of(store), *starts):
                if self.get(store, key) != (start := starts.get(key, default)):
                    self.write(store, key, start)
        holds = self.cells[HOLDS][0]
        self.fuel -= len(holds) * prices.ITEM_VISITED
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
        self.spend(int(len(self.cells[HOLDS][0]) * prices.ITEM_COPIED))
        self.note(HOLDS, (*self.cells[HOLDS][0], hold))

    def promise(self, phase: Routine, is_next: bool, store: Store, key: Value, value: Value) -> None:
        """The cell is to get the value during the next such phase, or else when that phase next ends."""
        self.note(HOLDS, (*self.cells[HOLDS][0], _Hold(phase, None if is_next else 0, store, key, value)))

    def leave(self, phase: Routine) -> None:
        phases, holds = self.cells[PHASES][0], list(self.cells[HOLDS][0])
        self.note(PHASES, phases[:-1])
        for index in reversed(range(len(holds))):
            hold = holds[index]
            if hold.phase is not phase or hold.depth not in (0, len(phases)):
                continue
            del holds[index]
            self.spend((len(holds) - index) * prices.ITEM_VISITED)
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


def too_deep() -> RulesError:
    message = f"Calls are nested more than {limits.CALL_DEPTH:,} deep."
    return error("limit", message, None, "Look for a procedure, def or trigger that keeps calling itself.")


def is_same(old: Value, new: Value) -> bool:
    """Python goes through two tuples before it looks at their lengths, which is slow as a list grows."""
    return not (type(old) is type(new) is tuple and len(old) != len(new)) and bool(old == new)
