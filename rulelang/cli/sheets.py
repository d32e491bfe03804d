"""The command that brings a chart in from a spreadsheet."""

from __future__ import annotations

import datetime
from pathlib import Path
from typing import Any

import click

from rulelang.cli.output import FILE, load, say, say_file
from rulelang.cli.reading import find_table
from rulelang.editing.files import refuse_to_replace, write_whole
from rulelang.report.text import harmless

_SORT = click.Choice(["odds", "bands", "names"])
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t"}


@click.command("import")
@click.argument("file")
@click.option("--rows", type=_SORT, help="What the keys down the side are, if they do not show it.")
@click.option("--columns", type=_SORT, help="Likewise for the keys across the top.")
@click.option("--inverted", is_flag=True, help="The results are across the top, and the keys in the cells.")
@click.option("--sheet", metavar="NAME", help="Which sheet of an xlsx file.")
@click.option("--range", "corners", metavar="A3:F9", help="Where on the sheet the chart is.")
@click.option("--separator", type=click.Choice(list(_SEPARATORS)), help="What separates a CSV's cells.")
@click.option(
    "--against", metavar="BOOK", help="Print the erratum that turns this book's table into the sheet's."
)
@click.option("--table", metavar="NAME", help="The table, for --against.")
@click.option("--name", metavar="NAME", help="The erratum's name.")
@click.option("--date", type=click.DateTime(["%Y-%m-%d"]), metavar="2026-03-31", help="The erratum's date.")
@click.option("-o", "--output", "path", type=FILE, help="Write it to this file.")
@click.option("--overwrite", is_flag=True, help="Let it replace a file.")
def import_chart(
    file: str,
    rows: Any,
    columns: Any,
    inverted: bool,
    sheet: str | None,
    corners: str | None,
    separator: str | None,
    against: str | None,
    table: str | None,
    name: str | None,
    date: datetime.datetime | None,
    path: Path | None,
    overwrite: bool,
) -> None:
    """Print a CSV or xlsx chart as a grid, or as an erratum."""
    from rulelang.editing.grids import grid_lines
    from rulelang.sheets.cells import read_range
    from rulelang.sheets.erratum import axes_of, write_erratum
    from rulelang.sheets.files import read_cells
    from rulelang.sheets.finding import find_chart
    from rulelang.sheets.reading import Axes, grid_from

    if bool(against) != bool(table) or ((name or date) and not against):
        raise click.UsageError("An erratum needs both --against BOOK and --table NAME.")
    if against and (rows or columns or inverted):
        raise click.UsageError("The book says what the keys are: leave out --rows, --columns and --inverted.")
    if name and not name.isidentifier():
        raise click.UsageError("An erratum's name is one word, such as fire_misprint.")
    if path and not overwrite:
        refuse_to_replace(path)
    notes: list[str] = []
    cells = read_cells(
        file, sheet, read_range(corners) if corners else None, _SEPARATORS.get(separator or "")
    )
    found = find_chart(file, cells, notes)
    text: str | None
    if against and table:
        program, chart = find_table(load(against).program, table)
        grid = grid_from(found, axes_of(chart), notes)
        day = date.date().isoformat() if date else None
        text = write_erratum(program, chart, grid, found, name, day, path.parent if path else Path())
    else:
        text = "\n".join([*grid_lines(grid_from(found, Axes(rows, columns, inverted), notes)), ""])
    say(*notes, err=True)
    if text is None:
        say(f"{file} agrees with `{table}`.", err=True)
    if path and text:
        write_whole(path, harmless(text).encode())
        say(f"Wrote {path}.")
    else:
        say_file(text or "")


COMMANDS = (import_chart,)
