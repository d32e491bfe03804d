"""Every error and warning of a version, and of each of its variants that is off."""

from __future__ import annotations

from functools import partial

from attrs import evolve

from rulelang import cache
from rulelang.amend import Book, Version, resolve
from rulelang.analysis.overwritten import overwritten
from rulelang.analysis.variant_keys import VariantKeys
from rulelang.check import check
from rulelang.diagnostics import Diagnostic
from rulelang.program import Program
from rulelang.syntax.nodes import walk

# Variants times declarations. A smaller book is checked sooner than a process is started.
_WORTH_A_POOL = 4_000


def diagnose(program: Program, may_use_processes: bool = False) -> list[Diagnostic]:
    """Two variants need not agree with each other, so each is checked alone."""
    version = program.book.version
    books = {name: resolve(evolve(version, variants=(name,))) for name in program.book.variants_off}
    check_all = partial(_check_all, books, may_use_processes)
    keys = _keys(program, books)
    unknown = [name for name in books if not any(cache.recall(key) is not None for key in keys.get(name, ()))]
    others = check_all(unknown)
    own = {_key(diagnostic): diagnostic for diagnostic in program.diagnostics}

    def is_news(diagnostic: Diagnostic) -> bool:
        if diagnostic.severity == "error":
            return _key(diagnostic) not in own
        return program.loads and not _has_line(program.book, diagnostic)

    for name, found in others.items():
        if name in keys and not any(map(is_news, found)):
            cache.remember(keys[name][-1], bytes)
    warnings = [*program.diagnostics, *(d for found in others.values() for d in found if is_news(d))]
    if program.loads and any(diagnostic.severity == "warning" for diagnostic in warnings):
        others |= check_all([name for name in books if name not in others])
    # A variant is written for the book with all its errata, so it need not load without some.
    has_all_errata = not (version.until or version.without)
    others = {
        name: others[name] for name in books if name in others and (has_all_errata or _loads(others[name]))
    }
    unworded = program.book.unworded if program.loads else []
    return [*_merged(program, books, others), *overwritten(program, program.book.starts), *unworded]


def _keys(program: Program, books: dict[str, Book]) -> dict[str, list[object]]:
    """For each variant, those under which the cache may know it to add nothing; the last is for what is
    learnt now. What is learnt while the book has errors may rest on them, so that is kept apart."""
    keys = VariantKeys(program) if books else None
    states = ["sound"] if program.loads else ["sound", "broken"]
    found = {name: keys and keys.of(book) for name, book in books.items()}
    return {
        name: [("variant adds nothing", state, key) for state in states] for name, key in found.items() if key
    }


def _check_all(
    books: dict[str, Book], may_use_processes: bool, names: list[str]
) -> dict[str, list[Diagnostic]]:
    if may_use_processes and sum(len(books[name].declarations) for name in names) > _WORTH_A_POOL:
        from rulelang.analysis import processes

        if (jobs := min(processes.cores(), len(names))) > 1:
            version = books[names[0]].version
            with processes.pool_for(version, processes.parcel_of(partial(evolve, version)), jobs) as pool:
                checks = {name: pool.submit(_check_variant, name) for name in names}
                return {name: check.result() for name, check in checks.items()}
    return {name: check(books[name]).diagnostics for name in names}


def _check_variant(version: Version, name: str) -> list[Diagnostic]:
    return check(resolve(evolve(version, variants=(name,)))).diagnostics


def _merged(
    program: Program, books: dict[str, Book], others: dict[str, list[Diagnostic]]
) -> list[Diagnostic]:
    found = {_key(diagnostic): diagnostic for diagnostic in program.diagnostics}
    for name, diagnostics in others.items():
        for diagnostic in diagnostics:
            if program.loads or diagnostic.severity == "error":
                message = f"With the variant `{name}`: {diagnostic.message}"
                found.setdefault(_key(diagnostic), evolve(diagnostic, message=message))
    versions = [(program.book, program.diagnostics), *((books[name], x) for name, x in others.items())]

    def stands(diagnostic: Diagnostic, key: object) -> bool:
        """What one variant uses is not idle, so a warning must hold wherever its subject exists."""
        if diagnostic.severity == "error" or not program.loads:
            return True
        return all(key in map(_key, x) for book, x in versions if _loads(x) and _has_line(book, diagnostic))

    kept = [diagnostic for key, diagnostic in found.items() if stands(diagnostic, key)]
    return sorted(kept, key=lambda diagnostic: diagnostic.severity == "warning")


def _loads(diagnostics: list[Diagnostic]) -> bool:
    return not any(diagnostic.is_fatal for diagnostic in diagnostics)


def _key(diagnostic: Diagnostic) -> object:
    return diagnostic.code, diagnostic.span, diagnostic.message


def _has_line(book: Book, diagnostic: Diagnostic) -> bool:
    span = diagnostic.span
    return any(x.span == span for x in book.declarations) or any(
        node.span == span for declaration in book.declarations for node in walk(declaration)
    )
