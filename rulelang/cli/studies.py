"""`simulate`, and the games of `diff --games`."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from rulelang.analysis.balance import Balance
from rulelang.analysis.profile import profile_of
from rulelang.analysis.simulate import Plan, Simulation, Study, lacks_tactics
from rulelang.analysis.versions import build
from rulelang.books import find_version
from rulelang.cli.output import C, T, bot_option, engine_option, first_seed_option, json_option, say, say_json
from rulelang.cli.starting import Whence, position_options
from rulelang.compiled.engine import Engine
from rulelang.diagnostics import RulesError, error
from rulelang.play.starts import Start
from rulelang.program import Program
from rulelang.report import diagnostics
from rulelang.report.profile import profile_json, profile_text
from rulelang.report.simulation import simulation_json, simulation_text

if TYPE_CHECKING:
    from rulelang.analysis.diff.compare import Comparison

GAMES = click.IntRange(1, 10**9)


def worker_options(command: C) -> C:
    jobs = click.option(
        "--jobs", type=click.IntRange(1, 256), help="Processes to play in.  [default: one for each core]"
    )
    scheduler = click.option("--scheduler", metavar="ADDRESS", help="Play on this Dask cluster instead.")
    return jobs(scheduler(command))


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
    bot: str,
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
    study = Study(
        Plan((program.book.version,), _bot_for([program], bot), measures, start, engine, seed), [program]
    )
    _run(simulation := Simulation(study, range(seed, seed + games)), jobs, scheduler)
    profile = profile_of(study, simulation.seeds) if wants_profile and not simulation.stop else None
    if as_json:
        say_json({**simulation_json(simulation), "profile": profile and profile_json(profile)})
    else:
        say(*simulation_text(simulation), *(("", *profile_text(profile)) if profile else ()))
    sys.exit(conclude(simulation))


def weigh(
    comparison: Comparison,
    start: Start,
    bot: str,
    engine: Engine,
    seeds: range,
    jobs: int | None,
    scheduler: str | None,
) -> Balance:
    programs = comparison.matching.old.program, comparison.matching.new.program
    versions = tuple(program.book.version for program in programs)
    plan = Plan(versions, _bot_for(programs, bot), (), start, engine, seeds.start)
    study = Study(plan, () if start else programs)  # A position may change the programs that it is read by.
    _run(balance := Balance(study, seeds), jobs, scheduler)
    return balance


def _bot_for(programs: Sequence[Program], bot: str) -> str:
    is_default = click.get_current_context().get_parameter_source("bot") is ParameterSource.DEFAULT
    if not (is_default and lacks_tactics(programs)):
        return bot
    say(
        "No tactic scores any action of this book, so the random bot plays. Its games show little skill.",
        err=True,
    )
    return "random"


def conclude(simulation: Simulation) -> int:
    """Says why it stopped early, if it did, and gives the exit code."""
    if simulation.stop:
        say(diagnostics.render(simulation.stop.diagnostics), err=True)
        return 2
    return int(any(summary.broken for summary in simulation.summaries))


def _run(simulation: Simulation, jobs: int | None, scheduler: str | None) -> None:
    """Raises RulesError only if it stops before any game has finished, or its games cannot be trusted."""
    if scheduler is None:
        from rulelang.analysis.workers import play_locally

        stream = play_locally(simulation.study, simulation.seeds, jobs)
    else:
        from rulelang.analysis.cluster import play_on_cluster

        stream = play_on_cluster(simulation.study, simulation.seeds, scheduler)
    try:
        with _Interrupts() as interrupts, closing(stream), _bar(len(simulation.seeds)) as advance:
            while games := interrupts.allowed_in(stream):
                simulation.add(games)
                advance()
    except KeyboardInterrupt:
        simulation.stop = error("interrupted", "Stopped.")
    except RulesError as failure:
        simulation.stop = failure
    if simulation.stop and (simulation.stop.code == "engine" or not simulation.games):
        raise simulation.stop


class _Interrupts:
    """Holds Ctrl-C back while a game is being counted or the workers stopped, so neither is half done."""

    def __init__(self) -> None:
        self.is_waiting = self.is_pressed = False
        self.is_ours = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )

    def __enter__(self) -> _Interrupts:
        if self.is_ours:
            signal.signal(signal.SIGINT, self._pressed)
        return self

    def __exit__(self, *_: object) -> None:
        if self.is_ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _pressed(self, *_: object) -> None:
        self.is_pressed = True
        if self.is_waiting:
            self.is_waiting = False
            raise KeyboardInterrupt

    def allowed_in(self, stream: Iterator[T]) -> T | None:
        self.is_waiting = True
        try:
            if self.is_pressed:
                raise KeyboardInterrupt
            return next(stream, None)
        finally:
            self.is_waiting = False


@contextmanager
def _bar(total: int) -> Iterator[Callable[[], None]]:
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    shown = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*shown, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("Playing", total=total)
        yield lambda: progress.advance(task)


COMMANDS = (simulate,)
