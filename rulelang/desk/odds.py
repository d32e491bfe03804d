"""The answer of `ask` as tables, for one version or for two."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from rulelang.analysis.intervals import wilson
from rulelang.report.odds import percent
from rulelang.report.replies import Verdict
from rulelang.report.verdicts import (
    STATUS,
    Shares,
    chart_heading,
    estimate_note,
    is_settled,
    matched_charts,
    notes_on,
    outcome_shares,
)


class Chance(NamedTuple):
    share: Fraction
    text: str
    # The exact fraction, or the interval of an estimate.
    detail: str


class Table(NamedTuple):
    heading: str
    # What happens whatever the dice.
    certain: list[str]
    # For each version; None if it has no such roll.
    rows: dict[str, list[Chance | None]]


class Odds:
    def __init__(self, verdicts: Sequence[Verdict]) -> None:
        self.verdicts = verdicts
        self.statuses = [STATUS[verdict.legal] for verdict in verdicts]
        self.tables = list(self._tables())
        self.assumed = list(dict.fromkeys(x.text for verdict in verdicts for x in verdict.assumed))
        estimates = (line for verdict in verdicts for line in estimate_note(verdict) if line)
        self.notes = [*dict.fromkeys(estimates), *notes_on(verdicts)]

    def _tables(self) -> Iterator[Table]:
        for charts in matched_charts(self.verdicts):
            heading = " / ".join(dict.fromkeys(chart_heading(x) for x in charts if x))
            shares = [{y.text: y.probability for y in x.outcomes} if x else {} for x in charts]
            yield Table(heading, [], self._rows(shares, [x.reached if x else Fraction() for x in charts]))
        if any(verdict.outcomes for verdict in self.verdicts):
            heading, certain, outcomes = outcome_shares(self.verdicts)
            rows = {} if is_settled(certain, outcomes) else self._rows(outcomes, [Fraction(1)] * 2)
            yield Table(heading, certain, rows)

    def _rows(self, shares: Sequence[Shares], reached: Sequence[Fraction]) -> dict[str, list[Chance | None]]:
        samples = [round((x.samples or 0) * part) for x, part in zip(self.verdicts, reached, strict=False)]
        return {
            text: [
                _chance(own.get(text, Fraction()), count) if own else None
                for own, count in zip(shares, samples, strict=True)
            ]
            for text in dict.fromkeys(text for own in shares for text in own)
        }


def _chance(share: Fraction, samples: int) -> Chance:
    detail = "{:.1%} to {:.1%}".format(*wilson(round(share * samples), samples)) if samples else str(share)
    return Chance(share, percent(share), detail)
