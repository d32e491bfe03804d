"""Fits the libraries to the book that uses them, before any layer is applied.

A library shares the book's names, and the book's win. So a library can gain a name without breaking
a book that has it already. Where the book's declaration can do the job of the library's, it takes its
place. Otherwise the library keeps its own under another name.

The libraries are written for hexes. On a map of areas they are read with the map's word for "hex".
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from attrs import evolve
from msgspec.structs import replace

from rulelang.amend.book import Book
from rulelang.amend.draft import key_of
from rulelang.amend.layers import Layer
from rulelang.diagnostics import Diagnostic
from rulelang.spelling import plural_of
from rulelang.syntax import nodes as n
from rulelang.syntax.headings import heading

# The fields of nodes that hold the name of a declaration, or several.
_REFERENCES: dict[type, tuple[str, ...]] = {
    n.Name: ("name",),
    n.NamedType: ("name",),
    n.Timing: ("subject", "during"),
    n.Action: ("phases",),
    n.Trait: ("phase",),
    n.Done: ("phase",),
    n.Assign: ("phase",),
}
_HEX = re.compile(r"(\b[Aa] )?(?<![A-Za-z])([Hh])ex(es)?(?![a-z])")


def fit(book: Book, layers: list[Layer]) -> list[Layer]:
    if not book.libraries:
        return layers
    own = [[x for x in _leaves(layer.entries) if not book.is_in_library(x.span)] for layer in layers]
    areas = (x for entries in own for x in entries if isinstance(x, n.Kind) and x.joined_by)
    if kind := next(areas, None):
        layers = [_with_lent(book, layer, lambda x: _for_areas(x, kind.name)) for layer in layers]
    fitting = _Fitting(book, layers, own)
    return [_with_lent(book, layer, fitting.fitted) for layer in layers]


def _leaves(entries: Iterable[n.Node]) -> Iterator[n.Node]:
    for entry in entries:
        yield from entry.entries if isinstance(entry, n.Rule) else (entry,)


def _with_lent(book: Book, layer: Layer, change: Any) -> Layer:
    return evolve(layer, entries=tuple(change(x) if book.is_in_library(x.span) else x for x in layer.entries))


def _for_areas(rule: n.Node, kind: str) -> Any:
    def word(found: re.Match[str]) -> str:
        article, initial, plural = found.groups()
        noun = kind if initial == "H" else kind.lower()
        article = f"{article[0]}n " if article and kind[0] in "AEIOU" else article or ""
        return article + (plural_of(noun) if plural else noun)

    def text(value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(text, value))
        return _HEX.sub(word, value) if isinstance(value, str) else value

    def reworded(node: Any) -> Any:
        sort: Any = type(node)
        return replace(node, **{name: text(getattr(node, name)) for name in n.said(sort)})

    return n.rebuilt(rule, reworded)


def _names(node: Any) -> Iterator[str]:
    """What it declares: a name, `list.clause`, or `Kind.field`."""
    match node:
        case n.Roster(_, rows) | n.Extend(n.Roster(_, rows)):
            yield from (row.cells[0].text for row in rows[1:])
        case n.Extend(n.Kind(name, fields)):
            yield from (f"{name}.{field.name}" for field in fields)
        case n.Kind(name, fields):
            yield from (name, *(f"{name}.{field.name}" for field in fields))
        case n.Declaration() | n.Modifier() | n.Clause() | n.Tactic():
            yield key_of(node)


def _clause_names(node: Any) -> list[str]:
    return [f"{node.name}.{x.path[0]}" for x in getattr(node, "clauses", ()) if not isinstance(x, n.Require)]


def _can_stand_in(own: Any, lent: Any) -> bool:
    if type(own) is not type(lent) or isinstance(own, n.Enum | n.Result | n.Record):
        return False
    if isinstance(own, n.Const | n.Kind | n.Var):
        return getattr(own, "keys", ()) == getattr(lent, "keys", ())
    return all(getattr(own, part, None) == getattr(lent, part, None) for part in ("sort", "params", "type"))


class _Fitting:
    def __init__(self, book: Book, layers: list[Layer], own: list[list[n.Node]]) -> None:
        self.book = book
        # The book's declaration for each name that it takes from a library.
        self.taken: dict[str, n.Node] = {}
        self.renamed: dict[str, str] = {}
        self.own: dict[str, tuple[int, n.Node]] = {}
        for index, entries in enumerate(own):
            anew = {".".join(x.path) for x in entries if isinstance(x, n.Remove)}
            for name, node in ((name, x) for x in entries for name in _names(x) if name not in anew):
                self.own.setdefault(name, (index, node))
        if book.sides:
            self.own |= dict.fromkeys(book.sides.names, (0, book.sides))
        for index, layer in enumerate(layers):
            for lent in _leaves(x for x in layer.entries if book.is_in_library(x.span)):
                for name in sorted(self.own.keys() & {*_names(lent), *_clause_names(lent)}):
                    earlier = [x for entries in own[index : self.own[name][0]] for x in entries]
                    self.settle(name, lent, earlier)

    def settle(self, name: str, lent: n.Node, earlier: list[n.Node]) -> None:
        """`earlier` has what the book says after it uses the library, and before it declares the name."""
        mine = self.own[name][1]
        if any(name in n.words_in(node) for node in earlier):
            return  # The book uses the library's, so the checker reports the name as declared twice.
        if "." in name or (_can_stand_in(mine, lent) and not earlier):
            self.taken[name] = mine
            return
        self.renamed[name] = f"library_{name}"
        while self.renamed[name] in self.own:
            self.renamed[name] += "_"
        if isinstance(mine, n.Procedure) and isinstance(lent, n.Procedure) and not earlier:
            message = f"The library goes on using its own `{name}`, since the two headings differ."
            hint = f"To take its place, write `{heading(lent)}:`. Otherwise give yours another name."
            self.book.diagnostics.append(Diagnostic("library-name", message, mine.span, hint, "warning"))

    def fitted(self, rule: n.Node) -> n.Node:
        if not isinstance(rule, n.Rule):
            return rule
        entries = tuple(self.trimmed(x) for x in rule.entries if not self.is_displaced(x))
        if self.renamed:
            entries = tuple(map(self.with_new_name, n.rebuilt(entries, self.with_new_references)))
        return replace(rule, entries=entries)

    def is_displaced(self, node: n.Node) -> bool:
        if isinstance(node, n.Modifier | n.Clause | n.Tactic) and (host := self.taken.get(node.path[0])):
            # It was written for the library's own. A plain score still suits any action of that name.
            is_plain = len(node.path) == 2 and not any(isinstance(x, n.Name) for x in n.walk(node))
            if not (isinstance(node, n.Tactic) and isinstance(host, n.Action) and is_plain):
                return True
        return (
            isinstance(node, n.Declaration | n.Modifier | n.Clause | n.Tactic) and key_of(node) in self.taken
        )

    def trimmed(self, node: Any) -> Any:
        """Without the fields and clauses that the book has."""
        if isinstance(node, n.Extend) and isinstance(kind := node.more, n.Kind):
            fields = tuple(x for x in kind.members if f"{kind.name}.{x.name}" not in self.taken)
            return replace(node, more=replace(kind, members=fields))
        if clauses := getattr(node, "clauses", ()):
            kept = (
                x for x in clauses if isinstance(x, n.Require) or f"{node.name}.{x.path[0]}" not in self.taken
            )
            return replace(node, clauses=tuple(kept))
        return node

    def with_new_references(self, node: Any) -> Any:
        def new(value: Any) -> Any:
            return tuple(map(new, value)) if type(value) is tuple else self.renamed.get(value, value)

        return replace(node, **{name: new(getattr(node, name)) for name in _REFERENCES.get(type(node), ())})

    def with_new_name(self, node: Any) -> Any:
        if isinstance(node, n.Modifier | n.Clause | n.Tactic):
            return replace(node, path=(self.renamed.get(node.path[0], node.path[0]), *node.path[1:]))
        if isinstance(node, n.Declaration):
            return replace(node, name=self.renamed.get(node.name, node.name))
        return node
