"""The games of `diff`."""

from __future__ import annotations

from typing import NamedTuple

from attrs import evolve

from rulelang.analysis.diff import Comparison, compare_books
from rulelang.analysis.simulate import Plan, Studies
from rulelang.analysis.weighing import Weighing
from rulelang.bots.files import bot_text
from rulelang.bots.lineup import SEARCH, Lineup, Player
from rulelang.cli.output import note_bots
from rulelang.cli.running import bar, run
from rulelang.compiled.engine import Engine
from rulelang.diagnostics import error
from rulelang.interpreter import Code
from rulelang.lineups import lineups_for_a_verdict, lineups_named, trained_player
from rulelang.play.starts import Start

_MOST_GAMES_WITHIN = 100_000
# `--retrain` trains each version for so many times --games, or else for so many games.
_TRAINING_PER_GAME, _USUAL_TRAINING = 10, 5_000


class Wanted(NamedTuple):
    games: int | None
    # In points.
    within: float | None
    bots: tuple[str, ...]
    retrains: bool
    seed: int
    engine: Engine
    jobs: int | None
    scheduler: str | None


def weigh(comparison: Comparison, start: Start, wanted: Wanted) -> Weighing:
    programs = comparison.matching.old.program, comparison.matching.new.program
    versions = tuple(program.book.version for program in programs)
    if wanted.bots:
        lineups = lineups_named(wanted.bots, programs)
    else:
        lineups = lineups_for_a_verdict(programs, trained_player(versions))
    note_bots(lineups, programs, is_chosen=bool(wanted.bots))
    plans = [Plan(versions, lineup, (), start, wanted.engine, wanted.seed) for lineup in lineups]
    if wanted.retrains:
        retrained = _retrained(comparison, plans[-1], wanted)
        plans[len(plans) - bool(lineups[-1].player.text) :] = [retrained]
    # A position may change the programs that it is read by.
    studies = Studies(plans, () if start else programs)
    seeds = range(wanted.seed, wanted.seed + (wanted.games or _MOST_GAMES_WITHIN))
    weighing = Weighing(studies, seeds, wanted.within and wanted.within / 100)
    run(weighing, wanted.jobs, wanted.scheduler)
    if not weighing.stop:
        weighing.watch((compare_books(*studies.each[0].codes) if start else comparison).changes)
    return weighing


def _retrained(comparison: Comparison, plan: Plan, wanted: Wanted) -> Plan:
    """Each version's bot starts from the plan's if that is trained, and else from the tactics."""
    from rulelang.analysis.training.train import Training  # numpy is slow to import.

    if plan.bot.sides or plan.bot.player.name == SEARCH:
        hint = "Leave out --bot, or give it `tactics`, `trained` or a file."
        raise error(
            "usage", "--retrain starts from one bot for all sides, which does not look ahead.", None, hint
        )
    old, new = comparison.matching.old.program, comparison.matching.new.program
    games, bots = _TRAINING_PER_GAME * wanted.games if wanted.games else _USUAL_TRAINING, []
    with bar(2 * games, "Training") as advance:
        for own, other in ((old, new), (new, old)):
            training = Training(Code(own), plan.bot.player.carried(other, own).weights, wanted.seed)
            for count in training.run(games, wanted.jobs):
                advance(count)
            bots.append(Lineup(Player("retrained", bot_text(training.weights, ""))))
    return evolve(plan, bot=bots[0], new_bot=bots[1])
