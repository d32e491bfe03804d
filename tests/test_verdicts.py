"""The verdict of `diff --games` under two bots, `--retrain`, `--within`, and what went on in the games."""

import random
import shlex

import numpy as np
import pytest

from rulelang.amend import Version
from rulelang.analysis.intervals import RISK, at_any_time, winnings
from rulelang.analysis.simulate import Plan, Played, Studies
from rulelang.analysis.weighing import Weighing
from rulelang.diagnostics import error
from rulelang.report.balance import weighing_text

# The tactics take the road, and the trained bot the ford.
CROSSING = """
    rulebook "Crossing":
      sides red, blue
    rule 1 "Ways":
      const road_odds = 50
      const ford_odds = 60
      const luck = 0
      action by_road() during game:
        cross(road_odds)
      action by_ford() during game:
        cross(ford_odds)
      tactic by_road.habit: +1
    rule 2 "Crossing":
      procedure cross(odds: Int):
        if roll d100 <= odds + luck:
          end "Across" winner red
      phase game:
        offer red once
        if roll d4 == 1:
          flood()
        end "Stuck" winner blue
    rule 3 "Floods":
      procedure flood():
        say "It rains."
"""
TRAINED = 'format = "rulelang bot"\nversion = 1\n[weights.red.by_ford]\nalways = 2\n'


@pytest.fixture
def diff(write):
    """Gives the words of a study of these amendments."""

    def diff(*lines, has_bot=True):
        write("crossing.rules", CROSSING)
        if has_bot:
            write("crossing.bot", TRAINED)
        text = 'rulebook "E":\n  amends "crossing.rules"\nerratum e:\n' + "".join(f"  {x}\n" for x in lines)
        return "diff", write("e.rules", text), "--jobs", 1

    return diff


@pytest.mark.parametrize(
    ("lines", "verdict", "words"),
    [
        (["set luck = 20"], "tilts", "It tilts the game, with both bots. In the new version, red wins more"),
        (["set ford_odds = 90"], "depends on play", "With the trained bot, red wins more often"),
        (
            ["set road_odds = 20", "set ford_odds = 90"],
            "depends on play",
            "With the tactics bot, blue wins more",
        ),
        (["set luck = 1"], "cannot tell", "cannot tell whether the balance has changed"),
    ],
)
def test_a_change_tilts_the_game_only_if_both_bots_agree(diff, run, ask, lines, verdict, words):
    found = ask(*diff(*lines), "--games", 200, exit=1)["balance"]
    assert found["verdict"] == verdict and [bot["bot"] for bot in found["bots"]] == ["tactics", "trained"]
    assert words in run(*diff(*lines), "--games", 200, exit=1).stdout


def test_the_bots_can_be_named(diff, ask):
    def verdict(*bots):
        words = (word for bot in bots for word in ("--bot", bot))
        return ask(*diff("set ford_odds = 90"), "--games", 200, *words, exit=1)["balance"]["verdict"]

    assert [verdict("tactics"), verdict("trained"), verdict("random", "trained")] == [
        "cannot tell",
        "tilts",
        "tilts",
    ]


def test_the_printed_commands_repeat_a_pair_of_each_bot(diff, run, ask):
    output = run(*diff("set luck = 20"), "--games", 50, exit=1).stdout
    commands = [shlex.split(line)[1:] for line in output.splitlines() if line.startswith("  rulelang play")]
    assert [ask(*words)["winner"] for words in commands] == ["blue", "red"] * 2


NEW_WAY = "action by_boat() during game:", "  cross(95)"


@pytest.mark.parametrize("has_bot", [True, False])
def test_retraining_shows_a_new_strategy(diff, run, ask, has_bot):
    output = run(*diff(*NEW_WAY, has_bot=has_bot), "--games", 300, exit=1).stdout
    assert "cannot tell whether" in output and "no bot took the action" in output and '"by boat"' in output
    assert "--retrain" in output
    found = ask(*diff(*NEW_WAY, has_bot=has_bot), "--games", 300, "--retrain", exit=1)["balance"]
    usual, retrained = found["bots"]
    assert found["verdict"] == "depends on play" and usual["differing"] == 0
    red = next(row for row in retrained["winners"] if row["outcome"] == "red")
    assert retrained["bot"] == "retrained" and red["new"] / 300 == pytest.approx(0.95, abs=0.04)


@pytest.mark.parametrize("engine", ["compiled", "interpreter"])
def test_it_counts_the_games_in_which_each_change_comes_up(diff, run, ask, engine):
    words = (
        *diff("set ford_odds = 61", "replace procedure flood():", '  say "It pours for {roll d6} days."'),
        "--games",
        100,
    )
    usual, trained = ask(*words, "--engine", engine, exit=1)["balance"]["bots"]
    counts = [{x["path"]: x["games"] for x in bot["came_up"]["changes"]} for bot in (usual, trained)]
    assert [count["ford_odds"] for count in counts] == [0, 100]
    # It floods after one in four of the half that are stuck.
    assert 5 <= max(counts[0].values()) == usual["came_up"]["games"] <= 22
    assert (usual["never_taken"], trained["never_taken"]) == (["by_ford"], ["by_road"])
    assert (
        "none of those games came to the change in rule 1" in run(*words, "--bot", "tactics", exit=1).stdout
    )


@pytest.mark.parametrize(
    ("line", "comes_up"),
    [
        ("set alpha.men = 7", True),
        ("set copse.terrain = open", False),
        ("remove bravo", True),
        ("extend roster Unit:\n    | id | side | men | at |\n    | carl | raider | 2 | road |", True),
        ('set fire_table[6, 6..] = "-3"', True),
        ("modifier fire_drm.late: +1 if turn == 99", False),
        ("replace modifier fire_drm.surprise: +2 if turn == 99", True),
        ("replace step fire.resolve:\n    let loss = fire_table[roll d6, firer.men]", True),
    ],
)
def test_each_sort_of_change_is_seen_to_come_up(write, ask, line, comes_up):
    book = write("e.rules", f'rulebook "E":\n  amends "outpost"\nerratum e:\n  {line}\n')
    found = ask("diff", book, "--games", 20, "--jobs", 1, exit=1)["balance"]["came_up"]
    assert found["changes"] and bool(found["games"]) == comes_up


def test_a_bot_that_only_the_new_version_has_plays_both(diff, write, run, ask):
    words = diff("set luck = 20", has_bot=False)
    write("e.bot", TRAINED)
    output = run(*words, "--games", 50, exit=1).stdout
    *_, old, new = (
        shlex.split(line)[1:] for line in output.splitlines() if line.startswith("  rulelang play")
    )
    assert "The trained bot:" in output and [ask(*x)["winner"] for x in (old, new)] == ["blue", "red"]


def test_both_engines_see_the_same_conduct_in_a_real_book(write, ask):
    text = 'rulebook "E":\n  amends "target_iran"\nerratum e:\n  set operational_turns = 10\n'
    words = "diff", write("e.rules", text), "--games", 1, "--jobs", 1, "--bot", "trained"
    compiled, interpreted = (
        ask(*words, "--engine", x, exit=1)["balance"] for x in ("compiled", "interpreter")
    )
    assert compiled["came_up"]["games"] == 1 and compiled["never_taken"]
    assert all(compiled[key] == interpreted[key] for key in ("came_up", "never_taken", "mostly_passing"))


def test_a_removed_rule_is_looked_for_in_the_old_games(diff, run):
    output = run(*diff("remove by_road"), "--games", 20, "--bot", "tactics", exit=1).stdout
    assert "came up in 20 of the first 20 games" in output


def test_a_side_that_mostly_passes_is_named(write, run):
    text = 'rulebook "E":\n  amends "outpost"\nerratum e:\n  remove shoot.always\n'
    output = run("diff", write("e.rules", text), "--games", 10, "--jobs", 1, exit=1).stdout
    assert "with the tactics bot, raider mostly passes, at 100% of its chances to act" in output


# --within


def test_within_plays_until_the_interval_is_narrow_and_finds_a_planted_tilt(diff, ask):
    found = ask(*diff("set luck = 5"), "--within", 2, exit=1)["balance"]
    assert found["verdict"] == "tilts" and found["within"] == "0.0200" and not found["stopped"]
    reaches = [
        abs(float(x) - float(row["change"]))
        for y in found["bots"]
        for row in y["winners"]
        for x in row["interval"]
    ]
    assert 0.018 < max(reaches) <= 0.0201
    red = next(row for row in found["winners"] if row["outcome"] == "red")
    assert float(red["interval"][0]) < 0.05 < float(red["interval"][1])
    assert ask(*diff("set luck = 5"), "--within", 2, "--jobs", 2, exit=1)["balance"] == found


def test_games_is_the_most_that_within_plays(diff, run):
    output = run(*diff("set luck = 5"), "--within", 1, "--games", 120, exit=1).stdout
    assert "120 games" in output and "stopped before every interval was within 1 point" in output


def test_within_gives_up_on_a_version_whose_games_all_break(diff, ask):
    broken = diff("replace procedure cross(odds: Int):", '  say "{1 / (odds - odds)}"')
    assert ask(*broken, "--within", 1, exit=1)["balance"]["games"] == 50


@pytest.mark.parametrize(
    "words", ["--retrain", "--within 0", "--within nan", "--games 5 --retrain --bot search"]
)
def test_what_cannot_be_done_is_refused(diff, run, words):
    run(*diff("set luck = 5"), *words.split(), exit=2)


@pytest.mark.parametrize(("gaining", "losing"), [(0.1, 0.1), (0.3, 0.05), (0.01, 0.0), (0.0, 0.9)])
def test_the_interval_holds_the_truth_at_every_look(gaining, losing):
    dice, truth, missed = np.random.default_rng(1), gaining - losing, 0
    for _ in range(200):
        counts = dice.multinomial(25, [gaining, losing, 1 - gaining - losing], 20).cumsum(0).tolist()
        wealths = (
            max(winnings(a, b, a + b + c, truth), winnings(b, a, a + b + c, -truth)) for a, b, c in counts
        )
        missed += max(wealths) >= np.log(2 / RISK)
    low, high = at_any_time(*counts[-1][:2], 500)
    assert (
        missed <= 10
        and winnings(*counts[-1][:2], 500, high) == pytest.approx(np.log(2 / RISK))
        and low < high
    )


def weighed(studies, seed, within, tilt=0.0):
    """Of made-up games, three pairs in ten of which differ by luck."""
    weighing, dice = Weighing(studies, range(300), within), random.Random(seed)
    while not weighing.is_done:
        games = []
        for _ in studies.each:
            old = dice.random()
            new = (dice.random() if dice.random() < 0.6 else old) - tilt
            games += [
                Played(0, 1, *(("Across", "red") if x < 0.5 else ("Stuck", "blue"))) for x in (old, new)
            ]
        weighing.add(tuple(games))
    return weighing


@pytest.fixture(scope="module")
def studies():
    version = Version.of_text(CROSSING.replace("\n    ", "\n"))
    return Studies([Plan((version, version), bot) for bot in ("tactics", "random")])


@pytest.mark.parametrize("within", [None, 0.14])
def test_two_bots_err_on_one_harmless_change_in_twenty_at_most(studies, within):
    assert sum(weighed(studies, seed, within).verdict != "cannot tell" for seed in range(200)) <= 10


def test_a_study_that_is_cut_short_says_so(studies):
    weighing = weighed(studies, 1, None, tilt=0.3)
    weighing.stop = error("interrupted", "Stopped.")
    assert weighing.verdict == "tilts" and "cut short" in "\n".join(weighing_text(weighing))
