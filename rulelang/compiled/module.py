"""Runs a book's module under wasmtime. It imports nothing, so it can reach only its own memory."""

from __future__ import annotations

import hashlib
import platform
from contextlib import suppress
from functools import cache as once
from functools import partial

import wasmtime

from rulelang import cache
from rulelang.compiled.book import Book
from rulelang.compiled.runtime.games import Setting
from rulelang.compiled.runtime.memory import IMAGE, MOST_BYTES, PAGE
from rulelang.compiled.stops import Reader

# Past the end of a module's memory. An address with a fixed offset below this needs no test of its own.
_GUARD_BYTES = 1 << 25


class GaveUp(Exception):
    """The game has met an error, or come near a limit. The interpreter must play it."""


@once
def _engine() -> wasmtime.Engine:
    config = wasmtime.Config()
    # By default each memory takes 4 GB of addresses, and the compiler starts threads that a fork would lose.
    config.memory_reservation, config.memory_guard_size = MOST_BYTES, _GUARD_BYTES
    config.memory_may_move = config.parallel_compilation = False
    # That guards against code which reads a clock to learn what it should not. A module has none.
    config.cranelift_flag_set("enable_heap_access_spectre_mitigation", "false")
    return wasmtime.Engine(config)


def _compiled(text: str) -> wasmtime.Module:
    key = "module", platform.machine(), hashlib.sha256(text.encode()).hexdigest()
    if data := cache.recall(key):
        with suppress(wasmtime.WasmtimeError):  # It was made for another processor, or by another wasmtime.
            return wasmtime.Module.deserialize(_engine(), data)
    module = wasmtime.Module(_engine(), text)
    cache.remember(key, lambda: bytes(module.serialize()))
    return module


class Module:
    def __init__(self, book: Book) -> None:
        self.book, self._store = book, wasmtime.Store(_engine())
        self._exports = wasmtime.Instance(self._store, _compiled(book.text), []).exports(self._store)
        memory = self._exports["memory"]
        assert isinstance(memory, wasmtime.Memory)
        self._memory = memory
        self.reader = Reader(book.parts, partial(memory.read, self._store))
        # The address of the `Setting` in use.
        self.setting = 0

    def load(self, setting: Setting) -> None:
        """Raises TooLarge."""
        parts = self.book.parts
        self.setting = parts.word(setting)
        self._memory.grow(self._store, max(0, parts.end // PAGE + 1 - self._memory.size(self._store)))
        self._memory.write(self._store, parts.data.tobytes(), IMAGE)
        self.start_afresh()

    def start_afresh(self) -> None:
        """Call this after it has given up, since what it was working out may be half done."""
        self.call("set_up", self.setting, self.book.parts.end)

    def set(self, field: str, value: int) -> None:
        """Of the setting."""
        address = self.setting + self.book.parts.sources.offsets[field]
        self.write(address, value.to_bytes(8, "little", signed=True))

    def write(self, address: int, data: bytes) -> None:
        self._memory.write(self._store, data, address)

    def get(self, field: str) -> int:
        return self.reader.field(self.setting, field)

    def call(self, name: str, *words: int) -> int:
        """Raises GaveUp."""
        function = self._exports[name]
        assert isinstance(function, wasmtime.Func)
        try:
            word: int = function(self._store, *((word + 2**63) % 2**64 - 2**63 for word in words))
        except wasmtime.Trap as trap:
            raise GaveUp(trap.message) from None
        return word
