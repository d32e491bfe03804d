"""Exact odds, against icepool. The two must give the same fractions.

Both keep caches, so each timing is made in a new process. As in the other rows, the targets are for
code that has been compiled and has run before: icepool has answered the same question about four-sided
dice, and rulelang has solved it once, keeping only the compiled code. A second line gives the first
answer in a process, for which rulelang also checks the book and compiles what it needs. Neither
counts imports or parsing. The book is the one that the tests use.
"""

from __future__ import annotations

import gc
import importlib
import json
import math
import sys
import time
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from timing import ROOT, Line, agree, duration, python

ROUNDS = 5
QUESTIONS = {
    "volley(30)": "30 dice on a table",
    "combat()": "8 morale checks",
    "battle(10)": "Risk, 10 a side",
    "battle(30)": "Risk, 30 a side",
}
Timed = tuple[float, dict[str, Fraction]]


def risk(icepool: Any, die: Any, size: int) -> Any:
    losses = {
        (attack, defence): die.pool(attack).sort_pair("<=", die.pool(defence)).size()
        for attack in (1, 2, 3)
        for defence in (1, 2)
    }

    def one_round(red: int, blue: int) -> Any:
        if not (red and blue):
            return red, blue
        pairs = min(red, blue, 2)
        return losses[min(red, 3), min(blue, 2)].map(lambda lost: (red - lost, blue - pairs + lost))

    ends = icepool.Die([(size, size)]).map(one_round, star=True, repeat=2 * size)
    return ends.map(lambda red, blue: red - blue, star=True)


def by_icepool(question: str, sides: int = 6) -> Timed:
    icepool = importlib.import_module("icepool")
    start, die = time.process_time(), icepool.d(sides)
    if question.startswith("battle"):
        found = risk(icepool, die, int(question[7:-1]))
    else:
        hits = die.map({1: 0, 2: 0, 3: 0, 4: 1, 5: 1, 6: 2})
        if question == "combat()":
            found = (hits > 0).if_else(sum(die > morale for morale in (2, 3, 3, 4, 4, 5, 5, 6)), 0)
        else:
            found = 30 @ hits
    odds = {str(int(value)): Fraction(ways, found.denominator()) for value, ways in found.items() if ways}
    return time.process_time() - start, odds


def by_rulelang(question: str, is_first: bool) -> Timed:
    from rulelang.analysis.evaluate import Asked
    from rulelang.analysis.odds import dice
    from rulelang.analysis.odds.distribution import Problem
    from rulelang.books import find_version
    from rulelang.play.answers import Answers

    version = find_version(str(ROOT / "tests/books/dice.rules"))
    start = time.process_time()
    problem = Problem.of(version, Asked(question))
    if not is_first:
        problem.solve(Answers())
        dice.totals.cache_clear()
        start = time.process_time()
    odds = {str(value): share for value, share in problem.solve(Answers()).items()}
    return time.process_time() - start, odds


def one_timing(side: str, question: str, stage: str) -> Timed:
    gc.disable()  # One collection would be much of so short a time.
    if side == "rulelang":
        return by_rulelang(question, stage == "first")
    if stage != "first":
        by_icepool(question, sides=4)
    return by_icepool(question)


def _times(question: str, stage: str, rounds: int) -> tuple[float, float]:
    runs = [
        [json.loads(python(__file__, side, question, stage).output) for side in ("rulelang", "icepool")]
        for _ in range(rounds)
    ]
    agree(runs[0][0][1], runs[0][1][1], QUESTIONS[question])
    own, peer = (min(seconds for seconds, _ in side) for side in zip(*runs, strict=True))
    return own, peer


def measure() -> Iterator[Line]:
    importlib.import_module("icepool")
    pairs = [_times(question, "later", ROUNDS) for question in QUESTIONS]
    for title, (own, peer) in zip(QUESTIONS.values(), pairs, strict=True):
        yield _line(f"Odds: {title}", own, peer, "within 2x", own <= 2 * peer)
    own, peer = (math.prod(side) ** (1 / len(side)) for side in zip(*pairs, strict=True))
    yield _line("Odds: geometric mean of the four", own, peer, "under 1x", own < peer)
    for question, title in QUESTIONS.items():
        yield _line(f"First answer: {title}", *_times(question, "first", 2))


def _line(work: str, own: float, peer: float, target: str = "", is_met: bool | None = None) -> Line:
    return Line(
        work, duration(own), f"icepool {duration(peer)}", f"{own / peer:.2f}x the time", target, is_met
    )


if __name__ == "__main__":
    print(json.dumps(one_timing(*sys.argv[1:]), default=str))
