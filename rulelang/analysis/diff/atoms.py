"""Checked code as a flat list that says what it means and nothing of how it was typed.

The checker has already resolved every name, so an atom is a plain value, a local, or the very
object that a name stands for. Two lists mean the same if they are equal once locals are numbered
and each object is replaced by a token that it shares with its counterpart in the other version.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from rulelang.analysis.diff.noticed import Noticed
from rulelang.citations import Origin
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Function, Routine, Store
from rulelang.program.operations import Op
from rulelang.values import Compound

Atoms = list[Any]
_PLAIN = {str, int, Fraction, frozenset, ir.Local, t.Whole, t.Basic}


class Flattener:
    """`named` has the ids of the objects that are declarations, or parts of one, in their own right."""

    def __init__(self, named: set[int], noticed: Noticed, with_words: bool) -> None:
        self.named, self.noticed, self.with_words = named, noticed, with_words

    def __call__(self, *values: Any) -> Atoms:
        atoms: Atoms = []
        pending = list(reversed(values))
        while pending:
            value = pending.pop()
            if type(value) in _PLAIN or id(value) in self.named:
                atoms.append(value)
            else:
                pending += reversed(self.node(value) if isinstance(value, ir.Node) else _opened(value))
        return atoms

    def node(self, node: ir.Node) -> Sequence[Any]:
        if isinstance(node, ir.Cited):
            return node.body
        if isinstance(node, ir.Set) and node.local.has_stated_range:
            return "Set", node.local, node.local.type, node.value, "."
        if isinstance(node, ir.Call) and node.function.sort == "part" and not node.args:
            return ["default"]  # It is compared where it is declared.
        if isinstance(node, ir.Apply | ir.Do):
            match node:
                case ir.Apply(op=Op.PRESENT | Op.BOUNDED, args=(value, _)):  # These follow from declarations.
                    return [value]
                case ir.Apply(op=Op.PLACED | Op.ALL_PLACED, args=(value,)):
                    return [value]
                case ir.Apply(op=Op.SURELY, args=(value, _)):
                    return "surely", value
                case ir.Apply(op=Op.UNEXPECTED):
                    return ["unexpected"]
                case ir.Apply(op=Op.CONSTRUCT, args=(ir.Const(value=shape), *args)):
                    return "construct", shape, _by_field(shape.fields, args)
                case ir.Apply(op=Op.FIELD, args=(value, ir.Const(value=name))) if getattr(
                    value.type, "is_record", False
                ):
                    record: Any = value.type
                    return "field", value, [f for f in record.cases[record.name].fields if f.name == name]
                case ir.Do() if not self.with_words and self.noticed.says_only_words(node):
                    return ()
                case ir.Apply(op=Op.WORDING, args=pieces) if not self.with_words:
                    return [piece for piece in pieces if not self.noticed.is_only_words(piece)]
        sort: Any = type(node)
        return sort.__name__, *[getattr(node, name) for name in _meaningful(sort)], "."


@cache
def _meaningful(sort: Any) -> list[str]:
    return [name for name in sort.__struct_fields__ if name not in ("span", "type", "question", "origin")]


def _opened(value: Any) -> Sequence[Any]:
    if value is None or isinstance(value, bool):
        return [f"<{value}>"]
    if isinstance(value, Compound):
        return value.shape, _by_field(value.shape.fields, value.parts)
    if isinstance(value, tuple | list):
        return "(", *value, ")"
    if isinstance(value, Function | Routine):  # A default, or what `previous` calls.
        return [value.body]
    if isinstance(value, t.ListOf | t.Maybe):
        return ("ListOf", value.item) if isinstance(value, t.ListOf) else ("Maybe", value.inner)
    if isinstance(value, Store):  # The machine's own, such as fired(trigger).
        return [value.name.partition("(")[0]]
    return () if isinstance(value, Origin) else [value.name]


def _by_field(names: Iterable[str], values: Iterable[Any]) -> list[Any]:
    return [value for _, value in sorted(zip(names, values, strict=True), key=lambda pair: pair[0])]


def key(
    atoms: Atoms, token: Callable[[object], Hashable], lets: Mapping[ir.Local, Hashable] | None = None
) -> tuple[Hashable, ...]:
    """`lets` names the locals that live on outside these atoms. The rest are numbered as they come."""
    numbers: dict[ir.Local, Hashable] = dict(lets or {})
    first = len(numbers)

    def plain(atom: Any) -> Hashable:
        if isinstance(atom, str | int | Fraction | t.Whole | t.Basic):
            return atom
        if isinstance(atom, ir.Local):
            is_parameter = atom.position is not None
            return (
                ("parameter", atom.position)
                if is_parameter
                else numbers.setdefault(atom, ("local", len(numbers) - first))
            )
        return frozenset(map(token, atom)) if isinstance(atom, frozenset) else token(atom)

    return tuple(map(plain, atoms))
