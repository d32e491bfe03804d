"""Checks actions, and the tactics and `why` lines that go with them and with other decisions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

from rulelang.check import clauses
from rulelang.check import expressions as e
from rulelang.check.context import Context
from rulelang.check.scope import Scope, present_if
from rulelang.check.statements import finish_body
from rulelang.citations import Origin
from rulelang.diagnostics import Span
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Action, Clause, Function, Pick, Question, Routine
from rulelang.program.ir import constant
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n

N = TypeVar("N", n.Tactic, n.Why)


def sign_action(context: Context, action: Action, node: n.Action) -> None:
    """Its parameters' types come from their lists, which may need other declarations' types."""
    sides = context.program.sides.members
    action.is_for_humans = node.is_for_humans
    if node.side:
        action.side = sides.get(node.side)
        if not action.side:
            context.no_such(node.side, f"There is no side called `{node.side}`.", node.span, sides)
    action.phases = [
        phase for name in dict.fromkeys(node.phases) if (phase := context.phase(name, node.span))
    ]
    for phase in action.phases:
        phase.actions.append(action)
    context.later(action, lambda: _check_picks(context, action, node))
    context.later(action.routine, lambda: _check_body(context, action, node))


def _part(context: Context, name: str, origin: Origin, span: Span, params: list[t.Parameter]) -> Function:
    function = context.function(name, "part", origin, span)
    function.params, function.type = params, t.UNKNOWN
    return function


def _check_picks(context: Context, action: Action, node: n.Action) -> None:
    origin = action.routine.origin
    params = [t.Parameter("actor", context.program.sides)]
    for pick in node.picks:
        options = _part(context, f"{node.name}.{pick.name}", origin, pick.span, list(params))
        match pick.items:
            case n.Call(n.Name("some"), (n.Argument(None, items),)) if "some" not in context.symbols:
                is_group = True
            case items:
                is_group = False
        checked, item = e.a_list(Scope.of(context, options, "An action's list"), items)
        options.body = (
            ir.Return(
                pick.span, ir.Apply(pick.span, checked.type, Op.OPTIONS, (checked, constant(item, pick.span)))
            ),
        )
        params.append(t.Parameter(pick.name, t.widened(t.ListOf(item) if is_group else item)))
        clause = Clause(
            node.name, pick.name, origin, "list", f"that is not among the choices for `{pick.name}`"
        )
        action.picks.append(Pick(pick.name, is_group, options, clause))
    action.routine.params = params
    action.tactics = [[] for _ in params]


def _check_body(context: Context, action: Action, node: n.Action) -> None:
    context.finish(action)
    routine = action.routine
    whole = Function(routine.id, node.name, "part", routine.origin, node.span, routine.params)
    stages = clauses.prohibitions(Scope.of(context, whole, "A clause"), node.name, node.clauses)
    action.prohibitions = [None] * len(routine.params)
    for needed, body in stages.items():
        test = action.prohibitions[needed - 1] = _part(
            context, node.name, routine.origin, node.span, routine.params[:needed]
        )
        test.locals, test.body = whole.locals[:needed], body
    scope = Scope.of(context, routine)
    for clause in node.clauses:
        if isinstance(clause, n.Require):
            scope.present |= present_if(clause.condition, True)
        elif clause.sort == "forbid" and clause.guard:
            scope.present |= present_if(clause.guard, False)
    finish_body(scope, node.body)


def check_tactic(context: Context, node: n.Tactic) -> None:
    name, span = node.path[0], node.span
    host = context.symbols.get(name)
    if len(node.path) < 2 or node.score.operator not in "+-" or node.score.overrides:
        hint = "Write `tactic action.name: +3 if ...`, or `tactic procedure.step.name: -1 if ...`."
        context.fail("syntax", "A tactic only adds to the score of an action or a step.", span, hint)
    elif isinstance(host, Action) and len(node.path) == 2:
        function = _score(context, node, host.routine.params)
        needed = max(1, clauses.parameters_needed(Scope(context, function, function.origin), function.body))
        function.params, function.locals = function.params[:needed], function.locals[:needed]
        host.tactics[needed - 1].append(function)
    elif isinstance(host, Action | Routine):
        _step_tactic(context, node, host.routine if isinstance(host, Action) else host)
    else:
        known = context.names_of(lambda symbol: isinstance(symbol, Action | Routine))
        context.no_such(name, f"There is no action or procedure called `{name}`.", span, known)


def _step_tactic(context: Context, node: n.Tactic, routine: Routine) -> None:
    hint = f"Put the decision inside a `step`, and write `tactic {routine.name}.STEP.NAME`."
    for question, function in _for_decisions(context, node, routine, node.path[1:-1], _score, hint):
        question.tactics.append(function)


def check_why(context: Context, node: n.Why) -> None:
    name, span = node.path[0], node.span
    host = context.symbols.get(name)
    hint = f"Write `why {name}.STEP:` for a decision inside a `step`, or name one of an action's picks."
    picks = [pick.name for pick in host.picks] if isinstance(host, Action) else []
    if isinstance(host, Action) and len(node.path) == 2 and node.path[1] in picks:
        index = picks.index(node.path[1])
        *earlier, last = host.routine.params[: index + 2]
        type = t.core(last.type) if host.picks[index].is_group else last.type
        before = len(context.diagnostics)
        function = _reason(context, node, [*earlier, t.Parameter("option", type)])
        if _has_errors(context, since=before):
            context.program.functions.remove(function)
        else:
            host.picks[index].reasons.append(function)
    elif isinstance(host, Action | Routine):
        routine = host.routine if isinstance(host, Action) else host
        for question, function in _for_decisions(context, node, routine, node.path[1:], _reason, hint):
            question.reasons.append(function)
    else:
        known = context.names_of(lambda symbol: isinstance(symbol, Action | Routine))
        context.no_such(name, f"There is no action or procedure called `{name}`.", span, known)


def _reason(context: Context, node: n.Why, params: list[t.Parameter]) -> Function:
    """It gives the first clause that forbids one of the calls."""
    function = context.function(".".join(node.path), "why", node.origin, node.span)
    function.params, function.type = params, t.UNKNOWN
    requirements = [n.Require(call, span=call.span) for call in node.calls]
    scope = Scope.of(context, function, "`why`")
    test = e.condition(scope, node.guard) if node.guard else constant(True, node.span, t.BOOL)
    inner = scope.inner(present_if(node.guard, True) if node.guard else frozenset())
    refusing = ir.when(test, *clauses.first_refusal(inner, requirements))
    function.body = (refusing, ir.Return(node.span, constant(None, node.span)))
    return function


def _for_decisions(
    context: Context,
    node: N,
    routine: Routine,
    steps: tuple[str, ...],
    make: Callable[[Context, N, list[t.Parameter]], Function],
    hint: str,
) -> Iterator[tuple[Question, Function]]:
    """A function for each decision in these steps, of its actor, an option and the routine's parameters."""
    questions = [q for q in routine.questions if steps and all(step in q.steps for step in steps)]
    if not questions:
        known = [step for question in routine.questions for step in question.steps]
        message = f"`{routine.name}` has no such step with a decision in it."
        context.no_such((routine.name, *steps)[-1], message, node.span, known, hint)
    # A step may hold decisions of several types. The function is for those whose options it fits.
    complaints = []
    for question in questions:
        own = [t.Parameter("actor", context.program.sides), t.Parameter("option", question.option)]
        rest = [
            t.Parameter(f"({p.name})", p.type) if p.name in ("actor", "option") else p for p in routine.params
        ]
        before = len(context.diagnostics)
        function = make(context, node, own + rest)
        if _has_errors(context, since=before):
            complaints.append(context.diagnostics[before:])
            del context.diagnostics[before:]
            context.program.functions.remove(function)
        else:
            yield question, function
    if complaints and len(complaints) == len(questions):
        context.diagnostics += complaints[0]


def _score(context: Context, node: n.Tactic, params: list[t.Parameter]) -> Function:
    span, score, name = node.span, node.score, ".".join(node.path)
    before = len(context.diagnostics)
    function = context.function(name, "tactic", context.cite(node.origin, name, "tactic"), span)
    function.params, function.type = params, t.UNKNOWN
    scope = Scope.of(context, function, "A tactic")
    test = e.condition(scope, score.guard) if score.guard else constant(True, span, t.BOOL)
    inner = scope.inner(present_if(score.guard, True) if score.guard else frozenset())
    amount = e.expect(inner, score.amount, t.NUMBER, "A tactic's score")
    if score.operator == "-":
        amount = ir.Apply(span, amount.type, Op.NEGATE, (amount,))
    function.body = (ir.Return(span, ir.Conditional(span, t.NUMBER, test, amount, e.literal(0, span))),)
    if not _has_errors(context, since=before):
        context.program.forms[node.id] = function.body
    return function


def _has_errors(context: Context, since: int) -> bool:
    return any(diagnostic.severity == "error" for diagnostic in context.diagnostics[since:])
