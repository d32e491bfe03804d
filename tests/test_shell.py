"""Printed and documented commands work in cmd, PowerShell and sh."""

import shutil
import subprocess
import sys

import pytest

from rulelang.report.shell import quoted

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
    command = f"printf '<%s>' {quoted(word)}"
    assert subprocess.check_output(["sh", "-c", command], encoding="utf-8") == f"<{word}>"


def test_a_word_with_no_common_form_stays_text_on_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert quoted("$(a) & b") == '"`$(a) & b"'
