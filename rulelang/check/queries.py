"""Checks statements that are not part of a book against it: what `eval` and `odds` are asked."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from attrs import evolve, frozen

from rulelang.check import bodies, effects, ir
from rulelang.check import expressions as e
from rulelang.check import types as t
from rulelang.check.built_ins import settle
from rulelang.check.context import Context
from rulelang.check.program import Program, Routine
from rulelang.check.scope import Scope
from rulelang.check.statements import block
from rulelang.citations import UNSTAMPED
from rulelang.diagnostics import RulesError, Source
from rulelang.syntax import nodes as n
from rulelang.syntax.parser import parse_statements


@frozen
class Query:
    # Sets the situation up, and gives its locals, which are the other's arguments.
    situation: Routine
    question: Routine


def statements_of(text: str, name: str) -> n.Body:
    """Raises RulesError."""
    return parse_statements(Source(name, text.strip() or "pass"))


@contextmanager
def _apart(context: Context) -> Iterator[None]:
    """Raise the errors of what is checked inside, and leave the book's own diagnostics as they were."""
    before = len(context.diagnostics)
    yield
    found = [d for d in context.diagnostics[before:] if d.severity == "error"]
    del context.diagnostics[before:]
    if found:
        raise RulesError(*found)


def check_query(program: Program, question: n.Body, situation: n.Body = ()) -> Query:
    """If the last statement is an expression, the question gives its value.

    A query may change what the book itself never does, so the program's effects are worked out
    again: make the interpreter's `Code` after this. Raises RulesError.
    """
    query = check_one_of_many(program, question, situation)
    reanalyse(program)
    return query


def check_one_of_many(program: Program, question: n.Body, situation: n.Body) -> Query:
    """As `check_query`, but call `reanalyse` after the last. Raises RulesError."""
    context, (*first, last) = program.context, question
    assert context
    span = last.span
    before, asked = (Routine(name, "query", UNSTAMPED, span) for name in ("situation", "question"))
    with _apart(context):
        scope = Scope.of(context, before)
        body = block(scope, situation)
        asked.locals = list(scope.locals.values())
        kept = ir.Op(span, t.UNKNOWN, "list", tuple(ir.get(local, span) for local in asked.locals))
        before.body = (*body, ir.Return(span, kept))
        scope = evolve(scope.inner(), owner=asked)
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
    assert program.context
    with _apart(program.context):
        bodies.check_example(program.context, node)
        return program.examples.pop()


def reanalyse(program: Program) -> None:
    context = program.context
    assert context
    before = len(context.diagnostics)
    effects.analyse(context)
    del context.diagnostics[before:]


def set_up_of(program: Program, node: n.Example) -> n.Body:
    """An example's statements before the first that tests something or may use its dice."""
    assert program.context
    kept, has_dice = [], False
    for statement in node.body:
        if isinstance(statement, n.Expect) or (
            has_dice and _may_roll(program.context.checked[id(statement)])
        ):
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
            if isinstance(node, ir.Ask) and node.name in ("roll", "pool", "offer"):
                return True
            called = [node.routine] if isinstance(node, ir.Invoke) else []
            for routine in (r for c in called for r in (c, *c.before, *c.after) if r not in seen):
                seen.add(routine)
                bodies_left.append(routine.body)
    return False
