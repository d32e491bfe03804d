"""Plain text that is safe to print."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from rulelang.diagnostics import MOST_LISTED, listing
from rulelang.spelling import padded, width

# Control characters, the marks that reorder a line, and halves of pairs that cannot be encoded.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDEST_LABEL = 6


def harmless(text: str) -> str:
    """A book's words must not steer the terminal."""
    return _UNSAFE.sub("\ufffd", text)


def wrapped(entries: Iterable[str], room: int, indent: str = "") -> list[str]:
    """As many to a line as there is room for, two spaces apart."""
    lines: list[str] = []
    for entry in entries:
        if lines and width(f"{lines[-1]}  {entry}") <= room:
            lines[-1] += f"  {entry}"
        else:
            lines.append(indent + entry)
    return lines


def rules_listed(names: Sequence[str], most: int = MOST_LISTED) -> str:
    """Such as "rule 5", or "rules 5 and 6"."""
    return f"{'rules' if names[1:] else 'rule'} {listing(names, most=most)}"


def columns(rows: Sequence[Sequence[str]], indent: str = "", gap: int = 2) -> list[str]:
    return [(indent + (" " * gap).join(row)).rstrip() for row in padded(rows)]


def margin_for(numbers: Iterable[str]) -> int:
    """The width of a column of rule numbers. A rule that goes by a long word is cited beside its line."""
    return max([3, *(len(x) for x in numbers if len(x) <= _WIDEST_LABEL or x[0].isdigit())])


def in_margin(number: str, margin: int) -> tuple[str, list[str]]:
    """What stands in the margin, and what is left to remark."""
    return (f"{number:<{margin}}", []) if len(number) <= margin else (" " * margin, [f"rule {number}"])
