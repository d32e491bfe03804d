"""The TextMate grammar, run by babi's engine."""

import json

import pytest
from babi.highlight import Grammars, highlight_line
from conftest import ROOT

from rulelang.diagnostics import Source
from rulelang.syntax.lexer import RESERVED
from rulelang.syntax.parser import parse_tokens

EXTENSION = ROOT / "editors/vscode"


def scopes(text):
    """For each line, the innermost scope of each character."""
    compiler = Grammars(str(EXTENSION)).compiler_for_scope("source.rules")
    state = compiler.root_state
    for number, line in enumerate(text.split("\n")):
        state, regions = highlight_line(compiler, state, f"{line}\n", number == 0)
        yield [region.scope[-1] for region in regions for _ in range(region.start, region.end)]


@pytest.mark.parametrize(
    ("line", "piece", "scope"),
    [
        ('rule 7.5b "Fire":', "7.5b", "entity.name.section"),
        ("  replace table crt(die: d6 clamp) -> Loss:", "crt", "entity.name.function"),
        ("  table crt(die: d6 clamp) -> Loss:", "clamp", "keyword"),
        ("  map Hex.terrain(c = clear):", "map", "storage.type"),
        ('  """See [7.5]."""', "[7.5]", "markup.underline.link"),
        ('  say "a # b {turn + 1}" # c', "# b", "string"),
        ('  say "a # b {turn + 1}" # c', "+", "keyword.operator"),
        ('  say "a # b {turn + 1}" # c', "# c", "comment"),
        ("  | if | #1 | -3? | # c", "if", "meta.row"),
        ("  | if | #x | -3? | # c", "#x", "meta.row"),
        ("  | if | #1 | -3? | # c", "?", "keyword.operator.doubtful"),
        ("  | if | #1 | -3? | # c", "# c", "comment"),
        ("  step = result + end", "step", "source"),
        ("  step = result + end", "end", "source"),
        ('  end "Over" winner red', "winner", "keyword"),
    ],
)
def test_a_piece_of_a_line_has_its_scope(line, piece, scope):
    found = next(scopes(line))[line.index(piece) :][: len(piece)]
    assert all(name.startswith(scope) for name in found), found


@pytest.mark.parametrize(
    "book",
    [
        "outpost",
        "outpost_errata",
        "raid_on_iran/tactics",
        "libraries/hex_game",
        "libraries/combat",
        "libraries/movement",
    ],
)
def test_the_grammar_agrees_with_the_parser(book):
    text = (ROOT / f"rulebooks/{book}.rules").read_text(encoding="utf-8")
    found = list(scopes(text))
    for token in (token for token in parse_tokens(Source(book, text)) if token.text.strip()):
        scope = found[token.span.line - 1][token.span.column - 1]
        assert scope.startswith("string") == (token.type in ("STRING", "TEXT")), token.span
        if token.text in RESERVED or token.type == "NAME":
            is_keyword = scope.startswith(("keyword", "storage", "constant.language"))
            assert is_keyword == (token.type != "NAME"), (token.text, token.span)


def test_the_extension_names_files_that_exist():
    manifest = json.loads((EXTENSION / "package.json").read_text())
    (language,), (grammar,) = (manifest["contributes"][key] for key in ("languages", "grammars"))
    assert json.loads((EXTENSION / grammar["path"]).read_text())["scopeName"] == grammar["scopeName"]
    assert json.loads((EXTENSION / language["configuration"]).read_text())["comments"] == {"lineComment": "#"}
    assert (EXTENSION / manifest["main"]).is_file()
