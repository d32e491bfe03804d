"""Types a call of something that the book declares, and matches arguments to parameters."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from rulelang.check import built_ins, lookups
from rulelang.check import expressions as e
from rulelang.check.context import unknown
from rulelang.check.scope import Scope
from rulelang.diagnostics import Span, listing, plural
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.program.declarations import Action, Function, Routine
from rulelang.program.ir import constant
from rulelang.program.operations import SIGNATURES, Op
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse

Arguments = Sequence[n.Argument]
_MEANT = {
    "len": "The built-in is `count`.",
    "some": "It makes an action's parameter a group: `g in some(list)`.",
}


def match_arguments(
    scope: Scope, name: str, names: Sequence[str], needed: Collection[str], given: Arguments, span: Span
) -> dict[str, n.Expr] | None:
    """The argument for each parameter that has one, in the order written. None after an error."""
    context, bound = scope.context, {}
    form = f"The form is {name}({', '.join(names)})."
    for position, argument in enumerate(given):
        if argument.name is None and position >= len(names):
            message = f"`{name}` takes {plural(len(names), 'value')}, but is given {len(given)}."
            context.fail("type", message, span, form)
            return None
        label = argument.name or names[position]
        if label not in names:
            context.no_such(label, f"`{name}` has nothing called `{label}`.", argument.span, names, form)
            return None
        if label in bound:
            context.fail("type", f"`{label}` is given twice.", argument.span, form)
            return None
        bound[label] = argument.value
    if missing := [f"`{label}`" for label in needed if label not in bound]:
        context.fail("type", f"`{name}` also needs {listing(missing)}.", span, form)
        return None
    return bound


def _typed(
    scope: Scope,
    name: str,
    params: Sequence[t.Parameter],
    needed: Collection[str],
    given: Arguments,
    span: Span,
) -> dict[str, ir.Expr] | None:
    types = {param.name: param.type for param in params}
    bound = match_arguments(scope, name, list(types), needed, given, span)
    if bound is None:
        return None
    return {key: _argument(scope, node, types[key], f"`{key}` of `{name}`") for key, node in bound.items()}


def _argument(scope: Scope, node: n.Expr, wanted: t.Type, what: str) -> ir.Expr:
    """One thing serves as a list of one."""
    value = e.infer(scope, node, wanted)
    if isinstance(value.type, t.Kind) and wanted == t.ListOf(value.type):
        return ir.Apply(value.span, wanted, Op.LIST, (value,))
    return e.coerce(scope, value, wanted, what)


def apply(
    scope: Scope,
    name: str,
    params: Sequence[t.Parameter],
    node: n.Call,
    make: Callable[[tuple[ir.Expr, ...]], ir.Expr],
) -> ir.Expr:
    """Check a call's arguments, and `make` the call from them in the parameters' order."""
    needed = [param.name for param in params if param.default is None]
    values = _typed(scope, name, params, needed, node.arguments, node.span)
    if values is None:
        return unknown(node.span)
    first: list[ir.Statement] = []
    # Named arguments may come in any order, but are evaluated in the order written.
    if not scope.pure and list(values) != [param.name for param in params if param.name in values]:
        for key, value in values.items():
            local = ir.Local(key, value.type)
            first.append(ir.Set(node.span, local, value))
            values[key] = ir.get(local, node.span)
    for param in params:
        if param.default and param.name not in values:
            values[param.name] = ir.Call(node.span, param.type, param.default, ())
    result = make(tuple(values[param.name] for param in params))
    return ir.Sequence(node.span, result.type, tuple(first), result) if first else result


def call(scope: Scope, node: n.Call, hint: t.Type | None) -> ir.Expr:
    context, span = scope.context, node.span
    if isinstance(node.callee, n.Attribute):
        name = node.callee.name
        match subject := e.global_named(scope, node.callee.subject):
            case Chart():
                return lookups.method(scope, subject, name, node)
            case t.Variants(cases=cases):
                if name in cases:
                    return _construct(scope, cases[name], node)
                return context.no_such(name, f"`{subject}` has no case called `{name}`.", span, cases)
    if not isinstance(node.callee, n.Name):
        if isinstance(node.callee, n.Attribute) and e.infer(scope, node.callee.subject).type is t.UNKNOWN:
            return unknown(span)
        advice = "Write the name first and the values in brackets, as in count(list)."
        return context.fail("type", f"`{unparse(node.callee)}` cannot be called.", span, advice)
    name = node.callee.name
    if isinstance(owner := e.owner_of(scope, name, hint), t.Variants) and owner.cases[name].fields:
        return _construct(scope, owner.cases[name], node)
    match symbol := scope.previous if name == "previous" and scope.previous else context.lookup(name):
        case Function(sort="permission"):
            return ir.Apply(span, t.BOOL, Op.IS_NONE, (call_function(scope, symbol, node),))
        case Function() if symbol.sort != "const":
            return call_function(scope, symbol, node)
        case Routine(sort="procedure" | "phase"):
            scope.needs_effects(f"run the {symbol.sort} `{name}`", span)
            return invoke(scope, symbol, node)
        case Routine(sort="event"):
            return context.fail("type", f"`{name}` is an event.", span, f"Write `emit {name}(...)`.")
        case Action():
            scope.needs_effects(f"carry out the action `{name}`", span)
            return _perform(scope, symbol, node)
        case t.Variants(is_record=True):
            return _construct(scope, symbol.cases[name], node)
    if any(isinstance(owner, t.Variants) for owner in context.owners.get(name, ())):
        found = e.sole_owner(scope, name, span)
        return _construct(scope, found.cases[name], node) if isinstance(found, t.Variants) else unknown(span)
    if name in SIGNATURES and (name not in built_ins.FOR_MAPS or symbol is None or context.program.map):
        return built_ins.call(scope, name, node, hint)
    if symbol is None:
        known = [*context.symbols, *context.owners, *SIGNATURES]
        advice = "It is only for a `replace`." if name == "previous" else _MEANT.get(name, "")
        return context.no_such(name, f"Nothing is called `{name}`.", span, known, advice)
    form = (
        f"{name}[...]"
        if isinstance(symbol, Chart)
        else f"new {name}(...)"
        if isinstance(symbol, t.Kind)
        else name
    )
    return context.fail("type", f"`{name}` cannot be called.", span, f"Write `{form}`.")


def call_function(scope: Scope, function: Function, node: n.Call) -> ir.Expr:
    type = scope.context.type_of(function, node.span)
    return apply(scope, function.name, function.params, node, lambda a: ir.Call(node.span, type, function, a))


def invoke(scope: Scope, routine: Routine, node: n.Call) -> ir.Expr:
    def make(args: tuple[ir.Expr, ...]) -> ir.Expr:
        return ir.Invoke(node.span, routine.type, routine, args)

    return apply(scope, routine.name, routine.params, node, make)


def _construct(scope: Scope, case: t.Case, node: n.Call) -> ir.Expr:
    def make(args: tuple[ir.Expr, ...]) -> ir.Expr:
        return ir.Apply(node.span, case.owner, Op.CONSTRUCT, (constant(case.shape, node.span), *args))

    scope.context.used.add(case.owner.name)
    return apply(scope, case.shape.name, case.fields, node, make)


def with_action(
    scope: Scope, action: Action, node: n.Call, make: Callable[[ir.Expr | None, tuple[ir.Expr, ...]], ir.Expr]
) -> ir.Expr:
    """As `apply`, for an action: `make` gets the actor, if one is named, and the picks."""
    scope.context.finish(action)
    if not action.routine.params:
        hint = "Move the test out of the parameter's list."
        return scope.context.fail("type", f"`{action.name}` depends on itself.", node.span, hint)
    actor, *picks = action.routine.params
    if any(argument.name == "actor" for argument in node.arguments):
        return apply(scope, action.name, [*picks, actor], node, lambda args: make(args[-1], args[:-1]))
    return apply(scope, action.name, picks, node, lambda args: make(None, args))


def _perform(scope: Scope, action: Action, node: n.Call) -> ir.Expr:
    span = node.span

    def make(actor: ir.Expr | None, args: tuple[ir.Expr, ...]) -> ir.Expr:
        locals = [ir.Local("pick", arg.type) for arg in args]
        first = tuple(ir.Set(span, local, arg) for local, arg in zip(locals, args, strict=True))
        picks = tuple(ir.get(local, span) for local in locals)
        legal = ir.Apply(
            span, t.UNKNOWN, Op.LEGAL_ACTOR, (constant(action, span), actor or constant(None, span), *picks)
        )
        return ir.Sequence(
            span, t.NOTHING, first, ir.Invoke(span, t.NOTHING, action.routine, (legal, *picks))
        )

    return with_action(scope, action, node, make)


def new(scope: Scope, node: n.New) -> ir.Expr:
    context = scope.context
    kind = context.lookup(node.kind)
    if not isinstance(kind, t.Kind):
        hint = "A record needs no `new`." if isinstance(kind, t.Variants) else ""
        message = f"There is no kind called `{node.kind}`."
        return context.no_such(node.kind, message, node.span, context.program.kinds, hint)
    return create(scope, kind, constant(None, node.span), node.arguments, node.span)


def create(scope: Scope, kind: t.Kind, model: ir.Expr, arguments: Arguments, span: Span) -> ir.Expr:
    """A new thing, whose other fields come from `model` or, if that is none, from the defaults."""
    scope.needs_effects("create a thing", span)
    if kind is scope.context.program.map:
        message = f"{'Hexes' if kind.grid else 'Areas'} cannot be made in play."
        return scope.context.fail("type", message, span, "Draw it on the map.")
    fields = kind.fields.values()
    params = [t.Parameter(store.name, scope.context.type_of(store, span)) for store in fields]
    needed = [s.name for s in fields if not s.default and not isinstance(s.type, t.ListOf | t.Maybe)]
    values = _typed(scope, kind.name, params, () if model.type is kind else needed, arguments, span)
    if values is None:
        return constant(None, span, kind)
    kind.is_created = kind.living.changes = True
    for store in fields:
        store.changes |= store.is_mutual
    stores = tuple(kind.fields[name] for name in values)
    return ir.Apply(
        span, kind, Op.CREATE, (constant((kind, stores, scope.origin), span), model, *values.values())
    )


def copy_record(scope: Scope, type: t.Variants, model: ir.Expr, arguments: Arguments, span: Span) -> ir.Expr:
    values = _typed(scope, type.name, type.cases[type.name].fields, (), arguments, span) or {}
    return ir.Apply(span, type, Op.WITH_FIELDS, (model, constant(tuple(values), span), *values.values()))
