"""A sheet with a cell for each hex, and the picture that a book draws of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain, count
from string import ascii_letters

from rulelang.diagnostics import RulesError, error
from rulelang.editing.grids import grid_lines
from rulelang.numbering import Numbering, Stagger, is_label
from rulelang.sheets.cells import Cell
from rulelang.sheets.finding import Cells
from rulelang.sheets.patches import Line
from rulelang.sheets.spelling import as_name, as_value
from rulelang.syntax.maps import NO_HEX

# Columns between two bars.
_GROUP = 5


def is_a_picture(cells: Cells) -> bool:
    """Whether most of the columns, and most of the rows, have a label of their own."""

    def are_labels(texts: list[str]) -> bool:
        labels = {x for x in texts if is_label(x.upper()) and (x.isupper() or len(x) == 1 or not x.isalpha())}
        return 4 * len(labels) >= 3 * len(texts)

    columns, rows = [cell.text for cell in cells[0][1:]], [row[0].text for row in cells[1:]]
    is_a_list = as_name(cells[0][0].text) == "id" or len(columns) < 2
    return not is_a_list and are_labels(columns) and are_labels(rows)


def numbering_in(cells: Cells, stagger: Stagger) -> Numbering:
    """Of the picture that gives a map its shape. Raises RulesError."""
    file = cells[0][0].file
    columns, rows = _labels(cells[0][1:], "column"), _labels([row[0] for row in cells[1:]], "row")
    numbering = Numbering(stagger, columns, rows)
    if numbering.columns.is_lettered and numbering.rows.is_lettered:
        raise error("import", f"In {file}, both the columns and the rows have letters.", None, "Number one.")
    if not hexes_in(cells, numbering):
        raise error("import", f"{file} has no hexes in it.", None, "Give each hex its terrain.")
    return numbering


def _labels(cells: list[Cell], what: str) -> list[str]:
    seen: dict[str, Cell] = {}
    for cell in cells:
        text = cell.text.upper()
        form, first = ((x[:1].isalpha(), x[-1:].isdigit()) for x in (text, cells[0].text))
        if not is_label(text) or form != first:
            hint = "Label them all alike: as 07, as the letter B, or with a map sheet's letter, as A07."
            raise RulesError(cell.fault(f"is not the number of a {what}", hint))
        if (other := seen.setdefault(text.lstrip("0"), cell)) is not cell:
            raise RulesError(cell.fault(f"is the same {what} as cell {other.place}", "Check the numbering."))
    return [cell.text.upper() for cell in cells]


def hexes_in(cells: Cells, numbering: Numbering) -> dict[str, Cell]:
    """Those whose cells are filled in. Raises RulesError."""
    columns, rows = _labels(cells[0][1:], "column"), _labels([row[0] for row in cells[1:]], "row")
    found: dict[str, Cell] = {}
    for label, row in zip(rows, cells[1:], strict=True):
        for column, cell in zip(columns, row[1:], strict=True):
            name = numbering.name(column, label)
            if cell.text not in ("", NO_HEX) and (other := found.setdefault(name, cell)) is not cell:
                hint = "Give all the columns as many digits as the last, and likewise the rows."
                raise RulesError(cell.fault(f"would be hex {name}, as cell {other.place} is", hint))
    return found


def _symbols(values: Iterable[str]) -> dict[str, str]:
    """A letter for each, which is what a map in a terminal shows."""
    symbols: dict[str, str] = {}
    for value, _ in Counter(values).most_common():
        own = (x for sign in value if sign in ascii_letters for x in (sign, sign.swapcase()))
        choices = chain(own, ascii_letters, (f"s{number}" for number in count(1)))
        symbols[value] = next(x for x in choices if x not in symbols.values())
    return symbols


def picture_lines(
    opening: str, numbering: Numbering, hexes: Iterable[str], values: Mapping[str, str], source: list[Cell]
) -> list[Line]:
    """`opening` is such as `map Hex.terrain`."""
    symbols = _symbols(text.removesuffix("?") for text in values.values())
    drawn = {
        name: symbols[text.removesuffix("?")] + "?" * text.endswith("?") for name, text in values.items()
    }
    rows = numbering.picture(hexes, drawn)
    room = max(len(text) for row in rows for text in row[1:])
    grid = []
    for label, *texts in rows:
        texts = [(text or NO_HEX).ljust(room) for text in texts]
        grid.append(
            [label, *(" ".join(texts[i : i + _GROUP]).rstrip() for i in range(0, len(texts), _GROUP))]
        )
    legend = ", ".join(f"{symbol} = {as_value(text, None)}" for text, symbol in symbols.items())
    return [Line(text, source) for text in (f"{opening}({legend}):", *(f"  {x}" for x in grid_lines(grid)))]
