"""Long work, each piece in a process of its own, so that it can be stopped at once and slows no click."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum, auto
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import NamedTuple

from rulelang import limits
from rulelang.analysis.interrupts import starting_processes
from rulelang.diagnostics import Diagnostic, RulesError, as_fault, error
from rulelang.paths import noting_paths

# A fork would copy locks that the server's other threads are holding.
_PROCESSES = multiprocessing.get_context("spawn")
_NICENESS = 10
HAS_DIED = error("worker", "The process that was working on this has died.").diagnostics


class Progress(NamedTuple):
    doing: str
    # Both are 0 if there is no telling.
    done: int = 0
    total: int = 0


class Part(NamedTuple):
    """Some of the answer. A later one of the same name replaces it."""

    name: str
    text: str


Tell = Callable[[Progress | Part], None]


class State(StrEnum):
    RUNNING = auto()
    DONE = auto()
    CANCELLED = auto()
    FAILED = auto()


class Job:
    """`work` takes a `Tell`, and then the arguments. They must all pickle."""

    def __init__(self, work: Callable[..., None], *args: object) -> None:
        self.state, self.progress = State.RUNNING, Progress("Starting")
        self.faults: tuple[Diagnostic, ...] = ()
        # Each with the count of those that had been told when it was.
        self.parts: dict[str, tuple[int, str]] = {}
        self.told = 0
        self._process, ours = start_process(_do_one)
        threading.Thread(target=self._follow, args=(ours, work, args), daemon=True).start()

    def _follow(self, pipe: Connection, work: Callable[..., None], args: tuple[object, ...]) -> None:
        faults = HAS_DIED
        with pipe, suppress(EOFError, OSError):
            pipe.send((work, args))
            while isinstance(news := pipe.recv(), Progress | Part):
                if isinstance(news, Progress):
                    self.progress = news
                else:
                    self.parts[news.name] = self.told + 1, news.text
                    self.told += 1
            faults = news
        if self.state is State.RUNNING:
            self.faults, self.state = faults, State.FAILED if faults else State.DONE
        self._process.join()

    def cancel(self) -> None:
        if self.state is State.RUNNING:
            self.state = State.CANCELLED
            self._process.terminate()


def _do_one(pipe: Connection) -> None:
    """Its last message is the diagnostics, if any."""
    if sys.platform != "win32":
        os.nice(_NICENESS)
    work, args = pipe.recv()
    try:
        with noting_paths():
            limits.on_a_large_stack(work, pipe.send, *args)
    except (RulesError, RecursionError, MemoryError) as failure:
        pipe.send(as_fault(failure).diagnostics)
    else:
        pipe.send(())


def start_process(run: Callable[[Connection], None]) -> tuple[BaseProcess, Connection]:
    """With our end of its pipe. It quits when the desk does."""
    ours, theirs = _PROCESSES.Pipe()
    process = _PROCESSES.Process(target=_live, args=(run, theirs))
    with theirs, starting_processes():
        process.start()
    return process, ours


def _live(run: Callable[[Connection], None], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that it stops its own workers tidily.
    threading.Thread(target=_quit_with_the_desk, daemon=True).start()
    gc.set_threshold(1_000_000, 10, 10)
    sys.set_int_max_str_digits(0)
    limits.make_room()
    with suppress(EOFError, ConnectionError):
        run(pipe)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _quit_with_the_desk() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    wait([parent.sentinel])
    os.kill(os.getpid(), signal.SIGTERM)
