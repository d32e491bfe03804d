"""Books from git, and setting git up."""

import os
import subprocess

import pytest
from conftest import ROOT


def git(*words):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words]
    return subprocess.check_output(command, env=environment, encoding="utf-8")


@pytest.fixture
def repository(write):
    """`turns` is 1 in the commit, 2 in the index and 3 in the folder."""
    git("init", "-q")
    write("x.rules", 'rulebook "X":\n  include "parts/turns.rules"\nvariant v "V":\n  set turns = 0\n')
    write("parts/turns.rules", "const turns = 1\n")
    git("add", ".")
    git("commit", "-qm", "first")
    git("add", write("parts/turns.rules", "const turns = 2\n"))
    write("parts/turns.rules", "const turns = 3\n")


@pytest.mark.parametrize(
    ("book", "turns"),
    [
        *(("@:x.rules", "1"), ("@~0:x.rules", "1"), ("@{0}:x.rules", "1"), ("@:x.rules+v", "0")),
        *((":x.rules", "2"), (":0:x.rules", "2"), (":x.rules@printed", "2"), ("x.rules", "3")),
    ],
)
def test_gits_short_forms(repository, ask, book, turns):
    assert ask("eval", book, "turns")["value"] == turns


@pytest.mark.parametrize(
    ("book", "words"),
    [
        ("HEAD:lost.rules+v", "path 'lost.rules' does not exist in 'HEAD'"),
        ("mian:x.rules", "invalid object name 'mian'"),
        ("HEAD:../x.rules", "outside repository"),
        ("HEAD:parts", "git says: fatal:"),
        (":", "git says: fatal:"),
    ],
)
def test_git_gives_its_own_reason(repository, run, monkeypatch, book, words):
    monkeypatch.setenv("LC_ALL", "C")
    assert words in run("check", book, exit=2).stderr


@pytest.mark.parametrize("words", ["check HEAD:x.rules", "git-setup"])
def test_without_a_repository_or_without_git(run, folder, monkeypatch, words):
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(folder.parent))
    assert "not a git repository" in run(*words.split(), exit=2).stderr
    monkeypatch.setenv("PATH", str(folder))
    assert "Install git" in run(*words.split(), exit=2).stderr


def test_a_file_of_amendments_has_the_same_name_at_a_revision(repository, write, ask):
    git("add", write("house.rules", 'rulebook "H":\n  amends "x.rules"\nset turns = 9\n'))
    assert "(file house)" in ask("eval", ":house.rules", "turns")["explanation"][0]


def test_git_setup_makes_git_diff_compare_by_meaning(repository, run, folder, monkeypatch):
    attributes = folder / ".git/info/attributes"
    attributes.parent.mkdir(exist_ok=True)
    attributes.write_bytes(b"*.png binary")
    monkeypatch.chdir("parts")
    for _ in range(2):
        run("git-setup")
    assert attributes.read_bytes() == b"*.png binary\n*.rules diff=rulelang\n"
    assert "2 -> 3" in git("diff")
