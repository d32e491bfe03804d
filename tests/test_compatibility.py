"""What users stored with a release opens whole in every later one.

Each folder under compatibility/ holds rulebooks and saved games as one release knew them, and in
expected.json what they did then. Never edit one: add a folder for a later release.
"""

import hashlib
import json
import re
import shutil

import pytest
from conftest import ROOT

from rulelang.amend import resolve
from rulelang.books import find_version
from rulelang.diagnostics import Source
from rulelang.program.operations import SIGNATURES
from rulelang.syntax.nodes import Declaration
from rulelang.syntax.parser import grammar_text, parse_tokens

FROZEN = ROOT / "tests/compatibility"
SHA256 = {
    "1": "0aedc29ad0c77bcc260c124c812d1cc30912e224502e48d7e7edfeac73daf838",
    "2": "79fa20ed1669f7e6b47ab7b53298a3d18280f8439a093d4b898355d23dadf702",
    "3": "e54ce5c6a5da6c86cdf28b910bfee92a908636260065862c86dedf2d26f3bd64",
    "4": "0e8c460e4e925d8cc4d4eed119dd603d73f3c4de91252b331aec04a1a1ae3d5b",
    "5": "de0201714b14216a4e33271990fec09534559d0c4f94c61c5247ebdc552b9a37",
    "6": "a9426268de37869fd2877cfede2b6935ec035dde3d723a8a9338f6fe370d2c8b",
}
EXPECTED = {name: json.loads((FROZEN / name / "expected.json").read_text()) for name in SHA256}


def cases(sort):
    return pytest.mark.parametrize(
        ("release", "name", "expected"),
        [
            pytest.param(release, name, expected, id=f"{release}/{name}")
            for release, sorts in EXPECTED.items()
            for name, expected in sorts.get(sort, {}).items()
        ],
    )


def pick(document, expected):
    return {key: document[key] for key in expected}


@pytest.fixture
def thawed(folder, release):
    shutil.copytree(FROZEN / release, folder, dirs_exist_ok=True)


@pytest.mark.parametrize("release", sorted(path.name for path in FROZEN.iterdir()))
def test_frozen_files_are_as_they_were(release):
    files = sorted((FROZEN / release).iterdir(), key=lambda path: path.name)
    whole = b"".join(path.name.encode() + path.read_bytes() for path in files)
    assert hashlib.sha256(whole).hexdigest() == SHA256[release]


@cases("examples")
def test_a_book_still_loads_and_its_examples_pass(thawed, ask, name, expected):
    ask("check", name)
    assert ask("test", name)["passed"] == expected


@cases("games")
def test_a_seed_still_gives_the_same_game(thawed, ask, name, expected):
    assert pick(ask("play", *name.split()), expected) == expected


@cases("saves")
def test_a_save_replays_without_its_rulebook(folder, ask, release, name, expected):
    for book in folder.glob("*.rules"):
        book.unlink()
    assert pick(ask("replay", FROZEN / release / name), expected) == expected


@cases("resumed")
def test_an_unfinished_save_plays_on(thawed, ask, name, expected):
    assert pick(ask("play", "--resume", name, "--human", "none"), expected) == expected


@cases("workbooks")
def test_an_edited_workbook_still_imports(thawed, run, name, expected):
    lines = run("import", name, "--against", name.replace(".xlsx", ".rules")).stdout.splitlines()
    assert sorted(line.strip() for line in lines[4:] if line) == expected


def test_every_keyword_sign_and_built_in_is_in_a_frozen_book():
    texts = [path.read_text(encoding="utf-8") for path in FROZEN.glob("*/*.rules")]
    tokens = [token for text in texts for token in parse_tokens(Source("", text))]
    keywords = set(re.findall(r'"([^"]+)"', grammar_text()))
    assert keywords - {token.text for token in tokens if token.type != "NAME"} == set()
    assert set(SIGNATURES) - {token.text for token in tokens} == set()


def test_the_library_loses_no_name(write):
    book = resolve(find_version(write("b.rules", 'rulebook "B":\n  use hex_game\n')))
    names = sorted(node.name for node in book.declarations if isinstance(node, Declaration))
    assert set(names) >= set(EXPECTED["1"]["hex_game"])
