"""The command line's contract: output, JSON keys and exit codes."""

import csv
import io

import pytest

FAULTY = '''
    rulebook "Faulty":
      sides red

    rule 1 "One":
      """See [9]."""
      const turns = 6
      var morale: Int = true
      def last() -> Int = truns

      table t(die: d6) -> Int:
        | die  | n |
        | 1..2 | 0 |
        | 4..6 | 1 |

    rule 1 "Again":
      procedure p()
        pass
'''


def test_check_reports_every_sort_of_error_in_one_run(write, run, ask, snapshot):
    book = write("faulty.rules", FAULTY)
    found = ask("check", book, exit=1)["diagnostics"]
    assert [(d["code"], d["line"]) for d in found] == [
        ("bad-reference", 5),
        ("type", 7),
        ("unknown-name", 8),
        ("table-gap", 10),
        ("duplicate-rule", 15),
        ("syntax", 16),
    ]
    assert {"code", "severity", "file", "line", "column", "message"} <= found[0].keys()
    assert run("check", book, exit=1).stdout == snapshot


def test_a_conflict_shows_both_amendments(write, run, snapshot):
    rule = 'rule 9 "Ours":\n  set fire_table[4, 1..2] = "X"\n'
    write("house.rules", f'rulebook "House":\n  amends "outpost_errata.rules"\n{rule}')
    assert run("check", "house.rules", exit=1).stdout == snapshot


def test_warnings_do_not_fail_check(write, ask):
    book = write("idle.rules", 'rulebook "Idle":\nconst spare = 1\n')
    assert [d["severity"] for d in ask("check", book)["diagnostics"]] == ["warning"]


@pytest.mark.parametrize("command", ["test", "eval 1", "table t", "play", "simulate", "coverage", "rule 1"])
def test_a_book_that_does_not_load_is_exit_2_on_standard_error(write, run, command):
    name, *rest = command.split()
    result = run(name, write("faulty.rules", FAULTY), *rest, exit=2)
    assert "Did you mean `turns`?" in result.stderr
    assert not result.stdout


def test_an_exit_2_is_still_one_json_document(ask):
    assert "nowhere" in ask("play", "nowhere", exit=2)["error"]


def test_a_missing_include_is_a_diagnostic(write, ask):
    book = write("a.rules", 'rulebook "A":\n  include "outpots.rules"\n')
    (found,) = ask("check", book, exit=1)["diagnostics"]
    assert (found["line"], found["hint"]) == (2, "Did you mean `outpost.rules`?")


def test_test_runs_the_examples_of_variants_that_are_off(ask):
    assert ask("test", "outpost_errata.rules") == {"passed": 2, "failed": 0, "failures": []}


def test_a_failed_example_shows_what_happened(run, snapshot):
    assert run("test", "outpost.rules+night", exit=1).stdout == snapshot


def test_eval_explains_with_rules_layers_and_stand_ins(run):
    assert run("eval", "outpost_errata.rules", "fire(alpha, guard)", "--dice", 4).stdout.splitlines() == [
        "5    fire(alpha, guard)",
        "5      guard.spotted false -> true",
        "5      d6 = 4",
        "5      fire_drm = +0",
        "5        +2 surprise",
        "5.1      -2 walls (erratum stone_walls; overrides cover)",
        "5      fire_table[4, 6..] = -2",
        "5      guard.men 4 -> 2",
        "5      alarm false -> true",
        "= -2",
        "Relies on a stand-in: roster Unit (rule 2).",
    ]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("7 / 2", "7/2"),
        ("-3 + 1", "-2"),
        ("not alarm", "true"),
        ("keep.links", "[yard]"),
        ("alarm = true; fire_drm(alpha, picket)", "0"),
        ("morale = 0", "The raid breaks"),
        ("answer keep; choose(raider, Zone)", "keep"),
    ],
)
def test_eval_gives_values_in_their_printed_form(ask, text, value):
    assert ask("eval", "outpost", text)["value"] == value


def test_eval_names_only_the_marks_that_it_relied_on(ask):
    doubtful = ask("eval", "outpost", "fire_table[5, 7]")
    assert (doubtful["doubtful"], doubtful["standins"]) == (["fire_table[5, 6..]"], [])
    assert ask("eval", "outpost", "may_move(guard, keep)")["rulings"] == ["sortie_size"]
    assert ask("eval", "outpost", "may_move(alpha, copse)")["rulings"] == []


def test_eval_cites_the_layer_that_set_a_constant(run):
    assert "variant long_raid" in run("eval", "outpost_errata+long_raid", "last_turn").stdout


def test_eval_refuses_wrong_dice_and_mentions_spare_ones(run):
    assert "cannot show 7" in run("eval", "outpost", "roll d6", "--dice", 7, exit=2).stderr
    assert "1 more die" in run("eval", "outpost", "roll 2d6", "--dice", 3, exit=2).stderr
    assert "never rolled: 2" in run("eval", "outpost", "roll d6", "--dice", "4,2").stderr


def test_a_run_time_error_cites_its_place(run):
    error = run("eval", "outpost", "alpha.men = 0; fire(alpha, guard)", exit=2).stderr
    assert "has nothing for men 0" in error
    assert "let loss = fire_table[" in error


def test_table_shows_the_amended_grid(run, snapshot):
    assert run("table", "outpost_errata", "fire_table").stdout == snapshot


def test_csv_guards_what_a_spreadsheet_would_run(write, run):
    book = write(
        "t.rules",
        """
        rulebook "T":
        variant off "Off":
          table t(die: Int) -> Text:
            | die | text   |
            | -1  | =A1    |
            | 0.. | -1/-2? |
        """,
    )
    rows = list(csv.reader(io.StringIO(run("table", book, "t", "--csv").stdout)))
    assert rows == [["die", "text"], ["-1", "'=A1"], ["0..", "'-1/-2?"]]


def test_a_books_words_cannot_steer_the_terminal(write, run):
    book = write("esc.rules", 'rulebook "\x1b[2J":\nphase game:\n  say "\x1b]0;x\x07\u202e"\n  end "\x9b"\n')
    assert not set(run("play", book).stdout) & set("\x1b\x07\x9b\u202e")


def test_rule_fills_in_constants_and_adds_clarifications(run):
    assert "lasts 8 turns" in run("rule", "outpost_errata+long_raid", 3).stdout
    assert "may not also move" in run("rule", "outpost_errata", 5).stdout


def test_simulate_plays_the_games_that_play_does(ask):
    games = [ask("play", "outpost", "--seed", seed) for seed in range(5, 15)]
    summary = ask("simulate", "outpost", "--games", 10, "--seed", 5)
    assert summary["decisions"] == sum(game["decisions"] for game in games)
    assert summary["results"] == {g["result"]: sum(h["result"] == g["result"] for h in games) for g in games}
    assert (summary["games"], summary["broken"]) == (10, [])
    assert ask("simulate", "outpost", "--games", 10, "--seed", 5, "--jobs", 2) == summary


def test_simulate_lists_broken_games_and_play_repeats_them(write, run, ask):
    book = write(
        "brittle.rules",
        """
        rulebook "Brittle":
        var n = 0
        invariant small: n < 6
        phase step: n = roll d6
        phase game:
          step()
          end "Done"
        """,
    )
    summary = ask("simulate", book, "--games", 40, exit=1)
    assert summary["results"] == {"Done": 40 - len(summary["broken"])}
    result = run("play", book, "--invariants", "--seed", summary["broken"][0], exit=2)
    assert "Die roll: 6." in result.stdout
    assert "`small` is broken" in result.stderr


def test_coverage_counts_only_rules_that_ran(ask):
    rules = {rule["number"]: rule for rule in ask("coverage", "outpost_errata", "--games", 0)["rules"]}
    assert [rules[number]["in_examples"] for number in ("5", "8", "4.1", "5.1", "7")] == [
        True,
        True,
        False,
        False,
        False,
    ]
    assert not any(rule["in_games"] for rule in rules.values())
    assert rules["4"]["declarations"] == 4
    assert all(rule["in_games"] for rule in ask("coverage", "outpost_errata", "--games", 20)["rules"])


def test_an_example_alone_does_not_cover_its_rule_but_an_amendment_that_runs_does(write, ask):
    book = write(
        "c.rules",
        """
        rulebook "C":
          amends "outpost.rules"
        rule 8 "Idle":
          const idle = 1
          example "Rolls":
            dice 3
            alarm = roll d6 > last_turn
        rule 9 "Longer":
          set last_turn = 9
        """,
    )
    rules = {rule["number"]: rule["in_examples"] for rule in ask("coverage", book, "--games", 0)["rules"]}
    assert (rules["8"], rules["9"]) == (False, True)
