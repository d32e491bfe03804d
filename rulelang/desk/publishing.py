"""The files that the desk gives to download: those of `errata` and `render`, byte for byte."""

from __future__ import annotations

from enum import Enum

from rulelang.amend import Version
from rulelang.analysis.versions import build
from rulelang.books import note_paths_of
from rulelang.desk.jobs import Part, Progress, Tell
from rulelang.interpreter import Code
from rulelang.report.errata_markdown import markdown_file
from rulelang.report.errata_sheet import errata_sheet
from rulelang.report.pages import errata_page, rulebook_page

FILE = "file"


class Product(Enum):
    """Each value ends the name of its file."""

    SHEET = "errata.html"
    MARKDOWN = "errata.md"
    RULES = "living_rules.html"


def publish(tell: Tell, product: Product, version: Version, since: Version | None) -> None:
    tell(Progress("Setting the living rules" if product is Product.RULES else "Writing the errata sheet"))
    for each in filter(None, (version, since)):
        note_paths_of(each)
    code, earlier = Code(build(version)), Code(build(since)) if since else None
    if product is Product.RULES:
        tell(Part(FILE, rulebook_page(code, earlier)))
    else:
        sheet = errata_sheet(code, earlier)
        tell(Part(FILE, errata_page(sheet) if product is Product.SHEET else markdown_file(sheet)))
