"""Self-contained HTML pages: the living rulebook, an errata sheet, and a diff with its charts."""

from rulelang.report.pages.diff import diff_page
from rulelang.report.pages.rulebook import rulebook_page
from rulelang.report.pages.sheet import errata_page

__all__ = ["diff_page", "errata_page", "rulebook_page"]
