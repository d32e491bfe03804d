"""Reads a chart's keys as books print them, for tables and for `import` alike.

One key seldom says what it is. `3-1` is odds in a combat table and a band under a die. `1,5` is a
list in London and a fraction in Paris, and `-4,3` is two columns under one sign. So an axis is read
whole: bands do not overlap, while odds read as bands nearly always do. A table also says what its axis
is. What all this leaves open is a fault.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from enum import Enum, auto
from fractions import Fraction
from itertools import pairwise
from typing import Literal

from attrs import evolve, frozen

from rulelang.numerals import number, plain_fractions, unbracketed
from rulelang.values import Number

Sort = Literal["odds", "bands", "names"]
# Inclusive ends, with None for an open one.
Band = tuple[Number | None, Number | None]
_Reach = tuple[Fraction | float, Fraction | float]

_NUMBER = r"[-+]? ?[0-9]{1,100}(?:\.[0-9]{1,100}| ?/ ?0*[1-9][0-9]{0,100})?"
_CORE = re.compile(rf"({_NUMBER})(?: ?(:|-|to|-to-|through|thru|\.\.\.?|…) ?({_NUMBER}))?")
_LONGEST_KEY = 1_000


class _Opening(Enum):
    """Each has the words that open a key's end in that way."""

    AT_LEAST = (
        r"(.+?) ?(?:\+|…|(?:or|and|&) (?:more|higher|greater|above|over|up|better))"
        r"|(?:>=|=>|≥|at least) ?(.+)"
    )
    AT_MOST = (
        r"(.+?) ?(?:-|(?:or|and|&) (?:less|lower|fewer|below|under|worse))|(?:<=|=<|≤|…|up to|at most) ?(.+)"
    )
    ABOVE = r"(?:>|over|above|more than|greater than) ?(.+)"
    BELOW = r"(?:<|under|below|less than|fewer than) ?(.+)"
    # The language's own forms mean just what they say, whatever their neighbours are.
    FROM = r"(.+?) ?\.\."
    UP_TO = r"\.\. ?(.+)"


class _Comma(Enum):
    """What one between two digits means."""

    LIST = auto()
    # A list, or a band, whose first sign is for all its numbers.
    SIGNED = auto()
    DECIMAL = auto()


@frozen
class Scale:
    """What is known of an axis."""

    sort: Sort | None = None
    # Whether it takes only whole numbers; None where no table says.
    is_whole: bool | None = None
    # The most that it can be, such as 10 for a d10.
    highest: int | None = None


@frozen
class Reading:
    # As the language writes it. What is no key stays as it was, and has no bands.
    text: str
    bands: tuple[Band, ...] = ()
    # What is wrong with it, to follow it in a sentence.
    fault: str = ""
    hint: str = ""


class OddsOrBands(Exception):
    """The keys do not show which they are."""

    def __init__(self, index: int) -> None:
        self.index = index


class _Fault(Exception):
    """Its arguments are what is wrong, and a hint."""


@frozen
class _Part:
    """`6`, `1-2` or `3:1`, perhaps with words that open one end."""

    first: str
    sign: str | None
    second: str | None
    opening: _Opening | None

    @property
    def numbers(self) -> list[Fraction]:
        return [Fraction(text) for text in (self.first, self.second) if text]

    @property
    def may_be_either(self) -> bool:
        return self.sign in ("-", "to", "-to-") and all(x > 0 for x in self.numbers)

    @property
    def reach(self) -> _Reach:
        """As a band of whole numbers."""
        low, high = min(self.numbers), max(self.numbers)
        match None if self.second else self.opening:
            case _Opening.AT_LEAST | _Opening.FROM:
                return low, math.inf
            case _Opening.AT_MOST | _Opening.UP_TO:
                return -math.inf, high
            case _Opening.ABOVE:
                return high + 1, math.inf
            case _Opening.BELOW:
                return -math.inf, low - 1
        return low, high


# The parts of each key, by its place on the axis.
_Keys = dict[int, list[_Part]]


def is_key(text: str) -> bool:
    return bool(_parts(text) or _parts(text, _Comma.DECIMAL))


def is_column_name(text: str) -> bool:
    """Whether it can name a column among odds, as `Auto` does, and is not odds mistyped."""
    return bool(re.fullmatch(r"[^\W\d][^:,]*", text)) and not re.fullmatch(r"\w{1,2} ?(-|to) ?[0-9]+", text)


def key_hint(scale: Scale) -> str:
    if scale.sort == "odds":
        return "Odds look like 1:2, 3-1 or 150%. The last takes all higher odds."
    return "Keys look like 3, 1-2, 6+, -5 or less or < 1."


def read_keys(texts: Sequence[str], scale: Scale) -> list[Reading]:
    """One axis. Raises OddsOrBands only if the scale has no sort."""
    readings = [Reading(text) for text in texts]
    if scale.sort == "names":
        return readings
    keyed = dict(enumerate(texts))
    if scale.sort == "bands" and scale.is_whole is False:  # There, 3:2 is a number like any other.
        keyed = {index: text.replace(":", "/") for index, text in keyed.items()}
    keyed = {index: text for index, text in keyed.items() if is_key(text)}
    if scale.sort is None and 2 * len(keyed) <= len(texts):
        return readings
    is_percent = any("%" in text for text in keyed.values())
    comma = _comma_in(list(keyed.values()), scale)
    if comma is None:
        index = next(index for index, text in keyed.items() if re.search("[0-9],[0-9]", text))
        hint = "Write a fraction as 1.5, a list as 1, 5 with a space, and a thousand as 1000."
        readings[index] = Reading(texts[index], (), "may be one number or a list", hint)
        return readings
    keys = {index: _parts(text, comma) or _parts(text) for index, text in keyed.items()}
    keys = {index: parts for index, parts in keys.items() if parts}
    sort = scale.sort or ("bands" if is_percent else _sort_of(keys))
    if sort == "bands":
        keys = _with_thresholds_closed(_with_zero_on_top(keys, scale))
    is_whole = scale.is_whole if scale.is_whole is not None else _are_whole(keys)
    for index, parts in keys.items():
        text = texts[index]
        try:
            if sort == "odds":
                written = [_odds(_as_ratio(part) if is_percent else part) for part in parts]
            else:
                written = [_band(part, is_whole, is_percent and scale.is_whole is False) for part in parts]
        except _Fault as fault:
            readings[index] = Reading(text, (), *fault.args)
            continue
        plain = _joined(written, text)
        # Only a table can say whether 50% is a half, and whether there are halves below 1.
        is_left = scale.sort is None and (is_percent or (sort == "bands" and _is_below_one(parts[0])))
        readings[index] = Reading(text if is_left else plain, tuple(map(_ends, written)))
    return readings


def _joined(written: list[str], typed: str) -> str:
    text = ", ".join(written) + ("?" if typed.endswith("?") else "")
    return typed if "," in text and text.replace(" ", "") == typed.replace(" ", "") else text


def _ends(text: str) -> Band:
    low, dots, high = text.partition("..")
    high = high if dots else low
    return number(low) if low else None, number(high) if high else None


def _is_below_one(part: _Part) -> bool:
    return part.opening is _Opening.BELOW and part.numbers == [1]


def _are_whole(keys: _Keys) -> bool:
    return all(x.denominator == 1 for parts in keys.values() for part in parts for x in part.numbers)


def _part(text: str) -> _Part | None:
    readings: list[tuple[_Opening | None, str]] = [(None, text)]
    for opening in _Opening:
        if found := re.fullmatch(opening.value, text):
            readings.append((opening, found[found.lastindex or 0]))
    for words, core in readings:
        if found := _CORE.fullmatch(core):
            return _Part(found[1].replace(" ", ""), found[2], found[3] and found[3].replace(" ", ""), words)
    return None


def _parts(text: str, comma: _Comma = _Comma.LIST) -> list[_Part]:
    """Empty if it is no key."""
    text = plain_fractions(unbracketed(text.lower().removesuffix("?").strip()))
    text = re.sub(r"(?<=[0-9+]) ?%", "", text)
    if comma is _Comma.DECIMAL:
        text = re.sub("(?<=[0-9]),(?=[0-9])", ".", text)
    elif comma is _Comma.SIGNED and (pair := re.fullmatch("([-+])([0-9]{1,9})([-,])([0-9]{1,9})", text)):
        sign, first, between, second = pair.groups()
        if int(second) and (between == "-" or abs(int(first) - int(second)) == 1):
            text = f"{sign}{first}..{sign}{second}".replace("+", "")
    pieces = re.split(r",(?: or | and )?|;| or (?=[-+0-9])| & ", text)
    if len(text) <= _LONGEST_KEY and (whole := _part(text)):
        return [whole]
    parts = [_part(piece.strip()) if len(piece) <= _LONGEST_KEY else None for piece in pieces]
    return [part for part in parts if part] if all(parts) else []


def _overlap(reaches: Sequence[_Reach]) -> bool:
    return any(a[1] >= b[0] for a, b in pairwise(sorted(reaches)))


def _tile(reaches: Sequence[_Reach]) -> bool:
    return all(a[1] + 1 == b[0] for a, b in pairwise(sorted(reaches)))


def _in_order(values: Sequence[Fraction | float]) -> bool:
    return len({a < b for a, b in pairwise(values)}) < 2 and len(set(values)) == len(values)


def _comma_in(texts: Sequence[str], scale: Scale) -> _Comma | None:
    """None if the keys do not settle it."""
    doubtful = [text for text in texts if re.search("[0-9],[0-9]", text)]
    if scale.sort == "odds" or any(":" in text for text in texts):
        return _Comma.DECIMAL
    ways = _Comma.LIST, _Comma.SIGNED
    lists, signed = ([x.reach for text in texts for x in _parts(text, way)] for way in ways)
    is_better_signed = (_tile(signed) and not _tile(lists)) or (_overlap(lists) and not _overlap(signed))
    if is_better_signed:
        return _Comma.SIGNED
    if _tile(lists) or not doubtful or scale.is_whole or (scale.is_whole is False and not _overlap(lists)):
        return _Comma.LIST
    decimals = [_parts(text, _Comma.DECIMAL) for text in texts]
    is_unlike_a_decimal = any(re.search(r",[0-9]{3}(?![0-9])|^\+", text) for text in doubtful)
    if all(len(parts) == 1 for parts in decimals) and not is_unlike_a_decimal:
        are_odds = all(re.search(r",[0-9]+ ?(-|to) ?1\b|\b1 ?(-|to) ?[0-9]+,", text) for text in doubtful)
        if are_odds or (_overlap(lists) and _in_order([parts[0].reach[0] for parts in decimals])):
            return _Comma.DECIMAL
    return None


def _sort_of(keys: _Keys) -> Sort:
    parts = [part for parts in keys.values() for part in parts]
    pairs = [part for part in parts if part.may_be_either]
    if any(part.sign == ":" for part in parts) or (_thresholds(keys) and not _are_whole(keys)):
        return "odds"
    if not pairs or any(part.second and not part.may_be_either for part in parts):
        return "bands"
    to_one = sum(1 in part.numbers for part in pairs)
    overlap = _overlap([part.reach for part in parts])
    ratios = [part.numbers[0] / part.numbers[1] for part in pairs]
    is_plainly_odds = any(part.opening or part.numbers[0].denominator > 1 for part in pairs)
    if (overlap and to_one > 1) or (is_plainly_odds and to_one == len(pairs)):
        if 2 * to_one > len(pairs) and _in_order(ratios):
            return "odds"
    elif len(parts) > 1 and (not overlap or (len(parts) > 2 and all(ratio <= 1 for ratio in ratios))):
        return "bands"  # A printed overlap is for `check` to report.
    raise OddsOrBands(next(index for index, parts in keys.items() if pairs[0] in parts))


def _with_zero_on_top(keys: _Keys, scale: Scale) -> _Keys:
    """A ten-sided die shows 0 for 10, and percentile dice show 00 for 100."""
    for index, (*rest, last) in keys.items():
        top = {"0": 10, "00": 100}.get(last.second or last.first)
        if not top or last.opening or last.sign == "..":
            continue
        others = [part.reach for parts in keys.values() for part in parts if part is not last]
        start = last.numbers[0] if last.second else top
        is_declared = scale.highest == top
        if last.second:
            is_next = start > 0 and (bool(others) or is_declared or top == 100)
        else:
            is_at_an_end = (index == max(keys) or (index == min(keys) and len(keys) > 2)) and _in_order(
                [top if place == index else parts[0].reach[0] for place, parts in keys.items()]
            )
            is_next = is_declared or (top == 100 and is_at_an_end and any(x[1] == 99 for x in others))
        if is_next and all(high < start for _, high in others):
            part = evolve(last, second=str(top)) if last.second else evolve(last, first=str(top))
            return keys | {index: [*rest, part]}
    return keys


def _thresholds(keys: _Keys) -> dict[int, _Part]:
    """Keys such as 1+, 3+ and 6+, of which each holds only as far as the next."""
    for openings in ((_Opening.AT_LEAST, _Opening.ABOVE), (_Opening.AT_MOST, _Opening.BELOW)):
        found = {i: parts[0] for i, parts in keys.items() if not parts[1:] and parts[0].opening in openings}
        if len({part.reach for part in found.values() if not part.second}) == len(found) > 1:
            return found
    return {}


def _with_thresholds_closed(keys: _Keys) -> _Keys:
    if not _are_whole(keys):
        return keys
    closed = dict(keys)
    for index, part in _thresholds(keys).items():
        low, high = part.reach
        others = [x.reach for parts in keys.values() for x in parts if x is not part]
        if high == math.inf:
            high = min((start - 1 for start, _ in others if start > low), default=high)
        else:
            low = max((end + 1 for _, end in others if end < high), default=low)
        if -math.inf < low and high < math.inf:
            closed[index] = [_Part(str(low), "-", str(high), None)]
    return closed


def _as_ratio(part: _Part) -> _Part:
    """Of a percentage. A band of odds is known by where it starts."""
    ratio = min(part.numbers) / 100
    return _Part(str(ratio.numerator), ":", str(ratio.denominator), part.opening)


def _odds(part: _Part) -> str:
    """A column of odds holds up to the next one, so the last needs no words and the first starts at 0."""
    is_a_ratio = part.sign in (":", "-", "to", "-to-") and part.numbers[0] >= 0 and part.numbers[1] > 0
    if part.second and not is_a_ratio:
        raise _Fault("is not odds", "Odds look like 3:1, 3-1 or 1.5 to 1.")
    if part.opening is _Opening.ABOVE:
        raise _Fault("does not say where it starts", "Give the lowest odds that it is for.")
    text = f"{part.first}:{part.second}" if part.second else part.first
    if (part.second or part.opening is _Opening.AT_LEAST) and not re.fullmatch("[0-9]+:[0-9]+", text):
        text = "{}:{}".format(*(part.numbers[0] / Fraction(part.second or 1)).as_integer_ratio())
    match part.opening:
        case _Opening.FROM:
            return f"{text}.."
        case _Opening.AT_MOST | _Opening.UP_TO:
            return f"..{text}"
        case _Opening.BELOW:
            return "0:1"
    return text


def _band(part: _Part, is_whole: bool, is_unclear_percent: bool) -> str:
    if part.sign == ":" or (part.second and part.opening):
        raise _Fault("is not a band of numbers", "Bands look like 1-2, 6+ or -5 or less.")
    if is_whole and not re.fullmatch("[-+0-9]+", part.first + (part.second or "")):
        raise _Fault("is not a whole number", "For fractions, declare the axis as `Number` or `Odds`.")
    if is_unclear_percent:
        hint = "Declare the axis as `Odds` if 50% is a half, or as `Int` if it is 50."
        raise _Fault("is a percentage, which may be read in two ways", hint)
    if part.second == "00" and part.sign != "..":
        raise _Fault("ends in 00, which may be 0 or 100", "Write the number that it stands for.")
    if part.second and (part.first != part.second or part.sign == ".."):
        return "..".join(sorted((part.first, part.second), key=Fraction))
    match part.opening:
        case _Opening.ABOVE | _Opening.BELOW if not is_whole:
            hint = "A band includes its ends. Give the last number that is in it, as in 0.5 or less."
            raise _Fault("has no exact end among keys with fractions", hint)
        case _Opening.ABOVE:
            return f"{part.reach[0]}.."
        case _Opening.BELOW:
            return f"..{part.reach[1]}"
        case _Opening.AT_LEAST | _Opening.FROM:
            return f"{part.first}.."
        case _Opening.AT_MOST | _Opening.UP_TO:
            return f"..{part.first}"
    return part.first
