"""The position as one side sees it, in the book's printed words."""

from __future__ import annotations

from collections import Counter

from rulelang.play.views import Part, Sight, View
from rulelang.program.declarations import Store
from rulelang.report.text import columns, wrapped
from rulelang.spelling import capital, folded
from rulelang.values import Thing, Value

# For each kind, the row of each thing as the side was last told of it.
Seen = dict[str, dict[str, list[str]]]
_SHORT_GRID, _LONG_GRID = 8, 20


def short_name(view: Sight, thing: Thing) -> str:
    """Its handle, its own name, or its description if that is all the name it has."""
    kind, words = view.program.kinds[thing.kind], view.program.words
    if view.audience.is_anonymous(thing, view.side):
        return view.show(thing)
    has_own_name = kind.shows_id or words[thing.name].name
    return words.thing(thing) if has_own_name and not kind.grid else view.names.printed(thing)


def _value(view: Sight, store: Store, key: Value) -> str:
    if view.audience.is_hidden(store, key, view.side):
        return "?"
    value = view.audience.without_order(view.position.get(store, key), view.side)
    return view.program.words.value(value, lambda thing: short_name(view, thing))


def field_name(view: Sight, store: Store) -> str:
    return view.program.words.title(f"{store.kind.name}.{store.name}" if store.kind else store.name)


def variable_name(view: Sight, store: Store, key: Value) -> str:
    keys = key if len(store.keys) > 1 else (key,) * len(store.keys)
    told = ", ".join(short_name(view, x) if isinstance(x, Thing) else view.names.printed(x) for x in keys)
    return field_name(view, store) + (f" ({told})" if keys else "")


def _rows(view: View, part: Part) -> dict[str, list[str]]:
    """By id or handle. Things that have the same name have that after it."""
    names = {view.show(thing): short_name(view, thing) for thing in part.things}
    uses = Counter(names.values())
    return {
        id: [f"{name} [{id}]" if uses[name] > 1 else name, *(_value(view, x, thing) for x in part.stores)]
        for thing, (id, name) in zip(part.things, names.items(), strict=True)
    }


def _grid(view: View, part: Part, rows: list[list[str]]) -> list[str]:
    headings = [view.program.words.title(part.kind.name), *(field_name(view, store) for store in part.stores)]
    return columns([headings, *rows], "  ")


def position_lines(view: View, seen: Seen, room: int, is_brief: bool) -> list[str]:
    """If it is brief, a long list has only the rows that have changed. It brings `seen` up to date."""
    words = view.program.words
    phases = " > ".join(map(words.title, view.phases[1:] or view.phases))
    lines = ["", f"The position, as {words.proper(view.side.name)} sees it ({phases}):"]
    cells = view.variable_cells()
    lines += wrapped((f"{variable_name(view, *cell)}: {_value(view, *cell)}" for cell in cells), room, "  ")
    for part in filter(None, map(view.part, view.program.kinds.values())):
        rows, before = _rows(view, part), seen.get(part.kind.name)
        if is_brief and len(rows) > (_LONG_GRID if before is None else _SHORT_GRID):
            lines += _glance(view, part, rows, before)
        else:
            lines += _grid(view, part, list(rows.values()))
        seen[part.kind.name] = rows
    return lines


def _glance(
    view: View, part: Part, rows: dict[str, list[str]], before: dict[str, list[str]] | None
) -> list[str]:
    changed = [row for id, row in rows.items() if before is not None and before.get(id) != row]
    lines = _grid(view, part, changed) if 0 < len(changed) <= _LONG_GRID else []
    if changed or before is None:
        name, news = view.program.words.plural(part.kind.name), f", {len(changed)} changed" if changed else ""
        lines.append(f"  {capital(name)}: {len(rows)} in all{news}. `look {name}` lists them.")
    return lines


def lines_about(view: View, name: str) -> list[str]:
    """All that the side can see of the kind, thing or variable that it knows by this name."""
    words, key = view.program.words, folded(name)
    for kind in view.program.kinds.values():
        if key in map(folded, (kind.name, words.name(kind.name), words.plural(kind.name))):
            part = view.part(kind) or view.whole(kind)
            return _grid(view, part, list(_rows(view, part).values()))
    rows = [
        [variable_name(view, store, x), _value(view, store, x)]
        for store, x in view.variable_cells()
        if key
        in map(
            folded,
            (
                store.name,
                store.cell_name(view.show(x)),
                field_name(view, store),
                variable_name(view, store, x),
            ),
        )
    ]
    match = view.called(name)
    if rows and not view.names.matching(name, match.values):
        return columns(rows, "  ")
    if len(match.values) != 1:
        return [f"{view.names.doubt(match)}." if match.values else f"You see nothing called `{name}`."]
    thing = match.values[0]
    stores = view.program.kinds[thing.kind].fields.values()
    fields = [[field_name(view, store), _value(view, store, thing)] for store in stores]
    return [capital(view.names.labels([thing])[0]), *columns(fields, "  ")]
