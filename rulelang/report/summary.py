"""A game's summary, on one screen."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import groupby

from rulelang.analysis.summary import Column, Summary, Turn
from rulelang.program import Program
from rulelang.program.words import TURN, Words
from rulelang.report.text import columns

# With the title, headings and result, this many rows fill a screen of 24 lines.
_MOST_ROWS = 13
# Turns such as "Strategic turn 2" share no row with those of another stage.
_MOST_STAGES = 3


def summary_text(program: Program, summary: Summary) -> Iterator[str]:
    words, (start, *turns) = program.words, summary.turns
    if start.number == 1:  # The book counts its first turn from the outset.
        start, turns = Turn(0), summary.turns
    counted = {column for turn in summary.turns for column in turn.counts}
    found = counted | set(summary.turns[-1].values)
    sides = (*program.sides.members.values(), None)
    shown = [(heading, side) for heading in summary.headings for side in sides if (heading, side) in found]
    size = max(1, math.ceil(len(turns) / _MOST_ROWS))
    stages = [list(stage) for _, stage in groupby(turns, lambda turn: _stage(words.value(turn.number)))]
    stages = stages if len(stages) <= _MOST_STAGES else [turns]
    bands = [stage[index : index + size] for stage in stages for index in range(0, len(stage), size)]
    rows = [_row(words, _label(words, band), band, shown, counted) for band in bands]
    if not turns or start.counts:
        rows.insert(0, _row(words, "Start" if turns else "All", [start], shown, counted))
    if counted and len(rows) > 1:
        total = _row(words, "Total", summary.turns, shown, counted)
        rows.append(
            [total[0], *(x if column in counted else "" for x, column in zip(total[1:], shown, strict=True))]
        )
    by_side = {heading for heading, side in shown if side}
    top, names = zip((TURN, ""), *(_two_lines(words, column, by_side) for column in shown), strict=True)
    headings = [TURN, *(heading for heading, _ in shown)]
    yield from _under_headings(headings, top, [list(names), *rows] if by_side else rows)


def _two_lines(words: Words, column: Column, by_side: set[str]) -> tuple[str, str]:
    """The second is for the sides' names. Where there is one, a heading without sides takes both."""
    heading, side = column
    if heading in by_side:
        return heading, words.value(side) if side else "other"
    first, _, last = heading.rpartition(" ")
    return (first, last) if first and by_side else (heading, "")


def _label(words: Words, band: list[Turn]) -> str:
    first, last = (words.value(turn.number) for turn in (band[0], band[-1]))
    if len(band) == 1:
        return first
    return f"{first}-{last.removeprefix(_stage(last))}" if _stage(first) == _stage(last) else f"{first} on"


def _stage(turn: str) -> str:
    return turn.rstrip("0123456789")


def _row(words: Words, label: str, band: list[Turn], shown: list[Column], counted: set[Column]) -> list[str]:
    figures = (sum(turn.counts[x] for turn in band) if x in counted else band[-1].values[x] for x in shown)
    return [label, *("" if figure is None else words.value(figure) for figure in figures)]


def _under_headings(headings: list[str], top: tuple[str, ...], rows: list[list[str]]) -> list[str]:
    """The columns of several sides stand under one heading."""
    titles = dict(zip(headings, top, strict=True))
    groups = [
        columns([[cell for cell, over in zip(row, headings, strict=True) if over == title] for row in rows])
        for title in titles
    ]
    return columns([list(titles.values()), *map(list, zip(*groups, strict=True))], gap=3)
