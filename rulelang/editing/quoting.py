"""Texts as a rules file writes them."""

from __future__ import annotations


def quoted(text: str) -> str:
    return '"' + " ".join(text.split()).replace("\\", "\\\\").replace('"', '\\"') + '"'


def text_value(text: str) -> str:
    """As `quoted`, for a place where braces would hold an expression."""
    return quoted(text).replace("{", "{{").replace("}", "}}")
