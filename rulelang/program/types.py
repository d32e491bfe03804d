"""The types of the language."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from attrs import Factory, define, frozen
from msgspec import Struct
from msgspec.structs import replace

from rulelang.citations import Origin
from rulelang.hexes import Grid
from rulelang.values import Member, Shape, Thing

if TYPE_CHECKING:
    from rulelang.program.declarations import Function, Hide, Store


class Type:
    __slots__ = ()


@frozen(eq=False)
class Basic(Type):
    """There is one object for each."""

    name: str

    def __reduce__(self) -> Any:
        return _basic, (self.name,)

    def __str__(self) -> str:
        return self.name


class Whole(Type, Struct, frozen=True):
    """Int. Its bounds are a promise where the book declares them, and a deduction elsewhere."""

    low: int | None = None
    high: int | None = None
    clamp: bool = False

    def __str__(self) -> str:
        return "Int"

    @property
    def range(self) -> str:
        return "..".join("" if end is None else str(end) for end in (self.low, self.high))

    def holds(self, number: int) -> bool:
        return (self.low is None or self.low <= number) and (self.high is None or number <= self.high)

    def within(self, other: Whole) -> bool:
        above = other.low is None or (self.low is not None and other.low <= self.low)
        return above and (other.high is None or (self.high is not None and self.high <= other.high))


class ListOf(Type, Struct, frozen=True):
    item: Type

    def __str__(self) -> str:
        return "[]" if self.item is NEVER else f"[{self.item}]"


class Maybe(Type, Struct, frozen=True):
    inner: Type

    def __str__(self) -> str:
        return "none" if self.inner is NEVER else f"{self.inner}?"


class Whereabouts(Maybe, frozen=True):
    """The type of a piece's `at`. It serves as a plain place, and play fails if the piece has none."""


@define(eq=False, repr=False)
class Named(Type):
    name: str
    origin: Origin

    def __str__(self) -> str:
        return self.name


@define(eq=False, repr=False)
class Enum(Named):
    """An enum, the sides, or the columns of one table."""

    members: dict[str, Member] = Factory(dict)


class Parameter(Struct, frozen=True, eq=False):
    name: str
    type: Type
    default: Function | None = None


@define(eq=False, repr=False)
class Case:
    shape: Shape
    fields: list[Parameter]
    owner: Variants


@define(eq=False, repr=False)
class Variants(Named):
    """A result, or a record, which is a result with one case."""

    is_record: bool = False
    cases: dict[str, Case] = Factory(dict)

    def forms(self, blank: str = "{%s}") -> list[str]:
        """How each case is printed, with a field's name in each blank."""
        shapes = (case.shape for case in self.cases.values())
        return [
            shape.name
            if shape.form is None
            else "".join(x if isinstance(x, str) else blank % shape.fields[x] for x in shape.form)
            for shape in shapes
        ]


@define(eq=False, repr=False)
class Kind(Named):
    # One cell that lists the living things, and a field that says whether each is.
    living: Store
    alive: Store
    fields: dict[str, Store] = Factory(dict)
    # The roster, then the identities of any things that some game has created.
    things: list[Thing] = Factory(list)
    roster_size: int = 0
    shown: Function | None = None
    # The hides that make one of these anonymous.
    hides: list[Hide] = Factory(list)
    is_created: bool = False
    is_deleted: bool = False
    # If its things are the hexes and boxes of a map.
    grid: Grid | None = None
    # If they are the areas of a map, the fields that list each one's neighbours.
    joined_by: list[Store] = Factory(list)
    # Whether `shown` has the thing's id in it.
    shows_id: bool = False

    def thing(self, index: int) -> Thing:
        while len(self.things) <= index:
            self.things.append(Thing(self.name, f"{self.name}#{len(self.things) + 1}", len(self.things)))
        return self.things[index]


INT = Whole()
NUMBER = Basic("Number")
BOOL = Basic("Bool")
TEXT = Basic("Text")
# What a procedure without `->` gives.
NOTHING = Basic("nothing")
# The item of `[]`, and the inside of `none`.
NEVER = Basic("anything")
# Stands where there was an error, and fits everywhere, so that one mistake makes one message.
UNKNOWN = Basic("unknown")
NONE = Maybe(NEVER)
BUILT_IN: dict[str, Type] = {"Int": INT, "Number": NUMBER, "Bool": BOOL, "Text": TEXT}


def _basic(name: str) -> Basic:
    return next(type for type in (NUMBER, BOOL, TEXT, NOTHING, NEVER, UNKNOWN) if type.name == name)


def is_numeric(type: Type) -> bool:
    return fits(type, NUMBER)


def is_piece(type: Type) -> bool:
    """Whether it is a kind, and not that of the map's places."""
    return isinstance(type, Kind) and not (type.grid or type.joined_by)


def fits(given: Type, wanted: Type) -> bool:
    """Whether a value of one type may be used as the other. Ranges are enforced in play."""
    if given in (UNKNOWN, NEVER) or wanted is UNKNOWN:
        return True
    if isinstance(wanted, Maybe):
        return fits(required(given), wanted.inner)
    if isinstance(given, ListOf) and isinstance(wanted, ListOf):
        return fits(given.item, wanted.item)
    if isinstance(given, Whole):
        return isinstance(wanted, Whole) or wanted is NUMBER
    return given == wanted


def join(a: Type, b: Type) -> Type | None:
    """The narrowest type that holds both, if there is one."""
    if UNKNOWN in (a, b):
        return UNKNOWN
    if NEVER in (a, b):
        return b if a is NEVER else a
    if isinstance(a, Maybe) or isinstance(b, Maybe):
        inner = join(required(a), required(b))
        is_place = type(a) is not Maybe and type(b) is not Maybe
        return inner and (Whereabouts(inner) if is_place else optional(inner))
    if isinstance(a, ListOf) and isinstance(b, ListOf):
        item = join(a.item, b.item)
        return item and ListOf(item)
    if isinstance(a, Whole) and isinstance(b, Whole):
        low = None if a.low is None or b.low is None else min(a.low, b.low)
        return Whole(low, None if a.high is None or b.high is None else max(a.high, b.high))
    if is_numeric(a) and is_numeric(b):
        return NUMBER
    return a if a == b else None


def required(type: Type) -> Type:
    return type.inner if isinstance(type, Maybe) else type


def optional(type: Type) -> Type:
    return type if type is UNKNOWN else Maybe(required(type))


def widened(type: Type) -> Type:
    """The type without deduced bounds: what a variable needs if it starts from this."""
    match type:
        case Whole():
            return INT
        case ListOf(item):
            return ListOf(widened(item))
        case Maybe(inner):
            return replace(type, inner=widened(inner))
    return type


def core(type: Type) -> Type:
    """What is inside all the lists and optionals."""
    while isinstance(type, ListOf | Maybe):
        type = type.item if isinstance(type, ListOf) else type.inner
    return type


def types_in(type: Type) -> set[Type]:
    """Itself without lists and optionals, and likewise the fields of its results and records."""
    found, pending = set(), [type]
    while pending:
        if (inner := core(pending.pop())) not in found:
            found.add(inner)
            if isinstance(inner, Variants):
                pending += [field.type for case in inner.cases.values() for field in case.fields]
    return found


def kinds_in(type: Type) -> set[Kind]:
    return {inner for inner in types_in(type) if isinstance(inner, Kind)}


def may_print_alike(type: Type) -> bool:
    """Whether two different values of it can have the same printed form."""
    if isinstance(type, Variants):
        return not type.is_record or not all(
            case.shape.form is None and all(isinstance(field.type, Whole | Enum) for field in case.fields)
            for case in type.cases.values()
        )
    return isinstance(type, ListOf | Maybe)


def described(type: Type) -> str:
    """With its article, for a message."""
    if isinstance(type, ListOf):
        return "an empty list" if type.item is NEVER else f"a list of {type.item}"
    if type in (NONE, NOTHING):
        return str(type)
    if isinstance(type, Maybe):
        return f"{described(type.inner)} or none"
    return f"{'an' if str(type)[0] in 'AEIOaeio' else 'a'} {type}"
