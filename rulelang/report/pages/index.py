"""The order of a page's rules, and where a rule's number leads."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rulelang.check.prose import REFERENCE
from rulelang.citations import Rule, natural
from rulelang.report.edits import Edit, Run
from rulelang.spelling import titled


class Link(NamedTuple):
    text: str
    # An anchor in the page; empty for plain words.
    target: str = ""
    edit: Edit = ""
    is_code: bool = False


def is_numbered(number: str) -> bool:
    """A rule may go by a word instead, as those of a library do."""
    return any(sign.isdigit() for sign in number)


def depth(number: str) -> int:
    dots = re.sub(r"(\.0+)+$", "", number).count(".")
    return max(dots, "_" in number) if is_numbered(number) else 0


def printed_number(number: str) -> str:
    """`figure_2` is Figure 2."""
    return titled(number) if "_" in number else number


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
        return added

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
            if words := f"[{link.text if link else piece}]" if place % 2 else piece:
                yield Link(words, link.target if link else "", edit)

    def inline(self, text: str) -> list[Link]:
        return [piece for paragraph in self.linked([Run(text)]) for piece in paragraph]


def _cited(rule: Rule) -> str:
    return printed_number(rule.number) if is_numbered(rule.number) else rule.title or rule.number


def _place(rule: Rule) -> object:
    return rule.span.source.name, rule.span.line, rule.number, rule.title
