"""Keys and texts as a page prints them."""

from __future__ import annotations

import re

from rulelang.spelling import spaced

_SHORT = 16


def printed_key(text: str) -> str:
    def band(part: str) -> str:
        low, dots, high = (end.strip() for end in part.partition(".."))
        if not dots:
            return spaced(low)
        if low and high:
            return f"{low} to {high}" if low.startswith("-") else f"{low}–{high}"
        return f"≥{low}" if low else f"≤{high}"

    return ", ".join(map(band, text.split(",")))


def has_level_signs(text: str) -> bool:
    """Whether it is short, and a level line through it would hide a sign, as it does that of -1."""
    return len(text) <= _SHORT and bool(re.search("[-−–—+=]", text))
