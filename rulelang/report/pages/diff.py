"""A diff as a page: each changed chart before and after, with plots of its odds, then every change."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from attrs import frozen

from rulelang.analysis.chart_use import chart_uses
from rulelang.analysis.diff import Comparison
from rulelang.analysis.diff.tables import TableDiff
from rulelang.analysis.odds import Distribution
from rulelang.program.charts import Chart
from rulelang.report.diff import side_by_side
from rulelang.report.diff_by_rule import summary_text
from rulelang.report.diff_in_words import by_rule
from rulelang.report.layer_notes import renumberings
from rulelang.report.pages.charts import Grid, grid
from rulelang.report.pages.errata import Changes, Group
from rulelang.report.pages.index import Index
from rulelang.report.pages.names import Names
from rulelang.report.pages.plots import ChartPlots, Plot, Target, changed_targets
from rulelang.report.pages.rulebook import rule_order
from rulelang.report.pages.templating import fill


@frozen
class ChartPair:
    title: str
    rule: str
    # None in a version that lacks it.
    grids: list[Grid | None]
    plots: list[Plot]


@frozen
class ShownChanges:
    summary: str
    charts: list[ChartPair]
    targets: list[Target]
    groups: list[Group]
    # Lines about the errata and variants that are off.
    elsewhere: list[str]


def diff_page(
    comparison: Comparison,
    question: str | None = None,
    odds: Sequence[Distribution] = (),
    findings: Iterable[tuple[str, Iterable[str]]] = (),
) -> str:
    """`odds` answers `question` under both versions. `findings` are more parts, as a title and lines."""
    shown = shown_changes(comparison)
    findings = [("Errata and variants", shown.elsewhere), *findings]
    return fill(
        "diff.html",
        old=comparison.matching.old.program.book,
        book=comparison.matching.new.program.book,
        shown=shown,
        asked=Plot(question, side_by_side(*odds)) if question else None,
        findings=[(title, text) for title, lines in findings if (text := "\n".join(lines))],
    )


def shown_changes(comparison: Comparison) -> ShownChanges:
    changes = Changes(comparison)
    order = rule_order(changes.new, changes, renumberings(changes.new.program.book))
    return ShownChanges(
        " ".join(summary_text(comparison)),
        sorted(_pairs(changes), key=lambda pair: None in pair.grids),
        list(changed_targets(changes.matching)),
        changes.groups(order, Index()),
        list(by_rule(comparison, comparison.elsewhere, in_full=True)),
    )


def _pairs(changes: Changes) -> Iterator[ChartPair]:
    matching = changes.matching
    uses = chart_uses(changes.old.program) | chart_uses(changes.new.program)
    names, seen = (Names(changes.old), Names(changes.new)), set()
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
        plots = (
            list(ChartPlots(TableDiff(matching, partner, part), old, new)) if partner and old and new else []
        )
        grids = [grid(use, x, changes) if use else None for use, x in zip((old, new), names, strict=True)]
        title = (names[1] if new else names[0]).words.title((both[1] or part).name)
        yield ChartPair(title, part.origin.number, grids, plots)
