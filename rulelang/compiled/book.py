"""Writes a whole book as a module: its text, and the image that its memory starts with."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from rulelang.compiled import wat
from rulelang.compiled.expressions import Emitter
from rulelang.compiled.functions import function_definition, peek_definition
from rulelang.compiled.image import TooLarge, Word
from rulelang.compiled.parts import Parts, Terms
from rulelang.compiled.runtime import parts as r
from rulelang.compiled.runtime.chance import MACHINES_OWN, NAMELESS
from rulelang.compiled.runtime.hosting import Tracer
from rulelang.compiled.runtime.memory import ARGUMENTS, MOST_ARGUMENTS
from rulelang.compiled.runtime.words import LIST
from rulelang.compiled.statements import BlockWriter
from rulelang.compiled.translate import own_block_name, runtime
from rulelang.compiled.wat import Definition
from rulelang.interpreter import Code
from rulelang.interpreter.memory import Mode
from rulelang.lower import Lowerer
from rulelang.lower.blocks import BlockId, block_id
from rulelang.play.paired import Sites
from rulelang.program.declarations import OUTCOME, Function, Routine, Store

# In characters. Port Stanley has a twentieth of this, and a larger one would take minutes to compile.
_LONGEST_TEXT = 100_000_000


class Book:
    """Only what the given routines lead to is written. Raises TooLarge, or RulesError."""

    def __init__(
        self,
        code: Code,
        routines: Sequence[Routine],
        exports: Sequence[str],
        sites: Sites | None = None,
        mode: Mode = Mode.PLAIN,
        terms: Terms | None = None,
    ) -> None:
        self.code, self.mode, self._lowerer = code, mode, Lowerer(code.program)
        self.definitions = dict(runtime().definitions)
        self.table = [block and own_block_name(block) for block in runtime().blocks]
        # Of each block, and of each function in a mode.
        self._places: dict[object, int] = {block: place for place, block in enumerate(runtime().blocks)}
        self._names: dict[object, str] = {}
        self._routines: set[Routine] = set()
        self._pending: deque[Callable[[], None]] = deque()
        self._rows: dict[Store, tuple[int, ...]] = {}
        self._veil_memories: dict[Store, int] = {}
        _ = code.start
        self.parts = Parts(runtime().image, code, self, sites, mode, terms or {})
        code_at = self._code_record()
        for part in (*code.program.stores, *code.program.kinds.values(), *routines):
            self.parts.word(part)
        while self._pending:
            self._pending.popleft()()
        self.parts.finish()
        self.parts.set_field(code_at, "slots", list(self.parts.slots.values()))
        self.parts.set_field(code_at, "sites", self._site_names(sites) if sites else ())
        position = r.Position(Word(code_at), Tracer() if mode is Mode.TRACED else None)
        columns = [Word(LIST | 1 << 32 | column.address) for column in self.parts.columns.values()]
        self.cells = Word(self.parts.word((*columns, position)))
        self.text = wat.link(self.definitions, self.table, exports)
        if len(self.text) > _LONGEST_TEXT:
            raise TooLarge

    def _code_record(self) -> int:
        program, plain = self.code.program, partial(self.function_place, mode=Mode.PLAIN)
        watches = [(plain(watch.holding), watch) for watch in program.watches]
        invariants = [(plain(invariant), None) for invariant in program.invariants]
        return self.parts.word(
            r.Code(self.code.sides, watches, invariants, program.game, program.stores[OUTCOME])
        )

    def _site_names(self, sites: Sites) -> list[Word]:
        names = [0] * len(self.table)
        for block, place in self._places.items():
            if isinstance(block, str):
                span = self.code.place_of(block)
                name = sites.places.get(span, 0) if span else MACHINES_OWN
                names[place] = NAMELESS if name is None else name
        return [*map(Word, names)]

    def _place(self, subject: object, name: str) -> int:
        if subject not in self._places:
            self._places[subject] = len(self.table)
            self.table.append(name)
        return self._places[subject]

    def _name(self, subject: object, prefix: str, write: Callable[[], Definition] | None = None) -> str:
        if subject not in self._names:
            name = self._names[subject] = f"{prefix}{len(self._names)}"
            if write:
                self._pending.append(lambda: self.definitions.update({name: write()}))
        return self._names[subject]

    def function_name(self, function: Function, mode: Mode) -> str:
        mode = mode.needed_for(function)

        def write() -> Definition:
            return function_definition(Emitter(self, mode), self._lowerer.function(function))

        return self._name((function, mode), "function", write)

    def function_place(self, function: Function, mode: Mode) -> int:
        """It is called from there with its arguments in memory."""
        if len(function.locals) > MOST_ARGUMENTS:
            raise TooLarge
        name = self.function_name(function, mode)
        args = (wat.load_at(wat.const(ARGUMENTS), 8 * place) for place in range(len(function.locals)))
        self.definitions[f"{name}.by_table"] = Definition((), " ".join([*args, f"return_call ${name}"]))
        return self._place((function, mode.needed_for(function)), f"{name}.by_table")

    def peek_name(self, store: Store) -> str:
        return self._name(store, "peek", lambda: peek_definition(Emitter(self, Mode.PLAIN), store))

    def block_name(self, block: BlockId) -> str:
        return self._name(block, "block")

    def block_place(self, block: BlockId) -> int:
        return self._places.get(block) or self._place(block, self.block_name(block))

    def first_block(self, routine: Routine) -> int:
        if routine not in self._routines:
            self._routines.add(routine)
            self._pending.append(partial(self._write_routine, routine))
        return self.block_place(block_id(routine))

    def _write_routine(self, routine: Routine) -> None:
        for block in self.code.lowered(routine).blocks:
            writer = BlockWriter(Emitter(self, self.mode))
            self.definitions[self.block_name(block.id)] = writer.definition(routine, block)

    def row_notes(self, field: Store) -> tuple[int, ...]:
        """Those of the rows of its roster."""
        assert field.kind
        if field not in self._rows:
            things = field.kind.things[: field.kind.roster_size]
            self._rows[field] = tuple(
                self.parts.note(field.roster_origins.get(x, field.origin)) for x in things
            )
        return self._rows[field]

    def veil_memory(self, store: Store) -> int:
        """It keeps whether a field is hidden from a side for any thing."""
        if store not in self._veil_memories:
            self._veil_memories[store] = self.parts.memory((store, Mode.VEILED))
        return self._veil_memories[store]
