"""The sequence of play, read off `phase game`.

A loop or condition is not put into words: it says only which it is, and cites its rule. A book that
wants more gives a printed name to a step round it.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from attrs import Factory, define

from rulelang.citations import Rule
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.report.pages.index import Index, Link
from rulelang.report.pages.mechanics import blocks
from rulelang.spelling import capital
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse
from rulelang.values import Thing

_SOMETIMES = "In some cases"


@define
class Stage:
    # "phase", "step" for a procedure that a phase calls, or "frame" for a loop or condition round them.
    sort: str
    # The same in any version that has it: its name in the book, or a frame's first line.
    id: str
    name: str
    detail: str = ""
    # The names in the book of the sides, members and things that it is given.
    given: tuple[str, ...] = ()
    rule: Link = Factory(lambda: Link(""))
    actions: list[Link] = Factory(list)
    stages: list[Stage] = Factory(list)
    # "above" or "below", if it comes twice and is set out there.
    elsewhere: str = ""
    is_new: bool = False


class _Place(NamedTuple):
    """Where some statements stand."""

    routine: str
    rule: Rule | None
    # How many conditions they are under.
    conditions: int
    # Whether the procedures that they call are listed.
    with_steps: bool


def sequence(program: Program, index: Index) -> list[Stage]:
    """Empty for a book without a game."""
    if not program.game:
        return []
    reader = _Reader(program, index)
    game = reader.stage("game", (), 0)
    reader.set_out()
    places = {id(stage): place for place, (_, stage) in enumerate(_placed([game], ""))}
    for stage, first in reader.repeats:
        stage.actions = [] if stage.actions == first.actions else stage.actions
        if first.stages or (first.actions and not stage.actions):
            stage.elsewhere = "above" if places[id(first)] < places[id(stage)] else "below"
    return [game] if game.actions or not game.stages else game.stages


def _placed(stages: list[Stage], parent: str) -> Iterator[tuple[tuple[str, ...], Stage]]:
    for stage in stages:
        yield (parent, stage.id, *stage.given), stage
        yield from _placed(stage.stages, parent if stage.sort == "frame" else stage.id)


def mark_new(stages: list[Stage], earlier: list[Stage]) -> None:
    known = {place for place, _ in _placed(earlier, "")}
    for place, stage in _placed(stages, ""):
        stage.is_new = place not in known


def _calls(node: n.Node) -> Iterator[tuple[str, n.Call]]:
    for call in n.walk(node):
        if isinstance(call, n.Call) and isinstance(call.callee, n.Name):
            yield call.callee.name, call


class _Reader:
    def __init__(self, program: Program, index: Index) -> None:
        self.program, self.words = program, program.words
        self.index, declarations = index, program.book.declarations
        self.procedures = {node.name: node for node in declarations if isinstance(node, n.Procedure)}
        self.actions = [node for node in declarations if isinstance(node, n.Action)]
        self.triggers = [node for node in declarations if isinstance(node, n.Trigger)]
        self.sides = program.sides.members
        # Those not yet set out: how many conditions each is under, its name, and where it goes.
        self.waiting: list[tuple[int, str, Stage]] = []
        self.repeats: list[tuple[Stage, Stage]] = []
        self.callees = cache(lambda name: {callee for callee, _ in _calls(self.procedures[name])})
        # The phases, and the procedures that lead to one.
        self.leading = {name for name, node in self.procedures.items() if node.sort == "phase"}
        while more := {x for x in self.procedures.keys() - self.leading if self.callees(x) & self.leading}:
            self.leading |= more

    def stage(self, name: str, given: tuple[str, ...], conditions: int) -> Stage:
        node = self.procedures[name]
        sort = "phase" if node.sort == "phase" else "step"
        detail = ", ".join(self.named(x) for x in given)
        stage = Stage(sort, name, self.words.title(name), detail, given, self.index.link(node.origin.rule))
        side = given[0] if len(given) == 1 and given[0] in self.sides else None
        stage.actions = [
            Link(self.words.name(action.name), self.index.link(action.origin.rule).target)
            for action in self.actions
            if name in action.phases
            and not action.is_for_humans
            and (side is None or action.side in (None, side))
        ]
        if name in self.leading:
            self.waiting.append((conditions, name, stage))
        return stage

    def named(self, name: str) -> str:
        """A side, a member or a thing in print. Empty for any other name, such as a variable's."""
        if name in self.sides or isinstance(self.program.symbols.get(name), Thing):
            return self.words.proper(name)
        owners = [] if name in self.program.symbols else self.program.owners.get(name, [])
        return self.words.name(f"{owners[0].name}.{name}") if owners else ""

    def given(self, call: n.Call, place: _Place) -> tuple[str, ...]:
        own = {
            x.name
            for routine in self.program.routines
            if routine.name == place.routine
            for x in routine.locals
        }
        names = (x.value.name for x in call.arguments if isinstance(x.value, n.Name))
        return tuple(name for name in names if name not in own and self.named(name))

    def set_out(self) -> None:
        """A phase that comes twice is set out once: in the ordinary course of play, not in an exception."""
        listed: dict[str, Stage] = {}
        while self.waiting:
            place = min(range(len(self.waiting)), key=lambda index: self.waiting[index][0])
            conditions, name, stage = self.waiting.pop(place)
            if listed.setdefault(name, stage) is not stage:
                self.repeats.append((stage, listed[name]))
                continue
            later, self.waiting = self.waiting[place:], self.waiting[:place]
            node = self.procedures[name]
            stage.stages = [
                *self.triggered("before", name, conditions),
                *self.stages(
                    self.body(node), _Place(name, node.origin.rule, conditions, stage.sort == "phase")
                ),
                *self.triggered("after", name, conditions),
            ]
            self.waiting += later

    def body(self, node: n.Procedure) -> n.Body:
        """With what it replaced in place of `previous()`."""
        body: list[n.Statement] = []
        for statement in node.body:
            is_plain = isinstance(statement, n.Evaluate | n.Let | n.Return)
            is_previous = is_plain and any(name == "previous" for name, _ in _calls(statement))
            body += self.body(node.previous) if node.previous and is_previous else [statement]
        return tuple(body)

    def triggered(self, word: str, name: str, conditions: int) -> Iterator[Stage]:
        for trigger in self.triggers:
            is_here = (trigger.timing.word, trigger.timing.subject) == (word, name)
            place = _Place(trigger.name, trigger.origin.rule, conditions + 1, with_steps=False)
            if is_here and (stages := list(self.stages(trigger.body, place))):
                guard = trigger.guard
                yield from [self.frame(unparse(guard), _SOMETIMES, place, stages)] if guard else stages

    def frame(self, source: str, name: str, place: _Place, stages: list[Stage]) -> Stage:
        return Stage("frame", source, name, rule=self.index.link(place.rule), stages=stages)

    def stages(self, body: n.Body, place: _Place) -> Iterator[Stage]:
        for node in body:
            if hasattr(node, "body") or hasattr(node, "branches"):
                yield from self.block(node, place._replace(rule=node.origin.rule or place.rule))
                continue
            for name, call in _calls(node):
                procedure = self.procedures.get(name)
                if name in self.leading or (place.with_steps and procedure and not procedure.is_unlogged):
                    yield self.stage(name, self.given(call, place), place.conditions)

    def block(self, node: n.Statement, place: _Place) -> Iterator[Stage]:
        is_plain = isinstance(node, n.Step | n.Inserted | n.Secretly | n.Privately)
        # A loop or condition is shown only for the sake of a phase inside it.
        if not is_plain and not any(name in self.leading for name, _ in _calls(node)):
            return
        inside = place._replace(conditions=place.conditions + isinstance(node, n.If | n.Match))
        found = [(source, list(self.stages(inner, inside))) for source, inner in blocks(node)]
        for count, (source, stages) in enumerate(pair for pair in found if pair[1]):
            own = self.words[f"{place.routine}.{node.name}"].name if isinstance(node, n.Step) else ""
            if not is_plain:
                yield self.frame(source, self.frame_words(node, source, count), place, stages)
            elif own and len(stages) == 1 and stages[0].sort == "frame":
                stages[0].name = capital(own)
                yield stages[0]
            else:
                yield from stages

    def frame_words(self, node: n.Statement, source: str, count: int) -> str:
        """`count` says how many of its branches are listed before this one."""
        match node:
            case n.For(items=n.Name(name)) if name == "Side" or isinstance(
                self.program.symbols.get(name), t.Named
            ):
                return f"For each {self.words.name(name)}"
            case n.For():
                return "For each in turn"
            case n.Repeat(times=n.Literal(text=times)):
                return f"{times} times"
            case n.While() | n.Repeat():
                return "Repeated"
        is_the_rest = source == "else:" and isinstance(node, n.If) and count == len(node.branches)
        return "Otherwise" if is_the_rest else "In other cases" if count else _SOMETIMES
