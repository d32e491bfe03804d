"""All that the desk holds between requests. None of it is the only copy of anything."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Callable
from pathlib import Path

from rulelang.desk.bench import Bench
from rulelang.desk.folder import SAVE
from rulelang.desk.jobs import Job, State
from rulelang.desk.match import Match
from rulelang.desk.reckoner import Reckoner
from rulelang.desk.timeline import Timeline
from rulelang.diagnostics import error
from rulelang.play.saves import Save, read_save
from rulelang.textfiles import decode

# The longest unused goes first.
_MOST_JOBS, _MOST_MATCHES, _MOST_TIMELINES = 8, 4, 3


class Desk:
    def __init__(self, book: str) -> None:
        """Raises RulesError."""
        self.bench = Bench(book)
        self.folder, self._lock = self.bench.folder, threading.RLock()
        self.reckoner = Reckoner()
        # Each by its id, with its work and arguments.
        self._jobs: dict[str, tuple[tuple[object, ...], Job]] = {}
        self._matches: dict[str, Match] = {}
        self._timelines: dict[tuple[bytes, str], Timeline] = {}

    def close(self) -> None:
        self.reckoner.close()
        for _, job in list(self._jobs.values()):
            job.cancel()
        for match in list(self._matches.values()):
            match.is_saved()
            match.close()

    def start(self, work: Callable[..., None], *args: object, again: bool = False) -> str:
        """Gives the id of a job for this work: the one that there is, or `again` a new one if that has
        been stopped. Other work of the same sort is stopped, since this is what the editor now wants."""
        with self._lock:
            for id, (task, job) in list(self._jobs.items()):
                if task != (work, *args):
                    continue
                self._jobs[id] = self._jobs.pop(id)
                if not (again and job.state in (State.CANCELLED, State.FAILED)):
                    return id
                del self._jobs[id]
            for id, (task, job) in list(self._jobs.items()):
                if len(self._jobs) >= _MOST_JOBS or (task[0] is work and job.state is State.RUNNING):
                    job.cancel()
                    del self._jobs[id]
            self._jobs[id := secrets.token_hex(8)] = (work, *args), Job(work, *args)
            return id

    def job(self, id: str) -> Job | None:
        return found[1] if (found := self._jobs.get(id)) else None

    def begin(self, save: Save) -> Match:
        """Raises RulesError."""
        with self._lock:
            return self._keep(Match.begin(save, Path()))

    def match(self, name: str) -> Match:
        """As its file now has it. Raises RulesError."""
        path = self._save_called(name)
        with self._lock:
            if match := self._matches.pop(name, None):
                with match.lock:
                    if match.autosave.problem or match.autosave.is_as_left():
                        return self._keep(match)
                    match.close()
            return self._keep(Match.resume(path))

    def _keep(self, match: Match) -> Match:
        self._matches[match.name] = match
        for name, other in list(self._matches.items())[:-_MOST_MATCHES]:
            if not other.autosave.problem:
                self.leave(name)
        return match

    def leave(self, name: str) -> None:
        """Lets other runs of rulelang have the save, unless it is behind the game."""
        with self._lock:
            if match := self._matches.get(name):
                with match.lock:
                    if match.is_saved():
                        self._matches.pop(name).close()

    def timeline(self, name: str, viewer: str) -> Timeline:
        """Raises RulesError."""
        key = self._save_called(name).read_bytes(), viewer
        with self._lock:
            found = self._timelines.pop(key, None) or Timeline(read_save(name, decode(key[0])), viewer)
            self._timelines = dict([*self._timelines.items(), (key, found)][-_MOST_TIMELINES:])
            return found

    def _save_called(self, name: str) -> Path:
        if not (path := self.folder.path(name, SAVE)).is_file() and name not in self._matches:
            raise error("file", f"There is no saved game called {name}.", None, "Choose one under Play.")
        return path
