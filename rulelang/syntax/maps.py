"""Reads the grid of a `map`: a picture, a list of hexes, or a list of hexsides."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from rulelang.diagnostics import Span, listing, plural
from rulelang.numbering import Numbering, Stagger, is_label
from rulelang.syntax import nodes as n
from rulelang.syntax.lexer import is_id

# Is given a message, its place and a hint.
Complain = Callable[[str, Span, str], object]
NO_HEX = "-"
LEAVE_IT_OUT = "Leave that side out, since nothing can cross it."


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


def shaping(kind: n.Kind, nodes: Iterable[n.Node]) -> list[n.Map]:
    """The first picture, with any others of the same field. They give the map its shape."""
    pictures = [x for x in nodes if isinstance(x, n.Map) and x.kind == kind.name and is_picture(x)]
    return [x for x in pictures if x.field == pictures[0].field and not has_hexsides(kind, x.field)]


def numbering_of(kind: n.Kind, nodes: Iterable[n.Node]) -> Numbering:
    pictures = shaping(kind, nodes)
    columns = (word for node in pictures for cell in node.rows[0].cells for word in cell.text.split())
    rows = (row.cells[0].text for node in pictures for row in node.rows[1:])
    return Numbering(Stagger.of(kind.stagger), columns, rows)


def side_between(a: str, b: str) -> str:
    return f"{min(a, b)}/{max(a, b)}"


def entries(node: n.Map, kind: n.Kind, numbering: Numbering, complain: Complain) -> Iterator[Entry]:
    if is_picture(node) and not has_hexsides(kind, node.field):
        yield from _picture(node, numbering, complain)
        return
    for row in node.rows:
        if len(row.cells) != 2:
            hint = "A row of a list is | value | hexes |. A picture starts with an empty cell, then columns."
            complain(f"This row has {plural(len(row.cells), 'cell')}, not 2.", row.span, hint)
        elif has_hexsides(kind, node.field):
            text = row.cells[0].text if node.is_correction else "true"
            for item, span in _items(row.cells[1]):
                sides = hexsides(item.removesuffix("?"), span, numbering, complain)
                marked = f"{text}?" if item.endswith("?") else text
                yield from (Entry(side, marked, span) for side in sides)
        else:
            for item, span in _items(row.cells[1]):
                yield from listed(item, row.cells[0].text, span, numbering, complain)


def _at(cell: n.Cell, offset: int) -> Span:
    return Span(cell.span.source, cell.span.line, cell.span.column + offset)


def _items(cell: n.Cell) -> Iterator[tuple[str, Span]]:
    return ((found[0].strip(), _at(cell, found.start())) for found in re.finditer("[^, ][^,]*", cell.text))


def _picture(node: n.Map, numbering: Numbering, complain: Complain) -> Iterator[Entry]:
    heading, *rows = node.rows
    legend = dict(node.legend)
    groups = [cell.text.split() for cell in heading.cells[1:]]
    columns = [(word, cell) for cell in heading.cells[1:] for word in cell.text.split()]
    sides = [(row.cells[0].text, row.cells[0]) for row in rows]
    if not (_are_labels(columns, "column", complain) and _are_labels(sides, "row", complain)):
        return
    if numbering.columns.is_lettered and numbering.rows.is_lettered:
        complain("Both the columns and the rows have letters.", heading.span, "Number one of the two.")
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
                    yield Entry(numbering.name(column, row.cells[0].text), text, span, False, symbol)


def _are_labels(labels: Collection[tuple[str, n.Cell]], what: str, complain: Complain) -> bool:
    seen: set[str] = set()
    forms = set()
    for word, cell in labels:
        forms.add((word[:1].isalpha(), word[-1:].isdigit()))
        if not is_label(word) or len(forms) > 1:
            hint = (
                "Label them all alike: as 07, as the capital letter B, or with a map sheet's letter, as A07."
            )
            complain(f"`{word}` is not the number of a {what}.", cell.span, hint)
            return False
        if (plain := re.sub("(?<![0-9])0+", "", word)) in seen:
            complain(f"This picture has {what} {word} twice.", cell.span, "Check the numbering.")
            return False
        seen.add(plain)
    return True


def listed(item: str, text: str, span: Span, numbering: Numbering, complain: Complain) -> Iterator[Entry]:
    if item.endswith("?") and not text.endswith("?"):
        text += "?"
    item = item.removesuffix("?")
    first, dots, last = (part.strip() for part in item.partition(".."))
    if dots and (names := numbering.rectangle(first, last)):
        yield from (Entry(name, text, span, True) for name in names)
    elif not dots and is_id(item) and (item.isalnum() or not re.fullmatch("[-0-9/ ]+", item)):
        yield Entry(item, text, span)
    else:
        hint = "Give hexes with commas between, as 0101 or as the corners of a rectangle, 0101..0304."
        complain(f"`{item}` is not a hex.", span, hint)


def hexsides(item: str, span: Span, numbering: Numbering, complain: Complain) -> Iterator[str]:
    first, _, rest = (part.strip() for part in item.partition("/"))
    ways, sides = rest.upper().split(), numbering.stagger.sides
    if numbering.place_of(first) and ways and all(way in sides for way in ways):
        around = numbering.around(first)
        for way in (way for way in ways if way not in around):
            complain(beyond_the_edge(first, way), span, LEAVE_IT_OUT)
        pairs = [(first, around[way]) for way in ways if way in around]
    elif re.fullmatch(r"\w+( ?- ?\w+)+|\w+ ?/ ?\w+", item):
        pairs = list(pairwise(re.findall(r"\w+", item)))
    else:
        hint = f"Write 0101/0102, or 0101/ and any of {' '.join(sides)}, or a route, 0101-0102-0103."
        complain(f"`{item}` is not a hexside.", span, hint)
        return
    for a, b in pairs:
        near = numbering.around(a).values()
        if near and b not in near and numbering.place_of(b):
            complain(
                f"{a} does not touch {b}.", span, f"With {numbering.stagger}, it touches {listing(near)}."
            )
        else:
            yield side_between(a, b)


def beyond_the_edge(hex: str, side: str) -> str:
    return f"The {side} side of {hex} is the edge of the map: there is no hex beyond it."
