"""The commands that play games."""

from __future__ import annotations

import secrets
import shlex
import sys
from pathlib import Path

import click
from attrs import evolve

from rulelang.amend import Version
from rulelang.analysis.coverage import measure
from rulelang.analysis.replay import replay_against
from rulelang.analysis.versions import build
from rulelang.api import sides_named
from rulelang.books import find_version
from rulelang.cli.output import (
    FILE,
    bot_option,
    first_seed_option,
    json_option,
    load,
    progress,
    say,
    say_json,
)
from rulelang.cli.savefile import Recorder, open_save
from rulelang.cli.seat import Seats
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code, Decision, Tracer
from rulelang.interpreter.notes import Note
from rulelang.play.bots import BOTS, Bot
from rulelang.play.game import Game
from rulelang.play.paired import PairedGame, shared_sites
from rulelang.play.saves import Save, answer_to
from rulelang.play.undo import History
from rulelang.report import diff, results
from rulelang.report.log import Log

_EVENTS_IN_A_BATCH = 10
_detail_option = click.option("--detail", is_flag=True, help="Log every call and every change.")


@click.command()
@click.argument("book", required=False)
@click.option("--seed", type=int, help="Fixes the dice and the bots.  [default: 1; a new one with --human]")
@click.option(
    "--human", "humans", multiple=True, metavar="SIDE", help="Play this side yourself. May be repeated."
)
@click.option("--bot", type=click.Choice(list(BOTS)), help="Takes the other sides.  [default: tactics]")
@click.option("--save", "target", type=FILE, help="Record the game here as it goes.")
@click.option("--overwrite", is_flag=True, help="Let --save replace a file.")
@click.option("--resume", "source", type=FILE, help="Play on from a saved game, under the rules saved in it.")
@click.option("--invariants", is_flag=True, help="Stop at a broken invariant, as `simulate` does.")
@click.option("--paired-with", "other", metavar="BOOK", help="Use the dice of `diff --games` with this BOOK.")
@_detail_option
@json_option
def play(
    book: str | None,
    seed: int | None,
    humans: tuple[str, ...],
    bot: str | None,
    target: Path | None,
    overwrite: bool,
    source: Path | None,
    invariants: bool,
    other: str | None,
    detail: bool,
    as_json: bool,
) -> None:
    """Play a game. Bots take the sides that no human does."""
    if other and (source or humans):
        raise click.UsageError("--paired-with is for a new game between bots.")
    if source:
        earlier = open_save(source)
        _mention_other_rules(book, earlier)
    elif book is None:
        raise click.UsageError("Give a BOOK to play, or --resume FILE.")
    else:
        earlier = Save(find_version(book), secrets.randbelow(10**9) if humans else 1, "tactics")
    bot = bot or (earlier.bot if earlier.bot in BOTS else "tactics")
    save = evolve(earlier, seed=earlier.seed if seed is None else seed, bot=bot, humans=humans)
    code = Code(build(save.version))
    tracer = Tracer(sides_named(code, humans), takes_notes=bool(humans) or not as_json)
    history, recorder = History(), Recorder(save)
    if other:
        sites, _ = shared_sites(code.program, load(other).program)
        game: Game = PairedGame(code, save.seed, sites, tracer, invariants)
    else:
        game = _restored(code, save, tracer, invariants, history)
    if target and not (source and target.exists() and target.samefile(source)):
        recorder.start(target, overwrite)
    elif source and (target or set(earlier.humans) <= set(humans)):
        recorder.carry_on(source)
    elif source:
        say(f"A bot takes over from {', '.join(earlier.humans)}, so {source} is left as it is.", err=True)
    game.record = recorder if humans or recorder.path else None
    if humans or not as_json:
        say(_title(code), err=as_json)
    if humans:
        game = _play_with_people(Seats(game, BOTS[bot], history, detail, err=as_json), recorder)
    else:
        _play_with_bots(game, BOTS[bot], Log(code.program, detail=detail), tracer.notes)
    if as_json:
        say_json(results.game_json(game))
    elif game.ending:
        say("", *results.game_text(game))


def _title(code: Code) -> str:
    book = code.program.book
    layers = book.other_titles + [f"{layer.sort} {layer.name}" for layer in book.layers if layer.on]
    return (
        book.title
        + (f", edition {book.edition}" if book.edition else "")
        + (f", with {', '.join(layers)}" if layers else "")
    )


def _mention_other_rules(book: str | None, save: Save) -> None:
    def contents(version: Version) -> object:
        return (
            sorted(version.files.values()),
            sorted(version.variants),
            sorted(version.without),
            version.until,
        )

    try:
        is_same = book is None or contents(find_version(book)) == contents(save.version)
    except RulesError:
        is_same = False
    if not is_same:
        say(f"This game goes on under the rules saved in it, which are not those of {book} now.", err=True)


def _restored(
    code: Code, save: Save, tracer: Tracer, invariants: bool = False, history: History | None = None
) -> Game:
    game = Game(code, save.seed, tracer, invariants)
    last_chance = max((i for i, (event, _) in enumerate(save.events) if "side" not in event), default=-1)
    for index, (event, span) in enumerate(save.events):
        request = game.machine.request
        is_human = isinstance(request, Decision) and request.side in tracer.sides and len(request.options) > 1
        if history and is_human and index > last_chance:
            history.remember(game)
        game.answer(answer_to(request, event, span))
    return game


def _play_with_bots(game: Game, bot: Bot, log: Log, notes: list[Note]) -> None:
    """Nobody can ask for a note again, so each is dropped once it is printed."""

    def catch_up() -> None:
        say(*log.lines(notes))
        notes.clear()

    try:
        while not game.ending:
            game.play(bot, events=_EVENTS_IN_A_BATCH)
            catch_up()
    finally:
        catch_up()


def _play_with_people(seats: Seats, recorder: Recorder) -> Game:
    try:
        seats.play()
    finally:
        if not seats.game.ending:
            if not recorder.path:
                recorder.start_somewhere()
            flags = "".join(f" --human {side}" for side in seats.humans)
            seats.say(f"Saved. To play on: rulelang play --resume {shlex.quote(str(recorder.path))}{flags}")
    return seats.game


@click.command()
@click.argument("file", type=FILE)
@click.option("--against", metavar="BOOK", help="Replay under these rules, and show where it first differs.")
@_detail_option
@json_option
def replay(file: Path, against: str | None, detail: bool, as_json: bool) -> None:
    """Replay a saved game."""
    save = open_save(file)
    code, divergence = Code(build(save.version)), None
    if against:
        other = load(against)
        events, divergence = replay_against(code, other, save)
        if not divergence:
            spans = (span for _, span in save.events)
            code, save = other, evolve(save, events=tuple(zip(events, spans, strict=True)))
    game = _restored(code, save, tracer := Tracer(takes_notes=not (as_json or against)))
    if as_json:
        say_json({**results.game_json(game), "divergence": divergence and diff.story_json(divergence)})
    elif divergence:
        say(*diff.story_text(divergence, "The game goes differently", ("as saved", "under the other rules")))
    elif against:
        say(f"The game goes the same way under {against}.", *results.game_text(game))
    else:
        say(_title(code), *Log(code.program, detail=detail).lines(tracer.notes), "", *results.game_text(game))
    sys.exit(int(divergence is not None))


@click.command()
@click.argument("book")
@click.option(
    "--games",
    type=click.IntRange(0),
    default=10,
    show_default=True,
    help="For the book, and for each variant.",
)
@first_seed_option
@bot_option
@json_option
def coverage(book: str, games: int, seed: int, bot: str, as_json: bool) -> None:
    """Show which rules the examples and games ran, across all the book's variants."""
    found = measure(load(book), BOTS[bot], range(seed, seed + games), lambda seeds: progress(seeds, games))
    if as_json:
        say_json(results.coverage_json(found))
    else:
        say(*results.coverage_text(found, has_games=games > 0))
    sys.exit(int(bool(found.failures)))


COMMANDS = (play, replay, coverage)
