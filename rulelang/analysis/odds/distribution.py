"""Sets a question up, and puts its answers in order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction

from attrs import evolve, frozen

from rulelang import limits
from rulelang.amend import Version
from rulelang.analysis.evaluate import Asked, answering_script, prepare, set_up, value_of
from rulelang.analysis.odds.attempts import Attempts, Odds
from rulelang.analysis.odds.bounds import rounded
from rulelang.analysis.odds.explore import OutOfReach
from rulelang.analysis.reach import marks_within_reach, never_read
from rulelang.bots.built_in import tactics_bot
from rulelang.check import Query
from rulelang.citations import Mark
from rulelang.interpreter import Machine
from rulelang.interpreter.script import Script
from rulelang.play.answers import Answers
from rulelang.values import Compound, Member, Thing, Value, show

_MOST_UNEXPLORED = Fraction(1, 10**6)


@frozen
class Distribution:
    # By printed value, in the values' order.
    outcomes: dict[str, Fraction]
    # None unless every value is a number.
    mean: Fraction | None
    marks: list[Mark]
    # None unless it is an estimate.
    samples: int | None = None
    # If it is not 0, each outcome is a lower bound, and this is the chance that none of them accounts for.
    unexplored: Fraction = Fraction()


def natural_order(value: Value) -> tuple[int, object]:
    if isinstance(value, int | Fraction):
        return 1, value
    if isinstance(value, Member | Thing):
        return 2, value.index
    if isinstance(value, Compound):
        return 3, (value.shape.index, [natural_order(part) for part in value.parts])
    if isinstance(value, tuple):
        return 4, [natural_order(item) for item in value]
    return (0, 0) if value is None else (5, value)


def _tidied(shares: Mapping[Value, Fraction], marks: list[Mark], samples: int | None = None) -> Distribution:
    outcomes: dict[str, Fraction] = {}
    for value in sorted(shares, key=natural_order):
        outcomes[show(value)] = outcomes.get(show(value), 0) + shares[value]
    is_numeric = all(isinstance(value, int | Fraction) and not isinstance(value, bool) for value in shares)
    mean = sum((value * share for value, share in shares.items()), Fraction()) if is_numeric else None
    return Distribution(outcomes, mean, marks, samples)


class Problem:
    """A question that has been checked, in its situation. Its methods raise RulesError."""

    def __init__(self, machine: Machine, query: Query) -> None:
        """The machine is running the query's situation."""
        self.query, self.start, script, code = query, machine, Script(), machine.code
        self.args = set_up(self.start, script)
        self.left_over = script.left_over()
        self.marks = marks_within_reach(code.program, query.question)
        self._ignored = never_read(code.program, query.question)

    @staticmethod
    def of(version: Version, asked: Asked) -> Problem:
        problem = Problem(*prepare(version, asked, may_roll_first=True))
        if asked.given and problem.left_over:
            raise problem.left_over
        return problem

    def solve(self, answers: Answers, budget: int = limits.ODDS_STATES) -> dict[Value, Fraction]:
        return self.by_value(self.attempts(answers, budget).exact())

    def attempts(self, answers: Answers, budget: int) -> Attempts:
        # A tactic, or a printed name, may read what the rules never do.
        ignored = set() if answers.bot is tactics_bot or answers.answers else self._ignored
        return Attempts(self.start, self.query.question, self.args, ignored, answers, budget)

    def by_value(self, odds: Odds) -> dict[Value, Fraction]:
        shares: dict[Value, Fraction] = {}
        for finished, share in odds.items():
            value = value_of(self.query, finished)
            shares[value] = shares[value] + Fraction(*share) if value in shares else Fraction(*share)
        return shares

    def sample(self, seed: int, answers: Answers) -> Value:
        machine = self.start.copy()
        machine.call(self.query.question, self.args)
        return value_of(self.query, answering_script(seed, answers).run(machine))


def exact(version: Version, asked: Asked, budget: int = limits.ODDS_STATES) -> Distribution:
    """Raises RulesError if any outcome is an error, and OutOfReach if there are too many states."""
    problem, answers = Problem.of(version, asked), asked.decisions()
    shares = problem.solve(answers, budget)
    if failure := answers.left_over(problem.start.position):
        raise failure
    return _tidied(shares, problem.marks)


def exact_or_bounded(version: Version, asked: Asked, budget: int = limits.ODDS_STATES) -> Distribution:
    """As `exact`, but where that is out of reach it gives bounds, if it can prove close ones."""
    problem, answers = Problem.of(version, asked), asked.decisions()
    attempts = problem.attempts(answers, budget)
    try:
        found = _tidied(problem.by_value(attempts.exact()), problem.marks)
    except OutOfReach:
        shares = problem.by_value(attempts.lower_bounds())
        if 1 - sum(shares.values()) > _MOST_UNEXPLORED:
            raise
        found = _tidied(shares, problem.marks)
        if sum(shares.values()) < 1:
            outcomes = rounded(found.outcomes)
            found = evolve(
                found, outcomes=outcomes, mean=None, unexplored=1 - sum(outcomes.values(), Fraction())
            )
    if failure := answers.left_over(problem.start.position):
        raise failure
    return found


def estimate(
    version: Version, asked: Asked, seeds: range, watch: Callable[[range], Iterable[int]] = iter
) -> Distribution:
    """Raises RulesError if any run is an error: that is never just left out."""
    problem, answers = Problem.of(version, asked), asked.decisions()
    counts = Counter(problem.sample(seed, answers) for seed in watch(seeds))
    if failure := answers.left_over(problem.start.position):
        raise failure
    return _tidied(
        {value: Fraction(count, len(seeds)) for value, count in counts.items()},
        problem.marks,
        len(seeds),
    )
