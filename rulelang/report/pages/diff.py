"""A diff as a page: each changed chart before and after, with plots of its odds, then every change."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from attrs import frozen

from rulelang.analysis.chart_use import ChartUse, chart_uses
from rulelang.analysis.diff import Comparison
from rulelang.analysis.diff.tables import TableDiff
from rulelang.analysis.odds import Distribution
from rulelang.program.charts import Chart
from rulelang.report.diff import Shares, side_by_side
from rulelang.report.diff_by_rule import summary_text
from rulelang.report.diff_in_words import by_rule
from rulelang.report.layer_notes import renumberings
from rulelang.report.pages.charts import Grid, grid, modifiers_in_range, other_axis, result_text, shares
from rulelang.report.pages.errata import Changes
from rulelang.report.pages.index import Index
from rulelang.report.pages.rulebook import rule_order
from rulelang.report.pages.templating import fill
from rulelang.report.pages.words import printed_key
from rulelang.spelling import spaced, titled
from rulelang.values import Value, signed


@frozen
class Plot:
    title: str
    shares: Shares


@frozen
class ChartPair:
    title: str
    rule: str
    # None in a version that lacks it.
    grids: list[Grid | None]
    plots: list[Plot]


def diff_page(
    comparison: Comparison,
    question: str | None = None,
    odds: Sequence[Distribution] = (),
    findings: Iterable[tuple[str, Iterable[str]]] = (),
) -> str:
    """`odds` answers `question` under both versions. `findings` are more parts, as a title and lines."""
    changes = Changes(comparison)
    book = changes.new.program.book
    findings = [("Errata and variants", by_rule(comparison, comparison.elsewhere, in_full=True)), *findings]
    return fill(
        "diff.html",
        old=changes.old.program.book,
        book=book,
        summary=" ".join(summary_text(comparison)),
        charts=sorted(_pairs(changes), key=lambda pair: None in pair.grids),
        asked=Plot(question, side_by_side(*odds)) if question else None,
        errata=changes.groups(rule_order(changes.new, changes, renumberings(book)), Index()),
        findings=[(title, text) for title, lines in findings if (text := "\n".join(lines))],
    )


def _pairs(changes: Changes) -> Iterator[ChartPair]:
    matching = changes.matching
    uses = chart_uses(changes.old.program) | chart_uses(changes.new.program)
    seen = set()
    for change in changes.all:
        part = change.parts[-1] if change.parts else None
        if (
            not part
            or not isinstance(part.entity, Chart)
            or part in seen
            or not (change.affects_play or change.cells)
        ):
            continue
        seen.add(part)
        partner = matching.partner.get(part)
        both = (part, partner) if part in matching.old.parts else (partner, part)
        old, new = (uses.get(x.entity) if x and isinstance(x.entity, Chart) else None for x in both)
        plots = list(_plots(TableDiff(matching, partner, part), old, new)) if partner and old and new else []
        grids = [grid(use, changes) if use else None for use in (old, new)]
        yield ChartPair(titled(part.name), part.origin.number, grids, plots)


def _plots(diff: TableDiff, old: ChartUse, new: ChartUse) -> Iterator[Plot]:
    """One for each column whose odds differ, at the least modifier that shows it."""
    before, after = other_axis(old), other_axis(new)
    sorts = [[axis.sort for axis in use.chart.axes] for use in (old, new)]
    if not old.throw or not new.throw or old.axis != new.axis or sorts[0] != sorts[1]:
        return
    lines: list[tuple[str, tuple[Value, Value]]] = [("", (None, None))]
    if before and after:
        lines = []
        for (olds, news), values in diff.pieces_of(before, after).items():
            keys = [axis.keys[x].text for axis, found in ((after, news), (before, olds)) for x in found]
            now, *was = dict.fromkeys(map(printed_key, keys))
            lines.append((f"{titled(after.name)} {now}" + "".join(f" (was {x})" for x in was), values))
    for label, (a, b) in lines:
        for modifier in sorted(
            {*modifiers_in_range(old), *modifiers_in_range(new)}, key=lambda m: (abs(m), m)
        ):
            was_shares = {diff.matching.translate(x): share for x, share in shares(old, a, modifier).items()}
            if was_shares != (now_shares := shares(new, b, modifier)):
                roll = f"{new.throw} {signed(modifier)}" if modifier else f"{new.throw}, unmodified"
                both = (Distribution(_printed(found), None, []) for found in (was_shares, now_shares))
                yield Plot(", ".join(filter(None, (label, spaced(roll)))), side_by_side(*both))
                break


def _printed(found: dict[Value, Fraction]) -> dict[str, Fraction]:
    printed: dict[str, Fraction] = {}
    for value, share in found.items():
        printed[result_text(value)] = printed.get(result_text(value), Fraction()) + share
    return printed
