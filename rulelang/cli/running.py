"""Plays many games at the terminal: the options for it, the progress bar and Ctrl-C."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import click

from rulelang.analysis.simulate import Simulation
from rulelang.analysis.weighing import Weighing
from rulelang.cli.output import C, T, say
from rulelang.diagnostics import RulesError, error
from rulelang.report import diagnostics

Run = Simulation | Weighing
GAMES = click.IntRange(1, 10**9)
jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 256), help="Processes to play in.  [default: one for each core]"
)


def worker_options(command: C) -> C:
    scheduler = click.option("--scheduler", metavar="ADDRESS", help="Play on this Dask cluster instead.")
    return jobs_option(scheduler(command))


def conclude(simulation: Run) -> int:
    """Says why it stopped early, if it did, and gives the exit code."""
    if simulation.stop:
        say(diagnostics.render(simulation.stop.diagnostics), err=True)
        return 2
    return int(any(summary.broken for summary in simulation.summaries))


def run(simulation: Run, jobs: int | None, scheduler: str | None) -> None:
    """Raises RulesError only if it stops before any game has finished, or its games cannot be trusted."""
    if scheduler is None:
        from rulelang.analysis.workers import play_locally

        stream = play_locally(simulation.study, simulation.seeds, jobs)
    else:
        from rulelang.analysis.cluster import play_on_cluster

        stream = play_on_cluster(simulation.study, simulation.seeds, scheduler)
    total = None if isinstance(simulation, Weighing) and simulation.within else len(simulation.seeds)
    try:
        with _Interrupts() as interrupts, closing(stream), bar(total) as advance:
            while not simulation.is_done and (games := interrupts.allowed_in(stream)):
                simulation.add(games)
                advance(1)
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
def bar(total: int | None, label: str = "Playing") -> Iterator[Callable[[int], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    shown = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*shown, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(label, total=total)
        yield lambda count: progress.advance(task, count)
