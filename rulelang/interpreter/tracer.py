"""Watches traced code run: what happened, which rules it ran, and who may be told.

To keep a side's log clean, it is not enough to mask hidden cells: `let n = unit.men` and then
`say "{n}"` would tell. So while an expression is evaluated, `taint` gathers the hidden cells, dice
and decisions that go into it, and each local of a routine carries its own. A value is masked if
any of its taint is still hidden when it is shown.

A secret may also begin in the open, as in `plan = choose(...)`. Only the assignment shows that the
decision was secret, so a die or decision is a `Source` that can be hidden after the event.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable
from functools import partial

from attrs import evolve

from rulelang import limits
from rulelang.check import types as t
from rulelang.check.charts import Chart
from rulelang.check.program import SECRECY, Action, Clause, Function, Question, Routine, Store
from rulelang.citations import Mark, Origin
from rulelang.interpreter import runtime
from rulelang.interpreter.audience import Audience, Taint
from rulelang.interpreter.exposure import Exposure
from rulelang.interpreter.memory import Mode, fixed_value
from rulelang.interpreter.notes import Note, Piece, Sort, Source
from rulelang.interpreter.offers import Search
from rulelang.interpreter.position import STEP, Position, is_same, place_name
from rulelang.interpreter.requests import Decision, Ending
from rulelang.values import Member, Thing, Value, show, signed, things_in

CLEAN: Taint = frozenset()
# Notes take memory, so an endless loop must stop sooner when it is being logged.
PER_LINE = 5 * STEP
_LONGEST_FREE_PIECE = 100
_NOBODY: frozenset[Member] = frozenset()
Printer = Callable[[Value, Member | None], str]
_HEADINGS: dict[str, Sort] = {
    "phase": "phase", "action": "action", "procedure": "call", "event": "call", "trigger": "trigger",
}  # fmt: skip
_AMOUNTS = {"*": "*{}", "=": "= {}", "/down": "/{} round down", "/up": "/{} round up"}


class Tracer:
    def __init__(self, sides: Iterable[Member] = (), takes_notes: bool = True) -> None:
        """`sides` are those whose view will be asked for."""
        self.sides = tuple(sides)
        # Of the game. It deals out the handles of things that look alike.
        self.seed = 0
        self.notes: list[Note] = []
        # How many notes there have been. Between two requests, a reader may clear those it has read.
        self.lines = 0
        # By how many characters their values have run past the width of a log.
        self._overrun = 0
        # All that has run, in the order that it first did.
        self.origins: dict[Origin, None] = {}
        self.taint = CLEAN
        self.muted = int(not takes_notes)
        # Whether the rules that shape a decision's options count as having run.
        self.minds_options = True
        self.depth = 0
        # Where the notes start that no side may read: those of an open `secretly` block.
        self.sealed_from: int | None = None
        self._sealed: tuple[Source, ...] = ()
        # How many `unlogged` routines and functions, and how many comprehensions, are running.
        self.unlogged = self.surveys = 0
        # What the running comprehension has explained already, with its value and taint.
        self.surveyed: dict[object, tuple[Value, Taint]] = {}
        self._private: tuple[Member, ...] = ()
        self._passed: tuple[Taint, ...] = ()
        # For each routine that is waiting inside an `if` or a loop, what went into those.
        self._waiting: tuple[Taint, ...] = ()
        self._totals: list[tuple[int, Value]] = []
        self._stores: set[Store] = set()
        self._cited: set[Origin] = set()

    def attach(self, position: Position) -> None:
        self.position, position.tracer, position.mode = position, self, Mode.TRACED
        self.audience = Audience(position, self.sides, self.seed)

    def copy_to(self, position: Position) -> None:
        other = position.tracer = copy.copy(self)
        position.mode = Mode.TRACED
        other.position, other.audience = position, self.audience.copy_to(position)
        other.notes, other.origins, other._totals = list(self.notes), dict(self.origins), []
        other._stores, other._cited, other.surveyed = set(self._stores), set(self._cited), {}

    @property
    def exposure(self) -> Exposure:
        return self.audience.exposure

    @property
    def marks(self) -> list[Mark]:
        """The stand-ins, rulings and doubtful cells relied on."""
        return list(dict.fromkeys(mark for origin in self.origins for mark in origin.all_marks))

    def start_afresh(self) -> set[Origin]:
        """Forget what has run so far, and give it."""
        origins, self.origins, self._stores = set(self.origins), {}, set()
        return origins

    def ran(self, origin: Origin) -> None:
        self.origins[origin] = None

    def cite(self, origin: Origin) -> None:
        """Something has run that has no line of its own. If it was amended or is a ruling, say so once."""
        self.origins[origin] = None
        if (origin.marks or origin.amended) and not self.muted and origin not in self._cited:
            if not (self._private or self.taint):  # Otherwise some side may have missed it.
                self._cited.add(origin)
            if origin.amended or any(mark.sort == "ruling" for mark in origin.marks):
                self._note("citation", origin, self._piece(origin.subject, self.taint), is_detail=True)

    def _note(
        self,
        sort: Sort,
        origin: Origin,
        *parts: str | Piece,
        is_detail: bool = False,
        remarks: tuple[str, ...] = (),
    ) -> None:
        self.origins[origin] = None
        if not self.muted:
            is_detail |= bool(self.unlogged and sort in ("change", "total", "clause", "look-up"))
            self._add(Note(sort, origin, self.depth, parts, self._outsiders(), is_detail, remarks))

    def _add(self, note: Note) -> None:
        self.position.fuel -= PER_LINE
        self.lines += 1
        self.notes.append(note)

    def _outsiders(self) -> frozenset[Member]:
        return frozenset(self.sides) - {self._private[-1]} if self._private else _NOBODY

    def _piece(self, value: Value, taint: Taint, printer: Printer | None = None) -> Piece | str:
        if self.muted:
            return ""
        audience = self.audience
        printer = printer or audience.show
        if self._overrun > limits.LOG_OVERRUN:
            printer = partial(_unless_long, printer)
        printed = printer(value, None)
        if len(printed) > _LONGEST_FREE_PIECE:
            self.position.spend(len(printed))
            self._overrun += max(0, len(printed) - limits.LOG_WIDTH)
        if not self.sides:
            return printed
        seen = {side: None if audience.spoils(taint, side) else printer(value, side) for side in self.sides}
        return Piece(printed, seen, tuple(cause for cause in taint if isinstance(cause, Source)))

    # Taint

    def use(self, taint: Taint, value: Value) -> Value:
        if taint:
            self.taint |= taint
        return value

    def set_aside(self) -> Taint:
        """Whatever was being worked out has been acted on."""
        taint, self.taint = self.taint, CLEAN
        if taint:
            self.exposure.used |= taint
        return taint

    def answered(self, decision: Decision) -> None:
        """Call this as a decision is taken. One that is put to a person starts a new exposure."""
        if not self.sides or len(decision.options) == 1:
            return
        if decision.side in self.sides:
            is_private = bool(self._private) or self.sealed_from is not None
            self.audience.exposure = Exposure(has_been_private=is_private, first_note=len(self.notes))
            # What comes next may show which branch this decision is in, or how long its loop is.
            self.exposure.used.update(*self._waiting)
            self.taint = CLEAN
        else:
            self.exposure.deciders.add(decision.side)

    def wait_under(self, *taints: Taint) -> None:
        self._waiting += (CLEAN.union(*taints),)

    def stop_waiting(self) -> None:
        self._waiting = self._waiting[:-1]

    def pass_on(self, *taints: Taint) -> None:
        self._passed = taints

    def _taint_of(self, argument: int) -> Taint:
        """Untraced code, in a game that the tracer joined late, passes none."""
        return self._passed[argument] if argument < len(self._passed) else CLEAN

    def read(self, store: Store, key: Value) -> Value:
        if store not in self._stores:
            self._first_read(store)
        if store.kind and (origin := store.roster_origins.get(key)):
            self.origins[origin] = None
        is_sealed = self.sides and self.position.sealed and self.position.sealers_of(store, key)
        if is_sealed or (store.hides and any(self.audience.is_hidden(store, key, s) for s in self.sides)):
            self.taint |= {(store, key)}
        return self.position.get(store, key)

    def _first_read(self, store: Store) -> None:
        self._stores.add(store)
        self.ran(store.origin)
        if store.kind:
            self.ran(store.kind.origin)
        if store.default and not fixed_value(store.default):
            # The default was worked out before play, but play relies on what went into it.
            code, witness = self.position.code, Tracer(takes_notes=False)
            witness.attach(start := code.start.copy())
            witness._stores = set(self._stores)
            code.function(store.default, Mode.TRACED)(start.cells)
            self.origins |= witness.origins

    def named(self, value: Value) -> Value:
        if self.sides:
            self.taint |= set(things_in(value))
        return value

    def piece(self, outer: Taint, value: Value) -> Piece | str:
        taint, self.taint = self.taint, outer
        if self.position.sealed:  # A prompt is read before its `secretly` block ends.
            cells = (cause for cause in taint if isinstance(cause, tuple))
            sealers = {sealer for cell in cells for sealer in self.position.sealers_of(*cell)}
            seals = tuple(Source(None, sealer, is_sealed=True) for sealer in sealers)
            self._sealed += seals
            taint = taint.union(seals)
        return self._piece(value, taint, self.audience.tell)

    def reveal(self, outer: Taint, value: Value) -> Value:
        taint, self.taint = self.set_aside(), outer
        if not self.muted:
            for cause in taint:
                if isinstance(cause, Source) and cause.value == value:
                    self.exposure.has_unsealed |= any(map(cause.is_hidden_from, self.sides))
                    cause.is_revealed = True
        return value

    def _source(self, value: Value, owner: Member | None, taint: Taint = CLEAN) -> Taint:
        """`taint` is that of the list which the value was taken from."""
        if not self.sides:
            return CLEAN
        earlier = [cause for cause in taint if isinstance(cause, Source)]
        spoiled = (
            s
            for s in self.sides
            if self.audience.spoils(taint, s) or any(e.is_hidden_from(s) for e in earlier)
        )
        self.set_aside()
        source = Source(
            value, owner, {*spoiled, *self._outsiders()}, bool(owner and self.sealed_from is not None)
        )
        self._sealed += (source,) * source.is_sealed
        return frozenset([source])

    def _keep_secret(self, store: Store, key: Value, value: Value, taints: Iterable[Taint]) -> None:
        """Hide the dice and decisions that went into a hidden cell, unless they only picked a thing
        to act on, and the side is told no more than its handle."""
        sources = [cause for taint in taints for cause in taint if isinstance(cause, Source)]
        for side in self.sides if store.hides else ():
            if self.audience.is_hidden(store, key, side):
                told = {
                    *things_in(value),
                    *(x for x in things_in(key) if not self.audience.is_anonymous(x, side)),
                }
                for source in sources:
                    things = set(things_in(source.value))
                    if not things or things & told:
                        source.hidden_from.add(side)

    def begin_private(self, side: Member) -> None:
        self._private += (side,)
        self.exposure.has_been_private = True

    def end_private(self) -> None:
        self._private = self._private[:-1]

    def secrecy(self, change: int) -> None:
        self.position.keep_secrets(change)
        self.exposure.has_been_private = True
        if not self.position.cells[SECRECY][0]:
            self._unseal()
        elif self.sealed_from is None:
            self.sealed_from = len(self.notes)

    def _unseal(self) -> None:
        for source in self._sealed:
            source.is_sealed = False
        self.exposure.has_unsealed = True
        self.sealed_from, self._sealed = None, ()

    # Routines

    def enter(self, routine: Routine, *args: Value) -> tuple[Taint, ...]:
        taints = self._passed if args else ()
        if sort := _HEADINGS.get(routine.sort):
            printer = self.audience.describe if sort == "action" else self.audience.show
            pieces = [self._piece(arg, taint, printer) for arg, taint in zip(args, taints, strict=True)]
            actor = [pieces.pop(0), ": "] if sort == "action" else []
            listed = [part for piece in pieces for part in (", ", piece)][1:]
            brackets = ["(", *listed, ")"] if listed and sort != "trigger" else []
            name = f"{routine.sort} {routine.name}" if routine.sort in ("trigger", "event") else routine.name
            self._note(
                sort, routine.origin, *actor, name, *brackets, is_detail=sort == "call" or routine.is_unlogged
            )
            self.unlogged += routine.is_unlogged
            self.depth += 1
        return taints

    def leave(self, routine: Routine, taint: Taint) -> None:
        self.set_aside()
        self.taint = taint
        self.depth -= routine.sort in _HEADINGS
        self.unlogged -= routine.is_unlogged

    def say(self, origin: Origin, pieces: tuple[Piece, ...]) -> None:
        self.position.say(pieces)
        self._note("say", origin, *pieces)

    def ended(self, origin: Origin, ending: Ending) -> None:
        self._unseal()
        self._private, self._waiting, self.depth, self.unlogged = (), (), 0, 0
        self._note(
            "end", origin, ending.label, f" ({ending.winner} wins)" if ending.winner else " (no winner)"
        )

    # Dice and decisions

    def rolled(self, question: Question, dice: tuple[int, int], faces: tuple[int, ...], value: Value) -> None:
        count, sides = dice
        name = f"{count if count > 1 else ''}d{sides}"
        if isinstance(value, tuple):
            text = f"pool({len(value)}, {name}) = {show(value)}"
        else:
            text = f"{name} = {value}" + (f" ({' + '.join(map(str, faces))})" if count > 1 else "")
        self.taint = self._source(value, None, CLEAN.union(*self._passed))
        self._note("roll", question.origin, self._piece(text, self.taint))

    def drew(self, question: Question, value: Value) -> None:
        self.taint = self._source(value, None, self._taint_of(0))
        self._note("roll", question.origin, "draw = ", self._piece(value, self.taint, self.audience.describe))

    def chose(self, decision: Decision, value: Value) -> None:
        self.taint = self._source(value, decision.side, self._taint_of(1))
        answer = self._piece(value, self.taint, self.audience.describe)
        self._note(
            "decision", decision.question.origin, f"{decision.side}: ", *decision.prompt, " -> ", answer
        )

    def passed(self, question: Question, side: Member) -> None:
        self._note("decision", question.origin, f"{side} passes", is_detail=True)

    def picked(self, action: Action, args: tuple[Value, ...]) -> None:
        if not self.sides:
            self._passed = (CLEAN,) * len(args)
            return
        search, taints = Search(self.position.cells, Mode.TRACED, action), [CLEAN]
        self.muted += 1
        # The lists are worked out again only for their taints. They were used when they were offered.
        self.set_aside()
        used, self.exposure.used = self.exposure.used, set()
        for count, value in enumerate(args[1:], 1):
            search.listed(args[:count])
            # A thing picked in the open is no secret just because hidden numbers narrowed the list.
            is_things = any(things_in(value))
            causes = (
                c for c in self.taint if not (is_things and isinstance(c, tuple)) or t.kinds_in(c[0].type)
            )
            taints.append(self._source(value, args[0], frozenset(causes)))
        self.muted -= 1
        self.exposure.used = used
        self._passed = tuple(taints)

    # Changes

    def write(
        self,
        origin: Origin,
        taints: tuple[Taint, ...],
        store: Store,
        key: Value,
        value: Value,
        *during: Value,
    ) -> None:
        position = self.position
        self.ran(store.origin)
        self.exposure.used.update(*taints)  # The `if` that it stands under may have been tested long ago.
        if self.muted or store.is_internal:
            _assign(position, store, key, value, during)
            return
        old, cell = position.get(store, key), frozenset([(store, key)])
        before = self._piece(old, cell)
        was_hidden = {side for side in self.sides if self.audience.is_hidden(store, key, side)}
        _assign(position, store, key, value, during)
        self._keep_secret(store, key, value, taints)
        new = value if during else position.get(store, key)
        hidden = frozenset(side for side in self.sides if self.audience.is_hidden(store, key, side))
        if not is_same(old, new) or during or was_hidden - hidden:
            place = self._piece(key, CLEAN, lambda k, side: place_name(store, self.audience.show(k, side)))
            lasting = f" during {during[0]} {during[1].name}" if during else ""
            parts = (place, " ", before, " -> ", self._piece(new, CLEAN), lasting)
            is_detail = store.is_unlogged or self.unlogged > 0
            self._add(Note("change", origin, self.depth, parts, hidden or _NOBODY, is_detail))

    def create(
        self, site: tuple[t.Kind, tuple[Store, ...], Origin], model: Thing | None, *values: Value
    ) -> Thing:
        kind, stores, origin = site
        thing = self.position.create(kind, model, dict(zip(stores, values, strict=True)))
        self.ran(kind.origin)
        parts: list[str | Piece] = []
        for store, value in zip(stores, values, strict=True):
            self._keep_secret(store, thing, value, [self.taint])
            if not store.is_unlogged:
                parts += [
                    ", " if parts else ": ",
                    f"{store.name} = ",
                    self._piece(value, frozenset([(store, thing)])),
                ]
        taint = self.set_aside()
        copied = [", a copy of ", self._piece(model, taint)] if model else []
        self._note("change", origin, "new ", self._piece(thing, CLEAN), *copied, *parts)
        return thing

    def delete(self, site: tuple[t.Kind, Origin], thing: Thing) -> None:
        name = self._piece(thing, CLEAN)
        self.position.delete(site[0], thing)
        self._note("change", site[1], name, " is removed")

    # Tables, modifiers and permissions

    def look_up(self, chart: Chart, row: Value, column: Value, shift: int) -> Value:
        cell = chart.find(row, column, shift)
        self.ran(chart.origin)
        if self.muted:
            self.ran(cell.origin)
            return cell.value
        doubts = tuple("doubtful cell" for mark in cell.origin.marks if mark.sort == "doubtful")[:1]
        line = self._piece(f"{chart.name}[{cell.place}] = {show(cell.value)}", self.taint)
        self._note("look-up", cell.origin, line, remarks=doubts)
        return cell.value

    def has(self, chart: Chart, row: Value, column: Value, shift: int) -> bool:
        self.ran(chart.origin)
        return runtime.has(chart, row, column, shift)

    def column(self, chart: Chart, key: Value) -> Member:
        self.ran(chart.origin)
        return chart.column(key)

    def begin_survey(self) -> None:
        """A comprehension weighs many things, and the totals that it asks for are not events."""
        self.surveys += 1

    def end_survey(self, _: None, value: Value) -> Value:
        self.surveys -= 1
        if not self.surveys:
            self.surveyed = {}
        return value

    def begin_total(self, start: Value) -> None:
        self._totals.append((len(self.notes), start))
        self.depth += 1

    def modified(self, clause: Clause, amount: Value, old: Value) -> None:
        if (clause.operator == "least" and old >= amount) or (clause.operator == "most" and old <= amount):
            return
        if self.muted:
            self.ran(clause.origin)
            return
        if clause.operator in "+-":
            text = signed(amount if clause.operator == "+" else -amount)
        else:
            text = _AMOUNTS.get(clause.operator, f"at {clause.operator} {{}}").format(show(amount))
        self._clause(clause, f"{text} {clause.name}")

    def end_total(self, function: Function, value: Value) -> None:
        start, first = self._totals.pop()
        self.depth -= 1
        if function.sort != "modifiers" and start == len(self.notes):
            return
        if self.muted:
            self.ran(function.origin)
            return
        is_sum = first == 0 and t.is_numeric(function.type or t.UNKNOWN) and function.sort == "modifiers"
        text = signed(value) if is_sum else show(value) + f" (from {show(first)})" * (first != value)
        is_detail = bool(self.surveys or self._totals or function.is_unlogged) or (
            start == len(self.notes) and not is_sum
        )
        self._note(
            "total",
            function.origin,
            self._piece(f"{function.name} = {text}", self.taint),
            is_detail=is_detail,
        )
        if not self.muted:  # The total heads its clauses, and what hides it hides them.
            total = self.notes.pop()
            mask = self._piece("", self.taint)
            self.notes[start:] = [
                total,
                *(
                    evolve(note, parts=(*note.parts, mask), is_detail=note.is_detail or is_detail)
                    for note in self.notes[start:]
                ),
            ]

    def refused(self, clause: Clause) -> None:
        self._clause(clause, f"{clause.host}.{clause.name} forbids it")

    def excepted(self, clause: Clause) -> None:
        self._clause(clause, f"{clause.host}.{clause.name} applies")

    def applied(self, clause: Clause) -> None:
        self.ran(clause.origin)

    def _clause(self, clause: Clause, text: str) -> None:
        if self.muted:
            self.ran(clause.origin)
            return
        remarks = (f"overrides {', '.join(clause.overrides)}",) if clause.overrides else ()
        is_detail = clause.operator in ("forbid", "allow")
        self._note(
            "clause", clause.origin, self._piece(text, self.taint), is_detail=is_detail, remarks=remarks
        )


def _unless_long(printer: Printer, value: Value, side: Member | None) -> str:
    """A list that is sure to be too long is never gone through."""
    if type(value) is tuple and len(value) > limits.LOG_WIDTH:
        return "[...]"
    printed = printer(value, side)
    return printed if len(printed) <= limits.LOG_WIDTH else printed[: limits.LOG_WIDTH] + "..."


def _assign(position: Position, store: Store, key: Value, value: Value, during: tuple[Value, ...]) -> None:
    if during:
        position.hold(during[0], during[1], store, key, value)
    else:
        position.write(store, key, value)
