"""Changes a position into what a layout says, with the book's own procedures for placing pieces."""

from __future__ import annotations

from contextlib import suppress

from attrs import evolve

from rulelang.check.layouts import may_be_off_the_map, pieces_of
from rulelang.diagnostics import Diagnostic, RulesError, Span, error, listing
from rulelang.interpreter.code import Code
from rulelang.interpreter.machine import Machine
from rulelang.interpreter.memory import Compiled
from rulelang.interpreter.position import Position
from rulelang.interpreter.requests import Decision, Finished
from rulelang.interpreter.untold import Untold, fill_gap, leave_gaps
from rulelang.program import types as t
from rulelang.program.declarations import Routine, Store
from rulelang.program.layout import UNTOLD, Layout, Others, place_field
from rulelang.values import Thing, Value, things_in


def arranged(code: Code, before: Position, layout: Layout) -> Position:
    """A new position. No `when` trigger is tested. Raises RulesError, as it does for a broken invariant."""
    position = rearranged(code, before, layout)
    _test_invariants(code, position, layout.span)
    return position.afresh()


def rearranged(code: Code, before: Position, layout: Layout) -> Position:
    """As `arranged`, whether or not the invariants hold."""
    arranging = _Arranging(code, before.afresh(), layout)
    arranging.position.secret_actor = None
    arranging.run()
    arranging.position.secret_actor = before.secret_actor
    return arranging.position


def _test_invariants(code: Code, position: Position, span: Span) -> None:
    words, broken = code.program.words, []
    for holds, invariant in code.invariants:
        with suppress(Untold):
            if _fails(holds, position):
                rule = f" (rule {invariant.origin.number})" if invariant.origin.rule else ""
                message = f'This position breaks the requirement "{words.name(invariant.name)}"{rule}.'
                hint = "Change the position so that this holds."
                broken.append(
                    Diagnostic("invariant", message, span, hint, related=((invariant.span, "the invariant"),))
                )
    if broken:
        raise RulesError(*broken)


def _fails(holds: Compiled, position: Position) -> bool:
    """One that cannot be worked out does not hold."""
    try:
        return not holds(position.afresh().cells)
    except Untold:
        raise
    except (RulesError, RecursionError):
        return True


class _Arranging:
    def __init__(self, code: Code, position: Position, layout: Layout) -> None:
        self.code, self.program, self.position, self.layout = code, code.program, position, layout

    def run(self) -> None:
        layout = self.layout
        self.make_things()
        if layout.others is Others.ABSENT:
            self.remove_the_others()
        self.write_cells()
        for thing, (place, span) in layout.places.items():
            self.place(thing, place, span)
        for thing in layout.deleted:
            if self.position.has(kind := self.program.kinds[thing.kind], thing) and self.position.exists(
                thing
            ):
                self.position.refuel()
                self.position.delete(kind, thing)
        self.write_cells()  # What the position says wins over the book's bookkeeping.
        for is_next, phase, store, key, value in layout.temporaries:
            self.position.promise(phase, is_next, store, key, value)
        if layout.has_gaps:
            leave_gaps(self.position, layout)

    def make_things(self) -> None:
        """A number that has no row is that of a thing which has been deleted."""
        layout, position = self.layout, self.position
        values = (
            *layout.cells.values(),
            *(key for _, key in layout.cells),
            *(x[3:] for x in layout.temporaries),
        )
        named = [*layout.rows, *layout.deleted, *(things_in(values) if layout.rows else ())]
        for kind in self.program.kinds.values():
            count = (
                max((x.index + 1 for x in named if x.kind == kind.name), default=0) if kind.is_created else 0
            )
            for thing in map(kind.thing, range(len(position.cells[kind.alive.index]), count)):
                position.refuel()
                position.create(kind, None, self.fields_of(kind, thing) if thing in layout.rows else {})
                if thing not in layout.rows:
                    position.put(kind.alive, thing, False)
                    position.put(kind.living, None, position.living(kind)[:-1])
        changed = [*layout.rows, *layout.places, *(key for store, key in layout.cells if store.kind)]
        for thing in (*changed, *things_in(values), *things_in(tuple(x for x, _ in layout.places.values()))):
            if not position.has(self.program.kinds[thing.kind], thing) or (
                thing in changed and not position.exists(thing)
            ):
                hint = "To bring a new piece in, give it a row of its own in a position's grid."
                span = layout.places[thing][1] if thing in layout.places else layout.span
                raise error("position", f"`{thing}` is not in the game here.", span, hint)

    def fields_of(self, kind: t.Kind, thing: Thing) -> dict[Store, Value]:
        """Those that a new thing starts with. Any that hold other things are written later."""
        layout, place = self.layout, place_field(self.program, kind)
        given = {x: layout.cells[x, thing] for x in kind.fields.values() if (x, thing) in layout.cells}
        if place and layout.places.get(thing, [None])[0] is not None and not isinstance(place.type, t.Maybe):
            given[place] = layout.places[thing][0]
        needed = (
            x for x in kind.fields.values() if not (x.default or isinstance(x.type, t.ListOf | t.Maybe))
        )
        if missing := [f"`{x.name}`" for x in needed if x not in given]:
            message = f"`{thing}` is a new piece, so it needs {listing(missing)}."
            raise error("position", message, layout.rows[thing], "Add a column for each.")
        return {
            x: value
            for x, value in given.items()
            if value is not UNTOLD and x not in self.code.deletable_in and not x.is_mutual
        }

    def remove_the_others(self) -> None:
        for kind in pieces_of(self.program):
            place = place_field(self.program, kind)
            for thing in self.position.living(kind):
                is_named = thing in self.layout.rows or thing in self.layout.places
                if (
                    not is_named
                    and self.position.exists(thing)
                    and (not place or self.position.get(place, thing) is not None)
                ):
                    self.place(thing, None, self.layout.span)

    def write_cells(self) -> None:
        position = self.position
        cells = [(*cell, value) for cell, value in self.layout.cells.items() if value is not UNTOLD]
        cells = [cell for cell in cells if not cell[0].kind or position.exists(cell[1])]
        for store, key, value in cells:
            position.refuel()
            self.write(store, key, value)
        for store, key, value in (cell for cell in cells if cell[0].is_mutual):
            if set(position.get(store, key)) == set(
                value
            ):  # The other ends may have put them in another order.
                position.put(store, key, value)

    def place(self, thing: Thing, place: Value, span: Span) -> None:
        kind = self.program.kinds[thing.kind]
        if not self.position.exists(thing):
            return
        procedure = (self.program.removing if place is None else self.program.placing).get(kind)
        if procedure and self.layout.uses_placing:
            with suppress(Untold):
                self.position = self.call(procedure, (thing,) if place is None else (thing, place), span)
                return
        self.position.refuel()
        if place is None and not may_be_off_the_map(self.program, kind):
            self.position.delete(kind, thing)
        elif store := place_field(self.program, kind):
            self.write(store, thing, place)

    def write(self, store: Store, key: Value, value: Value) -> None:
        try:
            self.position.write(store, key, value)
        except Untold:
            fill_gap(self.position, store, key, value)

    def call(self, procedure: Routine, args: tuple[Value, ...], span: Span) -> Position:
        doing = f"placing `{args[0]}`" if args[1:] else f"removing `{args[0]}`"
        try:
            machine = Machine(self.code, procedure, position=self.position.afresh(), args=args)
        except RulesError as failure:
            if failure.code == "untold":
                raise Untold(None) from None
            raise RulesError(
                *(evolve(d, related=(*d.related, (span, f"in {doing}"))) for d in failure.diagnostics)
            ) from None
        if not isinstance(request := machine.request, Finished) or request.ending:
            what = (
                "ends the game"
                if isinstance(request, Finished)
                else "asks for a decision"
                if isinstance(request, Decision)
                else "needs chance"
            )
            hint = f"`{procedure.name}` may only keep the books, with no dice, decisions or `end`."
            raise error("position", f"In {doing}, the book {what}.", span, hint)
        return machine.position
