"""A tracer's events as an explanation or a game's log, and what they relied on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from rulelang import limits
from rulelang.citations import Mark
from rulelang.diagnostics import listing
from rulelang.interpreter.trace import events as e
from rulelang.interpreter.trace.events import Event, began
from rulelang.program import Program
from rulelang.report.events import remarks_on, words_for
from rulelang.report.text import in_margin, margin_for
from rulelang.values import Member

# These appear in an ordinary log only once something has happened under them.
_HEADINGS = ("phase", "trigger")
# Lines inside a body would each repeat the rulings of the whole.
_INSIDE = (e.Rolled, e.Drew, e.Chose, e.Passed, e.Changed, e.Created, e.Deleted, e.Said, e.Ended)
_MOST_RULINGS = 12


def _rulings(event: Event) -> list[Mark]:
    return (
        []
        if isinstance(event, _INSIDE)
        else [mark for mark in event.origin.all_marks if mark.sort == "ruling"]
    )


def _errata_and_variants(event: Event) -> list[str]:
    return [x.layer for x in event.origin.amended if x.layer and not x.layer.startswith("file ")]


def _news(event: Event) -> list[str]:
    """The number in the margin already says which amending file a rule is from."""
    own = event.origin.rule.layer if event.origin.rule else None
    return [layer for layer in event.origin.layers if layer != own or not layer.startswith("file ")]


def without_library_detail(program: Program, events: Iterable[Event]) -> Iterator[Event]:
    """A library's bookkeeping would crowd the book's own out of a short account. Its refusals stay."""
    for event in events:
        is_lent = event.origin.rule and program.book.is_in_library(event.origin.rule.span)
        is_refusal = isinstance(event, e.Applied) and event.clause.operator == "forbid"
        if is_refusal or not (is_lent and event.is_detail):
            yield event


def cut_short(line: str) -> str:
    return line if len(line) <= limits.LOG_WIDTH else line[: limits.LOG_WIDTH - 3] + "..."


class Log:
    """Turns events into lines, a batch at a time.

    With `detail`, every event is a line and names its rulings. An ordinary log leaves out the book's
    machinery, and quotes each ruling once, where play first relies on it.
    """

    def __init__(self, program: Program, side: Member | None = None, detail: bool = True) -> None:
        self.side, self.detail = side, detail
        self.margin = margin_for(rule.number for rule in program.book.rules) + 1
        self._waiting: list[tuple[Event, str]] = []
        # The depths of the printed lines that the next could stand under.
        self._open: list[int] = []
        self._quoted: set[Mark] = set()
        self._overrun = 0

    def lines(self, events: Iterable[Event]) -> Iterator[str]:
        for event in events:
            while self._waiting and self._waiting[-1][0].depth >= event.depth:
                self._waiting.pop()
            while self._open and self._open[-1] >= event.depth:
                self._open.pop()
            if self.side and event.is_kept_from(self.side):
                continue
            is_news = isinstance(event, e.ReliedOn) and _errata_and_variants(event)
            if self.detail or not event.is_detail or is_news:
                self._waiting.append((event, words_for(event, self.side)))
                if self.detail or not began(event, *_HEADINGS):
                    yield from self.headings()
            for mark in () if self.detail else _rulings(event):
                if mark not in self._quoted:
                    self._quoted.add(mark)
                    yield from self.headings()
                    yield self._line(
                        mark.rule.number if mark.rule else "", f"(ruling {mark.name}: {mark.why})"
                    )

    def open_headings(self, depth: int) -> Iterator[str]:
        """Those that a decision asked at this depth stands under."""
        self._waiting = [(event, text) for event, text in self._waiting if event.depth < depth]
        return self.headings()

    def headings(self) -> Iterator[str]:
        """Whatever is waiting for something to happen under it."""
        for event, text in self._waiting:
            rulings = [f"ruling {mark.name}" for mark in _rulings(event) if self.detail]
            layers = event.origin.layers if self.detail else _news(event)
            yield self._line(event.origin.number, text, *layers, *rulings, *remarks_on(event))
            self._open.append(event.depth)
        self._waiting.clear()

    def _line(self, number: str, text: str, *remarks: str) -> str:
        left, cited = in_margin(number, self.margin)
        aside = "; ".join([*cited, *remarks])
        line = f"{left}{'  ' * len(self._open)} {text}" + (f" ({aside})" if aside else "")
        if self._overrun > limits.LOG_OVERRUN:
            return cut_short(line)
        self._overrun += max(0, len(line) - limits.LOG_WIDTH)
        return line


def _cited(mark: Mark) -> str:
    name = f"{mark.what} {mark.name}" if mark.sort == "standin" else mark.name
    return name + (f" (rule {mark.rule.number})" if mark.rule else "")


def reliance(marks: list[Mark], verb: str = "Relies on", is_brief: bool = False) -> Iterator[str]:
    """After a game, whose log has quoted its rulings, `is_brief` only counts a long list of them."""
    for sort, noun in (("standin", "stand-in"), ("ruling", "ruling"), ("doubtful", "doubtful cell")):
        if found := list(dict.fromkeys(_cited(mark) for mark in marks if mark.sort == sort)):
            if is_brief and sort == "ruling" and len(found) > _MOST_RULINGS:
                yield f"{verb} {len(found)} rulings, which --json lists."
                continue
            what = f"a {noun}" if len(found) == 1 else f"{noun}s"
            yield f"{verb} {what}: {listing(found, most=len(found))}."


def reliance_json(marks: list[Mark]) -> dict[str, Any]:
    keys = {"standins": "standin", "rulings": "ruling", "doubtful": "doubtful"}
    return {key: sorted({mark.name for mark in marks if mark.sort == sort}) for key, sort in keys.items()}
