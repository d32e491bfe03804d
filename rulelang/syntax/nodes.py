"""The syntax tree. Nodes compare by what they say, not by where they stand."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from enum import StrEnum, auto
from functools import cache
from operator import attrgetter
from typing import Any
from typing import Literal as OneOf

from msgspec import Struct
from msgspec.structs import replace

from rulelang.citations import UNSTAMPED, Origin
from rulelang.diagnostics import Span
from rulelang.values import Value

NodeId = tuple[str, Span]


class Node(Struct, frozen=True, kw_only=True, eq=False):
    span: Span

    @property
    def id(self) -> NodeId:
        """The same in every run, and in every version that has its file."""
        return type(self).__name__, self.span

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Node) and said_by(self) == said_by(other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(said_by(self))


class Cited(Node, frozen=True, kw_only=True):
    """A node that can carry marks. The parser fills those in, and `amend` the rule and layer."""

    origin: Origin = UNSTAMPED


@cache
def said(sort: Any) -> list[str]:
    """The fields by which a sort of node compares."""
    return [name for name in sort.__struct_fields__ if name not in ("span", "origin")]


@cache
def _reader(sort: Any) -> Callable[[Node], tuple[Any, ...]]:
    return attrgetter("__class__", *said(sort)) if said(sort) else lambda _: (sort,)


def said_by(node: Node) -> tuple[Any, ...]:
    """Its sort, and those fields."""
    sort: Any = type(node)
    return _reader(sort)(node)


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


def rebuilt(value: Any, change: Callable[[Any], Any]) -> Any:
    """A node, or a tuple of them, made anew from the leaves up. `change` is given each new node."""
    if type(value) is tuple:
        return tuple([rebuilt(item, change) for item in value])
    if not isinstance(value, Node):
        return value
    sort: Any = type(value)
    return change(replace(value, **{name: rebuilt(getattr(value, name), change) for name in said(sort)}))


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, in source order."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(list(children(node))))


# Types


class TypeName(Node, frozen=True):
    pass


class NamedType(TypeName, frozen=True):
    name: str


class DiceType(TypeName, frozen=True):
    dice: str


class ListType(TypeName, frozen=True):
    item: TypeName


class OptionalType(TypeName, frozen=True):
    inner: TypeName


class ClampedType(TypeName, frozen=True):
    inner: TypeName


class RangeType(TypeName, frozen=True):
    # A number, a constant's name, or None for an open end.
    low: int | str | None
    high: int | str | None


# Expressions


class Expr(Node, frozen=True):
    pass


class Literal(Expr, frozen=True):
    value: Value
    # As written, which also keeps `1` apart from `true`.
    text: str


class Template(Expr, frozen=True):
    parts: tuple[str | Expr, ...]


class Name(Expr, frozen=True):
    name: str


class Attribute(Expr, frozen=True):
    subject: Expr
    name: str


class Index(Expr, frozen=True):
    subject: Expr
    keys: tuple[Expr, ...]


class Argument(Node, frozen=True):
    name: str | None
    value: Expr


class Call(Expr, frozen=True):
    callee: Expr
    arguments: tuple[Argument, ...]


class New(Expr, frozen=True):
    kind: str
    arguments: tuple[Argument, ...]


class Prefixed(Expr, frozen=True):
    operator: str
    operand: Expr


class Arithmetic(Expr, frozen=True):
    """A chain is flat, so that a long sum is not a deep tree."""

    operands: tuple[Expr, ...]
    operators: tuple[str, ...]


class Comparison(Expr, frozen=True):
    operands: tuple[Expr, ...]
    operators: tuple[str, ...]


class Logic(Expr, frozen=True):
    operator: str
    operands: tuple[Expr, ...]


class Conditional(Expr, frozen=True):
    then: Expr
    condition: Expr
    otherwise: Expr


class Range(Expr, frozen=True):
    low: Expr
    high: Expr


class Shift(Expr, frozen=True):
    column: Expr
    by: Expr


class List(Expr, frozen=True):
    items: tuple[Expr, ...]


class Each(Node, frozen=True):
    name: str
    items: Expr


class Comprehension(Expr, frozen=True):
    item: Expr
    parts: tuple[Each | Expr, ...]
    order: Expr | None


# What `xs where c` calls each item. It is short for `[it for it in xs if c]`.
IT = "it"


def filter_of(name: str, items: Expr) -> Expr | None:
    """The `c` of `name in xs if c`."""
    match items:
        case Comprehension(Name(item), (Each(each), Expr() as guard), None) if item == each == name:
            return guard
    return None


class Is(Expr, frozen=True):
    subject: Expr
    is_negated: bool
    case: tuple[str, ...]


class Done(Expr, frozen=True):
    # A call, or a bare name.
    deed: Expr
    phase: str


class Roll(Expr, frozen=True):
    dice: str


class BareDice(Expr, frozen=True):
    dice: str


class Passing(Expr, frozen=True):
    """`pass`, as an example's answer."""


class NamedAnswer(Expr, frozen=True):
    question: str
    value: Expr


class Pattern(Node, frozen=True):
    pass


class CasePattern(Pattern, frozen=True):
    path: tuple[str, ...]
    parts: tuple[Pattern, ...] | None


class LiteralPattern(Pattern, frozen=True):
    value: Expr


class RangePattern(Pattern, frozen=True):
    low: int | None
    high: int | None


class AnyPattern(Pattern, frozen=True):
    pass


class ValueArm(Node, frozen=True):
    patterns: tuple[Pattern, ...]
    value: Expr


class MatchValue(Expr, frozen=True):
    subject: Expr
    arms: tuple[ValueArm, ...]


# Statements


class Statement(Cited, frozen=True):
    pass


Body = tuple[Statement, ...]


class Evaluate(Statement, frozen=True):
    value: Expr


class Let(Statement, frozen=True):
    sort: OneOf["let", "var"]
    name: str
    type: TypeName | None
    value: Expr


class Assign(Statement, frozen=True):
    target: Expr
    operator: str
    value: Expr
    which: OneOf["this", "next"] | None = None
    phase: str | None = None


class Return(Statement, frozen=True):
    value: Expr | None = None


class Jump(Statement, frozen=True):
    word: OneOf["pass", "break", "continue"]


class Emit(Statement, frozen=True):
    event: Expr


class Say(Statement, frozen=True):
    text: Expr


class Delete(Statement, frozen=True):
    thing: Expr


class Offer(Statement, frozen=True):
    side: Expr
    once: str | None
    until: Expr | None


class End(Statement, frozen=True):
    label: Expr
    winner: Expr | None


class Require(Statement, frozen=True):
    condition: Expr
    # What a player is told if it does not hold.
    words: str | None = None


class OnceEach(Statement, frozen=True):
    """The action that it stands in makes it a clause."""

    phase: str
    pick: str | None


class Expect(Statement, frozen=True):
    condition: Expr


class Dice(Statement, frozen=True):
    faces: tuple[Expr, ...]


class Position(Statement, frozen=True):
    # It starts on the statement's own line.
    text: str


class Answer(Statement, frozen=True):
    answers: tuple[Expr, ...]


class Branch(Node, frozen=True):
    condition: Expr
    body: Body


class If(Statement, frozen=True):
    branches: tuple[Branch, ...]
    body: Body  # the `else`


class For(Statement, frozen=True):
    name: str
    items: Expr
    body: Body


class While(Statement, frozen=True):
    condition: Expr
    body: Body


class Repeat(Statement, frozen=True):
    times: Expr
    body: Body


class Arm(Node, frozen=True):
    patterns: tuple[Pattern, ...]
    body: Body


class Match(Statement, frozen=True):
    subject: Expr
    branches: tuple[Arm, ...]


class Step(Statement, frozen=True):
    name: str
    body: Body


class Secretly(Statement, frozen=True):
    body: Body


class Privately(Statement, frozen=True):
    side: Expr
    body: Body


class Inserted(Statement, frozen=True):
    """Statements that an amendment put into another rule's body. Only `amend` makes these."""

    # The `insert` that made it, such as ("after", "resolve").
    place: tuple[str, str]
    body: Body


# Clauses. `path` is the clause's name, after its list's name if it is added from afar.


class Modifier(Cited, frozen=True):
    path: tuple[str, ...]
    # One of + - * = "/down" "/up" "least" "most".
    operator: str
    amount: Expr
    guard: Expr | None
    overrides: tuple[str, ...]
    words: str | None = None


class Clause(Statement, frozen=True):
    sort: OneOf["forbid", "allow"]
    path: tuple[str, ...]
    words: str | None
    guard: Expr | None
    overrides: tuple[str, ...]


class Tactic(Cited, frozen=True):
    path: tuple[str, ...]
    score: Modifier


# Declarations


class Declaration(Cited, frozen=True):
    name: str


class Param(Node, frozen=True):
    name: str
    type: TypeName
    default: Expr | None


class Trait(Node, frozen=True):
    word: OneOf["resets", "mutual", "unlogged"]
    phase: str | None = None


class Field(Declaration, frozen=True):
    type: TypeName
    default: Expr | None
    traits: tuple[Trait, ...]


class Const(Declaration, frozen=True):
    type: TypeName | None
    value: Expr
    clauses: tuple[Modifier, ...] = ()


class Var(Declaration, frozen=True):
    keys: tuple[TypeName, ...]
    type: TypeName | None
    default: Expr | None
    traits: tuple[Trait, ...]
    # Each has the keys of one cell, then the value that `set` has it start with.
    starts: tuple[Row, ...] = ()


class Case(Declaration, frozen=True):
    """A member of an enum or a result."""

    params: tuple[Param, ...] = ()
    form: str | None = None


class Enum(Declaration, frozen=True):
    members: tuple[Case, ...]


class Result(Declaration, frozen=True):
    members: tuple[Case, ...]


class Record(Declaration, frozen=True):
    members: tuple[Field, ...]


class Style(StrEnum):
    LINKS = auto()
    HEXSIDES = auto()
    SIGHT = auto()
    TRACK = auto()
    ENDS = auto()
    POSITION = auto()
    OUTLINE = auto()
    COLOUR = auto()
    COUNTER = auto()


class Drawing(Node, frozen=True):
    """Such as `draw roads, rails as links`. It is for pages, and never changes play."""

    fields: tuple[str, ...]
    style: str


class Kind(Declaration, frozen=True):
    members: tuple[Field, ...]
    shown: Template | None
    # For a kind of hex, such as "odd columns low".
    stagger: str = ""
    # For a kind of area, the fields that list its neighbours.
    joined_by: tuple[str, ...] = ()
    drawings: tuple[Drawing, ...] = ()


# The field that every kind of hex has, in which an off-map box lists what it touches.
BOX_LINKS = "adjacent"
# The column of a roster that says how many things a row stands for.
COPIES = "copies"


class Cell(Cited, frozen=True):
    """A cell's text, with dashes and spaces made plain. A closing `?` is still there."""

    text: str


class Row(Cited, frozen=True):
    cells: tuple[Cell, ...]


class Roster(Declaration, frozen=True):
    rows: tuple[Row, ...]


class Map(Cited, frozen=True):
    kind: str
    field: str
    # Each symbol of a picture, and the cell that it stands for.
    legend: tuple[tuple[str, str], ...]
    rows: tuple[Row, ...]
    # Whether a `set` made it, so that it overrules the others. Only `amend` makes these.
    is_correction: bool = False


class Table(Declaration, frozen=True):
    axes: tuple[Param, ...]
    type: TypeName
    inverted: str | None
    rows: tuple[Row, ...]
    # A table with three axes becomes two. That with the results has the other's name, and the place among
    # the three of the axis that picks a row of headings. The other finds the columns.
    headings: tuple[str, int] | None = None
    finds_columns: bool = False


class MoreTable(Declaration, frozen=True):
    rows: tuple[Row, ...]


class Def(Declaration, frozen=True):
    params: tuple[Param, ...]
    type: TypeName | None
    body: Body
    # What it replaced, for `previous(...)`.
    previous: Def | None = None
    clauses: tuple[Modifier, ...] = ()
    is_unlogged: bool = False


class Modifiers(Declaration, frozen=True):
    params: tuple[Param, ...]
    type: TypeName | None
    start: Expr | None
    is_unlogged: bool
    clauses: tuple[Modifier, ...]


class Permission(Declaration, frozen=True):
    params: tuple[Param, ...]
    clauses: tuple[Clause, ...]


class Procedure(Declaration, frozen=True):
    sort: OneOf["procedure", "phase"]
    params: tuple[Param, ...]
    type: TypeName | None
    is_unlogged: bool
    body: Body
    previous: Procedure | None = None
    # The words after its `for`, such as ("resolving", "attack").
    purpose: tuple[str, ...] = ()


class Action(Declaration, frozen=True):
    picks: tuple[Each, ...]
    side: str | None
    phases: tuple[str, ...]
    is_for_humans: bool
    clauses: tuple[Clause | Require, ...]
    body: Body


class Event(Declaration, frozen=True):
    params: tuple[Param, ...]


class Timing(Node, frozen=True):
    word: OneOf["on", "before", "after", "when"]
    # The event, phase, procedure or action; None for `any action` and `when`.
    subject: str | None = None
    binders: tuple[str, ...] | None = None
    during: str | None = None
    condition: Expr | None = None


class Trigger(Declaration, frozen=True):
    once: bool
    each: Each | None
    timing: Timing
    guard: Expr | None
    body: Body


class Hide(Declaration, frozen=True):
    params: tuple[Param, ...]
    targets: tuple[Expr, ...]
    excepted: tuple[str, ...] | None
    viewers: tuple[Expr, ...]
    guard: Expr | None


class Invariant(Declaration, frozen=True):
    condition: Expr


class Example(Cited, frozen=True):
    title: str
    body: Body


# Wordings. They are for people to read, and play never depends on them.


class Words(Cited, frozen=True):
    rows: tuple[Row, ...]


class Why(Cited, frozen=True):
    """The permissions that say why a decision lacks an option."""

    path: tuple[str, ...]
    calls: tuple[Expr, ...]
    guard: Expr | None


# Amendments


class Amendment(Cited, frozen=True):
    pass


class Set(Amendment, frozen=True):
    path: tuple[str, ...]
    keys: tuple[str, ...] | None
    value: Expr
    was: Expr | None


class SetCondition(Amendment, frozen=True):
    path: tuple[str, ...]
    value: Expr
    was: Expr | None


class SetHeading(Amendment, frozen=True):
    path: tuple[str, ...]
    keys: tuple[str, ...]
    value: Expr


class SetRoster(Amendment, frozen=True):
    kind: str
    rows: tuple[Row, ...]


class Extend(Amendment, frozen=True):
    more: Enum | Result | Record | Kind | Roster | MoreTable | Map


class Replace(Amendment, frozen=True):
    new: Cited


class ReplaceStep(Amendment, frozen=True):
    path: tuple[str, ...]
    body: Body


class Remove(Amendment, frozen=True):
    path: tuple[str, ...]
    keys: tuple[str, ...] | None


class RemoveRule(Amendment, frozen=True):
    number: str


class RemoveExample(Amendment, frozen=True):
    title: str


class RemoveMap(Amendment, frozen=True):
    kind: str
    field: str


class Confirm(Amendment, frozen=True):
    """Says that a stand-in is as printed after all."""

    sort: OneOf["table", "roster", "map", "enum"]
    subject: tuple[str, ...]

    @property
    def key(self) -> str:
        """What an amendment calls the subject."""
        name = ".".join(self.subject)
        return f"{self.sort} {name}" if self.sort in ("roster", "map") else name


class Insert(Amendment, frozen=True):
    when: OneOf["before", "after"]
    path: tuple[str, ...]
    body: Body


class Move(Amendment, frozen=True):
    path: tuple[str, ...]
    when: OneOf["before", "after"]
    place: tuple[str, ...]


class Clarify(Amendment, frozen=True):
    number: str
    text: Template


class Reword(Amendment, frozen=True):
    number: str
    text: Template


class RewordPhrase(Amendment, frozen=True):
    # A rule's number, or a clause as `list.name`.
    subject: str
    new: Template
    # None for all of a clause's words.
    old: Template | None = None

    @property
    def path(self) -> tuple[str, ...]:
        return tuple(self.subject.split("."))


class KeepWords(Amendment, frozen=True):
    numbers: tuple[str, ...]


class Renumber(Amendment, frozen=True):
    old: str
    new: str


# The frame of a file


class Header(Node, frozen=True):
    title: str
    entries: tuple[Node, ...]


class Edition(Node, frozen=True):
    text: str


class Sides(Node, frozen=True):
    names: tuple[str, ...]


class Include(Node, frozen=True):
    word: OneOf["include", "use", "amends"]
    target: str


class RuleText(Node, frozen=True):
    text: Template


class Rule(Node, frozen=True):
    number: str
    title: str | None
    # The variant without which it does not exist.
    needs: str | None
    entries: tuple[Node, ...]


class Relation(Node, frozen=True):
    word: OneOf["after", "before", "supersedes", "requires", "excludes"]
    names: tuple[str, ...]


ERRATUM_KINDS = ("correction", "clarification", "addition", "omission", "deletion", "change")


class Layer(Cited, frozen=True):
    sort: OneOf["erratum", "variant"]
    name: str
    title: str | None
    date: str | None
    relations: tuple[Relation, ...]
    entries: tuple[Node, ...]
    # One of ERRATUM_KINDS, if its heading gives one.
    kind: str | None = None

    def named(self, *words: str) -> frozenset[str]:
        """Whatever it names after any of these words, such as "supersedes"."""
        return frozenset(name for rel in self.relations if rel.word in words for name in rel.names)
