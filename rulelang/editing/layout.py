"""The formatter.

It works on the parser's tokens and not on the tree, so comments, brackets and the spelling of numbers
cannot be lost. Every line stays a line: where a long one breaks is the editor's choice. The result is
parsed again, and refused unless it says what the original said.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence
from itertools import groupby

from attrs import Factory, define

from rulelang.diagnostics import Source, Span, error
from rulelang.editing.grids import aligned
from rulelang.editing.spacing import is_spaced
from rulelang.spelling import width
from rulelang.syntax.builder import RULER, split_row
from rulelang.syntax.lexer import Token
from rulelang.syntax.parser import parse_tokens

_STEP = 2


@define
class _Statement:
    """A logical line, which may be broken over several."""

    # How far each block round it was indented, outermost first and its own last.
    blocks: tuple[int, ...]
    tokens: list[Token] = Factory(list)

    @property
    def indent(self) -> int:
        return _STEP * (len(self.blocks) - 1)


@define
class _Line:
    indent: int = 0
    code: str = ""
    comment: str = ""


def formatted(name: str, text: str) -> str:
    """Raises RulesError if the text has a syntax error."""
    source = Source(name, text)
    tokens = parse_tokens(source)
    result = "".join(f"{line}\n" for line in _written(_Layout(text).lines(_statements(tokens))))
    if result != text and _meaning(parse_tokens(Source(name, result))) != _meaning(tokens):
        hint = "This is a fault in rulelang. The file has been left as it was."
        raise error("format", "Formatting would change what this file says.", Span(source, 1, 1), hint)
    return result


def _meaning(tokens: Sequence[Token]) -> list[object]:
    def said(token: Token) -> object:
        if token.type == "ROW":
            return RULER.fullmatch(token.text) is None and [cell.strip() for cell in split_row(token.text)[0]]
        return inspect.cleandoc(token.text) if token.type == "TEXT" else token.type != "NL" and token.text

    return [(token.type, said(token)) for token in tokens]


def _statements(tokens: Sequence[Token]) -> list[_Statement]:
    blocks, statements = [0], []
    current = None
    for token in tokens:
        if token.type == "_INDENT":
            blocks.append(token.span.column - 1)
        elif token.type == "_DEDENT":
            blocks.pop()
        elif token.type == "NL":
            current = None
        elif token.text:
            if current is None:
                statements.append(current := _Statement(tuple(blocks)))
            current.tokens.append(token)
    return statements


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _comment(rest: str) -> str:
    """Of what follows a line's last token."""
    return "".join(rest.partition("#")[1:]).rstrip()


def _end(token: Token) -> tuple[int, int]:
    """The line that it ends on, and the position after it there."""
    *above, last = token.text.split("\n")
    return token.span.line + len(above), len(last) + (0 if above else token.span.column - 1)


class _Layout:
    def __init__(self, text: str) -> None:
        self.old = ["", *text.split("\n")]
        # The first line that has not been laid out yet.
        self.next = 1

    def lines(self, statements: Sequence[_Statement]) -> Iterator[_Line]:
        rows = _rows(statements)
        above = outside = _Statement((0,))
        for statement in statements:
            number = statement.tokens[0].span.line
            yield from self.remarks(number, above, statement)
            if number in rows:
                yield _Line(statement.indent, *rows[number])
                self.next = number + 1
            else:
                yield from self.code(statement)
            above = statement
        yield from self.remarks(len(self.old), above, outside)

    def remarks(self, until: int, above: _Statement, below: _Statement) -> Iterator[_Line]:
        """A comment goes with the line below, unless it lines up with a block that ends here."""
        for old in self.old[self.next : until]:
            depth = len(_margin(old))
            closes = depth != below.blocks[-1] and depth in above.blocks
            yield _Line(_STEP * above.blocks.index(depth) if closes else below.indent, "", _comment(old))

    def code(self, statement: _Statement) -> Iterator[_Line]:
        tokens = statement.tokens
        margin = _margin(self.old[tokens[0].span.line])

        def continued(old: str) -> int:
            further = len(_margin(old).expandtabs(_STEP)) - len(margin.expandtabs(_STEP))
            return statement.indent + (further if further >= 0 else _STEP)

        line = _Line(statement.indent)
        number, position = tokens[0].span.line, 0
        for index, token in enumerate(tokens):
            if token.span.line > number:
                line.comment = _comment(self.old[number][position:])
                yield line
                for old in self.old[number + 1 : token.span.line]:
                    yield _Line(continued(old), "", _comment(old))
                line = _Line(continued(self.old[token.span.line]))
            elif index and is_spaced(tokens, index):
                line.code += " "
            line.code += _moved(token.text, margin, " " * statement.indent)
            number, position = _end(token)
        line.comment = _comment(self.old[number][position:])
        yield line
        self.next = number + 1


def _moved(text: str, old: str, new: str) -> str:
    """The later lines of a text move with its first, if all of them can."""
    first, *rest = text.split("\n")
    if old == new or not all(line.startswith(old) for line in rest if line):
        return text
    moved = "\n".join([first, *(line and new + line.removeprefix(old) for line in rest)])
    return moved if inspect.cleandoc(moved) == inspect.cleandoc(text) else text


def _rows(statements: Sequence[_Statement]) -> dict[int, tuple[str, str]]:
    """The rows of all grids, with their comments, by line number."""
    rows: dict[int, tuple[str, str]] = {}
    is_map = False
    for is_grid, run in groupby(statements, lambda statement: statement.tokens[0].type == "ROW"):
        if is_grid:
            tokens = [statement.tokens[0] for statement in run]
            lines = aligned([token.text for token in tokens], is_map)
            rows.update(zip((token.span.line for token in tokens), lines, strict=True))
        else:
            *_, heading = run
            is_map = any(token.text == "map" and token.type != "NAME" for token in heading.tokens)
    return rows


def _written(lines: Iterator[_Line]) -> list[str]:
    """Blank lines come singly, and comments at the ends of neighbouring lines start in one column."""
    result: list[str] = []
    for (has_code, has_comment), group in groupby(lines, lambda line: (bool(line.code), bool(line.comment))):
        run = [(" " * line.indent + line.code, line.comment) for line in group]
        if has_code and has_comment:
            ends = [width(code.rpartition("\n")[2]) for code, _ in run]
            column = max(ends) + 2
            result += [
                code + " " * (column - end) + note for (code, note), end in zip(run, ends, strict=True)
            ]
        elif has_code or has_comment:
            result += [code + note for code, note in run]
        elif result:
            result.append("")
    return result if result[-1:] != [""] else result[:-1]
