"""Trees and a version to one resolved book, in which each declaration knows its rule and layer."""

from rulelang.amend.book import Book, LayerInfo, SetCell
from rulelang.amend.resolve import resolve
from rulelang.amend.version import Version

__all__ = ["Book", "LayerInfo", "SetCell", "Version", "resolve"]
