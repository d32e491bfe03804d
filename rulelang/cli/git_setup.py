"""The command that makes `git diff` call `rulelang git-diff`."""

from __future__ import annotations

import os
import shlex
import sys
from functools import partial
from pathlib import Path

import click

from rulelang.cli.output import say
from rulelang.editing.files import write_whole
from rulelang.git import ask_git

_ATTRIBUTE = b"*.rules diff=rulelang"


@click.command("git-setup")
def git_setup() -> None:
    """Make `git diff` compare .rules files by meaning, in this clone."""
    git = partial(ask_git, doing="set up git", hint="Run this in the repository that holds your rules.")
    path = Path(os.fsdecode(git("rev-parse", "--git-path", "info/attributes").strip()))
    lines = path.read_bytes().splitlines() if path.is_file() else []
    if _ATTRIBUTE not in lines:
        path.parent.mkdir(exist_ok=True)
        write_whole(path, b"\n".join([*lines, _ATTRIBUTE, b""]))
    # git runs this with sh, on Windows too. `rulelang` itself may not be on the PATH.
    driver = shlex.join([Path(sys.executable).as_posix(), "-P", "-m", "rulelang", "git-diff"])
    git("config", "--local", "diff.rulelang.command", driver)
    say("In this clone, `git diff` now compares .rules files by meaning.")


COMMANDS = (git_setup,)
