"""Tokens to nodes. This is the only module that knows Lark."""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from importlib import resources
from typing import Any, NamedTuple
from unicodedata import normalize

from attrs import frozen
from lark import Lark
from lark import __version__ as lark_version
from lark.parsers.lalr_analysis import Shift

from rulelang import limits
from rulelang.diagnostics import Diagnostic, RulesError, Source, Span
from rulelang.syntax import nodes as n
from rulelang.syntax.builder import Builder
from rulelang.syntax.cache import recall, remember
from rulelang.syntax.errors import unexpected
from rulelang.syntax.lexer import Lexer, Token

STARTS = ["file", "statements", "expression"]
CONTAINER = re.compile(r"\s*(rule|erratum|variant|rulebook)\s")
# After a word that could be either, these say that it is a name: `end(x)`, `dice[0]`, `step - 1`.
_AFTER_A_NAME = ("(", "[", "-", "+")


@frozen
class Parsed:
    """A file, without any declarations that had a syntax error."""

    start: Span
    entries: tuple[n.Node, ...]
    diagnostics: tuple[Diagnostic, ...] = ()
    # The words of what was left out, whose absence is then no news.
    lost: frozenset[str] = frozenset()


def grammar_text() -> str:
    return resources.files("rulelang").joinpath("grammar.lark").read_text(encoding="utf-8")


@cache
def _lark() -> Lark:
    builder: Any = Builder(parse_expression)
    grammar = grammar_text()
    key = f"{grammar} {STARTS} {list(vars(builder))} {lark_version} {sys.version_info[:2]}"
    if tables := recall(key):
        return Lark.load(io.BytesIO(tables))
    lark = Lark(grammar, parser="lalr", lexer="basic", start=STARTS, transformer=builder)
    lark.save(saved := io.BytesIO())
    remember(key, saved.getvalue())
    return lark


@cache
def _terminals() -> dict[str, str]:
    """The grammar's name for each keyword and sign."""
    return {terminal.pattern.value: terminal.name for terminal in _lark().terminals}


class _Reduction(NamedTuple):
    size: int
    name: str
    # None if the rule only passes its one part on, as most levels of an expression do.
    build: Callable[[list[Any]], Any] | None


class _Moves(dict[int, dict[str, "int | _Reduction"]]):
    """Lark's table in a form that is quicker to follow: a state to go to, or a rule to reduce by."""

    def __init__(self) -> None:
        self.setup = _lark().parse_interactive(start=STARTS[0]).parser_state.parse_conf
        self.reduction = cache(self._reduction)

    def __missing__(self, state: int) -> dict[str, int | _Reduction]:
        actions: Any = self.setup.states[state].items()
        self[state] = {name: to if action is Shift else self.reduction(to) for name, (action, to) in actions}
        return self[state]

    def _reduction(self, rule: Any) -> _Reduction:
        parts = rule.expansion
        is_bare = len(parts) == 1 and not parts[0].is_term and not parts[0].name.startswith("_")
        passes_on = is_bare and rule.options.expand1 and not (rule.alias or rule.options.empty_indices)
        return _Reduction(
            len(parts), str(rule.origin.name), None if passes_on else self.setup.callbacks[rule]
        )


_moves = cache(_Moves)


class _Run:
    def __init__(self, lexer: Lexer, start: str) -> None:
        self.lexer, self.table, self.terminals = lexer, _moves(), _terminals()
        ends = self.table.setup.parse_table
        self.states: list[Any] = [ends.start_states[start]]
        self.end = ends.end_states[start]

    def parse(self) -> Any:
        table, states, last = self.table, self.states, None
        values: list[Any] = []
        for token in self.classified():
            before, type = states[:], token.type
            while isinstance(move := table[states[-1]].get(type), tuple):
                size, name, build = move
                if build:
                    start = len(values) - size
                    values[start:] = [build(values[start:])]
                    states[start + 1 :] = [table[states[start]][name]]
                else:
                    states[-1] = table[states[-2]][name]
                if type == "$END" and states[-1] == self.end:
                    return values[-1]
            if move is None:
                raise unexpected(token, self.expected(before), self.lexer, last)
            states.append(move)
            values.append(token)
            if token.text and type != "NL":
                last = token
        raise AssertionError("the last token is always the end")

    def classified(self) -> Iterator[Token]:
        tokens = self.lexer.tokens()
        waiting = None
        while token := waiting or next(tokens, None):
            waiting = None
            keyword = self.terminals.get(token.text)
            if token.type in ("SIGN", "KEYWORD"):
                token.type = keyword or token.type
            elif keyword and token.type == "NAME":
                stack = self.states
                if (as_keyword := self.shifted(stack, keyword)) is not None:
                    if self.shifted(stack, "NAME") is not None:
                        waiting = next(tokens)
                    if not waiting or self.continues(as_keyword, waiting):
                        token.type = keyword
            yield token

    def continues(self, stack: list[Any], token: Token) -> bool:
        types = (token.type, self.terminals.get(token.text, ""))
        return token.text not in _AFTER_A_NAME and any(self.shifted(stack, t) is not None for t in types)

    def shifted(self, stack: list[Any], terminal: str) -> list[Any] | None:
        """The parser's states after such a token, or None if it does not fit. Nothing is built."""
        while isinstance(move := self.table[stack[-1]].get(terminal), tuple):
            stack = stack[: len(stack) - move.size]
            stack.append(self.table[stack[-1]][move.name])
        return None if move is None else [*stack, move]

    def expected(self, stack: list[Any]) -> list[str]:
        typed = {name: text for text, name in self.terminals.items()}
        names = [name for name in self.table[stack[-1]] if name.isupper()]
        return [typed.get(name, name) for name in names if self.shifted(stack, name) is not None]


def parse_expression(text: str, start: Span) -> n.Expr:
    """Raises RulesError."""
    expression: n.Expr = _Run(Lexer(normalize("NFC", text), start), "expression").parse()
    return expression


def parse_statements(source: Source) -> n.Body:
    """Raises RulesError."""
    lexer = Lexer(normalize("NFC", source.text), Span(source, 1, 1), has_semicolons=True)
    body: n.Body = _Run(lexer, "statements").parse()
    return body


class _Recorder(Lexer):
    seen: list[Token]

    def tokens(self) -> Iterator[Token]:
        self.seen = []
        for token in super().tokens():
            self.seen.append(token)
            yield token


def parse_tokens(source: Source) -> list[Token]:
    """A whole file's tokens, with keywords told from names. Raises RulesError at the first error."""
    lexer = _Recorder(source.text, Span(source, 1, 1))
    _Run(lexer, "file").parse()
    return lexer.seen


@lru_cache(maxsize=64)
def parse_file(name: str, text: str) -> Parsed:
    """Parse as much as can be. After each error, start again without the declaration that has it."""
    start = Span(Source(name, text), 1, 1)
    lines = text.split("\n")
    diagnostics: list[Diagnostic] = []
    lost: set[str] = set()
    while True:
        try:
            entries = _Run(Lexer("\n".join(lines), start), "file").parse()
            return Parsed(start, entries, tuple(diagnostics), frozenset(lost))
        except RulesError as failure:
            diagnostic = failure.diagnostics[0]
        assert diagnostic.span
        diagnostics.append(diagnostic)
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
