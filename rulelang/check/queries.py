"""Checks statements that are not part of a book against it: what `eval` and `odds` are asked."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from attrs import frozen
from msgspec.structs import replace

from rulelang import limits
from rulelang.cache import remembered
from rulelang.check import bodies, effects, examples, history
from rulelang.check import expressions as e
from rulelang.check.built_ins import settle
from rulelang.check.context import Context
from rulelang.check.scope import Scope
from rulelang.check.statements import block
from rulelang.citations import UNSTAMPED
from rulelang.diagnostics import RulesError, Source
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Program, Routine
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n


@frozen
class Query:
    # Sets the situation up, and gives its locals, which are the other's arguments.
    situation: Routine
    question: Routine


def statements_of(text: str, name: str) -> n.Body:
    """Raises RulesError."""

    def parse() -> n.Body:
        from rulelang.syntax.parser import parse_statements  # It is slow to load, and may not be needed.

        return parse_statements(Source(name, text.strip() or "pass"))

    return remembered(("statements", name, text), parse)


@contextmanager
def _adding_to(program: Program) -> Iterator[Context]:
    """Raises the errors of what is checked inside. The book's own diagnostics stay as they were."""
    limits.make_room()
    yield (context := Context(program))
    history.keep_records(context)
    examples.read_positions(context)
    if found := [d for d in context.diagnostics if d.severity == "error"]:
        raise RulesError(*found)


def check_query(program: Program, question: n.Body, situation: n.Body = ()) -> Query:
    """If the last statement is an expression, the question gives its value.

    A query may change what the book itself never does, so the program's effects may be worked
    out again: make the interpreter's `Code` after this. Raises RulesError.
    """
    before = _what_effects_rest_on(program)
    query = check_one_of_many(program, question, situation)
    if _what_effects_rest_on(program) != before:
        reanalyse(program)
    return query


def _what_effects_rest_on(program: Program) -> object:
    return len(program.functions), [store.changes for store in program.stores]


def check_one_of_many(program: Program, question: n.Body, situation: n.Body) -> Query:
    """As `check_query`, but call `reanalyse` after the last. Raises RulesError."""
    *first, last = question
    span = last.span
    before, asked = (
        Routine(program.new_id("query", name), name, "query", UNSTAMPED, span)
        for name in ("situation", "question")
    )
    with _adding_to(program) as context:
        scope = Scope.of(context, before)
        body = block(scope, situation)
        asked.locals = list(scope.locals.values())
        kept = ir.Apply(span, t.UNKNOWN, Op.LIST, tuple(ir.get(local, span) for local in asked.locals))
        before.body = (*body, ir.Return(span, kept))
        scope = replace(scope.inner(), owner=asked)
        if isinstance(last, n.Evaluate):
            body, value = block(scope, tuple(first)), e.infer_any(scope, last.value)
            local, asked.type = ir.Local("value", value.type), value.type
            asked.body = (
                *body,
                ir.Set(span, local, value),
                settle(scope, span),
                ir.Return(span, ir.get(local, span)),
            )
        else:
            asked.body = block(scope, question)
    return Query(before, asked)


def check_other_example(program: Program, node: n.Example) -> Routine:
    """An example from another version of the book. Call `reanalyse` after the last. Raises RulesError."""
    with _adding_to(program) as context:
        bodies.check_example(context, node)
        return program.examples.pop()


def reanalyse(program: Program) -> None:
    effects.analyse(Context(program))


def set_up_of(program: Program, node: n.Example) -> n.Body:
    """An example's statements before the first that tests something or may use its dice."""
    kept, has_dice = [], False
    for statement in node.body:
        if isinstance(statement, n.Expect) or (has_dice and _may_roll(program.forms_of(statement))):
            break
        if isinstance(statement, n.Dice):
            has_dice = True
        else:
            kept.append(statement)
    return tuple(kept)


def _may_roll(body: tuple[ir.Node, ...]) -> bool:
    bodies_left, seen = [body], set()
    while bodies_left:
        for node in ir.walk(bodies_left.pop()):
            if isinstance(node, ir.Ask) and node.op in (Op.ROLL, Op.POOL, Op.OFFER):
                return True
            called = [node.routine] if isinstance(node, ir.Invoke) else []
            for routine in (r for c in called for r in (c, *c.before, *c.after) if r not in seen):
                seen.add(routine)
                bodies_left.append(routine.body)
    return False
