"""Says what is wrong with a line in an editor's words, never the parser's."""

from __future__ import annotations

from collections.abc import Collection
from itertools import pairwise

from rulelang.diagnostics import RulesError, error, listing, suggest
from rulelang.syntax.lexer import Lexer, Token

_DESCRIPTIONS = {
    "NAME": "a name",
    "INT": "a number",
    "FRACTION": "a number",
    "DIE": "dice such as d6",
    "STRING": "words in quotes",
    "TEXT": "text in triple quotes",
    "ROW": "a row that starts with |",
    "KEYS": "a cell's keys in square brackets",
    "RULE_NUMBER": "a rule number",
    "DATE": "a date",
    "NL": "the end of the line",
    "_INDENT": "an indented block",
    "_DEDENT": "the end of the block",
    "$END": "the end of the file",
}

_FORMS = {
    "rulebook": 'rulebook "Title":',
    "rule": 'rule 7.5 "Title":',
    "erratum": 'erratum name "Title" 2026-03-31:',
    "variant": 'variant name "Title":',
    "standin": 'standin "why it is invented"',
    "ruling": 'ruling name "why it is read so"',
    "const": "const last_turn = 6",
    "var": "var turn: Int = 0",
    "let": "let total = 3",
    "enum": "enum Terrain: open, woods",
    "result": 'result Loss:, then each case on a line of its own, as in no_effect = "NE"',
    "def": "def half(n: Int) -> Int = floor(n / 2)",
    "table": "table fire(die: d6, men: Int) -> Loss:",
    "modifier": "modifier fire_drm.night: -1 if dark",
    "tactic": "tactic advance.close_in: +3 if to == keep",
    "forbid": "forbid spent if unit.acted",
    "action": "action advance(unit in Unit, to in unit.at.links) during movement:",
    "trigger": "trigger rout when morale == 0:",
    "hide": "hide strength(unit: Unit): unit except at from red if not unit.seen",
    "example": 'example "Title":',
    "set": "set last_turn = 8 was 6",
    "insert": "insert after player_turn.movement:",
    "for": "for unit in Unit:",
    "map": "map Hex.terrain(c = clear, w = woods):",
    "clarify": 'clarify 7.5 """The words, in triple quotes."""',
    "reword": 'reword 7.5 "the new phrase" was "the old phrase"',
    "keep": "keep words 7.5",
    "why": "why move_unit.waypoint: may_stop(unit, option)",
    "words": "words:, then a grid with the headings for, name, plural, log and summary",
    "replace": "replace, then a whole declaration, as in `replace const last_turn = 8`",
    "hexes": "hexes odd columns low",
    "areas": "areas joined by links",
    "draw": "draw roads as links",
    "confirm": "confirm roster Unit, confirm table crt or confirm map Hex.terrain",
    "once": "once each player_turn for unit",
    "move": "move player_turn.supply before player_turn.movement",
    "use": "use hex_game, combat",
}


def unexpected(token: Token, expected: Collection[str], lexer: Lexer, last: Token | None) -> RulesError:
    """`expected` holds keywords and signs as they are typed, and the grammar's other terminals."""
    line = lexer.current
    if lexer.brackets and lexer.brackets[-1].span.line < token.span.line and token in _line_starts(line):
        return lexer.unclosed()
    if token.type == "_INDENT":
        hint = "Line it up with the line above, or end that line with a colon if it opens a block."
        return error("syntax", "This line is indented, but no block starts here.", token.span, hint)
    if list(expected) == ["_INDENT"] and last:
        hint = "Indent the lines that belong to it."
        return error("syntax", "This line opens a block, but the block is empty.", last.span, hint)
    if token.type in ("_DEDENT", "$END") and last:
        hint = "A `standin` or `ruling` goes just above the declaration that it is about."
        return error("syntax", "Something must follow this line.", last.span, hint)
    found = _DESCRIPTIONS[token.type] if token.type in ("NL", "ROW", "TEXT") else f"`{token.text}`"
    if line and token is line[0] and "rule" in expected:
        near = suggest(token.text, [word for word in expected if word.islower()])
        hint = near or "Statements go inside a procedure, phase, action, trigger or example."
        return error("syntax", f"A declaration cannot start with {found}.", token.span, hint)
    wanted = _describe(expected)
    message = f"Expected {wanted} here, but found {found}." if wanted else f"Did not expect {found} here."
    return error("syntax", message, token.span, _hint(token, expected, line))


def _line_starts(line: list[Token]) -> list[Token]:
    """The first two tokens of each continuation line: where a missing bracket comes to light."""
    return [b for a, b in zip(line, line[2:], strict=False) if a.span.line < b.span.line]


def _describe(expected: Collection[str]) -> str:
    if "roll" in expected:
        return "a value"
    if "%" in expected:  # After a value any operator may follow, which is rarely the point.
        expected = [word for word in (":", ")", "]", ",", "else", "round", "from", "NL") if word in expected]
    words = sorted({_DESCRIPTIONS.get(word, f"`{word}`") for word in expected})
    return listing(words, "or") if len(words) <= 6 else ""


def _hint(token: Token, expected: Collection[str], line: list[Token]) -> str:
    opening = line[0].text if line else ""
    if token.type == "NL" and ":" in expected:
        return "End the line with a colon."
    before = next((a.text for a, b in pairwise(line) if b is token), "")
    if (token.text == "=" and "==" in expected) or before == "is":
        return "To compare two values, write ==."
    if token.text == "where" and "%" in expected:
        return "Put the list and its `where` in brackets here."
    if opening == "set" and before == "=" and token.text in ("*", "/"):
        return "Give just the amount. To change what a clause does with it, use `replace modifier`."
    if list(expected) == ["STRING"] and token.type == "NAME" and opening not in _FORMS:
        return "Put it in double quotes."
    if {"+", "*", "at"} <= set(expected):
        return "Start with what the clause does, as in +2, -1, *2, = 3 or `at most 4`."
    if before.isdigit() and token.type == "NAME" and token.text[0].isupper():
        return f'If this is the id of a piece, put it in quotes: "{before} {token.text}".'
    if before == "roll":
        return "Name the dice, as in `roll d6` or `roll 2d6`."
    if before == "remove" and token.type == "NAME":
        return "To take a thing out of play, write `delete`."
    if token.text == "if" and "else" not in expected and "%" in expected:
        return "Put `a if c else b` in brackets here."
    if token.text.isidentifier() and token.type != "NAME" and "NAME" in expected and "roll" not in expected:
        return f"`{token.text}` is a reserved word, so choose another name."
    if token.type == "NAME" and (near := suggest(token.text, [w for w in expected if w.islower()])):
        return near
    if "round" in expected:
        return "Say which way a division rounds: `/2 round down` or `/2 round up`."
    if "overrides" in expected and token.text in ("+", "-", "*", "/"):
        return "A clause's amount needs brackets if it is compound, as in +(2 * n)."
    if opening == "else" and token.text == "if":
        return "Write `elif` for `else if`."
    if opening in _FORMS:
        return f"The form is: {_FORMS[opening]}"
    near = suggest(opening, ["say", "let", "var", "emit", "expect", "return", "offer", "step", "dice"])
    return near or "Look for a missing comma, operator or bracket just before this."
