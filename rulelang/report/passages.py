"""Where two texts differ, a sentence at a time, as an errata sheet quotes them."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from rulelang.report.edits import Run, edits

_SENTENCE_END = re.compile(r'(?:(?<=[.?!])|(?<=[.?!][")]))\s+(?![a-z])')
# How much of a text is quoted to show a place in it, in words.
_CONTEXT = 6


class Passage(NamedTuple):
    """Sentences that are replaced. One side is empty for an addition or a deletion."""

    old: str
    new: str
    # For an addition, where it goes, such as "At the end" or 'After "last words."'.
    place: str = ""

    @property
    def instruction(self) -> list[Run]:
        """What a player does to the rulebook, with the words that are new picked out."""
        if not self.new:
            return [Run(f'Delete "{self.old}"')]
        if not self.old:
            return [Run(f'{self.place}, add "' if self.place else 'Add "'), Run(self.new, "ins"), Run('"')]
        return [Run(f'In place of "{self.old}" read "'), *_with_news(self.old, self.new), Run('"')]

    @property
    def marked(self) -> str:
        """For a terminal: each change in square brackets, with a little of what is round it."""
        if not (self.old and self.new):
            return _bracketed(self.old, self.new)
        stretches = [list(runs) for _, runs in groupby(_joined(edits(self.old, self.new)), _is_a_change)]
        pieces = []
        for index, runs in enumerate(stretches):
            if _is_a_change(runs[0]):
                lost, gained = (" ".join(x.text for x in runs if x.edit == edit) for edit in ("del", "ins"))
                pieces.append(_bracketed(lost, gained))
            else:
                pieces.append(_elided("".join(x.text for x in runs), index > 0, index < len(stretches) - 1))
        return "".join(pieces)


def _is_a_change(run: Run) -> bool:
    return bool(run.edit)


def _joined(runs: list[Run]) -> list[Run]:
    """Without the space between words that are lost and those that take their place."""
    beside = zip([Run(""), *runs], runs, [*runs[1:], Run("")], strict=False)
    return [run for a, run, b in beside if run.text.strip() or (a.edit, b.edit) != ("del", "ins")]


def _bracketed(lost: str, gained: str) -> str:
    if lost and gained:
        return f'[was "{lost}", now "{gained}"]'
    return f'[added: "{gained}"]' if gained else f'[deleted: "{lost}"]'


def sentences_of(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(" ".join(text.split())) if sentence]


def passages(old: str, new: str) -> list[Passage]:
    olds, news = sentences_of(old), sentences_of(new)
    found = []
    for tag, i, j, k, m in SequenceMatcher(None, olds, news, autojunk=False).get_opcodes():
        if tag != "equal":
            found.append(Passage(" ".join(olds[i:j]), " ".join(news[k:m]), _place(olds, i)))
    return found


def _place(sentences: list[str], index: int) -> str:
    if index in (0, len(sentences)):
        return "" if not sentences else "At the end" if index else "At the start"
    words = sentences[index - 1].split()
    return f'After "{"..." if words[:-_CONTEXT] else ""}{" ".join(words[-_CONTEXT:])}"'


def _with_news(old: str, new: str) -> list[Run]:
    """The new text, with each word that the old lacks picked out."""
    words = new.split()
    runs = []
    for tag, _, _, k, m in SequenceMatcher(None, old.split(), words, autojunk=False).get_opcodes():
        runs += [Run(" "), Run(" ".join(words[k:m]), "" if tag == "equal" else "ins")] if k < m else []
    return runs[1:]


def _elided(text: str, follows_a_change: bool, leads_to_one: bool) -> str:
    words = text.split(" ")
    first, last = _CONTEXT * follows_a_change, _CONTEXT * leads_to_one
    if len(words) <= first + last + _CONTEXT:
        return text
    return " ".join([*words[: first + follows_a_change], "...", *words[len(words) - last - leads_to_one :]])
