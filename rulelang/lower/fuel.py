"""Works out what code costs, and writes the payments into it.

Paying takes time too, so cheap code does not pay for itself. Its cost, known from its size, is added
to that of the loop or function round it, and the first of those that is dear enough pays for all.
What depends on the length of a list cannot be known from the code. So a list that is about to be gone
through pays for its own items, and no loop round it can hang.
"""

from __future__ import annotations

from collections.abc import Iterable

from rulelang.lower.blocks import Counted, Measured
from rulelang.program import ir, prices
from rulelang.program import types as t
from rulelang.program.declarations import Function
from rulelang.program.operations import Op

_DEAR_FORMS: dict[type, float] = {
    **dict.fromkeys((ir.Each, ir.For), prices.LOOP),
    **dict.fromkeys((ir.Write, ir.Invoke, ir.Refusal), prices.CALL_OR_CHANGE),
}
# Only the first test of a comprehension is sure to run. What it guards is priced as if this share passed.
_PASSING = 1 / 4


class Costs:
    def __init__(self) -> None:
        self._functions: dict[Function, float] = {}

    def of(self, nodes: Iterable[ir.Node]) -> float:
        """Of running every part once."""
        total = 0.0
        for node in ir.walk(nodes):
            if isinstance(node, ir.Ask):
                total += node.op.cost.each_use
                continue
            total += _DEAR_FORMS.get(type(node), prices.FORM)
            if isinstance(node, ir.Apply):
                total += max(node.op.cost.each_use, prices.FRACTION if node.type is t.NUMBER else 0)
            elif isinstance(node, ir.Call) and not node.function.is_recursive:
                cost = self.of_function(node.function)
                total += cost if cost < prices.WORTH_PAYING else 0
        return total

    def of_function(self, function: Function) -> float:
        if function not in self._functions:
            self._functions[function] = self.of(function.body)
        return self._functions[function]


class Meter:
    """Puts payments into the expressions of one body, which must have no effects left in them."""

    def __init__(self, costs: Costs) -> None:
        self.costs = costs
        # How many loops of the same block are round what is being metered.
        self.loops = 0
        self.originals: dict[ir.Node, ir.Node] = {}

    def value(self, node: ir.Expr) -> ir.Expr:
        if isinstance(node, ir.Get | ir.Const):
            return node
        metered = self._with(node, self._parts(node))
        if _nests(node):
            return Measured(node.span, node.type, metered, prices.ITEM_COMPARED)
        return metered

    def gone_through(self, node: ir.Expr, rate: float = prices.ITEM_COMPARED) -> ir.Expr:
        """A value that is about to be compared, hashed or copied."""
        is_written_out = isinstance(node, ir.Const) or (isinstance(node, ir.Apply) and node.op is Op.LIST)
        if is_written_out or _nests(node):
            return self.value(node)
        if _is_deep(node.type):
            return Measured(node.span, node.type, self.value(node), rate)
        if not _has_length(node.type):
            return self.value(node)
        is_slow = t.core(node.type) is t.NUMBER or isinstance(t.core(node.type), t.Variants)
        return self.counted(node, node, rate * prices.SLOW_ITEM if is_slow else rate)

    def counted(self, user: ir.Node, items: ir.Expr, rate: float) -> ir.Expr:
        """A short list is free, unless several loops are round it."""
        free = 0 if self.loops > 1 else int(prices.WORTH_PAYING / rate)
        return Counted(user.span, items.type, self.value(items), rate, free)

    def _with(self, node: ir.N, parts: list[ir.Node]) -> ir.N:
        if all(new is old for new, old in zip(parts, ir.children(node), strict=True)):
            return node
        copy = ir.with_children(node, parts)
        self.originals[copy] = node
        return copy

    def _parts(self, node: ir.Expr) -> list[ir.Node]:
        match node:
            case ir.Read(key=ir.Expr() as key):
                return [self.gone_through(key)]
            case ir.Apply(op=Op.SEARCH, args=(starts, ir.Call() as step)):  # The search makes that call.
                return [self.value(starts), self._with(step, [*map(self.value, step.args)])]
            case ir.Apply(op=op, args=args) if op.cost.each_item:
                return [self.gone_through(arg, op.cost.each_item) for arg in args]
            case ir.Call(function=function, args=args) if function.has_loop or function.is_recursive:
                return [*map(self.gone_through, args)]  # They are the key to its remembered results.
            case ir.Compare(operands=(first, *rest)) if not _is_instant(node):
                return [self.value(first), *map(self.gone_through, rest)]
            case ir.Comprehension():
                return self._rounds(node)
        return [self.value(part) for part in ir.children(node) if isinstance(part, ir.Expr)]

    def _rounds(self, node: ir.Comprehension) -> list[ir.Node]:
        outer, everything = self.loops, (*node.parts, node.item)
        parts: list[ir.Node] = []
        for index, part in enumerate(everything):
            if isinstance(part, ir.Each):
                first, *others = everything[index + 1 :]
                rate = self.costs.of([first]) + self.costs.of(others) * _PASSING
                parts.append(ir.Each(part.span, part.local, self.counted(part, part.items, rate)))
                self.loops += 1
            else:
                parts.append(self.value(part))
        self.loops = outer
        return parts


def held_to_size(value: ir.Expr) -> ir.Expr:
    """For what is stored again and again: `x += x` in a loop grows as fast as multiplying does."""
    is_sum = isinstance(value, ir.Apply) and value.op in (Op.PLUS, Op.MINUS, Op.PLUS_FRACTION)
    if is_sum and not any(isinstance(part, ir.Const) for part in ir.children(value)):
        return ir.Apply(value.span, value.type, Op.SIZED, (value,))
    return value


def has_identity(node: ir.Expr) -> bool:
    """Whether its value is equal only to itself."""
    is_none = isinstance(node, ir.Const) and node.value is None
    return is_none or isinstance(t.required(node.type), t.Kind | t.Enum)


def is_range_test(node: ir.Compare) -> bool:
    """As in `n in 1..6`, which needs no list."""
    number, numbers = node.operands[:2]
    is_range = isinstance(numbers, ir.Apply) and numbers.op is Op.RANGE
    return node.operators in (("in",), ("not in",)) and is_range and isinstance(number.type, t.Whole)


def _is_instant(node: ir.Compare) -> bool:
    if node.operators in (("==",), ("!=",)):
        return any(map(has_identity, node.operands))
    return is_range_test(node)


def _nests(node: ir.Expr) -> bool:
    is_maker = isinstance(node, ir.Comprehension) or (isinstance(node, ir.Apply) and node.op.cost.nests)
    return is_maker and _is_deep(node.type)


def _has_length(type: t.Type) -> bool:
    return isinstance(type, t.ListOf) or type is t.TEXT


def _is_deep(type: t.Type) -> bool:
    """Whether a value can be far larger than its length says."""
    match type:
        case t.Maybe(inner):
            return _has_length(inner) or _is_deep(inner)
        case t.ListOf(item):
            return _has_length(item) or _is_deep(item)
        case t.Variants(cases=cases):
            fields = (t.required(field.type) for case in cases.values() for field in case.fields)
            return any(_has_length(field) or isinstance(field, t.Variants) for field in fields)
    return False
