"""A rule for its editor: its mechanics, and a search of all the rules' words."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

from rulelang.amend import Book
from rulelang.analysis.mechanics import excerpts_of, names_in, source_of
from rulelang.citations import Rule
from rulelang.interpreter import Code
from rulelang.report.passages import sentences_of
from rulelang.report.reference import prose
from rulelang.report.text import columns
from rulelang.spelling import spaced
from rulelang.syntax import nodes as n
from rulelang.syntax.lexer import plain_cell
from rulelang.syntax.unparse import on_one_line

# Of a roster or a map. A chart is shown whole.
_MOST_ROWS = 8
_WIDTH = 100
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


class Match(NamedTuple):
    number: str
    title: str
    # The sentence, or the words of a clause, that has most of what was looked for.
    text: str


def mechanics_text(book: Book, rule: Rule) -> Iterator[str]:
    place = None
    for node, layer, number in excerpts_of(book, rule):
        if place != (here := (node.span.source.name, layer, number)):
            place, remarks = here, ", ".join(filter(None, [layer, number and f"rule {number}"]))
            yield from ("", f"In {node.span.source.name}{f' ({remarks})' if remarks else ''}:")
        lines = [f"{line:>5}  {text}".rstrip() for line, text in enumerate(source_of(node), node.span.line)]
        is_long = isinstance(getattr(node, "more", node), n.Roster | n.Map) and len(lines) > _MOST_ROWS + 1
        yield from (
            [*lines[:_MOST_ROWS], f"{'':7}... {len(lines) - _MOST_ROWS} more rows"] if is_long else lines
        )
    if names := names_in(book, rule):
        yield from ("", "An erratum can name:")
        yield from columns([[name, sort, str(node.span)] for name, sort, node in names], "  ")


def mechanics_json(book: Book, rule: Rule) -> list[dict[str, Any]]:
    return [
        {"name": name, "sort": sort, "file": node.span.source.name, "line": node.span.line}
        for name, sort, node in names_in(book, rule)
    ]


def find_rules(code: Code, wanted: str) -> list[Match]:
    """Those that have all these words, whole or in part. Any that have them side by side come first."""
    words = _plain(spaced(wanted)).split()
    found = []
    for number, title, texts, is_lent in _searchable(code):
        whole = _plain(" ".join([number, title, *texts]))
        if words and all(word in whole for word in words):
            ranks = {
                x: (" ".join(words) in _plain(x), sum(word in _plain(x) for word in words)) for x in texts
            }
            best = max(texts, key=ranks.__getitem__, default="")
            found.append(((" ".join(words) not in whole, is_lent), Match(number, title, best)))
    return [match for _, match in sorted(found, key=lambda pair: pair[0])]


def _plain(text: str) -> str:
    """A word processor's quotes and dashes are as a keyboard's."""
    return plain_cell(text).casefold().translate(_STRAIGHT_QUOTES)


def _searchable(code: Code) -> Iterator[tuple[str, str, list[str], bool]]:
    """Each rule's number, title and sentences, and whether it is a library's."""
    program = code.program
    for rule in program.book.rules:
        texts = [sentence for text in prose(code, rule) for sentence in sentences_of(text)]
        texts += [mark.why for mark in program.marks if mark.rule is rule]
        for name, _, node in names_in(program.book, rule):
            texts += filter(None, [getattr(node, "words", None), program.words[name].name, spaced(name)])
        yield rule.number, rule.title, texts, program.book.is_in_library(rule.span)
    for variant, off in program.book.rules_off():
        written = (on_one_line([x.text]) for x in off.entries if isinstance(x, n.RuleText))
        texts = [sentence for text in written for sentence in sentences_of(text)]
        yield off.number, f"{off.title} (with +{variant})", texts, False


def matches_text(matches: list[Match], wanted: str) -> Iterator[str]:
    for number, title, text in matches:
        yield f"{number}  {title}"
        yield from textwrap.wrap(text, _WIDTH, initial_indent="    ", subsequent_indent="    ")
    yield from () if matches else [f'No rule has all the words "{wanted}". Try fewer, or parts of words.']
