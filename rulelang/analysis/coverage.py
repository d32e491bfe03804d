"""Which rules the examples and games ran."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from attrs import Factory, define

from rulelang.analysis.examples import versions_with_examples
from rulelang.bots.lineup import Lineup
from rulelang.citations import Origin, Rule
from rulelang.compiled.engine import Engine, compiled_games, mismatch
from rulelang.diagnostics import RulesError, Span
from rulelang.interpreter import Code, Tracer
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.script import run_example
from rulelang.play.game import Game, first_machine


@define
class Covered:
    number: str
    title: str
    declarations: int = 0
    in_examples: bool = False
    in_games: bool = False


@define
class Coverage:
    # By where each rule is written, since a variant may renumber it.
    rules: dict[Span, Covered] = Factory(dict)
    # Examples that failed and games that broke. A failed example counts for nothing.
    failures: list[str] = Factory(list)
    engine: Engine = Engine.INTERPRETER
    # The games that the compiled engine left to the interpreter.
    fell_back: int = 0

    def of(self, tracer: Tracer, skip: Origin | None = None) -> Iterator[Covered]:
        for origin in tracer.origins:
            if origin is not skip:
                yield from (self.rules[rule.span] for rule in _rules(origin) if rule.span in self.rules)


def _rules(origin: Origin) -> Iterator[Rule]:
    if origin.rule:
        yield origin.rule
    for amendment in origin.amended:
        yield from _rules(amendment)


def measure(
    code: Code, bot: Lineup, seeds: range, engine: Engine, watch: Callable[[range], Iterable[int]] = iter
) -> Coverage:
    """The games are played under the version and again under each variant that is off.

    Raises RulesError if the two engines disagree.
    """
    coverage = Coverage()
    for version, examples in versions_with_examples(code):
        book = version.program.book
        for rule in (rule for rule in book.rules if not book.is_in_library(rule.span)):
            covered = coverage.rules.setdefault(rule.span, Covered(rule.number, rule.title))
            covered.declarations = max(covered.declarations, rule.declarations)
        for example in examples:
            if run_example(version, example, tracer := Tracer(records=False)):
                coverage.failures.append(f'the example "{example.name}" fails')
                continue
            # An example's own dice and assignments are not the rule that it stands in.
            for covered in coverage.of(tracer, skip=example.origin):
                covered.in_examples = True
        if version.program.game and seeds:
            for tracer in _Games(version, bot, coverage).traced(seeds, engine, version is code, watch):
                for covered in coverage.of(tracer):
                    covered.in_games = True
    return coverage


class _Games:
    def __init__(self, code: Code, bot: Lineup, coverage: Coverage) -> None:
        self.code, self.bot, self.coverage = code, bot, coverage
        self._interpreted_bot = bot.bot_in(code.program)

    def traced(
        self, seeds: range, engine: Engine, is_checked: bool, watch: Callable[[range], Iterable[int]]
    ) -> Iterator[Tracer]:
        """Between them, these know what ran. If it `is_checked`, both engines play the first game."""
        tracer, games = Tracer(records=False), None
        with suppress(RulesError):  # Every game breaks before its first die.
            if engine is Engine.COMPILED:
                games = compiled_games(first_machine(self.code, None, tracer), self.bot, mode=Mode.TRACED)
        for seed in watch(seeds):
            if not (games and next(games.play(range(seed, seed + 1)))):
                self.coverage.fell_back += bool(games)
                yield self.interpreted(seed)
            elif is_checked and seed == seeds.start:
                games.tell(tracer)
                if self.interpreted(seed).origins.keys() != tracer.origins.keys():
                    raise mismatch(seed)
        if games:
            self.coverage.engine = Engine.COMPILED
            games.tell(tracer)
            yield tracer

    def interpreted(self, seed: int) -> Tracer:
        try:
            Game(self.code, seed, tracer := Tracer(records=False)).play(self._interpreted_bot)
        except RulesError as failure:
            self.coverage.failures.append(f"the game with seed {seed} breaks: {failure}")
        return tracer
