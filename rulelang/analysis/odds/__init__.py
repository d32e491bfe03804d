"""The exact distribution of an expression or procedure, bounds on it, or an estimate of it."""

from rulelang.analysis.odds.distribution import Distribution, estimate, exact, exact_or_bounded
from rulelang.analysis.odds.explore import OutOfReach

__all__ = ["Distribution", "OutOfReach", "estimate", "exact", "exact_or_bounded"]
