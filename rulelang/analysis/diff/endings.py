"""Tells an ending that has been reworded from one that is another ending.

A game ends with a label, which is a text. Its words can change in two ways. The text after `end` may be
edited: then a new text takes the place of an old one that has the same winner. Or a value that is
filled in may print otherwise, since a name, a constant or a cell has changed.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.parts import Outline, Part
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.program.declarations import Store
from rulelang.program.ir import mentioned
from rulelang.program.operations import Op
from rulelang.values import Shape

# The parts whose names a value can print.
_PRINTED = ("side", "thing", "member", "case", "kind")


class _End(NamedTuple):
    """An `end` statement."""

    # The words before, between and after the values that are filled in.
    words: tuple[str, ...]
    # What each value means, and the names of the locals in it.
    values: tuple[tuple[Hashable, frozenset[str]], ...]
    winner: Hashable
    # The declaration that it is in, and what leads to it there: the heading and the conditions.
    home: int
    occasion: Hashable


class _Reading(NamedTuple):
    """How to turn a label into its key: the key's words, and which value of the label follows each."""

    pattern: re.Pattern[str]
    words: tuple[str, ...]
    values: tuple[int | None, ...]


class Endings:
    def __init__(self, matching: Matching) -> None:
        olds, news = (list(_ends(matching, outline)) for outline in (matching.old, matching.new))
        readings = {end.words: _reading(end, end.words, range(len(end.values))) for end in olds + news}
        for old, new in _reworded(olds, news):
            places = _shared_values(old, new)
            readings[old.words] = _reading(old, new.words, places)
            readings[new.words] = _reading(
                new, new.words, [None if x is None else i for i, x in enumerate(places)]
            )
        # The one with the most words of its own is the surest.
        self._readings = [readings[words] for words in sorted(readings, key=lambda x: -len("".join(x)))]
        self._phrases = {a.name: b.name for a, b in matching.pairs if a.sort in _PRINTED and a.name != b.name}
        self._phrases |= dict(_rephrased(matching))
        # A new phrase stands for itself, so that an old one inside it is left alone.
        self._phrases |= {new: new for new in self._phrases.values() if new and new not in self._phrases}
        phrases = sorted(self._phrases, key=len, reverse=True)
        self._any_phrase = re.compile("|".join(map(_as_whole_words, phrases)) or "(?!)")

    def key(self, label: str) -> str:
        """The same for a label of the old version and for what the new one calls it."""
        for pattern, words, places in self._readings:
            if found := pattern.fullmatch(label):
                values = [
                    "..." if place is None else self._in_new_words(found[place + 1]) for place in places
                ]
                return "".join(a + b for a, b in zip(words, (*values, ""), strict=True))
        return label

    def _in_new_words(self, value: str) -> str:
        return self._any_phrase.sub(lambda found: self._phrases[found[0]], value)


def _reading(end: _End, words: tuple[str, ...], values: range | list[int | None]) -> _Reading:
    return _Reading(re.compile("(.*?)".join(map(re.escape, end.words)), re.DOTALL), words, tuple(values))


def _as_whole_words(phrase: str) -> str:
    before, after = (r"\b" if re.match(r"\w", end) else "" for end in (phrase[0], phrase[-1]))
    return before + re.escape(phrase) + after


def _shared_values(old: _End, new: _End) -> list[int | None]:
    """For each value of the new label, which it is of the old; None if that does not show it."""
    edited = (place for place, value in enumerate(old.values) if value not in new.values)
    return [old.values.index(value) if value in old.values else next(edited, None) for value in new.values]


def _reworded(olds: list[_End], news: list[_End]) -> Iterator[tuple[_End, _End]]:
    """Words that the old version has anywhere are one of its own endings, and no rewording of another."""
    known, kept = {end.words for end in olds}, {end.words for end in news}
    candidates = []
    for old in (end for end in olds if end not in news):
        for new in (end for end in news if end.words not in known and end.winner == old.winner):
            is_in_place = old.occasion == new.occasion
            if is_in_place or (old.home == new.home and old.words not in kept):
                likeness = SequenceMatcher(None, "".join(old.words), "".join(new.words)).ratio()
                candidates.append((is_in_place + likeness, old, new))
    taken: set[tuple[str, ...]] = set()
    for _, old, new in sorted(candidates, key=lambda candidate: -candidate[0]):
        if taken.isdisjoint((old.words, new.words)):
            taken |= {old.words, new.words}
            yield old, new


def _ends(matching: Matching, outline: Outline) -> Iterator[_End]:
    def meaning(*values: object) -> Hashable:
        return matching.key(outline.play(*values), blind=True)

    def within(nodes: list[ir.Node], part: Part, condition: ir.Node | None) -> Iterator[_End]:
        for node in nodes:
            if isinstance(node, ir.End):
                words, values = _pieces(node.label)
                shown = tuple((meaning(x), frozenset(local.name for local in mentioned([x]))) for x in values)
                occasion = meaning(*part.meaning), meaning(condition)
                yield _End(words, shown, meaning(node.winner), matching.token(part), occasion)
            elif not isinstance(node, ir.Expr):
                inner = node.condition if isinstance(node, ir.Branch) else condition
                yield from within(ir.children(node), part, inner)

    for part in (part for part in outline.parts if part.can_affect_play):
        yield from within(list(outline.program.forms_of(*part.body)), part, None)


def _pieces(text: ir.Expr) -> tuple[tuple[str, ...], list[ir.Expr]]:
    """A text's words, and the values between them."""
    words, values = [""], []
    for piece in text.args if isinstance(text, ir.Apply) and text.op is Op.TEXT else [text]:
        if isinstance(piece, ir.Const) and piece.type is t.TEXT:
            words[-1] += piece.value
        else:
            words.append("")
            values.append(piece)
    return tuple(words), values


def _rephrased(matching: Matching) -> Iterator[tuple[str, str]]:
    """Each text, other than an `end`'s own, that is gone and has a new one in its place."""
    olds, news = (
        {part: list(_texts(outline, part)) for part in outline.every() if part.can_affect_play}
        for outline in (matching.old, matching.new)
    )
    known, kept = ({text for texts in side.values() for text in texts} for side in (olds, news))
    for a, b in matching.pairs:
        before, after = olds.get(a, []), news.get(b, [])
        for _, i, j, k, m in SequenceMatcher(None, before, after).get_opcodes() if before != after else ():
            for old, new in zip(before[i:j], after[k:m], strict=True) if j - i == m - k else ():
                if old and old not in kept and new not in known:
                    yield old, new


def _texts(outline: Outline, part: Part) -> Iterator[str]:
    match part.entity:
        case Chart(cells=rows):
            yield from (cell.value for row in rows for cell in row if isinstance(cell.value, str))
        case Store(roster=roster):
            yield from (value for value in roster.values() if isinstance(value, str))
        case Shape(form=tuple() as form):
            yield from (piece for piece in form if isinstance(piece, str))
    pending = list(reversed(outline.forms(part)))
    while pending:
        match node := pending.pop():
            case ir.Apply(op=Op.WORDING):
                continue
            case ir.End(label=label):
                pending += reversed(_pieces(label)[1])
            case ir.Const(type=t.TEXT, value=str() as text):
                yield text
            case _:
                pending += reversed(ir.children(node))
