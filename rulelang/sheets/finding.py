"""Finds the chart among a sheet's titles, gaps and footnotes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from fractions import Fraction

from attrs import evolve

from rulelang import limits
from rulelang.diagnostics import Diagnostic, RulesError, error
from rulelang.keys import is_key
from rulelang.sheets.cells import Cell, Flaw, Place
from rulelang.syntax.lexer import is_id

Cells = list[list[Cell]]
# The cells that have text, by column.
_Row = dict[int, Cell]
_SAY_WHERE = "say where the chart is, as in --range A3:F9."
# How far below a row to look, to tell whether it is a title.
_SAMPLE = 100
_NOTES = re.compile(r"(foot)?notes?|modifiers?|drms?|key|legend|explanations?( of results)?", re.IGNORECASE)
# As a spreadsheet counts days, the years 2000 to 2099.
_DAYS = range(36_526, 73_051)


def find_chart(file: str, cells: Iterable[Cell], notes: list[str]) -> Cells:
    """The headings, then the rows, all of one length. Adds what it left out to `notes`.

    Raises RulesError if there is no chart, or for each cell of it that cannot be trusted.
    """
    everything = {cell.place: cell for cell in cells}
    rows = rows_of(everything.values())
    start = next((i for i in range(len(rows)) if not _is_title(rows[i], rows[i + 1 : i + _SAMPLE])), 0)
    end = start + _length(rows[start:])
    for row in rows[:start] + rows[end:]:
        notes.append(f"Left out row {_first(row).place.row}: {' '.join(cell.text for cell in row.values())}")
    rows = rows[start:end]
    # A long chart repeats its headings on each page.
    rows = rows[:1] + [row for row in rows[1:] if _texts(row) != _texts(rows[0])]
    columns = _columns(rows)
    if len(rows) < 2 or len(columns) < 2:
        hint = "It needs a row of headings, and rows that each start with a key. Cells are separated by "
        raise error("import", f"{file} has no chart in it.", None, hint + "commas, semicolons or tabs.")
    chart = filled(everything, rows, columns)
    if _is_upper_heading(rows[0], rows[1:]):
        chart = _in_one_level(chart, notes)
    chart = trusted(chart, notes)
    for heading, *below in zip(*chart, strict=True):
        if not any(cell.text for cell in below):
            notes.append(f"Column {heading.place.letters} has only its heading, `{heading.text}`.")
    return chart


def rows_of(cells: Iterable[Cell]) -> list[_Row]:
    by_row: dict[int, _Row] = {}
    for cell in sorted((cell for cell in cells if cell.text), key=lambda cell: cell.place):
        by_row.setdefault(cell.place.row, {})[cell.place.column] = cell
    return list(by_row.values())


def filled(everything: dict[Place, Cell], rows: Sequence[_Row], columns: Sequence[int]) -> Cells:
    """With a cell at every place. Raises RulesError."""
    file = _first(rows[0]).file
    if len(rows) * len(columns) > limits.SHEET_CELLS:
        message = f"{file} has more than {limits.SHEET_CELLS:,} cells."
        raise error("limit", message, None, _SAY_WHERE.capitalize())

    def at(row: _Row, column: int) -> Cell:
        place = Place(_first(row).place.row, column)
        cell = everything.get(place) or Cell(file, place)
        return evolve(cell.merged_into, place=place) if cell.merged_into else cell

    return [[at(row, column) for column in columns] for row in rows]


def trusted(chart: Cells, notes: list[str]) -> Cells:
    """With `a|b` as a list. Raises RulesError for each cell that cannot be trusted."""
    if faults := _faults(chart):
        raise RulesError(*faults[: limits.SYNTAX_ERRORS])
    if barred := next((cell for row in chart for cell in row if "|" in cell.text), None):
        notes.append(f"A | parts the items of a list, as in cell {barred.place}: `{barred.text}`.")
    return [[_as_a_list(cell) if "|" in cell.text else cell for cell in row] for row in chart]


def _as_a_list(cell: Cell) -> Cell:
    return evolve(cell, text=", ".join(filter(None, map(str.strip, cell.text.split("|")))), is_a_list=True)


def _first(row: _Row) -> Cell:
    return next(iter(row.values()))


def _texts(row: _Row) -> dict[int, str]:
    return {column: cell.text.casefold() for column, cell in row.items()}


def _columns(rows: Sequence[_Row]) -> list[int]:
    """Those in use, without a last one that only repeats the keys for the reader's eye."""
    used = sorted({column for row in rows for column in row})
    if len(used) < 3:
        return used
    (left, right), *pairs = ((texts.get(used[0]), texts.get(used[-1])) for texts in map(_texts, rows))
    repeats = pairs and right in (left, None) and all(a == b for a, b in pairs)
    return used[:-1] if repeats else used


def _is_title(row: _Row, below: Sequence[_Row]) -> bool:
    """Headings stand over every column but the first, and a title over one or two."""
    if len(row) > 2 or _is_upper_heading(row, below):
        return False
    below = [other for other in below if len(other) > 1]
    columns = _columns(below)
    if row.keys() >= set(columns[1:]):
        return False
    if len(row) == 1:
        return True
    # Two cells may instead be headings with one missing, which must not let a row pass for the headings.
    corner = below[0].get(columns[0])
    return 2 * sum(len(other) > 2 for other in below) > len(below) and not (corner and is_key(corner.text))


def _is_upper_heading(row: _Row, below: Sequence[_Row]) -> bool:
    """Whether each of its cells stands over several of the next row's, and the two share one corner."""
    side, *columns = _columns(below[:_SAMPLE]) or [0]
    over = [column for column in columns if column in row]
    return (
        len(below) > 1
        and len(columns) > len(over) > (side not in row and side not in below[0])
        and (len(over) > 1 or side in row)
        and over[0] == columns[0]
        and row.keys() <= {side, *columns}
        and below[0].keys() >= set(columns)
        and not (side in row and side in below[0])
    )


def _in_one_level(chart: Cells, notes: list[str]) -> Cells:
    """Keys under several headings become a row of headings for each. Names are joined to theirs."""
    (corner, *uppers), (other, *lowers), *rows = chart
    for index in range(1, len(uppers)):
        uppers[index] = uppers[index] if uppers[index].text else uppers[index - 1]
    corner, groups = corner if corner.text else other, {cell.text: cell for cell in uppers}
    notes.append(f"Rows {chart[0][0].place.row} and {chart[1][0].place.row} are headings in two levels.")
    pairs = list(zip(uppers, lowers, strict=True))
    if len(groups) == 1:
        return [[corner, *lowers], *rows]
    if not all(is_key(cell.text) for cell in lowers):
        joined = (b if a.text == b.text else evolve(b, text=f"{a.text} {b.text}") for a, b in pairs)
        return [[corner, *joined], *rows]
    headings = (
        [cell, *(b if a.text == name else evolve(b, text="-") for a, b in pairs)]
        for name, cell in groups.items()
    )
    return [*headings, *rows]


def _length(rows: Sequence[_Row]) -> int:
    """How many of these rows come before the notes beneath them."""
    if not rows:
        return 0
    width, is_roster = len(_columns(rows[:2])), _first(rows[0]).text.casefold() == "id"
    end, has_keys = len(rows), not is_roster and any(is_key(_first(row).text) for row in rows[1:2])
    for index in reversed(range(2, len(rows))):
        first, *others = (cell.text for cell in rows[index].values())
        if len(others) > 1:
            break
        is_a_key = first.isidentifier() or is_key(first) or (is_roster and is_id(first) and first[-1] != ".")
        is_a_sentence = any(len(re.findall("[a-z]{2,}", text)) > 2 for text in others)
        is_a_title = _NOTES.fullmatch(first.rstrip(": ")) or (width > 2 and first.endswith(":"))
        is_a_footnote = is_a_sentence and width > 2 and has_keys if others else not is_a_key
        if (is_a_title and not others) or (is_a_footnote and end == index + 1):
            end = index
    return end


def _serial(cell: Cell, neighbours: Sequence[Cell]) -> Flaw | None:
    """A date or time whose format was then cleared shows as the count of days behind it."""
    if cell.is_text or not re.fullmatch(r"[0-9]{5}|[0-9]{1,2}\.[0-9]{7,20}", cell.text):
        return None
    if "." in cell.text:
        minutes = Fraction(cell.text) * 24 * 60
        return Flaw.PART_OF_A_DAY if abs(minutes - round(minutes)) < 0.001 and round(minutes) % 60 else None
    large = [x.text for x in neighbours if re.fullmatch("[0-9]{4,9}", x.text)]
    # Among other large numbers, or if it is a round one, it is more likely a count of men.
    is_alone = all(int(text) in _DAYS for text in large) and int(cell.text) % 100
    return Flaw.DAYS if int(cell.text) in _DAYS and is_alone else None


def _faults(chart: Cells) -> list[Diagnostic]:
    faults, hidden = [], set()
    columns = [list(column[1:]) for column in zip(*chart, strict=True)]
    for row in chart:
        for cell, column in zip(row, columns, strict=True):
            flaw = cell.flaw or _serial(cell, row if row is chart[0] else column[:_SAMPLE])
            line = flaw, cell.place.row if flaw is Flaw.HIDDEN_ROW else cell.place.column
            if flaw and line not in hidden:
                faults.append(cell.fault(*flaw.value))
            if flaw in (Flaw.HIDDEN_ROW, Flaw.HIDDEN_COLUMN):
                hidden.add(line)
    for heading, below in zip(chart[0][1:], columns[1:], strict=True):
        if not heading.text and (stray := next((cell for cell in below if cell.text), None)):
            hint = f"Fill in {heading.place}, put quotes round a cell that holds a comma, or {_SAY_WHERE}"
            faults.append(stray.fault("is in a column with no heading", hint))
    return faults
