"""The language server, as a process that a real client talks to."""

import asyncio
import os
import sys
from pathlib import Path

import pytest
from conftest import ROOT
from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient
from pygls.uris import to_fs_path

BOOK = '''rulebook "Ford":
  sides red, blue

rule 1 "Forces":
  """See [2.1]. <b>Bold</b> ![a](b)"""
  kind Area:
    size: Int
    wet: Bool = false
  kind Unit:
    size: Int
    at: Area
  roster Area:
    | id   | size |
    | ford | 1    |

include "parts/fire é.rules"
'''
PART = '''rule 2 "Fire":
  """Range is {reach} areas."""
  const reach = 2
  modifiers drm(firer: Unit):
    wading: -1 if firer.at.wet

rule 2.1 "Volleys":
  procedure volley(unit: Unit, reach: Int):
    let men = unit.size
    step aim:
      say "😀😀 {unit.at.size} {drm(unit) + men + reach}"
  modifier drm.strong: +1 if firer.size > reach

rule 3 "Play":
  phase game:
    volley(new Unit(size = 1, at = ford), 1)
    end "Over"
'''
ERRATA = '''rulebook "Errata":
  amends "book.rules"

erratum far "Longer range" 2026-03-01:
  set reach = 3 was 2
  clarify 2 """Count the target's area."""

variant quiet "No shooting":
  replace procedure volley(unit: Unit, reach: Int):
    previous(unit, reach)
'''
PART_NAME = "parts/fire é.rules"
FILES = {"book.rules": BOOK, PART_NAME: PART, "errata.rules": ERRATA}


class Editor:
    def __init__(self):
        self.loop, self.client = asyncio.new_event_loop(), LanguageClient("test", "1")
        self.folder, self.texts, self.diagnostics = None, {}, {}
        self.client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: self.hear(params))
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        self.wait(self.client.start_io(sys.executable, "-m", "rulelang", "lsp", env=environment))
        self.ask("initialize", lsp.InitializeParams(lsp.ClientCapabilities()))

    def wait(self, work):
        return self.loop.run_until_complete(asyncio.wait_for(work, 60))

    def ask(self, method, params):
        async def request():
            return await self.client.protocol.send_request_async(method, params)

        return self.wait(request())

    def tell(self, method, params):
        async def notify():
            self.client.protocol.notify(method, params)

        self.wait(notify())

    def hear(self, params):
        self.diagnostics[Path(to_fs_path(params.uri))] = params.diagnostics

    def document(self, name):
        return lsp.TextDocumentIdentifier((self.folder / name).as_uri())

    def type(self, name, text):
        uri = self.document(name).uri
        self.diagnostics.clear()
        if name in self.texts:
            change = lsp.TextDocumentContentChangeWholeDocument(text)
            params = lsp.DidChangeTextDocumentParams(lsp.VersionedTextDocumentIdentifier(2, uri), [change])
            self.tell(lsp.TEXT_DOCUMENT_DID_CHANGE, params)
        else:
            item = lsp.TextDocumentItem(uri, "rules", 1, text)
            self.tell(lsp.TEXT_DOCUMENT_DID_OPEN, lsp.DidOpenTextDocumentParams(item))
        self.texts[name] = text

    def close(self, name):
        self.diagnostics.clear()
        del self.texts[name]
        self.tell(lsp.TEXT_DOCUMENT_DID_CLOSE, lsp.DidCloseTextDocumentParams(self.document(name)))

    def problems(self, name):
        async def published():
            while self.folder / name not in self.diagnostics:
                await asyncio.sleep(0.01)

        self.wait(published())
        return list(self.diagnostics[self.folder / name])

    def at(self, name, marked):
        """The document and position of the ^ in a piece of a file."""
        if name not in self.texts:
            self.type(name, FILES[name])
        text = self.texts[name]
        *above, left = text[: text.index(marked.replace("^", "")) + marked.index("^")].split("\n")
        return self.document(name), lsp.Position(len(above), len(left.encode("utf-16-le")) // 2)

    def hover(self, name, marked):
        found = self.ask(lsp.TEXT_DOCUMENT_HOVER, lsp.HoverParams(*self.at(name, marked)))
        return found and found.contents.value

    def format(self, name):
        params = lsp.DocumentFormattingParams(self.document(name), lsp.FormattingOptions(4, True))
        return list(self.ask(lsp.TEXT_DOCUMENT_FORMATTING, params))


@pytest.fixture(scope="module")
def session():
    editor = Editor()
    yield editor
    editor.ask("shutdown", None)
    editor.tell("exit", None)
    editor.wait(editor.client.stop())
    editor.loop.close()


@pytest.fixture
def editor(session, folder, write):
    session.folder = folder.resolve()
    for name, text in FILES.items():
        write(name, text)
    yield session
    for name in list(session.texts):
        session.close(name)


def test_diagnostics_follow_the_typing_in_an_included_file(editor):
    editor.type(PART_NAME, PART.replace("+ men", "+ menn").replace("\n", "\r\n"))
    (problem,) = editor.problems(PART_NAME)
    assert (problem.code, problem.severity) == ("unknown-name", lsp.DiagnosticSeverity.Error)
    assert "Did you mean `men`?" in problem.message
    assert problem.range == lsp.Range(*(editor.at(PART_NAME, mark)[1] for mark in ("^menn", "menn^")))
    editor.type(PART_NAME, PART)
    assert editor.problems(PART_NAME) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_places_are_in_the_editors_own_text(editor, newline):
    """It has a byte-order mark, and accents that are characters of their own."""
    lines = [
        '\ufeffconst e\u0301te\u0301 = "😀" + lost',
        'const b = "e\u0301e\u0301e\u0301e\u0301e\u0301" + e\u0301te\u0301',
    ]

    def place(line, word):
        start = len(lines[line][: lines[line].index(word)].encode("utf-16-le")) // 2
        return lsp.Range(lsp.Position(line, start), lsp.Position(line, start + len(word)))

    editor.type("book.rules", 'rulebook "A":\n  include "parts/fire é.rules"\n')
    editor.type(PART_NAME, newline.join(lines))
    assert place(0, "lost") in [problem.range for problem in editor.problems(PART_NAME)]
    asked = lsp.DefinitionParams(editor.document(PART_NAME), place(1, "+ e").end)
    (found,) = editor.ask(lsp.TEXT_DOCUMENT_DEFINITION, asked)
    assert found.range == place(0, "e\u0301te\u0301")
    asked = lsp.DefinitionParams(editor.document(PART_NAME), place(1, '" + e').start)
    assert not editor.ask(lsp.TEXT_DOCUMENT_DEFINITION, asked)


def test_places_in_a_file_that_is_not_open_are_in_its_own_text(editor, folder):
    line = 'const a = "e\u0301e\u0301" + lost'
    (folder / PART_NAME).write_bytes(line.encode("utf-8-sig"))
    editor.type("book.rules", 'rulebook "A":\n  include "parts/fire é.rules"\n')
    assert editor.problems(PART_NAME)[0].range.start == lsp.Position(0, line.index("lost"))


def test_an_unsaved_edit_is_judged_in_other_files_until_it_is_closed(editor):
    editor.type("errata.rules", ERRATA)
    editor.type(PART_NAME, PART.replace("reach = 2", "reach = 5"))
    assert [problem.code for problem in editor.problems("errata.rules")] == ["stale-erratum"]
    editor.close(PART_NAME)
    assert editor.problems("errata.rules") == []


def test_problems_in_a_file_that_is_not_open_come_and_go(editor):
    editor.type("book.rules", BOOK.replace("wet:", "damp:"))
    assert [problem.range.start.line for problem in editor.problems(PART_NAME)] == [4]
    editor.type("book.rules", BOOK)
    assert editor.problems(PART_NAME) == []


@pytest.mark.parametrize(
    ("name", "text", "codes"),
    [
        ("book.rules", BOOK.replace("parts/", "lost/"), ["missing-file"]),
        ("unsaved.rules", 'rulebook "A":\nconst a = b\n', ["unknown-name"]),
        ("house.rules", "set reach = 4\nconst a = (\n", ["syntax"]),
    ],
)
def test_a_file_without_a_whole_book_is_still_served(editor, name, text, codes):
    editor.type(name, text)
    assert [problem.code for problem in editor.problems(name)] == codes
    assert editor.hover(name, "^\n") is None


@pytest.mark.parametrize(
    ("name", "mark", "places"),
    [
        (PART_NAME, "firer: Un^it", [("book.rules", "kind ^Unit")]),
        (PART_NAME, "at = fo^rd", [("book.rules", "| ^ford")]),
        (PART_NAME, "unit.s^ize", [("book.rules", "Unit:\n    ^size")]),
        (PART_NAME, "unit.at.size^}", [("book.rules", "Area:\n    ^size")]),
        (PART_NAME, "+ ^men", [(PART_NAME, "let ^men")]),
        (PART_NAME, "+ ^reach", [(PART_NAME, "Unit, ^reach")]),
        (PART_NAME, "> ^reach", [(PART_NAME, "const ^reach")]),
        (PART_NAME, "if ^firer.size", [(PART_NAME, "drm(^firer")]),
        (PART_NAME, "^volley(new", [(PART_NAME, "procedure ^volley"), ("errata.rules", "procedure ^volley")]),
        (PART_NAME, "Range is {^reach", [(PART_NAME, "const ^reach")]),
        (PART_NAME, '"O^ver"', []),
        ("errata.rules", "set ^reach", [(PART_NAME, "const ^reach")]),
        ("errata.rules", "clarify ^2", [(PART_NAME, "rule ^2 ")]),
        ("errata.rules", '"bo^ok.rules', [("book.rules", "^rulebook")]),
        ("book.rules", "[2.^1]", [(PART_NAME, "rule ^2.1")]),
        ("book.rules", "parts^/", [(PART_NAME, "^rule 2")]),
    ],
)
def test_definitions_are_found_across_includes_and_amendments(editor, name, mark, places):
    found = editor.ask(lsp.TEXT_DOCUMENT_DEFINITION, lsp.DefinitionParams(*editor.at(name, mark)))
    expected = [(editor.folder / file, editor.at(file, place)[1]) for file, place in places]
    assert [(Path(to_fs_path(location.uri)), location.range.start) for location in found] == expected


def test_hover_gives_the_rule_and_the_layers_that_changed_it(editor):
    editor.type("errata.rules", ERRATA)
    editor.problems("errata.rules")
    assert editor.hover("errata.rules", "set ^reach").split("\n\n") == [
        "```rules\nconst reach = 2\n```",
        "**Rule 2 Fire**",
        "Range is 3 areas.",
        "Count the target's area.",
        "Changed by erratum far (Longer range, 2026-03-01):",
        "```rules\nset reach = 3 was 2\n```",
    ]


def test_hover_in_the_book_knows_the_files_that_amend_it(editor):
    assert "Changed by variant quiet (No shooting)" in editor.hover(PART_NAME, "^volley(new")
    rule = editor.hover(PART_NAME, "rule ^2 ")
    assert "set reach = 3" in rule and "clarify 2" in rule and "quiet" not in rule


@pytest.mark.parametrize("change", ['reword 2 """Fire at will."""', "remove rule 2"])
def test_an_amendment_to_a_whole_rule_leads_to_the_rule(editor, change):
    editor.type("errata.rules", ERRATA.replace('clarify 2 """Count the target\'s area."""', change))
    place = editor.at("errata.rules", change.replace("2", "^2"))
    found = editor.ask(lsp.TEXT_DOCUMENT_DEFINITION, lsp.DefinitionParams(*place))
    assert [location.range.start for location in found] == [editor.at(PART_NAME, "rule ^2 ")[1]]
    assert change in editor.hover(PART_NAME, "rule ^2 ")


def test_a_books_words_stay_text_in_a_hover(editor):
    assert r"\<b\>Bold\</b\> \!\[a\](b)" in editor.hover("book.rules", "kind ^Area")


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("if unit.^", ["size", "at"]),
        ("say max(1, unit.at.w^", ["size", "wet"]),
        ("let n = [a.^ for a in Area]", ["size", "wet"]),
        ("say m^", ["men", "unit", "reach", "red"]),
        ("# unit.^", []),
        ('say "unit.^', []),
        ("let n = 1..^", []),
    ],
)
def test_completion_works_on_a_line_that_does_not_parse(editor, typed, first):
    editor.type(PART_NAME, PART.replace("    step aim", f"    {typed.replace('^', '')}\n    step aim"))
    items = editor.ask(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionParams(*editor.at(PART_NAME, typed)))
    labels = [item.label for item in items]
    assert labels[:4] == first
    assert ({"drm", "ford", "floor", "repeat"} <= set(labels)) == (len(first) == 4)


@pytest.mark.parametrize(
    ("name", "mark", "labels"),
    [("book.rules", "[2.^1]", ["1", "2", "2.1", "3"]), (PART_NAME, "drm.^strong", ["wading", "strong"])],
)
def test_rule_numbers_and_clauses_are_completed(editor, name, mark, labels):
    items = editor.ask(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionParams(*editor.at(name, mark)))
    assert [item.label for item in items] == labels


def test_the_outline_nests_by_rule_number(editor):
    def shape(symbols):
        return [(s.name, s.range.start.line + 1, s.range.end.line + 1, *shape(s.children)) for s in symbols]

    editor.type(PART_NAME, PART)
    found = editor.ask(
        lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, lsp.DocumentSymbolParams(editor.document(PART_NAME))
    )
    volleys = ("2.1 Volleys", 7, 12, ("volley", 8, 11), ("drm.strong", 12, 12))
    assert shape(found) == [
        ("2 Fire", 1, 12, ("reach", 3, 3), ("drm", 4, 5), volleys),
        ("3 Play", 14, 17, ("game", 15, 17)),
    ]


def test_formatting_replaces_the_text_unless_it_is_tidy_or_faulty(editor):
    editor.type("a.rules", "const  a=1\r\nconst b=2")
    whole = lsp.Range(lsp.Position(0, 0), lsp.Position(1, 9))
    assert editor.format("a.rules") == [lsp.TextEdit(whole, "const a = 1\r\nconst b = 2\r\n")]
    for text in ("const a = 1\n", "const  a = (\n"):
        editor.type("a.rules", text)
        assert editor.format("a.rules") == []
