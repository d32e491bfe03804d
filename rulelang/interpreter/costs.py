"""What code and values cost in fuel, so that the limits on steps are limits on time.

Paying takes time too, so cheap code does not pay for itself. Its cost, known from its size, is added
to that of the loop or function round it, and the first of those that is dear enough pays for all.
"""

from __future__ import annotations

from collections.abc import Iterable

from rulelang import limits
from rulelang.check import ir
from rulelang.check import types as t
from rulelang.check.program import Function
from rulelang.diagnostics import RulesError, error
from rulelang.interpreter.position import STEP, Cells
from rulelang.values import Compound, Value

# The least that is worth paying at once.
TOLL = 3 * STEP
# For each item of a list that Python itself goes through.
PER_ITEM = 0.25
_PER_NODE = 0.125
_MOST_SIZES = 32
_DEAR_NODES: dict[type, int] = {ir.Each: 3, ir.For: 3, ir.Write: 5, ir.Invoke: 5, ir.Ask: 30, ir.Refusal: 5}
_DEAR_OPERATIONS: dict[str, float] = {
    **dict.fromkeys(("look_up", "has", "text", "wording", "sort", "search"), 2),
    **dict.fromkeys(("construct", "with_fields", "create", "delete"), 2),
    "*": 1,
    "/": 8,
}


class Costs:
    def __init__(self) -> None:
        self._functions: dict[Function, float] = {}
        # Of the latest deep values, by id. Each is kept beside its size, so that its id stays its own.
        self.sizes: dict[int, tuple[int, Value]] = {}

    def of(self, nodes: Iterable[ir.Node]) -> float:
        """Of running every part once."""
        total = 0.0
        for node in ir.walk(nodes):
            total += _DEAR_NODES.get(type(node), _PER_NODE)
            if isinstance(node, ir.Op):
                total += max(_DEAR_OPERATIONS.get(node.name, 0), 2 if node.type is t.NUMBER else 0)
            elif isinstance(node, ir.Call) and not node.function.is_recursive:
                cost = self.of_function(node.function)
                total += cost if cost < TOLL else 0
        return total

    def of_function(self, function: Function) -> float:
        if function not in self._functions:
            self._functions[function] = self.of(function.body)
        return self._functions[function]


def has_length(type: t.Type) -> bool:
    return isinstance(type, t.ListOf) or type is t.TEXT


def is_deep(type: t.Type) -> bool:
    """Whether a value can be far larger than its length says."""
    match type:
        case t.Maybe(inner):
            return has_length(inner) or is_deep(inner)
        case t.ListOf(item):
            return has_length(item) or is_deep(item)
        case t.Variants(cases=cases):
            fields = (t.required(field.type) for case in cases.values() for field in case.fields)
            return any(has_length(field) or isinstance(field, t.Variants) for field in fields)
    return False


def too_long() -> RulesError:
    message = f"This list, record or text would be longer than {limits.LIST_LENGTH:,}."
    return error("limit", message, None, "Look for a number that is far too large.")


def measured(cells: Cells, value: Value, rate: float = PER_ITEM) -> Value:
    """Pays for all that is inside a value."""
    position = cells[-1]
    sizes = position.code.costs.sizes
    if not (known := sizes.get(id(value))):
        if len(sizes) == _MOST_SIZES:
            sizes.clear()
        known = sizes[id(value)] = _size(value), value
        position.fuel -= known[0]
    position.spend(int(known[0] * rate))
    return value


def _size(value: Value) -> int:
    """A shared part counts each time that it occurs, as it does when it is compared, hashed or shown."""
    size, level = 0, [value]
    for _ in range(limits.NESTING + 1):
        inner: list[Value] = []
        for part in level:
            if type(part) is tuple:
                inner += part
            elif type(part) is Compound:
                inner += part.parts
            elif type(part) is str:
                size += len(part) // 16
            else:
                continue
            if size + len(inner) > limits.LIST_LENGTH:
                raise too_long()
        if not inner:
            return size
        size, level = size + len(inner), inner
    message = f"Lists and records are nested more than {limits.NESTING} deep here."
    raise error("limit", message, None, "Look for a loop that puts a value inside itself.")
