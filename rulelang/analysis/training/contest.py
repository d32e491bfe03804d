"""Tests a bot against another on fresh seeds: it takes each side in turn, while the other keeps the rest."""

from __future__ import annotations

from typing import NamedTuple

from rulelang.analysis.balance import Outcomes
from rulelang.analysis.intervals import Interval, student, tango
from rulelang.analysis.simulate import Plan, Played, Studies
from rulelang.bots.lineup import Lineup, Player
from rulelang.program import Program


class Gain(NamedTuple):
    side: str
    # The shares of its games that it wins with the other bot, and with this one.
    before: float
    after: float
    interval: Interval

    @property
    def is_a_loss(self) -> bool:
        return self.interval[1] < 0


class Contest:
    """Give `add` the games that `study` plays. A game that breaks is won by nobody."""

    def __init__(self, program: Program, bot: Player, other: Player, sides: list[str]) -> None:
        lineups = [Lineup(other), *(Lineup(other, ((side, bot),)) for side in sides)]
        self.study = Studies([Plan((program.book.version,), lineup) for lineup in lineups], [program])
        self.games, self.broken, self._winners = 0, 0, {side: Outcomes() for side in sides}
        # The sum over the seeds of the mean gain, and of its square.
        self._total = self._squares = 0.0

    def add(self, games: tuple[Played, ...]) -> None:
        usual, *others = games
        gain = 0.0
        for (side, winners), game in zip(self._winners.items(), others, strict=True):
            winners.add(usual.winner, game.winner)
            gain += ((game.winner == side) - (usual.winner == side)) / len(others)
        self.games, self._total, self._squares = self.games + 1, self._total + gain, self._squares + gain**2
        self.broken += sum(game.label is None for game in others)

    @property
    def gains(self) -> list[Gain]:
        return [
            Gain(side, old / self.games, new / self.games, tango(new - both, old - both, self.games))
            for side, x in self._winners.items()
            for old, new, both in [(x.old[side], x.new[side], x.both[side])]
        ]

    @property
    def mean_gain(self) -> tuple[float, Interval]:
        mean = self._total / self.games
        return mean, student(mean, max(0, self._squares / self.games - mean**2), self.games)
