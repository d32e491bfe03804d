"""Works out what each function reads, through all that it calls.

The interpreter uses this to know when a remembered result goes stale. It also shows up a constant
that is not constant, and settles the order in which defaults are worked out.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter

from rulelang.check.context import Context
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Function, Hide, Store
from rulelang.program.operations import Op


class _Direct:
    """What one body does by itself."""

    def __init__(self, function: Function, hides: list[Function]) -> None:
        self.hides = hides
        self.reads: dict[Store, None] = {}
        self.calls: dict[Function, None] = {}
        self.has_loop = self.explains = self.may_read_hidden = False
        for node in ir.walk(function.body):
            self.note(node)

    def note(self, node: ir.Node) -> None:
        match node:
            case ir.Get():  # The commonest by far.
                pass
            case ir.Const(type=type):
                self.watches_hides(type.hides if isinstance(type, t.Kind) else ())
            case ir.Read(store=store):
                self.reads[store] = None
                self.reads |= {kind.alive: None for kind in t.kinds_in(store.type or t.UNKNOWN) if store.keys}
                self.watches_hides(store.hides)
            case ir.Call(function=callee):
                self.calls[callee] = None
            case ir.Visible():
                self.calls |= dict.fromkeys(self.hides)
            case ir.Refusal(action=action):
                self.calls |= dict.fromkeys(action.functions)
            case ir.Each(local=local) | ir.For(local=local):
                self.has_loop = True
                if isinstance(local.type, t.Kind):
                    self.reads[local.type.alive] = None
            case ir.While() | ir.Apply(op=Op.SEARCH):
                self.has_loop = True
            case ir.Apply(op=Op.OPTIONS, args=(_, ir.Const(value=t.Kind() as kind))):
                self.reads[kind.alive] = None
            case ir.Apply(op=Op.TEXT | Op.WORDING, args=args):
                self.watches_hides(
                    hide for arg in args for kind in t.kinds_in(arg.type) for hide in kind.hides
                )
            case ir.Apply(op=Op.LOOK_UP) | ir.Trace():
                self.explains = True

    def watches_hides(self, hides: Iterable[Hide]) -> None:
        self.may_read_hidden |= any(hides)


def analyse(context: Context) -> None:
    program, functions = context.program, context.program.functions
    deleted = {kind for kind in program.kinds.values() if kind.is_deleted}
    for store in program.stores:
        if store.type and not isinstance(store.type, t.Kind) and t.kinds_in(store.type) & deleted:
            store.changes = True
    hides = [function for function in functions if function.sort == "hide"]
    direct = {function: _Direct(function, hides) for function in functions}
    for function in functions:
        called = list(_reachable(direct, direct[function].calls))
        parts = [direct[f] for f in (function, *called)]
        function.reads = frozenset(store for part in parts for store in part.reads)
        function.is_recursive = function in called
        function.has_loop = any(part.has_loop for part in parts)
        function.explains = any(part.explains for part in parts)
        function.may_read_hidden = any(part.may_read_hidden for part in parts)
    for function in functions:
        if function.sort in ("const", "text") and not function.is_modified:
            _must_be_fixed(context, direct, function)
    _order_defaults(context)


def _reachable(
    direct: dict[Function, _Direct], first: Iterable[Function], skip: Iterable[Function] = ()
) -> Iterator[Function]:
    seen, pending = set(skip), list(first)
    while pending:
        if (function := pending.pop()) not in seen:
            seen.add(function)
            yield function
            pending += direct[function].calls


def _must_be_fixed(context: Context, direct: dict[Function, _Direct], function: Function) -> None:
    modified = [other for other in direct if other.is_modified]
    reached = _reachable(direct, [function], modified)
    changing = [store for other in reached for store in direct[other].reads if store.is_state]
    if function.is_recursive:
        context.fail("type", f"`{function.name}` depends on itself.", function.span, "Give it a plain value.")
    elif changing and function.sort == "const":
        message = f"The constant `{function.name}` reads `{changing[0].name}`, which changes in play."
        context.fail("type", message, function.span, "Make it a `def`, or give it `modifier` clauses.")
    elif changing:
        message = f"A rule's text cannot show `{changing[0].name}`, which changes in play."
        context.fail("type", message, function.span, "Only constants can be filled in.")


def _order_defaults(context: Context) -> None:
    """A field that every row of the roster gives has no need of its default at the start."""
    stores = [store for store in context.program.stores if store.default]

    def needs(store: Store) -> list[Store]:
        assert store.default
        waiting = sorted((s for s in store.default.reads if s.default), key=lambda s: s.index)
        return [s for s in waiting if not s.kind or len(s.roster) < s.kind.roster_size]

    try:
        context.program.setup_order = list(TopologicalSorter({s: needs(s) for s in stores}).static_order())
    except CycleError as cycle:
        store = cycle.args[1][0]
        hint = "Give it a plain value, and work out the rest in a phase."
        context.fail("type", f"The starting value of `{store.name}` depends on itself.", store.span, hint)
