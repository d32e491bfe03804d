"""Whether two whole checked programs are equal, renames and wording aside.

The rest of the diff looks for the kinds of change that it knows, to say where each is. That can never
show that there is no other. This module works from the opposite end. It goes through every field of
every object that the interpreter runs, and leaves out only what is listed here, each with its
reason. So a new field or form counts as a difference until somebody shows that it is none.

Each declaration becomes its *form*: nested tuples, in which another declaration stands as the
token that it shares with its counterpart, and a local as its number.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from fractions import Fraction
from functools import cache
from typing import Any

from attrs import evolve, fields, frozen
from msgspec import Struct
from msgspec.structs import replace

from rulelang.analysis.diff.lookups import look_up_alike
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.parts import Outline, Part
from rulelang.check import check
from rulelang.citations import Origin
from rulelang.hexes import Grid
from rulelang.interpreter import Code
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.program.declarations import PAUSED, Action, Clause, Function, Question, Routine, Store
from rulelang.program.operations import Op
from rulelang.values import Compound, Member, Shape, Thing

_LEFT_OUT = {
    # Where it is written, what it is called, and how it is logged.
    *("span", "origin", "roster_origins", "id", "name", "is_unlogged"),
    # Its place among the stores, and among the parameters, which are numbered first.
    *("index", "position"),
    # What the checker works out from the rest.
    *("reads", "is_recursive", "has_loop", "explains", "may_read_hidden", "changes", "questions"),
    *("is_variable", "has_stated_range", "is_created", "is_deleted", "roster_size", "living", "alive"),
    *("is_modified", "searcher"),
    # For bots, which play by the rules like anyone else.
    *("tactics", "steps"),
    # Only for telling a player why an option is missing.
    "reasons",
    # What reads a record names it, and that name says when it is written and cleared.
    "notes",
    # The position at the start stands for it.
    "roster",
}
# Their order is never seen: all of them apply, and none depends on another.
_UNORDERED = ("hides", "resets", "phases")
_PLAIN = (str, int, Fraction, t.Basic, t.Whole, Op, ir.Notice)


@frozen
class Difference:
    # The declaration in the old version and the new.
    parts: tuple[Part, Part]
    # The declarations that either version of it names, some change to which may be the cause.
    uses: set[Part]
    # If not, its decisions are only scored by other tactics.
    affects_play: bool = True


def differences(matching: Matching, skipped: set[Part]) -> Iterator[Difference]:
    """Among the declarations that both versions have, but for those known to differ."""
    old, new = matching.old, matching.new
    same = _with_clauses_in_old_order(matching, skipped)
    own = dict(zip(same.old.parts + same.new.parts, old.parts + new.parts, strict=True))

    def forms(with_words: bool) -> tuple[_Form, _Form]:
        return _Form(same, same.old, with_words), _Form(same, same.new, with_words)

    for a, b in same.pairs:
        if a.parent or own[a] in skipped or not a.can_affect_play:
            continue
        for with_words in (True, False):
            before, after = forms(with_words)
            if is_equal := before.declared(a.entity) == after.declared(b.entity):
                break
        if is_equal and isinstance(a.entity, Chart) and isinstance(b.entity, Chart):
            is_equal = look_up_alike(same, a.entity, b.entity)
        if not is_equal or before.tactics != after.tactics:
            uses = {own[part] for part in before.uses | after.uses}
            yield Difference((own[a], own[b]), uses, affects_play=not is_equal)
    before, after = forms(with_words=False)
    if before.frame() != after.frame() and old.parts and new.parts:
        yield Difference((old.parts[0], new.parts[0]), {own[part] for part in before.uses | after.uses})


def _with_clauses_in_old_order(matching: Matching, skipped: set[Part]) -> Matching:
    """The checker compiles a list's clauses into one body. If some have only changed places, and `order`
    has shown that to be harmless, they go back, so that the bodies can be held to being equal."""
    new, restored = matching.new, {}
    for old_host, host in matching.pairs:
        if old_host in skipped:
            continue
        if (wanted := [matching.partner[x] for x in old_host.clauses]) != host.clauses:
            restored[host.name] = tuple(part.entity for part in wanted)
    if not restored:
        return matching
    declarations: list[Any] = list(new.program.book.declarations)
    for index, node in enumerate(declarations):
        if getattr(node, "clauses", None) and node.name in restored:
            declarations[index] = replace(node, clauses=restored[node.name])
    program = check(evolve(new.program.book, declarations=declarations))
    return Matching(matching.old.code, Code(program)) if program.loads else matching


@cache
def _kept(sort: Any) -> list[str]:
    # An expression's type and a function's follow from their code. A deduced one holds its constants.
    is_deduced = issubclass(sort, ir.Expr | Function)
    names = sort.__struct_fields__ if issubclass(sort, Struct) else [field.name for field in fields(sort)]
    return [name for name in names if name not in _LEFT_OUT and not (is_deduced and name == "type")]


class _Form:
    def __init__(self, matching: Matching, outline: Outline, with_words: bool) -> None:
        self.matching, self.outline, self.noticed = matching, outline, outline.noticed
        self.with_words = with_words
        self.uses: set[Part] = set()
        # For each decision, the names of the tactics that score it.
        self.tactics: list[set[Hashable]] = []
        self._locals: dict[ir.Local, int] = {}

    def frame(self) -> Hashable:
        """What the program has beside its declarations."""
        program = self.outline.program
        return self.of((list(program.sides.members.values()), program.watches, program.game, program.map))

    def declared(self, entity: object) -> Hashable:
        match entity:
            case Chart(type=type, axes=axes, columns=columns):  # `look_up_alike` compares the keys and cells.
                headings = list(columns.members) if self.noticed.shows_forms_of(columns) else None
                return self.of((type, [(axis.sort, axis.type) for axis in axes], headings))
            case t.Enum(members=members):
                return self.listed(entity, list(members.values()), entity.name in self.noticed.ranked)
            case t.Variants(cases=cases):
                return self.spelling(entity), frozenset(map(self.case, cases.values()))
            case t.Kind():
                things = self.listed(entity, entity.things[: entity.roster_size], is_ordered=True)
                stores = frozenset((self.of(store), self.store(store)) for store in entity.fields.values())
                hides, shown = frozenset(map(self.of, entity.hides)), self.noticed.of_shown(entity)
                return (
                    self.spelling(entity),
                    things,
                    stores,
                    hides,
                    self.of((shown, entity.grid, entity.joined_by)),
                )
            case Store():
                return self.store(entity)
            case Action():
                return self.opened(entity, routine=self.opened(entity.routine))
            case Function() | Routine():
                return self.opened(entity)
            case Member(name=name):
                return name if self.noticed.spells(self.outline.program.sides) else None
            case Thing() | Origin():  # A thing is part of its kind, and a `hide` of what it hides.
                return None
        raise AssertionError(entity)

    def spelling(self, type: t.Named) -> Hashable:
        return type.name if self.noticed.spells(type) else None

    def listed(self, type: t.Type, values: list[Any], is_ordered: bool) -> Hashable:
        forms = [(self.of(value), value.name if self.noticed.spells(type) else None) for value in values]
        return tuple(forms) if is_ordered else frozenset(forms)

    def case(self, case: t.Case) -> Hashable:
        shape, is_spelt = case.shape, self.noticed.spells(case.owner)
        form = shape.form if self.noticed.shows_forms_of(case.owner) else None
        parts = self.by_field(shape, [(field.type, field.default) for field in case.fields])
        return self.of(shape), parts, (shape.name, shape.fields) if is_spelt else None, form

    def by_field(self, shape: Shape, values: Any) -> Hashable:
        """A record's fields may come in any order. A result's go by position."""
        forms = [self.of(value) for value in values]
        owner = self.outline.by_entity[id(shape)].entity
        if not isinstance(owner, t.Variants):
            return tuple(forms)
        return frozenset(zip(map(self.of, owner.cases[shape.name].fields), forms, strict=True))

    def store(self, store: Store) -> Hashable:
        things = store.kind.things[: store.kind.roster_size] if store.kind else ()
        start = self.outline.code.start
        keyed = frozenset(self.of((key, start.get(store, key))) for key in start.keys_of(store) if store.keys)
        return self.opened(store), self.of([start.get(store, thing) for thing in things]), keyed

    def of(self, value: Any) -> Hashable:
        if value is None or isinstance(value, bool):
            return (value,)
        if isinstance(value, _PLAIN):
            return value
        if isinstance(value, ir.Apply):
            return self.operation(value)
        if isinstance(value, ir.Node):
            return self.opened(value)
        if part := self.outline.by_entity.get(id(value)):
            self.uses.add(part.top)
            return "#", self.matching.token(part)
        match value:
            case Compound(shape, parts):
                return self.of(shape), self.by_field(shape, parts)
            case tuple() | list():
                return ("(", *map(self.of, self.unwrapped(value)))
            case ir.Local(type=type):
                # A loop skips what is deleted only if its local is a thing, and no optional.
                return "local", self._locals.setdefault(value, len(self._locals)), isinstance(type, t.Kind)
            case Store(index=index, kind=kind, name=name):  # The machine's own, such as fired(trigger).
                return "store", index if index <= PAUSED else name.partition("(")[0], self.of(kind)
            case Clause(host=host, name=name, operator=operator):
                return "clause", operator, name if self.noticed.names_clauses_of(host) else None
            case Question(option=option, tactics=tactics):
                self.tactics.append({self.matching.token(self.outline.tactics[x.span]) for x in tactics})
                return "question", self.of(t.widened(option))
            case Grid(stagger=stagger, hexes=hexes):
                return str(stagger), self.of([(hex, hex.name, hex.near) for hex in hexes])
            case Origin():
                return "origin"
            case t.Enum():  # The sides.
                return "Side"
            case Function() | Routine():  # A part of some declaration: a default, a guard, a `previous`.
                if part := self.outline.named(value.name):
                    self.uses.add(part)
        return self.opened(value)

    def unwrapped(self, items: Any) -> Iterator[Any]:
        """Which rule a statement answers to changes only how it is cited."""
        for item in items:
            if isinstance(item, ir.Cited):
                yield from self.unwrapped(item.body)
            elif self.with_words or not self.noticed.says_only_words(item):
                yield item

    def opened(self, value: Any, **given: Hashable) -> Hashable:
        outer = self._locals
        if isinstance(value, Function | Routine):
            self._locals = {local: number for number, local in enumerate(value.locals)}
        if isinstance(value, Routine):
            resets = [store for store in value.resets if not store.is_internal]
            value = evolve(value, body=value.body[value.notes :], resets=resets)
        form: list[Hashable] = [type(value).__name__]
        sort: Any = type(value)
        for name in _kept(sort):
            field = getattr(value, name)
            if name in given:
                form.append(given[name])
            elif name in _UNORDERED:
                form.append(frozenset(map(self.of, field)))
            else:
                form.append(self.of(field))
        self._locals = outer
        return tuple(form)

    def operation(self, node: ir.Apply) -> Hashable:
        args: Any = node.args
        match node:
            case ir.Apply(op=Op.PRESENT | Op.SURELY, args=(value, _)):  # The second is for the message.
                args = [value]
            case ir.Apply(op=Op.BOUNDED, args=(value, ir.Const(value=(bounds, _)))):
                args = [value, bounds]
            case ir.Apply(op=Op.WORDING) if not self.with_words:
                args = [piece for piece in node.args if not self.noticed.is_only_words(piece)]
            case ir.Apply(op=Op.CONSTRUCT, args=(ir.Const(value=shape), *values)):
                in_order = [value for value in values if not self.noticed.is_harmless([value])]
                return node.op, self.of(shape), self.of(in_order), self.by_field(shape, values)
            case ir.Apply(op=Op.FIELD, args=(value, ir.Const(value=name))):
                return node.op, self.of(value), self.field(t.required(value.type), name)
        return node.op, self.of(args)

    def field(self, type: t.Type, name: str) -> Hashable:
        cases = type.cases.values() if isinstance(type, t.Variants) else ()
        return frozenset(
            (self.of(case.shape), self.by_field(case.shape, [x.name == name for x in case.fields]))
            for case in cases
            if name in case.shape.fields
        )
