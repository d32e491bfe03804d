"""Lays out the parts of a book as `runtime.parts` has them, each when something first names it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Protocol

from rulelang.areas import Area
from rulelang.compiled.charts import chart_record
from rulelang.compiled.columns import Column, column_for, room_for
from rulelang.compiled.image import Image, Word
from rulelang.compiled.runtime import maps
from rulelang.compiled.runtime import parts as r
from rulelang.compiled.runtime.words import ATOM
from rulelang.hexes import Grid, Hex
from rulelang.interpreter import Code
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.operations import ON_VALUES
from rulelang.play.paired import Sites, shared_name
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.program.declarations import (
    Action,
    Clause,
    Function,
    Hide,
    Pick,
    Question,
    Routine,
    Store,
    Watch,
)
from rulelang.program.operations import Op
from rulelang.values import Shape, Thing, Value

# For trained bots: the functions that score each action and question, each with the place of its weight.
Terms = Mapping[Action | Question, Sequence[tuple[Function, int]]]


class Callees(Protocol):
    """Gives places in the module's table of functions."""

    def function_place(self, function: Function, mode: Mode) -> int: ...

    def first_block(self, routine: Routine) -> int: ...


class Parts(Image):
    def __init__(
        self, runtime: Image, code: Code, callees: Callees, sites: Sites | None, mode: Mode, terms: Terms
    ) -> None:
        """`mode` is that of the routines."""
        super().__init__(runtime.sources, runtime, sites.aliases if sites else {})
        self.code, self.program, self.callees, self.sites, self.mode = (
            code,
            code.program,
            callees,
            sites,
            mode,
        )
        self.terms = terms
        # The address of the counts of `Habits`.
        self.habits_at = self.reserve(len(code.program.actions) + 2 * len(code.sides))
        self.columns: dict[Store, Column] = {store: column_for(store, self) for store in code.program.stores}
        # The address of the count of each kind's things, and of each field's index.
        self.counts = {kind: self.reserve(1) for kind in code.program.kinds.values()}
        self.indexes: dict[Store, int] = {}
        # The address of the slot for each set of stores, and of the word for each thing that can run.
        self.slots: dict[frozenset[Store], int] = {}
        self.notes: dict[Hashable, int] = {}
        self._memories = maps.FIRST_FREE_NUMBER
        self._families: dict[t.Kind, int] = {}
        self._legalities: dict[Action, tuple[int, set[Mode]]] = {}
        results = (symbol for symbol in code.program.symbols.values() if isinstance(symbol, t.Variants))
        self.cases = {case.shape: case for result in results for case in result.cases.values()}

    def note(self, subject: Hashable) -> int:
        if subject not in self.notes:
            self.notes[subject] = self.reserve(1)
        return self.notes[subject]

    def slot(self, reads: Iterable[Store]) -> int:
        stores = frozenset(store for store in reads if not store.is_fixed)
        if stores not in self.slots:
            self.slots[stores] = self.reserve(1)
        return self.slots[stores]

    def new_number(self) -> int:
        """It tells one function's results from another's."""
        self._memories += 1
        return self._memories

    def memory(self, subject: object) -> Word:
        """For something that the interpreter has a memory for."""
        return Word(self.new_number() << 32 | self.slot(self.code.memory.reads[subject]))

    def index(self, field: Store) -> int:
        """Before its first place are one for none, and the epoch at which it was last paid for."""
        if field not in self.indexes:
            self.indexes[field] = self.reserve(2 + room_for(t.required(field.type or t.UNKNOWN))) + 16
        return self.indexes[field]

    def laid_out(self, value: Value) -> int:
        if isinstance(value, Thing):
            return self.first_thing(self.program.kinds[value.kind]) + value.index
        makers: dict[type, Callable[[Value], object]] = {
            t.Kind: self._kind,
            Store: self._store,
            Shape: self._shape,
            Action: self._action,
            Routine: self._routine,
            Question: self._question,
            Watch: self._watch,
            Hide: lambda x: r.Hide(self._plain(x.viewers), x.is_keyed, self.note(x.viewers.origin)),
            Pick: lambda x: r.Pick(x.is_group, x.clause),
            Clause: lambda x: r.Clause(x.name, x.operator, self.note(x.origin)),
            Chart: lambda x: chart_record(x, self.note),
        }
        if make := makers.get(type(value)):
            return self.record(make(value), value)
        return super().laid_out(value)

    def first_thing(self, kind: t.Kind) -> int:
        if kind not in self._families:
            things = kind.things[: kind.roster_size]
            names, lots = [thing.name for thing in things], [self.lot(thing) for thing in things]
            alive_at = self.columns[kind.alive].base if kind.is_deleted else 0
            family = r.Family(0, names, lots, kind.name, self._name(kind.name), alive_at)
            address = self._families[kind] = self.record(family, kind)
            self.set_field(address, "hides", kind.hides)
            if kind is self.program.map:
                self.set_field(address, "places", _places(things))
                self.set_field(address, "grid", kind.grid and _grid(kind.grid))
        return ATOM | self._families[kind] << 32

    def _name(self, name: str) -> Word:
        return Word(shared_name(name, self.aliases))

    def _plain(self, function: Function) -> int:
        return self.callees.function_place(function, Mode.PLAIN)

    def _veiled(self, tactics: list[Function]) -> list[int]:
        return [self.callees.function_place(tactic, Mode.VEILED) for tactic in tactics]

    def _kind(self, kind: t.Kind) -> r.Kind:
        holders = [
            store for store, kinds in self.code.deletable_in.items() if kind in kinds and not store.keys
        ]
        fields, first = list(kind.fields.values()), Word(self.first_thing(kind))
        return r.Kind(first, kind.living, kind.alive, fields, self.counts[kind], room_for(kind), holders)

    def _store(self, store: Store) -> r.Store:
        column, default = self.columns[store], self.code.defaults[store.index]
        is_reset = not store.kind and any(store in routine.resets for routine in self.program.routines)
        keys = list(store.roster if column.keys is None else column.keys) if is_reset else []
        return r.Store(
            index=store.index,
            base=column.base,
            is_sparse=column.keys is None,
            strides=column.strides,
            default=default,
            kind=store.kind,
            key_count=len(store.keys),
            is_mutual=store.is_mutual,
            drops_deleted=store in self.code.deletable_in,
            hides=store.hides,
            reset_keys=keys,
            starts=[store.roster.get(key, default) if store.keys else default for key in keys],
        )

    def _shape(self, shape: Shape) -> r.Shape:
        types, form = [field.type for field in self.cases[shape].fields], shape.form
        if form is None:
            labels = [f"{', ' if place else '('}{name} = " for place, name in enumerate(shape.fields)]
            pieces = (piece for place, label in enumerate(labels) for piece in (label, place))
            form = (shape.name, *pieces, ")" if labels else "")
        optionals = [isinstance(type, t.Maybe) for type in types]
        return r.Shape(shape.fields, form, [*map(is_truth, types)], optionals, self._name(shape.name))

    def option_type(self, type: t.Type) -> r.OptionType:
        is_deleted = isinstance(type, t.Kind) and type.is_deleted
        alive_at = self.columns[type.alive].base if isinstance(type, t.Kind) and is_deleted else 0
        return r.OptionType(alive_at, t.may_print_alike(type), is_truth(type))

    def _action(self, action: Action) -> r.Action:
        tactics = [self._veiled(tactics) for tactics in action.tactics]
        scoring = tactics, action.scored_arguments, self.memory((action, Mode.VEILED))
        legalities = Word(self.legalities(action, Mode.PLAIN, self.mode))
        picks, routine, side_clause = action.picks, action.routine, action.side_clause
        return r.Action(
            action.side,
            action.is_for_humans,
            picks,
            routine,
            side_clause,
            legalities,
            scoring,
            self.lot(action),
            self._action_terms(action) if self.terms else None,
            self.habits_at + 8 * self.program.actions.index(action),
        )

    def _terms(self, subject: Action | Question, arguments: int | None = None) -> list[tuple[int, int]]:
        return [
            (self.callees.function_place(function, Mode.VEILED), place)
            for function, place in self.terms.get(subject, ())
            if arguments in (None, len(function.params))
        ]

    def _action_terms(self, action: Action) -> object:
        levels = [self._terms(action, picks + 1) for picks in range(len(action.picks) + 1)]
        return levels, Word(self.new_number() << 32 | self.slot(self.program.stores))

    def legalities(self, action: Action, *modes: Mode) -> int:
        """The address of an action's `Legality` in each mode, which is there at least for these."""
        if action not in self._legalities:
            self._legalities[action] = self.reserve(len(Mode)), set()
        address, made = self._legalities[action]
        for mode in (mode for mode in modes if mode not in made):
            made.add(mode)
            lists = [self.callees.function_place(pick.options, mode) for pick in action.picks]
            tests = [test and self.callees.function_place(test, mode) for test in action.prohibitions]
            is_remembered = mode is Mode.PLAIN and (action, mode) in self.code.memory.slots
            legality = lists, tests, self.memory((action, mode)) if is_remembered else None
            self.fill(address + 8 * self.word(mode), [legality])
        return address

    def _routine(self, routine: Routine) -> r.Routine:
        params = [None] * len(routine.params)
        return r.Routine(self.callees.first_block(routine), params, routine.actions, routine.resets)

    def _question(self, question: Question) -> r.Question:
        site = Word((self.sites and self.sites.places.get(question.span)) or 0)
        option, tactics = self.option_type(question.option), self._veiled(question.tactics)
        return r.Question(option, tactics, self.note(question.origin), site, self._terms(question))

    def _watch(self, watch: Watch) -> r.Watch:
        return r.Watch(watch.latch, watch.guard, self.callees.function_place(watch.holding, self.mode))

    def finish(self) -> None:
        """Call this once all the code has been written, and so has asked for its slots and indexes."""
        for store in self.program.stores:
            address = self.word(store)
            self.set_field(address, "readers", [slot for reads, slot in self.slots.items() if store in reads])
            self.set_field(address, "index_at", self.indexes.get(store, 0))
        for kind in self.program.kinds.values():
            self.set_field(
                self.word(kind.living), "indexed_fields", [x for x in self.indexes if x.kind is kind]
            )
            keyed = [at for x, at in self.indexes.items() if t.required(x.type or t.UNKNOWN) is kind]
            self.set_field(self.word(kind), "indexes", keyed)


def is_truth(type: t.Type | None) -> bool:
    """Whether the words 0 and 1 in a value of this type are false and true."""
    return t.core(type or t.UNKNOWN) is t.BOOL


def _places(things: list[Thing]) -> list[maps.Place]:
    ranks = {thing: rank for rank, thing in enumerate(ON_VALUES[Op.SORT](tuple(things)))}
    hexes = (x for x in things if isinstance(x, Hex))
    areas = [maps.Place(x.near, rank=ranks[x]) for x in things if isinstance(x, Area)]
    return areas or [maps.Place(x.near, x.on_map, x.column, x.row, x.file, x.slant, ranks[x]) for x in hexes]


def _grid(grid: Grid) -> maps.Grid:
    by_file: dict[int, dict[int, Hex]] = {}
    for hex in grid.hexes:
        by_file.setdefault(hex.file, {})[hex.slant] = hex
    files = []
    for file in range(first := min(by_file, default=0), max(by_file, default=0) + 1):
        hexes = by_file.get(file, {})
        slants = range(min(hexes, default=0), max(hexes, default=0) + 1)
        files.append((slants.start, [hexes.get(slant) for slant in slants]))
    return maps.Grid(
        grid.hexes, first, files, list(grid.stagger.sides.values()), -1 if grid.stagger.in_rows else 1
    )
