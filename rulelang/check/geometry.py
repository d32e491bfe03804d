"""Types what the language knows of hexes: their numbers, their neighbours, and searches of the map."""

from __future__ import annotations

from rulelang.check import calls, ir
from rulelang.check import expressions as e
from rulelang.check import types as t
from rulelang.check.context import constant, unknown
from rulelang.check.maps import off_the_map
from rulelang.check.program import Function
from rulelang.check.scope import Scope
from rulelang.diagnostics import Span
from rulelang.syntax import nodes as n

FIELDS = {"column": t.INT, "row": t.INT, "on_map": t.BOOL}
_PARAMETERS = {
    "adjacent": "hex other?",
    "opposite": "hex centre",
    "distance": "hex other",
    "within": "hex steps",
    "line": "hex other",
    "reach": "start points cost",
    "route": "start goal cost",
    "route_cost": "start goal cost",
}
NAMES = tuple(_PARAMETERS)


def is_number(scope: Scope, node: n.Expr) -> bool:
    """Whether it could be a hex's number."""
    has_map = scope.context.program.hexes is not None
    return has_map and isinstance(node, n.Literal) and len(node.text) == 4 and node.text.isdigit()


def numbered(scope: Scope, node: n.Literal) -> ir.Expr:
    kind = scope.context.program.hexes
    assert kind and kind.grid
    if hex := kind.grid.by_number.get(node.text):
        return constant(hex, node.span, kind)
    off_the_map(scope.context, kind, node.text, node.span)
    return unknown(node.span)


def index(scope: Scope, kind: t.Kind, node: n.Index) -> ir.Expr:
    """`Hex[0101]`."""
    match node.keys:
        case (n.Literal() as number,) if is_number(scope, number):
            return numbered(scope, number)
    hint = f"Write {kind}[0101], with four digits."
    return scope.context.fail("type", "This does not name a hex.", node.span, hint)


def field(kind: t.Kind, hex: ir.Expr, name: str, span: Span) -> ir.Expr | None:
    if name == n.BOX_LINKS:
        return ir.Op(span, t.ListOf(kind), "near", (hex,))
    return ir.Op(span, FIELDS[name], f"hex_{name}", (hex,)) if name in FIELDS.keys() - kind.fields else None


def call(scope: Scope, name: str, node: n.Call) -> ir.Expr:
    kind, span = scope.context.program.hexes, node.span
    if kind is None:
        hint = "Declare a kind with `hexes odd columns low`, and draw it with `map`."
        if "hexes" in scope.context.book.lost:
            return unknown(span)
        return scope.context.fail("type", f"`{name}` is for hex maps, and this book has none.", span, hint)
    labels = _PARAMETERS[name].split()
    needed = [label for label in labels if not label.endswith("?")]
    given = calls.match_arguments(scope, name, [x.rstrip("?") for x in labels], needed, node.arguments, span)
    if given is None:
        return unknown(span)

    def argument(label: str, type: t.Type = kind) -> ir.Expr:
        what = "second hex" if label == "other" else label
        return e.expect(scope, given[label], type, f"The {what} of `{name}`")

    hexes = t.ListOf(kind)
    if "cost" in given:
        search = _search(scope, kind, given["start"], given["cost"])
        limit = argument("points", t.Maybe(t.NUMBER)) if name == "reach" else argument("goal")
        return ir.Op(span, t.Maybe(t.NUMBER) if name == "route_cost" else hexes, name, (search, limit))
    hex = argument("hex")
    if name == "adjacent":
        near = ir.Op(span, hexes, "near", (hex,))
        return ir.Compare(span, t.BOOL, (argument("other"), near), ("in",)) if "other" in given else near
    types = {"opposite": t.Maybe(kind), "distance": t.INT, "within": hexes, "line": t.ListOf(hexes)}
    second = argument("steps", t.INT) if name == "within" else argument(labels[1])
    return ir.Op(span, types[name], name, (hex, second))


def _search(scope: Scope, kind: t.Kind, start: n.Expr, cost: n.Expr) -> ir.Expr:
    context, span = scope.context, cost.span
    starts = e.infer(scope, start, t.ListOf(kind))
    if not isinstance(starts.type, t.ListOf):
        starts = ir.Op(span, t.ListOf(kind), "list", (e.coerce(scope, starts, kind, "The start"),))
    starts = e.coerce(scope, starts, t.ListOf(kind), "The start")
    partial = cost if isinstance(cost, n.Call) else n.Call(cost, (), span=span)
    function = e.global_named(scope, partial.callee)
    if function is None and isinstance(partial.callee, n.Name) and partial.callee.name not in scope.locals:
        return e.infer(scope, partial.callee)
    if not (
        isinstance(function, Function)
        and function.sort in ("def", "modifiers")
        and [param.type for param in function.params[-2:]] == [kind, kind]
        and t.fits(context.type_of(function, span), t.Maybe(t.NUMBER))
    ):
        hint = (
            f"Declare def step(unit: Unit, from: {kind}, to: {kind}) -> Number?, and write step(unit): "
            "the search fills in the last two values."
        )
        return context.fail("type", "This is not the cost of a step from hex to hex.", span, hint)
    searcher = _searcher(scope, kind, function)
    return calls.apply(
        scope,
        function.name,
        function.params[:-2],
        partial,
        lambda args: ir.Call(span, t.UNKNOWN, searcher, (starts, *args)),
    )


def _searcher(scope: Scope, kind: t.Kind, cost: Function) -> Function:
    """One function for each cost, so that its searches are remembered like any other result."""
    context, span = scope.context, cost.span
    if cost not in context.searchers:
        function = context.searchers[cost] = context.function(cost.name, "search", cost.origin, span)
        function.params, function.type = (
            [t.Parameter("(start)", t.ListOf(kind)), *cost.params[:-2]],
            t.UNKNOWN,
        )
        Scope.of(context, function)
        starts, *args = (ir.get(local, span) for local in function.locals)
        step = ir.Call(span, t.UNKNOWN, cost, tuple(args))
        function.body = (ir.Return(span, ir.Op(span, t.UNKNOWN, "search", (starts, step))),)
    return context.searchers[cost]
