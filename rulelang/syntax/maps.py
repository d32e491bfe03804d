"""Reads the grid of a `map`: a picture, a list of hexes, or a list of hexsides."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from rulelang.diagnostics import Span, listing, plural
from rulelang.hexes import DIRECTIONS, Parity, beside, number_of
from rulelang.syntax import nodes as n

# Is given a message, its place and a hint.
Complain = Callable[[str, Span, str], object]
_NUMBER = "[0-9]{4}"
NO_HEX = "-"


class Entry(NamedTuple):
    """What a map says of one hex or hexside."""

    # A hex's number, or a hexside's two, lower first, as in 3500/3501.
    place: str
    text: str
    span: Span
    # Whether it is only inside a rectangle, and so need not be on the map.
    is_implied: bool = False
    symbol: str = ""


def is_picture(node: n.Map) -> bool:
    return not node.rows[0].cells[0].text and len(node.rows) > 1


def has_hexsides(kind: n.Kind, field: str) -> bool:
    return any(f.name == field and any(x.word == "mutual" for x in f.traits) for f in kind.members)


def entries(node: n.Map, kind: n.Kind, complain: Complain) -> Iterator[Entry]:
    assert kind.stagger
    if is_picture(node) and not has_hexsides(kind, node.field):
        yield from _picture(node, complain)
        return
    for row in node.rows:
        if len(row.cells) != 2:
            hint = "A row of a list is | value | hexes |. A picture starts with an empty cell, then columns."
            complain(f"This row has {plural(len(row.cells), 'cell')}, not 2.", row.span, hint)
        elif has_hexsides(kind, node.field):
            text = row.cells[0].text if node.is_correction else "true"
            for item, span in _items(row.cells[1]):
                sides = _hexsides(
                    item.removesuffix("?"), span, "odd" if "odd" in kind.stagger else "even", complain
                )
                marked = f"{text}?" if item.endswith("?") else text
                yield from (Entry(side, marked, span) for side in sides)
        else:
            for item, span in _items(row.cells[1]):
                yield from _listed(item, row.cells[0].text, span, complain)


def _at(cell: n.Cell, offset: int) -> Span:
    return Span(cell.span.source, cell.span.line, cell.span.column + offset)


def _items(cell: n.Cell) -> Iterator[tuple[str, Span]]:
    return ((found[0].strip(), _at(cell, found.start())) for found in re.finditer("[^, ][^,]*", cell.text))


def _picture(node: n.Map, complain: Complain) -> Iterator[Entry]:
    heading, *rows = node.rows
    legend = dict(node.legend)
    groups = [cell.text.split() for cell in heading.cells[1:]]
    columns = [(word, cell) for cell in heading.cells[1:] for word in cell.text.split()]
    if not (
        _are_numbers(columns, "column", complain)
        and _are_numbers([(row.cells[0].text, row.cells[0]) for row in rows], "row", complain)
    ):
        return
    for row in rows:
        if len(row.cells) != len(heading.cells):
            message = (
                f"This row has {plural(len(row.cells), 'cell')}, but the first has {len(heading.cells)}."
            )
            complain(message, row.span, "Put a | wherever the first row has one.")
        for group, cell in zip(groups, row.cells[1:], strict=False):
            words = cell.text.split()
            if len(words) != len(group):
                message = (
                    f"This has {plural(len(words), 'entry', 'entries')} for {plural(len(group), 'column')}."
                )
                complain(message, cell.span, f"Give one for each of {listing(group)}: - if there is no hex.")
                # So that the hexes are not also reported wherever they are used.
                words += [word for word in words if word != NO_HEX][-1:] * len(group)
            span = cell.span
            for column, word in zip(group, words, strict=False):
                symbol = word.removesuffix("?")
                if symbol != NO_HEX:
                    text = legend.get(symbol, symbol) + word[len(symbol) :]
                    yield Entry(number_of(int(column), int(row.cells[0].text)), text, span, False, symbol)


def _are_numbers(labels: Collection[tuple[str, n.Cell]], what: str, complain: Complain) -> bool:
    seen = set()
    for word, cell in labels:
        if not re.fullmatch("[0-9]{1,2}", word):
            complain(f"`{word}` is not the number of a {what}.", cell.span, "Give two digits, as in 07.")
            return False
        if int(word) in seen:
            complain(f"This picture has {what} {word} twice.", cell.span, "Check the numbering.")
            return False
        seen.add(int(word))
    return True


def _listed(item: str, text: str, span: Span, complain: Complain) -> Iterator[Entry]:
    if item.endswith("?") and not text.endswith("?"):
        text += "?"
    item = item.removesuffix("?")
    if corners := re.fullmatch(rf"({_NUMBER}) ?\.\. ?({_NUMBER})", item):
        (left, right), (top, bottom) = (
            sorted(int(corner[start : start + 2]) for corner in corners.groups()) for start in (0, 2)
        )
        for column in range(left, right + 1):
            yield from (Entry(number_of(column, row), text, span, True) for row in range(top, bottom + 1))
    elif re.fullmatch(_NUMBER, item) or item.isidentifier():
        yield Entry(item, text, span)
    else:
        hint = "Give hexes with commas between, as 0101 or as the corners of a rectangle, 0101..0304."
        complain(f"`{item}` is not a hex.", span, hint)


def _hexsides(item: str, span: Span, low: Parity, complain: Complain) -> Iterator[str]:
    first, _, rest = (part.strip() for part in item.partition("/"))
    if re.fullmatch(_NUMBER, first) and rest and all(word in DIRECTIONS for word in rest.upper().split()):
        pairs = [(first, beside(first, word, low)) for word in rest.upper().split()]
    elif re.fullmatch(r"\w+( ?- ?\w+)+|\w+ ?/ ?\w+", item):
        pairs = list(pairwise(re.findall(r"\w+", item)))
    else:
        hint = f"Write 0101/0102, or 0101/ and any of {' '.join(DIRECTIONS)}, or a route, 0101-0102-0103."
        complain(f"`{item}` is not a hexside.", span, hint)
        return
    for a, b in pairs:
        around = [beside(a, way, low) for way in DIRECTIONS] if re.fullmatch(_NUMBER, a) else []
        if around and re.fullmatch(_NUMBER, b) and b not in around:
            near = listing(number for number in around if "-" not in number)
            complain(f"{a} does not touch {b}.", span, f"With {low} columns low, it touches {near}.")
        else:
            yield f"{min(a, b)}/{max(a, b)}"
