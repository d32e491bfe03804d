"""How the texts of two books differ once their layers are applied, found without checking them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from operator import is_
from typing import Any

from msgspec.structs import replace

from rulelang.amend import Book
from rulelang.diagnostics import Source
from rulelang.syntax import nodes as n

# These leave none of their own text in a book.
_TRACELESS: tuple[type, ...] = (
    n.Remove,
    n.RemoveRule,
    n.RemoveExample,
    n.RemoveMap,
    n.Confirm,
    n.Move,
    n.Renumber,
    n.Clarify,
    n.Reword,
    n.RewordPhrase,
    n.KeepWords,
)


class Edits:
    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        # By id, with the node so that it lives on. Most are the very same in every version of a book.
        self._known: dict[int, tuple[n.Node, int]] = {}
        # The lines of the declarations that have differed in some pair.
        self._seen: set[tuple[Source, int]] = set()
        self._walked: set[Hashable] = set()

    def between(self, old: Book, new: Book) -> Hashable:
        """Equal for two pairs that differ in the same way. None if these two do not differ."""
        untouched = _untouched(old.declarations, new.declarations)
        before, after = self._lines(old, untouched), self._lines(new, untouched)
        if before == after:
            return None
        shared = set(before) & set(after)
        for node in (x for x in (*old.declarations, *new.declarations) if id(x) not in untouched):
            if (line := (self._number(node), node.origin.number)) not in shared and line not in self._walked:
                self._walked.add(line)
                self._seen |= {_line_of(part) for part in n.walk(node)}
        orders = [[line for line in lines if line in shared] for lines in (before, after)]
        moved = tuple((a, b) for a, b in zip(*orders, strict=False) if a != b)
        return frozenset(before) - shared, frozenset(after) - shared, moved

    def unseen(self, old: Book, new: Book) -> Iterator[tuple[str, str | None, str | None]]:
        """Each layer with an edit that has shown in no pair, and the lines in question."""
        olds, news = _entries_by_layer(old), _entries_by_layer(new)
        every = [[x for entries in side.values() for x in entries] for side in (olds, news)]
        untouched = _untouched(*every)
        numbers = [{self._number(x) for x in side if id(x) not in untouched} for side in every]
        shared = numbers[0] & numbers[1]

        def lines(entries: list[n.Node]) -> str | None:
            edited = (x for x in entries if id(x) not in untouched and self._number(x) not in shared)
            hidden = (x for x in edited if self._seen.isdisjoint(_line_of(part) for part in n.walk(x)))
            return "; ".join(map(_first_line, hidden)) or None

        for label in (label for label in olds if label in news):
            before, after = lines(olds[label]), lines(news[label])
            if before or after:
                yield label, before, after

    def _lines(self, book: Book, untouched: set[int]) -> list[Hashable]:
        rules = [(x.number, x.title, tuple(book.prose.get(x, ()))) for x in book.rules]
        faults = [diagnostic.message for diagnostic in book.diagnostics]
        nodes = (
            (x.id if id(x) in untouched else self._number(x), x.origin.number) for x in book.declarations
        )
        return [*rules, *faults, *nodes, *map(self._number, book.wordings)]

    def _number(self, value: Any) -> Hashable:
        """The same for nodes that say the same and have the same marks."""
        if isinstance(value, tuple):
            return tuple([self._number(item) for item in value])
        if not isinstance(value, n.Node):
            return value  # type: ignore[no-any-return]
        if id(value) not in self._known:
            said = self._number(n.said_by(value)[1:])
            key = type(value).__name__, said, _marks(value) if isinstance(value, n.Cited) else ()
            self._known[id(value)] = value, self._numbers.setdefault(key, len(self._numbers))
        return "node", self._known[id(value)][1]


def _untouched(olds: Sequence[n.Node], news: Sequence[n.Node]) -> set[int]:
    """The ids of those that are the same lines of the same file in both, and have been amended alike.
    That is nearly all, and they need not be read."""
    by_place = {node.span: node for node in olds}
    pairs = ((by_place.get(node.span), node) for node in news)
    return {id(node) for old, new in pairs if _is_same(old, new) for node in (old, new)}


def _is_same(old: Any, new: Any) -> bool:
    """Quickly, since the two share most of their parts."""
    sort: Any = type(old)
    if old is new or sort is not type(new):
        return old is new
    if sort is tuple:
        return len(old) == len(new) and (all(map(is_, old, new)) or all(map(_is_same, old, new)))
    if not isinstance(old, n.Node):
        return bool(old == new)
    if isinstance(old, n.Cited) and (_marks(old) != _marks(new) or old.origin.number != new.origin.number):
        return False
    return _is_same(n.said_by(old), n.said_by(new))


def _marks(node: n.Cited) -> tuple[Hashable, ...]:
    origin = node.origin
    return (
        tuple([(x.sort, x.name, x.why) for x in origin.all_marks]) if origin.marks or origin.amended else ()
    )


def _entries_by_layer(book: Book) -> dict[str, list[n.Node]]:
    def leaves(entries: Iterable[n.Node]) -> Iterator[n.Node]:
        for entry in entries:
            if isinstance(entry, n.Rule):
                yield from leaves(entry.entries)
            elif isinstance(entry, n.Set | n.SetCondition):  # `was` only guards it.
                yield replace(entry, was=None)
            elif isinstance(entry, n.Cited) and not isinstance(entry, (n.Layer, n.Words, n.Why, *_TRACELESS)):
                yield entry

    layers = book.declared_layers.values()
    found = {f"{layer.sort} {layer.name}": list(leaves(layer.entries)) for layer in layers}
    found |= {f"file {file.stem}": list(leaves(file.entries)) for file in book.files[1:]}
    return found | {"the book": list(leaves(book.files[0].entries))}


def _line_of(node: n.Node) -> tuple[Source, int]:
    return node.span.source, node.span.line


def _first_line(node: n.Node) -> str:
    return node.span.source.text.split("\n")[node.span.line - 1].strip()


def _said(node: n.Node) -> list[str]:
    sort: Any = type(node)
    return n.said(sort)


def differ_in_code(old: Book, new: Book) -> bool:
    watching = n.Example | n.Invariant | n.Tactic
    before, after = ([x for x in book.declarations if not isinstance(x, watching)] for book in (old, new))
    return len(before) != len(after) or any(
        a != b and (isinstance(a, n.Const) or _without_words(a) != _without_words(b))
        for a, b in zip(before, after, strict=True)
    )


def _without_words(value: Any) -> object:
    if isinstance(value, n.Template):
        return [_without_words(part) for part in value.parts if not isinstance(part, str)]
    if isinstance(value, n.Node):
        said = (name for name in _said(value) if name != "words")
        return type(value), [_without_words(getattr(value, name)) for name in said]
    return [_without_words(item) for item in value] if isinstance(value, tuple) else value
