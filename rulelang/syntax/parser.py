"""Tokens to nodes. This is the only module that knows Lark."""

from __future__ import annotations

import copy
import io
from collections.abc import Iterator
from functools import cache
from importlib import resources
from typing import Any
from unicodedata import normalize

import lark
from lark import Lark, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from rulelang.cache import recall, remember
from rulelang.diagnostics import Source, Span
from rulelang.syntax import nodes as n
from rulelang.syntax.builder import Builder, Progress, reading
from rulelang.syntax.errors import unexpected
from rulelang.syntax.lexer import Lexer, Token

STARTS = ["file", "statements", "expression"]
# After a word that could be either, these say that it is a name: `end(x)`, `dice[0]`, `step - 1`.
_AFTER_A_NAME = ("(", "[", "-", "+")


def grammar_text() -> str:
    return resources.files("rulelang").joinpath("grammar.lark").read_text(encoding="utf-8")


@cache
def _lark() -> Lark:
    """Building its tables takes most of a second."""
    if tables := recall("parser"):
        return Lark.load(io.BytesIO(tables))
    builder: Any = Builder(parse_expression)
    parser = Lark(grammar_text(), parser="lalr", lexer="basic", start=STARTS, transformer=builder)
    parser.save(saved := io.BytesIO())
    remember("parser", saved.getvalue)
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


def parse_entries(text: str, start: Span) -> tuple[n.Node, ...]:
    """Of a whole file. Raises RulesError."""
    entries: tuple[n.Node, ...] = _Run(Lexer(text, start), "file").parse()
    return entries
