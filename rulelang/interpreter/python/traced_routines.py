"""Writes the same blocks for a traced game, in which each local has a second variable for its taint.

The values go from block to block just as in a plain game, so the frames are the same. The taints go
beside them, in the tracer's `kept`.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable

from msgspec.structs import replace

from rulelang.diagnostics import Span
from rulelang.interpreter import frames
from rulelang.interpreter.python.routines import RoutineWriter
from rulelang.interpreter.python.trees import attribute, load, on_tracer, pack, store
from rulelang.interpreter.trace.tracer import CLEAN
from rulelang.lower import blocks as b
from rulelang.lower.hoist import set_aside
from rulelang.program import ir


class TracedRoutineWriter(RoutineWriter):
    def body_of(self, block: b.Block) -> list[ast.stmt]:
        emit, tainted = self.emit, block.locals + block.conditions
        # The parameters and loop items that have a value here.
        self.at_hand = set(block.locals)
        if block is self.first:
            taints = on_tracer("enter", emit.constant(self.routine), *self.locals_for(block))
        else:
            taints = on_tracer("take", ast.Constant(len(tainted)))
        names = ast.Tuple([store(emit.taint_name(local)) for local in tainted], ast.Store())
        return [ast.Assign([names], taints), *super().body_of(block)]

    def taints(self, locals: Iterable[ir.Local]) -> list[ast.expr]:
        return [load(self.emit.taint_name(local)) for local in locals]

    def keep_taint(self, local: ir.Local, span: Span) -> None:
        """That of what has just been worked out."""
        self.assign(self.emit.taint_name(local), attribute(load("T"), "taint"), span)

    def hand_taints_to(self, block: b.Block, span: Span) -> None:
        kept = ast.Attribute(load("T"), "kept", ast.Store())
        self.add(ast.Assign([kept], pack(*self.taints(block.locals + block.conditions))), span)

    def apart(self, node: ir.Expr) -> ir.Expr:
        """Works it out now, so that its taint is known apart from those of the values beside it."""
        return set_aside(node, self.statement)

    def taint_of(self, node: ir.Expr) -> ast.expr:
        return (
            load(self.emit.taint_name(node.local)) if isinstance(node, ir.Get) else self.emit.constant(CLEAN)
        )

    def value(self, node: ir.Expr) -> ast.expr:
        self.add(on_tracer("set_aside"), node.span)
        return self.emit(node)

    def statement(self, node: ir.Statement) -> None:
        match node:
            case ir.Set():
                super().statement(node)
                self.keep_taint(node.local, node.span)
            case b.Test(name=ir.Local() as name):
                self.statement(ir.Set(node.span, name, node.condition))
                self.test(node, self.value(ir.get(name, node.span)))
            case b.Loop():
                self.assign(self.emit.taint_name(node.local), self.taint_of(b.unpaid(node.items)), node.span)
                super().statement(node)
            case _:
                super().statement(node)

    def jump(self, node: b.Jump) -> None:
        self.hand_taints_to(node.target, node.span)
        super().jump(node)

    def next_item(self, node: b.NextItem) -> None:
        self.assign(self.emit.taint_name(node.local), load(self.emit.taint_name(node.items)), node.span)
        self.at_hand.add(node.local)
        super().next_item(node)

    def call(self, node: b.Call) -> None:
        args = tuple(map(self.apart, node.args))
        self.add(on_tracer("pass_on", *map(self.taint_of, args)), node.span)
        if node.item and node.item in self.at_hand:
            self.add(
                on_tracer("at_item", load(self.emit.name(node.item)), *self.taints([node.item])), node.span
            )
        if node.under:
            self.add(on_tracer("wait_under", *self.taints(node.under)), node.span)
        if node.onward:
            self.hand_taints_to(node.onward, node.span)
        super().call(replace(node, args=args))

    def resume(self, node: b.Resume) -> None:
        if node.was_under_any:
            self.add(on_tracer("stop_waiting"), node.span)
        super().resume(node)
        if node.local:
            self.keep_taint(node.local, node.span)

    def give(self, node: ir.Return) -> None:
        self.assign("R", self.value(node.value), node.span)
        self.add(on_tracer("leave", self.emit.constant(self.routine)), node.span)
        self.add(ast.Return(self.emit.helper(frames.Return, load("R"))), node.span)

    def change(self, node: b.Change) -> None:
        emit, write = self.emit, node.write
        assert write.key
        key, value = self.apart(write.key), self.apart(write.value)
        taints = pack(*self.taints(node.under), self.taint_of(key), self.taint_of(value))
        cell = emit.constant(write.store), emit(key), emit(value), emit.constant(write.during)
        self.add(on_tracer("write", emit.constant(node.origin), taints, *cell), node.span)
