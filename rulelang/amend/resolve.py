"""Applies a version's layers, one after another, to make a book."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace

from rulelang.amend import amendments, grids, libraries, maps, rewording, standins, steps, tables, values
from rulelang.amend.book import Book
from rulelang.amend.draft import Draft, Slot, key_of
from rulelang.amend.files import read_files
from rulelang.amend.layers import Layer, select_layers
from rulelang.amend.short_forms import spelt_out
from rulelang.amend.unworded import unworded
from rulelang.amend.version import Version
from rulelang.citations import Origin, Rule
from rulelang.diagnostics import Diagnostic, RulesError, Span, error, listing, suggest
from rulelang.syntax import nodes as n

_HOSTS: dict[type, tuple[tuple[type, ...], str]] = {
    n.Modifier: ((n.Modifiers, n.Const, n.Def), "list of modifiers, constant or def"),
    n.Clause: ((n.Permission, n.Action), "permission or action"),
}
_WITH_CLAUSES = (n.Modifiers, n.Permission, n.Action, n.Const, n.Def)


def resolve(version: Version, standins_from: int | None = None) -> Book:
    """Faults in the files become the book's diagnostics. Raises RulesError only for a bad version.

    `standins_from` is the place of a file. What that and later files put in place of stand-ins is left out.
    """
    book = Book(version)
    draft = Draft(book)
    book.files = read_files(book)
    layers = spelt_out(book, libraries.fit(book, select_layers(book, book.files)))
    for layer in layers:
        book.unworded += unworded(draft, layer)
        _LayerPass(draft, layer, standins_from is not None and layer.file >= standins_from).run()
    book.declarations = list(_with_clauses_joined(draft))
    book.layer_files = {layer.label: layer.file for layer in layers}
    book.real_data_files = sorted(draft.invented)
    standing = standins.ids_in(draft) if draft.invented else set()
    for file, ids in draft.invented.items():
        if gone := ids - standing:
            standins.set_aside(book, gone, file)
    return book


class _LayerPass:
    """A name may be used before it is declared, so a layer declares everything before it amends."""

    def __init__(self, draft: Draft, layer: Layer, keeps_standins: bool) -> None:
        self.draft, self.book, self.layer = draft, draft.book, layer
        self.keeps_standins = keeps_standins
        # Each with the variant that its rule needs, and so builds on.
        self.amendments: list[tuple[n.Amendment, str | None]] = []
        # For more of a roster, by the id of its `extend`.
        self.reserved: dict[int, Slot] = {}
        # They take effect together at the end, so every number in a layer is read as it stood before.
        self.renumberings: dict[Rule, n.Renumber] = {}
        self.new_rules: list[Rule] = []
        draft.layer, draft.also_builds_on, draft.repeals = layer, None, False

    def run(self) -> None:
        entries = self.layer.entries
        titled = {id(e): self.new_rule(e) for e in entries if isinstance(e, n.Rule) and e.title is not None}
        for entry in entries:
            if isinstance(entry, n.Rule):
                rule = titled.get(id(entry)) or self.continued_rule(entry)
                for inner in entry.entries:
                    self.place(inner, rule, entry.needs)
            else:
                self.place(entry, None)
        # A field may be added in one rule and set, or given a roster column, in an earlier one.
        for amendment, needs in sorted(self.amendments, key=lambda a: not self.adds_members(a[0])):
            self.draft.rule, self.draft.also_builds_on = amendment.origin.rule, needs
            self.draft.repeals = isinstance(amendment, n.Remove | n.RemoveRule | n.RemoveMap)
            with self.reporting():
                for one in grids.for_each_copy(self.draft, amendment):
                    if not self.is_left_out(one):
                        self.apply(one)
        with self.reporting():
            maps.respect_corrections(self.draft)
        self.settle_numbers()

    def is_left_out(self, change: n.Amendment) -> bool:
        """It also notes the first in each file that replaces a stand-in."""
        draft, file = self.draft, self.layer.file
        if self.keeps_standins:
            # A line that names nothing is about a thing that a line before it would have added.
            name = change.path[0] if isinstance(change, n.Set | n.Remove) else None
            is_adrift = name and not draft.find_all(name) and name not in grids.roster_ids(draft)
            return bool(is_adrift) or standins.replaces_a_standin(draft, change)
        if file and file not in draft.invented and standins.replaces_a_standin(draft, change):
            draft.invented[file] = standins.ids_in(draft, only_invented=True)
        return False

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except RulesError as failure:
            self.book.diagnostics += failure.diagnostics

    @staticmethod
    def adds_members(amendment: n.Amendment) -> bool:
        return isinstance(amendment, n.Extend) and isinstance(amendment.more, n.Kind)

    def numbered(self, number: str) -> Rule | None:
        return next((rule for rule in self.book.rules if rule.number == number), None)

    def existing_rule(self, number: str, span: Span) -> Rule:
        if rule := self.numbered(number):
            return rule
        hint = suggest(number, [rule.number for rule in self.book.rules])
        hint = hint or f'A new rule needs a title: rule {number} "Title":'
        for change, _ in self.amendments:
            if isinstance(change, n.Renumber) and change.new == number:
                hint = f"Within the layer that renumbers it, call it {change.old}."
        raise self.draft.missing(number, f"There is no rule {number}.", span, hint)

    def new_rule(self, node: n.Rule) -> Rule:
        self.new_rules.append(Rule(node.number, node.title or "", node.span, self.layer.label))
        self.book.rules.append(self.new_rules[-1])
        return self.new_rules[-1]

    def continued_rule(self, node: n.Rule) -> Rule:
        try:
            return self.existing_rule(node.number, node.span)
        except RulesError as failure:
            if self.layer.label:
                self.book.diagnostics += failure.diagnostics
            return self.new_rule(node)

    def settle_numbers(self) -> None:
        for rule, change in self.renumberings.items():
            self.book.other_numbers.add(rule.number)
            rule.number = change.new
        holders: dict[str, Rule] = {}
        fresh = {*self.new_rules, *self.renumberings}
        for rule in sorted(self.book.rules, key=lambda rule: rule in self.renumberings):
            if (first := holders.setdefault(rule.number, rule)) is not rule and rule in fresh:
                number = rule.number
                span = self.renumberings[rule].span if rule in self.renumberings else rule.span
                hint = f"Give one another number. To add to the first, write `rule {number}:` with no title."
                related = ((first.span, "the first"),)
                message = f"There are two rules numbered {number}."
                self.book.diagnostics.append(
                    Diagnostic("duplicate-rule", message, span, hint, related=related)
                )

    def note_paragraph(self, rule: Rule, span: Span, by: Rule | None, *, is_its_own: bool = False) -> None:
        self.book.changes.append(((f"the text of rule {rule.number}",), str(self.layer.label), by))
        if not is_its_own:
            self.draft.touch_rule(rule, ("text", f"added by {self.layer.label}"), span, adds=True)

    def place(self, entry: n.Node, rule: Rule | None, needs: str | None = None) -> None:
        if isinstance(entry, n.RuleText):
            is_about_layer = self.layer.label and not rule
            (self.book.remarks if is_about_layer else self.book.prose.setdefault(rule, [])).append(entry.text)
            if rule and self.layer.label:
                self.note_paragraph(rule, entry.span, None, is_its_own=rule in self.new_rules)
        elif not isinstance(entry, n.Cited) or isinstance(entry, n.Layer):
            self.book.diagnostics += _misplaced(entry).diagnostics
        else:
            entry = replace(entry, origin=Origin(rule, self.layer.label, entry.origin.marks))
            if isinstance(entry, n.Words | n.Why):
                self.book.wordings.append(entry)
                return
            if rule and not isinstance(entry, n.Example | n.KeepWords):
                rule.declarations += 1
            if isinstance(entry, n.Example) and needs:
                self.book.examples_needing[entry.span] = needs
            if isinstance(entry, n.Amendment):
                self.amendments.append((entry, needs))
                if isinstance(entry, n.Extend) and isinstance(entry.more, n.Roster):
                    self.reserved[id(entry)] = self.draft.reserve(entry)
            else:
                self.draft.add(entry)

    def suits_the_printed_book(self, change: n.Amendment) -> bool:
        """It may add to itself, give a variable's keys their starts, and amend what its libraries declare."""
        if isinstance(change, n.Extend | n.Insert):
            return True
        path = key_of(change.new).split(".") if isinstance(change, n.Replace) else getattr(change, "path", ())
        if isinstance(change, n.RewordPhrase) and self.numbered(change.subject):
            return False
        if not path or path[0] in grids.roster_ids(self.draft):
            return False
        target = self.draft.find(path[0], change.span).node
        assert target
        is_a_start = isinstance(change, n.Set) and isinstance(target, n.Var) and change.keys is not None
        return is_a_start or self.book.is_in_library(target.span)

    def apply(self, change: n.Amendment) -> None:
        if self.layer.label is None and not self.suits_the_printed_book(change):
            hint = "Put it inside an `erratum` or a `variant`, or in a file that `amends` this one."
            raise error("amendment", "The book as printed cannot amend itself.", change.span, hint)
        match change:
            case n.Set():
                values.set_value(self.draft, change)
            case n.SetCondition():
                values.set_condition(self.draft, change)
            case n.SetHeading():
                tables.set_heading(self.draft, change)
            case n.Extend():
                amendments.extend(self.draft, change, self.reserved.get(id(change)))
            case n.Replace():
                amendments.replace(self.draft, change)
            case n.Remove():
                amendments.remove(self.draft, change)
            case n.SetRoster():
                values.set_roster(self.draft, change)
            case n.RemoveRule(number):
                amendments.remove_rule(self.draft, self.existing_rule(number, change.span), change.span)
            case n.RemoveExample():
                amendments.remove_example(self.draft, change)
            case n.RemoveMap():
                amendments.remove_map(self.draft, change)
            case n.Confirm():
                standins.confirm(self.draft, change)
            case n.Insert():
                steps.insert(self.draft, change)
            case n.Move():
                steps.move(self.draft, change)
            case n.ReplaceStep():
                steps.replace_step(self.draft, change)
            case n.Clarify(number, text):
                rule = self.existing_rule(number, change.span)
                self.note_paragraph(rule, change.span, change.origin.rule)
                self.book.prose.setdefault(rule, []).append(text)
            case n.Reword(number, text):
                self.draft.touch((f"the text of rule {number}",), change.span)
                rule = self.existing_rule(number, change.span)
                self.draft.touch_rule(rule, ("text",), change.span)
                self.book.prose[rule] = [text]
            case n.RewordPhrase(subject) if self.numbered(subject) or not self.draft.find_all(change.path[0]):
                rule = self.existing_rule(subject, change.span)
                self.note_paragraph(rule, change.span, change.origin.rule)
                rewording.reword_rule(self.draft, rule, change)
            case n.RewordPhrase():
                rewording.reword_clause(self.draft, change)
            case n.KeepWords(numbers):
                for number in numbers:
                    self.existing_rule(number, change.span)
            case n.Renumber(old):
                self.draft.touch((f"the number of rule {old}",), change.span)
                rule = self.existing_rule(old, change.span)
                self.draft.touch_rule(rule, ("number",), change.span)
                self.renumberings[rule] = change
            case _:
                raise TypeError(f"Nothing applies a {type(change).__name__}.")


def _misplaced(entry: n.Node) -> RulesError:
    match entry:
        case n.Header():
            hint = "Only a book's first line is a header, and an included file has none."
        case n.Rule():
            hint = "Rules do not nest: unindent it, and let its number show where it belongs."
        case n.Layer():
            hint = "An erratum or variant starts at the left margin, outside any rule."
        case n.Relation(word):
            hint = f"`{word}` belongs in the heading of an erratum or variant."
        case _:
            hint = 'It belongs in the header, indented under `rulebook "Title":`.'
    return error("syntax", "This cannot stand here.", entry.span, hint)


def _with_clauses_joined(draft: Draft) -> Iterator[n.Cited]:
    # By name and sort, since two declarations may wrongly share a name.
    joined: dict[tuple[str, bool], list[n.Cited]] = {}

    def key(name: str, node: n.Node) -> tuple[str, bool]:
        return name, isinstance(node, n.Permission | n.Action | n.Clause)

    for node in draft.nodes():
        if isinstance(node, _WITH_CLAUSES):
            joined.setdefault(key(node.name, node), []).extend(node.clauses)
        elif isinstance(node, n.Modifier | n.Clause) and _has_host(draft, node):
            joined.setdefault(key(node.path[0], node), []).append(replace(node, path=node.path[1:]))
    for node in draft.nodes():
        if isinstance(node, _WITH_CLAUSES):
            clauses: Any = tuple(joined.pop(key(node.name, node), ()))
            yield replace(node, clauses=clauses) if clauses else node
        elif not isinstance(node, n.Modifier | n.Clause):
            yield node


def _has_host(draft: Draft, clause: n.Modifier | n.Clause) -> bool:
    sorts, what = _HOSTS[type(clause)]
    name = clause.path[0]
    if len(clause.path) == 2 and any(type(slot.node) in sorts for slot in draft.find_all(name)):
        return True
    known = [host.name for host in draft.nodes() if isinstance(host, n.Declaration) and type(host) in sorts]
    if len(clause.path) != 2:
        hint = f"Give the name of the {what}, a dot, and a name for the clause."
        draft.book.fail("syntax", "This clause does not say what it belongs to.", clause.span, hint)
    else:
        hint = suggest(name, known) or f"The book has {listing(known, most=20) or 'none'}."
        if others := [slot.node for slot in draft.find_all(name) if slot.node]:
            hint = f"`{name}` is declared with `{amendments.sort_of(others[0])}`, so it takes no such clause."
        failure = draft.missing(name, f"There is no {what} called `{name}`.", clause.span, hint)
        draft.book.diagnostics += failure.diagnostics
    return False
