"""Writes each block of a routine as a Python function, which returns one of the steps in `frames`."""

from __future__ import annotations

import ast

from rulelang.interpreter import frames
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.operations import unless_ended
from rulelang.interpreter.own_blocks import FIRST_BLOCKS
from rulelang.interpreter.python.expressions import Emitter
from rulelang.interpreter.python.namespace import Namespace
from rulelang.interpreter.python.statements import StatementWriter
from rulelang.interpreter.python.trees import attribute, call, compare, load, on_position, pack, subscript
from rulelang.interpreter.requests import Ending
from rulelang.lower import blocks as b
from rulelang.program import ir
from rulelang.program.operations import Op


class RoutineWriter(StatementWriter):
    def __init__(self, namespace: Namespace, lowered: b.LoweredRoutine, mode: Mode) -> None:
        super().__init__(Emitter(namespace, mode, lowered.originals))
        self.rules, self.routine, self.first = namespace.rules, lowered.routine, lowered.blocks[0]
        self.names = {block: namespace.new_name() for block in lowered.blocks}

    def write(self) -> list[ast.stmt]:
        functions = []
        for block, name in self.names.items():
            params = ["given", *map(self.emit.name, block.locals)]
            functions.append(self.function(name, params, self.body_of(block), block.span))
        return functions + self.emit.helpers

    def body_of(self, block: b.Block) -> list[ast.stmt]:
        return self.nested(block.body)

    def statement(self, node: ir.Statement) -> None:
        emit, span = self.emit, node.span
        match node:
            case b.Change():
                self.change(node)
            case b.Call():
                self.call(node)
            case b.Resume():
                self.resume(node)
            case b.Jump():
                self.jump(node)
            case b.NextItem():
                self.next_item(node)
            case b.EnterPhase():
                self.add(on_position("enter", emit.constant(node.phase)), span)
            case b.LeavePhase():
                self.add(on_position("leave", emit.constant(node.phase)), span)
            case ir.Return():
                self.give(node)
            case ir.End():
                ending = emit.helper(Ending, emit(node.label), emit(node.winner))
                self.add(ast.Return(emit.helper(frames.End, ending, emit.constant(node.origin))), span)
            case _:
                super().statement(node)

    def locals_for(self, block: b.Block) -> list[ast.expr]:
        return [load(self.emit.name(local)) for local in block.locals]

    def jump(self, node: b.Jump) -> None:
        target, locals = node.target, self.locals_for(node.target)
        if node.is_counted:
            step = self.emit.helper(frames.Jump, self.emit.constant(target.id), pack(*locals))
        else:
            step = call(load(self.names[target]), load("S"), ast.Constant(None), *locals)
        self.add(ast.Return(step), node.span)

    def jump_if(self, condition: ast.expr, node: b.Jump) -> None:
        self.add(ast.If(condition, self.nested([node]), []), node.span)

    def next_item(self, node: b.NextItem) -> None:
        emit, span = self.emit, node.span
        items, index = emit.name(node.items), emit.name(node.index)
        self.jump_if(compare(load(index), "==", emit.helper(len, load(items))), node.if_finished)
        self.assign(emit.name(node.local), subscript(load(items), load(index)), span)
        self.assign(index, ast.BinOp(load(index), ast.Add(), ast.Constant(1)), span)
        if alive := emit.is_alive(node.local):
            self.jump_if(ast.UnaryOp(ast.Not(), alive), node.if_deleted)

    def call(self, node: b.Call) -> None:
        emit = self.emit
        args = [*map(emit, node.args)]
        if isinstance(node.callee, Op):
            callee, args = FIRST_BLOCKS[node.callee], [emit.constant(node.question), *args]
        else:
            callee = self.rules.entry(node.callee)
        if node.if_settled:
            self.jump_if(attribute(subscript(load("S"), -1), "is_settled"), node.if_settled)
        if node.onward:
            onward = emit.constant(node.onward.id), pack(*self.locals_for(node.onward))
            step = emit.helper(frames.Call, emit.constant(callee), pack(*args), *onward)
        else:
            step = emit.helper(frames.Jump, emit.constant(callee), pack(*args))
        self.add(ast.Return(step), node.span)

    def resume(self, node: b.Resume) -> None:
        if node.local:
            is_example = self.routine.sort == "example"
            given = self.emit.helper(unless_ended, load("given")) if is_example else load("given")
            self.assign(self.emit.name(node.local), given, node.span)

    def give(self, node: ir.Return) -> None:
        self.add(ast.Return(self.emit.helper(frames.Return, self.emit(node.value))), node.span)

    def change(self, node: b.Change) -> None:
        emit, write, target = self.emit, node.write, node.write.store
        assert write.key
        args = emit.constant(target), emit(write.key), emit(write.value)
        may_be_deleted = target in self.rules.deletable_in or (target.kind and target.kind.is_deleted)
        if write.during:
            self.add(on_position("hold", *map(emit.constant, write.during), *args), node.span)
        else:
            self.add(on_position("write" if target.is_mutual or may_be_deleted else "put", *args), node.span)
