"""Rosters, with the values that play starts from."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import frozen

from rulelang.citations import Mark, Rule
from rulelang.program.declarations import Store
from rulelang.report.pages.errata import Changes
from rulelang.report.pages.names import Names
from rulelang.report.pages.network import drawn_as
from rulelang.report.pages.squares import Square
from rulelang.spelling import capital, spaced
from rulelang.syntax import nodes as n
from rulelang.syntax.nodes import Style
from rulelang.values import Thing


@frozen
class Roster:
    kind: str
    title: str
    rule: Rule | None
    marks: list[Mark]
    rows: list[list[Square]]
    # What its rows and columns stand for, leaving aside the headings.
    things: list[Thing]
    stores: list[Store]


def changed_cells(changes: Changes | None) -> dict[tuple[object, object], str | None]:
    """The old value, by thing and field. A new thing has None for its field."""
    found: dict[tuple[object, object], str | None] = {}
    for change in changes.all if changes else ():
        entity = change.parts[-1].entity if change.parts else None
        if isinstance(entity, Store) and change.subjects:
            found[change.subjects[1], entity] = change.old
            found |= {(other, entity): None for other in change.subjects[2:] if entity.is_mutual}
        elif isinstance(entity, Thing) and change.kind == "added":
            found[entity, None] = None
    return found


def rosters(names: Names, changes: Changes | None) -> Iterator[Roster]:
    """An erratum's `set` is itself a small roster. It shows in the grid that it corrects."""
    code, program, words, changed = names.code, names.program, names.words, changed_cells(changes)
    earlier = Names(changes.old) if changes else names
    shown: set[tuple[Thing, Store | None]] = set()

    def square(thing: Thing, store: Store) -> Square:
        origin, value = store.roster_origins.get(thing), code.start.get(store, thing)
        is_doubtful = bool(origin and origin.is_doubtful)
        is_changed = (thing, store) in changed or (thing, None) in changed
        was = None if type(value) is tuple else changed.get((thing, store))
        if changes and was:
            old_store, old_thing = map(changes.matching.counterpart, (store, thing))
            is_in_both = old_store and old_thing
            was = earlier.value(changes.old.start.get(old_store, old_thing)) if is_in_both else spaced(was)
        text = names.value(value) if thing in store.roster else ""
        return Square(text, False, is_doubtful, None, is_changed, was)

    for node in program.book.declarations:
        roster = node.more if isinstance(node, n.Extend) else node
        if not isinstance(roster, n.Roster):
            continue
        kind = program.kinds[roster.name]
        named = {thing.name: thing for thing in kind.things}
        things = [named[row.cells[0].text] for row in roster.rows[1:] if row.cells[0].text in named]
        stores = [kind.fields[cell.text] for cell in roster.rows[0].cells[1:] if cell.text in kind.fields]
        if measures := drawn_as(program, kind, Style.POSITION, Style.OUTLINE):  # The map shows those.
            stores = [store for store in stores if store not in measures]
        places = {(thing, store) for thing in things for store in (None, *stores)}
        if places - shown:
            shown |= places
            heading = [Square(words.title(x), True, False) for x in (kind.name, *(s.path for s in stores))]
            rows = [
                [
                    Square(capital(names.thing(x)), True, False, None, (x, None) in changed),
                    *(square(x, s) for s in stores),
                ]
                for x in things
            ]
            marks = [mark for mark in node.origin.all_marks if mark.sort == "standin"]
            rule = node.origin.rule or kind.origin.rule
            yield Roster(kind.name, words.title(kind.name), rule, marks, [heading, *rows], things, stores)
