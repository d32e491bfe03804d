"""Amendments to the cells of rosters, and what those of tables share with them."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from fractions import Fraction

from msgspec.structs import replace

from rulelang.amend.book import SetCell
from rulelang.amend.draft import Draft, Slot
from rulelang.diagnostics import error
from rulelang.numerals import plain_fractions, unbracketed
from rulelang.syntax import nodes as n
from rulelang.syntax.lexer import plain_cell
from rulelang.syntax.unparse import unparse

_OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
}


def as_cell(value: n.Expr) -> str:
    """A value of `set`, as it would be typed in a grid."""
    match value:
        case n.Template():
            return plain_cell(unparse(value)[1:-1])
        case n.List(items):
            return ", ".join(map(as_cell, items))
        case n.Attribute(n.Name(), member):
            return member
        case n.Arithmetic(operands, signs):
            total, *rest = numbers = [_number(as_cell(operand)) for operand in operands]
            if None not in numbers and all(x or sign in "+-*" for sign, x in zip(signs, rest, strict=True)):
                for sign, number in zip(signs, rest, strict=True):
                    total = _OPERATORS[sign](total, number)
                return str(total)
    return unparse(value)


def set_cell(value: n.Expr) -> SetCell:
    for text in n.walk(value):
        if isinstance(text, n.Template) and not all(isinstance(part, str) for part in text.parts):
            hint = "Write the words out. For the sign itself, type it twice."
            raise error("amendment", "Braces are not filled in for a roster, table or map.", text.span, hint)
    return SetCell(as_cell(value) or "none", value, span=value.span)


def same_cell(one: str, other: str) -> bool:
    def meaning(text: str) -> list[object]:
        words = {"yes": "true", "no": "false", "none": "", "-": ""}
        items = [item.strip() for item in text.removesuffix("?").split(",")]
        return [_number(item) if _number(item) is not None else words.get(item, item) for item in items]

    return meaning(one) == meaning(other)


def _number(text: str) -> Fraction | None:
    """A cell such as 2/2 or 3/1 is two results, so only a fraction in its lowest terms is a number."""
    text = plain_fractions(unbracketed(text)).replace(" ", "")
    try:
        number = None if "e" in text.lower() else Fraction(text.replace(":", "/"))
    except (ValueError, ZeroDivisionError):
        return None
    return None if "/" in text and text != str(number) else number


def with_cell(rows: tuple[n.Row, ...], row: int, column: int, cell: n.Cell) -> tuple[n.Row, ...]:
    cells = list(rows[row].cells)
    cells += [n.Cell("", span=rows[row].span)] * (column + 1 - len(cells))
    cells[column] = cell
    return (*rows[:row], replace(rows[row], cells=tuple(cells)), *rows[row + 1 :])


def text_in(row: n.Row, column: int) -> str:
    return row.cells[column].text if column < len(row.cells) else ""


def _rosters(draft: Draft) -> Iterator[tuple[Slot, n.Roster]]:
    for slot in draft.slots:
        match slot.node:
            case (n.Roster() as roster) | n.Extend(n.Roster() as roster):
                yield slot, roster


def _put_rows(slot: Slot, roster: n.Roster, rows: tuple[n.Row, ...]) -> None:
    roster = replace(roster, rows=rows)
    slot.node = replace(slot.node, more=roster) if isinstance(slot.node, n.Extend) else roster


def roster_ids(draft: Draft) -> dict[str, str]:
    """The kind of each thing."""
    return {row.cells[0].text: roster.name for _, roster in _rosters(draft) for row in roster.rows[1:]}


def for_each_copy(draft: Draft, change: n.Amendment) -> list[n.Amendment]:
    """The id of a row that stands for several things names them all."""
    if not (isinstance(change, n.Set | n.Remove) and (copies := draft.book.copies.get(change.path[0]))):
        return [change]
    things = roster_ids(draft)
    if change.path[0] in things or draft.find_all(change.path[0]):
        return [change]
    return [replace(change, path=(x, *change.path[1:])) for x in copies if x in things] or [change]


def _cells(draft: Draft, kind: str, field: str) -> Iterator[tuple[Slot, int, int, str, str]]:
    """Each written cell of a field: its roster, row, column, thing and text."""
    for slot, roster in _rosters(draft):
        names = [cell.text for cell in roster.rows[0].cells]
        if roster.name == kind and field in names:
            for index, row in enumerate(roster.rows[1:], 1):
                if text := text_in(row, names.index(field)):
                    yield slot, index, names.index(field), row.cells[0].text, text


def roster_cells(draft: Draft, kind: str, field: str) -> Iterator[tuple[Slot, str, str]]:
    return ((slot, thing, text) for slot, _, _, thing, text in _cells(draft, kind, field))


def _rows_of(draft: Draft, thing: str) -> list[tuple[Slot, n.Roster]]:
    return [pair for pair in _rosters(draft) if any(row.cells[0].text == thing for row in pair[1].rows[1:])]


def _write(draft: Draft, slot: Slot, row: int, column: int, cell: n.Cell) -> None:
    roster = next(roster for found, roster in _rosters(draft) if found is slot)
    _put_rows(slot, roster, with_cell(roster.rows, row, column, cell))


def items_of(text: str) -> list[str]:
    return [item.strip() for item in text.removesuffix("?").split(",") if item.strip() not in ("", "none")]


def set_roster_field(draft: Draft, kind: str, change: n.Set, cell: n.Cell) -> None:
    (thing, name), span = change.path, change.span
    declared = draft.find(kind, span).node
    fields = {field.name: field for field in declared.members} if isinstance(declared, n.Kind) else {}
    if name not in fields:
        raise draft.missing_part((kind, name), "field", fields, span)
    cells, default = list(_cells(draft, kind, name)), fields[name].default
    old = next((text for *_, id, text in cells if id == thing), as_cell(default) if default else "")
    # A mutual link may be written on either row, so setting one end must reach the others.
    is_mutual = any(trait.word == "mutual" for trait in fields[name].traits)
    partners = {id: slot for slot, _, _, id, text in cells if is_mutual and thing in items_of(text)}
    links, new = {*items_of(old), *partners}, set(items_of(cell.text))
    was = as_cell(change.was) if change.was else old
    if change.was and not (links == set(items_of(was)) if is_mutual else same_cell(old, was)):
        raise draft.stale(f"{thing}.{name}", old or "empty", was, span)
    for other in sorted(links ^ new) if is_mutual else ():
        draft.disturb((f"roster {kind}", other, name), span, knowingly=bool(change.was))
        if other in partners and not change.was:
            draft.may_lose(partners[other], _rows_of(draft, thing)[0][0].layer.label, span)
    draft.touch((f"roster {kind}", thing, name), span, knowingly=bool(change.was))
    for slot, row, column, id, text in cells:
        if id == thing:
            _write(draft, slot, row, column, n.Cell("", span=span))
        elif id in partners and id not in new:
            rest = ", ".join(item for item in items_of(text) if item != thing)
            _write(draft, slot, row, column, n.Cell(rest or "none", span=span, origin=change.origin))
    heading, field, id_cell = (n.Cell(text, span=cell.span) for text in ("id", name, thing))
    rows = n.Row((heading, field), span=span), n.Row((id_cell, cell), span=span)
    draft.add(n.Extend(n.Roster(kind, rows, span=span), span=span, origin=change.origin))


def remove_thing(draft: Draft, kind: str, change: n.Remove) -> None:
    draft.touch((f"roster {kind}", change.path[0]), change.span)
    found = _rows_of(draft, change.path[0])
    # Beside an older row, this layer's own declares the thing anew.
    for slot, roster in [pair for pair in found if pair[0].layer is not draft.layer] or found:
        kept = [row for row in roster.rows[1:] if row.cells[0].text != change.path[0]]
        _put_rows(slot, roster, (roster.rows[0], *kept))


def extend_roster(draft: Draft, more: n.Roster) -> None:
    known, key = roster_ids(draft), f"roster {more.name}"
    for row in more.rows[1:]:
        thing = row.cells[0].text
        if thing not in known:
            draft.touch((key, thing), row.span, adds=True)
        for heading, cell in zip(more.rows[0].cells[1:], row.cells[1:], strict=False):
            if cell.text:
                draft.touch((key, thing, heading.text), cell.span, adds=True)
