"""Checks the statements that only an example has: `expect`, `dice`, `answer` and `position`."""

from __future__ import annotations

from collections.abc import Iterator

from rulelang.check import calls, expectations
from rulelang.check import expressions as e
from rulelang.check.context import Context
from rulelang.check.layouts import make_room_for, read_layout
from rulelang.check.scope import Scope
from rulelang.diagnostics import RulesError
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Action
from rulelang.program.ir import constant
from rulelang.program.layout import Others
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n


def statement(scope: Scope, node: n.Expect | n.Dice | n.Answer | n.Position) -> Iterator[ir.Statement]:
    span = node.span
    if scope.owner.sort not in ("example", "query"):
        message = f"`{type(node).__name__.lower()}` belongs in an example."
        scope.context.fail(
            "syntax", message, span, "For something that must always hold, write an `invariant`."
        )
    elif isinstance(node, n.Expect):
        yield from expectations.check(scope, node.condition)
    else:
        names: list[str | None] = []
        if isinstance(node, n.Dice):
            sort, values = "dice", [e.expect(scope, face, t.INT, "A die's face") for face in node.faces]
        elif isinstance(node, n.Position):
            scope.context.positions.append(node)
            sort, values = "position", [constant(node.text, span, t.TEXT)]
        else:
            sort, values = "answers", [_answer(scope, answer) for answer in node.answers]
            names = [x.question if isinstance(x, n.NamedAnswer) else None for x in node.answers]
        queued = ir.Apply(span, t.UNKNOWN, Op.LIST, tuple(values))
        args = (constant(sort, span), queued, constant(tuple(names), span))
        yield ir.Do(span, ir.Ask(span, t.NOTHING, Op.QUEUE, scope.question(span), args))


def read_positions(context: Context) -> None:
    """Call this once all else is checked, but before effects are worked out."""
    for node in context.positions if context.program.loads else ():
        try:
            layout = read_layout(context.program, node.text, node.span)
        except RulesError as failure:
            context.diagnostics += failure.diagnostics
            continue
        make_room_for(context.program, layout)
        if layout.others is Others.SET_UP or layout.has_gaps:
            what = "have a `?`" if layout.has_gaps else "be `as set up`, since that takes dice and decisions"
            hint = "Give the value." if layout.has_gaps else "Call the set-up first, and leave `others` out."
            context.fail("position", f"An example's position cannot {what}.", node.span, hint)


def _answer(scope: Scope, node: n.Expr) -> ir.Expr:
    """An answer's type is not known until it is used, so a member is queued by its name."""
    span = node.span
    match node:
        case n.NamedAnswer(_, value):
            return _answer(scope, value)
        case n.Passing():
            return constant("pass", span, t.TEXT)
        case n.Literal(_, text) if text.isdigit() and len(text) >= 4 and text[0] == "0":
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
