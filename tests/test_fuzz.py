"""Any input gives diagnostics or runs. fuzzing.py makes the inputs."""

import random

import pytest
from click.testing import CliRunner
from fuzzing import BOOKS, HEX_LAYERS, damaged, page, try_seed

from rulelang.analysis.diagnosis import diagnose
from rulelang.analysis.examples import run_examples
from rulelang.analysis.versions import build
from rulelang.cli import main
from rulelang.interpreter import Code

pytestmark = pytest.mark.usefixtures("scratch_cache")


def test_the_hex_book_is_sound_before_it_is_mutated():
    program = build(page("hex_maps.md", HEX_LAYERS))
    assert [d.message for d in diagnose(program) if d.severity == "error"] == []
    assert {outcome.failure for outcome in run_examples(Code(program))} == {None}


@pytest.mark.parametrize(("sort", "count"), [("generated", 40), ("small", 60), ("hexes", 15)])
def test_a_small_book_gives_diagnostics_or_runs(sort, count):
    assert {try_seed(sort, seed) for seed in range(count)} == {True, False}


@pytest.mark.parametrize("book", BOOKS)
def test_a_slip_in_a_shipped_book_gives_diagnostics_or_runs(book):
    try_seed(book, BOOKS.index(book))  # It raises if not.


def test_a_damaged_save_gives_an_error_or_plays(run, folder):
    run("play", "cards.rules", "--save", "g.save")
    save, exits = (folder / "g.save").read_bytes(), set()
    for seed in range(100):
        (folder / "bad.save").write_bytes(damaged(save, random.Random(seed)))
        command = ["replay"] if seed % 2 else ["play", "--resume"]
        result = CliRunner().invoke(main, [*command, "bad.save"], catch_exceptions=False)
        assert result.exit_code == 0 or "error[" in result.stderr, seed
        exits.add(result.exit_code)
    assert exits == {0, 2}


def test_python_says_nothing_about_compiled_code(write, run, recwarn):
    book = write("n.rules", 'rulebook "N":\ndef f() -> Bool = (1 if true else none) == none or 1 == none\n')
    assert "false" in run("eval", book, "f()").stdout
    assert not recwarn.list


def test_a_row_of_set_roster_without_an_id(write, run):
    text = 'rulebook "N":\n  amends "outpost"\nerratum e:\n  set roster Unit:\n    | id | men |\n    | | 1 |'
    assert "n.rules:6:" in run("check", write("n.rules", text), exit=1).stdout


DECLARATIONS = [
    "const x = 1\nmodifier x.more: +1",
    "var x: Int = 0",
    "def x() -> Int = 1",
    "modifiers x():\n  one: +1",
    "permission x():\n  forbid never if false",
    "action x() during game:\n  forbid never if false\n  pass\ntactic x.keen: +1",
    "procedure x():\n  pass\ntrigger then after x:\n  pass",
    "phase x:\n  pass",
    "event x()",
    "trigger x when false:\n  pass",
    "invariant x: true",
    "enum x: a, b",
    'result x:\n  c = "c"',
    "record x:\n  f: Int",
    "kind x:\n  f: Int = 0\nroster x:\n  | id |\n  | u  |",
    "kind K:\n  f: Int = 0\nroster K:\n  | id |\n  | x  |",
    "table x(k: 1..1) -> Int:\n  | k | v |\n  | 1 | 2 |",
]


@pytest.mark.parametrize("first", DECLARATIONS, ids=lambda text: text.split()[0])
def test_any_two_declarations_of_one_name_are_reported(write, ask, first):
    for second in DECLARATIONS:
        text = f'rulebook "N":\n  sides me\n{first}\n{second}\nphase game:\n  offer me\n  end "Over"\n'
        found = ask("check", write("n.rules", text), exit=1)["diagnostics"]
        assert "duplicate-name" in [diagnostic["code"] for diagnostic in found], second
