"""Measures a value that holds others, which can be far larger than its length says."""

from __future__ import annotations

from rulelang import limits
from rulelang.diagnostics import RulesError, error
from rulelang.interpreter.position import Cells
from rulelang.program import prices
from rulelang.values import Compound, Value

_MOST_REMEMBERED = 32


def too_long() -> RulesError:
    message = f"This list, record or text would be longer than {limits.LIST_LENGTH:,}."
    return error("limit", message, None, "Look for a number that is far too large.")


def measured(cells: Cells, value: Value, rate: float) -> Value:
    """Pays for all that is inside a value."""
    position = cells[-1]
    sizes = position.code.sizes
    if not (known := sizes.get(id(value))):
        if len(sizes) == _MOST_REMEMBERED:
            sizes.clear()
        known = sizes[id(value)] = _size(value), value
        position.fuel -= known[0] * prices.ITEM_VISITED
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
                size += int(len(part) * prices.ITEM_SCANNED)
            else:
                continue
            if size + len(inner) > limits.LIST_LENGTH:
                raise too_long()
        if not inner:
            return size
        size, level = size + len(inner), inner
    message = f"Lists and records are nested more than {limits.NESTING} deep here."
    raise error("limit", message, None, "Look for a loop that puts a value inside itself.")
