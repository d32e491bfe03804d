"""Keeps work from one run to the next, in the user's own cache folder.

An entry is named by a hash of all that went into it, this release's own code included. So it is never
stale, and runs and releases can share the folder. Whatever goes wrong, the work is simply done again.

Entries are pickles, which can run code. So a folder that other users can write to is not used.
"""

from __future__ import annotations

import hashlib
import os
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_dir

from rulelang import limits

T = TypeVar("T")
# Another version of one of these could read a file, or a pickle, otherwise.
_LIBRARIES = ("attrs", "chardet", "lark", "msgspec")
# The second is for a user with no home folder, and for what is nested too deeply to pickle.
_TROUBLE = (OSError, RuntimeError)
_SUFFIX = ".entry"
# A run looks at the size of the whole each time that it has written one part in so many of the limits.
_PARTS = 10


@cache
def release() -> str:
    """A hash of the code itself, which is the same on every system."""
    texts = []
    for folder, subfolders, names in os.walk(os.path.dirname(__file__)):
        subfolders[:] = [name for name in subfolders if name not in ("__pycache__", "rulebooks")]
        for name in names:
            if name.endswith((".py", ".lark")):
                with open(os.path.join(folder, name), "rb", buffering=0) as file:
                    texts.append(file.read().replace(b"\r", b""))
    return hashlib.sha256(b"".join(sorted(texts))).hexdigest()


@cache
def _installation() -> str:
    files = [spec.origin for name in _LIBRARIES if (spec := find_spec(name)) and spec.origin]
    return f"{release()} {sys.version} {[(file, os.stat(file).st_mtime_ns) for file in files]}"


@cache
def _own_folder() -> str:
    return user_cache_dir("rulelang", appauthor=False)


def _folder() -> str:
    """Raises OSError if there is none that can be trusted."""
    folder = os.environ.get("RULELANG_CACHE") or _own_folder()
    os.makedirs(folder, mode=0o700, exist_ok=True)
    if sys.platform != "win32" and (
        (found := os.stat(folder)).st_uid != os.getuid() or found.st_mode & 0o022
    ):
        raise PermissionError
    return folder


def _file(key: object) -> Path:
    return Path(_folder(), hashlib.sha256(f"{_installation()} {key!r}".encode()).hexdigest()[:40] + _SUFFIX)


def _checksum(file: Path, data: bytes) -> bytes:
    """It takes in the name, so one entry cannot pass for another."""
    return hashlib.sha256(file.name.encode() + data).digest()


def recall(key: object) -> bytes | None:
    """The `repr` of a key must have all that the entry depends on."""
    with suppress(*_TROUBLE):
        whole = (file := _file(key)).read_bytes()
        checksum, data = whole[:32], whole[32:]
        if checksum == _checksum(file, data):
            with suppress(OSError):
                os.utime(file)  # What is in use is the last to be trimmed.
            return data
    return None


def remember(key: object, make: Callable[[], bytes]) -> None:
    """An entry that is only half written has the wrong checksum, so it counts as missing."""
    with suppress(*_TROUBLE):
        file = _file(key)
        data = make()
        if len(data) < limits.CACHE_BYTES // _PARTS:
            _trimmer.make_room(file.parent, len(whole := _checksum(file, data) + data))
            file.write_bytes(whole)


def remembered(key: object, make: Callable[[], T]) -> T:
    """What `make` gives, which must pickle. Nothing is kept if it raises."""
    if (data := recall(key)) is not None:
        found: T = pickle.loads(data)
        return found
    value = make()
    remember(key, lambda: pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    return value


class _Trimmer:
    """Deletes the entries that have gone longest unused, so that the folder keeps within its limits."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        # What may still be written before the next look.
        self.bytes = self.entries = 0

    def make_room(self, folder: Path, size: int) -> None:
        with self.lock:
            if self.bytes < size or self.entries < 1:
                self.bytes, self.entries = limits.CACHE_BYTES // _PARTS, limits.CACHE_ENTRIES // _PARTS
                self.trim(folder)
            self.bytes -= size
            self.entries -= 1

    def trim(self, folder: Path) -> None:
        with os.scandir(folder) as found:
            entries = [(entry.stat(), entry.path) for entry in found if entry.name.endswith(_SUFFIX)]
        entries.sort(key=lambda entry: entry[0].st_mtime_ns, reverse=True)
        total = self.bytes
        for count, (status, path) in enumerate(entries, self.entries + 1):
            total += status.st_size
            if total > limits.CACHE_BYTES or count > limits.CACHE_ENTRIES:
                with suppress(OSError):  # Another run has deleted it, or has it open.
                    os.unlink(path)


_trimmer = _Trimmer()
