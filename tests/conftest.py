import csv
import io
import json
import os
import shutil
import textwrap
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner

from rulelang.cli import main

ROOT = Path(__file__).parent.parent
# These are the slowest cases of tests that have quicker ones too. They would take CI past fifteen minutes, so
# they run only with `-m slow`.
SLOW = {
    "test_versions_that_are_said_to_play_alike_do": ["250", "500"],
    "test_an_edit_that_leaves_a_key_alone_leaves_its_verdict_alone": ["docs/hex_maps.md", "docs/language.md"],
    "test_less_than_one_line_in_a_hundred_has_code": ["port_stanley"],
    "test_the_summary_of_a_shipped_book_fits_a_screen": ["port_stanley"],
    "test_the_odds_behind_every_example_agree_with_sampling": ["port_stanley", "iran_iraq_addenda"],
    "test_a_land_combat_has_odds_and_an_erratum_shifts_them": ["port_stanley"],
    "test_each_book_is_taken_up_and_finished": ["port_stanley", "iran_iraq_addenda", "target_iran"],
    "test_every_part_is_named_rightly_with_its_old_value": ["port_stanley", "iran_iraq_addenda"],
    "test_a_program_that_is_read_back_is_the_same_program": ["port_stanley", "iran_iraq_addenda"],
    "test_a_frame_is_the_same_in_every_mode": ["port_stanley"],
    "test_games_finish_under_several_variants": ["tactics"],
    "test_two_bots_err_on_one_harmless_change_in_twenty_at_most": ["0.14"],
}


def pytest_itemcollected(item):
    name, _, case = item.name.removesuffix("]").partition("[")
    if case in SLOW.get(name, ()):
        item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """The tests leave the user's cache alone. Their workers share one, so a large book is built once."""
    own = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "RULELANG_CACHE", str((own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "cache")
        )
        yield


@pytest.fixture
def scratch_cache(tmp_path_factory, monkeypatch):
    """For a test that makes hundreds of books, which would push the shipped ones out of the shared cache."""
    monkeypatch.setenv("RULELANG_CACHE", str(tmp_path_factory.getbasetemp() / "scratch"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A current folder that holds Outpost and the tests' own books."""
    for path in (*ROOT.glob("rulebooks/outpost*.rules"), *ROOT.glob("tests/books/*.rules")):
        shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    return tmp_path


@pytest.fixture
def write(folder):
    def write(name, text):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return name

    return write


@pytest.fixture
def run(folder):
    """Runs a command, requires an exit code, and gives click's result."""

    def run(*args, exit=0, typed=()):
        keys = "".join(f"{line}\n" for line in typed)
        result = CliRunner().invoke(main, [str(arg) for arg in args], keys, catch_exceptions=False)
        assert result.exit_code == exit, result.output
        return result

    return run


@pytest.fixture
def ask(run):
    """Runs a command with --json, and gives the document."""
    return lambda *args, **options: json.loads(run(*args, "--json", **options).stdout)


@pytest.fixture
def save(folder):
    def save(rows, encoding="utf-8", **dialect):
        csv.writer(text := io.StringIO(), **dialect).writerows(rows)
        (folder / "chart.csv").write_bytes(text.getvalue().encode(encoding))
        return "chart.csv"

    return save


@pytest.fixture
def workbook(folder):
    def workbook(rows, change=lambda sheet: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        change(book.active)
        book.save(folder / "chart.xlsx")
        return "chart.xlsx"

    return workbook
