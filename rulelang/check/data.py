"""Checks the declarations of data: enums, results, records, kinds and variables."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rulelang.check import expressions as e
from rulelang.check.built_ins import wording
from rulelang.check.context import Context
from rulelang.check.scope import Scope
from rulelang.check.statements import variable_type
from rulelang.citations import Origin
from rulelang.diagnostics import listing
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Function, Store
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n
from rulelang.syntax.lexer import plain_cell
from rulelang.values import Shape


def default_of(context: Context, name: str, node: n.Expr, type: t.Type, origin: Origin) -> Function:
    function = context.function(name, "part", origin, node.span)
    function.type = type

    def check() -> None:
        value = e.expect(Scope.of(context, function, "A default"), node, type, f"`{name}`")
        function.body = (ir.Return(node.span, value),)

    context.later(function, check)
    return function


def parameters(context: Context, nodes: Sequence[n.Param | n.Field], origin: Origin) -> list[t.Parameter]:
    params = []
    for node in nodes:
        type = context.type(node.type)
        default = node.default
        if default is None and isinstance(node, n.Field) and isinstance(type, t.ListOf | t.Maybe):
            default = (
                n.List((), span=node.span)
                if isinstance(type, t.ListOf)
                else n.Literal(None, "none", span=node.span)
            )
        function = default_of(context, node.name, default, type, origin) if default else None
        params.append(t.Parameter(node.name, type, function))
    return params


def fill_enum(context: Context, enum: t.Enum, node: n.Enum) -> None:
    context.distinct((member.name, member) for member in node.members)
    for name in dict.fromkeys(member.name for member in node.members):
        context.add_member(enum, name)


def fill_result(context: Context, result: t.Variants, node: n.Result) -> None:
    context.distinct((case.name, case) for case in node.members)
    readings: dict[object, str] = {}
    for case in node.members:
        context.distinct((param.name, param) for param in case.params)
        names = tuple(param.name for param in case.params)
        shape = Shape(case.name, names, _printed_form(context, case, names), len(result.cases))
        if case.name not in result.cases:
            context.owners.setdefault(case.name, []).append(result)
        fields = parameters(context, case.params, result.origin)
        result.cases[case.name] = t.Case(shape, fields, result)
        reading = tuple(p if isinstance(p, str) else fields[p].type for p in shape.form or (case.name,))
        if (first := readings.setdefault(reading, case.name)) != case.name:
            message = f"`{first}` and `{case.name}` are printed alike, so a cell could be either."
            context.fail("type", message, case.span, "Give each case a printed form of its own.")


def _printed_form(context: Context, case: n.Case, names: tuple[str, ...]) -> tuple[str | int, ...] | None:
    if case.form is None:
        return None
    pieces = re.split(r"\{\s*(.*?)\s*\}", plain_cell(case.form))
    if sorted(pieces[1::2]) != sorted(names):
        hint = f"It must show {listing(f'{{{name}}}' for name in names) or 'no values'}, once each."
        context.fail("type", f"The printed form of `{case.name}` does not fit its values.", case.span, hint)
        return None
    return tuple(names.index(piece) if index % 2 else piece for index, piece in enumerate(pieces) if piece)


def fill_record(context: Context, record: t.Variants, node: n.Record) -> None:
    context.distinct((field.name, field) for field in node.members)
    for trait in (trait for field in node.members for trait in field.traits):
        hint = "A record never changes. Use a `kind` for something that does."
        context.fail("type", f"A record's field cannot be `{trait.word}`.", trait.span, hint)
    shape = Shape(node.name, tuple(field.name for field in node.members), None)
    record.cases[node.name] = t.Case(shape, parameters(context, node.members, record.origin), record)


def declare_kind(context: Context, node: n.Kind, origin: Origin) -> t.Kind:
    living = context.internal_store(node.name, node.span, (), changes=False)
    alive = context.internal_store(f"exists({node.name})", node.span, True, changes=False)
    alive.kind = kind = t.Kind(node.name, origin, living, alive)
    living.origin = origin
    return context.program.kinds.setdefault(node.name, kind)


def fill_kind(context: Context, kind: t.Kind, node: n.Kind) -> None:
    context.distinct((field.name, field) for field in node.members)
    for field in node.members:
        origin = context.cite(field.origin, f"{kind}.{field.name}", "field", kind.origin)
        store = kind.fields[field.name] = context.store(field.name, None, origin, field.span)
        store.kind = kind
        fill_store(context, store, field)
        if field.name == "at" and isinstance(store.type, t.Maybe) and isinstance(store.type.inner, t.Kind):
            store.type = t.Whereabouts(store.type.inner)
    if shown := node.shown:
        kind.shown = function = context.function(f"shown {kind}", "part", kind.origin, shown.span)
        function.params, function.type = [t.Parameter("(thing)", kind)], t.UNKNOWN
        context.later(function, lambda: _check_shown(context, function, kind, shown))


def _check_shown(context: Context, function: Function, kind: t.Kind, text: n.Template) -> None:
    """The text names the thing's fields bare, and its `id`. Each that it uses is read where it is used."""
    scope = Scope.of(context, function, "`shown`")
    thing = ir.get(function.locals[0], text.span)
    stores = {scope.declare(name, s.type or t.UNKNOWN, text.span): s for name, s in kind.fields.items()}

    id = None if "id" in kind.fields or "id" in context.symbols else scope.declare("id", t.TEXT, text.span)

    def read_field(_: ir.Node, node: ir.Node) -> ir.Node:
        if isinstance(node, ir.Get) and node.local is id:
            kind.shows_id = True
            return ir.Apply(node.span, t.TEXT, Op.TEXT, (thing,))
        if isinstance(node, ir.Get) and node.local in stores:
            return ir.Read(node.span, node.type, stores[node.local], thing)
        return node

    function.body = (ir.Return(text.span, ir.transform(wording(e.infer(scope, text)), read_field)),)


def fill_store(context: Context, store: Store, node: n.Var | n.Field) -> None:
    if isinstance(node, n.Var):
        store.keys = tuple(context.type(key) for key in node.keys)
    if node.type:
        store.type = context.type(node.type)
        store.empty = () if isinstance(store.type, t.ListOf) else None
        if node.default:
            store.default = default_of(context, store.name, node.default, store.type, store.origin)
    elif default := node.default:
        context.later(store, lambda: _deduce(context, store, default))
    else:
        store.type = t.UNKNOWN
    has_start = node.default or isinstance(store.type, t.ListOf | t.Maybe)
    if not has_start and (isinstance(node, n.Var) or any(trait.phase for trait in node.traits)):
        hint = f"Give it one, as in `{store.name}: Int = 0`."
        context.fail("type", f"`{store.name}` has no starting value.", node.span, hint)
    for trait in node.traits:
        if trait.phase and (phase := context.phase(trait.phase, trait.span)):
            phase.resets.append(store)
            store.changes = True
        elif trait.word == "unlogged":
            store.is_unlogged = True
        elif trait.word == "mutual":
            store.is_mutual = store.kind is not None and store.type == t.ListOf(store.kind)
            if not store.is_mutual or node.default not in (None, n.List((), span=node.span)):
                hint = "It is for a field that lists things of its own kind, and starts empty."
                context.fail("type", f"`{store.name}` cannot be mutual.", trait.span, hint)


def _deduce(context: Context, store: Store, node: n.Expr) -> None:
    store.default = function = context.function(store.name, "part", store.origin, node.span)
    scope = Scope.of(context, function, "A default")
    value = e.infer(scope, node)
    function.body = (ir.Return(node.span, value),)
    function.type = store.type = variable_type(scope, store.name, value)
