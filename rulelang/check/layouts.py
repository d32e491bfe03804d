"""Reads the text of a position against a book."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from attrs import evolve

from rulelang.check.layout_values import Finder, Lacking, ValueReader, arguments_in, call_in, lacking
from rulelang.diagnostics import RulesError, Span, error, listing
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.program.declarations import Action, Routine, Store
from rulelang.program.layout import UNTOLD, Cell, Layout, Others, Stage, Temporary, place_field, turn_counter
from rulelang.spelling import folded
from rulelang.syntax import positions
from rulelang.syntax.positions import Line, Row, entries_of, items_in, line_of
from rulelang.values import Thing, Value

_PLACE_HEADINGS = ("at", "place")
_TEMPORARY = re.compile(r"(after this|during next) (.+)")
_KEYED = re.compile(r"([^\[]+?) ?\[(.+)\]")


def read_layout(
    program: Program,
    text: str,
    start: Span,
    finder: Finder | None = None,
    handles: Mapping[Thing, str] = {},
    is_lenient: bool = False,
) -> Layout:
    """If it `is_lenient`, it leaves out whatever names something that the book lacks. Raises RulesError."""
    reader = _Reader(program, Layout(start), ValueReader(program, finder, handles), is_lenient)
    entries = list(entries_of(text, start))
    reader.deal_handles(entries)
    for entry in entries:
        with reader.reading(entry.span):
            if isinstance(entry, Row):
                reader.row(entry)
            else:
                reader.line(entry)
    return reader.layout


def make_room_for(program: Program, layout: Layout) -> bool:
    """A position may change what the book itself never does. If this says that it does, the program's
    effects must be worked out again before it is run."""
    before = [store.changes for store in program.stores], _made_and_deleted(program)
    kinds = program.kinds
    stores = [store for store, _ in layout.cells] + [x.store for x in layout.temporaries] + layout.untold
    stores += [store for x in layout.places if (store := place_field(program, kinds[x.kind]))]
    for store in stores:
        store.changes = True
    for kind in (kinds[x.kind] for x in layout.rows if x.index >= kinds[x.kind].roster_size):
        kind.is_created = kind.is_deleted = kind.living.changes = kind.alive.changes = True
    leaving = [kinds[x.kind] for x, (place, _) in layout.places.items() if place is None]
    leaving += pieces_of(program) if layout.others is Others.ABSENT else []
    doomed = [
        kind for kind in leaving if kind not in program.removing and not may_be_off_the_map(program, kind)
    ]
    for kind in (*doomed, *(kinds[x.kind] for x in layout.deleted)):
        kind.is_deleted = kind.living.changes = kind.alive.changes = True
    return before != ([store.changes for store in program.stores], _made_and_deleted(program))


def _made_and_deleted(program: Program) -> list[tuple[bool, bool]]:
    return [(kind.is_created, kind.is_deleted) for kind in program.kinds.values()]


def pieces_of(program: Program) -> list[t.Kind]:
    """The kinds whose things can be absent."""
    places = {kind: place_field(program, kind) for kind in program.kinds.values()}
    return [
        kind
        for kind, place in places.items()
        if kind in program.removing or (place and (place.changes or place.name == "at"))
    ]


def may_be_off_the_map(program: Program, kind: t.Kind) -> bool:
    place = place_field(program, kind)
    return bool(place and isinstance(place.type, t.Maybe))


class _Reader:
    def __init__(self, program: Program, layout: Layout, values: ValueReader, is_lenient: bool) -> None:
        self.program, self.layout, self.values, self.is_lenient = program, layout, values, is_lenient
        self.kinds = list(program.kinds.values())
        self.variables = {name: x for name, x in program.symbols.items() if isinstance(x, Store)}
        self.settings: dict[str, Callable[[str], None]] = {
            "format": self.format,
            "turn": self.turn,
            "phase": self.phase,
            "side": self.side,
            "others": self.others,
            "placing": self.placing,
            "deleted": self.deleted,
            "unidentified": lambda _: None,
            "done": self.done,
            "fired": lambda text: self.trigger(text, "fired"),
            "noticed": lambda text: self.trigger(text, "holds"),
        }
        self._given: dict[object, Span] = {}

    @contextmanager
    def reading(self, span: Span) -> Iterator[None]:
        self.span = span
        try:
            yield
        except RulesError as failure:
            if not (self.is_lenient and isinstance(failure, Lacking)):
                raise RulesError(*(evolve(d, span=d.span or span) for d in failure.diagnostics)) from None
            self.layout.left_out.append(span)

    def once(self, subject: object, name: str) -> None:
        if (first := self._given.get(subject)) is not None:
            raise error(
                "position", f"`{name}` is given twice.", None, f"It is on line {first.line} too. Keep one."
            )
        self._given[subject] = self.span

    def routines(self, *sorts: str) -> dict[str, Routine]:
        found = {name: x.routine if isinstance(x, Action) else x for name, x in self.program.symbols.items()}
        return {name: x for name, x in found.items() if isinstance(x, Routine) and x.sort in sorts}

    # Pieces

    def deal_handles(self, entries: list[Line | Row]) -> None:
        """Each takes one of the roster's `unidentified` things, or else a number that nothing else has."""
        spare: list[Thing] = []
        made = {kind: kind.roster_size for kind in self.kinds}
        for entry in entries:
            with self.reading(entry.span):
                if isinstance(entry, Row) and (kind := self.values.kind_of(entry.piece, "#")):
                    made[kind] = max(made[kind], self.values.thing(entry.piece, [kind]).index + 1)
                elif isinstance(entry, Line) and folded(entry.name) == "unidentified":
                    spare += [self.values.thing(name, self.kinds) for name in items_in(entry.value)]
        for row in (entry for entry in entries if isinstance(entry, Row)):
            with self.reading(row.span):
                if (kind := self.values.kind_of(row.piece, "?")) and folded(
                    row.piece
                ) not in self.values.handles:
                    if thing := next((x for x in spare if x.kind == kind.name), None):
                        spare.remove(thing)
                    else:
                        thing, made[kind] = kind.thing(made[kind]), made[kind] + 1
                    self.values.handles[folded(row.piece)], self.layout.handles[thing] = thing, row.piece
        self.layout.deleted += spare

    def row(self, row: Row) -> None:
        thing = self.values.thing(row.piece, self.kinds)
        kind = self.program.kinds[thing.kind]
        self.layout.rows.setdefault(thing, row.span)
        for heading, text in row.cells:
            with self.reading(row.span):
                store = place = place_field(self.program, kind)
                if not place or heading in kind.fields or folded(heading) not in _PLACE_HEADINGS:
                    store = self.field(kind, heading)
                assert store
                if store is place and text != positions.UNTOLD:
                    self.place(thing, text)
                else:
                    self.cell((store, thing), text)

    def field(self, kind: t.Kind, name: str) -> Store:
        store = self.values.named(name, kind.fields, f"field of `{kind}`", f"{kind}.")
        if store in kind.joined_by:
            hint = "Change the map with an erratum or a variant."
            raise error("position", f"`{store.name}` joins the map's areas, so it cannot change.", None, hint)
        return store

    def place(self, thing: Thing, text: str) -> None:
        store = place_field(self.program, self.program.kinds[thing.kind])
        if not (store and store.type):
            hint = f"To change a field, write `{thing}.FIELD = VALUE`."
            raise error(
                "position", f"`{thing}` has no place, since `{thing.kind}` has no field `at`.", None, hint
            )
        place = self.values.value(text, t.optional(store.type))
        self.once((store, thing), f"{thing}.{store.name}")
        self.layout.places[thing] = place, self.span

    def cell(self, cell: Cell, text: str) -> None:
        store, key = cell
        value = UNTOLD if text == positions.UNTOLD else self.values.value(text, store.type or t.UNKNOWN)
        self.once(cell, store.cell_name(str(key)))
        self.layout.cells[cell] = value

    def cell_called(self, name: str) -> Cell:
        """As the language writes it: alarm, points[red] or alpha.men."""
        keyed, (owner, _, field) = _KEYED.fullmatch(name), name.rpartition(".")
        if owner and not keyed:
            thing = self.values.thing(owner, self.kinds)
            return self.field(self.program.kinds[thing.kind], field), thing
        store = self.values.named(keyed[1] if keyed else name, self.variables, "variable")
        texts = items_in(keyed[2]) if keyed else []
        if len(texts) != len(store.keys):
            form = (
                f"{store.name}[{', '.join(str(key).upper() for key in store.keys)}]"
                if store.keys
                else store.name
            )
            raise error("position", f"These are not the keys of `{store.name}`.", None, f"Write `{form}`.")
        keys = tuple(self.values.value(text, type) for text, type in zip(texts, store.keys, strict=True))
        return store, keys[0] if len(keys) == 1 else keys or None

    # Lines

    def line(self, line: Line) -> None:
        name = folded(line.name)
        if name in self.settings and (line.sign == ":" or line.name not in self.program.symbols):
            if name in ("format", "phase", "side", "others", "placing"):
                self.once(name, name)
            self.settings[name](line.value)
        elif line.sign == ":" and (when := _TEMPORARY.fullmatch(name)):
            phase, inner = (
                self.values.named(when[2], self.routines("phase"), "phase"),
                line_of(line.value, line.span),
            )
            store, key = self.cell_called(inner.name)
            value = self.values.value(inner.value, store.type or t.UNKNOWN)
            self.layout.temporaries.append(Temporary(when[1] == "during next", phase, store, key, value))
        elif line.value == positions.UNTOLD and (whole := self.variables.get(line.name)) and whole.keys:
            self.layout.untold.append(whole)
        else:
            self.assignment(line)

    def assignment(self, line: Line) -> None:
        """Of a value to a cell, or of a place to a piece. A piece's printed name may have a dot in it."""
        try:
            cell = self.cell_called(line.name)
        except Lacking as no_cell:
            try:
                thing = self.values.thing(line.name, self.kinds)
            except Lacking:
                if "." in line.name or "[" in line.name:
                    raise no_cell from None
                ids = (x.name for kind in pieces_of(self.program) for x in kind.things[: kind.roster_size])
                known = dict.fromkeys([*ids, *self.variables, *self.settings])
                self.values.named(line.name, known, "piece or variable")
                raise
            self.place(thing, line.value)
        else:
            self.cell(cell, line.value)

    def format(self, text: str) -> None:
        if text != str(positions.FORMAT):
            message = f"This position has format {text}, and this rulelang reads {positions.FORMAT}."
            raise error(
                "position", message, None, "Upgrade rulelang." if text.isdigit() else "Write `format: 1`."
            )

    def turn(self, text: str) -> None:
        if not (store := turn_counter(self.program)):
            raise lacking(
                "This book does not count its turns.", "Leave this line out, or declare `var turn`."
            )
        self.cell((store, None), text)

    def phase(self, text: str) -> None:
        phases = self.routines("phase")
        for part in map(str.strip, text.split(">")):
            name, bracket, inside = part.removesuffix(")").rpartition("(")
            phase = self.values.named(name.strip() if bracket else part, phases, "phase")
            given = [self.argument(phase, x) for x in items_in(inside if bracket else "")]
            side = next((x for x in given if x in self.program.sides.members.values()), None)
            self.layout.stages.append(Stage(phase, side, tuple(x for x in given if x is not side)))

    def argument(self, phase: Routine, text: str) -> Value:
        failure: RulesError = error(
            "position", f"`{phase.name}` is not for `{text}`.", None, "Leave out the brackets."
        )
        for type in (t.required(x.type) for x in reversed(phase.params)):
            try:
                if isinstance(type, t.Enum | t.Whole):
                    return self.values.value(text, type)
            except RulesError as caught:
                failure = caught
        raise failure

    def side(self, text: str) -> None:
        self.layout.side = self.values.value(text, self.program.sides)

    def others(self, text: str) -> None:
        known = {others.value: others for others in Others}
        if folded(text) not in known:
            hint = f"They can be {listing((f'`{x}`' for x in known), 'or')}."
            raise error("position", f"The others cannot be `{text}`.", None, hint)
        self.layout.others = known[folded(text)]

    def placing(self, text: str) -> None:
        self.layout.uses_placing = self.values.value(text, t.BOOL)

    def deleted(self, text: str) -> None:
        for name in items_in(text):
            with self.reading(self.span):
                self.layout.deleted.append(
                    self.values.thing(name, [x for x in self.kinds if x is not self.program.map])
                )

    def done(self, text: str) -> None:
        """`march(horse) this player_turn` sets each record that the book keeps of that."""
        deed, this, when = text.rpartition(" this ")
        if not this:
            raise error(
                "position", "This does not say since when.", None, "Write `done: ACTION(PIECE) this PHASE`."
            )
        name, inside = call_in(deed)
        routine = self.values.named(name, self.routines("action", "procedure", "phase", "event"), "action")
        phase = self.values.named(when, self.routines("phase"), "phase")
        names = [param.name for param in routine.params]
        given = arguments_in(inside, names[1:] + names[:1] if routine.sort == "action" else names)
        for name in given:
            self.values.named(name, dict.fromkeys(names), f"parameter of `{routine.name}`")
        kept = {x: [names[i] for i in at] for x, (of, at) in self.program.records.items() if of is routine}
        fitting = [x for x, needed in kept.items() if x in phase.resets and set(needed) <= given.keys()]
        if not fitting:
            forms = (
                f"`{routine.name}({', '.join(f'{y} = ...' for y in kept[x])}){x.name.partition(' done')[2]}`"
                for x in kept
            )
            raise lacking(
                "No rule asks whether that has been done.",
                f"Rules ask about {listing(forms)}." if kept else "Leave this line out.",
            )
        for store in fitting:
            keys = tuple(
                self.values.value(given[x], type) for x, type in zip(kept[store], store.keys, strict=True)
            )
            self.layout.cells[store, keys[0] if len(keys) == 1 else keys or None] = True

    def trigger(self, text: str, record: str) -> None:
        """A `once` trigger has fired, or a `when` trigger has noticed that its condition holds."""
        name, _, items = text.partition(" for ")
        trigger = self.values.named(name, self.routines("trigger"), "trigger")
        store = next((x for x in self.program.stores if x.name == f"{record}({trigger.name})"), None)
        if not store:
            raise lacking(
                f"`{trigger.name}` has no `{'once' if record == 'fired' else 'when'}`.",
                "Leave this line out.",
            )
        values: Value = (
            self.values.value(items, t.ListOf(trigger.params[-1].type))
            if items and trigger.params
            else (None,)
        )
        self.layout.cells[store, None] = self.layout.cells.get((store, None), ()) + values
