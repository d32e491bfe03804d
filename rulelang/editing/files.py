"""Writes files so that a crash or a full disk leaves the old one whole."""

from __future__ import annotations

import codecs
import os
import shutil
from pathlib import Path

from rulelang.diagnostics import RulesError, error
from rulelang.paths import note_path, refuse_loop
from rulelang.textfiles import encoding_of


class TakenError(RulesError):
    """The file is not this run's to write."""

    @staticmethod
    def of(message: str, hint: str) -> TakenError:
        return TakenError(*error("file", message, None, hint).diagnostics)


def is_device(path: Path) -> bool:
    """Or a pipe, or anything else that is there and is not a file."""
    return path.exists() and not path.is_file()


def refuse_to_replace(path: Path) -> None:
    if path.is_file() and path.stat().st_size:
        raise TakenError.of(f"{path} already exists.", "Choose another name, or add --overwrite.")


def refuse_missing_folder(path: Path) -> None:
    if not path.parent.is_dir():
        note_path(str(path.parent))
        raise error("file", f"There is no folder called {path.parent}.", None, "Make it, or choose another.")


def write_whole(path: Path, data: bytes) -> None:
    """Keeps the file's permissions, and any symbolic link to it. Raises RulesError."""
    refuse_loop(path)
    if is_device(path):  # It is written to, never replaced.
        path.write_bytes(data)
        return
    target = Path(os.path.realpath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise error("file", f"{path} is read-only.", None, "Make it writable, or work on a copy.")
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as problem:
        raise error("file", f"Cannot write {path}: {problem.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)


def encoded_like(original: bytes, text: str) -> bytes:
    """The text with the original's encoding, byte-order mark and line ends."""
    # Python's "utf-16" reads either order of bytes, but writes only this machine's.
    encoding = "utf-16-be" if original.startswith(codecs.BOM_UTF16_BE) else encoding_of(original)
    if encoding == "cp1252" and original.isascii():  # It is UTF-8 just as much, and may gain an accent.
        encoding = "utf-8"
    return laid_out_like(original.decode(encoding), text).encode(encoding)


def laid_out_like(old: str, text: str) -> str:
    """The text with the old one's byte-order mark and line ends."""
    newline = "\r\n" if "\r\n" in old else "\r" if "\r" in old and "\n" not in old else "\n"
    mark = "\ufeff" if old.startswith("\ufeff") else ""
    return mark + text.replace("\n", newline)
