"""The desk's only way to the disk: rules, positions, saves and bots in the folder where it was started."""

from __future__ import annotations

import hashlib
import os
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from rulelang import limits
from rulelang.books import SHELF, is_within
from rulelang.diagnostics import RulesError, error
from rulelang.editing.files import encoded_like, is_device, write_whole
from rulelang.textfiles import normalised, read_bytes, text_of

RULES, POSITION, SAVE = ".rules", ".position", ".save"
# The stamp of a file that is not there.
MISSING = ""


class Text(NamedTuple):
    text: str
    # It changes whenever the file's bytes do.
    stamp: str


class ChangedError(RulesError):
    """The file is no longer the one that the writer has seen."""

    def __init__(self, name: str) -> None:
        hint = "Look at it as it is now, and make the change again."
        super().__init__(*error("file", f"{name} has been changed elsewhere.", None, hint).diagnostics)


def _stamp(data: bytes | None) -> str:
    return MISSING if data is None else hashlib.sha256(data).hexdigest()[:16]


class Folder:
    """The current one. Whatever takes a name raises RulesError if the desk may not use that file."""

    def __init__(self) -> None:
        self.root = Path.cwd()
        self._writing = threading.Lock()

    def has(self, name: str, suffix: str) -> bool:
        """Whether the desk may use a file of this name. A shipped book is never its to change."""
        if not name.isprintable() or ":" in name or not name.endswith(suffix):
            return False
        is_inside = is_within(name, self.root) and not is_within(name, SHELF)
        with suppress(OSError):
            return is_inside and os.path.realpath(name).endswith(suffix) and not is_device(Path(name))
        return False

    def path(self, name: str, suffix: str) -> Path:
        if not self.has(name, suffix):
            hint = "It uses only rules, positions, saves and bots in the folder where it was started."
            raise error("file", f"The desk may not use {name}.", None, hint)
        return Path(name)

    def names(self, suffix: str) -> list[str]:
        found = (path.name for path in self.root.glob(f"*{suffix}"))
        return sorted(name for name in found if self.has(name, suffix) and os.path.isfile(name))

    def free_name(self, stem: str, suffix: str) -> str:
        names = (f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
        return next(name for name in names if not os.path.lexists(name))

    def _bytes(self, name: str, suffix: str) -> bytes | None:
        return read_bytes(name) if self.path(name, suffix).exists() else None

    def stamp(self, name: str) -> str:
        with suppress(RulesError):
            return _stamp(self._bytes(name, RULES))
        return MISSING

    def read(self, name: str, suffix: str = RULES) -> Text:
        data = self._bytes(name, suffix)
        return Text(text_of(data, name) if data else "", _stamp(data))

    def write(self, name: str, text: str, seen: str, suffix: str = RULES) -> str:
        """In the file's own encoding, if that has the letters. `seen` is the stamp of what is to be
        replaced. Gives the new stamp. Raises ChangedError, or RulesError if the disk refuses."""
        text = normalised(text)
        with self._writing:
            if _stamp(old := self._bytes(name, suffix)) != seen:
                raise ChangedError(name)
            data = text.encode()
            with suppress(UnicodeError, RulesError):
                if old and text_of(alike := encoded_like(old, text), name) == text:
                    data = alike
            if len(data) > limits.SOURCE_BYTES:
                message = f"{name} would be larger than {limits.SOURCE_BYTES:,} bytes."
                raise error("limit", message, None, "Split it, and `include` the parts.")
            write_whole(Path(name), data)
        return _stamp(data)
