"""The values of the language, and their printed form.

Int is `int`, Number is `int` or `Fraction`, Bool is `bool`, Text is `str`, none is `None` and a
list is a plain tuple. The rest are below. All are immutable and hashable, so a position can be
copied and compared without looking inside them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from rulelang import limits

# Books are type-checked before they run, so Python's checker has nothing to add here.
Value: TypeAlias = Any
Number = int | Fraction
Items: TypeAlias = tuple[Value, ...]


class Member:
    """A side, a member of an enum, or a table's column. There is one object for each."""

    __slots__ = ("index", "name")

    def __init__(self, name: str, index: int) -> None:
        self.name = name
        self.index = index

    def __lt__(self, other: Member) -> bool:
        return self.index < other.index

    def __le__(self, other: Member) -> bool:
        return self.index <= other.index

    def __repr__(self) -> str:
        return self.name


class Thing:
    """One of a kind. It is only an identity: its fields are in the position, at `index`."""

    __slots__ = ("index", "kind", "name")

    def __init__(self, kind: str, name: str, index: int) -> None:
        self.kind = kind
        self.name = name
        self.index = index

    def __repr__(self) -> str:
        return self.name


class Shape:
    """One case of a result, or a record."""

    __slots__ = ("fields", "form", "index", "name")

    def __init__(
        self, name: str, fields: tuple[str, ...], form: tuple[str | int, ...] | None, index: int = 0
    ) -> None:
        self.name = name
        self.index = index
        self.fields = fields
        # Literal text and field positions; None to print like a call.
        self.form = form


class Compound(NamedTuple):
    """A value of a result or record."""

    shape: Shape
    parts: tuple[Value, ...]

    def __repr__(self) -> str:
        return show(self)


def show(value: Value, name: Callable[[Thing], str] = repr) -> str:
    """The printed form of a value. `name` says what to call each thing inside it."""
    if value is None:
        return "none"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Thing):
        return name(value)
    if isinstance(value, Compound):
        shape, parts = value.shape, each_shown(value.parts, lambda part: show(part, name))
        if shape.form is not None:
            return "".join(piece if isinstance(piece, str) else parts[piece] for piece in shape.form)
        fields = ", ".join(f"{field} = {part}" for field, part in zip(shape.fields, parts, strict=True))
        return f"{shape.name}({fields})" if fields else shape.name
    if isinstance(value, tuple):
        return f"[{', '.join(each_shown(value, lambda item: show(item, name)))}]"
    return str(value)


def each_shown(values: tuple[Value, ...], printed: Callable[[Value], str]) -> list[str]:
    """Lists can share their parts, so a small value can have a vast printed form. That is cut short."""
    parts, room = [], limits.LIST_LENGTH
    for value in values:
        parts.append(printed(value) if room >= 0 else "...")
        room -= len(parts[-1])
    return parts


def in_words(value: Value, name: Callable[[Thing], str] = repr) -> str:
    """As `show`, for a sentence, where a list has no brackets."""
    return show(value, name)[1:-1] or "none" if type(value) is tuple else show(value, name)


def signed(number: int | Fraction) -> str:
    return str(number) if number < 0 else f"+{number}"


def unique(items: Iterable[Value]) -> Items:
    return tuple(dict.fromkeys(items))


def things_in(value: Value) -> Iterator[Thing]:
    if isinstance(value, Thing):
        yield value
    elif isinstance(value, tuple):
        for item in value.parts if isinstance(value, Compound) else value:
            yield from things_in(item)
