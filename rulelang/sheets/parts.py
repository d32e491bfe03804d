"""The charts, rosters and maps of a book, each as the cells that a sheet of it would have."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from attrs import evolve, frozen

from rulelang.amend import SetCell
from rulelang.amend.draft import key_of
from rulelang.analysis.versions import build
from rulelang.citations import Mark, Rule
from rulelang.diagnostics import error, suggest_or_list
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.report.reference import grid_of
from rulelang.syntax import maps
from rulelang.syntax import nodes as n

Grid = list[list[str]]


@frozen(eq=False)
class Part:
    sort: Literal["table", "roster", "map"]
    # A table's, a kind's, or that of a field of the hexes, as in Hex.terrain.
    name: str
    # The book, with any variant that the part needs.
    program: Program

    @property
    def key(self) -> str:
        """What an amendment calls it."""
        return self.name if self.sort == "table" else str(self)

    def __str__(self) -> str:
        return f"{self.sort} {self.name}"

    @property
    def nodes(self) -> list[n.Cited]:
        return [node for node in self.program.book.declarations if key_of(node) == self.key]

    @property
    def rule(self) -> Rule | None:
        nodes = sorted(self.nodes, key=lambda node: isinstance(node, n.Extend))
        return next((node.origin.rule for node in nodes if node.origin.rule), None)

    @property
    def marks(self) -> list[Mark]:
        return list(dict.fromkeys(mark for node in self.nodes for mark in node.origin.all_marks))

    @property
    def standins(self) -> list[str]:
        """Why it is invented; empty if it is not."""
        return list(dict.fromkeys(mark.why for mark in self.marks if mark.sort == "standin"))

    @property
    def kind(self) -> t.Kind:
        return self.program.kinds[self.name.partition(".")[0]]

    @property
    def declared(self) -> n.Kind:
        return self.program.node_of(self.kind)

    @property
    def field(self) -> Store:
        return self.kind.fields[self.name.partition(".")[2]]

    @property
    def is_a_picture(self) -> bool:
        return not self.field.is_mutual and any(
            isinstance(x, n.Map) and maps.is_picture(x) for x in self.nodes
        )

    @property
    def gives_the_shape(self) -> bool:
        return self.sort == "map" and self.name == shaping_name(self.program)


def shaping_name(program: Program) -> str:
    """Of the field whose picture says which hexes there are."""
    assert program.hexes
    declared = program.node_of(program.hexes)
    return f"{declared.name}.{maps.shaping(declared, program.book.declarations)[0].field}"


def parts_of(program: Program) -> list[Part]:
    """In book order, and then the tables that only a variant has."""
    found: dict[str, Part] = {}
    for node in program.book.declarations:
        match node:
            case n.Table(name):
                found.setdefault(name, Part("table", name, program))
            case n.Roster(name) | n.Extend(n.Roster(name)):
                found.setdefault(name, Part("roster", name, program))
            case n.Map(kind, field):
                found.setdefault(f"{kind}.{field}", Part("map", f"{kind}.{field}", program))
    for other in _with_own_tables(program):
        found |= {name: Part("table", name, other) for name in other.charts if name not in found}
    return list(found.values())


def _with_own_tables(program: Program) -> Iterator[Program]:
    book = program.book
    rules = [entry for file in book.files for entry in file.entries if isinstance(entry, n.Rule)]
    for variant in book.variants_off:
        entries = [book.declared_layers[variant], *(rule for rule in rules if rule.needs == variant)]
        tables = {node.name for entry in entries for node in n.walk(entry) if isinstance(node, n.Table)}
        if (
            tables - program.charts.keys()
            and (other := build(evolve(book.version, variants=(variant,)))).loads
        ):
            yield other


def find_part(program: Program, name: str) -> Part:
    """Even a roster or a map that has nothing in it yet. Raises RulesError."""
    owner, _, field = name.partition(".")
    if name in program.charts:
        return Part("table", name, program)
    if (kind := program.kinds.get(owner)) and (not field or field in kind.fields):
        return Part("map" if field else "roster", name, program)
    parts = {part.name: part for part in parts_of(program)}
    if name not in parts:
        fields = [f"{owner}.{other}" for other in kind.fields] if kind else []
        hint = suggest_or_list(name, fields or parts)
        raise error("unknown-name", f"There is no table, roster or map called `{name}`.", None, hint)
    return parts[name]


def roster_of(part: Part) -> dict[str, dict[str, str]]:
    """The cells that are filled in, by id and then by field, from all the rosters of the kind."""
    things: dict[str, dict[str, str]] = {x.name: {} for x in part.kind.things[: part.kind.roster_size]}
    listed = set()
    for node in Part("roster", part.kind.name, part.program).nodes:
        roster = node.more if isinstance(node, n.Extend) else node
        assert isinstance(roster, n.Roster)
        heading, *rows = roster.rows
        for id, *cells in (row.cells for row in rows):
            listed.add(id.text)
            named = zip(heading.cells[1:], cells, strict=True)
            things[id.text] |= {name.text: text for name, cell in named if (text := _written(cell))}
    return {id: cells for id, cells in things.items() if id in listed}


def _written(cell: n.Cell) -> str:
    is_an_empty_text = (
        isinstance(cell, SetCell) and isinstance(cell.value, n.Template) and not cell.value.parts
    )
    return "" if is_an_empty_text else cell.text


def map_of(part: Part) -> dict[str, str]:
    """What is written for each hex, or for each hexside that has the feature."""
    assert part.kind.grid
    nodes = sorted((x for x in part.nodes if isinstance(x, n.Map)), key=lambda node: node.is_correction)
    declared, found = part.declared, {}
    for node in nodes:
        for entry in maps.entries(node, declared, part.kind.grid.numbering, lambda *_: None):
            if not entry.is_implied or entry.place in part.kind.grid.by_number:
                found[entry.place] = _written(node.rows[0].cells[0]) if node.is_correction else entry.text
    absent = ("", "false", "no") if part.field.is_mutual else ("",)
    return {place: text for place, text in found.items() if text not in absent}


def grid_for(part: Part) -> Grid:
    if part.sort == "table":
        return grid_of(part.program.charts[part.name])
    if part.sort == "roster":
        things = roster_of(part)
        used = {name for cells in things.values() for name in cells}
        fields = [name for name, store in part.kind.fields.items() if name in used or store.is_needed]
        return [["id", *fields], *([id, *(cells.get(x, "") for x in fields)] for id, cells in things.items())]
    if not part.kind.grid:
        links = ((id, cells.get(part.field.name)) for id, cells in roster_of(part).items())
        return [["from", "to"], *([id, text] for id, text in links if text)]
    places = map_of(part)
    if part.field.is_mutual:
        sides = ([*side.split("/"), text] for side, text in places.items())
        return [["hex", "beyond"], *([a, f"{b}?" if text.endswith("?") else b] for a, b, text in sides)]
    if not part.is_a_picture or not places.keys() <= part.kind.grid.by_number.keys():
        return [["hex", part.field.name], *map(list, places.items())]
    return part.kind.grid.numbering.picture(part.kind.grid.by_number, places)
