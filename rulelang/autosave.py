"""Keeps a game on disk as it goes, and keeps other runs out of its file.

The lock is the operating system's, on an empty file beside the save, so it goes when the run does.
It cannot be on the save itself: Windows would then let nobody read that, and replacing it would
lose the lock.
"""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from rulelang.diagnostics import RulesError
from rulelang.editing.files import TakenError, is_device, refuse_to_replace, write_whole
from rulelang.play.saves import Save, SavedEvent, line_of


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Raises TakenError if another run has the save, and OSError if no lock can be made."""
    if is_device(path):
        yield
        return
    import filelock  # Slow to import, and most games have no file.

    target = Path(os.path.realpath(path))
    target.parent.stat()  # The library would make a folder that is missing.
    marker = target.with_name(f".{target.name}.lock")
    lock = filelock.FileLock(marker, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        if not marker.exists():  # Windows gives one answer for a lock that is held and one that is forbidden.
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path)) from None
        hint = "Quit the game there first, or use another file."
        raise TakenError.of(f"Another run of rulelang is saving its game in {path}.", hint) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows refuses, and there the library removes it.
            marker.unlink()
        lock.release()


class Autosave:
    """A game's `record`. It keeps the whole save in memory, so a file that falls behind can catch up.

    Give it a file with `start`, `carry_on` or `start_in`, and `close` it afterwards.
    """

    def __init__(self, save: Save) -> None:
        self.save = save
        self.path, self.has_file = Path(), False
        self._data = bytearray(save.text().encode())
        # Why the file is behind the game; None if it is not.
        self.problem: str | None = None
        self._lock: ExitStack | None = None
        # What the file held at first, which may be replaced. With `_may_overwrite`, anything may.
        self._replaces, self._may_overwrite = b"", False

    def start(self, path: Path, overwrite: bool = False) -> None:
        """Raises TakenError."""
        self._use(path)
        if not overwrite:
            with suppress(OSError):
                refuse_to_replace(path)
        self._may_overwrite = overwrite
        self._attempt()

    def carry_on(self, path: Path, found: bytes, whole: str) -> None:
        """Go on in the file that the game came from. It held `found`, of which `whole` could be read.
        Raises TakenError."""
        self._use(path)
        self._data, self._replaces = bytearray(whole.encode()), found
        self._attempt()

    def start_in(self, folder: Path) -> None:
        """In a new file, named after the book."""
        stem = re.sub(r"\W+", "_", Path(self.save.version.roots[0]).stem)
        for number in count(1):
            path = folder / f"{stem}{f'-{number}' if number > 1 else ''}.save"
            if not os.path.lexists(path):
                with suppress(TakenError):
                    self.start(path)
                    return

    def __call__(self, event: SavedEvent) -> None:
        line = line_of(event).encode()
        self._data += line
        if self.problem:
            return
        try:
            with self.path.open("ab") as file:
                is_as_left = not self.path.is_file() or file.tell() == len(self._data) - len(line)
                if is_as_left:
                    file.write(line)
        except OSError as problem:
            self._fall_behind(problem)
        else:
            if not is_as_left:
                self.catch_up()

    def is_as_left(self) -> bool:
        """False if another program has changed the file, or taken it away."""
        with suppress(OSError):
            return self.path.read_bytes() == self._data
        return False

    def catch_up(self) -> None:
        """Try to bring the file up to date. If it has become another's, the game gets a new one."""
        try:
            self._attempt()
        except TakenError:
            self.start_in(self.path.parent)

    def finish(self) -> None:
        """For a game that is stopping. If its file cannot catch up, try the current folder, then home."""
        if self.problem:
            self.catch_up()
        path, problem = self.path, self.problem
        for folder in (Path(), Path(os.path.expanduser("~"))):
            if self.problem:
                self.start_in(folder)
        if self.problem:
            self._use(path)
            self.problem = problem

    def close(self) -> None:
        if self._lock:
            self._lock.close()
        self._lock = None

    def _use(self, path: Path) -> None:
        self.close()
        self.path, self.has_file, self._may_overwrite = path, True, False

    def _attempt(self) -> None:
        try:
            if not self._lock:
                lock = ExitStack()
                lock.enter_context(locked(self.path))
                self._lock = lock
            self._write()
        except TakenError:
            raise
        except OSError as problem:
            self._fall_behind(problem)
        except RulesError as failure:
            self.problem = failure.diagnostics[0].message
        else:
            self.problem, self._replaces, self._may_overwrite = None, b"", False

    def _write(self) -> None:
        found = self.path.read_bytes() if self.path.is_file() else b""
        if found and self._data.startswith(found):
            with self.path.open("ab") as file:
                file.write(self._data[len(found) :])
        elif found in (b"", self._replaces) or self._may_overwrite:
            write_whole(self.path, bytes(self._data))
        else:
            raise TakenError.of(f"{self.path} has changed since it was read.", "Run the command again.")

    def _fall_behind(self, problem: OSError) -> None:
        self.problem = f"Cannot write {self.path}: {problem.strerror or problem}."
