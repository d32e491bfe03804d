"""Watches traced code run: what happened, which rules it ran, and who may be told.

To keep a side's log clean, it is not enough to mask hidden cells: `let n = unit.men` and then
`say "{n}"` would tell. So while an expression is evaluated, `taint` gathers the hidden cells, dice
and decisions that go into it, and each local of a routine carries its own. A value is masked if
any of its taint is still hidden when it is shown.

A secret may also begin in the open, as in `plan = choose(...)`. Only the assignment shows that the
decision was secret, so a die or decision is a `Secret` that can be hidden after the event.
"""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from rulelang import limits
from rulelang.citations import Mark, Origin
from rulelang.interpreter import operations
from rulelang.interpreter.frames import Taint
from rulelang.interpreter.memory import Mode, index_of, results_in
from rulelang.interpreter.offers import Search
from rulelang.interpreter.position import Position, is_same
from rulelang.interpreter.requests import Decision, Ending
from rulelang.interpreter.trace import events as e
from rulelang.interpreter.trace.audience import Audience
from rulelang.interpreter.trace.events import Event, Secret, Shown
from rulelang.interpreter.trace.exposure import Exposure
from rulelang.interpreter.trace.naming import in_print
from rulelang.program import prices
from rulelang.program import types as t
from rulelang.program.charts import Cell, Chart
from rulelang.program.declarations import SECRECY, Action, Clause, Function, Question, Routine, Store, Watch
from rulelang.values import Member, Thing, Value, things_in

CLEAN: Taint = frozenset()
_LONGEST_FREE_VALUE = 100
_NOBODY: frozenset[Member] = frozenset()
Printer = Callable[[Value, Member | None], str]
# The start of one of these is an event, and what it does stands under that.
ANNOUNCED = ("phase", "action", "procedure", "event", "trigger")
# What `unlogged` makes a detail.
_BOOKKEEPING = (e.Changed, e.Created, e.Deleted, e.Totalled, e.Applied, e.LookedUp, e.FoundColumn)


class Tracer:
    # Whether to read a cell again, while nothing has changed, would tell it nothing new.
    remembers_reading = True

    def __init__(self, sides: Iterable[Member] = (), records: bool = True, in_print: bool = False) -> None:
        """`sides` are those whose view will be asked for. Unless it `records`, it learns only what ran.
        With `in_print` its events are for a report, and have values as a player would read them."""
        self.sides, self.in_print = tuple(sides), in_print
        # Of the game. It deals out the handles of things that look alike.
        self.seed = 0
        # Events are numbered from 0. These are the ones after those that have been dropped.
        self.events: list[Event] = []
        self.dropped = 0
        # The number of the first that no side may read, as in an open `secretly` block.
        self.first_withheld: int | None = None
        # By how many characters their values have run past the width of a log.
        self._overrun = 0
        # All that has run, in the order that it first did.
        self.origins: dict[Origin, None] = {}
        self.taint = CLEAN
        # Those of the locals of the block that runs next.
        self.kept: tuple[Taint, ...] = ()
        self.muted = int(not records)
        # Whether the rules that shape a decision's options count as having run.
        self.minds_options = True
        self.depth = 0
        self._sealed: tuple[Secret, ...] = ()
        # How many `unlogged` routines and functions, and how many comprehensions, are running.
        self.unlogged = self.surveys = 0
        # What the running comprehension has explained already, with its value and taint.
        self.surveyed: dict[object, tuple[Value, Taint]] = {}
        self._private: tuple[Member, ...] = ()
        self._passed: tuple[Taint, ...] = ()
        # If the call that is being made is in a loop, its item and what went into that.
        self._item: tuple[Value, Taint] | None = None
        # For each routine that is waiting inside an `if` or a loop, what went into those.
        self._waiting: tuple[Taint, ...] = ()
        # For each total being worked out, where its events start in the list, and its first value.
        self._totals: list[tuple[int, Value]] = []
        self._stores: set[Store] = set()
        self._cited: set[Origin] = set()

    def attach(self, position: Position) -> None:
        self.position, position.tracer = position, self
        self.audience = Audience(position, self.sides, self.seed)

    def copy_to(self, position: Position) -> Tracer:
        other = position.tracer = copy.copy(self)
        other.position, other.audience = position, self.audience.copy_to(position)
        other.events, other.origins, other._totals = list(self.events), dict(self.origins), []
        other._stores, other._cited, other.surveyed = set(self._stores), set(self._cited), {}
        return other

    @property
    def count(self) -> int:
        """How many events there have been."""
        return self.dropped + len(self.events)

    def drop(self, count: int) -> None:
        """Keep none of the game's first `count` events. Call it only while the machine is stopped."""
        del self.events[: count - self.dropped]
        self.dropped = count

    @property
    def exposure(self) -> Exposure:
        return self.audience.exposure

    @property
    def private_to(self) -> Member | None:
        """The side whose `privately` block is running."""
        return self._private[-1] if self._private else None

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
        """Something has run that has no event of its own. If it was amended or is a ruling, say so once."""
        self.origins[origin] = None
        if (origin.marks or origin.amended) and not self.muted and origin not in self._cited:
            if not (self._private or self.taint):  # Otherwise some side may have missed it.
                self._cited.add(origin)
            if origin.amended or any(mark.sort == "ruling" for mark in origin.marks):
                self.record(e.ReliedOn(is_detail=True), origin, self._shown(None, self.taint))

    def _records(self, origin: Origin) -> bool:
        """Whether an event is wanted for something that has run."""
        self.origins[origin] = None
        return not self.muted

    def record(self, event: Event, origin: Origin, *rests_on: Shown) -> None:
        event.origin, event.depth, event.rests_on = origin, self.depth, rests_on
        event.kept_from = self._outsiders()
        event.is_detail |= self.unlogged > 0 and isinstance(event, _BOOKKEEPING)
        self.position.fuel -= prices.EVENT
        self.events.append(event)

    def _outsiders(self) -> frozenset[Member]:
        return frozenset(self.sides) - {self._private[-1]} if self._private else _NOBODY

    def _shown(self, value: Value, taint: Taint, printer: Printer | None = None) -> Shown:
        audience = self.audience
        printer = partial(in_print, audience) if self.in_print else printer or audience.show
        if self._overrun > limits.LOG_OVERRUN:
            printer = partial(_unless_long, printer)
        in_full = printer(value, None)
        if len(in_full) > _LONGEST_FREE_VALUE:
            self.position.spend(len(in_full) * prices.ITEM_VISITED)
            self._overrun += max(0, len(in_full) - limits.LOG_WIDTH)
        if not self.sides:
            return Shown(value, in_full)
        seen = {side: None if audience.spoils(taint, side) else printer(value, side) for side in self.sides}
        return Shown(value, in_full, seen, tuple(cause for cause in taint if isinstance(cause, Secret)))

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

    def take(self, count: int) -> tuple[Taint, ...]:
        """Those of a block's locals. A frame that was made before tracing began has none."""
        return self.kept or (CLEAN,) * count

    def answered(self, decision: Decision) -> None:
        """Call this as a decision is taken. One that is put to a person starts a new exposure."""
        if not self.sides or len(decision.options) == 1:
            return
        if decision.side in self.sides:
            is_private = bool(self._private) or self.first_withheld is not None
            self.audience.exposure = Exposure(has_been_private=is_private, first_event=self.count)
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
        self._passed, self._item = taints, None

    def at_item(self, item: Value, taint: Taint) -> None:
        self._item = item, taint

    def _shown_item(self) -> Shown | None:
        return self._shown(*self._item) if self._item and self.in_print else None

    def _taint_of(self, argument: int) -> Taint:
        """A call that was made before tracing began has passed none."""
        return self._passed[argument] if argument < len(self._passed) else CLEAN

    def read(self, store: Store, key: Value) -> Value:
        if store not in self._stores:
            self.use_store(store)
        if store.kind and (origin := store.roster_origins.get(key)):
            self.origins[origin] = None
        is_sealed = (
            self.sides and self.position.secret_changes and self.position.secretly_changed_by(store, key)
        )
        if is_sealed or (store.hides and any(self.audience.is_hidden(store, key, s) for s in self.sides)):
            self.taint |= {(store, key)}
        return self.position.get(store, key)

    def things_with(self, store: Store, value: Value) -> tuple[Thing, ...]:
        """As `Unit where it.at == hex`. That reads the same cells whatever the value, so once is enough."""
        assert store.kind
        cells, slots = self.position.cells, self.position.code.memory.slots
        if self.position.secret_changes or not self.remembers_reading:
            return tuple([x for x in self.read(store.kind.living, None) if self.read(store, x) is value])
        known = results_in(cells, slots[store, Mode.TRACED])
        if known.get("exposure") is not self.exposure or known.get("stores") is not self._stores:
            outer, self.taint = self.taint, CLEAN
            for thing in self.read(store.kind.living, None):
                self.read(store, thing)
            known.update(exposure=self.exposure, stores=self._stores, taint=self.taint)
            self.taint = outer
        things: tuple[Thing, ...] = self.use(
            known["taint"], index_of(cells, slots[store], store).get(value, ())
        )
        return things

    def use_links(self, kind: t.Kind, found: Value) -> Value:
        """What is found on a map of areas rests on all its links."""
        for store in kind.joined_by:
            if store not in self._stores:
                self.use_store(store)
            self.origins |= dict.fromkeys(store.roster_origins.values())
        return found

    def use_store(self, store: Store) -> None:
        self._stores.add(store)
        self.ran(store.origin)
        if store.kind:
            self.ran(store.kind.origin)
        if store.default and not store.default.literal:
            # The default was worked out before play, but play relies on what went into it.
            code, witness = self.position.code, Tracer(records=False)
            witness.attach(start := code.start.copy())
            witness._stores = set(self._stores)
            code.function(store.default, Mode.TRACED)(start.cells)
            self.origins |= witness.origins

    def named(self, value: Value) -> Value:
        if self.sides:
            self.taint |= set(things_in(value))
        return value

    def piece(self, outer: Taint, value: Value) -> Value:
        """Of a `say` or a prompt."""
        taint, self.taint = self.taint, outer
        if self.position.secret_changes:  # A prompt is read before its `secretly` block ends.
            cells = (cause for cause in taint if isinstance(cause, tuple))
            sides = {side for cell in cells for side in self.position.secretly_changed_by(*cell)}
            secrets = tuple(Secret(None, side, is_sealed=True) for side in sides)
            self._sealed += secrets
            taint = taint.union(secrets)
        return value if self.muted else self._shown(value, taint, self.audience.tell)

    def _pieces(self, pieces: tuple[Value, ...]) -> tuple[Shown, ...]:
        """Those that were worked out before tracing began are still plain values."""
        return tuple(x if isinstance(x, Shown) else self._shown(x, CLEAN, self.audience.tell) for x in pieces)

    def reveal(self, outer: Taint, value: Value) -> Value:
        taint, self.taint = self.set_aside(), outer
        if not self.muted:
            for cause in taint:
                if isinstance(cause, Secret) and cause.value == value:
                    self.exposure.has_unsealed |= any(map(cause.is_hidden_from, self.sides))
                    cause.is_revealed = True
        return value

    def _new_secret(self, value: Value, owner: Member | None, taint: Taint = CLEAN) -> Taint:
        """`taint` is that of the list which the value was taken from."""
        if not self.sides:
            return CLEAN
        earlier = [cause for cause in taint if isinstance(cause, Secret)]
        spoiled = (
            side
            for side in self.sides
            if self.audience.spoils(taint, side) or any(x.is_hidden_from(side) for x in earlier)
        )
        self.set_aside()
        secret = Secret(value, owner, {*spoiled, *self._outsiders()})
        if owner and self.first_withheld is not None:
            secret.is_sealed = True
            self._sealed += (secret,)
        return frozenset([secret])

    def _keep_secret(self, store: Store, key: Value, value: Value, taints: Iterable[Taint]) -> None:
        """Hide the dice and decisions that went into a hidden cell, unless they only picked a thing
        to act on, and the side is told no more than its handle."""
        secrets = [cause for taint in taints for cause in taint if isinstance(cause, Secret)]
        for side in self.sides if store.hides else ():
            if self.audience.is_hidden(store, key, side):
                told = {
                    *things_in(value),
                    *(x for x in things_in(key) if not self.audience.is_anonymous(x, side)),
                }
                for secret in secrets:
                    things = set(things_in(secret.value))
                    if not things or things & told:
                        secret.hidden_from.add(side)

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
        elif self.first_withheld is None:
            self.first_withheld = self.count

    def _unseal(self) -> None:
        for secret in self._sealed:
            secret.is_sealed = False
        self.exposure.has_unsealed = True
        self.first_withheld, self._sealed = None, ()

    # Routines

    def enter(self, routine: Routine, *args: Value) -> tuple[Taint, ...]:
        taints = self._passed if args else ()
        if routine.sort in ANNOUNCED:
            if self._records(routine.origin):
                printer = self.audience.describe if routine.sort == "action" else self.audience.show
                shown = tuple([self._shown(x, taint, printer) for x, taint in zip(args, taints, strict=True)])
                is_a_call = routine.sort in ("procedure", "event")
                item = self._shown_item() if routine.sort == "procedure" else None
                event = e.Began(routine, shown, item, is_detail=is_a_call or routine.is_unlogged)
                self.record(event, routine.origin, *shown if is_a_call else ())
            self.unlogged += routine.is_unlogged
            self.depth += 1
        return taints

    def leave(self, routine: Routine) -> None:
        """The taint of its value has just been gathered. It may have begun before tracing did."""
        self.taint = self.set_aside()
        if routine.sort in ANNOUNCED:
            self.depth -= 1
        if routine.is_unlogged and self.unlogged:
            self.unlogged -= 1

    def fired(self, watch: Watch, args: tuple[Value, ...]) -> None:
        """Of the `when` conditions, only one that fires counts as relied on."""
        with self.listing_options() as mode:
            self.set_aside()
            self.position.code.function(watch.holding, mode)(self.position.cells)
        self.pass_on(*[self.taint] * len(args))

    @contextmanager
    def listing_options(self) -> Iterator[Mode]:
        """Working out what could be done is no part of the story of what was. Gives the mode to do it in."""
        self.muted += 1
        try:
            yield Mode.TRACED if self.minds_options else Mode.PLAIN
        finally:
            self.muted -= 1

    def say(self, origin: Origin, pieces: tuple[Value, ...]) -> None:
        self.position.say(pieces)
        if self._records(origin):
            self.record(e.Said(self._pieces(pieces)), origin)

    def ended(self, origin: Origin, ending: Ending) -> None:
        self._unseal()
        self._private, self._waiting, self.depth, self.unlogged = (), (), 0, 0
        if self._records(origin):
            self.record(e.Ended(ending), origin)

    # Dice and decisions

    def rolled(self, question: Question, dice: tuple[int, int], faces: tuple[int, ...], value: Value) -> None:
        self.taint = self._new_secret(value, None, CLEAN.union(*self._passed))
        if self._records(question.origin):
            result = self._shown(value, self.taint)
            self.record(e.Rolled(question, *dice, faces, result, self._shown_item()), question.origin, result)

    def drew(self, question: Question, value: Value) -> None:
        self.taint = self._new_secret(value, None, self._taint_of(0))
        if self._records(question.origin):
            result = self._shown(value, self.taint, self.audience.describe)
            self.record(e.Drew(question, result), question.origin, result)

    def chose(self, decision: Decision, value: Value) -> None:
        self.taint = self._new_secret(value, decision.side, self._taint_of(1))
        if self._records(origin := decision.question.origin):
            prompt, answer = (
                self._pieces(decision.prompt),
                self._shown(value, self.taint, self.audience.describe),
            )
            was_forced = len(decision.options) == 1 and decision.group is None
            event = e.Chose(decision.question, decision.side, prompt, answer, was_forced)
            self.record(event, origin, *prompt, answer)

    def passed(self, question: Question, side: Member) -> None:
        if self._records(question.origin):
            self.record(e.Passed(side, is_detail=True), question.origin)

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
            taints.append(self._new_secret(value, args[0], frozenset(causes)))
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
        during: tuple[str, Routine] | None,
    ) -> None:
        position = self.position
        assign = partial(position.hold, *during) if during else position.write
        self.ran(store.origin)
        self.exposure.used.update(*taints)  # The `if` that it stands under may have been tested long ago.
        if self.muted or store.is_internal:
            assign(store, key, value)
            return
        old = self._shown(position.get(store, key), frozenset([(store, key)]))
        was_hidden = {side for side in self.sides if self.audience.is_hidden(store, key, side)}
        # A report calls a piece what it was before the change.
        place = self._shown(key, CLEAN) if self.in_print else None
        unaware = [
            side for side in self.sides if place and store.kind and self.audience.is_anonymous(key, side)
        ]
        assign(store, key, value)
        self._keep_secret(store, key, value, taints)
        new = value if during else position.get(store, key)
        hidden = frozenset(side for side in self.sides if self.audience.is_hidden(store, key, side))
        if not is_same(old.value, new) or during or was_hidden - hidden:
            place, now = place or self._shown(key, CLEAN), self._shown(new, CLEAN)
            self.record(
                event := e.Changed(store, place, old, now, during, is_detail=store.is_unlogged), origin
            )
            event.kept_from = hidden  # What all can see is no secret, even if it is changed in private.
            if self.in_print and not event.is_detail:
                self._add_particulars(event, unaware)

    def _add_particulars(self, event: e.Changed, unaware: list[Member]) -> None:
        """`unaware` are the sides that did not know the piece by name before."""
        key, names = event.key.value, event.key.by_side
        aware = (side for side in unaware if not self.audience.is_anonymous(key, side))
        event.key.by_side = {**names, **{x: f"{names[x]} ({in_print(self.audience, key, x)})" for x in aware}}
        event.keys = tuple(self._shown(x, CLEAN) for x in event.key.value) if event.store.key_names else ()
        old, new = event.old.value, event.new.value
        if type(old) is type(new) is tuple:
            event.gained, event.lost = (
                self._shown(tuple((Counter(a) - Counter(b)).elements()), CLEAN)
                for a, b in ((new, old), (old, new))
            )

    def create(
        self, site: tuple[t.Kind, tuple[Store, ...], Origin], model: Thing | None, *values: Value
    ) -> Thing:
        kind, stores, origin = site
        thing = self.position.create(kind, model, dict(zip(stores, values, strict=True)))
        self.ran(kind.origin)
        fields = {}
        for store, value in zip(stores, values, strict=True):
            self._keep_secret(store, thing, value, [self.taint])
            if not (self.muted or store.is_unlogged):
                fields[store] = self._shown(value, frozenset([(store, thing)]))
        taint = self.set_aside()
        if self._records(origin):
            copied = self._shown(model, taint) if model else None
            self.record(e.Created(self._shown(thing, CLEAN), copied, fields), origin)
        return thing

    def delete(self, site: tuple[t.Kind, Origin], thing: Thing) -> None:
        kind, origin = site
        shown = self._shown(thing, CLEAN) if self._records(origin) else None
        self.position.delete(kind, thing)
        if shown:
            self.record(e.Deleted(shown), origin)

    # Tables, modifiers and permissions

    def consulted(self, chart: Chart, cell: Cell) -> None:
        self.ran(chart.origin)

    def look_up(self, chart: Chart, row: Value, column: Value, shift: int) -> Value:
        cell = chart.find(row, column, shift)
        self.consulted(chart, cell)
        if self._records(cell.origin):
            result = self._shown(cell.value, self.taint)
            given = (row, column)[-len(chart.axes) :] if self.in_print else ()
            keys = tuple(self._shown(key, self.taint) for key in given)
            self.record(e.LookedUp(chart, cell, result, keys), cell.origin, result)
        return cell.value

    def has(self, chart: Chart, row: Value, column: Value, shift: int) -> bool:
        self.ran(chart.origin)
        return operations.has(chart, row, column, shift)

    def column(self, chart: Chart, key: Value) -> Member:
        column = chart.column(key)
        if self._records(chart.origin) and self.in_print and not self.surveys:
            shown = self._shown(key, self.taint)
            self.record(e.FoundColumn(chart, shown, column), chart.origin, shown)
        return column

    def begin_survey(self) -> None:
        """A comprehension weighs many things, and a total that it asks for twice is told once."""
        self.surveys += 1

    def end_survey(self, _: None, value: Value) -> Value:
        self.surveys -= 1
        if not self.surveys:
            self.surveyed = {}
        return value

    def begin_total(self, start: Value) -> None:
        self._totals.append((len(self.events), start))
        self.depth += 1

    def modified(self, clause: Clause, amount: Value, old: Value) -> None:
        if (clause.operator == "least" and old >= amount) or (clause.operator == "most" and old <= amount):
            return
        if self._records(clause.origin):
            shown = self._shown(amount, self.taint)
            self.record(e.Applied(clause, shown), clause.origin, shown)

    def end_total(self, function: Function, value: Value, subject: Value) -> None:
        first, start = self._totals.pop()
        self.depth -= 1
        clauses = self.events[first:]
        if (function.sort != "modifiers" and not clauses) or not self._records(function.origin):
            return
        is_sum = start == 0 and t.is_numeric(function.type or t.UNKNOWN) and function.sort == "modifiers"
        is_inner = bool(self.surveys or self._totals) and not self.in_print
        is_detail = is_inner or function.is_unlogged or not (clauses or is_sum)
        total, its = self._shown(value, self.taint), None
        if self.in_print and clauses and subject is not None:
            its = self._shown(subject, self.taint)
        first_value = self._shown(start, self.taint)
        event = e.Totalled(function, first_value, total, is_sum, its, self.surveys > 0, is_detail=is_detail)
        self.record(event, function.origin, total)
        self.events.insert(first, self.events.pop())
        for clause in clauses:  # What hides the total hides them.
            clause.rests_on += (total,)
            clause.is_detail |= is_detail

    def refused(self, clause: Clause) -> None:
        if self._records(clause.origin):
            self.record(e.Applied(clause, None, is_detail=True), clause.origin, self._shown(None, self.taint))

    excepted = refused

    def required(self, clause: Clause) -> None:
        self.ran(clause.origin)


def _unless_long(printer: Printer, value: Value, side: Member | None) -> str:
    """A list that is sure to be too long is never gone through."""
    if type(value) is tuple and len(value) > limits.LOG_WIDTH:
        return "[...]"
    printed = printer(value, side)
    return printed if len(printed) <= limits.LOG_WIDTH else printed[: limits.LOG_WIDTH] + "..."
