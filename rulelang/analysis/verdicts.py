"""Whether one version has an outcome more often than the other, beyond what luck would give.

Only the pairs of games that differ in an outcome say anything of it. If nothing has changed, each is as
likely to have gained it as to have lost it, like a coin. A study has many outcomes, and testing each at
one in twenty would find a false tilt in one far more often than that. So they share the one in twenty
between them (Bonferroni's rule).
"""

from __future__ import annotations

import math

from rulelang.analysis.intervals import RISK, winnings


def is_clear(gained: int, lost: int, tests: int, is_cut_short: bool) -> bool:
    """`tests` is how many different outcomes are being judged together."""
    luck = _at_any_time(gained, lost) if is_cut_short else _at_the_end(gained, lost)
    return luck * tests <= RISK


def is_clear_by_betting(gained: int, lost: int, tests: int) -> bool:
    """To go with `intervals.at_any_time`, which then never takes in zero when this is true."""
    return winnings(min(gained, lost), max(gained, lost), gained + lost, 0) >= math.log(2 * tests / RISK)


def _at_the_end(gained: int, lost: int) -> float:
    """The chance that a fair coin falls at least so unevenly: McNemar's exact test."""
    tosses, fewer = gained + lost, min(gained, lost)
    ways = math.lgamma(tosses + 1) - math.lgamma(fewer + 1) - math.lgamma(tosses - fewer + 1)
    term, total = math.exp(ways - tosses * math.log(2)), 0.0
    for heads in range(fewer, -1, -1):
        total += term
        term *= heads / (tosses - heads + 1)
    return min(1.0, 2 * total)


def _at_any_time(gained: int, lost: int) -> float:
    """A bound on the chance that a fair coin ever looks so uneven, wherever one chooses to stop.

    It is how much likelier these tosses are for a fair coin than for one of unknown bias. See Robbins,
    "Statistical methods related to the law of the iterated logarithm" (1970).
    """
    biased = math.lgamma(gained + 1) + math.lgamma(lost + 1) - math.lgamma(gained + lost + 2)
    return math.exp(min(0.0, -(gained + lost) * math.log(2) - biased))
