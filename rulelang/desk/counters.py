"""What a piece's counter shows to one who looks at it."""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache, partial
from typing import NamedTuple

from rulelang.diagnostics import RulesError
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.veil import Hidden, as_seen_by
from rulelang.play.views import Sight
from rulelang.program import Program
from rulelang.program import types as t
from rulelang.program.declarations import Function, Store
from rulelang.program.layout import place_field
from rulelang.report.pages.areas import fitted_label
from rulelang.report.pages.ground_plan import Box
from rulelang.report.position import field_name, short_name
from rulelang.spelling import capital
from rulelang.syntax.nodes import Style
from rulelang.values import Member, Thing, Value

# So that colour is not the only sign of a side.
_BADGES = "●▲■◆★✚"
_COLOURS = {
    "blue": "#2b5c94",
    "red": "#a5372b",
    "green": "#55692a",
    "purple": "#6b4596",
    "brown": "#7a5326",
    "black": "#2c2f34",
}
_USUAL_VALUES = 3
# In pixels, on a counter that is 58 across.
_SMALLEST_TYPE, _LARGEST_TYPE = 6.5, 12.0


class Livery(NamedTuple):
    name: str
    colour: str
    badge: str


NO_SIDE = Livery("", "#5c626b", "")


class Counter(NamedTuple):
    # Its id, or its handle.
    id: str
    name: str
    livery: Livery
    # In the lines and the type that fit.
    designation: str
    type_size: float
    remark: str
    values: str
    is_face_down: bool
    # All else that can be seen of it.
    facts: str


def liveries(program: Program) -> dict[Member, Livery]:
    """A side that is named after a colour has that colour."""
    sides = program.sides.members
    spare = [colour for name, colour in _COLOURS.items() if name not in sides] or list(_COLOURS.values())
    others = [name for name in sides if name not in _COLOURS]
    return {
        side: Livery(
            program.words.value(side),
            _COLOURS.get(name) or spare[others.index(name) % len(spare)],
            _BADGES[side.index % len(_BADGES)],
        )
        for name, side in sides.items()
    }


def drawn_on_counters(program: Program, kind: t.Kind) -> tuple[str, ...]:
    """The names on its last `draw ... as counter` line. The book's wins over a library's."""
    lines = [x for x in program.node_of(kind).drawings if x.style == Style.COUNTER]
    lines.sort(key=lambda line: not program.book.is_in_library(line.span))
    return lines[-1].fields if lines else ()


def has_counters(program: Program, kind: t.Kind) -> bool:
    place = place_field(program, kind)
    return bool(drawn_on_counters(program, kind) or (place and (place.changes or place.name == "at")))


def seen(sight: Sight, store: Store, key: Value) -> Value:
    """`Hidden` if it is hidden, or if the position does not give it."""
    try:
        return Hidden if sight.audience.is_hidden(store, key, sight.side) else sight.position.get(store, key)
    except Hidden:
        return Hidden


def in_print(sight: Sight, value: Value) -> str:
    if value is Hidden:
        return "?"
    in_order = sight.audience.without_order(value, sight.side)
    return sight.program.words.value(in_order, partial(short_name, sight))


def is_blank(value: Value) -> bool:
    return value is Hidden or not (value or isinstance(value, Member))


class Press:
    """Makes the counters of one kind."""

    def __init__(self, sight: Sight, kind: t.Kind) -> None:
        self.sight, self.kind, self.liveries = sight, kind, liveries(sight.program)
        self.place = place_field(sight.program, kind)
        self.fields = [x for x in kind.fields.values() if not x.is_unlogged and x is not self.place]
        sides = [x.name for x in kind.fields.values() if t.required(x.type or t.TEXT) is sight.program.sides]
        self.names = [*(drawn_on_counters(sight.program, kind) or self._usual()), *sides[:1]]
        self.labels = {store: field_name(sight, store) for store in self.fields}

    def _usual(self) -> list[str]:
        sorts = [x.name for x in self.fields if isinstance(x.type, t.Enum) and x.type.name != "Side"]
        numbers = [x.name for x in self.fields if x.type and t.is_numeric(x.type)]
        return ["id", *sorts[:1], *numbers[:_USUAL_VALUES]]

    def counter(self, thing: Thing) -> Counter:
        sight = self.sight
        is_face_down = sight.audience.is_anonymous(thing, sight.side)
        first, *rest = (self._value(name, thing) for name in self.names)
        livery = next(
            (self.liveries[x] for x in rest if isinstance(x, Member) and x in self.liveries), NO_SIDE
        )
        shown = [x for x in rest if x is not Hidden and not (isinstance(x, Member) and x in self.liveries)]
        numbers = [
            x for value in shown for x in (value if type(value) is tuple else [value]) if _is_number(x)
        ]
        remark = ", ".join(in_print(sight, x) for x in shown if isinstance(x, Member | Thing | str) and x)
        is_untold = first is Hidden or (is_face_down and self.names[0] == "id")
        return Counter(
            sight.show(thing),
            capital(sight.names.printed(thing)),
            livery,
            *_set_in_type("" if is_untold else capital(in_print(sight, first)), bool(remark), bool(numbers)),
            remark,
            "-".join(in_print(sight, x) for x in numbers),
            is_face_down or is_untold,
            " · ".join(filter(None, (self._fact(store, thing) for store in self.fields))),
        )

    def _value(self, name: str, thing: Thing) -> Value:
        sight, symbol = self.sight, self.sight.program.symbols.get(name)
        if name in self.kind.fields:
            return seen(sight, self.kind.fields[name], thing)
        if name == "id":
            return sight.program.words.thing(thing) if sight.show(thing) == thing.name else Hidden
        if not (isinstance(symbol, Function) and symbol.is_about(self.kind)):
            return symbol if isinstance(symbol, Member) else Hidden
        position, side = sight.position.afresh(), sight.side
        run = partial(
            position.code.function(symbol, Mode.VEILED if side else Mode.PLAIN), position.cells, thing
        )
        try:
            return as_seen_by(position, side, run, Hidden) if side else run()
        except RulesError:  # As with `shown`, a face that fails must not stop the game.
            return Hidden

    def _fact(self, store: Store, thing: Thing) -> str:
        if is_blank(value := seen(self.sight, store, thing)):
            return ""
        return self.labels[store] + ("" if value is True else f": {in_print(self.sight, value)}")


@lru_cache(maxsize=2_000)
def _set_in_type(designation: str, has_remark: bool, has_values: bool) -> tuple[str, float]:
    height = 47 - (11 if has_remark else 0) - (9 if has_values else 0)
    size, lines = fitted_label(designation, Box(0, 0, 51, height))
    return "\n".join(lines), max(_SMALLEST_TYPE, min(size, _LARGEST_TYPE))


def _is_number(value: Value) -> bool:
    return type(value) in (int, Fraction)
