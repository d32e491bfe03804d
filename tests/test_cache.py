"""The cache is in the user's own folder, is bounded, and changes no answer."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from conftest import ROOT

from rulelang import cache, limits
from rulelang.analysis import versions
from rulelang.analysis.diff import compare
from rulelang.analysis.examples import run_examples
from rulelang.books import find_version, shipped
from rulelang.bots.built_in import random_bot
from rulelang.interpreter import Code, Tracer
from rulelang.play.game import Game
from rulelang.program import storing
from rulelang.report.log import Log
from rulelang.report.reference import rule_text
from rulelang.syntax import parser

ERRATA = 'rulebook "E":\n  amends "isis_war"\nerratum more "Café" 2026-03-01:\n  const spare = {}\n'
COMMANDS = (
    ["check", "e.rules"],
    ["rule", "e.rules", "10.13"],
    ["eval", "e.rules", "spare"],
    ["diff", "e.rules"],
)


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("RULELANG_CACHE", str(tmp_path / "cache/rulelang"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(cache, "_trimmer", cache._Trimmer())
    return tmp_path / "cache/rulelang"


def terminals():
    return {terminal.name: terminal.pattern.value for terminal in parser._lark.__wrapped__().terminals}


def test_the_cache_is_written_once_and_read_again(store, tmp_path, monkeypatch):
    first = terminals()
    (file,) = store.iterdir()
    monkeypatch.setattr(Path, "write_bytes", None)
    assert terminals() == first
    assert list(store.iterdir()) == [file]
    assert [path.name for path in tmp_path.iterdir()] == ["cache"]


def test_it_is_in_the_users_own_folder_by_default(tmp_path, monkeypatch):
    monkeypatch.delenv("RULELANG_CACHE")
    monkeypatch.setattr(cache, "user_cache_dir", lambda name, **_: str(tmp_path / name))
    monkeypatch.setattr(cache, "_own_folder", cache._own_folder.__wrapped__)
    terminals()
    assert len(list((tmp_path / "rulelang").iterdir())) == 1


@pytest.mark.parametrize("damage", [lambda data: data[:1_000], lambda data: data.replace(b"phase", b"phaze")])
def test_a_damaged_cache_changes_nothing(store, capfd, damage):
    first = terminals()
    (file,) = store.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert terminals() == first
    assert capfd.readouterr() == ("", "")


def test_a_folder_that_cannot_be_made_changes_nothing(store, capfd):
    store.parent.write_text("a file is in the way")
    assert "phase" in terminals().values()
    assert capfd.readouterr() == ("", "")


def test_a_folder_that_cannot_be_written_changes_nothing(store, capfd, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr("pathlib.Path.write_bytes", refuse)
    assert "phase" in terminals().values()
    assert (capfd.readouterr(), list(store.iterdir())) == (("", ""), [])


def test_one_entry_cannot_pass_for_another(store):
    assert [cache.remembered(key, key.upper) for key in "ab"] == ["A", "B"]
    one, other = store.iterdir()
    one.write_bytes(other.read_bytes())
    assert [cache.remembered(key, key.upper) for key in "ab"] == ["A", "B"]


def test_another_release_has_entries_of_its_own(store, monkeypatch):
    assert cache.remembered("key", lambda: "old") == cache.remembered("key", lambda: "new") == "old"
    monkeypatch.setattr(cache, "release", lambda: "another")
    monkeypatch.setattr(cache, "_installation", cache._installation.__wrapped__)
    assert cache.remembered("key", lambda: "new") == "new"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps other users out of the folder by itself")
def test_a_folder_that_others_can_write_to_is_not_used(store):
    cache.remembered("key", lambda: "planted")
    store.chmod(0o777)
    assert cache.remembered("key", lambda: "own") == "own"


@pytest.mark.parametrize(("limit", "most"), [("CACHE_BYTES", 50_000), ("CACHE_ENTRIES", 50)])
def test_it_keeps_within_its_limits_by_dropping_what_is_longest_unused(store, monkeypatch, limit, most):
    monkeypatch.setattr(limits, limit, most)
    store.mkdir(mode=0o700, parents=True)
    (store / "notes.txt").write_text("not ours")
    for number in range(200):
        cache.remember(number, lambda: bytes(968))
        os.utime(cache._file(number), (number, number))
        assert cache.recall(0)
        assert len(list(store.glob("*.entry"))) <= 50
    assert cache.recall(199) and not cache.recall(100) and (store / "notes.txt").exists()


def answers(commands=COMMANDS, at_once=False):
    def start(words):
        command = [sys.executable, "-m", "rulelang", *words]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return process if at_once else process.communicate()[0]

    started = [start(words) for words in commands]
    return [process.communicate()[0] for process in started] if at_once else started


def test_commands_answer_alike_from_an_empty_a_shared_a_full_and_a_damaged_cache(store, write):
    write("e.rules", ERRATA.format(7))
    first = answers(at_once=True)
    assert b"Nothing uses `spare`" in first[0] and b"= 7" in first[2] and b"Spare: 7." in first[3]
    assert answers() == first
    for file in store.iterdir():
        file.write_bytes(file.read_bytes()[:-1])
    assert answers(COMMANDS[1:3]) == first[1:3]


def test_an_edit_is_seen_though_it_keeps_the_size_and_time_of_its_file(store, write, run):
    for value in (7, 8):
        os.utime(write("e.rules", ERRATA.format(value)), (1, 1))
        assert f"= {value}" in run(*COMMANDS[2]).stdout
        assert f"Spare: {value}.\n" in run(*COMMANDS[3], exit=1).stdout


def test_a_copy_of_a_book_is_reported_under_its_own_name(store, folder, run):
    text = (ROOT / "rulebooks/outpost.rules").read_text() + "\nconst spare = 1\n"
    (folder / "a.rules").write_text(text)
    shutil.copy("a.rules", "b.rules")
    assert ["a.rules" in run("check", name).stdout for name in ("a.rules", "b.rules")] == [True, False]


@pytest.mark.parametrize("book", shipped())
def test_a_program_that_is_read_back_is_the_same_program(book):
    program = versions.check(versions.resolve(find_version(book)))
    codes = Code(program), Code(storing.from_bytes(storing.to_bytes(program)))
    assert compare(*codes).changes == []
    logs = []
    for code in codes:
        Game(code, 1, tracer := Tracer()).play(random_bot, events=300)
        logs.append(list(Log(code.program).lines(tracer.events)))
    assert logs[0] == logs[1]
    assert not any(outcome.failure for outcome in run_examples(codes[1], only="7"))


@pytest.mark.parametrize("book", shipped())
def test_an_abridged_program_gives_the_same_text_for_every_rule(book):
    version = find_version(book)
    versions.build_abridged(version)
    whole, abridged = (Code(build(version)) for build in (versions.build, versions.build_abridged))
    texts = [[rule_text(code, rule) for rule in code.program.book.rules] for code in (whole, abridged)]
    assert texts[0] == texts[1]


def test_a_book_that_does_not_load_is_refused_from_the_cache_too(store, write, run):
    write("e.rules", ERRATA.format(7) + '  example "Stale":\n    expect gone == 1\n')
    refusals = [run(*words, exit=2).stderr for words in COMMANDS[1:] * 2]
    assert len(set(refusals)) == 1 and "Nothing is called `gone`" in refusals[0]


def test_an_edit_to_errata_leaves_the_book_that_they_amend_in_the_cache(store, write, monkeypatch):
    versions.build(versions.base_of(find_version(write("e.rules", ERRATA.format(1)))))
    base = versions.base_of(find_version(write("e.rules", ERRATA.format(2))))
    monkeypatch.setattr(versions, "check", None)
    assert versions.build(base).book.version is base
