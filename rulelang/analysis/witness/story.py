"""Replays dice and decisions under both versions with tracers, to explain where they part."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from attrs import frozen

from rulelang.analysis.asking.legality import Judge
from rulelang.analysis.diff import Change, Comparison
from rulelang.analysis.witness.lockstep import Lockstep, Minding, Parting, telling
from rulelang.analysis.witness.roots import Root
from rulelang.citations import Origin
from rulelang.interpreter import Code, Decision, Machine, Tracer
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.offers import Search
from rulelang.interpreter.requests import Request
from rulelang.interpreter.trace.events import Began, Event, LookedUp, Shown, began
from rulelang.play.answers import own_names
from rulelang.play.refusals import reason_words
from rulelang.play.saves import SavedEvent, event_of
from rulelang.program.declarations import PHASES, Action
from rulelang.values import Value, show

# Lines of the story before the last step.
_LEAD_IN = 12
_MOST_REASONS = 3


@frozen
class Story:
    parting: Parting
    # Under the old version and the new: what each was told, and what happened round the parting.
    events: tuple[list[SavedEvent], list[SavedEvent]]
    logs: tuple[list[Event], list[Event]]
    # Why each does not offer what the other does.
    refusals: tuple[list[str], list[str]]
    responsible: list[Change]
    pair: Lockstep
    # Whether the logs are for a report in words.
    is_in_print: bool

    @property
    def is_explained(self) -> bool:
        old, new = ([*map(_facts, events)] for events in self.logs)
        return old != new or any(self.refusals) or self.parting.sort in ("options", "sight", "failure")

    @property
    def decisions(self) -> int:
        return sum("side" in event for event in self.events[0])


class Retelling:
    """Two machines in lockstep. Feed it with `answer`, then ask for its `story`.

    Tracing is slow, so with `is_traced` false it starts only at `watch`.
    """

    def __init__(
        self,
        comparison: Comparison,
        codes: tuple[Code, Code],
        root: Root,
        minding: Minding,
        in_print: bool,
        is_traced: bool = True,
    ) -> None:
        self.changes = telling(comparison.changes)
        self.tracers = Tracer(in_print=in_print), Tracer(in_print=in_print)
        first = self.tracers if is_traced else (None, None)
        self.pair = root.pair(comparison.matching, codes, minding, first)
        self.events: tuple[list[SavedEvent], list[SavedEvent]] = ([], [])
        self.marks = [0, 0]
        self.earlier: set[Origin] = set()

    def watch(self) -> None:
        for machine, tracer in zip(self.pair.machines, self.tracers, strict=True):
            machine.trace(tracer)

    def answer(self, value: Value, may_be_last: bool = True) -> None:
        """Only the last step needs watching closely."""
        pair = self.pair
        requests = [machine.request for machine in pair.machines]
        marks = [len(tracer.events) for tracer in self.tracers]
        for machine, tracer in zip(pair.machines, self.tracers, strict=True):
            tracer.minds_options = may_be_last
            if may_be_last:
                self.earlier |= tracer.start_afresh()
                machine.position.forget_all()
        pair.answer(value)
        if pair.failure or any(m.request is not r for m, r in zip(pair.machines, requests, strict=True)):
            self.marks = marks
            answers = value, pair.matching.translate(value)
            for events, request, answer in zip(self.events, requests, answers, strict=True):
                events.append(event_of(request, answer))

    def edit(self, text: str) -> None:
        self.marks = [len(tracer.events) for tracer in self.tracers]
        self.pair.edit(text)
        for events in self.events:
            events.append({"edit": text})

    def story(self) -> Story | None:
        pair, in_print = self.pair, self.tracers[0].in_print
        if not pair.parting:
            return None
        old, new = (
            _recent(tracer.events, mark, in_print)
            for tracer, mark in zip(self.tracers, self.marks, strict=True)
        )
        refusals: tuple[list[str], list[str]] = ([], [])
        if pair.parting.sort in ("options", "sequence", "result"):
            (a, b), matching = pair.machines, pair.matching
            refusals = (
                _refusals(a, b.request, matching.translate_back, in_print),
                _refusals(b, a.request, matching.translate, in_print),
            )
        words = [
            *(set(map(_facts, old)) ^ set(map(_facts, new))),
            *refusals[0],
            *refusals[1],
        ]
        return Story(
            pair.parting,
            self.events,
            (old, new),
            refusals,
            self._responsible([*words, pair.parting.subject]),
            pair,
            in_print,
        )

    def _responsible(self, differing: list[str]) -> list[Change]:
        """The changes that ran in the last step, or failing those, the next likeliest."""
        ran = {origin for tracer in self.tracers for origin in tracer.origins}
        hosts = {
            part.origin for change in self.changes for part in (change.parts[0].top, change.parts[-1].top)
        }

        def rank(change: Change) -> int:
            word = change.path if "[" in change.path else change.path.rsplit(".", 1)[-1]
            is_named = any(word in line for line in differing)
            own = {origin for origin in change.origins if origin}
            whole = own | {part.top.origin for part in change.parts}
            # An origin that is only its declaration's does not show that this very cell or clause ran.
            if (
                (is_named and (whole & ran or not ran))
                or (own - hosts) & ran
                or (change.parts[-1].sort == "const" and own & ran)
            ):
                return 3
            return 2 if is_named or whole & ran else 1 if whole & self.earlier else 0

        best = max(map(rank, self.changes), default=0)
        return [change for change in self.changes if rank(change) == best]


def _facts(event: Event) -> str:
    """The names and values in it, by which it is told from what happens under the other version."""
    if isinstance(event, LookedUp):  # As a change's path has it.
        return f"{event.chart.name}[{event.cell.place}] {event.result}"
    own = [getattr(event, name) for name in event.__struct_fields__ if name not in Event.__struct_fields__]
    return " ".join([type(event).__name__, *_names(own or event.origin.subject)])


def _names(value: object) -> Iterator[str]:
    if isinstance(value, list | tuple | dict):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _names(item)
    elif isinstance(value, Shown):
        yield show(value.value)
    else:
        yield str(getattr(value, "name", value))


def _recent(events: list[Event], mark: int, in_print: bool) -> list[Event]:
    """From the start of the action or phase that the last step was in, if that is near. Words may name
    the arguments of the calls that are open, so those come first."""
    first = max(0, mark - _LEAD_IN)
    headings = [index for index in range(first, mark) if began(events[index], "action", "phase")]
    opens_itself = mark < len(events) and began(events[mark], "action")
    start = mark if opens_itself else headings[-1] if headings else first
    calls: list[Event] = []
    for event in events[:start] if in_print and not (opens_itself or headings) else ():
        calls = [x for x in calls if x.depth < event.depth] + ([event] if isinstance(event, Began) else [])
    return [*calls, *events[start:]]


def _refusals(
    machine: Machine, other: Request, translate: Callable[[Value], Value], in_print: bool
) -> list[str]:
    """Why this version does not offer what the other does."""
    own, cells = machine.request, machine.position.cells
    if not isinstance(other, Decision) or other.sort == "choice" or other.group is not None:
        return []
    offered = own.options if isinstance(own, Decision) else ()
    reasons = []
    for option in (option for option in translate(other.options) if option not in offered):
        action, args = (
            (translate(other.action), (*translate(other.args), option))
            if other.action
            else (option, (translate(other.side),))
        )
        if not isinstance(action, Action) or action not in machine.code.program.actions:
            continue
        search = Search(cells, Mode.PLAIN, action)
        if cells[PHASES][0] and not (other.action and search.refusal(args[:-1])):
            is_listed = not other.action or option in search.listed(args[:-1])
            if not is_listed or search.can_finish(args):
                continue
            if in_print:
                names = own_names(machine.position.afresh())
                objections = Judge(machine.position.afresh(), machine.code, action).objections(args)
                whys = dict.fromkeys(reason_words(names.words, x.clause) for x in objections)
                reasons += [f"Not {names.printed(option)}: {why}." for why in whys]
            else:
                reasons += [f"not {option}: {why}" for why in dict.fromkeys(search.obstacles(args))]
    return reasons[:_MOST_REASONS]
