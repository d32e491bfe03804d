"""95% confidence intervals.

The usual "estimate plus or minus two standard errors" claims certainty after a run in which a rare
outcome never came up, or in which no pair of games differed. Score intervals do not.
"""

from __future__ import annotations

import math
from collections.abc import Callable

Z_95 = 1.959964
Interval = tuple[float, float]
RISK = 0.05
# Each of these gamblers stakes that share of what they have.
_STAKES = [0.9 / 2**halvings for halvings in range(9)]


def wilson(count: int, total: int) -> Interval:
    """For a share."""
    middle = count + Z_95**2 / 2
    spread = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4)
    return max(0.0, (middle - spread) / (total + Z_95**2)), min(1.0, (middle + spread) / (total + Z_95**2))


def _student(count: int) -> float:
    """Student's t, by the first term of its expansion about the normal."""
    return Z_95 + (Z_95**3 + Z_95) / (4 * (count - 1))


def student(mean: float, variance: float, count: int) -> Interval:
    """For the mean of numbers that are not too lopsided. `variance` is their mean squared distance."""
    spread = _student(count) * math.sqrt(variance / (count - 1))
    return mean - spread, mean + spread


def for_lopsided(mean: float, variance: float, count: int, extremes: Interval) -> Interval:
    """Wilson's idea, for any numbers: the true mean may be higher because the highest value is commoner
    than it seemed, and then the spread is wider too. For values of 0 and 1 it is Wilson's interval."""
    t = _student(count)

    def toward(extreme: float) -> float:
        # With a share w moved to the extreme, the mean moves w * way and the variance is
        # (1 - w) * (variance + w * way ** 2). A move of t standard errors solves a quadratic.
        if not (way := extreme - mean):
            return mean
        ratio = variance / way**2
        a, b, c = count + t**2, t**2 * (ratio - 1), -(t**2) * ratio
        return mean + way * (math.sqrt(b**2 - 4 * a * c) - b) / (2 * a)

    return toward(extremes[0]), toward(extremes[1])


def tango(gained: int, lost: int, pairs: int) -> Interval:
    """For the change in a share, from how many pairs have the outcome only after and only before.

    Tango, "Equivalence test and confidence interval for the difference in proportions for the
    paired-sample design" (1998).
    """
    return -_highest_change(lost, gained, pairs), _highest_change(gained, lost, pairs)


def _highest_change(gained: int, lost: int, pairs: int) -> float:
    def is_plausible(change: float) -> bool:
        # The likeliest chance that a pair loses the outcome, given this change, is a quadratic's root.
        linear = (2 * pairs - gained + lost) * change - gained - lost
        root = math.sqrt(max(0.0, linear**2 + 8 * pairs * lost * change * (1 - change)))
        variance = pairs * ((root - linear) / (2 * pairs) + change * (1 - change))
        return (gained - lost - pairs * change) ** 2 <= Z_95**2 * variance

    return _highest_that(is_plausible, (gained - lost) / pairs)


def _highest_that(is_plausible: Callable[[float], bool], low: float) -> float:
    high = 1.0
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if is_plausible(middle) else (low, middle)
    return low


def at_any_time(gained: int, lost: int, pairs: int) -> Interval:
    """As `tango`, but 19 times in 20 it holds the true change after every pair, however many are played.

    So a study may stop as soon as it is narrow enough. See Waudby-Smith and Ramdas, "Estimating means of
    bounded random variables by betting" (2024).
    """

    def highest(gained: int, lost: int) -> float:
        most = math.log(2 / RISK)
        return _highest_that(
            lambda x: x < 1 and winnings(gained, lost, pairs, x) < most, (gained - lost) / pairs
        )

    return -highest(lost, gained), highest(gained, lost)


def winnings(gained: int, lost: int, pairs: int, change: float) -> float:
    """The log of the mean wealth of gamblers who start with 1, and bet at each pair that the true change is
    less than this. If it is not, their chance of ever having N is at most 1 in N."""
    results = (1, gained), (-1, lost), (0, pairs - gained - lost)
    logs = [
        sum(count * math.log1p(stake * (change - result) / (1 - change)) for result, count in results)
        for stake in _STAKES
    ]
    return max(logs) + math.log(sum(math.exp(x - max(logs)) for x in logs) / len(logs))
