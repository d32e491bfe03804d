"""What `diff --games` found, as text and JSON."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from rulelang.analysis.balance import Balance, Outcomes, Shift
from rulelang.analysis.conduct import Conduct
from rulelang.analysis.weighing import Weighing
from rulelang.diagnostics import listing, plural
from rulelang.report.conduct import conduct_json, conduct_text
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
from rulelang.spelling import capital

_MOST_REWORDED = 5


def weighing_json(weighing: Weighing) -> dict[str, Any]:
    """The first bot's keys stand at the top as well."""
    conducts: list[Conduct | None] = [*weighing.conducts] or [None] * len(weighing.balances)
    bots = [
        {**_balance_json(balance), **conduct_json(conduct)}
        for balance, conduct in zip(weighing.balances, conducts, strict=True)
    ]
    within = weighing.within and f"{weighing.within:.4f}"
    return {**bots[0], "verdict": weighing.verdict, "within": within, "bots": bots}


def _balance_json(balance: Balance) -> dict[str, Any]:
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


def _in_words(weighing: Weighing, shifts: list[Shift]) -> str:
    def subject(outcome: str) -> str:
        if weighing.is_by_winners:
            return f"{'nobody' if outcome == 'none' else outcome} wins"
        return f'"{outcome}" comes up'

    return listing(
        [f"{subject(x.outcome)} {'more' if x.verdict == 'more' else 'less'} often" for x in shifts]
    )


def _unseen(balances: list[Balance]) -> str:
    shifts = (shift for balance in balances for shift in balance.every_shift)
    most = max((abs(end) for shift in shifts for end in shift.interval), default=1)
    return f"A change of up to {math.ceil(1000 * most) / 10} points could go unseen."


def _verdict(weighing: Weighing, more: str) -> Iterator[str]:
    balances = weighing.balances
    if agreed := weighing.agreed:
        bots = "both bots" if len(balances) == 2 else "every bot"
        lead = f"It tilts the game, with {bots}. " if balances[1:] else ""
        yield f"{lead}In the new version, {_in_words(weighing, agreed)}."
    elif any(findings := weighing.findings):
        yield "Whether it tilts the game depends on play: the bots do not agree."
        for balance, found in zip(balances, findings, strict=True):
            told = (
                f"{_in_words(weighing, found)}."
                if found
                else f"these games cannot tell. {_unseen([balance])}"
            )
            yield f"With {balance.study.plan.bot.phrase}, {told}"
    else:
        yield "These games cannot tell whether the balance has changed."
        yield f"{_unseen(balances)} {more} would narrow that."


def conclusion(weighing: Weighing, more: str) -> Iterator[str]:
    """`more` is what would narrow the intervals."""
    yield from _verdict(weighing, more)
    balances = weighing.balances
    shifts = [shift for balance in balances for shift in balance.every_shift]
    if weighing.stop:
        yield "The study was cut short, so its verdicts ask for stronger evidence."
    elif any(x.verdict == "cannot tell" and x.interval[0] * x.interval[1] > 0 for x in shifts):
        yield "An interval can miss zero by luck, the more so among many rows. The verdicts allow for that."
    if any(balance.study.plan.new_bot for balance in balances):
        yield "Training has luck of its own, which may move the retrained bot's figures by a few points."
    for before, after in [*dict.fromkeys(x for balance in balances for x in balance.reworded)][
        :_MOST_REWORDED
    ]:
        yield f'"{before}" is counted as "{after}", its new wording.'


def differing_text(balance: Balance) -> str:
    if balance.differing:
        return f"{balance.differing:,} of {plural(balance.results.pairs, 'pair')} ended differently."
    pairs = f"Each of the {balance.results.pairs:,} pairs played" if balance.stop else "Every pair of games"
    return f"{pairs} ended the same way."


def _differing(balance: Balance) -> Iterator[str]:
    if (seed := balance.first_differing) is None or balance.study.plan.new_bot:
        yield differing_text(balance)
    else:
        yield f"{differing_text(balance)} The first:"
        yield from (f"  {watch_command(balance, x, seed)}" for x in (0, 1))


def _tables(balance: Balance) -> Iterator[str]:
    pairs = balance.results.pairs
    yield from slowness_text(balance)
    if left_out := balance.games - pairs:
        yield f"The figures leave out {plural(left_out, 'pair')} in which a game broke, which may skew them."
    if pairs:
        results, winners = balance.shifts(balance.results), balance.shifts(balance.winners)
        yield from ("", *_table("Result", results, pairs), "", *_table("Winner", winners, pairs), "")


def _narrowness(weighing: Weighing) -> Iterator[str]:
    if weighing.within and not weighing.stop:
        points = f"within {100 * weighing.within:g} points of its figure"
        if weighing.is_narrow:
            yield f"It stopped once every interval was {points}. The intervals allow for that."
        else:
            yield f"It stopped before every interval was {points}."


def weighing_text(weighing: Weighing) -> Iterator[str]:
    balances = weighing.balances
    bots = listing([balance.study.plan.bot.phrase for balance in balances])
    ending = list(conclusion(weighing, "A smaller --within" if weighing.is_narrow else "More --games"))
    yield f"Balance: {plural(weighing.games, 'game')} of each version on paired dice, with {bots}."
    yield from (*stop_text(balances[0]), *_narrowness(weighing))
    for balance in balances:
        yield from ("", f"{capital(balance.study.plan.bot.phrase)}:") if balances[1:] else ()
        yield from _tables(balance)
        if balance.results.pairs:
            yield from (*(() if balances[1:] else ending), *_differing(balance))
        yield from broken_text(balance, 0, " of the old version")
        yield from broken_text(balance, 1, " of the new version")
    if balances[1:] and any(balance.results.pairs for balance in balances):
        yield from ("", *ending)
    if lines := list(conduct_text(weighing, "--retrain")):
        yield from ("", *lines)
    whose = "these bots fare" if balances[1:] else f"{bots} fares"
    yield from ("", f"These figures show how {whose}. People may play otherwise.")
    yield from marks_text(marks_of(balances[0]), "They rest on")
