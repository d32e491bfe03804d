"""A long diff, as an errata sheet would give it: each rule's title and text, then what it changes."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from itertools import groupby

from rulelang.amend.version import PRINTED
from rulelang.analysis.diff import MARKS, Change, Comparison
from rulelang.diagnostics import listing, plural
from rulelang.report.diff import changes_text, count_text, described, rules_reached
from rulelang.report.text import rules_listed

# A diff with no more changes than this is listed in full.
_FEW = 40
# More cells of one grid than this are only counted.
_MOST_CELLS = 12
_WIDTH, _INDENT = 100, "    "


def comparison_text(comparison: Comparison, in_full: bool = False) -> Iterator[str]:
    yield from by_version(comparison.every_change, in_full)
    yield from summary_text(comparison)


def by_version(changes: list[Change], in_full: bool = False) -> Iterator[str]:
    for ending in dict.fromkeys(change.only_in for change in changes):
        if ending is not None:
            yield version_title(ending)
        yield from fitting_text([change for change in changes if change.only_in == ending], in_full)
        yield ""


def summary_text(comparison: Comparison) -> Iterator[str]:
    changes, names = comparison.every_change, comparison.on_offer
    yield count_text(changes) if changes or not names else "The rules in force are the same."
    if names:
        yield f"The amending file also has {listing(names)}, which {'are' if names[1:] else 'is'} off."


def version_title(ending: str) -> str:
    sign, names = ending[:1], ending[1:].split("+")
    if sign == "+":
        return f"With the {'variants' if names[1:] else 'variant'} {listing(names)}:"
    if sign == "~":
        return f"Without the erratum {names[0]}:"
    if sign == "@":
        return (
            "As printed, before any erratum:" if names == [PRINTED] else f"With the errata up to {names[0]}:"
        )
    return "With all errata and no variants:"


def fitting_text(changes: list[Change], in_full: bool = False) -> Iterator[str]:
    if in_full or len(changes) <= _FEW:
        yield from changes_text(changes)
        return
    told = [change for change in changes if not _is_aside(change)]
    layers = {layer for change in told for layer in change.layers}
    for number, own in groupby(told, lambda change: change.rule):
        yield from _rule(number, list(own), names_layers=len(layers) > 1)
        yield ""
    source = f"All from {layers.pop()}. " if len(layers) == 1 else ""
    asides = plural(len(changes) - len(told), "change")
    yield f"{source}--all lists each in full, and {asides} to examples, tactics, invariants and marks."


def _is_aside(change: Change) -> bool:
    return change.path.endswith(MARKS) or any(not part.can_affect_play for part in change.parts)


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=_INDENT, subsequent_indent=_INDENT)


def _rule(number: str, changes: list[Change], names_layers: bool) -> Iterator[str]:
    rule = changes[0].filed_under
    layers = sorted({layer for change in changes for layer in change.layers}) if names_layers else []
    yield f"{number}  {rule.title if rule else ''}".strip() + (f"  ({', '.join(layers)})" if layers else "")
    text = next((c for c in changes if c.path == "text" and c.kind == "added" and not c.parts), None)
    yield from _wrapped(str(text.new).removeprefix(f"{rule.title}.").strip()) if text and rule else ()
    wholes = [change for change in changes if _is_whole_declaration(change)]
    rest = [change for change in changes if change is not text and change not in wholes]
    for grid, found in groupby(rest, lambda change: change.path.partition("[")[0]):
        cells = list(found)
        if len(cells) > _MOST_CELLS:
            yield f"  - {grid}: {len(cells):,} entries change"
        else:
            yield from (line for change in cells for line in _entry(change))
    for kind, word in (("added", "new"), ("removed", "repealed")):
        if names := [change.path for change in wholes if change.kind == kind]:
            yield from textwrap.wrap(
                f"  - {word}: {listing(names, most=20)}", _WIDTH, subsequent_indent=_INDENT
            )
    if reached := [other for other in rules_reached(changes) if other != number]:
        yield f"  reaches {rules_listed(reached)}"


def _is_whole_declaration(change: Change) -> bool:
    """A trigger acts of itself, so it is told like a change to a body."""
    is_one_sided = change.kind in ("added", "removed") and len(change.parts) == 1
    return is_one_sided and change.parts[0].sort not in ("clause", "require", "trigger")


def _entry(change: Change) -> Iterator[str]:
    summary, details = described(change)
    where = f" (rule {change.amends_rule})" if change.amends_rule else ""
    if change.kind != "changed" and len(details) == 1:
        summary, details = f"{summary}: {details[0]}", []
    for index, line in enumerate([f"{change.path}{where}  {summary}", *details]):
        yield (_INDENT if index else "  - ") + (
            line if len(line) < 2 * _WIDTH else f"{line[: 2 * _WIDTH]}..."
        )
