import re

import pytest


@pytest.mark.parametrize(
    ("name", "title"), [("my_game", "My game"), ('books/a "b" {c}.rules', 'A \\"b\\" {c}')]
)
def test_a_starter_book_is_clean_formatted_and_plays(run, ask, folder, name, title):
    run("new", name)
    file = name.removesuffix(".rules") + ".rules"
    assert (folder / file).read_text().startswith(f'rulebook "{title}":')
    assert ask("check", file)["diagnostics"] == []
    assert ask("test", file)["passed"] == 2
    assert len(ask("simulate", file, "--games", 40, "--jobs", 1)["results"]) == 2
    run("fmt", "--check", file)


@pytest.mark.parametrize("book", ["outpost", "outpost.rules", "outpost_errata.rules+sniper"])
def test_starter_errata_load_from_their_own_folder_and_their_samples_work(run, ask, folder, book):
    run("new", "errata/mine", "--amends", book)
    file = folder / "errata/mine.rules"
    assert ask("check", file)["diagnostics"] == []
    assert ask("diff", file)["changes"] == []
    run("fmt", "--check", file)
    text = re.sub("# (set|clarify)", r"\1", file.read_text())
    file.write_text(text.replace("= 6 was", "= 7 was").replace('= "NE" was', '= "X" was'))
    changed = {change["path"]: change["only_in"] for change in ask("diff", file, exit=1)["changes"]}
    # The variant `long_raid` says that the last turn was 6, so this erratum makes it stale.
    stale = {"the book": "+long_raid"} if "errata" in book else {}
    assert changed == {"last_turn": None, "fire_table[..1, 1..2]": None, "text": None, **stale}


def test_errata_to_starter_errata_take_new_names(run, ask):
    run("new", "one", "--amends", "outpost")
    run("new", "two", "--amends", "one.rules")
    assert ask("check", "two.rules")["diagnostics"] == []


def test_nothing_is_replaced_and_nothing_is_written_for_a_missing_book(run, folder):
    before = (folder / "outpost.rules").read_text()
    assert "already exists" in run("new", "outpost", exit=2).stderr
    assert (folder / "outpost.rules").read_text() == before
    assert "outpost" in run("new", "mine", "--amends", "outpots", exit=2).stderr
    assert not (folder / "mine.rules").exists()
