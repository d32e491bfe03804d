"""The changes that two versions do not show as they stand.

An edit may lie in a variant that is off, or in printed text that an erratum replaces. So the two books
are compared again with other layers on and off. Applying layers is quick and checking is not, so a
pair is checked only if its text differs otherwise than that of a pair that has been compared.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import permutations
from typing import Any

from attrs import evolve

from rulelang.amend import Book, Version, resolve
from rulelang.amend.version import PRINTED
from rulelang.analysis.diff.changes import Change
from rulelang.analysis.diff.compare import Comparison, compare
from rulelang.check import Program, check
from rulelang.citations import Origin
from rulelang.interpreter import Code
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse


def compare_books(old: Code, new: Code) -> Comparison:
    """As `compare`, with the changes `elsewhere` too."""
    comparison = compare(old, new)
    books = old.program.book, new.program.book
    texts = [sorted(book.version.files.values()) for book in books]
    if texts[0] == texts[1] and len(books[0].files) == len(books[1].files):
        return comparison
    on_offer = [*_on_offer(*books), *_on_offer(*reversed(books))]
    elsewhere = list(_layer_changes(*books, on_offer))
    told = {_key(change) for change in comparison.changes}
    # Code that plays alike here may not do so beside a variant's, which can rank an enum or shift a table.
    is_delicate = not any(x.affects_play for x in comparison.changes) and _differ_in_code(*books)
    edits = _Edits()
    no_edit = edits.between(books[0], books[0])
    compared = [edits.between(*books)]
    for ending, versions in _other_versions(*books):
        before, after = map(resolve, versions)
        edit = edits.between(before, after)
        if edit == no_edit or (edit in compared and not is_delicate):
            continue
        programs = check(before), check(after)
        if programs[0].loads and programs[1].loads:
            compared.append(edit)
            found = compare(*map(Code, programs)).changes
        else:
            found = list(_failures(*programs, is_unseen=ending.startswith("+") and edit not in compared))
        for change in found:
            if _key(change) not in told:
                change.only_in = ending
                elsewhere.append(change)
        told |= set(map(_key, found))
    return evolve(comparison, elsewhere=elsewhere, on_offer=on_offer)


def _key(change: Change) -> Hashable:
    return change.kind, change.path, change.old, change.new, change.affects_play


def _layers(book: Book) -> dict[str, n.Layer]:
    return {x.name: x for file in book.files for x in file.entries if isinstance(x, n.Layer)}


def _other_versions(old: Book, new: Book) -> Iterator[tuple[str, list[Version]]]:
    """Each with the ending that names it. Only a layer that both books have is switched."""
    olds = _layers(old)
    shared = [x for name, x in _layers(new).items() if name in olds and olds[name].sort == x.sort]
    variants = [layer for layer in shared if layer.sort == "variant"]
    errata = [layer for layer in shared if layer.sort == "erratum"]

    def switched(
        on: tuple[str, ...] = (), off: tuple[str, ...] = (), until: str | None = None
    ) -> list[Version]:
        return [
            evolve(book.version, variants=on, without=(*off, *_errata_off(book, errata)), until=until)
            for book in (old, new)
        ]

    if any(book.version.variants or book.version.without or book.version.until for book in (old, new)):
        yield "", switched()
    for layer in variants:
        yield f"+{layer.name}", switched(on=(layer.name,))
    for layer, other in permutations(variants, 2):
        if other.name in _built_on(layer) | _built_on(olds[layer.name]):
            yield f"+{other.name}+{layer.name}", switched(on=(other.name, layer.name))
    if errata:
        yield f"@{PRINTED}", switched(until=PRINTED)
    for layer in errata:
        yield f"~{layer.name}", switched(off=(layer.name,))
    for date in sorted({layer.date for layer in errata if layer.date}):
        yield f"@{date}", switched(until=date)


def _errata_off(book: Book, shared: list[n.Layer]) -> list[str]:
    """Those of its own."""
    names = {layer.name for layer in shared}
    return [x.name for x in book.layers if x.sort == "erratum" and not x.on and x.name not in names]


def _built_on(layer: n.Layer) -> set[str]:
    names = {name for relation in layer.relations if relation.word == "after" for name in relation.names}
    return names | {rule.needs for rule in layer.entries if isinstance(rule, n.Rule) and rule.needs}


class _Edits:
    """Says cheaply how the texts of two books differ once their layers are applied."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        # By id, with the node so that it lives on. Most are the very same in every version of a book.
        self._known: dict[int, tuple[n.Node, int]] = {}

    def between(self, old: Book, new: Book) -> object:
        before, after = self._lines(old), self._lines(new)
        shared = set(before) & set(after)
        orders = [[line for line in lines if line in shared] for lines in (before, after)]
        moved = [(a, b) for a, b in zip(*orders, strict=False) if a != b]
        return set(before) - shared, set(after) - shared, moved

    def _lines(self, book: Book) -> list[Hashable]:
        rules = [(x.number, x.title, tuple(book.prose.get(x, ()))) for x in book.rules]
        faults = [diagnostic.message for diagnostic in book.diagnostics]
        return [*rules, *faults, *((self._number(node), node.origin.number) for node in book.declarations)]

    def _number(self, value: Any) -> Hashable:
        """The same for nodes that say the same and have the same marks."""
        if isinstance(value, tuple):
            return tuple([self._number(item) for item in value])
        if not isinstance(value, n.Node):
            return value  # type: ignore[no-any-return]
        if id(value) not in self._known:
            marks = value.origin.all_marks if isinstance(value, n.Cited) else ()
            said = self._number(tuple([getattr(value, name) for name in _said(value)]))
            key = type(value).__name__, said, tuple([(mark.sort, mark.name, mark.why) for mark in marks])
            self._known[id(value)] = value, self._numbers.setdefault(key, len(self._numbers))
        return "node", self._known[id(value)][1]


def _said(node: n.Node) -> list[str]:
    sort: Any = type(node)
    return n.said(sort)


def _differ_in_code(old: Book, new: Book) -> bool:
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


def _failures(old: Program, new: Program, is_unseen: bool) -> Iterator[Change]:
    """`is_unseen` says that there is an edit which no other pair will show."""
    faults = [next((d.message for d in x.diagnostics if d.is_fatal), None) for x in (old, new)]
    if faults[0] != faults[1] or is_unseen:
        before, after = (f"does not load: {fault}" if fault else "loads" for fault in faults)
        yield Change("changed", "the book", before, after, True, (None, None))


def _on_offer(book: Book, other: Book) -> list[str]:
    stems, known = {file.stem for file in other.files[1:]}, _layers(other)
    entries = (x for file in book.files[1:] if file.stem not in stems for x in file.entries)
    off = {layer.name for layer in book.layers if not layer.on} - known.keys()
    return [f"{x.sort} {x.name}" for x in entries if isinstance(x, n.Layer) and x.name in off]


def _layer_changes(old: Book, new: Book, on_offer: list[str]) -> Iterator[Change]:
    """To what errata and variants say of themselves, and those that are off and in one book only."""
    olds, news = _layers(old), _layers(new)
    told = {f"{x.sort} {x.name}" for book in (old, new) for x in book.layers if x.on}.union(on_offer)
    for name, layer in (olds | news).items():
        label, origin = f"{layer.sort} {name}", Origin()
        if name in olds and name in news:
            before, after = olds[name], news[name]
            if _terms(before) != _terms(after):
                yield Change("changed", label, _terms(before), _terms(after), True, (origin, origin))
            if _words(before) != _words(after):
                yield Change("changed", label, _words(before), _words(after), False, (origin, origin))
        elif label not in told and name in news:
            yield Change("added", label, None, _words(layer), True, (None, origin))
        elif label not in told:
            yield Change("removed", label, _words(layer), None, True, (origin, None))


def _terms(layer: n.Layer) -> str:
    """What decides when it is on, and its place among the others."""
    relations = (f"{relation.word} {', '.join(relation.names)}" for relation in layer.relations)
    return " ".join([layer.sort, *filter(None, [layer.date]), *relations])


def _words(layer: n.Layer) -> str:
    texts = (unparse(entry.text) for entry in layer.entries if isinstance(entry, n.RuleText))
    return " ".join(" ".join([f'"{layer.title or layer.name}"', *texts]).split())
