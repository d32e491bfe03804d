"""What one rule is made of: the names that an erratum can address in it, and its lines in the files."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rulelang.amend import Book
from rulelang.amend.amendments import sort_of
from rulelang.amend.draft import key_of
from rulelang.amend.layers import select_layers
from rulelang.amend.steps import labelled
from rulelang.citations import Rule
from rulelang.syntax import nodes as n


class Named(NamedTuple):
    # Such as "fire_drm.cover".
    name: str
    # Such as "modifier" or "step".
    sort: str
    node: n.Node


class Excerpt(NamedTuple):
    node: n.Node
    # The erratum, variant or file that it stands in, and the other rule, if it is not the rule's own.
    layer: str | None
    rule: str | None


def source_of(node: n.Node) -> list[str]:
    """Its lines as they are written, without their common margin."""
    lines = node.span.source.text.split("\n")[node.span.line - 1 : node.span.end_line]
    return textwrap.dedent("\n".join(line.rstrip() for line in lines)).split("\n")


def names_in(book: Book, rule: Rule) -> list[Named]:
    """After all amendments. A part that another rule adds belongs to that rule."""
    found: dict[str, Named] = {}
    for node in book.declarations:
        if isinstance(node, n.Example | n.Extend):
            continue
        host, is_own = key_of(node), node.origin.rule is rule
        named = [Named(host, sort_of(node), node)] if is_own else []
        for name, sort, part in _parts(node):
            home = part.origin.rule if isinstance(part, n.Cited) else None
            named += [Named(f"{host}.{name}", sort, part)] if home is rule or (is_own and not home) else []
        found |= {each.name: each for each in named if each.name not in found}
    return list(found.values())


def _parts(node: n.Cited) -> Iterator[tuple[str, str, n.Node]]:
    yield from ((pick.name, "pick", pick) for pick in getattr(node, "picks", ()))
    for clause in getattr(node, "clauses", ()):
        yield from () if isinstance(clause, n.Require) else [(clause.path[-1], sort_of(clause), clause)]
    yield from ((x.name, "field", x) for x in getattr(node, "members", ()) if isinstance(x, n.Field))
    lines = [
        (path[-1], "call" if isinstance(x, n.Evaluate) else sort_of(x), x) for path, x in labelled(node, ())
    ]
    # A name that stands for two lines can address neither.
    counts = Counter((name, sort) for name, sort, _ in lines)
    yield from (line for line in lines if counts[line[:2]] == 1)


def excerpts_of(book: Book, rule: Rule) -> Iterator[Excerpt]:
    """Its own declarations and amendments, then whatever elsewhere amends or adds to those."""
    numbers = {rule.number} | {
        x.old for x, _, _ in _entries(book) if isinstance(x, n.Renumber) and x.new == rule.number
    }
    hosts = {named.name for named in names_in(book, rule)}
    others = []
    for node, layer, within in _entries(book):
        if not isinstance(node, n.Cited) or isinstance(node, n.Example | n.Words | n.Why | n.KeepWords):
            continue
        is_own = within and (within.span == rule.span or (within.title is None and within.number in numbers))
        target = _target(node)
        if is_own:
            yield Excerpt(node, layer, None)
        elif target in hosts or target.partition(".")[0] in hosts:
            others.append(Excerpt(node, layer, within.number if within else None))
    yield from others


def _entries(book: Book) -> Iterator[tuple[n.Node, str | None, n.Rule | None]]:
    """All that is in force."""
    for layer in select_layers(Book(book.version), book.files):
        yield from ((node, layer.label, within) for node, within in layer.lines())


def _target(node: n.Cited) -> str:
    """What it changes, if it changes something that is declared elsewhere."""
    match node:
        case n.Replace(inner) | n.Extend(inner):
            return key_of(inner)
        case n.Tactic():
            return ""
    return ".".join(getattr(node, "path", ()))
