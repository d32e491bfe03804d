"""Writes the statements that functions and routines both have."""

from __future__ import annotations

import ast
from collections.abc import Callable

from rulelang.diagnostics import Span
from rulelang.interpreter.python.expressions import Emitter
from rulelang.interpreter.python.trees import (
    attribute,
    compare,
    function_of,
    load,
    on_position,
    on_tracer,
    store,
    subscript,
)
from rulelang.interpreter.trace.tracer import Tracer
from rulelang.lower import blocks as b
from rulelang.program import ir

_LISTENERS: dict[ir.Notice, Callable[..., None]] = {
    ir.Notice.BEGIN_TOTAL: Tracer.begin_total,
    ir.Notice.MODIFIED: Tracer.modified,
    ir.Notice.END_TOTAL: Tracer.end_total,
    ir.Notice.REQUIRED: Tracer.required,
    ir.Notice.REFUSED: Tracer.refused,
    ir.Notice.EXCEPTED: Tracer.excepted,
    ir.Notice.BEGIN_PRIVATE: Tracer.begin_private,
    ir.Notice.END_PRIVATE: Tracer.end_private,
}


class StatementWriter:
    def __init__(self, emit: Emitter) -> None:
        self.emit = emit
        self.out: list[ast.stmt] = []

    def add(self, node: ast.stmt | ast.expr, span: Span) -> None:
        self.out.append(self.emit.at(ast.Expr(node) if isinstance(node, ast.expr) else node, span))

    def assign(self, name: str, value: ast.expr, span: Span) -> None:
        self.add(ast.Assign([store(name)], value), span)

    def function(self, name: str, params: list[str], body: list[ast.stmt], span: Span) -> ast.stmt:
        if self.emit.is_traced:
            body = [ast.Assign([store("T")], attribute(subscript(load("S"), -1), "tracer")), *body]
        return self.emit.at(function_of(name, ["S", *params], body or [ast.Pass()]), span)

    def nested(self, statements: b.Statements) -> list[ast.stmt]:
        outer, self.out = self.out, []
        for statement in statements:
            self.statement(statement)
        written, self.out = self.out, outer
        return written

    def value(self, node: ir.Expr) -> ast.expr:
        """The whole of what a statement works out."""
        return self.emit(node)

    def statement(self, node: ir.Statement) -> None:
        emit, span = self.emit, node.span
        match node:
            case ir.Set():
                self.assign(emit.name(node.local), self.value(node.value), span)
            case ir.Do():
                self.add(self.value(node.value), span)
            case b.Test():
                self.test(node, self.value(node.condition))
            case b.Loop():
                items, body = emit(node.items), self.nested(node.body) or [ast.Pass()]
                if alive := emit.is_alive(node.local):
                    body = [ast.If(alive, body, [])]
                self.add(ast.For(store(emit.name(node.local)), items, body, []), span)
            case b.Forever():
                self.add(ast.While(ast.Constant(True), self.nested(node.body), []), span)
            case ir.Break():
                self.add(ast.Break(), span)
            case ir.Continue():
                self.add(ast.Continue(), span)
            case b.Pay():
                self.pay(node)
            case ir.Trace():
                if emit.is_traced:
                    self.add(emit.helper(_LISTENERS[node.notice], load("T"), *map(emit, node.args)), span)
            case b.Cite():
                if emit.is_traced:
                    self.add(on_tracer("cite", emit.constant(node.origin)), span)
            case _:
                raise AssertionError(node)

    def pay(self, node: b.Pay) -> None:
        """As `Position.spend`, with no call unless the fuel has run out."""
        position = subscript(load("S"), -1)
        self.add(
            ast.AugAssign(ast.Attribute(position, "fuel", ast.Store()), ast.Sub(), ast.Constant(node.fuel)),
            node.span,
        )
        is_empty = compare(attribute(position, "fuel"), "<", ast.Constant(0))
        self.add(ast.If(is_empty, [ast.Expr(on_position("spend", ast.Constant(0)))], []), node.span)

    def test(self, node: b.Test, condition: ast.expr) -> None:
        self.add(
            ast.If(condition, self.nested(node.then) or [ast.Pass()], self.nested(node.otherwise)), node.span
        )
