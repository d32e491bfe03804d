"""A resolved book to a program: names resolved, types and effects known, or diagnostics."""

from rulelang.check.checker import check
from rulelang.check.queries import Query, check_query

__all__ = ["Query", "check", "check_query"]
