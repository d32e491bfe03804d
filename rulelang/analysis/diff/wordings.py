"""Compares two versions' `words` and `why`, and finds the edits that have left a rule's words behind."""

from __future__ import annotations

from collections.abc import Iterator

from rulelang.amend.unworded import is_quoted, words_unchanged
from rulelang.analysis.diff.changes import WORDS, Change
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.rules import match_rules, text_of
from rulelang.analysis.overwritten import overwritten
from rulelang.citations import Origin
from rulelang.diagnostics import Diagnostic
from rulelang.program import Program
from rulelang.program.words import COLUMNS, Entry
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse

# A change to one of these is to a chart, a roster or a map, which need no other words.
_GRIDS = ("table", "thing", "field", "kind")


def wording_changes(matching: Matching) -> Iterator[Change]:
    """For what both versions have. The words of anything else come and go with it."""
    programs = matching.old.program, matching.new.program
    olds, news = map(_wordings, programs)
    for path in (path for path in olds | news if all(_has(program, path) for program in programs)):
        (old, was), (new, now) = (found.get(path, (None, None)) for found in (olds, news))
        if old != new:
            yield Change("changed", path + WORDS, old, new, False, (was, now))


def _has(program: Program, path: str) -> bool:
    host, _, part = path.partition(" ")[0].partition(".")
    symbol = program.symbols.get(host)
    parts = next((getattr(symbol, x) for x in ("members", "cases", "fields") if hasattr(symbol, x)), None)
    return symbol is not None and (not part or parts is None or part in (*parts, "new", "delete"))


def _wordings(program: Program) -> dict[str, tuple[str, Origin]]:
    found = {path: (_cells(entry), entry.origin) for path, entry in program.words.entries.items()}
    for node in program.book.wordings:
        if isinstance(node, n.Why):
            path = f"{'.'.join(node.path)} why"
            text = ", ".join(map(unparse, node.calls)) + (f" if {unparse(node.guard)}" if node.guard else "")
            found[path] = (f"{found[path][0]}; {text}" if path in found else text), node.origin
    return found


def _cells(entry: Entry) -> str:
    return "; ".join(f'{column} "{text}"' for column in COLUMNS if (text := getattr(entry, column)))


def unworded_edits(matching: Matching, changes: list[Change]) -> list[Diagnostic]:
    """As `check` warns of an erratum: those that are new, and the same for edits to the book itself."""
    old, new = matching.old, matching.new
    known = {warning.message for warning in old.program.book.unworded}
    found = [warning for warning in new.program.book.unworded if warning.message not in known]
    edited = {x.home: x for x in reversed(changes) if not x.layers and _needs_words(matching, x)}
    for before, rule in match_rules(matching).items() if edited else ():
        change, words = edited.get(rule) or edited.get(before), text_of(new, rule)
        if (
            change
            and words
            and words == text_of(old, before)
            and not new.program.book.is_in_library(rule.span)
        ):
            hint = "If the words are no longer right, edit them too."
            found.append(words_unchanged("This edit", rule, words, rule.span, hint))
    return found


def _needs_words(matching: Matching, change: Change) -> bool:
    if not (change.affects_play and change.parts) or (part := change.parts[-1]).sort in _GRIDS:
        return False
    if part.sort == "const":
        return not is_quoted(matching.new.program.book, part.name)
    if part.is_clause and change.kind == "added":
        return not any(part.wording)
    if part.is_clause and change.kind == "changed":
        return change.parts[0].wording == part.wording
    # A new def or procedure does nothing until some other change uses it.
    return len(change.parts) > 1 or part.is_clause or part.sort in ("trigger", "action", "hide")


def warnings_of(matching: Matching, changes: list[Change]) -> list[Diagnostic]:
    """Of starting values that only the new version sets, and of words that it has left behind."""
    old, new = matching.old.program, matching.new.program
    starts = [start for start in new.book.starts if start not in old.book.starts]
    return [*overwritten(new, starts), *unworded_edits(matching, changes)]
