"""Gives a list of counters or places the first column that a roster needs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence

from attrs import evolve

from rulelang.diagnostics import RulesError, plural
from rulelang.keys import is_key
from rulelang.sheets.cells import Cell, Place
from rulelang.sheets.finding import Cells
from rulelang.sheets.spelling import as_name, as_whole
from rulelang.syntax import nodes as n
from rulelang.syntax.lexer import is_id

NAMING = ("name", "designation", "label", "title", "unit")
_COUNTING = (n.COPIES, "quantity", "qty", "count")
# Of the columns whose words make up an id.
_MOST_COLUMNS, _LONGEST_WORD = 3, 24


def is_a_roster(cells: Cells) -> bool:
    """A chart has a key of its own at the start of each row."""
    firsts = [row[0].text for row in cells[1:]]
    has_keys = any(map(is_key, firsts)) or (all(firsts) and len(set(firsts)) == len(firsts))
    return "id" in (as_name(cell.text) for cell in cells[0]) or not has_keys


def with_ids(cells: Cells, fields: Collection[str], notes: list[str]) -> Cells:
    """`fields` are headings that must not be taken for a count of copies. Raises RulesError."""
    names = [as_name(cell.text) for cell in cells[0]]
    cells = [list(row) for row in cells]
    counting = next((i for i, name in enumerate(names) if name in _COUNTING and name not in fields), None)
    if counting is not None:
        cells[0][counting] = evolve(cells[0][counting], text=n.COPIES)
        for row in cells[1:]:
            row[counting] = evolve(row[counting], text=as_whole(row[counting].text))
    if cells[2:] and as_name(cells[-1][0].text) in ("total", "totals"):
        notes.append(f"Left out row {cells.pop()[0].place.row}, which has totals.")
    if "id" in names:
        at = names.index("id")
        heading, *rows = ([row[at], *row[:at], *row[at + 1 :]] for row in cells)
    else:
        heading, *rows = ([evolve(row[0], text=""), *row] for row in cells)
    heading[0] = evolve(heading[0], text="id")
    taken: dict[str, Cell] = {}
    for id in (row[0] for row in rows if row[0].text):
        if not is_id(id.text):
            raise RulesError(
                id.fault("cannot be an id", "Use letters, digits, spaces and any of _ / - . ' & + *.")
            )
        if (first := taken.setdefault(id.text, id)) is not id:
            hint = f"Give each row an id of its own, or use one row and a column `{n.COPIES}`."
            raise RulesError(id.fault(f"is also the id in cell {first.place}", hint))
    if blank := [row for row in rows if not row[0].text]:
        made = _made_ids(heading, blank, {id.casefold() for id in taken})
        for row, name in zip(blank, made, strict=True):
            row[0] = evolve(row[0], text=name)
        notes.append(f"Made {plural(len(made), 'id')}, such as `{made[0]}`, for rows that have none.")
    return [heading, *rows]


def _made_ids(heading: Sequence[Cell], rows: Cells, taken: set[str]) -> list[str]:
    """The names of the rows if those will do, and otherwise the words that best tell them apart."""
    texts = [[cell.text for cell in row] for row in rows]
    naming = [i for name in NAMING for i, cell in enumerate(heading) if as_name(cell.text) == name]
    columns = [i for i in naming if all(row[i] for row in texts)][:1]
    names = [row[columns[0]] for row in texts] if columns else []
    if names and all(map(is_id, names)) and len({name.casefold() for name in names} - taken) == len(names):
        return names

    def distinct(chosen: list[int]) -> int:
        return len({tuple(row[i] for i in chosen) for row in texts})

    wordy = [i for i in range(1, len(heading)) if _has_short_words([row[i] for row in texts])]
    while len(columns) < _MOST_COLUMNS and (rest := [i for i in wordy if i not in columns]):
        best = max(rest, key=lambda i: distinct([*columns, i]))
        if (names or columns[1:]) and distinct([*columns, best]) == distinct(columns):
            break
        columns = [best, *columns] if names else [*columns, best]
    stems = [as_name(" ".join(row[i] for i in columns)) or "row" for row in texts]
    has_copies = any(cell.text == n.COPIES for cell in heading)
    uses, seen, made = Counter(stems), Counter[str](), []
    for stem in stems:
        name = stem
        while name in taken or (name == stem and uses[stem] > 1):
            seen[stem] += 1
            # Where the copies of a row are numbered, the rows need letters.
            name = f"{stem}_{Place(1, seen[stem]).letters.lower() if has_copies else seen[stem]}"
        taken.add(name)
        made.append(name)
    return made


def _has_short_words(texts: Sequence[str]) -> bool:
    """A file's name, such as that of a counter's picture, is no word."""
    filled = [text for text in texts if text]
    are_words = all(text[0].isalpha() and len(text) <= _LONGEST_WORD and "." not in text for text in filled)
    return 2 * len(filled) > len(texts) and are_words
