"""Turns keys as books print them into keys as the language writes them.

One key seldom says what it is. `3-1` is odds in a combat table and a band under a die, and `1,5` is a
list in London and a fraction in Paris. So an axis is read whole: bands do not overlap, while odds
read as bands nearly always do. What the neighbours leave open is refused.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Literal

from attrs import frozen

from rulelang.diagnostics import RulesError
from rulelang.sheets.cells import RETYPE, Cell

Sort = Literal["odds", "bands", "names"]
_Band = tuple[Fraction | float, Fraction | float]

_NUMBER = r"[-+]? ?[0-9]{1,15}(?:\.[0-9]{1,20}|/[1-9][0-9]{0,15})?"
_CORE = re.compile(rf"({_NUMBER})(?: ?(:|-|to|-to-|through|thru|\.\.\.?|…) ?({_NUMBER}))?")
_OPEN = {
    "or more": r"(.+?) ?(?:\+|\.\.|…|(?:or|and|&) (?:more|higher|greater|above|over|up|better))"
    r"|(?:>=|=>|≥|at least) ?(.+)",
    "or less": r"(.+?) ?(?:-|(?:or|and|&) (?:less|lower|fewer|below|under|worse))"
    r"|(?:<=|=<|≤|\.\.|…|up to|at most) ?(.+)",
    "above": r"(?:>|over|above|more than|greater than) ?(.+)",
    "below": r"(?:<|under|below|less than|fewer than) ?(.+)",
}
_DECIMAL_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9])")
# As a spreadsheet counts days, the years 2000 to 2099.
_DAYS = range(36_526, 73_051)


@frozen
class _Part:
    """`6`, `1-2` or `3:1`, perhaps with words that open one end."""

    first: str
    sign: str | None
    second: str | None
    opening: str | None

    @property
    def numbers(self) -> list[Fraction]:
        return [Fraction(text) for text in (self.first, self.second) if text]

    @property
    def may_be_either(self) -> bool:
        return self.sign in ("-", "to", "-to-") and all(number > 0 for number in self.numbers)

    @property
    def band(self) -> _Band:
        low, high = min(self.numbers), max(self.numbers)
        ends: dict[str | None, _Band] = {
            "or more": (low, math.inf),
            "or less": (-math.inf, high),
            "above": (high + 1, math.inf),
            "below": (-math.inf, low - 1),
        }
        return (low, high) if self.second else ends.get(self.opening, (low, high))


def _part(text: str) -> _Part | None:
    readings: list[tuple[str | None, str]] = [(None, text)]
    for opening, pattern in _OPEN.items():
        if found := re.fullmatch(pattern, text):
            readings.append((opening, found[found.lastindex or 0]))
    for words, core in readings:
        if found := _CORE.fullmatch(core):
            return _Part(found[1].replace(" ", ""), found[2], found[3] and found[3].replace(" ", ""), words)
    return None


def _parts(text: str, decimal_comma: bool = False) -> list[_Part]:
    """Empty if it is no key."""
    text = text.lower().removesuffix("?").strip().replace("½", ".5" if re.search("[0-9]½", text) else "0.5")
    if whole := _part(text := _DECIMAL_COMMA.sub(".", text) if decimal_comma else text):
        return [whole]
    parts = [_part(piece.strip()) for piece in re.split(r",(?: or | and )?|;| or (?=[-+0-9])| & ", text)]
    return [part for part in parts if part] if all(parts) else []


def is_key(text: str) -> bool:
    return bool(_parts(text))


def read_keys(cells: Sequence[Cell], sort: Sort | None, flag: str, notes: list[str]) -> list[str]:
    """One axis. Without a `sort` the keys must show it, or the error names `flag`. Raises RulesError."""
    keyed = [cell for cell in cells if is_key(cell.text)]
    if sort == "names" or (sort is None and 2 * len(keyed) <= len(cells)):
        return [cell.text for cell in cells]
    for cell in (cell for cell in cells if not is_key(cell.text)):
        if sort:
            raise RulesError(cell.fault("is not a key", "Keys look like 3, 1-2, 6+, -5 or less, < 1 or 3:1."))
        notes.append(f"Cell {cell.place}, `{cell.text}`, is not a number like its neighbours.")
    decimal_comma = _has_decimal_commas(keyed, sort)
    keys = {cell: _parts(cell.text, decimal_comma) for cell in keyed}
    _refuse_serial_numbers(keys)
    is_odds = (sort or _sort_of(keys, flag)) == "odds"
    is_whole = all(x.denominator == 1 for parts in keys.values() for part in parts for x in part.numbers)

    def written(cell: Cell) -> str:
        parts = [_odds(cell, part) if is_odds else _band(cell, part, is_whole) for part in keys[cell]]
        text = ", ".join(parts) + ("?" if cell.text.endswith("?") else "")
        return cell.text if text.replace(" ", "") == cell.text.replace(" ", "") and "," in text else text

    return [written(cell) if cell in keys else cell.text for cell in cells]


def _overlap(bands: Sequence[_Band]) -> bool:
    return any(a[1] >= b[0] for a, b in pairwise(sorted(bands)))


def _in_order(values: Sequence[Fraction | float]) -> bool:
    return len({a < b for a, b in pairwise(values)}) < 2 and len(set(values)) == len(values)


def _has_decimal_commas(cells: Sequence[Cell], sort: Sort | None) -> bool:
    doubtful = [cell for cell in cells if _DECIMAL_COMMA.search(cell.text)]
    if not doubtful or sort == "odds" or any(":" in cell.text for cell in cells):
        return bool(doubtful)
    lists = sorted(part.band for cell in cells for part in _parts(cell.text))
    if all(a[1] + 1 == b[0] for a, b in pairwise(lists)):
        return False
    decimals = [_parts(cell.text, decimal_comma=True) for cell in cells]
    has_thousands = any(re.search(",[0-9]{3}(?![0-9])", cell.text) for cell in doubtful)
    if all(len(parts) == 1 for parts in decimals) and not has_thousands:
        are_odds = all(re.search(r",[0-9]+ ?(-|to) ?1\b|\b1 ?(-|to) ?[0-9]+,", c.text) for c in doubtful)
        if are_odds or (_overlap(lists) and _in_order([parts[0].band[0] for parts in decimals])):
            return True
    hint = "Write a fraction as 1.5, a list as 1, 5 with a space, and a thousand as 1000."
    raise RulesError(doubtful[0].fault("may be one number or a list", hint))


def _refuse_serial_numbers(keys: dict[Cell, list[_Part]]) -> None:
    """A date or time whose format was then cleared shows as the count of days behind it."""
    small = any(abs(x) < 100 for parts in keys.values() for part in parts for x in part.numbers)
    for cell, (part, *_) in keys.items():
        value = part.numbers[0]
        minutes = value * 24 * 60
        is_date = (
            small and not (part.second or part.opening) and value.denominator == 1 and int(value) in _DAYS
        )
        is_time = re.search(r"\.[0-9]{7}", part.first) and abs(minutes - round(minutes)) < 0.001
        if is_date or (is_time and round(minutes) % 60):
            raise RulesError(
                cell.fault(f"is how a spreadsheet stores a {'date' if is_date else 'time'}", RETYPE)
            )


def _sort_of(keys: dict[Cell, list[_Part]], flag: str) -> Sort:
    parts = [part for parts in keys.values() for part in parts]
    pairs = [part for part in parts if part.may_be_either]
    if any(part.sign == ":" for part in parts):
        return "odds"
    if not pairs or any(part.second and not part.may_be_either for part in parts):
        return "bands"
    to_one = sum(1 in part.numbers for part in pairs)
    overlap = _overlap([part.band for part in parts])
    ratios = [part.numbers[0] / part.numbers[1] for part in pairs]
    is_plainly_odds = any(part.opening or part.numbers[0].denominator > 1 for part in pairs)
    if (overlap and to_one > 1) or (is_plainly_odds and to_one == len(pairs)):
        if 2 * to_one > len(pairs) and _in_order(ratios):
            return "odds"
    elif len(parts) > 1 and (not overlap or (len(parts) > 2 and all(ratio <= 1 for ratio in ratios))):
        return "bands"  # A printed overlap is for `check` to report.
    cell = next(cell for cell, parts in keys.items() if pairs[0] in parts)
    raise RulesError(
        cell.fault("may be odds or a band of numbers", f"Say which: {flag} odds or {flag} bands.")
    )


def _odds(cell: Cell, part: _Part) -> str:
    """A column of odds holds up to the next one, so the last needs no words and the first starts at 0."""
    if part.second and not (part.may_be_either or (part.sign == ":" and part.numbers[1] > 0)):
        raise RulesError(cell.fault("is not odds", "Odds look like 3:1, 3-1 or 1.5 to 1."))
    if part.opening == "above":
        raise RulesError(cell.fault("does not say where it starts", "Give the lowest odds that it is for."))
    text = f"{part.first}:{part.second}" if part.second else part.first
    if part.second and not re.fullmatch("[0-9]+:[0-9]+", text):
        text = "{}:{}".format(*(part.numbers[0] / part.numbers[1]).as_integer_ratio())
    if part.opening == "or more" and cell.text.removesuffix("?").endswith(".."):
        return f"{text}.."
    return {"below": "0:1", "or less": f"..{text}"}.get(part.opening or "", text)


def _band(cell: Cell, part: _Part, is_whole: bool) -> str:
    if part.sign == ":" or (part.second and part.opening):
        raise RulesError(cell.fault("is not a band of numbers", "Bands look like 1-2, 6+ or -5 or less."))
    if part.second == "00":
        raise RulesError(
            cell.fault("ends in 00, which may be 0 or 100", "Write the number that it stands for.")
        )
    if part.opening in ("above", "below"):
        if not is_whole:
            hint = "A band includes its ends. Give the last number that is in it, as in 0.5 or less."
            raise RulesError(cell.fault("has no exact end among keys with fractions", hint))
        return f"{part.band[0]}.." if part.opening == "above" else f"..{part.band[1]}"
    if part.second and (part.first != part.second or part.sign == ".."):
        return "..".join(sorted((part.first, part.second), key=Fraction))
    return {"or more": f"{part.first}..", "or less": f"..{part.first}"}.get(part.opening or "", part.first)
