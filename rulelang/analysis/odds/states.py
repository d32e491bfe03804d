"""Gives each state of a position a number, and moves the position from one to another."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from itertools import compress, count
from operator import ne
from typing import Any

from rulelang.interpreter.position import Position
from rulelang.program.declarations import Store
from rulelang.values import Value

_COLUMNS_PER_WORK, _WORK_PER_CHANGE = 6, 2


class States:
    """Columns are numbered too, and the journal says which have changed, so a step costs only as much
    as it changes."""

    def __init__(self, position: Position, ignored: set[Store]) -> None:
        self.position, self.ignored = position, ignored
        self.journal: list[tuple[Store, Value]] = []
        position.journal = self.journal
        self._columns: list[Any] = []
        self._column_numbers: dict[Hashable, int] = {}
        self._states = [tuple(self._number(index) for index in range(len(position.columns)))]
        self._state_numbers = {self._states[0]: 0}
        self.current = 0
        # What has been done that the explorer has not yet paid for.
        self.work = 0
        self._work_to_go_through = 1 + len(self._states[0]) // _COLUMNS_PER_WORK

    def _number(self, index: int) -> int:
        column = self.position.cells[index]
        self.position.fuel -= len(column)
        key = index, frozenset(column.items()) if isinstance(column, dict) else tuple(column)
        number = self._column_numbers.setdefault(key, len(self._columns))
        if number == len(self._columns):
            self._columns.append(column.copy())
        return number

    def capture(self) -> int:
        if self.journal:
            numbers = list(self._states[self.current])
            for index in dict.fromkeys(
                [store.index for store, _ in self.journal if store not in self.ignored]
            ):
                numbers[index] = self._number(index)
                self.work += _WORK_PER_CHANGE
            self.work += self._work_to_go_through
            self.journal.clear()
            state = tuple(numbers)
            self.current = self._state_numbers.setdefault(state, len(self._states))
            if self.current == len(self._states):
                self._states.append(state)
        return self.current

    def restore(self, state: int) -> None:
        """The position must not have changed since the last `capture`."""
        if state != self.current:
            position = self.position
            self.work += self._work_to_go_through
            numbers = self._states[state]
            for index in compress(count(), map(ne, self._states[self.current], numbers)):
                position.cells[index] = self._columns[numbers[index]].copy()
                position.forget(index)
                self.work += _WORK_PER_CHANGE
            self.current = state

    def undo(self) -> None:
        """Go back to the state that was last captured or restored."""
        for index in dict.fromkeys([store.index for store, _ in self.journal]):
            self.position.cells[index] = self._columns[self._states[self.current][index]].copy()
            self.position.forget(index)
            self.work += 1
        self.journal.clear()

    def part(self, stores: Iterable[Store]) -> tuple[int, ...]:
        """Identifies just these columns of the current state."""
        return tuple([self._states[self.current][store.index] for store in stores])
