"""Reads the text of a cell as a value of a type."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from rulelang.amend import SetCell
from rulelang.amend.grids import as_cell
from rulelang.check.context import Context
from rulelang.citations import Mark, Origin
from rulelang.diagnostics import listing, suggest
from rulelang.numerals import number, plain_fractions, unbracketed
from rulelang.program import types as t
from rulelang.syntax import nodes as n
from rulelang.syntax.lexer import character_name
from rulelang.syntax.unparse import as_designation, unparse
from rulelang.values import Compound, Value

WHOLE = r"[-+]?[0-9]{1,100}"
NUMBER = rf"{WHOLE}(?:\.[0-9]{{1,100}}| ?[/:] ?0*[1-9][0-9]{{0,100}})?"
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
# A result's fields may be results, and a form such as "{inner}" reads no text of its own.
_DEEPEST_FORM = 8


class Unreadable(Exception):
    def __init__(self, text: str, type: t.Type) -> None:
        names = [*_names(type), *(type.forms() if isinstance(type, t.Variants) else ())]
        self.text = text
        self.message = f"`{text}` is not {t.described(type)}."
        if isinstance(type, t.Whole) and type != t.INT:
            self.message = f"`{text}` is not a whole number in {type.range}."
        example = "true or false" if type is t.BOOL else "only a number"
        self.hint = suggest(text, names) or f"It can be {listing(names, 'or') or example}."
        if isinstance(type, t.Enum) and not text.isidentifier():
            self.hint += f" Type a name here. Or make `{type}` a `result`, "
            self.hint += f'with `name = "{text}"` on a line of its own.'
        if type == t.INT:
            self.hint = "Give a whole number. For a fraction, declare the type as `Number`, and write 0.5."
        if t.is_numeric(type) and re.fullmatch(r"\([0-9]+\)", text):
            self.hint = f"Write {text[1:-1]} or -{text[1:-1]}. If the brackets mean more, declare a `result`."
        if type is t.TEXT:
            self.hint = "Put it in quotes."
        if isinstance(type, t.Kind) and type.grid and type.grid.hexes and text.isdigit():
            self.hint = f"Give a hex that is on the map, in full, as in {type.grid.hexes[0]}."
        if curly := re.search("[‘’“”]", text):
            self.message += f" It has {character_name(curly[0])}."


def _names(type: t.Type) -> dict[str, Value]:
    if isinstance(type, t.Enum):
        return dict(type.members)
    return {thing.name: thing for thing in type.things} if isinstance(type, t.Kind) else {}


def _figure(text: str, depth: int) -> str:
    """Inside a result, brackets belong to its printed form."""
    return plain_fractions(text if depth else unbracketed(text))


class CellReader:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._known: dict[tuple[str, t.Type, bool], Value] = {}

    def read(self, text: str, type: t.Type, depth: int = 0) -> Value:
        """Raises Unreadable."""
        if (key := (text, type, depth > 0)) not in self._known:
            found = next(self._readings(text, type, depth), ...)
            if found is ...:
                raise Unreadable(text, t.required(type))
            self._known[key] = found
        return self._known[key]

    def _readings(self, text: str, type: t.Type, depth: int) -> Iterator[Value]:
        match type:
            case t.Maybe(t.TEXT) if text == "none":
                yield None
            case t.Maybe(inner):
                yield from self._readings(text, inner, depth)
                if text in ("none", "-", ""):
                    yield None
            case t.ListOf(item):
                inside = text[1:-1] if text[:1] + text[-1:] == "[]" else text
                items = [] if inside in ("none", "-") else [part.strip() for part in inside.split(",")]
                yield tuple(value for part in items if part for value in self._items(part, item, depth))
            case t.Whole():
                if re.fullmatch(WHOLE, figure := _figure(text, depth)) and type.holds(int(figure)):
                    yield int(figure)
            case t.Enum(members=members):
                if (name := text.removeprefix(f"{type.name}.")) in members:
                    yield members[name]
            case t.Kind():
                thing = self.context.symbols.get(text)
                if getattr(thing, "kind", None) == type.name:
                    yield thing
            case t.Variants() if depth < _DEEPEST_FORM:
                for case in sorted(type.cases.values(), key=lambda case: bool(case.fields)):
                    yield from self._case(text, case, depth + 1)
            case t.NUMBER if re.fullmatch(NUMBER, figure := _figure(text, depth)):
                yield number(figure)
            case t.BOOL if text.lower() in _TRUTH:
                yield _TRUTH[text.lower()]
            case t.TEXT | t.UNKNOWN:
                yield text

    def _items(self, text: str, type: t.Type, depth: int) -> tuple[Value, ...]:
        """One item of a list, or the hexes of a rectangle."""
        corners = re.fullmatch(r"(\w+) ?\.\. ?(\w+)", text)
        if corners and isinstance(type, t.Kind) and type.grid:
            return type.grid.rectangle(*(self.read(corner, type) for corner in corners.groups()))
        return (self.read(text, type, depth),)

    def _case(self, text: str, case: t.Case, depth: int) -> Iterator[Compound]:
        shape, count = case.shape, len(case.fields)
        # A case can also be written as the language writes it: no_effect, lose(2).
        written: list[str | int] = [shape.name]
        for index in range(count):
            written += [",", index] if index else ["(", index]
        for form in (shape.form, [*written, ")"] if count else written):
            for parts in self._fill(text, form, case, depth) if form is not None else ():
                yield Compound(shape, tuple(parts[index] for index in range(count)))

    def _fill(
        self, text: str, form: Sequence[str | int], case: t.Case, depth: int
    ) -> Iterator[dict[int, Value]]:
        if not form:
            yield from [] if text else [{}]
        elif isinstance(piece := form[0], str):
            doubled_sign = piece[-1:] in ("+", "-") and text[len(piece) :][:1] in ("+", "-")
            if text.startswith(piece.strip()) and not (doubled_sign and form[1:]):
                yield from self._fill(text[len(piece.strip()) :].strip(), form[1:], case, depth)
        else:
            for end in range(1, len(text) + 1) if form[1:] else [len(text)]:
                for rest in self._fill(text[end:].strip(), form[1:], case, depth):
                    try:
                        yield {piece: self.read(text[:end].strip(), case.fields[piece].type, depth), **rest}
                    except Unreadable:
                        continue

    def _given(self, value: n.Expr, type: t.Type) -> Value:
        """What `set` wrote. Raises Unreadable."""
        match value, t.required(type):
            case n.Literal(None), _ if isinstance(type, t.Maybe):
                return None
            case n.Template(parts), t.TEXT:
                return "".join(map(str, parts))
            case n.List(items), t.ListOf(item):
                return tuple(self._given(x, item) for x in items)
            case n.Call(n.Name(name) | n.Attribute(_, name), given), t.Variants(cases=cases) if name in cases:
                fields = cases[name].fields
                named = {x.name or field.name: x.value for x, field in zip(given, fields, strict=False)}
                if len(given) == len(fields) and named.keys() == {field.name for field in fields}:
                    return Compound(
                        cases[name].shape, tuple(self._given(named[x.name], x.type) for x in fields)
                    )
            case n.Template(), _:
                return self.read(as_cell(value), type)
            case n.Attribute(n.Name(owner), name), t.Enum() | t.Variants() as wanted if owner == wanted.name:
                return self.read(name, type)
            case n.Arithmetic(), t.Kind() if as_designation(value):
                return self.read(as_designation(value), type)
            case n.Arithmetic(), t.Whole() | t.NUMBER:
                return self.read(as_cell(value), type)
            case _, wanted if wanted is t.UNKNOWN or (
                t.core(wanted) is not t.TEXT and not isinstance(value, n.List)
            ):
                return self.read(unparse(value), type)
        raise Unreadable(unparse(value), t.required(type))

    def value(self, cell: n.Cell, type: t.Type, code: str) -> Value:
        """The cell's value. After reporting an error, None."""
        try:
            if isinstance(cell, SetCell) and not _is_printed(cell, type):
                return self._given(cell.value, type)
            return self.read(undoubted(cell, type), type)
        except Unreadable as problem:
            if problem.text in self.context.constants:
                problem.hint = "A cell cannot name a constant: write its value."
            if problem.text not in self.context.book.lost:
                is_name = code != "table-cell" and isinstance(t.core(type), t.Enum | t.Kind)
                self.context.fail(
                    "unknown-name" if is_name else code, problem.message, cell.span, problem.hint
                )
            return None

    def origin(self, cell: n.Cell, name: str, grid: Origin, type: t.Type = t.UNKNOWN) -> Origin:
        """Where one cell comes from: its grid, with the cell's own amendment and doubt."""
        origin = self.context.cite(cell.origin, name, "cell", grid)
        marks = () if undoubted(cell, type) == cell.text else (Mark("doubtful", name, cell.text, grid.rule),)
        self.context.program.marks += marks
        if origin is grid and not marks:
            return grid
        return Origin(
            grid.rule,
            grid.layer,
            grid.marks + marks,
            grid.amended if origin is grid else (*grid.amended, origin),
        )


def _is_printed(cell: SetCell, type: t.Type) -> bool:
    """Quotes hold a cell as it would be printed, except where a text is wanted."""
    return isinstance(cell.value, n.Template) and t.required(type) is not t.TEXT


def undoubted(cell: n.Cell, type: t.Type = t.UNKNOWN) -> str:
    """A cell's text without the `?` that marks doubt. A result may be printed as `?` itself."""
    if cell.text == "?" or (isinstance(type, t.Variants) and cell.text in type.forms()):
        return cell.text
    if isinstance(cell, SetCell) and t.core(type) is t.TEXT and not _is_printed(cell, type):
        return cell.text
    return cell.text.removesuffix("?").strip()


def has_width(context: Context, row: n.Row, width: int, code: str) -> bool:
    if len(row.cells) != width:
        message = f"This row has {len(row.cells)} cells, but the headings have {width}."
        context.fail(code, message, row.span, "Look for a missing or extra `|`.")
    return len(row.cells) == width
