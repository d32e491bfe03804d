"""Write down, run and compare the rules of board wargames."""

from importlib import import_module
from typing import TYPE_CHECKING

from rulelang.diagnostics import Diagnostic, RulesError

if TYPE_CHECKING:
    from rulelang.api import Change, Choice, Explained, Game, Rules, diff, load
    from rulelang.report.replies import Verdict

__all__ = [
    "Change",
    "Choice",
    "Diagnostic",
    "Explained",
    "Game",
    "Rules",
    "RulesError",
    "Verdict",
    "diff",
    "load",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """The interface is imported when first used, so that a command loads only what it needs."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("rulelang.api"), name)
