"""Which rules the work of a game goes to.

Work is counted in fuel, so a profile is the same on every computer. A cheap def leaves its bill to its
caller, and a remembered result is free. So each call counts for a little more, or the commonest would hide.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from attrs import Factory, define

from rulelang.analysis.simulate import Study
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code
from rulelang.interpreter.frames import Runner
from rulelang.interpreter.position import Cells
from rulelang.lower.blocks import BlockId, routine_id
from rulelang.program import prices
from rulelang.program.declarations import Function, Routine
from rulelang.values import Value

# No game is begun after so much, which takes the interpreter a few seconds.
_ENOUGH = 2_000_000 * prices.STEP
_MOST_GAMES = 200


@define
class Work:
    calls: int = 0
    # In fuel: without the defs that it calls, and with them.
    own: int = 0
    in_all: int = 0
    is_running: bool = False


@define
class _Call:
    """What the calls inside it have burnt, and what they have counted for."""

    burnt: int = 0
    counted: int = 0


@define
class Profile:
    games: int = 0
    # None is for the machine's own part: dice, decisions and the bot's planning.
    parts: dict[Function | Routine | None, Work] = Factory(dict)
    _open: list[_Call] = Factory(lambda: [_Call()])

    @property
    def fuel(self) -> int:
        return self._open[0].counted

    def counting(self, part: Function | Routine | None, run: Callable[..., Value]) -> Callable[..., Value]:
        """`run` takes a position's cells first."""
        work, calls = self.parts.setdefault(part, Work()), self._open

        def counted(cells: Cells, *args: Value) -> Value:
            before, was_running, work.is_running = cells[-1].fuel, work.is_running, True
            calls.append(_Call())
            try:
                return run(cells, *args)
            finally:
                inside, burnt, work.is_running = calls.pop(), before - cells[-1].fuel, was_running
                own = max(0, burnt - inside.burnt) + prices.CALL_OR_CHANGE
                work.calls += 1
                work.own += own
                work.in_all += 0 if was_running else own + inside.counted
                calls[-1].burnt += burnt
                calls[-1].counted += own + inside.counted

        return counted


def profile_of(study: Study, seeds: range) -> Profile:
    """Of its first games, on the interpreter. A game that breaks counts as far as it gets."""
    profile, program, bot = Profile(), study.programs[0], study.bots[0]
    routines = {routine.id: routine for routine in program.routines}

    def counting_block(block: BlockId, runner: Runner) -> Runner:
        return profile.counting(routines.get(routine_id(block)), runner)

    code = Code(program, wrap=profile.counting).intercepted(counting_block)
    deciding = profile.counting(None, lambda _, decide: decide())
    for seed in seeds[:_MOST_GAMES]:
        if profile.fuel < _ENOUGH:
            profile.games += 1
            with suppress(RulesError):
                game = study.new_game(0, seed, code)
                game.play(
                    lambda machine, asked: deciding(machine.position.cells, partial(bot, machine, asked))
                )
    return profile
