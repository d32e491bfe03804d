"""The libraries that only some commands need."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rulelang.diagnostics import error
from rulelang.paths import note_path

_LIBRARIES = {"xlsx": "openpyxl", "lsp": "pygls", "cluster": "distributed"}


@contextmanager
def needs_extra(extra: str, doing: str) -> Iterator[None]:
    """Goes round an import, and raises RulesError if its library is not installed."""
    try:
        yield
    except ModuleNotFoundError:
        library = _LIBRARIES[extra]
        # PowerShell does not run a word that starts with a quote, so only its spaces and signs are quoted.
        python = re.sub(r"[^\w./:-]+", r'"\g<0>"', Path(sys.executable).as_posix())
        note_path(python, "python")
        hint = f"Install the extra `rulelang[{extra}]`, or run: {python} -m pip install {library}"
        raise error(
            "missing-extra", f"{doing} needs {library}, which is not installed.", None, hint
        ) from None
