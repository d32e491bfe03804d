"""A checked book: its state, its functions and routines, and how they are tied together."""

from __future__ import annotations

from collections import Counter

from attrs import Factory, define
from msgspec import Struct, field

from rulelang.amend import Book
from rulelang.citations import Mark, Origin, Rule
from rulelang.diagnostics import Diagnostic, Span
from rulelang.program import ir
from rulelang.program.charts import Chart
from rulelang.program.types import NOTHING, Enum, Kind, ListOf, Maybe, Parameter, Type, Variants
from rulelang.program.words import Words
from rulelang.syntax import nodes as n
from rulelang.values import Member, Value


@define(eq=False, repr=False)
class Store:
    """One column of the position: a field of a kind, a variable, or the machine's own bookkeeping."""

    index: int
    name: str
    # None until it has been deduced from the default.
    type: Type | None
    origin: Origin
    span: Span
    kind: Kind | None = None
    keys: tuple[Type, ...] = ()
    default: Function | None = None
    # The value when there is no `default`.
    empty: Value = None
    # The cells that have a starting value of their own, by thing or by key.
    roster: dict[Value, Value] = Factory(dict)
    roster_origins: dict[Value, Origin] = Factory(dict)
    is_internal: bool = False
    is_mutual: bool = False
    is_unlogged: bool = False
    # Whether play can change it. What reads only the others is the same all game.
    changes: bool = False
    hides: list[Hide] = Factory(list)

    @property
    def is_state(self) -> bool:
        return self.changes or not (self.kind or self.is_internal)

    @property
    def is_fixed(self) -> bool:
        """Whether its whole column is the same all game."""
        return not (self.changes or (self.kind and self.kind.is_created))

    @property
    def is_needed(self) -> bool:
        """Whether every thing must be given a value for it."""
        return not (self.default or isinstance(self.type, ListOf | Maybe))

    @property
    def path(self) -> str:
        """As a `words` grid names it."""
        return f"{self.kind.name}.{self.name}" if self.kind else self.name

    @property
    def key_names(self) -> list[str]:
        """What a `words` grid calls each of several keys: its type, in small letters."""
        return [str(key).lower() for key in self.keys] if len(self.keys) > 1 else []

    def cell_name(self, key: str | None) -> str:
        """As the language writes it, given the printed key: turn, alpha.men, rp[red]."""
        if self.kind:
            return f"{key}.{self.name}"
        if key is None or not self.keys:
            return self.name
        return self.name + (key if len(self.keys) > 1 else f"[{key}]")


@define(eq=False, repr=False)
class Function:
    """Anything that computes a value and has no effects."""

    # From `Program.new_id`.
    id: str
    name: str
    # The word that declares it, or "part" for a piece of another declaration.
    sort: str
    origin: Origin
    span: Span
    params: list[Parameter] = Factory(list)
    type: Type | None = None
    locals: list[ir.Local] = Factory(list)
    body: ir.Body = ()
    is_unlogged: bool = False
    # Whether it is a constant with `modifier` clauses, which alone may depend on the position.
    is_modified: bool = False
    # If it is the cost of a step, the function that searches the map under it.
    searcher: Function | None = None
    # The rest is filled in by `effects`, and includes all that it calls.
    reads: frozenset[Store] = frozenset()
    is_recursive: bool = False
    has_loop: bool = False
    # Whether running it adds lines to an explanation.
    explains: bool = False
    may_read_hidden: bool = False

    @property
    def literal(self) -> ir.Const | None:
        """Its value, if that is all that it is."""
        match self.body:
            case (ir.Return(value=ir.Const() as value),) if not self.params:
                return value
        return None

    def is_about(self, kind: Kind) -> bool:
        """Whether it takes one thing of this kind, and nothing else."""
        return len(self.params) == 1 and self.params[0].type is kind


@define(eq=False, repr=False)
class Routine:
    """Anything that may roll, ask or change state."""

    # From `Program.new_id`.
    id: str
    name: str
    # The word that declares it, or "guard" for the test that fires a trigger, or "query".
    sort: str
    origin: Origin
    span: Span
    params: list[Parameter] = Factory(list)
    type: Type = NOTHING
    locals: list[ir.Local] = Factory(list)
    body: ir.Body = ()
    is_unlogged: bool = False
    # The guards of the triggers round it. Each takes as many of its parameters as it needs.
    before: list[Routine] = Factory(list)
    after: list[Routine] = Factory(list)
    # For a phase: what it resets, and the actions that it offers.
    resets: list[Store] = Factory(list)
    actions: list[Action] = Factory(list)
    questions: list[Question] = Factory(list)
    # The names of its steps.
    steps: list[str] = Factory(list)
    # How many statements at the top of its body only note that it has run, for `done`.
    notes: int = 0


class Clause(Struct, frozen=True, eq=False):
    """A clause of a permission or a list of modifiers, as explanations cite it."""

    host: str
    name: str
    origin: Origin
    operator: str = "forbid"
    words: str | None = None
    overrides: tuple[str, ...] = ()


class Pick(Struct, frozen=True, eq=False):
    """One parameter of an action."""

    name: str
    is_group: bool
    # Takes the actor and the earlier picks.
    options: Function
    # What refuses a value that is not among the options.
    clause: Clause
    # Each takes the actor, the earlier picks and such a value, and may give a clause that says why.
    reasons: list[Function] = field(default_factory=list)


@define(eq=False, repr=False)
class Action:
    name: str
    # Its parameters are the actor, then the picks.
    routine: Routine
    side: Member | None = None
    # Whether bots leave it alone, as they would resigning.
    is_for_humans: bool = False
    picks: list[Pick] = Factory(list)
    # Item k takes the actor and k picks: the clauses and tactics that need just those.
    prohibitions: list[Function | None] = Factory(list)
    tactics: list[list[Function]] = Factory(list)
    phases: list[Routine] = Factory(list)

    def __repr__(self) -> str:
        return self.name

    @property
    def scored_arguments(self) -> int:
        """No tactic looks at more of its arguments than this."""
        return max((count for count, tactics in enumerate(self.tactics, 1) if tactics), default=1)

    @property
    def side_clause(self) -> Clause:
        """What refuses it to any side but its own."""
        return Clause(self.name, "by", self.routine.origin, "list", f"only {self.side} may do it")

    @property
    def functions(self) -> list[Function]:
        """Those that decide whether it is legal."""
        return [pick.options for pick in self.picks] + [test for test in self.prohibitions if test]


class Question(Struct, eq=False):
    """A place in the book that takes something from outside."""

    origin: Origin
    span: Span
    option: Type = NOTHING
    # The steps round it, outermost first.
    steps: tuple[str, ...] = ()
    # The name of the routine that it is in.
    asker: str = ""
    # Each takes the actor, the option and the routine's parameters.
    tactics: list[Function] = field(default_factory=list)
    # Each takes the same, for a value that is not an option, and may give a clause that says why.
    reasons: list[Function] = field(default_factory=list)


class Hide(Struct, frozen=True, eq=False):
    # Takes the thing or the keys, if `is_keyed`, and gives the sides that may not see.
    viewers: Function
    is_keyed: bool


class Watch(Struct, frozen=True, eq=False):
    """A `when` trigger."""

    # The items of its `for` whose condition holds. A trigger without one has the single item None.
    holding: Function
    # Those that held when last tested.
    latch: Store
    guard: Routine


@define(eq=False, repr=False)
class Program:
    book: Book
    sides: Enum
    stores: list[Store] = Factory(list)
    kinds: dict[str, Kind] = Factory(dict)
    # The kind whose things are the places of its map, be they hexes or areas.
    map: Kind | None = None
    charts: dict[str, Chart] = Factory(dict)
    functions: list[Function] = Factory(list)
    routines: list[Routine] = Factory(list)
    actions: list[Action] = Factory(list)
    watches: list[Watch] = Factory(list)
    invariants: list[Function] = Factory(list)
    # The procedures that are `for` these.
    placing: dict[Kind, Routine] = Factory(dict)
    removing: dict[Kind, Routine] = Factory(dict)
    resolving: dict[Action, Routine] = Factory(dict)
    # For each store that `done` reads: the routine that it is about, and which of its parameters.
    records: dict[Store, tuple[Routine, tuple[int, ...]]] = Factory(dict)
    examples: list[Routine] = Factory(list)
    prose: dict[Rule | None, list[Function]] = Factory(dict)
    words: Words = Factory(Words)
    game: Routine | None = None
    # The stores that have a default, each after any that its default reads.
    setup_order: list[Store] = Factory(list)
    marks: list[Mark] = Factory(list)
    diagnostics: list[Diagnostic] = Factory(list)
    # What each name of the book stands for, and where it is declared.
    symbols: dict[str, object] = Factory(dict)
    places: dict[str, tuple[Span, Origin]] = Factory(dict)
    # The enums and results that have a member of each name.
    owners: dict[str, list[Enum | Variants]] = Factory(dict)
    # Each declaration and example, with what was made for it.
    declared: list[tuple[n.Declaration | n.Example, object]] = Factory(list)
    # What each statement, clause and so on of the book became, and the origin of each clause.
    forms: dict[n.NodeId, tuple[ir.Node, ...]] = Factory(dict)
    clause_origins: dict[n.NodeId, Origin] = Factory(dict)
    _namesakes: Counter[tuple[str, str]] = Factory(Counter)

    def new_id(self, sort: str, name: str) -> str:
        """Such as "procedure fire". It is the same in every run, and in every version that has the same
        declaration. Parts that share a name are numbered in the order that they are made."""
        self._namesakes[sort, name] += 1
        count = self._namesakes[sort, name]
        return f"{sort} {name}" if count == 1 else f"{sort}#{count} {name}"

    def forms_of(self, *nodes: n.Node) -> tuple[ir.Node, ...]:
        return tuple([form for node in nodes for form in self.forms.get(node.id, ())])

    def node_of(self, kind: Kind) -> n.Kind:
        return next(x for x in self.book.declarations if isinstance(x, n.Kind) and x.name == kind.name)

    @property
    def hexes(self) -> Kind | None:
        """The map's kind, if it is one of hexes."""
        return self.map if self.map and self.map.grid else None

    @property
    def loads(self) -> bool:
        return not any(diagnostic.is_fatal for diagnostic in self.diagnostics)


# The first stores of every program: the running phases, temporary values, how the game ended, how
# many `secretly` blocks are open, and what an example's game was waiting for when it was left.
PHASES, HOLDS, OUTCOME, SECRECY, PAUSED = range(5)
