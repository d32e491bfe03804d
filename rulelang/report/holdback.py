"""Keeps a game that never ends from flooding the terminal, or the disk that its log is sent to."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

from rulelang.diagnostics import RulesError, plural
from rulelang.report.log import cut_short

_FIRST_CHARACTERS, _LAST_LINES = 50_000, 40


class Holdback:
    """Lets the start of a log through at once. The rest waits until it is known to be worth reading."""

    def __init__(self) -> None:
        self._room = _FIRST_CHARACTERS
        # Joined in batches, since a million small texts take far more memory than their letters.
        self._held: list[str] = []
        self._count = 0
        self._last: deque[str] = deque(maxlen=_LAST_LINES)

    def passed(self, lines: Iterable[str]) -> list[str]:
        """Those to print now."""
        passed: list[str] = []
        held: list[str] = []
        for line in lines:
            self._room -= len(line) + 1
            (passed if self._room >= 0 else held).append(line)
        if held:
            self._held.append("\n".join(held))
            self._count += len(held)
            self._last += held[-_LAST_LINES:]
        return passed

    def rest(self) -> list[str]:
        """All that was held back, several lines to an item."""
        return self._held

    def after(self, failure: RulesError) -> Iterable[str]:
        is_endless = any(diagnostic.code == "limit" for diagnostic in failure.diagnostics)
        return self.last_lines() if is_endless else self.rest()

    def last_lines(self) -> Iterator[str]:
        """For a game that was stopped: they show what it was going round."""
        if self._count > len(self._last):
            yield f"... {plural(self._count - len(self._last), 'line')} left out ..."
        yield from map(cut_short, self._last)
