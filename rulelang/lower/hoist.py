"""Takes the calls, dice and decisions out of an expression, leaving one without effects.

`a + roll d6` becomes `let x = a; let y = roll d6; x + y`. What stands to the left of an effect is
set aside first, so that the order is still left to right.
"""

from __future__ import annotations

from collections.abc import Callable

from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.ir import constant
from rulelang.program.operations import Op


def _has_statements(node: ir.Node) -> bool:
    return any(isinstance(part, ir.Invoke | ir.Ask | ir.Sequence) for part in ir.walk([node]))


def set_aside(node: ir.Expr, add: Callable[[ir.Statement], None]) -> ir.Expr:
    """Has it worked out now, by a statement of its own. Gives what stands for its value."""
    if isinstance(node, ir.Const):
        return node
    local = ir.Local("part", node.type)
    add(ir.Set(node.span, local, node))
    return ir.get(local, node.span)


class Hoister:
    def __init__(self, lower: Callable[[ir.Statement], None]) -> None:
        self.lower = lower

    def pure(self, node: ir.Expr) -> ir.Expr:
        """Lower the effects of an expression, and give what is left."""
        if not _has_statements(node):
            return node
        match node:
            case ir.Invoke() | ir.Ask():
                return set_aside(node, self.lower)
            case ir.Sequence(body=body, value=value):
                for statement in body:
                    self.lower(statement)
                return self.pure(value)
            case ir.Logic() | ir.Conditional() | ir.Comprehension() | ir.Compare(operators=(_, _, *_)):
                result = ir.Local("result", node.type, True)
                for statement in _as_statements(node, result):
                    self.lower(statement)
                return ir.get(result, node.span)
        return self.with_pure_parts(node)

    def in_order(self, nodes: list[ir.Expr]) -> list[ir.Expr]:
        last = max((index for index, node in enumerate(nodes) if _has_statements(node)), default=-1)
        return [set_aside(x, self.lower) if i < last else self.pure(x) for i, x in enumerate(nodes)]

    def with_pure_parts(self, node: ir.Expr) -> ir.Expr:
        parts = [part for part in ir.children(node) if isinstance(part, ir.Expr)]
        return ir.with_children(node, self.in_order(parts))


def _as_statements(node: ir.Expr, result: ir.Local) -> ir.Body:
    span = node.span
    so_far = ir.get(result, span)

    def unless_settled(settles: bool, *body: ir.Statement) -> ir.Statement:
        return ir.when(ir.Apply(span, t.BOOL, Op.NOT, (so_far,)) if settles else so_far, *body)

    match node:
        case ir.Conditional():
            branch = ir.Branch(span, node.condition, (ir.Set(span, result, node.then),))
            return (ir.If(span, (branch,), (ir.Set(span, result, node.otherwise),)),)
        case ir.Logic(operator=operator, operands=(first, *rest)):
            later = (unless_settled(operator == "or", ir.Set(span, result, operand)) for operand in rest)
            return (ir.Set(span, result, first), *later)
        case ir.Compare(operands=operands, operators=operators):
            left, right = ir.Local("left", t.UNKNOWN, True), ir.Local("right", t.UNKNOWN, True)
            body: list[ir.Statement] = [
                ir.Set(span, right, operands[0]),
                ir.Set(span, result, constant(True, span)),
            ]
            for sign, operand in zip(operators, operands[1:], strict=True):
                test = ir.Compare(span, t.BOOL, (ir.get(left, span), ir.get(right, span)), (sign,))
                steps = (
                    ir.Set(span, left, ir.get(right, span)),
                    ir.Set(span, right, operand),
                    ir.Set(span, result, test),
                )
                body.append(unless_settled(False, *steps))
            return tuple(body)
    assert isinstance(node, ir.Comprehension)
    stops = node.gives in ("any", "all")
    start: object = ()
    value: ir.Expr = ir.Apply(
        span, node.type, Op.JOIN, (so_far, ir.Apply(span, node.type, Op.LIST, (node.item,)))
    )
    if stops:
        start, value = node.gives == "all", node.item
    elif node.gives == "sum":
        start, value = 0, ir.Apply(span, node.type, Op.PLUS, (so_far, node.item))
    elif node.gives == "bag":
        value = ir.Apply(span, node.type, Op.BAG, (value,))
    elif node.gives != "list":
        extreme = Op.MIN_OF if node.gives == "min" else Op.MAX_OF
        value = ir.Apply(span, node.type, Op.LIST, (ir.Apply(span, node.item.type, extreme, (value,)),))
    inner: ir.Statement = ir.Set(span, result, value)
    for part in reversed(node.parts):
        if not isinstance(part, ir.Each):
            inner = ir.when(part, inner)
        else:
            stop = (unless_settled(node.gives == "all", ir.Break(span)),) if stops else ()
            inner = ir.For(span, part.local, part.items, (inner, *stop))
    return ir.Set(span, result, constant(start, span)), inner
