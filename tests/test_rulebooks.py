"""The shipped rulebooks, as a user meets them."""

import os
import re
import subprocess
import sys
import zipfile

import pytest
from conftest import ROOT

from rulelang.books import shipped


@pytest.mark.parametrize("book", shipped())
def test_a_book_is_clean_and_its_examples_pass(ask, book):
    assert ask("check", book)["diagnostics"] == []
    tested = ask("test", book)
    assert tested["passed"] > 0 and "set_aside" not in tested


def test_the_raids_tactics_fly_hostages_out_and_either_side_can_win(run, ask):
    summary = ask("simulate", "raid_on_iran", "--games", 12)
    assert {"us", "iran"} <= summary["winners"].keys()
    logs = (run("play", "raid_on_iran", "--seed", seed).stdout for seed in range(1, 5))
    assert any("lifts off" in log and re.search(r"Hostages: [1-9]\d* rescued", log) for log in logs)


def test_every_rule_of_the_raid_is_run_by_an_example(ask):
    rules = ask("coverage", "raid_on_iran", "--games", 0)["rules"]
    idle = [rule["number"] for rule in rules if rule["declarations"] and not rule["in_examples"]]
    assert idle == ["hints"], "that rule holds only the tactics"


def test_a_wheel_holds_the_books_and_plays_from_any_folder(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    words = ["play", "raid_on_iran", "--bot", "trained"]
    script = f"import rulelang.books as b, rulelang.cli as c; print(b.SHELF); c.main({words})"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.stdout.startswith(str(tmp_path / "site"))
    assert "Result: " in done.stdout
