"""The `simulate` command."""

from __future__ import annotations

import sys

import click

from rulelang.analysis.profile import profile_of
from rulelang.analysis.simulate import Plan, Simulation, Study
from rulelang.analysis.versions import build
from rulelang.books import find_version
from rulelang.cli.output import (
    bot_option,
    engine_option,
    first_seed_option,
    json_option,
    note_bots,
    say,
    say_json,
)
from rulelang.cli.running import GAMES, conclude, run, worker_options
from rulelang.cli.starting import Whence, position_options
from rulelang.compiled.engine import Engine
from rulelang.lineups import lineup_named
from rulelang.report.profile import profile_json, profile_text
from rulelang.report.simulation import simulation_json, simulation_text


@click.command()
@click.argument("book")
@click.option("--games", type=GAMES, default=100, show_default=True, help="How many to play.")
@click.option(
    "--measure",
    "measures",
    multiple=True,
    metavar="EXPR",
    help="Chart this, as it is at the end of each game. May be repeated.",
)
@first_seed_option
@click.option("--profile", "wants_profile", is_flag=True, help="Show which rules take the most work.")
@bot_option
@engine_option
@worker_options
@json_option
@position_options
def simulate(
    book: str,
    games: int,
    measures: tuple[str, ...],
    seed: int,
    wants_profile: bool,
    bots: tuple[str, ...],
    engine: Engine,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
    whence: Whence,
) -> None:
    """Play many games between bots, testing the invariants.

    Ctrl-C stops, and reports the games that have finished.
    """
    program = build(find_version(book))
    start = whence.start().for_a_game()
    note_bots([bot := lineup_named(bots, program)], [program], is_chosen=bool(bots))
    study = Study(Plan((program.book.version,), bot, measures, start, engine, seed), [program])
    run(simulation := Simulation(study, range(seed, seed + games)), jobs, scheduler)
    profile = profile_of(study, simulation.seeds) if wants_profile and not simulation.stop else None
    if as_json:
        say_json({**simulation_json(simulation), "profile": profile and profile_json(profile)})
    else:
        say(*simulation_text(simulation), *(("", *profile_text(profile)) if profile else ()))
    sys.exit(conclude(simulation))


COMMANDS = (simulate,)
