"""A witness is a position and an action, which `ask` answers differently under the two versions."""

import json
import os
import subprocess
import sys

import pytest
from test_diff import edited

DUEL = """
    rulebook "Duel":
      sides red, blue
    rule 1 "Pieces":
      kind Field:
        is_open: Bool = true
      roster Field:
        | id    |
        | ford  |
        | hill  |
        | marsh |
      kind Unit:
        side: Side
        strength: Int
        at: Field? = none
      roster Unit:
        | id    | side | strength | at   |
        | horse | red  | 4        | ford |
        | guns  | red  | 2        |      |
        | foot  | blue | 1        | hill |
      var turn = 0
      var is_wet = false
    rule 2 "Play":
      phase game:
        while turn < 2:
          turn += 1
          weather()
          battle(red)
        end "Nightfall"
      phase weather:
        is_wet = roll d6 >= 6
      phase battle(side: Side):
        offer side
      def bonus(unit: Unit) = 1 if unit.at == marsh else 0
      action attack(unit in Unit where it.side == actor and it.at != none) during battle:
        require foot.at != none
        if roll d6 <= unit.strength + bonus(unit):
          foot.at = none
"""
IN_THE_MARSH = """
      example "The marsh helps":
        horse.at = marsh
        expect bonus(horse) == 1
"""
A_CHARGE = """
      example "A charge":
        horse.at = hill
        dice 1
        attack(horse)
        expect foot.at == none
"""


@pytest.fixture
def versions(write):
    def versions(old, new, more=""):
        text = DUEL + more
        assert old in text
        return write("old.rules", text), write("new.rules", text.replace(old, new))

    return versions


@pytest.fixture
def witness(ask, write):
    """Of an action, once `ask` has been seen to repeat it."""

    def witness(old, new, *options):
        found = ask("diff", old, new, "--witness", *options, exit=1)["witness"]
        assert found["shows"] == "action"
        position = write("position.txt", found["position"])
        for book, odds in ((old, found["odds"]["old"]), (new, found["odds"]["new"])):
            assert ask("ask", book, *found["action"], "--from", position, exit=int(not odds["legal"])) == odds
        assert found["odds"]["old"] != found["odds"]["new"]
        return found

    return witness


def chances(found):
    """Of the one thing that can come of it, under each version."""
    return [found["odds"][version]["effects"][0]["probability"] for version in ("old", "new")]


def test_a_strength_that_goes_from_4_to_5_shows_in_an_attack(versions, witness):
    found = witness(*versions("| 4  ", "| 5  "))
    assert (found["action"], chances(found)) == (["attack", "horse"], ["2/3", "5/6"])
    assert "strength" not in found["position"]


def test_a_strength_that_play_can_change_shows_in_an_attack_too(versions, witness):
    more = "      procedure weaken(unit: Unit):\n        unit.strength -= 1\n"
    found = witness(*versions("| 4  ", "| 5  ", more))
    assert (found["action"], chances(found)) == (["attack", "horse"], ["2/3", "5/6"])


def test_a_broken_example_gives_a_position_that_play_never_comes_to(versions, witness, ask):
    books = versions("1 if unit.at", "-1 if unit.at", IN_THE_MARSH)
    found = witness(*books, "--save", "w.save")
    assert (found["example"], chances(found)) == ("The marsh helps", ["5/6", "1/2"])
    assert ask("replay", "w.save", "--against", books[1], exit=1)["divergence"]["subject"] == "foot.at"


def test_a_piece_that_is_off_the_map_takes_the_place_of_one_in_an_example(versions, witness):
    found = witness(*versions("| 2  ", "| 3  ", A_CHARGE), "--steps", 3000)
    assert (found["action"], chances(found)) == (["attack", "guns"], ["1/3", "1/2"])


def test_the_search_starts_from_a_given_position_and_its_save_holds_that(versions, witness, ask, folder):
    books = versions("1 if unit.at", "-1 if unit.at")
    assert ask("diff", *books, "--witness", "--steps", 200, exit=1)["witness"] is None
    assert chances(witness(*books, "--put", "horse=marsh", "--save", "w.save")) == ["5/6", "1/2"]
    assert json.loads((folder / "w.save").read_text().splitlines()[0])["position"]["edits"] == "horse=marsh"
    assert ask("replay", "w.save", "--against", books[1], exit=1)["divergence"]["subject"] == "foot.at"


def test_a_start_that_cannot_be_played_from_is_an_error(versions, run, write):
    books = versions("| 4  ", "| 5  ")
    assert "dragon" in run("diff", *books, "--witness", "--put", "dragon=hill", exit=2).stderr
    assert (
        "never comes" in run("diff", *books, "--witness", "--from", write("p.txt", "turn: 9"), exit=2).stderr
    )
    assert "--save" in run("diff", *books, "--save-example", "e.rules", "--put", "guns=hill", exit=2).stderr


def test_a_game_with_an_edit_is_replayed_under_other_rules(versions, ask, run, folder):
    old, new = versions("1 if unit.at", "-1 if unit.at")
    run("play", old, "--save", "g.save")
    events = [
        {"roll": [1], "sides": 6},
        {"edit": "horse = marsh"},
        *({"side": "red", "choice": choice} for choice in ("attack", "horse")),
        {"roll": [4], "sides": 6},
    ]
    heading = json.loads((folder / "g.save").read_text().splitlines()[0]) | {"version": 2}
    (folder / "g.save").write_text("".join(f"{json.dumps(x)}\n" for x in [heading, *events]))
    assert ask("replay", "g.save", "--against", new, exit=1)["divergence"]["events"] == events
    assert ask("replay", "g.save", "--against", old)["divergence"] is None


@pytest.mark.parametrize("condition", ["turn < 2", "turn > 5"])
def test_an_action_that_one_version_forbids(versions, witness, condition):
    old, new = versions("require foot.at != none", f"require foot.at != none and {condition}")
    assert [odds["legal"] for odds in witness(old, new)["odds"].values()] == [True, False]
    assert [odds["legal"] for odds in witness(new, old)["odds"].values()] == [False, True]


def test_an_offer_that_one_version_skips_for_a_later_one(versions, witness):
    more = """
      phase rest:
        offer red
      action camp() during rest:
        is_wet = false
      trigger then_rest after battle:
        rest()
    """
    old, new = versions("require foot.at != none", "require foot.at == none", more)
    assert witness(old, new)["action"] == witness(new, old)["action"] == ["attack", "horse"]


def test_a_choice_that_one_version_does_not_offer(versions, witness, run):
    more = "      action ride() during battle:\n        horse.at = choose(actor, [ford, hill, marsh])\n"
    old, new = versions("hill, marsh]", "hill]", more)
    found = witness(old, new)
    assert (found["action"], found["odds"]["new"]["legal"]) == (["ride", "--answer", "ride:marsh"], False)
    assert "No decision takes" in run("ask", old, "ride", "--answer", "ride:moon", exit=2).stderr


def test_the_weather_is_a_step_with_odds(versions, ask):
    found = ask("diff", *versions("d6 >= 6", "d6 >= 5"), "--witness", exit=1)["witness"]
    assert (found["shows"], found["step"], found["action"]) == ("step", "weather", None)
    assert chances(found) == ["1/6", "1/3"]


def test_a_starting_value_alone_is_labelled(versions, run, ask):
    books = versions("mood = 1", "mood = 2", "      var mood = 1\n")
    assert ask("diff", *books, "--witness", "--steps", 200, exit=1)["witness"]["shows"] == "start"
    assert "Only a starting value differs" in run("diff", *books, "--witness", "--steps", 200, exit=1).stdout


def test_a_variant_of_a_book_with_hidden_values(witness):
    found = witness("outpost", "outpost+night")
    assert found["action"][0] == "shoot" and "?" not in found["position"]


def test_a_hidden_strength(write, witness):
    assert (
        "guard"
        in witness("outpost", write("new.rules", edited((r"garrison \| 4 ", "garrison | 6 "))))["action"]
    )


def test_a_map_of_hexes(run, write, witness):
    run("new", "game", "--kind", "hex")
    erratum = (
        'rulebook "E":\n  amends "game.rules"\nforbid may_attack.tired if move(unit) done this player_turn\n'
    )
    found = witness("game.rules", write("e.rules", erratum))
    assert [odds["legal"] for odds in found["odds"].values()] == [True, False]


def test_the_printed_command_repeats_the_question(versions, run):
    text = run("diff", *versions("| 4  ", "| 5  "), "--save-position", "p.txt", exit=1).stdout
    assert "At Ford: Horse." in text
    for output in (text, run(*text.splitlines()[-1].split()[1:]).stdout):
        assert "66.7% 83.3% +16.7" in " ".join(output.split())


def test_a_terminal_is_shown_the_changes_and_then_progress(versions):
    reader, terminal = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "rulelang", "diff", *versions("| 4  ", "| 5  "), "--witness"]
    subprocess.run(command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    shown = os.read(reader, 100_000).decode()
    os.close(reader)
    os.close(terminal)
    assert shown.index("1 change,") < shown.index("Looking for a witness") < shown.index("Witness:")
