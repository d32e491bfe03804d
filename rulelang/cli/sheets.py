"""The commands that take a book's data to a spreadsheet, and bring it back."""

from __future__ import annotations

import datetime
from pathlib import Path
from typing import Any

import click

from rulelang.cli.output import FILE, load, say, say_file
from rulelang.diagnostics import error, plural
from rulelang.editing.files import refuse_to_replace, write_whole
from rulelang.extras import needs_extra
from rulelang.keys import Scale
from rulelang.numbering import STAGGERS, Stagger
from rulelang.report.shell import command, quoted
from rulelang.report.text import harmless
from rulelang.sheets.cells import read_range
from rulelang.sheets.csv_writing import csv_text
from rulelang.sheets.exporting import drafts_of
from rulelang.sheets.files import read_sheets
from rulelang.sheets.importing import Naming, Source, as_a_grid, declared, from_a_sheet, from_a_workbook
from rulelang.sheets.parts import find_part, grid_for, parts_of
from rulelang.sheets.reading import Axes

_SORT = click.Choice(["odds", "bands", "names"])
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t"}
_overwrite_option = click.option("--overwrite", is_flag=True, help="Let it replace a file.")


@click.command()
@click.argument("book")
@click.option("-o", "--output", "path", type=FILE, required=True, help="The xlsx file, or a CSV for --table.")
@click.option("--standins", is_flag=True, help="Only the data that is invented.")
@click.option("--table", metavar="NAME", help="Only this table, roster or map, such as Unit or Hex.terrain.")
@_overwrite_option
def export(book: str, path: Path, standins: bool, table: str | None, overwrite: bool) -> None:
    """Write a book's charts, rosters and maps to a workbook, a sheet for each."""
    is_csv = path.suffix.lower() == ".csv"
    if not (path.suffix.lower() == ".xlsx" or (is_csv and table)):
        raise click.UsageError("The file must end in .xlsx. With --table NAME, it may end in .csv.")
    if not overwrite:
        refuse_to_replace(path)
    program = load(book).program
    parts = [find_part(program, table)] if table else parts_of(program)
    parts = [part for part in parts if part.standins or not standins]
    if not parts:
        what = "that is a stand-in" if standins else "to export"
        raise error("usage", f"{book} has no table, roster or map {what}.")
    back = ["import", str(path), "--against", book, *(["--table", str(table)] if is_csv else [])]
    if is_csv:
        write_whole(path, harmless(csv_text(grid_for(parts[0]))).encode())
    else:
        with needs_extra("xlsx", "Writing an xlsx file"):
            from rulelang.sheets.writing import write_workbook
        inside = f"rulelang import {quoted(path.name)} --against {quoted(Path(book).name)} -o printed.rules"
        write_whole(path, write_workbook(drafts_of(program, parts, inside)))
    say(f"Wrote {path}" + ("." if is_csv else f", with {plural(len(parts), 'sheet')} of data."))
    say(f"When you have edited it, run: {command(*back, '--output', 'printed.rules')}")


@click.command("import")
@click.argument("file")
@click.option("--rows", type=_SORT, help="What the keys down the side are, if they do not show it.")
@click.option("--columns", type=_SORT, help="Likewise for the keys across the top.")
@click.option("--inverted", is_flag=True, help="The results are across the top, and the keys in the cells.")
@click.option("--hexes", type=click.Choice(STAGGERS), help="The sheet is a map, whose hexes lie like this.")
@click.option("--sheet", metavar="NAME", help="Which sheet of a workbook.")
@click.option("--range", "corners", metavar="A3:F9", help="Where on the sheet the chart is.")
@click.option("--separator", type=click.Choice(list(_SEPARATORS)), help="What separates a CSV's cells.")
@click.option("--against", metavar="BOOK", help="Print the file that gives this book the sheets' data.")
@click.option("--table", metavar="NAME", help="The table, roster or map, such as Unit or Hex.terrain.")
@click.option("--confirm", is_flag=True, help="The sheet is as printed, so it is no longer a stand-in.")
@click.option("--declare", is_flag=True, help="Also propose the kind and the enums for a roster or a map.")
@click.option("--name", metavar="NAME", help="The erratum's name.")
@click.option("--date", type=click.DateTime(["%Y-%m-%d"]), metavar="2026-03-31", help="The erratum's date.")
@click.option("-o", "--output", "path", type=FILE, help="Write it to this file.")
@_overwrite_option
def import_sheets(
    file: str,
    rows: Any,
    columns: Any,
    inverted: bool,
    hexes: str | None,
    sheet: str | None,
    corners: str | None,
    separator: str | None,
    against: str | None,
    table: str | None,
    confirm: bool,
    declare: bool,
    name: str | None,
    date: datetime.datetime | None,
    path: Path | None,
    overwrite: bool,
) -> None:
    """Print a sheet as a grid, or a sheet or a workbook as a file that amends a book."""
    if (name or date or confirm) and (declare or not against):
        raise click.UsageError(
            "--name, --date and --confirm are for an erratum: give --against BOOK, and no --declare."
        )
    if table and not (against or declare):
        raise click.UsageError("--table NAME needs --against BOOK, or --declare.")
    if (against or declare or hexes) and (rows or columns or inverted):
        raise click.UsageError("The book says what the keys are: leave out --rows, --columns and --inverted.")
    if name and not name.isidentifier():
        raise click.UsageError("An erratum's name is one word, such as fire_misprint.")
    if declare and table and not all(part.isidentifier() for part in table.split(".", 1)):
        raise click.UsageError("A kind's name is one word, such as Unit.")
    if path and not overwrite:
        refuse_to_replace(path)
    source = Source(
        file,
        read_sheets(file, _SEPARATORS.get(separator or "")),
        sheet,
        read_range(corners) if corners else None,
    )
    stagger, folder = Stagger.of(hexes) if hexes else None, path.parent if path else Path()
    day, program = date.date().isoformat() if date else None, load(against).program if against else None
    if declare:
        text: str | None = declared(source, table, stagger, program, folder)
    elif program and table:
        text = from_a_sheet(source, find_part(program, table), stagger, confirm, Naming(name, day, folder))
    elif program:
        if confirm:
            raise click.UsageError(
                "Give --table NAME, or leave out --confirm: each sheet has its own answer."
            )
        text = from_a_workbook(source, program, stagger, Naming(name, day, folder))
    else:
        text = as_a_grid(source, Axes(Scale(rows), Scale(columns), inverted), stagger)
    say(*source.notes, err=True)
    if text is None:
        say(f"{file} agrees with {f'`{table}`' if table else 'the book'}.", err=True)
    if path and text:
        write_whole(path, harmless(text).encode())
        say(f"Wrote {path}.")
    else:
        say_file(text or "")


COMMANDS = (export, import_sheets)
