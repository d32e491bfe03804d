"""Scores the options of a decision by a book's tactics. Both engines run this: see `compiled.translate`.

What is legal comes from the true position, and the scores from the one that the side knows.
"""

from __future__ import annotations

from rulelang.interpreter import DONE, PASS, Decision
from rulelang.interpreter.memory import Compiled, Mode, results_in
from rulelang.interpreter.offers import Args, Groups, Search
from rulelang.interpreter.position import Cells
from rulelang.interpreter.veil import Hidden
from rulelang.program import prices
from rulelang.program.declarations import Action
from rulelang.values import Items, Member, Number, Value

# None is for an option that leads to nothing legal, or that is a way out.
Scores = list[Number | None]
# Of a longer list, only some groups are scored.
_ALL_GROUPS_UP_TO = 6
_UNSCORED = Member("unscored", -1)


def best_by_tactics(cells: Cells, known: Cells, decision: Decision) -> Items:
    options = decision.bot_options
    scores = _scores(cells, known, decision, options)
    best = _highest(scores)
    if decision.sort != "pick" and options[-1] in (PASS, DONE) and (best is None or best <= 0):
        return options[-1:]
    return tuple([option for option, score in zip(options, scores, strict=True) if score == best])


def _scores(cells: Cells, known: Cells, decision: Decision, options: Items) -> Scores:
    side, args = decision.side, decision.args
    if decision.sort == "choice":
        tactics = cells[-1].code.veiled(decision.question.tactics)
        return [None if x is PASS or x is DONE else _total(known, tactics, (side, x, *args)) for x in options]
    if decision.action is None:
        return [None if x is PASS else _Planner(cells, known, x).best((side,)) for x in options]
    planner = _Planner(cells, known, decision.action)
    if len(args) >= planner.depth:
        return [0 for _ in options]
    if decision.group is None:
        return [planner.best((*args, option)) for option in options]
    groups = [(set(group), planner.best((*args, group))) for group in planner.candidates(args)]
    return [_best_group(groups, decision.group, option) for option in options]


def _best_group(
    groups: list[tuple[set[Value], Number | None]], so_far: Items, option: Value
) -> Number | None:
    """The score of the best that this option leaves open."""
    return _highest(
        [
            score
            for group, score in groups
            if (len(group) == len(so_far) if option is DONE else option in group)
            and all(member in group for member in so_far)
        ]
    )


def _total(known: Cells, tactics: tuple[Compiled, ...], args: Args) -> Number:
    total: Number = 0
    for tactic in tactics:
        try:
            total += tactic(known, *args)
        except Hidden:
            continue
    return total


def _highest(scores: Scores) -> Number | None:
    best = None
    for score in scores:
        if score is not None and (best is None or score > best):
            best = score
    return best


class _Planner:
    """Scores one action."""

    __slots__ = ("action", "depth", "known", "scores", "search", "tactics")

    def __init__(self, cells: Cells, known: Cells, action: Action) -> None:
        self.known, self.action, self.search = known, action, Search(cells, Mode.PLAIN, action)
        self.tactics, self.depth, slot = cells[-1].code.scoring(action)
        # The scores of each actor with up to one pick, kept until something that they rest on changes.
        self.scores = results_in(cells, slot) if known is cells else {}

    def best(self, args: Args) -> Number | None:
        """The most that these picks and any more can score; None if they lead to nothing legal."""
        if len(args) > 2:
            return self._best(args)
        score: Number | None
        if (score := self.scores.get(args, _UNSCORED)) is _UNSCORED:
            score = self.scores[args] = self._best(args)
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

    def candidates(self, args: Args) -> Items:
        items = self.search.listed(args)
        self.known[-1].spend(len(items) * prices.ITEM_VISITED)
        if not self.action.picks[len(args) - 1].is_group:
            return items
        if len(items) > _ALL_GROUPS_UP_TO:
            return (*[(item,) for item in items], *[items[:end] for end in range(2, len(items) + 1)])
        groups = Groups(self.search, items, ())
        return tuple([groups.following() for _ in range((1 << len(items)) - 1)])
