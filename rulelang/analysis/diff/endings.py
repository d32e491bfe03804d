"""Tells an ending that has been reworded from one that is another ending.

A game ends with a label, which is a text. It may be built from names, constants and cells, so its words
can change in many places. This lines up the texts of the two versions, and takes one that has
given way to a new one in the same place for the same text in other words.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.parts import Outline, Part
from rulelang.check import ir
from rulelang.check import types as t
from rulelang.check.charts import Chart
from rulelang.check.program import Store
from rulelang.values import Shape

_ANY_VALUE = "..."


class _Text(NamedTuple):
    # The words before, between and after the values that are filled in.
    words: tuple[str, ...]
    values: tuple[Hashable, ...] = ()
    # What stands after `winner`, if this is the label of an `end`.
    winner: Hashable = None

    @property
    def pattern(self) -> re.Pattern[str]:
        return re.compile("(.*?)".join(map(re.escape, self.words)), re.DOTALL)

    def filled(self, values: tuple[str, ...]) -> str:
        return "".join(words + value for words, value in zip(self.words, (*values, ""), strict=True))


class Endings:
    def __init__(self, matching: Matching) -> None:
        # Each way to write a reworded label, its new form, and whether both show the same values.
        self._labels: list[tuple[_Text, _Text, bool]] = []
        self._phrases = dict(matching.renames)
        for old, new in _reworded(matching):
            if old.winner is not None and all(any(x.words) or old.values == new.values for x in (old, new)):
                self._labels += [(text, new, old.values == new.values) for text in (old, new)]
            elif len(old.words) == len(new.words):
                self._phrases |= {a: b for a, b in zip(old.words, new.words, strict=True) if a and a != b}
        self._labels.sort(key=lambda label: -len("".join(label[0].words)))
        # A new phrase stands for itself, so that an old one inside it is left alone.
        self._phrases |= {new: new for new in self._phrases.values() if new and new not in self._phrases}
        phrases = sorted(self._phrases, key=len, reverse=True)
        self._any_phrase = re.compile("|".join(map(_as_whole_words, phrases)) or "(?!)")

    def key(self, label: str) -> str:
        """The same for a label of the old version and for what the new one calls it."""
        for text, new, has_same_values in self._labels:
            if found := text.pattern.fullmatch(label):
                label = new.filled(found.groups() if has_same_values else (_ANY_VALUE,) * len(new.values))
                break
        return self._any_phrase.sub(lambda found: self._phrases[found[0]], label)


def _as_whole_words(phrase: str) -> str:
    before, after = (r"\b" if re.match(r"\w", end) else "" for end in (phrase[0], phrase[-1]))
    return before + re.escape(phrase) + after


def _reworded(matching: Matching) -> Iterator[tuple[_Text, _Text]]:
    olds, news = (
        {part: list(_texts(matching, outline, part)) for part in outline.every() if part.can_affect_play}
        for outline in (matching.old, matching.new)
    )
    known, kept = ({text.words for texts in side.values() for text in texts} for side in (olds, news))
    for a, b in matching.pairs:
        before, after = olds.get(a, []), news.get(b, [])
        for tag, i, j, k, m in SequenceMatcher(None, before, after).get_opcodes() if before != after else ():
            for old, new in zip(before[i:j], after[k:m], strict=False) if tag == "replace" else ():
                # Words that the old version has elsewhere are another of its endings.
                if new.words in known or old.winner != new.winner:
                    continue
                if old.winner is not None or old.words not in kept:
                    yield old, new


def _texts(matching: Matching, outline: Outline, part: Part) -> Iterator[_Text]:
    def meaning(node: ir.Node) -> Hashable:
        return matching.key(outline.play(node))

    def text_of(node: ir.Expr, winner: Hashable = None) -> _Text:
        words, values = [""], []
        for piece in node.args if isinstance(node, ir.Op) and node.name == "text" else [node]:
            if isinstance(piece, ir.Const) and piece.type is t.TEXT:
                words[-1] += piece.value
            else:
                words.append("")
                values.append(meaning(piece))
        return _Text(tuple(words), tuple(values), winner)

    match part.entity:
        case Chart(cells=rows):
            yield from (_Text((x.value,)) for row in rows for x in row if isinstance(x.value, str))
        case Store(roster=roster):
            yield from (_Text((value,)) for value in roster.values() if isinstance(value, str))
        case Shape(form=tuple() as form):
            yield _Text(tuple(piece for piece in form if isinstance(piece, str)))
    pending = [*(x for x in part.meaning if isinstance(x, ir.Node)), *outline.checked(*part.body)][::-1]
    while pending:
        match node := pending.pop():
            case ir.Op(name="wording"):
                continue
            case ir.End(label=label, winner=winner):
                yield text_of(label, meaning(winner))
                is_plain = isinstance(label, ir.Const) or (isinstance(label, ir.Op) and label.name == "text")
                pending += [] if is_plain else [label]
            case ir.Op(name="text") | ir.Const(type=t.TEXT):
                yield text_of(node)
            case _:
                pending += reversed(ir.children(node))
