"""A book's tables and rules, for reading."""

from __future__ import annotations

import csv
import inspect
import io
import re
from collections.abc import Iterator

from rulelang.citations import Origin, Rule
from rulelang.interpreter import Code
from rulelang.interpreter.memory import Mode
from rulelang.program.charts import Chart
from rulelang.spelling import padded
from rulelang.syntax import nodes as n


def grid_of(chart: Chart) -> list[list[str]]:
    return [[cell.text for cell in row.cells] for row in chart.declaration.rows]


def _marks(origin: Origin) -> Iterator[str]:
    for mark in origin.all_marks:
        if mark.sort != "doubtful":
            yield (
                f"Stand-in ({mark.name}): {mark.why}"
                if mark.sort == "standin"
                else f"Ruling {mark.name}: {mark.why}"
            )


def table_text(chart: Chart) -> str:
    origin, grid = chart.origin, grid_of(chart)
    source = [f"rule {origin.number}, {origin.rule.title}"] if origin.rule else []
    title = f"{chart.name}[{', '.join(axis.name for axis in chart.axes)}]"
    lines = [title + (f"  ({'; '.join(source + origin.layers)})" if source or origin.layers else "")]
    lines += [f"| {' | '.join(row)} |" for row in padded(grid)]
    for cell in (cell for row in chart.cells for cell in row):
        if layers := [layer for layer in cell.origin.layers if layer not in origin.layers]:
            lines.append(f"[{cell.place}] is from {', '.join(layers)}.")
    if any(cell.endswith("?") for row in grid for cell in row):
        lines.append("? marks a doubtful reading.")
    return "\n".join([*lines, *_marks(origin)])


def table_csv(chart: Chart) -> str:
    def guarded(cell: str) -> str:
        is_number = re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", cell)
        return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) and not is_number else cell

    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows([map(guarded, row) for row in grid_of(chart)])
    return output.getvalue()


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
