"""Where a book's stores are in its module's memory."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from rulelang.compiled.image import Image
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.values import Value

# How many things of one kind a game may create. The interpreter plays one that makes more.
MOST_CREATED = 4_000
# A variable with more keys than this, or larger numbers for keys, is kept as a table.
_MOST_CELLS, _LARGEST_NUMBERED_KEY = 5_000, 100


class Column(NamedTuple):
    address: int
    # What its cells are for, in order. None if it is one cell that holds a table.
    keys: Sequence[Value] | None
    # The cell of a key is at `base + 8 * low(key)`. With several keys, each counts so many cells.
    base: int
    strides: tuple[int, ...] = ()


def room_for(type: t.Type) -> int:
    """How many values a kind or an enum can have."""
    if isinstance(type, t.Enum):
        return len(type.members)
    assert isinstance(type, t.Kind)
    return type.roster_size + (MOST_CREATED if type.is_created else 0)


def column_for(store: Store, image: Image) -> Column:
    if store.kind:
        address = image.reserve(room_for(store.kind))
        return Column(address, store.kind.things[: store.kind.roster_size], address)
    axes = [*map(_every_value, store.keys)]
    if not axes or not 0 < math.prod(map(len, axes)) <= _MOST_CELLS:
        address = image.reserve(1)
        return Column(address, None if axes else [None], address + 8)
    strides = [math.prod(map(len, axes[place + 1 :])) for place in range(len(axes))]
    keys = list(product(*axes)) if axes[1:] else axes[0]
    address = image.reserve(len(keys))
    skipped = sum(
        stride * axis[0] for stride, axis in zip(strides, axes, strict=True) if isinstance(axis, range)
    )
    return Column(address, keys, address - 8 * skipped, tuple(strides) if axes[1:] else ())


def _every_value(type: t.Type) -> Sequence[Value]:
    """If their words count up by one; or else none."""
    match type:
        case t.Enum(members=members):
            return list(members.values())
        case t.Kind(is_created=False):
            return type.things[: type.roster_size]
        case t.Whole(low=int() as low, high=int() as high) if max(-low, high) < _LARGEST_NUMBERED_KEY:
            return range(low, high + 1)
    return ()
