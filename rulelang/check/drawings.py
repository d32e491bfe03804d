"""Checks a kind's `draw` lines, which tell the pages and the desk how to show its map or its counters."""

from __future__ import annotations

from rulelang.check.context import Context
from rulelang.diagnostics import suggest_or_list
from rulelang.program import types as t
from rulelang.program.declarations import Function
from rulelang.syntax import nodes as n
from rulelang.syntax.nodes import Style
from rulelang.values import Member

_TAKES = {
    Style.LINKS: "fields that name other places of the kind, or members of an enum",
    Style.SIGHT: "fields that name other places of the kind",
    Style.TRACK: "two fields: which track a place is on, and its number there",
    Style.ENDS: "fields of a track, which name the place that it starts from or the regions that it leads to",
    Style.POSITION: "the numbers x and y, and perhaps a width and a height",
    Style.OUTLINE: "one list of numbers: x and y for each corner",
    Style.COLOUR: "one enum",
    Style.HEXSIDES: "`mutual` fields",
}
_FOR_HEXES = (Style.LINKS, Style.HEXSIDES)


def check_drawings(context: Context, kind: t.Kind, node: n.Kind) -> None:
    """Call it once the fields have their types. A line lapses if an erratum has removed one of its fields."""
    changed = {path for path, _, _ in context.book.changes}
    styles = _FOR_HEXES if kind.grid else [style for style in Style if style is not Style.HEXSIDES]
    for drawing in node.drawings:
        if drawing.style not in styles:
            message = f"`{kind}` cannot be drawn with `{drawing.style}`."
            context.fail("map", message, drawing.span, suggest_or_list(drawing.style, styles))
        elif drawing.style == Style.COUNTER:
            _check_counter(context, kind, drawing, changed)
        elif missing := [name for name in drawing.fields if name not in kind.fields]:
            for name in (name for name in missing if (kind.name, name) not in changed):
                context.no_such(name, f"`{kind}` has no field called `{name}`.", drawing.span, kind.fields)
        elif not _fits(kind, drawing):
            takes = _TAKES[Style.HEXSIDES if kind.grid else Style(drawing.style)]
            context.fail(
                "map", f"These cannot be drawn as {drawing.style}.", drawing.span, f"That takes {takes}."
            )
        else:
            context.used.add(kind.name)


def _check_counter(context: Context, kind: t.Kind, drawing: n.Drawing, changed: set[tuple[str, ...]]) -> None:
    for name in drawing.fields:
        symbol = context.symbols.get(name)
        if name == "id" or name in kind.fields or isinstance(symbol, Member) or (kind.name, name) in changed:
            continue
        if isinstance(symbol, Function) and symbol.is_about(kind):
            context.used.add(name)
        elif (name,) in changed or context.book.is_in_library(drawing.span):
            continue
        elif symbol is not None:
            hint = f"Give `id`, a side, a field, or a def that takes just one {kind}."
            context.fail("map", f"`{name}` cannot be drawn on a counter.", drawing.span, hint)
        else:
            context.no_such(name, f"`{kind}` has no field called `{name}`.", drawing.span, kind.fields)


def _fits(kind: t.Kind, drawing: n.Drawing) -> bool:
    stores = [kind.fields[name] for name in drawing.fields]
    types = [t.required(store.type or t.UNKNOWN) for store in stores]
    cores = list(map(t.core, types))
    if kind.grid:
        return all(store.is_mutual for store in stores)
    match Style(drawing.style):
        case Style.LINKS:
            return all(x is kind or isinstance(x, t.Enum) for x in cores)
        case Style.SIGHT:
            return all(x is kind for x in cores)
        case Style.TRACK:
            return len(types) == 2 and isinstance(types[0], t.Kind | t.Enum) and t.is_numeric(types[1])
        case Style.ENDS:
            return all(isinstance(x, t.Kind | t.Enum) for x in cores)
        case Style.POSITION:
            return len(types) in (2, 4) and all(map(t.is_numeric, types))
        case Style.OUTLINE:
            return len(types) == 1 and t.fits(types[0], t.ListOf(t.NUMBER))
    return len(types) == 1 and isinstance(types[0], t.Enum)
