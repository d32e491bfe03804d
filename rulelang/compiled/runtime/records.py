"""The operations on records, results and clauses."""

from __future__ import annotations

from rulelang.compiled.runtime.comparing import equal
from rulelang.compiled.runtime.memory import retagged
from rulelang.compiled.runtime.words import COMPOUND, give_up, inline, low, store
from rulelang.values import Value


def place_of_field(value: Value, name: Value) -> int:
    for place, field in enumerate(value[0].fields):
        if equal(field, name):
            return 1 + place
    return int(give_up())


def field_named(value: Value, name: Value) -> Value:
    return value[place_of_field(value, name)]


def with_fields(old: Value, names: Value, values: Value) -> Value:
    new = [part for part in old]  # noqa: C416 (a copy, to be changed in place)
    for name, value in zip(names, values, strict=True):
        store(low(new) + 8 * place_of_field(old, name), value)
    return retagged(new, COMPOUND)


@inline
def is_case(value: Value, shape: Value) -> bool:
    return value is not None and value[0] == shape


def agree(setter: Value, old: Value, clause: Value, new: Value) -> Value:
    if setter is not None and not equal(old, new):
        give_up()
    return clause


def clause_name(clause: Value) -> Value:
    return None if clause is None else clause.name


def label_of(ending: Value) -> Value:
    return None if ending is None else ending[0]


def winner_of(ending: Value) -> Value:
    return None if ending is None else ending[1]
