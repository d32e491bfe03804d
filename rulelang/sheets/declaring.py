"""Proposes the kind, and the enums, that a sheet of counters, places or hexes needs."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from attrs import Factory, define, evolve

from rulelang.amend.grids import items_of
from rulelang.diagnostics import RulesError, error
from rulelang.editing.quoting import quoted
from rulelang.numbering import Stagger
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.sheets.cells import Cell
from rulelang.sheets.counters import NAMING, with_ids
from rulelang.sheets.finding import Cells
from rulelang.sheets.patches import Line, grid_under, opening, refuse_faults
from rulelang.sheets.pictures import hexes_in, numbering_in, picture_lines
from rulelang.sheets.spelling import TRUTHS, as_name, as_whole, with_decimal_point
from rulelang.syntax import nodes as n

# Of a column that is an enum.
_MOST_MEMBERS, _LONGEST_MEMBER = 60, 24
# So many different words may be one even if none of them comes twice.
_FEW = 8
_SIZES = (("w", "h"), ("width", "height"))
_LINKS = "links"


@define
class _Proposal:
    kind: str
    # The book that it is to join, if any.
    program: Program | None
    sides: list[str] = Factory(list)
    enums: dict[str, list[str]] = Factory(dict)

    def free(self, name: str) -> str:
        taken = {
            *t.BUILT_IN,
            "Side",
            "Odds",
            self.kind,
            *self.enums,
            *(self.program.symbols if self.program else ()),
        }
        name = name if name[:1].isalpha() else self.kind + name
        while name in taken:
            name = self.kind + name
        return name


def kind_name(file: str) -> str:
    """dog_units.csv gives Unit."""
    words = re.findall(r"[^\W\d_]+", Path(file).stem) or ["thing"]
    name = re.sub("ies$", "y", words[-1].lower()).removesuffix("s").capitalize() or "Thing"
    return "Thing" if name in (*t.BUILT_IN, "Side", "Odd") else name


def declared_roster(kind: str, cells: Cells, program: Program | None, folder: Path, notes: list[str]) -> str:
    """A whole book, or a file for `folder` that amends the program. Raises RulesError."""
    heading, *rows = with_ids(cells, (), notes)
    proposal, fields, columns = (
        _Proposal(kind, program),
        [],
        [[cell.text for cell in row] for row in zip(*rows, strict=True)],
    )
    names = ["id"]
    for index, cell in enumerate(heading[1:], 1):
        name = as_name(cell.text) or f"column_{cell.place.letters.lower()}"
        if name in names:
            raise RulesError(cell.fault("is a second column of that name", "Rename one of the two."))
        names.append(name)
        if name != n.COPIES:
            type, columns[index] = _typed(name, columns[index], columns[0], proposal)
            if type.startswith("Text") and any(row[index].is_a_list for row in rows):
                type = "[Text]"
            fields.append(f"{name}: {type}")
    fields[:0] = [f'shown "{{{name}}}"' for name in NAMING if f"{name}: Text" in fields][:1]
    numbers = {field.partition(":")[0] for field in fields if re.search(r": (Int|Number)\??$", field)}
    if {"x", "y"} <= numbers and not (program and program.map):
        size = next((pair for pair in _SIZES if set(pair) <= numbers), ())
        fields += [f"{_LINKS}: [{kind}] mutual"] if _LINKS not in names else []
        fields += [f"areas joined by {_LINKS}"] if f"{_LINKS}: [{kind}] mutual" in fields else []
        fields.append(f"draw {', '.join(('x', 'y', *size))} as position")
    grid = [names, *map(list, zip(*columns, strict=True))]
    return _file(proposal, fields, grid_under(f"roster {kind}:", grid, [heading, *rows]), heading[0], folder)


def declared_map(name: str, cells: Cells, stagger: Stagger, program: Program | None, folder: Path) -> str:
    """`name` is such as Hex.terrain. Raises RulesError."""
    kind, _, field = name.partition(".")
    numbering = numbering_in(cells, stagger)
    hexes, proposal, field = hexes_in(cells, numbering), _Proposal(kind, program), field or "terrain"
    type, values = _typed(field, [cell.text for cell in hexes.values()], [], proposal, is_an_enum=True)
    picture = picture_lines(
        f"map {kind}.{field}", numbering, hexes, dict(zip(hexes, values, strict=True)), cells[0][:1]
    )
    return _file(proposal, [f"hexes {stagger}", f"{field}: {type}"], picture, cells[0][0], folder)


def _file(proposal: _Proposal, fields: list[str], data: list[Line], source: Cell, folder: Path) -> str:
    program, kind = proposal.program, proposal.kind
    if program and kind in program.symbols:
        hint = "Leave out --declare to change it, or give another name with --table."
        raise error("usage", f"The book already has something called `{kind}`.", None, hint)
    texts = []
    for name, members in proposal.enums.items():
        wrapped = textwrap.wrap(", ".join(members), 90 - len(name), break_long_words=False)
        texts += (
            [f"enum {name}:", *(f"  {x}" for x in wrapped)] if wrapped[1:] else [f"enum {name}: {wrapped[0]}"]
        )
    texts += [*([""] if texts else []), f"kind {kind}:", *(f"  {field}" for field in fields), ""]
    body = [
        evolve(x, text=f"  {x.text}".rstrip()) for x in (*(Line(text, [source]) for text in texts), *data)
    ]
    lines = [Line(""), Line(f"rule {quoted(as_name(kind)) if program else 1} {quoted(kind)}:"), *body]
    if program:
        refuse_faults(program, lines)
        return "\n".join([*opening(program, kind, folder), *(line.text for line in lines), ""])
    sides = [Line(f"  sides {', '.join(proposal.sides)}")] if proposal.sides else []
    lines = [Line(f"rulebook {quoted(Path(source.file).stem)}:"), *sides, *lines]
    refuse_faults(None, lines)
    return "\n".join([*(line.text for line in lines), ""])


def _typed(
    name: str, texts: list[str], ids: Sequence[str], proposal: _Proposal, is_an_enum: bool = False
) -> tuple[str, list[str]]:
    """A column's type, with any default, and its cells as that type writes them."""
    plain = [text.removesuffix("?").strip() if text != "?" else text for text in texts]
    filled = [text for text in plain if text not in ("", "-", "none")]
    maybe = "?" if len(filled) < len(texts) else ""
    if not filled or (name in NAMING and not is_an_enum):
        return f"Text{maybe}", texts

    def each(spelt: list[str]) -> list[str]:
        return [new + text[len(old) :].strip() for new, old, text in zip(spelt, plain, texts, strict=True)]

    if all(text.casefold() in TRUTHS for text in filled) and (maybe or len(filled[0]) > 1):
        return "Bool = false", each([TRUTHS.get(text.casefold(), "") for text in plain])
    is_a_list = any(", " in text for text in filled)
    items = [item for text in filled for item in (items_of(text) if is_a_list else [text])]
    known = _known_type(items, ids, name, proposal)
    if known or all(re.fullmatch("[-+]?[0-9]+", item if is_a_list else as_whole(item)) for item in items):
        type = known or "Int"
        cells = each(list(map(as_whole, plain)))
        if known == proposal.kind and name == _LINKS:
            return f"[{type}] mutual", cells
        return f"[{type}]" if is_a_list else type + maybe, cells
    if all(re.fullmatch(r"[-+]?([0-9]+([.,][0-9]{1,2}|\.[0-9]+)?|[0-9]*[¼½¾])", text) for text in filled):
        return f"Number{maybe}", each(list(map(with_decimal_point, plain)))
    members = {item: _member(item) for item, _ in Counter(items).most_common()}
    are_words = all(
        item[0].isalpha() and len(item) <= _LONGEST_MEMBER and "." not in item for item in members
    )
    count = len(set(map(as_name, members)))
    are_codes = count <= _FEW and all(item.isidentifier() and item.islower() for item in members)
    is_a_set = are_words and count <= _MOST_MEMBERS and (count < len(items) or are_codes)
    if not (is_an_enum or is_a_set):
        return f"Text{maybe}", texts
    first: dict[str, str] = {}  # Forest and forest are one member.
    members = {item: first.setdefault(as_name(item), member) for item, member in members.items()}
    names = list(dict.fromkeys(members[item] for item in items))
    if name == "side" and not proposal.program and not set(names) & set(ids):
        type, proposal.sides = "Side", names
    else:
        type = proposal.free("".join(word.capitalize() for word in name.split("_")))
        proposal.enums[type] = names
    spelt = [
        ", ".join(members.get(x, "") for x in (items_of(text) if is_a_list else [text])) for text in plain
    ]
    return f"[{type}]" if is_a_list else type + maybe, each(spelt)


def _member(text: str) -> str:
    """A code such as HQ keeps its capitals."""
    return text if text.isupper() and text.isidentifier() else as_name(text) or "_"


def _known_type(items: list[str], ids: Sequence[str], name: str, proposal: _Proposal) -> str | None:
    """One that has every item. Numbers are taken for ids only where little else could be meant."""
    are_numbers = all(item.isdigit() and item[0] != "0" for item in items)
    if set(items) <= set(ids) and (not are_numbers or name == _LINKS):
        return proposal.kind
    program = proposal.program
    for type in (program.sides, *program.symbols.values()) if program else ():
        if isinstance(type, t.Enum) and set(items) <= type.members.keys():
            return type.name
        is_meant = not are_numbers or name in ("a", "b", "from", "to", "at", "start", as_name(str(type)))
        if isinstance(type, t.Kind) and is_meant and set(items) <= {thing.name for thing in type.things}:
            return type.name
    return None
