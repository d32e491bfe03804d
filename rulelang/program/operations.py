"""The one table of operations: every operator and built-in, with all that the later stages know of it.

No column has a default, so a row with a part missing fails when this module is imported. A back end
likewise fails at import if it lacks the code for a row.

A signature that starts with a name is a built-in that books call by that name. The checker makes the
other operations from other syntax. `T` is any type, `x?` may be left out, and `x...` may be repeated.
"""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import NamedTuple

from rulelang.program import prices


class Cost(NamedTuple):
    # In fuel, for each use, and for each item of the lists and texts that it is given.
    each_use: float
    each_item: float
    # Whether it puts values inside another, whose whole size must then be measured.
    nests: bool


class Order(Enum):
    """What becomes of the order of the lists that it is given. Exact odds forget one that nothing minds."""

    MINDS = auto()
    # It affects only the order of the list that it gives.
    KEEPS = auto()
    IGNORES = auto()


class Values(Enum):
    """What it does with its values. A diff must know whether their spelling or rank can affect play."""

    PASSES = auto()
    READS = auto()
    RANKS = auto()


class Effect(Enum):
    # It cannot fail, the limits aside, and tells nobody anything.
    NONE = auto()
    FAILS = auto()
    TELLS = auto()
    CHANGES = auto()
    # The last two stop the machine, so their form is `ir.Ask`.
    ROLLS = auto()
    ASKS = auto()


class Signature(NamedTuple):
    # Empty unless books call it by name.
    word: str
    # The type of each parameter, as it is written, by the parameter's label.
    parameters: dict[str, str]
    needed: list[str]
    gives: str

    @staticmethod
    def of(text: str) -> Signature:
        if not (whole := re.fullmatch(r"(\w*)\((.*)\) -> (\S+)", text)):
            raise ValueError(f"{text!r} is not a signature")
        parameters, needed = {}, []
        for parameter in filter(None, whole[2].split(", ")):
            label, type = parameter.split(": ")
            parameters[label.rstrip("?.")] = type
            if label.isidentifier():
                needed.append(label)
        return Signature(whole[1], parameters, needed, whole[3])


MINDS, KEEPS, IGNORES = Order
PASSES, READS, RANKS = Values
NONE, FAILS, TELLS, CHANGES, ROLLS, ASKS = Effect

# For one that takes no longer than any other form, or that counts its own work as it runs.
FREE = Cost(0, 0, nests=False)
MULTIPLYING = Cost(1, 0, nests=False)
DIVIDING = Cost(8, 0, nests=False)
LOOKING_UP = Cost(2, 0, nests=False)
SCANNING = Cost(0, prices.ITEM_COMPARED, nests=False)
REMAKING = Cost(0, prices.ITEM_PRINTED, nests=False)
PRINTING = Cost(2, prices.ITEM_PRINTED, nests=False)
SORTING = Cost(2, prices.ITEM_SORTED, nests=False)
LISTING = Cost(0, 0, nests=True)
JOINING = Cost(0, prices.ITEM_COMPARED, nests=True)
BUILDING = Cost(2, 0, nests=True)
CREATING = Cost(2, prices.ITEM_COMPARED, nests=False)
STOPPING = Cost(3 * prices.STEP, 0, nests=False)

_TWO_NUMBERS = "(a: Number, b: Number)"
_CELL = "(table: Table, row: T, column: T, shift: Int)"
_CHOICE = "side: Side, list: [T], prompt?: Text"


class Op(Enum):
    def __init__(self, signature: str, cost: Cost, order: Order, values: Values, effect: Effect) -> None:
        self.signature = Signature.of(signature)
        self.cost, self.order, self.values, self.effect = cost, order, values, effect

    def __new__(cls, *_: object) -> Op:
        """Two rows may be alike in every column, so each has a number of its own."""
        op = object.__new__(cls)
        op._value_ = len(cls.__members__)
        return op

    __hash__ = object.__hash__

    # fmt: off
    # Numbers
    PLUS          = f"{_TWO_NUMBERS} -> Number",                 FREE,        MINDS,   READS,  NONE
    PLUS_FRACTION = f"{_TWO_NUMBERS} -> Number",                 FREE,        MINDS,   READS,  NONE
    MINUS         = f"{_TWO_NUMBERS} -> Number",                 FREE,        MINDS,   READS,  NONE
    TIMES         = f"{_TWO_NUMBERS} -> Number",                 MULTIPLYING, MINDS,   READS,  NONE
    DIVIDE        = f"{_TWO_NUMBERS} -> Number",                 DIVIDING,    MINDS,   READS,  FAILS
    REMAINDER     = f"{_TWO_NUMBERS} -> Number",                 FREE,        MINDS,   READS,  FAILS
    FLOOR_DIVIDE  = f"{_TWO_NUMBERS} -> Int",                    FREE,        MINDS,   READS,  FAILS
    CEIL_DIVIDE   = f"{_TWO_NUMBERS} -> Int",                    FREE,        MINDS,   READS,  FAILS
    NEGATE        = "(number: Number) -> Number",                FREE,        MINDS,   READS,  NONE
    FLOOR         = "floor(number: Number) -> Int",              FREE,        MINDS,   READS,  NONE
    CEIL          = "ceil(number: Number) -> Int",               FREE,        MINDS,   READS,  NONE
    TOWARD_ZERO   = "toward_zero(number: Number) -> Int",        FREE,        MINDS,   READS,  NONE
    NEAREST       = "nearest(number: Number) -> Int",            FREE,        MINDS,   READS,  NONE
    ABS           = "abs(number: Number) -> Number",             FREE,        MINDS,   READS,  NONE
    MIN           = "min(values...: T) -> T",                    FREE,        MINDS,   RANKS,  NONE
    MAX           = "max(values...: T) -> T",                    FREE,        MINDS,   RANKS,  NONE
    # A long chain of operators, which the first value lists.
    FOLD          = "(operators: [Op], values...: T) -> T",      JOINING,     MINDS,   READS,  FAILS
    # These two hold a number to the limit on its size, and to its declared range.
    SIZED         = "(number: Number) -> Number",                FREE,        MINDS,   READS,  FAILS
    BOUNDED       = "(value: T, range: Range) -> T",             REMAKING,    KEEPS,   READS,  FAILS

    # Truth, and none
    NOT           = "(value: Bool) -> Bool",                     FREE,        MINDS,   READS,  NONE
    IS_NONE       = "(value: T?) -> Bool",                       FREE,        MINDS,   READS,  NONE
    UNLESS_NONE   = "(value: T?) -> [T]",                        FREE,        MINDS,   READS,  NONE
    # A value that the book has tested for none.
    PRESENT       = "(value: T?, name: Text) -> T",              FREE,        KEEPS,   PASSES, FAILS
    SURELY        = "surely(value: T?) -> T",                    FREE,        MINDS,   PASSES, FAILS
    # A piece's `at`, or a list of them, where the book counts on its being somewhere.
    PLACED        = "(place: T?) -> T",                          FREE,        MINDS,   PASSES, FAILS
    ALL_PLACED    = "(places: [T?]) -> [T]",                     SCANNING,    KEEPS,   PASSES, FAILS

    # Lists and texts
    LIST          = "(items...: T) -> [T]",                      LISTING,     MINDS,   PASSES, NONE
    RANGE         = "(low: Int, high: Int) -> [Int]",            FREE,        MINDS,   READS,  NONE
    ROUNDS        = "(count: Int) -> [Int]",                     FREE,        MINDS,   READS,  FAILS
    JOIN          = "(a: [T], b: [T]) -> [T]",                   JOINING,     KEEPS,   PASSES, NONE
    WITHOUT       = "(list: [T], others: [T]) -> [T]",           REMAKING,    MINDS,   READS,  NONE
    ITEM          = "(list: [T], position: Int) -> T",           FREE,        MINDS,   PASSES, FAILS
    FIRST         = "first(list: [T], default?: T) -> T?",       FREE,        MINDS,   PASSES, NONE
    TAKE          = "take(list: [T], number: Int) -> [T]",       SCANNING,    MINDS,   READS,  NONE
    COUNT         = "count(list: [T]) -> Int",                   FREE,        IGNORES, READS,  NONE
    SUM           = "sum(list: [Number]) -> Number",             SCANNING,    IGNORES, READS,  NONE
    MIN_OF        = "(list: [T], default?: T) -> T",             SCANNING,    IGNORES, RANKS,  FAILS
    MAX_OF        = "(list: [T], default?: T) -> T",             SCANNING,    IGNORES, RANKS,  FAILS
    ANY           = "any(list: [Bool]) -> Bool",                 SCANNING,    IGNORES, READS,  NONE
    ALL           = "all(list: [Bool]) -> Bool",                 SCANNING,    IGNORES, READS,  NONE
    SORT          = "sort(list: [T]) -> [T]",                    SORTING,     IGNORES, RANKS,  NONE
    # Each pair is an item and its key. The comprehension that makes them pays for them.
    SORT_BY       = "(pairs: [[T]]) -> [T]",                     FREE,        MINDS,   READS,  NONE
    REVERSE       = "reverse(list: [T]) -> [T]",                 SCANNING,    KEEPS,   READS,  NONE
    UNIQUE        = "unique(list: [T]) -> [T]",                  SCANNING,    KEEPS,   READS,  NONE
    TEXT          = "(pieces...: T) -> Text",                    PRINTING,    MINDS,   PASSES, NONE
    # A text kept in pieces, so that each reader can be shown only those that it may see.
    WORDING       = "(pieces...: T) -> Wording",                 PRINTING,    MINDS,   PASSES, NONE

    # Records, results and tables
    CONSTRUCT     = "(case: Shape, parts...: T) -> T",           BUILDING,    MINDS,   READS,  NONE
    WITH_FIELDS   = "(old: T, names: [Text], new...: T) -> T",   BUILDING,    MINDS,   READS,  NONE
    FIELD         = "(value: T, name: Text) -> T",               FREE,        MINDS,   READS,  NONE
    IS_CASE       = "(value: T?, case: Shape) -> Bool",          FREE,        MINDS,   READS,  NONE
    LOOK_UP       = f"{_CELL} -> T",                             LOOKING_UP,  MINDS,   READS,  FAILS
    HAS           = f"{_CELL} -> Bool",                          LOOKING_UP,  MINDS,   READS,  NONE
    COLUMN        = "(table: Table, key: T) -> Column",          FREE,        MINDS,   READS,  FAILS
    SHIFT         = "(table: Table, at: Column, by: Int) -> T",  FREE,        MINDS,   READS,  NONE

    # Maps. In a signature, `Hex` is also an area.
    NEAR          = "(hex: Hex) -> [Hex]",                       FREE,        MINDS,   READS,  NONE
    HEX_COLUMN    = "(hex: Hex) -> Int",                         FREE,        MINDS,   READS,  NONE
    HEX_ROW       = "(hex: Hex) -> Int",                         FREE,        MINDS,   READS,  NONE
    HEX_ON_MAP    = "(hex: Hex) -> Bool",                        FREE,        MINDS,   READS,  NONE
    OPPOSITE      = "opposite(hex: Hex, centre: Hex) -> Hex?",   FREE,        MINDS,   READS,  NONE
    DISTANCE      = "distance(hex: Hex, other: Hex) -> Int",     FREE,        MINDS,   READS,  FAILS
    WITHIN        = "within(hex: Hex, steps: Int) -> [Hex]",     FREE,        MINDS,   READS,  FAILS
    AREA_DISTANCE = "(hex: Hex, other: Hex) -> Int",             FREE,        MINDS,   READS,  FAILS
    AREAS_WITHIN  = "(hex: Hex, steps: Int) -> [Hex]",           FREE,        MINDS,   READS,  NONE
    LINE          = "line(hex: Hex, other: Hex) -> [[Hex]]",     FREE,        MINDS,   READS,  FAILS
    CROSSED       = "crossed(hex: Hex, other: Hex) -> [Hex]",    FREE,        MINDS,   READS,  FAILS
    ALONGSIDE     = ("alongside(hex: Hex, other: Hex) -> [[Hex]]",
                                                                 FREE,        MINDS,   READS,  FAILS)
    # These take and give a direction as a number. RANK makes one of an enum's member.
    RANK          = "(member: T) -> Int",                        FREE,        MINDS,   RANKS,  NONE
    NEIGHBOUR     = "neighbour(hex: Hex, direction: T) -> Hex?", LOOKING_UP,  MINDS,   READS,  NONE
    BEARING       = "bearing(hex: Hex, other: Hex) -> T",        DIVIDING,    MINDS,   READS,  FAILS
    ARC           = ("arc(hex: Hex, first: T, last: T, steps: Int) -> [Hex]",
                                                                 FREE,        MINDS,   READS,  FAILS)
    # The next three are given the search that this starts, in place of their `start` and `cost`.
    SEARCH        = "(starts: [Hex], cost: Def) -> Search",      LOOKING_UP,  MINDS,   READS,  FAILS
    REACH         = ("reach(start: [Hex], points: Number?, cost: Def) -> [Hex]",
                                                                 FREE,        MINDS,   READS,  FAILS)
    ROUTE         = ("route(start: [Hex], goal: Hex, cost: Def) -> [Hex]",
                                                                 FREE,        MINDS,   READS,  FAILS)
    ROUTE_COST    = ("route_cost(start: [Hex], goal: Hex, cost: Def) -> Number?",
                                                                 FREE,        MINDS,   READS,  FAILS)

    # Clauses and actions
    AGREE         = ("(setter: Clause?, old: T, clause: Clause, new: T) -> Clause",
                                                                 SCANNING,    MINDS,   READS,  FAILS)
    CLAUSE_NAME   = "(clause: Clause?) -> Text?",                FREE,        MINDS,   READS,  NONE
    OPTIONS       = "(list: [T], item: Type) -> [T]",            SCANNING,    MINDS,   READS,  FAILS
    LEGAL_ACTOR   = ("(action: Action, actor: Side?, picks...: T) -> Side",
                                                                 FREE,        MINDS,   READS,  FAILS)

    # The game
    CREATE        = "(site: Site, model: T?, new...: T) -> T",   CREATING,    MINDS,   READS,  CHANGES
    DELETE        = "(site: Site, thing: T) -> nothing",         LOOKING_UP,  MINDS,   READS,  CHANGES
    # 1 opens a `secretly` block, and -1 closes it.
    SECRECY       = "(change: Int) -> nothing",                  FREE,        MINDS,   READS,  CHANGES
    SAY           = "(site: Site, text: Wording) -> nothing",    FREE,        MINDS,   PASSES, TELLS
    REVEAL        = "reveal(value: T) -> T",                     FREE,        KEEPS,   PASSES, TELLS
    OUTCOME       = "outcome() -> Text?",                        FREE,        MINDS,   READS,  NONE
    WINNER        = "winner() -> Side?",                         FREE,        MINDS,   READS,  NONE
    UNEXPECTED    = "(test: Text, found...: T) -> nothing",      FREE,        MINDS,   READS,  FAILS

    # Dice and decisions
    ROLL          = "(dice: Dice) -> Int",                       STOPPING,    MINDS,   READS,  ROLLS
    POOL          = "pool(number: Int, die: Dice) -> [Int]",     STOPPING,    MINDS,   READS,  ROLLS
    DRAW          = "draw(list: [T]) -> T",                      STOPPING,    MINDS,   READS,  ROLLS
    CHOOSE        = f"choose({_CHOICE}) -> T",                   STOPPING,    MINDS,   READS,  ASKS
    CHOOSE_OR_PASS = f"choose_or_pass({_CHOICE}) -> T?",         STOPPING,    MINDS,   READS,  ASKS
    CHOOSE_SOME   = (f"choose_some({_CHOICE}, least?: Int, most?: Int) -> [T]",
                                                                 STOPPING,    MINDS,   READS,  ASKS)
    OFFER         = "(side: Side, may_pass: Bool) -> Bool",      STOPPING,    MINDS,   READS,  ASKS
    # Tests the `when` conditions and the invariants.
    SETTLE        = "() -> nothing",                             STOPPING,    MINDS,   READS,  ASKS
    # An example's `dice`, `answer` or `play()`.
    QUEUE         = ("(sort: Text, values: [T], questions: [Text?]) -> nothing",
                                                                 STOPPING,    MINDS,   READS,  ASKS)

    # Only exact odds use these. They are a list and a pool in no order, the rounds of a pool that is
    # rolled one by one, a `min` or `max` that the odds carry out, and a call whose odds are worked out apart.
    BAG           = "(list: [T]) -> [T]",                        REMAKING,    MINDS,   READS,  FAILS
    BAG_OF_DICE   = "(dice: Dice, number: Int) -> [Int]",        STOPPING,    MINDS,   READS,  ROLLS
    POOL_ROUNDS   = "(number: Int) -> [Int]",                    FREE,        MINDS,   READS,  FAILS
    EXTREME       = "(pick: Def, values...: T) -> T",            FREE,        MINDS,   RANKS,  NONE
    SUMMARY       = "(routine: Routine, values...: T) -> T",     STOPPING,    MINDS,   READS,  ROLLS
    # fmt: on

    @property
    def stops(self) -> bool:
        return self.effect in (ROLLS, ASKS)


# On a map of areas, what these find rests on all its links.
BY_LINKS = (Op.NEAR, Op.AREA_DISTANCE, Op.AREAS_WITHIN, Op.SEARCH)

# The built-ins that the checker writes out in other forms, and that cost what those do.
_SHORTHANDS = (
    "enemy(side: Side) -> Side",
    "exists(thing: T?) -> Bool",
    "copy(model: T, fields...: T) -> T",
    "adjacent(hex: Hex, other?: Hex) -> T",
    "turned(direction: T, sides: Int) -> T",
    "allowed(action: Call) -> Bool",
    "refusal(action: Call) -> Text?",
    "visible(side: Side, value: T) -> Bool",
    "confirm(side: Side, prompt: Text) -> Bool",
    "play() -> nothing",
    "waiting_for() -> Text?",
)

# By the names that books call them.
OPERATIONS = {op.signature.word: op for op in Op if op.signature.word}
SIGNATURES = {x.word: x for x in (*(op.signature for op in Op), *map(Signature.of, _SHORTHANDS)) if x.word}
