"""How the benchmarks measure, and the form of what they find."""

from __future__ import annotations

import gc
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from attrs import frozen

ROOT = Path(__file__).resolve().parent.parent
BOOKS = ROOT / "benchmarks" / "books"
ROUNDS = 7
# Linux counts a parent's memory in its child's peak, so a small process stands between.
_LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
times = used.ru_utime + used.ru_stime, time.perf_counter() - start
print(json.dumps([done.returncode, done.stdout, done.stderr, *times, used.ru_maxrss]))
"""


@frozen
class Line:
    work: str
    ours: str
    # The peer or the baseline, with its figure.
    against: str = ""
    ratio: str = ""
    target: str = ""
    # None where there is no target.
    is_met: bool | None = None


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    output: str
    elapsed: float


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def cpu_time(work: Callable[[], object]) -> float:
    gc.collect()
    start = time.process_time()
    work()
    return time.process_time() - start


def least(*timers: Callable[[], float], rounds: int) -> list[float]:
    """The least time that each gives. They take turns, so a busy spell on the machine slows them alike."""
    times = [[timer() for timer in timers] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def fastest(*works: Callable[[], object], rounds: int = ROUNDS) -> list[float]:
    """The least CPU time of each."""
    return least(*(partial(cpu_time, work) for work in works), rounds=rounds)


@contextmanager
def empty_cache() -> Iterator[None]:
    """For this process and those that it starts. It has only the parser's tables."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, RULELANG_CACHE=folder):
        python("-m", "rulelang", "check", "outpost")
        yield


def python(*args: str | Path) -> Usage:
    """Runs a whole process, on this checkout's rulelang."""
    command = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *args]
    launched = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True
    )
    code, output, errors, seconds, elapsed, peak = json.loads(launched.stdout)
    if code:
        raise RuntimeError(f"python {' '.join(map(str, args))} failed:\n{output}{errors}")
    return Usage(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), output, elapsed)


def agree(ours: object, theirs: object, work: str) -> None:
    if ours != theirs:
        raise RuntimeError(f"{work}: rulelang and its peer disagree, so their times mean nothing.")
