"""Finds which weights are worth trying, and how large, from a survey's decisions.

A book has thousands of features. Most would never change a decision, and many would change just the same
ones as another. Trying those would only thin out the evidence for the rest.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulelang.analysis.training.survey import OPTIONS, Numbers, Sample, Sort, Survey
from rulelang.bots.files import HEAVIEST, ONE
from rulelang.bots.policy import ALWAYS, Site, Term
from rulelang.program.declarations import Action
from rulelang.values import Member

# For each sort of decision.
_MOST_FEATURES = 24
# The weights that a feature can have, if 1 would just about outweigh the tactics. The first settles ties.
_TIE, _SLIGHT, _FIRM, _STRONG, _RULING = 0.04, 0.4, 1.5, 5, 20
# As multiples of the weight that a tactic has.
_TACTIC_RUNGS = (-1, 0, 0.1, 0.35, 1, 3, 10)
# In terms of an action's usual score.
_BIAS_RUNGS = (0, 0.3, 1.1, 3, 30)
# A feature is a guess, where a tactic was written for the purpose. One of an offer is a poorer guess still.
_PROMISE_OF_A_FEATURE, _PROMISE_AT_AN_OFFER = 0.7, 0.25


class Knob(NamedTuple):
    """One side's weight for one term."""

    site: Site
    term: Term
    # The weights that it may have, in order, and the place of the one that it starts with.
    rungs: list[int]
    start: int
    # For each rung to try from there, how much that might matter: 1 if it changes most games.
    promise: dict[int, float]
    # The term's usual value. Its site's `always` makes up for that, so that acting stays as likely.
    centre: float = 0


def knobs_at(survey: Survey, side: Member, site: Site, given: Mapping[str, int]) -> Iterator[Knob]:
    """Every term that has a weight has one."""
    subject, is_action = site.subject, isinstance(site.subject, Action)
    levels = range(len(subject.picks) + 1) if isinstance(subject, Action) else [0]
    promise = min(1, max(survey.frequency[Sort(side, subject, level)] for level in levels))
    terms = site.terms if promise or given else site.tactics
    weights = {term: given.get(term.name, term.default) for term in terms}
    found: dict[Term, Knob] = {}
    for sort in (Sort(side, subject, level) for level in levels):
        if samples := survey.take_samples(sort):
            own = {
                term: weight for term, weight in weights.items() if term.picks == sort.level or not is_action
            }
            found |= {knob.term: knob for knob in _Decisions(survey, sort, site, samples).knobs(own)}
    for term, weight in weights.items():
        if term in found:
            yield found[term]
        elif weight or term.default or (found and term.name == ALWAYS):
            rungs = [(weight or term.default) * rung for rung in _TACTIC_RUNGS] if promise else []
            yield _knob(site, term, rungs, weight, promise)


class _Decisions:
    """The samples of one sort."""

    def __init__(self, survey: Survey, sort: Sort, site: Site, samples: list[Sample]) -> None:
        self.survey, self.sort, self.site, self.samples = survey, sort, site, samples
        self.frequency = min(1, survey.frequency[sort])
        self.is_offer = isinstance(sort.subject, Action) and not sort.level
        self.may_pass = any(sample.may_pass for sample in samples)
        # The usual score of the best option, and its usual lead over the next.
        self.usual = float(np.median([abs(sample.scores.max()) for sample in samples])) or ONE
        gaps = [scores[-1] - scores[-2] for x in samples if len(scores := np.unique(x.scores)) > 1]
        self.gap = float(np.median(gaps)) if gaps else self.usual if self.may_pass else ONE
        self.favourites = self._favourites([sample.scores for sample in samples])
        # What the changes found so far would do.
        self.effects = {self.favourites.tobytes()}

    def knobs(self, weights: Mapping[Term, int]) -> Iterator[Knob]:
        """Not for an action's tactics, nor for a feature that has a weight. Those may go up or down."""
        features: list[Knob] = []
        for term, weight in weights.items():
            if term.name == ALWAYS:
                if self.is_offer or self.may_pass:
                    rungs = [weight + size for size in _either_way(self.usual, _BIAS_RUNGS)]
                    yield _knob(self.site, term, rungs, weight, self.frequency, tries_all=True)
            elif term.default and not isinstance(self.sort.subject, Action):
                yield self._tactic_knob(term, weight)
            elif not (weight or term.default) and (
                values := self.survey.values(term, self.samples, self.sort)
            ):
                knob = self._offer_knob(term, values) if self.is_offer else self._feature_knob(term, values)
                features += [knob] if knob and knob.promise else []
        yield from sorted(features, key=lambda knob: -max(knob.promise.values()))[:_MOST_FEATURES]

    def _tactic_knob(self, term: Term, weight: int) -> Knob:
        knob = _knob(self.site, term, [ONE * rung for rung in _TACTIC_RUNGS], weight, 0, tries_all=True)
        values = self.survey.values(term, self.samples, self.sort)
        return knob._replace(promise=self._promise(knob, [*knob.promise], values, 1) if values else {})

    def _offer_knob(self, term: Term, values: list[Numbers]) -> Knob | None:
        """For a feature that is the same for all an action's picks, such as the time."""
        if not (width := np.ptp(every := np.concatenate(values))) or every.tobytes() in self.effects:
            return None
        self.effects.add(every.tobytes())
        rungs = _either_way(self.usual / width, (_FIRM, _STRONG, _RULING))
        return _knob(self.site, term, rungs, 0, self.frequency * _PROMISE_AT_AN_OFFER)

    def _feature_knob(self, term: Term, values: list[Numbers]) -> Knob | None:
        spreads = [spread for x in values if (spread := x.std()) > 1e-9]
        if not spreads and self.may_pass:
            spreads = [np.concatenate(values).std()]
        if max(spreads, default=0) <= 1e-9:
            return None
        size = self.gap / float(np.mean(spreads))
        knob = _knob(self.site, term, _either_way(size, (_TIE, _SLIGHT, _FIRM, _STRONG, _RULING)), 0, 0)
        if isinstance(self.sort.subject, Action) or self.may_pass:
            pairs = zip(values, self.samples, strict=True)
            knob = knob._replace(
                centre=float(np.mean([x[y.scores == y.scores.max()].mean() for x, y in pairs]))
            )

        def promise_at(weight: float) -> dict[int, float]:
            return self._promise(knob, [knob.rungs.index(_whole(weight))], values, _PROMISE_OF_A_FEATURE)

        promise: dict[int, float] = {}
        for way in (size, -size):
            promise |= promise_at(way * _TIE) | (promise_at(way * _FIRM) or promise_at(way * _STRONG))
        return knob._replace(promise=promise)

    def _promise(self, knob: Knob, rungs: list[int], values: list[Numbers], most: float) -> dict[int, float]:
        """Of the rungs that would change the samples, and in ways that no earlier change would."""
        now, found = self.favourites, {}
        for rung in rungs:
            step, pairs = knob.rungs[rung] - knob.rungs[knob.start], zip(self.samples, values, strict=True)
            then = self._favourites([sample.scores + step * (x - knob.centre) for sample, x in pairs])
            if then.tobytes() not in self.effects:
                self.effects.add(then.tobytes())
                alike = np.mean((now & then).sum(1) / (now | then).sum(1))
                found[rung] = float(most * (1 - alike) * self.frequency)
        return found

    def _favourites(self, every: list[Numbers]) -> NDArray[np.bool_]:
        """For each sample and option, whether these scores put it among the best. Passing comes last."""
        found = np.zeros((len(every), OPTIONS + 1), bool)
        for row, sample, scores in zip(found, self.samples, every, strict=True):
            if sample.may_pass and scores.max() <= 0:
                row[-1] = True
            else:
                row[: len(scores)] = scores == scores.max()
        return found


def _either_way(size: float, rungs: Sequence[float]) -> list[float]:
    return [sign * rung * size for rung in rungs for sign in (1, -1)]


def _whole(weight: float) -> int:
    """To two figures, so that a file is easy to read, and never 0 unless it was."""
    return int(np.clip(np.sign(weight) * max(1, round(float(f"{abs(weight):.2g}"))), -HEAVIEST, HEAVIEST))


def _knob(
    site: Site, term: Term, weights: Sequence[float], start: int, promise: float, tries_all: bool = False
) -> Knob:
    """Unless it `tries_all`, it first tries 0 and the rungs next to its own."""
    rungs = sorted({start, *(start if weight == start else _whole(weight) for weight in weights)})
    place = rungs.index(start)
    tried = [n for n, x in enumerate(rungs) if n != place and (tries_all or x == 0 or abs(n - place) == 1)]
    return Knob(site, term, rungs, place, dict.fromkeys(tried, promise))
