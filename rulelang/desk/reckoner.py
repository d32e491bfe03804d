"""Works out odds in a process that stays ready.

They may take seconds, which in a thread would slow every click.
"""

from __future__ import annotations

import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from rulelang import limits
from rulelang.amend import Version
from rulelang.analysis.asking import Inquiry, ask
from rulelang.desk.jobs import HAS_DIED, start_process
from rulelang.desk.odds import Odds
from rulelang.diagnostics import Diagnostic, RulesError, as_fault
from rulelang.report.replies import in_words


class Reckoner:
    def __init__(self) -> None:
        self._worker: tuple[BaseProcess, Connection] | None = None
        self._turns = threading.Condition()
        self._is_busy = False
        self._latest = object()

    def odds(self, version: Version, inquiry: Inquiry) -> Odds | None:
        """None if a later question came while this one waited its turn. Raises RulesError."""
        with self._turns:
            self._latest = ticket = object()
            self._turns.notify_all()
            self._turns.wait_for(lambda: not self._is_busy or self._latest is not ticket)
            if self._latest is not ticket:
                return None
            self._is_busy = True
        try:
            answer = self._asked(version, inquiry)
        finally:
            with self._turns:
                self._is_busy = False
                self._turns.notify_all()
        if not isinstance(answer, Odds):
            raise RulesError(*answer)
        return answer

    def _asked(self, version: Version, inquiry: Inquiry) -> Odds | tuple[Diagnostic, ...]:
        _, pipe = self._worker = self._worker or start_process(_answer_all)
        with suppress(EOFError, OSError):
            pipe.send((version, inquiry))
            answer: Odds | tuple[Diagnostic, ...] = pipe.recv()
            return answer
        self._worker = None
        return HAS_DIED

    def close(self) -> None:
        if self._worker:
            self._worker[0].terminate()


def _answer_all(pipe: Connection) -> None:
    while True:
        version, inquiry = pipe.recv()
        try:
            pipe.send(Odds([in_words(limits.on_a_large_stack(ask, version, inquiry))]))
        except (RulesError, RecursionError, MemoryError) as failure:
            pipe.send(as_fault(failure).diagnostics)
