"""Changes as a page lists them, and what they mark in the rules."""

from __future__ import annotations

from collections.abc import Iterable

from attrs import frozen

from rulelang.analysis.diff import Change, Comparison
from rulelang.analysis.diff.rules import match_rules
from rulelang.citations import Rule
from rulelang.report.change_words import ChangeWords
from rulelang.report.diff import excerpt, rules_reached
from rulelang.report.diff_in_words import cited
from rulelang.report.edits import Run, edits
from rulelang.report.layer_notes import layer_notes
from rulelang.report.pages.index import Index, Link
from rulelang.report.told import Told
from rulelang.spelling import capital

# Pieces of code for one rule.
_MOST_CODE = 40


@frozen
class Entry:
    # The change in words. That of a text has what was lost and gained marked.
    text: list[list[Link]]
    affects_play: bool
    sources: list[str]
    # The rule whose amendment made it, if that is another.
    made_by: Link | None
    odds: str
    grid: list[list[str]]


@frozen
class Group:
    """The entries of one rule."""

    link: Link
    title: str
    state: str
    entries: list[Entry]
    # How many more there are, which are left out.
    more: int
    # What works differently in a way that only its code shows, and that code before and after in one.
    mechanisms: list[str]
    code: list[tuple[str, list[Link]]]
    # The other rules that use what has changed.
    reaches: list[Link]


def is_for_players(change: Change) -> bool:
    """Examples, invariants and tactics are the editor's own business."""
    return not change.parts or change.parts[-1].sort not in ("example", "invariant", "tactic")


class Changes:
    """A comparison, by the rules of its new version. A rule that is gone stands for itself."""

    def __init__(self, comparison: Comparison, changes: Iterable[Change] | None = None) -> None:
        self.comparison, self.matching = comparison, comparison.matching
        self.old, self.new = self.matching.old.code, self.matching.new.code
        self.words = ChangeWords(self.matching)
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
        """With `most`, a rule has at most so many entries."""
        return [self._group(rule, index, most) for rule in (None, *order) if rule in self.by_rule]

    def _group(self, rule: Rule | None, index: Index, most: int | None) -> Group:
        changes = sorted(self.by_rule[rule], key=lambda change: bool(change.parts))
        told = self.words.tell_all(changes)
        worded = [pair for pair in told if pair[1].sort == "words" or (pair[1].sort == "aside" and not most)]
        mechanisms = [pair for pair in told if pair[1].sort == "mechanism"]
        reached = {x.origin.number: x.origin.rule for change in changes for x in change.reaches}
        return Group(
            index.link(rule),
            rule.title if rule else "General",
            self.state(rule),
            [self._entry(*pair, index) for pair in worded[:most]],
            len(worded[most:]) if most else 0,
            list(dict.fromkeys(x.subject for _, x in mechanisms)),
            [(change.path, _code(change)) for change, _ in mechanisms[:_MOST_CODE]],
            [
                Link(cited(other), index.link(other).target)
                for number in rules_reached(changes)
                if (other := reached[number]) and not (rule and rule.number == number)
            ],
        )

    def _entry(self, change: Change, told: Told, index: Index) -> Entry:
        runs = [Run(told.sentence)]
        if told.passages:
            runs = [
                Run(f"{capital(told.subject)}: " if told.subject else ""),
                *edits(change.old or "", change.new or ""),
            ]
        notes = ((label, self.notes.get(label)) for label in change.layers)
        return Entry(
            index.linked(runs),
            change.affects_play,
            [", ".join(filter(None, (note.title, note.date))) if note else label for label, note in notes],
            index.link(change.made_by) if change.amends_rule else None,
            self.words.odds(change).replace("->", "→"),
            told.grid,
        )


def _code(change: Change) -> list[Link]:
    old, new = change.old or "", change.new or ""
    return [Link(text, "", edit) for text, edit in edits(excerpt(old, new), excerpt(new, old))]
