"""Numbers as charts print them."""

from __future__ import annotations

import re
import unicodedata
from fractions import Fraction

from rulelang.spelling import number_words
from rulelang.values import Number

_SIGN = re.compile(r"(?:([0-9]{1,15}) ?)?([¼-¾⅐-⅞])")
_MIXED = re.compile(r"(?<![0-9/.,])([0-9]{1,15}) ([1-9])/([2-9]|1[06])(?![0-9/])")
# Without a sign, (2) is as often a factor that only defends as an accountant's -2.
_BRACKETED = re.compile(r"\( ?([-+][^()]+?|0) ?\)")


def number(text: str) -> Number:
    """Of `2`, `1.5`, `3/2` or `3:2`."""
    value = Fraction(text.replace(":", "/").replace(" ", ""))
    return value.numerator if value.denominator == 1 else value


def plain_fractions(text: str) -> str:
    """With `½`, `1½` and `1 1/2` as the language writes them."""

    def of_sign(found: re.Match[str]) -> str:
        part = Fraction(unicodedata.numeric(found[2])).limit_denominator(10)
        return number_words(int(found[1] or 0) + part)

    def of_mixed(found: re.Match[str]) -> str:
        return number_words(int(found[1]) + Fraction(int(found[2]), int(found[3])))

    return _MIXED.sub(of_mixed, _SIGN.sub(of_sign, text))


def unbracketed(text: str) -> str:
    """`(-2)` is -2."""
    found = _BRACKETED.fullmatch(text)
    return found[1] if found else text
