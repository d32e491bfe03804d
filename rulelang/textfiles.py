"""Text as editors really save it: UTF-8, UTF-16 or Windows-1252, with any line ends."""

from __future__ import annotations

import re
import unicodedata

from rulelang import limits
from rulelang.cache import remembered
from rulelang.diagnostics import RulesError, Source, Span, error
from rulelang.paths import refuse_loop

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_PLAIN_ASCII = b"\t\r\n" + bytes(range(32, 127))
# What nobody types in Windows-1252: the UTF-8 of a Western letter or sign, of an Eastern European
# letter inside a word, or of two letters of another alphabet. `ß“` is UTF-8 only by chance.
_PLAINLY_UTF_8 = re.compile(
    rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\xbf]{2}|[\xc4\xc5][\x80-\xbf][a-z]"
    rb"|(?:[\xd0-\xd6\xd8-\xdb\xce\xcf][\x80-\xbf]|[\xe3-\xed][\x80-\xbf]{2}){2}"
)


def encoding_of(data: bytes) -> str:
    # Plain ASCII reads alike in whichever is chosen, so all such files share one entry.
    key = "encoding", data if data.translate(None, _PLAIN_ASCII) else bool(data)
    return remembered(key, lambda: _detect(data))


def _detect(data: bytes) -> str:
    import chardet  # It is slow to load.

    found = chardet.detect(
        data.rstrip(b"\x1a"), max_bytes=limits.SOURCE_BYTES, include_encodings=_ENCODINGS, compat_names=False
    )
    return found["encoding"] or "utf-8"


def normalised(text: str) -> str:
    """With one sort of line end and one spelling of each accent, and no mark at the start or the end."""
    return unicodedata.normalize("NFC", re.sub("\r\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a")))


def decode(data: bytes) -> str:
    """As much as can be read, even of a damaged file."""
    return normalised(data.decode(encoding_of(data), "replace"))


def whole_text(data: bytes, name: str) -> str | None:
    """None if it is not text at all. Raises RulesError if some of its letters would be read wrongly."""
    encoding = encoding_of(data)
    if "\0" in data.decode(encoding, "replace"):
        return None
    if encoding == "cp1252" and not data.isascii() and _PLAINLY_UTF_8.search(data):
        encoding = "utf-8"  # So that the first Windows letter is the one reported.
    try:
        return normalised(data.decode(encoding))
    except UnicodeDecodeError as fault:
        raise _unreadable(fault, encoding, name) from None


def _unreadable(fault: UnicodeDecodeError, encoding: str, name: str) -> RulesError:
    above = normalised(fault.object[: fault.start].decode(encoding, "replace")).split("\n")
    source = Source(name, normalised(fault.object.decode(encoding, "replace")))
    span = Span(source, len(above), len(above[-1]) + 1)
    if encoding.startswith("utf-8"):
        message = "This character is not UTF-8, as the rest of the file is. It may have been pasted in."
    else:
        message = "This character is not in UTF-8, UTF-16 or Windows-1252."
    return error("file", message, span, "Type it again, and any others like it. Save it as UTF-8.")


def read_bytes(path: str) -> bytes:
    """No more than is needed to see that a file is too large. Raises RulesError."""
    refuse_loop(path)
    try:
        with open(path, "rb") as file:
            return file.read(limits.SOURCE_BYTES + 1)
    except OSError as problem:
        raise error("file", f"Cannot read {path}: {problem.strerror}.") from None


def text_of(data: bytes, name: str) -> str:
    """Raises RulesError."""
    if len(data) > limits.SOURCE_BYTES:
        message = f"{name} is larger than {limits.SOURCE_BYTES:,} bytes."
        raise error("limit", message, None, "Split it, and `include` the parts.")
    if (text := whole_text(data, name)) is None:
        raise error("file", f"{name} is not a text file.", None, "Save it as plain text.")
    return text
