"""A version together with its variants that are off, which `check`, `test` and `coverage` also visit."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from attrs import evolve

from rulelang import cache, limits
from rulelang.amend import Book, Version, resolve
from rulelang.amend.version import PRINTED
from rulelang.check import check
from rulelang.diagnostics import error
from rulelang.program import Program, storing

# In characters. A smaller book is checked about as soon as it is read back.
_WORTH_KEEPING = 20_000


def build(version: Version, keeps: bool = True) -> Program:
    """A new program each time, since a query adds to one. One that it `keeps` goes into the cache.

    Raises RulesError only if the version names an erratum or variant that the book lacks.
    """
    return _cached("program", version, keeps, lambda: check(resolve(version)))


def build_abridged(version: Version) -> Program:
    """As `build`, for a question alone. It is far quicker to keep and to read back."""
    return _cached("abridged program", version, True, lambda: storing.abridged(check(resolve(version))))


def _cached(sort: str, version: Version, keeps: bool, make: Callable[[], Program]) -> Program:
    if sum(map(len, version.files.values())) < _WORTH_KEEPING:
        return make()
    key = sort, version.essentials()
    if data := cache.recall(key):
        limits.make_room()
        program = storing.from_bytes(data)
        program.book.version = version
        return program
    program = make()
    if keeps:
        cache.remember(key, lambda: storing.to_bytes(program))
    return program


def other_variants(
    program: Program, prepare: Callable[[str, Book], Book] = lambda _, book: book
) -> Iterator[tuple[str, Program]]:
    """The book with each variant that is off, alone: two variants need not agree with each other.
    `prepare` may trim each before it is checked.

    A variant is written for the book with all its errata, so one that does not load without some
    is left out.
    """
    version = program.book.version
    for name in program.book.variants_off:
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
