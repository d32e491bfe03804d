"""What `diff --games` found, as text and JSON."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from rulelang.analysis.balance import Balance, Outcomes, Shift
from rulelang.diagnostics import listing, plural
from rulelang.report.simulation import (
    broken_text,
    errors_json,
    interval_json,
    marks_of,
    marks_text,
    run_json,
    slowness_text,
    stop_text,
    watch_command,
)
from rulelang.report.text import columns

_MOST_REWORDED = 5


def balance_json(balance: Balance) -> dict[str, Any]:
    def shifts(outcomes: Outcomes) -> list[dict[str, Any]]:
        return [
            {
                "outcome": shift.outcome,
                "old": shift.old,
                "new": shift.new,
                "change": f"{(shift.new - shift.old) / outcomes.pairs:z.4f}",
                "interval": interval_json(shift.interval),
                "verdict": shift.verdict,
            }
            for shift in balance.shifts(outcomes)
        ]

    old, new = balance.summaries
    return {
        "pairs": balance.results.pairs,
        "differing": balance.differing,
        "results": shifts(balance.results),
        "winners": shifts(balance.winners),
        "reworded": [{"old": before, "new": after} for before, after in balance.reworded],
        "broken": {"old": old.broken, "new": new.broken},
        "errors": {"old": errors_json(old), "new": errors_json(new)},
        **run_json(balance),
    }


def in_points(change: float) -> str:
    """A change too small for one decimal keeps its sign, which the verdict goes by."""
    return f"{100 * change:+.1f}" if change else "0.0"


def _table(title: str, shifts: list[Shift], pairs: int) -> list[str]:
    rows = [
        [
            shift.outcome,
            f"{shift.old / pairs:6.1%}",
            f"{shift.new / pairs:6.1%}",
            in_points((shift.new - shift.old) / pairs).rjust(6),
            " to ".join(map(in_points, shift.interval)),
            shift.verdict,
        ]
        for shift in shifts
    ]
    return columns([[title, "   Old", "   New", "Points", "95% interval", "Verdict"], *rows])


def conclusion(balance: Balance, more: str = "More --games") -> Iterator[str]:
    """`more` is what would narrow the intervals."""
    results, winners = balance.shifts(balance.results), balance.shifts(balance.winners)

    def often(subject: str, shift: Shift) -> str:
        return f"{subject} {'more' if shift.verdict == 'more' else 'less'} often"

    clear = [
        often(f"{'nobody' if shift.outcome == 'none' else shift.outcome} wins", shift)
        for shift in winners
        if shift.verdict != "cannot tell"
    ] or [often(f'"{shift.outcome}" comes up', shift) for shift in results if shift.verdict != "cannot tell"]
    if clear:
        yield f"In the new version, {listing(clear)}."
    else:
        most = max(abs(end) for shift in (*results, *winners) for end in shift.interval)
        points = math.ceil(1000 * most) / 10
        yield "These games cannot tell whether the balance has changed."
        yield f"A change of up to {points} points could go unseen. {more} would narrow that."
    if balance.stop:
        yield "The study was cut short, so its verdicts ask for stronger evidence."
    elif any(x.verdict == "cannot tell" and x.interval[0] * x.interval[1] > 0 for x in (*results, *winners)):
        yield "An interval can miss zero by luck, the more so among many rows. The verdicts allow for that."
    for before, after in balance.reworded[:_MOST_REWORDED]:
        yield f'"{before}" is counted as "{after}", its new wording.'
    if balance.first_differing is None:
        pairs = (
            f"Each of the {balance.results.pairs:,} pairs played" if balance.stop else "Every pair of games"
        )
        yield f"{pairs} ended the same way."
    else:
        pairs = plural(balance.results.pairs, "pair")
        yield f"{balance.differing:,} of {pairs} ended differently."


def balance_text(balance: Balance) -> Iterator[str]:
    bot, pairs = balance.study.plan.bot, balance.results.pairs
    yield f"Balance: {plural(balance.games, 'game')} of each version on paired dice, with the {bot} bot."
    yield from (*stop_text(balance), *slowness_text(balance))
    if left_out := balance.games - pairs:
        yield f"The figures leave out {plural(left_out, 'pair')} in which a game broke, which may skew them."
    if pairs:
        results, winners = balance.shifts(balance.results), balance.shifts(balance.winners)
        yield from ("", *_table("Result", results, pairs), "", *_table("Winner", winners, pairs), "")
        *lines, last = conclusion(balance)
        yield from lines
        if (seed := balance.first_differing) is None:
            yield last
        else:
            yield from (f"{last} The first:", *(f"  {watch_command(balance, x, seed)}" for x in (0, 1)))
    yield from broken_text(balance, 0, " of the old version")
    yield from broken_text(balance, 1, " of the new version")
    yield from ("", f"These figures show how the {bot} bot fares. People may play otherwise.")
    yield from marks_text(marks_of(balance), "They rest on")
