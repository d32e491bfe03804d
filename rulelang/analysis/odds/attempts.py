"""Decides which ways of exploring to try, and shares one budget among them.

Plain exploring goes first, since most questions are small. Once it has used a hundredth of the budget,
the question is looked at more closely. Totals that may grow without end are capped, and if that settles
nothing, exploring goes on. It starts again if there are cards to merge. Bounds come last.
"""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property

from rulelang.analysis.odds import flow
from rulelang.analysis.odds.bounds import BoundingExplorer
from rulelang.analysis.odds.capping import CappingExplorer, growing
from rulelang.analysis.odds.cards import CardExplorer, Cards
from rulelang.analysis.odds.explore import STATE, Explorer, OutOfReach
from rulelang.analysis.odds.merging import mergeable, mergeable_further
from rulelang.analysis.odds.open_ended import Undecided
from rulelang.analysis.reach import within_reach
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Finished, Machine
from rulelang.interpreter.code import Rewrite
from rulelang.interpreter.position import too_deep
from rulelang.play.answers import Answers
from rulelang.program import ir
from rulelang.program.declarations import Routine, Store
from rulelang.program.operations import Op
from rulelang.values import Value

Odds = dict[Finished, flow.Share]
_FIRST_CAP, _HIGHEST_CAP = 32, 5_000
# What to divide the budget by. The share for bounds comes on top of it.
_FIRST_LOOK, _FOR_CAPS, _FOR_COMPILING, _FOR_BOUNDS = 100, 2, 5, 8


class _Solved(Exception):
    """Another explorer has found the odds."""

    def __init__(self, odds: Odds) -> None:
        self.odds = odds


class _FirstExplorer(Explorer):
    def __init__(self, attempts: Attempts) -> None:
        machine = attempts.machine(mergeable)
        super().__init__(machine, attempts.ignored, attempts.answers, attempts.budget)
        self.attempts = attempts
        self.allowance = attempts.budget * STATE // _FIRST_LOOK

    def run_short(self) -> None:
        if self.allowance == self.budget * STATE:
            super().run_short()
        self.allowance = self.budget * STATE
        if odds := self.attempts.look_closer(self):
            raise _Solved(odds)
        self.spend(0)


class Attempts:
    def __init__(
        self,
        start: Machine,
        question: Routine,
        args: tuple[Value, ...],
        ignored: set[Store],
        answers: Answers,
        budget: int,
    ) -> None:
        self.start, self.question, self.args = start, question, args
        self.ignored, self.answers, self.budget = ignored, answers, budget
        self.cards: Cards | None = None
        # What exact odds have left of the budget, in states.
        self._spare = 0

    def machine(self, rewrite: Rewrite) -> Machine:
        return self.start.untraced(self.start.code.rewritten(rewrite))

    def exact(self) -> Odds:
        """Raises RulesError, of which OutOfReach is one sort."""
        try:
            return _FirstExplorer(self).odds_of(self.question, self.args)
        except _Solved as solved:
            return solved.odds
        except OutOfReach:
            raise
        except RulesError as failure:
            if failure.diagnostics[0].message == too_deep().diagnostics[0].message:
                raise OutOfReach(*failure.diagnostics) from None
            raise

    def lower_bounds(self) -> Odds:
        """For when `exact` is out of reach. Raises RulesError if it meets an error."""
        if Op.OFFER in self._asks:  # The chance of a game is spread too thin.
            return {}
        machine = self.machine(mergeable_further if self.cards else mergeable)
        budget = max(self.budget // _FOR_BOUNDS, self._spare)
        explorer = BoundingExplorer(machine, self.ignored, self.answers, budget, self.cards)
        with suppress(OutOfReach):
            return explorer.odds_of(self.question, self.args)
        return {}

    @cached_property
    def _routines(self) -> list[Routine]:
        return [x for x in within_reach(self.start.code.program, self.question) if isinstance(x, Routine)]

    @cached_property
    def _asks(self) -> set[Op]:
        nodes = ir.walk(node for routine in self._routines for node in routine.body)
        return {node.op for node in nodes if isinstance(node, ir.Ask)}

    def look_closer(self, first: Explorer) -> Odds | None:
        """None if the first explorer is to go on. It is charged for the work."""
        if Op.OFFER in self._asks:  # A game is too much to look at, and has all its rules to compile.
            first.spend(self.budget * STATE // _FOR_COMPILING)
            return None
        if Op.DRAW in self._asks:
            machine = self.machine(mergeable_further)
            self.cards = Cards.of(machine, self.question, self.args, self.ignored, self.answers, first.spend)
        if (totals := growing(self._routines)) and (odds := self._capped(first, totals)):
            return odds
        if not self.cards:
            return None
        machine = self.machine(mergeable_further)
        explorer = CardExplorer(machine, self.ignored, self.answers, self.budget, self.cards)
        explorer.work = first.work
        return explorer.odds_of(self.question, self.args)

    def _capped(self, first: Explorer, totals: set[ir.Local | Routine]) -> Odds | None:
        cap, work = _FIRST_CAP, 0
        while True:
            machine, budget = self.machine(mergeable_further), self.budget // _FOR_CAPS
            explorer = CappingExplorer(machine, self.ignored, self.answers, budget, self.cards, totals, cap)
            explorer.work = work
            try:
                return explorer.odds_of(self.question, self.args)
            except TypeError as refusal:
                gap = refusal.gap if isinstance(refusal, Undecided) else 0
                # With no gap to go by, one more try may clear a total that does have an end.
                tries_again = bool(gap or cap == _FIRST_CAP)
                cap = max(4 * cap, cap + int(gap) + 1)
            except RulesError:  # If it is the book's, another explorer will meet it.
                tries_again = False
            work = explorer.work
            if not tries_again or cap > _HIGHEST_CAP:
                break
        first.work += min(work, budget * STATE)
        if explorer.is_endless:
            self._spare = self.budget - first.work // STATE
            first.span = explorer.span
            first.run_short()
        return None
