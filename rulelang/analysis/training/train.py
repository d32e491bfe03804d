"""A whole training: the survey, and then rounds of games."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from rulelang.analysis import processes
from rulelang.analysis.training.games import UNFINISHED, Played, Table, Trials
from rulelang.analysis.training.knobs import knobs_at
from rulelang.analysis.training.learner import Learner
from rulelang.analysis.training.survey import Survey
from rulelang.bots.built_in import lacks_tactics
from rulelang.bots.files import ONE, Weights
from rulelang.bots.policy import ALWAYS, sites_of
from rulelang.diagnostics import error
from rulelang.interpreter import Code
from rulelang.play.game import first_machine

_ROUNDS, _SMALLEST_ROUND = 80, 100
# The shares of the games between which the learners sift.
_SIFTINGS = ((0.42, 0.52), (0.86, 1))
# A round is cut into this many batches however many workers there are, so that it is played the same.
_BATCHES = 12
# No game may be more than so many times as long as the longest in the survey.
_LONGEST = 5
# Its seeds are far from those that anyone will study the bot on.
_FIRST_SEED = 10**12
Play = Callable[[Sequence[Trials], range], list[Played]]


class Training:
    """Raises RulesError if the book cannot be played or compiled."""

    def __init__(self, code: Code, start: Weights, seed: int) -> None:
        first_machine(code, None)
        self.code, self.sites = code, sites_of(code.program)
        if not start and lacks_tactics([code.program]):
            eager = {x.name: {ALWAYS: ONE} for x in code.program.actions if x.name in self.sites}
            start = {side.name: eager for side in code.sides}
        self.start, self._is_sifting = start, False
        self.seed, self.games = _FIRST_SEED * (1 + seed % 10**6), 0
        survey = Survey(code, self.sites, start, self.seed)
        self._longest = _LONGEST * survey.decisions + 100
        self.learners = []
        for place, side in enumerate(code.sides):
            given = start.get(side.name, {})
            knobs = (
                x
                for site in self.sites.values()
                for x in knobs_at(survey, side, site, given.get(site.name, {}))
            )
            self.learners.append(Learner(place, list(knobs)))

    def run(self, games: int, jobs: int | None) -> Iterator[int]:
        """Gives the games of each round as it ends."""
        size = max(_SMALLEST_ROUND, games // _ROUNDS)
        with self._players(jobs) as play:
            while count := min(size, games - self.games):
                seeds = range(self.seed + self.games, self.seed + self.games + count)
                self._sift(any(start <= self.games / games < end for start, end in _SIFTINGS))
                played = play([learner.trials() for learner in self.learners], seeds)
                if not self.games and all(game.winner == UNFINISHED for game in played):
                    hint = "Run `rulelang simulate` on it, to see whether they break or are only too large."
                    raise error("engine", "The compiled engine can finish no game of this book.", None, hint)
                for learner in self.learners:
                    learner.learn(played)
                self.games += count
                yield count
        self._sift(False)

    def _sift(self, is_sifting: bool) -> None:
        for learner in self.learners if is_sifting != self._is_sifting else ():
            (learner.start_sifting if is_sifting else learner.end_sifting)()
        self._is_sifting = is_sifting

    @contextmanager
    def _players(self, jobs: int | None) -> Iterator[Play]:
        panels = [learner.panel for learner in self.learners]
        recipe = partial(Table, self.code.program.book.version, panels, self._longest)
        table, jobs = recipe((self.code, self.sites)), min(jobs or processes.cores(), _BATCHES)
        sides = [x.side for x in self.learners if len(x.trials().chances)]
        # A bot that met only itself might forget how to beat anything else.
        learners = [sides, sides, *([side] for side in sides)]

        def batches(seeds: range) -> list[range]:
            size = -(-len(seeds) // _BATCHES)
            return [seeds[first : first + size] for first in range(0, len(seeds), size)]

        if jobs == 1:
            yield lambda trials, seeds: [
                x for part in batches(seeds) for x in table.play(trials, part, learners)
            ]
            return
        with processes.pool_for(table, processes.parcel_of(recipe), jobs) as pool:

            def play(trials: Sequence[Trials], seeds: range) -> list[Played]:
                pending = [pool.submit(Table.play, trials, part, learners) for part in batches(seeds)]
                return [game for batch in pending for game in batch.result()]

            yield play

    @property
    def weights(self) -> Weights:
        """Those that are not as they would be without a file."""
        found: dict[str, dict[str, dict[str, int]]] = {}
        for side, learner in zip(self.code.sides, self.learners, strict=True):
            for knob, weight in zip(learner.knobs, learner.panel.balanced(learner.weights), strict=True):
                if weight != knob.term.default:
                    found.setdefault(side.name, {}).setdefault(knob.site.name, {})[knob.term.name] = int(
                        weight
                    )
        return found
