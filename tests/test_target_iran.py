"""Target Iran: its misprints, its stand-ins, its variants and its games."""

import re

import pytest

import rulelang

BOOK = "target_iran"
OPTIONS = "+market_price+crisis_contingencies+optional_units+joint_operations+critical_wmd+accelerated_crisis"
BOOKS_OWN_COMBAT = "combat in a port"


def test_the_printed_infowar_line_has_a_gap(ask):
    (gap,) = ask("check", f"{BOOK}@printed", exit=1)["diagnostics"]
    assert gap["code"] == "table-gap"
    assert "iranian_actions[infowar, 4]" in gap["message"]


def test_the_errata_change_play_in_just_the_two_misprints(ask):
    changes = ask("diff", f"{BOOK}@printed", BOOK, exit=1)["changes"]
    paths = {change["path"] for change in changes if change["affects_play"]}
    assert paths == {"iranian_actions[infowar, 4]", "combat.second_fire"}


def test_the_books_own_example_needs_the_second_fire_erratum(ask):
    assert ask("test", f"{BOOK}~second_fire", "--only", BOOKS_OWN_COMBAT, exit=1)["failed"] == 1
    assert ask("test", f"{BOOK}~infowar_four", "--only", BOOKS_OWN_COMBAT)["passed"] == 1


def test_games_stop_naming_a_chart_that_its_owner_has_replaced(ask, write):
    write(
        "mine.rules",
        """
        rule "hyperwar_targeting":
          replace table hyperwar_targeting(total: 2d6) -> Space:
            | total | base        |
            | 2..7  | gcc_base    |
            | 8..12 | israel_base |
        """,
    )
    before, after = (str(ask("play", book, "--seed", 2)["standins"]) for book in (BOOK, f"{BOOK}+mine.rules"))
    assert "hyperwar_targeting" in before
    assert "hyperwar_targeting" not in after
    assert "oil_fluctuation" in after


@pytest.mark.parametrize("forbidding", ["crisis_contingencies", "accelerated_crisis"])
def test_israel_alone_excludes_the_contingencies(ask, forbidding):
    (conflict,) = ask("check", f"{BOOK}+israelis_only+{forbidding}", exit=1)["diagnostics"]
    assert conflict["code"] == "amendment-conflict"


@pytest.mark.parametrize("bot", ["tactics", "random"])
def test_games_finish_under_several_variants(ask, bot):
    summary = ask("simulate", BOOK + OPTIONS, "--games", 2, "--bot", bot, "--jobs", 1)
    assert sum(summary["results"].values()) == 2


def test_the_tactics_can_win_but_do_not_always(ask):
    winners = ask("simulate", BOOK, "--games", 10, "--jobs", 1)["winners"]
    assert 0 < winners["coalition"] < 10


def test_the_player_takes_every_decision_and_never_sees_a_blind_draw():
    game = rulelang.load(BOOK).play(seed=1, humans=["coalition", "iran"])
    assert game.view("iran")["Iranian#1.counter"] == "wmd_site"
    assert game.view("coalition")["Iranian#1.counter"] == "?"
    assert not re.search("WMD facility|infantry|decoy", str(game.log("coalition")))
    while game.choice:
        assert game.choice.side == "coalition"
        game.choose(0)
    assert game.result


def test_reinforcing_the_gulf_keeps_the_terrain_chart_out_of_the_log():
    log = str(rulelang.load(BOOK).play(seed=2).log())
    assert "Iran places a face-down unit at Gulf node" in log
    assert "Terrain Effects Chart" not in log


def test_the_log_uses_printed_names():
    log = "\n".join(rulelang.load(BOOK).play(seed=1).log())
    assert "WMD facility at Arak" in log
    assert not re.search("[_#]| at (tehran|qom|arak)", log)
