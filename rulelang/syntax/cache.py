"""Keeps the parser's tables from one run to the next, since building them takes most of a second.

They are a pickle, which can run code, so they stay in the user's own cache folder. The file starts with
a checksum, so one that is damaged, or that another run is still writing, counts as missing.
"""

from __future__ import annotations

import zlib
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

# The second is for a user with no home folder.
_NO_CACHE = (OSError, RuntimeError)


def _checksum(data: bytes) -> bytes:
    return b"%08x" % zlib.crc32(data)


def _file(key: str) -> Path:
    return user_cache_path("rulelang", appauthor=False) / f"parser-{_checksum(key.encode()).decode()}"


def recall(key: str) -> bytes | None:
    with suppress(*_NO_CACHE):
        checksum, _, data = _file(key).read_bytes().partition(b"\n")
        if checksum == _checksum(data):
            return data
    return None


def remember(key: str, data: bytes) -> None:
    with suppress(*_NO_CACHE):
        _file(key).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _file(key).write_bytes(_checksum(data) + b"\n" + data)
