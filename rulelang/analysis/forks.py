"""Uses a second core for work on a book that is already loaded, which a fork has for nothing."""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from typing import TypeVar

from rulelang.analysis.interrupts import starting_processes
from rulelang.diagnostics import error

A = TypeVar("A")
B = TypeVar("B")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def can_fork() -> bool:
    """It is safe only on Linux, and only with no other thread running."""
    return sys.platform == "linux" and threading.active_count() == 1 and cores() > 1


def side_by_side(here: Callable[[], A], there: Callable[[], B]) -> tuple[A, B]:
    """What `there` gives must be plain data. Raises RulesError if its process dies."""
    reading, writing = os.pipe()
    child = 0
    try:
        with starting_processes():
            if not (child := os.fork()):
                os.close(reading)
                _serve(there, writing)
            os.close(writing)
        with open(reading, "rb") as pipe:
            own, data = here(), pipe.read()
    finally:
        if child:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    try:
        return own, pickle.loads(data)
    except (EOFError, pickle.UnpicklingError):
        raise error("run", "A second process was stopped.", None, "Is the machine short of memory?") from None


def _serve(work: Callable[[], object], writing: int) -> None:
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        with open(writing, "wb", closefd=False) as pipe:
            pickle.dump(work(), pipe)
    except (BrokenPipeError, MemoryError):
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)
