"""Finds which weights are worth trying, and how large, from the decisions of a few games.

A book has thousands of features. Most would never change a decision, and many would change just the same
ones as another. Trying those would only thin out the evidence for the rest.
"""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulelang.bots.built_in import Bot, random_bot
from rulelang.bots.files import HEAVIEST, ONE, Weights
from rulelang.bots.policy import ALWAYS, Policy, Site, Subject, Term
from rulelang.bots.tactics import Planner, total_of
from rulelang.diagnostics import RulesError
from rulelang.interpreter import DONE, PASS, Code, Decision, Machine
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.veil import Hidden
from rulelang.play.game import Game
from rulelang.program.declarations import Action
from rulelang.values import Items, Member, Value

Numbers = NDArray[np.float64]
# The games with the bot to be trained, and with the random one, stop at so many decisions or games.
_DECISIONS, _RANDOM_DECISIONS, _GAMES = 10_000, 3_000, 40
# So many decisions are kept for each side and pick, and so many of the options of each.
_SAMPLES, _OPTIONS = 12, 10
_MOST_FEATURES = 24
# A feature may add this share to the work of a game, or so much fuel.
_DEAREST, _CHEAP = 0.5, 300_000
# The weights that a feature can have, if 1 would just about outweigh the tactics. The first settles ties.
_FEATURE_RUNGS = (0.04, 0.4, 1.5, 5, 20)
_TACTIC_RUNGS = (-1, 0, 0.1, 0.35, 1, 3, 10)
# In terms of an action's usual score.
_BIAS_RUNGS = (0.3, 1.1, 3, 30)


class Knob(NamedTuple):
    """One side's weight for one term."""

    side: Member
    site: Site
    term: Term
    # The weights that it may have, in order, and the one that it starts with.
    rungs: list[int]
    start: int
    # For each rung to try from there, how much that might matter: 1 if it changes most games.
    promise: dict[int, float]
    # The term's usual value. Its site's `always` makes up for that, so that acting stays as likely.
    centre: float = 0


class _Sample(NamedTuple):
    # The arguments of a term for each option, and its score.
    options: list[Items]
    scores: Numbers
    may_pass: bool
    # A copy of what the side knows.
    cells: list[Value]


_Key = tuple[Member, Subject, int]


class Survey:
    def __init__(self, code: Code, sites: dict[str, Site], weights: Weights, seed: int) -> None:
        self.code, self.sites, self.weights, self._random = code, sites, weights, random.Random(seed)
        self.policies = {side: Policy(sites, weights.get(side.name, {})) for side in code.sides}
        # By side, subject and the number of picks: some decisions, and how many a game has.
        self._stops: dict[_Key, list[Machine]] = defaultdict(list)
        self._seen, self._frequency = Counter[_Key](), defaultdict[_Key, float](float)
        self._options = Counter[_Key]()
        # Of the longest game, and of the dearest.
        self.decisions = self._fuel = 0
        self._play(lambda machine, asked: self.policies[asked.side](machine, asked), _DECISIONS, seed)
        self._play(random_bot, _RANDOM_DECISIONS, seed)

    def _play(self, bot: Bot, decisions: int, seed: int) -> None:
        def watched(machine: Machine, decision: Decision) -> Sequence[Value]:
            for key in _keys_of(decision):
                self._seen[key] += 1
                self._options[key] += len(decision.options)
                # Every decision is as likely to be kept.
                if (place := self._random.randrange(self._seen[key])) < _SAMPLES:
                    stops = self._stops[key]
                    stops[place : place + (len(stops) == _SAMPLES)] = [machine.untraced()]
            return bot(machine, decision)

        before, games = self._seen.copy(), 0
        while decisions > 0 and games < _GAMES:
            game, games = Game(self.code, seed + games), games + 1
            with suppress(RulesError):
                game.play(watched)
                self.decisions = max(self.decisions, game.machine.decisions)
                self._fuel = max(self._fuel, game.machine.fuel_used)
            decisions -= game.machine.decisions
        share = 0.3 if bot is random_bot else 1
        for key, count in (self._seen - before).items():
            self._frequency[key] = max(self._frequency[key], share * count / games)

    def knobs(self) -> Iterator[Knob]:
        """Every term that has a weight has one."""
        for side in self.code.sides:
            for site in self.sites.values():
                yield from self._knobs_at(side, site)

    def _knobs_at(self, side: Member, site: Site) -> Iterator[Knob]:
        subject, given = site.subject, self.weights.get(side.name, {}).get(site.name, {})
        levels = range(len(subject.picks) + 1) if isinstance(subject, Action) else [0]
        is_met = any(self._stops.get((side, subject, level)) for level in levels)
        terms = site.terms if is_met or given else site.tactics
        weights = {term: given.get(term.name, term.default) for term in terms}
        found: dict[Term, Knob] = {}
        for level in levels:
            key = side, subject, level
            if samples := [x for stop in self._stops.get(key, ()) if (x := self._sample(stop, key))]:
                own = [x for x in terms if x.picks == level or not isinstance(subject, Action)]
                found |= {knob.term: knob for knob in self._tried(key, site, own, weights, samples)}
        for term, weight in weights.items():
            if term in found or weight or (found and term.name == ALWAYS):
                is_free = weight and is_met and (isinstance(subject, Action) or not term.default)
                rungs = _rungs_round(weight) if is_free else [weight]
                yield found.get(term) or _knob(
                    side, site, term, rungs, weight, self._promise_of(side, subject)
                )

    def _promise_of(self, side: Member, subject: Subject) -> float:
        return min(1, self._frequency[side, subject, 0])

    def _sample(self, machine: Machine, key: _Key) -> _Sample | None:
        (side, subject, level), decision, policy = key, machine.request, self.policies[key[0]]
        assert isinstance(decision, Decision)
        known = machine.position.as_known_to(side)
        known.viewer, may_pass = side, decision.options[-1] in (PASS, DONE) and not level
        offered = [option for option in decision.options if option not in (PASS, DONE)]
        try:
            if isinstance(subject, Action):
                planner = Planner(machine.position.cells, known.cells, subject, policy)
                picks = offered if decision.group is None else planner.candidates(decision.args)
                options = [(*decision.args, pick) for pick in picks] if level else [(side,)]
                scores = [planner.best(args) for args in options]
            else:
                options, terms = (
                    [(side, x, *decision.args) for x in offered],
                    policy.terms_for(self.code, subject),
                )
                scores = [total_of(known.cells, terms, args, policy) for args in options]
        except RulesError:
            return None
        scored = [(args, score) for args, score in zip(options, scores, strict=True) if score is not None]
        self._random.shuffle(scored)
        ranked = sorted(range(len(scored)), key=lambda place: -scored[place][1])[: _OPTIONS // 2]
        kept = [scored[place] for place in dict.fromkeys([*ranked, *range(len(scored))])][:_OPTIONS]
        numbers = np.array([float(score) for _, score in kept])
        return _Sample([args for args, _ in kept], numbers, may_pass, known.cells) if kept else None

    def _values(self, term: Term, samples: list[_Sample], calls: float) -> list[Numbers] | None:
        """For each sample and option. None if it fails, or if so many calls of it would slow a game."""
        fuel, found = 0, []
        try:
            run = self.code.function(term.function, Mode.VEILED)
            for sample in samples:
                position, values = sample.cells[-1], np.zeros(len(sample.options))
                position.refuel()
                fuel += position.fuel
                for place, args in enumerate(sample.options):
                    with suppress(Hidden):
                        values[place] = run(sample.cells, *args)
                fuel -= position.fuel
                found.append(values)
        except (RulesError, RecursionError, OverflowError):
            return None
        each = 10 + fuel / sum(map(len, found))
        return found if calls * each <= max(_DEAREST * self._fuel, _CHEAP) else None

    def _calls(self, key: _Key) -> float:
        """In a game, of a term for this pick. The bot weighs it whenever its action is on offer."""
        side, subject, level = key
        calls = self._frequency[side, subject, 0]
        for picks in range(1, level + 1) if isinstance(subject, Action) else [0]:
            calls *= (
                self._options[side, subject, picks] / self._seen[side, subject, picks]
                if self._seen[side, subject, picks]
                else 1
            )
        return calls

    def _tried(
        self, key: _Key, site: Site, terms: list[Term], weights: dict[Term, int], samples: list[_Sample]
    ) -> Iterator[Knob]:
        side, subject, level = key
        frequency, is_offer = self._frequency[key], isinstance(subject, Action) and not level
        usual = float(np.median([abs(x.scores.max()) for x in samples])) or ONE
        gaps = [
            top - max(rest)
            for x in samples
            for top in [x.scores.max()]
            if len(rest := x.scores[x.scores < top])
        ]
        gap = float(np.median(gaps)) if gaps else usual if samples[0].may_pass else ONE
        features: list[Knob] = []
        effects: set[bytes] = {_favourites(samples, [x.scores * 0 for x in samples], 0).tobytes()}
        for term in terms:
            if term.name == ALWAYS and (is_offer or any(x.may_pass for x in samples)):
                rungs = [
                    weights[term] + sign * size * usual for size in (0, *_BIAS_RUNGS) for sign in (1, -1)
                ]
                yield _knob(side, site, term, rungs, weights[term], min(1, frequency), tries_all=True)
            if term.name == ALWAYS or (weights[term] and (is_offer or level or not term.default)):
                continue
            if (values := self._values(term, samples, 0 if term.default else self._calls(key))) is None:
                continue
            if is_offer:
                knob = _offer_knob(side, site, term, np.concatenate(values), usual, frequency, effects)
            else:
                knob = _option_knob(side, site, term, weights[term], samples, values, gap, frequency, effects)
            if term.default:
                yield knob or _knob(side, site, term, [weights[term]], weights[term], 0)
            elif knob:
                features.append(knob)
        yield from sorted(features, key=lambda knob: -max(knob.promise.values()))[:_MOST_FEATURES]


def _keys_of(decision: Decision) -> list[_Key]:
    if decision.sort == "choice":
        return [(decision.side, decision.question, 0)]
    if decision.action:
        return [] if decision.group else [(decision.side, decision.action, len(decision.args))]
    return [(decision.side, action, 0) for action in decision.bot_options if action is not PASS]


def _whole(weight: float) -> int:
    """To two figures, so that a file is easy to read, and never 0 unless it was."""
    return int(np.clip(np.sign(weight) * max(1, round(float(f"{abs(weight):.2g}"))), -HEAVIEST, HEAVIEST))


def _rungs_round(weight: int) -> list[float]:
    return [weight * rung for rung in _TACTIC_RUNGS]


def _knob(
    side: Member,
    site: Site,
    term: Term,
    weights: Sequence[float],
    start: int,
    promise: float,
    tries_all: bool = False,
) -> Knob:
    rungs = sorted({start, *(start if x == start else _whole(x) for x in weights)})
    place = rungs.index(start)
    tried = [n for n, x in enumerate(rungs) if n != place and (tries_all or x == 0 or abs(n - place) == 1)]
    return Knob(side, site, term, rungs, place, dict.fromkeys(tried, promise))


def _favourites(
    samples: list[_Sample], values: list[Numbers], weight: float, centre: float = 0
) -> NDArray[np.bool_]:
    """For each sample and option, whether it would be among the best. Passing comes last."""
    found = np.zeros((len(samples), _OPTIONS + 1), bool)
    for row, sample, numbers in zip(found, samples, values, strict=True):
        scores = sample.scores + weight * (numbers - centre)
        if sample.may_pass and scores.max() <= 0:
            row[-1] = True
        else:
            row[: len(scores)] = scores == scores.max()
    return found


def _offer_knob(
    side: Member, site: Site, term: Term, values: Numbers, usual: float, frequency: float, effects: set[bytes]
) -> Knob | None:
    """For a feature that is the same for all an action's picks, such as whether it is late in the game."""
    if not values.std() or values.tobytes() in effects:
        return None
    effects.add(values.tobytes())
    size = usual / np.ptp(values)
    rungs = [sign * rung * size for rung in _FEATURE_RUNGS[2:] for sign in (1, -1)]
    return _knob(side, site, term, rungs, 0, min(1, frequency) / 4)


def _option_knob(
    side: Member,
    site: Site,
    term: Term,
    start: int,
    samples: list[_Sample],
    values: list[Numbers],
    gap: float,
    frequency: float,
    effects: set[bytes],
) -> Knob | None:
    """It tries only weights that would change the samples, and in ways that no earlier one would."""
    centre = 0.0
    if term.default:
        knob = _knob(side, site, term, _rungs_round(ONE), start, 0, tries_all=True)
        tried = list(knob.promise)
    else:
        spreads = [spread for x in values if (spread := x.std())]
        if not spreads and samples[0].may_pass:
            spreads = [np.concatenate(values).std()]
        if not any(spreads):
            return None
        size = gap / float(np.mean(spreads))
        knob = _knob(side, site, term, [sign * x * size for x in _FEATURE_RUNGS for sign in (1, -1)], 0, 0)
        tried = [knob.rungs.index(_whole(sign * x * size)) for x in _FEATURE_RUNGS[:3:2] for sign in (1, -1)]
        if isinstance(site.subject, Action) or any(x.may_pass for x in samples):
            centre = float(
                np.mean([x[s.scores == s.scores.max()].mean() for x, s in zip(values, samples, strict=True)])
            )
    now, promise = _favourites(samples, values, 0), {}
    for rung in tried:
        then = _favourites(samples, values, knob.rungs[rung] - start, centre)
        if then.tobytes() not in effects:
            effects.add(then.tobytes())
            kept = np.mean((now & then).sum(1) / (now | then).sum(1))
            promise[rung] = float((1 - kept) * min(1, frequency))
    return knob._replace(promise=promise, centre=centre) if promise else None
