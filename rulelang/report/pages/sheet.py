"""An errata sheet as a page of its own."""

from __future__ import annotations

from rulelang.report.errata_sheet import Sheet
from rulelang.report.pages.templating import fill


def errata_page(sheet: Sheet) -> str:
    return fill("errata.html", sheet=sheet)
