"""Spots a loop that deals from a deck of its own, and keeps only totals of what it deals.

Sixty different cards make half a million hands of four, but only a few hundred totals. What each card
adds can be worked out beforehand, and then the ways to each total are counted one card at a time.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import add

from attrs import define
from msgspec.structs import replace

from rulelang.analysis.odds.dice import Totals
from rulelang.analysis.odds.forms import may_fail
from rulelang.diagnostics import Span
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Question, Routine
from rulelang.program.operations import Op
from rulelang.values import Number

_ADD = (Op.PLUS, Op.PLUS_FRACTION)


@define(eq=False, repr=False)
class Deal(Routine):
    """It has no body. It takes a list of what each card adds to some totals, and a list as long as the
    hand. It gives what the hand adds to them."""


def dealt(gains: tuple[tuple[Number, ...], ...], size: int, spend: Callable[[int], None]) -> list[Totals]:
    """The number of hands that come to each set of totals."""
    by_size: list[dict[tuple[Number, ...], int]] = [{(0,) * len(gains[0]): 1}, *({} for _ in range(size))]
    for seen, gain in enumerate(gains):
        for held in reversed(range(max(0, size - len(gains) + seen), min(seen + 1, size))):
            larger = by_size[held + 1]
            spend(1 + len(by_size[held]))
            for before, ways in by_size[held].items():
                after = tuple(map(add, before, gain))
                larger[after] = larger.get(after, 0) + ways
    return list(by_size[size].items())


def with_deals(routine: Routine, body: ir.Body) -> ir.Body:
    """Only the loops at the top of a body are looked at, since each of those runs once."""
    for place, loop in enumerate(body):
        if isinstance(loop, ir.For) and (rest := _as_deal(routine, body[:place], loop, body[place + 1 :])):
            return with_deals(routine, body[:place] + rest)
    return body


def _as_deal(routine: Routine, before: ir.Body, loop: ir.For, after: ir.Body) -> ir.Body | None:
    """What to put for the loop and all that follows it."""
    match loop.items, loop.body:
        case ir.Apply(op=Op.ROUNDS | Op.RANGE), (
            ir.Set(local=card, value=ir.Ask(op=Op.DRAW, args=(ir.Get(local=deck),))),
            *steps,
        ):
            pass
        case _:
            return None
    sets = [step for step in steps if isinstance(step, ir.Set)]
    changed = [card, *(step.local for step in sets)]
    takings = [step for step in sets if step.local is deck and _moves(step, Op.WITHOUT, card)]
    if len(sets) < len(steps) or len(set(changed)) < len(changed) or not takings:
        return None
    if deck in ir.mentioned(after) or deck in routine.locals or not _is_plain(card.type):
        return None
    span, first = loop.span, ir.get(deck, loop.span)
    # Each total, and what a card adds to it.
    gains: dict[ir.Local, ir.Expr] = {}
    starts: list[ir.Statement] = []
    for step in sets:
        value = step.value
        if isinstance(value, ir.Apply) and value.op in _ADD and _is_read(value.args[0], step.local):
            if not _is_pure(value.args[1]) or ir.mentioned([value.args[1]]) & {*changed[1:], loop.local}:
                return None
            gains[step.local] = value.args[1]
        elif _moves(step, Op.JOIN, card) and _starts_empty(step.local, routine, before):
            known = {*routine.locals, *(x.local for x in before if isinstance(x, ir.Set))}
            totals, after = _totalled(step.local, card, after, {x for x in known if not x.is_variable})
            if any(isinstance(x, ir.Get | ir.Set) and x.local is step.local for x in ir.walk(after)):
                return None
            gains |= totals
            starts += [ir.Set(span, total, ir.constant(0, span, t.INT)) for total in totals]
        elif step not in takings:
            return None
    if not gains:
        return None
    rounds, found = ir.Local("rounds", loop.items.type), ir.Local("totals", t.UNKNOWN)
    any_card = replace(card)
    item = ir.transform(
        _apply(Op.LIST, span, *gains.values()),
        lambda _, node: ir.get(any_card, node.span) if _is_read(node, card) else node,
    )
    each = ir.Comprehension(span, t.UNKNOWN, (ir.Each(span, any_card, first),), item)
    deal = Deal(f"{routine.id}, deal", routine.name, "outlined", routine.origin, span)
    deal.locals = [ir.Local("gains", t.UNKNOWN), ir.Local("rounds", t.UNKNOWN)]
    args = (ir.constant(deal, span), each, ir.get(rounds, span))
    counting: list[ir.Statement] = [
        ir.Set(span, found, ir.Ask(span, t.UNKNOWN, Op.SUMMARY, Question(routine.origin, span), args))
    ]
    for place, total in enumerate(gains):
        gain = _apply(Op.ITEM, span, ir.get(found, span), ir.constant(place, span))
        counting.append(ir.Set(span, total, _apply(Op.PLUS, span, ir.get(total, span), gain)))
    # With no rounds the loop does nothing, and with too many it is an error. It is kept for those.
    sizes = (ir.constant(0, span), *(_apply(Op.COUNT, span, x) for x in (ir.get(rounds, span), first)))
    branch = ir.Branch(span, ir.Compare(span, t.BOOL, sizes, ("<", "<=")), tuple(counting))
    plain = replace(loop, items=ir.get(rounds, span), body=(loop.body[0], *takings))
    return (*starts, ir.Set(span, rounds, loop.items), ir.If(span, (branch,), (plain,)), *after)


def _totalled(
    hand: ir.Local, card: ir.Local, after: ir.Body, fixed: set[ir.Local]
) -> tuple[dict[ir.Local, ir.Expr], ir.Body]:
    """Puts a total for each sum or count of the hand that could as well be worked out during the deal."""
    gains: dict[ir.Local, ir.Expr] = {}

    def total(_: ir.Node, node: ir.Node) -> ir.Node:
        span = node.span
        gain: ir.Expr | None = None
        match node:
            case ir.Apply(op=Op.SUM | Op.COUNT as op, args=(ir.Get(local=local),)) if local is hand:
                gain = ir.get(card, span) if op is Op.SUM else ir.constant(1, span, t.INT)
            case ir.Apply(
                op=Op.SUM | Op.COUNT as op,
                args=(ir.Comprehension(parts=(ir.Each() as each, *tests)) as whole,),
            ) if _is_read(each.items, hand):
                rest = [*tests, whole.item]
                if set(ir.free_locals(rest)) <= {each.local, *fixed} and all(map(_is_sure, rest)):
                    one = ir.Apply(span, each.items.type, Op.LIST, (ir.get(card, span),))
                    gain = replace(node, args=(replace(whole, parts=(replace(each, items=one), *tests)),))
        if gain is None:
            return node
        gains[local := ir.Local("total", gain.type, is_variable=True)] = gain
        return ir.get(local, span)

    return gains, ir.transform(after, total)


def _apply(op: Op, span: Span, *args: ir.Expr) -> ir.Apply:
    return ir.Apply(span, t.UNKNOWN, op, args)


def _is_read(node: ir.Node, local: ir.Local) -> bool:
    return isinstance(node, ir.Get) and node.local is local


def _moves(step: ir.Set, op: Op, card: ir.Local) -> bool:
    match step.value:
        case ir.Apply(args=(old, ir.Apply(op=Op.LIST, args=(item,)))) as value:
            return value.op is op and _is_read(old, step.local) and _is_read(item, card)
    return False


def _starts_empty(hand: ir.Local, routine: Routine, before: ir.Body) -> bool:
    match [node.value for node in ir.walk(before) if isinstance(node, ir.Set) and node.local is hand]:
        case [ir.Apply(op=Op.LIST, args=())]:
            return hand not in routine.locals
    return False


def _is_plain(type: t.Type) -> bool:
    """Whether a draw can take every item of a list of these: none is deleted, and no two print alike."""
    return not any(kind.is_deleted for kind in t.kinds_in(type)) and not t.may_print_alike(type)


def _is_pure(node: ir.Node) -> bool:
    return not any(ir.changes_state(part) for part in ir.walk([node])) and not ir.suspends(node)


def _is_sure(node: ir.Node) -> bool:
    """Whether it cannot fail, and gives the same whenever it is worked out."""
    for part in ir.walk([node]):
        if isinstance(part, ir.Read) and not part.store.is_fixed:
            return False
        if isinstance(part, ir.Call) and not all(store.is_fixed for store in part.function.reads):
            return False
        if isinstance(part, ir.Expr) and any(kind.is_deleted for kind in t.kinds_in(part.type)):
            return False
    return _is_pure(node) and not may_fail([node], set())
