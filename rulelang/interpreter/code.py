"""A program's compiled form. Each function and routine is compiled when it is first called."""

from __future__ import annotations

import ast
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

from attrs import evolve

from rulelang import limits
from rulelang.check import ir
from rulelang.check import types as t
from rulelang.check.program import Action, Function, Hide, Program, Routine, Store
from rulelang.diagnostics import RulesError, Span, error
from rulelang.interpreter import lower
from rulelang.interpreter.costs import Costs
from rulelang.interpreter.memory import Compiled, Memory, Mode, fixed_value, is_fixed, remembering_traced
from rulelang.interpreter.position import STEP, Cells, Position
from rulelang.interpreter.requests import Block
from rulelang.values import Value

_FILE = "<rules>"
# Is given each value of one expression, and gives it back. A search can steer by what these see.
Probe = Callable[[Value], Value]
# Of an action: the lists of its parameters, the clauses that each number of them is tested by, and the
# slot that remembers the verdicts.
_Legality = tuple[list[Compiled], list[Compiled | None], int | None]


class Code:
    def __init__(self, program: Program, probes: Mapping[ir.Node, Probe] | None = None) -> None:
        """Raises RulesError if the program does not load."""
        if not program.loads:
            raise RulesError(*(d for d in program.diagnostics if d.is_fatal))
        limits.make_room()
        self.program, self.probes = program, probes or {}
        self.memory, self.costs = Memory(program), Costs()
        self.changing = [store.index for store in program.stores if not (store.kind and is_fixed(store))]
        self.defaults: list[Value] = [store.empty for store in program.stores]
        deleted = {kind for kind in program.kinds.values() if kind.is_deleted}
        # The stores whose lists and optionals may have to drop a deleted thing, and of which kinds.
        self.droppers = {
            store: kinds
            for store in program.stores
            if store.type
            and not isinstance(store.type, t.Kind)
            and (kinds := t.kinds_in(store.type) & deleted)
        }
        self._namespace: dict[str, Any] = {"__builtins__": {}}
        self._names: dict[object, str] = {}
        self._ready: dict[object, Compiled] = {}
        self._actions: dict[object, _Legality] = {}
        self._set_by: list[ast.stmt] = []
        self._parts = 0
        self._places: list[Span] = []

    @cached_property
    def start(self) -> Position:
        """The position before play. Copy it. Raises RulesError if a default cannot be worked out."""
        columns: Cells = []
        for store in self.program.stores:
            things = store.kind.things[: store.kind.roster_size] if store.kind else [None]
            columns.append({} if store.keys else [store.roster.get(thing, store.empty) for thing in things])  # type: ignore[arg-type]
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
        return position

    @property
    def has_started(self) -> bool:
        """Whether the defaults have all been worked out."""
        return "start" in self.__dict__

    @cached_property
    def _folding(self) -> Position:
        """All constants share its fuel. Once that is gone, play works out and pays for the rest."""
        return self.start.copy()

    def folded(self, function: Function) -> ir.Const | None:
        """The value of a constant that is the same all game, if it can be worked out now."""
        if (literal := fixed_value(function)) or function.sort != "const" or function.may_read_hidden:
            return literal
        if self.has_started and all(is_fixed(store) for store in function.reads):
            with suppress(RulesError, RecursionError):  # Play will report it, if play needs it.
                value = self.function(function, Mode.PLAIN)(self._folding.cells)
                return ir.Const(function.span, function.type or t.UNKNOWN, value)
        return None

    def constant(self, value: object) -> str:
        name = self._names.setdefault(id(value), f"k{len(self._names)}")
        self._namespace[name] = value
        return name

    def place(self, span: Span) -> int:
        if not self._places or self._places[-1] is not span:
            self._places.append(span)
        return len(self._places)

    def function(self, function: Function, mode: Mode) -> Compiled:
        """Call it with a position's cells, then its arguments."""
        if ready := self._ready.get((function, mode)):
            return ready
        if mode is not _needed(function, mode):
            run = self.function(function, Mode.PLAIN)
        else:
            name = self.function_name(function, mode)
            with _compiling(function.span):
                self._define([lower.lower_function(self, mode, function, name)])
            run = _counting_depth(self._namespace[name]) if function.is_recursive else self._namespace[name]
            if mode is Mode.TRACED and function.is_unlogged:
                run = _unlogged(run)
            if mode is Mode.TRACED and (slot := self.memory.slots.get((function, mode))):
                run = remembering_traced(run, slot, function.explains)
            self._namespace[name] = run
        self._ready[function, mode] = run
        return run

    def action(self, action: Action, mode: Mode) -> _Legality:
        legality = self._actions.get((action, mode))
        if legality is None:
            lists = [self.function(pick.options, mode) for pick in action.picks]
            bars = [self.function(bar, mode) if bar else None for bar in action.bars]
            is_worth_it = mode is Mode.PLAIN and (any(bars) or len(lists) > 1)
            slot = self.memory.slots[action, mode] if is_worth_it else None
            legality = self._actions[action, mode] = lists, bars, slot
        return legality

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
    def can_settle(self) -> bool:
        return bool(self.program.watches or self.program.invariants)

    def routine(self, routine: Routine, mode: Mode) -> Block:
        """Its first block."""
        if ready := self._ready.get((routine, mode)):
            return ready
        name = self.routine_name(routine, mode)
        with _compiling(routine.span):
            self._define(lower.lower_routine(self, mode, routine, name))
        self._ready[routine, mode] = self._namespace[name]
        return self._ready[routine, mode]

    def function_name(self, function: Function, mode: Mode) -> str:
        mode = _needed(function, mode)
        return self._name((function, mode), lambda: self.function(function, mode))

    def routine_name(self, routine: Routine, mode: Mode) -> str:
        return self._name((routine, mode), lambda: self.routine(routine, mode))

    def _name(self, key: object, compile_it: Callable[[], Compiled]) -> str:
        if key not in self._names:
            self._names[key] = name = f"f{len(self._names)}"
            self._namespace[name] = lambda *args: compile_it()(*args)
        return self._names[key]

    def set_by(self, function: ast.FunctionDef) -> str:
        """Name a part of what is being compiled, to be defined along with it."""
        self._parts += 1
        function.name = f"p{self._parts}"
        self._set_by.append(function)
        return function.name

    def _define(self, functions: list[ast.stmt]) -> None:
        functions, self._set_by = functions + self._set_by, []
        for function in functions:
            _spread_lines(function, function.lineno)
        with warnings.catch_warnings():  # Such as Python's opinion of `1 is None`.
            warnings.simplefilter("ignore", SyntaxWarning)
            exec(compile(ast.Module(functions, []), _FILE, "exec"), self._namespace)

    def place_of(self, block: Block) -> Span | None:
        """Where in the book a block resumes; None for the machine's own."""
        source = block.__code__
        return self._places[source.co_firstlineno - 1] if source.co_filename == _FILE else None

    def locate(self, failure: RulesError | RecursionError, otherwise: Span | None) -> RulesError:
        """The failure, placed at the innermost part of the book that was running. A library is not
        the editor's to mend, so the line that called it comes first if there is one."""
        frames = traceback.walk_tb(failure.__traceback__)
        places = [self._places[line - 1] for frame, line in frames if frame.f_globals is self._namespace]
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
    """Thousands of branches are flat in a book, but nested in Python's tree."""
    try:
        yield
    except RecursionError:
        message = "This has too many branches, or is nested too deeply."
        raise error("limit", message, span, "Use a table, or split it into parts.") from None


def _spread_lines(node: ast.AST, line: int) -> None:
    """As `ast.fix_missing_locations`, which would take a third of all the time spent compiling."""
    fields = node.__dict__
    line = fields.get("lineno", line)
    for value in fields.values():
        for child in value if type(value) is list else (value,):
            if isinstance(child, ast.AST) and not isinstance(child, ast.expr_context):
                _spread_lines(child, line)
    fields["lineno"] = fields["end_lineno"] = line
    fields["col_offset"] = fields["end_col_offset"] = 0


def _needed(function: Function, mode: Mode) -> Mode:
    is_same = mode is Mode.MERGING or (mode is Mode.VEILED and not function.may_read_hidden)
    return Mode.PLAIN if is_same else mode


def too_deep() -> RulesError:
    message = f"Calls are nested more than {limits.CALL_DEPTH:,} deep."
    return error("limit", message, None, "Look for a procedure, def or trigger that keeps calling itself.")


def _unlogged(run: Compiled) -> Compiled:
    def quiet(cells: Cells, *args: Value) -> Value:
        tracer = cells[-1].tracer
        tracer.unlogged += 1
        value = run(cells, *args)
        tracer.unlogged -= 1
        return value

    return quiet


def _counting_depth(run: Compiled) -> Compiled:
    def counted(cells: Cells, *args: Value) -> Value:
        position = cells[-1]
        if position.depth >= limits.CALL_DEPTH:
            raise too_deep()
        position.spend(STEP)
        position.depth += 1
        try:
            return run(cells, *args)
        finally:
            position.depth -= 1

    return counted
