"""What `import` makes of a file: a grid, a new book, or a file that amends one. Each raises RulesError."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import Factory, frozen

from rulelang.diagnostics import RulesError, error, listing
from rulelang.editing.grids import grid_lines
from rulelang.numbering import STAGGERS, Stagger
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.sheets.cells import Range, Sheet
from rulelang.sheets.chart_patch import chart_patches
from rulelang.sheets.counters import is_a_roster, with_ids
from rulelang.sheets.declaring import declared_map, declared_roster, kind_name
from rulelang.sheets.files import cells_of, chosen
from rulelang.sheets.finding import Cells, find_chart
from rulelang.sheets.map_patch import MapSheet, map_patches
from rulelang.sheets.pages import HEXES, HOLDS, READ_ME, Page, digest, read_page
from rulelang.sheets.parts import Part, find_part, grid_for, shaping_name
from rulelang.sheets.patches import Heading, Line, Patch, amending_file
from rulelang.sheets.pictures import hexes_in, is_a_picture, numbering_in, picture_lines
from rulelang.sheets.reading import Axes, grid_from
from rulelang.sheets.roster_patch import are_pairs, pairs_patch, roster_patch
from rulelang.sheets.spelling import Speller, as_name


class Given(NamedTuple):
    """A sheet, and the part of the book that it is for."""

    part: Part
    cells: Cells
    is_confirmed: bool


@frozen
class Source:
    file: str
    sheets: list[Sheet]
    # The sheet and the part of it that the user has named, if any.
    name: str | None
    within: Range | None
    # What has been left out or taken for granted.
    notes: list[str] = Factory(list)

    def cells(self) -> Cells:
        cells = cells_of(chosen(self.file, self.sheets, self.name), self.file, self.within)
        page = read_page(cells, self.notes)
        return page.cells if page else find_chart(self.file, cells, self.notes)

    def pages(self) -> list[Page]:
        sheets = [chosen(self.file, self.sheets, self.name)] if self.name else self.sheets
        cells = {x.name: cells_of(x, f"{self.file}, sheet {x.name}") for x in sheets if x.is_in_use}
        pages = {name: read_page(found, self.notes) for name, found in cells.items()}
        if not any(pages.values()):
            hint = "Say what it is for, with --table NAME."
            raise error("usage", f"{self.file} is not a workbook from `export`.", None, hint)
        self.notes.extend(
            f"Left out the sheet {x}." for x, page in pages.items() if not page and x != READ_ME
        )
        return [page for page in pages.values() if page]


class Naming(NamedTuple):
    """Of the erratum, and where its file goes."""

    name: str | None
    date: str | None
    folder: Path


def as_a_grid(source: Source, axes: Axes, stagger: Stagger | None) -> str:
    cells = source.cells()
    if stagger:
        numbering = numbering_in(cells, stagger)
        values = {name: as_name(cell.text) for name, cell in hexes_in(cells, numbering).items()}
        lines = [line.text for line in picture_lines("map Hex.terrain", numbering, values, values, [])]
    elif axes == Axes() and is_a_roster(cells):
        lines = grid_lines([[cell.text for cell in row] for row in with_ids(cells, (), source.notes)])
    else:
        lines = grid_lines(grid_from(cells, axes, source.notes))
    return "\n".join([*lines, ""])


def declared(
    source: Source, name: str | None, stagger: Stagger | None, program: Program | None, folder: Path
) -> str:
    cells = source.cells()
    if stagger:
        return declared_map(name or "Hex", cells, stagger, program, folder)
    if is_a_picture(cells):
        hint = f'Say how its hexes lie, as in --hexes "{STAGGERS[2]}". They can be: {", ".join(STAGGERS)}.'
        raise error("usage", f"{source.file} looks like a map.", None, hint)
    return declared_roster(name or kind_name(source.file), cells, program, folder, source.notes)


def from_a_sheet(
    source: Source, part: Part, stagger: Stagger | None, is_confirmed: bool, naming: Naming
) -> str | None:
    """None if it agrees with the book."""
    title = f"Corrections to {part.name}" + (f", rule {part.rule.number}" if part.rule else "")
    stem = part.name if part.sort == "table" else as_name(part.name)
    patches = patches_for(
        part.program, [_given_for(part, source.cells(), is_confirmed)], stagger, source.notes
    )
    heading = Heading(part.name, title, f"{stem}_corrected", naming.name, naming.date)
    return amending_file(part.program, patches, heading, naming.folder)


def from_a_workbook(source: Source, program: Program, stagger: Stagger | None, naming: Naming) -> str | None:
    """None if it agrees with the book."""
    pages, file = source.pages(), Path(source.file).name
    given = _given_in(program, pages, source.notes)
    patches = patches_for(program, given, stagger or _stagger_in(pages), source.notes)
    heading = Heading(f"data from {file}", f"Data from {file}", "from_workbook", naming.name, naming.date)
    return amending_file(program, patches, heading, naming.folder)


def _given_for(part: Part, cells: Cells, is_confirmed: bool) -> Given:
    """A kind's name alone may also stand for its picture, or for its links."""
    if part.sort == "roster" and part.kind.grid and is_a_picture(cells):
        part = Part("map", shaping_name(part.program), part.program)
    elif part.sort == "roster" and are_pairs(part, cells, Speller(part.program)):
        part = Part("map", part.kind.joined_by[0].path, part.program)
    return Given(part, cells, is_confirmed)


def _given_in(program: Program, pages: Sequence[Page], notes: list[str]) -> list[Given]:
    """A sheet that nobody has touched never undoes a later change to the book."""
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


def _stagger_in(pages: Sequence[Page]) -> Stagger | None:
    for cell in (page.lines[HEXES] for page in pages if HEXES in page.lines):
        if cell.text.lower() not in STAGGERS:
            raise RulesError(cell.fault("does not say how the hexes lie", f"Give {listing(STAGGERS, 'or')}."))
        return Stagger.of(cell.text.lower())
    return None


def patches_for(
    program: Program, sheets: Sequence[Given], stagger: Stagger | None, notes: list[str]
) -> list[Patch]:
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
