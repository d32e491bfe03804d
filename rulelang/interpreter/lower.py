"""Compiles statements.

A function becomes one Python function. A routine cannot: it must be able to stop at any die or
decision and be copied there, and a Python generator cannot be copied. So it is cut into blocks at
each call, die and decision. Whatever has none of those inside stays a plain Python `if` or loop.
"""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from rulelang.check import ir
from rulelang.check import types as t
from rulelang.check.context import constant
from rulelang.check.program import Function, Question, Routine
from rulelang.citations import Origin
from rulelang.diagnostics import Span
from rulelang.interpreter import costs, questions, runtime
from rulelang.interpreter.blocks import Draft, continuation, direct_call, pass_locals
from rulelang.interpreter.emit import Emitter
from rulelang.interpreter.hoist import Hoister, suspends
from rulelang.interpreter.memory import MOST_RESULTS, Mode, results_in
from rulelang.interpreter.merging import mergeable
from rulelang.interpreter.position import STEP
from rulelang.interpreter.requests import CALL, END, JUMP, RETURN
from rulelang.interpreter.trees import (
    attribute,
    compare,
    function_of,
    load,
    on_position,
    on_tracer,
    pack,
    store,
    subscript,
)

if TYPE_CHECKING:
    from rulelang.interpreter.code import Code

# A rule counts as run when one of these does. A `when` condition or an action's list is only a test.
_CITED_SORTS = ("const", "def", "modifiers", "permission")
# Blocks that may call each other directly, before one goes back to the machine.
_LONGEST_RUN = 50


class _Lowering:
    """What functions and routines share."""

    def __init__(self, code: Code, mode: Mode, origin: Origin) -> None:
        self.code, self.origin = code, origin
        self.emit = Emitter(code, mode)
        self.is_traced = mode is Mode.TRACED
        self.hoister = Hoister(self.statement)
        self.out: list[ast.stmt] = []
        # Where `continue` and `break` go in each open loop; None for a plain Python loop.
        self.loops: list[tuple[Draft, Draft] | None] = []

    def add(self, node: ast.stmt | ast.expr, span: Span) -> None:
        self.out.append(self.emit.at(ast.Expr(node) if isinstance(node, ast.expr) else node, span))

    def assign(self, name: str, value: ast.expr, span: Span) -> None:
        self.add(ast.Assign([store(name)], value), span)

    def pay(self, cost: float, span: Span) -> None:
        if cost >= costs.TOLL:
            self.add(on_position("spend", ast.Constant(int(cost))), span)

    def define(self, name: str, params: list[str], body: list[ast.stmt], span: Span) -> ast.stmt:
        tracer = ast.Assign([store("T")], attribute(subscript(load("S"), -1), "tracer"))
        return self.emit.at(function_of(name, ["S", *params], [tracer] * self.is_traced + body), span)

    def value(self, node: ir.Expr) -> ast.expr:
        return self.emit(self.hoister.pure(node))

    def body(self, statements: ir.Body) -> None:
        for statement in statements:
            self.statement(statement)

    def nested(self, statements: ir.Body) -> tuple[list[ast.stmt], list[ast.stmt]]:
        """Lower a body apart. Returns its start and its end, which differ if it was cut."""
        outer = self.out
        start = self.out = [ast.Pass()]
        self.body(statements)
        end, self.out = self.out, outer
        return start, end

    def statement(self, node: ir.Statement) -> None:
        span = node.span
        match node:
            case ir.Set(local=local, value=value):
                can_repeat = local.is_variable and (self.emit.loops or not self.emit.is_pure)
                self.set(local, _guard_growth(value) if can_repeat else value)
            case ir.Do(value=value):
                self.add(self.value(value), span)
            case ir.If():
                self.branch(node.branches, node.otherwise)
            case ir.For():
                self.for_loop(node)
            case ir.While():
                self.while_loop(node)
            case ir.Break() | ir.Continue():
                self.leave_loop(isinstance(node, ir.Break), span)
            case ir.Return(value=value):
                self.give(value)
            case ir.Trace(event=event, args=args):
                values = self.hoister.in_order(list(args))
                if self.is_traced:
                    self.add(on_tracer(event, *map(self.emit, values)), span)
            case ir.Cited(origin=origin, body=body):
                if self.is_traced:
                    self.add(on_tracer("cite", self.emit.constant(origin)), span)
                outer, self.origin = self.origin, origin
                self.body(body)
                self.origin = outer
            case _:
                raise AssertionError(node)

    def set(self, local: ir.Local, value: ir.Expr) -> None:
        self.assign(self.emit.name(local), self.value(value), value.span)

    def give(self, value: ir.Expr) -> None:
        self.add(ast.Return(self.value(value)), value.span)

    def leave_loop(self, is_break: bool, span: Span) -> None:
        self.add(ast.Break() if is_break else ast.Continue(), span)

    def branch(self, branches: tuple[ir.Branch, ...], otherwise: ir.Body) -> None:
        first, span = branches[0], branches[0].span
        test = self.value(first.condition)
        then = self.nested(first.body)
        rest = self.nested((ir.If(span, branches[1:], otherwise),) if branches[1:] else otherwise)
        self.add(ast.If(test, then[0], rest[0]), span)
        self.rejoin([then, rest], span)

    def rejoin(self, ways: list[tuple[list[ast.stmt], list[ast.stmt]]], span: Span) -> None:
        """Nothing in a function is ever cut."""

    def plain_loop(self, body: ir.Body) -> list[ast.stmt]:
        self.loops.append(None)
        self.emit.loops += 1
        start, _ = self.nested(body)
        self.emit.loops -= 1
        self.loops.pop()
        return start

    def for_loop(self, node: ir.For) -> None:
        rate = max(1, self.code.costs.of(node.body))
        items = self.emit.items(self.emit(self.hoister.pure(node.items)), rate, node.span)
        body = self.plain_loop(node.body)
        if alive := self.emit.is_alive(node.local):
            body = [ast.If(alive, body, [])]
        self.add(ast.For(store(self.emit.name(node.local)), items, body, []), node.span)

    def while_loop(self, node: ir.While) -> None:
        tick = ast.Expr(on_position("spend", ast.Constant(STEP + int(self.code.costs.of([node])))))
        self.add(ast.While(ast.Constant(True), [tick, *self.plain_loop(_tested(node))], []), node.span)


def _tested(node: ir.While) -> ir.Body:
    return ir.when(ir.Op(node.span, t.BOOL, "not", (node.condition,)), ir.Break(node.span)), *node.body


def _guard_growth(value: ir.Expr) -> ir.Expr:
    """`x += x` in a loop grows as fast as multiplying does."""
    is_sum = isinstance(value, ir.Op) and value.name in ("+", "-", "add")
    if is_sum and not any(isinstance(part, ir.Const) for part in ir.children(value)):
        return ir.Op(value.span, value.type, "sized", (value,))
    return value


def lower_function(code: Code, mode: Mode, function: Function, name: str) -> ast.stmt:
    slot = None if mode is Mode.TRACED else code.memory.slots.get((function, mode))
    lowering = (_RememberingLowering if slot else _Lowering)(code, mode, function.origin)
    lowering.emit.is_pure = True
    params = [lowering.emit.name(local) for local in function.locals]
    if slot and isinstance(lowering, _RememberingLowering):
        viewer = [attribute(subscript(load("S"), -1), "viewer")] * (mode is Mode.VEILED)
        lowering.recall(slot, [*map(load, params), *viewer], function.span)
    if mode is Mode.TRACED and function.sort in _CITED_SORTS:
        lowering.add(on_tracer("cite", lowering.emit.constant(function.origin)), function.span)
    lowering.pay(code.costs.of_function(function), function.span)
    lowering.body(function.body)
    return lowering.define(name, params, lowering.out or [ast.Pass()], function.span)


class _RememberingLowering(_Lowering):
    """A function that looks in its memory M, under the key K, before it works anything out."""

    def recall(self, slot: int, key: list[ast.expr], span: Span) -> None:
        opened = self.emit.helper(results_in, load("S"), ast.Constant(slot))
        self.assign("M", ast.BoolOp(ast.Or(), [subscript(load("S"), slot), opened]), span)
        self.assign("K", key[0] if len(key) == 1 else pack(*key), span)
        self.add(
            ast.If(compare(load("K"), "in", load("M")), [ast.Return(subscript(load("M"), load("K")))], []),
            span,
        )
        is_full = compare(self.emit.helper(len, load("M")), ">", ast.Constant(MOST_RESULTS))
        self.add(ast.If(is_full, [ast.Expr(opened)], []), span)

    def give(self, value: ir.Expr) -> None:
        kept = ast.Subscript(load("M"), load("K"), ast.Store())
        self.add(ast.Assign([store("R"), kept], self.value(value)), value.span)
        self.add(ast.Return(load("R")), value.span)


def lower_routine(code: Code, mode: Mode, routine: Routine, name: str) -> list[ast.stmt]:
    return _RoutineLowering(code, mode, routine, name).run()


class _RoutineLowering(_Lowering):
    def __init__(self, code: Code, mode: Mode, routine: Routine, name: str) -> None:
        super().__init__(code, mode, routine.origin)
        self.routine, self.name, self.mode = routine, name, mode
        self.count = 0
        self.result = ir.Local("result", routine.type)
        self.has_ending = bool(self.is_traced or routine.after or routine.sort in ("phase", "action"))
        self.ending = self.block(routine.span)
        # The conditions that the current statement is under, for the tracer.
        self.conditions: list[ir.Local] = []
        # Likewise the lists of the loops that it is in.
        self.lists: list[ir.Local] = []

    def run(self) -> list[ast.stmt]:
        routine, span, emit = self.routine, self.routine.span, self.emit
        first = Draft(self.name, span, needs=[emit.name(local) for local in routine.locals])
        args = tuple(ir.get(local, span) for local in routine.locals)
        self.out = first.body
        if self.is_traced:
            shadows = ast.Tuple([store(self.shadow(local)) for local in routine.locals], ast.Store())
            self.add(
                ast.Assign([shadows], on_tracer("enter", emit.constant(routine), *map(load, first.needs))),
                span,
            )
        if routine.sort == "phase":
            self.add(on_position("enter", emit.constant(routine)), span)
        self.pay(self.code.costs.of(routine.body), span)
        self.fire(routine.before, args)
        self.body(mergeable(routine) if self.mode is Mode.MERGING else routine.body)
        self.give(constant(None, span))
        self.out = self.ending.body
        self.fire(routine.after, args)
        if routine.sort == "phase":
            self.add(on_position("leave", emit.constant(routine)), span)
        if routine.sort in ("phase", "action"):
            self.hand_over(ir.Ask(span, t.NOTHING, "settle", Question(routine.origin, span), ()))
        if self.is_traced:
            self.add(on_tracer("leave", emit.constant(routine), load(self.shadow(self.result))), span)
        self.exit(RETURN, None, load(emit.name(self.result)), span)
        return [self.define(b.name, ["given", *b.needs], b.body, b.span) for b in pass_locals(first)]

    def fire(self, guards: list[Routine], args: tuple[ir.Expr, ...]) -> None:
        for guard in guards:
            self.hand_over(ir.Invoke(guard.span, t.NOTHING, guard, args[: len(guard.params)]))

    def block(self, span: Span) -> Draft:
        self.count += 1
        return Draft(f"{self.name}_{self.count}", span, self.count)

    def exit(self, instruction: int, target: Draft | None, payload: ast.expr, span: Span) -> None:
        onward = (load(target.name), continuation(target)) if target else (ast.Constant(None), pack())
        self.add(ast.Return(pack(ast.Constant(instruction), *onward, payload)), span)

    def jump(self, target: Draft, span: Span) -> None:
        """The way back to the top of a loop is through the machine, which counts the rounds."""
        if target.is_loop or target.number % _LONGEST_RUN == 0:
            self.exit(JUMP, target, ast.Constant(None), span)
        else:
            self.add(ast.Return(direct_call(target)), span)

    def shadow(self, local: ir.Local) -> str:
        return self.emit.shadows.setdefault(local, "t" + self.emit.name(local)[1:])

    def keep_taint(self, local: ir.Local, span: Span) -> None:
        if self.is_traced:
            self.assign(self.shadow(local), attribute(load("T"), "taint"), span)

    def value(self, node: ir.Expr) -> ast.expr:
        node = self.hoister.pure(node)
        self.clear_taint(node.span)
        return self.emit(node)

    def clear_taint(self, span: Span) -> None:
        if self.is_traced:
            self.add(on_tracer("set_aside"), span)

    def statement(self, node: ir.Statement) -> None:
        match node:
            case ir.Do(value=ir.Sequence(body=body, value=value)):
                self.body((*body, ir.Do(node.span, value)))
            case ir.Do(value=ir.Invoke() | ir.Ask() as value):
                self.hand_over(value)
            case ir.Write():
                self.write(node)
            case ir.End():
                label, winner = map(self.emit, self.hoister.in_order([node.label, node.winner]))
                self.exit(END, None, pack(label, winner, self.emit.constant(node.origin)), node.span)
            case _:
                super().statement(node)

    def set(self, local: ir.Local, value: ir.Expr) -> None:
        if isinstance(value, ir.Invoke | ir.Ask):
            self.hand_over(value)
            given = load("given")
            is_example = self.routine.sort == "example"
            self.assign(
                self.emit.name(local),
                self.emit.helper(runtime.unless_ended, given) if is_example else given,
                value.span,
            )
        else:
            super().set(local, value)
        self.keep_taint(local, value.span)

    def hand_over(self, node: ir.Invoke | ir.Ask) -> None:
        """Call a routine, and go on in a new block, where `given` is its value."""
        span, emit, args = node.span, self.emit, list(node.args)
        is_settling = isinstance(node, ir.Ask) and node.name == "settle"
        if is_settling and not self.code.can_settle:
            return
        if isinstance(node, ir.Ask) and node.name.startswith("choose"):
            seen = self.routine.locals if node.question.tactics else ()
            args.append(ir.Op(span, t.UNKNOWN, "list", tuple(ir.get(local, span) for local in seen)))
        if self.is_traced:
            args = [self.hoister.set_aside(arg) for arg in args]
            taints = (
                load(self.shadow(a.local)) if isinstance(a, ir.Get) else emit.constant(frozenset())
                for a in args
            )
            self.add(on_tracer("pass_on", *taints), span)
        values = [*map(emit, self.hoister.in_order(args))]
        if isinstance(node, ir.Invoke) and node.routine.sort == "phase" and self.mode is Mode.PLAIN:
            callee = emit.helper(questions.phase_entry, load("S"), emit.constant(node.routine))
        elif isinstance(node, ir.Invoke):
            callee = load(self.code.routine_name(node.routine, self.mode))
        else:
            callee = emit.constant(questions.ROUTINES[node.name])
            values.insert(0, emit.constant(node.question))
        causes = [load(self.shadow(local)) for local in self.conditions + self.lists]
        if causes:
            self.add(on_tracer("wait_under", *causes), span)
        onward = self.block(span)
        if is_settling:
            self.skip_if(attribute(subscript(load("S"), -1), "is_settled"), onward, span)
        if isinstance(node, ir.Invoke) and node.is_last:
            self.add(ast.Return(pack(ast.Constant(JUMP), callee, pack(*values), ast.Constant(None))), span)
        else:
            self.exit(CALL, onward, pack(callee, pack(*values)), span)
        self.out = onward.body
        if causes:
            self.add(on_tracer("stop_waiting"), span)

    def write(self, node: ir.Write) -> None:
        span, emit = node.span, self.emit
        parts = [node.key or constant(None, span), _guard_growth(node.value)]
        key, value = (
            [self.hoister.set_aside(part) for part in parts]
            if self.is_traced
            else self.hoister.in_order(parts)
        )
        during = [emit.constant(part) for part in node.during or ()]
        place = [emit.constant(node.store), emit.weighed(key), emit.weighed(value)]
        if not self.is_traced:
            target = node.store
            is_plain = not (
                target.is_mutual or target in self.code.droppers or (target.kind and target.kind.is_deleted)
            )
            self.add(on_position("hold" if during else "put" if is_plain else "write", *during, *place), span)
            return
        causes = [*self.conditions, *(part.local for part in (key, value) if isinstance(part, ir.Get))]
        taints = pack(*(load(self.shadow(local)) for local in causes))
        self.add(on_tracer("write", emit.constant(self.origin), taints, *place, *during), span)

    def give(self, value: ir.Expr) -> None:
        if self.has_ending:
            self.set(self.result, value)
            self.jump(self.ending, value.span)
        else:
            self.exit(RETURN, None, self.value(value), value.span)

    def leave_loop(self, is_break: bool, span: Span) -> None:
        if targets := self.loops[-1]:
            self.jump(targets[is_break], span)
        else:
            super().leave_loop(is_break, span)

    def branch(self, branches: tuple[ir.Branch, ...], otherwise: ir.Body) -> None:
        outer, first = self.conditions, branches[0]
        if self.is_traced and isinstance(test := self.hoister.set_aside(first.condition), ir.Get):
            self.conditions = [*outer, test.local]
            branches = (ir.Branch(first.span, test, first.body), *branches[1:])
        super().branch(branches, otherwise)
        self.conditions = outer

    def rejoin(self, ways: list[tuple[list[ast.stmt], list[ast.stmt]]], span: Span) -> None:
        if any(start is not end for start, end in ways):
            after = self.block(span)
            for _, self.out in ways:
                self.jump(after, span)
            self.out = after.body

    def for_loop(self, node: ir.For) -> None:
        span, emit = node.span, self.emit
        items = ir.Local("items", node.items.type)
        self.set(items, node.items)
        if self.is_traced:
            self.assign(self.shadow(node.local), load(self.shadow(items)), span)
        if not any(map(suspends, node.body)):
            super().for_loop(ir.For(span, node.local, ir.get(items, span), node.body))
            return
        every, index = emit.name(items), emit.name(ir.Local("index", t.INT))
        self.assign(index, ast.Constant(0), span)
        top, after = self.begin_loop(span)
        self.skip_if(compare(load(index), "==", emit.helper(len, load(every))), after, span)
        self.assign(emit.name(node.local), subscript(load(every), load(index)), span)
        self.assign(index, ast.BinOp(load(index), ast.Add(), ast.Constant(1)), span)
        if alive := emit.is_alive(node.local):
            self.skip_if(compare(alive, "is", ast.Constant(False)), top, span)
        outer, self.lists = self.lists, [*self.lists, items] if self.is_traced else []
        self.finish_loop(node.body, span)
        self.lists = outer

    def while_loop(self, node: ir.While) -> None:
        if suspends(node):
            self.begin_loop(node.span)
            self.finish_loop(_tested(node), node.span)
        else:
            super().while_loop(node)

    def begin_loop(self, span: Span) -> tuple[Draft, Draft]:
        top, after = self.block(span), self.block(span)
        self.jump(top, span)
        top.is_loop, self.out = True, top.body
        self.loops.append((top, after))
        return top, after

    def skip_if(self, test: ast.expr, target: Draft, span: Span) -> None:
        outer, self.out = self.out, []
        self.jump(target, span)
        outer.append(ast.If(test, self.out, []))
        self.out = outer

    def finish_loop(self, body: ir.Body, span: Span) -> None:
        self.pay(self.code.costs.of(body), span)
        self.body(body)
        targets = self.loops.pop()
        assert targets
        self.jump(targets[0], span)
        self.out = targets[1].body
