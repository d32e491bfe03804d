"""A game turn by turn: how often things were done, and where the scores stood.

The column `summary` of a book's `words` says what to show. A book with none gets its actions that
rolled dice, its lost pieces, and its first few numbers.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction

from attrs import Factory, define

from rulelang.citations import Origin
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code, Tracer
from rulelang.interpreter.frames import Taint
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.position import Position
from rulelang.interpreter.trace import events as e
from rulelang.play.game import Game
from rulelang.play.saves import SavedEvent
from rulelang.play.starts import Beginning
from rulelang.program import types as t
from rulelang.program.declarations import Function, Routine, Store
from rulelang.program.layout import turn_counter
from rulelang.program.words import TURN
from rulelang.values import Member, Thing, Value, show

# A heading, and the side that the figure is for, if it is for one.
Column = tuple[str, Member | None]
Source = Store | Function
_MOST_USUAL_VALUES = 3


@define
class Turn:
    # None in a book that does not count its turns.
    number: Value
    counts: Counter[Column] = Factory(Counter)
    # At its end.
    values: dict[Column, Value] = Factory(dict)


@define
class Summary:
    # Those of counts, then those of values, each in the book's order.
    headings: list[str]
    # The first is the game before its first turn.
    turns: list[Turn]


def summarise(
    code: Code, seed: int, events: Iterable[SavedEvent], beginning: Beginning | None = None
) -> Summary:
    """Plays the game again. It shows what is hidden too. Raises RulesError if the game does."""
    scorer = _Scorer(code)
    game = Game(code, seed, scorer, beginning=beginning)
    if beginning:
        scorer.start_at(game.machine.position.afresh())
    for event in events:
        game.replay(event)
        scorer.drop(scorer.count)
    scorer.end_turn(game.machine.position.afresh())
    return Summary(scorer.headings, scorer.turns)


class _Scorer(Tracer):
    """Counts each event as it happens, while the position can still say whose piece it is about."""

    def __init__(self, code: Code) -> None:
        super().__init__()
        self.program = program = code.program
        asked = {path: entry.summary for path, entry in program.words.entries.items() if entry.summary}
        sources = {path: x for path in asked if isinstance(x := program.symbols.get(path), Source)}
        self.clock = next((sources[x] for x in sources if asked[x] == TURN), None) or turn_counter(program)
        asked = {path: heading for path, heading in asked.items() if heading != TURN}
        self.counted = {path: heading for path, heading in asked.items() if path not in sources}
        self.shown = {source: asked[path] for path, source in sources.items() if path in asked}
        self.is_usual = not asked
        if self.is_usual:
            self.counted = {f"{kind}.delete": "Losses" for kind in program.kinds}
            numbers = [x for x in program.stores if self._is_a_score(x)][:_MOST_USUAL_VALUES]
            self.shown = {store: program.words.title(store.name) for store in numbers}
            asked = {"": "Battles", **self.counted, **{x.name: title for x, title in self.shown.items()}}
        self.headings = sorted(dict.fromkeys(asked.values()), key=lambda x: x in self.shown.values())
        self.turns = [Turn(self._value(code.start, self.clock) if self.clock else None)]
        # The action that is running, until it rolls a die.
        self._action: e.Began | None = None

    def start_at(self, position: Position) -> None:
        """For a game that was taken up at a position, and so had no earlier turns."""
        self.turns = [Turn(self._value(self.position.code.start, self.clock) if self.clock else None)]
        if self.clock and (now := self._value(position, self.clock)) != self.turns[0].number:
            self.end_turn(position)
            self.turns.append(Turn(now))

    def _is_a_score(self, store: Store) -> bool:
        is_plain = not (store.kind or store.is_internal or store.is_unlogged) and store is not self.clock
        is_number = t.is_numeric(store.type or t.TEXT) and store.keys in ((), (self.program.sides,))
        return is_plain and is_number and store.changes

    def _value(self, position: Position, source: Source, side: Member | None = None) -> Value:
        if isinstance(source, Store):
            return position.get(source, side)
        try:
            return position.code.function(source, Mode.PLAIN)(position.cells, *([side] if side else []))
        except RulesError:  # Play never asks for it, as before the pieces are set up.
            return None

    def end_turn(self, position: Position) -> None:
        for source, heading in self.shown.items():
            is_by_side = source.keys if isinstance(source, Store) else source.params
            for side in self.program.sides.members.values() if is_by_side else [None]:
                self.turns[-1].values[heading, side] = self._value(position, source, side)

    def write(
        self,
        origin: Origin,
        taints: tuple[Taint, ...],
        store: Store,
        key: Value,
        value: Value,
        during: tuple[str, Routine] | None,
    ) -> None:
        clock = self.clock
        may_tick = store is clock or (isinstance(clock, Function) and store in clock.reads)
        before = self.position.afresh() if may_tick else None
        super().write(origin, taints, store, key, value, during)
        if before and clock and (now := self._value(self.position.afresh(), clock)) != self.turns[-1].number:
            self.end_turn(before)
            self.turns.append(Turn(now))

    def record(self, event: e.Event, origin: Origin, *rests_on: e.Shown) -> None:
        super().record(event, origin, *rests_on)
        if self._action and self.depth <= self._action.depth:
            self._action = None
        match event:
            case e.Began(routine, args):
                self._count(routine.name, [arg.value for arg in args])
                self._action = event if routine.sort == "action" else self._action
            case e.Rolled() if self._action and self.is_usual:
                self.turns[-1].counts["Battles", self._action.args[0].value] += 1
                self._action = None
            case e.Deleted(thing) | e.Created(thing):
                word = "delete" if isinstance(event, e.Deleted) else "new"
                self._count(f"{thing.value.kind}.{word}", [thing.value])
            case e.Changed(store, key, old, new):
                self._count(f"{store.path} = {show(new.value)}", [key.value])
                if all(type(x.value) in (int, Fraction) for x in (old, new)):
                    way = "rises" if new.value > old.value else "falls"
                    self._count(f"{store.path} {way}", [key.value], abs(new.value - old.value))

    def _count(self, path: str, values: list[Value], amount: int = 1) -> None:
        if heading := self.counted.get(path):
            self.turns[-1].counts[heading, next(filter(None, map(self._side_of, values)), None)] += amount

    def _side_of(self, value: Value) -> Member | None:
        """A side's own, or that in a piece's first field that holds one."""
        sides = self.program.sides
        if isinstance(value, Thing):
            fields = self.program.kinds[value.kind].fields.values()
            return next((self.position.get(store, value) for store in fields if store.type is sides), None)
        if type(value) is tuple:
            return next(filter(None, map(self._side_of, value)), None)
        return value if isinstance(value, Member) and sides.members.get(value.name) is value else None
