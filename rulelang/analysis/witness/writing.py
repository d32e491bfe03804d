"""A witness as an `example`: one that the new version passes and the old one fails."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence

from rulelang.analysis.witness.story import Story
from rulelang.diagnostics import error
from rulelang.hexes import is_on_a_grid
from rulelang.interpreter import Finished
from rulelang.interpreter.requests import Decision, Draw, Roll
from rulelang.interpreter.script import waiting_for
from rulelang.play.saves import SavedEvent
from rulelang.program.declarations import Store
from rulelang.values import Thing, Value, show


def _quoted(text: str) -> str:
    for sign, escaped in (("\\", "\\\\"), ('"', '\\"'), ("{", "{{"), ("}", "}}")):
        text = text.replace(sign, escaped)
    return f'"{text}"'


def _queued(word: str, items: list[str]) -> Iterator[str]:
    lines = textwrap.wrap(
        ", ".join(item.replace(" ", "\0") for item in items),
        95,
        break_long_words=False,
        break_on_hyphens=False,
    )
    yield from (f"{word} {line.rstrip(',')}".replace("\0", " ") for line in lines)


def queued_lines(events: Sequence[SavedEvent]) -> list[str]:
    """The `dice` and `answer` lines that give these events."""
    dice = [str(face) for event in events for face in event.get("roll", ())]
    names = [event.get("draw") or event["choice"] for event in events if "roll" not in event]
    answers = ["pass" if name is None else _quoted(name) for name in names]
    return [*_queued("dice", dice), *_queued("answer", answers)]


def as_expression(value: Value) -> str:
    """A created thing has no name to write, so it is found in its kind's list."""
    if type(value) is tuple:
        return f"[{', '.join(map(as_expression, value))}]"
    if isinstance(value, Thing) and "#" in value.name:
        return f'[x for x in {value.kind} if "{{x}}" == "{value.name}"][0]'
    if isinstance(value, Thing) and not value.name.isidentifier() and not is_on_a_grid(value):
        return f"{value.kind}[{_quoted(value.name)}]"
    return _quoted(value) if isinstance(value, str) else show(value)


def _place(store: Store, key: Value) -> str:
    if store.kind:
        return f"{as_expression(key)}.{store.name}"
    keys = key if len(store.keys) > 1 else (key,)
    return f"{store.name}[{', '.join(as_expression(x) for x in keys)}]" if store.keys else store.name


def _expectation(story: Story, is_game: bool) -> Iterator[str]:
    parting, machine = story.parting, story.pair.machines[-1]
    request = machine.request
    if parting.cell and parting.side:
        if parting.cell[0].kind:  # Naming a hidden thing would itself count as seeing it.
            yield f"let thing = {as_expression(parting.cell[1])}"
            place = f"thing.{parting.cell[0].name}"
        else:
            place = _place(*parting.cell)
        yield f"expect {'not ' if parting.new == 'hidden' else ''}visible({parting.side}, {place})"
    elif parting.cell:
        yield from (f"let found = {_place(*parting.cell)}", f'expect "{{found}}" == {_quoted(parting.new)}')
    elif isinstance(request, Finished) and request.ending:
        yield f"expect outcome() == {_quoted(request.ending.label)}"
        yield f"expect winner() == {show(request.ending.winner)}"
    elif isinstance(request, Finished) and not is_game:
        yield f'expect "{{value}}" == {_quoted(show(request.value))}' if request.value is not None else "pass"
    elif isinstance(request, Roll | Draw | Decision) and is_game:
        yield f"expect waiting_for() == {_quoted(waiting_for(request))}"


def as_example(story: Story, call: str | None, title: str) -> str:
    """Raises RulesError if there is nothing for an example to expect of the new version."""
    if story.parting.sort == "failure" and story.parting.new != "goes on":
        raise error(
            "usage", "The new version fails in this case, so it makes no example.", None, "Use --save."
        )
    if story.parting.sort == "announcement":
        raise error("usage", "An example cannot test what is said, so this makes none.", None, "Use --save.")
    machine = story.pair.machines[-1]
    if call and not isinstance(machine.request, Finished):
        raise error("usage", "The versions part in the middle of a call, so this makes no example.")
    gives_value = (
        isinstance(machine.request, Finished)
        and machine.request.value is not None
        and not machine.request.ending
    )
    start = "play()" if call is None else f"let value = {call}" if gives_value else call
    body = [*queued_lines(story.events[1]), start, *_expectation(story, call is None)]
    return f"example {_quoted(title)}:\n" + "".join(f"  {line}\n" for line in body)
