"""Writes a function as one Python function."""

from __future__ import annotations

import ast

from rulelang.diagnostics import Span
from rulelang.interpreter.memory import MOST_RESULTS, Mode, results_in
from rulelang.interpreter.python.expressions import Emitter
from rulelang.interpreter.python.namespace import Namespace
from rulelang.interpreter.python.statements import StatementWriter
from rulelang.interpreter.python.trees import attribute, compare, load, pack, store, subscript
from rulelang.lower.blocks import LoweredFunction
from rulelang.program import ir


def write_function(namespace: Namespace, lowered: LoweredFunction, mode: Mode, name: str) -> list[ast.stmt]:
    function, emit = lowered.function, Emitter(namespace, mode, lowered.originals, is_in_function=True)
    slot = None if mode is Mode.TRACED else namespace.rules.memory.slots.get((function, mode))
    writer, params = _FunctionWriter(emit, slot), [emit.name(local) for local in function.locals]
    if slot:
        key = [*map(load, params)]
        if mode is Mode.VEILED:
            key.append(attribute(subscript(load("S"), -1), "viewer"))
        writer.recall(slot, key, function.span)
    body = writer.out + writer.nested(lowered.body)
    return [writer.function(name, params, body, function.span), *emit.helpers]


class _FunctionWriter(StatementWriter):
    """With a slot, it looks in its memory M, under the key K, before it works anything out."""

    def __init__(self, emit: Emitter, slot: int | None) -> None:
        super().__init__(emit)
        self.slot = slot

    def recall(self, slot: int, key: list[ast.expr], span: Span) -> None:
        opened = self.emit.helper(results_in, load("S"), ast.Constant(slot))
        self.assign("M", ast.BoolOp(ast.Or(), [subscript(load("S"), slot), opened]), span)
        self.assign("K", key[0] if len(key) == 1 else pack(*key), span)
        is_known = compare(load("K"), "in", load("M"))
        self.add(ast.If(is_known, [ast.Return(subscript(load("M"), load("K")))], []), span)
        is_full = compare(self.emit.helper(len, load("M")), ">", ast.Constant(MOST_RESULTS))
        self.add(ast.If(is_full, [ast.Expr(opened)], []), span)

    def statement(self, node: ir.Statement) -> None:
        if not isinstance(node, ir.Return):
            super().statement(node)
        elif self.slot:
            kept = ast.Subscript(load("M"), load("K"), ast.Store())
            self.add(ast.Assign([store("R"), kept], self.emit(node.value)), node.span)
            self.add(ast.Return(load("R")), node.span)
        else:
            self.add(ast.Return(self.emit(node.value)), node.span)
