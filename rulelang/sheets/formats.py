"""A number as its cell's format shows it. Importing this needs rustypyxl."""

from __future__ import annotations

import math
import re
from fractions import Fraction

from rustypyxl import format_value

from rulelang.sheets.cells import Cell, Flaw, Place, text_cell

# Words in quotes, escaped signs, padding, and colours and conditions in brackets.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_FRACTION = re.compile(r"([#0] )?[?#]+/(\?+|[1-9][0-9]{0,3})")


def number_cell(file: str, place: Place, value: float, format: str) -> Cell:
    plain = f"{value:.15g}"
    if format.lower() in ("general", "@") or not math.isfinite(value):
        return Cell(file, place, plain)
    if fraction := _FRACTION.fullmatch(format.replace("\\", "")):
        below = fraction[2]
        if below.isdigit():
            return Cell(file, place, str(Fraction(round(value * int(below)), int(below))))
        return Cell(file, place, str(Fraction(value).limit_denominator(10 ** len(below) - 1)))
    if value == int(value):
        format = re.sub("(?i)general", "0", format)
    # The library is right where each section has the number in one piece, and no exponent or fraction.
    sections = _LITERAL.sub(" ", format).split(";")
    if not all(re.fullmatch(r"@|[^\w#?/\"\[]*([0#?,.]+[^\w#?/\"\[]*)?", x.strip()) for x in sections):
        return Cell(file, place, plain, Flaw.FORMAT)
    if not (shown := format_value(value, format).strip()):
        return Cell(file, place, plain, Flaw.FORMAT)
    return text_cell(file, place, re.sub(r"(?<=[0-9]),(?=[0-9]{3})", "", shown) if "#,#" in format else shown)
