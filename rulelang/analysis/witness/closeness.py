"""How much each part of a book has to do with getting a change to show.

For a change to show, its code must run, which is up to whatever calls it; and its conditions must
hold, which is up to whatever writes the state that they read. Weight starts at the changes and flows
back along those two kinds of link, as in a personalised PageRank. A variable with one writer passes
all its weight to that, and one that everything writes passes little to each.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from rulelang.analysis.diff import Change
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.parts import Outline, Part
from rulelang.analysis.reach import named_in, within_reach
from rulelang.program import ir
from rulelang.program.declarations import Routine

_ROUNDS = 9
# Of the weight of code that must run: what goes to its callers, and what to the values that it uses.
_TO_CALLERS, _TO_VALUES = 0.85, 0.6
_VALUES = ("const", "def", "modifiers", "permission", "table", "member", "thing")
_HINTS = ("action", "procedure", "var", "field", "member")
_MOST_EXAMPLES = 3
Links = dict[Part, dict[Part, None]]


def code_of(outline: Outline, part: Part) -> list[ir.Node]:
    nodes: list[ir.Node] = []
    for inner in part.with_descendants():
        if inner.can_affect_play:
            nodes += outline.forms(inner)
    return nodes


class _Graph:
    """Over the old version, and whatever only the new one has."""

    def __init__(self, matching: Matching) -> None:
        self.matching = matching
        self.callers: Links = defaultdict(dict)
        self.values: Links = defaultdict(dict)
        self.writers: Links = defaultdict(dict)
        # What only examples use.
        self.idle: set[Part] = set()
        if game := matching.old.program.game:
            used = set(within_reach(matching.old.program, game))
            self.idle = {x for x in matching.old.parts if x.sort == "procedure" and x.entity not in used}
        for outline, parts in (
            (matching.old, matching.old.parts),
            (matching.new, matching.strays(matching.new)),
        ):
            for part in (part for part in parts if part.can_affect_play and part.sort != "thing"):
                if part not in self.idle:
                    self._link(outline, part)

    def node(self, part: Part) -> Part:
        part = part.top if part.is_clause else part
        is_old = self.matching.old.by_entity.get(id(part.entity)) is part
        return part if is_old else self.matching.partner.get(part, part)

    def nodes(self, entities: Iterable[object]) -> list[Part]:
        old, new = self.matching.old.by_entity, self.matching.new.by_entity
        parts = (old.get(id(entity)) or new.get(id(entity)) for entity in entities)
        return list(
            dict.fromkeys(self.node(part) for part in parts if part and part.sort not in ("side", "kind"))
        )

    def _link(self, outline: Outline, part: Part) -> None:
        user, code = self.node(part), code_of(outline, part)
        nodes = list(ir.walk(code))
        for store in self.nodes(node.store for node in nodes if isinstance(node, ir.Write)):
            self.writers[store][user] = None
        run = self.nodes(node.routine for node in nodes if isinstance(node, ir.Invoke))
        read = self.nodes(node.store for node in nodes if isinstance(node, ir.Read))
        for used in self.nodes(named_in(code)):
            if part.sort == "trigger" and _fires_on(part, used):
                self.callers[user][used] = None
            elif used is not user and (used in run or used in read or used.sort in _VALUES):
                self.callers[used][user] = None
                self.values[user] |= {} if used in run else {used: None}
                if used.sort == "member" and part.sort in ("procedure", "action", "trigger"):
                    self.writers[used][user] = None


def _fires_on(trigger: Part, subject: Part) -> bool:
    routine = getattr(subject.entity, "routine", subject.entity)
    guards = routine.before + routine.after if isinstance(routine, Routine) else []
    return any(guard.name == trigger.name for guard in guards)


def closeness(matching: Matching, changes: list[Change], broken: Sequence[Routine]) -> dict[Part, float]:
    graph = _Graph(matching)
    # By part, and whether it must run or only have the right value.
    moving: dict[tuple[Part, bool], float] = defaultdict(float)
    for change in changes:
        moving[graph.node(change.parts[0]), True] += 1
        for part in (named := graph.nodes([*named_in(change.code), *change.subjects])):
            moving[part, False] += 1 / len(named)
    # An example that the change breaks sets up what the change needs, and does what shows it.
    examples = sorted(broken, key=lambda example: len(example.body))[:_MOST_EXAMPLES]
    for example in examples:
        hints = [x for x in graph.nodes(named_in(example.body)) if x.sort in _HINTS and x not in graph.idle]
        for part in hints:
            share = 1 / len(examples) / len(hints)
            moving[part, part.sort in ("action", "procedure")] += share * len(changes)
    total: dict[Part, float] = defaultdict(float)
    for _ in range(_ROUNDS):
        moved: dict[tuple[Part, bool], float] = defaultdict(float)
        for (part, must_run), weight in moving.items():
            if part.sort == "phase":  # It will run whatever anyone does.
                weight /= 4
            # What is only a means to a value is less worth watching than what must run.
            total[part] += weight if must_run or not part.body else weight / 3
            onward = [(graph.values[part], False, _TO_VALUES if must_run else _TO_CALLERS)]
            onward.append((graph.callers[part] if must_run else graph.writers[part], True, _TO_CALLERS))
            for parts, runs, share in onward:
                for other in parts:
                    moved[other, runs] += weight * share / len(parts)
        moving = moved
    return total
