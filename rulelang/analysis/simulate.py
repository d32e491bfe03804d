"""Many games between bots: what one seed gives, and the sum of them."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from attrs import Factory, define, frozen

from rulelang.amend import Version
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.evaluate import loaded
from rulelang.analysis.histogram import LARGEST, Histogram
from rulelang.analysis.reach import uses
from rulelang.analysis.versions import build
from rulelang.check import check_query
from rulelang.check.queries import statements_of
from rulelang.diagnostics import RulesError, error
from rulelang.interpreter import Finished, Machine
from rulelang.play.bots import BOTS
from rulelang.play.game import Game, first_machine, game_of
from rulelang.play.paired import PairedGame, Sites, shared_sites
from rulelang.play.starts import ROSTERS, Start, begin, code_for
from rulelang.program import Program, ir
from rulelang.program import types as t
from rulelang.program.declarations import Routine
from rulelang.program.operations import Op
from rulelang.values import Number, show

# Every broken game keeps its seed, and only this many their message.
MOST_MESSAGES = 100


@frozen
class Plan:
    """All that a worker needs to set a study up, as plain data."""

    # One version, or two to be played on paired dice.
    versions: tuple[Version, ...]
    bot: str
    measures: tuple[str, ...] = ()
    start: Start = ROSTERS


class Played(NamedTuple):
    seed: int
    decisions: int = 0
    # None if the game broke.
    label: str | None = None
    winner: str = "none"
    # Why it broke, or why a measure failed.
    failure: str = ""
    # For each measure, a number, another value in printed form, or None if working it out failed.
    measures: tuple[Number | str | None, ...] = ()


class Study:
    """A plan that is ready to play. Raises RulesError if a version or a measure cannot be used."""

    def __init__(self, plan: Plan, programs: Sequence[Program] = ()) -> None:
        """`programs` are the versions, if they have been built already."""
        self.plan = plan
        self.programs = [loaded(program) for program in programs or map(build, plan.versions)]
        self._measures = [[_measure(program, text) for text in plan.measures] for program in self.programs]
        self._codes = [code_for(program, plan.start) for program in self.programs]
        self._beginnings = [begin(code, plan.start) for code in self._codes]
        for code, beginning in zip(self._codes, self._beginnings, strict=True):
            game_of(code)
            if beginning:  # If play never comes to it, that is no fault of one game.
                first_machine(code, beginning)
        self.matching = Matching(*self._codes) if self._codes[1:] else None
        self._sites = paired_sites(self.matching) if self.matching else None

    @property
    def bounds(self) -> list[t.Whole]:
        """The range of each measure, as far as its type gives one that is more than a single number."""
        types = (t.required(measure.type) for measure in self._measures[0])
        return [x if isinstance(x, t.Whole) and x.low != x.high else t.INT for x in types]

    def play(self, seed: int) -> tuple[Played, ...]:
        """A game of each version."""
        games = tuple([self._play(index, seed) for index in range(len(self._codes))])
        # A position refers to itself, and the command line collects so seldom that thousands would pile up.
        gc.collect(0)
        return games

    def _play(self, index: int, seed: int) -> Played:
        code, beginning = self._codes[index], self._beginnings[index]
        game: Game | None = None
        try:
            if self._sites:
                game = PairedGame(code, seed, self._sites[index], checks_invariants=True, beginning=beginning)
            else:
                game = Game(code, seed, checks_invariants=True, beginning=beginning)
            game.play(BOTS[self.plan.bot])
        except RulesError as failure:
            return Played(seed, game.machine.decisions if game else 0, failure=str(failure))
        assert game.ending
        label, winner = game.ending
        measures: list[Number | str | None] = []
        why = ""
        for measure in self._measures[index]:
            try:
                measures.append(_value_of(measure, game.machine))
            except RulesError as failure:
                measures.append(None)
                why = why or str(failure)
        return Played(seed, game.machine.decisions, label, show(winner), why, tuple(measures))


def lacks_tactics(programs: Sequence[Program]) -> bool:
    """With no tactic for any action, the tactics bot would only ever pass."""
    actions = [action for program in programs for action in program.actions]
    return bool(actions) and not any(tactics for action in actions for tactics in action.tactics)


def paired_sites(matching: Matching) -> tuple[Sites, Sites]:
    return shared_sites(matching.old.program, matching.new.program, matching.renames)


def _measure(program: Program, text: str) -> Routine:
    question = check_query(program, statements_of(text, "--measure")).question
    does_more = any(isinstance(used, Routine) for used in uses(question)) or any(
        isinstance(node, ir.Write | ir.End) or (isinstance(node, ir.Ask) and node.op is not Op.SETTLE)
        for node in ir.walk(question.body)
    )
    if does_more or question.type is t.NOTHING:
        hint = "Give an expression about the final position, with no dice, decisions or procedures."
        raise error("usage", "This cannot be measured.", question.span, hint)
    return question


def _value_of(measure: Routine, ended: Machine) -> Number | str:
    machine = ended.copy()
    machine.call(measure)
    assert isinstance(machine.request, Finished)
    value = machine.request.value
    return value if type(value) in (int, Fraction) and abs(value) < LARGEST else show(value)


@define
class Summary:
    """Of one version's games. Broken ones count only in `games`, `decisions` and `broken`."""

    measures: list[Histogram] = Factory(list)
    games: int = 0
    decisions: int = 0
    results: Counter[str] = Factory(Counter)
    winners: Counter[str] = Factory(Counter)
    lengths: Histogram = Factory(Histogram)
    broken: list[int] = Factory(list)
    # Why the first few broke, by seed.
    errors: dict[int, str] = Factory(dict)
    # The first game in which a measure could not be worked out.
    unmeasured: Played | None = None

    def add(self, game: Played) -> None:
        self.games += 1
        self.decisions += game.decisions
        if game.label is None:
            self.broken.append(game.seed)
            if len(self.errors) < MOST_MESSAGES:
                self.errors[game.seed] = game.failure
            return
        self.results[game.label] += 1
        self.winners[game.winner] += 1
        self.lengths.add(game.decisions)
        for histogram, value in zip(self.measures, game.measures, strict=True):
            if value is None:
                self.unmeasured = self.unmeasured or game
            else:
                histogram.add(value)


class Simulation:
    """The games of a study so far, which are added in the order of their seeds."""

    def __init__(self, study: Study, seeds: range) -> None:
        self.study, self.seeds = study, seeds
        self.summaries = [Summary([Histogram(bounds=x) for x in study.bounds]) for _ in study.programs]
        # Why it did not get through the seeds.
        self.stop: RulesError | None = None

    @property
    def games(self) -> int:
        return self.summaries[0].games

    def add(self, games: tuple[Played, ...]) -> None:
        for summary, game in zip(self.summaries, games, strict=True):
            summary.add(game)
