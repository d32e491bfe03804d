"""Many games between bots: what one seed gives, and the sum of them."""

from __future__ import annotations

import copy
import gc
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from attrs import Factory, define, evolve, field, frozen

from rulelang.amend import Version
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.evaluate import loaded
from rulelang.analysis.histogram import LARGEST, Histogram
from rulelang.analysis.reach import uses
from rulelang.analysis.versions import build
from rulelang.bots.built_in import Bot
from rulelang.bots.lineup import Lineup, lineup_of
from rulelang.check import check_query
from rulelang.check.queries import statements_of
from rulelang.compiled.engine import Engine, compiled_games, mismatch
from rulelang.diagnostics import RulesError, error
from rulelang.interpreter import Code, Finished, Machine, Tracer
from rulelang.interpreter.memory import Mode
from rulelang.play.game import Game, Transcript, first_machine, game_of, transcript_of
from rulelang.play.paired import PairedGame, Sites, shared_sites
from rulelang.play.starts import ROSTERS, Start, begin, code_for
from rulelang.program import Program, ir
from rulelang.program import types as t
from rulelang.program.declarations import Routine
from rulelang.program.operations import Op
from rulelang.values import Number, Value, show

if TYPE_CHECKING:
    from rulelang.compiled.games import CompiledGames, Outcome

# Every broken game keeps its seed, and only this many their message.
MOST_MESSAGES = 100
CHECKED_EVERY = 500


@frozen
class Plan:
    """All that a worker needs to set a study up, as plain data."""

    # One version, or two to be played on paired dice.
    versions: tuple[Version, ...]
    bot: Lineup = field(converter=lineup_of)
    measures: tuple[str, ...] = ()
    start: Start = ROSTERS
    engine: Engine = Engine.COMPILED
    # The interpreter plays this seed too, and every so many after it, to check the compiled engine.
    first_checked: int = 1
    # If the second version has a bot of its own.
    new_bot: Lineup | None = None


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
    # Whether the interpreter played it, because the compiled engine could not.
    fell_back: bool = False


class Study:
    """A plan that is ready to play. Raises RulesError if a version or a measure cannot be used."""

    def __init__(self, plan: Plan, programs: Sequence[Program] = ()) -> None:
        """`programs` are the versions, if they have been built already."""
        self.plan = plan
        self.programs = [loaded(program) for program in programs or map(build, plan.versions)]
        self._measures = [[_measure(program, text) for text in plan.measures] for program in self.programs]
        self.codes = [code_for(program, plan.start) for program in self.programs]
        self._beginnings = [begin(code, plan.start) for code in self.codes]
        for code, beginning in zip(self.codes, self._beginnings, strict=True):
            game_of(code)
            if beginning:  # If play never comes to it, that is no fault of one game.
                first_machine(code, beginning)
        self.matching = Matching(*self.codes) if self.codes[1:] else None
        self._sites = paired_sites(self.matching) if self.matching else None

    def with_bots(self, bot: Lineup, new_bot: Lineup | None = None) -> Study:
        """The same study with other players, for less than it costs to set one up."""
        other = copy.copy(self)
        other.plan = evolve(self.plan, bot=bot, new_bot=new_bot)
        for cached in ("_lineups", "_compiled", "bots"):
            vars(other).pop(cached, None)
        return other

    @property
    def recipe(self) -> Callable[[], Study]:
        return partial(Study, self.plan)

    @cached_property
    def _lineups(self) -> list[Lineup]:
        if not self.matching:
            return [self.plan.bot]
        (old, new), plan = self.programs, self.plan
        return [plan.bot.carried(new, old), plan.new_bot or plan.bot.carried(old, new)]

    @property
    def bounds(self) -> list[t.Whole]:
        """The range of each measure, as far as its type gives one that is more than a single number."""
        types = (t.required(measure.type) for measure in self._measures[0])
        return [x if isinstance(x, t.Whole) and x.low != x.high else t.INT for x in types]

    @cached_property
    def _compiled(self) -> list[CompiledGames | None]:
        return [self.compile(index) for index in range(len(self.codes))]

    def compile(self, index: int, tracer: Tracer | None = None) -> CompiledGames | None:
        """With a tracer, for games that note what runs. That is told of what runs before the first die."""
        if self.plan.engine is Engine.INTERPRETER:
            return None
        try:
            start = first_machine(self.codes[index], self._beginnings[index], tracer, checks_invariants=True)
        except RulesError:  # Every game breaks before its first die.
            return None
        sites, mode = self._sites and self._sites[index], Mode.TRACED if tracer else Mode.PLAIN
        return compiled_games(start, self._lineups[index], self._measures[index], sites, mode)

    @cached_property
    def bots(self) -> list[Bot]:
        """For the interpreter, in each version."""
        return [lineup.bot_in(program) for lineup, program in zip(self._lineups, self.programs, strict=True)]

    @property
    def engine(self) -> Engine:
        """The one that plays here. Asking compiles the book."""
        return Engine.COMPILED if any(self._compiled) else Engine.INTERPRETER

    def play(self, seed: int) -> tuple[Played, ...]:
        """A game of each version."""
        return self.play_all(range(seed, seed + 1))[0]

    def play_all(self, seeds: range) -> list[tuple[Played, ...]]:
        """Raises RulesError if the two engines disagree."""
        return list(zip(*(self._play_version(index, seeds) for index in range(len(self.codes))), strict=True))

    def _play_version(self, index: int, seeds: range) -> Iterator[Played]:
        games = self._compiled[index]
        for seed, outcome in zip(seeds, games.play(seeds) if games else [None] * len(seeds), strict=True):
            if games and outcome:
                played = _played(seed, outcome)
                if (seed - self.plan.first_checked) % CHECKED_EVERY == 0:
                    self._check(index, games, seed, played)
                yield played
            else:
                yield self._interpret(index, seed)[0]._replace(fell_back=self.engine is Engine.COMPILED)
                # A position refers to itself, and the command line seldom collects, so they would pile up.
                gc.collect(0)

    def _check(self, index: int, games: CompiledGames, seed: int, played: Played) -> None:
        expected, transcript = self._interpret(index, seed, is_transcribed=True)
        again = games.transcribe(seed)
        if played != expected or (again and again[1] != transcript):
            raise mismatch(seed)
        gc.collect(0)

    def new_game(self, index: int, seed: int, code: Code | None = None, tracer: Tracer | None = None) -> Game:
        """On the interpreter, with other `code` for the same program if that is given. Raises RulesError."""
        code, beginning = code or self.codes[index], self._beginnings[index]
        if self._sites:
            return PairedGame(
                code, seed, self._sites[index], tracer, checks_invariants=True, beginning=beginning
            )
        return Game(code, seed, tracer, checks_invariants=True, beginning=beginning)

    def _interpret(
        self, index: int, seed: int, is_transcribed: bool = False
    ) -> tuple[Played, Transcript | None]:
        game: Game | None = None
        try:
            game = self.new_game(index, seed)
            game.answers = [] if is_transcribed else None
            game.play(self.bots[index])
        except RulesError as failure:
            return Played(seed, game.machine.decisions if game else 0, failure=str(failure)), None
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
        played = Played(seed, game.machine.decisions, label, show(winner), why, tuple(measures))
        if game.answers is None:
            return played, None
        return played, transcript_of(game.answers, game.machine.position, game.ending)


class Studies:
    """One study under several line-ups. They play each seed together, so a run that is cut short has as
    many games of each."""

    def __init__(self, plans: Sequence[Plan], programs: Sequence[Program] = ()) -> None:
        """The plans differ only in their bots."""
        first = Study(plans[0], programs)
        self.each = [first, *(first.with_bots(plan.bot, plan.new_bot) for plan in plans[1:])]

    @property
    def recipe(self) -> Callable[[], Studies]:
        return partial(Studies, [study.plan for study in self.each])

    @property
    def engine(self) -> Engine:
        engines = [study.engine for study in self.each]
        return Engine.COMPILED if Engine.COMPILED in engines else Engine.INTERPRETER

    def play_all(self, seeds: range) -> list[tuple[Played, ...]]:
        """For each seed, the games of the first study, then those of the next, and so on."""
        return [sum(games, ()) for games in zip(*(x.play_all(seeds) for x in self.each), strict=True)]


def _played(seed: int, outcome: Outcome) -> Played:
    label, winner = outcome.ending
    return Played(seed, outcome.decisions, label, show(winner), "", tuple(map(_as_counted, outcome.measures)))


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
    return _as_counted(machine.request.value)


def _as_counted(value: Value) -> Number | str:
    return value if type(value) in (int, Fraction) and abs(value) < LARGEST else show(value)


@define
class Summary:
    """Of one version's games. Broken ones count only in `games`, `decisions` and `broken`."""

    measures: list[Histogram] = Factory(list)
    games: int = 0
    decisions: int = 0
    # The games that the compiled engine left to the interpreter, and those of them in which nothing failed.
    fell_back: int = 0
    slow: int = 0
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
        self.fell_back += game.fell_back
        self.slow += game.fell_back and not game.failure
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

    @property
    def is_done(self) -> bool:
        return self.games == len(self.seeds)

    def add(self, games: tuple[Played, ...]) -> None:
        for summary, game in zip(self.summaries, games, strict=True):
            summary.add(game)
