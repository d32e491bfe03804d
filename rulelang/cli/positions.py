"""The commands that write a position, and that ask what may be done in one."""

from __future__ import annotations

from pathlib import Path

import click

from rulelang.analysis.points import point_in
from rulelang.cli.output import FILE, json_option, say, say_file, say_json
from rulelang.cli.savefile import open_save, write_new
from rulelang.cli.starting import at_option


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


COMMANDS = (position,)
