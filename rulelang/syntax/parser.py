"""Tokens to nodes. This is the only module that knows Lark."""

from __future__ import annotations

import copy
import io
import re
import sys
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import resources
from typing import Any
from unicodedata import normalize

import lark
from attrs import frozen
from lark import Lark, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from rulelang import limits
from rulelang.diagnostics import Diagnostic, RulesError, Source, Span
from rulelang.syntax import nodes as n
from rulelang.syntax.builder import Builder, Progress, reading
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
    key = f"{grammar} {STARTS} {list(vars(builder))} {lark.__version__} {sys.version_info[:2]}"
    if tables := recall(key):
        return Lark.load(io.BytesIO(tables))
    parser = Lark(grammar, parser="lalr", lexer="basic", start=STARTS, transformer=builder)
    parser.save(saved := io.BytesIO())
    remember(key, saved.getvalue())
    return parser


@cache
def _terminals() -> dict[str, str]:
    """The grammar's name for each keyword and sign."""
    return {terminal.pattern.value: terminal.name for terminal in _lark().terminals}


class _Run:
    """Feeds Lark the tokens of one text, and tells keywords from names as it goes."""

    def __init__(self, lexer: Lexer, start: str) -> None:
        self.lexer, self.start, self.terminals = lexer, start, _terminals()
        self.parser = _lark().parse_interactive(start=start)
        self.fed: list[str] = []

    def parse(self) -> Any:
        progress = Progress()
        with reading(progress):
            for token in self.classified():
                try:
                    value = self.parser.feed_token(token)  # type: ignore[arg-type]
                except UnexpectedToken:
                    raise unexpected(token, self.expected(), self.lexer, progress.last) from None
                self.fed.append(token.type)
                if token.text and token.type != "NL":
                    progress.last = token
        return value

    def classified(self) -> Iterator[Token]:
        tokens = self.lexer.tokens()
        waiting = None
        while token := waiting or next(tokens, None):
            waiting = None
            keyword = self.terminals.get(token.text)
            if token.type in ("SIGN", "KEYWORD"):
                token.type = keyword or token.type
            elif keyword and token.type == "NAME" and (as_keyword := _after(self.parser, keyword)):
                if _after(self.parser, "NAME"):
                    waiting = next(tokens)
                if not waiting or self.continues(as_keyword, waiting):
                    token.type = keyword
            yield token

    def continues(self, parser: InteractiveParser, token: Token) -> bool:
        types = (token.type, self.terminals.get(token.text, ""))
        return token.text not in _AFTER_A_NAME and any(_after(parser, type) for type in types)

    def expected(self) -> list[str]:
        """In place of a token that did not fit. Trying that has moved the parser on, so start again."""
        parser = _after(_lark().parse_interactive(start=self.start), *self.fed)
        assert parser
        typed = {name: text for text, name in self.terminals.items()}
        return [typed.get(name, name) for name in sorted(parser.accepts())]


def _after(parser: InteractiveParser, *terminals: str) -> InteractiveParser | None:
    """A copy that has been given such tokens, or None if they do not fit. The copy builds no nodes."""
    if terminals and terminals[0] not in parser.choices():
        return None
    trial: InteractiveParser = parser.copy(deepcopy_values=False)
    state = trial.parser_state
    if state.parse_conf.callbacks:
        state.parse_conf = copy.copy(state.parse_conf)
        state.parse_conf.callbacks = {}
    try:
        for terminal in terminals:
            trial.feed_token(lark.Token(terminal, ""))
    except UnexpectedToken:
        return None
    return trial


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
