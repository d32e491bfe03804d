"""Printed and documented commands work in cmd, PowerShell and sh."""

import shutil
import subprocess
import sys

import pytest

from rulelang.paths import note_path, noting_paths, shortened
from rulelang.report.shell import command, quoted

WORDS = {
    "outpost": "outpost",
    "HEAD~1:books/José.rules@printed+night~misprint": "HEAD~1:books/José.rules@printed+night~misprint",
    "": '""',
    "my game.rules": '"my game.rules"',
    r"C:\games\x.rules": r'"C:\games\x.rules"',
    "@:x.rules": '"@:x.rules"',
    "~x.rules": '"~x.rules"',
    "D&D (1,2);#3.rules": '"D&D (1,2);#3.rules"',
    "Rommel's.rules": '"Rommel\'s.rules"',
    "a$HOME.rules": 'a"$"HOME.rules',
    "my %PATH%.rules": 'my" %"PATH"%".rules',
    "Attack!.rules": 'Attack"!".rules',
}


@pytest.mark.parametrize(("word", "printed"), WORDS.items())
def test_a_word_has_one_form_for_every_shell(word, printed):
    assert quoted(word) == printed


@pytest.mark.skipif(sys.platform == "win32" or not shutil.which("sh"), reason="needs sh")
@pytest.mark.parametrize(
    "word", [*WORDS, "$HOME", "a$(echo b)", "a`echo b`", 'a"b', "a\\", r"\\host\a", "a\nb"]
)
def test_sh_reads_back_the_word(word):
    line = f"printf '<%s>' {quoted(word)}"
    assert subprocess.check_output(["sh", "-c", line], encoding="utf-8") == f"<{word}>"


def test_a_word_with_no_common_form_stays_text_on_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert quoted("$(a) & b") == '"`$(a) & b"'


def test_a_printed_command_starts_as_the_user_did(run, monkeypatch):
    assert run("new", "D&D").stdout.endswith('Try: rulelang play "D&D.rules"\n')
    monkeypatch.setenv("RULELANG_PYTHON", "py")
    monkeypatch.setenv("RULELANG_SCRIPT", "C:/my tools/scripts/run.py")
    assert run("new", "b").stdout.endswith('Try: py "C:/my tools/scripts/run.py" play b.rules\n')


def test_a_command_on_a_page_names_no_folder(monkeypatch):
    monkeypatch.setenv("RULELANG_SCRIPT", "C:/Users/jo/rulelang/scripts/run.py")
    with noting_paths():
        note_path("C:/Users/jo$e/my game.rules")
        assert shortened(command("play", "C:/Users/jo$e/my game.rules")) == 'rulelang play "my game.rules"'


def test_the_command_that_installs_an_extra_does_not_start_with_a_quote(run, monkeypatch):
    monkeypatch.setattr(sys, "executable", "C:/Program Files/python.exe")
    monkeypatch.setitem(sys.modules, "rulelang.lsp.server", None)
    assert (
        'run: python -m pip --python "C:/Program Files/python.exe" install pygls' in run("lsp", exit=2).stderr
    )
