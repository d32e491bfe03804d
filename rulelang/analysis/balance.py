"""How the outcomes change from one version to another, over pairs of games that share their dice."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal

from attrs import Factory, define, frozen

from rulelang.analysis.diff.endings import Endings
from rulelang.analysis.intervals import Interval, at_any_time, tango
from rulelang.analysis.simulate import Played, Simulation, Study
from rulelang.analysis.verdicts import is_clear, is_clear_by_betting

Verdict = Literal["more", "fewer", "cannot tell"]
# A game's result and its winner.
_Ending = tuple[str, str]


@frozen
class Shift:
    """The change in one outcome."""

    outcome: str
    # In how many pairs each version has it, and in how many both do.
    old: int
    new: int
    both: int
    # The interval is for this outcome alone. The verdict allows for the others.
    interval: Interval
    verdict: Verdict


@define
class Outcomes:
    """Results or winners, in the pairs of which neither game broke."""

    pairs: int = 0
    old: Counter[str] = Factory(Counter)
    new: Counter[str] = Factory(Counter)
    both: Counter[str] = Factory(Counter)

    def add(self, old: str, new: str) -> None:
        self.pairs += 1
        self.old[old] += 1
        self.new[new] += 1
        self.both[old] += old == new


class Balance(Simulation):
    def __init__(self, study: Study, seeds: range, bots: int = 1, within: float | None = None) -> None:
        """It shares the risk of a false verdict with the studies of so many `bots` in all. With `within`,
        it may stop as soon as its intervals reach no further than that from their estimates."""
        super().__init__(study, seeds)
        self.bots, self.within = bots, within
        assert study.matching
        self.results, self.winners = Outcomes(), Outcomes()
        # The pairs that ended differently, and the seed of the first.
        self.differing = 0
        self.first_differing: int | None = None
        self._endings = Endings(study.matching)
        sides = study.programs[0].sides.members
        self._winners = {name: str(study.matching.translate(side)) for name, side in sides.items()}
        # For each result, the first label that each version has given it.
        self._labels: tuple[dict[str, str], dict[str, str]] = {}, {}
        # Each two endings that some pair has had, in either order.
        self._partings: set[tuple[_Ending, _Ending]] = set()

    def add(self, games: tuple[Played, ...]) -> None:
        super().add(games)
        old, new = games
        if old.label is None or new.label is None:
            return
        before = self._result(0, old.label), self._winners.get(old.winner, old.winner)
        after = self._result(1, new.label), new.winner
        self.results.add(before[0], after[0])
        self.winners.add(before[1], after[1])
        if before != after:
            self.differing += 1
            self._partings.add((min(before, after), max(before, after)))
            if self.first_differing is None:
                self.first_differing = old.seed

    def _result(self, version: int, label: str) -> str:
        result = self._endings.key(label)
        self._labels[version].setdefault(result, label)
        return result

    @property
    def reworded(self) -> list[tuple[str, str]]:
        """The labels that are counted as one result, as the old version has each and as the new does."""
        olds, news = self._labels
        return [(olds[key], news[key]) for key in olds if key in news and olds[key] != news[key]]

    def shifts(self, outcomes: Outcomes) -> list[Shift]:
        """Of `results` or `winners`, the commonest outcome first."""
        labels = self._labels[0] | self._labels[1] if outcomes is self.results else {}
        every: Iterable[str] = outcomes.old + outcomes.new
        found, tests = [], self.bots * self._tests()
        for name in every:
            old, new, both = outcomes.old[name], outcomes.new[name], outcomes.both[name]
            verdict: Verdict = "cannot tell"
            if self._is_clear(new - both, old - both, tests):
                verdict = "more" if new > old else "fewer"
            interval = (at_any_time if self.within else tango)(new - both, old - both, outcomes.pairs)
            found.append(Shift(labels.get(name, name), old, new, both, interval, verdict))
        return sorted(found, key=lambda shift: (-shift.old - shift.new, shift.outcome))

    def _is_clear(self, gained: int, lost: int, tests: int) -> bool:
        if self.within:
            return is_clear_by_betting(gained, lost, tests)
        return is_clear(gained, lost, tests, is_cut_short=bool(self.stop))

    @property
    def every_shift(self) -> list[Shift]:
        return [*self.shifts(self.results), *self.shifts(self.winners)]

    @property
    def reach(self) -> float:
        """The furthest that any interval reaches from its estimate."""
        shifts, pairs = self.every_shift, self.results.pairs
        return max((abs(end - (x.new - x.old) / pairs) for x in shifts for end in x.interval), default=1)

    def _tests(self) -> int:
        """How many different things the rows test. Two rows that only repeat or mirror each other, as the
        two winners of a game without draws do, are one."""
        rows: dict[tuple[int, str], list[tuple[int, bool]]] = defaultdict(list)
        for number, (first, second) in enumerate(sorted(self._partings)):
            for aspect in (0, 1):
                if first[aspect] != second[aspect]:
                    rows[aspect, first[aspect]].append((number, True))
                    rows[aspect, second[aspect]].append((number, False))
        tests = {tuple((number, way == row[0][1]) for number, way in row) for row in rows.values()}
        return max(1, len(tests))
