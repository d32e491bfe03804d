"""What tells the search that it is getting warm.

The search prefers the actions and options that are close to a change. Probes in close code report
each new way that a condition turns out, as a coverage-guided fuzzer's do.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from fractions import Fraction
from typing import Any

from rulelang.analysis.diff import Change
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.parts import Part
from rulelang.analysis.witness.closeness import code_of
from rulelang.interpreter import Code
from rulelang.interpreter.python.namespace import Probe
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.program.declarations import Action
from rulelang.program.operations import Op
from rulelang.values import Member, Thing, Value

# How many of the closest parts are probed.
_PROBED = 30
# The weight of news from the changed code itself. That from the closest other code is 1.
_CHANGED = 2.5


class Steering:
    def __init__(self, matching: Matching, changes: list[Change], closeness: dict[Part, float]) -> None:
        self.matching = matching
        # The weight of each thing that the probes have seen for the first time, since the search last looked.
        self.news: list[float] = []
        # How often the changed code has run.
        self.runs = 0
        # The latest value of each number that changed code compares.
        self.numbers: dict[ir.Node, int] = {}
        self.subjects = {
            matching.translate_back(x)
            for change in changes
            for x in change.subjects
            if isinstance(x, Thing | Member)
        }
        self.closeness = closeness
        self._highest = {"action": 0.0, "": 0.0}
        for part, weight in self.closeness.items():
            if isinstance(part.entity, Action | Member | Thing):
                sort = "action" if part.sort == "action" else ""
                self._highest[sort] = max(self._highest[sort], weight)
        # What each probe has seen.
        self._seen: list[set[Any]] = []
        probes = self._probes(changes)
        self.codes = Code(matching.old.program, probes), Code(matching.new.program, probes)

    def forget(self) -> None:
        """For another search, to which everything is news again."""
        self.news.clear()
        for seen in self._seen:
            seen.clear()

    def appeal(self, option: Value) -> float:
        """How much an option of the old version has to do with the changes, from 0 to 1."""
        if isinstance(option, Action | Member | Thing) and (
            part := self.matching.old.by_entity.get(id(option))
        ):
            return self.closeness.get(part, 0.0) / (
                self._highest["action" if part.sort == "action" else ""] or 1
            )
        return 0.0

    def _probes(self, changes: list[Change]) -> dict[ir.Node, Probe]:
        weights: dict[ir.Node, float] = {}
        old = self.matching.old
        ranked = sorted(self.closeness, key=lambda part: -self.closeness[part])
        coded = [(part, code) for part in ranked[: 4 * _PROBED] if (code := code_of(old, part))][:_PROBED]
        for part, code in coded:
            for test in _tests(code):
                weights[test] = math.sqrt(self.closeness[part] / self.closeness[coded[0][0]])
        charts = {
            part.entity for change in changes for part in change.parts if isinstance(part.entity, Chart)
        }
        for node in ir.walk(
            node for part in old.parts if part.can_affect_play and charts for node in code_of(old, part)
        ):
            if (
                isinstance(node, ir.Apply)
                and node.op is Op.LOOK_UP
                and getattr(node.args[0], "value", None) in charts
            ):
                weights |= dict.fromkeys(node.args[1:3], _CHANGED)
        for node in ir.walk(node for change in changes for node in change.code):
            if isinstance(node, ir.Expr) and not isinstance(node, ir.Const):
                weights[node] = _CHANGED
        probes = {node: self._probe(weight) for node, weight in weights.items()}
        for node, weight in weights.items():
            if isinstance(node, ir.Compare) and all(isinstance(x.type, t.Whole) for x in node.operands):
                probes |= self._gauges(node.operands[0], node.operands[1], weight)
        return probes

    def _probe(self, weight: float) -> Probe:
        known: set[Hashable] = set()
        self._seen.append(known)

        def probe(value: Value) -> Value:
            self.runs += weight == _CHANGED
            sort = value if value is None or isinstance(value, bool | Member) else _sort_of(value)
            if sort not in known:
                known.add(sort)
                self.news.append(weight)
            return value

        return probe

    def _gauges(self, left: ir.Expr, right: ir.Expr, weight: float) -> dict[ir.Node, Probe]:
        """For the two sides of a comparison. The nearer they come to equal, the bigger the news."""
        known: set[int] = set()
        self._seen.append(known)
        last = 0

        def first(value: int) -> int:
            nonlocal last
            last = value
            return value

        def second(value: int) -> int:
            gap = last - value
            if weight == _CHANGED:
                self.numbers[right] = value
            if abs(gap) < 12 and gap not in known:
                known.add(gap)
                self.news.append(weight * 2 / math.sqrt(1 + abs(gap)))
            return value

        return {left: first, right: second}


def _sort_of(value: Value) -> Hashable:
    """Coarse enough that new sorts soon run out."""
    if isinstance(value, int | Fraction):
        whole = int(value)
        return str(whole if abs(whole) <= 12 else (whole.bit_length(), whole > 0))
    return ("list", min(len(value), 3)) if type(value) is tuple else ""


def _tests(code: list[ir.Node]) -> Iterator[ir.Node]:
    yield from (node for node in code if isinstance(node, ir.Expr) and not isinstance(node, ir.Const))
    for node in ir.walk(code):
        match node:
            case ir.Branch(condition=test) | ir.Conditional(condition=test):
                yield test
            case ir.Logic(operands=operands):
                yield from operands
            case ir.Comprehension(parts=parts):
                yield from (part for part in parts if isinstance(part, ir.Expr))
            case ir.Set(value=value) | ir.Write(value=value) if not isinstance(value, ir.Const):
                yield value
