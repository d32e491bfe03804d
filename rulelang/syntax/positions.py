"""Splits the text of a position into its lines and grids. docs/positions.md describes the format."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from rulelang import limits
from rulelang.diagnostics import Span, error
from rulelang.syntax.builder import RULER, split_row
from rulelang.syntax.lexer import plain_cell

FORMAT = 1
# Stands for a value that the position does not give.
UNTOLD = "?"
_LINE = re.compile(r"([^:=]+?) ?([:=]) ?(.*)")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?| #|[^ ",()\[\]]+|.')


class Line(NamedTuple):
    """Such as `turn: 3`, or `alarm = yes`."""

    name: str
    sign: str
    value: str
    span: Span


class Row(NamedTuple):
    """One piece of a grid, with each cell that is not empty under its heading."""

    piece: str
    cells: list[tuple[str, str]]
    span: Span


def entries_of(text: str, start: Span) -> Iterator[Line | Row]:
    """`start` is where the text begins. Raises RulesError."""
    if text.count("\n") > limits.POSITION_LINES:
        message = f"This position has more than {limits.POSITION_LINES:,} lines."
        raise error("limit", message, start, "Give only what differs from the rosters.")
    headings: list[str] | None = None
    for number, typed in enumerate(text.split("\n"), start.line):
        span, line = Span(start.source, number, len(typed) - len(typed.lstrip()) + 1), plain_cell(typed)
        if not line.startswith("|"):
            headings = headings if line.startswith("#") else None
            if line := "".join(takewhile(" #".__ne__, _TOKEN.findall(f" {line}"))).strip():
                yield line_of(line, span)
        elif not RULER.fullmatch(line):
            cells = [cell.strip() for cell in split_row(line)[0]]
            if headings is None:
                headings = _headings(cells, span)
            else:
                yield _row(headings, cells, span)


def line_of(text: str, span: Span) -> Line:
    """Raises RulesError."""
    if not (found := _LINE.fullmatch(text)) or not found[3]:
        hint = "Write a line such as `turn: 3` or `PIECE = PLACE`, or a grid whose rows start with `|`."
        raise error("position", "This is not a line of a position.", span, hint)
    return Line(found[1], found[2], found[3], span)


def _headings(cells: list[str], span: Span) -> list[str]:
    if len(set(cells)) < len(cells) or not all(cells[1:]):
        hint = "A grid's first row has `piece`, then `at`, then any other fields."
        raise error("position", "Each column needs a heading of its own.", span, hint)
    return cells


def _row(headings: list[str], cells: list[str], span: Span) -> Row:
    if len(cells) != len(headings):
        message = f"This row has {len(cells)} cells, but the headings have {len(headings)}."
        hint = "Look for a missing or extra `|`. Between two grids, leave an empty line."
        raise error("position", message, span, hint)
    return Row(cells[0], [pair for pair in zip(headings[1:], cells[1:], strict=True) if pair[1]], span)


def items_in(text: str) -> list[str]:
    """What stands between the commas that are outside all brackets and quotes."""
    items, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if token == "," and not depth:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items if item.strip()]
