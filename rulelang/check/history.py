"""`move(unit) done this player_turn`: whether something has been done since a phase last began.

Nothing is recorded unless a book asks. Each way of asking gets a variable of the machine's own, with
a key for each value that it names. The routine sets that as it starts, and the phase resets it.
"""

from __future__ import annotations

from rulelang.check import calls
from rulelang.check import expressions as e
from rulelang.check.context import Context, unknown
from rulelang.check.scope import Scope
from rulelang.diagnostics import Span
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Hide, Routine, Store
from rulelang.program.ir import constant
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse

_DEEDS = ("action", "procedure", "phase", "event")


def done(scope: Scope, node: n.Done) -> ir.Expr:
    context, span = scope.context, node.span
    call = node.deed if isinstance(node.deed, n.Call) else n.Call(node.deed, (), span=span)
    routine, phase = _deed(context, unparse(call.callee), span), context.phase(node.phase, span)
    if not (routine and phase):
        return unknown(span)
    names = [param.name for param in routine.params]
    # As in a call, an action's `actor` is given by name.
    in_order = names[1:] + names[:1] if routine.sort == "action" else names
    given = calls.match_arguments(scope, routine.name, in_order, (), call.arguments, span)
    if given is None:
        return unknown(span)
    positions = tuple(sorted(map(names.index, given)))
    store = _record(context, routine, positions, phase)
    values = [_value(scope, routine.params[index], given[names[index]]) for index in positions]
    loops, key = _spread(values, span)
    read = ir.Read(span, t.BOOL, store, key)
    return ir.Comprehension(span, t.BOOL, tuple(loops), read, "any") if loops else read


def _deed(context: Context, name: str, span: Span) -> Routine | None:
    routine = context.routine_called(name, _DEEDS)
    if routine is None:
        message = f"There is no action, procedure, phase or event called `{name}`."
        context.no_such(name, message, span, context.routine_names(_DEEDS))
    elif routine.sort == "action" and not routine.params:
        hint = "Move the test out of the parameter's list, to a `forbid` or a `once each`."
        context.fail("type", f"`{name}` depends on itself.", span, hint)
        return None
    return routine


def _key_type(param: t.Parameter) -> t.Type:
    """A group is recorded member by member."""
    return param.type.item if isinstance(param.type, t.ListOf) else param.type


def _value(scope: Scope, param: t.Parameter, node: n.Expr) -> ir.Expr:
    value = e.infer(scope, node, _key_type(param))
    is_several = isinstance(value.type, t.ListOf)
    wanted = t.widened(_key_type(param))
    return e.coerce(scope, value, t.ListOf(wanted) if is_several else wanted, f"`{param.name}`")


def _spread(values: list[ir.Expr], span: Span) -> tuple[list[ir.Each], ir.Expr | None]:
    """A loop over each value that is a list, and the key that they all make inside those loops."""
    loops: list[ir.Each] = []
    keys: list[ir.Expr] = []
    for value in values:
        if isinstance(value.type, t.ListOf):
            loops.append(ir.Each(span, ir.Local("member", value.type.item), value))
            value = ir.get(loops[-1].local, span)
        keys.append(value)
    return loops, ir.Apply(span, t.UNKNOWN, Op.LIST, tuple(keys)) if keys[1:] else next(iter(keys), None)


def _record(context: Context, routine: Routine, positions: tuple[int, ...], phase: Routine) -> Store:
    name = f"{routine.name}{list(positions)} done this {phase.name}"
    store = next((store for store in context.program.stores if store.name == name), None)
    if store is None:
        store = context.internal_store(name, routine.span, False)
        store.type, store.keys = t.BOOL, tuple(_key_type(routine.params[index]) for index in positions)
        phase.resets.append(store)
        context.records[store] = context.program.records[store] = routine, positions
    return store


def keep_records(context: Context) -> None:
    """Call this once every body and `hide` is checked."""
    for store, (routine, positions) in context.records.items():
        span = routine.span
        loops, key = _spread([ir.get(routine.locals[index], span) for index in positions], span)
        note: ir.Statement = ir.Write(span, store, key, constant(True, span, t.BOOL))
        for loop in reversed(loops):
            note = ir.For(span, loop.local, loop.items, (note,))
        routine.body, routine.notes = (note, *routine.body), routine.notes + 1
        _hide_with_its_things(context, store)


def _hide_with_its_things(context: Context, store: Store) -> None:
    """What a hidden thing has done is as secret as its fields."""
    for position, type in enumerate(store.keys):
        for hide in type.hides if isinstance(type, t.Kind) else ():
            whole, span = hide.viewers, store.span
            viewers = context.function(whole.name, "hide", whole.origin, span)
            viewers.params = [t.Parameter(f"({index})", key) for index, key in enumerate(store.keys)]
            viewers.type = t.UNKNOWN
            Scope.of(context, viewers)
            thing = ir.get(viewers.locals[position], span)
            viewers.body = (ir.Return(span, ir.Call(span, t.UNKNOWN, whole, (thing,))),)
            store.hides.append(Hide(viewers, is_keyed=True))
