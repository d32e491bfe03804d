"""Spots a loop that only adds up what it rolls.

No round of such a loop can see an earlier one, so its rounds are independent. Exact odds then run one
round and convolve, where they would otherwise run it again for every running total.
"""

from __future__ import annotations

from attrs import define

from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Routine
from rulelang.program.operations import Op


@define(eq=False, repr=False)
class Tally(Routine):
    """A loop made into a procedure, whose first argument is what it goes through."""

    # Which arguments are running totals. It gives a list of those, or if this is None, one sum from 0.
    totals: tuple[int, ...] | None = None
    # If not, every round has the same odds.
    minds_item: bool = True


def as_tally(part: Routine, loop: ir.For | ir.Comprehension, changed: list[ir.Local]) -> Routine:
    """`part` runs the loop and does nothing but roll, and `changed` are the outer locals that it sets."""
    nodes = list(ir.walk([loop]))
    first: ir.Node
    if isinstance(loop, ir.Comprehension):
        first, totals = loop.parts[0], None
        if loop.gives != "sum" or changed:
            return part
    else:
        first, totals = loop, tuple(part.locals.index(local) for local in changed)
        if any(isinstance(node, ir.Break) for node in nodes) or not all(
            _only_adds(x, nodes) for x in changed
        ):
            return part
    assert isinstance(first, ir.For | ir.Each)
    # A round is skipped if its thing has been deleted.
    minds_item = bool(t.kinds_in(first.local.type)) or any(_is_read(node, first.local) for node in nodes)
    return Tally(
        part.id, part.name, part.sort, part.origin, part.span,
        locals=part.locals, body=part.body, totals=totals, minds_item=minds_item,
    )  # fmt: skip


def _is_read(node: ir.Node, local: ir.Local) -> bool:
    return isinstance(node, ir.Get) and node.local is local


def _only_adds(total: ir.Local, nodes: list[ir.Node]) -> bool:
    values = [node.value for node in nodes if isinstance(node, ir.Set) and node.local is total]
    return (
        t.is_numeric(total.type)
        and all(
            isinstance(x, ir.Apply) and x.op in (Op.PLUS, Op.MINUS) and _is_read(x.args[0], total)
            for x in values
        )
        and sum(_is_read(node, total) for node in nodes) == len(values)
    )
