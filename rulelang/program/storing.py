"""A program as bytes, for the cache.

Functions name functions, and hexes their neighbours, in chains far longer than pickle could follow
without overflowing the stack. So each such object is first written empty, and filled in afterwards.
"""

from __future__ import annotations

import io
import pickle
from typing import Any

from attrs import evolve, fields

from rulelang.areas import Area
from rulelang.hexes import Hex
from rulelang.program import types as t
from rulelang.program.declarations import Action, Function, Program, Routine, Store
from rulelang.syntax import nodes as n
from rulelang.values import Thing

_LINKED: dict[type, tuple[str, ...]] = {
    **{
        sort: tuple(field.name for field in fields(sort))
        for sort in (Function, Routine, Action, Store, t.Kind, t.Variants)
    },
    Hex: Thing.__slots__ + Hex.__slots__,
    Area: Thing.__slots__ + Area.__slots__,
}


def abridged(program: Program) -> Program:
    """With all that a question needs, at a third of the size. It has no examples, and
    no syntax but that of its constants, kinds and tables."""
    book = program.book
    kept: list[n.Cited] = [node for node in book.declarations if isinstance(node, n.Const | n.Kind | n.Table)]
    return evolve(
        program,
        book=evolve(book, files=[], prose={}, remarks=[], wordings=[], declarations=kept),
        routines=[routine for routine in program.routines if routine.sort != "example"],
        examples=[],
        declared=[],
        forms={},
        clause_origins={},
    )


def to_bytes(program: Program) -> bytes:
    unfilled: list[object] = []

    def empty(part: object) -> Any:
        unfilled.append(part)
        return object.__new__, (type(part),)

    pickler = pickle.Pickler(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = dict.fromkeys(_LINKED, empty)
    pickler.dump(program)
    while unfilled:
        parts, unfilled[:] = list(unfilled), []
        pickler.dump([(part, [getattr(part, name) for name in _LINKED[type(part)]]) for part in parts])
    pickler.dump(None)
    return file.getvalue()


def from_bytes(data: bytes) -> Program:
    unpickler = pickle.Unpickler(io.BytesIO(data))
    program: Program = unpickler.load()
    while parts := unpickler.load():
        for part, values in parts:
            for name, value in zip(_LINKED[type(part)], values, strict=True):
                setattr(part, name, value)
    return program
