"""Checks `hide`. Each target gets a function that says which sides may not see it now."""

from __future__ import annotations

from rulelang.check import expressions as e
from rulelang.check.context import Context
from rulelang.check.data import parameters
from rulelang.check.scope import Scope, present_if
from rulelang.citations import Origin
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Function, Hide, Store
from rulelang.program.ir import constant, mentioned
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n


def check_hide(context: Context, node: n.Hide, origin: Origin) -> None:
    for target in node.targets:
        function = context.function(node.name, "hide", origin, node.span)
        function.params, function.type = parameters(context, node.params, origin), t.UNKNOWN
        _hide(Scope.of(context, function, "A `hide`"), function, node, target)


def _hide(scope: Scope, function: Function, node: n.Hide, target: n.Expr) -> None:
    context, span = scope.context, target.span
    whole = e.global_named(scope, target)
    value = ir.Read(span, t.UNKNOWN, whole) if isinstance(whole, Store) else e.infer(scope, target)
    kind = None
    keys: list[ir.Node]
    if isinstance(value, ir.Read) and not value.store.is_internal and node.excepted is None:
        stores = [value.store]
        is_several = len(value.store.keys) > 1 and isinstance(value.key, ir.Apply)
        keys = list(ir.children(value.key)) if value.key and is_several else [value.key] if value.key else []
    elif isinstance(value, ir.Get | ir.Const) and isinstance(kind := value.type, t.Kind):
        for name in node.excepted or ():
            if name not in kind.fields:
                context.no_such(name, f"`{kind}` has no field called `{name}`.", span, kind.fields)
        stores, keys = (
            [store for name, store in kind.fields.items() if name not in (node.excepted or ())],
            [value],
        )
    else:
        if value.type is not t.UNKNOWN or isinstance(whole, Store):
            hint = "Hide a thing (`except` some fields), one of its fields, or a variable."
            context.fail("type", "This cannot be hidden.", span, hint)
        return
    declared, locals, tests = function.locals, [], []
    for key in keys:
        assert isinstance(key, ir.Expr)
        if isinstance(key, ir.Get) and key.local not in locals:
            locals.append(key.local)
        else:
            locals.append(ir.Local("key", key.type))
            tests.append(ir.Compare(span, t.BOOL, (ir.get(locals[-1], span), key), ("==",)))
    guard = [e.condition(scope, node.guard)] if node.guard else []
    viewers = _viewers(scope.inner(present_if(node.guard, True) if node.guard else frozenset()), node)
    holds = ir.Logic(span, t.BOOL, "and", (*tests, *guard, constant(True, span, t.BOOL)))
    function.body = (ir.Return(span, ir.Conditional(span, t.UNKNOWN, holds, viewers, constant((), span))),)
    function.locals, function.params = locals, [t.Parameter(local.name, local.type) for local in locals]
    for local in declared:
        if local not in locals and local in mentioned(function.body):
            hint = "A parameter of a `hide` is the thing that it hides, or a variable's key."
            context.fail("type", f"Nothing here says which `{local.name}` is meant.", span, hint)
    named = frozenset(kind.fields.values()) - {*stores} if isinstance(kind, t.Kind) else stores[0]
    hidden = constant((named, locals), span)
    context.program.forms[node.id] = (*context.program.forms_of(node), hidden, *function.body)
    hide = Hide(function, bool(keys))
    for store in stores:
        store.hides.append(hide)
    if isinstance(kind, t.Kind):
        kind.hides.append(hide)


def _viewers(scope: Scope, node: n.Hide) -> ir.Expr:
    sides = t.ListOf(scope.context.program.sides)
    result: ir.Expr | None = None
    for viewer in node.viewers:
        value = e.infer(scope, viewer, sides.item)
        if not isinstance(value.type, t.ListOf):
            value = ir.Apply(
                viewer.span, sides, Op.LIST, (e.coerce(scope, value, sides.item, "What follows `from`"),)
            )
        value = e.coerce(scope, value, sides, "What follows `from`")
        result = ir.Apply(viewer.span, sides, Op.JOIN, (result, value)) if result else value
    assert result
    return result
