"""The commands and snippets in the docs do what the docs show."""

import re
import shlex

import pytest
from click.testing import CliRunner
from conftest import ROOT

from rulelang.cli import main

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def check_console(text):
    for command, shown in re.findall(r"^\$ rulelang (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        output = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False).output
        pattern = ".*?".join(map(re.escape, re.split(r"(?m)^\.\.\.\n|\.\.\.", shown)))
        assert re.fullmatch(pattern, output, re.DOTALL), f"rulelang {command} gives:\n{output[:3000]}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_true(page, folder, ask):
    text, book = page.read_text(encoding="utf-8"), ""
    for language, name, block in BLOCK.findall(text):
        if language == "console":
            check_console(block)
        elif language == "python":
            exec(block, {})
        elif language == "text":
            assert block in (folder / "outpost.rules").read_text()
        elif language in ("rules", "csv", "position", "toml") and name:
            (folder / name).write_text(block)
        elif language == "rules":
            book += block
    if book:
        (folder / "page.rules").write_text(book)
        assert ask("check", "page.rules")["diagnostics"] == []
        amended = "".join((folder / name).read_text() for name in re.findall(r'amends "(.*)"', book))
        assert ask("test", "page.rules")["passed"] == len(re.findall(r'(?m)^ *example "', book + amended))
    for target in re.findall(r"\]\(([\w/]+\.md)", text):
        assert (page.parent / target).is_file()


def test_every_command_is_in_the_reference():
    reference = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    names = main.list_commands(None)
    assert "play" in names
    assert [name for name in names if not re.search(f"(`|rulelang ){name}[ '`]", reference)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_work_in_cmd_powershell_and_sh(page):
    """Each word is plain, or in double quotes with nothing that a shell would act on there."""
    word = r"""(?:[\w./-][\w./:@+~,-]*|"[^"$%!`\\]+")"""
    text = page.read_text(encoding="utf-8")
    commands = re.findall(r"`((?:rulelang|python3?|pip|git|dask) [^`\n]*)`", BLOCK.sub("", text))
    commands = [re.sub(r" \[[A-Z.]+\]", "", command) for command in commands]
    for language, _, block in BLOCK.findall(text):
        if language in ("console", "sh"):
            commands += re.findall(r"(?m)^\$ (.*)" if language == "console" else ".+", block)
    portable = re.compile(rf"(?!python3 |pip |export |source )\w+(?: {word})*")
    assert [command for command in commands if not portable.fullmatch(command)] == []
