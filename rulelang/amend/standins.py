"""What follows when a file gives a book real data in place of its stand-ins."""

from __future__ import annotations

import re
from typing import Any

from msgspec.structs import replace

from rulelang.amend import grids
from rulelang.amend.amendments import sort_of
from rulelang.amend.book import Book
from rulelang.amend.draft import Draft, key_of
from rulelang.citations import Origin
from rulelang.diagnostics import error
from rulelang.syntax import maps
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import as_designation

# These do nothing until something names them.
_HELPERS = n.Def | n.Const | n.Procedure


def confirm(draft: Draft, change: n.Confirm) -> None:
    """What a variant brings stays a stand-in, unless this layer builds on that variant."""
    found = draft.find(change.key, change.span).node
    if found and change.sort in ("table", "enum") and sort_of(found) != change.sort:
        hint = "Only a table, a roster, a map or an enum can be confirmed."
        message = f"`{change.key}` is declared with `{sort_of(found)}`, not `{change.sort}`."
        raise error("amendment", message, change.span, hint)
    keys = [change.key, *(found.headings[:1] if isinstance(found, n.Table) and found.headings else ())]
    for slot in (slot for key in keys for slot in draft.find_all(str(key))):
        is_apart = (slot.layer.label or "").startswith("variant ") and slot.layer is not draft.layer
        if not is_apart or slot.layer.name in draft.layer.builds_on:
            slot.node = n.rebuilt(slot.node, _as_printed)
    draft.note((change.key, "as printed"))


def _as_printed(node: Any) -> Any:
    def plain(origin: Origin) -> Origin:
        marks = tuple(mark for mark in origin.marks if mark.sort != "standin")
        return replace(origin, marks=marks, amended=tuple(map(plain, origin.amended)))

    return (
        replace(node, origin=plain(node.origin))
        if isinstance(node, n.Cited) and node.origin.is_standin
        else node
    )


def replaces_a_standin(draft: Draft, change: n.Amendment) -> bool:
    """Whether it changes a table, an enum, or a kind's rosters or map, of which any part is invented."""
    match change:
        case n.Replace(n.Table(name) | n.Roster(name) | n.Map(name)) | n.SetRoster(name) | n.RemoveMap(name):
            subject = name
        case n.Extend(n.MoreTable(name) | n.Roster(name) | n.Enum(name)):
            subject = name
        case n.Extend(n.Kind(name, stagger=stagger)) if stagger:
            subject = name
        case n.Confirm(_, (name, *_)):
            subject = name
        case n.Set(path) | n.SetHeading(path) | n.Remove(path):
            is_a_kind = any(isinstance(slot.node, n.Kind) for slot in draft.find_all(path[0]))
            if is_a_kind and not isinstance(change, n.Set):
                return False
            subject = path[0] if draft.find_all(path[0]) else grids.roster_ids(draft).get(path[0], "")
        case _:
            return False
    return any(node.origin.is_standin and _subject_of(node) == subject for node in draft.nodes())


def _subject_of(node: n.Cited) -> str | None:
    match node:
        case n.Table(name) | n.Enum(name) | n.Roster(name) | n.Extend(n.Roster(name)) | n.Map(name):
            return name
    return None


def ids_in(draft: Draft, only_invented: bool = False) -> set[str]:
    """Of the things and hexes."""
    nodes = list(draft.nodes())
    ids = set()
    for node in nodes:
        if isinstance(node, n.Roster) and (node.origin.is_standin or not only_invented):
            ids |= {row.cells[0].text for row in node.rows[1:]}
        elif isinstance(node, n.Extend) and isinstance(node.more, n.Roster) and not only_invented:
            ids |= {row.cells[0].text for row in node.more.rows[1:]}
        elif isinstance(node, n.Kind) and node.stagger:
            numbering = maps.numbering_of(node, nodes)
            pictures = (x for x in maps.shaping(node, nodes) if x.origin.is_standin or not only_invented)
            ids |= {
                entry.place for x in pictures for entry in maps.entries(x, node, numbering, lambda *_: None)
            }
    return ids


def _mentions(node: n.Node) -> set[str]:
    words = n.words_in(node)
    for inner in n.walk(node) if not hasattr(node, "rows") else ():
        words.add(as_designation(inner))
        if isinstance(inner, n.Position):  # It may have spaces for underscores.
            for phrase in re.findall(r"[^|,:=()\[\]\n]+", inner.text):
                words |= {phrase.strip(), "_".join(phrase.casefold().split()), *phrase.split()}
    if isinstance(node, n.Table):
        words |= {item for word in words for item in grids.items_of(word)}
    return words


def words_of_play(book: Book) -> set[str]:
    """All that the book mentions outside its rosters, its maps, its examples and what only examples use."""
    helpers = {
        x.name: x for x in book.declarations if isinstance(x, _HELPERS) and not getattr(x, "purpose", ())
    }
    others = (x for x in book.declarations if not isinstance(x, n.Example | n.Roster | n.Extend | n.Map))
    pending: list[n.Node] = [*book.paragraphs, *(x for x in others if key_of(x) not in helpers)]
    pending += [helpers.pop("game")] if "game" in helpers else []
    words: set[str] = set()
    for node in pending:  # It grows as we go.
        words |= (new := _mentions(node) - words)
        pending += [helpers[name] for name in sorted(new) if name in helpers]
    return words


def set_aside(book: Book, gone: set[str], file: int) -> None:
    """Takes out the examples from before this file that name what has gone, and their helpers that do."""
    needed = words_of_play(book) | {"game"}
    spare = {
        index: _mentions(node)
        for index, node in enumerate(book.declarations)
        if file in book.real_data_since(node.origin)
        and (isinstance(node, n.Example) or (isinstance(node, _HELPERS) and node.name not in needed))
    }
    lost, dropped = set(gone), set[int]()
    while more := [index for index, words in spare.items() if index not in dropped and words & lost]:
        dropped.update(more)
        lost |= {key_of(book.declarations[index]) for index in more}
    book.set_aside += [book.declarations[index] for index in sorted(dropped)]
    book.declarations = [node for index, node in enumerate(book.declarations) if index not in dropped]
