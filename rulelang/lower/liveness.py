"""Works out which locals each block needs.

A frame keeps only the locals that will be read again. That keeps frames small, and lets exact odds
merge two stops that differ only in a spent local.
"""

from __future__ import annotations

from collections.abc import Iterable

from rulelang.lower import blocks as b
from rulelang.program import ir

Locals = set[ir.Local]


class _Uses:
    """The locals that a block reads before setting, and what it has set at each exit."""

    def __init__(self, block: b.Block) -> None:
        # In the order that they come, so that a frame's layout does not depend on hashes.
        self.reads: dict[ir.Local, None] = {}
        self.exits: list[tuple[b.Block, Locals]] = []
        self.conditions: Locals = set()
        self.scan(block.body, set())

    def scan(self, body: b.Statements, defined: Locals) -> Locals | None:
        """Returns what is set at the end of the statements, or None if they never get there. It takes out
        any that cannot be reached."""
        for count, node in enumerate(body, 1):
            if (after := self.statement(node, defined)) is None:
                del body[count:]
                return None
            defined = after
        return defined

    def statement(self, node: ir.Statement, defined: Locals) -> Locals | None:
        match node:
            case ir.Set():
                self.read([node.value], defined)
                defined.add(node.local)
            case b.Test():
                self.read([node.condition], defined)
                if node.name:
                    self.conditions.add(node.name)
                    defined.add(node.name)
                ends = [self.scan(way, set(defined)) for way in (node.then, node.otherwise)]
                if ends == [None, None]:
                    return None
                defined = set.intersection(*(end for end in ends if end is not None))
            case b.Loop():
                self.read([node.items], defined)
                self.scan(node.body, defined | {node.local})
            case b.Forever():
                self.scan(node.body, set(defined))
            case b.Change():
                self.read([node.write], defined)
                self.need(node.under, defined)
            case b.NextItem():
                self.need((node.items, node.index), defined)
                self.leave(node.if_finished.target, defined)
                self.leave(node.if_deleted.target, defined)
                defined.add(node.local)
            case b.Resume(local=ir.Local() as local):
                defined.add(local)
            case b.Jump():
                self.leave(node.target, defined)
                return None
            case b.Call():
                self.read(node.args, defined)
                self.need(node.under, defined)
                if node.onward:
                    self.leave(node.onward, defined)
                return None
            case ir.Return() | ir.End() | ir.Break() | ir.Continue():
                self.read([node], defined)
                return None
            case ir.Do() | ir.Trace():
                self.read([node], defined)
        return defined

    def read(self, nodes: Iterable[ir.Node], defined: Locals) -> None:
        self.need(ir.free_locals(nodes), defined)

    def need(self, locals: Iterable[ir.Local], defined: Locals) -> None:
        self.reads |= {local: None for local in locals if local not in defined}

    def leave(self, target: b.Block, defined: Locals) -> None:
        self.exits.append((target, set(defined)))


def fill_in_locals(first: b.Block) -> list[b.Block]:
    """For every block but the first, whose locals are the parameters. Returns those that can be reached."""
    uses, pending = {}, [first]
    while pending:
        if (block := pending.pop()) not in uses:
            uses[block] = _Uses(block)
            pending += [target for target, _ in uses[block].exits]
    live = {block: dict(use.reads) for block, use in uses.items()}
    is_growing = True
    while is_growing:
        is_growing = False
        for block, use in reversed(uses.items()):
            for target, defined in use.exits:
                if more := [x for x in live[target] if x not in defined and x not in live[block]]:
                    live[block] |= dict.fromkeys(more)
                    is_growing = True
    conditions = {name for use in uses.values() for name in use.conditions}
    for block in list(uses)[1:]:
        block.locals = tuple(local for local in live[block] if local not in conditions)
        block.conditions = tuple(local for local in live[block] if local in conditions)
    return list(uses)
