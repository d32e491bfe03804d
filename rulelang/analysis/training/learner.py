"""Improves one side's weights, a step at a time.

A *change* moves one weight to another rung. Each game tries a few changes at random, so one game is evidence
about them all. A change is tried more often while it may be a good one, and is kept once it plainly is.

Most changes do harm, so one that gives up an action can look good just because it shuts the others out.
*Sifting* puts that right: it tries only the likeliest changes, and the undoing of those that were kept.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rulelang.analysis.training.games import DRAWN, UNFINISHED, Panel, Played, Trials, Wholes
from rulelang.analysis.training.knobs import Knob
from rulelang.analysis.training.survey import Numbers
from rulelang.bots.policy import ALWAYS

# In a game, on average, and the greatest chance of any one.
_TRIED_AT_ONCE, _LIKELIEST = 12, 0.5
# What is believed of an untried change that alters most games: the doubt about its gain, in the log of the
# odds of winning, and its gain in terms of that.
_SPREAD, _LEANING = 0.3, -0.4
# A change is kept when its gain is so many times the doubt about it, or at the end of a sifting, so many.
_SURE, _SURE_WHEN_SIFTED = 2.2, 1.0
# Evidence fades by so much in each round, and more at a site where a change has been kept.
_FADING, _FADING_AT_A_SITE = 0.98, 0.4
# A sifting has so many new changes, and tries each with this chance.
_SIFTED, _CHANCE_WHEN_SIFTED = 12, 0.3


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
        self._sites = np.unique([knobs[place].site.name for place, _ in self._rungs], return_inverse=True)[1]
        self._promise = np.array([knobs[place].promise.get(rung, 0.0) for place, rung in self._rungs])
        # The gain that the games have shown, times how much they have shown; and that.
        self._evidence, self._amount = np.zeros(len(self._rungs)), np.zeros(len(self._rungs))
        # By site: how often its changes were tried, and how many more of those games than usual never ended.
        self._tries, self._stalls = np.zeros(len(self._rungs)), np.zeros(len(self._rungs))
        self._open = np.flatnonzero(self._promise)
        self._is_sifting = self._has_won = False

    def _beliefs(self) -> tuple[Numbers, Numbers]:
        """Of each change that may be tried: its gain, and the doubt about that."""
        spread = _SPREAD * np.sqrt(self._promise[self._open])
        amount = self._amount[self._open] + spread**-2
        return (self._evidence[self._open] + _LEANING / spread) / amount, amount**-0.5

    def trials(self) -> Trials:
        gain, doubt = self._beliefs()
        # It is about what a perfect test of the change would be expected to gain.
        hope = doubt * np.logaddexp(0, 2 * gain / doubt)
        stalling = np.clip(self._stalls / (self._tries + 10), 0, 1)[self._sites[self._open]]
        shares = hope**2 * (1 - stalling) ** 10
        chances = np.minimum(_TRIED_AT_ONCE * shares / (shares.sum() or 1), _LIKELIEST)
        if self._is_sifting:
            chances = np.full(len(chances), _CHANCE_WHEN_SIFTED)
        return Trials(self.weights, self._knobs[self._open], self._changes[self._open], chances)

    def learn(self, games: Sequence[Played]) -> None:
        """From a round that was played with its `trials`."""
        self._evidence *= _FADING
        self._amount *= _FADING
        self._has_won |= any(game.winner == self.side for game in games)
        by_opponents: dict[tuple[bool, ...], list[tuple[int, Wholes]]] = defaultdict(list)
        for winner, tried in games:
            if (own := tried[self.side]) is not None:
                by_opponents[tuple(x is None for x in tried)].append((winner, own))
        for alike in by_opponents.values():
            self._weigh(np.array([winner for winner, _ in alike]), [own for _, own in alike])
        if not self._is_sifting:
            self._keep(_SURE)

    def _weigh(self, winners: Wholes, each_tried: list[Wholes]) -> None:
        """One Newton step of a logistic regression, for each change by itself."""
        tried, lengths = np.concatenate(each_tried), [len(own) for own in each_tried]
        scores, stalls = (winners == self.side) + (winners == DRAWN) / 2, winners == UNFINISHED
        counts = np.bincount(tried, minlength=len(self._open))
        surprises = np.repeat(scores - scores.mean(), lengths)
        self._evidence[self._open] += np.bincount(tried, surprises, len(self._open))
        self._amount[self._open] += counts * (1 - counts / len(winners)) * scores.var()
        np.add.at(self._tries, sites := self._sites[self._open[tried]], 1)
        np.add.at(self._stalls, sites, np.repeat(stalls - stalls.mean(), lengths))

    def start_sifting(self) -> None:
        gain, doubt = self._beliefs()
        is_undoing = self._changes[self._open] == self.panel.start[self._knobs[self._open]]
        ranks = np.argsort(-gain - doubt, kind="stable")
        undoings, best = self._open[is_undoing], self._open[ranks[~is_undoing[ranks]]][:_SIFTED]
        for numbers in (self._evidence, self._amount):
            numbers[undoings] = 0
            numbers[best] *= _FADING_AT_A_SITE
        self._open, self._is_sifting = np.union1d(undoings, best), True

    def end_sifting(self) -> None:
        self._keep(_SURE_WHEN_SIFTED)
        self._is_sifting = False

    def _keep(self, sureness: float) -> None:
        """At most one change at each site, since two may do the same. A side that never wins, such as
        the game's own in a solitaire game, keeps none: it would only learn to spoil."""
        (gain, doubt), sites = self._beliefs(), set()
        for place in np.argsort(-gain, kind="stable") if self._has_won else ():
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
            numbers[self._sites == self._sites[change]] *= _FADING_AT_A_SITE
            numbers[self._knobs == place] = 0
        self._evidence[earlier], self._amount[earlier] = np.multiply(undoing, _FADING_AT_A_SITE)
        for other in range(len(knob.rungs)):
            is_open = other != rung and (abs(other - rung) == 1 or other == knob.start)
            self._promise[first + other] = is_open * max(knob.promise.values())
