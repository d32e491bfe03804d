"""Names, numbers and a chart's keys as they are written in a sentence."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache

_HOBBY_WORDS = ("CRT", "DRM", "VP", "ZOC")
_SPACING = re.compile(r"""[\s_,()\[\]"“”]+""")


def spaced(name: str) -> str:
    return re.sub(r"(?<=\w)_+(?=\w)", " ", name)


def snake_case(name: str) -> str:
    """Of a type: AirUnit gives air_unit."""
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()


@lru_cache(maxsize=10_000)
def folded(name: str) -> str:
    """Without what a player need not get right: case, accents, brackets, and spaces or underscores."""
    letters = unicodedata.normalize("NFKD", name.casefold().replace("\u2019", "'"))
    return _SPACING.sub(" ", "".join(x for x in letters if not unicodedata.combining(x))).strip()


def width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def padded(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    widths = [
        max(width(row[i]) for row in rows if i < len(row)) for i in range(max(map(len, rows), default=0))
    ]
    return [
        [cell + " " * (room - width(cell)) for cell, room in zip(row, widths, strict=False)] for row in rows
    ]


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def titled(name: str) -> str:
    return spaced(capital(name))


def printed_number(number: str) -> str:
    """`figure_2` is Figure 2."""
    return titled(number) if "_" in number else number


def plural_of(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


def spellings_in(texts: Iterable[str]) -> dict[str, str]:
    """The words that these sentences always give a capital, as in US or Kurds, by their small letters."""
    spellings = defaultdict[str, set[str]](set)
    for sentence in (x for text in texts for x in re.split(r"[.:!?\n]", text)):
        for place, word in enumerate(re.findall(r"[^\W\d_]{2,}", sentence)):
            if place or word.isupper():
                spellings[word.lower()].add(word)
    known = {word.lower(): word for word in _HOBBY_WORDS}
    return known | {word: min(found) for word, found in spellings.items() if word not in found}


def cased(name: str, spellings: Mapping[str, str]) -> str:
    return re.sub(r"[^\W\d_]+", lambda word: spellings.get(word[0], word[0]), name)


def number_words(number: int | Fraction) -> str:
    """A fraction is a decimal if two places make it exact."""
    if number.denominator == 1 or 100 % number.denominator:
        return str(number)
    whole, hundredths = divmod(abs(int(number * 100)), 100)
    return f"{'-' if number < 0 else ''}{whole}.{hundredths:02}".rstrip("0")


def key_words(text: str) -> str:
    """Such as "1-2" for `1..2`, and "6 or more" for `6..`."""

    def band(part: str) -> str:
        low, dots, high = (end.strip() for end in part.removesuffix("?").partition(".."))
        if not dots:
            return spaced(low)
        if low and high:
            return f"{low}-{high}" if low.isdigit() else f"{low} to {high}"
        return f"{low} or more" if low else f"{high} or less"

    return " or ".join(map(band, text.split(",")))
