"""What people type in a sheet, as a book would write it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator

from rulelang.amend.grids import as_cell, same_cell
from rulelang.editing.quoting import text_value
from rulelang.hexes import Grid
from rulelang.numbering import Numbering
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.sheets.patches import Line
from rulelang.spelling import folded
from rulelang.syntax import nodes as n
from rulelang.syntax.lexer import RESERVED
from rulelang.values import Value

TRUTHS = {
    **dict.fromkeys(("yes", "true", "y", "x", "wahr", "vrai", "verdadero", "vero", "waar"), "yes"),
    **dict.fromkeys(("no", "false", "n", "falsch", "faux", "falso", "onwaar"), "no"),
}


def with_decimal_point(text: str) -> str:
    return re.sub(r"^([-+]?[0-9]+),([0-9]{1,2}\??)$", r"\1.\2", text)


def as_whole(text: str) -> str:
    """Some programs write 4 as 4.0."""
    return re.sub(r"^([-+]?[0-9]+)[.,]00?$", r"\1", text)


def as_name(text: str) -> str:
    """Light Woods gives light_woods. It is empty if the text has no letters or digits."""
    name = "_".join(
        re.findall(r"[^\W_]+", re.sub("['’]", "", unicodedata.normalize("NFKC", text).casefold()))
    )
    is_taken = name in RESERVED or re.fullmatch("d[0-9]+", name)
    return f"{name}_" if is_taken else f"_{name}" if name[:1].isdigit() else name


def as_value(text: str, type: t.Type | None) -> str:
    """A cell as the value of a `set`. In quotes, it is read as it would be in a grid."""
    is_plain = re.fullmatch(r"-?[0-9]+|[^\W\d]\w*", text) and not re.fullmatch("d[0-9]+", text)
    is_plain = is_plain and (text not in RESERVED or text in ("true", "false", "none"))
    is_a_text = type and t.core(type) is t.TEXT and not (text == "none" and type is not t.TEXT)
    return text if is_plain and not is_a_text else text_value(text)


def default_text(declared: n.Kind, store: Store) -> str:
    """What an empty cell stands for."""
    default = next(field.default for field in declared.members if field.name == store.name)
    return (as_cell(default) or ("" if store.type is t.TEXT else "none")) if default else "none"


def says_the_same(one: str, other: str, type: t.Type | None) -> bool:
    if type and t.core(type) is t.TEXT:
        return one == other
    return same_cell(one, other) and one.endswith("?") == other.endswith("?")


def hex_named(text: str, numbering: Numbering) -> str:
    """A spreadsheet drops the zeros at the start of a number."""
    tries = (text.upper(), *(text.zfill(length) for length in (4, 5, 6) if text.isdigit()))
    return next((name for name in tries if numbering.place_of(name)), text)


class Speller:
    """It leaves alone what it does not know, for the checker to report."""

    def __init__(self, program: Program) -> None:
        self.program = program
        # That of the map as it will be.
        grid: Grid | None = program.hexes.grid if program.hexes else None
        self.numbering = grid.numbering if grid else None
        # An enum that is itself a stand-in takes whatever the owner has.
        self._new: dict[t.Enum, dict[str, None]] = {}
        self._known: dict[t.Type, dict[str, str]] = {}

    def cell(self, text: str, type: t.Type | None) -> str:
        if not type or t.core(type) is t.TEXT or text in ("", "?", "none"):
            return text
        if text.endswith("?"):
            return self.cell(text[:-1].strip(), type) + "?"
        match t.required(type):
            case t.ListOf(item):
                return ", ".join(
                    self.cell(part.strip(), item) for part in re.split("[,;]", text) if part.strip()
                )
            case t.Kind(grid=Grid()) if self.numbering:
                return "..".join(hex_named(corner.strip(), self.numbering) for corner in text.split(".."))
            case t.Kind() | t.Enum() as named:
                return self.name(text, named)
            case t.BOOL:
                return text if text in ("true", "false") else TRUTHS.get(text.casefold(), text)
            case t.Whole():
                return as_whole(text)
            case t.NUMBER:
                return with_decimal_point(text)
        return text

    def name(self, text: str, type: t.Kind | t.Enum) -> str:
        """By its name in the book or in print, in any case."""
        if type not in self._known:
            values: list[Value] = [*type.members.values()] if isinstance(type, t.Enum) else [*type.things]
            printed = _unique((folded(self.program.words.value(x)), x.name) for x in values)
            own = _unique((folded(x.name), x.name) for x in values)
            self._known[type] = printed | own | {x.name: x.name for x in values}
        known = self._known[type]
        if name := known.get(text) or known.get(folded(text)) or known.get(folded(as_name(text))):
            return name
        if isinstance(type, t.Enum) and type.origin.is_standin and as_name(text):
            self._new.setdefault(type, {})[as_name(text)] = None
            return as_name(text)
        return text

    def is_new(self, name: str) -> bool:
        return any(name in names for names in self._new.values())

    def new_members(self, notes: list[str]) -> Iterator[Line]:
        for enum, names in self._new.items():
            notes.append(f"`{enum}` is a stand-in, and gains {', '.join(names)}.")
            yield Line(f"extend enum {enum}: {', '.join(names)}")


def _unique(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Without the keys that come twice."""
    found: dict[str, list[str]] = {}
    for key, name in pairs:
        found.setdefault(key, []).append(name)
    return {key: names[0] for key, names in found.items() if not names[1:]}
