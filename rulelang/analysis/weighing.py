"""Whether a change tilts the game, by the balances of one or more bots.

One bot's figures may show only its own blind spots. So a change tilts the game only if every bot finds so.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from rulelang.analysis.balance import Balance, Shift
from rulelang.analysis.conduct import Conduct, conduct_of
from rulelang.analysis.diff.changes import Change
from rulelang.analysis.simulate import Played, Studies, Summary
from rulelang.diagnostics import RulesError

Verdict = Literal["tilts", "depends on play", "cannot tell"]
# With `within`, the intervals are looked at after every so many seeds.
_BETWEEN_LOOKS = 50


class Weighing:
    """Use it as a `Simulation`."""

    def __init__(self, study: Studies, seeds: range, within: float | None = None) -> None:
        self.study, self.seeds, self.within = study, seeds, within
        self.balances = [Balance(each, seeds, len(study.each), within) for each in study.each]
        # For each balance, once `watch` has been called.
        self.conducts: list[Conduct] = []

    @property
    def games(self) -> int:
        return self.balances[0].games

    @property
    def summaries(self) -> list[Summary]:
        return [summary for balance in self.balances for summary in balance.summaries]

    @property
    def stop(self) -> RulesError | None:
        return self.balances[0].stop

    @stop.setter
    def stop(self, why: RulesError | None) -> None:
        for balance in self.balances:
            balance.stop = why

    def add(self, games: tuple[Played, ...]) -> None:
        for place, balance in enumerate(self.balances):
            balance.add(games[2 * place : 2 * place + 2])

    @property
    def is_narrow(self) -> bool:
        return bool(self.within) and all(x.reach <= (self.within or 0) for x in self.balances)

    @property
    def is_done(self) -> bool:
        """If every pair so far has broken, no more games would narrow anything."""
        if self.games == len(self.seeds):
            return True
        is_a_look = bool(self.within and self.games) and self.games % _BETWEEN_LOOKS == 0
        return is_a_look and (self.is_narrow or not all(x.results.pairs for x in self.balances))

    def watch(self, changes: Sequence[Change]) -> None:
        self.conducts = [conduct_of(x.study, changes, self.seeds[: self.games]) for x in self.balances]

    @property
    def is_by_winners(self) -> bool:
        """Results count only if no bot finds a change in who wins."""
        return any(_clear(x.shifts(x.winners)) for x in self.balances)

    @property
    def findings(self) -> list[list[Shift]]:
        """For each bot, the shifts that are more than luck."""
        is_by_winners = self.is_by_winners
        return [_clear(x.shifts(x.winners if is_by_winners else x.results)) for x in self.balances]

    @property
    def agreed(self) -> list[Shift]:
        """The first bot's findings that all the others share. There are none if two find opposite things."""
        findings = self.findings
        ways = [{(shift.outcome, shift.verdict) for shift in found} for found in findings]
        every = set().union(*ways)
        if len({outcome for outcome, _ in every}) < len(every):
            return []
        return [shift for shift in findings[0] if all((shift.outcome, shift.verdict) in x for x in ways)]

    @property
    def verdict(self) -> Verdict:
        return "tilts" if self.agreed else "depends on play" if any(self.findings) else "cannot tell"


def _clear(shifts: list[Shift]) -> list[Shift]:
    return [shift for shift in shifts if shift.verdict != "cannot tell"]
