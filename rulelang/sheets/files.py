"""A spreadsheet file, of whichever sort, to its cells."""

from __future__ import annotations

import io
import zipfile

from rulelang import limits
from rulelang.diagnostics import error, listing, suggest_or_list
from rulelang.extras import needs_extra
from rulelang.sheets.cells import Cell, Range, Sheet, damaged, without_guards
from rulelang.sheets.csv_file import read_csv
from rulelang.sheets.markdown_file import markdown_sheets
from rulelang.textfiles import read_bytes, whole_text

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_OWN_FILE = "Copy the chart into a file of its own."


def read_sheets(path: str, separator: str | None = None) -> list[Sheet]:
    """Goes by what is in the file, whatever its name. A CSV is one sheet with no name. Raises RulesError."""
    data = read_bytes(path)
    if len(data) > limits.SOURCE_BYTES:
        raise error("limit", f"{path} is larger than {limits.SOURCE_BYTES:,} bytes.", None, _OWN_FILE)
    if data.startswith(_ZIP) and "content.xml" in _parts_of(path, data):
        with needs_extra("xlsx", "Reading an ods file"):
            from rulelang.sheets.ods_file import ods_sheets
        return ods_sheets(path, data)
    if data.startswith(_ZIP):
        with needs_extra("xlsx", "Reading an xlsx file"):
            from rulelang.sheets.xlsx_file import xlsx_sheets
        return xlsx_sheets(path, data)
    if data.startswith(_OLD_OFFICE):
        with needs_extra("xlsx", "Reading an xls file"):
            from rulelang.sheets.xls_file import xls_sheets
        return xls_sheets(path, data)
    if (text := whole_text(data, path)) is None:
        raise damaged(path)
    return markdown_sheets(text) or [Sheet("", True, lambda file, _: read_csv(file, text, separator))]


def _parts_of(path: str, data: bytes) -> list[str]:
    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise damaged(path) from None
    if sum(part.file_size for part in parts) > limits.WORKBOOK_BYTES:
        raise error("limit", f"{path} unpacks to more than {limits.WORKBOOK_BYTES:,} bytes.", None, _OWN_FILE)
    return [part.filename for part in parts]


def chosen(path: str, sheets: list[Sheet], name: str | None) -> Sheet:
    """That of this name, or the only one in use. Raises RulesError."""
    if name is not None:
        names = [sheet.name for sheet in sheets]
        if names == [""]:
            raise error("usage", f"{path} is a CSV file, which has no sheets.", None, "Leave out --sheet.")
        if name not in names:
            raise error("usage", f"{path} has no sheet called `{name}`.", None, suggest_or_list(name, names))
        return sheets[names.index(name)]
    used = [sheet for sheet in sheets if sheet.is_in_use]
    if len(used) > 1:
        message = f"{path} has several sheets: {listing(sheet.name for sheet in used)}."
        raise error("usage", message, None, f'Say which, as in --sheet "{used[0].name}".')
    if not used:
        raise error(
            "import", f"{path} has no chart in it.", None, "A chart has at least two rows and columns."
        )
    return used[0]


def cells_of(sheet: Sheet, called: str, within: Range | None = None) -> list[Cell]:
    """Raises RulesError."""
    return without_guards(
        [cell for cell in sheet.read(called, within) if not within or within.holds(cell.place)]
    )
