"""A book as a tree of named parts: the things that a diff can say have changed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from attrs import Factory, define

from rulelang.analysis.diff.atoms import Atoms, Flattener
from rulelang.analysis.diff.noticed import Noticed
from rulelang.citations import UNSTAMPED, Origin
from rulelang.diagnostics import Span
from rulelang.interpreter import Code
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.program.declarations import Action, Function, Routine, Store
from rulelang.syntax import nodes as n
from rulelang.syntax.headings import heading, one_line
from rulelang.syntax.unparse import unparse
from rulelang.values import Thing, show

# These watch play or advise a bot, and change nothing in it.
_BYSTANDERS = ("example", "invariant", "tactic", "roster")


@define(eq=False, repr=False)
class Part:
    sort: str
    name: str
    origin: Origin
    # Its heading, as a diff shows it.
    text: str
    # What references to it refer to.
    entity: object = None
    # What it means, apart from its body and children; and what of it is only for people to read.
    meaning: tuple[Any, ...] = ()
    wording: tuple[Any, ...] = ()
    body: n.Body = ()
    parent: Part | None = None
    children: list[Part] = Factory(list)

    @property
    def path(self) -> str:
        return f"{self.parent.path}.{self.name}" if self.parent else self.name

    @property
    def top(self) -> Part:
        return self.parent.top if self.parent else self

    @property
    def own_forms(self) -> tuple[ir.Node, ...]:
        """The checked code in its `meaning`, which leaves out its body."""
        return tuple(x for x in self.meaning if isinstance(x, ir.Node))

    @property
    def is_clause(self) -> bool:
        return self.sort in ("clause", "require")

    @property
    def clauses(self) -> list[Part]:
        return [child for child in self.children if child.is_clause]

    @property
    def can_affect_play(self) -> bool:
        return self.sort not in _BYSTANDERS

    @property
    def whole_text(self) -> str:
        return "".join([self.text, ": " if self.body else "", "; ".join(map(one_line, self.body))])

    def add(self, *args: Any) -> None:
        self.children.append(child := Part(*args))
        child.parent = self

    def with_descendants(self) -> Iterator[Part]:
        yield self
        for child in self.children:
            yield from child.with_descendants()


class Outline:
    """One version's parts."""

    def __init__(self, code: Code, noticed: Noticed) -> None:
        self.code, self.program, self.noticed = code, code.program, noticed
        self.parts = [
            Part("side", name, UNSTAMPED, "side", side) for name, side in self.program.sides.members.items()
        ]
        self.parts += [self._declared(node, symbol) for node, symbol in self.program.declared]
        self.parts += [
            self._thing(kind, thing)
            for kind in self.program.kinds.values()
            for thing in kind.things[: kind.roster_size]
        ]
        self._by_name = {part.name: part for part in self.parts}
        # By where each is written.
        self.tactics: dict[Span, Part] = {}
        self._add_tactics()
        self.by_entity = {id(part.entity): part for part in self.every() if part.entity is not None}
        for part in self.parts:  # Other objects that stand for a declaration.
            match part.entity:
                case Action(routine=other) | t.Kind(living=other) | Chart(columns=other):
                    self.by_entity[id(other)] = part
                case t.Variants(is_record=True, cases=cases):
                    self.by_entity[id(cases[part.name].shape)] = part
        self.play = Flattener(set(self.by_entity), noticed, with_words=False)
        self.words = Flattener(set(self.by_entity), noticed, with_words=True)
        self._atoms: dict[Part, Atoms] = {}

    def every(self) -> Iterator[Part]:
        return (part for top in self.parts for part in top.with_descendants())

    def named(self, name: str) -> Part | None:
        return self._by_name.get(name)

    def forms(self, part: Part) -> tuple[ir.Node, ...]:
        """All its checked code."""
        return part.own_forms + self.program.forms_of(*part.body)

    def atoms(self, part: Part) -> Atoms:
        """Its meaning and its body together."""
        if part not in self._atoms:
            self._atoms[part] = self.play(*part.meaning, *self.program.forms_of(*part.body))
        return self._atoms[part]

    def _thing(self, kind: t.Kind, thing: Thing) -> Part:
        cells = [
            f"{name} = {show(store.roster[thing])}"
            for name, store in kind.fields.items()
            if thing in store.roster
        ]
        own = self.program.places[thing.name][1]
        return Part(
            "thing",
            thing.name,
            Origin(own.rule or kind.origin.rule, own.layer),
            f"{kind}({', '.join(cells)})",
            thing,
            (kind,),
        )

    def _declared(self, node: n.Declaration | n.Example, symbol: Any) -> Part:
        sort = node.sort if isinstance(node, n.Procedure) else type(node).__name__.lower()
        name = heading(node) if isinstance(node, n.Example) else node.name
        routine = symbol.routine if isinstance(symbol, Action) else symbol
        origin = symbol if isinstance(symbol, Origin) else routine.origin
        part = Part(
            sort,
            name,
            origin,
            heading(node),
            symbol,
            (sort, *self.program.forms_of(node)),
            body=getattr(node, "body", ()),
        )
        if isinstance(routine, Function | Routine) and sort != "trigger":
            is_stated = getattr(node, "type", None) is not None
            part.meaning += (
                [(p.type, p.default) for p in routine.params],
                routine.type if is_stated else None,
            )
        match symbol:
            case Store():
                part.meaning, part.wording = self._store(symbol)
            case Function(sort="invariant"):
                part.meaning += symbol.body
            case Function():
                part.wording = (symbol.is_unlogged,)
            case Routine():
                part.wording = (symbol.is_unlogged, getattr(node, "purpose", ()))
                part.meaning += (node.timing.word,) if isinstance(node, n.Trigger) else ()
            case Action():
                picks = [(pick.is_group, pick.options.body) for pick in symbol.picks]
                part.meaning += (symbol.side, symbol.is_for_humans, frozenset(symbol.phases), picks)
            case Chart():
                part.meaning += (symbol.type, [(axis.sort, axis.type, axis.clamp) for axis in symbol.axes])
                part.wording = ([(axis.name, axis.dice, axis.required) for axis in symbol.axes],)
            case t.Named():
                self._add_members(part, node, symbol)
        self._add_clauses(part, getattr(node, "clauses", ()))
        return part

    def _store(self, store: Store) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        resets = frozenset(phase for phase in self.program.routines if store in phase.resets)
        return (store.type, store.keys, store.default, store.is_mutual, resets), (store.is_unlogged,)

    def _add_members(self, part: Part, node: Any, type: t.Named) -> None:
        for member in node.members:
            name, text, origin = member.name, heading(member), self._origin(member, part)
            match type:
                case t.Enum(members=members):
                    part.add("member", name, origin, text, members[name])
                case t.Kind(fields=stores):
                    part.add(
                        "field", name, stores[name].origin, text, stores[name], *self._store(stores[name])
                    )
                case t.Variants(is_record=True, cases=cases):
                    field = next(field for field in cases[type.name].fields if field.name == name)
                    part.add("field", name, origin, text, field, (field.type, field.default))
                case t.Variants(cases=cases):
                    shape, types = cases[name].shape, [field.type for field in cases[name].fields]
                    # The order in which a cell gives its values is more than words.
                    order = [x for x in shape.form or range(len(types)) if isinstance(x, int)]
                    meaning = types, order, shape.form if self.noticed.shows_forms_of(type) else None
                    part.add("case", name, origin, text, shape, meaning, (shape.form,))
        if isinstance(type, t.Kind):
            part.meaning += (node.stagger, type.joined_by, self.noticed.of_shown(type))
            drawings = [f", draw {', '.join(x.fields)} as {x.style}" for x in node.drawings]
            part.wording = (type.shown, *drawings)
            part.text += "".join(drawings)
            part.text += f", hexes {node.stagger}" if node.stagger else ""
            part.text += f", areas joined by {', '.join(node.joined_by)}" if node.joined_by else ""
            part.text += f", shown {unparse(node.shown)}" if node.shown else ""
            rosters = (
                x for x in self.program.book.declarations if isinstance(x, n.Roster) and x.name == type.name
            )
            if roster := next(rosters, None):
                part.add("roster", "roster", roster.origin, "roster")
            maps = [x for x in self.program.book.declarations if isinstance(x, n.Map) and type.grid]
            for drawn in {x.field: x for x in reversed(maps) if not x.is_correction}.values():
                part.add("roster", f"{drawn.field} (map)", drawn.origin, heading(drawn))

    @staticmethod
    def _origin(node: n.Cited, host: Part) -> Origin:
        own = node.origin
        return Origin(
            own.rule or host.origin.rule,
            own.layer or (None if own.rule else host.origin.layer),
            own.marks,
            own.amended,
        )

    def _add_clauses(self, host: Part, clauses: tuple[n.Modifier | n.Clause | n.Require, ...]) -> None:
        names = [getattr(clause, "path", ("",))[-1] for clause in clauses]
        for name, clause in zip(names, clauses, strict=True):
            origin, checked = self.program.clause_origins[clause.id], self.program.forms_of(clause)
            if isinstance(clause, n.Require):
                callee = clause.condition.callee if isinstance(clause.condition, n.Call) else None
                host.add(
                    "require",
                    f"require {unparse(callee)}" if callee else "require",
                    origin,
                    heading(clause),
                    clause,
                    checked,
                    (clause.words,),
                )
                continue
            silenced = frozenset(
                other for x, other in zip(names, clauses, strict=True) if x in clause.overrides
            )
            operator = clause.sort if isinstance(clause, n.Clause) else clause.operator
            words, text = getattr(clause, "words", None), heading(clause)
            if words and isinstance(clause, n.Clause):
                text = text.replace(operator, f'{operator} "{words}"', 1)
            elif words:
                text = f'"{words}": {text}'
            host.add("clause", name, origin, text, clause, (operator, silenced, *checked), (words,))

    def _add_tactics(self) -> None:
        for node in self.program.book.declarations:
            if isinstance(node, n.Tactic):
                host, name = self._by_name[node.path[0]], ".".join(node.path[1:])
                host.add("tactic", name, node.origin, heading(node), node, self.program.forms_of(node))
                self.tactics[node.span] = host.children[-1]
