"""How a value fits in 64 bits.

A whole number of 32 bits is itself, and so are false and true. A record of the runtime's own is its address.
Any other value has three parts:

| Tag (4 bits) | Middle (28 bits)          | Low (32 bits)                           |
|--------------|---------------------------|-----------------------------------------|
| FRACTION     | denominator               | numerator                               |
| ATOM         | the address of its family | the index of the thing or member        |
| TABLE        |                           | address                                 |
| LIST         | length                    | the address of the first item           |
| COMPOUND     | length                    | likewise: its shape, and then its parts |
| TEXT         | length                    | likewise: its code points               |

Fractions are in their lowest terms. So two values that are not *deep*, as the last three are, are equal
only if their words are. Nothing deep is ever changed, and a slice shares its list's items.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from rulelang.values import Value

F = TypeVar("F", bound=Callable[..., Any])

FRACTION, ATOM, TABLE, LIST, COMPOUND, TEXT = (tag << 60 for tag in range(1, 7))
TAG = 15 << 60
LARGEST_MIDDLE = (1 << 28) - 1
LARGEST_WHOLE = (1 << 31) - 1
# It is the item before the first of any column, so an index has a place for it.
NONE = ATOM | 0xFFFF_FFFF


class Instruction(NamedTuple):
    """WebAssembly that takes its arguments from the stack, and leaves one word there."""

    text: str

    def __call__(self, *args: Value) -> Value:
        raise NotImplementedError("The runtime is translated, and never run.")


def inline(function: F) -> F:
    """Its code is written out wherever it is called."""
    return function


load = Instruction("i32.wrap_i64 i64.load")
store = Instruction("local.set $word i32.wrap_i64 local.get $word i64.store i64.const 0")
load_half = Instruction("i32.wrap_i64 i64.load32_u")
store_half = Instruction("local.set $word i32.wrap_i64 local.get $word i64.store32 i64.const 0")
# So many bytes, from an address.
clear = Instruction(
    "local.set $word i32.wrap_i64 i32.const 0 local.get $word i32.wrap_i64 memory.fill i64.const 0"
)
low = Instruction("i64.extend32_s")
middle = Instruction("i64.const 4 i64.shl i64.const 36 i64.shr_u")
shift_down = Instruction("i64.shr_u")
is_above_unsigned = Instruction("i64.gt_u i64.extend_i32_u")
# Both round toward zero.
quotient = Instruction("i64.div_s")
rest_of = Instruction("i64.rem_s")
# Gives -1 if there are no more to be had.
add_pages = Instruction("i32.wrap_i64 memory.grow i64.extend_i32_s")
pages = Instruction("memory.size i64.extend_i32_u")
# These take a place in the module's table of functions last.
run_block = Instruction("i32.wrap_i64 call_indirect (param i64 i64) (result i64)")
run_function = Instruction("i32.wrap_i64 call_indirect (result i64)")
give_up = Instruction("unreachable")


@inline
def is_whole(value: Value) -> bool:
    return bool(value == low(value))


@inline
def is_deep(value: Value) -> bool:
    return bool(value >= LIST)


@inline
def packed(tag: int, in_the_middle: int, in_the_low: int) -> Value:
    return tag | in_the_middle << 32 | in_the_low & 0xFFFF_FFFF


@inline
def is_true(value: Value) -> bool:
    """As Python has it."""
    return bool((value != 0) & (value != NONE) & (value >> 32 != LIST >> 32))
