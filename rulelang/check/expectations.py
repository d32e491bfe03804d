"""Checks `expect`, so that a failure can say what the values were instead."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from rulelang.check import expressions as e
from rulelang.check.scope import Scope, present_if
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Function
from rulelang.program.ir import constant
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse

# Each is what to call a value, and the value.
Facts = Iterator[tuple[str, ir.Expr]]


def check(scope: Scope, node: n.Expr) -> Iterator[ir.Statement]:
    """Each side of an `and` is an expectation of its own."""
    if isinstance(node, n.Logic) and node.operator == "and":
        for operand in node.operands:
            yield from check(scope, operand)
        return
    span, test = node.span, e.condition(scope, node)
    scope.present |= present_if(node, True)
    facts: list[tuple[str, ir.Expr]]
    if isinstance(node, n.Comparison) and isinstance(test, ir.Compare) and len(test.operands) == 2:
        kept = [ir.Set(span, ir.Local("found", operand.type), operand) for operand in test.operands]
        yield from kept
        sides = zip(node.operands, kept, strict=True)
        facts = [(unparse(x), ir.get(side.local, span)) for x, side in sides if not _is_plain(side.value)]
        test = replace(test, operands=tuple(ir.get(side.local, span) for side in kept))
    elif ir.suspends(test) or any(map(ir.changes_state, ir.walk([test]))):
        facts = []  # It cannot be worked out a second time.
    else:
        facts = list(_facts(node, test, holds=False))
    found = (x for name, value in dict(facts).items() for x in (constant(name, span), value))
    failure = ir.Apply(span, t.NOTHING, Op.UNEXPECTED, (constant(unparse(node), span), *found))
    yield ir.when(ir.Apply(span, t.BOOL, Op.NOT, (test,)), ir.Do(span, failure))


def _facts(node: n.Expr, test: ir.Expr, holds: bool) -> Facts:
    """Why a condition has come out as it has. They use only what it must have worked out on the way."""
    match node, test:
        case n.Prefixed("not", operand), ir.Apply(op=Op.NOT, args=(inner,)):
            yield from _facts(operand, inner, not holds)
        case n.Logic(operator, written), ir.Logic(operands=checked) if holds == (operator == "and"):
            for operand, inner in zip(written, checked, strict=True):
                yield from _facts(operand, inner, holds)
        case n.Comparison(written), ir.Compare(operands=checked):
            yield from _values(written[:2], checked[:2])
        case n.Call(n.Name("any"), (only,)), ir.Compare(operands=(ir.Apply(args=items), _)):
            yield from _values((only.value,), items)
        case n.Call(n.Name("any" | "all" as word)), ir.Comprehension() if holds == (word == "any"):
            yield from _culprit(test, holds)
        case _, ir.Apply(op=Op.IS_NONE, args=refusal) if not holds:
            yield "the refusal", ir.Apply(test.span, t.TEXT, Op.CLAUSE_NAME, refusal)
        case n.Is(subject), ir.Apply(op=Op.IS_CASE, args=(value, _)):
            yield unparse(subject), value
        case n.Call(_, arguments), ir.Call(function=Function(params=params), args=args):
            given = {
                argument.name or param.name: argument.value
                for argument, param in zip(arguments, params, strict=False)
            }
            for param, value in zip(params, args, strict=True):
                yield from _values((given[param.name],), (value,)) if param.name in given else ()
        case _:
            yield unparse(node), test


def _is_plain(value: ir.Expr) -> bool:
    """Whether it is written out, so that showing it would tell nothing."""
    return all(isinstance(x, ir.Const) or getattr(x, "op", None) is Op.LIST for x in ir.walk([value]))


def _values(written: tuple[n.Expr, ...], checked: tuple[ir.Expr, ...]) -> Facts:
    return ((unparse(x), value) for x, value in zip(written, checked, strict=False) if not _is_plain(value))


def _culprit(test: ir.Expr, holds: bool) -> Facts:
    """The items for which the condition of an `any` is true, or that of an `all` false."""
    assert isinstance(test, ir.Comprehension)
    span = test.span
    condition = test.item if holds else ir.Apply(span, t.BOOL, Op.NOT, (test.item,))
    for loop in (part for part in test.parts if isinstance(part, ir.Each)):
        items = ir.Comprehension(
            span, t.ListOf(loop.local.type), (*test.parts, condition), ir.get(loop.local, span)
        )
        yield (
            f"the {loop.local.name} for which it is {'true' if holds else 'false'}",
            ir.Apply(span, t.UNKNOWN, Op.FIRST, (items,)),
        )
