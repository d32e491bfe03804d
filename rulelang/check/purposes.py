"""Checks the procedures that are `for placing` or `for removing` a piece, or `for resolving` an action."""

from __future__ import annotations

from collections.abc import MutableMapping
from typing import TypeVar

from rulelang.check.context import Context
from rulelang.program import types as t
from rulelang.program.declarations import Action, Routine
from rulelang.program.layout import place_field
from rulelang.syntax import nodes as n

K = TypeVar("K", t.Kind, Action)
_FORMS = {
    "placing": "procedure NAME(piece: KIND, place: KIND) for placing:",
    "removing": "procedure NAME(piece: KIND) for removing:",
    "resolving": "procedure NAME(side: Side, ...) for resolving ACTION:",
}


def check_purpose(context: Context, routine: Routine, node: n.Procedure) -> None:
    program, (word, *subject) = context.program, node.purpose
    context.used.add(node.name)
    types = [t.widened(param.type) for param in routine.params]
    if word not in _FORMS:
        hint = "A procedure can be `for placing`, `for removing` or `for resolving ACTION`."
        context.no_such(word, f"A procedure cannot be `for {word}`.", node.span, _FORMS, hint)
    elif t.UNKNOWN in types:
        pass  # That has been reported.
    elif word == "resolving" and subject and node.sort == "procedure":
        _resolving(context, routine, subject[0], types)
    elif (
        word == "resolving" or subject or node.sort != "procedure" or not _fits_a_piece(context, word, types)
    ):
        hint = f"Write `{_FORMS[word]}`."
        hint += "" if word == "resolving" else " The piece's kind needs a field `at`, for its place."
        context.fail("type", f"This is not the heading of a procedure for {word}.", node.span, hint)
    elif isinstance(kind := types[0], t.Kind):
        _declare(context, program.placing if word == "placing" else program.removing, kind, routine, word)


def _fits_a_piece(context: Context, word: str, types: list[t.Type]) -> bool:
    if not types or not isinstance(kind := types[0], t.Kind):
        return False
    if word == "removing":
        return len(types) == 1
    place = place_field(context.program, kind)
    return bool(place and place.type and len(types) == 2 and t.fits(t.required(place.type), types[1]))


def _resolving(context: Context, routine: Routine, name: str, types: list[t.Type]) -> None:
    action, span = context.symbols.get(name), routine.span
    if not isinstance(action, Action):
        context.no_such(name, f"There is no action called `{name}`.", span, context.routine_names(["action"]))
        return
    given = action.routine.params
    if len(types) > len(given) or not all(t.fits(x.type, y) for x, y in zip(given, types, strict=False)):
        hint = f"It is given these, or the first few: {', '.join(f'{x.name}: {x.type}' for x in given)}."
        context.fail("type", f"These are not the parameters of `{name}`.", span, hint)
    else:
        _declare(context, context.program.resolving, action, routine, "resolving")


def _declare(
    context: Context, declared: MutableMapping[K, Routine], subject: K, routine: Routine, word: str
) -> None:
    if (first := declared.setdefault(subject, routine)) is not routine:
        message = f"`{first.name}` is already for {word} `{subject.name}`."
        context.fail("duplicate-name", message, routine.span, "Change that one with `replace`.")
