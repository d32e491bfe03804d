"""The machine's own routines, for dice, decisions and `when` conditions, are written in Python.

They are blocks like any others. So whatever they have in hand while they wait is in a frame, and is
copied with it. Each serves every mode.
"""

from __future__ import annotations

from collections.abc import Callable

from rulelang.interpreter.frames import Runner
from rulelang.lower.blocks import BlockId
from rulelang.program.operations import Op

OWN_BLOCKS: dict[BlockId, Runner] = {}
# Where the routine of each operation that stops starts.
FIRST_BLOCKS: dict[Op, BlockId] = {}


def own_block(runner: Runner) -> BlockId:
    """As a decorator, it leaves the block's id under the function's name."""
    OWN_BLOCKS[block := f"machine/{runner.__name__}"] = runner
    return block


def first_block(op: Op) -> Callable[[Runner], BlockId]:
    """Its locals are the `Question`, and then the operation's arguments."""
    return lambda runner: FIRST_BLOCKS.setdefault(op, own_block(runner))
