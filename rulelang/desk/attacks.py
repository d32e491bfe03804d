"""Which actions stop to show their odds, and how those odds follow the attacker's later decisions."""

from __future__ import annotations

from functools import cached_property

from attrs import evolve

from rulelang.analysis.asking import Inquiry
from rulelang.interpreter import DONE, Decision
from rulelang.interpreter.script import names_of
from rulelang.program import Program, ir
from rulelang.program.declarations import Action, Routine
from rulelang.program.operations import Op
from rulelang.session import Session
from rulelang.values import Value


def is_fought_with_dice(program: Program, action: Action) -> bool:
    """Whether a roll is nearer to hand than a choice of place. So a move that may draw fire is not,
    unless the book says how the action is resolved."""
    places = None if action in program.resolving else program.map
    routines: list[Routine] = [action.routine, *filter(None, [program.resolving.get(action)])]
    for routine in routines:  # It grows as we go.
        for node in ir.walk(routine.body):
            if isinstance(node, ir.Ask) and node.op in (Op.ROLL, Op.POOL):
                return True
            if isinstance(node, ir.Ask) and places and node.question.option is places:
                return False
            if isinstance(node, ir.Invoke) and node.routine not in routines:
                routines.append(node.routine)
    return False


def action_begun(decision: Decision, option: Value) -> Action | None:
    """The one that this answer would set going."""
    if decision.sort == "action":
        return option if isinstance(option, Action) and not option.picks else None
    is_last = decision.action and len(decision.args) == len(decision.action.picks)
    return decision.action if is_last and (decision.group is None or option is DONE) else None


class Attack:
    """The action that an answer to the session's decision sets going, until its first die."""

    def __init__(self, session: Session, option: Value) -> None:
        assert session.decision
        self._before, self._option, self._side = session.copy(), option, session.decision.side
        # What its side has decided since, each after the count of events that came before it.
        self._answers: list[tuple[int, str, str]] = []

    @cached_property
    def _inquiry(self) -> Inquiry:
        with self._before.view(self._side) as view:
            line = "" if self._option is DONE else view.names.typed(self._option)
        return self._before.inquiry(line)

    @property
    def inquiry(self) -> Inquiry:
        latest = {question: answer for _, question, answer in self._answers}
        return evolve(self._inquiry, answers=tuple(f"{name}: {answer}" for name, answer in latest.items()))

    def is_being_made(self, session: Session) -> bool:
        """Whether the session's decision is one more of its side's, on the way to the dice."""
        decision, before, now = session.decision, self._before.game, session.game
        is_its_own = bool(decision and decision.sort == "choice" and decision.side is self._side)
        return is_its_own and now.chances == before.chances and now.events > before.events

    def note(self, session: Session, option: Value) -> None:
        """Call it before such a decision is answered."""
        decision = session.decision
        assert decision
        chosen = [x for x in (*(decision.group or ()), option) if x is not DONE] or [DONE]
        with session.view(self._side) as view:
            answer = ",".join(map(view.names.id, chosen))
        self._answers.append((session.game.events, names_of(decision)[0], answer))

    def go_back(self, events: int) -> None:
        self._answers = [answer for answer in self._answers if answer[0] < events]
