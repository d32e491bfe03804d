"""Text to tokens.

Only a few words are reserved, so `step`, `end` or `result` may be a keyword in one line and a name
in the next. No lexer can tell from the text alone, and listing every keyword as a possible name
would fill the grammar with conflicts. So this one leaves every unreserved word a NAME, and the
parser promotes it where a keyword fits.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction

from rulelang import limits
from rulelang.diagnostics import Diagnostic, RulesError, Source, Span, error
from rulelang.spelling import capital
from rulelang.values import Value

RESERVED = frozenset(
    {"if", "elif", "else", "for", "while", "in", "and", "or", "not", "true", "false", "none"}
    | {"match", "repeat", "return", "offer", "delete", "require", "expect", "answer"}
)

_TOKEN = re.compile(
    r"""[^\S\n]*(?:
      (?P<DIE>[0-9]*d[0-9]+(?!\w))
    | (?P<NAME>[^\W\d][\w\u0300-\u036f\u0900-\u0dff]*)
    | (?P<DATE>[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9]))
    | (?P<FRACTION>[0-9]+[.:][0-9]+)
    | (?P<INT>[0-9]+)
    | (?P<TEXT>\"\"\"(?s:.*?)\"\"\"(?!"))
    | (?P<STRING>"(?!"")(?:[^"\\\n]|\\.)*")
    | (?P<SIGN>->|\.\.|[-+*=!<>]=|[-+*/%=<>()\[\],.:?])
    | (?P<NL>(?:;[^\S\n]*)?(?:\#[^\n]*)?(?:\n|\Z)|;)
    )""",
    re.VERBOSE,
)
_BLANK_LINE = re.compile(r"[^\S\n]*(?:#[^\n]*)?(?:\n|\Z)")
_INDENTATION = re.compile(r"[^\S\n]*")
_ROW = re.compile(r"\|[^\n]*")
_RULE_NUMBER = re.compile(
    r"[^\S\n]*(\w+(?:\.\w+)*)(?=[^\S\n]*(?:[\"“„«‘']|:[^\S\n]*(?:#|\n|\Z)|as\s|with\s))"
)
_NEW_NUMBER = re.compile(r"[^\S\n]*(\w+(?:\.\w+)*)")
_KEYS = re.compile(r"(\[[^\]\n]*\])")
_WORD = r"\w\u0300-\u036f\u0900-\u0dff"
_ID = re.compile(rf"\w[{_WORD} /'’&+*.-]*(?<!\.\.)")
# An id that is no name may stand bare after `set` and `remove`, unless it has a full stop.
_DESIGNATION = rf"\w(?:[{_WORD} /'’&+*-]*[{_WORD}'’+*])?"
_DESIGNATED = {
    "set": re.compile(rf'[^\S\n]*("[^"\n]+"|{_DESIGNATION})(?=\.\w+[^\S\n]*=)'),
    "remove": re.compile(rf'[^\S\n]*("[^"\n]+"|{_DESIGNATION})(?=[^\S\n]*(?:#|\n|\Z))'),
}
_NOT_THINGS = ("map ", "rule ", "example ", "heading ", "roster ", "step ")
_CITING = frozenset({"rule", "clarify", "reword", "renumber", "set", "remove", "keep"})
# A line may break just after or just before one of these, if the rest is indented further.
_JOINERS = frozenset(
    {"=", "+=", "-=", "*=", "+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", ">=", ","}
    | {"and", "or", "in", "if", "else", "overrides", "where"}
)
_NEXT_LINE = re.compile(r"(?:[^\S\n]*(?:#[^\n]*)?\n)*+([^\S\n]*)(\w+|[-+*=!<>]=|\S)([^\n#]*)")
_CLOSER = {"(": ")", "[": "]"}
_DASHES = "‐‑‒–—―−﹘﹣－"
_PLAIN = dict.fromkeys("“”„«»‘’'", '"') | dict.fromkeys(_DASHES, "-")
_PLAIN |= {"×": "*", "÷": "/", "≤": "<=", "≥": ">=", "≠": "!=", "…": "..", "→": "->"}
_CONTROLS = {
    "\f": "form feed (a page break)",
    "\v": "vertical tab (a line break)",
    "\x1e": "non-breaking hyphen",
    "\x1f": "optional hyphen",
    "\x85": "next-line mark",
    "\u2028": "line separator",
    "\u2029": "paragraph separator",
}
_PLAIN |= {"&": "and", "|": "or", "!": "not"}


class Token:
    """`type` is a terminal of the grammar, or SIGN or KEYWORD until the parser has looked it up."""

    __slots__ = ("span", "text", "type", "value")

    def __init__(self, type: str, text: str, span: Span, value: Value = None) -> None:
        self.type = type
        self.text = text
        self.span = span
        self.value = text if value is None else value


def plain_cell(text: str) -> str:
    """A cell's text with every sort of dash and space made the plain one, and without what has no width."""
    if not text.isascii():
        text = re.sub("[\u00ad\u200b\u2060\ufeff]", "", re.sub(f"[{_DASHES}]", "-", text))
    return " ".join(text.split())


def is_id(text: str) -> bool:
    """Whether a roster may call a thing so: by a name, or by a designation such as 2/7, 3 Army or 12."""
    return bool(_ID.fullmatch(text)) and text not in RESERVED and not re.fullmatch("d[0-9]+", text)


def id_as_written(id: str) -> str:
    """For an amendment, where most designations need no quotes."""
    return id if re.fullmatch(_DESIGNATION, id) and not id.startswith(_NOT_THINGS) else f'"{id}"'


def unquote(text: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", text)


class Lexer:
    """Reads `text`, which starts at `start`: all of a file, or the inside of a text's braces."""

    def __init__(self, text: str, start: Span, has_semicolons: bool = False) -> None:
        """Semicolons stand for line ends in statements that are typed on a command line."""
        self.text, self.has_semicolons = text, has_semicolons
        self.source: Source = start.source
        self.position = 0
        self.line = start.line
        self.line_start = 1 - start.column
        self.indents = [0]
        self.indent_sign = self.margin = ""
        self.brackets: list[Token] = []
        # The tokens of the logical line so far.
        self.current: list[Token] = []

    def here(self, position: int) -> Span:
        return Span(self.source, self.line, position - self.line_start + 1)

    def span(self, start: int, end: int) -> Span:
        """Of a token that starts on the current line."""
        column, breaks = start - self.line_start + 1, self.text.count("\n", start, end)
        end_column = end - self.text.rindex("\n", start, end) if breaks else column + end - start
        return Span(self.source, self.line, column, self.line + breaks, end_column)

    def tokens(self) -> Iterator[Token]:
        while self.skip_blank_lines():
            self.current = []
            yield from self.indentation()
            if row := _ROW.match(self.text, self.position):
                yield Token("ROW", row[0], self.span(*row.span()))
                self.position = row.end()
            yield from self.logical_line()
        for _ in self.indents[1:]:
            yield Token("_DEDENT", "", self.here(self.position))
        yield Token("$END", "", self.here(self.position))

    def skip_blank_lines(self) -> bool:
        while self.position < len(self.text) and (blank := _BLANK_LINE.match(self.text, self.position)):
            self.advance(blank.end())
        return self.position < len(self.text)

    def advance(self, end: int) -> None:
        if breaks := self.text.count("\n", self.position, end):
            self.line += breaks
            self.line_start = self.text.rindex("\n", self.position, end) + 1
        self.position = end

    def indentation(self) -> Iterator[Token]:
        found = _INDENTATION.match(self.text, self.position)
        assert found
        self.position, self.margin = found.end(), found[0]
        span, width = self.here(self.position), len(found[0])
        for sign in found[0]:
            sign = "tabs" if sign == "\t" else "spaces"
            self.indent_sign = self.indent_sign or sign
            if sign != self.indent_sign:
                hint = f"The file began with {self.indent_sign}: use those throughout."
                raise error("syntax", "This file is indented with both tabs and spaces.", span, hint)
        if width > self.indents[-1]:
            self.indents.append(width)
            if len(self.indents) > limits.BLOCK_NESTING:
                raise _too_deep("Blocks", limits.BLOCK_NESTING, span)
            yield Token("_INDENT", "", span)
        if width not in self.indents:
            hint = "Start it in the same column as the other lines of its block."
            raise error("syntax", "This line's indentation matches no block above it.", span, hint)
        while width < self.indents[-1]:
            self.indents.pop()
            yield Token("_DEDENT", "", span)

    def logical_line(self) -> Iterator[Token]:
        while True:
            is_special = self.current and self.current[0].text in _CITING
            token = (is_special and self.by_context()) or self.next_token()
            if token.type == "NL":
                if token.text.startswith(";") and not self.has_semicolons:
                    hint = "Give each statement a line of its own, and put commas between values."
                    raise error("syntax", "`;` (semicolon) cannot be used here.", token.span, hint)
                if self.brackets and self.position >= len(self.text):
                    raise self.unclosed()
                if self.brackets or (token.text != ";" and self.goes_on()):
                    continue
            if token.type == "SIGN" and token.text in "()[]":
                self.match_brackets(token)
            self.current.append(token)
            yield token
            if token.text == ";" and self.position < len(self.text):
                self.current = []
            elif token.type == "NL":
                return

    def goes_on(self) -> bool:
        """Whether the next line is more of this one, though no bracket is open."""
        words = [token.text for token in self.current[-3:]]
        last = words[-1] if words else ":"
        if words[::2] == ["invariant", ":"]:  # That colon opens no block.
            last = "="
        below = last != ":" and _NEXT_LINE.match(self.text, self.position)
        if not below or below[1] == self.margin or not below[1].startswith(self.margin):
            return False
        # An `if` that opens a block is a statement, and the line above has lost its colon.
        opens_a_block = (
            below[2] == "if" and below[3].rstrip().endswith(":") and self.current[0].text != "trigger"
        )
        return last in _JOINERS or (below[2] in _JOINERS and not opens_a_block)

    def by_context(self) -> Token | None:
        """Rule numbers, designations and a table's printed keys, which follow no rules but the printer's."""
        line = self.current
        opening = line[0].text
        if len(line) == 1 and opening in _DESIGNATED:
            return self.designation(_DESIGNATED[opening])
        if len(line) == 1 and opening in ("rule", "clarify", "reword", "renumber"):
            type, pattern = "RULE_NUMBER", _RULE_NUMBER
        elif _takes_a_later_number([token.text for token in line]):
            type, pattern = "RULE_NUMBER", _NEW_NUMBER
        elif opening in ("set", "remove") and _takes_keys(line[1:]):
            type, pattern = "KEYS", _KEYS
        else:
            return None
        found = pattern.match(self.text, self.position)
        if not found:
            return None
        self.position = found.end()
        keys = re.findall(r'\s*(?:"([^"]*)"|([^,]+))', found[1][1:-1]) if type == "KEYS" else []
        value = tuple(plain_cell(quoted or bare) for quoted, bare in keys) if type == "KEYS" else None
        return Token(type, found[1], self.span(*found.span(1)), value)

    def designation(self, pattern: re.Pattern[str]) -> Token | None:
        found = pattern.match(self.text, self.position)
        if not found or found[1].isidentifier() or found[1].startswith(_NOT_THINGS):
            return None
        self.position = found.end()
        return Token("NAME", found[1], self.span(*found.span(1)), plain_cell(found[1].strip('"')))

    def next_token(self) -> Token:
        found = _TOKEN.match(self.text, self.position)
        if not found:
            raise self.stray_character()
        type = found.lastgroup
        assert type
        text, end = found[type], found.end()
        token = Token(type, text, self.span(end - len(text), end))
        if type in ("NL", "TEXT"):
            self.advance(end)
        self.position = end
        if type == "NAME":
            if text in RESERVED:
                token.type = "KEYWORD"
        elif type in ("INT", "FRACTION"):
            token.value = _number(token)
        elif type == "STRING":
            token.value = unquote(text[1:-1])
        return token

    def match_brackets(self, token: Token) -> None:
        if token.text in _CLOSER:
            self.brackets.append(token)
            if len(self.brackets) > limits.NESTING:
                raise _too_deep("Brackets", limits.NESTING, token.span)
        elif token.text in ")]":
            if not self.brackets:
                hint = "Remove it, or add the bracket that opens it."
                raise error("syntax", f"This `{token.text}` closes nothing.", token.span, hint)
            if _CLOSER[self.brackets[-1].text] != token.text:
                raise self.unclosed()
            self.brackets.pop()

    def unclosed(self) -> RulesError:
        bracket = self.brackets[-1]
        hint = f"Add `{_CLOSER[bracket.text]}` where it should end."
        return error("syntax", f"This `{bracket.text}` is never closed.", bracket.span, hint)

    def stray_character(self) -> RulesError:
        rest = self.text[self.position :].lstrip()
        span, sign = self.here(len(self.text) - len(rest)), rest[0]
        if sign == '"':
            quotes = '"""' if rest.startswith('"""') else '"'
            curly = re.search("[“”„«»]", rest.partition("\n")[0] if quotes == '"' else "")
            if curly or (curly := re.search('(?<=")[“”]|[“”](?=["“”])', rest)):
                message = f"This text is never closed: {character_name(curly[0])} does not close it."
                return error("syntax", message, span, f"Type {quotes} where it should end.")
            return error("syntax", "This text is never closed.", span, f"Add {quotes} where it should end.")
        hint = f"Type {_PLAIN[sign]} instead." if sign in _PLAIN else "Remove it, or put it inside quotes."
        return error("syntax", f"{capital(character_name(sign))} cannot be used here.", span, hint)


def character_name(sign: str) -> str:
    name = _CONTROLS.get(sign) or unicodedata.name(sign, f"character U+{ord(sign):04X}").lower()
    return f"`{sign}` ({name})" if sign.isprintable() else f"an invisible {name}"


def with_pasted_break(diagnostic: Diagnostic) -> Diagnostic:
    """A word processor's break passes for a space, so an error on its line is most likely about that."""
    span = diagnostic.span
    if not span or not (found := re.search(f"[{''.join(_CONTROLS)}]", span.source.line(span.line))):
        return diagnostic
    message = f"{capital(character_name(found[0]))} is on this line, perhaps pasted from Word."
    place = Span(span.source, span.line, found.start() + 1)
    return Diagnostic("syntax", message, place, "Delete it. To start a new line, press Enter.")


def _is_path(tokens: list[Token]) -> bool:
    return (len(tokens) == 1 or (len(tokens) == 3 and tokens[1].text == ".")) and tokens[-1].type == "NAME"


def _takes_a_later_number(words: list[str]) -> bool:
    if words[:2] == ["keep", "words"]:
        return words[-1] in ("words", ",")
    return words == ["remove", "rule"] or (len(words) == 3 and words[::2] == ["renumber", "as"])


def _takes_keys(tokens: list[Token]) -> bool:
    """Whether the words after `set` end with a table: `crt`, `heading crt` or `crt[7] = crt`."""
    if _is_path(tokens) or (_is_path(tokens[1:]) and tokens[0].text == "heading"):
        return True
    keys = next((index for index, token in enumerate(tokens) if token.type == "KEYS"), len(tokens))
    model = tokens[keys + 2 :]
    return _is_path(model) and model[0].text == tokens[0].text


def _number(token: Token) -> int | Fraction:
    if len(token.text) > limits.NUMBER_BITS // 4:
        raise error("limit", "This number is too long.", token.span, "Use fewer than a thousand digits.")
    if token.type == "INT":
        return int(token.text)
    try:
        return Fraction(token.text.replace(":", "/"))
    except ZeroDivisionError:
        hint = "The second number of a ratio must be above 0."
        raise error("syntax", f"`{token.text}` divides by zero.", token.span, hint) from None


def _too_deep(what: str, limit: int, span: Span) -> RulesError:
    hint = "Move some of this into a `def` or a `procedure`."
    return error("limit", f"{what} are nested more than {limit} deep.", span, hint)
