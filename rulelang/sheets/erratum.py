"""Writes the erratum that turns a book's chart into a sheet's.

It names single cells and rows where it can, so that a reader sees what changed and `was` guards
against a stale sheet. Otherwise it replaces the table. Each try is applied to the book, and kept only
if the chart comes out as the sheet has it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count
from pathlib import Path

from attrs import evolve

from rulelang.amend.grids import same_cell
from rulelang.analysis.versions import build
from rulelang.diagnostics import Diagnostic, RulesError, Span, error
from rulelang.editing.grids import grid_lines
from rulelang.editing.quoting import quoted, text_value
from rulelang.editing.starters import amends_target
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.program.charts import Axis, Chart
from rulelang.report.reference import grid_of
from rulelang.sheets.cells import Cell
from rulelang.sheets.keys import Sort
from rulelang.sheets.reading import Axes
from rulelang.syntax.headings import heading

Grid = Sequence[Sequence[str]]
Cells = Sequence[Sequence[Cell]]
_FILE = "<the erratum>"


def axes_of(chart: Chart) -> Axes:
    def sort(axis: Axis) -> Sort:
        return "bands" if axis.sort == "numbers" else axis.sort

    first, last = sort(chart.axes[0]), sort(chart.axes[-1])
    if len(chart.axes) == 2:
        return Axes(first, last, chart.is_inverted)
    return Axes(None, last, True) if chart.is_inverted else Axes(first, "names")


def write_erratum(
    program: Program,
    chart: Chart,
    sheet: Grid,
    cells: Cells,
    name: str | None,
    date: str | None,
    folder: Path,
) -> str | None:
    """A file for `folder` that amends the book, or None if the charts agree.

    `cells` are what `sheet` was read from. Raises RulesError for a misfit.
    """
    old = grid_of(chart)
    new = _in_the_books_words(chart, old, sheet)
    if new == old:
        return None
    version = program.book.version
    links = {f"amends {amends_target(root, folder)}": root for root in version.roots}
    opening = [
        f"rulebook {quoted(f'{program.book.title}: {chart.name}')}:",
        *(f"  amends {quoted(amends_target(root, folder))}" for root in version.roots),
        "",
        _layer_heading(program, chart, name, date),
    ]
    layers = [layer.name for layer in program.book.layers if layer.sort == "erratum" and not layer.on]
    faults = []
    for body in (list(_changes(chart, old, new)), _replacement(chart, new)):
        text = "\n".join([*opening, *(f"  {line}" for line in body), ""])
        amended = build(
            evolve(
                version,
                files={**version.files, _FILE: text},
                links={**version.links, _FILE: links},
                roots=(*version.roots, _FILE),
                variants=(*version.variants, *re.findall(r"^variant (\w+)", opening[-1])),
                without=tuple(layers),
                until=None,
            )
        )
        found = [diagnostic for diagnostic in amended.diagnostics if diagnostic.is_fatal]
        if not found and grid_of(amended.charts[chart.name]) == new:
            return text
        faults = found
    if faults:
        raise RulesError(*(_in_the_sheet(fault, cells) for fault in faults))
    raise error("import", f"{cells[0][0].file} does not fit `{chart.name}`.")


def _in_the_sheet(fault: Diagnostic, cells: Cells) -> Diagnostic:
    """Nobody sees an erratum that fails, so a place in it is of no use. The last try ends with the grid."""

    def place(span: Span) -> str:
        row = span.line - 1 - span.source.text.count("\n") + len(cells)
        column = span.source.line(span.line)[: span.column - 1].count("|") - 1
        return str(cells[row][min(max(column, 0), len(cells[row]) - 1)]) if row >= 0 else cells[0][0].file

    seen = tuple((span, note) for span, note in fault.related if span.source.name != _FILE)
    others = "".join(
        f" See {place(span)} ({note})." for span, note in fault.related if (span, note) not in seen
    )
    fault = evolve(fault, message=fault.message + others, related=seen)
    if fault.span and fault.span.source.name == _FILE:
        return evolve(fault, message=f"{place(fault.span)}: {fault.message}", span=None)
    return fault


def _in_the_books_words(chart: Chart, old: Grid, sheet: Grid) -> list[list[str]]:
    """The sheet, with whatever says the same as the book spelt as in the book."""
    new = [list(row) for row in sheet]
    has_row_keys = len(chart.axes) == 2 or not chart.is_inverted
    if has_row_keys:
        new[0][0] = old[0][0]
    if len(chart.axes) == 1 and len(old[0]) == len(new[0]) == 2 and not chart.is_inverted:
        new[0][1] = old[0][1]
    new[0][1:] = [_known(key, old[0][1:]) for key in new[0][1:]]
    old_rows = {row[0]: dict(zip(old[0], row, strict=True)) for row in old[1:]}
    for row in new[1:]:
        row[0] = _known(row[0], list(old_rows))
        for index, column in enumerate(new[0][1:], 1):
            if t.required(chart.type) is t.NUMBER and not chart.is_inverted:
                row[index] = re.sub(r"^([-+]?[0-9]+),([0-9]{1,2}\??)$", r"\1.\2", row[index])
            was = old_rows.get(row[0], {}).get(column)
            if was is not None and _plain(was) == _plain(row[index]):
                row[index] = was
    return new


def _known(key: str, keys: Sequence[str]) -> str:
    """`Light Woods` is the book's `light_woods`, and `+1` its `1`."""
    name = re.sub("[ -](?=[^0-9])", "_", key.casefold()) if key[:1].isalpha() else key
    same = (k for k in keys if same_cell(k.casefold(), name) and k.endswith("?") == key.endswith("?"))
    return key if key in keys else next(same, key)


def _plain(cell: str) -> object:
    """A spreadsheet drops the + of a number and its last zeros, and shouts TRUE."""
    if re.fullmatch(r"[-+]?[0-9]{1,15}(\.[0-9]{1,20})?", cell):
        return Fraction(cell)
    return cell.lower() if cell.lower() in ("true", "false") else cell.replace(", ", ",")


def _layer_heading(program: Program, chart: Chart, name: str | None, date: str | None) -> str:
    """A chart that a variant brings or changes can be corrected only by another variant."""
    book = program.book
    taken = {layer.name for layer in book.layers}
    names = (f"{chart.name}_corrected{f'_{number}' if number > 1 else ''}" for number in count(1))
    labels = [*chart.origin.layers, *(label for path, label, _ in book.changes if path[0] == chart.name)]
    layers = [label.partition(" ")[::2] for label in dict.fromkeys(labels)]
    variants = [layer for sort, layer in layers if sort == "variant"]
    earlier = [layer for sort, layer in layers if sort != "variant" and layer.isidentifier()]
    title = f"Corrections to {chart.name}" + (f", rule {chart.origin.number}" if chart.origin.rule else "")
    words = ["variant" if variants else "erratum", name or next(x for x in names if x not in taken)]
    words += [quoted(title), *([date] if date else [])]
    words += [f"{word} {', '.join(xs)}" for word, xs in (("after", earlier), ("requires", variants)) if xs]
    return f"{' '.join(words)}:"


def _changes(chart: Chart, old: Grid, new: Grid) -> Iterator[str]:
    def place(*keys: str) -> str:
        return f"""{chart.name}[{", ".join(f'"{key}"' if "," in key else key for key in keys)}]"""

    old_rows, new_rows = ({row[0]: row for row in grid[1:]} for grid in (old, new))
    kept = len(old[0])
    if new[0][:kept] != old[0]:
        return
    for key, row in old_rows.items():
        if key not in new_rows:
            yield f"remove {place(key)}"
            continue
        for column, was, cell in zip(old[0][1:], row[1:], new_rows[key][1:], strict=False):
            if cell != was:
                keys = (key,) if kept == 2 and len(chart.axes) == 1 else (key, column)
                yield f"set {place(*keys)} = {text_value(cell)} was {text_value(was)}"
    more_rows = [row for row in new[1:] if row[0] not in old_rows]
    more = [new[0], *more_rows] if more_rows else [[row[0], *row[kept:]] for row in new]
    if len(more[0]) > 1:
        yield f"extend table {chart.name}:"
        yield from (f"  {line}" for line in grid_lines(more))


def _replacement(chart: Chart, new: Grid) -> list[str]:
    marks = [
        f"standin {quoted(mark.why)}" if mark.sort == "standin" else f"ruling {mark.name} {quoted(mark.why)}"
        for mark in chart.origin.all_marks
        if mark.sort != "doubtful"
    ]
    return [*marks, f"replace {heading(chart.declaration)}:", *(f"  {line}" for line in grid_lines(new))]
