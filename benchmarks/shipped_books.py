"""Whole games and `check`, for the books that ship with the package."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from statistics import median

from timing import Line, Usage, cpu_time, duration, empty_cache, python

from rulelang.analysis.simulate import Plan, Study
from rulelang.books import find_version, shipped

GAMES = 9
# Any other is a hex game.
SHORT_GAMES = ("raid_on_iran", "target_iran")


def published() -> list[str]:
    """The tutorial's game is too small to say anything."""
    return [name for name in shipped() if not name.startswith("outpost")]


def _play(study: Study, seed: int) -> None:
    (game,) = study.play(seed)
    if game.label is None:
        raise RuntimeError(f"Game {seed} broke, so its time means nothing: {game.failure}")


def games(books: list[str]) -> Iterator[Line]:
    """As `simulate` plays them, with invariants tested. One game comes first, to compile the rules."""
    for name in books:
        study = Study(Plan((find_version(name),), "tactics"))
        first, *times = (cpu_time(partial(_play, study, seed)) for seed in range(GAMES + 1))
        typical, limit = median(times), 0.5 if name in SHORT_GAMES else 3
        others = f"slowest {duration(max(times))}, first {duration(first)}"
        ratio = f"{typical / limit:.2f}x the limit"
        yield Line(
            f"Median game of {name}", duration(typical), others, ratio, f"under {limit} s", typical < limit
        )


def _first_check(name: str) -> Usage:
    with empty_cache():
        return python("-m", "rulelang", "check", name)


def check(books: list[str]) -> Iterator[Line]:
    """The best of three runs, by the clock, since `check` may use two cores. The memory is that of the
    larger process. The largest book has the most text, includes and all."""
    name = max(books, key=lambda name: sum(map(len, find_version(name).files.values())))
    runs = [_first_check(name) for _ in range(3)]
    seconds, size = min(run.elapsed for run in runs), max(run.megabytes for run in runs)
    work = f"The first check of {name}"
    yield Line(
        f"{work}, time",
        duration(seconds),
        f"{duration(min(run.seconds for run in runs))} of CPU",
        f"{seconds / 1.5:.2f}x the limit",
        "under 1.5 s",
        seconds < 1.5,
    )
    yield Line(
        f"{work}, memory", f"{size:.0f} MB", "", f"{size / 200:.2f}x the limit", "under 200 MB", size < 200
    )
