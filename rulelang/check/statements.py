"""Checks the statements of a body."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from rulelang.check import calls, examples, patterns
from rulelang.check import expressions as e
from rulelang.check.built_ins import settle, wording
from rulelang.check.scope import Facts, Scope, present_if, present_in
from rulelang.citations import UNSTAMPED
from rulelang.diagnostics import Span
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Action, Function, Routine, Store
from rulelang.program.ir import constant
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse

Statements = Iterator[ir.Statement]


def block(scope: Scope, body: n.Body) -> ir.Body:
    """Locals are added to `scope` itself: pass an inner one where the block opens a scope."""
    checked: list[ir.Statement] = []
    for node in body:
        outer, start = scope.origin, len(checked)
        if node.origin is UNSTAMPED:
            checked += _statement(scope, node)
        else:
            scope.origin = scope.context.cite(node.origin, scope.owner.name, "part of", outer)
            checked.append(ir.Cited(node.span, scope.origin, tuple(_statement(scope, node))))
            scope.origin = outer
        scope.context.program.forms[node.id] = tuple(checked[start:])
        if scope.owner.sort in ("example", "query") and not isinstance(node, n.Dice | n.Answer):
            checked += [] if never_finishes(tuple(checked[-1:])) else [settle(scope, node.span)]
    return tuple(checked)


def never_finishes(body: ir.Body) -> bool:
    """Whether no run of these statements reaches their end."""

    def breaks(statements: ir.Body) -> bool:
        nested = (c for s in statements if not isinstance(s, ir.For | ir.While) for c in ir.children(s))
        parts = tuple(part for part in nested if not isinstance(part, ir.Expr))
        return any(isinstance(s, ir.Break) for s in statements) or bool(parts and breaks(parts))  # type: ignore[arg-type]

    def leaves(statement: ir.Statement) -> bool:
        match statement:
            case ir.If(branches=branches, otherwise=otherwise):
                return never_finishes(otherwise) and all(never_finishes(b.body) for b in branches)
            case ir.While(condition=ir.Const(value=True), body=inner):
                return not breaks(inner)
            case ir.Cited(body=inner):
                return never_finishes(inner)
        return isinstance(statement, ir.Return | ir.End | ir.Break | ir.Continue)

    return any(map(leaves, body))


def _statement(scope: Scope, node: n.Statement) -> Statements:
    context, span = scope.context, node.span
    match node:
        case n.Evaluate(value):
            yield _evaluate(scope, value)
        case n.Let():
            yield _let(scope, node)
        case n.Assign():
            yield from _assign(scope, node)
        case n.If():
            yield _if(scope, node)
        case n.For():
            yield _for(scope, node)
        case n.While(test, body):
            inner = scope.loop(span)
            inner.present |= present_if(test, True)
            yield ir.While(span, e.condition(scope, test), block(inner, body))
        case n.Repeat(times, body):
            rounds = ir.Apply(span, t.ListOf(t.INT), Op.ROUNDS, (e.expect(scope, times, t.INT, "The count"),))
            yield ir.For(span, ir.Local("round", t.INT), rounds, block(scope.loop(span), body))
        case n.Match(subject, arms):
            yield from patterns.match(scope, subject, arms, lambda inner, arm: block(inner, arm.body))
        case n.Step(name, body):
            outer, scope.steps = scope.steps, (*scope.steps, name)
            if isinstance(scope.owner, Routine):
                scope.owner.steps.append(name)
            yield from block(scope, body)
            scope.steps = outer
        case n.Inserted(_, body):
            yield from block(scope, body)
        case n.Secretly() | n.Privately():
            yield from _veiled(scope, node)
        case n.Jump(word):
            if word != "pass" and not scope.can_break:
                hint = "It needs a `for`, `while` or `repeat` round it, inside any `secretly` or `privately`."
                context.fail("syntax", f"This `{word}` has no loop to leave.", span, hint)
            elif word != "pass":
                yield ir.Break(span) if word == "break" else ir.Continue(span)
        case n.Return():
            yield _return(scope, node)
        case n.Emit(event):
            yield from _emit(scope, event)
        case n.Say(text):
            scope.needs_effects("`say` anything", span)
            yield ir.Do(
                span,
                ir.Apply(
                    span, t.NOTHING, Op.SAY, (constant(scope.origin, span), wording(e.infer(scope, text)))
                ),
            )
        case n.Delete(thing):
            yield from _delete(scope, thing)
        case n.Offer():
            yield from _offer(scope, node)
        case n.End(label, winner):
            scope.needs_effects("end the game", span)
            side = t.Maybe(context.program.sides)
            won = e.expect(scope, winner, side, "The winner") if winner else constant(None, span)
            yield ir.End(span, e.expect(scope, label, t.TEXT, "The label"), won, scope.origin)
        case n.Expect() | n.Dice() | n.Answer() | n.Position():
            yield from examples.statement(scope, node)
        case _:
            hint = "Put it at the top of an action, before the other statements. Elsewhere, use `if`."
            context.fail(
                "syntax", "A `forbid`, `allow`, `require` or `once each` cannot stand here.", span, hint
            )


def _evaluate(scope: Scope, node: n.Expr) -> ir.Statement:
    value = e.infer_any(scope, node)
    effects = (ir.Invoke, ir.Ask)
    does = any(
        isinstance(x, effects) or (isinstance(x, ir.Apply) and x.op is Op.CREATE) for x in ir.walk([value])
    )
    if not does and value.type is not t.UNKNOWN and scope.owner.sort != "query":
        hint = "Keep it with `let`, or test it with `if`."
        if isinstance(node, n.Comparison) and node.operators == ("==",):
            hint = "To change a value write =, and to test one in an example write `expect`."
        scope.context.fail("type", "This works out a value and does nothing with it.", node.span, hint)
    return ir.Do(node.span, value)


def variable_type(scope: Scope, name: str, value: ir.Expr) -> t.Type:
    if t.core(value.type) is t.NEVER:
        hint = f"Give its type, as in `var {name}: [Unit] = []` or `var {name}: Unit? = none`."
        return scope.context.fail("type", f"It is not clear what `{name}` will hold.", value.span, hint).type
    return t.widened(value.type)


def _doubt_name(scope: Scope, node: n.Let | n.For) -> None:
    is_var = isinstance(scope.context.symbols.get(node.name), Store)
    if is_var and not scope.context.book.is_in_library(node.span):
        message = f"This `{node.name}` is a new name, and leaves the game's `var {node.name}` as it is."
        hint = f"To change that, write `{node.name} = ...`. Otherwise choose another name."
        scope.context.warn("hidden-var", message, node.span, hint)


def _let(scope: Scope, node: n.Let) -> ir.Statement:
    _doubt_name(scope, node)
    if node.type:
        type = scope.context.type(node.type)
        value = e.expect(scope, node.value, type, f"`{node.name}`")
    else:
        value = e.infer(scope, node.value)
        type = variable_type(scope, node.name, value) if node.sort == "var" else value.type
    local = scope.declare(node.name, type, node.span, node.sort == "var")
    local.has_stated_range = node.type is not None and t.widened(type) != type
    return ir.Set(node.span, local, value)


def _assign(scope: Scope, node: n.Assign) -> Statements:
    context, span, name = scope.context, node.span, unparse(node.target)
    old = e.infer(scope, node.target)
    target = e.unnarrowed(old)
    if (
        isinstance(target, ir.Read)
        and target.key
        and node.operator != "="
        and not isinstance(target.key, ir.Get)
    ):
        key = ir.Local("key", target.key.type)
        yield ir.Set(span, key, target.key)
        target.key = ir.get(key, span)
    value = e.infer(scope, node.value, target.type)
    if node.operator != "=":
        value = e.binary(scope, node.operator[0], old, value)
    is_present = not isinstance(value.type, t.Maybe) and value is e.unnarrowed(value)
    can_change = isinstance(target, ir.Read) or (isinstance(target, ir.Get) and target.local.is_variable)
    value = e.coerce(scope, value, target.type if can_change else t.UNKNOWN, f"`{name}`")
    scope.forget(node.target)
    if is_present and isinstance(target.type, t.Maybe) and node.which != "next":
        scope.present |= {node.target}
    if isinstance(target, ir.Get) and target.local.is_variable and not node.phase:
        yield ir.Set(span, target.local, value)
    elif isinstance(target, ir.Read) and target.store.kind and target.store in target.store.kind.joined_by:
        hint = "Keep the link, and close it with a clause such as `forbid may_step.closed if ...`."
        context.fail("type", f"`{target.store.name}` joins the map's areas, so it cannot change.", span, hint)
    elif isinstance(target, ir.Read) and not target.store.is_internal:
        scope.needs_effects(f"change `{name}`", span)
        target.store.changes = True
        phase = _lasting(scope, node, target.store)
        yield ir.Write(
            span, target.store, target.key, value, (node.which, phase) if node.which and phase else None
        )
    elif target.type is not t.UNKNOWN:
        hint = "Only a `var` or a thing's field can. Lists and records are replaced whole."
        if isinstance(target, ir.Get):
            hint = "`during` is for game state." if node.phase else "Declare it with `var` if it must change."
        context.fail("type", f"`{name}` cannot be changed.", span, hint)


def _lasting(scope: Scope, node: n.Assign, store: Store) -> Routine | None:
    """The phase that a value is for. What returns after it is one whole earlier value, so a change that
    builds on another, or reaches other things, could not be undone alone."""
    if node.phase and node.operator != "=":
        hint = "Give the whole value with `=`. For amounts that add up, use a list of modifiers."
        scope.context.fail("type", f"`{node.operator}` cannot be used with `during`.", node.span, hint)
    elif node.phase and store.is_mutual:
        hint = "Keep the links, and open or close them with a variable that is set `during` the phase."
        scope.context.fail("type", f"`{store.name}` is mutual, so it cannot take `during`.", node.span, hint)
    return scope.context.phase(node.phase, node.span) if node.phase else None


def _for(scope: Scope, node: n.For) -> ir.Statement:
    items, item = e.a_list(scope, node.items)
    _doubt_name(scope, node)
    inner = scope.loop(node.span)
    local = inner.declare(node.name, item, node.span)
    inner.present |= present_in(node.name, node.items)
    return ir.For(node.span, local, items, block(inner, node.body))


def _if(scope: Scope, node: n.If) -> ir.Statement:
    rest, branches = scope.inner(), []
    exits: list[tuple[Scope, ir.Body]] = []
    for branch in node.branches:
        test = e.condition(rest, branch.condition)
        inner = rest.inner(present_if(branch.condition, True))
        branches.append(ir.Branch(branch.span, test, block(inner, branch.body)))
        exits.append((inner, branches[-1].body))
        rest.present |= present_if(branch.condition, False)
    otherwise = block(rest, node.body)
    known: list[Facts] = []
    for inner, body in (*exits, (rest, otherwise)):
        if not never_finishes(body):
            for name in inner.own:
                inner.forget(n.Name(name, span=node.span))
            known.append(inner.present)
    scope.present = frozenset.intersection(*known) if known else scope.present
    return ir.If(node.span, tuple(branches), otherwise)


def _veiled(scope: Scope, node: n.Secretly | n.Privately) -> Statements:
    span = node.span
    scope.needs_effects("keep secrets", span)
    outer = scope.can_break, scope.can_return
    scope.can_break = scope.can_return = False
    if isinstance(node, n.Privately):
        side = e.expect(scope, node.side, scope.context.program.sides, "What follows `privately`")
        yield ir.Trace(span, ir.Notice.BEGIN_PRIVATE, (side,))
        yield from block(scope, node.body)
        yield ir.Trace(span, ir.Notice.END_PRIVATE, ())
    else:
        yield ir.Do(span, ir.Apply(span, t.NOTHING, Op.SECRECY, (constant(1, span),)))
        yield from block(scope, node.body)
        yield ir.Do(span, ir.Apply(span, t.NOTHING, Op.SECRECY, (constant(-1, span),)))
    scope.can_break, scope.can_return = outer


def _return(scope: Scope, node: n.Return) -> ir.Statement:
    context, span, owner = scope.context, node.span, scope.owner
    if not scope.can_return:
        hint = "Keep the value with `let`, and return it after the block."
        context.fail("syntax", "`return` cannot leave a `secretly` or `privately` block.", span, hint)
    if node.value is None:
        if owner.type is not t.NOTHING:
            context.fail("type", f"`{owner.name}` must give a value.", span, "Put one after `return`.")
        return ir.Return(span, constant(None, span))
    if scope.returns is not None:
        scope.returns.append(e.infer(scope, node.value))
        return ir.Return(span, scope.returns[-1])
    if owner.type is t.NOTHING or owner.type is None:
        hint = "A procedure that gives one says so with `-> TYPE` after its parameters."
        return ir.Return(span, context.fail("type", f"`{owner.name}` gives no value.", span, hint))
    return ir.Return(span, e.expect(scope, node.value, owner.type, f"The value of `{owner.name}`"))


def finish_body(scope: Scope, body: n.Body) -> None:
    """Check the whole body of the scope's owner. If that has no type yet, deduce it."""
    owner = scope.owner
    scope.returns = [] if owner.type is None else None
    owner.body = block(scope, body)
    if isinstance(owner, Function) and scope.returns is not None:
        owner.type = e.common_type(scope, scope.returns, f"The values of `{owner.name}`")
    if owner.type is not t.NOTHING and not never_finishes(owner.body):
        hint = "End every way through it with `return`."
        scope.context.fail("type", f"`{owner.name}` can finish without giving a value.", owner.span, hint)


def _emit(scope: Scope, node: n.Expr) -> Statements:
    context = scope.context
    scope.needs_effects("emit an event", node.span)
    call = node if isinstance(node, n.Call) else n.Call(node, (), span=node.span)
    name = unparse(call.callee)
    event = context.lookup(name)
    if isinstance(event, Routine) and event.sort == "event":
        yield ir.Do(node.span, calls.invoke(scope, event, call))
    else:
        known = context.routine_names(["event"])
        hint = "Call it without `emit`." if isinstance(event, Routine | Action) else ""
        context.no_such(name, f"There is no event called `{name}`.", node.span, known, hint)


def _delete(scope: Scope, node: n.Expr) -> Statements:
    span, thing = node.span, e.infer(scope, node)
    scope.needs_effects("delete a thing", span)
    if isinstance(kind := thing.type, t.Kind) and kind is scope.context.program.map:
        message = f"{'A hex' if kind.grid else 'An area'} cannot be deleted."
        scope.context.fail("type", message, span, "Give it a field that closes it.")
    elif isinstance(kind, t.Kind):
        kind.is_deleted = kind.living.changes = kind.alive.changes = True
        yield ir.Do(span, ir.Apply(span, t.NOTHING, Op.DELETE, (constant((kind, scope.origin), span), thing)))
    elif kind is not t.UNKNOWN:
        hint = "Test it with `!= none` first." if isinstance(kind, t.Maybe) else "Delete things one by one."
        scope.context.fail("type", f"`delete` takes a thing, not {t.described(kind)}.", span, hint)


def _offer(scope: Scope, node: n.Offer) -> Statements:
    span: Span = node.span
    scope.needs_effects("offer actions", span)
    if node.once and node.until:
        scope.context.fail("syntax", "An offer is `once` or `until`, not both.", span, "Remove one of them.")
    side = ir.Local("side", scope.context.program.sides)
    yield ir.Set(span, side, e.expect(scope, node.side, side.type, "What follows `offer`"))
    may_pass = (
        e.condition(replace(scope, pure="`until`"), node.until)
        if node.until
        else constant(not node.once, span)
    )
    acted = ir.Ask(span, t.BOOL, Op.OFFER, scope.question(span), (ir.get(side, span), may_pass))
    if node.once:
        yield from (settle(scope, span), ir.Do(span, acted))
    else:
        stop = ir.when(ir.Apply(span, t.BOOL, Op.NOT, (acted,)), ir.Break(span))
        yield ir.While(span, constant(True, span, t.BOOL), (settle(scope, span), stop))
