"""Things whose ids are no names, such as 2/7, 3 Army and 12, where an expression gives one."""

from __future__ import annotations

from rulelang.check.scope import Scope
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.ir import constant
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import as_designation
from rulelang.values import Thing


def thing_of(scope: Scope, node: n.Expr) -> Thing | None:
    """The one whose id this number, quotient or text could be."""
    text = as_designation(node)
    found = scope.context.symbols.get(text) if text and not text.isidentifier() else None
    return found if isinstance(found, Thing) else None


def designated(scope: Scope, node: n.Expr, wanted: t.Type | None) -> ir.Expr | None:
    """It is the thing only where one of its kind is wanted. With nothing wanted, any kind will do."""
    if not (thing := thing_of(scope, node)):
        return None
    kind = scope.context.program.kinds[thing.kind]
    if wanted and t.core(wanted) is not kind:
        return None
    scope.context.lookup(thing.name)
    return constant(thing, node.span, kind)


def index(scope: Scope, kind: t.Kind, node: n.Index) -> ir.Expr | None:
    """`Unit["3 Army"]` and `Unit[2/7]`. A plain number there is a place in the list, unless it is an id."""
    key, *others = node.keys
    text = as_designation(key)
    if others or not text:
        return None
    thing = scope.context.lookup(text)
    if isinstance(thing, Thing) and thing.kind == kind.name:
        return constant(thing, node.span, kind)
    ids = [thing.name for thing in kind.things]
    if isinstance(key, n.Literal) and not any(id.isdigit() for id in ids):
        return None
    return scope.context.no_such(text, f"No roster of `{kind}` has a `{text}`.", key.span, ids)
