"""Spreads a study's games over processes.

Seeds go out in batches, and games come back in the order of their seeds, whoever played them. So
nothing depends on the workers, and a run that is cut short is exactly a shorter run: taking games as
they finish would favour the quick ones. Only a few batches are out at once, which bounds memory.
"""

from __future__ import annotations

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import zlib
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import closing
from multiprocessing.connection import Connection, wait
from typing import Any, Protocol

from rulelang.analysis.interrupts import starting_processes
from rulelang.analysis.simulate import Played, Table
from rulelang.diagnostics import error

Games = Generator[tuple[Played, ...], None, None]
# The games, and how many seconds they took.
Batch = tuple[list[tuple[Played, ...]], float]
# Long enough to hide the cost of sending it, and short enough that Ctrl-C loses little.
_BATCH_SECONDS = 0.25
_LARGEST_BATCH = 2_000
# For each worker. While one slow batch is awaited, the others go on with these.
_BATCHES_OUT = 8
# A worker on a cluster may serve several studies by turns.
_MOST_TABLES = 4

_tables: dict[bytes, Table] = {}
# Compiled code is not safe to share between threads, and they would gain nothing under one GIL.
_playing = threading.Lock()


class Workers(Protocol):
    def count(self) -> int: ...

    def submit(self, seeds: range) -> Any: ...

    def result(self, submitted: Any) -> Batch: ...


def parcel_of(table: Table) -> bytes:
    """The study with all its sources, so that a worker needs no files."""
    return zlib.compress(pickle.dumps(table.study))


def play_batch(parcel: bytes, seeds: range) -> Batch:
    with _playing:
        table = _tables.pop(parcel) if parcel in _tables else Table(pickle.loads(zlib.decompress(parcel)))
        _tables[parcel] = table  # The last to be used is the last to go.
        if len(_tables) > _MOST_TABLES:
            del _tables[next(iter(_tables))]
        start = time.perf_counter()
        return [table.play(seed) for seed in seeds], time.perf_counter() - start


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


def play_locally(table: Table, seeds: range, jobs: int) -> Games:
    """Close it to stop the workers. Raises RulesError if one of them dies."""
    # Windows can wait on no more processes than this.
    jobs = min(jobs, len(seeds), 61 if sys.platform == "win32" else jobs)
    if jobs <= 1:
        yield from map(table.play, seeds)
        return
    try:
        with closing(_Pool(table, jobs)) as pool:
            yield from in_order(pool, seeds)
    except BrokenExecutor:
        hint = "It may have run out of memory. Try fewer --jobs."
        raise error("worker", "A process that was playing games has died.", None, hint) from None


class _Pool:
    def __init__(self, table: Table, jobs: int) -> None:
        self.parcel, self.jobs = parcel_of(table), jobs
        _tables[self.parcel] = table  # A forked worker then has it ready.
        self.stop_heard, self.stop = multiprocessing.Pipe(duplex=False)
        # Sent whole, it would fill a pipe, and starting a worker would wait for all that worker's imports.
        self.shared = multiprocessing.RawArray("B", self.parcel)
        self.executor = ProcessPoolExecutor(jobs, None, _start_worker, (self.shared, self.stop_heard))

    def count(self) -> int:
        return self.jobs

    def submit(self, seeds: range) -> Future[Batch]:
        with starting_processes():
            return self.executor.submit(_play_own_study, seeds)

    def result(self, submitted: Future[Batch]) -> Batch:
        return submitted.result()

    def close(self) -> None:
        self.stop.send(None)
        self.executor.shutdown()
        del _tables[self.parcel]


_own_study: list[bytes] = []


def _play_own_study(seeds: range) -> Batch:
    return play_batch(_own_study[0], seeds)


def _start_worker(parcel: Iterable[int], stop: Connection) -> None:
    """A worker leaves Ctrl-C to its parent. It quits in mid-game when told to, or if the parent has gone."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        wait([parent.sentinel, stop])
        # To quit half way through sending a result would leave the parent waiting for the rest.
        while parent.is_alive() and not _playing.locked():
            time.sleep(0.01)
        os._exit(1)

    _own_study.append(bytes(parcel))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
