"""The machine's routine that fires `when` triggers until none is due, and then tests the invariants.

Both engines run it: see `compiled.translate`.
"""

from __future__ import annotations

from rulelang import limits
from rulelang.diagnostics import error
from rulelang.interpreter.frames import Call, Return, Step
from rulelang.interpreter.own_blocks import first_block
from rulelang.interpreter.position import Cells
from rulelang.program import prices
from rulelang.program.declarations import OUTCOME, PAUSED, Question
from rulelang.program.operations import Op


@first_block(Op.SETTLE)
def settle(cells: Cells, _: None, question: Question) -> Step:
    position = cells[-1]
    if position.is_settled or cells[OUTCOME][0] or cells[PAUSED][0]:
        return Return()
    code, firing = position.code, None
    for find_holding, watch in code.watches:
        holding, held = find_holding(cells), cells[watch.latch.index][0]
        if holding != held:
            known = set(held)
            position.spend(prices.ITEM_LOOKED_UP * len(holding))
            new = [] if firing else [item for item in holding if item not in known][:1]
            position.note(watch.latch.index, tuple(x for x in holding if x in known or x in new))
            firing = (watch, tuple(new[: len(watch.guard.params)])) if new else firing
    if firing:
        watch, args = firing
        position.firings += 1
        if position.firings > limits.FIRINGS:
            message = f"Triggers have fired {limits.FIRINGS:,} times without coming to rest."
            raise error("limit", message, watch.guard.span, "Look for conditions that turn each other on.")
        if position.tracer:
            position.tracer.fired(watch, args)
        return Call(code.entry(watch.guard), args, settle, (question,))
    for holds, invariant in code.invariants if position.checks_invariants else ():
        if not holds(cells):
            raise error("invariant", f"The invariant `{invariant.name}` is broken.", invariant.span)
    position.is_settled, position.firings = True, 0
    return Return()
