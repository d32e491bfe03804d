"""Reads a CSV file's cells."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from rulelang.diagnostics import error
from rulelang.sheets.cells import Cell, Flaw, Place, text_cell
from rulelang.syntax.lexer import plain_cell

# A tie goes to the first, since commas are also common inside cells.
_SEPARATORS = "\t;,"
# In English, French, German, Spanish, Italian, Portuguese and Dutch.
_MONTH = (
    r"(?:jan|janv|ene|gen|feb|f[eé]vr?|mar|mars|mär|mrz|mrt|apr|avr|abr|ma[yig]|mei|jun|juin|giu|jul|juil"
    r"|lug|aug|août|ago|sept?|set|o[ckut]t|nov|d[eéi][cz])\.?"
)
_DAY = "(?:0?[1-9]|[12][0-9]|3[01])"
_CLOCK = r"[0-9]{1,4}:[0-5][0-9](?::[0-5][0-9](?:[.,][0-9]+)?)? ?(?:[ap]m|z)?"
# A CSV keeps only how a cell looked. These are the looks of dates and times that no chart prints: `4-4-10`
# is a counter, `1:10` odds and `May 1` a turn.
_DAMAGE = {
    Flaw.DATE: re.compile(
        rf"(?:{_DAY}(?:[-/]|\. ?){_MONTH}(?:[-/ ][0-9]{{2,4}})?|{_MONTH}[-/][0-9]{{1,4}}|0[1-9] {_MONTH}"
        rf"|(?:19|20)[0-9]{{2}}([-/.]){_DAY}\1{_DAY}|{_DAY}([-/.]){_DAY}\2(?:19|20)[0-9]{{2}}"
        rf"|{_DAY}([/.]){_DAY}\3[2-9][0-9]|0[1-9]([-/.]){_DAY}\4[0-9]{{2}}"
        rf"|[0-9]+月[0-9]+日)(?:[ T]{_CLOCK})?",
        re.IGNORECASE,
    ),
    Flaw.TIME: re.compile(rf"(?=0[0-9]:|[0-9]+:0|.*:.*:|.*m$){_CLOCK}", re.IGNORECASE),
}


def read_csv(file: str, text: str, separator: str | None) -> list[Cell]:
    """The cells that are not empty. Raises RulesError."""
    if declared := re.match('"?sep=(.)"?\n', text):
        text, separator = text[declared.end() :], separator or declared[1]
    separator = separator or max(_SEPARATORS, key=lambda sign: _evenness(text, sign))
    rows: list[list[str]] = []
    try:
        rows.extend(_rows(text, separator, strict=True))
    except csv.Error:
        message = f"{file}, row {len(rows) + 1}: a cell in quotes is not closed where it ends."
        raise error("import", message, None, 'Look for a stray ", or save the file again as CSV.') from None
    cells = (
        text_cell(file, Place(down, across), written, _damage(written))
        for down, row in enumerate(rows, 1)
        for across, written in enumerate(row, 1)
        if written
    )
    return [cell for cell in cells if cell.text]


def _rows(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    # People who type a CSV leave spaces after a closing quote, which a strict reader refuses.
    gap = re.escape(separator)
    text = re.sub(f'(?<![^{gap}\n])( *+"(?:[^"]++|"")*+") *', r"\1", text)
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _evenness(text: str, separator: str) -> int:
    """The most rows that this separator cuts into the same number of cells."""
    try:
        lengths = Counter(len(row) for row in _rows(text, separator, strict=False) if len(row) > 1)
    except csv.Error:
        return 0
    return max(lengths.values(), default=0)


def _damage(written: str) -> Flaw | None:
    return next((flaw for flaw, look in _DAMAGE.items() if look.fullmatch(plain_cell(written))), None)
