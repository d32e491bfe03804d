"""Sheets to the patches that give a book their data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rulelang.diagnostics import RulesError, error, listing
from rulelang.numbering import STAGGERS, Stagger
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.sheets.chart_patch import chart_patches
from rulelang.sheets.finding import Cells
from rulelang.sheets.map_patch import MapSheet, map_patches
from rulelang.sheets.pages import HEXES, HOLDS, Page, digest
from rulelang.sheets.parts import Part, find_part, grid_for, shaping_name
from rulelang.sheets.patches import Line, Patch
from rulelang.sheets.pictures import is_a_picture
from rulelang.sheets.roster_patch import are_pairs, pairs_patch, roster_patch
from rulelang.sheets.spelling import Speller


class Given(NamedTuple):
    """A sheet, and the part of the book that it is for."""

    part: Part
    cells: Cells
    is_confirmed: bool


def given_for(part: Part, cells: Cells, is_confirmed: bool) -> Given:
    """A kind's name alone may also stand for its picture, or for its links."""
    if part.sort == "roster" and part.kind.grid and is_a_picture(cells):
        part = Part("map", shaping_name(part.program), part.program)
    elif part.sort == "roster" and are_pairs(part, cells, Speller(part.program)):
        part = Part("map", part.kind.joined_by[0].path, part.program)
    return Given(part, cells, is_confirmed)


def given_in(program: Program, pages: Sequence[Page], notes: list[str]) -> list[Given]:
    """A sheet that nobody has touched never undoes a later change to the book. Raises RulesError."""
    given: dict[str, Given] = {}
    for page in pages:
        holds = page.lines[HOLDS]
        try:
            part = find_part(program, holds.text.rpartition(" ")[2])
        except RulesError:
            hint = "Give --against the book that the workbook is from, with the same variants."
            raise RulesError(holds.fault(f"is not in {program.book.title}", hint)) from None
        if part.name in given:
            raise RulesError(
                holds.fault(f"is also held by {given[part.name].cells[0][0].file}", "Delete one.")
            )
        is_touched = digest([[cell.text for cell in row] for row in page.cells]) != page.digest
        if digest(grid_for(part)) != page.digest:
            outcome = (
                "The sheet's data wins." if is_touched or page.is_confirmed else "The book's data stays."
            )
            notes.append(f"The book's {part} has changed since the export. {outcome}")
        if is_touched or page.is_confirmed:
            given[part.name] = Given(part, page.cells, page.is_confirmed)
    return list(given.values())


def stagger_in(pages: Sequence[Page]) -> Stagger | None:
    """Raises RulesError."""
    for cell in (page.lines[HEXES] for page in pages if HEXES in page.lines):
        if cell.text.lower() not in STAGGERS:
            raise RulesError(cell.fault("does not say how the hexes lie", f"Give {listing(STAGGERS, 'or')}."))
        return Stagger.of(cell.text.lower())
    return None


def patches_for(
    program: Program, sheets: Sequence[Given], stagger: Stagger | None, notes: list[str]
) -> list[Patch]:
    """Raises RulesError."""
    speller, patches = Speller(program), []
    grid = program.hexes.grid if program.hexes else None
    drawn = {
        x.part.name: MapSheet(x.cells, x.is_confirmed)
        for x in sheets
        if x.part.sort == "map" and x.part.kind.grid
    }
    if stagger and not grid:
        raise error(
            "usage", f"{program.book.title} has no hex map.", None, "Leave out --hexes, or add --declare."
        )
    if grid and (drawn or stagger not in (None, grid.stagger)):
        patches += map_patches(program, drawn, stagger, speller, notes)
    for part, cells, is_confirmed in sheets:
        if part.sort == "table":
            patches += chart_patches(part, cells, is_confirmed, notes)
        elif part.sort == "roster":
            patches.append(roster_patch(part, cells, speller, is_confirmed, notes))
        elif part.name not in drawn:
            patches.append(pairs_patch(part, cells, speller, notes))
    if confirmed := [patch for patch in patches if patch.lines and _is_confirmed(patch.part, sheets)]:
        types = (t.core(x.type) for patch in confirmed for x in _fields_in(patch.part) if x.type)
        enums = dict.fromkeys(x for x in types if isinstance(x, t.Enum) and x.origin.is_standin)
        confirmed[-1].lines.extend(Line(f"confirm enum {enum}") for enum in enums)
    if changed := [patch for patch in patches if patch.lines]:
        changed[0].lines[:0] = speller.new_members(notes)
    return changed


def _is_confirmed(part: Part, sheets: Sequence[Given]) -> bool:
    return any(sheet.is_confirmed and sheet.part.name == part.name for sheet in sheets)


def _fields_in(part: Part) -> list[Store]:
    if part.sort == "roster":
        return [part.kind.fields[name] for name in grid_for(part)[0][1:]]
    return [part.field] if part.sort == "map" else []
