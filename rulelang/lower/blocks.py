"""The block form.

A routine must be able to stop at any die or decision, and be copied there. No host language can copy
a call in progress, so a routine is cut into blocks at each call, die and decision. A block runs to
its end without stopping, and says which block comes next. An `if` or a loop with no stop inside stays
whole within its block. A function never stops, so it is a single body.

The statements are those below, and `Set`, `Do`, `Trace`, `Break`, `Continue`, `Return` and `End` from
`ir`. No expression in them stops or holds statements.
"""

from __future__ import annotations

from attrs import Factory, define
from msgspec import Struct

from rulelang.citations import Origin
from rulelang.diagnostics import Span
from rulelang.program import ir
from rulelang.program.declarations import Function, Question, Routine
from rulelang.program.operations import Op

# A routine's id and a number, such as "procedure fire/2". It is the same in every mode and every run.
BlockId = str
Statements = list[ir.Statement]


def block_id(routine: Routine, number: int = 0) -> BlockId:
    """A routine starts at its block 0."""
    return f"{routine.id}/{number}"


def routine_id(block: BlockId) -> str:
    return block.rpartition("/")[0]


def block_number(block: BlockId) -> int:
    return int(block.rpartition("/")[2])


@define(eq=False, repr=False)
class Block:
    id: BlockId
    # Of the call that it comes back from, or else of the routine, `if` or loop that it was cut from.
    span: Span
    body: Statements = Factory(list)
    # What a frame at this block holds, in order: the locals that will be read again.
    locals: tuple[ir.Local, ...] = ()
    # The conditions of the open `if`s that will be cited again. A tracer keeps what went into each.
    conditions: tuple[ir.Local, ...] = ()


class LoweredRoutine(Struct):
    routine: Routine
    # Only those that can be reached. The first is where it starts.
    blocks: list[Block]
    # For each expression that had to be copied to hold a payment, the program's own.
    originals: dict[ir.Node, ir.Node]


class LoweredFunction(Struct):
    function: Function
    body: Statements
    originals: dict[ir.Node, ir.Node]


# Payments


class Pay(ir.Statement):
    fuel: int


class Counted(ir.Expr):
    """A list or text that pays for each of its items, if it has more than `free`."""

    value: ir.Expr
    rate: float
    free: int


class Measured(ir.Expr):
    """A value that pays for all that is inside it, and is held to the limits on size and depth."""

    value: ir.Expr
    rate: float


def unpaid(node: ir.Expr) -> ir.Expr:
    """What is inside any payment. A back end that need not go through a list does not pay for it."""
    while isinstance(node, Counted | Measured):
        node = node.value
    return node


# Statements that stay within a block


class Test(ir.Statement):
    condition: ir.Expr
    # In a routine, what the statements under it call the condition. None if it is a constant.
    name: ir.Local | None
    then: Statements
    otherwise: Statements


class Loop(ir.Statement):
    """It skips the things that have been deleted by the time that it gets to them."""

    local: ir.Local
    items: ir.Expr
    body: Statements


class Forever(ir.Statement):
    body: Statements


class Change(ir.Statement):
    write: ir.Write
    origin: Origin
    # The conditions that it stands under.
    under: tuple[ir.Local, ...]


class Cite(ir.Statement):
    """What follows answers to this rule."""

    origin: Origin


class EnterPhase(ir.Statement):
    phase: Routine


class LeavePhase(ir.Statement):
    phase: Routine


# Statements that leave a block, or take up from one


class Jump(ir.Statement):
    target: Block
    # Whether it must go through the machine's loop, which charges fuel and keeps the host's stack short.
    is_counted: bool


class NextItem(ir.Statement):
    """The top of a loop that has been cut: sets `local` to the item at `index`, and moves `index` on."""

    local: ir.Local
    items: ir.Local
    index: ir.Local
    if_finished: Jump
    if_deleted: Jump


class Call(ir.Statement):
    # An operation is one of the machine's own routines. Those take the question first.
    callee: Routine | Op
    question: Question | None
    args: tuple[ir.Expr, ...]
    # Where the callee comes back to. None if its value is the caller's own, so that no frame is kept.
    onward: Block | None
    # The conditions and the lists of loops that it stands under.
    under: tuple[ir.Local, ...]
    # For testing `when` conditions: where to go at once if nothing has changed since the last test.
    if_settled: Jump | None
    # The item of the innermost loop round it. A log says that a roll is for this.
    item: ir.Local | None = None


class Resume(ir.Statement):
    """The start of the block that a `Call` comes back to."""

    # What takes the callee's value, if anything does.
    local: ir.Local | None
    was_under_any: bool
