"""Positions to search from, taken from the book's examples.

An example that a change breaks has already set up what the change needs, which play from set-up may
never come to. So a game is taken up from its position, in each phase that may run into the change. If
no example is broken, those that are closest to the change serve, with the changed piece put in the
place of one of theirs.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest
from typing import NamedTuple, TypeVar

from rulelang.analysis.diff import Change
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.parts import Part
from rulelang.analysis.reach import named_in, within_reach
from rulelang.analysis.witness.calls import Entry, Recorder, meeting
from rulelang.analysis.witness.roots import Root
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Machine
from rulelang.interpreter.position import Position
from rulelang.interpreter.script import Script
from rulelang.play.position_text import Moment, position_text
from rulelang.play.schedule import Schedule
from rulelang.play.starts import Start, read_start
from rulelang.program.declarations import Action, Routine
from rulelang.values import Member, Thing, Value, show

T = TypeVar("T")
_MOST_EXAMPLES, _MOST_POSITIONS, _MOST_PHASES, _MOST_CALLS, _MOST_STAND_INS = 4, 6, 3, 3, 2
# Taking a game up costs about as much as fifty steps.
_MOST_ROOTS = 24


class _Foothold(NamedTuple):
    example: Routine
    text: str
    # What the example calls there, in the old version.
    routine: Routine | None = None
    args: tuple[Value, ...] = ()


def _in_turn(lists: Sequence[Sequence[T]]) -> Iterator[T]:
    """The first of each, then the second of each, and so on."""
    return (x for x in chain.from_iterable(zip_longest(*lists)) if x is not None)


class Footholds:
    """This may change the programs' effects, as `read_start` does."""

    def __init__(
        self,
        matching: Matching,
        changes: list[Change],
        broken: Sequence[Routine],
        closeness: dict[Part, float],
    ) -> None:
        self.matching, self.program, self.closeness = matching, matching.old.program, closeness
        self.meeting = meeting(matching, matching.old, changes)
        self.meeting_anew = meeting(matching, matching.new, changes)
        game = self.program.game
        self.in_play = set(within_reach(self.program, game) if game else self.program.routines)
        subjects = (matching.translate_back(x) for change in changes for x in change.subjects)
        self.things = list(dict.fromkeys(x for x in subjects if isinstance(x, Thing)))
        shortest = sorted(broken, key=lambda example: len(example.body))[:_MOST_EXAMPLES]
        near = [x for x in self._closest_examples() if x not in broken][: _MOST_EXAMPLES - len(shortest)]
        self.broken = self._readable(_in_turn([self._of(x, is_broken=True) for x in shortest]))
        others = _in_turn([self._of(x, is_broken=False) for x in near])
        self.near = self._readable(x for other in others for x in self._with_the_things(other))

    def _weight(self, entity: object) -> float:
        part = self.matching.old.by_entity.get(id(entity))
        return self.closeness.get(part, 0.0) if part else 0.0

    def _closest_examples(self) -> list[Routine]:
        """Those that call most of what is close to the change."""
        actions = {action.routine: action for action in self.program.actions}

        def weight(example: Routine) -> float:
            named = dict.fromkeys(x for x in named_in(example.body) if isinstance(x, Routine))
            met = (x for x in named if x in self.meeting and x in self.in_play)
            return max((self._weight(actions.get(x, x)) for x in met), default=0.0)

        weights = {x: weight(x) for x in self.program.examples if x in self.meeting}
        return sorted((x for x in weights if weights[x]), key=lambda x: -weights[x])

    def _of(self, example: Routine, is_broken: bool) -> list[_Foothold]:
        """Where it last calls what may meet the change, and where it stops."""
        matching = self.matching
        successor = matching.counterpart(example) if is_broken else None
        code, wanted = (
            (matching.new.code, self.meeting_anew) if successor else (matching.old.code, self.meeting)
        )
        recorder, position = Recorder(code, wanted), code.start.copy()
        with suppress(RulesError):
            Script().run(Machine(recorder.code, successor or example, position=position))
        found, texts = [], {}

        def text_of(position: Position) -> str:
            if position not in texts:
                texts[position] = position_text(code, Moment(position))
            return texts[position]

        for entry, routine in self._calls(recorder.entries, successor or example, bool(successor)):
            args = matching.translate_back(entry.args) if successor else entry.args
            with suppress(RulesError):
                found.append(_Foothold(example, text_of(entry.moment.position), routine, args))
        with suppress(RulesError):
            found.insert(1, _Foothold(example, text_of(position)))
        return found

    def _calls(self, entries: list[Entry], example: Routine, is_new: bool) -> list[tuple[Entry, Routine]]:
        """The latest first, each with the old version's routine. One that only examples use gives way to
        those that it calls."""
        helpers = {x for x in (*named_in(example.body), example) if isinstance(x, Routine)}
        found = []
        for entry in entries:
            own = entry.action or entry.routine
            old = self.matching.counterpart(own) if is_new else own
            routine = old.routine if isinstance(old, Action) else old
            if routine not in self.in_play:
                helpers |= {x for x in named_in(entry.routine.body) if isinstance(x, Routine)}
            elif (entry.action or entry.routine in helpers) and (
                old in self.meeting or routine in self.meeting
            ):
                found.append((entry, routine))
        return found[::-1][:_MOST_CALLS]

    def _with_the_things(self, foothold: _Foothold) -> Iterator[_Foothold]:
        """With each changed thing in the place of the likest of its kind."""
        words = dict.fromkeys(re.findall(r"[\w#]+", foothold.text))
        start, count = self.matching.old.code.start, 0
        for thing in (x for x in self.things[:_MOST_STAND_INS] if x.name not in words):
            kind = self.program.kinds[thing.kind]
            if not start.has(kind, thing):
                continue
            likeness = {
                x: sum(start.get(store, x) == start.get(store, thing) for store in kind.fields.values())
                for x in start.living(kind)
                if x.name in words
            }
            for other in sorted(likeness, key=lambda x: -likeness[x])[:_MOST_STAND_INS]:
                count += 1
                text = re.sub(rf"(?<![\w#]){re.escape(other.name)}(?![\w#])", thing.name, foothold.text)
                yield foothold._replace(text=text, args=_swapped(foothold.args, other, thing))
        if not count:
            yield foothold

    def _readable(self, footholds: Iterator[_Foothold]) -> list[_Foothold]:
        found = []
        for foothold in islice(footholds, 2 * _MOST_POSITIONS):
            with suppress(RulesError):
                for outline in (self.matching.old, self.matching.new):
                    read_start(outline.program, Start(foothold.text))
                found.append(foothold)
        return found

    def games(self, footholds: list[_Foothold]) -> list[Root]:
        """The likeliest first."""
        old, new = self.program.game, self.matching.new.program.game
        if not (old and new and footholds):
            return []
        schedule = Schedule(self.program)
        first: dict[str, _Foothold] = {}
        for foothold in footholds:
            first.setdefault(foothold.text, foothold)
        weights = self._phases(schedule)
        lists = [
            [
                Root(None, (old, new), Start(f"{x.text}\n{lines}"), (), x.example.name, self._hints(x))
                for lines in self._headings(schedule, weights, x)
            ]
            for x in list(first.values())[:_MOST_POSITIONS]
        ]
        return list(islice(_in_turn(lists), _MOST_ROOTS))

    def _hints(self, foothold: _Foothold) -> frozenset[Value]:
        named = {*named_in(foothold.example.body), foothold.routine}
        actions = [
            x for x in self.program.actions if x in self.meeting and (x in named or x.routine in named)
        ]
        return frozenset([*actions, *(x for x in named if isinstance(x, Thing | Member))])

    def _phases(self, schedule: Schedule) -> dict[Routine, float]:
        """How close to the change each is, by what runs while it is the innermost."""
        weights = {}
        for phase in (x for x in schedule.routines if x.sort == "phase" and x in self.meeting):
            parts = [*schedule.part_of(phase), *phase.actions]
            met = [x for x in parts if x in self.meeting and (x is not phase or self._weight(x))]
            if met and phase is not self.program.game:
                weights[phase] = sum(self._weight(x) * (3 if isinstance(x, Action) else 1) for x in met)
        return weights

    def _headings(self, schedule: Schedule, weights: dict[Routine, float], foothold: _Foothold) -> list[str]:
        """The lines that say where play is to go on: at an offer to each side, and as the phase begins."""

        def rank(phase: Routine) -> tuple[bool, float]:
            own = [*schedule.part_of(phase), *(action.routine for action in phase.actions)]
            return foothold.routine not in own, -weights[phase]

        found = []
        for phase in sorted(weights, key=rank)[:_MOST_PHASES]:
            has_sides = schedule.offers_in(phase) or any(x.type is self.program.sides for x in phase.params)
            sides = self.program.sides.members if has_sides else ()
            found += [f"phase: {phase.name}\n", *(f"phase: {phase.name}\nside: {side}\n" for side in sides)]
        return found or [""]

    def calls(self, footholds: list[_Foothold]) -> list[Root]:
        """What the examples call, where they call it."""
        actions, roots = {action.routine: action for action in self.program.actions}, []
        for foothold in footholds:
            example, text, routine, args = foothold
            if routine and (other := self.matching.counterpart(actions.get(routine, routine))):
                pair = routine, other.routine if isinstance(other, Action) else other
                call = f"{routine.name}({', '.join(map(show, args[routine in actions :]))})"
                if len(pair[1].params) == len(args):
                    roots.append(Root(call, pair, Start(text), args, example.name, self._hints(foothold)))
        return roots


def _swapped(value: Value, old: Thing, new: Thing) -> Value:
    if type(value) is tuple:
        return tuple(_swapped(item, old, new) for item in value)
    return new if value is old else value
