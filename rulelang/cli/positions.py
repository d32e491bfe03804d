"""The commands that write a position, and that ask what may be done in one."""

from __future__ import annotations

import sys
from difflib import get_close_matches
from pathlib import Path

import click
from attrs import evolve

from rulelang import limits
from rulelang.analysis.asking import Inquiry, ask
from rulelang.analysis.points import point_in
from rulelang.books import find_version
from rulelang.cli.output import FILE, json_option, say, say_file, say_json
from rulelang.cli.questions import answer_option, states_option
from rulelang.cli.savefile import open_save, write_new
from rulelang.cli.starting import Whence, at_option, position_options
from rulelang.play.names import line_from
from rulelang.report.replies import compared, in_words
from rulelang.report.verdicts import side_by_side, verdict_json, verdict_text


@click.command("ask", context_settings={"ignore_unknown_options": True})
@click.argument("book")
@click.argument("words", nargs=-1, metavar="[ACTION [PICK]...]")
@answer_option
@click.option("--side", help="Use only what this side can see.")
@click.option("--against", metavar="BOOK", help="Ask this version too, and show the two side by side.")
@states_option(default=limits.ASK_STATES)
@json_option
@position_options
def ask_command(
    book: str,
    words: tuple[str, ...],
    answers: tuple[str, ...],
    side: str | None,
    against: str | None,
    states: int,
    as_json: bool,
    whence: Whence,
) -> None:
    """Say whether an action is legal, and give the odds of what comes of it.

    With no ACTION, list what may be done. With only some PICKs, list what may come next. Pieces and
    places go by id or by printed name, and a group is written a,b.
    """
    if unknown := next((word for word in words if word.startswith("--")), None):
        known = [name for param in ask_command.params for name in param.opts]
        raise click.NoSuchOption(unknown, possibilities=get_close_matches(unknown, known))
    inquiry = Inquiry(line_from(words), whence.start(side), side, answers, states)
    reply = ask(find_version(book), inquiry)
    lenient = evolve(inquiry, start=evolve(inquiry.start, is_lenient=True))
    verdicts = compared(reply, ask(find_version(against), lenient)) if against else [in_words(reply)]
    verdict = verdicts[0]
    if as_json:
        say_json({**verdict_json(verdict), "against": verdict_json(verdicts[1]) if against else None})
    else:
        say(*side_by_side(verdicts, [book, against]) if against else verdict_text(verdict))
    sys.exit(int(bool(words) and any(each.legal is False for each in verdicts)))


@click.command()
@click.argument("file", metavar="SAVE", type=FILE)
@at_option
@click.option("--side", help="Write only what this side can see.")
@click.option("-o", "--output", "target", type=FILE, help="Write it to this file.")
@click.option("--overwrite", is_flag=True, help="Let it replace a file.")
@json_option
def position(
    file: Path, at: int | None, side: str | None, target: Path | None, overwrite: bool, as_json: bool
) -> None:
    """Write the position of a saved game, as a text that --from reads."""
    point = point_in(open_save(file).save, at)
    text = point.text(side)
    if target:
        write_new(target, text, overwrite)
    if as_json:
        say_json({"position": text})
    elif target:
        say(f"Wrote {target}.")
    else:
        say_file(text)
    if point.is_mid_action and not side:
        note = "A game from this position goes on from the next choice of action, or the start of the phase."
        say(f"The game is in the middle of something here. {note}", err=True)


COMMANDS = (ask_command, position)
