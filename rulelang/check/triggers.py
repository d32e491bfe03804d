"""Checks triggers. Each becomes a guard, which decides whether to fire, and a body."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from rulelang.check import expressions as e
from rulelang.check.context import Context
from rulelang.check.patterns import names_in, picks_out
from rulelang.check.scope import Scope, present_if
from rulelang.check.statements import finish_body
from rulelang.diagnostics import listing, suggest
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import PHASES, Routine, Watch
from rulelang.program.ir import constant
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n


def check_trigger(context: Context, routine: Routine, node: n.Trigger) -> None:
    """Call this in book order: that is the order in which triggers that fire together run."""
    span, timing = node.span, node.timing
    guard = context.routine(node.name, "guard", routine.origin, span)
    subjects = _subjects(context, timing, guard)
    if subjects is None:
        return
    if timing.condition:
        _watch(context, node, timing.condition, guard)
    scope = Scope.of(context, guard)
    loop = None
    if node.each and not timing.condition:
        items, item = e.a_list(scope, node.each.items)
        loop = ir.Each(span, scope.declare(node.each.name, item, span), items)
    locals = [*guard.locals, *([loop.local] if loop else [])]
    args = tuple(ir.get(local, span) for local in locals)
    tests = list(_named_values(scope, node))
    fire: list[ir.Statement] = []
    if timing.during and (phase := context.phase(timing.during, timing.span)):
        running = ir.Read(span, t.UNKNOWN, context.program.stores[PHASES])
        tests.append(ir.Compare(span, t.BOOL, (constant(phase, span), running), ("in",)))
    if node.once:
        store = context.internal_store(f"fired({node.name})", span, ())
        fired, this = ir.Read(span, t.UNKNOWN, store), args[-1] if node.each else constant(None, span)
        tests.append(ir.Compare(span, t.BOOL, (this, fired), ("not in",)))
        more = ir.Apply(span, t.UNKNOWN, Op.JOIN, (fired, ir.Apply(span, t.UNKNOWN, Op.LIST, (this,))))
        fire.append(ir.Write(span, store, None, more))
    for condition in filter(None, (timing.condition, node.guard)):
        if condition is node.guard:
            tests.append(e.condition(scope, condition))
        scope.present |= present_if(condition, True)
    fire.append(ir.Do(span, ir.Invoke(span, t.NOTHING, routine, args)))
    body: ir.Body = (ir.when(ir.Logic(span, t.BOOL, "and", tuple(tests)), *fire),) if tests else tuple(fire)
    guard.body = (ir.For(span, loop.local, loop.items, body),) if loop else body
    context.program.forms[node.id] = (
        *context.program.forms_of(node),
        constant(tuple(subjects) if timing.subject else (), span),
        *guard.body,
    )
    routine.params = [t.Parameter(local.name, local.type) for local in locals]
    finish_body(replace(Scope.of(context, routine), present=scope.present), node.body)
    for subject in subjects:
        (subject.before if timing.word == "before" else subject.after).append(guard)


def _subjects(context: Context, timing: n.Timing, guard: Routine) -> list[Routine] | None:
    """What the trigger is attached to; None after an error. Gives the guard its parameters."""
    if timing.condition:
        return []
    if timing.subject is None:
        guard.params = [t.Parameter("actor", context.program.sides)]
        return [action.routine for action in context.program.actions]
    sorts = ("event",) if timing.word == "on" else ("phase", "procedure", "action")
    subject = context.routine_called(timing.subject, sorts)
    if subject is None:
        message = f"There is no {' or '.join(sorts)} called `{timing.subject}`."
        hint = "`on` is for events; `before` and `after` are for phases, procedures and actions."
        known = context.routine_names(sorts)
        hint += f" The events are {listing(known)}." if known and timing.word == "on" else ""
        context.no_such(timing.subject, message, timing.span, known, hint)
        return None
    fixed = subject.params[: int(subject.sort == "action")]
    params = subject.params[len(fixed) :]
    names = [param.name for param in params]
    if timing.binders is not None and len(timing.binders) != len(names):
        hint = f"The form is {subject.name}({', '.join(names)})."
        context.fail(
            "type", f"This names the wrong number of values for `{subject.name}`.", timing.span, hint
        )
        return None
    renamed = (
        t.Parameter(f"({param.name})" if name in names_in(param.type) else name, param.type)
        for name, param in zip(timing.binders or names, params, strict=True)
    )
    guard.params = [*fixed, *renamed]
    return [subject]


def _named_values(scope: Scope, node: n.Trigger) -> Iterator[ir.Expr]:
    """The tests that `on occurs(coup)` makes, where `coup` is a value and not a new name."""
    span = node.timing.span
    for name, local in zip(node.timing.binders or (), scope.owner.locals, strict=False):
        if test := picks_out(scope, name, ir.get(local, span)):
            yield test
        elif isinstance(local.type, t.Enum) and (near := suggest(name, local.type.members)):
            # Misspelt, it would quietly fire for every value.
            rest = replace(node, name="", timing=n.Timing("on", span=span))
            if name not in n.words_in(rest):
                scope.context.warn("unused", f"`{name}` stands for any {local.type} here.", span, near)


def _watch(context: Context, node: n.Trigger, condition: n.Expr, guard: Routine) -> None:
    span = node.span
    holding = context.function(node.name, "when", guard.origin, span)
    scope = Scope.of(context, holding, "A `when` condition")
    if node.each:
        items, item = e.a_list(scope, node.each.items)
        local = scope.declare(node.each.name, item, span)
        guard.params = [t.Parameter(local.name, item)]
    else:
        items, local = constant((None,), span), ir.Local("only", t.UNKNOWN)
    parts = (ir.Each(span, local, items), e.condition(scope, condition))
    holding.type = t.UNKNOWN
    holding.body = (ir.Return(span, ir.Comprehension(span, t.UNKNOWN, parts, ir.get(local, span))),)
    context.program.forms[node.id] = holding.body
    context.program.watches.append(
        Watch(holding, context.internal_store(f"holds({node.name})", span, ()), guard)
    )
