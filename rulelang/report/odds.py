"""Distributions as bar charts and JSON."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from attrs import evolve

from rulelang.analysis.evaluate import Asked
from rulelang.analysis.intervals import wilson
from rulelang.analysis.odds import Distribution, OutOfReach
from rulelang.diagnostics import plural
from rulelang.report.log import reliance, reliance_json
from rulelang.report.shell import command
from rulelang.report.text import columns

_BAR = 30
# Of a bound, which is rounded outwards.
_PLACES = 9
# A longer fraction tells a reader nothing. --json has it in full.
_LONGEST_FRACTION = 10**12


def percent(share: Fraction) -> str:
    """Never rounded to impossible or to certain."""
    text = f"{float(share):.1%}"
    return "<0.1%" if share and text == "0.0%" else ">99.9%" if share < 1 and text == "100.0%" else text


def _decimal(share: Fraction, rounded: Callable[[Fraction], int]) -> str:
    return f"{rounded(share * 10**_PLACES) / 10**_PLACES:.{_PLACES}f}"


def odds_text(odds: Distribution) -> Iterator[str]:
    highest, samples = max(odds.outcomes.values()), odds.samples
    rows = []
    for value, share in odds.outcomes.items():
        if samples:
            exactly = "{:.1%} to {:.1%}".format(*wilson(int(share * samples), samples))
        elif odds.unexplored:
            exactly = f"{_decimal(share, math.floor)} to {_decimal(share + odds.unexplored, math.ceil)}"
        else:
            exactly = str(share) if share.denominator < _LONGEST_FRACTION else f"about {float(share):.6g}"
        rows.append([value, percent(share).rjust(6), exactly, "#" * round(_BAR * share / highest)])
    if samples:
        yield f"An estimate from {plural(samples, 'sample')}, with 95% intervals:"
    if odds.unexplored:
        yield "Exact odds are out of reach, so these are proven bounds:"
    yield from columns(rows)
    if odds.unexplored:
        yield f"Any other value, or an error, has a chance of at most {_decimal(odds.unexplored, math.ceil)}."
    if odds.mean is not None and len(rows) > 1 and abs(odds.mean) < _LONGEST_FRACTION:
        is_short = not samples and 1 < odds.mean.denominator < _LONGEST_FRACTION
        yield f"Mean {float(odds.mean):.4g}" + (f" ({odds.mean})." if is_short else ".")
    yield from reliance(odds.marks, "May rely on")


def odds_json(odds: Distribution) -> dict[str, Any]:
    return {
        "outcomes": [_outcome_json(value, share, odds.unexplored) for value, share in odds.outcomes.items()],
        "mean": None if odds.mean is None else str(odds.mean),
        "estimate": odds.samples is not None or bool(odds.unexplored),
        "samples": odds.samples,
        "unexplored": str(odds.unexplored) if odds.unexplored else None,
        **reliance_json(odds.marks),
    }


def _outcome_json(value: str, share: Fraction, unexplored: Fraction) -> dict[str, str]:
    bounds = {"at_least": str(share), "at_most": str(share + unexplored)} if unexplored else {}
    return {"value": value, "probability": str(share), **bounds}


@contextmanager
def offering_an_estimate(
    book: str, asked: Asked, start: list[str], has_budget: bool = True
) -> Iterator[None]:
    """If exact odds turn out to be out of reach, the hint gives the command for an estimate. `start` has
    the options that gave the position."""
    try:
        yield
    except OutOfReach as failure:
        options = [("--given", asked.given), ("--example", asked.example)]
        options += [*(("--answer", answer) for answer in asked.answers), ("--choices", asked.choices)]
        words = [*start, *(word for flag, value in options if value for word in (flag, value))]
        # A bot may be there to play whole games, which are slow.
        line = command("odds", book, asked.text, *words, "--samples", "1000" if asked.choices else "10000")
        hint = f"{'`--states` raises the budget. ' if has_budget else ''}For an estimate, run: {line}"
        raise OutOfReach(*(evolve(diagnostic, hint=hint) for diagnostic in failure.diagnostics)) from None
