"""One-token edits of a rulebook, drawn evenly from its rules, with the path that a diff should give."""

from __future__ import annotations

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve, frozen

from rulelang.amend import Version
from rulelang.analysis.versions import build
from rulelang.diagnostics import Span
from rulelang.program import Program
from rulelang.syntax import nodes as n
from rulelang.syntax.files import parse_file

_COMPARISONS = {"==": "!=", "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">"}
# These files hold only what the tactics and the examples use.
_NOT_RULES = ("tactics.rules", "example_pieces.rules")
_SIGNS = {"+": "-", "-": "+", "+=": "-=", "-=": "+="}


@frozen
class Edit:
    sort: str
    rule: str
    variant: str | None
    # Where the diff should put it: a declaration, then any clause, field or step; or a cell.
    path: str
    span: Span
    old: str
    new: str

    def applied_to(self, version: Version) -> Version:
        name, text = self.span.source.name, self.span.source.text
        start = _offset(self.span)
        assert text.startswith(self.old, start), self
        edited = text[:start] + self.new + text[start + len(self.old) :]
        return evolve(self.base(version), files={**version.files, name: edited})

    def base(self, version: Version) -> Version:
        return evolve(version, variants=(self.variant,) if self.variant else ())

    def __str__(self) -> str:
        old = " ".join(self.old.split())[:60]
        return f"{self.rule} {self.path} ({self.span}): {old} -> {self.new or 'nothing'}"


Site = tuple[str, str, Span, str, list[str]]


def _offset(span: Span) -> int:
    return sum(len(line) + 1 for line in span.source.text.split("\n")[: span.line - 1]) + span.column - 1


def _operator_before(operand: n.Expr, sign: str) -> Span:
    """Operators have no place of their own in the tree, so look back from the next operand."""
    first = min((node.span for node in n.walk(operand)), key=lambda span: (span.line, span.column))
    text = first.source.text[: _offset(first)]
    at = text.rindex(sign)
    return Span(first.source, text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at))


def _whole_line(node: n.Node) -> tuple[Span, str]:
    """A clause's lines, with any marks above it."""
    source, first = node.span.source, node.span.line
    lines = source.text.split("\n")
    last = max(part.span.line for part in n.walk(node))
    while (text := "\n".join(lines[first - 1 : last])).count("(") > text.count(")"):
        last += 1
    while re.match(r"\s*(ruling|standin) ", lines[first - 2]):
        first -= 1
    return Span(source, first, 1), "\n".join(lines[first - 1 : last])


def _sites(node: n.Node, path: str, host: str) -> Iterator[Site]:
    match node:
        case n.Example() | n.Tactic() | n.Template():
            return
        case n.Step(name):
            path = f"{host}.{name}"
        case n.Field(name):
            path = f"{host}.{name}"
        case n.Modifier(names, operator) | n.Clause(operator, names):
            path = ".".join(names if len(names) > 1 else (host, *names))
            yield "dropped clause", path, *_whole_line(node), [""]
            if isinstance(node, n.Modifier) and operator in "+-":
                yield "sign", path, _operator_before(node.amount, operator), operator, [_SIGNS[operator]]
        case n.Require():
            path = f"{host}.require"
            yield "dropped clause", path, *_whole_line(node), [""]
        case n.Literal(int() as value, text) if not isinstance(value, bool):
            yield "number", path, node.span, text, [str(x) for x in (value + 1, value - 1) if x >= 0]
        case n.Comparison(operands, signs) | n.Arithmetic(operands, signs):
            for sign, operand in zip(signs, operands[1:], strict=True):
                if new := (_COMPARISONS | _SIGNS).get(sign):
                    sort = "sign" if sign in _SIGNS else "comparison"
                    yield sort, path, _operator_before(operand, sign), sign, [new]
        case n.Assign(_, sign, value) if sign in _SIGNS:
            yield "sign", path, _operator_before(value, sign), sign, [_SIGNS[sign]]
        case n.Table(name, rows=rows) | n.Roster(name, rows):
            yield from _cells(node, name, rows)
    for child in n.children(node):
        if not isinstance(child, n.Row):
            yield from _sites(child, path, host)


def _cells(grid: n.Node, name: str, rows: tuple[n.Row, ...]) -> Iterator[Site]:
    """A cell becomes the text of another in its column, or in a table, of any other."""
    heading, *body = rows
    for row in body:
        for index, cell in list(enumerate(row.cells))[1:]:
            key, column = row.cells[0].text, heading.cells[index].text
            is_grid = isinstance(grid, n.Table) and len(grid.axes) == 2
            others = [
                x.text for other in body for x in (other.cells[1:] if is_grid else [other.cells[index]])
            ]
            choices = sorted({text.rstrip("?") for text in others} - {cell.text.rstrip("?"), ""})
            path = (
                f"{key}.{column}"
                if isinstance(grid, n.Roster)
                else f"{name}[{key}{f', {column}' if is_grid else ''}]"
            )
            if cell.text and choices and "," not in cell.text:
                yield (
                    "cell",
                    path,
                    cell.span,
                    cell.text,
                    [text for text in choices if "," not in text] or choices,
                )


def _declared(entry: n.Node) -> Iterator[Site]:
    while isinstance(entry, n.Extend | n.Replace):
        entry = entry.more if isinstance(entry, n.Extend) else entry.new
    name = getattr(entry, "name", None) or getattr(entry, "path", ("",))[0]
    yield from _sites(entry, ".".join(entry.path) if isinstance(entry, n.Set) else name, name)


def own_files(version: Version) -> dict[str, str]:
    """Those that are not a library's."""
    return {name: text for name, text in version.files.items() if Path(name).parent.name != "libraries"}


def sites_by_rule(version: Version) -> dict[str, list[tuple[str | None, Site]]]:
    found: dict[str, list[tuple[str | None, Site]]] = defaultdict(list)
    for name, text in own_files(version).items():
        if name.endswith(_NOT_RULES):
            continue
        for entry in parse_file(name, text).entries:
            variant = entry.name if isinstance(entry, n.Layer) and entry.sort == "variant" else None
            for rule in entry.entries if isinstance(entry, n.Layer) else [entry]:
                for declaration in rule.entries if isinstance(rule, n.Rule) else ():
                    assert isinstance(rule, n.Rule)
                    found[rule.number] += [(variant, site) for site in _declared(declaration)]
    return {number: sites for number, sites in found.items() if sites}


def draw_edit(version: Version, seed: int) -> tuple[Edit, Program]:
    """A rule is drawn, then a token of it. An edit after which the book does not load is drawn again."""
    rules = sites_by_rule(version)
    chance = random.Random(seed)
    while True:
        rule = chance.choice(sorted(rules))
        variant, (sort, path, span, old, choices) = chance.choice(rules[rule])
        edit = Edit(sort, rule, variant, path, span, old, chance.choice(choices))
        if (program := build(edit.applied_to(version))).loads:
            return edit, program
