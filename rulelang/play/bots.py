"""The built-in players. Each narrows a decision to the options that it likes equally.

Each goes by the position alone, so a game goes on the same after a resume or an undo.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rulelang.interpreter import Decision, Machine
from rulelang.play.tactics import best_by_tactics
from rulelang.values import Value

Bot = Callable[[Machine, Decision], Sequence[Value]]


def random_bot(machine: Machine, decision: Decision) -> Sequence[Value]:
    return decision.bot_options


def tactics_bot(machine: Machine, decision: Decision) -> Sequence[Value]:
    known = machine.position.as_known_to(decision.side)
    known.viewer = decision.side
    with machine.code.located(decision.question.span):
        liked = best_by_tactics(machine.position.cells, known.cells, decision)
    known.viewer = None
    return liked


BOTS: dict[str, Bot] = {"tactics": tactics_bot, "random": random_bot}
