"""Whole games and whole studies of the shipped books, on the compiled engine."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from commands import RELEASE, unpack_release
from timing import ROOT, Line, cpu_time, duration, empty_cache, least

from rulelang.analysis.simulate import Plan, Study
from rulelang.books import find_version

GAMES, RELEASE_GAMES, PAIRS = 60, 6, 1_000
# It prints the CPU time of a game of that release's own copy of a book. The first game compiles the rules.
_IN_THE_RELEASE = f"""
import gc, sys, time
from rulelang.analysis.simulate import Study, Table
from rulelang.books import find_version
gc.set_threshold(200_000, 50, 100)
table = Table(Study((find_version(sys.argv[1]),), "tactics"))
table.play(0)
start = time.process_time()
assert all(table.play(seed)[0].label for seed in range(1, {RELEASE_GAMES} + 1))
print((time.process_time() - start) / {RELEASE_GAMES})
"""
ERRATA = {
    "raid_on_iran": "set repulse_loss = 3",
    "target_iran": "set operational_turns = 10",
    "isis_war": "set us_movement = 7",
    "port_stanley": "set naval_range = 6",
    "iran_iraq_addenda": "set shatt_worth = 3",
}


def _in_the_release(release: Path, book: str) -> float:
    settings = os.environ | {"PYTHONPATH": str(release)}
    command = [sys.executable, "-c", _IN_THE_RELEASE, book]
    return float(subprocess.run(command, cwd=release, env=settings, capture_output=True, check=True).stdout)


def _here(study: Study, batches: Iterator[range]) -> float:
    def play() -> None:
        if any(game.fell_back for (game,) in study.play_all(next(batches))):
            raise RuntimeError("A game fell back on the interpreter, so the time means nothing.")

    return cpu_time(play) / GAMES


def games(books: list[str]) -> Iterator[Line]:
    """As `simulate` plays them, with invariants tested, once the rules are compiled."""
    with tempfile.TemporaryDirectory() as folder:
        release = unpack_release(Path(folder))
        for book in books:
            study = Study(Plan((find_version(book),), "tactics", first_checked=0))
            setting_up = cpu_time(partial(study.play, 1))
            batches = (range(first, first + GAMES) for first in (2, 2 + GAMES))
            ours, theirs = least(
                partial(_here, study, batches), partial(_in_the_release, release, book), rounds=2
            )
            yield Line(
                f"A game of {book}",
                f"{duration(ours)}, after {duration(setting_up)} to compile",
                f"{RELEASE} {duration(theirs)}",
                f"{theirs / ours:.1f}x faster",
                "10x, aiming at 25x",
                theirs >= 10 * ours,
            )


def studies(books: list[str]) -> Iterator[Line]:
    """The whole command, by the clock, on two cores and with nothing of the book in the cache. It plays under
    both the book's bots."""
    for book in books:
        with tempfile.TemporaryDirectory() as folder, empty_cache():
            errata = Path(folder, "errata.rules")
            text = f'rulebook "Errata":\n  amends "{book}"\n\nerratum trial:\n  {ERRATA[book]}\n'
            errata.write_text(text, encoding="utf-8")
            words = "diff", str(errata), f"--games={PAIRS}", "--jobs=2", "--json"
            start, settings = time.perf_counter(), os.environ | {"PYTHONPATH": str(ROOT)}
            done = subprocess.run(
                [sys.executable, "-m", "rulelang", *words], env=settings, capture_output=True
            )
            seconds, balance = time.perf_counter() - start, json.loads(done.stdout).get("balance")
        if not balance or any(bot["pairs"] < PAIRS for bot in balance["bots"]):
            raise RuntimeError(f"The study of {book} did not finish: {done.stderr.decode()}")
        limit = 240 if book == "port_stanley" else 60
        yield Line(
            f"diff --games {PAIRS} of {book}",
            duration(seconds),
            f"{sum(bot['fell_back'] for bot in balance['bots'])} fell back",
            f"{seconds / limit:.2f}x the limit",
            f"under {limit} s",
            seconds < limit,
        )
