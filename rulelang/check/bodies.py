"""Checks constants, defs, modifiers, permissions, procedures, invariants and examples."""

from __future__ import annotations

from msgspec.structs import replace

from rulelang.check import clauses
from rulelang.check import expressions as e
from rulelang.check.context import Context
from rulelang.check.data import parameters
from rulelang.check.scope import Scope
from rulelang.check.statements import finish_body
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Function, Routine
from rulelang.program.ir import constant
from rulelang.syntax import nodes as n

Pure = n.Const | n.Def | n.Modifiers | n.Permission | n.Invariant


def sign_function(context: Context, function: Function, node: Pure) -> None:
    """Give it its parameters and any stated type, and leave its body for later."""
    function.params = parameters(context, getattr(node, "params", ()), function.origin)
    if isinstance(node, n.Permission | n.Invariant):
        function.type = t.UNKNOWN if isinstance(node, n.Permission) else t.BOOL
    elif node.type:
        function.type = context.type(node.type)
    function.is_unlogged = isinstance(node, n.Def | n.Modifiers) and node.is_unlogged
    previous = None
    if isinstance(node, n.Def) and node.previous:
        origin = context.cite(node.previous.origin, node.name, "def")
        previous = context.function(node.name, "def", origin, node.previous.span)
        if _calls_previous(node):
            sign_function(context, previous, node.previous)
    context.later(function, lambda: _check_function(context, function, node, previous))


def _calls_previous(node: n.Def | n.Procedure) -> bool:
    """What was replaced is checked only if it is still used, since it may rest on what is repealed."""
    return any(isinstance(x, n.Name) and x.name == "previous" for part in node.body for x in n.walk(part))


def _check_function(context: Context, function: Function, node: Pure, previous: Function | None) -> None:
    span = node.span
    article = "An" if function.sort == "invariant" else "A"
    scope = Scope.of(
        context, function, "A modifier" if isinstance(node, n.Modifiers) else f"{article} `{function.sort}`"
    )
    scope.previous = previous
    match node:
        case n.Def(body=body) if node.clauses:
            plain = context.function(node.name, "def", function.origin, span)
            plain.params, plain.type = function.params, function.type
            finish_body(replace(Scope.of(context, plain, scope.pure), previous=previous), body)
            args = tuple(ir.get(local, span) for local in function.locals)
            clauses.total(scope, function, ir.Call(span, plain.type or t.UNKNOWN, plain, args), node.clauses)
        case n.Def(body=body):
            finish_body(scope, body)
        case n.Invariant(condition=condition):
            function.body = (ir.Return(span, e.condition(scope, condition)),)
        case n.Permission():
            always = (ir.Return(span, constant(None, span)),)
            function.body = clauses.prohibitions(scope, node.name, node.clauses).get(0, always)
        case n.Modifiers(start=start):
            if start is None and function.type and not t.is_numeric(function.type):
                hint = "Add `from VALUE`: what it gives when no clause applies."
                first = context.fail("type", f"`{node.name}` has nothing to start from.", span, hint)
            else:
                first = e.infer(scope, start, function.type) if start else e.literal(0, span)
            context.program.forms[node.id] = (first,)
            clauses.total(scope, function, first, node.clauses)
        case n.Const():
            _check_const(scope, function, node)


def _check_const(scope: Scope, function: Function, node: n.Const) -> None:
    plain = function
    if node.clauses:
        plain = scope.context.function(node.name, "const", function.origin, node.span)
    declared = function.type
    value = (
        e.expect(scope, node.value, declared, f"`{node.name}`") if declared else e.infer(scope, node.value)
    )
    plain.type, plain.body = declared or value.type, (ir.Return(node.span, value),)
    scope.context.program.forms[node.id] = (value,)
    if node.clauses:
        clauses.total(scope, function, ir.Call(node.span, plain.type, plain, ()), node.clauses)
        function.is_modified = True


def sign_routine(context: Context, routine: Routine, node: n.Procedure | n.Event) -> None:
    routine.params = parameters(context, node.params, routine.origin)
    if isinstance(node, n.Event):
        Scope.of(context, routine)
        return
    routine.type = context.type(node.type) if node.type else t.NOTHING
    routine.is_unlogged = node.is_unlogged
    previous = None
    if node.previous and _calls_previous(node):
        origin = context.cite(node.previous.origin, node.name, node.sort)
        previous = context.routine(node.name, "procedure", origin, node.previous.span)
        sign_routine(context, previous, node.previous)

    def check() -> None:
        scope = Scope.of(context, routine)
        scope.previous = previous
        finish_body(scope, node.body)

    context.later(routine, check)


def check_example(context: Context, node: n.Example) -> None:
    routine = context.routine(
        node.title, "example", context.cite(node.origin, node.title, "example"), node.span
    )
    finish_body(Scope.of(context, routine), node.body)
    context.program.examples.append(routine)
    context.program.declared.append((node, routine))
