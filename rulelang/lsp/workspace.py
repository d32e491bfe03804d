"""The open files, and the books that they belong to. Every path here is a real path."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from attrs import evolve, frozen

from rulelang.amend import Version
from rulelang.analysis.diagnosis import diagnose
from rulelang.analysis.versions import build
from rulelang.books import book_holding, find_version
from rulelang.cache import remembered
from rulelang.diagnostics import Diagnostic, RulesError, Source, Span
from rulelang.lsp.index import Entry, entries_of
from rulelang.program import Program
from rulelang.syntax import nodes as n
from rulelang.syntax.files import parse_file
from rulelang.textfiles import read_bytes, text_of

_AMENDS = re.compile(r'^[ \t]+amends[ \t]+"([^"\n]*)"', re.MULTILINE)


@frozen
class View:
    """What is known from one file."""

    source: Source
    version: Version
    entries: list[Entry]
    # Of the files beside the book that amend it. The book cannot use their names.
    later: list[Entry]
    # As last checked, if it loaded.
    program: Program | None


class Workspace:
    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        self._books: dict[str, str] = {}
        self._versions: dict[str, Version] = {}
        self._programs: dict[str, Program] = {}

    def forget_books(self) -> None:
        """A file that was saved may now include another."""
        self._books = {}

    def _book(self, path: str, text: str) -> str:
        if not (book := self._books.get(path)):
            book = self._books[path] = os.path.realpath(book_holding(path, text))
        return book

    def _version(self, path: str, texts: Mapping[str, str]) -> Version:
        """Raises RulesError if a file is missing."""
        book = self._book(path, texts[path])
        if not os.path.isfile(book):  # It has not been saved yet.
            return Version.of_text(texts[path], path)
        self._versions[path] = version = find_version(book, texts)
        return version

    def diagnostics(self, texts: Mapping[str, str]) -> list[Diagnostic]:
        """Of every book that has one of these files. Each has a place."""
        found: dict[tuple[object, ...], Diagnostic] = {}
        for path in {self._book(path, text): path for path, text in texts.items()}.values():
            for diagnostic in self._diagnose(path, texts):
                span = diagnostic.span or Span(Source(path, texts[path]), 1, 1)
                key = os.path.realpath(span.source.name), span.line, span.column, diagnostic.message
                found.setdefault(key, evolve(diagnostic, span=span))
        return list(found.values())

    def _diagnose(self, path: str, texts: Mapping[str, str]) -> list[Diagnostic]:
        book, parsed = self._book(path, texts[path]), parse_file(path, texts[path])
        if book == path and not any(isinstance(entry, n.Header) for entry in parsed.entries):
            return list(parsed.diagnostics)  # House rules, whose book is named only on the command line.
        try:
            version = self._version(path, texts)
            known = self._programs.get(book)
            program = known if known and known.book.version == version else build(version, keeps=not known)
            self._programs[book] = program
            return remembered(("diagnostics", version), lambda: diagnose(program))
        except RulesError as failure:
            return list(failure.diagnostics)

    def view(self, path: str) -> View:
        text = self.texts[path]
        try:
            version = self._version(path, self.texts)
        except RulesError:
            version = self._versions.get(path) or Version.of_text(text, path)
        name = next((name for name in version.files if os.path.realpath(name) == path), None)
        if name is None:  # Its book no longer includes it.
            name, version = path, Version.of_text(text, path)
        version = evolve(version, files={**version.files, name: text})
        seen: set[str] = set()
        entries = list(entries_of(version, seen))
        book = self._book(path, text)
        program = self._programs.get(book)
        loaded = program if program and program.loads else None
        return View(Source(name, text), version, entries, self._amending(book, seen), loaded)

    def _amending(self, book: str, seen: set[str]) -> list[Entry]:
        entries: list[Entry] = []
        stems = {Path(path).stem for path in seen}
        for file in map(os.path.realpath, sorted(Path(book).parent.glob("*.rules"))):
            with suppress(RulesError):
                text = self.texts.get(file) or text_of(read_bytes(file), file)
                if file not in seen and any(Path(name).stem in stems for name in _AMENDS.findall(text)):
                    version = find_version(file, self.texts)
                    if book in map(os.path.realpath, version.files):
                        entries += entries_of(version, seen)
        return entries
