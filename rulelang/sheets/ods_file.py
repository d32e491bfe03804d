"""Reads LibreOffice's ods files, which keep each cell as it is shown. Importing this needs odfdo."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from attrs import evolve
from odfdo import Document

from rulelang.sheets.cells import Cell, Flaw, Place, Range, Sheet, damaged, refuse_too_many, spread, text_cell

_FLAWS = {"date": Flaw.DATE, "time": Flaw.TIME}
_ACCIDENTAL_FORMULA = re.compile(r"of:=[-+][0-9.]+[-+*/][-+*/0-9.]+")


def ods_sheets(file: str, data: bytes) -> list[Sheet]:
    """Raises RulesError."""
    try:
        document = Document(io.BytesIO(data))
        tables = document.body.get_elements("table:table")
        marks = _marks(document)
        hidden = document.content.root.xpath(
            "//style:style[style:table-properties/@table:display='false']/@style:name"
        )
    except Exception:  # odfdo lets through whatever zipfile and the XML parser raise.
        raise damaged(file) from None
    return [
        Sheet(
            _said(table, "table:name"),
            _said(table, "table:style-name") not in hidden and len(table.xpath(".//text:p")) > 3,
            partial(_cells, table, marks),
        )
        for table in tables
    ]


def _said(element: Any, attribute: str) -> str:
    return str(element.get_attribute_string(attribute) or "")


def _count(element: Any, attribute: str) -> int:
    text = _said(element, f"table:number-{attribute}")
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else 1


def _marks(document: Any) -> dict[str, Flaw | None]:
    """What each style does to text, by the style's name. One that says nothing is as its parent is."""
    parts = document.content.root, document.styles.root
    styles = {_said(x, "style:name"): x for part in parts for x in part.get_elements("//style:style")}

    @cache
    def value(name: str, attribute: str) -> str:
        if not (style := styles.get(name)):
            return ""
        own = style.xpath(f"style:text-properties/@style:{attribute}")
        return str(own[0]) if own else value(_said(style, "style:parent-style-name"), attribute)

    def mark(name: str) -> Flaw | None:
        if value(name, "text-line-through-style") not in ("", "none"):
            return Flaw.STRUCK
        return None if value(name, "text-position").split()[:1] in ([], ["0%"]) else Flaw.RAISED

    return {name: mark(name) for name in styles}


def _numbered(elements: list[Any], attribute: str) -> Iterator[tuple[range, Any]]:
    """Each with the rows or columns that it stands for."""
    start = 1
    for element in elements:
        numbers = range(start, start + _count(element, attribute))
        start = numbers.stop
        yield numbers, element


def _is_hidden(element: Any) -> bool:
    return _said(element, "table:visibility") in ("collapse", "filter")


def _cells(table: Any, marks: dict[str, Flaw | None], file: str, _: Range | None) -> list[Cell]:
    columns = list(_numbered(table.get_elements(".//table:table-column"), "columns-repeated"))
    cells: list[Cell] = []
    merges = []
    for downs, row in _numbered(table.get_elements(".//table:table-row"), "rows-repeated"):
        for acrosses, found in _numbered(row.children, "columns-repeated"):
            if found.tag != "table:table-cell" or not found.xpath("text:p") or not (downs and acrosses):
                continue
            block = Range(Place(downs[0], acrosses[0]), Place(downs[-1], acrosses[-1]))
            refuse_too_many(file, len(cells) + block.size, block.last)
            cell = _cell(file, block.first, found)
            for place in block.places():
                column = next((x for numbers, x in columns if place.column in numbers), None)
                flaw = _look(marks, found, row, column) or cell.flaw
                cells.append(evolve(cell, place=place, flaw=flaw))
            last = downs[0] + _count(found, "rows-spanned"), acrosses[0] + _count(found, "columns-spanned")
            merges.append(Range(block.first, Place(last[0] - 1, last[1] - 1)))
    return spread(cells, merges)


def _look(marks: dict[str, Flaw | None], cell: Any, row: Any, column: Any) -> Flaw | None:
    if _is_hidden(row):
        return Flaw.HIDDEN_ROW
    if column and _is_hidden(column):
        return Flaw.HIDDEN_COLUMN
    own = _said(cell, "table:style-name") or (
        _said(column, "table:default-cell-style-name") if column else ""
    )
    styles = [own, *map(str, cell.xpath("text:p//text:span/@text:style-name"))]
    return next((flaw for name in styles if (flaw := marks.get(name))), None)


def _cell(file: str, place: Place, cell: Any) -> Cell:
    text, sort = " ".join(x.inner_text for x in cell.get_elements("text:p")), _said(cell, "office:value-type")
    if sort == "boolean":
        return Cell(file, place, _said(cell, "office:boolean-value"))
    if _ACCIDENTAL_FORMULA.fullmatch(formula := _said(cell, "table:formula")):
        return Cell(file, place, formula.removeprefix("of:"), Flaw.FORMULA)
    if sort == "float" and (value := _said(cell, "office:value")) in (
        text.replace(",", "."),
        text.replace(",", ""),
    ):
        text = value  # It is shown with the commas of its writer's country.
    flaw = Flaw.ERROR if _said(cell, "calcext:value-type") == "error" else _FLAWS.get(sort)
    return text_cell(file, place, text, flaw, is_text=sort == "string")
