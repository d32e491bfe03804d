"""Self-contained HTML pages: the living rulebook, and a diff with its charts side by side."""

from rulelang.report.pages.diff import diff_page
from rulelang.report.pages.errata import errata_page
from rulelang.report.pages.rulebook import rulebook_page

__all__ = ["diff_page", "errata_page", "rulebook_page"]
