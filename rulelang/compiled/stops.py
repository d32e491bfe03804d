"""Carries a stopped machine into a module's memory, and values and positions back out."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from rulelang import limits
from rulelang.compiled.book import Book
from rulelang.compiled.columns import room_for
from rulelang.compiled.image import TooLarge, Word
from rulelang.compiled.parts import Parts, is_truth
from rulelang.compiled.runtime import machine as r
from rulelang.compiled.runtime import words as w
from rulelang.compiled.runtime.games import Limits, Stop
from rulelang.interpreter.frames import Frame
from rulelang.interpreter.position import Position, full_tank
from rulelang.interpreter.requests import Request
from rulelang.program import prices
from rulelang.program import types as t
from rulelang.program.declarations import HOLDS, PHASES, Store
from rulelang.values import Compound, Value

# The engines remember different results, so they do not use quite the same fuel. A compiled game gives up
# once it has used one part in so many, and the interpreter then finds whether it is over the limit.
_MARGIN = 2


def limits_record() -> Limits:
    fuel_for_a_game = limits.GAME_STEPS * prices.STEP
    return Limits(full_tank() // _MARGIN, fuel_for_a_game // _MARGIN, limits.DECISIONS, limits.EFFECTS)


def stop_record(
    book: Book,
    position: Position,
    frame: Frame,
    request: Request | None,
    decisions: int = 0,
    fuel_used: int = 0,
) -> Stop:
    """It puts the columns that never change straight into the image. Raises TooLarge."""
    parts, columns, tables = book.parts, [], []
    for store, address, values in _columns(parts, position):
        if store.is_fixed:
            parts.fill(address, values)
        else:
            columns.append((address, values))
    for store, column in parts.columns.items():
        if column.keys is None:
            cells = position.cells[store.index]
            tables.append((column.address, list(cells), list(cells.values())))
    return Stop(
        columns=columns,
        tables=tables,
        block=book.block_place(frame.block),
        locals=frame.locals,
        caller=_frame_record(book, frame.caller),
        request=request,
        is_settled=position.is_settled,
        firings=position.firings,
        checks_invariants=position.checks_invariants,
        secret_actor=position.secret_actor,
        secret_changes=position.secret_changes,
        fuel=position.fuel - full_tank() + limits_record().tank,
        fuel_used=fuel_used,
        decisions=decisions,
        effects=position.effects,
    )


def _frame_record(book: Book, innermost: Frame | None) -> Word | None:
    frames, record = [], None
    while innermost:
        frames.append(innermost)
        innermost = innermost.caller
    for frame in reversed(frames):
        record = Word(
            book.parts.word(r.Frame(book.block_place(frame.block), frame.locals, record, frame.depth))
        )
    return record


def _columns(parts: Parts, position: Position) -> Iterator[tuple[Store, int, Sequence[Value]]]:
    """Each run of words, with a store that changes if it does."""
    for kind, address in parts.counts.items():
        if (count := len(position.cells[kind.alive.index])) > room_for(kind):
            raise TooLarge
        yield kind.alive, address, [count]
    for store, column in parts.columns.items():
        cells, default = position.cells[store.index], parts.code.defaults[store.index]
        if not store.keys:
            yield store, column.address, list(cells)
        elif column.keys is not None:
            yield store, column.address, [cells.get(key, default) for key in column.keys]
    for field, address in parts.indexes.items():
        assert field.kind and field.type
        type = t.required(field.type)
        count = len(position.cells[type.alive.index]) if isinstance(type, t.Kind) else room_for(type)
        groups: list[list[Value]] = [[] for _ in range(1 + count)]
        for thing in position.living(field.kind):
            value = position.get(field, thing)
            groups[0 if value is None else 1 + value.index].append(thing)
        yield field.kind.living if field.is_fixed else field, address - 8, groups


class Reader:
    """`read` gives the bytes of the module's memory between two addresses."""

    def __init__(self, parts: Parts, read: Callable[[int, int], bytes | bytearray]) -> None:
        self.parts, self._read = parts, read

    def words(self, address: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}q", self._read(address, address + 8 * count)) if count else ()

    def field(self, record: int, name: str) -> int:
        return self.words(_low(record) + self.parts.sources.offsets[name], 1)[0]

    def items(self, word: int) -> tuple[int, ...]:
        return self.words(_low(word), _middle(word))

    def value(self, word: int, truth: bool = False) -> Value:
        """`truth` says whether 0 and 1 are false and true."""
        if word < w.FRACTION:
            return bool(word) if truth else word
        match word & w.TAG:
            case w.FRACTION:
                return Fraction(_low(word), _middle(word))
            case w.ATOM:
                meaning = None if word == w.NONE else self.parts.meanings[_middle(word)]
                return meaning.thing(_low(word)) if isinstance(meaning, t.Kind) else meaning
            case w.TEXT:
                return "".join(map(chr, self.items(word)))
            case w.COMPOUND:
                first, *rest = self.items(word)
                case = self.parts.cases[self.parts.meanings[first]]
                truths = (is_truth(field.type) for field in case.fields)
                return Compound(case.shape, tuple(map(self.value, rest, truths)))
        return tuple([self.value(item, truth) for item in self.items(word)])

    def position(self) -> Position:
        """As it is now, but for the phases and temporary values, which no digest takes in."""
        parts, position = self.parts, self.parts.code.start.copy()
        for store, column in parts.columns.items():
            if store.index in (PHASES, HOLDS) or (store.kind and store.is_fixed):
                continue
            keys, address = column.keys, column.address
            if keys is None:
                table = self.words(address, 1)[0]
                address, count = self.field(table, "values_at"), self.field(table, "size")
                keys = [self._key(store, word) for word in self.words(self.field(table, "keys_at"), count)]
            else:
                count = self.words(parts.counts[store.kind], 1)[0] if store.kind else len(keys)
            values: Value = [self.value(word, is_truth(store.type)) for word in self.words(address, count)]
            if store.keys:
                default = parts.code.defaults[store.index]
                values = {key: value for key, value in zip(keys, values, strict=True) if value != default}
            position.cells[store.index] = values
        position.forget_all()
        return position

    def _key(self, store: Store, word: int) -> Value:
        truths = [*map(is_truth, store.keys)]
        return tuple(map(self.value, self.items(word), truths)) if truths[1:] else self.value(word, truths[0])


def _low(word: int) -> int:
    return (word + 2**31) % 2**32 - 2**31


def _middle(word: int) -> int:
    return word >> 32 & w.LARGEST_MIDDLE
