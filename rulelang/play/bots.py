"""The two built-in players. Each narrows a decision to the options that it likes equally.

Each goes by the position alone, so a game goes on the same after a resume or an undo.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from rulelang.interpreter import DONE, PASS, Decision, Machine
from rulelang.interpreter.memory import Compiled, Mode, results_in
from rulelang.interpreter.offers import Args, Search
from rulelang.interpreter.position import Position
from rulelang.interpreter.veil import Hidden
from rulelang.program import prices
from rulelang.program.declarations import Action, Function
from rulelang.values import Number, Value

Bot = Callable[[Machine, Decision], Sequence[Value]]
# Of a longer list, only some groups are scored.
_ALL_GROUPS_UP_TO = 6


def random_bot(machine: Machine, decision: Decision) -> Sequence[Value]:
    return decision.bot_options


def tactics_bot(machine: Machine, decision: Decision) -> Sequence[Value]:
    known = machine.position.as_known_to(decision.side)
    known.viewer = decision.side
    with machine.code.located(decision.question.span):
        scores = _scores(machine.position, known, decision)
    known.viewer = None
    best = max((score for score in scores.values() if score is not None), default=None)
    for way_out in (PASS, DONE) if decision.sort != "pick" else ():
        if way_out in decision.options and (best is None or best <= 0):
            return [way_out]
    return [option for option, score in scores.items() if score == best]


BOTS: dict[str, Bot] = {"tactics": tactics_bot, "random": random_bot}


def _scores(position: Position, known: Position, decision: Decision) -> dict[Value, Number | None]:
    options = [option for option in decision.bot_options if option is not PASS and option is not DONE]
    if decision.sort == "choice":
        tactics = _veiled(known, decision.question.tactics)
        return {option: _total(known, tactics, (decision.side, option, *decision.args)) for option in options}
    if decision.action is None:
        return {action: _Planner(position, known, action).best((decision.side,)) for action in options}
    planner, args = _Planner(position, known, decision.action), decision.args
    if len(args) >= planner.depth:
        return dict.fromkeys(decision.options, 0)
    if decision.group is None:
        return {option: planner.best((*args, option)) for option in options}
    groups = [(set(group), planner.best((*args, group))) for group in planner.candidates(args)]
    return {
        option: _highest(
            score
            for group, score in groups
            if (group == {*decision.group} if option is DONE else group >= {*decision.group, option})
        )
        for option in decision.options
    }


def _veiled(known: Position, tactics: list[Function]) -> list[Compiled]:
    return [known.code.function(tactic, Mode.VEILED) for tactic in tactics]


def _total(known: Position, tactics: list[Compiled], args: Args) -> Number:
    total: Number = 0
    given = (known.cells, *args)
    for tactic in tactics:
        try:
            total += tactic(*given)
        except Hidden:
            continue
    return total


def _highest(scores: Iterable[Number | None]) -> Number | None:
    return max([score for score in scores if score is not None], default=None)


class _Planner:
    """Scores one action. What is legal comes from the true position, and the scores from the known."""

    def __init__(self, position: Position, known: Position, action: Action) -> None:
        self.known, self.action = known, action
        self.search = Search(position.cells, Mode.PLAIN, action)
        self.tactics = [_veiled(known, tactics) for tactics in action.tactics]
        # The scores of each actor with up to one pick, kept until something that they rest on changes.
        slot = position.code.memory.slots[action, Mode.VEILED]
        self.scores = results_in(position.cells, slot) if known is position else {}
        # No tactic looks at more of the arguments than this.
        self.depth = max((count for count, tactics in enumerate(action.tactics, 1) if tactics), default=1)

    def best(self, args: Args) -> Number | None:
        """The most that these picks and any more can score; None if they lead to nothing legal."""
        if len(args) > 2:
            return self._best(args)
        if args not in self.scores:
            self.scores[args] = self._best(args)
        score: Number | None = self.scores[args]
        return score

    def _best(self, args: Args) -> Number | None:
        rest: Number | None = None
        if len(args) >= self.depth:
            if not self.search.can_finish(args):
                return None
            rest = 0
        elif not self.search.forbidding(args):
            for value in self.candidates(args):
                score = self.best((*args, value))
                if score is not None and (rest is None or score > rest):
                    rest = score
        tactics = self.tactics[len(args) - 1]
        return rest + _total(self.known, tactics, args) if tactics and rest is not None else rest

    def candidates(self, args: Args) -> Iterable[Value]:
        items = self.search.listed(args)
        self.known.spend(len(items) * prices.ITEM_VISITED)
        if not self.action.picks[len(args) - 1].is_group:
            return items
        if len(items) <= _ALL_GROUPS_UP_TO:
            return self.search.groups(items, ())
        return [*((item,) for item in items), *(items[:end] for end in range(2, len(items) + 1))]
