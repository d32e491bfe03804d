"""The book on the desk: its files, the one that takes new errata, and its versions as they now stand."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from rulelang.amend import Version
from rulelang.analysis.evaluate import loaded
from rulelang.analysis.versions import build
from rulelang.books import SHELF, find_version, is_within, unread_version
from rulelang.desk.edition import Edition
from rulelang.desk.folder import MISSING, RULES, Folder, Text
from rulelang.diagnostics import Diagnostic, RulesError, error
from rulelang.editing.quoting import quoted
from rulelang.editing.starters import amends_lines, amends_target
from rulelang.interpreter import Code
from rulelang.paths import split_revision
from rulelang.spelling import titled
from rulelang.syntax.files import links_in

# Enough for the version in each of a few tabs, and the one that is being tried out.
_MOST_EDITIONS = 5


def _edition_of(version: Version) -> Edition:
    """Raises RulesError if it does not load."""
    code = Code(loaded(build(version)))
    _ = code.start  # Its defaults may hit a limit.
    return Edition(version, code)


class Standing(NamedTuple):
    # If there are faults, the last that loaded, if any has.
    edition: Edition | None
    faults: Sequence[Diagnostic] = ()


def book_named(version: Version) -> str:
    """As a BOOK, with a shipped book by its name."""
    return evolve(version, roots=tuple(map(_root_named, version.roots))).as_book()


def _root_named(root: str) -> str:
    return root if split_revision(root)[0] else amends_target(root)


class Bench:
    """Raises RulesError if the desk cannot work on this BOOK. Hold `lock` while using an edition."""

    def __init__(self, book: str) -> None:
        self.folder, self.lock = Folder(), threading.RLock()
        if is_within(self.folder.root, SHELF):
            hint = "Start it in a folder of your own. It will keep your errata there."
            raise error("file", "The desk never changes the folder of the shipped books.", None, hint)
        given = unread_version(book, self.folder.root)
        if split_revision(given.roots[0])[0]:
            hint = "Give the file. You can compare it with a revision at the desk."
            raise error("usage", "The desk cannot change a git revision.", None, hint)
        self.roots, self.switches = given.roots, given.switches
        last = self.roots[-1]
        is_ours = self.folder.has(last, RULES) and (self.roots[1:] or self._amends(last))
        # The file that takes new errata. It need not exist yet.
        self.errata = last if is_ours else f"{Path(self.roots[0]).stem}_corrections{RULES}"
        self.title = titled(Path(self.roots[0]).stem)
        self._files = dict.fromkeys((self.errata, *self.roots))
        self._editions: list[Edition] = []
        self._last_good: dict[str, Edition] = {}

    def _amends(self, name: str) -> bool:
        with suppress(RulesError):
            return any(link.word == "amends" for link in links_in(name, self.folder.read(name).text))
        return False

    # Files

    @property
    def files(self) -> list[str]:
        """Those of the book that may be edited, with the errata first."""
        return [name for name in list(self._files) if self.folder.has(name, RULES)]

    def pulse(self) -> str:
        """It changes when any of those files does."""
        return hashlib.sha256(" ".join(map(self.folder.stamp, self.files)).encode()).hexdigest()[:16]

    def text(self, name: str) -> Text:
        """Until the file of errata is written, it reads as its header."""
        found = self.folder.read(name)
        if name != self.errata or found.stamp != MISSING:
            return found
        return Text(f"rulebook {quoted(f'{self.title}: corrections')}:{amends_lines(self.roots)}\n", MISSING)

    # Versions

    @property
    def has_errata(self) -> bool:
        return self.folder.stamp(self.errata) != MISSING

    @property
    def given(self) -> str:
        """The book that the desk was started on, without its switches."""
        return "+".join(map(_root_named, self.roots))

    @property
    def book(self) -> str:
        """With the errata written here. A file that has lost its header still amends the book."""
        if self.errata in self.roots or not self.has_errata:
            return self.given
        return self.errata if self._amends(self.errata) else f"{self.given}+{self.errata}"

    def version(self, book: str, overlay: Mapping[str, str] | None = None) -> Version:
        """Raises RulesError."""
        return find_version(book, overlay, self.folder.root)

    def edition(self, version: Version) -> Edition:
        """Raises RulesError."""
        with self.lock:
            found = next((x for x in self._editions if x.version == version), None) or _edition_of(version)
            self._editions = [found, *(x for x in self._editions if x is not found)][:_MOST_EDITIONS]
            return found

    def standing(self, switches: str) -> Standing:
        try:
            version = self.version(self.book + switches)
            self._files |= dict.fromkeys(version.files)
            edition = self._last_good[switches] = self.edition(version)
        except RulesError as failure:
            return Standing(self._last_good.get(switches) or self._as_given(), failure.diagnostics)
        self.title = edition.book.title
        return Standing(edition)

    def _as_given(self) -> Edition | None:
        with suppress(RulesError):
            return self.edition(self.version(self.given))
        return None

    def sound(self, switches: str) -> Edition:
        """Raises RulesError unless the book loads as it now stands."""
        edition, faults = self.standing(switches)
        if faults or not edition:
            raise RulesError(*faults)
        return edition
