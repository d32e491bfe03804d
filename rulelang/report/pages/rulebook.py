"""The living rulebook: puts the parts of a version together as one page."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import Factory, define, evolve, frozen

from rulelang.analysis.chart_use import WithModifiers, chart_uses
from rulelang.analysis.diff import Comparison, compare
from rulelang.analysis.left_out import rules_left_out
from rulelang.analysis.versions import build
from rulelang.citations import Mark, Rule, is_numbered
from rulelang.diagnostics import Span
from rulelang.interpreter import Code
from rulelang.program import types as t
from rulelang.report.edits import Run, edits, paragraphs
from rulelang.report.errata_sheet import errata_sheet
from rulelang.report.layer_notes import LayerNote, layer_notes, renumberings
from rulelang.report.pages.areas import AreaMap, area_map
from rulelang.report.pages.chart_links import charts_read
from rulelang.report.pages.charts import Grid, grid
from rulelang.report.pages.clauses import Limit, ModifierList, beyond, limits, modifier_list
from rulelang.report.pages.errata import Changes, Group, is_for_players
from rulelang.report.pages.hexes import HexMap, hex_map
from rulelang.report.pages.index import Index, Link, depth, in_order, strays
from rulelang.report.pages.marks import distinct, printed_marks
from rulelang.report.pages.mechanics import Line, sources
from rulelang.report.pages.names import Names
from rulelang.report.pages.rosters import changed_cells, rosters
from rulelang.report.pages.sequence import mark_new, sequence
from rulelang.report.pages.templating import fill
from rulelang.report.reference import prose
from rulelang.spelling import printed_number, titled

# Entries for one rule. A new map or order of battle would otherwise fill a hundred sheets.
_MOST_IN_A_VARIANT = 6


@frozen
class ShownChart:
    name: str
    title: str
    anchor: str
    grid: Grid
    is_standin: bool
    is_new: bool
    modifiers: list[ModifierList]


@define
class Section:
    """One rule, or what stands outside any."""

    number: str
    title: str
    anchor: str
    depth: int
    text: list[list[Link]]
    # "new", "changed" or "deleted" against the earlier version, if there is one.
    state: str = ""
    source: str = ""
    marks: list[Mark] = Factory(list)
    charts: list[ShownChart] = Factory(list)
    modifiers: list[ModifierList] = Factory(list)
    limits: list[Limit] = Factory(list)
    lines: list[Line] = Factory(list)
    # The charts that it declares, reads or modifies, and its maps and rosters.
    see: list[Link] = Factory(list)


@frozen
class Option:
    """A variant that is off."""

    note: LayerNote
    anchor: str
    text: list[list[Link]]
    # The titles of the variants that it switches on.
    requires: list[str]
    sections: list[Section]
    # What it does to the other rules.
    changes: list[Group]


@frozen
class ShownMap:
    title: str
    anchor: str
    drawing: AreaMap | HexMap
    is_standin: bool


def rulebook_page(code: Code, since: Code | None = None, with_variants: bool = True) -> str:
    """Raises RulesError if a text or a starting value cannot be worked out."""
    book = code.program.book
    variants = list(_variants(code)) if with_variants else []
    left_out = rules_left_out(x.program for x in (code, since, *dict(variants).values()) if x)
    changes = _for_players(compare(since, code), left_out) if since else None
    renumbered = renumberings(book)
    rules = [rule for rule in rule_order(code, changes, renumbered) if rule.span not in left_out]
    index = Index(rules, renumbered)
    # A rule that needs a variant belongs to that one, and not to another that requires it.
    simplest_first = sorted(variants, key=lambda pair: len(_variants_on(pair[1])))
    own = {
        name: index.extend(x for x in _own_rules(name, variant) if x.span not in left_out)
        for name, variant in simplest_first
    }
    index.add_charts(code.program, [None, *rules])
    for name, variant in variants:
        index.add_charts(variant.program, own[name])

    names = Names(code)
    sections = sections_of(names, rules, index, changes)
    options = [_option(code, name, variant, own[name], index, left_out) for name, variant in variants]
    shown_rosters = [(index.anchor("roster", x.kind), x) for x in rosters(names, changes)]
    maps = list(_maps(names, changes, index, sections))
    for anchor, roster in shown_rosters:
        sections[roster.rule].see.append(Link(f"{roster.title} roster", anchor))
    stages = sequence(code.program, index)
    if changes:
        mark_new(stages, sequence(changes.old.program, index))
    marks = [mark for x in (code, *dict(variants).values()) for mark in printed_marks(Names(x))]
    return fill(
        "rulebook.html",
        book=book,
        index=index,
        preface=sections.pop(None),
        sections=list(sections.values()),
        options=options,
        stages=stages,
        maps=maps,
        rosters=shown_rosters,
        marks=_listed(marks, [*sections.values(), *(x for o in options for x in o.sections)], index),
        layers=[(note, index.linked([Run(note.text)])) for note in layer_notes(code).values()],
        since=since and since.program.book,
        errata=[x for x in errata_sheet(code, since).entries if x.mark] if since else [],
    )


def _for_players(comparison: Comparison, left_out: set[Span]) -> Changes:
    shown = (x for x in comparison.changes if not (x.home and x.home.span in left_out))
    return Changes(comparison, filter(is_for_players, shown))


def rule_order(code: Code, changes: Changes | None, renumbered: dict[str, str]) -> list[Rule]:
    """With the rules that are gone, so that a reader who looks for one is told. A library's come last."""
    book = code.program.book
    borrowed = [rule for rule in book.rules if book.is_in_library(rule.span)]
    rules = [rule for rule in book.rules if rule not in borrowed]
    newcomers = [rule for rule in rules if rule.layer or rule.number in renumbered.values()]
    newcomers += strays([rule for rule in rules if rule not in newcomers])
    settled = [rule for rule in rules if rule not in newcomers]
    return in_order(settled, [*newcomers, *(changes.gone if changes else ())]) + borrowed


def _variants(code: Code) -> Iterator[tuple[str, Code]]:
    """This version with each variant that can be added to it."""
    book = code.program.book
    for name in book.variants_off:
        program = build(evolve(book.version, variants=(*book.version.variants, name)))
        if program.loads and name in _variants_on(variant := Code(program)):
            yield name, variant


def _variants_on(code: Code) -> list[str]:
    return [layer.name for layer in code.program.book.layers if layer.sort == "variant" and layer.on]


def _own_rules(name: str, variant: Code) -> list[Rule]:
    """All but those of the other variants that it requires."""
    others = {f"variant {layer.name}" for layer in variant.program.book.layers if layer.name != name}
    return in_order((rule for rule in variant.program.book.rules if rule.layer not in others), ())


def _option(
    code: Code, name: str, variant: Code, own: list[Rule], index: Index, left_out: set[Span]
) -> Option:
    beside = [other for other in _variants_on(variant) if other != name]
    required = [other for other in beside if other not in _variants_on(code)]
    if required:  # What those do is told under their own names.
        program = build(evolve(code.program.book.version, variants=tuple(beside)))
        code = Code(program) if program.loads else code
    changes = _for_players(compare(code, variant), left_out)
    others = [rule for rule in rule_order(variant, changes, {}) if rule not in own]
    sections = sections_of(Names(variant), own, index, None, with_preface=False)
    note, anchor = changes.notes[f"variant {name}"], index.anchor("variant", name)
    return Option(
        note,
        anchor,
        index.linked([Run(note.text)]),
        [changes.notes[f"variant {other}"].title for other in required],
        [*sections.values()],
        changes.groups(others, index, _MOST_IN_A_VARIANT),
    )


def sections_of(
    names: Names, rules: list[Rule], index: Index, changes: Changes | None, with_preface: bool = True
) -> dict[Rule | None, Section]:
    program, notes = names.program, layer_notes(names.code)
    homes: list[Rule | None] = [None, *rules] if with_preface else [*rules]
    sections = {rule: _section(names.code, rule, index, changes) for rule in homes}
    lines, clauses = sources(program), limits(program)
    for rule, section in sections.items():
        text = "".join(x.text for paragraph in section.text for x in paragraph if x.edit != "del")
        section.lines, section.limits = lines.get(rule, []), list(beyond(text, clauses.get(rule, [])))
        section.source = notes[rule.layer].title if rule and rule.layer in notes and with_preface else ""
    for mark in printed_marks(names):
        if mark.sort != "doubtful" and mark.rule in sections:
            sections[mark.rule].marks.append(mark)
    _add_charts(names, sections, index, changes)
    # A rule without text would say nothing of the modifiers that it adds to another's list.
    silent = {rule: section for rule, section in sections.items() if not (section.text or section.charts)}
    add_clauses_from_afar(names, silent, index, changes)
    return sections


def add_clauses_from_afar(
    names: Names, sections: dict[Rule | None, Section], index: Index, changes: Changes | None
) -> None:
    """Lists under each rule the modifiers that it adds to another rule's list."""
    for node in names.program.book.declarations:
        if not (isinstance(node, WithModifiers) and node.clauses):
            continue
        whole = modifier_list(names, node, "", index, changes)
        for rule in dict.fromkeys(names.program.clause_origins[x.id].rule for x in node.clauses):
            if (section := sections.get(rule)) and rule is not node.origin.rule:
                rows = [row for row in whole.rows if row.rule == index.link(rule)]
                section.modifiers.append(evolve(whole, rows=rows))


def _add_charts(
    names: Names, sections: dict[Rule | None, Section], index: Index, changes: Changes | None
) -> None:
    """And the lists of modifiers: under the charts that they go into, or else under their own rules."""
    program, read = names.program, charts_read(names.program)
    lists = {x.name: x for x in program.book.declarations if isinstance(x, WithModifiers) and x.clauses}
    unplaced = dict(lists)
    for chart, use in chart_uses(program).items():
        axes = {axis.name: names.axis(chart, axis) for axis in chart.axes}
        roles = {x.name: axes.get(role, role) for x, role in use.modifiers.items() if x.name in lists}
        unplaced = {name: node for name, node in unplaced.items() if name not in roles}
        link = Link(names.words.title(chart.name), index.chart(chart))
        home = index.link(chart.origin.rule).text
        cited = link._replace(text=f"{link.text} [{home}]") if home and home != link.text else link
        modifying = {program.clause_origins[x.id].rule for name in roles for x in lists[name].clauses}
        for rule, section in sections.items():
            if link.target and (
                rule is chart.origin.rule or rule in modifying or chart in read.get(rule, ())
            ):
                section.see.append(link if rule is chart.origin.rule else cited)
        if chart.origin.rule in sections:
            shown = ShownChart(
                chart.name,
                link.text,
                link.target,
                grid(use, names, changes),
                chart.origin.is_standin,
                bool(changes and not changes.matching.counterpart(chart)),
                [modifier_list(names, lists[name], role, index, changes) for name, role in roles.items()],
            )
            sections[chart.origin.rule].charts.append(shown)
    for node in unplaced.values():
        if node.origin.rule in sections:
            sections[node.origin.rule].modifiers.append(modifier_list(names, node, "", index, changes))


def _section(code: Code, rule: Rule | None, index: Index, changes: Changes | None) -> Section:
    state = changes.state(rule) if changes else ""
    text = paragraphs(prose(code, rule))
    runs = [Run(text, "ins" if state == "new" else "")]
    if changes and state != "new":
        earlier = changes.earlier.get(rule, rule) if rule else None
        # A constant that has changed in one rule also changes the text of those that quote it.
        if (before := paragraphs(prose(changes.old, earlier))) != text:
            runs, state = edits(before, text), state or "changed"
    if rule is None:
        return Section("", "", "", 0, index.linked(runs), state)
    number = printed_number(rule.number) if is_numbered(rule.number) else ""
    title = rule.title or ("" if number else titled(rule.number))
    return Section(number, title, index.link(rule).target, depth(rule.number), index.linked(runs), state)


def drawing_of(names: Names, kind: t.Kind, changed: set[object]) -> AreaMap | HexMap | None:
    return hex_map(names, kind, changed) if kind.grid else area_map(names, kind, changed)


def _maps(
    names: Names, changes: Changes | None, index: Index, sections: dict[Rule | None, Section]
) -> Iterator[ShownMap]:
    changed = {thing for thing, _ in changed_cells(changes)}
    for kind in names.program.kinds.values():
        if drawing := drawing_of(names, kind, changed):
            anchor = index.anchor("map", kind.name)
            sections[kind.origin.rule].see.append(Link("Map", anchor))
            origins = [origin for store in kind.fields.values() for origin in store.roster_origins.values()]
            is_standin = any(origin.is_standin for origin in origins)
            yield ShownMap(names.words.title(kind.name), anchor, drawing, is_standin)


def _listed(marks: list[Mark], sections: list[Section], index: Index) -> dict[str, list[tuple[Link, Mark]]]:
    """By sort, in the page's order."""
    places = {section.anchor: place for place, section in enumerate(sections)}
    found = [(index.link(mark.rule), mark) for mark in distinct(marks)]
    found.sort(key=lambda pair: places.get(pair[0].target, -1))
    return {sort: [x for x in found if x[1].sort == sort] for sort in ("standin", "ruling", "doubtful")}
