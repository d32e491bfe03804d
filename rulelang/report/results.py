"""The results of games and coverage."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from attrs import asdict

from rulelang.analysis.coverage import Coverage
from rulelang.diagnostics import listing, plural
from rulelang.play.game import Game
from rulelang.play.secrets import has_secrets
from rulelang.report.log import reliance, reliance_in_words, reliance_json
from rulelang.report.text import columns


def game_json(game: Game) -> dict[str, Any]:
    ending, tracer = game.ending, game.machine.tracer
    # While people are playing, these would tell of what is hidden from them.
    is_secret = bool(not ending and tracer and tracer.sides and has_secrets(tracer))
    return {
        "result": ending and ending.label,
        "winner": ending and ending.winner and ending.winner.name,
        "decisions": None if is_secret else game.machine.decisions,
        "digest": None if is_secret else game.digest(),
        "seed": game.seed,
        **reliance_json(tracer.marks if tracer and not is_secret else []),
    }


def game_text(game: Game, detail: bool = False, is_brief: bool = False) -> Iterator[str]:
    ending, tracer, words = game.ending, game.machine.tracer, game.machine.code.program.words
    if ending:
        winner = ending.winner and (ending.winner.name if detail else words.value(ending.winner))
        yield f"Result: {ending.label}. " + (f"Winner: {winner}." if winner else "No winner.")
    else:
        yield "The game is not finished."
    yield f"Seed {game.seed}, {plural(game.machine.decisions, 'decision')}, digest {game.digest()}."
    marks = tracer.marks if tracer else []
    yield from reliance(marks) if detail else reliance_in_words(marks, is_brief)


def coverage_json(coverage: Coverage) -> dict[str, Any]:
    return {
        "rules": [asdict(rule) for rule in coverage.rules.values()],
        "problems": coverage.failures,
        "engine": coverage.engine.value,
        "fell_back": coverage.fell_back,
    }


def coverage_text(coverage: Coverage, has_games: bool) -> Iterator[str]:
    rules = [rule for rule in coverage.rules.values() if rule.declarations]
    found = {"Examples": [rule.in_examples for rule in rules]}
    found |= {"Games": [rule.in_games for rule in rules]} if has_games else {}
    rows = [
        [
            rule.number,
            rule.title,
            str(rule.declarations),
            *("yes" if ran[i] else "NO" for ran in found.values()),
        ]
        for i, rule in enumerate(rules)
    ]
    yield from (*columns([["Rule", "Title", "Declarations", *found], *rows]), "")
    for name, ran in found.items():
        yield f"{name} ran {sum(ran)} of {plural(len(rules), 'rule')}."
    if words_only := [rule.number for rule in coverage.rules.values() if not rule.declarations]:
        yield f"Words only: {listing(words_only, most=40)}."
    yield from (f"But {failure}." for failure in coverage.failures)
