"""A file's two names.

The terminal and the editor get its path, which leads to it. Saves, pages and JSON are passed on to other
people, and a path shows the name of its user, so they get a short name that starts at the book's folder.

A path can turn up in the middle of any message, even one made in another process, and no pattern can
tell it from a book's own words. So whatever takes a path from the user notes it here, and whatever writes
a page or JSON has the noted paths shortened on the way out.
"""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import PurePosixPath, PureWindowsPath

from rulelang.diagnostics import Span, error

# As git writes it: `HEAD~1:`, `@:`, `main@{12:00}:`, or `:` and `:2:` for the index. `C:` is a drive.
_REVISION = re.compile(r"(?![-./\\]|[A-Za-z]:)(?::[0-3]|(?:\{[^{}]*\}|[^:{])*):")
# Windows' ERROR_CANT_RESOLVE_FILENAME.
_WINDOWS_LOOP = 1921

_short_names: ContextVar[dict[str, str] | None] = ContextVar("short_names", default=None)


def split_revision(name: str) -> tuple[str, str]:
    """The git revision with its colon, or "" if there is none, and then the path."""
    end = found.end() if (found := _REVISION.match(name)) else 0
    return name[:end], name[end:]


def has_folders(name: str) -> bool:
    return "/" in name or "\\" in name


def leads_outside(path: str) -> bool:
    """Whether it starts at the top of a disk, or climbs out of the folder that it starts in."""
    return bool(PureWindowsPath(path).anchor) or ".." in PureWindowsPath(path).parts


def short_name(name: str, book: str = "") -> str:
    """The file's path from the book's folder, or if it is not under that folder, only its last part."""
    revision, path = split_revision(name)
    file, folder = PurePosixPath(path), PurePosixPath(split_revision(book)[1]).parent
    if book and file.is_relative_to(folder) and not leads_outside(below := str(file.relative_to(folder))):
        return revision + below
    return revision + PureWindowsPath(path).name


@contextmanager
def noting_paths() -> Iterator[None]:
    """Goes round one command. Outside it nothing is noted, and so nothing is shortened."""
    token = _short_names.set({})
    try:
        yield
    finally:
        _short_names.reset(token)


def note_path(path: str, short: str | None = None) -> None:
    if (names := _short_names.get()) is not None and has_folders(path) and path.strip("/\\"):
        names[path] = short_name(path) if short is None else short


def shortened(text: str) -> str:
    """The text with a short name for each path that has been noted."""
    names = _short_names.get() or {}
    if not has_folders(text) or not (found := [path for path in names if path in text]):
        return text
    longest_first = sorted(found, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, longest_first)), lambda path: names[path[0]], text)


def refuse_loop(path: str | os.PathLike[str], span: Span | None = None) -> None:
    """Raises RulesError if the path has symbolic links that lead back to themselves."""
    try:
        os.stat(path)
    except ValueError:  # No file can have such a name.
        return
    except OSError as problem:
        if problem.errno == errno.ELOOP or getattr(problem, "winerror", None) == _WINDOWS_LOOP:
            note_path(os.fspath(path))
            message = f"{os.fspath(path)} leads round a loop of symbolic links."
            raise error("file", message, span, "Delete the link, or point it at what it should be.") from None
