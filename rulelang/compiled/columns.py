"""Where a book's stores are in its module's memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rulelang.compiled.image import Image
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.values import Value

# How many things of one kind a game may create. The interpreter plays one that makes more.
MOST_CREATED = 4_000
_MOST_NUMBERED_KEYS = 1_000


class Column(NamedTuple):
    address: int
    # What its cells are for, in order. None if it is one cell that holds a table.
    keys: Sequence[Value] | None
    # The cell of a key is at `base + 8 * low(key)`.
    base: int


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
    keys = _every_key(store.keys) if store.keys else [None]
    address = image.reserve(len(keys or [None]))
    first = keys[0] if keys else None
    return Column(
        address, keys, address - 8 * (-1 if first is None else first if isinstance(first, int) else 0)
    )


def _every_key(types: tuple[t.Type, ...]) -> Sequence[Value] | None:
    """If they are few, and their words count up by one."""
    match types:
        case (t.Enum(members=members),):
            return list(members.values()) or None
        case (t.Kind(is_created=False) as kind,):
            return kind.things[: kind.roster_size] or None
        case (t.Whole(low=int() as low, high=int() as high),) if max(-low, high) < _MOST_NUMBERED_KEYS:
            return range(low, high + 1) or None
    return None
