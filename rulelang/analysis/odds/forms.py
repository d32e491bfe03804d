"""Finds the code that a question can run, in the block form that its frames belong to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from rulelang.interpreter import Code
from rulelang.lower import Lowerer
from rulelang.lower import blocks as b
from rulelang.program import ir
from rulelang.program.declarations import Function, Routine
from rulelang.program.operations import Effect, Op

_DIVIDE = (Op.DIVIDE, Op.REMAINDER, Op.FLOOR_DIVIDE, Op.CEIL_DIVIDE)


def flattened(body: b.Statements) -> Iterator[ir.Statement]:
    for statement in body:
        yield statement
        if isinstance(statement, b.Test):
            yield from flattened(statement.then + statement.otherwise)
        elif isinstance(statement, b.Loop | b.Forever):
            yield from flattened(statement.body)


def expressions_in(statement: ir.Statement) -> list[ir.Node]:
    """Its own, and not those of the statements under it. Odds never run a `Trace`."""
    if isinstance(statement, ir.Trace):
        return []
    return ir.children(statement.write if isinstance(statement, b.Change) else statement)


def routine_called(call: b.Call) -> tuple[Routine, tuple[ir.Expr, ...]] | None:
    """With its arguments. None if it is one of the machine's own."""
    match call.callee, call.args:
        case Routine() as routine, args:
            return routine, args
        case Op.SUMMARY, (ir.Const(value=routine), *rest):
            return routine, tuple(rest)
    return None


def may_fail(nodes: Iterable[ir.Node], seen: set[Function]) -> bool:
    """`seen` has the functions that need not be looked into."""
    for node in ir.walk(nodes):
        match node:
            case ir.Apply(op=op, args=(_, ir.Const(value=divisor))) if op in _DIVIDE and divisor:
                pass
            case ir.Apply(op=op) if op.effect is Effect.FAILS:
                return True
            case ir.Refusal() | ir.Visible():
                return True
            case ir.Call(function=function) if function not in seen:
                seen.add(function)
                if function.is_recursive or may_fail(function.body, seen):
                    return True
    return False


class Forms:
    def __init__(self, code: Code, question: Routine) -> None:
        self.program, self.question = code.program, question
        self.blocks: dict[b.BlockId, b.Block] = {}
        # The statements of each routine and function, flattened.
        self.statements: dict[Routine | Function, list[ir.Statement]] = {}
        self.nodes: list[ir.Node] = []
        # The operations that it uses, of either sort.
        self.ops: set[Op] = set()
        lowerer = Lowerer(code.program)
        pending: list[Routine | Function] = [question]
        pending += [part for watch in code.program.watches for part in (watch.holding, watch.guard)]
        for owner in pending:  # It grows as we go.
            if owner in self.statements:
                continue
            if isinstance(owner, Function):
                body = lowerer.function(owner).body
            else:
                blocks = code.lowered(owner).blocks
                self.blocks |= {block.id: block for block in blocks}
                body = [statement for block in blocks for statement in block.body]
            self.statements[owner] = list(flattened(body))
            for statement in self.statements[owner]:
                pending += self._note(statement)

    def _note(self, statement: ir.Statement) -> Iterator[Routine | Function]:
        """Gives what it calls."""
        if isinstance(statement, b.Call):
            if called := routine_called(statement):
                yield called[0]
            elif isinstance(statement.callee, Op):
                self.ops.add(statement.callee)
        for node in ir.walk(expressions_in(statement)):
            self.nodes.append(node)
            if isinstance(node, ir.Call):
                yield node.function
            elif isinstance(node, ir.Apply):
                self.ops.add(node.op)
