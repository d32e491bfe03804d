"""Answers a machine from queued dice and answers, as an example and `eval` do."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from itertools import zip_longest
from typing import NamedTuple

from rulelang.check.layouts import read_layout
from rulelang.diagnostics import RulesError, Span, error, listing, plural
from rulelang.interpreter.arranging import arranged
from rulelang.interpreter.code import Code
from rulelang.interpreter.machine import Machine
from rulelang.interpreter.requests import DONE, PASS, Decision, Draw, Finished, Queue, Roll, Summary
from rulelang.interpreter.trace.tracer import Tracer
from rulelang.program.declarations import Action, Routine
from rulelang.values import Value, in_words, show

Fallback = Callable[[Machine], Value]
_NO_MATCH = object()


class Queued(NamedTuple):
    value: Value
    span: Span | None = None
    # The name of the question that it is for, if the example says.
    question: str | None = None


def find_option(options: Iterable[Value], answer: Value, otherwise: Value = None) -> Value:
    """An answer names an option by its printed form."""
    name, offered = show(answer), list(options)
    if name == PASS.name and DONE in offered:  # Either way, it is choosing no more.
        name = DONE.name
    return next((option for option in offered if show(option) == name), otherwise)


class Script:
    """The fallbacks answer once a queue is empty. Without one, an empty queue is an error."""

    def __init__(
        self,
        dice: Iterable[int] = (),
        by_chance: Fallback | None = None,
        by_choice: Fallback | None = None,
        may_roll: bool = False,
    ) -> None:
        self.dice: deque[Queued] = deque(map(Queued, dice))
        self.answers: deque[Queued] = deque()
        self.by_chance, self.by_choice = by_chance, by_choice
        # Whether `by_chance` is for dice as well as draws.
        self.may_roll = may_roll
        # Whether `by_choice` is for decisions that have one option, too.
        self.asks_when_forced = False
        # What is left of the list that answers the group being picked.
        self.members: list[Value] | None = None
        self.group_span: Span | None = None
        # Inside `play()`, empty queues end the game's part of the example.
        self.is_playing = False

    def run(self, machine: Machine) -> Finished:
        """Raises RulesError."""
        while not isinstance(request := machine.request, Finished):
            if self.members is not None and not (isinstance(request, Decision) and request.group):
                self.close_group()
            if isinstance(request, Queue) and request.sort == "position":
                layout = read_layout(machine.code.program, request.values[0], request.question.span)
                machine.position.take_over(arranged(machine.code, machine.position, layout))
                machine.answer(None)
            elif isinstance(request, Queue):
                self.enqueue(request)
                machine.answer(None)
            elif isinstance(request, Summary):
                machine.answer(None)
            elif self.is_playing and not (
                self.dice or self.answers or self.members is not None or machine.has_ended
            ):
                self.is_playing = False
                machine.pause(waiting_for(request))
            elif isinstance(request, Roll):
                machine.answer(self.faces(machine, request))
            else:
                machine.answer(self.option(machine, request))
        self.close_group()
        return request

    def enqueue(self, request: Queue) -> None:
        self.is_playing = request.sort == "play"
        queue = self.dice if request.sort == "dice" else self.answers
        for value, name in zip_longest(request.values, request.names):
            is_action = type(value) is tuple and value and isinstance(value[0], Action)
            first, *picks = value if is_action else [value]
            queue.append(Queued(first, request.question.span, name))
            queue += (Queued(pick, request.question.span) for pick in picks)

    def faces(self, machine: Machine, request: Roll) -> tuple[int, ...]:
        queued = [self.dice.popleft() for _ in range(min(request.count, len(self.dice)))]
        for face, span, _ in queued:
            if not 1 <= face <= request.sides:
                hint = "Give each die's own face: 2d6 takes two numbers."
                raise error(
                    "example", f"A d{request.sides} cannot show {face}.", span or request.question.span, hint
                )
        faces = tuple(die.value for die in queued)
        if len(faces) == request.count:
            return faces
        if not (self.by_chance and self.may_roll):
            message = f"This rolls {plural(request.count - len(faces), 'more die', 'more dice')} than given."
            raise error(
                "example", message, request.question.span, "Give a face for every die that is rolled."
            )
        return faces + tuple(self.by_chance(machine)[len(faces) :])

    def option(self, machine: Machine, request: Decision | Draw) -> Value:
        is_group = isinstance(request, Decision) and request.group is not None
        queued = self.next_answer(request) if self.members is None else None
        if is_group and queued and type(queued.value) is tuple:
            wanted = list(queued.value)
            if (
                len(request.options) > 1
                or find_option(wanted or [DONE], request.options[0], _NO_MATCH) is not _NO_MATCH
            ):
                self.members, self.group_span = wanted, self.answers.popleft().span
        if self.members is not None:
            return self.member(request, self.members)
        if queued:
            answer, span, _ = queued
            if (found := find_option(request.options, answer, _NO_MATCH)) is not _NO_MATCH:
                self.answers.popleft()
                return found
            if len(set(request.options)) > 1:
                raise _not_offered(answer, request, span)
        if isinstance(request, Draw) and self.by_chance:  # As in a game, even a sure draw uses the seed.
            return self.by_chance(machine)
        if len(set(request.options)) == 1 and not self.asks_when_forced:
            return request.options[0]
        if isinstance(request, Decision) and self.by_choice:
            return self.by_choice(machine)
        options = listing(map(show, request.options))
        hint = f"Queue one with `answer {names_of(request)[0]}: ...`. The options are {options}."
        raise error("example", f"There is no answer for {_asked(request)}.", request.question.span, hint)

    def next_answer(self, request: Decision | Draw) -> Queued | None:
        """None if there is none, or if it is for a later question and this one leaves no choice."""
        queued = self.answers[0] if self.answers else None
        if not queued or queued.question in (None, *names_of(request)):
            return queued
        if len(set(request.options)) == 1:
            return None
        name = names_of(request)[0]
        message = (
            f"The next answer is for `{queued.question}`, but `{name}` is asked first: {_asked(request)}."
        )
        hint = f"Put `{name}: ...` before it. The options are {listing(map(show, request.options))}."
        raise error("example", message, queued.span, hint)

    def member(self, request: Decision | Draw, members: list[Value]) -> Value:
        for index, member in enumerate(members or [DONE]):
            if (found := find_option(request.options, member, _NO_MATCH)) is not _NO_MATCH:
                del members[index : index + 1]
                return found
        raise _not_offered(members[0] if members else "A group this small", request, None)

    def close_group(self) -> None:
        members, self.members = self.members, None
        if members:
            raise error(
                "example", f"The group has no room for {listing(map(show, members))}.", self.group_span
            )

    def left_over(self) -> RulesError | None:
        for queue, what in (
            (self.dice, "dice were never rolled"),
            (self.answers, "answers were never asked for"),
        ):
            if queue:
                items = (f"{x.question}: {show(x.value)}" if x.question else show(x.value) for x in queue)
                return error("example", f"These {what}: {listing(items)}.", queue[0].span)
        return None


def waiting_for(request: Roll | Draw | Decision) -> str:
    if isinstance(request, Roll):
        return f"roll {request.count}d{request.sides}"
    who = request.side.name if isinstance(request, Decision) else "draw"
    return f"{who}: {', '.join(sorted(map(show, request.options)))}"


def names_of(request: Decision | Draw) -> list[str]:
    """What an answer may call this question, the nearest name first."""
    if isinstance(request, Decision) and request.action:
        return [request.action.picks[len(request.args) - 1].name, request.action.name]
    return [*reversed(request.question.steps), request.question.asker]


def _asked(request: Decision | Draw) -> str:
    if isinstance(request, Draw):
        return "this draw"
    if request.action:
        return f"`{request.action.picks[len(request.args) - 1].name}` of `{request.action}`"
    prompt = "".join(map(in_words, request.prompt))
    return f'{request.side}\'s decision "{prompt}"' if prompt else f"{request.side}'s choice of action"


def _not_offered(answer: Value, request: Decision | Draw, span: Span | None) -> RulesError:
    hint = f"The options are {listing(map(show, request.options))}."
    return error(
        "example",
        f"{show(answer)} is not an option for {_asked(request)}.",
        span or request.question.span,
        hint,
    )


def run_example(code: Code, example: Routine, tracer: Tracer | None = None) -> RulesError | None:
    """Why it fails, or None if it passes."""
    script = Script()
    try:
        script.run(Machine(code, example, tracer, checks_invariants=True))
    except RulesError as failure:
        return failure
    return script.left_over()
