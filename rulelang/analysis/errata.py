"""Which changes to the printed book each erratum makes.

One comparison with the book as printed nearly always serves. An erratum that shares a change with
another, as when both reword one rule, is compared again on its own, after those before it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from attrs import evolve, frozen

from rulelang.amend import Book, Version
from rulelang.amend.layers import select_layers
from rulelang.amend.version import PRINTED
from rulelang.analysis.diff import Change, compare
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.versions import build
from rulelang.citations import Rule
from rulelang.interpreter import Code
from rulelang.syntax import nodes as n


@frozen
class Amendment:
    """An erratum or variant that is on, or what is done for one rule outside any."""

    # Such as "erratum misprint" or "file house"; empty for an edit to the book itself.
    layer: str
    # None for an erratum or variant.
    rule: Rule | None
    changes: list[Change]
    matching: Matching


def as_printed(book: Book) -> Version:
    """Without its errata, its variants and the files that amend it."""
    version = evolve(book.version, roots=(book.files[0].name,), variants=(), without=(), until=PRINTED)
    return evolve(version, label=version.as_book())


def amendments_in(code: Code) -> Iterator[Amendment]:
    book = code.program.book
    labels = [x.label for x in select_layers(Book(book.version), book.files) if x.label]
    if not labels:
        return
    whole = compare(Code(build(as_printed(book))), code)
    own = [label for label in labels if not label.startswith("file ")]
    for index, label in enumerate(own):
        changes = [change for change in whole.changes if label in change.layers]
        is_shared = any(change.layers[1:] or _quotes_a_constant(book, change) for change in changes)
        alone = _alone(book, own[index:]) if labels[1:] and (is_shared or _is_overlaid(book, label)) else None
        yield alone or Amendment(label, None, changes, whole.matching)
    rest = [change for change in whole.changes if not change.layers or not set(change.layers) <= set(own)]
    yield from _by_rule(rest, whole.matching, next((x for x in labels if x not in own), ""))


def edits_between(old: Code, new: Code) -> Iterator[Amendment]:
    """To the book as printed."""
    before, after = (as_printed(code.program.book).essentials() for code in (old, new))
    if sorted(before.files.values()) != sorted(after.files.values()):
        comparison = compare(Code(build(before)), Code(build(after)))
        yield from _by_rule(comparison.changes, comparison.matching, "")


def _quotes_a_constant(book: Book, change: Change) -> bool:
    """Whether it is to a text that another layer may have changed through what is filled into it."""
    texts = book.prose.get(change.home, ()) if change.path == "text" else ()
    changed = {path[0] for path, _, _ in book.changes}
    return any(isinstance(x, n.Name) and x.name in changed for text in texts for x in n.walk(text))


def _is_overlaid(book: Book, label: str) -> bool:
    """Whether another layer changes one of the same places. It may even have changed it back."""
    places = {path for path, layer, _ in book.changes if layer == label}
    return any(path in places for path, layer, _ in book.changes if layer != label)


def _alone(book: Book, labels: list[str]) -> Amendment | None:
    """The first of these layers, with the rest off. None if the book does not load so."""

    def without(labels: list[str]) -> Code | None:
        names = {label.partition(" ")[2] for label in labels}
        on = [x for x in book.layers if x.on and x.name not in names]
        off = tuple(x.name for x in book.layers if x.sort == "erratum" and x not in on)
        variants = tuple(x.name for x in on if x.sort == "variant")
        program = build(evolve(book.version, variants=variants, without=off), keeps=False)
        return Code(program) if program.loads else None

    before, after = without(labels), without(labels[1:])
    if not (before and after):
        return None
    comparison = compare(before, after)
    return Amendment(labels[0], None, comparison.changes, comparison.matching)


def _by_rule(changes: list[Change], matching: Matching, usual_layer: str) -> Iterator[Amendment]:
    groups: dict[tuple[str, str], list[Change]] = defaultdict(list)
    for change in changes:
        files = (layer for layer in change.layers if layer.startswith("file "))
        groups[next(files, usual_layer) if usual_layer else "", change.rule].append(change)
    return (Amendment(layer, own[0].filed_under, own, matching) for (layer, _), own in groups.items())
