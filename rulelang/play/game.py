"""A machine with seeded dice, and the record of all that it has been told."""

from __future__ import annotations

import copy
import hashlib
import json
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from rulelang import limits
from rulelang.bots.built_in import Bot
from rulelang.diagnostics import RulesError, Span, error
from rulelang.interpreter import Code, Decision, Draw, Ending, Finished, Machine, Roll, Tracer
from rulelang.interpreter.position import Position
from rulelang.play import chance
from rulelang.play.edits import edit
from rulelang.play.habits import Habits
from rulelang.play.saves import SavedEvent, answer_to, event_of
from rulelang.play.secrets import fit_to_tell
from rulelang.play.starts import Beginning
from rulelang.play.taking_up import take_up
from rulelang.program.declarations import Routine
from rulelang.values import Member, Value, show


def game_of(code: Code) -> Routine:
    if code.program.game is None:
        hint = "Play starts at `phase game`. Without one, a book can still be checked, tested and evaluated."
        raise error(
            "run", "This book has no `phase game`, so it cannot be played.", code.program.book.start, hint
        )
    return code.program.game


def first_machine(
    code: Code, beginning: Beginning | None, tracer: Tracer | None = None, checks_invariants: bool = False
) -> Machine:
    """That of a game. Raises RulesError."""
    game = game_of(code)
    if beginning:
        return take_up(code, *beginning, tracer, checks_invariants)
    return Machine(code, game, tracer, checks_invariants)


class Transcript(NamedTuple):
    """Of a whole game."""

    # For each die its face, and for each draw and decision the place of the option among all.
    answers: tuple[int, ...]
    # Empty if the position is too large to have one.
    digest: str


def transcript_of(answers: Sequence[int], position: Position, ending: Ending | None) -> Transcript:
    with suppress(RulesError):
        return Transcript(tuple(answers), _digest(position, ending))
    return Transcript(tuple(answers), "")


class Game:
    """Raises RulesError, here and in `answer`, if the rules hit an error or a limit. It tells the
    tracer's sides nothing that is hidden from them."""

    def __init__(
        self,
        code: Code,
        seed: int,
        tracer: Tracer | None = None,
        checks_invariants: bool = False,
        beginning: Beginning | None = None,
    ) -> None:
        if tracer:
            tracer.seed = seed
        _ = game_of(code), code.start  # What fails before play holds no secret.
        try:
            self.machine = first_machine(code, beginning, tracer, checks_invariants)
        except RulesError as failure:
            if failure.code == "position":
                raise
            raise fit_to_tell(failure, tracer) from None
        self.seed = seed
        # How many dice and draws, and how many events of any sort, there have been.
        self.chances = self.events = 0
        # Told of each event before it is played, so that a save holds the one that breaks a game.
        self.record: Callable[[SavedEvent], None] | None = None
        # If it is a list, it gets the answers of a `Transcript`.
        self.answers: list[int] | None = None
        self.habits: Habits | None = None
        # Gives the faces of real dice, or None to leave a roll to the seed.
        self.real_dice: Callable[[Roll], tuple[int, ...] | None] | None = None
        # Whether a human is to be asked a decision even though it has only one option.
        self.waits_at: Callable[[Decision], bool] | None = None

    def copy(self) -> Game:
        other = copy.copy(self)
        other.machine = self.machine.copy()
        return other

    def untraced(self) -> Game:
        """A copy that plays on at full speed, with no log and no save."""
        other = copy.copy(self)
        other.machine, other.record, other.real_dice = self.machine.untraced(), None, None
        return other

    @property
    def ending(self) -> Ending | None:
        request = self.machine.request
        return request.ending if isinstance(request, Finished) else None

    def answer(self, value: Value) -> None:
        request = self.machine.request
        if self.record:
            self.record(event_of(request, value))
        if self.answers is not None:
            self.answers += [request.options.index(value)] if isinstance(request, Decision | Draw) else value
        if self.habits:
            self.habits.count(request, value)
        self.events += 1
        if type(request) is not Decision:
            self.chances += request.count if isinstance(request, Roll) else isinstance(request, Draw)
        try:
            self.machine.answer(value)
        except RulesError as failure:
            raise fit_to_tell(failure, self.machine.tracer) from None

    def replay(self, event: SavedEvent, span: Span | None = None) -> None:
        """Raises RulesError if the event does not fit."""
        if not isinstance(text := event.get("edit"), str):
            self.answer(answer_to(self.machine.request, event, span))
            return
        edit(self.machine, text)
        self.events += 1
        if self.record:
            self.record(event)

    def play(self, bot: Bot, humans: Collection[Member] = (), events: int = sys.maxsize) -> Decision | None:
        """Play on to the end, to a human's decision that has more than one option, or for so many events."""
        for _ in range(events):
            request = self.machine.request
            if type(request) is Decision:
                options = request.options
                if request.side in humans and (options[1:] or (self.waits_at and self.waits_at(request))):
                    return request
                if len(options) == 1:
                    self.answer(options[0])
                else:
                    self.answer(self.any_of(request, self._liked(bot, request)))
            elif isinstance(request, Roll | Draw):
                faces = self.real_dice(request) if self.real_dice and isinstance(request, Roll) else None
                self.answer(faces or self.by_chance(request))
            else:
                assert isinstance(request, Finished), "a game asks only for chance and decisions"
                break
        return None

    def _liked(self, bot: Bot, decision: Decision) -> Sequence[Value]:
        try:
            return bot(self.machine, decision)
        except RulesError as failure:
            if tracer := self.machine.tracer:
                tracer.answered(decision)
            raise fit_to_tell(failure, tracer) from None

    def by_chance(self, request: Roll | Draw) -> Value:
        return chance.outcome(self.seed, self.chances, request)

    def any_of(self, decision: Decision, options: Sequence[Value]) -> Value:
        """Settles a tie between the options that a bot likes best."""
        return chance.any_of(self.seed, self.machine.decisions, options)

    def digest(self) -> str:
        return _digest(self.machine.position, self.ending)


def _digest(position: Position, ending: Ending | None) -> str:
    """Of the final state, by name, so that it does not depend on the order of declarations."""
    state = [sorted(state_of(position).items()), show(ending and tuple(ending))]
    return hashlib.sha256(json.dumps(state).encode()).hexdigest()[:16]


def state_of(position: Position) -> dict[str, str]:
    """Every cell of the position, in printed form."""
    program = position.code.program
    stores = [store for store in program.stores if not store.is_internal]
    stores += [kind.living for kind in program.kinds.values()]
    state, room = {}, limits.POSITION_SIZE
    for store in stores:
        for key in position.keys_of(store):
            state[place := store.cell_name(show(key))] = show(position.get(store, key))
            room -= len(place) + len(state[place])
            if room < 0:
                message = f"The position would print as more than {limits.POSITION_SIZE:,} characters."
                raise error(
                    "limit", message, store.span, "Keep a long list in one place, not in every thing."
                )
    return state
