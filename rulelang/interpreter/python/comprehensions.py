"""Compiles a comprehension to a function with plain loops: Python's generators cost several times as much."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING

from rulelang.interpreter.memory import Mode, index_of
from rulelang.interpreter.python.trees import LOAD, attribute, call, function_of, load, pack, store, subscript
from rulelang.interpreter.veil import candidates
from rulelang.lower.blocks import Counted, Measured, unpaid
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.ir import mentioned
from rulelang.program.operations import Op

if TYPE_CHECKING:
    from rulelang.interpreter.python.expressions import Emitter

Statements = list[ast.stmt]


def comprehension(emit: Emitter, node: ir.Comprehension) -> ast.expr:
    first, *rest = node.parts
    assert isinstance(first, ir.Each)
    is_index = len(rest) == 1 and isinstance(rest[0], ir.Compare) and not emit.probe_of(rest[0])
    if is_index and _only_filters(node) and (things := _indexed(emit, first, rest[0])):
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


def is_distinct(items: ir.Expr) -> bool:
    """Whether a list is sure to have nothing twice, and nothing deleted."""
    items = unpaid(items)
    if isinstance(items, ir.Comprehension):
        first = items.parts[0]
        return isinstance(first, ir.Each) and _only_filters(items) and is_distinct(first.items)
    is_kind = isinstance(items, ir.Read) and getattr(t.core(items.type), "living", None) is items.store
    return is_kind or (isinstance(items, ir.Apply) and items.op is Op.RANGE)


def _only_filters(node: ir.Comprehension) -> bool:
    loops = [part for part in node.parts if isinstance(part, ir.Each)]
    is_own = isinstance(node.item, ir.Get) and node.item.local is loops[0].local
    return node.gives == "list" and len(loops) == 1 and is_own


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
    name, every = emit.name(part.local), unpaid(part.items)
    items = _indexed(emit, part, rest[0] if rest else None, is_tested=True) or emit(part.items.value)
    items, body = emit.counted(part.items, items), _rounds(emit, rest, innermost)
    # What is stored has no deleted things in it, unless its own thing is deleted.
    source = every.store if isinstance(every, ir.Read) else None
    is_current = source and not (source.kind and source.kind.is_deleted)
    if not is_current and (alive := emit.is_alive(part.local)):
        body = [ast.If(alive, body, [])]
    return [ast.For(store(name), items, body, [])]


def _indexed(emit: Emitter, each: ir.Each, test: ir.Node | None, is_tested: bool = False) -> ast.expr | None:
    """For `u in Unit if u.at == x`, the things that will pass the test; if `is_tested`, perhaps more."""
    kind, items = each.local.type, unpaid(each.items)
    if not (isinstance(kind, t.Kind) and isinstance(items, ir.Read) and items.store is kind.living):
        return None
    while isinstance(test, ir.Logic) and test.operator == "and":
        test = test.operands[0]
    match test:
        case ir.Compare(operators=("==",), operands=(ir.Read(key=ir.Get() as key) as field, value)):
            slot = emit.rules.memory.slots.get(field.store)
            is_safe = _cannot_fail(value) and each.local not in mentioned([value])
            is_seen = emit.mode is Mode.PLAIN or not (field.store.hides or emit.is_traced)
            may_peek = is_tested and emit.mode is Mode.VEILED
            if slot and key.local is each.local and is_safe and (is_seen or may_peek):
                where = load("S"), ast.Constant(slot), emit.constant(field.store)
                if not is_seen:
                    return emit.helper(candidates, *where, emit(value))
                index = ast.BoolOp(ast.Or(), [subscript(load("S"), slot), emit.helper(index_of, *where)])
                return call(attribute(index, "get"), emit(value), pack())
    return None


def _cannot_fail(node: ir.Expr) -> bool:
    return all(isinstance(part, ir.Get | ir.Const | ir.Read | Counted | Measured) for part in ir.walk([node]))
