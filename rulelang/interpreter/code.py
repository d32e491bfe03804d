"""A program that is ready to run. Each function and routine is compiled when it is first called."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property

from attrs import evolve

from rulelang import limits
from rulelang.diagnostics import RulesError, Span, error
from rulelang.interpreter import decisions, dice, settling  # noqa: F401 (they fill in the own blocks)
from rulelang.interpreter.frames import Runner
from rulelang.interpreter.memory import Compiled, Memory, Mode
from rulelang.interpreter.offers import Legality, Scoring
from rulelang.interpreter.own_blocks import FIRST_BLOCKS, OWN_BLOCKS
from rulelang.interpreter.position import Cells, Position, too_deep
from rulelang.interpreter.python.compiler import Compiler, Wrap
from rulelang.interpreter.python.namespace import Probe
from rulelang.lower import Lowerer
from rulelang.lower.blocks import BlockId, LoweredRoutine, block_id, routine_id
from rulelang.program import Program, ir
from rulelang.program import types as t
from rulelang.program.declarations import Action, Function, Hide, Routine, Store, Watch
from rulelang.program.operations import Op
from rulelang.values import Value

# Gives another body for a routine, with the same meaning.
Rewrite = Callable[[Routine], ir.Body]

if _missing := [op.name for op in Op if op.stops and op not in FIRST_BLOCKS]:
    raise ImportError(f"The machine has no routine for {', '.join(_missing)}.")


class _Runners(dict[BlockId, Runner]):
    """The blocks of one mode."""

    def __init__(self, compile_routine_of: Callable[[BlockId], dict[BlockId, Runner]]) -> None:
        super().__init__(OWN_BLOCKS)
        self.compile_routine_of = compile_routine_of

    def __missing__(self, block: BlockId) -> Runner:
        self.update(runners := self.compile_routine_of(block))
        return runners[block]


class Code:
    def __init__(
        self, program: Program, probes: Mapping[ir.Node, Probe] | None = None, wrap: Wrap | None = None
    ) -> None:
        """Each function is run by what `wrap` makes of it. Raises RulesError if the program does not load."""
        if not program.loads:
            raise RulesError(*(d for d in program.diagnostics if d.is_fatal))
        limits.make_room()
        self.program, self.memory = program, Memory(program)
        self.sides = tuple(program.sides.members.values())
        self.changing = [store.index for store in program.stores if not (store.kind and store.is_fixed)]
        self.defaults: list[Value] = [store.empty for store in program.stores]
        deleted = {kind for kind in program.kinds.values() if kind.is_deleted}
        self.deletable_in = {
            store: kinds
            for store in program.stores
            if store.type
            and not isinstance(store.type, t.Kind)
            and (kinds := t.kinds_in(store.type) & deleted)
        }
        self.sizes: dict[int, tuple[int, Value]] = {}
        self._lowerer, self._compiler = Lowerer(program), Compiler(self, probes or {}, wrap)
        self._functions: dict[tuple[Function, Mode], Compiled] = {}
        self._legalities: dict[tuple[Action, Mode], Legality] = {}
        self._scorings: dict[Action, Scoring] = {}
        self._routines = {routine.id: routine for routine in program.routines}
        self._entries: dict[Routine, BlockId] = {}
        self._rewritten: dict[Rewrite, Code] = {}
        self._use_bodies(lambda routine: routine.body)

    def _use_bodies(self, body_of: Rewrite) -> None:
        self._body_of = body_of
        self._lowered: dict[str, LoweredRoutine] = {}
        self._places: dict[BlockId, Span] = {}
        self.plain_runners = _Runners(lambda block: self._compile(block, Mode.PLAIN))
        self.traced_runners = _Runners(lambda block: self._compile(block, Mode.TRACED))

    def rewritten(self, rewrite: Rewrite) -> Code:
        """With other bodies for its routines, and so with other blocks. The functions are shared."""
        if rewrite not in self._rewritten:
            other = self._rewritten[rewrite] = copy.copy(self)
            other._use_bodies(rewrite)
        return self._rewritten[rewrite]

    def intercepted(self, wrap: Callable[[BlockId, Runner], Runner]) -> Code:
        """With the same blocks, each of which is run by what `wrap` makes of it."""

        def wrapped(runners: _Runners) -> _Runners:
            lazy = _Runners(lambda block: {block: wrap(block, runners[block])})
            lazy.clear()
            return lazy

        _ = self.start
        other = copy.copy(self)
        other.plain_runners, other.traced_runners = wrapped(self.plain_runners), wrapped(self.traced_runners)
        return other

    @cached_property
    def start(self) -> Position:
        """The position before play. Copy it. Raises RulesError if a default cannot be worked out."""
        columns: Cells = []
        for store in self.program.stores:
            things = store.kind.things[: store.kind.roster_size] if store.kind else [None]
            values = [store.roster.get(thing, store.empty) for thing in things]
            columns.append(dict(store.roster) if store.keys else values)
        for kind in self.program.kinds.values():
            columns[kind.living.index][0] = tuple(kind.things[: kind.roster_size])
        position = Position(self, [*columns, *self.memory.fresh, None])
        for store in self.program.setup_order:
            assert store.default
            with self.located(store.span):
                value = self.defaults[store.index] = self.function(store.default, Mode.PLAIN)(position.cells)
            for key in position.keys_of(store):
                if key not in store.roster:
                    position.put(store, key, value)
        for store in (store for store in self.program.stores if store.keys):
            default = self.defaults[store.index]  # A key that has the default is never kept.
            position.cells[store.index] = {key: x for key, x in store.roster.items() if x != default}
        return position

    @property
    def has_started(self) -> bool:
        return "start" in self.__dict__

    @cached_property
    def _folding(self) -> Position:
        """All constants share its fuel. Once that is gone, play works out and pays for the rest."""
        return self.start.copy()

    def folded(self, function: Function) -> ir.Const | None:
        if function.literal or function.sort != "const" or function.may_read_hidden:
            return function.literal
        if self.has_started and all(store.is_fixed for store in function.reads):
            with suppress(RulesError, RecursionError):  # Play will report it, if play needs it.
                value = self.function(function, Mode.PLAIN)(self._folding.cells)
                return ir.Const(function.span, function.type or t.UNKNOWN, value)
        return None

    def function(self, function: Function, mode: Mode) -> Compiled:
        if ready := self._functions.get((function, mode)):
            return ready
        if mode is not mode.needed_for(function):
            run = self.function(function, Mode.PLAIN)
        else:
            with _compiling(function.span):
                run = self._compiler.function(self._lowerer.function(function), mode)
        self._functions[function, mode] = run
        return run

    def use_in_place_of(self, function: Function, mode: Mode, run: Compiled) -> None:
        """Before the function is first called in that mode. `run` must give the same results."""
        self._functions[function, mode] = run

    def legality(self, action: Action, mode: Mode) -> Legality:
        legality = self._legalities.get((action, mode))
        if legality is None:
            lists = tuple(self.function(pick.options, mode) for pick in action.picks)
            tests = tuple(self.function(test, mode) if test else None for test in action.prohibitions)
            slot = self.memory.slots.get((action, mode)) if mode is Mode.PLAIN else None
            legality = self._legalities[action, mode] = Legality(lists, tests, slot)
        return legality

    def scoring(self, action: Action) -> Scoring:
        scoring = self._scorings.get(action)
        if scoring is None:
            tactics = tuple(map(self.veiled, action.tactics))
            slot = self.memory.slots[action, Mode.VEILED]
            scoring = self._scorings[action] = Scoring(tactics, action.scored_arguments, slot)
        return scoring

    def veiled(self, tactics: list[Function]) -> tuple[Compiled, ...]:
        return tuple([self.function(tactic, Mode.VEILED) for tactic in tactics])

    @cached_property
    def veils(self) -> dict[Store, list[tuple[Compiled, Hide]]]:
        """For each store that can be hidden, what says from whom."""
        stores = self.program.stores
        return {
            s: [(self.function(hide.viewers, Mode.PLAIN), hide) for hide in s.hides]
            for s in stores
            if s.hides
        }

    @cached_property
    def watches(self) -> list[tuple[Compiled, Watch]]:
        """Each `when` trigger, with what says for which things its condition holds."""
        return [(self.function(watch.holding, Mode.PLAIN), watch) for watch in self.program.watches]

    @cached_property
    def invariants(self) -> list[tuple[Compiled, Function]]:
        return [(self.function(invariant, Mode.PLAIN), invariant) for invariant in self.program.invariants]

    def entry(self, routine: Routine) -> BlockId:
        if routine not in self._entries:
            self._routines[routine.id], self._entries[routine] = routine, block_id(routine)
        return self._entries[routine]

    def place_of(self, block: BlockId) -> Span | None:
        """Where in the book a block that has run takes up; None for the machine's own."""
        return self._places.get(block)

    def lowered(self, routine: Routine) -> LoweredRoutine:
        return self._routine_of(self.entry(routine))

    def locals_of(self, block: BlockId) -> tuple[ir.Local, ...]:
        """What a frame at a block holds; nothing, for the machine's own."""
        if block in OWN_BLOCKS:
            return ()
        return next(other.locals for other in self._routine_of(block).blocks if other.id == block)

    def _routine_of(self, block: BlockId) -> LoweredRoutine:
        routine = self._routines[routine_id(block)]
        if routine.id not in self._lowered:
            with _compiling(routine.span):
                lowered = self._lowered[routine.id] = self._lowerer.routine(routine, self._body_of(routine))
            self._places |= {block.id: block.span for block in lowered.blocks}
        return self._lowered[routine.id]

    def _compile(self, block: BlockId, mode: Mode) -> dict[BlockId, Runner]:
        lowered = self._routine_of(block)
        with _compiling(lowered.routine.span):
            return self._compiler.routine(lowered, mode)

    def locate(self, failure: RulesError | RecursionError, otherwise: Span | None) -> RulesError:
        """The failure, placed at the innermost part of the book that was running. A library is not
        the editor's to mend, so the line that called it comes first if there is one."""
        places = self._compiler.namespace.places_in(failure)
        own = [place for place in places if not self.program.book.is_in_library(place)]
        span = (own or places)[-1] if places else otherwise
        inner = ((places[-1], "in the library"),) if own and places[-1] != span else ()
        placeless = too_deep() if isinstance(failure, RecursionError) else failure
        return RulesError(
            *(d if d.span else evolve(d, span=span, related=d.related + inner) for d in placeless.diagnostics)
        )

    @contextmanager
    def located(self, otherwise: Span | None = None) -> Iterator[None]:
        try:
            yield
        except (RulesError, RecursionError) as failure:
            raise self.locate(failure, otherwise) from None


@contextmanager
def _compiling(span: Span | None) -> Iterator[None]:
    """Thousands of branches are flat in a book, but nested in blocks and in Python's tree."""
    try:
        yield
    except RecursionError:
        message = "This has too many branches, or is nested too deeply."
        raise error("limit", message, span, "Use a table, or split it into parts.") from None
