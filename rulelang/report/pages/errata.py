"""Changes as the entries of an errata sheet, and what they mark in the rules."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction

from attrs import frozen

from rulelang.analysis.diff import MARKS, Change, Comparison
from rulelang.analysis.diff.rules import match_rules
from rulelang.citations import Rule
from rulelang.report.diff import excerpt, rules_reached
from rulelang.report.errata_sheet import Sheet
from rulelang.report.pages.templating import fill
from rulelang.report.pages.index import Index, Link
from rulelang.report.pages.layers import layer_notes
from rulelang.report.pages.words import Run, edits
from rulelang.spelling import titled

_SHORT = 24


@frozen
class Entry:
    kind: str
    subject: str
    is_prose: bool
    # Before and after in one, with what was lost and gained marked.
    text: list[list[Link]]
    # The values before and after, if both are short enough to read side by side.
    values: tuple[str, str] | None
    affects_play: bool
    sources: list[str]
    # The rule whose amendment made it, if that is another.
    made_by: Link | None
    odds: tuple[str, dict[str, tuple[Fraction, Fraction]]] | None
    reaches: list[Link]


@frozen
class Group:
    """The entries of one rule."""

    link: Link
    title: str
    state: str
    entries: list[Entry]
    # The subjects of further changes, which are only named.
    others: list[str]


def is_for_players(change: Change) -> bool:
    """Examples, invariants and tactics are the editor's own business."""
    return not change.parts or change.parts[-1].sort not in ("example", "invariant", "tactic")


class Changes:
    """A comparison, by the rules of its new version. A rule that is gone stands for itself."""

    def __init__(self, comparison: Comparison, changes: Iterable[Change] | None = None) -> None:
        self.comparison, self.matching = comparison, comparison.matching
        self.old, self.new = self.matching.old.code, self.matching.new.code
        self.later = match_rules(self.matching)
        self.earlier = {new: old for old, new in self.later.items()}
        self.gone = [rule for rule in self.old.program.book.rules if rule not in self.later]
        self.notes = layer_notes(self.old) | layer_notes(self.new)
        self.by_rule: dict[Rule | None, list[Change]] = {}
        for change in comparison.changes if changes is None else changes:
            rule = change.home
            self.by_rule.setdefault(self.later.get(rule, rule) if rule else None, []).append(change)
        self.all = [change for changes in self.by_rule.values() for change in changes]

    def state(self, rule: Rule | None) -> str:
        if rule and rule not in self.earlier:
            return "deleted" if rule in self.gone else "new"
        return "changed" if rule in self.by_rule else ""

    def groups(self, order: Iterable[Rule], index: Index, most: int | None = None) -> list[Group]:
        """With `most`, a rule has at most so many entries, and a new one has only its text."""
        found = []
        for rule in (rule for rule in (None, *order) if rule in self.by_rule):
            changes, state = sorted(self.by_rule[rule], key=lambda x: not _is_prose(x)), self.state(rule)
            is_told = most is not None and state == "new" and _is_prose(changes[0])
            count = 1 if is_told else most or len(changes)
            entries = [self._entry(change, index) for change in changes[:count]]
            others = list(dict.fromkeys(x.path.removesuffix(MARKS) for x in changes[count:]))
            found.append(Group(index.link(rule), rule.title if rule else "General", state, entries, others))
        return found

    def _entry(self, change: Change, index: Index) -> Entry:
        old, new = change.old or "", change.new or ""
        is_prose = _is_prose(change) or change.path.endswith(MARKS)
        if (
            change.path == "text" and change.kind != "changed" and change.home
        ):  # The diff puts the title first.
            old, new = (text.removeprefix(f"{change.home.title}.").strip() for text in (old, new))
        if not is_prose:
            old, new = excerpt(old, new), excerpt(new, old)
        runs = edits(old, new) if old and new else [Run(new, "") if new else Run(old, "del")]
        notes = ((label, self.notes.get(label)) for label in change.layers)
        return Entry(
            change.kind,
            titled(change.path.replace(MARKS, ": notes")) if is_prose else change.path,
            is_prose,
            index.linked(runs) if is_prose else [[Link(text, "", edit) for text, edit in runs]],
            (old, new) if old and new and max(len(old), len(new)) <= _SHORT else None,
            change.affects_play,
            [", ".join(filter(None, (note.title, note.date))) if note else label for label, note in notes],
            index.link(change.made_by) if change.amends_rule else None,
            (change.odds.label, change.odds.shifts) if change.odds and change.odds.shifts else None,
            [index.numbered(number) or Link(number) for number in rules_reached([change])],
        )


def _is_prose(change: Change) -> bool:
    return not change.parts


def errata_page(sheet: Sheet) -> str:
    return fill("errata.html", sheet=sheet)
