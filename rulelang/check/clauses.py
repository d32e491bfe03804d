"""Turns lists of modifiers, and `forbid` and `allow` clauses, into the statements that they mean."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from attrs import define

from rulelang.check import expressions as e
from rulelang.check.built_ins import refusal_of
from rulelang.check.scope import Scope, present_if
from rulelang.diagnostics import Span, listing
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Clause, Function
from rulelang.program.ir import constant, mentioned
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse

_ARITHMETIC = {"+": Op.PLUS, "-": Op.MINUS, "*": Op.TIMES, "/down": Op.FLOOR_DIVIDE, "/up": Op.CEIL_DIVIDE}
_LIMITS = {"least": Op.MAX, "most": Op.MIN}


@define(eq=False)
class _Checked:
    clause: Clause
    span: Span
    guard: ir.Expr
    # Where its amount is checked: what the guard has tested is not none there.
    scope: Scope
    # The clauses that override it.
    silencers: list[_Checked]
    # What a `require` gives: the clause that refuses, or none.
    refusal: ir.Expr | None = None


def _check_guards(
    scope: Scope, host: str, nodes: Sequence[n.Modifier | n.Clause | n.Require]
) -> list[_Checked]:
    context, checked = scope.context, []
    named = [node for node in nodes if not isinstance(node, n.Require)]
    context.distinct((node.path[-1], node) for node in named)
    for node in nodes:
        span = node.span
        if isinstance(node, n.Require):
            checked.append(_requirement(scope, host, node))
            continue
        if len(node.path) > 1:
            hint = f"Inside `{host}`, give just the clause's own name."
            context.fail("syntax", "A clause's name has no dot here.", span, hint)
        origin = context.cite(node.origin, f"{host}.{node.path[-1]}", "clause", scope.origin)
        operator = node.sort if isinstance(node, n.Clause) else node.operator
        if operator == "allow" and not node.overrides:
            hint = "All is allowed unless forbidden: add `overrides` and the clause to make way for it."
            context.warn("unused", f"`{node.path[-1]}` overrides nothing, so it does nothing.", span, hint)
        guard = e.condition(scope, node.guard) if node.guard else constant(True, span, t.BOOL)
        inner = scope.inner(present_if(node.guard, True) if node.guard else frozenset())
        clause = Clause(host, node.path[-1], origin, operator, node.words, node.overrides)
        checked.append(_Checked(clause, span, guard, inner, []))
    for node, done in zip(nodes, checked, strict=True):
        context.program.forms[node.id], context.program.clause_origins[node.id] = (
            (done.guard,),
            done.clause.origin,
        )
    _link_overrides(scope, host, checked)
    return checked


def _requirement(scope: Scope, host: str, node: n.Require) -> _Checked:
    span = node.span
    origin = scope.context.cite(node.origin, host, "clause", scope.origin)
    clause = Clause(host, unparse(node.condition), origin, "require", node.words)
    refusal = None if node.words else refusal_of(scope, node.condition)
    if refusal is None:
        test = e.condition(scope, node.condition)
        refusal = ir.Conditional(span, t.UNKNOWN, test, constant(None, span), constant(clause, span))
    return _Checked(clause, span, refusal, scope, [], refusal)


def _link_overrides(scope: Scope, host: str, checked: list[_Checked]) -> None:
    by_name = {c.clause.name: c for c in checked if not c.refusal}
    for silencer in checked:
        for name in silencer.clause.overrides:
            if name in by_name:
                by_name[name].silencers.append(silencer)
            else:
                message = f"`{host}` has no clause called `{name}`."
                hint = f"Its clauses are {listing(by_name)}."
                scope.context.no_such(name, message, silencer.span, by_name, hint)
    try:
        TopologicalSorter({c: c.silencers for c in checked}).prepare()
    except CycleError as cycle:
        circle = cycle.args[1]
        message = f"These clauses override each other: {' -> '.join(c.clause.name for c in circle)}."
        scope.context.fail("override-cycle", message, circle[0].span, "Remove one `overrides`.")
        for clause in checked:
            clause.silencers = []


class _Applies:
    """Builds the test of whether a clause applies. One that silences others is worked out once, first."""

    def __init__(self) -> None:
        self.first: list[ir.Statement] = []
        self.known: dict[_Checked, ir.Local] = {}

    def __call__(self, checked: _Checked) -> ir.Expr:
        span = checked.span
        if checked in self.known:
            return ir.get(self.known[checked], span)
        silent = [ir.Apply(span, t.BOOL, Op.NOT, (self(silencer),)) for silencer in checked.silencers]
        test = ir.Logic(span, t.BOOL, "and", (checked.guard, *silent)) if silent else checked.guard
        if not checked.clause.overrides:
            return test
        self.known[checked] = ir.Local(checked.clause.name, t.BOOL)
        self.first.append(ir.Set(span, self.known[checked], test))
        return self(checked)


def _trace(notice: ir.Notice, checked: _Checked, *args: ir.Expr) -> ir.Trace:
    return ir.Trace(checked.span, notice, (constant(checked.clause, checked.span), *args))


def total(scope: Scope, function: Function, start: ir.Expr, nodes: Sequence[n.Modifier]) -> None:
    """Give a function the body that applies these modifiers to a starting value."""
    span, declared = function.span, function.type
    checked = _check_guards(scope, function.name, nodes)
    amounts = [_amount(c.scope, node, declared or start.type) for c, node in zip(checked, nodes, strict=True)]
    for node, amount in zip(nodes, amounts, strict=True):
        scope.context.program.forms[node.id] += (amount,)
    # Rounding makes a whole number of whatever came before it.
    ordered = sorted(zip(checked, amounts, strict=True), key=lambda pair: _stage(pair[0].clause.operator))
    type = start.type
    for clause, amount in ordered:
        operator = clause.clause.operator
        if operator != "=" and not t.is_numeric(type):
            message = f"`{function.name}` gives {t.described(type)}, so its clauses cannot do arithmetic."
            scope.context.fail("type", message, clause.span, "Use `= value`.")
        elif not operator.startswith("/"):
            type = e.common_type(
                scope, [constant(None, span, type), amount], f"The values of `{function.name}`"
            )
        elif isinstance(clause.guard, ir.Const) and clause.guard.value and not clause.silencers:
            type = t.INT
    value, setter = ir.Local("total", t.widened(type), True), ir.Local("setter", t.UNKNOWN, True)
    applies = _Applies()
    steps = [ir.when(applies(c), *_modify(c, amount, value, setter)) for c, amount in ordered]
    result = ir.get(value, span)
    function.type = declared or value.type
    function.body = (
        ir.Set(span, value, start),
        ir.Set(span, setter, constant(None, span)),
        *applies.first,
        ir.Trace(span, ir.Notice.BEGIN_TOTAL, (result,)),
        *steps,
        ir.Set(span, value, e.coerce(scope, result, function.type, f"The value of `{function.name}`")),
        ir.Trace(span, ir.Notice.END_TOTAL, (constant(function, span), result, _subject(function))),
        ir.Return(span, result),
    )


def _subject(function: Function) -> ir.Expr:
    """What a log says that a total is for: its first piece, or else its first place or side."""
    for wanted in (t.is_piece, lambda type: isinstance(type, t.Kind) or str(type) == "Side"):
        if local := next((local for local in function.locals if wanted(local.type)), None):
            return ir.get(local, function.span)
    return constant(None, function.span)


def _stage(operator: str) -> int:
    return 0 if operator == "=" else 2 if operator in _LIMITS else 1


def _amount(scope: Scope, node: n.Modifier, type: t.Type) -> ir.Expr:
    if node.operator == "=":
        return e.infer(scope, node.amount, type)
    return e.expect(scope, node.amount, t.NUMBER, "A modifier's amount")


def _modify(checked: _Checked, amount: ir.Expr, value: ir.Local, setter: ir.Local) -> Iterator[ir.Statement]:
    span, operator = checked.span, checked.clause.operator
    local = ir.Local("amount", amount.type)
    old, by = ir.get(value, span), ir.get(local, span)
    yield ir.Set(span, local, amount)
    yield _trace(ir.Notice.MODIFIED, checked, by, old)
    if operator == "=":
        clause = constant(checked.clause, span)
        yield ir.Set(
            span, setter, ir.Apply(span, t.UNKNOWN, Op.AGREE, (ir.get(setter, span), old, clause, by))
        )
        yield ir.Set(span, value, by)
    else:
        yield ir.Set(span, value, ir.Apply(span, value.type, (_ARITHMETIC | _LIMITS)[operator], (old, by)))


def prohibitions(scope: Scope, host: str, nodes: Sequence[n.Clause | n.Require]) -> dict[int, ir.Body]:
    """Bodies that return the first clause that forbids, or none, by how many parameters they need."""
    stages: dict[int, list[_Checked]] = {}
    for checked in _check_guards(scope, host, nodes):
        if checked.clause.operator != "allow":
            is_staged = scope.owner.sort != "permission"
            stages.setdefault(_parameters_needed(scope, checked) if is_staged else 0, []).append(checked)
    return {needed: _refusing(stage, scope.owner.span) for needed, stage in stages.items()}


def first_refusal(scope: Scope, nodes: Sequence[n.Require]) -> ir.Body:
    """A body that returns the first clause that forbids one of these calls, or none."""
    checked = [_requirement(scope, scope.owner.name, node) for node in nodes]
    for node, done in zip(nodes, checked, strict=True):
        if isinstance(done.refusal, ir.Conditional) and done.refusal.condition.type is not t.UNKNOWN:
            hint = "The reason is the words of a `forbid`, so put the condition in a `permission`."
            scope.context.fail("type", "This is not a call of a permission.", node.span, hint)
    return _refusing(checked, scope.owner.span)


def parameters_needed(scope: Scope, nodes: Sequence[ir.Node]) -> int:
    """How many of the owner's parameters, from the first on, these need."""
    used = mentioned(nodes)
    return max((count for count, local in enumerate(scope.owner.locals, 1) if local in used), default=0)


def _parameters_needed(scope: Scope, checked: _Checked) -> int:
    own = max(1, parameters_needed(scope, [checked.guard]))
    return max([own, *(_parameters_needed(scope, silencer) for silencer in checked.silencers)])


def _refusing(stage: list[_Checked], end: Span) -> ir.Body:
    applies = _Applies()
    tests: list[ir.Statement] = []
    for checked in stage:
        span = checked.span
        if checked.refusal:
            local = ir.Local("refusal", t.UNKNOWN)
            refused = ir.Compare(span, t.BOOL, (ir.get(local, span), constant(None, span)), ("!=",))
            tests += [ir.Set(span, local, checked.refusal), _trace(ir.Notice.REQUIRED, checked)]
            tests.append(ir.when(refused, ir.Return(span, ir.get(local, span))))
            continue
        refuse = (_trace(ir.Notice.REFUSED, checked), ir.Return(span, constant(checked.clause, span)))
        if not checked.silencers:
            tests.append(ir.when(applies(checked), *refuse))
            continue
        # An exception counts as used only where it has something to silence.
        excepted = tuple(
            ir.Branch(span, applies(s), (_trace(ir.Notice.EXCEPTED, s),)) for s in checked.silencers
        )
        tests.append(ir.when(checked.guard, ir.If(span, excepted, refuse)))
    return (*applies.first, *tests, ir.Return(end, constant(None, end)))
