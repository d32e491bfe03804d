"""No save, page or JSON result names a folder above the book's own, and a loop of links is a diagnostic."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from attrs import asdict
from click.testing import CliRunner
from conftest import ROOT

from rulelang.books import find_version
from rulelang.cli import main

SECRET = "jo o'secret"
GAME = """
rulebook "Ford":
  sides red, blue
  include "parts/fire.rules"
rule 1 "Play":
  phase game:
    end "Hit {shot()}"
"""
# It breaks an example, and some games, so that results cite places in it.
FIRE = """
rule 2 "Fire":
  const bonus = 1
  const idle = 0
  table hits(die: d6) -> Int:
    | die  | hits |
    | 1..5 | 0    |
    | 6    | 1    |
  procedure shot() -> Int:
    return hits[roll d6 + bonus]
  example "Wrong":
    expect bonus == 2
"""
ERRATA = 'rulebook "Errata":\n  amends "TARGET"\nerratum more "More":\n  set idle = 2\n'
QUESTIONS = [
    *("check BOOK", "test BOOK", "table BOOK hits", "rule BOOK 2", "eval BOOK hits[9]", "odds BOOK shot()"),
    *("play BOOK --seed 2", "coverage BOOK", "simulate BOOK --games 20 --jobs 1", "diff BOOK"),
    "diff BOOK BOOK+EXTRA --witness --games 20 --jobs 1",
]


@pytest.fixture
def home(folder, write):
    write(f"{SECRET}/games/ford/ford.rules", GAME)
    write(f"{SECRET}/games/ford/parts/fire.rules", FIRE)
    write(f"{SECRET}/house/extra.rules", "set bonus = 3\n")
    write(f"{SECRET}/house/calm.rules", "set bonus = 0\n")
    shutil.copy(ROOT / "tests/compatibility/1/valley.rules", folder / SECRET / "games")
    return folder / SECRET


@pytest.fixture(params=["absolute", "downward", "upward", "revision", "amends absolute", "amends upward"])
def book(request, home, write, monkeypatch):
    path = f"{SECRET}/games/ford/ford.rules"
    if request.param == "revision":
        for command in ("init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm a"):
            subprocess.run(["git", *command.split()], check=True)
        return f"HEAD:{path}"
    if request.param == "downward":
        return path
    target = (home.parent / path).as_posix() if "absolute" in request.param else f"../{path}"
    write("desk/errata.rules", ERRATA.replace("TARGET", target))
    monkeypatch.chdir("desk")
    return "errata.rules" if "amends" in request.param else target


@pytest.fixture
def attempt(folder):
    """Runs a command, whatever its exit code."""
    return lambda *args: CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)


def assert_no_folders(text, home):
    assert text
    for name in ("secret", "games/", "games\\\\", "house/", home.parent.name, ROOT.as_posix(), "rulebooks/"):
        assert name not in text


def test_json_names_no_outer_folder(attempt, book, home):
    for question in QUESTIONS:
        words = [
            x.replace("BOOK", book).replace("EXTRA", str(home / "house/extra.rules"))
            for x in question.split()
        ]
        document = attempt(*words, "--json").stdout
        assert json.loads(document)
        assert_no_folders(document, home)


def test_saves_and_pages_name_no_outer_folder(attempt, run, ask, book, home):
    calm = f"{book}+{home / 'house/calm.rules'}"
    game = ask("play", calm, "--save", "game.save")
    assert ask("replay", Path("game.save").resolve())["digest"] == game["digest"]
    run("render", calm, "--since", book, "-o", "rules.html")
    run(
        *("diff", calm, book, "--games", 20, "--jobs", 1, "--html", "diff.html"),
        *("--save", "case.save"),
        exit=1,
    )
    run("diff", book, calm, "--save-example", "case.rules", exit=1)
    for name in ("game.save", "rules.html", "diff.html", "case.save", "case.rules"):
        assert_no_folders(Path(name).read_text(encoding="utf-8"), home)
    assert_no_folders(attempt("replay", "game.save", "--against", book, "--json").stdout, home)


def test_json_starts_at_the_books_folder_and_the_terminal_leads_to_the_file(run, ask, home):
    book = home / "games/ford/ford.rules"
    assert {found["file"] for found in ask("check", book)["diagnostics"]} == {"parts/fire.rules"}
    assert f"{(book.parent / 'parts/fire.rules').as_posix()}:3" in run("check", book).stdout


@pytest.mark.parametrize(
    ("book", "files"),
    [
        ("outpost_errata", ["outpost_errata.rules", "outpost.rules"]),
        (f"{SECRET}/games/valley.rules", ["valley.rules", "libraries/hex_game.rules"]),
    ],
)
def test_the_package_is_not_named(run, home, book, files):
    run("play", book, "--save", "game.save")
    run("render", book, "-o", "rules.html")
    run("diff", "outpost_errata", "--html", "diff.html", exit=1)
    assert list(json.loads(Path("game.save").read_text().splitlines()[0])["rules"]["files"]) == files
    for name in ("game.save", "rules.html", "diff.html"):
        assert_no_folders(Path(name).read_text(encoding="utf-8"), home)


def test_failures_name_no_outer_folder(attempt, write, home):
    def book(name, text):
        return home.parent / write(f"{SECRET}/games/{name}.rules", text)

    (home / "games/binary.rules").write_bytes(bytes(100))
    failures = [
        ("check", home / "games/ford/frod.rules"),
        ("check", home / "games/binary.rules"),
        ("check", f"outpost+{home / 'lost.rules'}"),
        ("check", f"HEAD:{home / 'lost.rules'}"),
        ("check", book("circle", 'rulebook "C":\n  include "circle.rules"\n')),
        ("check", book("lost", f'rulebook "L":\n  include "{home.as_posix()}/none.rules"\n')),
        ("check", book("two", 'rulebook "T":\n  amends "outpost"\n  amends "ford/ford.rules"\n')),
        ("check", "outpost", home / "more.rules"),
        ("replay", home / "lost.save"),
        ("replay", home / "games/valley.rules"),
        ("replay", home / "games"),
        ("play", "outpost", f"--save={home / 'games'}"),
        ("play", "outpost", "--save", home / "games/valley.rules"),
        ("play", "outpost", "--save", home / "games/none/a.save"),
        ("diff", "outpost_errata", "--html", home / "games/none/a.html"),
    ]
    for words in failures:
        document = attempt(*words, "--json").stdout
        assert json.loads(document)["diagnostics"], words
        assert_no_folders(document, home)


def test_a_save_with_whole_paths_replays_and_passes_none_on(run, ask, home):
    book = f"{home / 'games/ford/ford.rules'}+{home / 'house/calm.rules'}"
    game = ask("play", book, "--save", "new.save")
    heading, *events = Path("new.save").read_text().splitlines()
    heading = json.dumps(json.loads(heading) | {"rules": asdict(find_version(book))})
    assert "secret" in heading
    Path("old.save").write_text("\n".join([heading, *events, ""]))
    assert ask("replay", "old.save")["digest"] == game["digest"]
    run("play", "--resume", "old.save", "--save", "again.save")
    assert_no_folders(Path("again.save").read_text(), home)
    Path("old.save").write_text(heading.replace("bonus = 0", "bonus = lost") + "\n")
    assert_no_folders(run("replay", "old.save", "--json", exit=2).stdout, home)


def test_files_of_one_name_stay_apart_and_in_order(write, ask):
    write("z/book.rules", 'rulebook "B":\nvar log = ""\nevent go\nphase game:\n  emit go\n  end log\n')
    for name in "ba":
        write(f"{name}/house.rules", f'trigger {name} on go:\n  log = "{{log}}{name}"\n')
    assert ask("play", "z/book.rules+b/house.rules+a/house.rules", "--save", "a.save")["result"] == "ab"
    assert ask("replay", "a.save")["result"] == "ab"


@pytest.mark.parametrize("loop", ["loop.rules", "loop.rules/a.rules"])
@pytest.mark.parametrize(
    "words",
    [
        *(
            "check LOOP",
            "check outpost+LOOP",
            "play includes.rules",
            "play amends.rules",
            "diff outpost LOOP",
        ),
        *("replay LOOP", "play --resume LOOP", "play outpost --save LOOP", "render outpost -o LOOP"),
        *("render outpost --since LOOP -o a.html", "diff outpost_errata --html LOOP", "fmt LOOP", "new LOOP"),
        *(
            "diff outpost_errata --save LOOP",
            "diff outpost_errata --save-example LOOP",
            "new a --amends LOOP",
        ),
        *("new LOOP --amends outpost", "import LOOP", "import a.csv -o LOOP", "table outpost a --xlsx LOOP"),
    ],
)
def test_a_loop_of_links_is_a_diagnostic(run, write, words, loop):
    try:
        os.symlink("loop.rules", "loop.rules")
    except OSError:
        pytest.skip("This user may not make symbolic links.")
    for word in ("include", "amends"):
        write(f"{word.rstrip('s')}s.rules", f'rulebook "A":\n  {word} "{loop}"\n')
    said = run(*words.replace("LOOP", loop).split(), exit=2).stderr
    assert f"{loop} leads round a loop of symbolic links" in said.replace("\\", "/")
    assert os.readlink("loop.rules") == "loop.rules"
