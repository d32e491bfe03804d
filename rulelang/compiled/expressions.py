"""Writes an expression of a block as WebAssembly.

The modes are the interpreter's. Traced code only sets a word for each thing that runs, as `coverage` needs.
"""

from __future__ import annotations

import math
from collections.abc import Hashable
from itertools import count
from typing import TYPE_CHECKING

from rulelang.compiled import wat
from rulelang.compiled.image import TooLarge
from rulelang.compiled.operations import operation, verdict
from rulelang.compiled.wat import AS_TEST, AS_WORD, assign, call, const, do, get
from rulelang.interpreter.memory import Mode
from rulelang.lower.blocks import Counted, Measured, unpaid
from rulelang.lower.fuel import has_identity, is_range_test
from rulelang.lower.shortcuts import by_field, is_current, ready_list, sole_test
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Store
from rulelang.program.operations import Op
from rulelang.values import Items, Thing, Value

if TYPE_CHECKING:
    from rulelang.compiled.book import Book

# A list that is the same all game, and no longer than this, is tested item by item.
_FEW = 6


class Emitter:
    """Call it with an expression. One serves a whole function or block."""

    def __init__(self, book: Book, mode: Mode) -> None:
        self.book, self.parts, self.mode = book, book.parts, mode
        self.names: dict[ir.Local, str] = {}
        self._spares = count()

    def name(self, local: ir.Local) -> str:
        return self.names.setdefault(local, f"v{len(self.names)}")

    def spare(self) -> str:
        return f"t{next(self._spares)}"

    def constant(self, value: Value) -> str:
        try:
            return const(self.parts.word(value))
        except TooLarge:
            return "unreachable"

    def note(self, subject: Hashable) -> str:
        """Says that something has run: an origin, a store that is read, or a map whose links are used."""
        return wat.store_at(const(self.parts.note(subject)), 0, const(1)) if self.mode is Mode.TRACED else ""

    def unwinding(self, value: str) -> str:
        return f"{value} {wat.UNWIND}" if self.mode is Mode.VEILED else value

    def __call__(self, node: ir.Expr) -> str:
        match node:
            case ir.Get(local=local):
                return get(self.name(local))
            case ir.Const(value=value):
                word = self.constant(value)
                return self.known_by_name(node, word) if isinstance(value, Thing) else word
            case ir.Read():
                return self.read_by_keys(node) or self.read(
                    node.store, self(node.key) if node.key else wat.NOTHING
                )
            case ir.Apply():
                return operation(self, node)
            case ir.Compare() | ir.Logic():
                return f"{self.test(node)} {AS_WORD}"
            case ir.Call(function=function, args=args):
                if self.mode is not Mode.TRACED and (fixed := self.parts.code.folded(function)):
                    return self(fixed)
                found = call(self.book.function_name(function, self.mode), *map(self, args))
                return self.unwinding(found) if function.may_read_hidden else found
            case ir.Conditional():
                return wat.choose(self.test(node.condition), self(node.then), self(node.otherwise))
            case ir.Comprehension():
                return self.comprehension(node)
            case Counted():
                return self.counted(node, self(node.value))
            case Measured():
                return call("measured", self(node.value), _sixteenths(node.rate))
            case ir.Refusal(action=action, actor=actor, args=args):
                return verdict(self, "refusal", action, self(actor) if actor else wat.NOTHING, args)
            case ir.Visible():
                return self.visible(node)
        raise AssertionError(node)

    def test(self, node: ir.Expr) -> str:
        match node:
            case ir.Logic(operator=operator, operands=operands):
                return (wat.all_of if operator == "and" else wat.any_of)([*map(self.test, operands)])
            case ir.Apply(op=Op.NOT, args=(operand,)):
                return f"{self.test(operand)} i32.eqz"
            case ir.Compare(operators=("in",)):
                return self.membership(node)
            case ir.Compare(operators=("not in",)):
                return f"{self.membership(node)} i32.eqz"
            case ir.Compare(operands=(left, *rights), operators=signs):
                tests, first = [], self(left)
                for sign, right in zip(signs, rights, strict=True):
                    name = self.spare()
                    second = f"{self(right)} local.tee ${name}" if signs[1:] else self(right)
                    tests.append(wat.compare(sign, first, second, _is_on_words(sign, left, right)))
                    left, first = right, get(name)
                return wat.all_of(tests)
        return f"{self(node)} {AS_TEST}"

    def membership(self, node: ir.Compare) -> str:
        (item, items), name = node.operands, self.spare()
        wanted = assign(name, self(item))
        if is_range_test(node):
            assert isinstance(items, ir.Apply)
            low, high = map(self, items.args)
            return f"{wanted} {low} {get(name)} i64.le_s {get(name)} {high} i64.le_s i32.and"
        if not _is_flat(item):
            return f"{wanted} {call('holds', self(items), get(name))} {AS_TEST}"
        fixed = self.fixed_list(items) if self.mode is not Mode.TRACED else None
        if fixed and len(fixed) <= _FEW:
            return f"{wanted} {wat.any_of([f'{get(name)} {self.constant(x)} i64.eq' for x in fixed])}"
        listed = self.constant(fixed) if fixed else self(items)
        return f"{wanted} {call('holds_word', listed, get(name))} {AS_TEST}"

    def fixed_list(self, node: ir.Expr) -> Items | None:
        """Its value, if it is the same all game, and has nothing in it that can be hidden."""
        node = unpaid(node)
        if isinstance(node, ir.Call) and (fixed := self.parts.code.folded(node.function)):
            return tuple(fixed.value)
        return ready_list(node)

    def counted(self, node: Counted, items: str) -> str:
        name = self.spare()
        is_long = f"{items} local.tee ${name} {wat.LENGTH} {const(node.free)} i64.gt_u"
        return f"{wat.when(is_long, do('charged', get(name), _sixteenths(node.rate)))} {get(name)}"

    def known_by_name(self, node: ir.Expr, value: str) -> str:
        is_veiled = self.mode is Mode.VEILED and any(kind.hides for kind in t.kinds_in(node.type))
        return self.unwinding(call("named", value)) if is_veiled else value

    def read(self, store: Store, key: str) -> str:
        if self.mode is Mode.VEILED and store.hides:
            return self.unwinding(call(self.book.peek_name(store), key))
        if self.mode is Mode.TRACED:
            key = f"{key} {self.note(store)} {self._noting_the_row(store)}"
        column = self.parts.columns[store]
        if column.keys is None or column.strides or (store.keys and store in self.parts.code.deletable_in):
            return call("read", self.constant(store), key)
        return _cell(column.base, key)

    def read_by_keys(self, node: ir.Read) -> str | None:
        """Several keys need not be made into a list, unless something else wants that."""
        store, column = node.store, self.parts.columns[node.store]
        is_plain = self.mode is Mode.PLAIN or (self.mode is Mode.VEILED and not store.hides)
        match node.key and unpaid(node.key):
            case ir.Apply(op=Op.LIST, args=keys) if (
                column.strides and is_plain and store not in self.parts.code.deletable_in
            ):
                terms = (
                    f"{self(key)} {const(by)} i64.mul i64.add"
                    for key, by in zip(keys, column.strides, strict=True)
                )
                return _cell(column.base, " ".join([const(0), *terms]))
        return None

    def _noting_the_row(self, store: Store) -> str:
        """It leaves the thing on the stack."""
        if not (store.kind and store.roster_origins):
            return ""
        return call("note_row", self.constant(self.book.row_notes(store)))

    def visible(self, node: ir.Visible) -> str:
        outer, bottom, side = self.spare(), self.spare(), self(node.side)
        mode, self.mode = self.mode, Mode.VEILED
        looking, self.mode = wat.catching(self(node.value)), mode
        start = f"{side} {assign(outer, 'global.get $viewer')} global.set $viewer"
        finish = call("was_seen", get(outer), get(bottom))
        return f"{start} {assign(bottom, 'global.get $stack')} {looking} drop {finish}"

    def comprehension(self, node: ir.Comprehension) -> str:
        first, test = node.parts[0], sole_test(node)
        assert isinstance(first, ir.Each)
        if test and (things := self.indexed(first, test, is_tested=False)):
            return things
        if node.gives == "list":
            return wat.gathering(self.spare(), self.rounds(node.parts, do("push", self(node.item))))
        return wat.settled_by(
            node.gives == "any", self.test(node.item), lambda body: self.rounds(node.parts, body)
        )

    def rounds(self, parts: tuple[ir.Each | ir.Expr, ...], body: str) -> str:
        for part, following in reversed([*zip(parts, (*parts[1:], None), strict=True)]):
            if not isinstance(part, ir.Each):
                body = f"{self.test(part)} i32.eqz br_if $continue {body}"
                continue
            assert isinstance(part.items, Counted)
            items = self.indexed(part, following, is_tested=True) or self(part.items.value)
            if not is_current(part.items):
                body = f"{self.if_deleted(part.local, 'br $continue')} {body}"
            body = wat.for_each(self.spare(), self.counted(part.items, items), self.name(part.local), body)
        return body

    def indexed(self, each: ir.Each, test: ir.Node | None, is_tested: bool) -> str | None:
        """For `u in Unit if u.at == x`, the things that will pass the test; if `is_tested`, perhaps more."""
        if self.mode is Mode.TRACED or not (found := by_field(each, test)):
            return None
        parts, store = self.parts, found.store
        is_veiled = self.mode is Mode.VEILED and bool(store.hides)
        if is_veiled and not is_tested:
            return None
        parts.index(store)
        slot = parts.slot(parts.code.memory.reads[store])
        args = self.constant(store), self(found.value), const(slot)
        if is_veiled:
            return call("candidates", *args, const(self.book.veil_memory(store)))
        return call("indexed", *args)

    def if_deleted(self, local: ir.Local, then: str) -> str:
        """A loop skips deleted things, if there can be any."""
        if not (isinstance(local.type, t.Kind) and local.type.is_deleted):
            return ""
        base = self.parts.columns[local.type.alive].base
        alive = f"{get(self.name(local))} i32.wrap_i64 i32.const 3 i32.shl i64.load offset={base}"
        return wat.when(f"{alive} i64.eqz", then)


def _cell(base: int, key: str) -> str:
    return f"{key} i32.wrap_i64 i32.const 3 i32.shl i32.const {base} i32.add i64.load"


def _sixteenths(rate: float) -> str:
    return const(math.ceil(16 * rate))


def _is_flat(node: ir.Expr) -> bool:
    """Whether its value is equal only to the same word."""
    return has_identity(node) or is_flat(node.type)


def is_flat(type: t.Type) -> bool:
    return isinstance(inner := t.required(type), t.Whole | t.Kind | t.Enum) or inner in (t.NUMBER, t.BOOL)


def _is_on_words(sign: str, left: ir.Expr, right: ir.Expr) -> bool:
    if sign in ("==", "!="):
        return _is_flat(left) or _is_flat(right)
    return not sign.endswith("in") and isinstance(left.type, t.Whole) and isinstance(right.type, t.Whole)
