"""Scores the options of a decision by a book's tactics. Both engines run this: see `compiled.translate`.

What is legal comes from the true position, and the scores from the one that the side knows. A trained
bot has a `policy`, which puts its own weighted terms in place of the tactics.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from rulelang.interpreter import DONE, PASS, Decision
from rulelang.interpreter.memory import Mode, results_in
from rulelang.interpreter.offers import Args, Groups, Search
from rulelang.interpreter.position import Cells
from rulelang.interpreter.veil import Hidden
from rulelang.program import prices
from rulelang.program.declarations import Action
from rulelang.values import Items, Member, Number, Value

if TYPE_CHECKING:
    from rulelang.bots.weighting import Weighting

# None is for an option that leads to nothing legal, or that is a way out.
Scores = list[Number | None]
# Of a longer list, only some groups are scored.
_ALL_GROUPS_UP_TO = 6
_UNSCORED = Member("unscored", -1)


def best_by_tactics(cells: Cells, known: Cells, decision: Decision, policy: Weighting | None) -> Items:
    options = decision.bot_options
    scores = _scores(cells, known, decision, options, policy)
    best = _highest(scores)
    if decision.sort != "pick" and options[-1] in (PASS, DONE) and (best is None or best <= 0):
        return options[-1:]
    return tuple([option for option, score in zip(options, scores, strict=True) if score == best])


def _scores(
    cells: Cells, known: Cells, decision: Decision, options: Items, policy: Weighting | None
) -> Scores:
    side, args, code = decision.side, decision.args, cells[-1].code
    if decision.sort == "choice":
        question = decision.question
        terms = code.veiled(question.tactics) if policy is None else policy.terms_for(code, question)
        return [
            None if x is PASS or x is DONE else total_of(known, terms, (side, x, *args), policy)
            for x in options
        ]
    if decision.action is None:
        return [None if x is PASS else Planner(cells, known, x, policy).best((side,)) for x in options]
    planner = Planner(cells, known, decision.action, policy)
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


def total_of(known: Cells, terms: Items, args: Args, policy: Weighting | None) -> Number:
    """Of tactics, or of a policy's pairs of a function and a weight."""
    total: Number = 0
    for term in terms:
        try:
            total += term(known, *args) if policy is None else term[0](known, *args) * term[1] // 1
        except Hidden:
            continue
    return total


def _highest(scores: Scores) -> Number | None:
    best = None
    for score in scores:
        if score is not None and (best is None or score > best):
            best = score
    return best


class Planner:
    """Scores one action."""

    __slots__ = ("action", "depth", "known", "policy", "scores", "search", "tactics")

    def __init__(self, cells: Cells, known: Cells, action: Action, policy: Weighting | None) -> None:
        self.known, self.action, self.search = known, action, Search(cells, Mode.PLAIN, action)
        self.policy, code = policy, cells[-1].code
        scoring: Value = code.scoring(action) if policy is None else policy.scoring_for(code, action)
        self.tactics, self.depth, slot = scoring
        # The scores of each actor with up to one pick, kept until something that they rest on changes.
        self.scores = results_in(cells, slot) if known is cells and slot else {}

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
        if not tactics or rest is None:
            return rest
        return rest + total_of(self.known, tactics, args, self.policy)

    def candidates(self, args: Args) -> Items:
        items = self.search.listed(args)
        self.known[-1].spend(len(items) * prices.ITEM_VISITED)
        if not self.action.picks[len(args) - 1].is_group:
            return items
        if len(items) > _ALL_GROUPS_UP_TO:
            return (*[(item,) for item in items], *[items[:end] for end in range(2, len(items) + 1)])
        groups = Groups(self.search, items, ())
        return tuple([groups.following() for _ in range((1 << len(items)) - 1)])
