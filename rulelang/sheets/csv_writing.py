"""Writes a grid as CSV."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence


def csv_text(grid: Sequence[Sequence[str]]) -> str:
    def guarded(cell: str) -> str:
        is_number = re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", cell)
        return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) and not is_number else cell

    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows([map(guarded, row) for row in grid])
    return output.getvalue()
