"""Writes a position as text: what differs from the rosters, as everyone or as one side sees it.

The book's procedures for placing do most of the bookkeeping, so the text is first tried with places
alone. It is read back, and whatever then differs is added, until nothing does.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from rulelang.check.layouts import read_layout
from rulelang.citations import natural
from rulelang.diagnostics import RulesError, Source, Span
from rulelang.interpreter.arranging import rearranged
from rulelang.interpreter.code import Code
from rulelang.interpreter.position import Position
from rulelang.interpreter.trace.audience import Audience
from rulelang.play.schedule import Schedule
from rulelang.program import types as t
from rulelang.program.declarations import HOLDS, PHASES, Store
from rulelang.program.layout import Cell, Others, Stage, place_field, turn_counter
from rulelang.spelling import padded
from rulelang.syntax.positions import FORMAT, UNTOLD
from rulelang.values import Compound, Member, Thing, Value, things_in

# If a hidden variable could have more keys than this, it is hidden whole.
_MOST_KEYS = 2_000
_MOST_TRIES = 4
_TRIGGER = re.compile(r"(fired|holds)\((\w+)\)")


class Moment(NamedTuple):
    """A position, and where its game stands."""

    position: Position
    stages: Sequence[Stage] = ()
    side: Member | None = None


def stages_running(position: Position) -> list[Stage]:
    return [Stage(phase) for phase in position.cells[PHASES][0]]


def position_text(
    code: Code, moment: Moment, audience: Audience | None = None, viewer: Member | None = None
) -> str:
    """For a `viewer`, give the audience that knows its handles. The text then rests only on what it sees."""
    position = moment.position.as_known_to(viewer).afresh() if viewer else moment.position.afresh()
    audience = audience.looking_at(position) if audience else Audience(position, (), 0)
    writer = _Writer(code, moment._replace(position=position), audience, viewer)
    if not viewer:
        with suppress(RulesError):
            if text := writer.with_placing():
                return text
    return writer.text(writer.differing_from(code.start), uses_placing=False)


class _Writer:
    def __init__(self, code: Code, moment: Moment, audience: Audience, viewer: Member | None) -> None:
        self.code, self.program, self.moment, self.position = code, code.program, moment, moment.position
        self.audience, self.viewer = audience, viewer
        self.places = {
            store for kind in self.program.kinds.values() if (store := place_field(self.program, kind))
        }

    def with_placing(self) -> str | None:
        """None if the book's procedures do something that no line can undo."""
        differing = self.differing_from(self.code.start)
        cells = {
            cell
            for cell in differing
            if cell[0] in self.places or cell[0].is_internal or self.is_needed(cell)
        }
        if not (self.program.placing or self.program.removing):
            cells = differing
        for _ in range(_MOST_TRIES):
            text = self.text(cells, uses_placing=True)
            layout = read_layout(self.program, text, Span(Source("", text), 1, 1))
            found = rearranged(self.code, self.code.start, layout)
            kinds = self.program.kinds.values()
            if any(found.living(kind) != self.position.living(kind) for kind in kinds):
                return None
            if not (wrong := self.differing_from(found)):
                return text if len(found.cells[HOLDS][0]) == len(layout.temporaries) else None
            cells |= wrong
        return None

    def is_needed(self, cell: Cell) -> bool:
        """A new piece cannot be made without it."""
        store, key = cell
        return bool(store.kind and key.index >= store.kind.roster_size and not store.default)

    # What to write

    def differing_from(self, other: Position) -> set[Cell]:
        """With every cell that the viewer cannot see, and every one of a thing that it cannot name."""
        found: set[Cell] = set()
        for store in self.stores():
            for key in self.keys_of(store, other):
                if self.is_hidden(store, key) or any(map(self.is_anonymous, things_in(key))):
                    found.add((store, key))
                    continue
                value = self.position.get(store, key)
                if store.kind and not other.has(store.kind, key):
                    has_default = store.default or isinstance(store.type, t.ListOf | t.Maybe)
                    is_usual = has_default and value == self.code.defaults[store.index]
                else:
                    is_usual = value == other.get(store, key)
                if not is_usual or any(map(self.is_anonymous, things_in(value))):
                    found.add((store, key))
        return found

    def stores(self) -> Iterator[Store]:
        for store in self.program.stores:
            is_record = store in self.program.records or _TRIGGER.fullmatch(store.name)
            if (store.is_internal and not is_record) or (self.viewer and store.name.startswith("holds(")):
                continue
            if (
                not store.is_fixed
                or not store.kind
                or (self.viewer and (store.hides or store.kind.hides or t.kinds_in(store.type or t.TEXT)))
            ):
                yield store

    def keys_of(self, store: Store, other: Position) -> list[Value]:
        if not store.keys:
            return self.position.keys_of(store)
        is_veiled = self.viewer and store.hides
        if is_veiled and not store.is_internal:
            return self.every_key(store) or [None]
        keys = dict.fromkeys([*self.position.keys_of(store), *other.keys_of(store)])
        living = [key for key in keys if all(self.is_there(x) for x in things_in(key))]
        return [key for key in living if not (is_veiled and self.is_hidden(store, key))]

    def is_there(self, thing: Thing) -> bool:
        return self.position.has(self.program.kinds[thing.kind], thing) and self.position.exists(thing)

    def every_key(self, store: Store) -> list[Value]:
        """Which keys have a value is as secret as the values. Empty if they cannot be listed."""
        lists: list[Sequence[Value]] = []
        count = 1
        for type in store.keys:
            members = [*type.members.values()] if isinstance(type, t.Enum) else []
            lists.append(self.position.living(type) if isinstance(type, t.Kind) else members)
            count *= len(lists[-1])
        return [key if key[1:] else key[0] for key in product(*lists)] if count <= _MOST_KEYS else []

    def is_hidden(self, store: Store, key: Value) -> bool:
        is_whole = bool(self.viewer and store.hides and store.keys and key is None)
        return is_whole or self.audience.is_hidden(store, key, self.viewer)

    def is_anonymous(self, thing: Thing) -> bool:
        return self.audience.is_anonymous(thing, self.viewer)

    # How to write it

    def value(self, value: Value, is_inner: bool = False) -> str:
        match value:
            case bool():
                return "yes" if value else "no"
            case str():
                return json.dumps(value).replace("|", "\\u007c").replace("  ", " \\u0020")
            case Thing():
                return self.audience.name(value, self.viewer)
            case Member():
                return value.name if re.fullmatch(r"[\w:.+/-]+", value.name) else json.dumps(value.name)
            case Compound(shape, parts):
                fields = (
                    f"{name} = {self.value(x, True)}" for name, x in zip(shape.fields, parts, strict=True)
                )
                return f"{shape.name}({', '.join(fields)})" if parts else shape.name
            case tuple():
                items = [self.value(x, True) for x in self.audience.without_order(value, self.viewer)]
                is_bare = not is_inner and items and items != ["none"] and not items[0].startswith("[")
                return ", ".join(items) if is_bare else f"[{', '.join(items)}]"
        return "none" if value is None else str(value)

    def cell(self, store: Store, key: Value) -> str:
        """A thing that has gone has no row, so if it had no name, there is nothing to call it by."""
        if self.is_hidden(store, key):
            return UNTOLD
        value = self.position.get(store, key)
        is_nameless = any(self.is_anonymous(x) and not self.is_there(x) for x in things_in(value))
        return UNTOLD if is_nameless else self.value(value)

    def cell_name(self, store: Store, key: Value) -> str:
        if len(store.keys) > 1 and key:
            return f"{store.name}[{', '.join(self.value(x, True) for x in key)}]"
        return store.cell_name(None if key is None else self.value(key, True))

    def text(self, cells: set[Cell], uses_placing: bool) -> str:
        by_store: dict[Store, list[Value]] = {store: [] for store in self.program.stores}
        for store, key in cells:
            by_store[store].append(key)
        turn = turn_counter(self.program)
        variables = [
            f"{name} = {self.cell(store, key)}"
            for store, keys in by_store.items()
            if not (store.kind or store.is_internal or store is turn)
            for name, key in sorted(
                ((self.cell_name(store, x), x) for x in keys), key=lambda x: natural(x[0])
            )
        ]
        records = [
            line
            for store, keys in by_store.items()
            if store.is_internal
            for line in self.records(store, keys)
        ]
        parts = [
            list(self.heading(uses_placing)),
            variables,
            *(self.grid(kind, by_store) for kind in self.program.kinds.values()),
            [*self.gone(), *records, *self.temporaries()],
        ]
        return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"

    def heading(self, uses_placing: bool) -> Iterator[str]:
        yield f"format: {FORMAT}"
        if turn := turn_counter(self.program):
            yield f"turn: {self.cell(turn, None)}"
        stages, side = self.moment.stages[1:] or self.moment.stages, self.moment.side
        if stages:
            # A side is told whose phase it is, but the rest may be secret.
            told = [
                [y for y in (x.side, *(() if self.viewer else x.values)) if y is not None] for x in stages
            ]
            is_plain = all(y is side for x in told for y in x) and Schedule(self.program).has_one_way_to(
                stages[-1].phase
            )
            names = (
                x.phase.name + (f"({self.value(tuple(y))})" if y else "")
                for x, y in zip(stages, told, strict=True)
            )
            yield f"phase: {stages[-1].phase.name if is_plain else ' > '.join(names)}"
        if side:
            yield f"side: {side}"
        yield f"others: {Others.ROSTERS.value}"
        if not uses_placing:
            yield "placing: no"

    def grid(self, kind: t.Kind, by_store: dict[Store, list[Value]]) -> list[str]:
        stores = sorted((x for x in kind.fields.values() if by_store[x]), key=lambda x: x not in self.places)
        keys = {store: set(by_store[store]) for store in stores}
        living = self.audience.without_order(self.position.living(kind), self.viewer)
        things = [
            x
            for x in living
            if x.index >= kind.roster_size or self.is_anonymous(x) or any(x in keys[s] for s in stores)
        ]
        rows = [[self.value(x), *(self.cell(s, x) if x in keys[s] else "" for s in stores)] for x in things]
        rows.insert(0, [kind.name, *(store.name for store in stores)])
        return [f"| {' | '.join(row)} |" for row in padded(rows)] if things else []

    def gone(self) -> Iterator[str]:
        rostered = [x for kind in self.program.kinds.values() for x in kind.things[: kind.roster_size]]
        if unknown := [x.name for x in rostered if self.is_anonymous(x)]:
            yield f"unidentified: {', '.join(unknown)}"
        # The latest to have been made says what the next will be called. A side may not know how many were.
        made = ((x, len(self.position.cells[x.alive.index])) for x in self.program.kinds.values())
        latest = [
            kind.thing(count - 1) for kind, count in made if count > kind.roster_size and not self.viewer
        ]
        if deleted := [
            x.name for x in rostered + latest if not (self.position.exists(x) or self.is_anonymous(x))
        ]:
            yield f"deleted: {', '.join(deleted)}"

    def records(self, store: Store, keys: list[Value]) -> list[str]:
        if trigger := _TRIGGER.fullmatch(store.name):
            held = self.position.get(store) if keys else ()
            items = [
                x for x in held if all(self.is_there(y) and not self.is_anonymous(y) for y in things_in(x))
            ]
            line = f"{'fired' if trigger[1] == 'fired' else 'noticed'}: {trigger[2]}"
            return (
                [] if not items else [line] if items == [None] else [f"{line} for {self.value(tuple(items))}"]
            )
        lines = []
        for key in (key for key in keys if self.position.get(store, key)):
            routine, places = self.program.records[store]
            values = zip(places, key if places[1:] else [key], strict=False)
            given = ", ".join(f"{routine.params[place].name} = {self.value(x, True)}" for place, x in values)
            lines.append(
                f"done: {routine.name}{f'({given})' if given else ''}{store.name.partition(' done')[2]}"
            )
        return sorted(lines, key=natural)

    def temporaries(self) -> Iterator[str]:
        for hold in self.position.cells[HOLDS][0]:
            things = [*things_in(hold.key), *things_in(hold.value)]
            is_known = not (self.viewer and hold.store.hides) and not any(map(self.is_anonymous, things))
            if is_known and all(map(self.is_there, things)):
                when = "during next" if hold.depth is None else "after this"
                name = self.cell_name(hold.store, hold.key)
                yield f"{when} {hold.phase.name}: {name} = {self.value(hold.value)}"
