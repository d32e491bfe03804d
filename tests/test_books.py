"""Every form of BOOK, and files as people really save them."""

import subprocess
import unicodedata

import pytest

CELL, WALLS = "fire_table[4, 1]", "fire_drm(alpha, guard)"


@pytest.mark.parametrize(
    ("book", "values"),
    [
        ("outpost.rules", "[NE, 1, 6]"),
        ("outpost_errata.rules", "[-1, 0, 6]"),
        ("outpost_errata.rules@printed", "[NE, 1, 6]"),
        ("outpost_errata.rules@2026-03-01", "[-1, 1, 6]"),
        ("outpost_errata.rules@2026-02-28", "[NE, 1, 6]"),
        ("outpost_errata.rules~misprint", "[NE, 0, 6]"),
        ("outpost_errata+long_raid+night", "[-1, -1, 8]"),
        ("outpost_errata+night+long_raid", "[-1, -1, 8]"),
        ("outpost.rules+outpost_errata.rules~stone_walls+long_raid", "[-1, 1, 8]"),
        ("outpost+outpost_errata.rules@printed+night", "[NE, 0, 6]"),
    ],
)
def test_a_version(ask, book, values):
    assert ask("eval", book, f'"[{{{CELL}}}, {{{WALLS}}}, {{last_turn}}]"')["value"] == values


@pytest.mark.parametrize(
    ("book", "words"),
    [
        ("outpost+nigth", "Did you mean `night`?"),
        ("outpost_errata~missprint", "Did you mean `misprint`?"),
        ("outpost@2026-13-01", "@printed or a date"),
        ("outpost+gone.rules", "no file called `gone.rules`"),
        ("outpots", "Did you mean `outpost`?"),
        ("C:/games/x.rules", "no file or shipped rulebook"),
    ],
)
def test_a_version_that_does_not_exist(run, book, words):
    assert words in run("check", book, exit=2).stderr


def test_a_file_of_exactly_that_name_wins(write, ask):
    for name in ("outpost", "outpost@printed", "my games/a+b~c.rules"):
        assert (
            ask("eval", write(name, 'rulebook "Mine":\nconst last_turn = 99\n'), "last_turn")["value"] == "99"
        )


def test_a_file_of_amendments_may_amend_a_shipped_book_by_name(write, ask):
    book = write(
        "far/house.rules", 'rulebook "H":\n  amends "outpost"\nrule 9 "Long":\n  set last_turn = 7\n'
    )
    assert ask("eval", book, "last_turn")["value"] == "7"
    assert ask("eval", f"outpost.rules+{book}", "last_turn")["value"] == "7"


def test_a_git_revision_has_its_own_includes(write, ask, run, monkeypatch):
    def commit(turns):
        write("game/parts/turns.rules", f"const turns = {turns}\n")
        for command in ("add .", "-c user.name=t -c user.email=t@example.com commit -qm turns"):
            subprocess.run(["git", *command.split()], check=True)

    subprocess.run(["git", "init", "-q"], check=True)
    write(
        "game/x.rules",
        'rulebook "X":\n  include "parts/turns.rules"\nvariant v "V":\n  set turns = 0 was 1\n',
    )
    commit(1)
    commit(2)
    assert ask("eval", "HEAD~1:game/x.rules", "turns")["value"] == "1"
    monkeypatch.chdir("game")
    assert ask("eval", "HEAD:x.rules", "turns")["value"] == "2"
    assert ask("eval", "HEAD~1:x.rules+v", "turns")["value"] == "0"
    assert "invalid object name 'HEAD~5'" in run("check", "HEAD~5:x.rules", exit=2).stderr


def test_use_reads_a_shipped_library(write, ask, folder, monkeypatch):
    write("shelf/sums.rules", "def twice(n: Int) -> Int = 2 * n\n")
    monkeypatch.setattr("rulelang.books.LIBRARIES", folder / "shelf")
    assert ask("eval", write("u.rules", 'rulebook "U":\n  use sums\n'), "twice(4)")["value"] == "8"


def test_a_book_reads_only_rules_files(write, run, folder):
    write("diary.txt", "dear diary\n")
    (folder / "link.rules").symlink_to("diary.txt")
    for target in ("diary.txt", "link.rules"):
        output = run("check", write("nosy.rules", f'rulebook "N":\n  include "{target}"\n'), exit=1).stdout
        assert "not a .rules file" in output
        assert "dear" not in output


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-le"),
        lambda text: text.replace("| -", "|\xa0–").encode("cp1252"),
        lambda text: text.replace("  ", "\t").rstrip().encode(),
    ],
    ids=["windows", "old mac", "utf-16", "utf-16 without a mark", "typeset cells", "tabs"],
)
def test_a_book_plays_the_same_however_it_is_saved(folder, run, saved):
    (folder / "copy.rules").write_bytes(saved((folder / "outpost.rules").read_text()))
    assert run("play", "copy.rules").stdout == run("play", "outpost.rules").stdout


@pytest.mark.parametrize(("encoding", "form"), [("cp1252", "NFC"), ("utf-8", "NFD"), ("utf-16-be", "NFC")])
def test_accents_in_names_and_spaces_in_paths(folder, ask, encoding, form):
    files = {
        "la guerre.rules": 'rulebook "Été":\n  include "à pied.rules"\nvariant été "Été":\n  set côte = 2',
        "à pied.rules": "const côte = 1\nkind Unité:\n  men: Int\n"
        "roster Unité:\n  | id | men |\n  | légion | 3 |",
    }
    (folder / "mes jeux").mkdir()
    for name, text in files.items():
        saved = unicodedata.normalize(form, text)
        (folder / "mes jeux" / name).write_bytes(saved.encode(encoding))
    book, question = (
        unicodedata.normalize(form, x) for x in ("mes jeux/la guerre.rules+été", "légion.men * côte")
    )
    assert ask("eval", book, question)["value"] == "6"


@pytest.mark.parametrize(
    ("code", "name", "fix"),
    [
        ("“a”", "left double quotation mark", '"'),
        ("‘a’", "left single quotation mark", '"'),
        ("3 – 1", "en dash", "-"),
        ("3 — 1", "em dash", "-"),
        ("−1", "minus sign", "-"),
        ("3 ― 1", "horizontal bar", "-"),
    ],
)
def test_a_typeset_sign_in_code_is_named_with_its_fix(write, run, code, name, fix):
    said = run("check", write("t.rules", f'rulebook "T":\nconst a = {code}\n'), exit=1).stdout
    assert f"({name})" in said
    assert f"Type {fix} instead." in said


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ('const a = "hi”', "right double quotation mark"),
        ('rule 1 "R":\n  """Words.””"', "right double quotation mark"),
        ("const a\u00adb = 1", "soft hyphen"),
        ("\fconst a = 1", "form feed"),
        ("const a = 1\vconst b = 2", "vertical tab"),
    ],
)
def test_a_character_from_word_is_named(write, run, line, name):
    assert name in run("check", write("t.rules", f'rulebook "T":\n  sides a\n{line}\n'), exit=1).stdout


@pytest.mark.parametrize(
    ("key", "inside", "outside"), [("1-2", 2, 3), ("1–2", 1, 0), ("1 - 2", 2, 3), ("6+", 9, 5)]
)
@pytest.mark.parametrize(
    ("table", "row"),
    [
        ("t(k: Int) -> Int:\n  | k | v |\n  | KEY | 1 |", ""),
        ("t(j: Bool, k: Int) -> Int:\n  | j | KEY |\n  | true, false | 1 |", "true, "),
        ("t(j: Bool, k: Int) -> Int inverted:\n  | j | 1 |\n  | true, false | KEY |", "true, "),
    ],
    ids=["row", "column", "inverted"],
)
def test_a_key_is_taken_as_printed(write, ask, table, row, key, inside, outside):
    book = write("t.rules", f'rulebook "T":\ntable {table.replace("KEY", key)}\n')
    assert ask("eval", book, f"[t.has({row}{inside}), t.has({row}{outside})]")["value"] == "[true, false]"
