"""The numbers that can be found in an option of any book, each as a name and an expression.

The names are the keys of a trained bot's file, so they must not change.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from rulelang.diagnostics import Source, Span
from rulelang.program import Program, ir
from rulelang.program import types as t
from rulelang.program.declarations import Function, Store
from rulelang.program.layout import place_field, turn_counter
from rulelang.program.operations import Op
from rulelang.values import Thing

Found = Iterator[tuple[str, ir.Expr]]
# Each member of an enum or a roster is a feature if there are no more than this. So is the distance to
# the nearest place of a sort, if the map has no more of them.
_FEW = 16
_TURNS = (2, 3, 4, 6, 8, 12, 16)


class Forms:
    """Writes small expressions about one program, as its `actor` sees it."""

    def __init__(self, program: Program) -> None:
        self.program, self.span = program, program.book.start or Span(Source("", ""), 1, 1)
        self.actor = ir.Local("actor", program.sides)

    def const(self, value: object, type: t.Type = t.INT) -> ir.Expr:
        return ir.Const(self.span, type, value)

    def get(self, local: ir.Local) -> ir.Expr:
        return ir.get(local, self.span)

    def apply(self, op: Op, type: t.Type, *args: ir.Expr) -> ir.Expr:
        return ir.Apply(self.span, type, op, args)

    def read(self, store: Store, key: ir.Expr | None = None) -> ir.Expr:
        return ir.Read(self.span, store.type or t.UNKNOWN, store, key)

    def compare(self, left: ir.Expr, sign: str, right: ir.Expr) -> ir.Expr:
        return ir.Compare(self.span, t.BOOL, (left, right), (sign,))

    def only_if(self, test: ir.Expr, number: ir.Expr | None = None) -> ir.Expr:
        """The number, which is 1 by default, or else 0."""
        return ir.Conditional(self.span, t.NUMBER, test, number or self.const(1), self.const(0))

    def is_set(self, value: ir.Expr) -> ir.Expr:
        return self.compare(value, "!=", self.const(None, t.NONE))

    def is_own(self, side: ir.Expr) -> ir.Expr:
        return self.compare(side, "==", self.get(self.actor))

    def listed(self, local: ir.Local, items: ir.Expr, tests: Sequence[ir.Expr], item: ir.Expr) -> ir.Expr:
        parts: tuple[ir.Each | ir.Expr, ...] = (ir.Each(self.span, local, items), *tests)
        return ir.Comprehension(self.span, t.ListOf(item.type), parts, item)

    def owner_field(self, kind: t.Kind) -> Store | None:
        """The first that holds a side."""
        return next((x for x in kind.fields.values() if x.type is self.program.sides), None)


class Features(Forms):
    def of(self, value: ir.Expr, others: Sequence[ir.Local] = ()) -> Found:
        """Of a pick or an option. The `others` are what was picked or given before it."""
        match value.type:
            case t.ListOf(item):
                yield "how many", self.apply(Op.COUNT, t.INT, value)
                local = ir.Local("item", item)
                for name, number in self.of(self.get(local), others):
                    yield f"total of {name}", self._total(self.listed(local, value, (), number))
            case t.Maybe(inner):
                yield "is given", self.only_if(self.is_set(value))
                for name, number in self.of(replace(value, type=inner), others):
                    yield name, self.only_if(self.is_set(value), number)
            case t.Kind() as kind:
                yield from self._of_thing(value, kind)
                yield from self._of_whereabouts(value, kind, others)
            case t.Variants(is_record=False, cases=cases):
                for name, case in cases.items():
                    test = self.apply(Op.IS_CASE, t.BOOL, value, self.const(case.shape, t.UNKNOWN))
                    yield f"is {name}", self.only_if(test)
            case t.BOOL:
                yield "yes", self.only_if(value)
                yield from ((f"yes {name}", self.only_if(value, number)) for name, number in self.of_time())
            case _:
                yield from ((name.strip() or "the number", x) for name, x in self._numbers_in("", value))

    def of_time(self) -> Found:
        if (counter := turn_counter(self.program)) and t.is_numeric(counter.type or t.TEXT):
            for turn in _TURNS:
                test = self.compare(self.read(counter), ">=", self.const(turn))
                yield f"from turn {turn}", self.only_if(test)

    def _total(self, numbers: ir.Expr) -> ir.Expr:
        return self.apply(Op.SUM, t.NUMBER, numbers)

    def _numbers_in(self, name: str, value: ir.Expr) -> Found:
        type = value.type
        if type is t.BOOL:
            yield name, self.only_if(value)
        elif t.is_numeric(type):
            yield name, value
        elif t.required(type) is self.program.sides:
            yield f"{name} is own", self.only_if(self.is_own(value))
        elif isinstance(enum := t.required(type), t.Enum) and len(enum.members) <= _FEW:
            for word, member in enum.members.items():
                yield f"{name} is {word}", self.only_if(self.compare(value, "==", self.const(member, enum)))
        elif isinstance(type, t.ListOf):
            yield f"count of {name}", self.apply(Op.COUNT, t.INT, value)
        elif isinstance(type, t.Maybe):
            yield f"has {name}", self.only_if(self.is_set(value))

    def _stores_about(self, kind: t.Kind) -> list[Store]:
        """Its fields, and the variables that are keyed by it."""
        stores = self.program.stores
        return [x for x in stores if (x.kind is kind or x.keys == (kind,)) and x.type and not x.is_internal]

    def _of_thing(self, thing: ir.Expr, kind: t.Kind) -> Found:
        for store in self._stores_about(kind):
            yield from self._numbers_in(store.name, self.read(store, thing))
        for function in self.program.functions:
            if call := self._call_about(function, thing):
                yield from self._numbers_in(f"{function.name}()", call)
        if kind.roster_size <= _FEW:
            for other in kind.things[: kind.roster_size]:
                yield f"is {other.name}", self.only_if(self.compare(thing, "==", self.const(other, kind)))

    def _call_about(self, function: Function, thing: ir.Expr) -> ir.Expr | None:
        """If it is one of the book's, gives a number or a truth, and takes the thing and perhaps a side."""
        types, gives = [param.type for param in function.params], function.type or t.TEXT
        if function.sort not in ("def", "modifiers") or not (gives is t.BOOL or t.is_numeric(gives)):
            return None
        if types not in ([thing.type], [thing.type, self.program.sides], [self.program.sides, thing.type]):
            return None
        args = tuple(thing if type is thing.type else self.get(self.actor) for type in types)
        return ir.Call(self.span, gives, function, args)

    def _of_whereabouts(self, thing: ir.Expr, kind: t.Kind, others: Sequence[ir.Local]) -> Found:
        """Of a place, or of where a piece is."""
        yield from ((f"{name} there", count) for name, count in self._counts_at(thing, kind))
        if found := self._place_of(thing):
            place, tests = found
            for name, number in self._of_place(place, others):
                yield name, self.only_if(ir.Logic(self.span, t.BOOL, "and", tests), number)

    def _place_of(self, thing: ir.Expr) -> tuple[ir.Expr, tuple[ir.Expr, ...]] | None:
        """Where on the map it is, with the tests that it is there and that the actor can see so."""
        map, kind = self.program.map, thing.type
        field = place_field(self.program, kind) if isinstance(kind, t.Kind) else None
        if not map or not (kind is map or (field and t.required(field.type or t.UNKNOWN) is map)):
            return None
        held = self.read(field, thing) if field else thing
        place = replace(held, type=map)
        links = self.apply(Op.COUNT, t.INT, self.apply(Op.NEAR, t.ListOf(map), place))
        is_on_map = (
            self.apply(Op.HEX_ON_MAP, t.BOOL, place) if map.grid else self.compare(links, ">", self.const(0))
        )
        return place, (*self._if_seen(held), self.is_set(held), is_on_map)

    def _if_seen(self, value: ir.Expr) -> tuple[ir.Expr, ...]:
        """A test, if one is needed, so that one hidden piece does not spoil a count of the rest."""
        can_be_hidden = isinstance(value, ir.Read) and value.store.hides
        return (ir.Visible(self.span, t.BOOL, self.get(self.actor), value),) if can_be_hidden else ()

    def _forces(self) -> Iterator[tuple[str, ir.Local, Store, tuple[ir.Expr, ...]]]:
        """Each side's pieces of each kind: a name, a local for one, its place's field, and its tests."""
        for kind in self.program.kinds.values():
            if not (field := place_field(self.program, kind)):
                continue
            piece = ir.Local("piece", kind)
            if not (owner := self.owner_field(kind)):
                yield kind.name, piece, field, ()
                continue
            side = self.read(owner, self.get(piece))
            for whose, sign in (("own", "=="), ("enemy", "!=")):
                tests = *self._if_seen(side), self.compare(side, sign, self.get(self.actor))
                yield f"{whose} {kind.name}", piece, field, tests

    def _living(self, piece: ir.Local) -> ir.Expr:
        assert isinstance(piece.type, t.Kind)
        return self.read(piece.type.living)

    def _counts_at(self, place: ir.Expr, kind: t.Type) -> Found:
        for name, piece, field, tests in self._forces():
            if t.required(field.type or t.UNKNOWN) is kind:
                at = self.read(field, self.get(piece))
                is_there = *self._if_seen(at), self.compare(at, "==", place), *tests
                pieces = self.listed(piece, self._living(piece), is_there, self.get(piece))
                yield name, self.apply(Op.COUNT, t.INT, pieces)

    def _of_place(self, place: ir.Expr, others: Sequence[ir.Local]) -> Found:
        map = place.type
        assert isinstance(map, t.Kind)
        if map.grid:
            yield "column", self.apply(Op.HEX_COLUMN, t.INT, place)
            yield "row", self.apply(Op.HEX_ROW, t.INT, place)
        neighbour, near = ir.Local("neighbour", map), self.apply(Op.NEAR, t.ListOf(map), place)
        for name, count in self._counts_at(self.get(neighbour), map):
            yield f"{name} adjacent", self._total(self.listed(neighbour, near, (), count))

        def distance(other: ir.Expr) -> ir.Expr:
            return self.apply(Op.DISTANCE if map.grid else Op.AREA_DISTANCE, t.INT, place, other)

        def nearest(local: ir.Local, things: ir.Expr, tests: Sequence[ir.Expr]) -> Iterator[ir.Expr]:
            if found := self._place_of(self.get(local)):
                distances = self.listed(local, things, (*tests, *found[1]), distance(found[0]))
                yield self.apply(Op.MIN_OF, t.INT, distances, self.const(0))

        for name, piece, _, tests in self._forces():
            yield from ((f"distance to {name}", x) for x in nearest(piece, self._living(piece), tests))
        landmark = ir.Local("landmark", map)
        for name, places in self._landmarks(map):
            for ending, tests in self._states_of(self.get(landmark), map):
                yield from ((f"distance to {name}{ending}", x) for x in nearest(landmark, places, tests))
        for other in others:
            if found := self._place_of(self.get(other)):
                is_placed = ir.Logic(self.span, t.BOOL, "and", found[1])
                yield f"distance from {other.name}", self.only_if(is_placed, distance(found[0]))

    def _landmarks(self, map: t.Kind) -> Found:
        """The few places that have some value in a field that never changes, such as the towns."""
        places = map.things[: map.roster_size]
        for store in (x for x in map.fields.values() if x.is_fixed and not x.hides):
            type = t.required(store.type or t.UNKNOWN)
            sorts: dict[str, list[Thing]] = defaultdict(list)
            for place in places:
                if (value := store.roster.get(place)) and isinstance(type, t.Enum):
                    sorts[f"{store.name} {value}"].append(place)
                elif value and (type is t.BOOL or t.is_numeric(type)):
                    sorts[store.name].append(place)
            for name, found in sorts.items():
                if len(found) <= _FEW:
                    yield name, self.const(tuple(found), t.ListOf(map))

    def _states_of(self, place: ir.Expr, map: t.Kind) -> Iterator[tuple[str, tuple[ir.Expr, ...]]]:
        """Any landmark, or only one that is still to be taken."""
        yield "", ()
        for name, count in self._counts_at(place, map):
            if name.startswith("own "):
                yield f" with no {name}", (self.compare(count, "==", self.const(0)),)
        for store in self._stores_about(map):
            if store.changes and t.required(store.type or t.UNKNOWN) is self.program.sides:
                test = self.compare(self.read(store, place), "!=", self.get(self.actor))
                yield f" whose {store.name} is not own", (test,)
