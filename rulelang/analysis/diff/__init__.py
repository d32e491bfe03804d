"""What differs between two versions, by meaning."""

from rulelang.analysis.diff.changes import MARKS, Change
from rulelang.analysis.diff.compare import Comparison, compare
from rulelang.analysis.diff.other_versions import compare_books

__all__ = ["MARKS", "Change", "Comparison", "compare", "compare_books"]
