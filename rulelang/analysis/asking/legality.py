"""Every clause that is against an action. Play needs only the first, and stops there."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from attrs import evolve
from msgspec.structs import replace

from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.offers import Args, Search
from rulelang.interpreter.position import Position
from rulelang.interpreter.untold import Untold
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Action, Clause, Function
from rulelang.values import Value

# Of the ways to finish some picks, when all are stopped.
_MOST_TRIED = 40


class Objection(NamedTuple):
    clause: Clause
    # If it is against only one value, as one that is not on its pick's list is: that, in a list of one.
    subject: tuple[Value, ...] = ()
    # What that list has instead.
    choices: tuple[Value, ...] | None = None


class Judge:
    """For one action in one position. Raises RulesError if the rules do, before any clause refuses."""

    def __init__(self, position: Position, code: Code, action: Action) -> None:
        self.position, self.code, self.action = position, code, action
        self.search = Search(position.cells, Mode.PLAIN, action)
        self.found: list[Objection] = []
        # Whether some test needed what the position does not give.
        self.is_unsure = False
        self._tried = 0

    def objections(self, args: Args) -> list[Objection]:
        """To an actor and some picks. If those are not all, then also to each way of going on."""
        for count in range(1, len(args) + 1):
            self._test(args[:count])
        if not self.found and len(args) <= len(self.action.picks):
            with suppress(Untold):
                if not self.search.can_finish(args):
                    self._test_onward(args)
        return list(dict.fromkeys(self.found))

    def _test(self, args: Args) -> None:
        """Once one clause refuses, the rest may not be able to run: they count on that one."""
        for step in (self._not_listed, self._forbidding):
            self.position.refuel()
            try:
                with self.code.located(self.action.routine.span):
                    for objection in step(args):
                        self.found.append(objection)
            except RulesError as failure:
                if failure.code == "untold":
                    self.is_unsure = True
                elif not self.found:
                    raise

    def _not_listed(self, args: Args) -> Iterator[Objection]:
        if len(args) == 1:
            return
        pick, before = self.action.picks[len(args) - 2], args[:-1]
        listed = self.search.listed(before)
        for value in args[-1] if pick.is_group else args[-1:]:
            if value not in listed:
                reasons = self.why(pick.reasons, (*before, value), value)
                yield from reasons or [Objection(pick.clause, (value,), listed)]

    def why(self, reasons: list[Function], args: Args, value: Value) -> list[Objection]:
        """What the book's `why` lines say of a value that is not on offer."""
        clauses: list[Clause] = []
        for reason in reasons:
            with suppress(RulesError):
                clauses += self._all_of(reason, args)
        return [Objection(clause, (value,)) for clause in dict.fromkeys(clauses)]

    def _forbidding(self, args: Args) -> Iterator[Objection]:
        action = self.action
        if len(args) == 1 and action.side not in (None, args[0]):
            words = f"only {self.code.program.words.value(action.side)} may do it"
            yield Objection(Clause(action.name, "by", action.routine.origin, "forbid", words))
        if test := action.prohibitions[len(args) - 1]:
            yield from map(Objection, self._all_of(test, args))

    def _all_of(self, test: Function, args: Args) -> Iterator[Clause]:
        code = self.code
        known: tuple[Clause, ...] = ()
        clause = code.function(test, Mode.PLAIN)(self.position.cells, *args)
        while clause:
            yield clause
            known += (clause,)
            clause = code.function(_passing_over(test, known), Mode.PLAIN)(self.position.cells, *args)

    def _test_onward(self, args: Args) -> None:
        pick = self.action.picks[len(args) - 1]
        if not (listed := self.search.listed(args)):
            self.found.append(Objection(pick.clause, (), ()))
        for value in listed:
            if self._tried >= _MOST_TRIED:
                return
            self._tried += 1
            longer, count = (*args, (value,) if pick.is_group else value), len(self.found)
            self._test(longer)
            if len(self.found) == count and len(longer) <= len(self.action.picks):
                self._test_onward(longer)


def _passing_over(test: Function, known: tuple[Clause, ...]) -> Function:
    """A copy of a function that gives the first clause that forbids. It gives the first of the others."""

    def change(_: ir.Node, node: ir.Node) -> ir.Node:
        match node:
            case ir.Set(value=ir.Call(function=Function(sort="permission") as inner) as call):
                if not inner.is_recursive:
                    return replace(node, value=replace(call, function=_passing_over(inner, known)))
            case ir.Return(value=value):
                operands = value, ir.constant(known, node.span)
                return ir.when(ir.Compare(node.span, t.BOOL, operands, ("not in",)), node)
        return node

    return evolve(test, body=ir.transform(test.body, change))
