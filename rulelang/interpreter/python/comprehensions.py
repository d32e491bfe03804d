"""Compiles a comprehension to a function with plain loops: Python's generators cost several times as much."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING

from rulelang.interpreter.memory import Mode, index_of
from rulelang.interpreter.python.trees import (
    LOAD,
    attribute,
    call,
    function_of,
    load,
    on_tracer,
    pack,
    store,
    subscript,
)
from rulelang.interpreter.veil import candidates
from rulelang.lower.blocks import Counted
from rulelang.lower.shortcuts import by_field, is_current, sole_test
from rulelang.program import ir

if TYPE_CHECKING:
    from rulelang.interpreter.python.expressions import Emitter

Statements = list[ast.stmt]


def comprehension(emit: Emitter, node: ir.Comprehension) -> ast.expr:
    first, test = node.parts[0], sole_test(node)
    assert isinstance(first, ir.Each)
    if test and not emit.probe_of(test) and (things := _indexed(emit, first, test)):
        return things
    free = ir.free_locals([node])
    names = ["S", "T"] if emit.is_traced else ["S"]
    names += [*map(emit.name, free), *(emit.taint_names[x] for x in free if x in emit.taint_names)]
    body: Statements
    if node.gives == "list":
        rounds = _rounds(
            emit, node.parts, lambda: [ast.Expr(call(attribute(load("L"), "append"), emit(node.item)))]
        )
        body = [
            ast.Assign([store("L")], ast.List([], LOAD)),
            *rounds,
            ast.Return(emit.helper(tuple, load("L"))),
        ]
    else:
        settles = node.gives == "any"
        rounds = _rounds(
            emit, node.parts, lambda: _when(emit, node.item, settles, ast.Return(ast.Constant(settles)))
        )
        body = [*rounds, ast.Return(ast.Constant(not settles))]
    name = emit.namespace.new_name()
    emit.helpers.append(emit.at(function_of(name, names, body), node.span))
    return call(load(name), *map(load, names))


def _when(emit: Emitter, test: ir.Expr, holds: bool, then: ast.stmt) -> Statements:
    """`any(all(...))` and `all(any(...))` need no call: the inner loop's `else` is the answer."""
    is_inner = isinstance(test, ir.Comprehension) and test.gives == ("all" if holds else "any")
    if is_inner and isinstance(then, ast.Return) and not (emit.is_traced or emit.probe_of(test)):
        assert isinstance(test, ir.Comprehension)
        if sum(isinstance(part, ir.Each) for part in test.parts) == 1:
            [loop] = _rounds(emit, test.parts, lambda: _when(emit, test.item, not holds, ast.Break()))
            assert isinstance(loop, ast.For)
            loop.orelse = [then]
            return [loop]
    return [ast.If(emit(test) if holds else ast.UnaryOp(ast.Not(), emit(test)), [then], [])]


def _rounds(
    emit: Emitter,
    parts: tuple[ir.Each | ir.Expr, ...],
    innermost: Callable[[], Statements],
) -> Statements:
    if not parts:
        return innermost()
    part, rest = parts[0], parts[1:]
    if not isinstance(part, ir.Each):
        return [ast.If(emit(part), _rounds(emit, rest, innermost), [])]
    assert isinstance(part.items, Counted)
    name = emit.name(part.local)
    items = _indexed(emit, part, rest[0] if rest else None, is_tested=True) or emit(part.items.value)
    items, body = emit.counted(part.items, items), _rounds(emit, rest, innermost)
    if not is_current(part.items) and (alive := emit.is_alive(part.local)):
        body = [ast.If(alive, body, [])]
    return [ast.For(store(name), items, body, [])]


def _indexed(emit: Emitter, each: ir.Each, test: ir.Node | None, is_tested: bool = False) -> ast.expr | None:
    """For `u in Unit if u.at == x`, the things that will pass the test; if `is_tested`, perhaps more."""
    if not (found := by_field(each, test)):
        return None
    if emit.is_traced:
        is_simple = (
            not is_tested and isinstance(found.value, ir.Get) and found.value.local not in emit.taint_names
        )
        return on_tracer("things_with", emit.constant(found.store), emit(found.value)) if is_simple else None
    slot = emit.rules.memory.slots[found.store]
    where = load("S"), ast.Constant(slot), emit.constant(found.store)
    if emit.mode is Mode.VEILED and found.store.hides:
        return emit.helper(candidates, *where, emit(found.value)) if is_tested else None
    index = ast.BoolOp(ast.Or(), [subscript(load("S"), slot), emit.helper(index_of, *where)])
    return call(attribute(index, "get"), emit(found.value), pack())
