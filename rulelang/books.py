"""A BOOK string to sources, from files, the package or git."""

from __future__ import annotations

import datetime
import os
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from attrs import frozen

from rulelang import limits
from rulelang.amend.sharing import names_outer_folders, short_label, short_names
from rulelang.amend.version import PRINTED, Version
from rulelang.diagnostics import RulesError, Span, error, suggest, suggest_or_list
from rulelang.paths import note_path, refuse_loop, short_name, split_revision
from rulelang.syntax import nodes as n
from rulelang.syntax.files import links_in, parse_file
from rulelang.textfiles import read_bytes, text_of

_PACKAGE = Path(__file__).parent
# A wheel has the books inside the package, and a checkout beside it.
SHELF = _PACKAGE / "rulebooks" if (_PACKAGE / "rulebooks").is_dir() else _PACKAGE.parent / "rulebooks"
LIBRARIES = SHELF / "libraries"
_SIGNS = "@+~"


def shipped() -> list[str]:
    return sorted(path.stem for path in SHELF.glob("*.rules"))


@frozen
class _File:
    path: str
    # With its colon, such as "HEAD:". Empty for the working folder.
    revision: str = ""

    @property
    def name(self) -> str:
        return self.revision + Path(os.path.normpath(self.path)).as_posix()

    @property
    def identity(self) -> tuple[str, str]:
        return os.path.realpath(self.path), self.revision

    def exists(self) -> bool:
        if not self.revision:
            return os.path.isfile(self.path)
        try:
            self._from_git("-e")
        except RulesError:
            return False
        return True

    def _from_git(self, option: str) -> bytes:
        from rulelang.git import ask_git  # It is slow to import.

        path = self.path or os.curdir
        with suppress(ValueError):  # It is on another drive, which git will say is outside the repository.
            path = os.path.relpath(path)
        hint = "The path is relative to the current folder, which must be in the repository."
        name = f"{self.revision}./{Path(path).as_posix()}"
        return ask_git("cat-file", option, name, doing=f"read {self.name}", hint=hint)

    def text(self) -> str:
        return text_of(self._from_git("blob") if self.revision else read_bytes(self.path), self.name)


def _on_shelf(name: str) -> _File | None:
    stem = name.removesuffix(".rules")
    if stem not in shipped():
        return None
    path = SHELF / f"{stem}.rules"
    return _File(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))


def _local(name: str) -> _File | None:
    return _File(name) if os.path.isfile(name) else _on_shelf(name)


def _prefixes(text: str) -> list[str]:
    """Where a name could end, longest first, since a file's name may itself hold @, + or ~."""
    return [text[:end] for end in range(len(text), 0, -1) if text[end : end + 1] in _SIGNS]


def _find_book(spec: str) -> tuple[_File, str]:
    """The book's file, and the rest of the string."""
    for prefix in _prefixes(spec):
        if file := _local(prefix):
            return file, spec[len(prefix) :]
    revision, path = split_revision(spec)
    if revision:
        *longer, shortest = _prefixes(path) or [""]
        # If git has none of them, it says why when the file is read.
        prefix = next((x for x in longer if _File(x, revision).exists()), shortest)
        return _File(prefix, revision), path[len(prefix) :]
    name = _prefixes(spec)[-1] if spec else ""
    refuse_loop(name)
    folder = os.path.dirname(name)
    nearby = [os.path.join(folder, path.name) for path in Path(folder).glob("*.rules")]
    for path in (name, *nearby):
        note_path(path)
    near = suggest(name, [*nearby, *shipped()]) or suggest_or_list(name, shipped())
    if f"{name}.rules" in nearby:
        near = f"Did you mean `{name}.rules`?"
    elif re.fullmatch(r"\d{4}-\d\d-\d\d|printed", name):
        near = f"Put the book before it, as in game.rules@{name}."
    raise error("file", f"There is no file or shipped rulebook called `{name}`.", None, near)


def book_holding(path: str, text: str) -> str:
    """The file itself if it has a header, or else a book in a folder above it that includes it."""
    if any(isinstance(entry, n.Header) for entry in parse_file(path, text).entries):
        return path
    for book in (book for folder in Path(path).parents for book in sorted(folder.glob("*.rules"))):
        with suppress(RulesError):
            if _File(path).name in list(find_version(str(book), {path: text}).files)[1:]:
                return str(book)
    return path


def is_within(path: str | Path, folder: Path) -> bool:
    """Wherever its links lead."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def _refuse_to_leave(folder: Path | None, file: _File, span: Span | None = None) -> None:
    if folder and not (is_within(file.path, folder) or is_within(file.path, SHELF)):
        hint = "Copy it into that folder, or start in one that holds all the book's files."
        raise error("file", f"{file.path} is outside the folder that rulelang was started in.", span, hint)


@frozen
class _Spec:
    """A BOOK string, taken apart."""

    roots: list[_File]
    variants: tuple[str, ...]
    without: tuple[str, ...]
    until: str | None


def _read_spec(spec: str, within: Path | None) -> _Spec:
    for name in re.split(f"[{_SIGNS}]", split_revision(spec)[1]) if within else ():
        _refuse_to_leave(within, _File(name))
    book, rest = _find_book(spec)
    roots, until = [book], None
    variants: list[str] = []
    without: list[str] = []
    while rest:
        sign, rest = rest[0], rest[1:]
        word = _prefixes(rest)[-1] if rest else ""
        note_path(word)
        files = (p for p in _prefixes(rest) if p.endswith(".rules") and _local(p))
        if sign == "+" and (path := next(files, None)) and (file := _local(path)):
            word = path
            roots.append(file)
        elif sign == "+" and word.endswith(".rules"):
            refuse_loop(word)
            raise error("file", f"There is no file called `{word}`.", None, "Check its name and folder.")
        elif sign == "@":
            until = _edition(word, until)
        else:
            (variants if sign == "+" else without).append(unicodedata.normalize("NFC", word))
        rest = rest[len(word) :]
    return _Spec(roots, tuple(variants), tuple(without), until)


def unread_version(spec: str, within: Path | None = None) -> Version:
    """With its roots and its switches, and no files. Raises RulesError if a root cannot be found."""
    found = _read_spec(spec, within)
    roots = tuple(dict.fromkeys(file.name for file in found.roots))
    return Version(spec, {}, {}, roots, found.variants, found.without, found.until)


def find_version(spec: str, overlay: Mapping[str, str] | None = None, within: Path | None = None) -> Version:
    """`overlay` gives texts to use in place of some files' own. With `within`, it reads only the .rules
    files in that folder, and those that ship with the package.

    Raises RulesError: with a place if a file names one that cannot be read, and otherwise without.
    """
    found = _read_spec(spec, within)
    book = found.roots[0]
    texts = {_File(path).identity: text for path, text in (overlay or {}).items()}
    sources = _Sources(book, texts, within)
    names = tuple(dict.fromkeys(sources.add(file, is_added=file is not book) for file in found.roots))
    version = Version(spec, sources.files, sources.links, names, found.variants, found.without, found.until)
    note_paths_of(version)
    return version


def note_paths_of(version: Version) -> None:
    for name, short in {version.label: short_label(version), **short_names(version)}.items():
        note_path(name, short)


def _edition(word: str, earlier: str | None) -> str:
    try:
        if earlier is None:
            return word if word == PRINTED else datetime.date.fromisoformat(word).isoformat()
    except ValueError:
        pass
    raise error(
        "usage", f"`@{word}` cannot be used here.", None, "Give one of @printed or a date, as in @2026-03-31."
    )


class _Sources:
    def __init__(self, book: _File, overlay: Mapping[tuple[str, str], str], within: Path | None) -> None:
        self.book, self.overlay, self.within = book, overlay, within
        self.files: dict[str, str] = {}
        self.links: dict[str, dict[str, str]] = {}
        self._names: dict[tuple[str, str], str] = {}

    def add(self, file: _File, is_added: bool = False, span: Span | None = None) -> str:
        if file.identity in self._names:
            return self._names[file.identity]
        if len(self.files) == limits.INCLUDED_FILES:
            raise error("limit", f"This book has more than {limits.INCLUDED_FILES} files.", span)
        _refuse_to_leave(self.within, file, span)
        if self.within and not file.identity[0].endswith(".rules"):
            raise error("file", f"{file.path} is not a .rules file.", span)
        name = self._names[file.identity] = file.name
        for path in (file.path, name):
            note_path(path, short_name(name, self.book.name))
        self.files[name] = self.overlay[file.identity] if file.identity in self.overlay else file.text()
        links = self.links[name] = {}
        for link in links_in(name, self.files[name]):
            try:
                links[f"{link.word} {link.target}"] = self.add(
                    _linked(file, link, self.within), span=link.span
                )
            except RulesError:
                # A file added with + amends the book that it is added to, wherever that is.
                if not (is_added and link.word == "amends"):
                    raise
        return name


def _linked(source: _File, link: n.Include, within: Path | None) -> _File:
    if link.word == "use":
        known = sorted(path.stem for path in LIBRARIES.glob("*.rules"))
        if link.target in known:
            return _File(str(LIBRARIES / f"{link.target}.rules"))
        hint = suggest_or_list(link.target, known) or 'For a file of your own, write include "name.rules".'
        raise error("unknown-name", f"There is no library called `{link.target}`.", link.span, hint)
    folder = os.path.dirname(source.path)
    file = _File(os.path.join(folder, link.target.replace("\\", "/")), source.revision)
    _refuse_to_leave(within, file, link.span)
    is_rules = file.path.endswith(".rules") and file.identity[0].endswith(".rules")
    if is_rules and file.exists():
        return file
    if link.word == "amends" and (book := _on_shelf(link.target)):
        return book
    refuse_loop(file.path, link.span)
    if names_outer_folders(link.target):
        note_path(link.target)
    if not is_rules:
        message = f'"{link.target}" is not a .rules file, and a rulebook reads nothing else.'
        raise error("missing-file", message, link.span, "Give the whole name, ending in .rules.")
    nearby = [path.name for path in Path(file.path).parent.glob("*.rules")]
    hint = (
        suggest(Path(file.path).name, nearby)
        or "The path is relative to the folder of the file that names it."
    )
    raise error("missing-file", f'There is no file "{link.target}".', link.span, hint)
