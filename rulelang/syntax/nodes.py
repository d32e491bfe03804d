"""The syntax tree. Nodes compare by what they say, not by where they stand."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar
from typing import Literal as OneOf

from attrs import field, fields, frozen

from rulelang.citations import UNSTAMPED, Origin
from rulelang.diagnostics import Span
from rulelang.values import Value


@frozen
class Node:
    span: Span = field(eq=False, repr=False, kw_only=True)


@frozen
class Cited(Node):
    """A node that can carry marks. The parser fills those in, and `amend` the rule and layer."""

    origin: Origin = field(default=UNSTAMPED, eq=False, repr=False, kw_only=True)


C = TypeVar("C", bound=Cited)


@cache
def said(sort: Any) -> list[str]:
    """The fields by which a sort of node compares."""
    return [attribute.name for attribute in fields(sort) if attribute.eq]


def with_origin(node: C, origin: Origin) -> C:
    """As `evolve`, at a third of the cost."""
    sort: Any = type(node)
    copy: C = sort(*[getattr(node, name) for name in said(sort)], span=node.span, origin=origin)
    return copy


def words_in(node: Node) -> set[str]:
    """Every name and other piece of text in it."""
    words: set[str] = set()
    pending: list[Any] = [node]
    for value in pending:  # It grows as we go.
        sort: Any = type(value)
        if sort is str:
            words.add(value)
        elif sort is tuple:
            pending += value
        elif isinstance(value, Node):
            pending += [getattr(value, name) for name in said(sort)]
    return words


def children(node: Node) -> Iterator[Node]:
    sort: Any = type(node)
    for name in said(sort):
        value = getattr(node, name)
        if isinstance(value, Node):
            yield value
        elif type(value) is tuple:
            yield from (item for item in value if isinstance(item, Node))


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, in source order."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(list(children(node))))


# Types


@frozen
class TypeName(Node):
    pass


@frozen
class NamedType(TypeName):
    name: str


@frozen
class DiceType(TypeName):
    dice: str


@frozen
class ListType(TypeName):
    item: TypeName


@frozen
class OptionalType(TypeName):
    inner: TypeName


@frozen
class ClampedType(TypeName):
    inner: TypeName


@frozen
class RangeType(TypeName):
    # A number, a constant's name, or None for an open end.
    low: int | str | None
    high: int | str | None


# Expressions


@frozen
class Expr(Node):
    pass


@frozen
class Literal(Expr):
    value: Value
    # As written, which also keeps `1` apart from `true`.
    text: str


@frozen
class Template(Expr):
    parts: tuple[str | Expr, ...]


@frozen
class Name(Expr):
    name: str


@frozen
class Attribute(Expr):
    subject: Expr
    name: str


@frozen
class Index(Expr):
    subject: Expr
    keys: tuple[Expr, ...]


@frozen
class Argument(Node):
    name: str | None
    value: Expr


@frozen
class Call(Expr):
    callee: Expr
    arguments: tuple[Argument, ...]


@frozen
class New(Expr):
    kind: str
    arguments: tuple[Argument, ...]


@frozen
class Prefixed(Expr):
    operator: str
    operand: Expr


@frozen
class Arithmetic(Expr):
    """A chain is flat, so that a long sum is not a deep tree."""

    operands: tuple[Expr, ...]
    operators: tuple[str, ...]


@frozen
class Comparison(Expr):
    operands: tuple[Expr, ...]
    operators: tuple[str, ...]


@frozen
class Logic(Expr):
    operator: str
    operands: tuple[Expr, ...]


@frozen
class Conditional(Expr):
    then: Expr
    condition: Expr
    otherwise: Expr


@frozen
class Range(Expr):
    low: Expr
    high: Expr


@frozen
class Shift(Expr):
    column: Expr
    by: Expr


@frozen
class List(Expr):
    items: tuple[Expr, ...]


@frozen
class Each(Node):
    name: str
    items: Expr


@frozen
class Comprehension(Expr):
    item: Expr
    parts: tuple[Each | Expr, ...]
    order: Expr | None


def filter_of(name: str, items: Expr) -> Expr | None:
    """The `c` of `name in xs if c`."""
    match items:
        case Comprehension(Name(item), (Each(each), Expr() as guard), None) if item == each == name:
            return guard
    return None


@frozen
class Roll(Expr):
    dice: str


@frozen
class BareDice(Expr):
    dice: str


@frozen
class Passing(Expr):
    """`pass`, as an example's answer."""


@frozen
class Pattern(Node):
    pass


@frozen
class CasePattern(Pattern):
    path: tuple[str, ...]
    parts: tuple[Pattern, ...] | None


@frozen
class LiteralPattern(Pattern):
    value: Expr


@frozen
class RangePattern(Pattern):
    low: int | None
    high: int | None


@frozen
class AnyPattern(Pattern):
    pass


@frozen
class ValueArm(Node):
    patterns: tuple[Pattern, ...]
    value: Expr


@frozen
class MatchValue(Expr):
    subject: Expr
    arms: tuple[ValueArm, ...]


# Statements


@frozen
class Statement(Cited):
    pass


Body = tuple[Statement, ...]


@frozen
class Evaluate(Statement):
    value: Expr


@frozen
class Let(Statement):
    sort: OneOf["let", "var"]
    name: str
    type: TypeName | None
    value: Expr


@frozen
class Assign(Statement):
    target: Expr
    operator: str
    value: Expr
    which: OneOf["this", "next"] | None = None
    phase: str | None = None


@frozen
class Return(Statement):
    value: Expr | None = None


@frozen
class Jump(Statement):
    word: OneOf["pass", "break", "continue"]


@frozen
class Emit(Statement):
    event: Expr


@frozen
class Say(Statement):
    text: Expr


@frozen
class Delete(Statement):
    thing: Expr


@frozen
class Offer(Statement):
    side: Expr
    once: str | None
    until: Expr | None


@frozen
class End(Statement):
    label: Expr
    winner: Expr | None


@frozen
class Require(Statement):
    condition: Expr


@frozen
class Expect(Statement):
    condition: Expr


@frozen
class Dice(Statement):
    faces: tuple[Expr, ...]


@frozen
class Answer(Statement):
    answers: tuple[Expr, ...]


@frozen
class Branch(Node):
    condition: Expr
    body: Body


@frozen
class If(Statement):
    branches: tuple[Branch, ...]
    body: Body  # the `else`


@frozen
class For(Statement):
    name: str
    items: Expr
    body: Body


@frozen
class While(Statement):
    condition: Expr
    body: Body


@frozen
class Repeat(Statement):
    times: Expr
    body: Body


@frozen
class Arm(Node):
    patterns: tuple[Pattern, ...]
    body: Body


@frozen
class Match(Statement):
    subject: Expr
    branches: tuple[Arm, ...]


@frozen
class Step(Statement):
    name: str
    body: Body


@frozen
class Secretly(Statement):
    body: Body


@frozen
class Privately(Statement):
    side: Expr
    body: Body


@frozen
class Inserted(Statement):
    """Statements that an amendment put into another rule's body. Only `amend` makes these."""

    # The `insert` that made it, such as ("after", "resolve").
    place: tuple[str, str]
    body: Body


# Clauses. `path` is the clause's name, after its list's name if it is added from afar.


@frozen
class Modifier(Cited):
    path: tuple[str, ...]
    # One of + - * = "/down" "/up" "least" "most".
    operator: str
    amount: Expr
    guard: Expr | None
    overrides: tuple[str, ...]


@frozen
class Clause(Statement):
    sort: OneOf["forbid", "allow"]
    path: tuple[str, ...]
    words: str | None
    guard: Expr | None
    overrides: tuple[str, ...]


@frozen
class Tactic(Cited):
    path: tuple[str, ...]
    score: Modifier


# Declarations


@frozen
class Declaration(Cited):
    name: str


@frozen
class Param(Node):
    name: str
    type: TypeName
    default: Expr | None


@frozen
class Trait(Node):
    word: OneOf["resets", "mutual", "unlogged"]
    phase: str | None = None


@frozen
class Field(Declaration):
    type: TypeName
    default: Expr | None
    traits: tuple[Trait, ...]


@frozen
class Const(Declaration):
    type: TypeName | None
    value: Expr
    clauses: tuple[Modifier, ...] = ()


@frozen
class Var(Declaration):
    keys: tuple[TypeName, ...]
    type: TypeName | None
    default: Expr | None
    traits: tuple[Trait, ...]


@frozen
class Case(Declaration):
    """A member of an enum or a result."""

    params: tuple[Param, ...] = ()
    form: str | None = None


@frozen
class Enum(Declaration):
    members: tuple[Case, ...]


@frozen
class Result(Declaration):
    members: tuple[Case, ...]


@frozen
class Record(Declaration):
    members: tuple[Field, ...]


@frozen
class Kind(Declaration):
    members: tuple[Field, ...]
    shown: Template | None
    # For a kind of hex, which columns sit half a hex lower.
    low_columns: OneOf["odd", "even"] | None = None


# The field that every kind of hex has, in which an off-map box lists what it touches.
BOX_LINKS = "adjacent"


@frozen
class Cell(Cited):
    """A cell's text, with dashes and spaces made plain. A closing `?` is still there."""

    text: str


@frozen
class Row(Cited):
    cells: tuple[Cell, ...]


@frozen
class Roster(Declaration):
    rows: tuple[Row, ...]


@frozen
class Map(Cited):
    kind: str
    field: str
    # Each symbol of a picture, and the cell that it stands for.
    legend: tuple[tuple[str, str], ...]
    rows: tuple[Row, ...]
    # Whether a `set` made it, so that it overrules the others. Only `amend` makes these.
    is_correction: bool = False


@frozen
class Table(Declaration):
    axes: tuple[Param, ...]
    type: TypeName
    inverted: str | None
    rows: tuple[Row, ...]


@frozen
class MoreTable(Declaration):
    rows: tuple[Row, ...]


@frozen
class Def(Declaration):
    params: tuple[Param, ...]
    type: TypeName | None
    body: Body
    # What it replaced, for `previous(...)`.
    previous: Def | None = None
    clauses: tuple[Modifier, ...] = ()
    is_unlogged: bool = False


@frozen
class Modifiers(Declaration):
    params: tuple[Param, ...]
    type: TypeName | None
    start: Expr | None
    is_unlogged: bool
    clauses: tuple[Modifier, ...]


@frozen
class Permission(Declaration):
    params: tuple[Param, ...]
    clauses: tuple[Clause, ...]


@frozen
class Procedure(Declaration):
    sort: OneOf["procedure", "phase"]
    params: tuple[Param, ...]
    type: TypeName | None
    is_unlogged: bool
    body: Body
    previous: Procedure | None = None


@frozen
class Action(Declaration):
    picks: tuple[Each, ...]
    side: str | None
    phases: tuple[str, ...]
    is_for_humans: bool
    clauses: tuple[Clause | Require, ...]
    body: Body


@frozen
class Event(Declaration):
    params: tuple[Param, ...]


@frozen
class Timing(Node):
    word: OneOf["on", "before", "after", "when"]
    # The event, phase, procedure or action; None for `any action` and `when`.
    subject: str | None = None
    binders: tuple[str, ...] | None = None
    during: str | None = None
    condition: Expr | None = None


@frozen
class Trigger(Declaration):
    once: bool
    each: Each | None
    timing: Timing
    guard: Expr | None
    body: Body


@frozen
class Hide(Declaration):
    params: tuple[Param, ...]
    targets: tuple[Expr, ...]
    excepted: tuple[str, ...] | None
    viewers: tuple[Expr, ...]
    guard: Expr | None


@frozen
class Invariant(Declaration):
    condition: Expr


@frozen
class Example(Cited):
    title: str
    body: Body


# Amendments


@frozen
class Amendment(Cited):
    pass


@frozen
class Set(Amendment):
    path: tuple[str, ...]
    keys: tuple[str, ...] | None
    value: Expr
    was: Expr | None


@frozen
class SetRoster(Amendment):
    kind: str
    rows: tuple[Row, ...]


@frozen
class Extend(Amendment):
    more: Enum | Result | Record | Kind | Roster | MoreTable | Map


@frozen
class Replace(Amendment):
    new: Cited


@frozen
class ReplaceStep(Amendment):
    path: tuple[str, ...]
    body: Body


@frozen
class Remove(Amendment):
    path: tuple[str, ...]
    keys: tuple[str, ...] | None


@frozen
class RemoveRule(Amendment):
    number: str


@frozen
class RemoveExample(Amendment):
    title: str


@frozen
class RemoveMap(Amendment):
    kind: str
    field: str


@frozen
class Insert(Amendment):
    when: OneOf["before", "after"]
    path: tuple[str, ...]
    body: Body


@frozen
class Clarify(Amendment):
    number: str
    text: Template


@frozen
class Reword(Amendment):
    number: str
    text: Template


@frozen
class Renumber(Amendment):
    old: str
    new: str


# The frame of a file


@frozen
class Header(Node):
    title: str
    entries: tuple[Node, ...]


@frozen
class Edition(Node):
    text: str


@frozen
class Sides(Node):
    names: tuple[str, ...]


@frozen
class Include(Node):
    word: OneOf["include", "use", "amends"]
    target: str


@frozen
class RuleText(Node):
    text: Template


@frozen
class Rule(Node):
    number: str
    title: str | None
    # The variant without which it does not exist.
    needs: str | None
    entries: tuple[Node, ...]


@frozen
class Relation(Node):
    word: OneOf["after", "supersedes", "requires", "excludes"]
    names: tuple[str, ...]


@frozen
class Layer(Cited):
    sort: OneOf["erratum", "variant"]
    name: str
    title: str | None
    date: str | None
    relations: tuple[Relation, ...]
    entries: tuple[Node, ...]

    def named(self, *words: str) -> frozenset[str]:
        """Whatever it names after any of these words, such as "supersedes"."""
        return frozenset(name for rel in self.relations if rel.word in words for name in rel.names)
