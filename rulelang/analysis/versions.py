"""A version together with its variants that are off, which `check`, `test` and `coverage` also visit."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator

from attrs import evolve

from rulelang.amend import Book, Version, resolve
from rulelang.amend.version import PRINTED
from rulelang.check import check
from rulelang.diagnostics import Diagnostic, error
from rulelang.program import Program
from rulelang.syntax.nodes import walk

# Variants times declarations.
_WORTH_A_FORK = 3_000


def build(version: Version) -> Program:
    """Raises RulesError only if the version names an erratum or variant that the book lacks."""
    return check(resolve(version))


def other_variants(
    program: Program, prepare: Callable[[str, Book], Book] = lambda _, book: book, skip: Container[str] = ()
) -> Iterator[tuple[str, Program]]:
    """The book with each variant that is off, alone: two variants need not agree with each other.
    `prepare` may trim each before it is checked.

    A variant is written for the book with all its errata, so one that does not load without some
    is left out.
    """
    version = program.book.version
    for name in program.book.variants_off:
        if name not in skip:
            other = check(prepare(name, resolve(evolve(version, variants=(name,)))))
            if other.loads or not (version.until or version.without):
                yield name, other


def base_of(version: Version) -> Version:
    """What a version amends: the book without its added files, or that its file amends, or failing
    those the book without its variants, or as printed. Raises RulesError if it amends nothing."""
    first = version.roots[0]
    amended = tuple(name for link, name in version.links.get(first, {}).items() if link.startswith("amends "))
    if roots := version.roots[:1] if version.roots[1:] else amended:
        known = {layer.name for layer in resolve(Version("", version.files, version.links, roots)).layers}
        variants, without = (
            tuple(x for x in names if x in known) for names in (version.variants, version.without)
        )
        return _relabelled(evolve(version, roots=roots, variants=variants, without=without))
    if version.variants:
        return _relabelled(evolve(version, variants=()))
    if any(layer.on for layer in resolve(version).layers):
        return _relabelled(evolve(version, until=PRINTED))
    raise error(
        "usage", f"{version.label} amends nothing.", None, "Give two books to compare: OLD, then NEW."
    )


def _relabelled(version: Version) -> Version:
    """With a label that names it as a BOOK."""
    return evolve(version, label=version.as_book())


def diagnose(program: Program) -> list[Diagnostic]:
    """Every error and warning, in the version and in each variant that is off."""
    others = list(other_variants(program))
    if any(d.severity == "warning" and not _has_line(program, d) for _, x in others for d in x.diagnostics):
        others = list(other_variants(program))  # What one variant leaves idle, any other may use.
    programs = [program, *(other for _, other in others)]
    found = {_key(diagnostic): diagnostic for diagnostic in program.diagnostics}
    for name, other in others:
        for diagnostic in other.diagnostics:
            found.setdefault(
                _key(diagnostic),
                evolve(diagnostic, message=f"With the variant `{name}`: {diagnostic.message}"),
            )

    def stands(diagnostic: Diagnostic, key: object) -> bool:
        """What one variant uses is not idle, so a warning must hold wherever its subject exists."""
        if diagnostic.severity == "error":
            return True
        if diagnostic.code == "unused" and not program.loads:
            return diagnostic in program.diagnostics
        subject = [p for p in programs if p.loads and _has_line(p, diagnostic)]
        return all(key in map(_key, p.diagnostics) for p in subject)

    kept = [diagnostic for key, diagnostic in found.items() if stands(diagnostic, key)]
    return sorted(kept, key=lambda diagnostic: diagnostic.severity == "warning")


def _key(diagnostic: Diagnostic) -> object:
    return diagnostic.code, diagnostic.span, diagnostic.message


def _has_line(program: Program, diagnostic: Diagnostic) -> bool:
    span = diagnostic.span
    declarations = program.book.declarations
    return any(x.span == span for x in declarations) or any(
        node.span == span for declaration in declarations for node in walk(declaration)
    )
