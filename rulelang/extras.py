"""The libraries that only some commands need."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rulelang.diagnostics import error
from rulelang.paths import note_path

_LIBRARIES = {
    "xlsx": ["openpyxl", "rustypyxl", "xlrd", "odfdo"],
    "lsp": ["pygls"],
    "cluster": ["distributed"],
}


def _pip() -> str:
    """PowerShell does not run a word in quotes, so a path that needs them cannot come first."""
    path = Path(sys.executable).as_posix()
    note_path(path, "python")
    if re.fullmatch(r"[\w./:-]+", path):
        return f"{path} -m pip"
    return f'{os.environ.get("RULELANG_PYTHON", "python")} -m pip --python "{path}"'


@contextmanager
def needs_extra(extra: str, doing: str) -> Iterator[None]:
    """Goes round an import, and raises RulesError if its library is not installed."""
    try:
        yield
    except ModuleNotFoundError as missing:
        libraries = _LIBRARIES[extra]
        library = missing.name if missing.name in libraries else libraries[0]
        hint = f"Install the extra `rulelang[{extra}]`, or run: {_pip()} install {' '.join(libraries)}"
        raise error(
            "missing-extra", f"{doing} needs {library}, which is not installed.", None, hint
        ) from None
