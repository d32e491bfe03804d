"""Directions on a hex map: 0 to 5, clockwise from north, or the members of any enum that has six."""

from __future__ import annotations

from rulelang.check import expressions as e
from rulelang.check.scope import Scope
from rulelang.diagnostics import Span, listing
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.ir import constant
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n

_NUMBER = t.Whole(0, 5)


def _is_compass(type: object) -> bool:
    return isinstance(type, t.Enum) and len(type.members) == 6


def _sides(scope: Scope) -> list[str]:
    kind = scope.context.program.hexes
    return list(kind.grid.stagger.sides) if kind and kind.grid else []


def direction(scope: Scope, node: n.Expr) -> tuple[ir.Expr, t.Type]:
    """As a number, and the type that it was given in. A side's own name, such as NE, needs no enum."""
    sides, compass = _sides(scope), _own_compass(scope)
    if isinstance(node, n.Name) and node.name in sides and node.name not in scope.locals:
        is_a_member = compass and node.name in compass.members
        if not is_a_member and node.name not in scope.context.symbols:
            return e.literal(sides.index(node.name), node.span), compass or _NUMBER
    value = e.infer(scope, node, compass)
    if isinstance(value.type, t.Enum) and _is_compass(value.type):
        _refuse_disorder(scope, value.type, node.span)
        return ir.Apply(node.span, _NUMBER, Op.RANK, (value,)), value.type
    if not t.fits(value.type, t.INT):
        hint = f"Give {listing(sides, 'or')}, a number from 0 to 5, or a member of an enum of six directions."
        value = scope.context.fail(
            "type", f"This is {t.described(value.type)}, not a direction.", node.span, hint
        )
    return value, _NUMBER


def _refuse_disorder(scope: Scope, compass: t.Enum, span: Span) -> None:
    names, sides = list(compass.members), _sides(scope)
    if sorted(names) == sorted(sides) and names != sides:
        hint = f"List its members clockwise from north: {', '.join(sides)}."
        scope.context.fail("type", f"`{compass}` has the directions out of order.", span, hint)


def _own_compass(scope: Scope) -> t.Enum | None:
    """The book's first enum whose members are the sides of its hexes."""
    sides = _sides(scope)
    owners = scope.context.owners.get(sides[0], ()) if sides else ()
    return next((x for x in owners if isinstance(x, t.Enum) and sorted(x.members) == sorted(sides)), None)


def given_as(scope: Scope, number: ir.Expr, wanted: t.Type | None) -> ir.Expr:
    """A direction in the type that is wanted, or else in the book's enum of directions if it has one."""
    wanted = t.required(wanted) if wanted else None
    compass = wanted if _is_compass(wanted) else None if isinstance(wanted, t.Whole) else _own_compass(scope)
    if not isinstance(compass, t.Enum):
        return number
    scope.context.used.add(compass.name)
    members = constant(tuple(compass.members.values()), number.span, t.ListOf(compass))
    return ir.Apply(number.span, compass, Op.ITEM, (members, number))


def bearing(scope: Scope, ends: tuple[ir.Expr, ...], span: Span, wanted: t.Type | None) -> ir.Expr:
    found = given_as(scope, ir.Apply(span, _NUMBER, Op.BEARING, ends), wanted)
    if isinstance(found.type, t.Enum):
        _refuse_disorder(scope, found.type, span)
    return found


def turned(scope: Scope, node: n.Expr, by: n.Expr, span: Span) -> ir.Expr:
    number, type = direction(scope, node)
    total = ir.Apply(span, t.INT, Op.PLUS, (number, e.expect(scope, by, t.INT, "The sides to turn by")))
    return given_as(scope, ir.Apply(span, _NUMBER, Op.REMAINDER, (total, e.literal(6, span))), type)


def doubt_place(scope: Scope, items: ir.Expr, span: Span) -> None:
    """Of a list from which one item is taken by its place."""
    if isinstance(items, ir.Apply) and items.op is Op.NEAR and scope.context.program.hexes:
        message = (
            "At the edge of the map this is another hex, since `adjacent` lists only those that are there."
        )
        hint = "For the hex in a direction, write neighbour(hex, NE). For any neighbour, use `first`."
        scope.context.warn("map-edge", message, span, hint)


def doubt_line(scope: Scope, items: ir.Expr, span: Span) -> None:
    """Of a list whose items are each tested with `all`."""
    if isinstance(items, ir.Apply) and items.op is Op.LINE:
        message = "Along the edge of the map, `line` gives one hex alone, as if the line crossed it."
        hint = "Test the hexes of crossed(a, b), and then the pairs of alongside(a, b)."
        scope.context.warn("map-edge", message, span, hint)
