"""Stand-ins, rulings and doubtful cells, under the printed names of what they mark."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import evolve

from rulelang.citations import Mark, Origin
from rulelang.report.pages.names import Names
from rulelang.spelling import capital
from rulelang.syntax import nodes as n


def printed_marks(names: Names) -> list[Mark]:
    """Each once. The `why` of a doubtful cell is what it reads."""
    program = names.program
    cells = {mark: pair for origin, *pair in _cells(names) for mark in origin.marks if _is_on_a_cell(mark)}
    clauses = {
        f"{node.name}.{clause.path[-1]}": clause.words
        for node in program.book.declarations
        if isinstance(node, n.Declaration)
        for clause in getattr(node, "clauses", ())
        if not isinstance(clause, n.Require)
    }

    def printed(mark: Mark) -> Mark:
        if mark in cells:
            place, reading = cells[mark]
            return evolve(mark, name=capital(place), why=reading if mark.sort == "doubtful" else mark.why)
        if mark.sort == "ruling":
            return evolve(mark, name=capital(names.words.plain(mark.name)))
        host, _, part = mark.name.partition("[")[0].partition(".")
        words = part and (clauses.get(mark.name) or names.words.name(f"{host}.{part}"))
        return evolve(mark, name=names.words.title(host) + (words and f": {words}"))

    return distinct(list(map(printed, program.marks)))


def distinct(marks: list[Mark]) -> list[Mark]:
    return list({(mark.sort, mark.name, mark.why): mark for mark in marks}.values())


def _is_on_a_cell(mark: Mark) -> bool:
    return mark.sort == "doubtful" or mark.what == "cell"


def _cells(names: Names) -> Iterator[tuple[Origin, str, str]]:
    """The marked cells of charts and rosters, each with where it is and what it reads."""
    words = names.words
    for chart in names.program.charts.values():
        for cell in (x for row in chart.cells for x in row if any(map(_is_on_a_cell, x.origin.marks))):
            yield cell.origin, words.cell(chart, cell), names.cell(cell.value)
    for store in names.program.stores:
        for thing, origin in store.roster_origins.items() if store.kind else ():
            if any(map(_is_on_a_cell, origin.marks)):
                place = f"{names.thing(thing)}, {words.name(store.path)}"
                yield origin, place, names.value(store.roster.get(thing)) or "none"
