"""A tracer's events in full, as an explanation or a detailed log, and what they relied on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from rulelang import limits
from rulelang.citations import Mark, natural
from rulelang.diagnostics import listing, plural
from rulelang.interpreter.trace import events as e
from rulelang.interpreter.trace.events import Event
from rulelang.program import Program
from rulelang.report.events import remarks_on, words_for
from rulelang.report.text import in_margin, margin_for, rules_listed
from rulelang.spelling import spaced
from rulelang.values import Member

# Lines inside a body would each repeat the rulings of the whole.
_INSIDE = (e.Rolled, e.Drew, e.Chose, e.Passed, e.Changed, e.Created, e.Deleted, e.Said, e.Ended)
_MARKS = (("standin", "stand-in"), ("ruling", "ruling"), ("doubtful", "doubtful cell"))


def _rulings(event: Event) -> list[Mark]:
    return (
        []
        if isinstance(event, _INSIDE)
        else [mark for mark in event.origin.all_marks if mark.sort == "ruling"]
    )


def without_library_detail(program: Program, events: Iterable[Event]) -> Iterator[Event]:
    """A library's bookkeeping would crowd the book's own out of a short account. Its refusals stay."""
    for event in events:
        is_lent = event.origin.rule and program.book.is_in_library(event.origin.rule.span)
        is_refusal = isinstance(event, e.Applied) and event.clause.operator == "forbid"
        if is_refusal or not (is_lent and event.is_detail):
            yield event


def cut_short(line: str) -> str:
    return line if len(line) <= limits.LOG_WIDTH else line[: limits.LOG_WIDTH - 3] + "..."


class Margin:
    """The column of rule numbers in a log, and the limit on its long lines."""

    def __init__(self, program: Program, least: int = 0) -> None:
        self._width = max(least, margin_for(rule.number for rule in program.book.rules) + 1)
        self._overrun = 0

    def left(self, number: str) -> tuple[str, list[str]]:
        return in_margin(number, self._width)

    def fitted(self, line: str) -> str:
        if self._overrun > limits.LOG_OVERRUN:
            return cut_short(line)
        self._overrun += max(0, len(line) - limits.LOG_WIDTH)
        return line


class Log:
    """Turns events into lines, a batch at a time. Every event is a line, and names its rulings."""

    def __init__(self, program: Program, side: Member | None = None) -> None:
        self.side, self.margin = side, Margin(program)
        # The depths of the printed lines that the next could stand under.
        self._open: list[int] = []

    def lines(self, events: Iterable[Event], has_more: bool = False) -> Iterator[str]:
        for event in events:
            while self._open and self._open[-1] >= event.depth:
                self._open.pop()
            if not (self.side and event.is_kept_from(self.side)):
                yield self._line(event)
                self._open.append(event.depth)

    def open_headings(self, depth: int) -> Iterator[str]:
        """None is ever waiting, as one may be in a `GameReport`."""
        return iter(())

    def _line(self, event: Event) -> str:
        left, cited = self.margin.left(event.origin.number)
        rulings = (f"ruling {mark.name}" for mark in _rulings(event))
        aside = "; ".join([*cited, *event.origin.layers, *rulings, *remarks_on(event)])
        text = words_for(event, self.side) + (f" ({aside})" if aside else "")
        return self.margin.fitted(f"{left}{'  ' * len(self._open)} {text}")


def _cited(mark: Mark) -> str:
    name = f"{mark.what} {mark.name}" if mark.sort == "standin" else mark.name
    return name + (f" (rule {mark.rule.number})" if mark.rule else "")


def reliance(marks: list[Mark], verb: str = "Relies on") -> Iterator[str]:
    for sort, noun in _MARKS:
        if found := list(dict.fromkeys(_cited(mark) for mark in marks if mark.sort == sort)):
            what = f"a {noun}" if len(found) == 1 else f"{noun}s"
            yield f"{verb} {what}: {listing(found, most=len(found))}."


def reliance_in_words(marks: list[Mark], is_brief: bool) -> list[str]:
    """For a player, who reads each with `rule`. If it `is_brief`, they are only counted, in one line."""
    counts, lines = [], []
    for sort, noun in _MARKS:
        if found := {(mark.name, mark.rule) for mark in marks if mark.sort == sort}:
            numbers = sorted({spaced(rule.number) for _, rule in found if rule}, key=natural)
            where = f", in {rules_listed(numbers, 8)}" if numbers else ""
            counts.append(plural(len(found), noun))
            lines.append(f"Relies on {counts[-1]}{where}.")
    return [f"Relies on {listing(counts)}."] if is_brief and counts else lines


def reliance_json(marks: list[Mark]) -> dict[str, Any]:
    keys = {"standins": "standin", "rulings": "ruling", "doubtful": "doubtful"}
    return {key: sorted({mark.name for mark in marks if mark.sort == sort}) for key, sort in keys.items()}
