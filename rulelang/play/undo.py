"""Taking back decisions, for as long as that gives nobody hindsight."""

from __future__ import annotations

from typing import NamedTuple

from rulelang.diagnostics import RulesError
from rulelang.interpreter import Decision
from rulelang.play.game import Game
from rulelang.play.secrets import has_learnt, has_secrets


class _Point(NamedTuple):
    game: Game
    # Whether its decision is taken back together with the one before.
    is_joined: bool = False


class History:
    def __init__(self) -> None:
        self._points: list[_Point] = []

    def copy(self) -> History:
        other = History()
        other._points = list(self._points)
        return other

    def remember(self, game: Game, is_joined: bool = False) -> None:
        """Call this before each decision of a human that has more than one option."""
        if not self._can_go_back(game):
            self._points.clear()
        self._points.append(_Point(game.copy(), is_joined and bool(self._points)))

    def undo(self, game: Game) -> Game | None:
        """The game before the last remembered decision, or None if that may not be taken back."""
        if not self._can_go_back(game):
            return None
        while self._points[-1].is_joined:
            self._points.pop()
        earlier = self._points.pop().game.copy()
        earlier.record = game.record
        if game.record:
            game.record({"undo": game.events - earlier.events})
        return earlier

    def _can_go_back(self, game: Game) -> bool:
        if not self._points or self._points[-1].game.chances != game.chances:
            return False
        before, now = self._points[-1].game.machine, game.machine
        assert now.tracer and isinstance(before.request, Decision) and isinstance(now.request, Decision)
        side = before.request.side
        if now.request.side is not side and has_secrets(now.tracer):
            return False
        try:
            return not has_learnt(side, before.position.afresh(), now.tracer)
        except (RulesError, RecursionError):  # Play did not need that test, so it goes on.
            return False
