"""`diff --games`: paired dice, and intervals that mean what they say."""

import json
import math
import shlex
from collections import Counter

import pytest

import rulelang
from rulelang.amend import Version
from rulelang.analysis.balance import Balance
from rulelang.analysis.intervals import Z_95, tango
from rulelang.analysis.simulate import Study, Table

# The label tells every die and pick, so two games have the same result only if they share them all.
DIARY = """
rulebook "Diary":
  sides red
kind Unit:
  done: Bool = false resets each turn
roster Unit:
  | id |
  | a  |
  | b  |
var seen: [Int]
var junk = 0
procedure die() -> Int:
  return roll d100
action act(unit in Unit, way in 1..50) during turn:
  forbid spent if unit.done
  unit.done = true
  seen += [way, die()]
tactic act.always: +1
phase turn:
  seen += [roll d100]
  step middle:
    seen += [die(), draw(1..50), choose(red, 1..50)]
  offer red
phase game:
  repeat 3:
    turn()
  end "{sort(seen)}"
"""

DUEL = """
rulebook "Duel":
  sides red, blue
modifiers need from 4:
  base: +0
procedure hits() -> Bool:
  return roll d6 >= need()
phase game:
  if hits():
    end "Quick" winner red
  if draw([1, 1, 2]) == choose(blue, 1..3):
    end "Slow" winner red
  end "Miss" winner blue
variant even:
  replace procedure hits() -> Bool:
    let face = roll d6
    return face % 2 == 0 if face > 2 else roll d6 > 1
"""


def balance_of(old, new, seeds, bot="tactics"):
    table = Table(Study((Version.of_text(old), Version.of_text(new)), bot))
    balance = Balance(table, seeds)
    for seed in seeds:
        balance.add(table.play(seed))
    return balance


def edited(text, old, new):
    assert old in text
    return text.replace(old, new)


def test_the_report(run, snapshot):
    assert run("diff", "outpost", "outpost_errata", "--games", 60, "--jobs", 1, exit=1).stdout == snapshot


@pytest.mark.parametrize("bot", ["tactics", "random"])
def test_a_book_against_itself_gives_zero(run, ask, bot):
    options = ["diff", "outpost", "outpost", "--games", 30, "--bot", bot, "--jobs", 1]
    balance = ask(*options)["balance"]
    assert (balance["pairs"], balance["differing"], balance["bot"]) == (30, 0, bot)
    assert {(row["change"], row["verdict"]) for row in balance["results"] + balance["winners"]} == {
        ("0.0000", "cannot tell")
    }
    text = run(*options).stdout
    assert "cannot tell whether the balance has changed" in text
    assert "Every pair of games ended the same way." in text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("phase game:\n", "phase game:\n  junk = roll d6\n"),
        ("phase turn:\n", "phase turn:\n  junk = roll d100\n"),
        ("phase turn:\n", "phase turn:\n  junk = die()\n"),
        ("phase turn:\n", "phase turn:\n  junk = choose(red, 1..9) + draw(1..9)\n"),
        ("  return roll d100", "  repeat roll d6: junk += roll d6\n  return roll d100"),
        ("[roll d100]", "[0 + roll d100]"),
        ("die(", "throw("),
        ("var junk = 0", "var junk = 0\ntrigger noise after act:\n  junk = die()"),
        ("tactic act", "action fidget() during turn:\n  require junk == 0\n  junk = die()\ntactic act"),
        ("tactic act", "erratum e:\n  insert before turn.middle:\n    junk = die()\ntactic act"),
        (
            "tactic act",
            "erratum e:\n  replace procedure die() -> Int:\n    junk = roll d6\n"
            "    return previous()\ntactic act",
        ),
    ],
)
def test_an_extra_roll_or_decision_moves_no_other(old, new):
    text = edited(DIARY, old, new)
    text += "tactic fidget.first: +9\n" * ("fidget" in text)
    balance = balance_of(DIARY, text, range(10))
    assert (balance.results.pairs, len(balance.results.old), balance.differing) == (10, 10, 0)


def test_a_longer_loop_in_one_turn_leaves_the_next_turns_alone():
    old = edited(
        DIARY, "  seen += [roll d100]", "  for i in 1..2:\n    let n = die()\n    seen += take([n], 3 - i)"
    )
    assert balance_of(old, edited(old, "in 1..2:", "in 1..3:"), range(10)).differing == 0


def test_no_die_is_used_twice():
    """Two rolls, or two picks, that shared an address would agree in every game."""
    book = edited(DIARY, "sort(seen)", "seen")
    games = [json.loads(f"[{label}]") for label in balance_of(book, book, range(60)).results.old]
    columns = [tuple(sorted(range(60), key=column.__getitem__)[:5]) for column in zip(*games, strict=True)]
    assert len(set(columns)) == len(columns) == 24


def test_an_extra_option_changes_a_pick_only_by_being_picked():
    book = 'rulebook "A":\n  sides red\nphase game:\n  end "{choose(red, 1..4)}"\n'
    outcomes = balance_of(book, edited(book, "1..4", "0..4"), range(200)).results
    assert all(outcomes.new[pick] == outcomes.both[pick] for pick in "1234")
    assert 25 < outcomes.new["0"] < 55


def test_intervals_cover_the_true_change_as_often_as_they_claim(write):
    books = [rulelang.load(write("duel.rules", DUEL) + ending) for ending in ("", "+even")]
    old, new = (book.odds("game()", choices="random") for book in books)
    assert (str(old["Quick"]), str(new["Quick"])) == ("1/2", "11/18")
    table = Table(Study(tuple(book._version for book in books), "random"))
    covered, seen, studies, games = Counter(), [Counter(), Counter()], 400, 50
    for study in range(studies):
        balance = Balance(table, range(study * games, (study + 1) * games))
        for seed in balance.seeds:
            balance.add(table.play(seed))
        for shift in balance.results.shifts():
            low, high = shift.interval
            covered[shift.outcome] += low <= new[shift.outcome] - old[shift.outcome] <= high
        seen = [seen[0] + balance.results.old, seen[1] + balance.results.new]
    # 95%, give or take 2.75 standard errors: too wide fails as well as too narrow.
    assert all(0.92 <= covered[label] / studies <= 0.98 for label in old), covered
    for exact, counts in zip((old, new), seen, strict=True):
        assert all(abs(counts[label] / (studies * games) - exact[label]) < 0.01 for label in exact)


@pytest.mark.parametrize(("gain", "loss"), [(0.2, 0.1), (0.05, 0.05), (0.1, 0), (0.02, 0.3), (0.45, 0.5)])
def test_exact_coverage_over_every_way_that_sixty_pairs_can_fall(gain, loss):
    covered = 0
    for gained in range(61):
        for lost in range(61 - gained):
            ways = math.comb(60, gained) * math.comb(60 - gained, lost)
            chance = ways * gain**gained * loss**lost * (1 - gain - loss) ** (60 - gained - lost)
            if chance > 1e-7:
                low, high = tango(gained, lost, 60)
                covered += chance * (low <= gain - loss <= high)
                assert (low > 0 or high < 0) == ((gained - lost) ** 2 > Z_95**2 * (gained + lost)), "McNemar"
    assert 0.935 < covered < 0.98


def test_intervals_at_the_extremes():
    edge = Z_95**2 / (100 + Z_95**2)
    assert tango(0, 0, 100) == pytest.approx((-edge, edge))
    assert tango(100, 0, 100) == pytest.approx((1 - 2 * edge, 1))
    assert tango(0, 1, 1)[0] == -1


def test_results_are_the_same_for_any_number_of_jobs(ask):
    options = ["diff", "outpost_errata", "--games", 25, "--jobs"]
    assert ask(*options, 1, exit=1) == ask(*options, 3, exit=1)


def test_it_names_the_stand_ins_of_both_versions(write, run, ask):
    house = write("house.rules", 'standin "A guess."\nmodifier fire_drm.luck: +1\n')
    options = ["diff", f"outpost+{house}", "--games", 2, "--jobs", 1]
    assert ask(*options, exit=1)["balance"]["standins"] == ["Unit", "fire_drm.luck"]
    assert "fire_drm.luck" in run(*options, exit=1).stdout.partition("Balance:")[2]


def printed_commands(text):
    return [
        shlex.split(line.partition("rulelang ")[2]) for line in text.splitlines() if "rulelang play" in line
    ]


@pytest.mark.parametrize("bot", ["tactics", "random"])
def test_play_repeats_both_games_of_a_pair(write, run, ask, bot):
    other = edited(edited(DIARY, "phase turn:\n", "phase turn:\n  seen += [die()]\n"), "die(", "throw(")
    options = ["diff", write("a b.rules", DIARY), write("c.rules", other), "--games", 1, "--bot", bot]
    rows = ask(*options, exit=1)["balance"]["results"]
    commands = printed_commands(run(*options, exit=1).stdout)
    for side, command in zip(("old", "new"), commands, strict=True):
        assert [ask(*command)["result"]] == [row["outcome"] for row in rows if row[side]]


def test_the_base_of_an_amending_file_is_named_with_its_variants(run):
    old, _ = printed_commands(
        run("diff", "outpost_errata.rules+night", "--games", 20, "--jobs", 1, exit=1).stdout
    )
    assert old[1] == "outpost.rules+night"


def test_a_pair_with_a_broken_game_is_left_out_and_can_be_watched(write, run, ask):
    brittle = edited(DUEL, "  if hits():", "  let x = 1 / (roll d6 - 6)\n  if hits():")
    options = ["diff", write("old.rules", DUEL), write("new.rules", brittle), "--games", 40, "--jobs", 1]
    balance = ask(*options, exit=1)["balance"]
    assert balance["broken"]["old"] == []
    assert 40 > balance["pairs"] == 40 - len(balance["broken"]["new"])
    assert balance["differing"] == 0
    (command,) = printed_commands(run(*options, exit=1).stdout)
    result = run(*command, exit=2)
    assert "d6 = 6" in result.stdout
    assert "divides by zero" in result.stderr
    assert "broke" in run("diff", "new.rules", "new.rules", "--games", 40, "--jobs", 1, exit=1).stdout


def test_what_cannot_be_done_is_said(write, run):
    charts = write("charts.rules", 'rulebook "Charts":\nconst n = 1\n')
    assert "no `phase game`" in run("diff", charts, charts, "--games", 5, exit=2).stderr
    assert "are for --games" in run("diff", "outpost_errata", "--jobs", 2, exit=2).stderr
    assert (
        "between bots"
        in run("play", "outpost", "--paired-with", "outpost", "--human", "raider", exit=2).stderr
    )
