"""Forms that a back end can work out more quickly than they are written. All back ends take the same ones."""

from __future__ import annotations

from typing import NamedTuple

from rulelang.lower.blocks import Counted, Measured, unpaid
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.program.operations import Op
from rulelang.values import Items, Member

_LONGEST_READY_RANGE = 100


class ByField(NamedTuple):
    """The things whose field has a value, which an index can give."""

    store: Store
    value: ir.Expr


def by_field(each: ir.Each, test: ir.Node | None) -> ByField | None:
    """For `u in Unit if u.at == x`, where the test may go on with `and`."""
    kind, items = each.local.type, unpaid(each.items)
    if not (isinstance(kind, t.Kind) and isinstance(items, ir.Read) and items.store is kind.living):
        return None
    while isinstance(test, ir.Logic) and test.operator == "and":
        test = test.operands[0]
    match test:
        case ir.Compare(operators=("==",), operands=(ir.Read(store=store, key=ir.Get() as key), value)):
            is_safe = _cannot_fail(value) and each.local not in ir.mentioned([value])
            if is_indexable(store) and key.local is each.local and is_safe:
                return ByField(store, value)
    return None


def is_indexable(store: Store) -> bool:
    return bool(store.kind and store.type) and isinstance(
        t.required(store.type or t.UNKNOWN), t.Kind | t.Enum
    )


def _cannot_fail(node: ir.Expr) -> bool:
    return all(isinstance(part, ir.Get | ir.Const | ir.Read | Counted | Measured) for part in ir.walk([node]))


def sole_test(node: ir.Comprehension) -> ir.Compare | None:
    """If the comprehension only keeps the items of a list that pass one comparison."""
    match node.parts:
        case (_, ir.Compare() as test) if _only_filters(node):
            return test
    return None


def is_distinct(items: ir.Expr) -> bool:
    """Whether a list is sure to have nothing twice, and nothing deleted."""
    items = unpaid(items)
    if isinstance(items, ir.Comprehension):
        first = items.parts[0]
        return isinstance(first, ir.Each) and _only_filters(items) and is_distinct(first.items)
    is_kind = isinstance(items, ir.Read) and getattr(t.core(items.type), "living", None) is items.store
    return is_kind or (isinstance(items, ir.Apply) and items.op is Op.RANGE)


def _only_filters(node: ir.Comprehension) -> bool:
    loops = [part for part in node.parts if isinstance(part, ir.Each)]
    is_own = isinstance(node.item, ir.Get) and node.item.local is loops[0].local
    return node.gives == "list" and len(loops) == 1 and is_own


def is_current(items: ir.Expr) -> bool:
    """Whether a list is sure to have nothing deleted. What is stored has not, unless its own thing is."""
    items = unpaid(items)
    return isinstance(items, ir.Read) and not (items.store.kind and items.store.kind.is_deleted)


def ready_list(node: ir.Expr) -> Items | None:
    """The value of a short range or a list of constants, unless something in it can be hidden."""
    match node:
        case ir.Apply(op=Op.LIST, args=args) if all(map(_is_plain_constant, args)):
            return tuple(arg.value for arg in args if isinstance(arg, ir.Const))
        case ir.Apply(op=Op.RANGE, args=(ir.Const(value=low), ir.Const(value=high))):
            return tuple(range(low, high + 1)) if high - low < _LONGEST_READY_RANGE else None
    return None


def _is_plain_constant(node: ir.Expr) -> bool:
    return isinstance(node, ir.Const) and (
        isinstance(node.value, int | Member) or (isinstance(node.type, t.Kind) and not node.type.hides)
    )


def position_of_field(node: ir.Apply) -> int | None:
    """Among a result's or record's parts, if all its cases agree."""
    subject, name = node.args
    type = t.required(subject.type)
    assert isinstance(name, ir.Const)
    shapes = [case.shape for case in type.cases.values()] if isinstance(type, t.Variants) else []
    positions = {shape.fields.index(name.value) for shape in shapes if name.value in shape.fields}
    return positions.pop() if len(positions) == 1 else None
