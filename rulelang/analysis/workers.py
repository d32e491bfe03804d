"""Spreads a study's games over processes.

Seeds go out in batches, and games come back in the order of their seeds, whoever played them. So
nothing depends on the workers, and a run that is cut short is exactly a shorter run: taking games as
they finish would favour the quick ones. Only a few batches are out at once, which bounds memory.
"""

from __future__ import annotations

import sys
import time
from collections import deque
from collections.abc import Generator
from concurrent.futures import Future
from typing import Any, Protocol

from rulelang.analysis import processes
from rulelang.analysis.simulate import Played, Studies, Study

Games = Generator[tuple[Played, ...], None, None]
# The games, and how many seconds they took.
Batch = tuple[list[tuple[Played, ...]], float]
# Long enough to hide the cost of sending it, and short enough that Ctrl-C loses little.
_BATCH_SECONDS = 0.25
_LARGEST_BATCH = 2_000
# For each worker. While one slow batch is awaited, the others go on with these.
_BATCHES_OUT = 8


class Workers(Protocol):
    def count(self) -> int: ...

    def submit(self, seeds: range) -> Any: ...

    def result(self, submitted: Any) -> Batch: ...


def parcel_of(study: Study | Studies) -> bytes:
    return processes.parcel_of(study.recipe)


def play_batch(study: Study | Studies, seeds: range) -> Batch:
    start = time.perf_counter()
    return study.play_all(seeds), time.perf_counter() - start


def in_order(workers: Workers, seeds: range) -> Games:
    pending: deque[Any] = deque()
    size = 1
    while seeds or pending:
        count = workers.count()
        while seeds and len(pending) < _BATCHES_OUT * count:
            # The last batches shrink, so that the workers finish together.
            taken = max(1, min(size, len(seeds) // (2 * count)))
            pending.append(workers.submit(seeds[:taken]))
            seeds = seeds[taken:]
        games, seconds = workers.result(pending.popleft())
        size = min(_LARGEST_BATCH, int(len(games) * _BATCH_SECONDS / max(seconds, _BATCH_SECONDS / 8)))
        yield from games


def play_locally(study: Study | Studies, seeds: range, jobs: int | None) -> Games:
    """On every core by default. Close it to stop the workers. Raises RulesError if one of them dies."""
    jobs = min(jobs or processes.cores(), len(seeds))
    if sys.platform == "win32":
        jobs = min(jobs, 61)  # It can wait on no more processes than this.
    if jobs <= 1:
        yield from in_order(_Here(study), seeds)
        return
    _ = study.engine  # A worker that starts as a copy of this process then has the book compiled.
    with processes.pool_for(study, parcel_of(study), jobs) as pool:
        yield from in_order(_Local(pool, jobs), seeds)


class _Here:
    """Plays each batch when its result is asked for."""

    def __init__(self, study: Study | Studies) -> None:
        self.study = study

    def count(self) -> int:
        return 1

    def submit(self, seeds: range) -> range:
        return seeds

    def result(self, submitted: range) -> Batch:
        return play_batch(self.study, submitted)


class _Local:
    def __init__(self, pool: processes.Pool, jobs: int) -> None:
        self.pool, self.jobs = pool, jobs

    def count(self) -> int:
        return self.jobs

    def submit(self, seeds: range) -> Future[Batch]:
        return self.pool.submit(play_batch, seeds)

    def result(self, submitted: Future[Batch]) -> Batch:
        return submitted.result()
