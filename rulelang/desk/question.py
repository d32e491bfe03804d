"""A rules question, built up one pick at a time. Any value may be picked, since "why not?" is the point."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from rulelang.analysis.asking.exploring import Unseeing, first_choice, whole_of
from rulelang.analysis.asking.reply import Inquiry, Reply, ask_in
from rulelang.analysis.asking.scene import Scene
from rulelang.analysis.witness.writing import as_expression, queued_lines
from rulelang.diagnostics import RulesError, error
from rulelang.editing.quoting import indented, quoted, text_value
from rulelang.interpreter import DONE, PASS, Decision, Draw, Machine, Roll
from rulelang.interpreter.script import names_of
from rulelang.play import chance
from rulelang.play.saves import SavedEvent, event_of
from rulelang.play.views import pick_type
from rulelang.program.declarations import Action
from rulelang.report.options import pick_noun
from rulelang.spelling import capital
from rulelang.values import Value, show

# Decisions inside an action that may be given. A move may ask for each hex in turn.
_MOST_LATER = 30


class Step(NamedTuple):
    """A pick, or a decision that the action goes on to ask."""

    field: str
    name: str
    is_group: bool
    # The printed name of each value, by its id.
    allowed: dict[str, str]
    others: dict[str, str]
    chosen: list[str]
    is_optional: bool = False


def fields_for(action: object, args: Sequence[Value], answers: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Those of the form that asks about this action, with its actor, its picks and any later answers."""
    if isinstance(action, Action):
        yield "action", action.name
        for index, pick in enumerate(args[1:]):
            yield from ((f"{action}.{index}", show(x)) for x in (pick if type(pick) is tuple else [pick]))
        asked: list[str] = []
        for question, _, ids in (answer.rpartition(":") for answer in answers):
            field = f"{action}.{question}.{asked.count(question)}"
            yield from ((field, PASS.name if id == "none" else id) for id in ids.split(","))
            asked.append(question)


class Question:
    """`given` has the ids that have been chosen for a step's field. Raises RulesError."""

    def __init__(self, scene: Scene, action: Action, given: Callable[[str], list[str]]) -> None:
        self.scene, self.action, self.given, self.names = scene, action, given, scene.names()
        self.steps: list[Step] = []
        # As `ask` takes them.
        self.line = self.names.typed(action)
        self.answers: list[str] = []
        # Where the later decisions that were given have led, and what it took.
        self._machine: Machine | None = None
        self._events: list[SavedEvent] = []
        self.reply = self._judge()
        self._picks_are_legal = all(map(self._pick, range(len(action.picks)))) and not self.reply.objections
        if self._picks_are_legal:
            self._go_on()

    def _judge(self, side: str | None = None) -> Reply:
        return ask_in(self.scene, Inquiry(self.line, side=side), with_odds=False)

    def _step(
        self, field: str, name: str, is_group: bool, allowed: Iterable[Value], every: Iterable[Value]
    ) -> list[Value]:
        """Adds a step, and gives the values that have been chosen for it."""
        names, allowed = self.names, list(dict.fromkeys(allowed))
        values = {names.id(x): x for x in (*allowed, *every)}
        labels = dict(zip(values, map(capital, names.labels(list(values.values()))), strict=True))
        offered = {id: labels.pop(id) for id in dict.fromkeys(map(names.id, allowed))}
        chosen = [id for id in dict.fromkeys(self.given(field)) if id in values][: None if is_group else 1]
        is_later = len(self.steps) >= len(self.action.picks)
        self.steps.append(Step(field, capital(name), is_group, offered, labels, chosen, is_later))
        return [values[id] for id in chosen]

    def _pick(self, index: int) -> bool:
        action, sides = self.action, self.scene.program.sides.members
        replies = [self.reply] if index or self.scene.layout.side else map(self._judge, sides)
        chosen = self._step(
            f"{action}.{index}",
            pick_noun(self.names.words, action, index),
            action.picks[index].is_group,
            [option for reply in replies for option in reply.options or ()],
            self.names.every(pick_type(action, index)),
        )
        if chosen:
            self.line += f" {self.names.typed(tuple(chosen))}"
            self.reply = self._judge()
        return bool(chosen)

    def _go_on(self) -> None:
        """Through the decisions that come before any die, for as long as they have been given."""
        scene, args = self.scene, self.reply.args
        position = scene.position_for(self.action)
        machine = Unseeing(scene.code, whole_of(scene, self.action), position=position, args=args)
        for _ in range(_MOST_LATER):
            while isinstance(asked := machine.request, Decision) and len(asked.options) == 1:
                self._answer(machine, asked.options[0])
            if not (isinstance(asked, Decision) and asked.sort == "choice" and self._decide(machine, asked)):
                return
            self._machine = machine

    def _decide(self, machine: Machine, asked: Decision) -> bool:
        names, is_group = self.names, asked.group is not None
        # Only what goes on the line gets the book's reasons against it.
        is_on_the_line = not (is_group or self.answers) and asked.side is self.reply.args[0]
        prompt = "".join(x if isinstance(x, str) else names.printed(x) for x in asked.prompt)
        stem = f"{self.action}.{names_of(asked)[0]}."
        chosen = self._step(
            f"{stem}{sum(step.field.startswith(stem) for step in self.steps)}",
            f"{names.printed(asked.side)}: {prompt or names.words.plain(names_of(asked)[0])}",
            is_group,
            (x for x in asked.options if x is not DONE),
            names.every(asked.question.option) if is_on_the_line else (),
        )
        if chosen and is_on_the_line:
            self.line += f" {names.typed(chosen[0])}"
            self.reply = self._judge()
        elif chosen:
            self.answers.append(f"{names_of(asked)[0]}: {','.join(map(names.id, chosen))}")
        for value in [*chosen, DONE] if chosen and is_group else chosen:
            now = machine.request
            if isinstance(now, Decision) and now.question is asked.question and value in now.options:
                self._answer(machine, value)
            elif value is not DONE or (isinstance(now, Decision) and now.group):
                return False
        return bool(chosen)

    def _answer(self, machine: Machine, value: Value) -> None:
        self._events.append(event_of(machine.request, value))
        machine.answer(value)

    @property
    def has_odds(self) -> bool:
        return self.reply.is_whole and not self.reply.objections

    def as_example(self, title: str, position: str) -> list[str]:
        """One that fails if the answer changes. Raises RulesError if it cannot be put as one."""
        actor, *picks = self.reply.args
        if not self.reply.is_whole:
            raise error("usage", "An example needs a whole action.", None, "Make each of its picks.")
        if self.reply.objections and self._picks_are_legal:
            message = "An example cannot say that a decision inside an action lacks an option."
            raise error("usage", message, None, "Keep it as a position.")
        call = f"{self.action}({', '.join([*map(as_expression, picks), f'actor = {actor}'])})"
        body = [
            'position """',
            *(
                f"  {text_value(line)[1:-1] if set(line) & set('{}') else line}"
                for line in position.splitlines()
            ),
            '  """',
            f"expect {'not ' if self.reply.objections else ''}allowed({call})",
            *([*queued_lines(self._to_the_end(self._machine)), call] if self._machine else ()),
        ]
        return [f"example {quoted(title)}:", *indented(body)]

    def _to_the_end(self, machine: Machine) -> Sequence[SavedEvent]:
        """An answer that is not on offer fails an example, so the rest of the action is played out."""
        with suppress(RulesError):
            while isinstance(asked := machine.request, Decision | Roll | Draw):
                if not isinstance(asked, Decision):
                    self._answer(machine, chance.outcome(1, len(self._events), asked))
                else:
                    self._answer(machine, PASS if PASS in asked.options else first_choice(machine, asked)[0])
        return self._events
