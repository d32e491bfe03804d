"""A game that is being played at the desk, and its file.

A request names the side that sits at that browser. It is shown the game only when that side must
decide, as at the terminal: at any other moment a die may be on its way to a hidden place. Long work is
done a slice at a time, so no request is slow.
"""

from __future__ import annotations

import secrets
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rulelang.analysis.points import code_of
from rulelang.autosave import Autosave
from rulelang.desk.attacks import Attack, action_begun, is_fought_with_dice
from rulelang.desk.edition import Edition
from rulelang.diagnostics import RulesError, error
from rulelang.interpreter import Decision
from rulelang.interpreter.veil import may_have_secrets
from rulelang.play.saves import Save, read_save, whole_lines
from rulelang.play.secrets import SecretError
from rulelang.program.declarations import Action
from rulelang.report.game_report import GameReport, ReportLine
from rulelang.report.shell import command
from rulelang.session import Session, sides_named
from rulelang.textfiles import decode
from rulelang.values import Member, Value

# Of one request. It changes only how many requests there are.
SLICE_SECONDS = 0.05
_EVENTS_BETWEEN_LOOKS = 2


class _Mark(NamedTuple):
    """How the report stood at a decision, in case play is taken back to it."""

    report: GameReport
    lines: int


class Match:
    """Hold `lock` while using it, and `close` it afterwards. Raises RulesError if it cannot be opened."""

    def __init__(self, save: Save) -> None:
        self.code, self.lock = code_of(save), threading.RLock()
        self.program, self.autosave = self.code.program, Autosave(save)
        self.edition = Edition(save.version, self.code)
        self.has_secrets, self.humans = may_have_secrets(self.program), sides_named(self.code, save.humans)
        readers = (self.humans if self.has_secrets else [None]) if self.humans else []
        self.session = Session(self.code, save, readers, records=bool(readers))
        self.session.game.waits_at = lambda decision: bool(self.begun_by(decision, decision.options[0]))
        self._reports = {reader: GameReport(self.program, reader) for reader in readers}
        self._lines: dict[Member | None, list[ReportLine]] = {reader: [] for reader in readers}
        self._marks: dict[int, _Mark] = {}
        self._restoring: Iterator[None] | None = self.session.restoring()
        # The actions that wait for their odds to be read.
        self.previewed = {x for x in self.program.actions if is_fought_with_dice(self.program, x)}
        self._attack: Attack | None = None
        self.failure: RulesError | None = None
        # It is new after each change, so that a click in a tab that has fallen behind takes nothing.
        # A count would tell how much has been decided in private.
        self.stamp = secrets.token_hex(8)

    @staticmethod
    def begin(save: Save, folder: Path) -> Match:
        match = Match(save)
        match.autosave.start_in(folder)
        if problem := match.autosave.problem:
            match.close()
            raise error("file", problem, None, "A game is saved as it goes, so it needs room on the disk.")
        return match

    @staticmethod
    def resume(path: Path) -> Match:
        match = Match(read_save(str(path), text := decode(data := path.read_bytes())))
        match.autosave.carry_on(path, data, whole_lines(text))
        return match

    def close(self) -> None:
        self.autosave.close()

    @property
    def name(self) -> str:
        return self.autosave.path.as_posix()

    @property
    def is_busy(self) -> bool:
        """Whether `work` must come next."""
        return not (self.failure or self.session.decision or self.session.game.ending)

    @property
    def tenths_restored(self) -> int | None:
        """None once it is. A finer figure would tell how much has been decided in private."""
        events = len(self.session.save.events)
        return 10 * self.session.game.events // events if self._restoring and events else None

    def is_saved(self) -> bool:
        if self.autosave.problem:
            self.autosave.catch_up()
        return not self.autosave.problem

    # Playing

    def work(self) -> None:
        """Restores the game, or lets dice and bots play, for one slice of time."""
        session, end = self.session, time.monotonic() + SLICE_SECONDS
        try:
            while self.is_busy and time.monotonic() < end:
                if not self._restoring:
                    session.on_record = self.autosave
                    session.play_on(_EVENTS_BETWEEN_LOOKS)
                elif next(self._restoring, True):
                    self._restoring = None
                if isinstance(asked := session.game.machine.request, Decision) and self._is_put(asked):
                    self._read(asked.side)
        except RulesError as failure:
            self._fail(failure)

    def _is_put(self, decision: Decision) -> bool:
        is_real = bool(decision.options[1:]) or decision is self.session.decision
        return decision.side in self.humans and is_real

    def _fail(self, failure: RulesError) -> None:
        if isinstance(failure, SecretError) and not failure.diagnostics[0].span:
            hint = f"To see it, and the secrets too: {command('replay', self.name)}"
            failure = SecretError(failure.in_full, hint)
        self.failure = failure

    def _read(self, side: Member) -> None:
        reader, session = side if self.has_secrets else None, self.session
        report, lines = self._reports[reader], self._lines[reader]
        lines += report.told(session.unread(reader))
        lines += report.headings_over(session.tracer.depth)
        self._marks[session.game.events] = _Mark(report.copy(), len(lines))

    def report(self, side: Member) -> list[ReportLine]:
        reader = side if self.has_secrets else None
        self._lines[reader] += self._reports[reader].told(self.session.unread(reader))
        return self._lines[reader]

    def choose(self, option: Value) -> None:
        session, decision = self.session, self.session.decision
        assert decision
        try:
            if self.attack:
                self.attack.note(session, option)
            else:
                self._attack = Attack(session, option) if self.begun_by(decision, option) else None
            session.choose(option)
        except RulesError as failure:
            self._fail(failure)
        self.stamp = secrets.token_hex(8)

    def undo(self) -> bool:
        session = self.session
        if not session.undo():
            return False
        assert session.decision
        reader, mark = (
            session.decision.side if self.has_secrets else None,
            self._marks.get(session.game.events),
        )
        if mark:
            self._reports[reader] = mark.report.copy()
            del self._lines[reader][mark.lines :]
        if self._attack:
            self._attack.go_back(session.game.events)
        self.stamp = secrets.token_hex(8)
        return True

    # Odds

    def begun_by(self, decision: Decision, option: Value) -> Action | None:
        """The action that this answer would set going, if its odds are to be read first."""
        return action if (action := action_begun(decision, option)) in self.previewed else None

    @property
    def attack(self) -> Attack | None:
        """One whose side is now deciding how to make it."""
        return self._attack if self._attack and self._attack.is_being_made(self.session) else None
