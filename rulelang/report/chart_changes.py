"""A change to a chart, as a player would pencil it in."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from rulelang.analysis.diff import Change
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.parts import Outline
from rulelang.program.charts import Cell, Chart
from rulelang.report.odds import percent
from rulelang.report.sentences import signed_words
from rulelang.report.told import Told, should_read, value_words
from rulelang.spelling import key_words, spaced
from rulelang.values import Compound, Member, show

Grid = list[list[str]]


class ChartChanges:
    def __init__(self, matching: Matching) -> None:
        self.old, self.new = matching.old, matching.new
        self.words = self.new.program.words
        self._of_headings = cache(self._compare_headings)

    def tell(self, change: Change, chart: Chart) -> Told | None:
        title = self.words.title(chart.name)
        if len(change.parts) == 1:
            if change.kind == "removed":
                return Told("words", title, "delete this chart")
            return Told("words", title, "add this chart", grid=_as_printed(self.new, chart))
        told = self._of_headings(change.parts[0].entity, chart)
        return told or (self._of_cells(change, chart) if change.keys else None)

    def _compare_headings(self, before: Chart, after: Chart) -> Told | None:
        old, new = _as_printed(self.old, before), _as_printed(self.new, after)
        if _headings(before, old) == _headings(after, new):
            return None
        return _with_new_headings(self.words.title(after.name), old, new)

    def odds(self, change: Change, chart: Chart) -> str:
        if not (odds := change.odds) or not odds.shifts:
            return ""
        roll = f"at {signed_words(odds.modifier)}" if odds.modifier else "unmodified"
        column = [] if odds.other_axis is None else [self._key(chart, odds.other_axis, change)]
        shifts = (f"{self.words.value(x)} {percent(a)} -> {percent(b)}" for x, (a, b) in odds.shifts.items())
        return f"Odds, {', '.join([roll, *column])}: {'; '.join(shifts)}."

    def _key(self, chart: Chart, index: int, change: Change) -> str:
        axis, text = chart.axes[index], change.keys[index]
        key = next((self.words.key(key) for key in axis.keys if key.text == text), key_words(text))
        return self.words.on_axis(chart, axis, key)

    def _of_cells(self, change: Change, chart: Chart) -> Told:
        keys = (self._key(chart, index, change) for index in range(len(change.keys)))
        subject = ", ".join([self.words.title(chart.name), *keys])
        own = {id(cell) for row in chart.cells for cell in row}
        olds, news = ([x for x in change.cells if (id(x) in own) == is_new] for is_new in (False, True))
        if olds and news and (fields := list(self._fields_of(olds[0], news[0]))):
            return Told("words", subject, "; ".join(fields))
        old, new = ", ".join(_cell(self.old, x) for x in olds), ", ".join(_cell(self.new, x) for x in news)
        if not new:
            is_a_row = len(change.keys) < len(chart.axes)
            return Told("words", subject, f"delete this {'row' if is_a_row else 'entry'}")
        return Told("words", subject, should_read(old, new) if old else f"add {new}")

    def _fields_of(self, old: Cell, new: Cell) -> Iterator[str]:
        """Of a row that is a record, only the cells that differ."""
        if isinstance(old.value, Compound) and isinstance(new.value, Compound):
            path, shape = self.words.paths[new.value.shape], new.value.shape
            before = dict(zip(old.value.shape.fields, old.value.parts, strict=True))
            for name, part in zip(shape.fields, new.value.parts, strict=True) if "." not in path else ():
                if show(was := before.get(name)) != show(part):
                    texts = value_words(self.old, was), value_words(self.new, part)
                    yield f"{self.words.name(f'{path}.{name}')} {should_read(*texts)}"


def _as_printed(outline: Outline, chart: Chart) -> Grid:
    def printed(cell: str) -> str:
        owners = outline.program.owners.get(cell, []) if cell == cell.lower() else []
        if owners:
            return outline.program.words.name(f"{owners[0].name}.{cell}")
        return key_words(cell) if ".." in cell else spaced(cell)

    top, *rows = ([cell.text for cell in row.cells] for row in chart.declaration.rows)
    fields = (outline.program.words[f"{chart.type}.{cell}"].name for cell in top)
    heading = [name or printed(cell) for cell, name in zip(top, fields, strict=True)]
    return [heading, *([printed(cell) for cell in row] for row in rows)]


def _headings(chart: Chart, grid: Grid) -> tuple[int, list[str], list[str]]:
    """While these stay, a change is to a cell that a player can find. A named row may come or go."""
    top, *rows = grid
    return len(chart.axes), top[1:], [] if chart.axes[0].sort == "names" else [row[0] for row in rows]


def _with_new_headings(title: str, old: Grid, new: Grid) -> Told:
    if [row[1:] for row in old[1:]] == [row[1:] for row in new[1:]]:
        olds, news = ([*grid[0][1:], *(row[0] for row in grid[1:])] for grid in (old, new))
        if texts := [should_read(a, b) for a, b in zip(olds, news, strict=False) if a != b]:
            return Told("words", title, "; ".join(f"a heading {text}" for text in texts))
    return Told("words", title, "replace it with this chart", grid=new)


def _cell(outline: Outline, cell: Cell) -> str:
    """As the chart prints it."""
    if cell.fault:
        return "a blank" if cell.fault == "is empty" else "n/a"
    value = cell.value
    is_a_code = isinstance(value, Member) and value.name != value.name.lower()
    is_printed = is_a_code or (isinstance(value, Compound) and value.shape.form is not None)
    is_printed &= "_" not in show(value)
    text = show(value) if is_printed else value_words(outline, value)
    return text + (" (doubtful)" if cell.origin.is_doubtful else "")
