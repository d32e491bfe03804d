"""`match`: its patterns become a chain of tests, and must cover every value.

The search for a missing case is the usual one over a matrix of patterns, a column at a time
(Maranget, "Warnings for pattern matching", 2007), with ranges of numbers cut at every end point.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from attrs import frozen

from rulelang.check import expressions as e
from rulelang.check.scope import Scope
from rulelang.diagnostics import Span, listing
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.ir import constant
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n
from rulelang.values import Thing, show

A = TypeVar("A", bound=n.Arm | n.ValueArm)


@frozen
class _Covers:
    """The values that a pattern matches. `head` is a value, a case or a range; `...` is anything."""

    head: object = ...
    parts: tuple[_Covers, ...] = ()


def match_value(scope: Scope, node: n.MatchValue, hint: t.Type | None) -> ir.Expr:
    result, values = ir.Local("matched", t.UNKNOWN, True), []

    def arm(inner: Scope, arm: n.ValueArm) -> ir.Body:
        values.append(e.infer(inner, arm.value, hint))
        return (ir.Set(arm.span, result, values[-1]),)

    body = match(scope, node.subject, node.arms, arm)
    result.type = e.common_type(scope, values, "The arms of a `match`")
    return ir.Sequence(node.span, result.type, body, ir.get(result, node.span))


def match(scope: Scope, node: n.Expr, arms: Sequence[A], check_arm: Callable[[Scope, A], ir.Body]) -> ir.Body:
    span, subject = node.span, e.unnarrowed(e.infer(scope, node))
    type = t.required(subject.type) if node in scope.present else subject.type
    local = ir.Local("subject", type)
    if type is not subject.type:
        subject = ir.Apply(span, type, Op.PRESENT, (subject, constant("What is matched", span)))
    branches: list[ir.Branch] = []
    rows: list[list[_Covers]] = []
    is_sound = type is not t.UNKNOWN
    for arm in arms:
        inner = scope.inner(frozenset([node]) if [_Covers(None)] in rows else frozenset())
        errors, tests = len(scope.context.diagnostics), []
        reader = _Reader(inner, may_bind=len(arm.patterns) == 1)
        for pattern in arm.patterns:
            reader.tests = []
            rows.append([reader.read(pattern, ir.get(local, span), is_top=True)])
            tests.append(_all("and", reader.tests, pattern.span))
        is_sound &= errors == len(scope.context.diagnostics)
        branches.append(
            ir.Branch(arm.span, _all("or", tests, arm.span), (*reader.binds, *check_arm(inner, arm)))
        )
    if is_sound and (missing := [case for (case,) in _missing(rows, [type])]):
        message = f"This `match` does not cover {listing(f'`{case}`' for case in missing)}."
        scope.context.fail("type", message, span, "Add an arm for each, or end with `else:`.")
    *tested, last = branches
    return (
        ir.Set(span, local, subject),
        *((ir.If(span, tuple(tested), last.body),) if tested else last.body),
    )


def is_case(scope: Scope, node: n.Is) -> ir.Expr:
    reader = _Reader(scope, may_bind=False)
    subject = e.unnarrowed(e.infer(scope, node.subject))
    if not names_in(subject.type) and subject.type is not t.UNKNOWN:
        message = f"`is` tests the case of a result, but this is {t.described(subject.type)}."
        return scope.context.fail("type", message, node.span, "To compare two values, write ==.")
    reader.read(n.CasePattern(node.case, None, span=node.span), subject, is_top=True)
    test = _all("and", reader.tests, node.span)
    return ir.Apply(node.span, t.BOOL, Op.NOT, (test,)) if node.is_negated else test


def picks_out(scope: Scope, name: str, subject: ir.Expr) -> ir.Expr | None:
    """The test that the subject is the value of that name, if its type has one."""
    if name not in names_in(subject.type):
        return None
    reader = _Reader(scope, may_bind=False)
    reader.read(n.CasePattern((name,), None, span=subject.span), subject, is_top=True)
    return _all("and", reader.tests, subject.span)


def names_in(type: t.Type) -> dict[str, object]:
    """The members, cases or roster ids that a pattern may name."""
    inner = t.required(type)
    if isinstance(inner, t.Kind):
        return {thing.name: thing for thing in inner.things[: inner.roster_size]}
    return _heads(inner)


def _all(operator: str, tests: list[ir.Expr], span: Span) -> ir.Expr:
    if len(tests) > 1:
        return ir.Logic(span, t.BOOL, operator, tuple(tests))
    return tests[0] if tests else constant(True, span, t.BOOL)


class _Reader:
    def __init__(self, scope: Scope, may_bind: bool) -> None:
        self.scope, self.context, self.may_bind = scope, scope.context, may_bind
        self.tests: list[ir.Expr] = []
        self.binds: list[ir.Statement] = []

    def test(self, subject: ir.Expr, sign: str, value: object) -> None:
        self.tests.append(ir.Compare(subject.span, t.BOOL, (subject, constant(value, subject.span)), (sign,)))

    def read(self, pattern: n.Pattern, subject: ir.Expr, is_top: bool = False) -> _Covers:
        match pattern:
            case n.LiteralPattern(node):
                value = e.infer(self.scope, node, subject.type)
                if not isinstance(value, ir.Const) or not t.fits(value.type, subject.type):
                    return self.misfit(pattern, subject.type)
                self.test(subject, "==", value.value)
                return _Covers(t.Whole(value.value, value.value) if type(value.value) is int else value.value)
            case n.RangePattern(low, high):
                if not t.is_numeric(t.required(subject.type)):
                    return self.misfit(pattern, subject.type)
                if isinstance(subject.type, t.Maybe):
                    self.test(subject, "!=", None)
                for sign, end in ((">=", low), ("<=", high)):
                    if end is not None:
                        self.test(subject, sign, end)
                return _Covers(t.Whole(low, high))
            case n.CasePattern(path) if path != ("_",):
                return self.named(pattern, subject, is_top)
        return _Covers()

    def named(self, pattern: n.CasePattern, subject: ir.Expr, is_top: bool) -> _Covers:
        type, name, span = t.required(subject.type), pattern.path[-1], pattern.span
        known = names_in(type)
        head = known.get(name) if pattern.path[:-1] in ((), (str(type),)) else None
        if isinstance(head, t.Case):
            return self.case(head, pattern, subject)
        if head is not None and pattern.parts is None:
            self.test(subject, "==", head)
            return _Covers(head)
        if not is_top and len(pattern.path) == 1 and pattern.parts is None:
            if not self.may_bind:
                hint = "Give each pattern its own arm, or write `_` for a value that is not needed."
                self.context.fail("type", "An arm with several patterns cannot name values.", span, hint)
            self.binds.append(ir.Set(span, self.scope.declare(name, subject.type, span), subject))
            return _Covers()
        if type is not t.UNKNOWN:
            hint = f"It can be {listing(known, 'or')}." if known else "Use a number, a range or `else`."
            self.context.no_such(name, f"`{name}` is not {t.described(type)}.", span, known, hint)
        for part in pattern.parts or ():
            self.read(part, constant(None, span))
        return _Covers()

    def case(self, case: t.Case, pattern: n.CasePattern, subject: ir.Expr) -> _Covers:
        span = pattern.span
        parts = pattern.parts or (n.AnyPattern(span=span),) * len(case.fields)
        if len(parts) != len(case.fields):
            hint = f"The form is {case.shape.name}({', '.join(field.name for field in case.fields)})."
            self.context.fail("type", "This pattern has the wrong number of values.", span, hint)
        self.tests.append(ir.Apply(span, t.BOOL, Op.IS_CASE, (subject, constant(case.shape, span))))
        covers = [
            self.read(part, ir.Apply(span, field.type, Op.FIELD, (subject, constant(field.name, span))))
            for part, field in zip(parts, case.fields, strict=False)
        ]
        return _Covers(case, tuple(covers))

    def misfit(self, pattern: n.Pattern, type: t.Type) -> _Covers:
        if type is not t.UNKNOWN:
            hint = "A pattern is a member, a case, a number, a range, `none` or `else`."
            self.context.fail(
                "type", f"This pattern can never match {t.described(type)}.", pattern.span, hint
            )
        return _Covers()


def _heads(type: t.Type) -> dict[str, object]:
    """Every form that a value of the type can take, if they can be listed."""
    if isinstance(type, t.Enum):
        return dict(type.members)
    if isinstance(type, t.Variants):
        return dict(type.cases)
    return {"true": True, "false": False} if type is t.BOOL else {}


def _pieces(whole: t.Whole, heads: list[object]) -> Iterator[t.Whole]:
    ranges = [head for head in heads if isinstance(head, t.Whole)]
    starts = {r.low for r in ranges if r.low is not None} | {r.high + 1 for r in ranges if r.high is not None}
    low = whole.low
    for start in sorted(start for start in starts if whole.holds(start) and start != whole.low):
        yield t.Whole(low, start - 1)
        low = start
    yield t.Whole(low, whole.high)


def _missing(rows: list[list[_Covers]], types: list[t.Type]) -> list[list[str]]:
    """Up to a few rows of values that no row of patterns matches."""
    if not types:
        return [] if rows else [[]]
    inner, heads = t.required(types[0]), [row[0].head for row in rows]
    options: list[object] = [...]
    if any(head is not ... for head in heads):
        options = list(_pieces(inner, heads) if isinstance(inner, t.Whole) else _heads(inner).values()) or [
            ...
        ]
        if isinstance(types[0], t.Maybe):
            options.append(None)
    found = []
    for option in options:
        fields = [field.type for field in option.fields] if isinstance(option, t.Case) else []
        matching = [
            [*(first.parts or [_Covers()] * len(fields)), *rest]
            for first, *rest in rows
            if first.head is ... or _includes(first.head, option)
        ]
        for case in _missing(matching, fields + types[1:])[:1]:
            found.append([_shown(option, case[: len(fields)]), *case[len(fields) :]])
    return found


def _includes(head: object, option: object) -> bool:
    if isinstance(head, t.Whole) and isinstance(option, t.Whole):
        return option.within(head)
    return head is option and not isinstance(head, Thing)


def _shown(option: object, parts: list[str]) -> str:
    if isinstance(option, t.Case):
        return option.shape.name + (f"({', '.join(parts)})" if parts else "")
    if isinstance(option, t.Whole):
        return str(option.low) if option.low == option.high else option.range
    return "_" if option is ... else show(option)
