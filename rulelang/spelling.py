"""Names, numbers and a chart's keys as they are written in a sentence."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction

_HOBBY_WORDS = ("CRT", "DRM", "VP", "ZOC")


def spaced(name: str) -> str:
    return re.sub(r"(?<=\w)_+(?=\w)", " ", name)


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
