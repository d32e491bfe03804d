"""Reads the tables of a Markdown file, each as a sheet."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from attrs import evolve
from markdown_it import MarkdownIt
from markdown_it.token import Token

from rulelang.sheets.cells import Cell, Flaw, Place, Range, Sheet, text_cell


def markdown_sheets(text: str) -> list[Sheet]:
    """Empty if it has no table. Each is called by its heading, or else by its number."""
    if not re.search(r"^[ :|-]*(\|[ :]*-|-[ :]*\|)[ :|-]*$", text, re.MULTILINE):
        return []
    # Charts mark footnotes with stars, which must not pair up as emphasis.
    tokens = MarkdownIt().enable(["table", "strikethrough"]).disable("emphasis").parse(text)
    sheets: list[Sheet] = []
    title, start = "", 0
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            title = tokens[index + 1].content
        elif token.type == "table_open":
            start = index
        elif token.type == "table_close":
            sheets.append(Sheet(title or str(len(sheets) + 1), True, partial(_cells, tokens[start:index])))
            title = ""
    return sheets


def _cells(tokens: Sequence[Token], file: str, _: Range | None) -> list[Cell]:
    """A cell's row is its line in the file."""
    cells, place = [], Place(0, 0)
    for token in tokens:
        if token.type == "tr_open" and token.map:
            place = Place(token.map[0] + 1, 0)
        elif token.type == "inline":
            place = Place(place.row, place.column + 1)
            cells.append(_cell(file, place, token.children or []))
    return [cell for cell in cells if cell.text]


def _cell(file: str, place: Place, pieces: Sequence[Token]) -> Cell:
    tags = {piece.content.lower() for piece in pieces if piece.type == "html_inline"}
    text = "".join(" " if piece.content.lower().startswith("<br") else piece.content for piece in pieces)
    cell = text_cell(file, place, re.sub(r"^(\*\*|__)(.+)\1$", r"\2", text), is_text=True)
    if tags & {"<s>", "<del>"} or any(piece.type == "s_open" for piece in pieces):
        return evolve(cell, flaw=Flaw.STRUCK)
    return evolve(cell, flaw=Flaw.RAISED) if tags & {"<sup>", "<sub>"} or "[^" in text else cell
