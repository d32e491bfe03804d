"""Plays a few games on the interpreter, and keeps a sample of the decisions of each sort."""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulelang.bots.built_in import Bot, random_bot
from rulelang.bots.files import Weights
from rulelang.bots.policy import Policy, Site, Subject, Term
from rulelang.bots.tactics import Planner, total_of
from rulelang.diagnostics import RulesError
from rulelang.interpreter import DONE, PASS, Code, Decision, Machine
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.position import Position
from rulelang.interpreter.veil import Hidden
from rulelang.play.game import Game
from rulelang.program.declarations import Action
from rulelang.values import Items, Member, Number, Value

Numbers = NDArray[np.float64]
# The games with the bot to be trained, and with the random one, stop at so many decisions or games.
_DECISIONS, _RANDOM_DECISIONS, _GAMES = 10_000, 3_000, 40
# What only the random bot comes to is taken to be this much rarer.
_RANDOM_SHARE = 0.3
# So many decisions are kept of each sort, and so many of the options of each.
_SAMPLES, OPTIONS = 12, 10
# A feature may add this share to the work of a game, or so much fuel. Each call costs a little too.
_DEAREST, _CHEAP, _CALL = 0.5, 300_000, 10


class Sort(NamedTuple):
    """Of decision."""

    side: Member
    subject: Subject
    # Which pick of an action it is for. 0 is for the offer of the action, and for a choice.
    level: int = 0


class Sample(NamedTuple):
    # The arguments of a term for each option, and its score.
    options: list[Items]
    scores: Numbers
    may_pass: bool
    known: Position


class Survey:
    def __init__(self, code: Code, sites: dict[str, Site], weights: Weights, seed: int) -> None:
        self.code, self._random = code, random.Random(seed)
        self._policies = {side: Policy(sites, weights.get(side.name, {})) for side in code.sides}
        self._stops: dict[Sort, list[Machine]] = defaultdict(list)
        # How many decisions there have been, with how many options, and how many a game has.
        self._seen, self._options = Counter[Sort](), Counter[Sort]()
        self.frequency = defaultdict[Sort, float](float)
        # Of the longest game, and of the dearest.
        self.decisions = self._fuel = 0
        self._play(lambda machine, asked: self._policies[asked.side](machine, asked), _DECISIONS, seed, 1)
        self._play(random_bot, _RANDOM_DECISIONS, seed, _RANDOM_SHARE)

    def _play(self, bot: Bot, decisions: int, seed: int, share: float) -> None:
        def watched(machine: Machine, decision: Decision) -> Sequence[Value]:
            for sort in _sorts_of(decision):
                self._seen[sort] += 1
                self._options[sort] += len(decision.options)
                # Every decision is as likely to be kept.
                if (place := self._random.randrange(self._seen[sort])) < _SAMPLES:
                    stops, copy = self._stops[sort], machine.untraced()
                    copy.position.forget_all()  # Thousands of copies would each hold their searches.
                    stops[place : place + (len(stops) == _SAMPLES)] = [copy]
            return bot(machine, decision)

        before, games = self._seen.copy(), 0
        while decisions > 0 and games < _GAMES:
            game, games = Game(self.code, seed + games), games + 1
            with suppress(RulesError):
                game.play(watched)
                self.decisions = max(self.decisions, game.machine.decisions)
                self._fuel = max(self._fuel, game.machine.fuel_used)
            decisions -= game.machine.decisions
        for sort, count in (self._seen - before).items():
            self.frequency[sort] = max(self.frequency[sort], share * count / games)

    def take_samples(self, sort: Sort) -> list[Sample]:
        """It gives them only once."""
        return [sample for stop in self._stops.pop(sort, ()) if (sample := self._sample(stop, sort))]

    def _sample(self, machine: Machine, sort: Sort) -> Sample | None:
        """With the best options, and some others."""
        decision, known = machine.request, machine.position.as_known_to(sort.side)
        assert isinstance(decision, Decision)
        known.viewer = sort.side
        try:
            scored = [(x, score) for x, score in self._scored(machine, known, sort) if score is not None]
        except RulesError:
            return None
        self._random.shuffle(scored)
        best = sorted(range(len(scored)), key=lambda place: -scored[place][1])[: OPTIONS // 2]
        kept = [scored[place] for place in dict.fromkeys([*best, *range(len(scored))])][:OPTIONS]
        scores = np.array([float(score) for _, score in kept])
        may_pass = decision.options[-1] in (PASS, DONE) and not sort.level
        return Sample([args for args, _ in kept], scores, may_pass, known) if kept else None

    def _scored(self, machine: Machine, known: Position, sort: Sort) -> list[tuple[Items, Number | None]]:
        (side, subject, level), decision, policy = sort, machine.request, self._policies[sort.side]
        assert isinstance(decision, Decision)
        offered = [option for option in decision.options if option not in (PASS, DONE)]
        if not isinstance(subject, Action):
            terms, options = (
                policy.terms_for(self.code, subject),
                [(side, x, *decision.args) for x in offered],
            )
            return [(args, total_of(known.cells, terms, args, policy)) for args in options]
        planner = Planner(machine.position.cells, known.cells, subject, policy)
        picks = offered if decision.group is None else planner.candidates(decision.args)
        options = [(*decision.args, pick) for pick in picks] if level else [(side,)]
        return [(args, planner.best(args)) for args in options]

    def values(self, term: Term, samples: list[Sample], sort: Sort) -> list[Numbers] | None:
        """For each sample and option. None if it fails, or is a feature that would slow a game."""
        each = max(_DEAREST * self._fuel, _CHEAP) / self._calls(sort) - _CALL
        fuel, found = each * sum(len(sample.options) for sample in samples), []
        try:
            run = self.code.function(term.function, Mode.VEILED)
            for sample in samples:
                position, values = sample.known, np.zeros(len(sample.options))
                position.refuel()
                fuel -= position.fuel
                for place, args in enumerate(sample.options):
                    with suppress(Hidden):
                        values[place] = run(position.cells, *args)
                if (fuel := fuel + position.fuel) < 0 and not term.default:
                    return None
                found.append(values)
        except (RulesError, RecursionError, OverflowError):
            return None
        return found

    def _calls(self, sort: Sort) -> float:
        """In a game, of a term for this pick. The bot weighs it whenever its action is on offer."""
        calls = self.frequency[sort._replace(level=0)] or 1
        for level in range(1, sort.level + 1) if isinstance(sort.subject, Action) else [0]:
            if seen := self._seen[earlier := sort._replace(level=level)]:
                calls *= self._options[earlier] / seen
        return calls


def _sorts_of(decision: Decision) -> list[Sort]:
    if decision.sort == "choice":
        return [Sort(decision.side, decision.question)]
    if decision.action:
        return [] if decision.group else [Sort(decision.side, decision.action, len(decision.args))]
    return [Sort(decision.side, action) for action in decision.bot_options if action is not PASS]
