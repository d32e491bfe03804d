"""Columns with gaps, for a position that leaves out what one side cannot see.

The secret is not in the position at all, so nothing can give it away. To read a gap is an error, which
a tactic or a description takes for a hidden value.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rulelang.diagnostics import RulesError, error
from rulelang.interpreter.position import Position
from rulelang.interpreter.veil import Hidden
from rulelang.program.declarations import Store
from rulelang.program.layout import UNTOLD, Layout
from rulelang.values import Value, things_in


class Untold(RulesError, Hidden):
    """`store` is None for the name of an unidentified thing."""

    def __init__(self, store: Store | None) -> None:
        message = f"This needs {f'`{store.path}`' if store else 'a name'}, which the position does not give."
        super().__init__(*error("untold", message, None, "Put a value in place of its `?`.").diagnostics)
        self.store = store


class _Column(list[Value]):
    def __init__(self, values: list[Value], store: Store) -> None:
        super().__init__(values)
        self.store = store

    def __getitem__(self, index: Any) -> Value:
        if (value := super().__getitem__(index)) is UNTOLD:
            raise Untold(self.store)
        return value

    def copy(self) -> _Column:
        return _Column(self, self.store)


class _KeyedColumn(dict[Value, Value]):
    def __init__(self, values: dict[Value, Value], store: Store, is_untold: Callable[[Value], bool]) -> None:
        super().__init__(values)
        self.store, self.is_untold = store, is_untold

    def get(self, key: Value, default: Value = None, /) -> Value:
        if key not in self and self.is_untold(key):
            raise Untold(self.store)
        return super().get(key, default)

    def copy(self) -> _KeyedColumn:
        return _KeyedColumn(self, self.store, self.is_untold)


def fill_gap(position: Position, store: Store, key: Value, value: Value) -> None:
    position.cells[store.index][key if store.keys else key.index if store.kind else 0] = value
    position.forget(store.index)


def leave_gaps(position: Position, layout: Layout) -> None:
    gaps: dict[Store, set[Value]] = {}
    for (store, key), value in layout.cells.items():
        if value is UNTOLD:
            gaps.setdefault(store, set()).add(key)
    cells = position.cells
    for store, keys in gaps.items():
        if store.keys:
            told = {key: value for key, value in cells[store.index].items() if key not in keys}
            cells[store.index] = _KeyedColumn(told, store, keys.__contains__)
        else:
            cells[store.index] = column = _Column(cells[store.index], store)
            for key in keys:
                column[key.index if store.kind else 0] = UNTOLD
    for store in layout.untold:
        cells[store.index] = _KeyedColumn({}, store, lambda _: True)
    for store in (store for store in position.code.program.records if store.hides and layout.handles):
        cells[store.index] = _KeyedColumn(
            cells[store.index], store, lambda key: any(x in layout.handles for x in things_in(key))
        )
    for store in position.code.program.stores:
        position.forget(store.index)
