"""Finds a `set` of a starting value that the game's own set-up then overwrites.

No text says where a set-up ends, so this plays it: up to the first time that a side is offered actions.
If the value has changed by then, the set-up is played again, starting from the value that it ended with.
Should that go just the same way, the starting value makes no difference.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from rulelang.amend.book import Start
from rulelang.bots.built_in import tactics_bot
from rulelang.citations import Origin
from rulelang.diagnostics import Diagnostic, RulesError
from rulelang.interpreter import Code, Decision, Finished, Machine, Tracer
from rulelang.play.game import Game, game_of, state_of
from rulelang.program import Program
from rulelang.program.declarations import Store
from rulelang.values import Member, Thing, Value, show

# Dice may decide whether a value is overwritten.
_SEEDS = (1, 2, 3)
# Of dice and decisions. A game that offers no action for so long is past its set-up.
_LONGEST_SET_UP = 1_000


class _Cell(NamedTuple):
    store: Store
    key: Value


class _Writers(Tracer):
    """Notes the rule that last assigns each cell."""

    def __init__(self) -> None:
        super().__init__(records=False)
        self.writers: dict[_Cell, Origin] = {}

    def write(self, origin: Origin, taints: Any, store: Store, key: Value, value: Value, during: Any) -> None:
        self.writers[_Cell(store, key)] = origin
        super().write(origin, taints, store, key, value, during)


def overwritten(program: Program, among: list[Start]) -> Iterator[Diagnostic]:
    starts = {start.cell: start for start in among}
    if not (starts and program.loads and program.game):
        return
    cells = {cell: start for cell in _changing_cells(program) if (start := starts.get(_name(cell)))}
    if not cells:
        return
    try:
        code = Code(program)
        games = [_set_up(code, _SEEDS[0])]
        changed = [x for x in cells if games[0].machine.position.get(*x) != code.start.get(*x)]
        games += [_set_up(code, seed) for seed in _SEEDS[1:] if changed]
        lost = [cell for cell in changed if all(_goes_the_same(code, game, cell) for game in games)]
        writers = _Writers()
        if lost:
            _set_up(code, _SEEDS[0], tracer=writers)
    except RulesError:
        return  # Playing the game will report it.
    for cell in lost:
        message = f"The game overwrites `{_name(cell)}` before any side acts, so this has no effect."
        hint = _remedy(code, cell, games[0].machine.position.get(*cell), writers.writers.get(cell))
        yield Diagnostic("overwritten", message, cells[cell].span, hint, "warning")


def _changing_cells(program: Program) -> Iterator[_Cell]:
    for store in (store for store in program.stores if store.changes and not store.is_internal):
        yield from (_Cell(store, key) for key in (store.roster if store.kind or store.keys else [None]))


def _name(cell: _Cell) -> str:
    return cell.store.cell_name(show(cell.key))


def _set_up(
    code: Code, seed: int, start: tuple[_Cell, Value] | None = None, tracer: Tracer | None = None
) -> Game:
    game = Game(code, seed, tracer)
    if start:
        game.machine.position = code.start.copy()
        game.machine.position.put(*start[0], start[1])
        game.machine.call(game_of(code))
    while game.events < _LONGEST_SET_UP and not _is_set_up(game.machine):
        # The first of the options that the bot likes best, so that one option more or less is no upset.
        game.play(lambda machine, decision: tactics_bot(machine, decision)[:1], events=1)
    return game


def _is_set_up(machine: Machine) -> bool:
    request = machine.request
    return isinstance(request, Finished) or (isinstance(request, Decision) and request.sort == "action")


def _goes_the_same(code: Code, game: Game, cell: _Cell) -> bool:
    position = game.machine.position
    other = _set_up(code, game.seed, (cell, position.get(*cell)))
    is_same = (other.events, other.ending) == (game.events, game.ending)
    return is_same and state_of(other.machine.position) == state_of(position)


def _remedy(code: Code, cell: _Cell, value: Value, writer: Origin | None) -> str:
    """`value` is what the set-up gives it."""
    fields = cell.store.kind.fields.values() if cell.store.kind and isinstance(value, Thing | Member) else ()
    for store in fields:
        if not store.changes and code.start.get(store, cell.key) is value:
            return f"The set-up takes it from `{_name(_Cell(store, cell.key))}`: set that instead."
    if writer is None:
        return "A phase resets it to its default: change that instead."
    rule = f", in rule {writer.number}" if writer.number else ""
    return f"It is given its value by `{writer.subject.rpartition(' ')[2]}`{rule}: change that instead."
