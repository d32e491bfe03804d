"""What the tactics bot needs of a trained one."""

from __future__ import annotations

from typing import Protocol

from rulelang.interpreter import Code
from rulelang.interpreter.memory import Compiled
from rulelang.program.declarations import Action, Question

# Functions, each with its weight.
Weighted = tuple[tuple[Compiled, int], ...]


class Weighting(Protocol):
    def terms_for(self, code: Code, subject: Question) -> Weighted: ...

    def scoring_for(self, code: Code, action: Action) -> tuple[list[Weighted], int, None]: ...
