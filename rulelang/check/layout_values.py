"""Reads the names and values in a position. Unlike a roster's, they may hold things made in play."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from rulelang import limits
from rulelang.check.cells import CellReader, Unreadable
from rulelang.check.context import Context
from rulelang.diagnostics import RulesError, error, suggest_or_list
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.spelling import folded
from rulelang.syntax.positions import items_in
from rulelang.values import Compound, Thing, Value

T = TypeVar("T")
# Gives those of some values that have this name in print.
Finder = Callable[[str, Iterable[Value]], list[Value]]
_NUMBERED = re.compile(r"(\w+) ?([#?]) ?([1-9][0-9]{0,8})")
_CALL = re.compile(r"(\w+)(?: ?\((.*)\))?")
_NAMED = re.compile(r"(\w+) ?= ?(.+)")
_DEEPEST = 100


class Lacking(RulesError):
    """A position names something that this version of the book does not have."""


def lacking(message: str, hint: str | None) -> Lacking:
    return Lacking(*error("position", message, None, hint).diagnostics)


class ValueReader:
    """Its methods raise RulesError, with no place."""

    def __init__(self, program: Program, finder: Finder | None, handles: Mapping[Thing, str]) -> None:
        self.program, self.finder = program, finder
        self.handles = {folded(handle): thing for thing, handle in handles.items()}
        self._cells = CellReader(Context(program))

    def named(self, text: str, known: Mapping[str, T], what: str, prefix: str = "") -> T:
        """One of the book's declarations or fields, by its name or its words."""
        words = self.program.words
        found = [name for name in known if name == text] or [
            name for name in known if folded(text) in (folded(name), folded(words.name(prefix + name)))
        ]
        if len(found) > 1:
            raise error(
                "position", f"`{text}` could be several things.", None, f"Write {' or '.join(found)}."
            )
        if not found:
            raise lacking(f"There is no {what} called `{text}`.", suggest_or_list(text, known))
        return known[found[0]]

    def kind_of(self, text: str, sign: str) -> t.Kind | None:
        """That of a name such as Unit#3, or of a handle such as Unit?3."""
        found = _NUMBERED.fullmatch(text)
        return self.named(found[1], self.program.kinds, "kind") if found and found[2] == sign else None

    def thing(self, text: str, kinds: Sequence[t.Kind], what: str = "piece") -> Thing:
        thing = self.handles.get(folded(text)) or self.program.symbols.get(text)
        if not thing and (kind := self.kind_of(text, "#")):
            number = int(text.partition("#")[2])
            if number > limits.THINGS or kind is self.program.map:
                raise error(
                    "position",
                    f"There can be no `{text}`.",
                    None,
                    "Number new pieces from the roster's last.",
                )
            if number <= kind.roster_size:
                hint = f"The first number after the roster's is {kind}#{kind.roster_size + 1}."
                raise error("position", f"`{text}` cannot be a new piece.", None, hint)
            thing = kind.thing(number - 1)
        if isinstance(thing, Thing) and any(thing.kind == kind.name for kind in kinds):
            return thing
        things = [thing for kind in kinds for thing in kind.things[: kind.roster_size]]
        found: Thing = self._one_of(text, things, what)
        return found

    def _one_of(self, text: str, values: Sequence[Value], what: str) -> Value:
        found = [x for x in values if folded(x.name) == folded(text)]
        found = found or (self.finder(text, values) if self.finder else [])
        if len(found) > 1:
            hint = f"Write one of these: {', '.join(x.name for x in found)}."
            raise error("position", f"Several things are called `{text}`.", None, hint)
        if not found:
            raise lacking(
                f"There is no {what} called `{text}`.", suggest_or_list(text, (x.name for x in values))
            )
        return found[0]

    def value(self, text: str, type: t.Type, depth: int = 0) -> Value:
        if depth > _DEEPEST:
            raise error("limit", f"This is nested more than {_DEEPEST} deep.")
        match type:
            case t.Maybe(inner):
                return None if text.casefold() in ("none", "-") else self.value(text, inner, depth)
            case t.ListOf(item):
                inside = text[1:-1] if text[:1] + text[-1:] == "[]" and len(items_in(text)) == 1 else text
                items = [] if inside is text and text.casefold() in ("none", "-") else items_in(inside)
                return tuple(self.value(x, item, depth + 1) for x in items)
            case t.Kind():
                return self.thing(_unquoted(text), [type], self.program.words.name(type.name))
            case t.Enum(members=members):
                name = _unquoted(text)
                return members.get(name) or self._one_of(
                    name, [*members.values()], self.program.words.name(type.name)
                )
            case t.Variants(cases=cases) if (call := _CALL.fullmatch(text)) and call[1] in cases:
                fields = {field.name: field.type for field in cases[call[1]].fields}
                given = arguments_in(call[2] or "", list(fields))
                if given.keys() == fields.keys():
                    parts = (self.value(given[name], type, depth + 1) for name, type in fields.items())
                    return Compound(cases[call[1]].shape, tuple(parts))
            case t.TEXT:
                return _unquoted(text)
        try:
            return self._cells.read(text, type)
        except Unreadable as problem:
            raise error("position", problem.message, None, problem.hint) from None


def call_in(text: str) -> tuple[str, str]:
    """The name in `march(horse)`, and what its brackets hold."""
    call = _CALL.fullmatch(text)
    return (call[1], call[2] or "") if call else (text, "")


def arguments_in(text: str, names: Sequence[str]) -> dict[str, str]:
    """Those without a name of their own take these, in order."""
    given = {}
    for index, item in enumerate(items_in(text)):
        named = _NAMED.fullmatch(item)
        given[named[1] if named else names[index] if index < len(names) else item] = (
            named[2] if named else item
        )
    return given


def _unquoted(text: str) -> str:
    if text.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(text))
    return text
