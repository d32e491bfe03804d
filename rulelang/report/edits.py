"""Texts as paragraphs, and the words that one text has gained and lost from another."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

Edit = Literal["", "ins", "del"]
# Texts with less than this in common read better one after the other than word by word.
_ALIKE = 0.4
# A reference, a piece of code, a number with its sign (or a range, or odds), a word, or any other sign.
_WORD = re.compile(
    r"\[[\w.()]+\] *|`[^`\n]+` *|[-+−–]?\d+(?:(?:\.\.|[-–.,:/])\d+)*(?:%|\w*) *|\w+ *|\n|[^\w\n] *"
)


class Run(NamedTuple):
    text: str
    edit: Edit = ""


class _Stretch(NamedTuple):
    is_same: bool
    old: list[str]
    new: list[str]


def paragraphs(texts: list[str]) -> str:
    """One line for each paragraph, and for each item of a list."""
    parts = (part for text in texts for part in re.split(r"\n\s*\n|\n(?=\s*[-*•] )", text))
    return "\n".join(" ".join(part.split()) for part in parts if part.strip())


def _unpadded(text: str, edit: Edit) -> list[Run]:
    words = text.rstrip(" ")
    return [Run(words, edit), Run(text[len(words) :])]


def _is_punctuation(words: list[str]) -> bool:
    return bool("".join(words).strip()) and not re.search(r"\w", "".join(words))


def _stretches(matcher: SequenceMatcher[str], before: list[str], after: list[str]) -> list[_Stretch]:
    """A comma that is struck out by itself cannot be seen, so the word beside it goes with it."""
    found = [_Stretch(tag == "equal", before[i:j], after[k:m]) for tag, i, j, k, m in matcher.get_opcodes()]
    for place, (is_same, lost, gained) in enumerate(found):
        if is_same or not _is_punctuation(lost):
            continue
        earlier = found[place - 1] if place else None
        later = found[place + 1] if place + 1 < len(found) else None
        if earlier and earlier.old and earlier.old[-1] != "\n":
            lost.insert(0, earlier.old.pop())
            gained.insert(0, earlier.new.pop())
        elif later and later.old[0] != "\n":
            lost.append(later.old.pop(0))
            gained.append(later.new.pop(0))
    return found


def edits(old: str, new: str) -> list[Run]:
    """The new text, with the words that it has gained and lost. A number changes whole, sign and all."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    a, b = ([word.strip(" ") for word in words] for words in (before, after))
    matcher = SequenceMatcher(None, a, b, autojunk=len(before) * len(after) > 1_000_000)
    if matcher.ratio() < _ALIKE and any(tag == "replace" for tag, *_ in matcher.get_opcodes()):
        return [Run(old, "del"), Run(" " if old and new else ""), Run(new, "ins")]
    runs = []
    for stretch in _stretches(matcher, before, after):
        lost, kept = "".join(stretch.old), "".join(stretch.new)
        runs += [Run(kept)] if stretch.is_same else [*_unpadded(lost, "del"), *_unpadded(kept, "ins")]
    return [run for run in runs if run.text]
