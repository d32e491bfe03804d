"""The commands that compare two versions."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import click
from attrs import evolve

from rulelang.analysis.diff import compare_books
from rulelang.analysis.diff.examples import broken_examples, is_dropped
from rulelang.analysis.diff.wordings import warnings_of
from rulelang.analysis.evaluate import Asked
from rulelang.analysis.odds import exact
from rulelang.analysis.versions import base_of, build
from rulelang.analysis.weighing import Weighing
from rulelang.analysis.witness import Wish, Witness, find_witness
from rulelang.analysis.witness.case import STEPS
from rulelang.analysis.witness.writing import as_example
from rulelang.autosave import locked
from rulelang.books import find_version
from rulelang.cache import remembered
from rulelang.cli.output import FILE, bot_option, engine_option, json_option, say, say_json, situation_options
from rulelang.cli.publishing import check_page_path, write_diff_page
from rulelang.cli.questions import answer_option, choices_option
from rulelang.cli.running import GAMES, conclude, worker_options
from rulelang.cli.savefile import write_new
from rulelang.cli.starting import Whence, position_options
from rulelang.cli.weighing import Wanted, weigh
from rulelang.compiled.engine import Engine
from rulelang.diagnostics import error
from rulelang.interpreter import Code
from rulelang.play.saves import Save, line_of
from rulelang.report import diagnostics
from rulelang.report import diff as report
from rulelang.report.balance import weighing_json, weighing_text
from rulelang.report.diff_by_rule import comparison_text
from rulelang.report.diff_in_words import words_text
from rulelang.report.odds import offering_an_estimate
from rulelang.report.witness import how_to_repeat, read_differently, witness_json, witness_text


@click.command()
@click.argument("old")
@click.argument("new", required=False)
@click.option("--all", "in_full", is_flag=True, help="List every change in full, however many there are.")
@click.option("--detail", is_flag=True, help="Show the code that has changed, and what uses it.")
@click.option("--odds", "question", metavar="EXPR", help="Show the odds of this under both.")
@situation_options
@answer_option
@choices_option
@click.option(
    "--witness", "wants_witness", is_flag=True, help="Look for a position in which the change matters."
)
@click.option(
    "--steps",
    type=click.IntRange(1),
    default=STEPS,
    show_default=True,
    help="How many dice and decisions the search may play.",
)
@click.option("--seed", default=1, show_default=True, help="Of the search, and of the first game.")
@click.option("--games", type=GAMES, help="Play both this often, and compare the outcomes.")
@click.option(
    "--within",
    type=click.FloatRange(0.1, 50),
    metavar="POINTS",
    help="Play until the figures are good to this many points either way, or for at most --games.",
)
@click.option("--retrain", "retrains", is_flag=True, help="First let each version's bot adapt to its rules.")
@bot_option
@engine_option
@worker_options
@click.option("--save", "save_path", type=FILE, help="Write the witness as a game of OLD.")
@click.option(
    "--save-example", "example_path", type=FILE, help="Write it as an example that NEW passes and OLD fails."
)
@click.option("--save-position", "position_path", type=FILE, help="Write its position, for --from.")
@click.option("--html", "page_path", type=FILE, help="Also write a page, with changed charts side by side.")
@click.option("--overwrite", is_flag=True, help="Let those replace a file.")
@json_option
@position_options
def diff(
    old: str,
    new: str | None,
    in_full: bool,
    detail: bool,
    question: str | None,
    given: str,
    example: str | None,
    answers: tuple[str, ...],
    choices: str | None,
    wants_witness: bool,
    steps: int,
    seed: int,
    games: int | None,
    within: float | None,
    retrains: bool,
    bots: tuple[str, ...],
    engine: Engine,
    jobs: int | None,
    scheduler: str | None,
    save_path: Path | None,
    example_path: Path | None,
    position_path: Path | None,
    page_path: Path | None,
    overwrite: bool,
    as_json: bool,
    whence: Whence,
) -> None:
    """Show what changed from OLD to NEW, and what it does to play.

    With one book, compare an amending file with its base.
    """
    if question is None and (given or example or answers or choices):
        raise click.UsageError("--given, --example, --answer and --choices are for --odds.")
    wants_witness = bool(wants_witness or save_path or example_path or position_path)
    files = _Files(save_path, example_path, position_path, overwrite)
    if whence and example_path:
        raise click.UsageError("--save-example writes a game from set-up. With --from or --put, use --save.")
    if within and math.isnan(within):
        raise click.UsageError("--within takes a number of points, such as 2.")
    plays = bool(games or within)
    if retrains and not plays:
        raise click.UsageError("--retrain is for --games or --within.")
    if not plays and (scheduler or (jobs and not wants_witness)):
        raise click.UsageError("--jobs and --scheduler are for --games; --jobs is also for --witness.")
    if whence and not (question or wants_witness or plays):
        raise click.UsageError("--from and --put are for --odds, --witness and --games.")
    if page_path:
        check_page_path(page_path, overwrite)
    after = find_version(new or old)
    given_before = find_version(old) if new else None
    start = whence.start()

    def answer() -> _Answer:
        before = given_before or base_of(after)
        # The new version is the one being edited, so it is seldom met again.
        comparison = compare_books(Code(build(before)), Code(build(after, keeps=False)))
        asked = Asked(question, given, example, answers, choices, start) if question else None
        with offering_an_estimate(new or old, asked or Asked(""), whence.words(), has_budget=False):
            odds = [exact(version, asked) for version in (before, after)] if asked else []
        failing = list(broken_examples(comparison))
        broken = [(example, why) for example, why in failing if not is_dropped(comparison, example)]
        changes, idle = comparison.every_change, warnings_of(comparison.matching, comparison.changes)
        lines = [] if as_json else list((comparison_text if detail else words_text)(comparison, in_full))
        if not as_json:
            lines += ["", diagnostics.render(idle)] if idle else ()
            lines += ["", *report.broken_text(comparison, broken, in_full)] if broken else ()
            lines += ["", *report.odds_text(question, *odds)] if question else ()
        witness = None
        if wants_witness:
            say(*lines)  # There is something to read during the search.
            lines = []
            wish = Wish(
                seed, steps, start, bool(save_path), bool(example_path), not (detail or as_json), engine
            )
            with _progress(steps) as on_step:
                examples = [example for example, _ in failing]
                witness = find_witness(comparison, wish, examples, read_differently, jobs, on_step)
            _write(witness, Save(before, seed, "tactics"), files)
        wanted = Wanted(games, within, bots, retrains, seed, engine, jobs, scheduler)
        balance = weigh(comparison, start.for_a_game(), wanted) if plays else None
        if page_path:
            write_diff_page(page_path, comparison, question, odds, broken, witness, balance)
        if as_json:
            document = {
                "changes": [report.change_json(change) for change in changes],
                "warnings": [diagnostics.as_json(warning) for warning in idle],
                "switched_off": comparison.on_offer,
                "broken_examples": report.broken_json(broken),
                "odds": report.odds_json(*odds) if odds else [],
                "witness": witness_json(witness),
                "witness_tries": witness and witness.tries,
                "balance": balance and weighing_json(balance),
            }
            return _Answer(document, bool(changes), balance)
        if witness:
            books = (old, new) if new else (before.label, old)
            lines += ["", *witness_text(witness, changes, detail)]
            lines += how_to_repeat(witness, books, str(position_path) if position_path else None)
        lines += ["", *weighing_text(balance)] if balance else ()
        return _Answer(lines, bool(changes), balance)

    is_plain = not (question or wants_witness or plays or page_path)
    found = (
        remembered(("diff", given_before, after, in_full, detail, as_json), answer) if is_plain else answer()
    )
    if isinstance(found.output, dict):
        say_json(found.output)
    else:
        say(*found.output)
    sys.exit(max(int(found.has_changes), conclude(found.balance) if found.balance else 0))


class _Answer(NamedTuple):
    # A JSON document, or lines of text.
    output: dict[str, Any] | list[str]
    has_changes: bool
    balance: Weighing | None


@contextmanager
def _progress(steps: int) -> Iterator[Callable[[int], object]]:
    """Gives a function of the steps taken so far. No thread draws the bar, since the search may fork."""
    if not sys.stderr.isatty():
        yield int
        return
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    shown = *Progress.get_default_columns()[:3], TimeElapsedColumn()
    with Progress(*shown, console=Console(stderr=True), auto_refresh=False, transient=True) as progress:
        task = progress.add_task("Looking for a witness", total=100)
        progress.refresh()

        def show(taken: int) -> None:
            if (percent := min(99, 100 * taken // steps)) > progress.tasks[0].completed:
                progress.update(task, completed=percent, refresh=True)

        yield show


class _Files(NamedTuple):
    """Where a witness is to be written."""

    save: Path | None
    example: Path | None
    position: Path | None
    overwrite: bool


def _write(witness: Witness, save: Save, files: _Files) -> None:
    if not ((story := witness.story) and witness.root and witness.consequence):
        return
    if files.save and witness.call:
        raise error("usage", "This book has no game to save.", None, "Use --save-example.")
    if files.example:
        title = f"A case that shows {', '.join(change.path for change in story.responsible[:2])}"
        write_new(files.example, as_example(story, witness.call, title), files.overwrite)
    if files.position:
        write_new(files.position, witness.consequence.position, files.overwrite)
    if files.save:
        heading = evolve(save, start=witness.root.start).text()
        with locked(files.save):
            write_new(files.save, heading + "".join(map(line_of, story.events[0])), files.overwrite)


COMMANDS = (diff,)
