"""The `train` command."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rulelang.analysis.training.contest import Contest
from rulelang.analysis.workers import play_locally
from rulelang.bots.built_in import default_bot
from rulelang.bots.files import Weights, bot_text, count_of
from rulelang.bots.lineup import SEARCH, Lineup, Player
from rulelang.cli.output import FILE, json_option, load, note_bots, say, say_json
from rulelang.cli.running import GAMES, bar, jobs_option
from rulelang.diagnostics import error, plural
from rulelang.editing.files import refuse_missing_folder, refuse_to_replace, write_whole
from rulelang.lineups import player_named
from rulelang.paths import shortened
from rulelang.program import Program
from rulelang.report.shell import command
from rulelang.report.text import harmless
from rulelang.report.training import gains_json, gains_text

if TYPE_CHECKING:
    from rulelang.analysis.training.train import Training

# The test has one seed for every so many games of training, within these limits.
_GAMES_FOR_A_SEED, _FEWEST_SEEDS, _MOST_SEEDS = 40, 30, 1_000
# Nobody will study a bot on these, and it has not trained on them.
_FIRST_TEST_SEED = 10**11


@click.command()
@click.argument("book")
@click.option("-o", "--output", "path", type=FILE, required=True, help="The file to write, such as game.bot.")
@click.option("--games", type=GAMES, default=10_000, show_default=True, help="How many to learn from.")
@click.option("--seed", default=1, show_default=True, help="The same seed gives the same bot.")
@click.option("--bot", "first", metavar="BOT", help="Go on from this trained bot, and not from the tactics.")
@jobs_option
@click.option("--overwrite", is_flag=True, help="Let it replace a file.")
@json_option
def train(
    book: str,
    path: Path,
    games: int,
    seed: int,
    first: str | None,
    jobs: int | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Train a bot, by having it play the book against itself.

    A bot named after its book and kept beside it, as game.bot is beside game.rules, is `--bot trained`.
    """
    from rulelang.analysis.training.train import Training  # numpy is slow to import.

    _check(path, overwrite)
    program = (code := load(book)).program
    start = player_named(first or default_bot([program]), [program])
    if start.name == SEARCH or (not start.text and start.name != default_bot([program])):
        raise click.UsageError("--bot takes a trained bot to go on from. Leave it out to start afresh.")
    note_bots([Lineup(start)], [program])
    words = ["train", book, "--output", path.name, "--games", str(games), "--seed", str(seed)]
    note = (
        f"A bot for {program.book.title}. Made by:\n{command(*words, *(['--bot', first] if first else []))}"
    )
    training = None
    try:
        with bar(games, "Training") as advance:
            training = Training(code, start.weights, seed)
            for count in training.run(games, jobs):
                advance(count)
        seeds = min(max(games // _GAMES_FOR_A_SEED, _FEWEST_SEEDS), _MOST_SEEDS)
        contest = _tested(program, training.weights, start, seeds, jobs)
    except KeyboardInterrupt:
        if not (training and training.games):
            raise
        raise error("interrupted", "Stopped.", None, _keep_so_far(training, path, note)) from None
    gains = contest.gains if contest else []
    worse = {gain.side: training.start.get(gain.side, {}) for gain in gains if gain.is_a_loss}
    _write(path, weights := {**training.weights, **worse}, note)
    if as_json:
        tested = {"test_games": contest.games if contest else 0, "sides": gains_json(gains)}
        say_json({"file": str(path), "games": games, "seed": seed, "weights": count_of(weights), **tested})
    else:
        say(f"Trained on {plural(games, 'game')}.", *gains_text(gains, seeds, start.name))
        say(f"Wrote {path}, with {plural(count_of(weights), 'weight')}.")


def _check(path: Path, overwrite: bool) -> None:
    """Before the work, which is long."""
    refuse_missing_folder(path)
    if path.suffix.lower() == ".rules":
        raise error("file", f"A bot cannot be kept in {path}.", None, "Choose a name that ends in .bot.")
    if not overwrite:
        refuse_to_replace(path)


def _tested(
    program: Program, weights: Weights, start: Player, games: int, jobs: int | None
) -> Contest | None:
    before = start.weights
    if not (sides := [x for x in program.sides.members if weights.get(x, {}) != before.get(x, {})]):
        return None
    contest = Contest(program, Player("trained", bot_text(weights, "")), start, sides)
    seeds = range(_FIRST_TEST_SEED, _FIRST_TEST_SEED + games)
    with closing(play_locally(contest.study, seeds, jobs)) as stream, bar(games, "Testing") as advance:
        for played in stream:
            contest.add(played)
            advance(1)
    return contest


def _keep_so_far(training: Training, path: Path, note: str) -> str:
    """An untested bot does not replace a finished one."""
    if path.exists():
        return f"{path} is left as it was."
    _write(path, training.weights, f"{note}\nIt was stopped after {plural(training.games, 'game')}.")
    return f"{path} has what it learnt in {plural(training.games, 'game')}. To go on, add --bot {path}."


def _write(path: Path, weights: Weights, note: str) -> None:
    write_whole(path, bot_text(weights, harmless(shortened(note))).encode())


COMMANDS = (train,)
