"""A seed gives the same game on the compiled engine as on the interpreter.

test_language.py holds the same for each step of each example there.
"""

import ast
import json
import os
import random
import subprocess
import sys
from contextlib import suppress
from itertools import product
from unittest import mock

import pytest
import wasmtime
from conftest import ROOT
from engines import Shadow, Twins, random_games
from fuzzing import BOOKS, generated

from rulelang.amend import Version, resolve
from rulelang.analysis.simulate import Plan, Study
from rulelang.analysis.versions import build
from rulelang.books import find_version
from rulelang.bots.built_in import BOTS
from rulelang.compiled import module
from rulelang.compiled.image import Image
from rulelang.compiled.sources import Source
from rulelang.compiled.translate import _Function, runtime
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code, Machine
from rulelang.numbering import STAGGERS
from rulelang.play import chance
from rulelang.play.game import Game, first_machine

SMALL_BOOKS = ["outpost", "outpost_errata"] + [
    str(path) for path in sorted(ROOT.glob("tests/books/*.rules")) if "phase game" in path.read_text("utf-8")
]


def versions_of(book):
    """The book, and then all its variants, up to four at a time. Neighbours may be rival scenarios."""
    variants = resolve(find_version(book)).variants_off
    groups = -(-len(variants) // 4)
    return [book, *("+".join([book, *variants[first::groups]]) for first in range(groups))]


VERSIONS = [version for book in BOOKS for version in versions_of(book)]
TOSS = """
rulebook "Toss":
  sides me
var n: Int = 0
phase game:
  n = roll d6
  {}
  end "Over {{n}}" winner me
"""


def code_of(spec):
    return Code(build(find_version(spec)))


def alike(ask, *command, **options):
    """The JSON of a study, which must be the same on both engines but for what it says of them."""
    compiled, interpreted = (ask(*command, "--engine", x, **options) for x in ("compiled", "interpreter"))
    own, other = (document.get("balance") or document for document in (compiled, interpreted))
    assert (own["engine"], other["engine"], other["fell_back"]) == ("compiled", "interpreter", 0)
    same = {"engine": "interpreter", "fell_back": 0}
    assert own | same | ({"bots": [bot | same for bot in own["bots"]]} if "bots" in own else {}) == other
    return own


@pytest.mark.parametrize("spec", VERSIONS)
def test_each_shipped_version_plays_alike_under_each_bot_and_never_breaks(spec):
    twins, seed = Twins(code_of(spec)), VERSIONS.index(spec)
    # One bot has paired dice and the other plain ones, by turns.
    for turn, bot in enumerate(BOTS, seed):
        assert twins.compare(bot, seed, is_paired=bool(turn % 2)) == "played"
        assert None not in list(twins.games.play(range(1, 4)))


@pytest.mark.parametrize("spec", SMALL_BOOKS, ids=os.path.basename)
def test_each_small_book_plays_alike(spec):
    twins = Twins(code_of(spec), {"alpha": "first", "pass": "yield"})
    for bot, seed, is_paired in product(BOTS, [-1, 2**70, *range(8)], (False, True)):
        assert twins.compare(bot, seed, is_paired) != "given up"


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_generated_books_play_alike(first):
    steps = 0
    for seed in range(first, first + 30):
        with suppress(RulesError), mock.patch.multiple("rulelang.limits", STEPS=20_000, DECISIONS=500):
            shadow = Shadow(code := Code(build(generated(random.Random(seed)))))
            with shadow.following(), suppress(RulesError):
                Game(code, 1, checks_invariants=True).play(BOTS["random"], events=40)
            assert not shadow.given_up, seed
            steps += shadow.steps
            if shadow.steps > 1:
                twins = Twins(code)
                assert "given up" not in [
                    twins.compare(*game) for game in product(BOTS, (1, 2), (False, True))
                ]
    assert steps > 10


@pytest.mark.parametrize("stagger", STAGGERS)
def test_all_the_geometry_of_a_map_is_alike(stagger):
    book = f"""
rulebook "Map":
kind Hex:
  hexes {stagger}
  high: Bool = false
map Hex.high(o = no):
  |    | 01 02 03 04 05 06 07 |
  | 01 | o  o  o  o  -  o  o  |
  | 02 | o  o  o  o  o  o  o  |
  | 03 | o  -  o  o  o  o  o  |
  | 04 | o  o  o  o  o  o  o  |
  | 05 | o  o  o  -  o  o  o  |
roster Hex:
  | id   | adjacent   |
  | port | 0101, 0102 |
  | isle |            |
const land = Hex where it.on_map
def cost(from: Hex, to: Hex) -> Number? = (to.row + 1) / 7
procedure survey() -> [Text]:
  let pairs = [
    "{{line(a, b)}} {{crossed(a, b)}} {{alongside(a, b)}} {{opposite(a, b)}} {{bearing(a, b) + 0}}"
    for a in land for b in land if a != b]
  let ways = [
    "{{distance(a, b)}} {{route(a, b, cost())}} {{route_cost(a, b, cost())}}"
    for a in land + [port] for b in land]
  let discs = ["{{within(a, n)}} {{reach(a, n / 2, cost())}}" for a in Hex for n in -1..4]
  let arcs = ["{{arc(a, i, j, 3)}} {{neighbour(a, i)}}" for a in take(land, 12) for i in 0..5 for j in 0..5]
  return pairs + ways + discs + arcs + ["{{sort(Hex)}}"]
"""
    code = Code(build(Version.of_text(book)))
    with mock.patch("rulelang.limits.STEPS", 10**7), Shadow(code).following() as shadow:
        machine = Machine(code, code.program.symbols["survey"])
    assert (shadow.steps, shadow.given_up) == (1, 0)
    assert len(machine.request.value) > 2_000


@pytest.mark.parametrize("book", ["outpost_errata", "raid_on_iran", "target_iran", "isis_war"])
def test_coverage_is_alike(ask, book):
    if book in BOOKS:  # The command itself compares the first game of the book.
        with mock.patch("rulelang.analysis.coverage.versions_with_examples", lambda code: [(code, [])]):
            found = ask("coverage", book, "--games", 1)
    else:
        found = alike(ask, "coverage", book, "--games", 5)
    assert (found["engine"], found["fell_back"]) == ("compiled", 0)
    assert any(rule["in_games"] for rule in found["rules"])


def test_measures_of_every_sort_are_alike(ask):
    measures = [
        "turn / 4",
        "turn > 4",
        "[u.men > 1 for u in Unit]",
        "[u.at for u in Unit]",
        '"{winner()} in {turn}"',
    ]
    options = [word for measure in measures for word in ("--measure", measure)]
    assert alike(ask, "simulate", "outpost", "--games", 40, "--jobs", 1, *options)["fell_back"] == 0


def test_paired_games_from_a_position_are_alike(ask):
    found = alike(ask, "diff", "outpost_errata", "--games", 40, "--jobs", 1, "--put", "turn = 2", exit=1)
    assert found["differing"]


@pytest.mark.parametrize(
    ("line", "broken"),
    [
        ("if n > 3:\n    n *= 10000000000", False),
        ("if n > 3:\n    n = ceil(abs(1 / (n * 100000000 + 1)))", False),
        ("if n > 3:\n    repeat 5000:\n      new Unit()", False),
        # These use over half of the steps that are allowed, and over all of them.
        ("if n > 3:\n    repeat 12000:\n      n = n + 0", False),
        ("if n > 3:\n    repeat 40000:\n      n = n + 0", True),
        ("n = floor(6 / max(0, 4 - n))", True),
    ],
)
def test_a_game_that_is_too_much_for_the_compiled_engine_falls_back(
    write, ask, run, monkeypatch, line, broken
):
    monkeypatch.setattr("rulelang.limits.STEPS", 10**7 if "Unit" in line else 20_000)
    book = write("toss.rules", TOSS.format(line) + "kind Unit:\n  men: Int = 0\n")
    command = "simulate", book, "--games", 8, "--jobs", 1
    high = sum(chance.splitmix(chance.splitmix(seed, chance.DICE), 0) >= 2**63 for seed in range(1, 9))
    found = alike(ask, *command, exit=broken)
    assert (found["fell_back"], len(found["broken"])) == (high, high if broken else 0)
    assert (f"slower interpreter played {high} games" in run(*command, exit=broken).stdout) != broken


def test_a_book_with_a_vast_number_in_its_data_is_interpreted(write, ask):
    book = write("toss.rules", TOSS.format("pass").replace("n: Int = 0", "n: Int = 10000000000"))
    found = ask("simulate", book, "--games", 3, "--jobs", 1)
    assert (found["engine"], found["fell_back"], found["broken"]) == ("interpreter", 0, [])


def test_without_wasmtime_the_interpreter_serves(ask, monkeypatch):
    expected = ask("simulate", "outpost", "--games", 5, "--jobs", 1)
    monkeypatch.setitem(sys.modules, "wasmtime", None)
    assert ask("simulate", "outpost", "--games", 5, "--jobs", 1) == expected | {"engine": "interpreter"}
    assert ask("coverage", "outpost", "--games", 1)["engine"] == "interpreter"


@pytest.mark.parametrize("command", ["simulate --jobs 1", "simulate --jobs 2", "coverage"])
def test_engines_that_disagree_are_an_error_and_give_no_figures(run, monkeypatch, command):
    monkeypatch.setattr(chance, "outcome", lambda seed, used, roll: (1,) * roll.count)
    monkeypatch.setattr(chance, "any_of", lambda seed, decision, options: options[-1])
    result = run(*command.split(), "outpost", "--games", 20, "--seed", 7, "--bot", "random", exit=2)
    assert "seed 7 differently" in result.stderr and "--engine interpreter" in result.stderr
    assert not result.stdout


def test_a_long_study_goes_on_checking():
    study = Study(Plan((Version.of_text(TOSS.format("pass")),), "random", first_checked=3))
    with mock.patch.object(Study, "new_game", autospec=True, side_effect=Study.new_game) as interpreted:
        study.play_all(range(3, 1_203))
    assert [call.args[2] for call in interpreted.call_args_list] == [3, 503, 1_003]


def test_a_module_imports_nothing_and_holds_no_word_of_the_book():
    games = random_games(first_machine(code_of("outpost"), None))
    assert wasmtime.Module(wasmtime.Engine(), games.book.text).imports == []
    assert not any(word in games.book.text for word in ("raider", "garrison", "picket"))


def test_a_compiled_module_is_cached_and_a_foreign_one_is_made_again(monkeypatch):
    text = random_games(first_machine(code_of("outpost"), None)).book.text
    with mock.patch.object(wasmtime.Module, "__init__", side_effect=AssertionError):
        module._compiled(text)
    monkeypatch.setattr("rulelang.cache.recall", lambda key: b"made elsewhere")
    assert module._compiled(text).exports


def test_memory_is_flat_though_each_game_leaves_results_for_the_next():
    lasting = "def spread(k: Int) -> [Int] = [k + i for i in 1..20000]\n"
    book = TOSS.format("n = count(spread(roll d1000 * 1000 + roll d1000))") + lasting
    games = random_games(first_machine(Code(build(Version.of_text(book))), None))
    sizes = []
    for seeds in (range(10), range(10, 400)):  # These make four times what the lasting arena holds.
        assert {outcome.ending.label for outcome in games.play(seeds)} == {"Over 20000"}
        sizes.append(games.module._memory.data_len(games.module._store))
    assert sizes[0] == sizes[1]


def test_a_study_runs_compiled_under_a_cap_of_two_gigabytes(folder):
    resource = pytest.importorskip("resource")
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "rulelang",
            "diff",
            "outpost_errata",
            "--games",
            "50",
            "--jobs",
            "2",
            "--json",
        ],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2),
        capture_output=True,
    )
    balance = json.loads(done.stdout)["balance"]
    assert (balance["engine"], balance["fell_back"], balance["pairs"]) == ("compiled", 0, 50)


def test_python_that_cannot_be_compiled_is_refused():
    (node,) = ast.parse("def f(items):\n    return sorted(items, key=lambda x: x)[::2]").body
    with pytest.raises(NotImplementedError, match="f cannot be compiled"):
        _Function(Source("f", node, module), Image(runtime().sources), []).definition()


def test_whole_games_find_a_witness_that_the_steered_search_has_no_steps_for(write, ask):
    book = """
        rulebook "Long":
          sides me
        const prize = 1
        var score: Int = 0
        var luck: Int = 0
        phase game:
          repeat 60:
            luck += roll d6
          score = prize
          end "Over"
        variant richer "Richer":
          set prize = 2
        """
    command = "diff", write("long.rules", book), "long.rules+richer", "--witness", "--steps", 20
    assert ask(*command, "--engine", "interpreter", exit=1)["witness"] is None
    assert "score" in json.dumps(ask(*command, exit=1)["witness"])


def test_a_profile_names_the_rule_that_takes_the_work(write, run, ask):
    slow = """
rule 2 "Surveying":
  def survey(k: Int) -> Int = count(i for i in 1..3000 if i % k == 0)
rule 3 "Tallying":
  def tally(k: Int) -> Int = survey(k) + 1
"""
    book = write("toss.rules", TOSS.format("repeat 3:\n    n = tally(roll d1000)") + slow)
    command = "simulate", book, "--games", 5, "--jobs", 1, "--profile"
    profile = ask(*command)["profile"]
    assert profile == ask(*command, "--engine", "interpreter")["profile"]
    assert (profile["games"], profile["rules"][0]["title"]) == (5, "Surveying")
    assert float(profile["rules"][0]["share"]) > 0.9
    tally = next(part for part in profile["parts"] if part["name"] == "def tally")
    assert (tally["rule"], tally["calls"]) == ("3", 15)
    assert float(tally["share"]) > 0.9 and float(tally["own"]) < 0.01
    assert "def survey" in run(*command).stdout


@pytest.mark.parametrize("line", ["while true:\n    n += 1", "n = floor(1 / 0)"])
def test_a_profile_counts_a_game_that_breaks(write, run, monkeypatch, line):
    monkeypatch.setattr("rulelang.limits.STEPS", 5_000)
    assert (
        "phase game"
        in run("simulate", write("t.rules", TOSS.format(line)), "--games", 1, "--profile", exit=1).stdout
    )
