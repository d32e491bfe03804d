"""Where a game stands in its rules, and how a block tells the machine what comes next."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from msgspec import Struct

from rulelang.citations import Origin
from rulelang.interpreter.requests import Ending, Request
from rulelang.lower.blocks import BlockId
from rulelang.values import Value

Locals = tuple[Value, ...]
# What a value was computed from: hidden cells, the names of hidden things, dice and decisions.
Taint = frozenset[object]


class Frame(Struct, frozen=True):
    """Where to go on. It holds no code, so any mode can take it up. Frames never change, so copies of
    a machine share them."""

    block: BlockId
    # The values of the block's `locals`.
    locals: Locals
    # What is waiting for this routine to return. None for the outermost.
    caller: Frame | None = None
    depth: int = 0
    # In a traced game, one for each of the block's locals and conditions. Otherwise there are none.
    taints: tuple[Taint, ...] = ()

    @property
    def outermost(self) -> Frame:
        frame = self
        while frame.caller:
            frame = frame.caller
        return frame


class Jump(Struct, gc=False):
    block: BlockId
    locals: Locals


class Call(Struct, gc=False):
    """Run the callee, and then the onward block, which is given its value."""

    callee: BlockId
    args: Locals
    onward: BlockId
    locals: Locals


class Return(Struct, gc=False):
    value: Value = None


class Wait(Struct, gc=False):
    """Stop until the request is answered. The onward block is given the answer."""

    request: Request
    onward: BlockId
    locals: Locals


class End(Struct, gc=False):
    ending: Ending
    origin: Origin


Step: TypeAlias = Jump | Call | Return | Wait | End
# A block that is ready to run. It takes the position's cells, the value that it is given, and its locals.
Runner: TypeAlias = Callable[..., Step]
