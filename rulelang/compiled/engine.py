"""Says whether games can be compiled here, without the cost of importing the compiler."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING

from rulelang.bots.lineup import Lineup
from rulelang.diagnostics import RulesError, error
from rulelang.interpreter.memory import Mode

if TYPE_CHECKING:
    from rulelang.compiled.games import CompiledGames
    from rulelang.compiled.seats import Seats
    from rulelang.interpreter import Machine
    from rulelang.play.paired import Sites
    from rulelang.program.declarations import Routine


class Engine(StrEnum):
    COMPILED = "compiled"
    INTERPRETER = "interpreter"


def compiled_games(
    start: Machine,
    bots: Lineup | Seats,
    measures: Sequence[Routine] = (),
    sites: Sites | None = None,
    mode: Mode = Mode.PLAIN,
) -> CompiledGames | None:
    """None if the interpreter must play them all: wasmtime is missing, the book is too large, or a bot
    looks ahead."""
    program = start.code.program
    players = {x: bots.player_of(x) for x in program.sides.members} if isinstance(bots, Lineup) else {}
    if any(player.looks_ahead_in(program) for player in players.values()):
        return None
    try:
        import wasmtime
    except (ImportError, OSError, RuntimeError):  # The last two mean that it has no code for this processor.
        return None
    from rulelang.compiled.games import CompiledGames
    from rulelang.compiled.image import TooLarge
    from rulelang.compiled.module import GaveUp
    from rulelang.compiled.seats import seats_for

    if isinstance(bots, Lineup):
        bots = seats_for([player.policy_in(program, side) for side, player in players.items()])
    try:
        return CompiledGames(start, bots, measures, sites, mode)
    except (TooLarge, GaveUp, RulesError, RecursionError, wasmtime.WasmtimeError):
        return None


def mismatch(seed: int) -> RulesError:
    message = f"The compiled engine and the interpreter played the game with seed {seed} differently."
    hint = "This is a fault in rulelang, and not in the book. Please report it, and add --engine interpreter."
    return error("engine", message, None, hint)
