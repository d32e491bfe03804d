"""The order of a page's rules, and where a rule's number or a chart's name leads."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from rulelang.check.prose import REFERENCE
from rulelang.citations import Rule, is_numbered, natural
from rulelang.program import Program
from rulelang.program.charts import Chart
from rulelang.report.edits import Edit, Run
from rulelang.report.pages.chart_links import phrases
from rulelang.spelling import printed_number

_NUMBER = re.compile(r"\d+")
# Such as "Tables 2 and 3".
_SEVERAL = r"(?P<sort>table|chart|figure)s \d+(?:(?:,|,? and|,? or| to) \d+)+"


class Link(NamedTuple):
    text: str
    # An anchor in the page; empty for plain words.
    target: str = ""
    edit: Edit = ""
    is_code: bool = False


def depth(number: str) -> int:
    dots = re.sub(r"(\.0+)+$", "", number).count(".")
    return max(dots, "_" in number) if is_numbered(number) else 0


def strays(rules: list[Rule]) -> Iterator[Rule]:
    """Those that an included file adds to an earlier chapter, as a file of charts does."""
    furthest, source = 0, None
    for rule in rules:
        if chapter := re.match("[0-9]{1,9}", rule.number):
            if int(chapter[0]) >= furthest:
                furthest, source = int(chapter[0]), rule.span.source
            elif rule.span.source is not source:
                yield rule


def in_order(settled: Iterable[Rule], newcomers: Iterable[Rule]) -> list[Rule]:
    """The book's own order, with each newcomer after the number nearest below it, and words last."""
    rules = list(settled)
    for rule in newcomers:
        key = natural(rule.number)
        below = [(natural(x.number), i) for i, x in enumerate(rules) if natural(x.number) <= key]
        rules.insert((max(below)[1] + 1 if below else 0) if is_numbered(rule.number) else len(rules), rule)
    return sorted(rules, key=lambda rule: not is_numbered(rule.number))


class Index:
    """Variants are built as versions of their own, so a rule is known by where it is written."""

    def __init__(self, rules: Iterable[Rule] = (), renumbered: dict[str, str] | None = None) -> None:
        self._links: dict[object, Link] = {}
        self._by_number: dict[str, Link] = {}
        self._renumbered = renumbered or {}
        self._taken: Counter[str] = Counter()
        self._charts: dict[object, str] = {}
        # The anchor for each phrase, in small letters. It is empty if several charts go by that phrase.
        self._phrases: dict[str, str] = {}
        self.extend(rules)

    def anchor(self, sort: str, name: str) -> str:
        """A new one, different from all before."""
        anchor = f"{sort}-" + re.sub(r"[^\w.]+", "_", name)
        self._taken[anchor] += 1
        return anchor + (f"-{self._taken[anchor]}" if self._taken[anchor] > 1 else "")

    def extend(self, rules: Iterable[Rule]) -> list[Rule]:
        """Gives those that it did not have."""
        added = [rule for rule in rules if _place(rule) not in self._links]
        for rule in added:
            link = self._links[_place(rule)] = Link(_cited(rule), self.anchor("rule", rule.number))
            self._by_number.setdefault(rule.number, link)
            if "_" in rule.number and is_numbered(rule.number):
                self._phrases.setdefault(link.text.lower(), link.target)
        return added

    def add_charts(self, program: Program, rules: Collection[Rule | None]) -> None:
        """Those that stand in these rules. One that an earlier call added keeps its phrases."""
        settled, claimed = set(self._charts.values()), dict[str, str]()
        for chart in (chart for chart in program.charts.values() if chart.origin.rule in rules):
            anchor = self._charts[_chart_place(chart)] = self.anchor("chart", chart.name)
            for phrase in map(str.lower, phrases(program, chart)):
                claimed[phrase] = anchor if claimed.get(phrase, anchor) == anchor else ""
        self._phrases |= {x: anchor for x, anchor in claimed.items() if self._phrases.get(x) not in settled}

    def chart(self, chart: Chart) -> str:
        """Its anchor; empty if it is not on the page."""
        return self._charts.get(_chart_place(chart), "")

    def link(self, rule: Rule | None) -> Link:
        return self._links.get(_place(rule), Link(_cited(rule))) if rule else Link("")

    def numbered(self, number: str) -> Link | None:
        for _ in range(len(self._renumbered)):
            number = number if number in self._by_number else self._renumbered.get(number, number)
        return self._by_number.get(number)

    def linked(self, runs: Iterable[Run]) -> list[list[Link]]:
        """Paragraphs, with their cross-references picked out."""
        found: list[list[Link]] = [[]]
        for text, edit in runs:
            for count, line in enumerate(text.split("\n")):
                found += [[]] if count else []
                for place, part in enumerate(re.split("`([^`]+)`", line)):
                    found[-1] += [Link(part, "", edit, True)] if place % 2 else self._references(part, edit)
        return [paragraph for paragraph in found if paragraph]

    def _references(self, text: str, edit: Edit) -> Iterator[Link]:
        for place, piece in enumerate(REFERENCE.split(text)):
            link = self.numbered(piece) if place % 2 and edit != "del" else None
            if place % 2:
                yield Link(f"[{link.text if link else piece}]", link.target if link else "", edit)
            else:
                yield from (Link(words, target, edit) for words, target in self._named(piece, edit) if words)

    def _named(self, text: str, edit: Edit) -> Iterator[tuple[str, str]]:
        """The text in pieces, each with the anchor of the chart that it names, if any."""
        small, start = text.lower(), 0
        known = sorted((x for x in self._phrases if x in small and edit != "del"), key=len, reverse=True)
        pattern = "|".join([*map(re.escape, known), _SEVERAL])
        for found in re.finditer(rf"(?<!\w)(?:{pattern})(?!\w|\.\d)", text, re.IGNORECASE):
            named = [(found.span(), found[0])]
            if sort := found["sort"]:
                numbers = _NUMBER.finditer(text, *found.span())
                named = [(number.span(), f"{sort} {number[0]}") for number in numbers]
            for (first, last), phrase in named:
                if edit != "del" and (target := self._phrases.get(phrase.lower())):
                    yield from ((text[start:first], ""), (text[first:last], target))
                    start = last
        yield text[start:], ""

    def inline(self, text: str) -> list[Link]:
        return [piece for paragraph in self.linked([Run(text)]) for piece in paragraph]


def _cited(rule: Rule) -> str:
    return printed_number(rule.number) if is_numbered(rule.number) else rule.title or rule.number


def _chart_place(chart: Chart) -> object:
    return chart.name, chart.origin.rule and _place(chart.origin.rule)


def _place(rule: Rule) -> object:
    return rule.span.source.name, rule.span.line, rule.number, rule.title
