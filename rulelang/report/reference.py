"""A book's tables and rules, for reading."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from rulelang.citations import Origin, Rule
from rulelang.diagnostics import listing
from rulelang.interpreter import Code
from rulelang.interpreter.memory import Mode
from rulelang.program.charts import Cell, Chart
from rulelang.program.words import Words
from rulelang.spelling import padded, spaced
from rulelang.syntax import nodes as n


def grid_of(chart: Chart) -> list[list[str]]:
    return [[cell.text for cell in row.cells] for row in chart.declaration.rows]


def _marks(origin: Origin, spelt: Callable[[str], str] = str) -> Iterator[str]:
    for mark in origin.all_marks:
        if mark.sort != "doubtful":
            yield (
                f"Stand-in ({spelt(mark.name)}): {mark.why}"
                if mark.sort == "standin"
                else f"Ruling {spelt(mark.name)}: {mark.why}"
            )


def table_text(chart: Chart) -> str:
    title = f"{chart.name}[{', '.join(axis.name for axis in chart.axes)}]"
    return _laid_out(chart, title, grid_of(chart), lambda cell: f"[{cell.place}]")


def table_in_print(words: Words, chart: Chart) -> str:
    """For a player. A result keeps its code, such as NE, and a legend says what that means."""
    cells = [cell for row in chart.cells for cell in row if not cell.fault]
    keys = (key for axis in (*chart.axes, *chart.row_axes) for key in axis.keys)
    printed, legend = {key.span: words.key(key) for key in keys}, {}
    for cell in cells:
        code, _, meaning = words.result(cell.value).partition(" (")
        is_coded = bool(meaning) and code == repr(cell.value)
        printed[cell.span] = code if is_coded else words.result(cell.value)
        if is_coded:
            legend[code] = f"{code}: {meaning.removesuffix(')')}"
    paths = {axis.name: f"{chart.name}.{axis.name}" for axis in chart.axes}
    axes = {name: words[path].plural or words.name(path) for name, path in paths.items()}

    def in_print(cell: n.Cell) -> str:
        if cell.span in printed:
            return printed[cell.span] + ("?" if cell.text.endswith("?") else "")
        return axes.get(cell.text) or spaced(cell.text)

    grid = [list(map(in_print, row.cells)) for row in chart.declaration.rows]
    title = f"{words.title(chart.name)}, by {listing(axes.values())}"
    return _laid_out(chart, title, grid, partial(words.cell, chart), legend.values(), spaced)


def _laid_out(
    chart: Chart,
    title: str,
    grid: list[list[str]],
    place: Callable[[Cell], str],
    legend: Iterable[str] = (),
    spelt: Callable[[str], str] = str,
) -> str:
    origin = chart.origin
    source = [f"rule {origin.number}, {origin.rule.title}"] if origin.rule else []
    lines = [
        title + (f"  ({'; '.join([*source, *map(spelt, origin.layers)])})" if source or origin.layers else "")
    ]
    lines += [*(f"| {' | '.join(row)} |" for row in padded(grid)), *legend]
    for cell in (cell for row in chart.cells for cell in row):
        if layers := [layer for layer in cell.origin.layers if layer not in origin.layers]:
            lines.append(f"{place(cell)} is from {', '.join(map(spelt, layers))}.")
    if any(cell.endswith("?") for row in grid for cell in row):
        lines.append("? marks a doubtful reading.")
    return "\n".join([*lines, *_marks(origin, spelt)])


def prose(code: Code, rule: Rule | None) -> list[str]:
    with code.located():
        texts = [
            code.function(text, Mode.PLAIN)(code.start.cells) for text in code.program.prose.get(rule, ())
        ]
    return [inspect.cleandoc(text) for text in texts]


def rule_text(code: Code, rule: Rule) -> str:
    program = code.program
    lines = [f"{rule.number}  {rule.title}" + (f"  ({rule.layer})" if rule.layer else ""), *prose(code, rule)]
    marks = Origin(marks=tuple(mark for mark in program.marks if mark.rule is rule))
    lines += dict.fromkeys(_marks(marks))
    own = [node for node in program.book.declarations if node.origin.rule is rule]
    if tables := [node.name for node in own if isinstance(node, n.Table)]:
        lines.append(f"Tables: {', '.join(tables)}.")
    return "\n".join(lines)
