"""One version of the rules, as plain data: enough to rebuild it with no files at hand."""

from __future__ import annotations

from collections.abc import Mapping

from attrs import evolve, frozen

PRINTED = "printed"


@frozen
class Version:
    # What the user called it, such as "outpost@printed+night".
    label: str
    # The text of every file, by name.
    files: Mapping[str, str]
    # For each file, the file that each of its lines such as "include map.rules" leads to.
    links: Mapping[str, Mapping[str, str]]
    # The book, then any files of amendments added with +.
    roots: tuple[str, ...]
    variants: tuple[str, ...] = ()
    # Errata switched off by name.
    without: tuple[str, ...] = ()
    # PRINTED for no errata, a date for those up to then, None for all.
    until: str | None = None

    def as_book(self) -> str:
        """A BOOK string that names it."""
        endings = [f"@{self.until}"] if self.until else []
        endings += [f"+{name}" for name in (*self.roots[1:], *self.variants)]
        endings += [f"~{name}" for name in self.without]
        return self.roots[0] + "".join(endings)

    @property
    def switches(self) -> str:
        """The endings that choose its errata and variants."""
        return evolve(self, roots=("",)).as_book()

    def essentials(self) -> Version:
        """Without its label, and without the files that its roots do not lead to."""
        read = list(self.roots)
        for name in read:  # It grows as we go.
            read += set(self.links.get(name, {}).values()).difference(read)
        files = {name: text for name, text in self.files.items() if name in read}
        links = {name: targets for name, targets in self.links.items() if name in read}
        return evolve(self, label="", files=files, links=links)

    @staticmethod
    def of_text(text: str, name: str = "book.rules") -> Version:
        """The version that a single file with no includes makes."""
        return Version(name, {name: text}, {}, (name,))
