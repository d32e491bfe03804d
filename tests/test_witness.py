"""A witness really does separate two versions."""

import json
import subprocess
import sys

import pytest
from test_diff import edited


def test_a_witness_shows_both_explanations_and_the_change_responsible(run, snapshot):
    assert (
        run("diff", "outpost", "outpost_errata~stone_walls~wording", "--witness", exit=1).stdout == snapshot
    )


@pytest.mark.parametrize(
    ("pairs", "kind", "path"),
    [
        ([('building": -1', 'building": -2')], "state", "fire_drm.cover"),
        ([(r"\| 8   \|", "| 9   |")], "state", "alpha.men"),
        ([("to in unit.at.links", "to in Zone")], "options", "advance"),
        ([('outpost holds" winner garrison', 'outpost holds" winner raider')], "result", "game"),
        ([("roll d6", "roll d8")], "sequence", "fire.resolve"),
        ([("except side, at", "except side, at, men")], "sight", "strength"),
        ([(r"\| X   \|", "| n/a |")], None, None),
        (
            [("picket", "sentry"), ("spotted", "seen"), (r'alarm": \+2', 'alarm": +3')],
            "state",
            "fire_drm.surprise",
        ),
    ],
)
def test_a_witness_replays_as_a_save_and_as_an_example(write, run, ask, pairs, kind, path):
    new = write("new.rules", edited(*pairs, (r"(?s)  example .*?\n\n", "")))
    if kind is None:  # The new version fails, which an example cannot expect.
        assert ask("diff", "outpost", new, "--save", "w.save", exit=1)["witness"]["kind"] == "failure"
        assert "n/a" in run("replay", "w.save", "--against", new, exit=1).stdout
        return
    witness = ask("diff", "outpost", new, "--save", "w.save", "--save-example", "w.rules", exit=1)["witness"]
    assert (witness["kind"], witness["responsible"]) == (kind, [path])
    assert ask("test", f"{new}+w.rules") == {"passed": 1, "failed": 0, "failures": []}
    if len(pairs) == 1:
        assert ask("test", "outpost+w.rules", exit=1)["failed"] == 1
    # A saved game does not mind what was seen, or an option that it did not take.
    if kind not in ("sight", "options"):
        assert (
            ask("replay", "w.save", "--against", new, exit=1)["divergence"]["decision"] == witness["decision"]
        )


def test_finding_none_is_not_called_equivalence(write, run, ask):
    new = write("new.rules", edited((r"target.men == 0", "target.men <= 0")))
    options = ["diff", "outpost", new, "--witness", "--steps", 300]
    document = ask(*options, exit=1)
    assert document["witness"] is None
    assert f"none in {document['witness_tries']} tries" in run(*options, exit=1).stdout


def test_the_search_steers_to_what_random_play_would_hardly_reach(write, ask):
    book = """
        rulebook "Lock":
          sides me
        var opened = 0
        phase game:
          for wanted in [3, 1, 4, 1, 5, 9, 2, 6]:
            if choose(me, 1..9) != wanted:
              end "Locked"
            opened += 1
            if opened == 8:
              opened = {}
          end "Open"
    """
    old, new = write("a.rules", book.format(100)), write("b.rules", book.format(200))
    assert ask("diff", old, new, "--witness", exit=1)["witness"]["decision"] == 8


def test_a_book_without_a_game_has_witnesses_too(write, ask, folder):
    new = write("new.rules", (folder / "dice.rules").read_text().replace("| 6    | 2 ", "| 6    | 3 "))
    witness = ask("diff", "dice.rules", new, "--save-example", "w.rules", exit=1)["witness"]
    assert (witness["call"], witness["old"], witness["new"]) == ("hits[6]", "2", "3")
    assert ask("test", "new.rules+w.rules")["passed"] == 1


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_long_search_gives_one_answer_on_one_core_or_two(write, seed):
    text = """
        rulebook "A needle":
        phase game:
          end "Needle" if (roll d1000 * roll d1000) % 4001 == NUMBER else "Hay"
    """
    books = [write(f"{number}.rules", text.replace("NUMBER", number)) for number in ("1700", "1701")]
    command = [sys.executable, "-m", "rulelang", "diff", *books, "--witness", "--json", "--seed", str(seed)]
    one, two = (subprocess.run([*command, "--jobs", jobs], capture_output=True).stdout for jobs in "12")
    assert one == two
    assert json.loads(one)["witness"]
    assert json.loads(one)["witness_tries"] > 600, "it must go on after the split"
