"""Which examples of the old version the new one breaks."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

from msgspec.structs import replace

from rulelang.analysis.diff.changes import Change
from rulelang.analysis.diff.compare import Comparison
from rulelang.analysis.reach import leading_to, reachable
from rulelang.check.queries import check_other_example, reanalyse
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code
from rulelang.interpreter.script import run_example
from rulelang.program.declarations import Routine
from rulelang.syntax import nodes as n

_CALLED = ("const", "def", "modifiers", "permission", "table", "procedure", "phase", "action")


def broken_examples(comparison: Comparison) -> Iterator[tuple[Routine, RulesError]]:
    """Each that passes under the old rules and not under the new, even if the new has rewritten it."""
    matching, changes = comparison.matching, comparison.changes
    old, program = matching.old, matching.new.program
    edited = {part for change in changes if change.kind != "renamed" for part in change.parts}
    names = {change.old: change.new for change in changes if change.kind == "renamed" and change.parts}
    exposed = _exposed(comparison)
    trials: list[tuple[Routine, Routine | RulesError]] = []
    for node, example in old.program.declared:
        if not isinstance(node, n.Example) or not isinstance(example, Routine) or example not in exposed:
            continue
        try:
            is_kept = old.by_entity[id(example)] not in edited
            trials.append(
                (
                    example,
                    matching.counterpart(example)
                    if is_kept
                    else check_other_example(program, _renamed(node, names)),
                )
            )
        except RulesError as failure:
            trials.append((example, failure))
    code = matching.new.code
    if any(isinstance(trial, Routine) and trial not in program.examples for _, trial in trials):
        reanalyse(program)
        code = Code(program)
    for example, trial in trials:
        problem = run_example(code, trial) if isinstance(trial, Routine) else trial
        if problem and not run_example(old.code, example):
            yield example, problem


def causes_of(comparison: Comparison, example: Routine) -> list[Change]:
    """The changes that an example of the old version can run into. All of them, if it names none."""
    matching, reached = comparison.matching, set(reachable([example]))
    changes = [change for change in comparison.changes if change.affects_play and change.parts]

    def is_met(change: Change) -> bool:
        parts = (x for part in change.parts for x in (part, part.top))
        entities = (x.entity for part in parts for x in (part, matching.partner.get(part)) if x)
        return any(isinstance(x, Hashable) and x in reached for x in entities)

    return list(filter(is_met, changes)) or changes


def is_dropped(comparison: Comparison, example: Routine) -> bool:
    """Whether the new version does without it. An amendment that brings a like one has still removed it."""
    successor = comparison.matching.counterpart(example)
    return not successor or successor.origin.layer not in (None, example.origin.layer)


def _exposed(comparison: Comparison) -> list[Routine]:
    """The old version's examples that could run into a change. Compiling the rest would be wasted."""
    old = comparison.matching.old
    program = old.program
    parts = [part.top for change in comparison.changes for part in change.parts]
    parts = [part for part in parts if part.sort != "example"]
    both = [*parts, *filter(None, map(comparison.matching.partner.get, parts))]
    own = [part for part in both if old.by_entity.get(id(part.entity)) is part]
    # Data and whatever runs by itself can reach any example. A new def or procedure reaches none.
    if any(part.sort not in _CALLED for part in parts):
        return program.examples
    targets = [
        target for part in own for target in (part.entity, getattr(part.entity, "routine", None)) if target
    ]
    users = leading_to(program, targets)
    always = {*program.invariants, *program.stores, *(f for f in program.functions if f.sort == "hide")}
    always |= {part for watch in program.watches for part in (watch.holding, watch.guard)}
    return program.examples if users & always else [x for x in program.examples if x in users]


def _renamed(node: Any, names: dict[str | None, str | None]) -> Any:
    if type(node) is tuple:
        return tuple(_renamed(item, names) for item in node)
    if not isinstance(node, n.Node):
        return node
    parts = {name: _renamed(getattr(node, name), names) for name in node.__struct_fields__}
    parts |= {key: names.get(parts[key], parts[key]) for key in ("name", "kind") if key in parts}
    return replace(node, **parts)
