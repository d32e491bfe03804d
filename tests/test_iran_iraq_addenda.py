"""The Iran-Iraq addenda, as an amendment of their stand-in base game."""

from collections import Counter
from fractions import Fraction
from itertools import product

import pytest
from conftest import ROOT

import rulelang

BOOK = "iran_iraq_addenda"
BASE = ROOT / "rulebooks" / BOOK / "base.rules"
EVERYTHING = "+tanker_war+iranian_road+leaders+para_drop"
# The printed columns, for rolls of 2 to 12.
TANKER_WAR = {
    "iraq": ["WA", "WA", "TBO", "NE", "-1 RP", "WNT", "-2 RP", "HHK", "LRR", "+1 VP/-1 RP", "WNI"],
    "iran": ["WR", "WR", "NE", "NE", "-1 RP", "WNT", "-1 RP", "TBO", "GNI", "WNI & -1 RP", "WNI"],
}


def one_throw(side, bonus):
    totals = (min(12, a + b + bonus) for a, b in product(range(1, 7), repeat=2))
    return Counter(TANKER_WAR[side][total - 2] for total in totals)


@pytest.mark.parametrize("side", TANKER_WAR)
@pytest.mark.parametrize(("turn", "bonus", "again"), [(11, 0, 1), (20, 1, 2)])
def test_odds_solve_the_tanker_wars_endless_re_rolls(ask, side, turn, bonus, again):
    first, later = one_throw(side, bonus), one_throw(side, again)
    expected = {
        result: Fraction(first[result], 36) + Fraction(first["TBO"] * later[result], 36 * (36 - later["TBO"]))
        for result in (first + later).keys() - {"TBO"}
    }
    found = ask("odds", f"{BOOK}+tanker_war", f"tanker_throw({side}, {bonus})", "--given", f"turn = {turn}")
    assert {row["value"]: Fraction(row["probability"]) for row in found["outcomes"]} == expected


def test_the_diff_files_each_change_under_its_number(ask):
    changes = ask("diff", BOOK, exit=1)["changes"]
    by_path = {change["path"]: change for change in changes if change["affects_play"]}
    expected = {
        "hopeless_attack": "A8",
        "combat_drm.high_odds": "A9",
        "random_events[31]": "A40",
        "last_turn": "A45",
        "form": "A59",
        "may_move.mountain_divisions": "A62",
        "Hex.blocked[2533/2633]": "A69",
    }
    assert {path: by_path[path]["rule"] for path in expected} == expected
    assert (by_path["last_turn"]["old"], by_path["last_turn"]["new"]) == ("24", "28")


def test_the_base_game_stands_alone(ask):
    assert ask("check", BASE)["diagnostics"] == []
    assert ask("test", BASE)["passed"] > 0
    assert sum(ask("simulate", BASE, "--games", 1, "--jobs", 1)["results"].values()) == 1


@pytest.mark.parametrize("bot", ["tactics", "random"])
def test_games_finish_under_every_variant(ask, bot):
    summary = ask("simulate", BOOK + EVERYTHING, "--games", 1, "--bot", bot, "--jobs", 1)
    assert sum(summary["results"].values()) == 1


@pytest.mark.parametrize("variants", ["", "+back_to_iraq"])
def test_iraq_attacks_and_invades_in_1980_and_iran_stays_at_home(write, variants):
    watch = """
        rule "watch" "Stop after Turn 1":
          var attacked: Bool = false
          trigger note_attack before attack if actor == iraq and hex.home == iran:
            attacked = true
          trigger verdict after game_turn:
            let invaded = any(hex_of(u).home == iran for u in deployed(iraq) if not is_a(u, kurds))
            end "Iraq attacked: {attacked}, invaded: {invaded}. Iran invaded: {rallies > 0}."
        """
    rules = rulelang.load(f"{BOOK}{variants}+{write('watch.rules', watch)}")
    results = {rules.play(seed=seed).result for seed in range(1, 6)}
    assert results == {"Iraq attacked: true, invaded: true. Iran invaded: false."}


def test_iran_carries_the_war_into_iraq_in_1982(write):
    watch = """
        rule "watch" "Stop when Iran enters Iraq":
          trigger verdict when rallies > 0:
            end "Iran enters Iraq in {year()}"
        """
    rules = rulelang.load(f"{BOOK}+{write('watch.rules', watch)}")
    assert {rules.play(seed=seed).result for seed in (1, 2)} == {"Iran enters Iraq in 1982"}


def test_on_the_second_map_the_tanker_war_is_fought_from_the_south_box(ask):
    def may_raid(at):
        given = f"turn = 11; ir_marines_23.at = {at}"
        return ask("eval", BOOK + EVERYTHING, "allowed(tanker_attack(ir_marines_23))", "--given", given)[
            "value"
        ]

    assert (may_raid("south_iran"), may_raid("north_iran")) == ("true", "false")


def test_no_leader_re_rolls_the_tanker_war():
    rules = rulelang.load(f"{BOOK}+tanker_war+leaders")
    attack = "turn = 11; tanker_attack(ir_marines_23); [rerolls[iran] > 0, ir_marines_23.state == dead]"
    assert rules.eval(attack, dice=[1, 1]).value == "[false, true]"


@pytest.mark.parametrize(
    ("shift", "words"),
    [(4, "8:1 or better, so the result is 0/3"), (-5, "1:3 or worse, so the result is 3/0")],
)
def test_the_log_gives_an_automatic_result(shift, words):
    battle = "skirmish([iq_special_div, iq_mountain_2], [ir_mountain_1])"
    explained = rulelang.load(BOOK).eval(f"combat_result({battle})", given=f"support_shift = {shift}")
    assert words in explained.explanation[-1]


def test_prompts_name_a_unit_and_give_its_strengths():
    game = rulelang.load(BOOK).play(humans=["iraq"])

    def pick(start):
        game.choose(next(i for i, label in enumerate(game.choice.options) if label.startswith(start)))

    while not any(label.startswith("move") for label in game.choice.options):
        game.choose(len(game.choice.options) - 1)
    pick("move")
    pick("iq_armor_12")
    assert game.choice.prompt.startswith("Where does 12th Armor 1-1-5 go? An Nasiriyah (2029) ends")


@pytest.mark.parametrize("book", [BOOK, BASE])
@pytest.mark.parametrize(
    ("edits", "requirement"),
    [
        (["iq_armor_3=2927"], "no hex holds units of both sides"),
        (["ir_armor_21=2927", "ir_armor_24=2927"], "every stack keeps to the rules of stacking"),
        (["ir_guard_1=2927"], "every stack keeps to the rules of stacking"),
        (["iq_armor_3=2734"], "only Iranian Marines are at sea"),
        (["iq_air_1=2122"], "air markers stay off the map"),
        (["iq_armor_3.steps=3"], "no unit has more steps than its counter"),
    ],
)
def test_an_impossible_position_is_refused(run, book, edits, requirement):
    result = run("ask", book, *(word for edit in edits for word in ("--put", edit)), exit=2)
    assert requirement in result.output
