"""The tree of a whole file. One that has been parsed before needs no parser, which is slow to load."""

from __future__ import annotations

import re
from functools import lru_cache

from attrs import frozen

from rulelang import limits
from rulelang.cache import remembered
from rulelang.diagnostics import Diagnostic, RulesError, Source, Span
from rulelang.syntax import nodes as n
from rulelang.syntax.lexer import with_pasted_break

CONTAINER = re.compile(r"\s*(rule|erratum|variant|rulebook)\s")


@frozen
class Parsed:
    """A file, without any declarations that had a syntax error."""

    start: Span
    entries: tuple[n.Node, ...]
    diagnostics: tuple[Diagnostic, ...] = ()
    # The words of what was left out, whose absence is then no news.
    lost: frozenset[str] = frozenset()


@lru_cache(maxsize=64)
def parse_file(name: str, text: str) -> Parsed:
    return remembered(("tree", name, text), lambda: _parse_all_that_can_be(name, text))


def links_in(name: str, text: str) -> list[n.Include]:
    """Each `include`, `amends` and `use`. They are kept apart, since a cached program needs no trees."""

    def find() -> list[n.Include]:
        entries = parse_file(name, text).entries
        lines = (x for e in entries for x in (e.entries if isinstance(e, n.Header | n.Layer) else (e,)))
        return [line for line in lines if isinstance(line, n.Include)]

    return remembered(("links", name, text), find)


def _parse_all_that_can_be(name: str, text: str) -> Parsed:
    """After each error, start again without the declaration that has it."""
    from rulelang.syntax.parser import parse_entries

    start = Span(Source(name, text), 1, 1)
    lines = text.split("\n")
    diagnostics: list[Diagnostic] = []
    lost: set[str] = set()
    while True:
        try:
            entries = parse_entries("\n".join(lines), start)
            return Parsed(start, entries, tuple(diagnostics), frozenset(lost))
        except RulesError as failure:
            diagnostic = failure.diagnostics[0]
        assert diagnostic.span
        diagnostics.append(with_pasted_break(diagnostic))
        faulty = _declaration_at(lines, diagnostic.span.line - 1)
        if not faulty or len(diagnostics) == limits.SYNTAX_ERRORS:
            return Parsed(start, (), tuple(diagnostics), frozenset(re.findall(r"\w+", text)))
        for number in faulty:
            lost.update(re.findall(r"\w+", lines[number]))
            lines[number] = ""


def _declaration_at(lines: list[str], number: int) -> list[int]:
    """The lines of the declaration that holds this one, going by indentation alone."""
    code = [i for i, line in enumerate(lines) if line.strip() and not line.lstrip().startswith("#")]
    if number not in code:
        return []

    def indent(position: int) -> int:
        line = lines[code[position]]
        # A closing bracket on a line of its own belongs with the lines above.
        return len(line) - len(line.lstrip()) + (line.lstrip()[0] in ")]")

    first = last = code.index(number)
    for position in reversed(range(first)):
        if indent(position) < indent(first):
            if CONTAINER.match(lines[code[position]]):
                break
            first = position
    depth, quotes = indent(first), lines[code[first]].count('"""')
    last = first
    while last + 1 < len(code) and (indent(last + 1) > depth or quotes % 2 or code[last] < number):
        last += 1
        quotes += lines[code[last]].count('"""')
    while first and re.match(r"\s*(standin|ruling)\s", lines[code[first - 1]]):
        first -= 1
    return code[first : last + 1]
