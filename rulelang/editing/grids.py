"""Lines up the rows of a grid."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from rulelang.spelling import width
from rulelang.syntax.builder import RULER, split_row

# A last column wider than this holds long lists, and its closing bars would be off the screen.
_WIDEST_LAST = 60


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    widths = [max(map(width, column)) for column in zip_longest(*rows, fillvalue="")]
    return [*widths[:-1], 0] if widths and widths[-1] > _WIDEST_LAST else widths


def grid_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = _widths(rows)
    padded = (
        (cell + " " * (room - width(cell)) for cell, room in zip(row, widths, strict=False)) for row in rows
    )
    return [f"| {' | '.join(row)} |" for row in padded]


def aligned(written: Sequence[str], is_map: bool) -> list[tuple[str, str]]:
    """Each row, with its comment apart. Only the space round a cell changes, and rows may be ragged."""
    cells, comments = zip(*map(split_row, written), strict=True)
    rulers = {index for index, row in enumerate(written) if RULER.fullmatch(row) and "--" in row}
    rows = [row for index, row in enumerate(cells) if index not in rulers]
    is_picture = is_map and rows and not rows[0][0].strip()
    rows = _without_margins(rows) if is_picture else [[cell.strip() for cell in row] for row in rows]
    lines = grid_lines(rows)
    for index in sorted(rulers):
        lines.insert(index, _ruler(cells[index], _widths(rows)))
    return list(zip(lines, comments, strict=True))


def _without_margins(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """The entries of a map's picture stand under each other, so a column moves only as a whole."""
    margins = [
        min((len(cell) - len(cell.lstrip()) for cell in column if cell.strip()), default=0)
        for column in zip_longest(*rows, fillvalue="")
    ]
    return [[cell[margin:].rstrip() for cell, margin in zip(row, margins, strict=False)] for row in rows]


def _ruler(cells: Sequence[str], widths: Sequence[int]) -> str:
    """Markdown's line under the headings. A colon at either end of a cell is its alignment."""
    pieces = []
    for cell, room in zip([*cells, *[""] * len(widths)], widths or [1], strict=False):
        left, right = (":" if end == ":" else "-" for end in (cell.strip()[:1], cell.strip()[-1:]))
        pieces.append(left + "-" * max(room, 2 if ":" in cell else 0) + right)
    return f"|{'|'.join(pieces)}|"
