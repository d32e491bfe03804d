"""Looks ahead to the end of the game, and overrules a bot only where it proves that another option is better.

Playouts would be too few to tell the options of a large game apart. So this counts every way that the game
can go, and gives up if there are too many. The game that it copies holds every secret, so it is only for
books that have none.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product

from rulelang.bots.built_in import Bot
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Decision, Draw, Finished, Machine, Roll
from rulelang.values import Items, Member, Number, Value

# In steps of the search. Each stop costs one, and more in a large position or after much work.
_BUDGET = 100_000
_CELLS_IN_A_STEP = 25
# One line of play is tried first. It must end soon, and the product of its forks must be small.
_BUDGET_FOR_ONE_LINE = 200
_MOST_STOPS_IN_A_LINE = 30
_MOST_WAYS = 400_000
_MOST_ROLLS = 1_296
_MOST_REMEMBERED = 20_000


class _OutOfReach(Exception):
    pass


class Searcher:
    """Call it as a bot."""

    def __init__(self, policy: Bot) -> None:
        self.policy = policy
        # Of whole searches alone, so that no answer depends on what was asked before.
        self._best: dict[Hashable, Items] = {}

    def __call__(self, machine: Machine, decision: Decision) -> Sequence[Value]:
        with suppress(_OutOfReach, RulesError, RecursionError):
            _Search(decision.side, _BUDGET_FOR_ONE_LINE).follow_one_line(machine)
            best = self._best_at(machine, decision)
            if not best[1:]:
                return best
            decision = decision._replace(options=best)
        return self.policy(machine, decision)

    def _best_at(self, machine: Machine, decision: Decision) -> Items:
        if (key := _key_of(machine)) not in self._best:
            search = _Search(decision.side, _BUDGET)
            scores = [search.score(search.after(machine, option)) for option in decision.bot_options]
            if len(self._best) == _MOST_REMEMBERED:
                self._best.clear()
            pairs = zip(decision.bot_options, scores, strict=True)
            self._best[key] = tuple(option for option, score in pairs if score == max(scores))
        return self._best[key]


class _Search:
    """For one side, which takes all the others to be against it. A win scores 1, and a draw a half."""

    def __init__(self, side: Member, budget: int) -> None:
        self.side, self.budget = side, budget
        self.scores: dict[Hashable, Number] = {}

    def after(self, machine: Machine, answer: Value) -> Machine:
        """Its cost goes by effects, and not by fuel, which depends on what has been remembered."""
        other, cells = machine.untraced(), machine.position.cells
        other.position.checks_invariants = False
        other.answer(answer)
        size = sum(len(cells[index]) for index in machine.code.changing)
        self.budget -= 1 + size // _CELLS_IN_A_STEP + other.position.effects - machine.position.effects
        if self.budget < 0:
            raise _OutOfReach
        return other

    def follow_one_line(self, machine: Machine) -> None:
        ways = 1
        for _ in range(_MOST_STOPS_IN_A_LINE):
            if isinstance(request := machine.request, Finished):
                return
            options = request.bot_options if isinstance(request, Decision) else tuple(_outcomes(request))
            if (ways := ways * len(options)) > _MOST_WAYS:
                break
            machine = self.after(machine, options[0])
        raise _OutOfReach

    def score(self, machine: Machine) -> Number:
        request = machine.request
        if isinstance(request, Finished):
            winner = request.ending and request.ending.winner
            return int(winner is self.side) if winner else Fraction(1, 2)
        if (key := _key_of(machine)) not in self.scores:
            self.scores[key] = self._score_of_stop(machine)
        return self.scores[key]

    def _score_of_stop(self, machine: Machine) -> Number:
        if not isinstance(request := machine.request, Decision):
            scores = [self.score(self.after(machine, outcome)) for outcome in _outcomes(request)]
            return Fraction(sum(scores), len(scores))
        pick, ideal = (max, 1) if request.side is self.side else (min, 0)
        best: Number = 1 - ideal
        for option in request.bot_options:
            if (best := pick(best, self.score(self.after(machine, option)))) == ideal:
                break
        return best


def _outcomes(request: object) -> Iterator[Value]:
    """Each is as likely as any other."""
    if isinstance(request, Draw):
        return iter(request.options)
    if isinstance(request, Roll) and request.sides**request.count <= _MOST_ROLLS:
        return product(range(1, request.sides + 1), repeat=request.count)
    raise _OutOfReach


def _key_of(machine: Machine) -> Hashable:
    columns = (machine.position.cells[index] for index in machine.code.changing)
    state = tuple([frozenset(x.items()) if isinstance(x, dict) else tuple(x) for x in columns])
    frames, frame = [], machine.frame
    while True:
        frames.append((frame.block, frame.locals))
        if not frame.caller:
            return state, tuple(frames)
        frame = frame.caller
