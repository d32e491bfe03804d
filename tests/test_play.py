"""Whole games: the log, the prompt, undo and saves."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

from rulelang.play.chance import splitmix


def test_the_log_of_a_game(run, snapshot):
    assert run("play", "outpost_errata", "--seed", 4).stdout == snapshot


@pytest.mark.parametrize(
    ("words", "ending"),
    [
        ("play outpost_errata+sniper+long_raid --detail", b"Result: "),
        ("play raid_on_iran --detail", b"Result: "),
        ("diff outpost outpost_errata+long_raid+night --witness", b"Responsible: "),
    ],
)
def test_one_seed_gives_one_log_whatever_the_hash_seed(words, ending):
    command = [sys.executable, "-m", "rulelang", *words.split(), "--seed", "7"]
    first, second = (
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True).stdout
        for seed in ("1", "2")
    )
    assert first == second
    assert ending in first


def test_a_long_label_does_not_break_the_margin(write, run):
    text = """
        rulebook "Labels":
          sides me
        rule 10.2.3.4 "Play":
          phase game:
            react()
            say "Two."
            end "Over"
        rule "reaction_tables" "Reactions":
          procedure react():
            say "One."
        """
    book = write("labels.rules", text)
    assert "          One. [see Reactions]" in run("play", book).stdout.splitlines()
    lines = run("play", book, "--detail").stdout.splitlines()
    assert "              One. (rule reaction_tables)" in lines
    assert "10.2.3.4    Two." in lines
    other = write("other.rules", text.replace("One.", "Un.").replace("Two.", "Deux."))
    first, second = re.findall(
        r"(?m)^.{9}(?:game|react)\b.*", run("diff", book, other, "--detail", exit=1).stdout
    )
    assert first.startswith("10.2.3.4 game")
    assert second.startswith("         react") and second.endswith("rule reaction_tables")


def test_the_generator_is_splitmix64():
    assert [splitmix(1234567, n) for n in range(3)] == [
        6457827717110365317,
        3203168211198807973,
        9817491932198370423,
    ]


def test_the_dice_do_not_depend_on_the_bot(run):
    logs = [run("play", "outpost", "--seed", 3, "--bot", bot).stdout for bot in ("tactics", "random")]
    dice = [re.findall(r"Die roll for \w+: (\d)", log) for log in logs]
    shorter = min(map(len, dice))
    assert shorter > 1
    assert dice[0][:shorter] == dice[1][:shorter]


def test_the_tactics_bot_takes_the_best_and_passes_at_nothing(write, ask):
    book = write(
        "greedy.rules",
        """
        rulebook "Greedy":
          sides me
        var taken: [Int]
        phase game:
          offer me
          step keep:
            let kept = choose_some(me, taken, "Keep which?", most = 2)
          end "{taken}; {kept}"
        action take(sign in [-1, 1], n in 1..3) during game:
          forbid again if sign * n in taken
          taken += [sign * n]
        tactic take.more: +(sign * n)
        tactic game.keep.odd: +1 if option % 2 == 1
        """,
    )
    assert ask("play", book)["result"] == "3, 2, 1; 3, 1"


def test_a_sitting_at_the_prompt(run, snapshot):
    typed = ["nonsense", "99", "why", "rule 3", "table fire_table", "shoot", "alpha", "why advance", "pass"]
    typed += ["advance", "why alpha", "why advance bravo yard", "look alpha", "quit"]
    assert run("play", "outpost", "--human", "raider", "--seed", 1, typed=typed).stdout == snapshot


def play_cards(run, *typed, options=()):
    return run("play", "cards.rules", "--human", "north", "--seed", 5, *options, typed=typed).stdout


def test_why_names_the_clause_and_its_rule(run):
    output = play_cards(run, "tidy", "2", "tidy", "why")
    assert "tidy 3: only four piles fit (rule 2)." in output


def test_why_says_which_rule_makes_a_list_that_lacks_something(write, run):
    text = """
        rulebook "Lists":
          sides me
        enum Post: gate, yard, keep
        rule 1 "Set-up":
          phase game:
            let first = choose(me, [gate, yard], "Where?")
            offer me
            end "{first}"
        rule 2 "Moving":
          action move(to in [gate, yard]) during game:
            pass
        """
    typed = ["why keep", "why Gate", "gate", "move", "why keep", "why Yard"]
    output = run("play", write("lists.rules", text), "--human", "me", typed=typed).stdout
    answers = [x.splitlines()[1:] for x in output.split("me> ") if x.startswith("why")]
    assert answers == [
        ["keep is not among the options.", "Rule 1 lists them. Type `rule 1` to read it."],
        ["gate is one of the options."],
        ['move keep: that is not among the choices for "to" (rule 2).'],
        ["move Yard is allowed."],
    ]


def test_undo_takes_back_decisions(run):
    output = play_cards(run, "tidy", "3", "undo", "undo", "undo", "look")
    assert output.count("Undone.") == 2
    assert "nothing to undo" in output
    assert "Tidied: 0" in output.rsplit("The position", 1)[1]


def test_undo_does_not_show_the_next_draw(run):
    after = play_cards(run, "tidy", "1", "take", "undo", "look").split("north> undo")[1]
    assert "nothing to undo" in after
    assert re.search(r"Hand \(North\): 7\d\d\d", after)


PEEK = """
    rulebook "Peek":
      sides me
    var open = false
    var prize = 77
    hide lid: prize from me if not open
    phase game:
      open = confirm(me, "Open it?")
      end "{confirm(me, words)}"
    const words = "Keep it?"
"""


def test_undo_stops_at_a_reveal(write, run):
    book = write("peek.rules", PEEK)
    assert "nothing to undo" in run("play", book, "--human", "me", typed=["yes", "undo"]).stdout
    assert "Undone." in run("play", book, "--human", "me", typed=["no", "undo"]).stdout


def test_quitting_and_resuming_gives_the_same_game(run, ask, folder):
    assert play_cards(run, "tidy", "1", "undo", "quit").endswith("rulelang play --resume cards.save\n")
    whole = ask("play", "cards.rules", "--human", "north", "--seed", 5, typed=["tidy", "2", "take", "pass"])
    (folder / "cards.rules").unlink()
    assert ask("play", "--resume", "cards.save", "--human", "north", typed=["2", "take", "pass"]) == whole
    assert ask("replay", "cards.save") == whole | {"divergence": None}
    assert whole["result"] == "Higher card"


def test_bots_that_take_over_leave_a_humans_save_alone(run, ask, folder):
    play_cards(run, "tidy", "1", options=["--save", "g.save"])
    before = (folder / "g.save").read_text()
    assert ask("play", "cards.rules", "--resume", "g.save", "--human", "none")["result"] == "Higher card"
    assert (folder / "g.save").read_text() == before


def prompts(output):
    return re.findall(r"(?m)^(\w+)> ", output)


def test_resuming_keeps_the_humans(run):
    first = run("play", "raid_on_iran", "--human", "us", "--seed", 7, "--save", "a.save", typed=["quit"])
    assert run("play", "--resume", "a.save", typed=["quit"]).stdout == first.stdout


def test_resuming_keeps_the_humans_and_the_bot_of_the_last_sitting(run, folder):
    play_cards(run, "tidy", "1", "undo", "1", "quit")
    events = (folder / "cards.save").read_text().splitlines()[1:]
    run("play", "--resume", "cards.save", "--human", "north", "--human", "south", "--bot", "random")
    heading, *after = (folder / "cards.save").read_text().splitlines()
    assert (json.loads(heading)["bot"], after) == ("random", events)
    assert prompts(run("play", "--resume", "cards.save", typed=["take", "pass"]).stdout)[-1] == "south"


def test_changing_sides_goes_on_in_a_new_file(run, folder):
    run("play", "outpost", "--human", "raider", "--seed", 1)
    before = (folder / "outpost.save").read_text()
    said = run("play", "--resume", "outpost.save", "--human", "garrison").stderr
    assert "A bot takes over from raider" in said
    assert (folder / "outpost.save").read_text() == before
    assert prompts(run("play", "--resume", "outpost-2.save").stdout) == ["garrison"]


def test_nobody_cannot_play_beside_somebody(run):
    assert "either" in run("play", "outpost", "--human", "none", "--human", "raider", exit=2).stderr


def test_a_save_of_format_1_that_holds_an_undo_goes_back_to_its_human(run, ask, folder):
    shutil.copy(ROOT / "tests/compatibility/1/outpost_unfinished.save", "old.save")
    assert ask("play", "--resume", "old.save", "--human", "none")["digest"] == "7aabc49c0d891f14"
    assert prompts(run("play", "--resume", "old.save").stdout) == ["raider"]


def test_a_save_may_hold_an_undo_that_would_be_refused(run, ask, write, folder):
    book = write("peek.rules", PEEK)
    run("play", book, "--human", "me", typed=["yes"])
    with open(folder / "peek.save", "a") as save:
        save.write('{"undo": 1}\n{"side": "me", "choice": "false"}\n')
    assert ask("play", "--resume", "peek.save", typed=["yes"])["decisions"] == 2


def test_a_game_cut_anywhere_resumes_to_the_same_end(ask, folder):
    whole = ask("play", "outpost", "--seed", 2, "--save", "g.save")
    data = (folder / "g.save").read_bytes()
    for cut in range(data.index(b"\n"), len(data), 211):
        (folder / "cut.save").write_bytes(data[:cut])
        assert ask("play", "outpost", "--resume", "cut.save") == whole
        assert (folder / "cut.save").read_bytes() == data


def test_a_save_is_not_overwritten_unasked(run):
    run("play", "outpost", "--save", "g.save")
    assert "already exists" in run("play", "outpost", "--save", "g.save", exit=2).stderr
    run("play", "outpost", "--save", "g.save", "--overwrite")


@pytest.mark.parametrize(
    "line",
    ["{oops", "[1]", '{"roll": [9], "sides": 6}', '{"undo": 99}', '{"side": "raider", "choice": "fly"}'],
)
def test_an_edited_save_says_which_line_is_wrong(run, folder, line):
    run("play", "outpost", "--save", "g.save")
    lines = (folder / "g.save").read_text().splitlines()
    (folder / "g.save").write_text("\n".join([*lines[:3], line, *lines[4:]]))
    assert "g.save:4" in run("replay", "g.save", exit=2).stderr


def test_what_is_not_a_save_is_refused(run, write):
    assert "not a saved game" in run("replay", "outpost.rules", exit=2).stderr
    future = write("future.save", json.dumps({"format": "rulelang save", "version": 99}))
    assert "Upgrade" in run("replay", future, exit=2).stderr


@pytest.mark.parametrize("version", ["1", None, 0, True])
def test_a_save_with_a_damaged_version_does_not_ask_for_an_upgrade(run, write, version):
    save = write("g.save", json.dumps({"format": "rulelang save", "version": version}))
    said = run("replay", save, exit=2).stderr
    assert "g.save:1" in said
    assert '`"version": 1`' in said


def test_replay_against_rules_that_change_only_words(run, ask):
    saved = ask("play", "outpost", "--save", "g.save")
    replayed = ask("replay", "g.save", "--against", "outpost_errata~misprint~stone_walls")
    assert replayed == saved | {"divergence": None}


def test_replay_against_an_erratum_shows_where_the_result_differs(run, snapshot):
    run("play", "outpost", "--save", "g.save")
    assert run("replay", "g.save", "--against", "outpost_errata", exit=1).stdout == snapshot


def test_replay_against_says_why_a_decision_is_no_longer_legal(run, ask, write):
    play_cards(run, "take", "tidy", "3", options=["--save", "g.save"])
    house = write("house.rules", 'rule 3 "Neat":\n  forbid tidy.greedy if piles > 2\n')
    found = ask("replay", "g.save", "--against", f"cards.rules+{house}", exit=1)["divergence"]
    assert found["decision"] == 2
    assert "tidy.greedy forbids it (rule 3" in found["reason"]


def test_an_unlogged_def_keeps_its_look_ups_out_of_the_ordinary_log(write, run):
    book = write(
        "quiet.rules",
        """
        rulebook "Quiet":
        table cost(n: d2) -> Int:
          | n | cost |
          | 1 | 10   |
          | 2 | 20   |
        def quiet() -> Int unlogged = cost[1]
        phase game:
          end "{quiet() + cost[2]}"
        """,
    )
    log, detail = (run("play", book, *more).stdout for more in ([], ["--detail"]))
    assert ("n 1" in log, "Cost, n 2: 20." in log, "cost[1] = 10" in detail) == (False, True, True)


def test_look_shows_a_variable_and_a_kind_that_never_changes(run):
    typed = ["look hand", "quit"]
    seen = run("play", "cards.rules", "--human", "north", "--seed", 1, typed=typed).stdout
    assert re.search(r"look hand\n +Hand \(North\) +0\n +Hand \(South\) +\?\n", seen)
    seen = run("play", "outpost", "--human", "raider", "--seed", 1, typed=["look zone", "quit"]).stdout
    assert re.search(r"\n +Yard +open +Keep, Road and Copse\n", seen)


def test_undo_crosses_a_hand_over_in_a_game_without_secrets(write, run):
    text = 'rulebook "Open":\n  sides a, b\nphase game:\n  end "{confirm(a, q)} {confirm(b, q)}"\n'
    typed = ["yes", "undo", "no", "no"]
    output = run(
        "play", write("o.rules", text + 'const q = "Go?"\n'), "--human", "a", "--human", "b", typed=typed
    ).stdout
    assert prompts(output) == ["a", "b", "a", "b"]
    assert "Result: false false" in output
