"""The changes that two versions do not show as they stand.

An edit may lie in a variant that is off, or in printed text that an erratum replaces. So the two books
are compared again with other layers on and off. Applying layers is quick and checking is not, so a
pair is checked only if its text differs otherwise than that of a pair that has been compared.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import permutations

from attrs import evolve

from rulelang.amend import Book, Version, resolve
from rulelang.amend.version import PRINTED
from rulelang.analysis.diff.changes import UNPLACED, Change
from rulelang.analysis.diff.compare import Comparison, compare
from rulelang.analysis.diff.edits import Edits, differ_in_code
from rulelang.check import check
from rulelang.citations import Origin
from rulelang.interpreter import Code
from rulelang.program import Program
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
    edits = Edits()
    # A program from the cache has trees of its own. These share theirs with every other version.
    books = resolve(books[0].version), resolve(books[1].version)
    # Each edit that has been compared, and whether it was found to affect play.
    verdicts = {edits.between(*books): any(change.affects_play for change in comparison.changes)}
    for ending, versions in _other_versions(*books):
        before, after = map(resolve, versions)
        if not (edit := edits.between(before, after)):
            continue
        # What was harmless there may not be beside a variant that ranks an enum or shifts a table.
        if edit in verdicts and (verdicts[edit] or not differ_in_code(before, after)):
            continue
        programs = check(before), check(after)
        if programs[0].loads and programs[1].loads:
            other = compare(*map(Code, programs))
            found = other.changes
            for change in found:
                change.found_in = other.matching
            verdicts.setdefault(edit, any(change.affects_play for change in found))
        else:
            found = list(_failures(*programs, is_unseen=ending.startswith("+") and edit not in verdicts))
        for change in found:
            if _key(change) not in told:
                change.only_in = ending
                elsewhere.append(change)
        told |= set(map(_key, found))
    for label, before_text, after_text in edits.unseen(*books):
        elsewhere.append(Change("changed", label + UNPLACED, before_text, after_text, True, (None, None)))
    return evolve(comparison, elsewhere=elsewhere, on_offer=on_offer)


def _key(change: Change) -> Hashable:
    return change.kind, change.path, change.old, change.new, change.affects_play


def _other_versions(old: Book, new: Book) -> Iterator[tuple[str, list[Version]]]:
    """Each with the ending that names it. Only a layer that both books have is switched."""
    olds = old.declared_layers
    shared = [x for name, x in new.declared_layers.items() if name in olds and olds[name].sort == x.sort]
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
    if any(layer.sort == "erratum" for layer in (*old.layers, *new.layers)):
        yield f"@{PRINTED}", switched(until=PRINTED)
    for layer in errata:
        yield f"~{layer.name}", switched(off=(layer.name,))
    for date in sorted({layer.date for layer in errata if layer.date}):
        yield f"@{date}", switched(until=date)


def _errata_off(book: Book, shared: list[n.Layer]) -> list[str]:
    """Those of its own."""
    names = {layer.name for layer in shared}
    return [x.name for x in book.layers if x.sort == "erratum" and not x.on and x.name not in names]


def _built_on(layer: n.Layer) -> frozenset[str]:
    needs = {rule.needs for rule in layer.entries if isinstance(rule, n.Rule) and rule.needs}
    return layer.named("after") | needs


def _failures(old: Program, new: Program, is_unseen: bool) -> Iterator[Change]:
    """`is_unseen` says that there is an edit which no other pair will show."""
    faults = [next((d.message for d in x.diagnostics if d.is_fatal), None) for x in (old, new)]
    if faults[0] != faults[1] or is_unseen:
        before, after = (f"does not load: {fault}" if fault else "loads" for fault in faults)
        yield Change("changed", "the book", before, after, True, (None, None))


def _on_offer(book: Book, other: Book) -> list[str]:
    stems, known = {file.stem for file in other.files[1:]}, other.declared_layers
    entries = (x for file in book.files[1:] if file.stem not in stems for x in file.entries)
    off = {layer.name for layer in book.layers if not layer.on} - known.keys()
    return [f"{x.sort} {x.name}" for x in entries if isinstance(x, n.Layer) and x.name in off]


def _layer_changes(old: Book, new: Book, on_offer: list[str]) -> Iterator[Change]:
    """To what errata and variants say of themselves, and those that are off and in one book only."""
    olds, news = old.declared_layers, new.declared_layers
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
