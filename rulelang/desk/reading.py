"""The living rules, a chapter at a time, with a key on each part that can be corrected.

A key is words with `|` between them. `corrections` says what each sort means.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, TypeGuard

from attrs import evolve

from rulelang.citations import Rule, is_numbered
from rulelang.desk.phrases import Prose
from rulelang.interpreter import Code
from rulelang.report.layer_notes import renumberings
from rulelang.report.pages.charts import printed_cells
from rulelang.report.pages.clauses import ModifierList
from rulelang.report.pages.index import Index, Link
from rulelang.report.pages.names import Names
from rulelang.report.pages.rosters import Roster, rosters
from rulelang.report.pages.rulebook import Section, ShownChart, add_clauses_from_afar, rule_order, sections_of
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse


class Figure(NamedTuple):
    """A value in a sentence, or in a rule's list of numbers."""

    text: str
    # Empty if it is worked out from others.
    key: str
    name: str = ""


class Sentence(NamedTuple):
    key: str
    pieces: list[Figure | list[Link]]


class Shown(NamedTuple):
    rule: Rule | None
    section: Section
    paragraphs: list[list[Sentence]]
    numbers: list[Figure]


def plain_value(node: n.Cited) -> str | None:
    """That of a constant or the start of a variable, if it is written out."""
    match node:
        case n.Const(value=value) | n.Var(keys=(), default=n.Expr() as value):
            core = value.operand if isinstance(value, n.Prefixed) else value
            is_a_number = isinstance(core, n.Literal) and not isinstance(core.value, bool | None)
            return unparse(value) if is_a_number else None
    return None


class Reader:
    """Raises RulesError if a text or a starting value cannot be worked out."""

    def __init__(self, code: Code) -> None:
        self.code, self.program, self.names = code, code.program, Names(code)
        renumbered = renumberings(self.program.book)
        self.rules = rule_order(code, None, renumbered)
        self.index = Index(self.rules, renumbered)
        self.index.add_charts(self.program, [None, *self.rules])
        self.sections = sections_of(self.names, self.rules, self.index, None)
        with_text = {rule: x for rule, x in self.sections.items() if x.text and not x.charts}
        add_clauses_from_afar(self.names, with_text, self.index, None)
        self.numbers = {x.name: x for x in self.program.book.declarations if _is_a_number(x)}
        for section in self.sections.values():
            section.modifiers = list(map(_correctable, section.modifiers))
            section.charts = list(map(self._with_keys, section.charts))

    @cached_property
    def chapters(self) -> list[list[Rule]]:
        """A rule such as `figure_4` stays in the chapter that it stands in."""
        found: list[list[Rule]] = []
        for rule in self.rules:
            is_a_figure = "_" in rule.number and is_numbered(rule.number)
            if not found or not (is_a_figure or _major(rule) == _major(found[-1][0])):
                found.append([])
            found[-1].append(rule)
        return found

    def rule_at(self, anchor: str) -> Rule | None:
        """That which has this anchor, or this chart, or else this number."""
        for rule, section in self.sections.items():
            if anchor in (section.anchor, *(chart.anchor for chart in section.charts)):
                return rule
        return next((rule for rule in self.rules if rule.number == anchor), None)

    def chapter_of(self, rule: Rule | None) -> list[Shown]:
        """What stands outside any rule goes with the first."""
        chapters = self.chapters or [[]]
        rules = next((x for x in chapters if rule in x), chapters[0])
        return [self.shown(x) for x in ([None, *rules] if rules is chapters[0] else rules)]

    def shown(self, rule: Rule | None) -> Shown:
        paragraphs = list(self._paragraphs(rule)) if rule else []
        quoted = {x.key for p in paragraphs for s in p for x in s.pieces if isinstance(x, Figure)}
        numbers = (
            Figure(plain_value(node) or "", f"number|{name}", self.program.words.title(name))
            for name, node in self.numbers.items()
            if node.origin.rule is rule and (isinstance(node, n.Const) or plain_value(node) != "0")
        )
        return Shown(rule, self.sections[rule], paragraphs, [x for x in numbers if x.key not in quoted])

    def _paragraphs(self, rule: Rule) -> Iterator[list[Sentence]]:
        prose, count = Prose(self.code, rule), 0
        for paragraph in prose.paragraphs:
            yield [
                Sentence(
                    f"phrase|{self.rules.index(rule)}|{index}", list(map(self._piece, prose.pieces(flat)))
                )
                for index, flat in enumerate(paragraph, count)
            ]
            count += len(paragraph)

    def _piece(self, piece: str | tuple[n.Expr, str]) -> Figure | list[Link]:
        match piece:
            case (n.Name(name), text) if name in self.numbers:
                return Figure(text, f"number|{name}", self.program.words.title(name))
            case (_, text):
                return Figure(text, "")
        return self.index.inline(str(piece))

    def _with_keys(self, shown: ShownChart) -> ShownChart:
        chart = self.program.charts[shown.name]
        rows = enumerate(chart.declaration.rows)
        places = {id(cell): (y, x) for y, row in rows for x, cell in enumerate(row.cells)}
        has_column_keys = len(chart.axes) == 2 and not chart.is_inverted
        has_row_keys = len(chart.axes) == 2 or not chart.is_inverted
        for cells, squares in zip(printed_cells(chart), shown.grid.rows, strict=True):
            for cell, square in zip(cells, squares, strict=True):
                y, x = places[id(cell)]
                if (y and has_row_keys) or (x and has_column_keys):
                    square.key = f"cell|{chart.name}|{y}|{x}"
        return evolve(shown, modifiers=list(map(_correctable, shown.modifiers)))

    @cached_property
    def rosters(self) -> list[Roster]:
        found = list(rosters(self.names, None))
        for roster in found:
            for thing, (_, *squares) in zip(roster.things, roster.rows[1:], strict=True):
                for store, square in zip(roster.stores, squares, strict=True):
                    square.key = f"field|{roster.kind}|{thing.name}|{store.name}"
        return found


def _is_a_number(node: n.Cited) -> TypeGuard[n.Const | n.Var]:
    return plain_value(node) is not None


def _major(rule: Rule) -> str:
    return rule.number.partition(".")[0]


def _correctable(modifiers: ModifierList) -> ModifierList:
    return evolve(modifiers, rows=[evolve(row, is_correctable=True) for row in modifiers.rows])
