"""Words for a printed command, which the reader may paste into cmd, PowerShell or sh.

Double quotes are the only ones that all three know. A few signs still act inside them: `$name` in
PowerShell and sh, `%name%` in cmd, `!name` in bash. Such a sign is text if the quotes close just after
it, as in `costs"$"5.rules`. PowerShell reads that as one word only if it does not start with a quote.
"""

from __future__ import annotations

import os
import re
import shlex
import sys

from rulelang.paths import note_path, shortened

_BARE = re.compile(r"[\w./][\w./:@+~-]*|--[a-z-]+")
_SIGNS = re.compile(r"[^\w./-]+")
_ACTS_ON_WHAT_FOLLOWS = re.compile(r"[$%!].")
# What ends the quotes, or escapes from them, in one shell and not in another.
_UNQUOTABLE = re.compile(r'["“”„`\n]|\\[\\$]|\\$')


def program() -> str:
    """What the reader types to start rulelang. scripts/run.py says so, since it puts nothing on the PATH."""
    if script := os.environ.get("RULELANG_SCRIPT"):
        typed = f"{os.environ.get('RULELANG_PYTHON', 'python')} {quoted(script)}"
        note_path(typed, "rulelang")
        return typed
    return "rulelang"


def command(*words: str) -> str:
    return " ".join([program(), *map(quoted, words)])


def quoted(word: str) -> str:
    """The word as one argument. The rare word that has no form common to the three shells is written
    for PowerShell on Windows, where cmd still takes it as text, and for sh elsewhere."""
    if (short := shortened(word)) != word:  # Quotes may break up a path, which a page must still shorten.
        note_path(_quoted(word), _quoted(short))
    return _quoted(word)


def _quoted(word: str) -> str:
    if _BARE.fullmatch(word):
        return word
    if _fits_in_quotes(word):
        return f'"{word}"'
    if _BARE.match(word) and all(_fits_in_quotes(signs) for signs in _SIGNS.findall(word)):
        return _SIGNS.sub(r'"\g<0>"', word)
    if sys.platform == "win32":
        return '"' + re.sub("[$`“”„]", r"`\g<0>", word).replace('"', '""') + '"'
    return shlex.quote(word)


def _fits_in_quotes(text: str) -> bool:
    return not _ACTS_ON_WHAT_FOLLOWS.search(text) and not _UNQUOTABLE.search(text)
