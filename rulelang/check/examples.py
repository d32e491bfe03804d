"""Checks the statements that only an example has: `expect`, `dice` and `answer`."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from rulelang.check import calls
from rulelang.check import expressions as e
from rulelang.check.scope import Scope, present_if
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Action
from rulelang.program.ir import constant
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse


def statement(scope: Scope, node: n.Expect | n.Dice | n.Answer) -> Iterator[ir.Statement]:
    span = node.span
    if scope.owner.sort not in ("example", "query"):
        message = f"`{type(node).__name__.lower()}` belongs in an example."
        scope.context.fail(
            "syntax", message, span, "For something that must always hold, write an `invariant`."
        )
    elif isinstance(node, n.Expect):
        yield from _expect(scope, node.condition)
        scope.present |= present_if(node.condition, True)
    else:
        if isinstance(node, n.Dice):
            sort, values = "dice", [e.expect(scope, face, t.INT, "A die's face") for face in node.faces]
        else:
            sort, values = "answers", [_answer(scope, answer) for answer in node.answers]
        args = (constant(sort, span), ir.Apply(span, t.UNKNOWN, Op.LIST, tuple(values)))
        yield ir.Do(span, ir.Ask(span, t.NOTHING, Op.QUEUE, scope.question(span), args))


def _answer(scope: Scope, node: n.Expr) -> ir.Expr:
    """An answer's type is not known until it is used, so a member is queued by its name."""
    span = node.span
    match node:
        case n.Passing():
            return constant("pass", span, t.TEXT)
        case n.Literal(_, text) if text.isdigit() and len(text) == 4 and text[0] == "0":
            return constant(text, span, t.TEXT)
        case n.Name(name) if name not in scope.locals:
            is_ambiguous = len(scope.context.owners.get(name, ())) > 1
            if is_ambiguous or isinstance(scope.context.symbols.get(name), Action):
                return constant(name, span, t.TEXT)
        case n.List(items):
            return ir.Apply(span, t.UNKNOWN, Op.LIST, tuple(_answer(scope, item) for item in items))
        case n.Call(n.Name(name)) if isinstance(action := scope.context.lookup(name), Action):
            whole = constant(action, span)
            return calls.with_action(
                scope, action, node, lambda _, a: ir.Apply(span, t.UNKNOWN, Op.LIST, (whole, *a))
            )
    return e.unnarrowed(e.infer(scope, node))


def _expect(scope: Scope, node: n.Expr) -> Iterator[ir.Statement]:
    """Keep what the condition compares, so that a failure can say what it was instead."""
    span, test = node.span, e.condition(scope, node)
    found: list[ir.Expr] = []
    if isinstance(node, n.Comparison) and isinstance(test, ir.Compare) and len(test.operands) == 2:
        operands = []
        for written, operand in zip(node.operands, test.operands, strict=True):
            local = ir.Local("found", operand.type)
            yield ir.Set(span, local, operand)
            operands.append(ir.get(local, span))
            if not isinstance(operand, ir.Const):
                found += [constant(unparse(written), span), operands[-1]]
        test = replace(test, operands=tuple(operands))
    elif isinstance(test, ir.Apply) and test.op is Op.IS_NONE:
        local = ir.Local("refusal", t.UNKNOWN)
        yield ir.Set(span, local, test.args[0])
        test = replace(test, args=(ir.get(local, span),))
        found = [constant("the refusal", span), ir.Apply(span, t.TEXT, Op.CLAUSE_NAME, test.args)]
    failure = ir.Apply(span, t.NOTHING, Op.UNEXPECTED, (constant(unparse(node), span), *found))
    yield ir.when(ir.Apply(span, t.BOOL, Op.NOT, (test,)), ir.Do(span, failure))
