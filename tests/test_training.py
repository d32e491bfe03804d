"""`train`, on small books whose best play is known."""

import re

import pytest

from rulelang.analysis.training.train import Training
from rulelang.bots.files import read_weights

# The tactic favours the worst gun. The best wins five times in six, and no field or name says which it is.
RANGE = """
    rulebook "Range":
      sides red, blue
    kind Gun:
      calibre: Int
    roster Gun:
      | id | calibre |
      | a  | 3       |
      | b  | 1       |
      | c  | 5       |
      | d  | 2       |
    action shoot(gun in Gun) during game:
      if roll d6 <= gun.calibre:
        end "Hit" winner red
    tactic shoot.light: +(6 - gun.calibre)
    phase game:
      offer red once
      end "Miss" winner blue
"""
AMBUSH = """
    rulebook "Ambush":
      amends "range.rules"
    erratum ambush:
      action ambush() during game:
        end "Ambush" winner red
"""


def wins(ask, book, bot):
    return ask("simulate", book, "--games", 300, "--jobs", 1, "--bot", bot)["winners"].get("red", 0) / 300


def test_it_learns_the_best_gun_and_the_file_outlives_an_erratum(write, ask):
    found = ask("train", write("range.rules", RANGE), "-o", "range.bot", "--games", 2_000, "--jobs", 1)
    (gain,) = found["sides"]
    assert gain["side"] == "red" and gain["kept"] and float(gain["interval"][0]) > 0.3
    assert wins(ask, "range.rules", "tactics") == pytest.approx(1 / 6, abs=0.06)
    assert wins(ask, "range.rules", "range.bot") == pytest.approx(5 / 6, abs=0.06)
    erratum = write("e.rules", 'rulebook "E":\n  amends "range.rules"\nerratum e:\n  set c.calibre = 6\n')
    assert wins(ask, erratum, "trained") == 1


def test_it_learns_to_take_an_action_that_has_no_tactic(write, run, ask):
    write("range.rules", RANGE)
    run("train", write("ambush.rules", AMBUSH), "-o", "ambush.bot", "--games", 3_000, "--jobs", 1)
    assert wins(ask, "ambush.rules", "trained") == 1


def test_it_learns_a_book_with_no_tactics(write, run, ask):
    book = write("range.rules", re.sub(".*tactic.*", "", RANGE))
    output = run("train", book, "-o", "range.bot", "--games", 2_000, "--jobs", 1).stdout
    assert "against the random bot" in output and wins(ask, book, "trained") > 0.75


def test_a_seed_gives_one_bot_with_any_number_of_workers(run, folder):
    def trained(jobs, seed):
        words = "--games", 1_500, "--seed", seed, "--jobs", jobs, "--overwrite"
        run("train", "patrol.rules+long_patrol", "-o", "patrol.bot", *words)
        return (folder / "patrol.bot").read_text()

    first = trained(1, 1)
    assert first == trained(3, 1)
    assert read_weights("", first) != read_weights("", trained(1, 2))


def test_it_goes_on_from_a_bot(write, run, folder):
    write("first.bot", 'format = "rulelang bot"\nversion = 1\n[weights.red.shoot]\n"gun: calibre" = 2\n')
    run(
        "train",
        write("range.rules", RANGE),
        "-o",
        "next.bot",
        "--bot",
        "first.bot",
        "--games",
        1,
        "--jobs",
        1,
    )
    assert read_weights("", (folder / "next.bot").read_text()) == {"red": {"shoot": {"gun: calibre": 2_000}}}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("outpost -o mine.bot", "already exists"),
        ("outpost -o outpost.rules --overwrite", "ends in .bot"),
        ("outpost -o nowhere/new.bot", "no folder"),
        ("outpost -o new.bot --bot search", "takes a trained bot"),
        ("cups.rules -o new.bot", "no `phase game`"),
    ],
)
def test_it_refuses_before_the_work(write, run, folder, words, message):
    write("mine.bot", "# Mine")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert message in run("train", *words.split(), exit=2).stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_ctrl_c_keeps_what_it_has_learnt_but_replaces_nothing(write, run, ask, folder, monkeypatch):
    def interrupted(training, games, jobs, run=Training.run):
        yield from run(training, 2_000, 1)
        raise KeyboardInterrupt

    monkeypatch.setattr(Training, "run", interrupted)
    assert "in 2,000 games" in run("train", write("range.rules", RANGE), "-o", "range.bot", exit=2).stderr
    assert wins(ask, "range.rules", "trained") > 0.75
    run("train", "range.rules", "-o", write("mine.bot", "# Mine"), "--overwrite", exit=2)
    assert (folder / "mine.bot").read_text() == "# Mine"
