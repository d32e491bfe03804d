"""Asks git, in the current folder."""

from __future__ import annotations

import subprocess

from rulelang.diagnostics import error
from rulelang.paths import note_path


def ask_git(*words: str, doing: str, hint: str) -> bytes:
    """What git prints. Raises RulesError, with git's own reason."""
    try:
        done = subprocess.run(["git", *words], capture_output=True, check=False)
    except OSError:
        raise error("file", f"Cannot {doing} without git.", None, "Install git, and try again.") from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip() or "nothing."
        note_path(reason, "(its words name folders, so they go only to standard error)")
        raise error("file", f"Cannot {doing}. git says: {reason}", None, hint)
    return done.stdout
