"""Places in source text, and what can be said about them. `report.diagnostics` renders these."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from typing import Literal

from attrs import frozen
from msgspec import Struct

MOST_LISTED = 12


class Source(Struct, frozen=True, cache_hash=True):
    """The text of one file, under the name that messages give it."""

    name: str
    text: str

    def __repr__(self) -> str:
        return f"Source({self.name!r})"

    def line(self, number: int) -> str:
        lines = self.text.split("\n")
        return lines[number - 1] if 0 < number <= len(lines) else ""


class Span(Struct, frozen=True, gc=False):
    """Where something is. Lines and columns count from 1."""

    source: Source
    line: int
    column: int
    # Just after its last character. Both are 0 for a place that is only a point, such as a file's start.
    end_line: int = 0
    end_column: int = 0

    @property
    def start(self) -> Span:
        return Span(self.source, self.line, self.column)

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}"


@frozen
class Diagnostic:
    code: str
    message: str
    span: Span | None = None
    hint: str | None = None
    severity: Literal["error", "warning"] = "error"
    # The other places involved, each with a few words on its part.
    related: tuple[tuple[Span, str], ...] = ()

    @property
    def file(self) -> str | None:
        return self.span.source.name if self.span else None

    @property
    def line(self) -> int | None:
        return self.span.line if self.span else None

    @property
    def column(self) -> int | None:
        return self.span.column if self.span else None

    @property
    def is_fatal(self) -> bool:
        """Whether the book cannot load. Faults that printed books really have leave it playable."""
        tolerated = ("table-gap", "table-overlap", "duplicate-rule", "bad-reference")
        return self.severity == "error" and self.code not in tolerated


class RulesError(Exception):
    """A book could not be read, loaded or run. `diagnostics` says why."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    @property
    def code(self) -> str:
        """That of its first diagnostic."""
        return self.diagnostics[0].code

    def __str__(self) -> str:
        return "\n".join(f"{d.span}: {d.message}" if d.span else d.message for d in self.diagnostics)


def error(code: str, message: str, span: Span | None = None, hint: str | None = None) -> RulesError:
    return RulesError(Diagnostic(code, message, span, hint))


def as_fault(failure: RulesError | RecursionError | MemoryError) -> RulesError:
    if isinstance(failure, RecursionError):
        return error("limit", "This is nested too deeply.", None, "Name some of its parts.")
    return (
        failure if isinstance(failure, RulesError) else error("limit", "There is not enough memory for this.")
    )


def suggest(name: str, known: Iterable[str]) -> str | None:
    """A hint that offers the nearest known name, if any is near."""
    folded = {candidate.casefold(): candidate for candidate in sorted(known) if candidate != name}
    near = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0.65)
    return f"Did you mean `{folded[near[0]]}`?" if near else None


def suggest_or_list(name: str, known: Iterable[str]) -> str | None:
    """As `suggest`, but fall back on listing what there is."""
    names = list(known)
    if not names:
        return None
    return suggest(name, names) or f"There {'is only' if len(names) == 1 else 'are'} {listing(names)}."


def listing(words: Iterable[str], last: str = "and", most: int = MOST_LISTED) -> str:
    items = list(words)
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most} more"]
    return "".join(items) if len(items) < 2 else f"{', '.join(items[:-1])} {last} {items[-1]}"


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"
