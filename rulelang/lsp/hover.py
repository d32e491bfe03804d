"""What to say about a name, in Markdown: its declaration, its rule, and the layers that changed it."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from contextlib import suppress

from rulelang.diagnostics import RulesError
from rulelang.editing.grids import grid_lines
from rulelang.interpreter import Code
from rulelang.lsp.index import LAYERS, RULES, Entry
from rulelang.lsp.page import page_of
from rulelang.lsp.workspace import View
from rulelang.report.reference import grid_of, prose
from rulelang.report.text import harmless
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse

_MOST_CHANGES = 12


def _text(words: str) -> str:
    """A book's words must not become links, pictures or HTML."""
    return re.sub(
        r"[\\`*_\[\]<>&#|~!$]|^\s*[-+=]|:(?=//)", lambda sign: f"\\{sign[0].lstrip()}", words, flags=re.M
    )


def _code(lines: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", lines)))
    return f"{fence}rules\n{lines}\n{fence}"


def _written(entry: Entry) -> str:
    assert entry.span
    return page_of(entry.span.source).statement(entry.span.line)


def hover(view: View, entry: Entry) -> str:
    blocks = []
    if entry.sort == "file":
        blocks.append(_text(entry.name))
    elif entry.host != RULES:
        chart = view.program.charts.get(entry.name) if view.program and entry.sort == "table" else None
        grid = [f"  {line}" for line in grid_lines(grid_of(chart))] if chart else []
        blocks.append(_code("\n".join([_written(entry), *grid])))
    for mark in entry.node.origin.marks if isinstance(entry.node, n.Cited) else ():
        blocks.append(_text(f"Ruling {mark.name}: {mark.why}" if mark.name else f"Stand-in: {mark.why}"))
    if isinstance(entry.node, n.Layer):
        blocks += _paragraphs(entry.node)
    if entry.rule:
        blocks += _rule(view, entry.rule)
    if entry.layer:
        blocks.append(f"Added by {_layer(view, entry.layer)}.")
    return harmless("\n\n".join([*blocks, *_changes(view, entry)]))


def _paragraphs(node: n.Rule | n.Layer) -> list[str]:
    texts = (entry.text for entry in node.entries if isinstance(entry, n.RuleText))
    return [_text(inspect.cleandoc(unparse(text)[1:-1])) for text in texts]


def _rule(view: View, number: str) -> list[str]:
    nodes = [x.node for x in view.entries if isinstance(x.node, n.Rule) and x.name == number]
    title = next((node.title for node in nodes if node.title), "")
    paragraphs = [paragraph for node in nodes for paragraph in _paragraphs(node)]
    # The checked book fills in constants and has the clarifications, but lacks variants that are off.
    if view.program and view.program.book.version.files == view.version.files:
        for rule in view.program.book.rules:
            if rule.number == number and rule.title == title:
                with suppress(RulesError):
                    paragraphs = [_text(words) for words in prose(Code(view.program), rule)]
    return [f"**{_text(f'Rule {number} {title}'.strip())}**", *paragraphs]


def _layer(view: View, label: str) -> str:
    for entry in (*view.entries, *view.later):
        if entry.host == LAYERS and isinstance(entry.node, n.Layer) and label == f"{entry.sort} {entry.name}":
            about = ", ".join(filter(None, (entry.node.title, entry.node.date)))
            return _text(f"{label} ({about})" if about else label)
    return _text(label)


def _changes(view: View, entry: Entry) -> Iterator[str]:
    def touches(other: Entry) -> bool:
        if entry.host == RULES and other.sort != "thing" and (other.host or other.verb):
            own = (x for x in view.entries if x.rule == entry.name and not (x.host or x.verb))
            if (other.host or other.name) in (x.name for x in own):
                return True
        if (other.host, other.name) == (entry.host, entry.name):
            return bool(other.verb)
        return not entry.host and other.host == entry.name

    by_layer: dict[str, dict[str, None]] = {}
    for other in (*view.entries, *view.later) if entry.node else ():
        if other.layer and other.layer != entry.layer and touches(other):
            by_layer.setdefault(other.layer, {})[_written(other)] = None
    for label, lines in by_layer.items():
        shown = [*list(lines)[:_MOST_CHANGES], "..."] if len(lines) > _MOST_CHANGES else list(lines)
        yield f"Changed by {_layer(view, label)}:"
        yield _code("\n".join(shown))
