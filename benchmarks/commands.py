"""Whole commands on Port Stanley, against the release that had no cache. The times are by the clock.

Each runs its own copy of the book, and they take turns. Before each command after an edit, the file of
errata gets an erratum that it has not had before. The release comes from git, so this needs a clone.
"""

from __future__ import annotations

import asyncio
import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

from timing import ROOT, Line, duration, least

RELEASE = "ffe697f"
ROUNDS = 5
COMMANDS = {
    "check": ["check", "errata.rules"],
    "rule": ["rule", "errata.rules", "3.3"],
    "eval": ["eval", "errata.rules", "naval_range + 1"],
    "diff": ["diff", "errata.rules"],
}
_ERRATA = """rulebook "Errata":
  amends "port_stanley"

erratum further "Further" 2026-03-31:
  set naval_range = {} was 5
"""
# No two edits are alike, so none finds its own answer in the cache.
_RANGES = count(6)


class _Copy:
    """One checkout, with a folder to work in and a cache of its own."""

    def __init__(self, code: Path, folder: Path) -> None:
        folder.mkdir()
        self.folder, self.errata = folder, folder / "errata.rules"
        self.settings = os.environ | {"PYTHONPATH": str(code), "RULELANG_CACHE": str(folder / "cache")}
        subprocess.run([sys.executable, "-m", "compileall", "-q", code / "rulelang"], check=True)
        self.edit()

    def edit(self) -> str:
        self.errata.write_text(text := _ERRATA.format(next(_RANGES)), encoding="utf-8")
        return text

    def empty_cache(self) -> None:
        shutil.rmtree(self.folder / "cache", ignore_errors=True)
        self.run(["check", "outpost"])  # Both keep the parser's tables.

    def run(self, words: list[str], before: Callable[[_Copy], object] = id) -> float:
        before(self)
        command, start = [sys.executable, "-m", "rulelang", *words], time.perf_counter()
        done = subprocess.run(command, cwd=self.folder, env=self.settings, capture_output=True, text=True)
        if done.returncode != (words[0] == "diff"):
            raise RuntimeError(f"rulelang {' '.join(words)} failed:\n{done.stdout}{done.stderr}")
        return time.perf_counter() - start

    async def serve(self) -> tuple[float, float]:
        """How long the language server takes to check the file once it is opened, and once it is edited."""
        from lsprotocol import types as lsp
        from pygls.lsp.client import LanguageClient

        client, answers, uri = LanguageClient("benchmark", "1"), asyncio.Queue[object](), self.errata.as_uri()
        client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: answers.put_nowait(params))
        await client.start_io(sys.executable, "-m", "rulelang", "lsp", env=self.settings, cwd=self.folder)
        await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
        document = lsp.TextDocumentItem(uri, "rulelang", 1, self.errata.read_text(encoding="utf-8"))
        start = time.perf_counter()
        client.text_document_did_open(lsp.DidOpenTextDocumentParams(document))
        await answers.get()
        opened, change = (
            time.perf_counter(),
            lsp.TextDocumentContentChangeWholeDocument(_ERRATA.format(next(_RANGES))),
        )
        client.text_document_did_change(
            lsp.DidChangeTextDocumentParams(lsp.VersionedTextDocumentIdentifier(2, uri), [change])
        )
        await answers.get()
        edited = time.perf_counter()
        await client.shutdown_async(None)
        client.exit(None)
        await client.stop()
        return opened - start, edited - opened


def unpack_release(folder: Path) -> Path:
    found = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if found.returncode:
        raise RuntimeError(f"git has no commit {RELEASE} here")
    with tarfile.open(fileobj=io.BytesIO(found.stdout)) as archive:
        archive.extractall(folder / "release", filter="data")
    return folder / "release"


def _line(work: str, ours: float, theirs: float, target: int | None) -> Line:
    against, ratio = f"{RELEASE} {duration(theirs)}", f"{theirs / ours:.1f}x faster"
    if target is None:
        return Line(work, duration(ours), against, ratio)
    return Line(work, duration(ours), against, ratio, f"{target}x", theirs / ours >= target)


def measure() -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        copies = _Copy(ROOT, folder / "ours"), _Copy(unpack_release(folder), folder / "theirs")
        ours, theirs = least(
            *(partial(x.run, COMMANDS["check"], _Copy.empty_cache) for x in copies), rounds=2
        )
        yield _line("check, with an empty cache", ours, theirs, None)
        for command, words in COMMANDS.items():
            copies[0].run(words)
            runs = (partial(copies[0].run, words), partial(copies[0].run, words, _Copy.edit))
            unchanged, edited, theirs = least(*runs, partial(copies[1].run, words, _Copy.edit), rounds=ROUNDS)
            yield _line(f"{command}, with nothing changed", unchanged, theirs, 4)
            yield _line(f"{command}, after an edit", edited, theirs, 2)
        rounds = [[asyncio.run(copy.serve()) for copy in copies] for _ in range(ROUNDS)]
        for index, (work, target) in enumerate((("on opening", 4), ("after an edit", 2))):
            ours, theirs = (min(times[which][index] for times in rounds) for which in (0, 1))
            yield _line(f"The language server, {work}", ours, theirs, target)
