"""Reads a version's files in the order that they apply, with includes in place."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from rulelang.amend.book import Book, File
from rulelang.syntax import nodes as n
from rulelang.syntax.files import parse_file


def read_files(book: Book) -> list[File]:
    """The base file, then each amending file: after those it amends, otherwise by name."""
    reader = _Reader(book)
    first, *added = book.version.roots
    for name in (first, *added):
        reader.visit(name, (), is_added=name != first)
    waiting = sorted(reader.files.values(), key=lambda f: (f.name != reader.base, f.stem, f.name))
    ordered: list[File] = []
    while waiting:
        ready = next(f for f in waiting if not any(other.name in f.amends for other in waiting))
        waiting.remove(ready)
        ordered.append(ready)
    return ordered


class _Reader:
    def __init__(self, book: Book) -> None:
        self.book = book
        self.files: dict[str, File] = {}
        self.included: set[str] = set()
        self.base = ""

    def parse(self, name: str) -> tuple[n.Node, ...]:
        parsed = parse_file(name, self.book.version.files[name])
        self.book.diagnostics += parsed.diagnostics
        self.book.lost |= parsed.lost
        return parsed.entries

    def follow(self, name: str, link: n.Include, chain: tuple[str, ...]) -> str | None:
        target = self.book.version.links.get(name, {}).get(f"{link.word} {link.target}")
        if target is None:
            self.book.fail("missing-file", f'There is no file "{link.target}".', link.span)
        elif target in (*chain, name):
            circle = " -> ".join((*chain, name, target))
            hint = f"Remove one `{link.word}` from the circle."
            self.book.fail("limit", f"These files go round in a circle: {circle}.", link.span, hint)
            return None
        return target

    def visit(self, name: str, chain: tuple[str, ...], is_added: bool) -> None:
        if name in self.files:
            return
        entries = self.parse(name)
        header = entries[0] if entries and isinstance(entries[0], n.Header) else None
        settings = header.entries if header else ()
        links = [entry for entry in settings if isinstance(entry, n.Include) and entry.word == "amends"]
        if not links and chain and is_added:
            return  # The book to amend is the one that was asked for, even if the file names a copy.
        known = self.book.version.links.get(name, {})
        findable = [link for link in links if not is_added or f"amends {link.target}" in known]
        amends = [target for link in findable if (target := self.follow(name, link, chain))]
        for target in amends:
            self.visit(target, (*chain, name), is_added)
        if not links and not is_added:
            self.take_base(name, header, entries)
        elif header and any(isinstance(entry, n.Rule) for entry in entries):
            self.book.other_titles.append(header.title)
        body = [entry for entry in settings if self.setting(entry, name == self.base)]
        body += entries[1:] if header else entries
        self.files[name] = File(name, header, tuple(self.expand(name, body, ())), tuple(amends))

    def take_base(self, name: str, header: n.Header | None, entries: tuple[n.Node, ...]) -> None:
        if self.base and header:
            message = f"This amends two books, {self.base} and {name}."
            self.book.fail("amendment", message, header.span, "A file can amend only one game.")
        self.base = name
        if header:
            self.book.title, self.book.start = header.title, header.span
        elif "rulebook" not in self.book.lost:
            hint = 'Start it with `rulebook "Title":`. If another file includes this one, give that one.'
            span = entries[0].span if entries else parse_file(name, self.book.version.files[name]).start
            self.book.fail("syntax", "This file has no header.", span, hint)

    def setting(self, entry: n.Node, is_base: bool) -> bool:
        """Take in one line of a header. Returns whether it belongs with the file's body instead."""
        match entry:
            case n.Include(word):
                return word != "amends"
            case n.RuleText(text):
                (self.book.prose.setdefault(None, []) if is_base else self.book.remarks).append(text)
            case n.Edition(text):
                self.book.edition = text if is_base else self.book.edition
            case n.Sides() if self.book.sides in (None, entry):
                self.book.sides = entry
            case n.Sides():
                self.book.fail("syntax", "The sides are already named.", entry.span, "Remove this line.")
            case _:
                hint = "It holds only text, `edition`, `sides`, `include`, `use` and `amends`: unindent this."
                self.book.fail("syntax", "This cannot stand in the header.", entry.span, hint)
        return False

    def expand(
        self, name: str, entries: list[n.Node], chain: tuple[str, ...], is_in_layer: bool = False
    ) -> Iterator[n.Node]:
        """A layer inside a layer is an error, so its includes are not followed."""
        for entry in entries:
            if isinstance(entry, n.Layer) and not is_in_layer:
                # Each layer may include a file afresh, since which of them are on is not yet known.
                outer, self.included = self.included, set(self.included)
                yield replace(
                    entry, entries=tuple(self.expand(name, list(entry.entries), chain, is_in_layer=True))
                )
                self.included = outer
            elif not isinstance(entry, n.Include) or entry.word == "amends":
                yield entry
            elif (target := self.follow(name, entry, chain)) and target not in self.included:
                self.included.add(target)
                self.book.libraries |= {target} if entry.word == "use" else set()
                yield from self.expand(target, list(self.parse(target)), (*chain, name), is_in_layer)
