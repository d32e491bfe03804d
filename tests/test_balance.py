"""`diff --games`: paired dice, and intervals that mean what they say."""

import json
import math
import random
import re
import shlex
from collections import Counter

import pytest
from conftest import ROOT

import rulelang
from rulelang.amend import Version
from rulelang.analysis.balance import Balance
from rulelang.analysis.intervals import Z_95, tango
from rulelang.analysis.simulate import Plan, Played, Study
from rulelang.analysis.verdicts import is_clear
from rulelang.diagnostics import error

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
    study = Study(Plan((Version.of_text(old), Version.of_text(new)), bot))
    balance = Balance(study, seeds)
    for seed in seeds:
        balance.add(study.play(seed))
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
    study = Study(Plan(tuple(book._version for book in books), "random"))
    covered, seen, studies, games = Counter(), [Counter(), Counter()], 400, 50
    for trial in range(studies):
        balance = Balance(study, range(trial * games, (trial + 1) * games))
        for seed in balance.seeds:
            balance.add(study.play(seed))
        for shift in balance.shifts(balance.results):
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
    assert "Die roll: 6." in result.stdout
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


OUTPOST = (ROOT / "rulebooks/outpost.rules").read_text(encoding="utf-8")


@pytest.mark.parametrize("bot", ["tactics", "random"])
@pytest.mark.parametrize(
    "renames",
    [
        {"raider": "attacker"},
        {"raider": "zouaves", "garrison": "askaris"},
        {
            "alpha": "zulu",
            "shoot": "volley",
            "fire": "resolve_fire",
            "copse": "spinney",
            "fire_phase": "guns",
        },
        {"The keep falls": "The keep is taken", "The outpost holds": "The raid is beaten off"},
    ],
)
def test_new_names_and_new_words_are_no_tilt(renames, bot):
    new = OUTPOST
    for old, name in renames.items():
        new = re.sub(rf"\b{old}\b", name, new)
    balance = balance_of(OUTPOST, new, range(40), bot)
    assert (balance.results.pairs, balance.differing) == (40, 0)
    assert all(summary.decisions == balance.summaries[0].decisions for summary in balance.summaries)


LABELS = """
rulebook "Labels":
  sides red, blue
enum Margin: narrow, wide
result Haul:
  loot(n: Int) = "{n} sacks"
const rout = "A rout"
table bands(die: d2) -> Text:
  | die | band    |
  | 1   | Pyrrhic |
  | 2   | Clean   |
phase game:
  match roll d8:
    1: end "{draw([red, blue])} yields"
    2: end "A {draw(Margin)} win for the red flag" winner red
    3: end rout winner blue
    4: end "{bands[roll d2]} victory" winner red
    5: end "Took {loot(roll d2)}" winner red
    6: end "Stalemate"
    7: end "Stalemate"
    8: end "Night falls"
"""


@pytest.mark.parametrize(
    "edits",
    [
        [("red,", "crimson,"), ("winner red", "winner crimson")],
        [("narrow", "slim")],
        [("A rout", "A rout indeed")],
        [("Pyrrhic", "Costly")],
        [(" victory", " win"), ("Clean ", "Easy")],
        [("sacks", "bags")],
        [(" yields", " gives in")],
        [('7: end "Stalemate', '7: end "Exhaustion')],
        [("Night falls", "Night falls on {rout}")],
        [
            (
                '8: end "Night falls"',
                '8:\n      if rout == "": end "Sudden death"\n      end "Night has fallen"',
            )
        ],
    ],
)
def test_a_label_is_the_same_result_wherever_its_words_come_from(edits):
    new = LABELS
    for old, words in edits:
        new = edited(new, old, words)
    balance = balance_of(LABELS, new, range(100))
    assert (balance.results.pairs, balance.differing) == (100, 0)
    assert balance.summaries[0].results != balance.summaries[1].results


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('end "Night falls"', 'end "Stalemate"'),
        ('end "Night falls"', 'end "Dawn" winner blue'),
        ("Pyrrhic", "Clean"),
    ],
)
def test_another_ending_is_not_taken_for_new_words(old, new):
    balance = balance_of(LABELS, edited(LABELS, old, new), range(200))
    assert "fewer" in {shift.verdict for shift in balance.shifts(balance.results)}


@pytest.mark.parametrize(
    "edits",
    [
        [("draw(Margin)} win for the red flag", "draw(Margin)} win on turn {3}"), ("narrow, wide", "narrow")],
        [("rout", "Night"), ("Stalemate", "rout falls"), ('7: end "rout falls', '7: end "Night falls')],
    ],
)
def test_new_words_do_not_hide_a_shift_between_results(edits):
    new = LABELS
    for old, words in edits:
        new = edited(new, old, words)
    balance = balance_of(LABELS, new, range(400))
    assert "more" in {shift.verdict for shift in balance.shifts(balance.results)}


def test_the_report_names_an_ending_that_is_reworded(write, run):
    new = write("new.rules", edited(OUTPOST, "The keep falls", "The keep is taken"))
    text = run("diff", "outpost", new, "--games", 30, "--jobs", 1, exit=1).stdout
    assert '"The keep falls" is counted as "The keep is taken", its new wording.' in text
    assert "cannot tell whether" in text


def study_of(study, games):
    balance = Balance(study, range(len(games)))
    for seed, (old, new) in enumerate(games):
        balance.add(tuple(Played(seed, 1, f"Ending {x}", ("red", "blue", "none")[x % 3]) for x in (old, new)))
    return balance


def has_verdict(balance):
    shifts = balance.shifts(balance.results) + balance.shifts(balance.winners)
    return any(shift.verdict != "cannot tell" for shift in shifts)


@pytest.mark.parametrize("endings", [2, 3, 8])
def test_where_nothing_has_changed_one_study_in_twenty_at_most_has_any_verdict(endings):
    """Row by row, eight endings gave a false verdict in about one study of three."""
    study, chance = Study(Plan((Version.of_text(DUEL),) * 2, "random")), random.Random(endings)
    studies = ([chance.choices(range(endings), k=2) for _ in range(80)] for _ in range(400))
    assert sum(has_verdict(study_of(study, games)) for games in studies) <= 20


def test_rows_that_mirror_each_other_are_one_test():
    """Six tosses of a fair coin all fall alike one time in 32, and five one time in 16."""
    study = Study(Plan((Version.of_text(DUEL),) * 2, "random"))
    assert [has_verdict(study_of(study, [(0, 1)] * pairs)) for pairs in (5, 6)] == [False, True]


def test_a_study_that_is_cut_short_needs_more_evidence():
    balance = study_of(Study(Plan((Version.of_text(DUEL),) * 2, "random")), [(0, 1)] * 6)
    balance.stop = error("interrupted", "Stopped.")
    assert not has_verdict(balance)


def test_stopping_at_the_most_striking_moment_errs_one_time_in_twenty_at_most():
    """Exactly, over every way that 300 pairs can fall."""
    undecided, erred = {0: 1.0}, 0
    for pairs in range(1, 301):
        chances = Counter()
        for gained, chance in undecided.items():
            chances.update({gained: chance / 2, gained + 1: chance / 2})
        undecided = {x: p for x, p in chances.items() if not is_clear(x, pairs - x, 1, is_cut_short=True)}
        erred = 1 - sum(undecided.values())
    assert 0.02 < erred <= 0.05
