"""Types what the language knows of maps: the numbers of hexes, and searches of hexes and areas."""

from __future__ import annotations

from rulelang.check import calls, designations
from rulelang.check import expressions as e
from rulelang.check.context import unknown
from rulelang.check.maps import off_the_map
from rulelang.check.scope import Scope
from rulelang.diagnostics import Span
from rulelang.hexes import is_on_a_grid
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Function
from rulelang.program.ir import constant
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse

FIELDS = {"column": (Op.HEX_COLUMN, t.INT), "row": (Op.HEX_ROW, t.INT), "on_map": (Op.HEX_ON_MAP, t.BOOL)}


def is_number(scope: Scope, node: n.Expr) -> bool:
    """Whether it could be a hex's number."""
    has_map = scope.context.program.hexes is not None
    return has_map and isinstance(node, n.Literal) and 4 <= len(node.text) <= 6 and node.text.isdigit()


def is_a_hex(scope: Scope, node: n.Literal, hint: t.Type | None) -> bool:
    """Where nothing says which is wanted, nobody starts a plain number with 0."""
    kind = scope.context.program.hexes
    if not (kind and kind.grid and is_number(scope, node)):
        return False
    return t.core(hint) is kind if hint else node.text[0] == "0" and node.text in kind.grid.by_number


def numbered(scope: Scope, name: str, span: Span) -> ir.Expr:
    kind = scope.context.program.hexes
    assert kind and kind.grid
    if hex := kind.grid.by_number.get(name):
        return constant(hex, span, kind)
    off_the_map(scope.context, kind, name, span)
    return unknown(span)


def index(scope: Scope, kind: t.Kind, node: n.Index) -> ir.Expr:
    """`Hex[0101]`."""
    match node.keys:
        case (n.Literal() as number,) if is_number(scope, number):
            return numbered(scope, number.text, number.span)
        case (n.Name(name) | n.Template((str(name),)) as key,) if name not in scope.locals:
            return designations.index(scope, kind, node) or numbered(scope, name, key.span)
    hint = f"Write {kind}[{kind.things[0] if kind.things else '0101'}], with the hex's number in full."
    return scope.context.fail("type", "This does not name a hex.", node.span, hint)


def rectangle(scope: Scope, node: n.Range, hint: t.Type | None) -> ir.Expr | None:
    """`0101..0107`, unless that is a range of numbers."""
    kind = scope.context.program.hexes
    corners = [_corner(scope, end) for end in (node.low, node.high)]
    if not (kind and kind.grid and corners[0] and corners[1]):
        return None
    first = corners[0]
    if isinstance(first, n.Literal) and not is_a_hex(scope, first, hint if first is node.low else kind):
        return None
    a, b = (numbered(scope, unparse(corner), corner.span) for corner in corners if corner)
    if not (isinstance(a, ir.Const) and isinstance(b, ir.Const) and a.value and b.value):
        return unknown(node.span)
    hexes = (constant(hex, node.span, kind) for hex in kind.grid.rectangle(a.value, b.value))
    return ir.Apply(node.span, t.ListOf(kind), Op.LIST, tuple(hexes))


def _corner(scope: Scope, node: n.Expr) -> n.Expr | None:
    if isinstance(node, n.Index) and e.global_named(scope, node.subject) is scope.context.program.hexes:
        node = node.keys[0]
    return node if is_number(scope, node) or is_on_a_grid(e.global_named(scope, node)) else None


def field(kind: t.Kind, hex: ir.Expr, name: str, span: Span) -> ir.Expr | None:
    if name == n.BOX_LINKS:
        return ir.Apply(span, t.ListOf(kind), Op.NEAR, (hex,))
    if name not in FIELDS or name in kind.fields:
        return None
    op, type = FIELDS[name]
    return ir.Apply(span, type, op, (hex,))


def needs_a_map(scope: Scope, name: str, span: Span, needs_hexes: bool) -> ir.Expr:
    if scope.context.book.lost & {"hexes", "areas"}:
        return unknown(span)
    hint = "Declare a kind with `hexes odd columns low`, and draw it with `map`."
    hint += "" if needs_hexes else " For areas, give a kind `areas joined by links`."
    message = f"`{name}` is for {'hex maps' if needs_hexes else 'maps'}, and this book has none."
    return scope.context.fail("type", message, span, hint)


def search(scope: Scope, start: n.Expr, cost: n.Expr) -> ir.Expr:
    context, span, kind = scope.context, cost.span, scope.context.program.map
    assert kind
    starts = e.infer(scope, start, t.ListOf(kind))
    if not isinstance(starts.type, t.ListOf):
        starts = ir.Apply(span, t.ListOf(kind), Op.LIST, (e.coerce(scope, starts, kind, "The start"),))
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
        place = kind.name.lower()
        return context.fail("type", f"This is not the cost of a step from {place} to {place}.", span, hint)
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
    if not cost.searcher:
        function = cost.searcher = context.function(cost.name, "search", cost.origin, span)
        function.params, function.type = (
            [t.Parameter("(start)", t.ListOf(kind)), *cost.params[:-2]],
            t.UNKNOWN,
        )
        Scope.of(context, function)
        starts, *args = (ir.get(local, span) for local in function.locals)
        step = ir.Call(span, t.UNKNOWN, cost, tuple(args))
        function.body = (ir.Return(span, ir.Apply(span, t.UNKNOWN, Op.SEARCH, (starts, step))),)
    return cost.searcher
