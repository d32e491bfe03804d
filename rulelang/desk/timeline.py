"""A saved game, to be stepped through.

While people are still playing a game with secrets, it stops only where one side had to decide, and
shows what that side saw. Otherwise it shows everything, and stops wherever the report has moved on.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from attrs import evolve

from rulelang.analysis.points import code_of
from rulelang.desk.edition import Edition
from rulelang.desk.match import SLICE_SECONDS
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Decision
from rulelang.interpreter.veil import may_have_secrets
from rulelang.play.game import Game
from rulelang.play.position_text import Moment, position_text, stages_running
from rulelang.play.saves import Save
from rulelang.play.secrets import discreetly
from rulelang.play.views import Sight
from rulelang.report.game_report import GameReport, ReportLine
from rulelang.session import Session, sides_named
from rulelang.values import Member

# A copy of the game is kept after so many events. Any other stop is played again from the last copy.
_BETWEEN_COPIES = 12


class Stop(NamedTuple):
    # How many events and lines of the report come before it.
    events: int
    lines: int


class Timeline:
    """With no `viewer`, it shows everything. Hold `lock` while using it. Raises RulesError."""

    def __init__(self, save: Save, viewer: str = "") -> None:
        self.save, self.code, self.lock = save, code_of(save), threading.RLock()
        self.program, self.humans = self.code.program, sides_named(self.code, save.humans)
        self.edition = Edition(save.version, self.code)
        self.side: Member | None = next((side for side in self.humans if side.name == viewer), None)
        watched = evolve(save, humans=(viewer,) if self.side else ())
        self.session = Session(self.code, watched, [self.side])
        self.stops: list[Stop] = []
        self.lines: list[ReportLine] = []
        self.failure: RulesError | None = None
        self.is_read = False
        self._report, self._copies = GameReport(self.program, self.side), dict[int, Game]()
        self._reading = self._read()

    @cached_property
    def has_secrets(self) -> bool:
        return bool(self.humans) and may_have_secrets(self.program)

    @property
    def gives_secrets_away(self) -> bool:
        """Whether it shows what people who may yet play on must not see."""
        return self.has_secrets and not (self.side or self.session.game.ending)

    def work(self) -> None:
        """Reads on, for one slice of time."""
        end = time.monotonic() + SLICE_SECONDS
        try:
            while not self.is_read and time.monotonic() < end:
                self.is_read = next(self._reading, True)
        except RulesError as failure:
            self.failure, self.is_read = failure, True

    def _read(self) -> Iterator[bool]:
        game = self.session.game
        for event, span in self.save.events:
            self._stop_here(is_last=False)
            game.replay(event, span)
            yield False
        self._stop_here(is_last=True)

    def _stops_at(self, asked: Decision, is_last: bool) -> bool:
        if self.side and not (asked.side is self.side and (asked.options[1:] or is_last)):
            return False
        return asked.sort != "pick" or is_last

    def _stop_here(self, is_last: bool) -> None:
        game, asked = self.session.game, self.session.game.machine.request
        is_deciding = isinstance(asked, Decision) and self._stops_at(asked, is_last)
        if not (is_deciding or game.ending or (is_last and not self.side)):
            return
        self.lines += self._report.told(self.session.unread(self.side))
        if self.stops and self.stops[-1].lines == len(self.lines):
            self.stops.pop()
        self.stops.append(Stop(game.events, len(self.lines)))
        if not self._copies or game.events >= next(reversed(self._copies)) + _BETWEEN_COPIES:
            self._copies[game.events] = game.copy()

    def game_at(self, stop: Stop) -> Game:
        game = self._copies[max(x for x in self._copies if x <= stop.events)].copy()
        game.record = None
        for event, span in self.save.events[game.events : stop.events]:
            game.replay(event, span)
        return game

    @contextmanager
    def sight(self, game: Game) -> Iterator[Sight]:
        machine = game.machine
        assert machine.tracer
        position = machine.position.as_known_to(self.side) if self.side else machine.position
        with discreetly(machine.tracer):
            yield Sight(machine.tracer.audience.looking_at(position), self.side)

    def position(self, stop: Stop) -> str:
        game = self.game_at(stop)
        side = asked.side if isinstance(asked := game.machine.request, Decision) else None
        with self.sight(game) as sight:
            moment = Moment(sight.position, stages_running(sight.position), side)
            return position_text(self.code, moment, sight.audience, self.side)
