"""`git-diff`, which git calls with the two versions of one file."""

from __future__ import annotations

import difflib
import os
from contextlib import suppress
from pathlib import Path

import click

from rulelang.amend import Version, resolve
from rulelang.analysis.diff import Comparison, compare_books
from rulelang.analysis.versions import base_of, build
from rulelang.books import book_holding, find_version
from rulelang.cli.output import say
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code
from rulelang.report.diff_by_rule import comparison_text
from rulelang.textfiles import decode, text_of


@click.command("git-diff", context_settings={"ignore_unknown_options": True})
@click.argument("args", nargs=-1, required=True)
def git_diff(args: tuple[str, ...]) -> None:
    """For git to call, as the diff driver of .rules files.

    It gives a plain diff for a new book, a deleted file, one that does not load, and an edit that
    changes no rule.
    """
    path = args[7] if len(args) > 7 else args[0]
    say(f"diff {path}")
    if len(args) < 7:  # An unmerged file.
        return
    files = [Path(name).read_bytes() if os.path.isfile(name) else b"" for name in (args[1], args[4])]
    old, new = map(decode, files)
    if old == new:
        say("The text is the same. Only the file's name, encoding, line ends or permissions differ.", "")
        return
    comparison = _compare(path, files)
    if comparison and comparison.has_differences:
        say(*comparison_text(comparison, in_full=True), "")
        return
    if comparison:
        say("The rules are the same. The text differs:")
    say(*difflib.unified_diff(old.splitlines(), new.splitlines(), f"a/{path}", f"b/{path}", lineterm=""))


def _compare(path: str, files: list[bytes]) -> Comparison | None:
    """None if there are not two versions that load."""
    with suppress(RulesError):
        old, new = (text_of(data, path) for data in files)
        book = book_holding(path, new)
        if book == path:
            book = _with_its_book(path, new)
        after = find_version(book, {path: new})
        is_new_file = not old.strip() and book == path
        before = _amended_by(after) if is_new_file else find_version(book, {path: old})
        if before:
            return compare_books(Code(build(before)), Code(build(after)))
    return None


def _amended_by(version: Version) -> Version | None:
    amends = any(link.startswith("amends ") for link in version.links[version.roots[0]])
    return base_of(version) if amends else None


def _with_its_book(path: str, text: str) -> str:
    """A file of amendments needs no header. Its book is then the only one beside it that it fits."""
    if resolve(find_version(path, {path: text})).start:
        return path
    fitting = []
    for book in sorted(Path(path).parent.glob("*.rules")):
        with suppress(RulesError):
            program = build(find_version(f"{book}+{path}", {path: text}))
            if program.loads and len(program.book.files) == 2:
                fitting.append(f"{book}+{path}")
    return fitting[0] if len(fitting) == 1 else path


COMMANDS = (git_diff,)
