"""`simulate`: its figures, its workers, and being stopped."""

import gc
import json
import os
import pickle
import re
import signal
import statistics
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from fractions import Fraction

import psutil
import pytest
from conftest import ROOT

import rulelang
from rulelang.amend import Version
from rulelang.analysis.histogram import MOST_VALUES, Histogram
from rulelang.analysis.intervals import wilson
from rulelang.analysis.simulate import MOST_MESSAGES, Plan, Simulation, Study
from rulelang.analysis.workers import play_locally
from rulelang.compiled.engine import Engine
from rulelang.interpreter.position import Position

TOSS = """
rulebook "Toss":
  sides red, blue
var n = 0
var wide = 0
phase game:
  n = roll d6
  wide = 1000 * roll d1000 + roll d1000
  end "Rolled {n}" winner red if n > 2 else blue
"""


def counts(measure):
    return {bar["value"]: bar["count"] for bar in measure["histogram"]}


def test_the_report(run, snapshot):
    measures = ["--measure", "turn", "--measure", "exists(guard)", "--measure", "12 / (turn - 3)"]
    assert run("simulate", "outpost", "--games", 40, "--jobs", 1, *measures).stdout == snapshot


def test_results_are_the_same_for_any_number_of_jobs(run):
    options = ["simulate", "outpost", "--games", 61, "--measure", "turn / 7", "--json", "--jobs"]
    assert run(*options, 1).stdout == run(*options, 2).stdout == run(*options, 5).stdout


def test_measures_are_of_the_final_position(write, ask):
    options = ["--measure", "n", "--measure", "n / 2 if n > 1 else none", "--measure", "winner()"]
    found = ask("simulate", write("toss.rules", TOSS), "--games", 60, "--jobs", 1, *options)
    rolls = [int(rulelang.load("toss.rules").play(seed).result[-1]) for seed in range(1, 61)]
    face, half, winner = found["measures"]
    assert counts(face) == Counter(map(str, rolls))
    assert (face["least"], face["most"], face["mean"]) == ("1", "6", f"{statistics.mean(rolls):.4f}")
    spread = 2.001 * statistics.stdev(rolls) / 60**0.5  # Student's t for 59 degrees of freedom.
    expected = [statistics.mean(rolls) - spread, statistics.mean(rolls) + spread]
    assert list(map(float, face["interval"])) == pytest.approx(expected, abs=0.001)
    assert counts(half) == Counter(str(Fraction(n, 2)) if n > 1 else "none" for n in rolls)
    assert counts(winner) == found["winners"]


def test_length_is_in_decisions(ask):
    lengths = [ask("play", "outpost", "--seed", seed)["decisions"] for seed in range(1, 6)]
    length = ask("simulate", "outpost", "--games", 5, "--jobs", 1)["length"]
    assert counts(length) == Counter(map(str, lengths))
    assert length["interval"] is None, "five games are too few"


def test_a_measure_that_fails_does_not_break_the_game(write, ask):
    found = ask("simulate", write("toss.rules", TOSS), "--jobs", 1, "--measure", "1 / (n - 1)")
    assert found["measures"][0]["failed"] == found["results"]["Rolled 1"] > 0
    assert found["broken"] == []


@pytest.mark.parametrize(
    ("measure", "words"),
    [
        ("trun", "Did you mean `turn`?"),
        ("roll d6", "cannot be measured"),
        ("fire(alpha, guard)", "cannot be measured"),
        ("turn = 3; turn", "cannot be measured"),
        ("choose(raider, [1, 2])", "cannot be measured"),
        ("", "cannot be measured"),
        ("turn +", "--measure"),
    ],
)
def test_a_bad_measure_is_refused_before_any_game(run, measure, words):
    assert words in run("simulate", "outpost", "--measure", measure, exit=2).stderr


def test_numbers_too_large_for_a_mean_are_still_counted(write, ask):
    found = ask("simulate", write("toss.rules", TOSS), "--jobs", 1, "--measure", f"n * 1{'0' * 400}")
    assert (len(counts(found["measures"][0])), found["measures"][0]["mean"]) == (6, None)


def test_many_values_are_shown_in_bands(write, run):
    text = run(
        "simulate", write("toss.rules", TOSS), "--games", 1500, "--jobs", 1, "--measure", "wide"
    ).stdout
    bands = re.findall(r"(?m)^  (\d+)\.\.(\d+) +(\d+)", text)
    assert [int(start) for start, _, _ in bands][:3] == [0, 100_000, 200_000]
    assert sum(int(count) for *_, count in bands) == 1500


@pytest.mark.parametrize("unit", [1, Fraction(1, 7000)])
def test_a_histogram_stays_small_and_its_bands_exact(unit):
    histogram, values = Histogram(), [(n * n % 100_003 - 5_000) * unit for n in range(3_000)]
    for value in values:
        histogram.add(value)
        histogram.add(f"word {value}")
    assert len(histogram.numbers) <= MOST_VALUES == len(histogram.words)
    assert histogram.words.total() + histogram.others == 3_000
    width, bands = histogram.bands(25)
    assert bands == Counter(value // width * width for value in values)


def test_wilsons_interval_is_the_published_one():
    # Newcombe, "Two-sided confidence intervals for the single proportion" (1998).
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=0.0001)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=0.0001)


def test_every_broken_game_keeps_its_seed_and_the_first_their_message(write, ask):
    book = write("toss.rules", TOSS.replace("n = roll d6", "n = floor(1 / wide)"))
    found = ask("simulate", book, "--games", 150, "--jobs", 2, "--measure", "n", exit=1)
    assert (found["broken"], found["results"]) == (list(range(1, 151)), {})
    assert len(found["errors"]) == MOST_MESSAGES


@pytest.mark.parametrize("jobs", [1, 2])
def test_memory_does_not_grow_with_the_games(jobs):
    study = Study(Plan((Version.of_text(TOSS),), "random", ("wide",)))
    simulation, sizes = Simulation(study, range(10**9)), []
    with closing(play_locally(study, simulation.seeds, jobs)) as stream:
        for games in (1_500, 6_000):
            for _ in range(games):
                simulation.add(next(stream))
            sizes.append(len(pickle.dumps(simulation.summaries)))
    assert simulation.games == 7_500
    assert sizes[1] < 1.5 * sizes[0]


def test_a_finished_game_is_let_go_at_once():
    def positions():
        return sum(isinstance(thing, Position) for thing in gc.get_objects())

    study = Study(Plan((Version.of_text(TOSS),), "random", ("wide",), engine=Engine.INTERPRETER))
    gc.disable()
    try:
        study.play(0)
        before = positions()
        for seed in range(50):
            study.play(seed)
        assert positions() == before
    finally:
        gc.enable()


@contextmanager
def running(*args):
    """A long `simulate` at a terminal, once its progress bar has counted some games."""
    ours, theirs = pytest.importorskip("pty", reason="This system has no pseudo-terminals.").openpty()
    command = [sys.executable, "-m", "rulelang", *map(str, args), "--games", "1000000", "--json"]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "TERM": "xterm"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=theirs, env=environment, start_new_session=True
    ) as process:
        os.close(theirs)
        try:
            screen = b""
            while not re.search(rb"[1-9]\d*/1000000", screen):
                screen += os.read(ours, 10_000)
            yield process, psutil.Process(process.pid).children()
        finally:
            process.kill()
            os.close(ours)


def have_gone(workers):
    def is_alive(worker):
        with suppress(psutil.NoSuchProcess):
            return worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + 60
    while any(map(is_alive, workers)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not any(map(is_alive, workers))


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_reports_what_a_shorter_run_would(ask, jobs):
    with running("simulate", "outpost", "--jobs", jobs) as (process, workers):
        os.killpg(process.pid, signal.SIGINT)
        found = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, found.pop("stopped"), found.pop("games_asked")) == (2, "Stopped.", 1_000_000)
    assert found.items() <= ask("simulate", "outpost", "--games", found["games"], "--jobs", 1).items()
    assert have_gone(workers)


# Presses Ctrl-C in each worker before it has run any of its own set-up, and then for the whole command.
PRESSED_EARLY = """
import multiprocessing, os, signal, sys

def press():
    os.kill(os.getpid(), signal.SIGINT)
    os.killpg(0, signal.SIGINT)

if __name__ == "__main__":
    from rulelang.cli import main

    signal.signal(signal.SIGINT, signal.default_int_handler)
    multiprocessing.set_start_method(sys.argv[1])
    os.register_at_fork(after_in_child=press)
    main(["simulate", "outpost", "--games", "1000000", "--jobs", "2"])
else:
    press()
"""


@pytest.mark.skipif(not hasattr(os, "killpg"), reason="This system has no process groups.")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_ctrl_c_while_workers_start_gives_no_traceback(write, method):
    done = subprocess.run(
        [sys.executable, write("press.py", PRESSED_EARLY), method],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        start_new_session=True,
        timeout=120,
    )
    assert (done.returncode, done.stderr) == (2, "error[interrupted]: Stopped.\n")


def test_a_worker_that_dies_costs_no_finished_game(folder):
    with running("simulate", "outpost", "--jobs", 2) as (process, workers):
        workers[-1].kill()
        found = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, found["stopped"]) == (2, "A process that was playing games has died.")
    assert sum(found["results"].values()) == found["games"] > 0


def test_workers_do_not_outlive_a_command_that_is_killed(folder):
    with running("simulate", "outpost", "--jobs", 2) as (process, workers):
        process.kill()
    assert len(workers) >= 2
    assert have_gone(workers)
