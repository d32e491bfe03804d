"""Changes, odds and broken examples, as text and JSON."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from rulelang.analysis.diff import Change, Comparison
from rulelang.analysis.diff.changes import TACTICS, UNPLACED
from rulelang.analysis.diff.examples import causes_of
from rulelang.analysis.odds import Distribution
from rulelang.citations import natural
from rulelang.diagnostics import RulesError, plural
from rulelang.program.declarations import Routine
from rulelang.report import diagnostics
from rulelang.report.odds import percent
from rulelang.report.text import columns, in_margin, margin_for, rules_listed

Broken = list[tuple[Routine, RulesError]]
Shares = dict[str, tuple[Fraction, Fraction]]
# Texts longer than this go on lines of their own, and are cut at the second length.
_SHORT, _LONGEST = 16, 300
_WIDEST_PATH = 32
_MOST_REACHED = 8


def excerpt(text: str, others: str | None = None) -> str:
    """Shortened round the first place where it differs from the other text."""
    if len(text) <= _LONGEST:
        return text
    same = next(
        (i for i, (a, b) in enumerate(zip(text, others or "", strict=False)) if a != b),
        min(len(text), len(others or "")),
    )
    start = max(0, min(same - _LONGEST // 3, len(text) - _LONGEST))
    end = start + _LONGEST
    return ("..." if start else "") + text[start:end] + ("..." if end < len(text) else "")


def _summary(change: Change) -> tuple[str, list[str]]:
    """What goes on the change's own line, and the lines beneath."""
    old, new = change.old, change.new
    if change.path.endswith(UNPLACED) and not change.parts:
        note = "Amendments hide this edit in every version that diff has tried."
        return "changed", [note, *_was_and_now(old, new)]
    if change.path.endswith(UNPLACED):
        return "changed", ["It does not work as it did, but diff cannot say where.", *_was_and_now(old, new)]
    if change.path.endswith(TACTICS):
        return "no effect on play", ["Other tactics now score its decisions, so bots may choose otherwise."]
    if change.kind == "moved" and change.path.endswith(".roster"):
        return "sorted afresh", _was_and_now(old, new)
    if (
        old
        and new
        and (change.kind != "changed" or (change.affects_play and max(len(old), len(new)) <= _SHORT))
    ):
        return f"{'' if change.kind == 'changed' else change.kind + ': '}{old} -> {new}", []
    if change.kind != "changed":
        return change.kind, [excerpt(new or old or "")]
    details = _was_and_now(old, new)
    if change.affects_play:
        return "changed", details
    is_words = not change.parts or (change.parts[-1].can_affect_play and change.parts[-1].sort != "table")
    return "words only" if is_words else "no effect on play", details


def _was_and_now(old: str | None, new: str | None) -> list[str]:
    texts = ("was", old, new), ("now", new, old)
    return [f"{word} {excerpt(text, other)}" for word, text, other in texts if text]


def described(change: Change) -> tuple[str, list[str]]:
    """As `_summary`, with the odds."""
    summary, details = _summary(change)
    if change.odds and change.odds.shifts:
        shifts = (f"{value} {percent(a)} -> {percent(b)}" for value, (a, b) in change.odds.shifts.items())
        details.append(f"{change.odds.label}:  {'   '.join(shifts)}")
    return summary, details


def changes_text(changes: list[Change]) -> Iterator[str]:
    summaries = [described(change) for change in changes]
    margin = max(4, margin_for(change.rule for change in changes))
    path_room = min(_WIDEST_PATH, max((len(change.path) for change in changes), default=0))
    room = max((len(summary) for summary, _ in summaries if len(summary) <= 2 * _SHORT), default=0)
    for change, (summary, details) in zip(changes, summaries, strict=True):
        left, cited = in_margin(change.rule, margin)
        layers = ", ".join(
            cited + change.layers + ([f"amends rule {change.amends_rule}"] if change.amends_rule else [])
        )
        yield f"{left} {change.path:<{path_room}}  {summary:<{room}}  {layers}".rstrip()
        if change.reaches:
            names = [part.name for part in change.reaches]
            more = f" and {len(names) - _MOST_REACHED} more" if names[_MOST_REACHED:] else ""
            rules = rules_reached([change])
            where = f"  ({rules_listed(rules)})" if rules else ""
            details.append(f"reaches: {', '.join(names[:_MOST_REACHED])}{more}{where}")
        yield from (" " * (margin + 3) + line for line in details)


def rules_reached(changes: list[Change]) -> list[str]:
    return sorted({part.origin.number for change in changes for part in change.reaches} - {""}, key=natural)


def count_text(changes: list[Change]) -> str:
    if not changes:
        return "No changes."
    affecting = sum(change.affects_play for change in changes)
    return f"{plural(len(changes), 'change')}, of which {affecting or 'none'} may affect play."


def _shares_json(shares: Shares) -> list[dict[str, str]]:
    return [{"value": value, "old": str(old), "new": str(new)} for value, (old, new) in shares.items()]


def change_json(change: Change) -> dict[str, Any]:
    return {
        "kind": change.kind,
        "path": change.path,
        "rule": change.rule or None,
        "amends_rule": change.amends_rule or None,
        "old": change.old,
        "new": change.new,
        "affects_play": change.affects_play,
        "only_in": change.only_in,
        "layers": change.layers,
        "reaches": [part.name for part in change.reaches],
        "reaches_rules": rules_reached([change]),
        "odds": change.odds and {"column": change.odds.label, "results": _shares_json(change.odds.shifts)},
    }


def side_by_side(old: Distribution, new: Distribution) -> Shares:
    values = list(old.outcomes)
    for before, value in zip((None, *new.outcomes), new.outcomes, strict=False):
        if value not in values:
            values.insert(values.index(before) + 1 if before else 0, value)
    return {
        value: (old.outcomes.get(value, Fraction()), new.outcomes.get(value, Fraction())) for value in values
    }


def odds_json(old: Distribution, new: Distribution) -> list[dict[str, str]]:
    return _shares_json(side_by_side(old, new))


def odds_text(question: str, old: Distribution, new: Distribution) -> Iterator[str]:
    rows = [
        [
            value,
            percent(a).rjust(6),
            percent(b).rjust(6),
            f"{float(100 * (b - a)):+.1f}".rjust(6) if a != b else "",
        ]
        for value, (a, b) in side_by_side(old, new).items()
    ]
    if old.mean is not None and new.mean is not None:
        rows.append(["mean", *(f"{float(mean):6.3g}" for mean in (old.mean, new.mean)), ""])
    yield f"Odds of {question}:"
    yield from columns([["", "   old", "   new", "points"], *rows], "  ")


def broken_text(comparison: Comparison, broken: Broken, in_full: bool = False) -> Iterator[str]:
    """Those that run into the same rules' changes are one entry, which quotes the first."""
    groups: dict[object, Broken] = {}
    for example, failure in broken:
        causes = sorted({change.rule for change in causes_of(comparison, example)} - {""}, key=natural)
        groups.setdefault(example if in_full else tuple(causes), []).append((example, failure))
    yield f"The new version breaks {plural(len(broken), 'example')} of the old:"
    for numbers, ((example, failure), *others) in groups.items():
        rule = f" (rule {example.origin.number})" if example.origin.rule else ""
        yield from (f'  "{example.name}"{rule}', f"    {failure.diagnostics[0].message}")
        if others:
            cause = f" to {rules_listed(numbers, 6)}" if isinstance(numbers, tuple) and numbers else ""
            homes = sorted({other.origin.number for other, _ in others} - {""}, key=natural)
            where = f", in {rules_listed(homes, 6)}" if homes else ""
            yield f"    The same change{cause} breaks {len(others)} more{where}. --all lists them."
    yield 'If that is meant, an erratum can drop one with `remove example "TITLE"`.'


def broken_json(broken: Broken) -> list[dict[str, Any]]:
    return [
        {
            "title": example.name,
            "rule": example.origin.number or None,
            **diagnostics.as_json(failure.diagnostics[0]),
        }
        for example, failure in broken
    ]
