"""`rule`, which shows a rule's mechanics and searches, and `new --rule`, which starts an erratum from one."""

import re
from pathlib import Path

import pytest

import rulelang


def test_a_rule_shows_its_lines_their_amendments_and_what_can_be_named(run, snapshot):
    assert run("rule", "outpost_errata.rules", 5).stdout == snapshot


@pytest.mark.parametrize(("book", "number"), [("outpost_errata+sniper", "8"), ("isis_war", "10.13")])
def test_each_name_is_on_the_line_that_is_given(run, ask, book, number):
    names = re.findall(r"(?m)^  (\S+) +\w+ +(\S+):(\d+)$", run("rule", book, number).stdout)
    assert [x["name"] for x in ask("rule", book, number)["mechanics"]] == [name for name, _, _ in names] != []
    for name, file, line in names:
        assert name.rpartition(".")[2] in Path(file).read_text(encoding="utf-8").split("\n")[int(line) - 1]


@pytest.mark.parametrize(
    ("wanted", "numbers"),
    [
        ("ALARM sleeps", ["3"]),
        ("leave the keep", ["4"]),
        ("strong force", ["4.1"]),
        ("last_turn", ["3"]),
        ("tanks", []),
        ("darkness", ["7"]),
    ],
)
def test_a_search_looks_in_texts_clauses_rulings_and_names(ask, wanted, numbers):
    assert [rule["number"] for rule in ask("rule", "outpost", "--find", wanted)["rules"]] == numbers


def test_a_search_takes_a_word_processors_apostrophe(run, ask):
    run("new", "game", "--kind", "hex")
    curly, plain = (ask("rule", "game.rules", "--find", f"side{x}s end")["rules"] for x in "\u2019'")
    assert curly == plain and curly[0]["number"] == "2.0"


def test_a_rule_of_a_variant_says_how_to_switch_it_on(run):
    assert "Put +night after" in run("rule", "outpost", "7", exit=2).stderr


@pytest.mark.parametrize(
    ("book", "number", "ending"), [("outpost+night", "7", "+correction_1"), ("e.rules", "3", "")]
)
def test_a_new_erratum_builds_on_what_has_changed_its_rule(run, ask, write, folder, book, number, ending):
    write("e.rules", 'rulebook "E":\n  amends "outpost"\nerratum e:\n  set last_turn = 7\n')
    run("new", "fix", "--amends", book, "--rule", number)
    text = (folder / "fix.rules").read_text()
    write("fix.rules", re.sub(r"# (set (last_turn|fire_drm.darkness) = -?)\d", r"\g<1>9", text))
    changes = ask("diff", book, f"fix.rules{ending}", exit=1)["changes"]
    assert [change["rule"] for change in changes if change["only_in"] is None] == [number]


@pytest.mark.parametrize("words", ["rule outpost", "rule outpost 5 --find fire", "new x --rule 5"])
def test_a_slip_says_what_to_give(run, words):
    assert re.search("Give a rule's number|needs --amends", run(*words.split(), exit=2).output)


@pytest.mark.parametrize(
    ("book", "number"),
    [("outpost_errata", "5"), ("outpost", "3"), ("game.rules", "4.0"), ("game.rules", "6.0")],
)
def test_each_line_that_a_new_erratum_offers_leaves_the_rule_as_it_is(run, ask, folder, book, number):
    run("new", "game", "--kind", "hex")
    run("new", "fix", "--amends", book, "--rule", number)
    text = (folder / "fix.rules").read_text()
    assert ask("diff", "fix.rules")["changes"] == []
    offers = re.findall(r"(?m)^  # (?:set|reword|replace|keep) .*\n(?:  #(?:  .*)?\n)*", text)
    assert len(offers) > 3
    for offer in offers:
        (folder / "fix.rules").write_text(text.replace(offer, re.sub("(?m)^  # ?", "  ", offer)))
        changes = rulelang.diff(rulelang.load(book), rulelang.load("fix.rules"))
        assert [change for change in changes if change.only_in is None] == [], offer
