"""Port Stanley: its errata, its combat chart and its games."""

import re
import shutil
import textwrap

import pytest
from conftest import ROOT

import rulelang

OPTIONAL_RULES = ["5.6", "7.10", "8.4.3", "8.4.4", "8.4.5", "14.1.5", "15.3.3", "19.3", "20.0", "21.3"]


def copy_the_book(folder):
    shutil.copy(ROOT / "rulebooks/port_stanley.rules", folder)
    shutil.copytree(ROOT / "rulebooks/port_stanley", folder / "port_stanley")


def test_the_diff_from_the_printing_is_the_errata_box(ask):
    affects_play = {}
    for change in ask("diff", "port_stanley@printed", "port_stanley", exit=1)["changes"]:
        (layer,) = change["layers"]
        affects_play[layer] = affects_play.get(layer, False) or change["affects_play"]
    assert affects_play == {
        "erratum barrage_sight": True,
        "erratum open_sea_survivors": True,
        "erratum combat_table_number": False,
        "erratum patrol_example": False,
        "erratum guards_labels": False,
    }


def test_the_advanced_game_adds_every_optional_rule_and_no_scenario(ask):
    changes = ask("diff", "port_stanley", "port_stanley+advanced", exit=1)["changes"]
    rules = {change["rule"] for change in changes}
    assert rules >= set(OPTIONAL_RULES)
    assert not rules & {"22.1", "22.2.1", "22.2.2"}


def test_without_its_ruling_the_combat_chart_gets_a_warning(ask, folder):
    copy_the_book(folder)
    chapter = folder / "port_stanley/11_combat.rules"
    lines = chapter.read_text(encoding="utf-8").splitlines(keepends=True)
    chapter.write_text("".join(x for x in lines if "ruling repeated_rows" not in x), encoding="utf-8")
    warnings = ask("check", "port_stanley.rules")["diagnostics"]
    assert {warning["code"] for warning in warnings} == {"table-pattern"}
    assert all("land_crt_results" in warning["message"] for warning in warnings)


def test_room_for_harriers_rests_on_a_stand_in_and_room_for_pucaras_does_not():
    rules = rulelang.load("port_stanley")
    assert rules.eval("parking(british_airfield_a)").standins == ["harriers_per_airfield"]
    assert rules.eval("parking(argentine_airfield_a)").standins == []


def test_an_attack_is_followed_through_its_morale_checks(ask):
    puts = [
        "para_2_a=1215",
        "para_2_b=1215",
        "inf_7_a=1216",
        "supplies[britain, 1215]=2",
        "inf_7_a.face_up=yes",
    ]
    answer = ask("ask", "port_stanley", "attack", "1216", "--side", "britain", *(f"--put={x}" for x in puts))
    chances = {effect["text"]: effect["probability"] for effect in answer["effects"]}
    # Out of supply, it passes only on a 1. Column 9 has one S+1 and two S: 1/6 + 2/6 * 5/6.
    assert chances["Regiment 7 A (4) at 1216 loses a step."] == "4/9"


def test_three_battalions_cannot_be_put_in_one_hex(run):
    puts = (f"--put={unit}=1215" for unit in ("para_2_a", "para_2_b", "para_3_a"))
    assert "no hex is overstacked" in run("ask", "port_stanley", *puts, exit=2).output


def test_a_game_that_starts_late_gets_both_brigades(run, write):
    write("late.txt", "turn: 15\nothers: as set up\npara_2_a = 1215\n")
    log = run("play", "port_stanley", "--from", "late.txt", "--invariants").output
    assert log.count("3 Brigade joins") == log.count("5 Brigade joins") == 1
    assert "Stanley holds out" in log


def test_britain_does_not_see_the_order_of_the_set_up():
    game = rulelang.load("port_stanley").play(seed=3, humans=["britain"])
    while "beaches" in game.choice.prompt:
        game.choose(0)
    assert any("Dummy A sets up in" in line for line in game.log())
    seen = "\n".join(game.log("britain"))
    assert "Argentina has deployed" in seen
    assert "sets up in" not in seen
    assert "unidentified" not in seen.lower()


# A battalion and a dummy are the whole garrison. They stay face down, and the bot marches them at once.
SMALL_GARRISON = """
rule "test" "A small garrison":
  trigger leave_two_counters before deployment:
    privately argentina:
      for unit in undeployed() - [inf_3_a, dummy_a]:
        unit.arrives = -1

  insert before expose.which:
    return

  tactic move_unseen.at_once: +100
  tactic move.at_once: +100
  tactic deploy.where.in_town: +1000 if option == stanley
  tactic move_unit.waypoint.out_of_town: +1000 if option != stanley
"""


def detailed_log(run, folder, side, typed):
    copy_the_book(folder)
    with (folder / "port_stanley.rules").open("a", encoding="utf-8") as book:
        book.write(SMALL_GARRISON)
    arguments = ["--human", side, "--seed", 3, "--detail", "--save", "game.json"]
    return run("play", "port_stanley.rules", *arguments, typed=[*typed, "quit"]).output


def test_the_detailed_log_hides_face_down_counters_from_britain(run, folder):
    seen = detailed_log(run, folder, "britain", ["1"] * 6)
    assert "Argentine counters have moved to" in seen
    assert not re.search(r"Unit\?\d+\.at ", seen)
    assert "fullest_hex" not in seen
    assert "inf_3_a" not in seen and "Regiment 3 A" not in seen
    assert "dummy_a" not in seen and "dummy a" not in seen.casefold()


def test_the_detailed_log_hides_the_list_of_beaches_from_argentina(run, folder):
    seen = detailed_log(run, folder, "argentina", [])
    assert "list_beaches" in seen
    assert "Which three beaches" not in seen
    assert "shortlist" not in seen
    assert seen.count("List of invasion beaches") == seen.count("List of invasion beaches: ?") > 0


# A scene takes the place of the game. The bot loads all that it can, and takes it to 1217.
SCENE = """
rulebook "A scene":
  amends "port_stanley.rules"

rule "test" "A scene":
  replace phase game:
    lay_out()
    SCENE
    choose(britain, 1..2, "Seen enough?")
    end "Over"

  phase lay_out unlogged:
    screened = true during this lay_out
    available[apc] = 1
    available[helicopter] = 1
    LAYOUT

  tactic drive_on.get_on.everyone: +1
  tactic drive_on.waypoint.to_the_spot: +1000 if option == 1217
  tactic airlift.who.everyone: +1
  tactic pick_landing_zone.where.to_the_spot: +1000 if option == 1217
  tactic step_off.where.to_the_spot: +1000 if option == 1217
"""

# The two counters that change places, the layout, what happens, and words that Britain must be shown.
SCENES = {
    "an APC's followers": (
        ("inf_12_b", "dummy_a"),
        "put([apc_a], 1215)\nput_face_down([inf_12_b, dummy_a], 1215)",
        "drive(apc_a)",
        "Face-down counters go with it.",
    ),
    "a helicopter's passengers": (
        ("inf_12_b", "dummy_a"),
        "put([army_helicopter_a], 1215)\nput_face_down([inf_12_b, dummy_a], 1215)",
        "airlift(army_helicopter_a, 1215)",
        "have moved to 1217, which now holds 3",
    ),
    "the hexes to attack": (
        ("inf_3_a", "inf_12_f"),
        "put_supplied([para_2_a], 1215)\nput_face_down([inf_3_a], 1214)\nput_face_down([inf_12_f], 1216)",
        "land_orders(britain)",
        "attack: choose the target",
    ),
}


@pytest.mark.parametrize("detail", [[], ["--detail"]], ids=["log", "detail"])
@pytest.mark.parametrize(("pair", "layout", "scene", "words"), SCENES.values(), ids=SCENES)
def test_britain_is_shown_the_same_whichever_counter_is_which(
    run, write, folder, pair, layout, scene, words, detail
):
    def shown():
        options = ["--human", "britain", "--seed", 1, "--save", "game.json", *detail]
        output = run(
            "play", "scene.rules", *options, typed=["why", "look Unit", "attack", "look", "quit"]
        ).stdout
        (folder / "game.json").unlink()
        return output

    copy_the_book(folder)
    write(
        "scene.rules",
        SCENE.replace("SCENE", scene).replace("LAYOUT", textwrap.indent(layout, "    ").strip()),
    )
    before = shown()
    assert words in before

    # A counter's handle and hex go with its id, and what it really is goes with its row.
    roster = folder / "port_stanley/counters.rules"
    other = dict([pair, reversed(pair)])
    text = roster.read_text(encoding="utf-8")
    roster.write_text(
        re.sub(rf"(?<=\| )({'|'.join(pair)})\b", lambda id: other[id[0]], text), encoding="utf-8"
    )
    assert shown() == before


@pytest.mark.parametrize("bot", ["tactics", "random"])
def test_games_finish_under_several_variants(ask, bot):
    summary = ask(
        "simulate",
        "port_stanley+advanced+historical+better_troops",
        "--games",
        1,
        "--seed",
        8,
        "--bot",
        bot,
        "--jobs",
        1,
    )
    assert sum(summary["results"].values()) == 1
