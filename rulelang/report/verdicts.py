"""The answer of `ask` as text and as JSON, for one version or for two side by side."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import groupby
from typing import Any

from rulelang.analysis.intervals import wilson
from rulelang.citations import natural
from rulelang.diagnostics import plural
from rulelang.report.effects import UNKNOWN
from rulelang.report.log import reliance_in_words, reliance_json
from rulelang.report.odds import percent
from rulelang.report.replies import ChartOdds, Verdict
from rulelang.report.text import columns

# With more outcomes than this, each effect is given its own chance instead.
_MOST_OUTCOMES = 10
_MOST_LINES = 24
_LONGEST_FRACTION = 10**6
STATUS = {True: "legal", False: "not legal", None: "legal unless something hidden stops it"}
Shares = Mapping[str, Fraction]


def _figures(share: Fraction, samples: int | None) -> list[str]:
    if samples:
        return [
            percent(share).rjust(6),
            "({:.1%} to {:.1%})".format(*wilson(round(share * samples), samples)),
        ]
    return [percent(share).rjust(6), str(share) if share.denominator < _LONGEST_FRACTION else ""]


def _at_most(lines: Sequence[str], noun: str) -> list[str]:
    more = len(lines) - _MOST_LINES
    return (
        [*lines[:_MOST_LINES], f"  And {plural(more, f'more {noun}')}. --json has them all."]
        if more > 1
        else [*lines]
    )


def effect_shares(verdict: Verdict) -> dict[str, Fraction]:
    shares: dict[str, Fraction] = defaultdict(Fraction)
    for outcome in verdict.outcomes:
        for effect in outcome.effects:
            shares[effect] += outcome.probability
    return dict(shares)


def outcome_shares(verdicts: Sequence[Verdict]) -> tuple[str, list[str], list[Shares]]:
    """A heading, what happens whatever the dice, and for each verdict the chances of the rest."""
    each = [effect_shares(verdict) for verdict in verdicts]
    known = [shares for shares, verdict in zip(each, verdicts, strict=True) if verdict.outcomes]
    certain = [x for x in known[0] if x != UNKNOWN and all(shares.get(x) == 1 for shares in known)]
    if len({outcome.effects for verdict in verdicts for outcome in verdict.outcomes}) > _MOST_OUTCOMES:
        rest = [
            {f"{x}.": shares[x] for x in sorted(shares, key=natural) if x not in certain} for shares in each
        ]
        return "What may come of it, each with its own chance", certain, [*rest]
    nothing = "Nothing else changes" if certain else "Nothing changes"
    whole: list[Shares] = [
        {
            ". ".join([x for x in o.effects if x not in certain] or [nothing]) + ".": o.probability
            for o in verdict.outcomes
        }
        for verdict in verdicts
    ]
    return "What comes of it", certain, whole


def is_settled(certain: Sequence[str], shares: Sequence[Shares]) -> bool:
    """Whether what happens whatever the dice is all that there is to tell."""
    return bool(certain) and all(list(x.values()) == [1] and x == shares[0] for x in shares)


def chart_heading(chart: ChartOdds) -> str:
    return chart.text + (f", if it comes to that ({percent(chart.reached)})" if chart.reached < 1 else "")


def verdict_text(verdict: Verdict, is_at_prompt: bool = False) -> Iterator[str]:
    if verdict.action:
        yield f"{verdict.action}: {STATUS[verdict.legal]}."
    yield from (f"  {reason.text}" for reason in verdict.reasons)
    if verdict.options_heading:
        yield verdict.options_heading
        rows = [[x.value, x.text if x.text != x.value else ""] for x in verdict.options]
        yield from _at_most(columns(rows, "  "), "option") if verdict.action else columns(rows, "  ")
    yield from ["", *verdict.explanation] if verdict.explanation else ()
    yield from estimate_note(verdict)
    for _, alike in groupby(verdict.charts, key=lambda x: (x.table, x.column, x.outcomes)):
        chart, *later = alike
        samples = verdict.samples and round(verdict.samples * chart.reached)
        yield from ("", f"{chart_heading(chart)}:")
        yield from columns([[*_figures(x.probability, samples), x.text] for x in chart.outcomes], "  ")
        rolls = "roll has" if len(later) == 1 else f"{len(later)} rolls have"
        yield from [f"  The next {rolls} the same odds, if it comes to that."] if later else ()
    if verdict.outcomes:
        heading, certain, (shares,) = outcome_shares([verdict])
        yield from ("", f"{heading}:")
        yield from (f"  {'In every case: ' if len(shares) > 1 else ''}{effect}." for effect in certain)
        rows = [[*_figures(share, verdict.samples), text] for text, share in shares.items()]
        if rows[1:]:
            yield from _at_most(columns(rows, "  "), "effect")
        elif not certain:
            yield f"  {rows[0][-1]}"
    yield from _closing([verdict], is_at_prompt)


def estimate_note(verdict: Verdict, label: str = "") -> list[str]:
    if not verdict.samples:
        return []
    samples = plural(verdict.samples, "sample")
    return [
        "",
        f"Exact odds are out of reach{label}. This is an estimate from {samples}, with 95% intervals.",
    ]


def _closing(verdicts: Sequence[Verdict], is_at_prompt: bool = False) -> Iterator[str]:
    if assumed := list(dict.fromkeys(x for verdict in verdicts for x in verdict.assumed)):
        how = "add `; QUESTION: ANSWER`" if is_at_prompt else "give --answer QUESTION:ANSWER"
        yield from ("", f"Assumed, as the bot would choose. To choose otherwise, {how}.")
        yield from _at_most(columns([[x.question, x.text] for x in assumed], "  "), "decision")
    yield from ["", *notes] if (notes := notes_on(verdicts)) else ()


def notes_on(verdicts: Sequence[Verdict]) -> list[str]:
    notes = list(dict.fromkeys(note for verdict in verdicts for note in verdict.notes))
    return notes + reliance_in_words([mark for verdict in verdicts for mark in verdict.marks], is_brief=True)


def is_alike(old: Verdict, new: Verdict) -> bool:
    """In what may be done and in its odds, whatever the working."""
    return all(getattr(old, x) == getattr(new, x) for x in ("legal", "options", "charts", "outcomes"))


def side_by_side(verdicts: Sequence[Verdict], labels: Sequence[str]) -> Iterator[str]:
    """Of two versions' answers to one question."""
    old, new = verdicts
    yield from [f"{new.action}:"] if new.action else ()
    for label, verdict in zip(labels, verdicts, strict=True):
        yield from [f"  Under {label}: {STATUS[verdict.legal]}."] if verdict.action else ()
        yield from (f"    {reason.text}" for reason in verdict.reasons)
    if heading := new.options_heading if new.options else old.options_heading:
        options = dict.fromkeys([*old.options, *new.options])
        rows = [[x.value, *("yes" if x in v.options else "no" for v in verdicts), x.text] for x in options]
        yield from (heading, *(columns([["", *labels, ""], *rows], "  ") if rows else ()))
    if old.explanation == new.explanation:
        yield from ["", *new.explanation] if new.explanation else ()
    else:
        for label, verdict in zip(labels, verdicts, strict=True):
            yield from ["", f"Under {label}:", *verdict.explanation] if verdict.explanation else ()
    for label, verdict in zip(labels, verdicts, strict=True):
        yield from estimate_note(verdict, f" under {label}")
    yield from _charts_side_by_side(verdicts, labels)
    if old.outcomes or new.outcomes:
        heading, certain, shares = outcome_shares(verdicts)
        yield from ("", f"{heading}:", *(f"  In every case: {effect}." for effect in certain))
        yield from () if is_settled(certain, shares) else _compared(verdicts, labels, shares)
    yield from ["", "The two versions give the same answer."] if is_alike(old, new) else ()
    yield from _closing(verdicts)


def matched_charts(verdicts: Sequence[Verdict]) -> Iterator[list[ChartOdds | None]]:
    """Each roll on a chart, as each verdict has it."""
    keyed = [
        {
            (x.table, sum(y.table == x.table for y in verdict.charts[:index])): x
            for index, x in enumerate(verdict.charts)
        }
        for verdict in verdicts
    ]
    for key in dict.fromkeys(key for charts in keyed for key in charts):
        yield [charts.get(key) for charts in keyed]


def _charts_side_by_side(verdicts: Sequence[Verdict], labels: Sequence[str]) -> Iterator[str]:
    for pair in matched_charts(verdicts):
        headings = {chart_heading(x): label for x, label in zip(pair, labels, strict=True) if x}
        yield ""
        yield from (
            f"{text}{f', under {label}' if len(headings) > 1 else ''}:" for text, label in headings.items()
        )
        yield from _compared(
            verdicts, labels, [{y.text: y.probability for y in x.outcomes} if x else {} for x in pair]
        )


def _compared(verdicts: Sequence[Verdict], labels: Sequence[str], shares: Sequence[Shares]) -> list[str]:
    old, new = shares
    rows = []
    for text in dict.fromkeys([*old, *new]):
        pair = [x.get(text, Fraction()) for x in shares]
        cells = [
            " ".join(_figures(share, verdict.samples)[: 2 if verdict.samples else 1])
            if known
            else "-".rjust(6)
            for share, known, verdict in zip(pair, shares, verdicts, strict=True)
        ]
        shift = (
            f"{float(pair[1] - pair[0]) * 100:+.1f}".rjust(6) if old and new and pair[0] != pair[1] else ""
        )
        rows.append([*cells, shift, text])
    if len(rows) > _MOST_LINES:
        rows.sort(key=lambda row: not row[2])
    heading, *lines = columns([[*(label.rjust(6) for label in labels), "points", ""], *rows], "  ")
    return [heading, *_at_most(lines, "line")]


def _share_json(share: Fraction, samples: int | None) -> dict[str, Any]:
    interval = {"interval": list(wilson(round(share * samples), samples))} if samples else {}
    return {"probability": str(share), **interval}


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    samples = verdict.samples
    return {
        "action": verdict.action or None,
        "side": verdict.side,
        "legal": verdict.legal,
        "reasons": [{"rule": x.rule, "text": x.text} for x in verdict.reasons],
        "options": [{"value": x.value, "text": x.text} for x in verdict.options],
        "explanation": verdict.explanation,
        "charts": [
            {
                "table": chart.table,
                "text": chart.text,
                "column": chart.column,
                "reached": str(chart.reached),
                "outcomes": [
                    {
                        "value": x.value,
                        "text": x.text,
                        **_share_json(x.probability, samples and round(samples * chart.reached)),
                    }
                    for x in chart.outcomes
                ],
            }
            for chart in verdict.charts
        ],
        "outcomes": [{"text": x.text, **_share_json(x.probability, samples)} for x in verdict.outcomes],
        "effects": [
            {"text": f"{x}.", **_share_json(share, samples)} for x, share in effect_shares(verdict).items()
        ],
        "assumed": [{"side": x.side, "question": x.question, "text": x.text} for x in verdict.assumed],
        "estimate": verdict.estimate,
        "samples": samples,
        "notes": verdict.notes,
        **reliance_json(verdict.marks),
    }
