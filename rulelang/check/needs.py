"""Reports what a library needs and the book lacks, once, and in the book.

One missing declaration is an error on dozens of a library's lines, and none is the editor's to mend.
"""

from __future__ import annotations

import re
from itertools import takewhile

from rulelang.amend import Book
from rulelang.amend.book import stem_of
from rulelang.check.context import Context
from rulelang.diagnostics import Diagnostic


def report(context: Context) -> None:
    book = context.book

    def is_in_library(diagnostic: Diagnostic) -> bool:
        return diagnostic.span is not None and book.is_in_library(diagnostic.span)

    for name, span in context.needed.items():
        library, hint = _asking_for(book, name) or (span.source.name, "Declare it, or leave the library out.")
        message = f"The library `{stem_of(library)}` needs the book to declare `{name}`."
        context.fail("unknown-name", message, book.start or span, hint)
    if any(x.is_fatal and not is_in_library(x) for x in context.diagnostics):
        context.diagnostics[:] = [x for x in context.diagnostics if not is_in_library(x)]


def _asking_for(book: Book, name: str) -> tuple[str, str] | None:
    """The library whose opening comment mentions the name, and the sentence that does."""
    for library in sorted(book.libraries):
        comment = takewhile(lambda line: line.startswith("#"), book.version.files[library].split("\n"))
        for sentence in re.split(r"(?<=\.) ", " ".join(" ".join(line[1:] for line in comment).split())):
            if re.search(rf"`\w+ {re.escape(name)}\b", sentence):
                return library, sentence
    return None
