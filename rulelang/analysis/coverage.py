"""Which rules the examples and games ran."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from attrs import Factory, define

from rulelang.analysis.examples import versions_with_examples
from rulelang.citations import Origin, Rule
from rulelang.diagnostics import RulesError, Span
from rulelang.interpreter import Code, Tracer
from rulelang.interpreter.script import run_example
from rulelang.play.bots import Bot
from rulelang.play.game import Game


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

    def of(self, tracer: Tracer, skip: Origin | None = None) -> Iterator[Covered]:
        for origin in tracer.origins:
            if origin is not skip:
                yield from (self.rules[rule.span] for rule in _rules(origin) if rule.span in self.rules)


def _rules(origin: Origin) -> Iterator[Rule]:
    if origin.rule:
        yield origin.rule
    for amendment in origin.amended:
        yield from _rules(amendment)


def measure(code: Code, bot: Bot, seeds: range, watch: Callable[[range], Iterable[int]] = iter) -> Coverage:
    """The games are played under the version and again under each variant that is off."""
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
        for seed in watch(seeds) if version.program.game else ():
            try:
                Game(version, seed, tracer := Tracer(records=False)).play(bot)
            except RulesError as failure:
                coverage.failures.append(f"the game with seed {seed} breaks: {failure}")
            for covered in coverage.of(tracer):
                covered.in_games = True
    return coverage
