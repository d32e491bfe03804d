"""Finds the errata that change what a rule does and leave its words as they were.

A chart, a roster and a map are their own words, and so is a constant that a rule's text quotes. A
rule with no text has none to fall out of step.
"""

from __future__ import annotations

from typing import Any

from rulelang.amend import amendments, grids
from rulelang.amend.book import Book
from rulelang.amend.draft import Draft, key_of
from rulelang.amend.layers import Layer
from rulelang.citations import Rule
from rulelang.diagnostics import Diagnostic, Span
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import on_one_line, unparse

_LONGEST_QUOTE = 400
# Changes to these speak for themselves, or change no rule.
_SELF_EXPLAINING = n.Table | n.Roster | n.Map | n.Kind | n.Example | n.Invariant | n.Tactic


def words_unchanged(cause: str, rule: Rule, words: str, span: Span, hint: str) -> Diagnostic:
    quote = words if len(words) <= _LONGEST_QUOTE else f"{words[:_LONGEST_QUOTE]}..."
    message = f'{cause} changes what rule {rule.number} does, but none of its words: "{quote}"'
    return Diagnostic("words-unchanged", message, span, hint, "warning")


def is_quoted(book: Book, constant: str) -> bool:
    texts = (text for paragraphs in book.prose.values() for text in paragraphs)
    return any(isinstance(x, n.Name) and x.name == constant for text in texts for x in n.walk(text))


def unworded(draft: Draft, layer: Layer) -> list[Diagnostic]:
    """Call it before the layer is applied. A variant's own text stands beside the book's, so it has none."""
    if layer.label is None or layer.label.startswith("variant "):
        return []
    rules = {rule.number: rule for rule in draft.book.rules}
    lines, worded = list(layer.lines()), set[str]()
    for node, within in lines:
        match node:
            case n.RewordPhrase(subject, new, old) if unparse(new) != _phrase(draft, node, old):
                worded.add(subject)
            case n.Clarify(subject) | n.Reword(subject) | n.RemoveRule(subject):
                worded.add(subject)
            case n.KeepWords(numbers):
                worded.update(numbers)
            case n.RuleText() if within:
                worded.add(within.number)
    found: dict[Rule, Diagnostic] = {}
    for node, within in lines:
        if (within and within.number in worded) or not (changed := _changed_by(draft, node)):
            continue
        home, clause = changed
        rule = (within and rules.get(within.number)) or home
        if not rule or not worded.isdisjoint((rule.number, home and home.number, _path_of(node))):
            continue
        if words := on_one_line(draft.book.prose.get(rule, ())) or clause:
            subject = rule.as_written if draft.book.prose.get(rule) else _path_of(node)
            hint = (
                f'Add reword {subject} "the new phrase" was "the old phrase". '
                f"If the words are still right, add: keep words {rule.as_written}"
            )
            cause = "This" if layer.label.startswith("file ") else f"The {layer.label}"
            found.setdefault(rule, words_unchanged(cause, rule, words, node.span, hint))
    return list(found.values())


def _phrase(draft: Draft, node: n.RewordPhrase, old: n.Template | None) -> str:
    """What it replaces, in quotes."""
    if old:
        return unparse(old)
    clause = amendments.find_clause(draft, node.path, node.span) if draft.find_all(node.path[0]) else None
    return f'"{getattr(clause, "words", "")}"'


def _path_of(node: n.Node) -> str:
    return key_of(node.new) if isinstance(node, n.Replace) else ".".join(getattr(node, "path", ()))


def _changed_by(draft: Draft, node: n.Node) -> tuple[Rule | None, str | None] | None:
    """The rule whose working a line changes, and the words of the clause whose condition it changes."""
    if isinstance(node, n.Trigger | n.Action | n.Hide):
        return None, None
    is_a_new_clause = isinstance(node, n.Modifier | n.Clause)
    if getattr(node, "words", None) or isinstance(node, n.RewordPhrase | _SELF_EXPLAINING):
        return None
    name, *part = _path_of(node).split(".")
    slots = draft.find_all(name) if is_a_new_clause or isinstance(node, n.Amendment) else []
    host: Any = slots[0].node if slots else None
    if not host or isinstance(host, _SELF_EXPLAINING) or name in grids.roster_ids(draft):
        return None
    if isinstance(host, n.Const) and not part and is_quoted(draft.book, name):
        return None
    clause = amendments.find_clause(draft, (name, *part), node.span) if part else None
    if not clause:
        return host.origin.rule, None
    new_words = getattr(node.new, "words", None) if isinstance(node, n.Replace) else None
    if isinstance(clause, n.Tactic) or new_words not in (None, clause.words):
        return None
    words = None if isinstance(node, n.Set | n.Remove) else clause.words
    return clause.origin.rule or host.origin.rule, words
