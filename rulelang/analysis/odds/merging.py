"""Rewrites a routine so that equal futures have equal frames, without changing its odds.

Exact odds merge every two stops that have the same frame and state. Written plainly, many rules
never allow that: `sum(t[f] for f in pool(30, d6))` holds one of 6^30 lists. Dice are independent,
so it changes no probability to roll each one as it is needed, to keep a running total in place of
the list, or to forget an order that nothing reads. It does change the order of the dice, which is
why play does not use this form.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import count, repeat
from typing import Any

from msgspec.structs import replace

from rulelang.analysis.odds.hands import with_deals
from rulelang.analysis.odds.open_ended import extreme
from rulelang.analysis.odds.tallies import as_tally
from rulelang.diagnostics import Span
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Function, Question, Routine, Store
from rulelang.program.ir import changes_state, constant, suspends
from rulelang.program.operations import Op, Order

# Those that can take their list an item at a time.
_REDUCERS = (Op.SUM, Op.COUNT, Op.MIN_OF, Op.MAX_OF)
# Makes a routine, with these parameters, for a part of the one that is being rewritten.
_NewPart = Callable[[Span, list[ir.Local]], Routine]


def mergeable(routine: Routine) -> ir.Body:
    return _mergeable(routine, "part", keeps_lists=False)


def mergeable_further(routine: Routine) -> ir.Body:
    """For the explorers that swap cards and cap totals. A loop that deals stays in its routine, where its
    cards can be followed, and `min` and `max` can take open numbers."""

    def with_open_numbers(_: ir.Node, node: ir.Node) -> ir.Node:
        if isinstance(node, ir.Apply) and node.op in (Op.MIN, Op.MAX) and t.is_numeric(node.type):
            pick = partial(extreme, 1 if node.op is Op.MAX else -1)
            return replace(node, op=Op.EXTREME, args=(constant(pick, node.span), *node.args))
        return node

    body: ir.Body = ir.transform(_mergeable(routine, "piece", keeps_lists=True), with_open_numbers)
    return body


def _mergeable(routine: Routine, part: str, keeps_lists: bool) -> ir.Body:
    """`part` goes in the ids of the routines that it makes, which no two rewritings may share."""
    if routine.sort == "outlined":
        return routine.body
    body = _postpone_pools(ir.transform(routine.body, _inline_pool_readers))
    body = with_deals(routine, body)
    unordered = _OrderAnalysis().unordered(body, returns_unordered=False)
    if not routine.after and routine.sort not in ("phase", "action"):
        body = _with_tail_calls(body)

    numbers = count(1)

    def part_of_it(span: Span, locals: list[ir.Local]) -> Routine:
        name = f"{routine.id}, {part} {next(numbers)}"
        return Routine(name, routine.name, "outlined", routine.origin, span, locals=locals)

    def rewrite(old: ir.Node, node: ir.Node) -> ir.Node:
        return _rewrite(node, old in unordered, part_of_it)

    return _outline_loops(routine, ir.transform(body, rewrite), part_of_it, keeps_lists)


def _outline_loops(routine: Routine, body: ir.Body, new_part: _NewPart, keeps_lists: bool) -> ir.Body:
    """Make a procedure of each loop that does nothing but roll, so that its odds are worked out once
    and not again in every state of the battle round it."""

    def locals_of(nodes: Iterable[ir.Node]) -> list[ir.Local]:
        return [node.local for node in ir.walk(nodes) if isinstance(node, ir.Get | ir.Set | ir.For | ir.Each)]

    mentions = Counter(routine.locals + locals_of(body))

    def outline(old: ir.Node, node: ir.Node) -> ir.Node:
        if not isinstance(node, ir.For | ir.Comprehension):
            return node
        span, first = node.span, node if isinstance(node, ir.For) else node.parts[0]
        assert isinstance(first, ir.For | ir.Each)
        items = ir.Local("items", first.items.type)
        first_here: Any = replace(first, items=ir.get(items, span))
        loop = (
            replace(node, parts=(first_here, *node.parts[1:]))
            if isinstance(node, ir.Comprehension)
            else first_here
        )
        inside = Counter(locals_of([old]))
        outer = [x for x in dict.fromkeys(locals_of([loop])) if mentions[x] > inside[x]]
        changed = [x for x in outer if any(isinstance(s, ir.Set) and s.local is x for s in ir.walk([loop]))]
        if keeps_lists and not all(t.is_numeric(x.type) for x in changed):
            return node
        part = new_part(span, [items, *outer])
        if isinstance(loop, ir.For):
            part.body = (
                loop,
                ir.Return(span, ir.Apply(span, t.UNKNOWN, Op.LIST, tuple(ir.get(x, span) for x in changed))),
            )
        elif isinstance(loop, ir.Expr):
            part.body = (ir.Return(span, loop),)
        if reads_if_only_chance(part) is None or any(
            isinstance(x, ir.Return) or getattr(x, "is_last", False) for x in ir.walk([loop])
        ):
            return node
        part = as_tally(part, loop, changed)
        call = _summary(
            part, (first.items, *(ir.get(x, span) for x in outer)), getattr(node, "type", t.UNKNOWN), span
        )
        if isinstance(node, ir.Expr):
            return call
        values = ir.Local("values", t.UNKNOWN)
        parts = (
            ir.Apply(span, x.type, Op.ITEM, (ir.get(values, span), constant(i, span)))
            for i, x in enumerate(changed)
        )
        return ir.Cited(
            span, routine.origin, (ir.Set(span, values, call), *map(ir.Set, repeat(span), changed, parts))
        )

    result: ir.Body = ir.transform(body, outline)
    return result


def _summary(routine: Routine, args: tuple[ir.Expr, ...], type: t.Type, span: Span) -> ir.Ask:
    return ir.Ask(span, type, Op.SUMMARY, Question(routine.origin, span), (constant(routine, span), *args))


def _is_pool(node: ir.Node) -> bool:
    return isinstance(node, ir.Ask) and node.op in (Op.POOL, Op.BAG_OF_DICE)


def _one_by_one(pool: Any, local: ir.Local) -> tuple[ir.Each, ir.Each]:
    span, (dice, number) = pool.span, pool.args
    roll = ir.Ask(span, local.type, Op.ROLL, pool.question, (dice,))
    rounds = ir.Each(span, ir.Local("round", t.INT), ir.Apply(span, t.UNKNOWN, Op.POOL_ROUNDS, (number,)))
    return rounds, ir.Each(span, local, ir.Apply(span, t.UNKNOWN, Op.LIST, (roll,)))


def _rewrite(node: ir.Node, is_unordered: bool, new_part: _NewPart) -> ir.Node:
    span = node.span
    match node:
        case ir.Ask(op=Op.POOL) if is_unordered:
            return replace(node, op=Op.BAG_OF_DICE)
        case ir.For() if _is_pool(node.items):
            rounds, die = _one_by_one(node.items, node.local)
            (roll,) = ir.children(die.items)
            assert isinstance(roll, ir.Expr)
            return ir.For(span, rounds.local, rounds.items, (ir.Set(span, node.local, roll), *node.body))
        case ir.Comprehension():
            parts: list[ir.Each | ir.Expr] = []
            for part in node.parts:
                is_pool = isinstance(part, ir.Each) and _is_pool(part.items)
                parts += (
                    _one_by_one(part.items, part.local) if is_pool and isinstance(part, ir.Each) else [part]
                )
            node = replace(node, parts=tuple(parts))
            return (
                replace(node, gives="bag")
                if is_unordered and node.gives == "list" and suspends(node)
                else node
            )
        case ir.Apply(op=op, args=(items, *rest)) if op in _REDUCERS:
            if _is_pool(items):
                die_local = ir.Local("die", t.INT)
                items = ir.Comprehension(
                    span, items.type, _one_by_one(items, die_local), ir.get(die_local, span), "bag"
                )
            if not (isinstance(items, ir.Comprehension) and items.gives == "bag"):
                return node
            if op in (Op.MIN_OF, Op.MAX_OF):
                return replace(node, args=(replace(items, gives="min" if op is Op.MIN_OF else "max"), *rest))
            one = ir.Sequence(span, t.INT, (ir.Do(span, items.item),), constant(1, span, t.INT))
            return replace(items, type=node.type, item=items.item if op is Op.SUM else one, gives="sum")
        case ir.Compare(operands=(ir.Ask(op=Op.ROLL) as roll, target)):
            # A check has two outcomes, however many faces lead to each.
            local = ir.Local("target", target.type)
            check = new_part(span, [local])
            check.body = (ir.Return(span, replace(node, operands=(roll, ir.get(local, span)))),)
            return _summary(check, (target,), node.type, span)
        case ir.Invoke(is_last=False) if reads_if_only_chance(node.routine) is not None:
            return _summary(node.routine, node.args, node.type, span)
    return node


def _inline_pool_readers(_: ir.Node, node: ir.Node) -> ir.Node:
    """Put a one-line def in place of its call if it is given a pool, to lay bare what it does with it."""
    match node:
        case ir.Call(function=Function(body=(ir.Return(value=value),)) as function) if any(
            map(_is_pool, node.args)
        ):
            fresh = cache(replace)

            def renamed(_: ir.Node, part: ir.Node) -> ir.Node:
                return (
                    replace(part, local=fresh(part.local))
                    if isinstance(part, ir.Get | ir.Set | ir.Each)
                    else part
                )

            given = tuple(map(ir.Set, repeat(node.span), map(fresh, function.locals), node.args))
            return ir.Sequence(node.span, node.type, given, ir.transform(value, renamed))
    return node


def _postpone_pools(body: ir.Body) -> ir.Body:
    """A pool that is kept in a local and then gone through once need not be rolled until then."""
    nodes = list(ir.walk(body))
    reads = [node for node in nodes if isinstance(node, ir.Get)]
    postponed: dict[ir.Node, ir.Node] = {}
    for node in nodes:
        if isinstance(node, ir.Set) and isinstance(pool := node.value, ir.Ask) and _is_pool(pool):
            uses = [read for read in reads if read.local is node.local]
            if len(uses) == 1 and not node.local.is_variable and _is_gone_through_once(nodes, node, uses[0]):
                number = ir.Local("number", t.INT)
                postponed[node] = ir.Set(node.span, number, pool.args[1])
                postponed[uses[0]] = replace(pool, args=(pool.args[0], ir.get(number, node.span)))
    result: ir.Body = ir.transform(body, lambda old, node: postponed.get(old, node))
    return result


def _is_gone_through_once(nodes: list[ir.Node], rolled: ir.Set, use: ir.Get) -> bool:
    def repeated(node: ir.Node) -> list[ir.Node]:
        match node:
            case ir.For():
                return list(ir.walk(node.body))
            case ir.While() | ir.Visible():
                return list(ir.walk([node]))
            case ir.Comprehension():
                return list(ir.walk([*node.parts[1:], node.item]))
        return []

    parent = next(node for node in nodes if use in ir.children(node))
    is_consumed = isinstance(parent, ir.For | ir.Each) or (
        isinstance(parent, ir.Apply) and parent.op in _REDUCERS
    )
    return is_consumed and not any(use in part and rolled not in part for part in map(repeated, nodes))


def _with_tail_calls(body: ir.Body, is_last: bool = True) -> ir.Body:
    """A procedure that re-rolls by calling itself then goes round a cycle, not down an endless stack."""
    result = []
    for statement, following in zip(body, (*body[1:], None), strict=False):
        is_bare_return = isinstance(following, ir.Return) and getattr(following.value, "value", 0) is None
        ends = is_last if following is None else is_bare_return
        match statement:
            case ir.Return(value=ir.Invoke() as call):
                statement = replace(statement, value=replace(call, is_last=True))
            case ir.Do(value=ir.Invoke(type=t.NOTHING) as call) if ends:
                statement = replace(statement, value=replace(call, is_last=True))
            case ir.Return(value=ir.Conditional() as choice):
                branch = ir.Branch(choice.span, choice.condition, (ir.Return(choice.span, choice.then),))
                (statement,) = _with_tail_calls(
                    (ir.If(choice.span, (branch,), (ir.Return(choice.span, choice.otherwise),)),)
                )
            case ir.If(branches=branches, otherwise=otherwise):
                branches = tuple(
                    replace(branch, body=_with_tail_calls(branch.body, ends)) for branch in branches
                )
                statement = replace(statement, branches=branches, otherwise=_with_tail_calls(otherwise, ends))
            case ir.Cited():
                statement = replace(statement, body=_with_tail_calls(statement.body, ends))
        result.append(statement)
    return tuple(result)


class _OrderAnalysis:
    """Finds the lists whose order nothing depends on."""

    def __init__(self) -> None:
        self._params: dict[tuple[Function | Routine, bool], list[bool]] = {}

    def unordered(self, body: ir.Body, returns_unordered: bool) -> set[ir.Node]:
        ordered: set[ir.Local] = set()
        while True:
            found: set[ir.Node] = set()
            pending: list[tuple[ir.Node, bool]] = [(statement, False) for statement in body]
            before = len(ordered)
            while pending:
                node, is_free = pending.pop()
                if is_free:
                    found.add(node)
                elif isinstance(node, ir.Get):
                    ordered.add(node.local)
                free = list(self._free_parts(node, is_free, ordered, returns_unordered))
                pending += [(part, part in free) for part in ir.children(node)]
            if len(ordered) == before:
                return found

    def _free_parts(
        self, node: ir.Node, is_free: bool, ordered: set[ir.Local], returns: bool
    ) -> Iterator[ir.Node]:
        match node:
            case ir.Apply(op=op) if op.order is Order.IGNORES:
                yield node.args[0]
            case ir.Apply(op=op) if op.order is Order.KEEPS and is_free:
                yield from node.args
            case ir.Compare(operators=("in" | "not in",)):
                yield node.operands[1]
            case ir.Comprehension() if (is_free or node.gives != "list") and not _has_effects(node):
                yield from (part for part in node.parts if isinstance(part, ir.Each))
            case ir.Each() if is_free:
                yield node.items
            case ir.Set() if node.local not in ordered:
                yield node.value
            case ir.Return() if returns:
                yield node.value
            case (
                ir.Call(function=callee)
                | ir.Invoke(routine=Routine(before=[], after=[], questions=[]) as callee)
            ):
                # The cost of a step is called without its last two values, which the search fills in.
                are_free = self._free_params(callee, is_free)[: len(node.args)]
                yield from (arg for arg, free in zip(node.args, are_free, strict=True) if free)

    def _free_params(self, callee: Function | Routine, is_free: bool) -> list[bool]:
        if (callee, is_free) not in self._params:
            self._params[callee, is_free] = [False] * len(callee.locals)  # In case it is recursive.
            free = self.unordered(callee.body, is_free)
            ordered = {
                node.local for node in ir.walk(callee.body) if isinstance(node, ir.Get) and node not in free
            }
            self._params[callee, is_free] = [local not in ordered for local in callee.locals]
        return self._params[callee, is_free]


def _has_effects(node: ir.Node) -> bool:
    return any(isinstance(part, ir.Invoke) or changes_state(part) for part in ir.walk([node]))


def reads_if_only_chance(routine: Routine) -> set[Store] | None:
    """What a procedure reads, if it rolls or draws and does nothing else. Its odds then need working
    out only once for each set of arguments."""
    reads: set[Store] = set()
    reached, has_chance = [routine], False
    for callee in reached:  # It grows as we go.
        if callee.sort not in ("procedure", "outlined") or callee.before or callee.after:
            return None
        for node in ir.walk(callee.body):
            if changes_state(node) or isinstance(node, ir.Refusal | ir.Visible):
                return None
            has_chance |= isinstance(node, ir.Ask)
            reads |= {node.store} if isinstance(node, ir.Read) else set()
            reads |= node.function.reads if isinstance(node, ir.Call) else set()
            reads |= (
                {kind.alive for kind in t.kinds_in(node.local.type)}
                if isinstance(node, ir.For | ir.Each)
                else set()
            )
            reads |= {kind.alive for kind in t.kinds_in(node.type)} if isinstance(node, ir.Expr) else set()
            called = node.routine if isinstance(node, ir.Invoke) else getattr(node, "value", None)
            if isinstance(called, Routine) and called not in reached:
                reached.append(called)
    return reads if has_chance else None
