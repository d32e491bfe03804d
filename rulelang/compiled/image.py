"""The data that a module starts with: values and records, laid out as `runtime.words` describes."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping
from fractions import Fraction

from rulelang.compiled.runtime import words as w
from rulelang.compiled.runtime.memory import IMAGE
from rulelang.compiled.runtime.parts import Family
from rulelang.compiled.sources import REQUESTS, SORT_OF_REQUEST, Sources
from rulelang.interpreter.memory import Mode
from rulelang.play.paired import lot_name
from rulelang.values import Compound, Member, Value

WORD_MASK = 2**64 - 1
# Of the image. With the arenas, it must fit in a module's memory.
_MOST_WORDS = 1 << 23


class TooLarge(Exception):
    """A number, or a book, is beyond what the compiled engine can hold."""


class Word(int):
    """One that is encoded already."""


class Image:
    def __init__(
        self, sources: Sources, earlier: Image | None = None, aliases: Mapping[str, str] = {}
    ) -> None:
        """It starts with all that an `earlier` one has. The `aliases` are those of paired dice."""
        self.sources, self.aliases = sources, aliases
        self.data: array[int] = array("Q", earlier.data if earlier else ())
        # By a text, or by the id of anything else. That is kept too, so that the id stays its own.
        self.known: dict[object, tuple[int, object]] = dict(earlier.known) if earlier else {}
        # What the family or the part at each address stands for.
        self.meanings: dict[int, Value] = dict(earlier.meanings) if earlier else {}
        for address, member in list(self.meanings.items()):
            self.set_field(address, "lots", (self.lot(member),))

    @property
    def end(self) -> int:
        return IMAGE + 8 * len(self.data)

    def reserve(self, count: int) -> int:
        """The address of so many words, which are 0."""
        if len(self.data) + count > _MOST_WORDS:
            raise TooLarge
        address = self.end
        self.data.frombytes(bytes(8 * count))
        return address

    def fill(self, address: int, values: Iterable[Value]) -> None:
        words, start = array("Q", [self.word(value) & WORD_MASK for value in values]), (address - IMAGE) // 8
        self.data[start : start + len(words)] = words

    def set_field(self, record: int, field: str, value: Value) -> None:
        self.fill(record + self.sources.offsets[field], [value])

    def lot(self, value: Value) -> Word:
        return Word(lot_name(value, self.aliases))

    def word(self, value: Value) -> int:
        """Raises TooLarge."""
        if value is None:
            return w.NONE
        if type(value) is Word:
            return value
        if isinstance(value, int | Fraction):
            return _number(value)
        key = value if isinstance(value, str) else id(value)
        if key not in self.known:
            self.known[key] = self.laid_out(value), value
        return self.known[key][0]

    def laid_out(self, value: Value) -> int:
        if isinstance(value, str):
            return self._list(w.TEXT, list(map(ord, value)))
        if isinstance(value, Compound):
            return self._list(w.COMPOUND, (value.shape, *value.parts))
        if isinstance(value, Member):
            family = self.record(Family(value.index, (value.name,), (self.lot(value),), "", 0), value)
            return w.ATOM | family << 32 | value.index & 0xFFFF_FFFF
        if isinstance(value, Mode):
            return list(Mode).index(value)
        if isinstance(value, tuple | list | range) and not isinstance(value, REQUESTS):
            return self._list(w.LIST, value)
        return self.record(value)

    def _list(self, tag: int, items: Value) -> int:
        if not items:
            return tag
        self.fill(address := self.reserve(len(items)), items)
        return tag | len(items) << 32 | address

    def record(self, record: Value, meaning: object = None) -> int:
        """If it stands for a part of a book, that part may be among what its fields lead to."""
        name = type(record).__name__
        assert self.sources.classes.get(name) is type(record), f"{record!r} cannot be laid out"
        address = self.reserve(self.sources.size_of(name))
        if meaning is not None:
            self.meanings[address] = meaning
            if not isinstance(record, Family):
                self.known[id(meaning)] = address, meaning
        for field in self.sources.fields[name]:
            value = REQUESTS.index(type(record)) if field == SORT_OF_REQUEST else getattr(record, field)
            self.set_field(address, field, value)
        return address


def _number(number: int | Fraction) -> int:
    above, below = number.numerator, number.denominator
    if abs(above) > w.LARGEST_WHOLE or below > w.LARGEST_MIDDLE:
        raise TooLarge
    return above if below == 1 else w.FRACTION | below << 32 | above & 0xFFFF_FFFF
