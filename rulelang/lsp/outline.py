"""A file's contents: rules by number, each with its declarations and its sub-rules."""

from __future__ import annotations

from collections.abc import Iterable

from attrs import define

from rulelang.amend.amendments import sort_of
from rulelang.diagnostics import Source
from rulelang.lsp.page import Page, page_of
from rulelang.syntax import nodes as n
from rulelang.syntax.files import parse_file


@define
class Item:
    label: str
    sort: str
    first: int
    last: int
    children: list[Item]
    # Of a rule.
    number: str = ""


def outline(source: Source) -> list[Item]:
    return _items(parse_file(source.name, source.text).entries, page_of(source))


def _label(node: n.Node, page: Page) -> str:
    match node:
        case n.Rule():
            return f"{node.number} {node.title or '(continued)'}"
        case n.Declaration(name) | n.Layer(_, name):
            return name
        case n.Modifier(path) | n.Clause(_, path) | n.Tactic(path):
            return ".".join(path)
        case n.Example(title):
            return title.strip() or "example"
    return page.statement(node.span.line).partition("\n")[0].removesuffix(":")


def _items(nodes: Iterable[n.Node], page: Page) -> list[Item]:
    items: list[Item] = []
    for node in (node for node in nodes if isinstance(node, n.Cited | n.Rule)):
        first = page.starts[node.span.line]
        children = _items(node.entries, page) if isinstance(node, n.Rule | n.Layer) else []
        sort = node.sort if isinstance(node, n.Layer) else sort_of(node)
        number = node.number if isinstance(node, n.Rule) else ""
        item = Item(_label(node, page), sort, first, page.block_end(first), children, number)
        siblings = items
        # Books number the head of a chapter 7 or 7.0.
        while siblings and siblings[-1].number and number != siblings[-1].number:
            if not number.startswith(f"{siblings[-1].number.removesuffix('.0')}."):
                break
            siblings[-1].last = item.last
            siblings = siblings[-1].children
        siblings.append(item)
    return items
