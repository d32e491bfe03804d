"""The book's one namespace, and the diagnostics found so far."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Container, Iterable

from msgspec.structs import replace

from rulelang import limits
from rulelang.citations import UNSTAMPED, Mark, Origin
from rulelang.diagnostics import Diagnostic, Span, listing, suggest
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.charts import Axis
from rulelang.program.declarations import Action, Function, Program, Routine, Store
from rulelang.syntax import nodes as n
from rulelang.values import Member


class Context:
    """What the checker knows while it makes a program, or adds a query to one."""

    def __init__(self, program: Program) -> None:
        self.program, self.book = program, program.book
        self.diagnostics: list[Diagnostic] = []
        self.symbols, self.places, self.owners = program.symbols, program.places, program.owners
        self.constants = self.book.constants
        self.used: set[str] = set()
        # The declarations that name each. "" stands for triggers and examples.
        self.users: dict[str, set[str]] = defaultdict(set)
        # The type of each key that the book looks up, for finding rows that none can reach.
        self.asked: dict[Axis, list[t.Type]] = defaultdict(list)
        # The declaration being checked, which does not count as using itself.
        self.current = ""
        self.depth = 0
        # Those of the program's `records` that are new.
        self.records: dict[Store, tuple[Routine, tuple[int, ...]]] = {}
        # The positions in examples. They are read last, since they may name anything.
        self.positions: list[n.Position] = []
        # The names that a library uses and nothing declares.
        self.needed: dict[str, Span] = {}
        self._pending: dict[object, Callable[[], None]] = {}
        self._due: deque[object] = deque()

    def fail(self, code: str, message: str, span: Span, hint: str | None = None) -> ir.Expr:
        """Report an error. Gives an expression that can stand in for the faulty one."""
        self.diagnostics.append(Diagnostic(code, message, span, hint))
        return unknown(span)

    def warn(self, code: str, message: str, span: Span, hint: str) -> None:
        self.diagnostics.append(Diagnostic(code, message, span, hint, "warning"))

    def no_such(
        self, name: str, message: str, span: Span, known: Iterable[str], hint: str = "", also: str = ""
    ) -> ir.Expr:
        if name in self.book.lost:
            return unknown(span)
        if self.book.is_in_library(span):
            self.needed.setdefault(name, span)
            return unknown(span)
        hint = suggest(name, known) or hint or "Check the spelling, or declare it."
        return self.fail("unknown-name", message, span, hint + also)

    def duplicate(self, name: str, span: Span, origin: Origin, first: tuple[Span, Origin]) -> None:
        layers = {origin.layer, first[1].layer}
        code = "amendment-conflict" if len(layers) == 2 and None not in layers else "duplicate-name"
        hint = "Rename one of them." + (" To change the first, use `replace`." if origin.layer else "")
        related = ((first[0], "the first"),)
        if self.book.is_in_library(span):
            span, related = first[0], ((span, "the library's"),)
        if self.book.is_in_library(related[0][0]):
            hint = (
                "The book uses the library's already. Change that with `replace`, or give yours another name."
            )
        self.diagnostics.append(Diagnostic(code, f"`{name}` is declared twice.", span, hint, related=related))

    def distinct(self, named: Iterable[tuple[str, n.Node]]) -> None:
        """Report any name that comes twice."""
        seen: dict[str, tuple[Span, Origin]] = {}
        for name, node in named:
            place = (node.span, getattr(node, "origin", UNSTAMPED))
            if name in seen:
                self.duplicate(name, *place, seen[name])
            seen.setdefault(name, place)

    def declare(self, name: str, symbol: object, span: Span, origin: Origin) -> None:
        if name in self.symbols:
            self.duplicate(name, span, origin, self.places[name])
        else:
            self.symbols[name] = symbol
            self.places[name] = (span, origin)

    def lookup(self, name: str) -> object:
        if name != self.current:
            self.used.add(name)
            self.users[name].add(self.current)
        return self.symbols.get(name, self.program.sides if name == "Side" else None)

    def names_of(self, wanted: Callable[[object], bool]) -> list[str]:
        return [name for name, symbol in self.symbols.items() if wanted(symbol)]

    def routine_called(self, name: str, sorts: Container[str]) -> Routine | None:
        """If it is declared with one of these words. An action's has its parameters by then."""
        if isinstance(symbol := self.symbols.get(name), Action) and "action" in sorts:
            self.finish(symbol)
            return symbol.routine
        return symbol if isinstance(symbol, Routine) and symbol.sort in sorts else None

    def routine_names(self, sorts: Container[str]) -> list[str]:
        symbols = ((name, x.routine if isinstance(x, Action) else x) for name, x in self.symbols.items())
        return [name for name, x in symbols if isinstance(x, Routine) and x.sort in sorts]

    def phase(self, name: str, span: Span) -> Routine | None:
        if phase := self.routine_called(name, ["phase"]):
            return phase
        phases = self.routine_names(["phase"])
        hint = f"The phases are {listing(phases)}." if phases else ""
        self.no_such(name, f"There is no phase called `{name}`.", span, phases, hint)
        return None

    def cite(self, origin: Origin, name: str, what: str, within: Origin | None = None) -> Origin:
        """Complete an origin: name its marks, and take a missing rule or layer from its surroundings."""
        if within and origin is UNSTAMPED:
            return within
        rule = origin.rule or (within.rule if within else None)
        layer = origin.layer or (within.layer if within and not origin.rule else None)
        marks = tuple(Mark(m.sort, m.name or name, m.why, rule, what) for m in origin.marks)
        self.program.marks += marks
        amended = tuple(self.cite(replace(o, rule=o.rule or rule), name, what) for o in origin.amended)
        return Origin(rule, layer, marks, amended, f"{what} {name}")

    def store(self, name: str, type: t.Type | None, origin: Origin, span: Span) -> Store:
        self.program.stores.append(Store(len(self.program.stores), name, type, origin, span))
        return self.program.stores[-1]

    def internal_store(self, name: str, span: Span, empty: object, changes: bool = True) -> Store:
        store = self.store(name, t.UNKNOWN, UNSTAMPED, span)
        store.is_internal, store.empty, store.changes = True, empty, changes
        return store

    def function(self, name: str, sort: str, origin: Origin, span: Span) -> Function:
        self.program.functions.append(Function(self.program.new_id(sort, name), name, sort, origin, span))
        return self.program.functions[-1]

    def routine(self, name: str, sort: str, origin: Origin, span: Span) -> Routine:
        self.program.routines.append(Routine(self.program.new_id(sort, name), name, sort, origin, span))
        return self.program.routines[-1]

    # A declaration without a stated type is checked when something first needs that type.

    def later(self, subject: object, work: Callable[[], None]) -> None:
        owner = self.current

        def run() -> None:
            outer = self.current, self.depth
            self.current, self.depth = owner, 0
            work()
            self.current, self.depth = outer

        self._pending[subject] = run
        self._due.append(subject)

    def finish(self, subject: object) -> None:
        if work := self._pending.pop(subject, None):
            work()

    def finish_all(self) -> None:
        while self._due:
            self.finish(self._due.popleft())

    def type_of(self, subject: Function | Store, span: Span) -> t.Type:
        if subject.type is None:
            self.finish(subject)
        if subject.type is None:
            is_def = isinstance(subject, Function) and subject.sort != "const"
            hint = "Say what it gives, with `-> TYPE`." if is_def else "Give one of them a plain value."
            return self.fail("type", f"`{subject.name}` depends on itself.", span, hint).type
        return subject.type

    def type(self, node: n.TypeName) -> t.Type:
        match node:
            case n.NamedType(name):
                symbol = self.lookup(name) or t.BUILT_IN.get(name)
                if isinstance(symbol, t.Type):
                    return symbol
                known = [*self.names_of(lambda s: isinstance(s, t.Type)), *t.BUILT_IN, "Side"]
                return self.no_such(name, f"There is no type called `{name}`.", node.span, known).type
            case n.ListType(item):
                return t.ListOf(self.type(item))
            case n.OptionalType(inner):
                return t.optional(self.type(inner))
            case n.RangeType(low, high):
                whole = t.Whole(self._bound(low, node.span), self._bound(high, node.span))
                if whole.low is not None and not whole.holds(whole.low):
                    return self.fail(
                        "type", f"{whole.range} is empty.", node.span, "Put the lower first."
                    ).type
                return whole
            case n.ClampedType(n.RangeType() as inner):
                type = self.type(inner)
                return replace(type, clamp=True) if isinstance(type, t.Whole) else type
        message = "Only a table's axis can be dice, or clamp without a range."
        return self.fail("type", message, node.span, "Write a range, such as 1..6.").type

    def _bound(self, bound: int | str | None, span: Span) -> int | None:
        if not isinstance(bound, str):
            return bound
        self.used.add(bound)
        match self.constants.get(bound):
            case n.Const(value=n.Literal(int() as value), clauses=()) if not isinstance(value, bool):
                return value
        hint = "The end of a range is a whole number, or a constant that is simply one."
        self.no_such(bound, f"`{bound}` cannot end a range.", span, self.constants, hint)
        return None

    def dice(self, text: str, span: Span) -> tuple[int, int]:
        """The number of dice and their sides. d66 is the one with 66."""
        count, sides = (int(part[:9] or "1") for part in text.split("d"))
        if not (count and sides):
            self.fail("type", f"`{text}` cannot be rolled.", span, "Dice need at least one side each.")
        elif count > limits.DICE or sides > limits.DIE_SIDES:
            hint = f"The most is {limits.DICE:,} dice of {limits.DIE_SIDES:,} sides."
            self.fail("limit", f"`{text}` is too large a roll.", span, hint)
        else:
            return count, sides
        return 1, 6

    def add_member(self, owner: t.Enum, name: str) -> Member:
        owner.members.setdefault(name, Member(name, len(owner.members)))
        self.owners.setdefault(name, []).append(owner)
        return owner.members[name]


def unknown(span: Span) -> ir.Expr:
    return ir.Const(span, t.UNKNOWN, None)


def dice_type(count: int, sides: int) -> t.Whole:
    return t.Whole(11 * count, 66 * count) if sides == 66 else t.Whole(count, count * sides)
