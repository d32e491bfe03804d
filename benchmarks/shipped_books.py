"""`check`, for the books that ship with the package."""

from __future__ import annotations

from collections.abc import Iterator

from timing import Line, Usage, duration, empty_cache, python

from rulelang.books import find_version, shipped


def published() -> list[str]:
    """The tutorial's game is too small to say anything."""
    return [name for name in shipped() if not name.startswith("outpost")]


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
