"""Finds the expressions that no die can affect, and every value that each can have.

A *steady* expression reads nothing that the question changes. A *constant* is a steady one whose locals
are all constants. It may have several values, as a parameter has if two calls give it different ones.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from rulelang.analysis.odds.forms import Forms, routine_called
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Machine
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.position import full_tank
from rulelang.lower import blocks as b
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import HOLDS, Function, Store
from rulelang.program.operations import Effect, Op
from rulelang.program.prices import STEP
from rulelang.values import Value

# They look at the position, or run the book's functions, in ways that their arguments do not show.
INDIRECT = {Op.SEARCH, Op.LEGAL_ACTOR, Op.OPTIONS, Op.REACH, Op.ROUTE, Op.ROUTE_COST}
# Stands for the value of an expression that is an error.
FAILS = object()
_MOST_VALUES = 2_000
_WORK_TO_COMPILE = 500


class TooManyValues(Exception):
    pass


class _Source(NamedTuple):
    value: ir.Expr
    # Whether the local takes each item of the value in turn.
    is_list: bool = False


class Constants:
    def __init__(
        self, forms: Forms, machine: Machine, args: tuple[Value, ...], spend: Callable[[int], None]
    ) -> None:
        self.forms, self.code, self.position = forms, machine.code, machine.position.afresh()
        self.args, self.spend = args, spend
        self._makes_or_deletes = bool(forms.ops & {Op.CREATE, Op.DELETE})
        # The stores that may change other than by a plain assignment.
        self.unruly = {hold.store for hold in self.position.cells[HOLDS][0]}
        self.unruly |= {store for store in forms.program.stores if self._is_unruly(store)}
        self.written: set[Store] = set()
        # None stands for a source that is not an expression, such as a die.
        self._sources: dict[ir.Local, list[_Source | None]] = defaultdict(list)
        self._are_constant: dict[ir.Local, bool] = {}
        self._are_steady: dict[ir.Node | Function, bool] = {}
        self._values: dict[ir.Local, list[Value]] = {}
        question = forms.question
        self._pass(question.locals, [ir.constant(arg, question.span) for arg in args])
        for watch in forms.program.watches:
            self._pass(watch.guard.locals, ())
        for statements in forms.statements.values():
            for statement in statements:
                self._note(statement)
        for node in forms.nodes:
            self._note(node)
        self.written |= self.unruly

    def _is_unruly(self, store: Store) -> bool:
        kinds = [kind for kind in self.forms.program.kinds.values() if store in (kind.living, kind.alive)]
        if store.is_mutual or (store.is_internal and not kinds):
            return True
        return any(self._comes_and_goes(type) for type in (*kinds, store.kind, store.type) if type)

    def _comes_and_goes(self, type: t.Type) -> bool:
        return self._makes_or_deletes and any(x.is_created or x.is_deleted for x in t.kinds_in(type))

    def _note(self, node: ir.Node) -> None:
        match node:
            case ir.Set():
                self._sources[node.local].append(_Source(node.value))
            case b.Loop() | ir.Each():
                self._sources[node.local].append(_Source(node.items, is_list=True))
            case b.NextItem():
                self._sources[node.local].append(_Source(ir.get(node.items, node.span), is_list=True))
                self._sources[node.index].append(None)
            case b.Resume(local=ir.Local() as local):
                self._sources[local].append(None)
            case b.Call() if called := routine_called(node):
                self._pass(called[0].locals, called[1])
            case ir.Call():
                self._pass(node.function.locals, node.args)
            case b.Change(write=write):
                (self.unruly if write.during else self.written).add(write.store)
            case b.EnterPhase():
                self.unruly.update(node.phase.resets)

    def _pass(self, params: list[ir.Local], args: Sequence[ir.Expr]) -> None:
        for place, param in enumerate(params):
            self._sources[param].append(_Source(args[place]) if place < len(args) else None)

    def is_steady(self, node: ir.Node) -> bool:
        if node not in self._are_steady:
            self._are_steady[node] = self._is_steady_itself(node) and all(
                map(self.is_steady, ir.children(node))
            )
        return self._are_steady[node]

    def _is_steady_itself(self, node: ir.Node) -> bool:
        match node:
            case ir.Refusal() | ir.Visible():
                return False
            case ir.Expr() if self._comes_and_goes(node.type):
                return False
            case ir.Read():
                return node.store not in self.written
            case ir.Apply(op=op):
                return op not in INDIRECT and op is not Op.SAY and op.effect is not Effect.CHANGES
            case ir.Call(function=function):
                if function not in self._are_steady:
                    self._are_steady[function] = False  # In case it is recursive.
                    self._are_steady[function] = all(map(self.is_steady, function.body))
                return self._are_steady[function]
        return True

    def holds_a_constant(self, local: ir.Local) -> bool:
        if local not in self._are_constant:
            self._are_constant[local] = False  # In case it is worked out from itself.
            sources = self._sources[local]
            self._are_constant[local] = bool(sources) and all(
                source and self.is_constant(source.value) for source in sources
            )
        return self._are_constant[local]

    def is_constant(self, node: ir.Expr) -> bool:
        return self.is_steady(node) and not self.unknowns(node)

    def unknowns(self, node: ir.Expr) -> list[ir.Local]:
        return [local for local in ir.free_locals([node]) if not self.holds_a_constant(local)]

    def values(self, constant: ir.Expr) -> list[Value]:
        """Raises TooManyValues."""
        if isinstance(constant, ir.Const):
            return [constant.value]
        if isinstance(constant, ir.Get):
            return self._values_in(constant.local)
        found = list(self._results(constant, {}))
        if FAILS in found:  # It may only have run out of steps.
            raise TooManyValues
        return list(dict.fromkeys(found))

    def results(self, steady: ir.Expr, unknown: ir.Local, values: list[Value]) -> list[tuple[Value, ...]]:
        """For each value of its one unknown local, all that it gives. Raises TooManyValues."""
        found = list(self._results(steady, {unknown: values}))
        return [tuple(found[start :: len(values)]) for start in range(len(values))]

    def _values_in(self, local: ir.Local) -> list[Value]:
        if local not in self._values:
            found: list[Value] = []
            for source in filter(None, self._sources[local]):
                for value in self.values(source.value):
                    found += value if source.is_list else [value]
            self.spend(len(found))
            self._values[local] = list(dict.fromkeys(found))
        return self._values[local]

    def _results(self, node: ir.Expr, given: dict[ir.Local, list[Value]]) -> Iterator[Value]:
        choices = {x: self._values_in(x) for x in ir.free_locals([node]) if x not in given}
        if math.prod(map(len, choices.values())) > _MOST_VALUES:
            raise TooManyValues
        choices |= given
        self.spend(_WORK_TO_COMPILE)
        body, origin = (ir.Return(node.span, node),), self.forms.question.origin
        function = Function("part", "part", "part", origin, node.span, locals=list(choices), body=body)
        run, position = self.code.function(function, Mode.PLAIN), self.position
        for args in product(*choices.values()):
            position.refuel()
            try:
                value = run(position.cells, *args)
            # Values that never meet in play may meet here, such as none and a look at its fields.
            except (RulesError, RecursionError, AttributeError, TypeError, ValueError, LookupError):
                value = FAILS
            self.spend(2 + (full_tank() - position.fuel) // STEP)
            yield value
