"""The one pool of processes, for games, the search for a witness, and the checks of variants.

Its workers share a *subject* that is costly to set up, such as a compiled book. That travels as a
*parcel*: a pickled recipe with all its sources, so that a worker needs no files. A worker that the
system starts as a copy of its parent has the subject already.
"""

from __future__ import annotations

import multiprocessing
import os
import pickle
import signal
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, MutableSequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from rulelang.analysis.interrupts import starting_processes
from rulelang.diagnostics import error

R = TypeVar("R")
# A worker on a cluster may serve several studies by turns.
_MOST_SUBJECTS = 4

_subjects: dict[bytes, Any] = {}
# Compiled code is not safe to share between threads, and they would gain nothing under one GIL.
_working = threading.Lock()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parcel_of(recipe: Callable[[], object]) -> bytes:
    return zlib.compress(pickle.dumps(recipe))


def work_on(parcel: bytes, work: Callable[..., R], *args: object) -> R:
    """In a worker: gives `work(subject, *args)`."""
    with _working:
        subject = _subjects.pop(parcel) if parcel in _subjects else pickle.loads(zlib.decompress(parcel))()
        _subjects[parcel] = subject  # The last to be used is the last to go.
        if len(_subjects) > _MOST_SUBJECTS:
            del _subjects[next(iter(_subjects))]
        return work(subject, *args)


class Pool:
    def __init__(self, executor: ProcessPoolExecutor, signals: MutableSequence[float]) -> None:
        self.executor = executor
        # Numbers that the parent and the workers can all read and write. A worker has them in `signals()`.
        self.signals = signals

    def submit(self, work: Callable[..., R], *args: object) -> Future[R]:
        """`work` takes the subject first. It, and all that it takes and gives, must pickle."""
        with starting_processes():
            return self.executor.submit(_work_on_own_subject, work, *args)


@contextmanager
def pool_for(subject: object, parcel: bytes, jobs: int, signals: Iterable[float] = ()) -> Iterator[Pool]:
    """At the end its workers are stopped, whatever they are doing. Raises RulesError if one dies."""
    _subjects[parcel] = subject
    stop_heard, stop = multiprocessing.Pipe(duplex=False)
    # Sent whole, the parcel would fill a pipe, and starting a worker would wait for all its imports.
    shared_parcel = multiprocessing.RawArray("B", parcel)
    shared_signals: Any = multiprocessing.RawArray("d", list(signals))
    executor = ProcessPoolExecutor(jobs, None, _start_worker, (shared_parcel, shared_signals, stop_heard))
    try:
        yield Pool(executor, shared_signals)
    except BrokenExecutor:
        hint = "It may have run out of memory. Try fewer --jobs."
        raise error("worker", "A process that was playing games has died.", None, hint) from None
    finally:
        stop.send(None)
        executor.shutdown()
        del _subjects[parcel]


class _Worker:
    """What a worker is given as it starts."""

    parcel: bytes
    signals: MutableSequence[float]


def signals() -> MutableSequence[float]:
    return _Worker.signals


def _work_on_own_subject(work: Callable[..., R], *args: object) -> R:
    return work_on(_Worker.parcel, work, *args)


def _start_worker(parcel: Iterable[int], signals: MutableSequence[float], stop: Connection) -> None:
    """A worker leaves Ctrl-C to its parent. It quits in mid-game when told to, or if the parent has gone."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        wait([parent.sentinel, stop])
        # To quit half way through sending a result would leave the parent waiting for the rest.
        while parent.is_alive() and not _working.locked():
            time.sleep(0.01)
        os._exit(1)

    _Worker.parcel, _Worker.signals = bytes(parcel), signals
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
