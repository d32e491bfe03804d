"""Which line of a game's report cites each ruling, stand-in, erratum and variant.

Each is cited once, at the first line that it has a hand in. An amended cell or modifier is cited every time.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from rulelang.citations import Origin
from rulelang.interpreter.trace import events as e
from rulelang.interpreter.trace.events import Event
from rulelang.spelling import spaced


class Citations:
    def __init__(self) -> None:
        # What has run since the last line, and has no line of its own.
        self._relied_on: list[Event] = []
        self._cited: set[Hashable] = set()

    def copy(self) -> Citations:
        other = Citations()
        other._relied_on, other._cited = list(self._relied_on), set(self._cited)
        return other

    def note(self, event: e.ReliedOn) -> None:
        self._relied_on.append(event)

    def return_to(self, depth: int) -> None:
        self._relied_on = [event for event in self._relied_on if event.depth <= depth]

    def remarks(self, event: Event, calls: list[e.Began]) -> list[str]:
        """For the line of an event inside these calls. A ruling on a phase is about no one line of it."""
        phases = [call.origin for call in calls if call.routine.sort == "phase"]
        origins = [x.origin for x in (*calls, *self._relied_on, event) if x.origin not in phases]
        self._relied_on = []
        is_a_value = isinstance(event, e.LookedUp | e.Applied)
        remarks = list(_amendments(event.origin)) if is_a_value else []
        once: list[tuple[Hashable, str]] = []
        for origin in origins:
            once += [((origin.rule, remark), remark) for remark in _amendments(origin)]
            rulings = (x for x in origin.all_marks if x.sort == "ruling" and origin.rule is event.origin.rule)
            once += [(mark, f"ruling: {spaced(mark.name)}") for mark in rulings]
        source = event.chart.origin if isinstance(event, e.LookedUp) else event.origin
        once += [(mark, "stand-in") for mark in source.all_marks if is_a_value and mark.sort == "standin"]
        remarks += [remark for key, remark in once if key not in self._cited]
        self._cited.update(key for key, _ in once)
        if isinstance(event, e.LookedUp) and event.origin.is_doubtful:
            remarks.append("doubtful cell")
        return list(dict.fromkeys(remarks))


def _amendments(origin: Origin) -> Iterator[str]:
    """A rule in an amending file needs no remark, since the margin has its number."""
    for each in (origin, *origin.amended):
        sort, _, name = (each.layer or "").partition(" ")
        if sort in ("erratum", "variant"):
            yield f"{sort}: {spaced(name)}"
        elif sort and each is not origin:
            yield (
                f"amended in {spaced(name)}" if each.rule is origin.rule else f"amended by rule {each.number}"
            )
