"""An order is a typed line that answers one decision or several, such as `move Morand 0503`.

It is played on a copy of the session, which the real one takes over if the line is good. So a bad line
takes nothing. The copy never rolls a die, and never answers for another side: the line ends there.

Throwing the copy away must not give a free look at a secret. If `move scout 0503 nonsense` took nothing,
its refusal would tell that 0503 has no mine. So whatever has used a secret stands, as it would if the
answers had been given one at a time, unless the player could have seen beforehand that a pick was illegal.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from rulelang.diagnostics import RulesError
from rulelang.hexes import Hex
from rulelang.interpreter import DONE, PASS, Decision
from rulelang.play.names import Match, Word, text_of
from rulelang.play.news import Learnt, is_place, learnt, pieces_in
from rulelang.play.places import hexes_of
from rulelang.play.refusals import Refusals
from rulelang.play.views import View, pick_type
from rulelang.report.options import question_text
from rulelang.report.why import why_text
from rulelang.session import Session
from rulelang.values import Member, Thing, Value

_NOTHING_TAKEN = "Nothing was done."


class Outcome(NamedTuple):
    # Whether the session has moved on, so that `play_on` comes next.
    is_taken: bool
    # For the player. A line that takes nothing has none if its first word names nothing at all.
    remarks: list[str]


class _Refused(Exception):
    """Its arguments are the lines that say why."""


class _Stage(NamedTuple):
    """A point that the order can fall back to."""

    session: Session
    # Those that had yet to be used.
    words: Sequence[Word]


class _Start(NamedTuple):
    """Where the picks of an action began, and what stood then."""

    stage: _Stage
    standing: _Stage | None


def give_order(session: Session, words: Sequence[Word], options: list[Value]) -> Outcome:
    """`options` are those of the session's decision, as they are numbered for the player."""
    return _Order(session, words, options).give()


class _Order:
    def __init__(self, session: Session, words: Sequence[Word], options: list[Value]) -> None:
        assert session.decision
        self.session, self.trial, self.words, self.options = session, session.copy(), words, options
        self.first, self.side, self.program = session.decision, session.decision.side, session.code.program
        # The last decision that had more than one option, with its answer and the position before it.
        self.last: tuple[Decision, Value] | None = None
        self.before = session.game.machine.position
        # What cannot be taken back, if anything.
        self.standing: _Stage | None = None
        self.start: _Start | None = None
        self.has_news = self.has_begun_action = self.has_stopped = False
        self.line = words
        # The options that were given by their numbers, by how many words were left at each.
        self.numbered: dict[int, Value] = {}
        # Whether a comma follows the last word that was used. At the end of a line, it means more to come.
        self.has_comma = False
        # Whether the words are for this action, so that even a pick with one option must be named right.
        self.is_spelling_out = True

    def give(self) -> Outcome:
        try:
            remarks = self._play()
        except _Refused as refusal:
            return self._fall_back(list(refusal.args))
        except RulesError:  # The save must hold the answer that broke the game.
            self.session.take_over(self.trial)
            raise
        self.session.take_over(self.trial)
        return Outcome(True, remarks)

    @property
    def decision(self) -> Decision | None:
        """The one that the next word may answer."""
        request = self.trial.game.machine.request
        return (
            request
            if isinstance(request, Decision) and request.side is self.side and not self.has_news
            else None
        )

    def _play(self) -> list[str]:
        self._read_numbers()
        self._skip_what_is_chosen()
        while (decision := self.decision) and (self.words or self._way_to_stop(decision)):
            self.has_begun_action |= decision.sort == "action"
            if decision.sort == "action" or (decision.action and not self.last):
                self.start = _Start(_Stage(self.trial.copy(), self.words), self.standing)
            elif not decision.action:
                self.start = None
            if stop := self._way_to_stop(decision):
                self.has_stopped = True
                self._answer(decision, stop[0])
            elif decision.group is not None:
                self._answer_group(decision)
            elif len(decision.options) == 1:
                self._answer_forced(decision)
            else:
                self.is_spelling_out = True
                self._answer(decision, self._read(decision))
        if not self.words:
            return []
        cause = "the game is over" if self.trial.game.ending else "a die, a secret or another side came first"
        return [f"Not used, because {cause}: `{text_of(self.words)}`."]

    def _fall_back(self, reasons: list[str]) -> Outcome:
        standing = self.standing
        if self.start and (foreseen := self._foreseen(self.start.stage)):
            standing, reasons = self.start.standing, foreseen
        if not standing:
            return Outcome(False, [*reasons, _NOTHING_TAKEN] if reasons else [])
        self.session.take_over(standing.session)
        unused = f"Not used: `{text_of(standing.words)}`. " if standing.words else ""
        return Outcome(True, [*reasons, f"{unused}What came before stands, since the rules used a secret."])

    def _foreseen(self, stage: _Stage) -> list[str]:
        """The reasons against an action's picks that the player could have had from `why`."""
        decision = stage.session.game.machine.request
        assert isinstance(decision, Decision)
        with suppress(RulesError, RecursionError), stage.session.view(self.side) as view:
            if stage.words is self.line and not self._match(view, decision, stage.words).values:
                return []
            verdict = Refusals(view, decision).of(stage.words)
            return verdict.lines if verdict.is_refusal else []
        return []

    # Answering

    def _answer(self, decision: Decision, option: Value) -> None:
        trial = self.trial
        if len(decision.options) == 1:
            trial.game.answer(option)
        else:
            self.before, choose = (
                trial.game.machine.position.afresh(),
                trial.choose_also if self.last else trial.choose,
            )
            self.last = decision, option
            choose(option)
        following = self.decision
        goes_on = following and (following.group is not None or self._could_stop(following))
        if not (self.last and (self.words or goes_on)):
            return
        found = learnt(self.side, self.before.afresh(), trial.tracer, self.last[1])
        self.has_news = found is Learnt.NEWS
        if found is Learnt.A_HINT:
            self.standing = _Stage(trial.copy(), self.words)

    def _answer_forced(self, decision: Decision) -> None:
        """The player is never asked it, so the line may leave it out. But a wrong piece or place must not be
        taken for the only right one."""
        option = decision.options[0]
        with self.trial.view(self.side) as view:
            named = self._match(view, decision, self.words).values
        is_meant = option in named or (
            self.is_spelling_out if decision.action else any(is_place(self.program, x) for x in named)
        )
        if decision.sort == "action":
            self.is_spelling_out = is_meant
        self._answer(decision, self._read(decision) if is_meant else option)

    def _answer_group(self, decision: Decision) -> None:
        """One name alone, at the prompt for a member, adds that member and leaves the group open."""
        is_first, wanted = not self.last, [self._read(decision)]
        is_spaced = not decision.action or len(decision.args) == len(decision.action.picks)
        while wanted[-1] is not DONE and self.words:
            with self.trial.view(self.side) as view:
                named = self._match(view, decision, self.words).values
                # A mistyped member must not be left behind while the others go in.
                is_member = (is_spaced and named) or named == [DONE] or _is_nonsense(view, self.words)
            if not (self.has_comma or is_member):
                break
            wanted.append(self._read(decision))
        is_open = not self.words and (self.has_comma or (is_first and len(wanted) == 1))
        if wanted[-1] is not DONE and not is_open:
            wanted.append(DONE)
        rest, current = self.words, self.decision
        while wanted and current:
            ready = [x for x in wanted if x in current.options and (x is not DONE or len(wanted) == 1)]
            if not ready:
                raise _Refused(self._group_refusal(current, wanted[0]))
            wanted.remove(ready[0])
            self.words = [*self._as_words([x for x in wanted if x is not DONE]), *rest]
            self._answer(current, ready[0])
            following = self.decision
            is_same = following and following.group and following.question is decision.question
            current = following if is_same and ready[0] is not DONE else None
        if any(x is not DONE for x in wanted) and not self.has_news:
            raise _Refused(
                f"That is too many for the group: `{text_of(self.words[: len(self.words) - len(rest)])}`."
            )

    def _as_words(self, values: list[Value]) -> list[Word]:
        with self.trial.view(self.side) as view:
            return [Word(view.names.id(value)) for value in values]

    def _group_refusal(self, decision: Decision, wanted: Value) -> str:
        with self.trial.view(self.side) as view:
            group = view.names.printed(decision.group)
            if wanted is DONE:
                return f"The group needs more than {group}. Put commas between its members."
            return f"{view.names.printed(wanted)} cannot join a group that has {group}."

    # The end of a move

    def _could_stop(self, decision: Decision) -> bool:
        """Whether a question about where pieces go has come round again, in a move that this line began."""
        if not self.last or self.has_stopped or (self.has_comma and not self.words):
            return False
        asked, place = self.last
        return (
            decision.sort == "choice"
            and decision.question is asked.question
            and (self.first.question is not decision.question or self.has_begun_action)
            and decision.group is None
            and is_place(self.program, place)
        )

    def _way_to_stop(self, decision: Decision) -> list[Value]:
        """The answer that leaves the pieces where the line has taken them, in a list of one."""
        if not (self.last and self._could_stop(decision)):
            return []
        (asked, place), movers = self.last, pieces_in(self.program, decision)
        with self.trial.view(self.side) as view:
            if self.words and not view.names.leading(self.words, [*self.program.actions, PASS]).values:
                return []
            if self.words and self._match(view, decision, self.words).values:
                return []
            has_moved = movers <= pieces_in(self.program, asked) and any(
                view.cell(store, piece) == view.show(place)
                for piece in movers
                for store in self.program.kinds[piece.kind].fields.values()
            )
        return [x for x in (place, PASS) if has_moved and x in decision.options][:1]

    # Reading

    def _skip_what_is_chosen(self) -> None:
        """Part-way through its picks, a line may still begin with the action."""
        if not (action := self.first.action):
            return
        with self.trial.view(self.side) as view:
            names, words = view.names, self.words
            named, option = names.leading(words, [action]), self._match(view, self.first, words)
            if not named.values or (option.values and len(option.words) >= len(named.words)):
                return
            words = words[len(named.words) :]
            for pick, made in zip(action.picks, self.first.args[1:], strict=False):
                left = list(made) if pick.is_group else [made]
                while left and len((match := names.leading(words, left)).values) == 1:
                    left.remove(match.values[0])
                    words = words[len(match.words) :]
                if left:
                    words = []
            if not words:
                raise _Refused(f"This is under way: {question_text(view, self.first)}. Go on, or `undo`.")
            self.words, self.numbered = words, {}

    def _read_numbers(self) -> None:
        """A number that starts the line is a place in the list, as are more of them for a group. No later
        list has been shown, so any other number is itself. So is one after `=`."""
        words, grid = list(self.words), self.program.hexes and self.program.hexes.grid
        with self.trial.view(self.side) as view:
            for index, word in enumerate(words if self.first.group is not None else words[:1]):
                is_hex = grid and word.text in grid.by_number
                if word.is_quoted or is_hex or not re.fullmatch("[0-9]{1,9}", word.text):
                    break
                if self._match(view, self.first, words[index:]).words[1:]:
                    break
                named = [x for x in self.options if isinstance(x, Thing) and view.names.id(x) == word.text]
                if not 1 <= int(word.text) <= len(self.options):
                    if named:
                        break
                    raise _Refused
                if named and named[0] is not (listed := self.options[int(word.text) - 1]):
                    other = view.names.id(listed)
                    raise _Refused(
                        f"`{word.text}` is both an id and a place in the list. "
                        f"Type ={word.text} for {view.names.printed(named[0])}, "
                        f"or {'=' if other.isdigit() else ''}{other} for {view.names.printed(listed)}."
                    )
                option = self.numbered[len(words) - index] = self.options[int(word.text) - 1]
                words[index] = Word(view.names.id(option), True, word.has_comma)
        bare = (x if x.is_quoted else x._replace(text=x.text.removeprefix("=")) for x in words)
        self.words = self.line = [word for word in bare if word.text or word.is_quoted]
        if not self.words:
            raise _Refused

    def _match(self, view: View, decision: Decision, words: Sequence[Word]) -> Match:
        if decision.sort == "action":
            rivals: list[Value] = list(self.program.actions)
        elif decision.action:
            rivals = view.names.every(pick_type(decision.action, len(decision.args) - 1))
        else:
            rivals = view.names.every(decision.question.option)
        return view.names.leading(words, _answers(decision), rivals)

    def _read(self, decision: Decision) -> Value:
        """Use up the words that name an option. A member may be one that is not on offer just yet."""
        words = self.words
        with self.trial.view(self.side) as view:
            match = self._match(view, decision, words)
            if not self.last and len(words) in self.numbered:
                match = Match([self.numbered[len(words)]], words[:1])
            legal = [x for x in match.values if x in _answers(decision)]
            if legal[1:]:
                raise _Refused(f"{view.names.doubt(Match(legal, match.words))}.")
            is_later_member = (
                decision.group is not None and len(decision.options) == 1 and len(match.values) == 1
            )
            if not (legal or is_later_member):
                raise _Refused(*self._reasons(view, decision, match))
        self.has_stopped = False
        self.words, self.has_comma = words[len(match.words) :], match.words[-1].has_comma
        return (legal or match.values)[0]

    def _reasons(self, view: View, decision: Decision, match: Match) -> list[str]:
        name = text_of(match.words)
        if not match.values and self.words is self.line:
            return []
        if not match.values and not decision.action:
            return [f'`{name}` is not an answer to "{question_text(view, decision)}"']
        lines = why_text(view, decision, [name])
        if decision.sort == "choice" and _is_beyond(view, decision, match.values[0]):
            lines.append("This question takes one step at a time, so give each step of the way in turn.")
        return lines


def _answers(decision: Decision) -> tuple[Value, ...]:
    """A group is read at once, so its `done` is read before that is on offer."""
    options = decision.options
    return options if decision.group is None or DONE in options else (*options, DONE)


def _is_nonsense(view: View, words: Sequence[Word]) -> bool:
    """Whether the words begin with no number, and with no name that the side knows."""
    program = view.program
    things = (thing for kind in program.kinds.values() for thing in view.position.living(kind))
    members = (x for x in program.words.paths if isinstance(x, Member))
    known = [*things, *members, *program.actions, True, False, PASS, DONE]
    return not (re.match("-?[0-9]+$", words[0].text) or view.names.leading(words, known).values)


def _is_beyond(view: View, decision: Decision, value: Value) -> bool:
    """Whether the options are only the hexes next to a piece, and this is a hex further off."""
    pieces = pieces_in(view.program, decision)
    offered = {x for x in decision.options if isinstance(x, Hex)}
    rings = ({hex, *hex.near} for hex in hexes_of(view, pieces))
    return (
        isinstance(value, Hex)
        and len(offered) > 1
        and any(offered <= ring and value not in ring for ring in rings)
    )
