"""The position of a rules question, as the editor sets it up by hand."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from attrs import evolve, frozen

from rulelang.amend import Version
from rulelang.analysis.asking.scene import Scene
from rulelang.analysis.versions import build_abridged
from rulelang.desk.corrections import suggestions_for
from rulelang.desk.counters import has_counters, seen
from rulelang.diagnostics import error
from rulelang.interpreter import Code
from rulelang.interpreter.veil import Hidden
from rulelang.play.position_text import Moment, position_text
from rulelang.play.starts import Start, read_start
from rulelang.play.views import Sight
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.program.layout import Others, place_field
from rulelang.report.position import field_name, variable_name
from rulelang.values import Value

_HEADING = re.compile(r"^(phase|side): *(.*)\n?", re.MULTILINE)


@frozen
class Setting:
    """Each method that takes a version raises RulesError if the position does not suit it."""

    # The text of a position, without its phase and side.
    base: str = ""
    # Lines such as `alpha = yard`, which are applied afterwards.
    edits: str = ""
    phase: str = ""
    side: str = ""

    @staticmethod
    def of_text(text: str) -> Setting:
        found = {name: value.strip() for name, value in _HEADING.findall(text)}
        return Setting(_HEADING.sub("", text), "", found.get("phase", ""), found.get("side", ""))

    @staticmethod
    def afresh(version: Version, others: Others) -> Setting:
        """It is written out, so that the set-up is played only once."""
        return Setting.of_text(Setting(f"others: {others.value}\n").text(version))

    @property
    def start(self) -> Start:
        heading = [
            f"{name}: {value}" for name, value in (("phase", self.phase), ("side", self.side)) if value
        ]
        return Start(self.base, edits="\n".join([*heading, self.edits]).strip())

    def text(self, version: Version) -> str:
        """As one position, for a file or an example."""
        opening = read_start(program := build_abridged(version), self.start)
        if (heading := opening.heading).has_gaps:
            hint = "It is a side's view. Finish the game first, or set the position up afresh."
            raise error(
                "position", "Some of this position is hidden, so it cannot be written out.", None, hint
            )
        code = Code(program)
        return position_text(code, Moment(opening.position(code), heading.stages, heading.side))

    def with_value(self, cell: str, value: str) -> Setting:
        kept = (line for line in self.edits.splitlines() if line.partition("=")[0].strip() != cell)
        return evolve(self, edits="\n".join([*kept, " ".join(f"{cell} = {value.strip() or 'none'}".split())]))

    def with_piece(self, version: Version, kind: str, values: Mapping[str, str]) -> Setting:
        written = Setting.of_text(self.text(version))
        program = (scene := Scene(version, written.start)).program
        if kind not in program.kinds:
            raise error("position", f"This book has no `{kind}`.")
        number = len(scene.position.cells[program.kinds[kind].alive.index]) + 1
        row = {kind: f"{kind}#{number}", **{name: text for name, text in values.items() if text.strip()}}
        grid = "\n".join(f"| {' | '.join(cells)} |" for cells in (row, row.values()))
        return evolve(Setting.of_text(evolve(written, edits=grid).text(version)), phase=self.phase)


class Entry(NamedTuple):
    """A value that can be typed over."""

    # As a position writes it.
    cell: str
    name: str
    value: str
    suggestions: dict[str, str]


def _entry(sight: Sight, cell: str, name: str, store: Store, key: Value) -> Entry:
    value = seen(sight, store, key)
    text = "?" if value is Hidden else sight.program.words.value(value, sight.show)
    if type(value) is not bool and value is not Hidden:
        text = ", ".join(map(sight.show, value if type(value) is tuple else [value]))
    return Entry(cell, name, text, suggestions_for(sight.program, store.type))


def entries_of(sight: Sight, id: str) -> list[Entry]:
    """The fields of the piece with this id, its place first."""
    program = sight.program
    for kind in (kind for kind in program.kinds.values() if has_counters(program, kind)):
        for thing in (x for x in sight.position.living(kind) if sight.show(x) == id):
            place = place_field(program, kind)
            others = (x for x in kind.fields.values() if x is not place and not x.is_unlogged)
            return [
                _entry(sight, id if x is place else f"{id}.{x.name}", field_name(sight, x), x, thing)
                for x in filter(None, (place, *others))
            ]
    return []


def variables_of(sight: Sight) -> Iterator[Entry]:
    for store, key in sight.variable_cells():
        yield _entry(sight, store.cell_name(sight.show(key)), variable_name(sight, store, key), store, key)


def blanks_for_new_pieces(program: Program) -> dict[t.Kind, list[Entry]]:
    """For each kind that play makes pieces of, the fields that one must be given."""
    return {
        kind: [
            Entry(x.name, program.words.title(x.path), "", suggestions_for(program, x.type))
            for x in kind.fields.values()
            if x.is_needed or x is place_field(program, kind)
        ]
        for kind in program.kinds.values()
        if kind.is_created and has_counters(program, kind)
    }
