"""Kills, full disks and closed pipes, in real processes."""

import errno
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from rulelang.cli.seat import Seats

COMMAND = [sys.executable, "-m", "rulelang"]


def failing(*args, room=None, stdout=subprocess.DEVNULL):
    """What a command says as it fails. `room` is the size at which the disk seems full."""

    resource = pytest.importorskip("resource")

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = subprocess.run(
        [*COMMAND, *args],
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=fill_disk if room is not None else None,
    )
    assert done.returncode == 2, done.stderr
    assert "Traceback" not in done.stderr
    assert "Exception" not in done.stderr
    return done.stderr


NORTH = ["cards.rules", "--human", "north", "--seed", "5"]
MOVES = ["tidy", "2", "take", "pass"]


@contextmanager
def waiting(*args, typed=()):
    """Another run, at the prompt that follows what is typed. It is killed afterwards."""
    with subprocess.Popen([*COMMAND, "play", *args], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as game:
        game.stdin.write("".join(f"{line}\n" for line in typed).encode())
        game.stdin.flush()
        shown = b""
        while shown.count(b"north> ") <= len(typed) and (more := game.stdout.read1()):
            shown += more
        try:
            yield game
        finally:
            game.kill()


@pytest.mark.parametrize("options", [["--save", "cards.save"], []], ids=["--save", "no --save"])
def test_a_game_killed_at_the_prompt_resumes(ask, options):
    with waiting(*NORTH, *options, typed=MOVES[:2]):
        pass
    assert ask("play", "--resume", "cards.save", typed=MOVES[2:]) == ask("play", *NORTH, typed=MOVES)


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="needs a Unix terminal")
def test_closing_the_terminal_loses_nothing(ask):
    pexpect = pytest.importorskip("pexpect")
    game = pexpect.spawn(COMMAND[0], [*COMMAND[1:], "play", *NORTH], timeout=None)
    for line in MOVES[:2]:
        game.expect_exact("north> ")
        game.sendline(line)
    game.expect_exact("north> ")
    game.close()
    assert game.signalstatus == signal.SIGHUP
    assert ask("play", "--resume", "cards.save", typed=MOVES[2:]) == ask("play", *NORTH, typed=MOVES)


@pytest.mark.parametrize(
    "words",
    [
        "play --resume cards.save",
        "play outpost --save cards.save --overwrite",
        "play outpost --human raider --save ./cards.save --overwrite",
        "diff outpost outpost_errata --witness --save cards.save --overwrite",
    ],
)
def test_a_second_run_cannot_write_to_a_save_in_use(run, folder, words):
    with waiting(*NORTH, typed=MOVES[:2]):
        before = (folder / "cards.save").read_bytes()
        assert "Another run" in run(*words.split(), typed=MOVES[2:], exit=2).stderr
        assert (folder / "cards.save").read_bytes() == before


def test_a_save_in_use_can_be_read_and_a_second_game_gets_its_own(run, ask):
    with waiting(*NORTH, typed=MOVES[:2]):
        assert ask("replay", "cards.save")["decisions"] == 2
        assert "in cards-2.save" in run("play", *NORTH).stderr


def test_a_game_leaves_only_its_save(run, folder):
    before = set(folder.iterdir())
    run("play", "outpost")
    run("play", *NORTH, typed=MOVES)
    assert set(folder.iterdir()) - before == {folder / "cards.save"}


@pytest.fixture
def meanwhile(monkeypatch):
    """Does something just before the line at each of these places is typed."""

    def meanwhile(doings):
        typed, read = [], Seats.input

        def input(seats, prompt):
            doings.get(len(typed), lambda: None)()
            typed.append(read(seats, prompt))
            return typed[-1]

        monkeypatch.setattr(Seats, "input", input)

    return meanwhile


@pytest.fixture
def refusing(monkeypatch):
    """A list of the folders and files that cannot be written. Permissions would not stop root."""
    places, open_path, replace = [], Path.open, os.replace

    def check(path):
        if {Path(path).resolve(), Path(path).resolve().parent} & {*places}:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))

    def guarded_open(path, mode="r", *args, **options):
        if "r" not in mode:
            check(path)
        return open_path(path, mode, *args, **options)

    monkeypatch.setattr(Path, "open", guarded_open)
    monkeypatch.setattr(os, "replace", lambda draft, path: check(path) or replace(draft, path))
    return places


@pytest.fixture
def home(folder, monkeypatch):
    (home := folder / "home").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    return home


@pytest.mark.parametrize("from_the_start", [False, True])
def test_play_goes_on_while_the_save_cannot_be_written_and_catches_up(
    run, folder, meanwhile, refusing, from_the_start
):
    run("play", *NORTH, "--save", "whole.save", typed=MOVES)
    refusing += [folder] * from_the_start
    meanwhile({0: lambda: refusing.append(folder), 2: refusing.clear})
    said = run("play", *NORTH, typed=MOVES).stderr.splitlines()
    assert [line.split(":")[0] for line in said[-2:]] == [
        "Cannot write cards.save",
        "The game is saved as it goes, in cards.save.",
    ]
    assert "Play goes on" in said[-2]
    assert (folder / "cards.save").read_bytes() == (folder / "whole.save").read_bytes()


@pytest.mark.parametrize("size", [0, -5, None], ids=["emptied", "cut short", "deleted"])
def test_a_save_that_loses_its_end_in_play_is_made_whole(run, folder, meanwhile, size):
    save = folder / "cards.save"
    run("play", *NORTH, "--save", "whole.save", typed=MOVES)
    meanwhile({2: save.unlink if size is None else lambda: save.write_bytes(save.read_bytes()[:size])})
    run("play", *NORTH, typed=MOVES)
    assert save.read_bytes() == (folder / "whole.save").read_bytes()


def test_a_save_that_is_replaced_in_play_is_left_alone(run, ask, folder, meanwhile):
    meanwhile({2: lambda: (folder / "cards.save").write_text("Something else")})
    assert "in cards-2.save" in run("play", *NORTH, typed=MOVES).stderr
    assert (folder / "cards.save").read_text() == "Something else"
    assert ask("replay", "cards-2.save")["result"] == "Higher card"


def test_a_folder_that_is_missing_is_not_made(run, ask, folder):
    played = run("play", *NORTH, "--save", "typo/g.save", typed=["tidy", "2", "quit"])
    assert "Cannot write typo" in played.stderr
    assert played.stdout.endswith("--resume cards.save\n")
    assert ask("replay", "cards.save")["decisions"] == 2
    assert not (folder / "typo").exists()


def test_a_game_that_stops_in_a_read_only_folder_is_saved_at_home(run, ask, folder, refusing, home):
    refusing.append(folder)
    assert str(home / "cards.save") in run("play", *NORTH, typed=["tidy", "2", "quit"]).stdout
    assert ask("replay", home / "cards.save")["decisions"] == 2


def test_quit_warns_before_it_loses_a_game(run, ask, folder, refusing, home, meanwhile):
    refusing += [folder, home]
    lost = run("play", *NORTH, typed=["quit", "quit"], exit=2)
    assert "type `quit` again" in lost.stdout
    assert "not saved" in lost.stderr
    meanwhile({3: refusing.clear})
    run("play", *NORTH, typed=["tidy", "2", "quit", "quit"])
    assert ask("replay", "cards.save")["decisions"] == 2


def test_a_full_disk_does_not_stop_a_persons_game(run, folder, home):
    resource = pytest.importorskip("resource")
    run("play", *NORTH, "--save", "whole.save", typed=MOVES)
    room = (folder / "whole.save").read_bytes().index(b"\n") + 9
    done = subprocess.run(
        [*COMMAND, "play", *NORTH],
        input="\n".join(MOVES) + "\n",
        capture_output=True,
        text=True,
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (done.returncode, "Result: Higher card" in done.stdout) == (0, True)
    assert "Cannot write cards.save: File too large. Play goes on" in done.stderr
    assert done.stderr.endswith("The game is not saved.\n")


def test_a_disk_that_fills_in_play_leaves_a_save_that_resumes(ask, run, folder):
    whole = ask("play", "outpost", "--save", "whole.save")
    data = (folder / "whole.save").read_bytes()
    room = data.index(b"\n", len(data) - 500) + 5
    assert "Cannot write g.save" in failing("play", "outpost", "--save", "g.save", room=room)
    line = data[:room].count(b"\n") + 1
    assert f"g.save:{line}: This line is cut short" in run("replay", "g.save").stderr
    assert ask("play", "--resume", "g.save") == whole


def test_a_full_disk_leaves_the_save_that_was_to_be_replaced(run, folder):
    run("play", "outpost", "--save", "g.save")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert "Cannot write g.save" in failing("play", "outpost", "--save", "g.save", "--overwrite", room=99)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_save_cut_in_its_first_line_says_so(run, folder):
    run("play", "outpost", "--save", "g.save")
    os.truncate(folder / "g.save", 999)
    said = run("play", "--resume", "g.save", exit=2).stderr
    assert "cut short" in said
    assert "g.save:1:" in said


@pytest.mark.parametrize("args", [("play", "outpost"), ("eval", "outpost", "1 / 0", "--json"), ("--help",)])
def test_output_to_a_full_disk(folder, args):
    with open(folder / "out.txt", "w") as file:
        assert "Cannot finish the output" in failing(*args, room=0, stdout=file)


def test_output_to_a_closed_pipe(folder):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as pipe:
        assert "Cannot finish the output: Broken pipe" in failing("play", "outpost", stdout=pipe)
