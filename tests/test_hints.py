"""A newcomer's slips, made in the game of docs/hex_maps.md, get a hint that says what to do."""

import re

import pytest
from conftest import ROOT

pytestmark = pytest.mark.usefixtures("scratch_cache")
PAGE = (ROOT / "docs/hex_maps.md").read_text(encoding="utf-8")
GAME = "".join(re.findall(r"(?ms)^```rules\n(.*?)^```$", PAGE))


@pytest.fixture
def valley(write):
    def valley(old="", new=""):
        assert old in GAME
        return write("valley.rules", GAME.replace(old, new, 1))

    return valley


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("at: Hex?", "at: Hex", "declare its type as `Hex?`"),
        ("allowance.all: +2", "allowance.all: +opposite(0101, 0202).row", "`surely(opposite(0101, 0202))`"),
        ("if not fits(unit, hex)", "if adjacent(hex, unit)", "The second hex of `adjacent`"),
        ("in_enemy_zone(unit.side, hex)", "in_enemy_zone(unit.side, to)", "you can use `unit` and `hex`."),
        ("allowance.all: +2", "allowance.all: x2", "*2"),
        ("to.terrain == rough", "to.row is 3", "write =="),
        ("enum Outcome", "result Outcome", "each case on a line of its own"),
        (
            "forbid may_retreat.zone",
            "forbid retreat.zone",
            "`retreat` is declared with `procedure`, so it takes no",
        ),
        ("  tactic move.always", "  trigger t on routed: pass\n  tactic move.always", "entered and shed"),
        ("terrain(c = clear", "terrain(. = clear", "map Hex.terrain(c = clear"),
        ("| 2:1 |", "| 2::1 |", "Odds look like 1:2"),
        ("| NE  | DR  | DE  |", "| –   | DR  | DE  |", 'a `result`, with `name = "-"`'),
        ("erratum survey:", 'erratum survey:\n  clarify 1 "Words."', "in triple quotes"),
        ("count(units) > 1", "count(units where strength > 1) > 1", "write `it.strength`"),
        ("count(units) > 1", "all(units where it.strength > 1)", "all(it.strength > 1 for it in units)"),
        ("offer side", "offer actor", "have the action pass `actor` to it"),
        ("0402/SE NE", "0401/N", "The N side of 0401 is the edge of the map"),
        ("erratum survey:", "erratum survey:\n  remove zzz", "An amendment can name `crt`, "),
        ("erratum survey:", "erratum survey:\n  remove ground", "write `step_cost.ground`"),
        ("erratum survey:", "erratum survey:\n  set step_cost.road = *2", "Give just the amount"),
        ("roll d6", "roll die", "`roll d6`"),
        ("DE: delete target", "DE: remove target", "write `delete`"),
        ("odd columns low", "odd rows low", "hexes odd columns low"),
        ("0402/SE NE", "0402/E", "N, NE, SE, S, SW and NW"),
        ("| red  | 4 ", "| red  | ½ ", "declare the type as `Number`"),
        ("use hex_game", "include more.rules", "Put it in double quotes."),
        ('3 "Movement"', "3 “Movement”", 'Type " instead.'),
    ],
)
def test_a_slip_gets_its_hint(run, valley, old, new, words):
    assert words in run("check", valley(old, new), exit=1).output


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["check", "valley"], "Did you mean `valley.rules`?"),
        (["check", "valley.rules+rain"], "give that file"),
        (["render", "valley.rules", "--since", "2026-01-01", "-o", "v.html"], "game.rules@2026-01-01"),
        (["render", "valley.rules", "-o", "v.pdf"], "print that from a browser"),
        (["eval", "valley.rules", "attack(guard, [foot])"], "For blue, "),
    ],
)
def test_a_slip_in_a_command_gets_its_hint(run, valley, command, words):
    valley()
    assert words in run(*command, exit=2).output


def test_a_failed_example_does_not_explain_a_fraction(run, valley):
    book = valley("foot.spent == 1", "foot.spent == 1 / 2")
    assert "but foot.spent is 1.\n" in run("test", book, exit=1).output


def test_an_endless_action_is_suggested_as_a_cause(run, valley, monkeypatch):
    monkeypatch.setattr("rulelang.limits.DECISIONS", 200)
    book = valley("    forbid spent if has_acted(unit)\n", "")
    assert "an action that stays legal" in run("play", book, exit=2).output


def test_a_whole_action_may_be_on_one_line(run, valley):
    output = run("play", valley(), "--human", "red", typed=["move foot", "quit"]).output
    assert "Where does Foot go?" in output.partition("red> move foot")[2]


@pytest.mark.parametrize("bot", ["tactics", "random"])
def test_the_game_plays_to_its_end(ask, valley, bot):
    found = ask("simulate", valley(), "--games", 10, "--bot", bot, "--jobs", 1)
    assert found["games"] == 10
    assert not found["broken"]
