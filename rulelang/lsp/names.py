"""What the name at the cursor stands for, and which names could go there."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from rulelang.check.prose import REFERENCE
from rulelang.diagnostics import Source, Span
from rulelang.lsp.index import LAYERS, RULES, Entry
from rulelang.lsp.page import COMMENT, TEXT, Local, page_of
from rulelang.lsp.workspace import View
from rulelang.program.operations import SIGNATURES
from rulelang.syntax.parser import grammar_text

_LINK = re.compile(r'\s*(include|amends|use)\s+"?([^"#]*[^"#\s])')
_RULE_NUMBER = re.compile(r'\s*(?:rule|clarify|reword|renumber)\s+(?:"([^"]*)"|(\w+(?:\.\w+)*))')
# The names and dot before a word: `unit.at.`, or just the dot after a bracket.
_BEFORE = re.compile(r"((?:[^\W\d]\w*\.)*?[^\W\d]\w*|[)\]])\.$")
# A local's type may come from another local's. Far enough for any book, and it ends circles.
_HOPS = 6


@cache
def keywords() -> list[str]:
    return sorted(set(re.findall(r'"([a-z_]+)"', grammar_text())))


class Cursor:
    """`line` counts from 1, and `offset` is how many characters are before the cursor in it."""

    def __init__(self, view: View, line: int, offset: int) -> None:
        self.view, self.page = view, page_of(view.source)
        self.line = min(line, len(self.page.lines) - 1)
        self.text, self.code = self.page.lines[self.line], self.page.code[self.line]
        self.offset = min(offset, len(self.text))
        self.declared = [entry for entry in view.entries if not entry.verb]
        word = self._under(re.compile(r"(\w+)"), self.code)
        self.word, self.start = (word[0], word.start()) if word else ("", self.offset)
        before = _BEFORE.search(self.code[: self.start])
        self.subject = before and before[1]

    def _under(self, pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
        return next((x for x in pattern.finditer(text) if x.start() <= self.offset <= x.end()), None)

    def _named(self, host: str, name: str) -> list[Entry]:
        return [entry for entry in self.declared if (entry.host, entry.name) == (host, name)]

    def _locals(self) -> Iterator[Local]:
        yield from self.page.locals(self.line)
        for host in self._named("", self.page.host(self.line) or ""):
            assert host.span
            yield from page_of(host.span.source).locals(host.span.line)

    def _host_of(self, names: str, hops: int = _HOPS) -> str:
        """Whose parts follow `names.`, as far as declared types tell."""
        first, *rest = names.removesuffix("(").split(".")
        if local := next((local for local in self._locals() if local.name == first), None):
            host = self._host_of(local.source, hops - 1) if hops else ""
        elif entry := next(iter(self._named("", first)), None):
            is_value = (
                names.endswith("(")
                or entry.sort in ("thing", "var")
                or (entry.sort == "const" and entry.type)
            )
            host = entry.type if is_value else entry.name
        else:
            return ""
        for name in rest:
            host = next((entry.type or host for entry in self._named(host, name)), "") if host else ""
        return host

    def _parts(self) -> list[Entry]:
        host = self._host_of(self.subject or "")
        parts = [entry for entry in self.declared if host and entry.host == host]
        return parts or [entry for entry in self.declared if entry.sort == "field"]

    def meanings(self) -> list[Entry]:
        """The declarations that it may stand for."""
        if (link := _LINK.match(self.text)) and self.code.lstrip().startswith(link[1]):
            file = self.view.version.links.get(self.view.source.name, {}).get(f"{link[1]} {link[2]}")
            if file:
                return [Entry("", file, "file", Span(Source(file, self.view.version.files[file]), 1, 1))]
        if (number := _RULE_NUMBER.match(self.text)) and self.offset <= number.end():
            return self._named(RULES, number[1] or number[2])
        if (reference := self._under(REFERENCE, self.text)) and self.code[reference.start()] == TEXT:
            return self._named(RULES, reference[1])
        if not self.word:
            return []
        here = (self.view.source.name, self.line, self.start + 1)
        for entry in self.view.entries:
            span = entry.span
            if (
                span
                and (span.source.name, span.line, span.column) == here
                and (same := self._named(entry.host, entry.name))
            ):
                return same
        named = [entry for entry in self.declared if entry.name == self.word and entry.host != RULES]
        if self.subject:
            return [entry for entry in self._parts() if entry.name == self.word] or named
        is_label = re.match(r"\s*=(?!=)", self.code[self.start + len(self.word) :]) and re.search(
            r"[(,]\s*$", self.code[: self.start]
        )
        if is_label:
            return [entry for entry in named if entry.sort == "field"]
        if local := next((local for local in self._locals() if local.name == self.word), None):
            return [Entry("", local.name, "local", local.span)]
        values = [entry for entry in named if not entry.host or entry.sort == "member"]
        lists_fields = re.search(r"\||\bexcept\b", self.code[: self.start])
        return values or ([] if self.word in keywords() and not lists_fields else named)

    def definitions(self) -> list[Entry]:
        """The declaration, then whatever replaces it."""
        meanings = self.meanings()
        keys = {(entry.host, entry.name) for entry in meanings if entry.sort != "local"}
        everything = (*self.view.entries, *self.view.later)
        return meanings + [x for x in everything if x.verb == "replace" and (x.host, x.name) in keys]

    def completions(self) -> list[Entry]:
        """The likeliest first, and each name once."""
        last = self.code[self.offset - 1 : self.offset]
        if last == TEXT and re.search(r"\[[\w.()]*$", self.text[: self.offset]):
            found = [entry for entry in self.declared if entry.host == RULES]
        elif last in (TEXT, COMMENT):
            found = []
        elif self.subject:
            found = self._parts()
        elif re.match(r"\s*(clarify|reword|renumber)\s+[\w.]*$", self.code[: self.offset]):
            found = [entry for entry in self.declared if entry.host == RULES]
        elif re.match(
            r"(erratum|variant)\s.*\s(after|requires|supersedes|excludes)\s", self.code[: self.start]
        ):
            found = [entry for entry in self.declared if entry.host == LAYERS]
        elif re.search(r"\boverrides\s[\w\s,]*$", self.code[: self.start]):
            host = self.page.host(self.line)
            found = [x for x in self.declared if x.sort == "clause" and host in (None, x.host)]
        elif last in (".", "["):  # The editor asked of its own accord, in `1..` or at the start of a list.
            found = []
        else:
            found = [Entry("", local.name, "local", local.span) for local in self._locals()]
            found += [entry for entry in self.declared if not entry.host or entry.sort == "member"]
            found += [Entry("", name, "built-in") for name in SIGNATURES]
            found += [Entry("", name, "type") for name in ("Int", "Number", "Bool", "Text", "Side", "Odds")]
            found += [Entry("", word, "keyword") for word in (*keywords(), "actor", "option", "previous")]
        first: dict[str, Entry] = {}
        for entry in found:
            first.setdefault(entry.name, entry)
        return list(first.values())
