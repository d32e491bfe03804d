"""The bots that need no file and no search."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rulelang.bots.tactics import best_by_tactics
from rulelang.interpreter import Decision, Machine
from rulelang.program import Program
from rulelang.values import Value

if TYPE_CHECKING:
    from rulelang.bots.weighting import Weighting

Bot = Callable[[Machine, Decision], Sequence[Value]]


def random_bot(machine: Machine, decision: Decision) -> Sequence[Value]:
    return decision.bot_options


def tactics_bot(machine: Machine, decision: Decision, policy: Weighting | None = None) -> Sequence[Value]:
    known = machine.position.as_known_to(decision.side)
    known.viewer = decision.side
    with machine.code.located(decision.question.span):
        liked = best_by_tactics(machine.position.cells, known.cells, decision, policy)
    known.viewer = None
    return liked


def lacks_tactics(programs: Sequence[Program]) -> bool:
    """With no tactic for any action, the tactics bot would only ever pass."""
    actions = [action for program in programs for action in program.actions]
    return bool(actions) and not any(tactics for action in actions for tactics in action.tactics)


def default_bot(programs: Sequence[Program]) -> str:
    return "random" if lacks_tactics(programs) else "tactics"


BOTS: dict[str, Bot] = {"tactics": tactics_bot, "random": random_bot}
