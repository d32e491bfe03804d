"""Places in a file as the editor has it.

The checker reads a normalised text, in which `e` and a combining accent are one letter and there is no
byte-order mark. Its lines are the editor's, but its columns need not be.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import lru_cache

from rulelang.textfiles import normalised


@lru_cache(maxsize=32)
def typed_lines(text: str) -> list[str]:
    return re.split("\r\n?|\n", text)


def typed_offset(line: str, offset: int) -> int:
    """How many characters of the editor's line make so many of the normalised one."""
    return bisect_right(range(len(line) + 1), offset, key=lambda end: len(normalised(line[:end]))) - 1
