"""Makes a map of a kind that says `areas joined by`."""

from __future__ import annotations

from rulelang.areas import Area
from rulelang.check.context import Context
from rulelang.program import types as t
from rulelang.syntax import nodes as n


def _declarations(context: Context) -> list[n.Kind]:
    return [node for node in context.book.declarations if isinstance(node, n.Kind) and node.joined_by]


def declare(context: Context) -> None:
    """Call this before its things are made."""
    program = context.program
    for node in _declarations(context):
        if program.map:
            hint = f"Put every place in `{program.map}`."
            context.fail("map", "A book has only one kind of place for its map.", node.span, hint)
        else:
            program.map = program.kinds[node.name]


def join(context: Context) -> None:
    """Call this once the rosters are read."""
    kind = context.program.map
    if not kind or kind.grid:
        return
    node = _declarations(context)[0]
    for name in node.joined_by:
        store, hint = kind.fields.get(name), f"Declare it as `{name}: [{kind}] mutual`."
        if store is None:
            context.no_such(name, f"`{kind}` has no field called `{name}`.", node.span, kind.fields, hint)
        elif store.type != t.ListOf(kind) or store.default:
            message = f"`{name}` cannot join areas: that takes a list of `{kind}` with no default."
            context.fail("map", message, store.span, hint)
        else:
            kind.joined_by.append(store)
    for area in kind.things:
        assert isinstance(area, Area)
        linked = (other for store in kind.joined_by for other in store.roster.get(area) or ())
        area.near = tuple(dict.fromkeys(other for other in linked if other is not area))
