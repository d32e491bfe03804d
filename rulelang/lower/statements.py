"""Lowers a body: takes the effects out of its expressions, cuts it into blocks, and prices it."""

from __future__ import annotations

from typing import NamedTuple

from msgspec.structs import replace

from rulelang.citations import Origin
from rulelang.diagnostics import Span
from rulelang.lower import blocks as b
from rulelang.lower.fuel import Costs, Meter, held_to_size
from rulelang.lower.hoist import Hoister
from rulelang.lower.liveness import fill_in_locals
from rulelang.program import Program, ir, prices
from rulelang.program import types as t
from rulelang.program.declarations import Function, Question, Routine
from rulelang.program.operations import Op

# A rule counts as run when one of these does. A `when` condition or an action's list is only a test.
_CITED_SORTS = ("const", "def", "modifiers", "permission")
_CHOICES = (Op.CHOOSE, Op.CHOOSE_OR_PASS, Op.CHOOSE_SOME)
# Blocks that may follow each other directly, before one goes back to the machine.
_LONGEST_RUN = 50


class Lowerer:
    """Lowers the bodies of one program."""

    def __init__(self, program: Program) -> None:
        self.costs = Costs()
        self.can_settle = bool(program.watches or program.invariants)

    def function(self, function: Function) -> b.LoweredFunction:
        lowering = _Lowering(self.costs, function.origin)
        if function.sort in _CITED_SORTS:
            lowering.add(b.Cite(function.span, function.origin))
        lowering.pay(self.costs.of_function(function), function.span)
        lowering.body(function.body)
        return b.LoweredFunction(function, lowering.out, lowering.meter.originals)

    def routine(self, routine: Routine, body: ir.Body) -> b.LoweredRoutine:
        """`body` is the routine's own, or one with the same meaning."""
        return _RoutineLowering(self, routine).run(body)


class _CutLoop(NamedTuple):
    top: b.Block
    after: b.Block


class _Way(NamedTuple):
    """One arm of an `if`. Its start and its end are different lists if it was cut."""

    start: b.Statements
    end: b.Statements


class _Lowering:
    """All that a function needs."""

    def __init__(self, costs: Costs, origin: Origin) -> None:
        self.costs, self.origin = costs, origin
        self.meter, self.hoister = Meter(costs), Hoister(self.statement)
        self.out: b.Statements = []
        # The open loops; None for one that is whole.
        self.loops: list[_CutLoop | None] = []

    def add(self, statement: ir.Statement) -> None:
        self.out.append(statement)

    def pay(self, cost: float, span: Span) -> None:
        if cost >= prices.WORTH_PAYING:
            self.add(b.Pay(span, int(cost)))

    def value(self, node: ir.Expr) -> ir.Expr:
        return self.meter.value(self.hoister.pure(node))

    def values(self, *nodes: ir.Expr) -> tuple[ir.Expr, ...]:
        return tuple(map(self.meter.value, self.hoister.in_order(list(nodes))))

    def body(self, statements: ir.Body) -> None:
        for statement in statements:
            self.statement(statement)

    def nested(self, statements: ir.Body) -> _Way:
        outer = self.out
        start = self.out = []
        self.body(statements)
        end, self.out = self.out, outer
        return _Way(start, end)

    def statement(self, node: ir.Statement) -> None:
        match node:
            case ir.Set(local=local, value=value):
                self.set(local, held_to_size(value) if local.is_variable and self.may_repeat() else value)
            case ir.Do(value=value):
                self.add(ir.Do(node.span, self.value(value)))
            case ir.If():
                self.branch(node)
            case ir.For():
                self.for_loop(node)
            case ir.While():
                self.while_loop(node)
            case ir.Break() | ir.Continue():
                self.leave_round(node)
            case ir.Return(value=value):
                self.give(value)
            case ir.Trace(notice=notice, args=args):
                self.add(ir.Trace(node.span, notice, self.values(*args)))
            case ir.Cited(origin=origin, body=body):
                self.add(b.Cite(node.span, origin))
                outer, self.origin = self.origin, origin
                self.body(body)
                self.origin = outer
            case _:
                raise AssertionError(node)

    def may_repeat(self) -> bool:
        return bool(self.loops)

    def set(self, local: ir.Local, value: ir.Expr) -> None:
        self.add(ir.Set(value.span, local, self.value(value)))

    def give(self, value: ir.Expr) -> None:
        self.add(ir.Return(value.span, self.value(value)))

    def leave_round(self, node: ir.Break | ir.Continue) -> None:
        self.add(node)

    def branch(self, node: ir.If) -> None:
        first, condition = node.branches[0], self.value(node.branches[0].condition)
        then, otherwise = self.nested(first.body), self.nested(_rest_of(node))
        self.add(b.Test(first.span, condition, None, then.start, otherwise.start))

    def whole_loop(self, body: ir.Body) -> b.Statements:
        self.loops.append(None)
        self.meter.loops += 1
        way = self.nested(body)
        self.meter.loops -= 1
        self.loops.pop()
        return way.start

    def for_loop(self, node: ir.For) -> None:
        items = self.meter.counted(node, self.hoister.pure(node.items), max(1, self.costs.of(node.body)))
        self.add(b.Loop(node.span, node.local, items, self.whole_loop(node.body)))

    def while_loop(self, node: ir.While) -> None:
        payment = b.Pay(node.span, prices.STEP + int(self.costs.of([node])))
        self.add(b.Forever(node.span, [payment, *self.whole_loop(_tested(node))]))


def _rest_of(node: ir.If) -> ir.Body:
    first, *others = node.branches
    return (ir.If(first.span, tuple(others), node.otherwise),) if others else node.otherwise


def _tested(node: ir.While) -> ir.Body:
    return ir.when(ir.Apply(node.span, t.BOOL, Op.NOT, (node.condition,)), ir.Break(node.span)), *node.body


class _RoutineLowering(_Lowering):
    def __init__(self, lowerer: Lowerer, routine: Routine) -> None:
        super().__init__(lowerer.costs, routine.origin)
        self.routine, self.can_settle = routine, lowerer.can_settle
        self.count = 0
        self.result = ir.Local("result", routine.type)
        self.has_ending = bool(routine.after or routine.sort in ("phase", "action"))
        self.ending = self.block(routine.span)
        # The conditions that the current statement is under, and the lists of the cut loops round it.
        self.conditions: tuple[ir.Local, ...] = ()
        self.lists: tuple[ir.Local, ...] = ()
        # Of the innermost of those loops that goes through things or members.
        self.item: ir.Local | None = None

    def run(self, body: ir.Body) -> b.LoweredRoutine:
        routine, span = self.routine, self.routine.span
        first = b.Block(b.block_id(routine), span, locals=tuple(routine.locals))
        self.out = first.body
        if routine.sort == "phase":
            self.add(b.EnterPhase(span, routine))
        self.pay(self.costs.of(routine.body), span)
        self.fire(routine.before)
        self.body(body)
        self.give(ir.constant(None, span))
        self.out = self.ending.body
        self.fire(routine.after)
        if routine.sort == "phase":
            self.add(b.LeavePhase(span, routine))
        if routine.sort in ("phase", "action"):
            self.call(ir.Ask(span, t.NOTHING, Op.SETTLE, Question(routine.origin, span), ()))
        self.add(ir.Return(span, ir.get(self.result, span)))
        return b.LoweredRoutine(routine, fill_in_locals(first), self.meter.originals)

    def fire(self, guards: list[Routine]) -> None:
        args = tuple(ir.get(local, self.routine.span) for local in self.routine.locals)
        for guard in guards:
            self.call(ir.Invoke(guard.span, t.NOTHING, guard, args[: len(guard.params)]))

    def block(self, span: Span) -> b.Block:
        self.count += 1
        return b.Block(b.block_id(self.routine, self.count), span)

    def jump(self, target: b.Block, span: Span) -> b.Jump:
        is_a_round = any(loop and loop.top is target for loop in self.loops)
        return b.Jump(span, target, is_a_round or b.block_number(target.id) % _LONGEST_RUN == 0)

    def may_repeat(self) -> bool:
        return True

    def statement(self, node: ir.Statement) -> None:
        match node:
            case ir.Do(value=ir.Sequence(body=body, value=value)):
                self.body((*body, ir.Do(node.span, value)))
            case ir.Do(value=ir.Invoke() | ir.Ask() as value):
                self.call(value)
            case ir.Write():
                self.write(node)
            case ir.End():
                label, winner = self.values(node.label, node.winner)
                self.add(replace(node, label=label, winner=winner))
            case _:
                super().statement(node)

    def set(self, local: ir.Local, value: ir.Expr) -> None:
        if isinstance(value, ir.Invoke | ir.Ask):
            self.call(value, local)
        else:
            super().set(local, value)

    def call(self, node: ir.Invoke | ir.Ask, result: ir.Local | None = None) -> None:
        """Ends the current block, and goes on in the one that the callee comes back to."""
        span, args = node.span, node.args
        callee, question = (node.op, node.question) if isinstance(node, ir.Ask) else (node.routine, None)
        if callee is Op.SETTLE and not self.can_settle:
            return
        if question and callee in _CHOICES:
            for_tactics = self.routine.locals if question.tactics or question.reasons else ()
            args += (ir.Apply(span, t.UNKNOWN, Op.LIST, tuple(ir.get(x, span) for x in for_tactics)),)
        args, onward, under = self.values(*args), self.block(span), self.conditions + self.lists
        if_settled = self.jump(onward, span) if callee is Op.SETTLE else None
        is_last = isinstance(node, ir.Invoke) and node.is_last
        way_on = None if is_last else onward
        self.add(b.Call(span, callee, question, args, way_on, under, if_settled, self.item))
        self.out = onward.body
        self.add(b.Resume(span, result, bool(under)))

    def write(self, node: ir.Write) -> None:
        parts = self.hoister.in_order([node.key or ir.constant(None, node.span), held_to_size(node.value)])
        key, value = map(self.meter.gone_through, parts)
        self.add(b.Change(node.span, replace(node, key=key, value=value), self.origin, self.conditions))

    def give(self, value: ir.Expr) -> None:
        if self.has_ending:
            self.set(self.result, value)
            self.add(self.jump(self.ending, value.span))
        else:
            super().give(value)

    def leave_round(self, node: ir.Break | ir.Continue) -> None:
        if loop := self.loops[-1]:
            self.add(self.jump(loop.after if isinstance(node, ir.Break) else loop.top, node.span))
        else:
            self.add(node)

    def branch(self, node: ir.If) -> None:
        first, condition = node.branches[0], self.value(node.branches[0].condition)
        name = None if isinstance(condition, ir.Const) else ir.Local("condition", t.BOOL)
        outer = self.conditions
        self.conditions = (*outer, name) if name else outer
        ways = self.nested(first.body), self.nested(_rest_of(node))
        self.conditions = outer
        self.add(b.Test(first.span, condition, name, ways[0].start, ways[1].start))
        if any(way.start is not way.end for way in ways):
            after = self.block(first.span)
            for way in ways:
                way.end.append(self.jump(after, first.span))
            self.out = after.body

    def for_loop(self, node: ir.For) -> None:
        span, items = node.span, ir.Local("items", node.items.type)
        self.set(items, node.items)
        if not any(map(ir.suspends, node.body)):
            super().for_loop(replace(node, items=ir.get(items, span)))
            return
        index = ir.Local("index", t.INT)
        self.set(index, ir.constant(0, span, t.INT))
        loop = self.begin_loop(span)
        self.add(
            b.NextItem(span, node.local, items, index, self.jump(loop.after, span), self.jump(loop.top, span))
        )
        outer, self.lists = (self.lists, self.item), (*self.lists, items)
        self.item = node.local if isinstance(node.local.type, t.Kind | t.Enum) else self.item
        self.finish_loop(loop, node.body, span)
        self.lists, self.item = outer

    def while_loop(self, node: ir.While) -> None:
        if ir.suspends(node):
            self.finish_loop(self.begin_loop(node.span), _tested(node), node.span)
        else:
            super().while_loop(node)

    def begin_loop(self, span: Span) -> _CutLoop:
        loop = _CutLoop(self.block(span), self.block(span))
        self.add(self.jump(loop.top, span))
        self.loops.append(loop)
        self.out = loop.top.body
        return loop

    def finish_loop(self, loop: _CutLoop, body: ir.Body, span: Span) -> None:
        self.pay(self.costs.of(body), span)
        self.body(body)
        self.add(self.jump(loop.top, span))
        self.loops.pop()
        self.out = loop.after.body
