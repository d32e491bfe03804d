"""An errata sheet as Markdown, in which a book's text stays text."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rulelang.report.errata_sheet import Entry, Sheet
from rulelang.report.text import harmless
from rulelang.spelling import padded

# What Markdown would take for more than text: anywhere, and at the start of a paragraph.
_MARKUP = re.compile(r"[\\*<~`|]|(?<!\w)_|_(?!\w)|(?<=\])[(\[:]|&(?=#?\w+;)")
_BLOCK_MARKUP = re.compile(r"^(\d*)([-+#>=]|[.)](?= ))")
# A sheet in a file ends with this.
OWN_ENDING = "<!-- Written by rulelang errata. -->\n"


def markdown_file(sheet: Sheet) -> str:
    return harmless(f"{markdown(sheet)}\n\n{OWN_ENDING}")


def markdown(sheet: Sheet) -> str:
    blocks = [f"# {_escaped(sheet.game)}: errata"]
    blocks += [f"As of {_escaped(sheet.as_of)}."] if sheet.as_of else []
    blocks += [block for entry in sheet.entries for block in _entry(entry)] or ["There are no errata."]
    return "\n\n".join(blocks)


def _entry(entry: Entry) -> Iterator[str]:
    mark = f" ({entry.mark.upper()})" if entry.mark else ""
    title = f": {_escaped(entry.title)}" if entry.title else ""
    yield f"## [{_escaped(entry.case)}] {entry.kind}{title}{mark}"
    yield from (_paragraph(_escaped(text)) for text in entry.explanation)
    lines = []
    for runs, grid in entry.items:
        pieces = (f"**{_escaped(text)}**" if edit else _escaped(text) for text, edit in runs)
        lines += [f"- {_paragraph(''.join(pieces))}", *_table(grid)]
    yield from ["\n".join(lines).rstrip()] if lines else ()


def _table(grid: list[list[str]]) -> list[str]:
    if not grid:
        return []
    heading, *rows = padded([[_escaped(cell).ljust(3) for cell in row] for row in grid])
    ruler = ["-" * len(cell) for cell in heading]
    return ["", *(f"  | {' | '.join(row)} |" for row in (heading, ruler, *rows)), ""]


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _paragraph(text: str) -> str:
    return _BLOCK_MARKUP.sub(r"\1\\\2", text)
