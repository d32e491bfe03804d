"""The words for each thing that can happen in a game."""

from __future__ import annotations

from collections.abc import Iterable

from rulelang.interpreter.trace import events as e
from rulelang.interpreter.trace.events import Event, Shown
from rulelang.values import Member, signed

_AMOUNTS = {
    "*": "*{}",
    "=": "= {}",
    "/down": "/{} round down",
    "/up": "/{} round up",
    "least": "at least {}",
    "most": "at most {}",
}


def words_for(event: Event, side: Member | None = None) -> str:
    """As a side is told it, which it must not be kept from. Without a side, the whole truth."""
    match event:
        case e.Changed(store, key, old, new, during):
            lasting = f" during {during[0]} {during[1].name}" if during else ""
            return f"{store.cell_name(_told(key, side))} {_told(old, side)} -> {_told(new, side)}{lasting}"
        case e.Began():
            return _beginning(event, side)
        case e.Totalled(function, start, total, is_sum):
            was = f" (from {_told(start, side)})" if start.value != total.value else ""
            return f"{function.name} = {signed(total.value) if is_sum else _told(total, side) + was}"
        case e.Applied():
            return _clause(event, side)
        case e.Rolled():
            return _roll(event)
        case e.Drew(_, result):
            return f"draw = {_told(result, side)}"
        case e.Chose(_, chooser, prompt, answer):
            return f"{chooser}: {_joined(prompt, side)} -> {_told(answer, side)}"
        case e.Passed(chooser):
            return f"{chooser} passes"
        case e.LookedUp(chart, cell, result):
            return f"{chart.name}[{cell.place}] = {_told(result, side)}"
        case e.Said(pieces):
            return _joined(pieces, side)
        case e.Created(thing, model, fields):
            copied = f", a copy of {_told(model, side)}" if model else ""
            values = ", ".join(f"{store.name} = {_told(value, side)}" for store, value in fields.items())
            return f"new {_told(thing, side)}{copied}" + (f": {values}" if values else "")
        case e.Deleted(thing):
            return f"{_told(thing, side)} is removed"
        case e.ReliedOn():
            return event.origin.subject
        case e.Ended(ending):
            return ending.label + (f" ({ending.winner} wins)" if ending.winner else " (no winner)")
    raise AssertionError(event)


def remarks_on(event: Event) -> list[str]:
    """For the brackets after its words."""
    match event:
        case e.Applied(clause) if clause.overrides:
            return [f"overrides {', '.join(clause.overrides)}"]
        case e.LookedUp(_, cell) if cell.origin.is_doubtful:
            return ["doubtful cell"]
    return []


def _told(value: Shown, side: Member | None) -> str:
    text = value.to(side)
    return "?" if text is None else text


def _joined(values: Iterable[Shown], side: Member | None, between: str = "") -> str:
    return between.join([_told(value, side) for value in values])


def _beginning(event: e.Began, side: Member | None) -> str:
    routine, args = event.routine, event.args
    if routine.sort == "trigger":
        return f"trigger {routine.name}"
    name = f"event {routine.name}" if routine.sort == "event" else routine.name
    if routine.sort == "action":
        name, args = f"{_told(args[0], side)}: {name}", args[1:]
    return f"{name}({_joined(args, side, ', ')})" if args else name


def _clause(event: e.Applied, side: Member | None) -> str:
    clause, amount = event.clause, event.amount
    if amount is None:
        return f"{clause.host}.{clause.name} {'forbids it' if clause.operator == 'forbid' else 'applies'}"
    if clause.operator in ("+", "-"):
        return f"{signed(amount.value if clause.operator == '+' else -amount.value)} {clause.name}"
    return f"{_AMOUNTS[clause.operator].format(_told(amount, side))} {clause.name}"


def _roll(event: e.Rolled) -> str:
    dice, result = f"{event.count if event.count > 1 else ''}d{event.sides}", event.result
    if isinstance(result.value, tuple):
        return f"pool({len(result.value)}, {dice}) = {result}"
    return f"{dice} = {result}" + (f" ({' + '.join(map(str, event.faces))})" if event.count > 1 else "")
