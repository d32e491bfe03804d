"""The sequence of play, read off `phase game`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from attrs import Factory, define

from rulelang.program import Program
from rulelang.report.pages.index import Index, Link
from rulelang.report.pages.mechanics import blocks
from rulelang.spelling import spaced, titled
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse


@define
class Stage:
    # "phase", "step" for a procedure that a phase calls, or "frame" for a loop or condition round them.
    sort: str
    name: str
    detail: str = ""
    rule: Link = Factory(lambda: Link(""))
    actions: list[Link] = Factory(list)
    stages: list[Stage] = Factory(list)
    # "above" or "below", if it comes twice and is set out there.
    elsewhere: str = ""
    is_new: bool = False


def sequence(program: Program, index: Index) -> list[Stage]:
    """Empty for a book without a game."""
    if not program.game:
        return []
    reader = _Reader(program, index)
    game = reader.stage("game", "", 0)
    reader.set_out()
    places = {id(stage): place for place, (_, stage) in enumerate(_placed([game], ""))}
    for stage, first in reader.repeats:
        stage.actions = [] if stage.actions == first.actions else stage.actions
        if first.stages or (first.actions and not stage.actions):
            stage.elsewhere = "above" if places[id(first)] < places[id(stage)] else "below"
    return [game] if game.actions or not game.stages else game.stages


def _placed(stages: list[Stage], parent: str) -> Iterator[tuple[tuple[str, ...], Stage]]:
    for stage in stages:
        yield (parent, stage.name, stage.detail), stage
        yield from _placed(stage.stages, parent if stage.sort == "frame" else stage.name)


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

    def stage(self, name: str, detail: str, conditions: int) -> Stage:
        node = self.procedures[name]
        sort = "phase" if node.sort == "phase" else "step"
        stage = Stage(sort, titled(name), spaced(detail), self.index.link(node.origin.rule))
        side = detail if detail in self.sides else None
        stage.actions = [
            Link(spaced(action.name), self.index.link(action.origin.rule).target)
            for action in self.actions
            if name in action.phases
            and not action.is_for_humans
            and (side is None or action.side in (None, side))
        ]
        if name in self.leading:
            self.waiting.append((conditions, name, stage))
        return stage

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
            stage.stages = [
                *self.triggered("before", name, conditions),
                *self.stages(self.body(self.procedures[name]), stage.sort == "phase", conditions),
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
            if is_here and (stages := list(self.stages(trigger.body, False, conditions + 1))):
                guard = trigger.guard
                yield from [Stage("frame", "If", unparse(guard), stages=stages)] if guard else stages

    def stages(self, body: n.Body, with_steps: bool, conditions: int) -> Iterator[Stage]:
        for node in body:
            if not hasattr(node, "body") and not hasattr(node, "branches"):
                for name, call in _calls(node):
                    procedure = self.procedures.get(name)
                    if name in self.leading or (with_steps and procedure and not procedure.is_unlogged):
                        words = (x.value.name for x in call.arguments if isinstance(x.value, n.Name))
                        yield self.stage(name, ", ".join(words), conditions)
                continue
            is_plain = isinstance(node, n.Step | n.Inserted | n.Secretly | n.Privately)
            # A loop or condition is shown only for the sake of a phase inside it.
            if not is_plain and not any(name in self.leading for name, _ in _calls(node)):
                continue
            under = conditions + isinstance(node, n.If | n.Match)
            found = [(text, list(self.stages(inner, with_steps, under))) for text, inner in blocks(node)]
            while found and not found[-1][1]:
                found.pop()
            for text, stages in found:
                word, _, rest = text.removesuffix(":").partition(" ")
                if is_plain:
                    yield from stages
                elif text == "while true:":
                    yield Stage("frame", "Over and over", stages=stages)
                else:
                    word = {"elif": "else if", "for": "for each"}.get(word, word)
                    yield Stage("frame", titled(word), rest, stages=stages)
