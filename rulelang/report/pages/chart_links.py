"""What leads to a chart: its names in a rule's text, and the rules that read it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from rulelang.citations import Rule
from rulelang.program import Program, ir
from rulelang.program.charts import Chart
from rulelang.program.declarations import Function, Routine
from rulelang.spelling import spaced

_SORTS = "table|chart|figure|track"
_LABEL = re.compile(rf"\b(?:{_SORTS}) (?:\d+(?:\.\d+)*[a-z]?|(?-i:[A-Z]|[IVX]+))\b", re.IGNORECASE)
_HAS_SORT = re.compile(rf"\w (?:{_SORTS})$", re.IGNORECASE)


def phrases(program: Program, chart: Chart) -> Iterator[str]:
    """What a text may call it. A name such as "weather" also means other things, so it needs "table"."""
    name, rule = program.words.name(chart.name), chart.origin.rule
    if program.words[chart.name].name and (" " in name or name.isupper()):
        yield name
    titles = [name, program.words.plain(chart.name)]
    if rule and sum(other.origin.rule is rule for other in program.charts.values()) == 1:
        titles += [x for x in (rule.title, spaced(rule.number)) if _HAS_SORT.search(x) or _LABEL.match(x)]
    for title in titles:
        yield from _LABEL.findall(title)
        if rest := re.sub("^the ", "", _LABEL.sub("", title).strip(" :,.()-–—"), flags=re.IGNORECASE):
            yield from [rest] if _HAS_SORT.search(rest) else (f"{rest} table", f"{rest} chart")


def charts_read(program: Program) -> dict[Rule | None, set[Chart]]:
    """A statement or clause that one rule puts into another's declaration counts for its own."""
    homes: dict[ir.Node, Rule | None] = {}
    owners: list[Function | Routine] = [*program.functions, *program.routines]
    for owner in (x for x in owners if x.sort not in ("example", "invariant", "tactic")):
        nodes = list(ir.walk(owner.body))
        homes |= dict.fromkeys(nodes, owner.origin.rule)
        for cited in (x for x in nodes if isinstance(x, ir.Cited) and x.origin.rule):
            homes |= dict.fromkeys(ir.walk(cited.body), cited.origin.rule)
    for clause, origin in program.clause_origins.items():
        homes |= {x: origin.rule for x in ir.walk(program.forms.get(clause, ())) if x in homes}
    found = defaultdict[Rule | None, set[Chart]](set)
    for node, rule in homes.items():
        if isinstance(node, ir.Const) and isinstance(node.value, Chart):
            found[rule].add(node.value)
    return found
