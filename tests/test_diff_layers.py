"""`diff` on what is switched off or overridden, and as git's driver."""

import re
import subprocess
import sys

import pytest
from conftest import ROOT

import rulelang

OUTPOST = (ROOT / "rulebooks/outpost.rules").read_text(encoding="utf-8")
LAYERS = """
erratum longer "A longer game" 2026-01-01:
  set last_turn = 7

erratum longest 2026-02-01 after longer:
  set last_turn = 8

erratum withdrawn:
  modifier fire_drm.luck: +1

erratum withdrawal supersedes withdrawn:
  clarify 5 \"""There is no luck.\"""

variant moon:
  rule 9 "Moonlight" with night:
    modifier fire_drm.moonlight: +1 if turn == 2
"""
BOOK = OUTPOST + LAYERS


@pytest.fixture
def changes(write, ask):
    def changes(old, new, ending=""):
        assert old in BOOK
        books = write("old.rules", BOOK), write("new.rules", BOOK.replace(old, new))
        found = ask("diff", *(book + ending for book in books), exit=1)["changes"]
        return [(c["path"], c["only_in"], c["affects_play"]) for c in found]

    return changes


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ('turns": -1', 'turns": -3', ("fire_drm.darkness", "+night", True)),
        ('"Darkness"', '"The dark"', ("title", "+night", False)),
        ("moonlight: +1", "moonlight: +2", ("fire_drm.moonlight", "+night+moon", True)),
        ("last_turn = 6", "last_turn = 5", ("last_turn", "@printed", True)),
        ("last_turn = 7", "last_turn = 9", ("last_turn", "~longest", True)),
        ("luck: +1", "luck: +2", ("fire_drm.luck", "~withdrawal", True)),
        ("2026-01-01", "2026-01-02", ("erratum longer", None, True)),
        ("A longer game", "Seven turns", ("erratum longer", None, False)),
        ("variant moon:", "variant sun:\n  set alarm = true\nvariant moon:", ("variant sun", None, True)),
        ('turns": -1', 'turns": -dusk', ("the book", "+night", True)),
    ],
)
def test_an_edit_that_is_not_in_force_is_reported(changes, old, new, change):
    assert changes(old, new)[0] == change


def test_an_edit_to_an_erratum_is_reported_between_books_as_printed(changes):
    assert changes("last_turn = 8", "last_turn = 9", "@printed")[0] == ("last_turn", "", True)


def test_an_edit_under_two_later_errata_is_reported(write, ask):
    book = 'rulebook "T":\nconst x = 1\nerratum a:\n  set x = {}\n'
    book += "erratum b after a:\n  set x = 3\nerratum c after a, b:\n  set x = 4\n"
    [change] = ask("diff", write("a.rules", book.format(2)), write("b.rules", book.format(9)), exit=1)[
        "changes"
    ]
    assert (change["path"], change["old"], change["new"]) == (
        "erratum a (somewhere)",
        "set x = 2",
        "set x = 9",
    )


def test_an_edit_under_an_amending_file_is_reported(write, ask):
    fix, new = write("fix.rules", "set last_turn = 9\n"), write("new.rules", OUTPOST.replace("= 6", "= 5"))
    [change] = ask("diff", f"outpost+{fix}", f"{new}+{fix}", exit=1)["changes"]
    assert (change["path"], change["new"]) == ("the book (somewhere)", "const last_turn = 5")


def test_an_edit_to_one_variant_that_only_another_notices_is_reported(write, ask):
    book = 'rulebook "T":\nvariant a:\n  enum Q: {}\nvariant b requires a:\n  const best = max(low, high)\n'
    old, new = write("a.rules", book.format("low, high")), write("b.rules", book.format("high, low"))
    [change] = ask("diff", old, new, exit=1)["changes"]
    assert (change["kind"], change["only_in"], change["affects_play"]) == ("moved", "+b", True)


@pytest.mark.parametrize(
    "amendment",
    ['remove example "Surprise adds two to the first shot"', "remove rule 4.1"],
)
def test_a_repeal_is_credited_to_its_own_layer_beside_another(write, ask, amendment):
    fix = write("fix.rules", f"erratum repeal:\n  {amendment}\nerratum other:\n  const luck = 1\n")
    changes = ask("diff", f"outpost+{fix}", exit=1)["changes"]
    assert {tuple(x["layers"]) for x in changes if x["path"] != "luck"} == {("erratum repeal",)}


def test_an_edit_in_force_is_reported_once(changes):
    assert changes('building": -1', 'building": -2') == [("fire_drm.cover", None, True)]


def test_a_rename_that_a_variant_has_missed_is_reported(write, ask):
    head, tail = BOOK.split("variant night")
    new = write("new.rules", re.sub(r"\bturn\b", "day", head) + "variant night" + tail)
    last = ask("diff", write("old.rules", BOOK), new, exit=1)["changes"][-1]
    assert (last["only_in"], last["new"]) == ("+night", "does not load: Nothing is called `turn`.")


def test_the_text_says_where_the_change_shows(write, run):
    new = write("new.rules", OUTPOST.replace('turns": -1', 'turns": -3'))
    text = run("diff", "outpost", new, "--witness", exit=1).stdout
    assert text.startswith(
        'With the variant night:\n7 Darkness\n  Modifier, "in the first three turns": should read -3, not -1.'
    )
    assert "Add +night to both books." in text
    [change] = rulelang.diff(rulelang.load("outpost"), rulelang.load(new))
    assert (change.path, change.only_in, change.affects_play) == ("fire_drm.darkness", "+night", True)


def test_the_page_has_the_change_too(write, folder, run):
    new = write("new.rules", OUTPOST.replace('turns": -1', 'turns": -3'))
    run("diff", "outpost", new, "--html", "page.html", exit=1)
    page = (folder / "page.html").read_text(encoding="utf-8")
    assert "With the variant night:" in page and "1 change, of which 1 may affect play." in page


def test_an_erratum_that_only_one_book_has_stays_off(ask):
    document = ask("diff", "outpost", "outpost_errata~stone_walls~wording", exit=1)
    assert [change["path"] for change in document["changes"]] == ["fire_table[4, 1..2]"]
    assert document["switched_off"][:2] == ["erratum stone_walls", "erratum wording"]


def test_an_amending_file_that_has_only_a_variant_names_it(write, run):
    house = write("house.rules", "variant quick:\n  set last_turn = 3\n")
    assert run("diff", f"outpost+{house}").stdout == (
        "The rules in force are the same.\nThe amending file also has variant quick, which is off.\n"
    )


@pytest.fixture
def git(write):
    def git(*args):
        driver = f'diff.rulelang.command="{sys.executable}" -m rulelang git-diff'
        options = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", driver]
        return subprocess.run(["git", *options, *args], check=True, capture_output=True, text=True).stdout

    write(".gitattributes", "*.rules diff=rulelang\n")
    write("game.rules", 'rulebook "G":\n  include "parts/days.rules"\n')
    write("parts/days.rules", "const days = 1\n")
    for command in ("init -q", "add .", "commit -qm first"):
        git(*command.split())
    return git


def test_git_uses_it_as_a_driver(write, git):
    write("parts/days.rules", "const days = 2\n")
    write("outpost.rules", OUTPOST.replace('turns": -1', 'turns": -2'))
    write("cards.rules", "not a rulebook\n")
    output = git("diff")
    assert "days  1 -> 2" in output
    assert re.search(r"With the variant night:\n7 +fire_drm.darkness", output)
    assert "+not a rulebook" in output


def test_git_shows_the_text_of_an_edit_that_changes_no_rule(write, folder, git):
    write("parts/days.rules", "# One is enough.\nconst days = 1\n")
    (folder / "outpost.rules").write_bytes(OUTPOST.replace("\n", "\r\n").encode())
    output = git("diff")
    assert "The rules are the same. The text differs:" in output
    assert "+# One is enough." in output
    assert "encoding, line ends" in output
    assert "No changes." not in output


@pytest.mark.parametrize("header", ['rulebook "Errata":\n  amends "game.rules"\n', ""])
def test_git_shows_the_effect_of_a_new_file_of_errata(write, git, header):
    git("add", write("errata.rules", f"{header}erratum more:\n  set days = 3\n"))
    assert re.search(r"days  1 -> 3 +erratum more", git("diff", "--cached"))


def test_git_shows_the_effect_of_a_new_file_that_a_book_includes(write, git):
    write("game.rules", 'rulebook "G":\n  include "parts/days.rules"\n  include "parts/errata.rules"\n')
    git("add", write("parts/errata.rules", "erratum more:\n  set days = 3\n"))
    assert re.search(r"days  1 -> 3 +erratum more", git("diff", "--cached"))
