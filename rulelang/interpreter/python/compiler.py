"""Compiles a lowered function or routine to Python functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from rulelang import limits
from rulelang.interpreter.frames import Runner
from rulelang.interpreter.memory import Compiled, Mode
from rulelang.interpreter.position import Cells, Rules, too_deep
from rulelang.interpreter.python.functions import write_function
from rulelang.interpreter.python.namespace import Namespace, Probe
from rulelang.interpreter.python.routines import RoutineWriter
from rulelang.interpreter.python.traced_routines import TracedRoutineWriter
from rulelang.interpreter.trace.recall import remembering, unlogged
from rulelang.lower.blocks import BlockId, LoweredFunction, LoweredRoutine
from rulelang.program import ir, prices
from rulelang.program.declarations import Function
from rulelang.values import Value

Wrap = Callable[[Function, Compiled], Compiled]


class Compiler:
    def __init__(self, rules: Rules, probes: Mapping[ir.Node, Probe], wrap: Wrap | None) -> None:
        self.namespace, self.wrap = Namespace(rules, probes), wrap

    def function(self, lowered: LoweredFunction, mode: Mode) -> Compiled:
        namespace, function = self.namespace, lowered.function
        name = namespace.function_name(function, mode)
        namespace.define(write_function(namespace, lowered, mode, name))
        run: Compiled = namespace.globals[name]
        if function.is_recursive:
            run = _counting_depth(run)
        if mode is Mode.TRACED and function.is_unlogged:
            run = unlogged(run)
        if mode is Mode.TRACED and (slot := namespace.rules.memory.slots.get((function, mode))):
            run = remembering(run, slot, function.explains)
        if self.wrap:
            run = self.wrap(function, run)
        namespace.globals[name] = run
        return run

    def routine(self, lowered: LoweredRoutine, mode: Mode) -> dict[BlockId, Runner]:
        writer = (TracedRoutineWriter if mode is Mode.TRACED else RoutineWriter)(
            self.namespace, lowered, mode
        )
        self.namespace.define(writer.write())
        return {block.id: self.namespace.globals[name] for block, name in writer.names.items()}


def _counting_depth(run: Compiled) -> Compiled:
    def counted(cells: Cells, *args: Value) -> Value:
        position = cells[-1]
        if position.depth >= limits.CALL_DEPTH:
            raise too_deep()
        position.spend(prices.STEP)
        position.depth += 1
        try:
            return run(cells, *args)
        finally:
            position.depth -= 1

    return counted
