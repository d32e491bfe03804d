"""A game's log as a session report: which events get a line, and which lines read as one.

`sentences` words each line. `log` has the other kind of log, with every call and every change.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from copy import copy
from typing import NamedTuple, TypeVar

from attrs import Factory, define

from rulelang.citations import Rule
from rulelang.interpreter.trace import events as e
from rulelang.interpreter.trace.events import Event, Shown
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.report.citing import Citations
from rulelang.report.log import Margin
from rulelang.report.sentences import Sentences
from rulelang.spelling import capital
from rulelang.values import Member, Thing

# It has room for the number of most rules in a library, such as movement.1.
_WIDEST_MARGIN = 10
E = TypeVar("E", bound=Event)


@define
class _Call:
    """A routine that is running."""

    event: e.Began
    # Its line. A heading waits until something has happened under it.
    heading: str
    is_printed: bool = False


@define
class _Line:
    rule: Rule | None
    indent: int
    text: str
    remarks: list[str]
    # What it tells of. There are several if it is a run of changes.
    events: list[Event] = Factory(list)
    is_heading: bool = False


class ReportLine(NamedTuple):
    """A line, before it is laid out."""

    rule: Rule | None
    indent: int
    text: str
    remarks: list[str]
    is_heading: bool


class GameReport:
    """Turns events into lines, a batch at a time. They must be from a tracer that is `in_print`."""

    def __init__(self, program: Program, side: Member | None = None) -> None:
        self.program, self.side = program, side
        lent = (len(rule.number) for rule in program.book.rules if program.book.is_in_library(rule.span))
        self.margin = Margin(program, min(max(lent, default=0), _WIDEST_MARGIN))
        self.sentences = Sentences(program, side)
        self._calls: list[_Call] = []
        # The last of these may yet be joined to the next event.
        self._lines: list[_Line] = []
        self._citations = Citations()
        # The totals that have been told since the position last changed, and whether each was one of many.
        self._totals: dict[Hashable, bool] = {}
        self._last_rule: Rule | None = None
        # The last decision that had a line of the book's own.
        self._worded_choice: e.Chose | None = None

    def copy(self) -> GameReport:
        """One that goes on alone, as it must after an undo. No line may be kept back."""
        other = copy(self)
        other._calls, other._lines = list(map(copy, self._calls)), []
        other._citations, other._totals = self._citations.copy(), dict(self._totals)
        return other

    def lines(self, events: Iterable[Event], has_more: bool = False) -> Iterator[str]:
        """If there is more to come, the last line is kept back for it."""
        return map(self._printed, self.told(events, has_more))

    def told(self, events: Iterable[Event], has_more: bool = False) -> Iterator[ReportLine]:
        waiting = list(events)[::-1]
        while waiting:
            event = waiting.pop()
            self._return_to(event.depth)
            if isinstance(event, e.Totalled):
                self._total(event, _taken_under(event, waiting))
            elif self._is_told(event):
                self._tell(event)
            while len(self._lines) > 1:
                yield _finished(self._lines.pop(0))
        while self._lines and not has_more:
            yield _finished(self._lines.pop(0))

    def open_headings(self, depth: int) -> Iterator[str]:
        """Those that a decision asked at this depth stands under."""
        return map(self._printed, self.headings_over(depth))

    def headings_over(self, depth: int) -> Iterator[ReportLine]:
        self._return_to(depth)
        self._add_headings()
        return self.told(())

    def _is_told(self, event: Event) -> bool:
        return not (self.side and event.is_kept_from(self.side))

    def _return_to(self, depth: int) -> None:
        while self._calls and self._calls[-1].event.depth >= depth:
            self._calls.pop()
        self._citations.return_to(depth)

    def _tell(self, event: Event) -> None:
        sentences, call = self.sentences, self._calls[-1].event if self._calls else None
        match event:
            case e.Began():
                self._begin(event)
            case e.ReliedOn():
                self._citations.note(event)
            case _ if event.is_detail:
                pass
            case e.Changed():
                self._change(event)
            case e.Deleted(thing):
                self._delete(event, thing)
            case e.Created():
                self._add(event, sentences.creation(event))
            case e.Rolled():
                self._totals = {key: True for key, is_surveyed in self._totals.items() if is_surveyed}
                self._add(
                    event, sentences.roll(event, call, event.item or self._subject(), self._purpose(event))
                )
            case e.Drew():
                self._add(event, sentences.draw(event, call))
            case e.Chose():
                own = sentences.own_choice(event, call)
                self._add(event, sentences.choice(event) if own is None else own)
                self._worded_choice = event if own else self._worded_choice
            case e.Said(pieces):
                self._add(event, sentences.text(pieces))
            case e.FoundColumn() if self._is_new(text := sentences.column(event), is_surveyed=True):
                self._add(event, text)
            case e.LookedUp():
                self._add(event, sentences.look_up(event))
            case e.Ended():
                self._add(event, sentences.ending(event))

    def _begin(self, event: e.Began) -> None:
        routine = event.routine
        has_own_line = bool(self.program.words[routine.name].log) and routine.sort != "phase"
        text = self.sentences.beginning(event) if has_own_line or not routine.is_unlogged else ""
        if routine.sort in ("action", "phase"):
            self._totals = {}
        if text and (has_own_line or routine.sort == "action"):
            self._add(event, text)
            self._calls.append(_Call(event, text, is_printed=True))
        else:
            self._calls.append(_Call(event, text))

    def _subject(self) -> Shown | None:
        """What a roll is for: the first piece that its routine was given, or the item of a loop round it."""
        for call in (call.event for call in reversed(self._calls)):
            if call.routine.sort == "phase":
                break
            given = zip(call.routine.params, call.args, strict=False)
            pieces = (value for param, value in given if t.is_piece(param.type))
            if (subject := next(pieces, call.item)) or call.routine.sort != "procedure":
                return subject
        return None

    def _purpose(self, event: Event) -> str:
        """The title of a roll's rule, unless the lines above are of that rule."""
        rule, above = self._rule_of(event), (self._rule_of(x.event) for x in self._calls if x.heading)
        is_in_an_action = any(call.event.routine.sort == "action" for call in self._calls)
        return "" if not rule or is_in_an_action or rule in (self._last_rule, *above) else rule.title

    def _latest(self, sort: type[E]) -> E | None:
        """The event of the last line, if it is of this sort and no heading is waiting to come between."""
        is_waiting = any(call.heading and not call.is_printed for call in self._calls)
        events = self._lines[-1].events if self._lines and not is_waiting else []
        return last if events and isinstance(last := events[-1], sort) else None

    def _change(self, event: e.Changed) -> None:
        sentences = self.sentences
        if not (text := sentences.change([event])):
            return
        self._totals = {}
        if (last := self._latest(e.Changed)) and sentences.can_join(last, event):
            line = self._lines[-1]
            line.events.append(event)
            line.text = sentences.change([x for x in line.events if isinstance(x, e.Changed)])
            line.remarks += self._remarks(event)
        elif not self._has_told_the_move(event):
            self._add(event, text, self._without_choice_of(event.key, event.new))

    def _has_told_the_move(self, event: e.Changed) -> bool:
        """Whether the book's line for a decision, as "X retreats to Y", has said where a piece goes."""
        last, told = self._worded_choice, self.sentences.told
        if not last or last is not self._latest(e.Chose) or event.store.name != "at":
            return False
        return told(last.answer) == told(event.new) and told(event.key) in self._lines[-1].text

    def _delete(self, event: Event, thing: Shown) -> None:
        """A piece that leaves the map and is deleted has one line, which calls it what it was."""
        last = self._latest(e.Changed)
        has_left = last and last.key.value is thing.value and last.store.name == "at" and not last.new.value
        if text := self.sentences.deletion(last.key if last and has_left else thing):
            self._add(event, text, self._lines.pop().remarks if has_left else self._without_choice_of(thing))

    def _without_choice_of(self, *values: Shown) -> list[str]:
        """A choice of a thing needs no line if the next says what came of it. Gives that line's remarks."""
        last, told = self._latest(e.Chose), self.sentences.told
        if not last or last is self._worded_choice or not isinstance(last.answer.value, Thing):
            return []
        return self._lines.pop().remarks if told(last.answer) in map(told, values) else []

    def _total(self, event: e.Totalled, under: list[Event]) -> None:
        if event.is_detail or not self._is_told(event):
            return
        own = (x for x in under if isinstance(x, e.Applied) and x.amount and x.depth == event.depth + 1)
        clauses = [(x, *self.sentences.modifier(x)) for x in own if self._is_told(x)]
        clauses = [(clause, effect, why) for clause, effect, why in clauses if effect]
        if not (text := self.sentences.total(event)):
            return
        inner = under[::-1]
        while inner:  # The totals that went into it come first.
            if isinstance(part := inner.pop(), e.Totalled):
                self._total(part, _taken_under(part, inner))
        key = text, event.subject and event.subject.value, *(clause[1:] for clause in clauses)
        if not clauses or not self._is_new(key, event.is_surveyed):
            return
        if len(clauses) == 1:
            clause, effect, why = clauses[0]
            is_the_total = event.is_sum and effect[0] in "+-"
            self._add(clause, f"{text} ({why})" if is_the_total else f"{text} ({effect}: {why})")
            return
        self._add(event, text)
        for clause, effect, why in clauses:
            self._add(clause, f"{effect}{' ' if effect[0] in '+-' else ': '}{why}", is_an_item=True)

    def _is_new(self, total: Hashable, is_surveyed: bool) -> bool:
        is_new = total not in self._totals
        self._totals.setdefault(total, is_surveyed)
        return is_new

    def _add_headings(self) -> None:
        indent = 0
        for index, call in enumerate(self._calls):
            if call.heading and not call.is_printed:
                rule = self._rule_of(call.event, self._calls[:index])
                self._lines.append(_Line(rule, indent, capital(call.heading), [], is_heading=True))
                call.is_printed, self._last_rule = True, rule
            indent += call.is_printed

    def _add(self, event: Event, text: str, remarks: Iterable[str] = (), is_an_item: bool = False) -> None:
        if text:
            self._add_headings()
            indent = sum(call.is_printed for call in self._calls) + is_an_item
            self._last_rule = self._rule_of(event)
            line = _Line(self._last_rule, indent, text, [*remarks, *self._remarks(event)])
            line.events = [] if is_an_item else [event]
            self._lines.append(line)

    def _rule_of(self, event: Event, calls: list[_Call] | None = None) -> Rule | None:
        """What a library does is done for the book's rule that called on it."""
        callers = (call.event for call in reversed(self._calls if calls is None else calls))
        rules = (x.origin.rule for x in (event, *callers) if x.origin.rule)
        return next((x for x in rules if not self.program.book.is_in_library(x.span)), event.origin.rule)

    def _remarks(self, event: Event) -> list[str]:
        return self._citations.remarks(event, [call.event for call in self._calls])

    def _printed(self, line: ReportLine) -> str:
        text = line.text
        left, cited = self.margin.left(line.rule.number if line.rule else "")
        title = line.rule.title if cited and line.rule else ""
        remarks = cited if not title else [] if title.casefold() in text.casefold() else [f"see {title}"]
        aside = "; ".join([*remarks, *line.remarks])
        return self.margin.fitted(f"{left}{'  ' * line.indent} {text}" + (f" [{aside}]" if aside else ""))


def _finished(line: _Line) -> ReportLine:
    text = capital(line.text) if line.events else line.text
    text += "." if line.events and text[-1] not in '.?!:"' else ""
    return ReportLine(line.rule, line.indent, text, line.remarks, line.is_heading)


def _taken_under(event: Event, waiting: list[Event]) -> list[Event]:
    """Those at the end of `waiting`, which is in reverse, that stand under an event."""
    under = []
    while waiting and waiting[-1].depth > event.depth:
        under.append(waiting.pop())
    return under
