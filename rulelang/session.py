"""One game in play: what each side sees and may do, why, undo, the log and the save.

The terminal, the desk and the Python interface are all faces on this. It prints nothing and opens no file.
It holds an event only until each of its readers has had it, so a long game takes no more memory than
its save. The save is enough to have the whole log again.
"""

from __future__ import annotations

import copy
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from attrs import evolve

from rulelang.analysis.summary import summarise
from rulelang.bots.built_in import Bot
from rulelang.diagnostics import RulesError, Span, error
from rulelang.interpreter import Code, Decision, Tracer
from rulelang.interpreter.trace.events import Event
from rulelang.limits import on_a_large_stack
from rulelang.play.game import Game
from rulelang.play.names import words_of
from rulelang.play.paired import PairedGame, Sites
from rulelang.play.position_text import Moment, position_text, stages_running
from rulelang.play.saves import Save, SavedEvent, line_of
from rulelang.play.secrets import discreetly
from rulelang.play.starts import Start, begin, side_named
from rulelang.play.undo import History
from rulelang.play.views import View
from rulelang.report.game_report import GameReport
from rulelang.report.log import Log
from rulelang.report.summary import summary_text
from rulelang.report.why import why_text
from rulelang.values import Member, Value

if TYPE_CHECKING:
    from rulelang.analysis.asking import Inquiry
    from rulelang.report.replies import Verdict

# A side, or None for one who may know everything.
Reader = Member | None
# Dice and decisions played between two clearings of the events.
_BATCH = 100


def sides_named(code: Code, names: Iterable[str]) -> tuple[Member, ...]:
    named = [side_named(code.program, name) for name in names]
    return tuple(side for side in code.program.sides.members.values() if side in named)


def words_in(line: str) -> list[str]:
    """Of what a player types, who may write `move(alpha, keep)` or `move alpha keep`."""
    return re.findall(r"[^\s(),]+", line)


class Session:
    """Whatever plays or looks raises RulesError if the rules hit an error or a limit. The error tells
    the humans nothing that is hidden from them. After one in play, there is no `decision`."""

    def __init__(
        self,
        code: Code,
        save: Save,
        readers: Iterable[Reader] = (),
        *,
        records: bool = True,
        detail: bool = False,
        checks_invariants: bool = False,
        sites: Sites | None = None,
    ) -> None:
        """A game at its start, with the save's seed, bot and humans. `restore` plays the save's events.
        If the save has a position or edits, the code must be from `code_of`.

        `readers` are those who will ask for `unread`. Unless it `records`, there is no log at all. With
        `detail`, the log is in the book's code. With `sites`, it has the dice of a paired game, and can
        have no humans.
        """
        self.code, self.save, self.humans = code, save, sides_named(code, save.humans)
        tracer = Tracer(self.humans, records, in_print=not detail)
        self._beginning = begin(code, save.start)
        if sites:
            self.game: Game = PairedGame(code, save.seed, sites, tracer, checks_invariants, self._beginning)
        else:
            self.game = Game(code, save.seed, tracer, checks_invariants, self._beginning)
        self.game.record = self._record
        # Is told of each line that the save gains.
        self.on_record: Callable[[SavedEvent], None] | None = None
        # What a human must decide now, once play has got there.
        self.decision: Decision | None = None
        # Where the save has the latest decision of a human that has been restored.
        self.last_choice: Span | None = None
        self._played: list[SavedEvent] = []
        self._history = History()
        self._read = dict.fromkeys(readers, 0)

    @property
    def tracer(self) -> Tracer:
        assert self.game.machine.tracer
        return self.game.machine.tracer

    @cached_property
    def _bot(self) -> Bot:
        return self.save.bot.bot_in(self.code.program)

    def copy(self) -> Session:
        """One that plays on alone, and tells no `on_record`."""
        other = copy.copy(self)
        other.game, other._history = self.game.copy(), self._history.copy()
        other.game.record, other.on_record = other._record, None
        other._played, other._read = list(self._played), dict(self._read)
        return other

    # Playing

    def restore(self) -> None:
        for _ in self.restoring():
            pass

    def restoring(self) -> Iterator[None]:
        """As `restore`, with a pause after each event."""
        events = self.save.events
        last_chance = max((i for i, (event, _) in enumerate(events) if "side" not in event), default=-1)
        for index, (event, span) in enumerate(events):
            request = self.game.machine.request
            if isinstance(request, Decision) and request.side in self.humans and len(request.options) > 1:
                self.last_choice = span
                if index > last_chance:
                    self._history.remember(self.game)
            self.game.replay(event, span)
            self._drop_what_is_read()
            yield

    def play_on(self, most: int = sys.maxsize) -> Decision | None:
        """Dice and bots play, as far as a human's decision or the end, or for at most so many answers."""
        self.decision = None
        while most > 0 and not (self.decision or self.game.ending):
            self.decision = on_a_large_stack(self.game.play, self._bot, self.humans, min(most, _BATCH))
            most -= _BATCH
            self._drop_what_is_read()
        return self.decision

    def choose(self, option: Value) -> None:
        """Take one of the decision's options. `play_on` comes next."""
        if not self.decision or self.decision.options[1:]:
            self._history.remember(self.game)
        self.decision = None
        self.game.answer(option)

    def choose_also(self, option: Value) -> None:
        """As `choose`, but `undo` takes it back together with the decision before."""
        self._history.remember(self.game, is_joined=True)
        self.game.answer(option)

    def take_over(self, other: Session) -> None:
        """Go on from where a `copy` of this session has played to. `play_on` comes next."""
        self.game, self._history, self.decision = other.game, other._history, None
        self.game.record = self._record
        for event in other._played[len(self._played) :]:
            self._record(event)

    def undo(self) -> bool:
        """Go back to the last decision of a human, unless that would give anybody hindsight."""
        if not self.decision or not (earlier := self._history.undo(self.game)):
            return False
        self.game = earlier
        self._read = {reader: min(count, self.tracer.count) for reader, count in self._read.items()}
        self.play_on()
        return True

    # Looking

    @contextmanager
    def view(self, side: Member) -> Iterator[View]:
        """Of one of the humans. Looking runs the book's hides and descriptions, so do it in this block."""
        with discreetly(self.tracer):
            yield View(self.game.machine, side)

    def prompt(self) -> str:
        assert self.decision
        with self.view(self.decision.side) as view:
            return view.prompt(self.decision)

    def options(self) -> list[tuple[Value, str]]:
        """Each with its label, in an order that gives nothing away."""
        if not self.decision:
            return []
        with self.view(self.decision.side) as view:
            return view.options(self.decision)

    def why(self, words: list[str]) -> list[str]:
        """Why an action and its picks are not on offer. With no words, why each of the others is not."""
        assert self.decision
        with self.view(self.decision.side) as view:
            return why_text(view, self.decision, words)

    def preview(self, line: str) -> Verdict:
        """What `ask` says of an action, from what the side that must decide can see. The line may go on
        from the picks made so far, and have answers to later decisions after semicolons."""
        from rulelang.analysis.asking import ask  # It is slow to import, and may not be needed.
        from rulelang.report.replies import in_words

        return in_words(ask(self.save.version, self.inquiry(line)))

    def inquiry(self, line: str) -> Inquiry:
        """The question that `preview` asks."""
        from rulelang.analysis.asking import Inquiry

        decision = self.decision
        assert decision
        if decision.sort == "choice":
            hint = "Ask for them where you are offered the action, before you take it."
            raise error("usage", "There are odds only for a whole action.", None, hint)
        line, *answers = (part.strip() for part in line.split(";"))
        with self.view(decision.side) as view:
            words = words_of(line)
            if decision.action and not (words and view.names.leading(words, [decision.action]).values):
                made = " ".join(map(view.names.typed, (decision.action, *decision.args[1:])))
                members = ", ".join(filter(None, [*map(view.names.typed, decision.group or ()), line]))
                line = f"{made} {members}"
        return Inquiry(line, Start(self.position(decision.side)), decision.side.name, tuple(answers))

    def position(self, side: Member) -> str:
        """As text, with only what one of the humans can see, and with that side to act."""
        with self.view(side) as view:
            running = stages_running(view.position)
            return position_text(
                self.code, Moment(self.game.machine.position, running, side), view.audience, side
            )

    # The log

    def new_log(self, reader: Reader) -> GameReport | Log:
        """What turns this game's events into lines."""
        return (GameReport if self.tracer.in_print else Log)(self.code.program, reader)

    def unread(self, reader: Reader) -> list[Event]:
        """What has happened since the reader last asked, as far as it may be told yet."""
        events = self._events(self._read[reader], reader)
        self._read[reader] += len(events)
        self._drop_what_is_read()
        return events

    def _events(self, first: int, reader: Reader) -> list[Event]:
        tracer = self.tracer
        end = tracer.first_withheld if reader and tracer.first_withheld is not None else tracer.count
        return tracer.events[first - tracer.dropped : max(first, end) - tracer.dropped]

    def _drop_what_is_read(self) -> None:
        self.tracer.drop(min(self._read.values(), default=self.tracer.count))

    def summary(self) -> list[str]:
        """It shows what is hidden too, so it is for a game that is over or has no humans."""
        summary = summarise(self.code, self.save.seed, self._played, self._beginning)
        return list(summary_text(self.code.program, summary))

    def replay(self) -> Session:
        """This game from its start, for a caller that wants the whole log, and so must hold it."""
        return Session(self.code, self.save, [None])

    def whole_log(self, reader: Reader, replay: Session) -> list[Event]:
        """It brings the replay up to date, so one replay serves until something is undone."""
        replay.tracer.audience.use_handles_of(self.tracer.audience)
        with suppress(RulesError):  # This game has reported it.
            for event in self._played[replay.game.events :]:
                replay.game.replay(event)
        replay.tracer.first_withheld = self.tracer.first_withheld
        return replay._events(0, reader)

    # The save

    def _record(self, event: SavedEvent) -> None:
        if "undo" in event:
            del self._played[-event["undo"] :]
        else:
            self._played.append(event)
        if self.on_record:
            self.on_record(event)

    def saved_text(self) -> str:
        return evolve(self.save, events=()).text() + "".join(map(line_of, self._played))
