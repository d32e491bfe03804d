"""The libraries that only some commands need."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rulelang.diagnostics import error

_LIBRARIES = {"xlsx": "openpyxl", "lsp": "pygls", "cluster": "distributed"}


@contextmanager
def needs_extra(extra: str, doing: str) -> Iterator[None]:
    """Goes round an import, and raises RulesError if its library is not installed."""
    try:
        yield
    except ModuleNotFoundError:
        library = _LIBRARIES[extra]
        hint = f'Install the extra `rulelang[{extra}]`, or run: "{sys.executable}" -m pip install {library}'
        raise error(
            "missing-extra", f"{doing} needs {library}, which is not installed.", None, hint
        ) from None
