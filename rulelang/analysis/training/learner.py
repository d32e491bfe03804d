"""Improves one side's weights, a step at a time.

A *change* moves one weight to another rung. Each game tries a few changes at random, so one game is evidence
about them all. A change is tried more often while it may be a good one, and is kept once it plainly is.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rulelang.analysis.training.games import DRAWN, Numbers, Panel, Played, Trials, Wholes
from rulelang.analysis.training.survey import Knob
from rulelang.bots.policy import ALWAYS

# In a game, on average, and the greatest chance of any one.
TRIED_AT_ONCE, _LIKELIEST = 12, 0.5
# What is believed of an untried change that alters most games, in the log of the odds of winning.
SPREAD, LEANING = 0.3, -0.4
# A change is kept when its gain is so many times the doubt about it.
SURE = 2.2
# Evidence fades by so much in each round, and more at a site where a change has been kept.
FADING, FADING_AT_A_SITE = 0.98, 0.4
GREED = 2


class Learner:
    def __init__(self, side: int, knobs: Sequence[Knob]) -> None:
        self.side, self.knobs = side, knobs
        self.weights = np.array([knob.rungs[knob.start] for knob in knobs], np.int64)
        biases = {knob.site: place for place, knob in enumerate(knobs) if knob.term.name == ALWAYS}
        self.panel = Panel(
            [(knob.site.name, knob.term.name) for knob in knobs],
            self.weights.copy(),
            np.array([knob.centre * (knob.site in biases) for knob in knobs]),
            np.array([biases.get(knob.site, 0) for knob in knobs], np.int64),
        )
        # For every rung of every knob: which they are, its site, and its promise, which is 0 if it is shut.
        self._rungs = [(place, rung) for place, knob in enumerate(knobs) for rung in range(len(knob.rungs))]
        self._knobs = np.array([place for place, _ in self._rungs], np.int64)
        self._changes = np.array([knobs[place].rungs[rung] for place, rung in self._rungs], np.int64)
        self._sites = np.array([knobs[place].site.name for place, _ in self._rungs])
        self._promise = np.array([knobs[place].promise.get(rung, 0.0) for place, rung in self._rungs])
        # The gain that the games have shown, times how much they have shown; and that.
        self._evidence, self._amount = np.zeros(len(self._rungs)), np.zeros(len(self._rungs))
        self._open = np.flatnonzero(self._promise)
        self.has_won = False

    def _beliefs(self) -> tuple[Numbers, Numbers]:
        """Of each change that may be tried: its gain, and the doubt about that."""
        spread = SPREAD * np.sqrt(self._promise[self._open])
        amount = self._amount[self._open] + spread**-2
        return (self._evidence[self._open] + LEANING / spread) / amount, amount**-0.5

    def trials(self) -> Trials:
        gain, doubt = self._beliefs()
        hope = (doubt * np.logaddexp(0, 2 * gain / doubt)) ** GREED
        chances = np.minimum(TRIED_AT_ONCE * hope / (hope.sum() or 1), _LIKELIEST)
        return Trials(self.weights, self._knobs[self._open], self._changes[self._open], chances)

    def learn(self, games: Sequence[Played]) -> None:
        """From a round that was played with its `trials`."""
        self._evidence *= FADING
        self._amount *= FADING
        by_opponents: dict[tuple[bool, ...], list[tuple[float, Wholes]]] = defaultdict(list)
        for winner, tried in games:
            self.has_won |= winner == self.side
            if (own := tried[self.side]) is not None:
                score = 0.5 if winner == DRAWN else float(winner == self.side)
                by_opponents[tuple(x is None for x in tried)].append((score, own))
        for alike in by_opponents.values():
            self._weigh(alike)
        if self.has_won:
            self.keep(SURE)

    def _weigh(self, games: list[tuple[float, Wholes]]) -> None:
        """One Newton step of a logistic regression, for each change by itself."""
        scores, tried = np.array([score for score, _ in games]), np.concatenate([x for _, x in games])
        surprises = np.repeat(scores - scores.mean(), [len(x) for _, x in games])
        counts = np.bincount(tried, minlength=len(self._open))
        self._evidence[self._open] += np.bincount(tried, surprises, len(self._open))
        self._amount[self._open] += counts * (1 - counts / len(games)) * scores.var()

    def keep(self, sureness: float) -> None:
        """At most one change at each site, since two may do the same."""
        (gain, doubt), sites = self._beliefs(), set()
        for place in np.argsort(-gain, kind="stable"):
            change = self._open[place]
            if gain[place] > sureness * doubt[place] and self._sites[change] not in sites:
                sites.add(self._sites[change])
                self._move_to(change)
        self._open = np.flatnonzero(self._promise)

    def _move_to(self, change: int) -> None:
        place, rung = self._rungs[change]
        knob, first = self.knobs[place], change - rung
        earlier = first + knob.rungs.index(self.weights[place])
        undoing = -self._evidence[change], self._amount[change]
        self.weights[place] = self._changes[change]
        for numbers in (self._evidence, self._amount):
            numbers[self._sites == self._sites[change]] *= FADING_AT_A_SITE
            numbers[self._knobs == place] = 0
        self._evidence[earlier], self._amount[earlier] = np.multiply(undoing, FADING_AT_A_SITE)
        for other in range(len(knob.rungs)):
            is_open = other != rung and (abs(other - rung) == 1 or other == knob.start)
            self._promise[first + other] = is_open * max(knob.promise.values()) / 2
