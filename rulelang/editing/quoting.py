"""Texts as a rules file writes them."""

from __future__ import annotations

from collections.abc import Iterable


def quoted(text: str) -> str:
    return '"' + " ".join(text.split()).replace("\\", "\\\\").replace('"', '\\"') + '"'


def text_value(text: str) -> str:
    """As `quoted`, for a place where braces would hold an expression."""
    return quoted(text).replace("{", "{{").replace("}", "}}")


def indented(lines: Iterable[str]) -> list[str]:
    """As a block under a heading."""
    return [f"  {line}".rstrip() for line in lines]
