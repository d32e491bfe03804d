"""The commands that play games."""

from __future__ import annotations

import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click
from attrs import evolve

from rulelang.amend import Version
from rulelang.amend.sharing import shareable
from rulelang.analysis.coverage import measure
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.points import code_of, going_on
from rulelang.analysis.replay import replay_against
from rulelang.analysis.simulate import paired_sites
from rulelang.autosave import Autosave
from rulelang.books import find_version
from rulelang.bots.lineup import lineup_of
from rulelang.cli.output import (
    FILE,
    bot_option,
    engine_option,
    first_seed_option,
    json_option,
    load,
    note_bots,
    progress,
    say,
    say_json,
)
from rulelang.cli.savefile import SaveFile, open_save
from rulelang.cli.seat import Seats
from rulelang.cli.starting import Whence, position_options
from rulelang.cli.typing_in import Quit, read_dice
from rulelang.compiled.engine import Engine
from rulelang.diagnostics import RulesError, error, plural
from rulelang.interpreter import Code, Roll
from rulelang.lineups import lineup_named
from rulelang.play.saves import Save, SavedEvent
from rulelang.play.secrets import SecretError
from rulelang.report import results, witness
from rulelang.report.holdback import Holdback
from rulelang.report.shell import command
from rulelang.session import Session, sides_named
from rulelang.spelling import spaced

_EVENTS_IN_A_BATCH = 10
# A reserved word, so no side has it as a name.
_NOBODY = "none"
_detail_option = click.option("--detail", is_flag=True, help="Log every call and every change, in code.")
_summary_option = click.option(
    "--summary", is_flag=True, help="Show battles, losses and score by turn, and no log."
)


@click.command()
@click.argument("book", required=False)
@click.option("--seed", type=int, help="Fixes the dice and the bots.  [default: 1; a new one with --human]")
@click.option(
    "--human",
    "humans",
    multiple=True,
    metavar="SIDE",
    help="Play this side yourself. May be repeated. With --resume, `none` leaves every side to the bots.",
)
@bot_option
@click.option("--save", "target", type=FILE, help="Record the game here as it goes.")
@click.option("--overwrite", is_flag=True, help="Let --save replace a file.")
@click.option(
    "--resume", "source", type=FILE, help="Play on from a saved game, with its rules and its humans."
)
@click.option(
    "--dice", type=click.Choice(["ask"]), help="Ask for the faces of real dice, for a game on a table."
)
@click.option("--invariants", is_flag=True, help="Stop at a broken invariant, as `simulate` does.")
@click.option("--paired-with", "other", metavar="BOOK", help="Use the dice of `diff --games` with this BOOK.")
@_detail_option
@_summary_option
@json_option
@position_options
def play(
    book: str | None,
    seed: int | None,
    humans: tuple[str, ...],
    bots: tuple[str, ...],
    target: Path | None,
    overwrite: bool,
    source: Path | None,
    dice: str | None,
    invariants: bool,
    other: str | None,
    detail: bool,
    summary: bool,
    as_json: bool,
    whence: Whence,
) -> None:
    """Play a game. Bots take the sides that no human does."""
    _refuse_two_forms(summary, detail, as_json)
    if other and (source or humans or dice):
        raise click.UsageError("--paired-with is for a new game between bots.")
    if _NOBODY in humans and set(humans) != {_NOBODY}:
        raise click.UsageError(f"Give either --human {_NOBODY} or the sides that people play.")
    if source and (whence or whence.at is not None):
        raise click.UsageError(
            "To play on from an earlier point, or after an edit, give --from, not --resume."
        )
    file = open_save(source) if source else None
    if file:
        earlier = file.save
        if not _has_rules_of(book, earlier):
            say(
                f"This game goes on under the rules saved in it, which are not those of {book} now.", err=True
            )
    else:
        earlier = _new_save(book, whence, has_humans=any(side != _NOBODY for side in humans))
    humans = () if _NOBODY in humans else humans or earlier.humans
    code, other_code = code_of(earlier), load(other) if other else None
    bot = lineup_named(bots, code.program, earlier.bot)
    if other_code:
        bot = bot.carried(other_code.program, code.program)
    note_bots([bot], [code.program])
    save = evolve(earlier, seed=earlier.seed if seed is None else seed, bot=bot, humans=humans)
    readers = sides_named(code, humans) or [None]
    with closing(Autosave(save)) as autosave, _showing_where_to_look(autosave, book, source, invariants):
        sites = paired_sites(Matching(code, other_code))[0] if other_code else None
        records = bool(humans) or not (as_json or summary)
        session = Session(
            code, save, readers, records=records, detail=detail, checks_invariants=invariants, sites=sites
        )
        _restore(session)
        _find_a_file(autosave, file, target, overwrite)
        if records or summary:
            say(_title(code, summary), err=as_json)
        if humans:
            session.on_record = autosave
            seats = Seats(session, autosave, err=as_json)
            session.game.real_dice = seats.roll if dice else None
            _play_with_people(seats)
        else:
            session.on_record = _strictly(autosave) if autosave.has_file else None
            _play_with_bots(session, asks_dice=bool(dice), err=as_json)
    game = session.game
    if as_json:
        say_json(results.game_json(game))
    elif game.ending:
        say(*["", *session.summary()] if summary else (), "", *results.game_text(game, detail, summary))


def _new_save(book: str | None, whence: Whence, has_humans: bool) -> Save:
    if earlier := whence.save():
        version = find_version(book) if book and not _has_rules_of(book, earlier) else None
        return going_on(earlier, whence.at, whence.edits, version)
    if book is None:
        raise click.UsageError("Give a BOOK to play, or --resume FILE.")
    seed = secrets.randbelow(10**9) if has_humans else 1
    return Save(find_version(book), seed, "tactics", start=whence.start().for_a_game())


def _refuse_two_forms(summary: bool, detail: bool, as_json: bool) -> None:
    if summary and (detail or as_json):
        raise click.UsageError(f"Give --summary or {'--detail' if detail else '--json'}, not both.")


def _find_a_file(autosave: Autosave, source: SaveFile | None, target: Path | None, overwrite: bool) -> None:
    humans = autosave.save.humans
    replaced = [side for side in source.save.humans if side not in humans] if source else []
    if target and not (source and target.exists() and target.samefile(source.path)):
        autosave.start(target, overwrite)
    elif source and (target or not replaced):
        autosave.carry_on(source.path, source.data, source.text_for(autosave.save))
    else:
        if source:
            say(f"A bot takes over from {', '.join(replaced)}, so {source.path} is left as it is.", err=True)
        if humans:
            autosave.start_in(Path())


def _strictly(autosave: Autosave) -> Callable[[SavedEvent], None]:
    """A game between bots is quickly played again, so it stops if its file cannot be written."""

    def record(event: SavedEvent) -> None:
        autosave(event)
        if autosave.problem:
            hint = "It holds the game up to here. Put that right, then play on with --resume."
            raise error("file", autosave.problem, None, hint)

    if autosave.problem:
        raise error("file", autosave.problem)
    return record


@contextmanager
def _showing_where_to_look(
    autosave: Autosave, book: str | None, source: Path | None, invariants: bool
) -> Iterator[None]:
    """Gives an error that was withheld the command that shows it."""
    try:
        yield
    except SecretError as failure:
        if failure.diagnostics[0].span:
            raise
        if path := autosave.path if autosave.has_file else source:
            words = ["--resume", str(path), "--human", _NOBODY]
        else:
            words = [str(book), "--seed", str(autosave.save.seed)]
        words += ["--invariants"] if invariants else []
        hint = f"To see it, and the secrets too: {command('play', *words)}"
        raise SecretError(failure.in_full, hint) from None


def _title(code: Code, is_brief: bool) -> str:
    book = code.program.book
    layers = book.other_titles + [f"{layer.sort} {spaced(layer.name)}" for layer in book.layers if layer.on]
    layers = [plural(len(layers), "amendment")] if is_brief and layers[1:] else layers
    return (
        book.title
        + (f", edition {book.edition}" if book.edition else "")
        + (f", with {', '.join(layers)}" if layers else "")
    )


def _has_rules_of(book: str | None, save: Save) -> bool:
    def contents(version: Version) -> object:
        return (
            sorted(shareable(version).files.values()),
            sorted(version.variants),
            sorted(version.without),
            version.until,
        )

    try:
        return book is None or contents(find_version(book)) == contents(save.version)
    except RulesError:
        return False


def _restore(session: Session) -> None:
    try:
        session.restore()
    except RulesError as failure:
        if session.last_choice and failure.code != "save":
            advice = "To choose again, delete this line of the save and all after it."
            say(f"{session.last_choice}: This game stopped at an error. {advice}", err=True)
        raise


def _play_with_bots(session: Session, asks_dice: bool, err: bool) -> None:
    holdback, log = Holdback(), session.new_log(None)

    def catch_up(has_more: bool = False) -> None:
        lines = log.lines(session.unread(None), has_more)
        say(*lines if asks_dice else holdback.passed(lines))

    def roll(request: Roll) -> tuple[int, ...] | None:
        catch_up()
        return read_dice(request, err)

    session.game.real_dice = roll if asks_dice else None
    try:
        while not session.game.ending:
            session.play_on(_EVENTS_IN_A_BATCH)
            catch_up(has_more=True)
    except Quit:
        return
    except (RulesError, KeyboardInterrupt) as failure:
        catch_up()
        say(*holdback.after(failure) if isinstance(failure, RulesError) else holdback.last_lines())
        raise
    catch_up()
    for lines in holdback.rest():
        say(lines)


def _play_with_people(seats: Seats) -> None:
    autosave = seats.autosave
    try:
        seats.play()
    finally:
        autosave.finish()
        if autosave.problem:
            say(f"{autosave.problem} The game is not saved.", err=True)
        elif seats.session.game.ending:
            seats.report_saving()
        elif not isinstance(sys.exception(), RulesError):
            seats.say(f"Saved. To play on: {command('play', '--resume', str(autosave.path))}")
        else:
            say(f"The game up to here is in {autosave.path}.", err=True)
    if autosave.problem and not seats.session.game.ending:
        hint = "Play in a folder that can be written, on a disk that has room."
        raise error("file", "No file could be written, here or in your home folder.", None, hint)


@click.command()
@click.argument("file", type=FILE)
@click.option("--against", metavar="BOOK", help="Replay under these rules, and show where it first differs.")
@_detail_option
@_summary_option
@json_option
def replay(file: Path, against: str | None, detail: bool, summary: bool, as_json: bool) -> None:
    """Replay a saved game."""
    _refuse_two_forms(summary, detail, as_json)
    save = open_save(file).save
    code, divergence = code_of(save), None
    if against:
        lenient = evolve(save.start, is_lenient=True)
        other = code_of(evolve(save, version=find_version(against), start=lenient))
        events, divergence = replay_against(code, other, save, in_print=not (detail or as_json))
        if not divergence:
            spans = (span for _, span in save.events)
            code, save = other, evolve(save, events=tuple(zip(events, spans, strict=True)), start=lenient)
    session = Session(
        code, evolve(save, humans=()), [None], records=not (as_json or against or summary), detail=detail
    )
    session.restore()
    game = session.game
    if as_json:
        say_json({**results.game_json(game), "divergence": divergence and witness.story_json(divergence)})
    elif divergence:
        say(
            *witness.story_text(
                divergence, "The game goes differently", ("as saved", "under the other rules")
            )
        )
    elif against:
        same = f"The game goes the same way under {against}."
        say(same, *["", *session.summary(), ""] if summary else (), *results.game_text(game, detail, summary))
    else:
        lines = ["", *session.summary()] if summary else session.new_log(None).lines(session.unread(None))
        say(_title(code, summary), *lines, "", *results.game_text(game, detail, summary))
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
@engine_option
@json_option
def coverage(book: str, games: int, seed: int, bots: tuple[str, ...], engine: Engine, as_json: bool) -> None:
    """Show which rules the examples and games ran, across all the book's variants."""
    code = load(book)
    note_bots([bot := lineup_named(bots, code.program, lineup_of("tactics"))], [code.program])
    found = measure(code, bot, range(seed, seed + games), engine, lambda seeds: progress(seeds, games))
    if as_json:
        say_json(results.coverage_json(found))
    else:
        say(*results.coverage_text(found, has_games=games > 0))
    sys.exit(int(bool(found.failures)))


COMMANDS = (play, replay, coverage)
