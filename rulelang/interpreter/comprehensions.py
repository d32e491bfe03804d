"""Compiles a comprehension to a function with plain loops: Python's generators cost several times as much."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING

from rulelang.check import ir
from rulelang.check import types as t
from rulelang.check.scope import mentioned
from rulelang.interpreter.memory import Mode, having
from rulelang.interpreter.trees import LOAD, attribute, call, function_of, load, store
from rulelang.interpreter.veil import candidates

if TYPE_CHECKING:
    from rulelang.interpreter.emit import Emitter

Statements = list[ast.stmt]


def comprehension(emit: Emitter, node: ir.Comprehension) -> ast.expr:
    first, *rest = node.parts
    assert isinstance(first, ir.Each)
    is_index = len(rest) == 1 and isinstance(rest[0], ir.Compare) and rest[0] not in emit.code.probes
    if is_index and _only_filters(node) and (things := _indexed(emit, first, rest[0])):
        return things
    inside = list(ir.walk([node]))
    bound = {part.local for part in inside if isinstance(part, ir.Each)}
    free = dict.fromkeys(x.local for x in inside if isinstance(x, ir.Get) and x.local not in bound)
    names = ["S", *["T"] * emit.is_traced, *map(emit.name, free)]
    names += [emit.shadows[local] for local in free if local in emit.shadows]
    body: Statements
    if node.gives == "list":
        rounds = _rounds(
            emit, node, node.parts, lambda: [ast.Expr(call(attribute(load("L"), "append"), emit(node.item)))]
        )
        body = [
            ast.Assign([store("L")], ast.List([], LOAD)),
            *rounds,
            ast.Return(emit.helper(tuple, load("L"))),
        ]
    else:
        settles = node.gives == "any"
        rounds = _rounds(
            emit, node, node.parts, lambda: _when(emit, node.item, settles, ast.Return(ast.Constant(settles)))
        )
        body = [*rounds, ast.Return(ast.Constant(not settles))]
    name = emit.code.set_by(emit.at(function_of("", names, body), node.span))
    return call(load(name), *map(load, names))


def is_distinct(items: ir.Expr) -> bool:
    """Whether a list is sure to have nothing twice, and nothing deleted."""
    if isinstance(items, ir.Comprehension):
        first = items.parts[0]
        return isinstance(first, ir.Each) and _only_filters(items) and is_distinct(first.items)
    is_kind = isinstance(items, ir.Read) and getattr(t.core(items.type), "living", None) is items.store
    return is_kind or (isinstance(items, ir.Op) and items.name == "range")


def _only_filters(node: ir.Comprehension) -> bool:
    loops = [part for part in node.parts if isinstance(part, ir.Each)]
    is_own = isinstance(node.item, ir.Get) and node.item.local is loops[0].local
    return node.gives == "list" and len(loops) == 1 and is_own


def _when(emit: Emitter, test: ir.Expr, holds: bool, then: ast.stmt) -> Statements:
    """`any(all(...))` and `all(any(...))` need no call: the inner loop's `else` is the answer."""
    is_inner = isinstance(test, ir.Comprehension) and test.gives == ("all" if holds else "any")
    if is_inner and isinstance(then, ast.Return) and not (emit.is_traced or test in emit.code.probes):
        assert isinstance(test, ir.Comprehension)
        if sum(isinstance(part, ir.Each) for part in test.parts) == 1:
            [loop] = _rounds(emit, test, test.parts, lambda: _when(emit, test.item, not holds, ast.Break()))
            assert isinstance(loop, ast.For)
            loop.orelse = [then]
            return [loop]
    return [ast.If(emit(test) if holds else ast.UnaryOp(ast.Not(), emit(test)), [then], [])]


def _rounds(
    emit: Emitter,
    node: ir.Comprehension,
    parts: tuple[ir.Each | ir.Expr, ...],
    innermost: Callable[[], Statements],
) -> Statements:
    if not parts:
        return innermost()
    part, rest = parts[0], parts[1:]
    if not isinstance(part, ir.Each):
        return [ast.If(emit(part), _rounds(emit, node, rest, innermost), [])]
    name = emit.name(part.local, "c")
    items = _indexed(emit, part, rest[0] if rest else None, is_tested=True) or emit(part.items)
    # Only the first test is sure to run. What it guards is paid for as if one item in four passed.
    first, *others = *rest, node.item
    items = emit.items(items, emit.code.costs.of([first]) + emit.code.costs.of(others) / 4, part.span)
    emit.loops += 1
    body = _rounds(emit, node, rest, innermost)
    emit.loops -= 1
    # What is stored has no deleted things in it, unless its own thing is deleted.
    source = part.items.store if isinstance(part.items, ir.Read) else None
    is_current = source and not (source.kind and source.kind.is_deleted)
    if not is_current and (alive := emit.is_alive(part.local)):
        body = [ast.If(alive, body, [])]
    return [ast.For(store(name), items, body, [])]


def _indexed(emit: Emitter, each: ir.Each, test: ir.Node | None, is_tested: bool = False) -> ast.expr | None:
    """For `u in Unit if u.at == x`, the things that will pass the test; if `is_tested`, perhaps more."""
    kind = each.local.type
    if not (isinstance(kind, t.Kind) and isinstance(each.items, ir.Read) and each.items.store is kind.living):
        return None
    while isinstance(test, ir.Logic) and test.operator == "and":
        test = test.operands[0]
    match test:
        case ir.Compare(operators=("==",), operands=(ir.Read(key=ir.Get() as key) as field, value)):
            slot = emit.code.memory.slots.get(field.store)
            is_safe = _cannot_fail(value) and each.local not in mentioned([value])
            is_seen = emit.mode is Mode.PLAIN or not (field.store.hides or emit.is_traced)
            may_peek = is_tested and emit.mode is Mode.VEILED
            if slot and key.local is each.local and is_safe and (is_seen or may_peek):
                return emit.helper(
                    having if is_seen else candidates,
                    load("S"),
                    ast.Constant(slot),
                    emit.constant(field.store),
                    emit(value),
                )
    return None


def _cannot_fail(node: ir.Expr) -> bool:
    return all(isinstance(part, ir.Get | ir.Const | ir.Read) for part in ir.walk([node]))
