"""Where everything is declared and amended.

This reads the parsed files and not the checked book. So it has every erratum and variant, on or off,
and still serves while the book has errors.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from attrs import evolve, frozen

from rulelang.amend import Version
from rulelang.amend.amendments import sort_of
from rulelang.diagnostics import Span
from rulelang.lsp.page import page_of
from rulelang.syntax import nodes as n
from rulelang.syntax.files import parse_file

# The hosts of names that the book's own namespace lacks.
RULES, LAYERS = "<rules>", "<layers>"


@frozen
class Entry:
    """One place that declares or amends something."""

    # What it is a part of, or "" for a name of the book.
    host: str = ""
    name: str = ""
    # Such as "table", "field" or "clause".
    sort: str = ""
    span: Span | None = None
    node: n.Node | None = None
    # The word that amends, such as "set". Empty for a declaration.
    verb: str = ""
    rule: str | None = None
    # Such as "erratum misprint".
    layer: str | None = None
    # The name at the core of its type: Unit, for [Unit]?.
    type: str = ""


def entries_of(version: Version, seen: set[str]) -> Iterator[Entry]:
    """Leaves out the files whose real paths are in `seen`, and adds the others to it."""
    for root in version.roots:
        yield from _Reader(version, seen).file(root, Entry())


def _core(type: n.Node | None) -> str:
    return next((node.name for node in n.walk(type) if isinstance(node, n.NamedType)), "") if type else ""


def _at(within: Entry, host: str, name: str, sort: str, node: n.Node, type: str = "") -> Entry:
    source, line, column = node.span.source, node.span.line, node.span.column
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)").search(_line(node.span), column - 1)
    span = Span(source, line, word.start() + 1 if word else column)
    type = type or _core(getattr(node, "type", None))
    return evolve(within, host=host, name=name, sort=sort, span=span, node=node, type=type)


def _line(span: Span) -> str:
    return page_of(span.source).lines[span.line]


class _Reader:
    def __init__(self, version: Version, seen: set[str]) -> None:
        self.version, self.seen = version, seen

    def file(self, name: str, within: Entry) -> Iterator[Entry]:
        if (path := os.path.realpath(name)) in self.seen:
            return
        self.seen.add(path)
        entries = parse_file(name, self.version.files[name]).entries
        if any(link.startswith("amends ") for link in self.version.links.get(name, ())):
            within = evolve(within, layer=f"file {os.path.basename(name)}")
        yield from self.entries(entries, within)

    def entries(self, nodes: Iterable[n.Node], within: Entry) -> Iterator[Entry]:
        for node in nodes:
            match node:
                case n.Header():
                    yield from self.entries(node.entries, within)
                case n.Include(word, target):
                    if file := self.version.links.get(node.span.source.name, {}).get(f"{word} {target}"):
                        yield from self.file(file, Entry() if word == "amends" else within)
                case n.Sides(names):
                    yield from (_at(within, "", name, "side", node) for name in names)
                case n.Layer():
                    yield _at(within, LAYERS, node.name, node.sort, node)
                    yield from self.entries(node.entries, evolve(within, layer=f"{node.sort} {node.name}"))
                case n.Rule():
                    inside = evolve(
                        within,
                        rule=node.number,
                        layer=within.layer or (node.needs and f"variant {node.needs}"),
                    )
                    yield _at(
                        evolve(inside, verb="" if node.title else "rule"), RULES, node.number, "rule", node
                    )
                    yield from self.entries(node.entries, inside)
                case n.Amendment():
                    yield from _amended(node, within)
                case _:
                    yield from _declared(node, within)


def _declared(node: n.Node, within: Entry) -> Iterator[Entry]:
    match node:
        case n.Modifier(path) | n.Clause(_, path) | n.Tactic(path):
            yield _at(within, path[0], path[-1], "tactic" if isinstance(node, n.Tactic) else "clause", node)
        case n.Map(kind, field):
            yield _at(evolve(within, verb=within.verb or "map"), kind, field, "field", node)
        case n.Declaration(name):
            is_grid = isinstance(node, n.Roster)
            yield _at(
                evolve(within, verb=within.verb or ("roster" if is_grid else "")),
                "",
                name,
                sort_of(node),
                node,
            )
            yield from _parts(name, node, evolve(within, verb="" if within.verb == "extend" else within.verb))


def _parts(host: str, node: n.Node, within: Entry) -> Iterator[Entry]:
    for row in node.rows[1:] if isinstance(node, n.Roster) else ():
        yield _at(within, "", row.cells[0].text, "thing", row.cells[0], host)
    for part in n.walk(node) if not hasattr(node, "rows") else ():
        match part:
            case n.Field(name) | n.Case(name) | n.Step(name):
                yield _at(within, host, name, "member" if isinstance(part, n.Case) else sort_of(part), part)
            case n.Modifier(path) | n.Clause(_, path):
                yield _at(within, host, path[-1], "clause", part)
            case n.Param(name) if isinstance(node, n.Result):
                yield _at(within, host, name, "field", part)


def _amended(node: n.Amendment, within: Entry) -> Iterator[Entry]:
    change = evolve(within, verb=_line(node.span).split()[0])
    match node:
        case n.Replace(inner) | n.Extend(inner):
            yield from _declared(inner, change)
        case n.Clarify(number) | n.Reword(number) | n.RemoveRule(number) | n.Renumber(number):
            yield _at(change, RULES, number, "rule", node)
            if isinstance(node, n.Renumber):
                yield _at(evolve(within, rule=number), RULES, node.new, "rule", node)
        case n.RewordPhrase(subject) if subject[0].isdigit() or len(node.path) != 2:
            yield _at(change, RULES, subject, "rule", node)
        case n.RewordPhrase():
            yield _at(change, node.path[0], node.path[1], "", node)
        case n.SetHeading(path):
            yield _at(change, "", path[0], "", node)
        case (
            n.Set(path)
            | n.SetCondition(path)
            | n.Remove(path)
            | n.ReplaceStep(path)
            | n.Move(path)
            | n.Insert(_, path)
        ):
            yield _at(change, path[0] if path[1:] else "", path[-1], "", node)
            yield from _parts(path[0], node, within)
        case n.Confirm(_, subject):
            yield _at(change, subject[0] if subject[1:] else "", subject[-1], "", node)
        case n.RemoveMap(kind, field):
            yield _at(change, kind, field, "field", node)
        case n.SetRoster(kind, rows):
            yield from (_at(change, "", row.cells[0].text, "thing", row.cells[0], kind) for row in rows[1:])
