"""Short ways to write WebAssembly's text format, and the linker that makes a module of the pieces.

Code is a string of instructions, operands first. An expression leaves one word on the stack. A test leaves a
32-bit truth. Only numbers and names that are made up here go into it, so a book's words cannot become code.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from rulelang.compiled.runtime.memory import MOST_BYTES, PAGE, G
from rulelang.compiled.runtime.words import LIST, NONE, middle

AS_TEST, AS_WORD = "i64.const 0 i64.ne", "i64.extend_i32_u"
NOTHING = f"i64.const {NONE}"
# After a call of veiled code. A function's body is a block of this name, and so is whatever catches.
UNWIND = "global.get $is_hidden i32.wrap_i64 br_if $unwind"
LENGTH = middle.text

_SIGNS = {"==": "eq", "!=": "ne", "<": "lt_s", "<=": "le_s", ">": "gt_s", ">=": "ge_s"}
# The runtime's function, whether it takes the right side first, and whether it says the opposite.
_COMPARERS = {
    "==": ("equal", False, False),
    "!=": ("equal", False, True),
    "<": ("less", False, False),
    ">=": ("less", False, True),
    ">": ("less", True, False),
    "<=": ("less", True, True),
    "in": ("contains", True, False),
    "not in": ("contains", True, True),
}
_CALL = re.compile(r"\bcall \$([\w.]+)")
_ANY_CALL = re.compile(r"call \$([\w.]+)")
_LOCAL = re.compile(r"(local\.\w+ \$)([\w.]+)")
# A local whose name ends so is an address of 32 bits.
_NARROW = "_at32"


class Definition(NamedTuple):
    """A function, which takes words and gives one."""

    params: Sequence[str]
    body: str
    is_inline: bool = False


def const(word: int) -> str:
    return f"i64.const {int(word)}"


def get(local: str) -> str:
    return f"local.get ${local}"


def assign(local: str, value: str) -> str:
    return f"{value} local.set ${local}"


def call(name: str, *args: str) -> str:
    return f"{' '.join(args)} call ${name}"


def do(name: str, *args: str) -> str:
    return f"{call(name, *args)} drop"


def load_at(address: str, offset: int = 0) -> str:
    return f"{address} i32.wrap_i64 i64.load offset={offset}"


def store_at(address: str, offset: int, value: str) -> str:
    return f"{address} i32.wrap_i64 {value} i64.store offset={offset}"


def choose(test: str, then: str, otherwise: str, sort: str = "i64") -> str:
    return f"{test} if (result {sort}) {then} else {otherwise} end"


def when(test: str, then: str, otherwise: str = "") -> str:
    return f"{test} if {then} else {otherwise} end" if otherwise else f"{test} if {then} end"


def all_of(tests: Sequence[str]) -> str:
    return _until(tests, "i32.eqz", 0)


def any_of(tests: Sequence[str]) -> str:
    return _until(tests, "", 1)


def _until(tests: Sequence[str], is_settled: str, answer: int) -> str:
    *first, last = tests
    steps = (f"i32.const {answer} {test} {is_settled} br_if $settled drop" for test in first)
    return f"block $settled (result i32) {' '.join(steps)} {last} end" if first else last


def compare(sign: str, left: str, right: str, on_words: bool) -> str:
    """A test of two values. `on_words` says that the processor's own comparison is right for them."""
    if on_words:
        return f"{left} {right} i64.{_SIGNS[sign]}"
    swapped = "local.set $right local.set $left local.get $right local.get $left"
    name, is_swapped, is_negated = _COMPARERS[sign]
    found = call(name, left, right, swapped if is_swapped else "")
    return f"{found} {'i64.eqz' if is_negated else AS_TEST}"


def settled_by(answer: bool, test: str, rounds: Callable[[str], str]) -> str:
    """`any` if the answer is true, or else `all`. `rounds` puts loops round some code."""
    found = f"{const(answer)} {test} {'' if answer else 'i32.eqz'} br_if $found drop"
    return f"block $found (result i64) {rounds(found)} {const(not answer)} end"


def initialised(spare: str, class_name: str, size: int, args: Sequence[str]) -> str:
    """A new object of a class that both engines run."""
    made = f"{call('allocate', const(size))} local.tee ${spare}"
    return f"{do(f'{class_name}.__init__', made, *args)} {get(spare)}"


def catching(body: str) -> str:
    return f"block $unwind (result i64) {body} end"


def words_at(values: Sequence[str], offsets: Sequence[int], size: int) -> str:
    """The address of so many new words, with the values at these offsets."""
    held = [f"local.set $held{place}" for place in reversed(range(len(values)))]
    stores = [store_at(get("made"), offset, get(f"held{place}")) for place, offset in enumerate(offsets)]
    return " ".join([*values, *held, assign("made", call("allocate", const(size))), *stores, get("made")])


def list_of(values: Sequence[str], tag: int = LIST) -> str:
    if not values:
        return const(tag)
    address = words_at(values, range(0, 8 * len(values), 8), len(values))
    return f"{address} {const(tag | len(values) << 32)} i64.or"


def gathering(bottom: str, pushes: str, finish: str = "gathered") -> str:
    """The list of all that is pushed. `bottom` is a spare local."""
    return f"{assign(bottom, 'global.get $stack')} {pushes} {call(finish, get(bottom))}"


def looping(is_finished: str, body: str, advance: str = "") -> str:
    """In the body, `br $break` and `br $continue` do as they say."""
    return (
        f"block $break loop $again {is_finished} br_if $break"
        f" block $continue {body} end {advance} br $again end end"
    )


def for_each(name: str, items: str, local: str, body: str) -> str:
    """`name` is a spare one, from which the loop's own locals are named."""
    at, end = f"{name}_at32", f"{name}_end_at32"
    start = f"{items} local.tee ${name} i32.wrap_i64 local.tee ${at}"
    length = f"{get(name)} {LENGTH} i32.wrap_i64 i32.const 3 i32.shl"
    return f"{start} {length} i32.add local.set ${end} " + looping(
        f"{get(at)} {get(end)} i32.eq",
        f"{get(at)} i64.load local.set ${local} {body}",
        assign(at, f"{get(at)} i32.const 8 i32.add"),
    )


def link(definitions: Mapping[str, Definition], table: Sequence[str | None], exports: Iterable[str]) -> str:
    """A module with all that the exports and the table lead to. It imports nothing."""

    @cache
    def written_out(name: str) -> str:
        definition = definitions[name]
        if not definition.is_inline:
            return f"call ${name}"
        # Its arguments wait on the stack until it starts, so all its uses can share their locals.
        taken = " ".join(f"local.set ${param}" for param in reversed(definition.params))
        body = re.sub(r"\breturn\b", "br $inline", definition.body)
        own = _LOCAL.sub(rf"\1{name}.\2", f"{taken} block $inline (result i64) {body} end")
        return expanded(own)

    def expanded(body: str) -> str:
        return _CALL.sub(lambda found: written_out(found[1]), body)

    functions: dict[str, str] = {}
    pending = [*(exports := list(exports)), *filter(None, table)]
    while pending:
        if (name := pending.pop()) not in functions:
            params, body = definitions[name].params, expanded(definitions[name].body)
            functions[name] = _function(name, params, body)
            pending += _ANY_CALL.findall(body)
    places = " ".join(f"(ref.func ${name})" if name else "(ref.null func)" for name in table)
    lines = [
        f'(memory (export "memory") 0 {MOST_BYTES // PAGE})',
        *(f"(global ${register} (mut i64) (i64.const 0))" for register in G.__annotations__),
        f"(table {len(table)} {len(table)} funcref) (elem (i32.const 0) funcref {places})",
        *(f'(export "{name}" (func ${name}))' for name in exports),
        *functions.values(),
    ]
    return "(module\n" + "\n".join(lines) + ")"


def _function(name: str, params: Sequence[str], body: str) -> str:
    locals = dict.fromkeys(local for _, local in _LOCAL.findall(body) if local not in params)
    declared = [f"(param ${param} i64)" for param in params] + ["(result i64)"]
    declared += [f"(local ${local} {'i32' if local.endswith(_NARROW) else 'i64'})" for local in locals]
    return f"(func ${name} {' '.join(declared)} {body})"
