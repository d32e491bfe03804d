"""What goes round a traced function. In the other modes a function's memory is written into its code."""

from __future__ import annotations

from rulelang.interpreter.memory import Compiled, results_in
from rulelang.interpreter.position import Cells
from rulelang.values import Value


def unlogged(run: Compiled) -> Compiled:
    def quiet(cells: Cells, *args: Value) -> Value:
        tracer = cells[-1].tracer
        tracer.unlogged += 1
        value = run(cells, *args)
        tracer.unlogged -= 1
        return value

    return quiet


def remembering(run: Compiled, slot: int, explains: bool) -> Compiled:
    """Each result is kept with its taint. A function that adds to the log is run every time."""

    def remembered(cells: Cells, *args: Value) -> Value:
        tracer = cells[-1].tracer
        if explains and not tracer.muted:
            if not tracer.surveys:
                return run(cells, *args)
            if (slot, args) not in tracer.surveyed:
                tracer.surveyed[slot, args] = run(cells, *args), tracer.taint
            value, taint = tracer.surveyed[slot, args]
            return tracer.use(taint, value)
        found = (cells[slot] or {}).get(args)
        if found is None:
            outer = tracer.set_aside()
            found = results_in(cells, slot)[args] = run(cells, *args), tracer.taint
            tracer.taint = outer
        if found[1]:
            tracer.taint |= found[1]
        return found[0]

    return remembered
