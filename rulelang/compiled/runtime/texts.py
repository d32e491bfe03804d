"""The printed forms of values. A word does not say whether it is a number or a truth, so the caller must."""

from __future__ import annotations

from rulelang.compiled.runtime.memory import G, gathered, pay, push, push_all, retagged
from rulelang.compiled.runtime.words import ATOM, COMPOUND, LIST, TAG, TEXT, is_whole, low, middle
from rulelang.values import Value


def push_shown(value: Value, is_truth: bool) -> None:
    """As `values.show`, a character at a time."""
    if is_whole(value):
        if is_truth:
            push_all("true" if value else "false")
        else:
            push_number(value)
    elif value < ATOM:
        push_number(low(value))
        push_all("/")
        push_number(middle(value))
    elif value < LIST:
        push_name(value)
    elif value & TAG == LIST:
        push_all("[")
        push_items(value, is_truth)
        push_all("]")
    elif value & TAG == COMPOUND:
        shape = value[0]
        for piece in shape.form:
            if is_whole(piece):
                push_shown(value[1 + piece], shape.truths[piece])
            else:
                push_all(piece)
    else:
        push_all(value)


def push_number(number: int) -> None:
    if number < 0:
        push_all("-")
        number = -number
    if number >= 10:
        push_number(number // 10)
    push(0x30 + number % 10)


def push_name(atom: Value) -> None:
    family = middle(atom)
    if atom is None:
        push_all("none")
    elif low(atom) - family.first < len(family.names):
        push_all(family.names[low(atom) - family.first])
    else:
        push_all(family.name)
        push_all("#")
        push_number(low(atom) + 1)


def push_items(items: Value, is_truth: bool) -> None:
    for place, item in enumerate(items):
        if place:
            push_all(", ")
        push_shown(item, is_truth)


def push_in_words(value: Value, is_truth: bool) -> None:
    bottom = G.stack
    if value & TAG != LIST:
        push_shown(value, is_truth)
        return
    push_items(value, is_truth)
    if G.stack == bottom:
        push_all("none")


def gathered_text(bottom: int) -> Value:
    return retagged(gathered(bottom), TEXT)


def shown(value: Value, is_truth: bool) -> Value:
    bottom = G.stack
    push_shown(value, is_truth)
    pay((bottom - G.stack) >> 6)
    return gathered_text(bottom)
