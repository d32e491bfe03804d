"""Names, keys and texts as a printed book has them."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from rulelang.spelling import spaced

Edit = Literal["", "ins", "del"]
# Texts with less than this in common read better one after the other than word by word.
_ALIKE = 0.4


class Run(NamedTuple):
    text: str
    edit: Edit = ""


def printed_key(text: str) -> str:
    def band(part: str) -> str:
        low, dots, high = (end.strip() for end in part.partition(".."))
        if not dots:
            return spaced(low)
        if low and high:
            return f"{low} to {high}" if low.startswith("-") else f"{low}–{high}"
        return f"≥{low}" if low else f"≤{high}"

    return ", ".join(map(band, text.split(",")))


def paragraphs(texts: list[str]) -> str:
    """One line for each paragraph, and for each item of a list."""
    parts = (part for text in texts for part in re.split(r"\n\s*\n|\n(?=\s*[-*•] )", text))
    return "\n".join(" ".join(part.split()) for part in parts if part.strip())


def _unpadded(text: str, edit: Edit) -> list[Run]:
    words = text.rstrip(" ")
    return [Run(words, edit), Run(text[len(words) :])]


def edits(old: str, new: str) -> list[Run]:
    """The new text, with the words that it has gained and lost."""
    before, after = (
        re.findall(r"\[[\w.()]+\] *|`[^`\n]+` *|\w+ *|\n|[^\w\n] *", text) for text in (old, new)
    )
    a, b = ([word.strip(" ") for word in words] for words in (before, after))
    matcher = SequenceMatcher(None, a, b, autojunk=len(before) * len(after) > 1_000_000)
    opcodes = matcher.get_opcodes()
    if matcher.ratio() < _ALIKE and any(tag == "replace" for tag, *_ in opcodes):
        return [Run(old, "del"), Run(" " if old and new else ""), Run(new, "ins")]
    runs = []
    for tag, i, j, k, m in opcodes:
        lost, kept = "".join(before[i:j]), "".join(after[k:m])
        runs += [Run(kept)] if tag == "equal" else [*_unpadded(lost, "del"), *_unpadded(kept, "ins")]
    return [run for run in runs if run.text]
