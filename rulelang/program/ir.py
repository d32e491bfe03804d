"""What the checker hands to the interpreter: a few typed forms, with every name resolved.

Modifier lists, permissions, `match`, triggers and `offer` have all become ordinary statements by
now, so there is one meaning for each and the interpreter needs to know none of them.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from rulelang.citations import Origin
from rulelang.diagnostics import Span
from rulelang.program.operations import Effect, Op
from rulelang.program.types import UNKNOWN, Type
from rulelang.values import Value

if TYPE_CHECKING:
    from rulelang.program.declarations import Action, Function, Question, Routine, Store


class Local(Struct, eq=False):
    name: str
    type: Type
    is_variable: bool = False
    has_stated_range: bool = False
    # Which parameter it is, if it is one.
    position: int | None = None


class Node(Struct, eq=False):
    span: Span


N = TypeVar("N", bound=Node)


class Expr(Node):
    type: Type


class Const(Expr):
    """A value, or a part of the program that an operation needs to know, such as a table."""

    value: Value


class Get(Expr):
    local: Local


class Read(Expr):
    store: Store
    # A field's thing or a keyed variable's key; None for a plain variable.
    key: Expr | None = None


class Apply(Expr):
    """An operator or built-in, which takes its arguments evaluated, left to right."""

    op: Op
    args: tuple[Expr, ...]


class Compare(Expr):
    operands: tuple[Expr, ...]
    operators: tuple[str, ...]


class Logic(Expr):
    operator: str
    operands: tuple[Expr, ...]


class Conditional(Expr):
    condition: Expr
    then: Expr
    otherwise: Expr


class Each(Node):
    local: Local
    items: Expr


class Comprehension(Expr):
    parts: tuple[Each | Expr, ...]
    item: Expr
    # "any" and "all" stop early. The last four are only for `odds.merging`: a list in no
    # order, a total, and a list of just the least or greatest item.
    gives: Literal["list", "any", "all", "bag", "sum", "min", "max"] = "list"


class Call(Expr):
    function: Function
    args: tuple[Expr, ...]


class Refusal(Expr):
    """The clause that forbids an action, or none. With no actor, none if any side may do it."""

    action: Action
    actor: Expr | None
    args: tuple[Expr, ...]


class Visible(Expr):
    side: Expr
    value: Expr


class Invoke(Expr):
    routine: Routine
    args: tuple[Expr, ...]
    # Whether the caller will only pass the value on, and so need keep no frame.
    is_last: bool = False


class Ask(Expr):
    """Runs one of the machine's own routines: a roll, a decision, or the testing of conditions."""

    op: Op
    question: Question
    args: tuple[Expr, ...]


class Sequence(Expr):
    body: Body
    value: Expr


class Statement(Node):
    pass


Body = tuple[Statement, ...]


class Set(Statement):
    local: Local
    value: Expr


class Write(Statement):
    store: Store
    key: Expr | None
    value: Expr
    # ("this" or "next", phase) if the value is temporary.
    during: tuple[str, Routine] | None = None


class Do(Statement):
    value: Expr


class Branch(Node):
    condition: Expr
    body: Body


class If(Statement):
    branches: tuple[Branch, ...]
    otherwise: Body = ()


class For(Statement):
    local: Local
    items: Expr
    body: Body


class While(Statement):
    condition: Expr
    body: Body


class Break(Statement):
    pass


class Continue(Statement):
    pass


class Return(Statement):
    value: Expr


class End(Statement):
    label: Expr
    winner: Expr
    origin: Origin


class Notice(Enum):
    """What a `Trace` can tell."""

    # Of a list of modifiers: its start, each clause that applies, and its total.
    BEGIN_TOTAL = auto()
    MODIFIED = auto()
    END_TOTAL = auto()
    # Of a `require`, a `forbid` that applies, and an `allow` that silences one.
    REQUIRED = auto()
    REFUSED = auto()
    EXCEPTED = auto()
    BEGIN_PRIVATE = auto()
    END_PRIVATE = auto()


class Trace(Statement):
    """Tells the tracer something. Untraced play skips it."""

    notice: Notice
    args: tuple[Expr, ...]


class Cited(Statement):
    """Statements that answer to another rule, layer or mark than the body around them."""

    origin: Origin
    body: Body


def when(condition: Expr, *body: Statement) -> If:
    return If(condition.span, (Branch(condition.span, condition, body),))


def get(local: Local, span: Span) -> Get:
    return Get(span, local.type, local)


def constant(value: object, span: Span, type: Type = UNKNOWN) -> Const:
    return Const(span, type, value)


@cache
def _holders(sort: Any) -> list[str]:
    """The fields of a sort of node that can hold other nodes."""
    types = {name: type for base in sort.__mro__ for name, type in inspect.get_annotations(base).items()}
    return [name for name in sort.__struct_fields__ if re.search("Expr|Body|Branch", types[name])]


def children(node: Node) -> list[Node]:
    found: list[Node] = []
    sort: Any = type(node)
    for name in _holders(sort):
        value = getattr(node, name)
        if type(value) is tuple:
            found += value
        elif value is not None:
            found.append(value)
    return found


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    pending = list(nodes)
    while pending:
        node = pending.pop()
        yield node
        if type(node) is not Get and type(node) is not Const:
            pending += children(node)


def with_children(node: N, new: Iterable[Node]) -> N:
    """A copy that has these in place of its `children`."""
    sort: Any = type(node)
    rest = iter(new)
    changes: dict[str, object] = {}
    for name in _holders(sort):
        value = getattr(node, name)
        if type(value) is tuple:
            changes[name] = tuple([next(rest) for _ in value])
        elif value is not None:
            changes[name] = next(rest)
    return replace(node, **changes)


def transform(node: Any, change: Callable[[Node, Node], Node]) -> Any:
    """A node or body rebuilt from the leaves up. `change` gets each old node and its new copy."""
    if type(node) is tuple:
        return tuple(transform(item, change) for item in node)
    if isinstance(node, Const):
        return change(node, node)
    return change(node, with_children(node, [transform(child, change) for child in children(node)]))


def mentioned(nodes: Iterable[Node]) -> set[Local]:
    return {node.local for node in walk(nodes) if isinstance(node, Get)}


def free_locals(nodes: Iterable[Node]) -> list[Local]:
    """Those that are read, but for any that a comprehension inside brings in."""
    read: dict[Local, None] = {}
    bound = set()
    for node in walk(nodes):
        if type(node) is Get:
            read[node.local] = None
        elif type(node) is Each:
            bound.add(node.local)
    return [local for local in read if local not in bound]


def suspends(node: Node) -> bool:
    """Whether the machine must take over somewhere inside it."""
    return any(isinstance(part, Invoke | Ask) for part in walk([node]))


def changes_state(node: Node) -> bool:
    """Whether it may, leaving aside its children and what it calls. Triggers can run at any decision."""
    if isinstance(node, Apply | Ask):
        return node.op.effect in (Effect.CHANGES, Effect.ASKS)
    return isinstance(node, Write | End)
