"""Spells out the grids that stand for more than they show, before any layer applies."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, islice

from attrs import evolve
from msgspec.structs import replace

from rulelang import limits
from rulelang.amend.book import Book
from rulelang.amend.layers import Layer
from rulelang.diagnostics import RulesError, error
from rulelang.spelling import snake_case
from rulelang.syntax import nodes as n
from rulelang.syntax.tables import split_headings


def spelt_out(book: Book, layers: list[Layer]) -> list[Layer]:
    speller = _Speller(book, [node for layer in layers for node, _ in layer.lines()])
    return [evolve(layer, entries=speller.entries(layer.entries)) for layer in layers]


def copy_names(id: str) -> Iterator[str]:
    return (f"{id}{'_' if id.isidentifier() else ' '}{number}" for number in count(1))


def _declared(node: n.Node) -> n.Node:
    return node.new if isinstance(node, n.Replace) else node.more if isinstance(node, n.Extend) else node


class _Speller:
    def __init__(self, book: Book, lines: list[n.Node]) -> None:
        self.book, self.declared = book, list(map(_declared, lines))
        self.taken = {
            row.cells[0].text for node in self.declared if isinstance(node, n.Roster) for row in node.rows
        }

    def entries(self, entries: tuple[n.Node, ...]) -> tuple[n.Node, ...]:
        found: list[n.Node] = []
        for entry in entries:
            try:
                found += self._entry(entry)
            except RulesError as failure:
                self.book.diagnostics += failure.diagnostics
                self.book.lost |= n.words_in(entry)
        return tuple(found)

    def _entry(self, entry: n.Node) -> list[n.Node]:
        match entry:
            case n.Rule():
                return [replace(entry, entries=self.entries(entry.entries))]
            case n.Table(axes=(_, _, _)):
                return list(split_headings(entry))
            case n.Replace(n.Table(axes=(_, _, _)) as table):
                return [replace(entry, new=part) for part in split_headings(table)]
            case n.Roster():
                return [self._with_copies(entry)]
            case n.Replace(n.Roster() as roster):
                return [replace(entry, new=self._with_copies(roster))]
            case n.Extend(n.Roster() as roster):
                return [replace(entry, more=self._with_copies(roster))]
        return [entry]

    def _with_copies(self, roster: n.Roster) -> n.Roster:
        """A row for each. Where `copies` is a field of the kind, only a row with no id stands for several."""
        heading, *rows = roster.rows
        names = [cell.text for cell in heading.cells]
        if n.COPIES not in names[1:]:
            return roster
        column = names.index(n.COPIES)
        kinds = (x for x in self.declared if isinstance(x, n.Kind) and x.name == roster.name)
        is_a_field = any(field.name == n.COPIES for kind in kinds for field in kind.members)
        spelt = [heading]
        for row in rows:
            is_single = len(row.cells) != len(names) or (is_a_field and row.cells[0].text)
            spelt += [row] if is_single else self._copies(roster.name, row, row.cells[column])
            if len(spelt) > limits.THINGS:
                message = f"This roster has more than {limits.THINGS:,} things."
                raise error("limit", message, row.span, f"Check the column `{n.COPIES}`.")
        if not is_a_field:
            spelt = [replace(row, cells=row.cells[:column] + row.cells[column + 1 :]) for row in spelt]
        return replace(roster, rows=tuple(spelt))

    def _copies(self, kind: str, row: n.Row, cell: n.Cell) -> Iterator[n.Row]:
        id, text = row.cells[0], cell.text.removesuffix("?") or "1"
        if not (text.isascii() and text.isdigit() and len(text) < 10):
            raise error("type", f"`{text}` is not a number of copies.", cell.span, "Give a whole number.")
        if id.text and int(text) == 1:
            yield row
            return
        numbered = copy_names(id.text or snake_case(kind))
        # The copies of a named row keep their names wherever it stands, so that errata can count on them.
        names = numbered if id.text else (name for name in numbered if name not in self.taken)
        for name in islice(names, min(int(text), limits.THINGS + 1)):
            self.taken.add(name)
            self.book.copies.setdefault(id.text, {})[name] = None
            yield replace(row, cells=(replace(id, text=name), *row.cells[1:]))
