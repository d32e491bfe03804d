"""Plays the games of a training, in each of which a few weights are changed on trial."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulelang.amend import Version
from rulelang.analysis.training.survey import Numbers
from rulelang.analysis.versions import build
from rulelang.bots.files import HEAVIEST
from rulelang.bots.policy import Site, Subject, sites_of
from rulelang.compiled.engine import compiled_games
from rulelang.compiled.runtime.games import TRAINED
from rulelang.compiled.seats import Seats
from rulelang.diagnostics import error
from rulelang.interpreter import Code
from rulelang.play.game import first_machine
from rulelang.program.declarations import Function

Wholes = NDArray[np.int64]
DRAWN, UNFINISHED = -1, -2


class Panel(NamedTuple):
    """One side's knobs, as plain data."""

    # The site and the term of each.
    names: list[tuple[str, str]]
    start: Wholes
    # The usual value of each term, and the knob that makes up for it.
    centres: Numbers
    biases: Wholes

    def balanced(self, weights: Wholes) -> Wholes:
        """As a bot has them."""
        shifts = np.bincount(self.biases, (weights - self.start) * self.centres, len(weights))
        return np.clip(weights - np.rint(shifts).astype(np.int64), -HEAVIEST, HEAVIEST)


class Trials(NamedTuple):
    """One side's weights, and the changes that may be tried: for each its knob, its weight and its chance."""

    weights: Wholes
    knobs: Wholes
    changes: Wholes
    chances: Numbers


class Played(NamedTuple):
    # The place of a side, or DRAWN or UNFINISHED.
    winner: int
    # For each side, the changes that it tried; None if it played as it did before training.
    tried: list[Wholes | None]


class Table:
    """Raises RulesError if the book cannot be compiled."""

    def __init__(
        self,
        version: Version,
        panels: Sequence[Panel],
        most_decisions: int,
        known: tuple[Code, dict[str, Site]] | None = None,
    ) -> None:
        """What is `known` is the version's, if it has been built already."""
        code, sites = known or (built := Code(build(version)), sites_of(built.program))
        self.panels, self.sides = panels, code.sides
        places = {name: place for place, name in enumerate(dict.fromkeys(x for p in panels for x in p.names))}
        functions = {
            (site, x.name): x.function for site in {site for site, _ in places} for x in sites[site].terms
        }
        terms: dict[Subject, list[tuple[Function, int]]] = defaultdict(list)
        for (site, term), place in places.items():
            terms[sites[site].subject].append((functions[site, term], place))
        self._places, self._count = [np.array([places[x] for x in p.names], int) for p in panels], len(places)
        seats = Seats(terms, [TRAINED] * len(panels), [[0] * len(places) for _ in panels])
        if not (games := compiled_games(first_machine(code, None), seats)):
            hint = "Training needs wasmtime, which is made for 64-bit Windows, macOS and Linux."
            raise error("engine", "This book cannot be compiled here, so no bot can be trained.", None, hint)
        self._games = games
        games.end_games_at(most_decisions)

    def play(self, trials: Sequence[Trials], seeds: range, learners: Sequence[Sequence[int]]) -> list[Played]:
        """The games take the lists of `learners` in turn. Whether the engine gives up can depend on what it
        remembers, so it starts afresh."""
        self._games.module.start_afresh()
        return [self._play(trials, seed, learners[seed % len(learners)]) for seed in seeds]

    def _play(self, trials: Sequence[Trials], seed: int, learners: Sequence[int]) -> Played:
        random, tried = np.random.default_rng(seed), list[Wholes | None]()
        for side, (panel, own) in enumerate(zip(self.panels, trials, strict=True)):
            weights, chosen = panel.start, None
            if side in learners:
                weights, chosen = (
                    own.weights.copy(),
                    np.flatnonzero(random.random(len(own.chances)) < own.chances),
                )
                weights[own.knobs[chosen]] = own.changes[chosen]
                weights = panel.balanced(weights)
            every = np.zeros(self._count, "<i8")
            every[self._places[side]] = weights
            self._games.seat(side, TRAINED, every.tobytes())
            tried.append(chosen)
        (outcome,) = self._games.play(range(seed, seed + 1))
        if not outcome:
            return Played(UNFINISHED, tried)
        return Played(self.sides.index(winner) if (winner := outcome.ending.winner) else DRAWN, tried)
