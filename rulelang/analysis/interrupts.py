"""Starts processes that leave Ctrl-C to their parent.

Ctrl-C goes to every process at a terminal. One that is still importing has had no chance to ignore it,
and would print a traceback. So it must be deaf from birth, which it inherits from its parent.
"""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def starting_processes() -> Iterator[None]:
    """Ctrl-C takes effect here only at the end, so no process is left half started."""
    if threading.current_thread() is not threading.main_thread():
        with _deaf():
            yield
        return
    presses: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: presses.append(number))
    try:
        with _deaf():
            yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if presses:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def _deaf() -> Iterator[None]:
    if sys.platform == "win32":
        import ctypes

        # Windows drops a press in this time and does not hold it, so the time must be short.
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
        try:
            yield
        finally:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
    else:
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
