"""What a person types at a game: a line, or the faces of real dice."""

from __future__ import annotations

import re
import sys
import unicodedata

import click

from rulelang.cli.output import say
from rulelang.diagnostics import plural
from rulelang.interpreter import Roll
from rulelang.report.text import harmless

QUIT = ("quit", "q", "exit")


class Quit(Exception):
    """The player has stopped in place of giving a roll."""


def read_line(prompt: str, err: bool) -> str | None:
    """None after Ctrl-C, or at the end of the input."""
    try:
        click.echo(harmless(f"{prompt} "), nl=False, err=err)
        line = sys.stdin.readline()
    except KeyboardInterrupt:
        line = ""
    if not line or not sys.stdin.isatty():
        say(line.rstrip("\n"), err=err)
    return unicodedata.normalize("NFC", line.strip()) if line else None


def read_dice(roll: Roll, err: bool) -> tuple[int, ...] | None:
    """None if the program is to roll. Raises Quit."""
    rule = f" (rule {roll.question.origin.number})" if roll.question.origin.rule else ""
    while (line := read_line(f"Roll {roll.count}d{roll.sides}{rule}>", err)) != "":
        if line is None or line.casefold() in QUIT:
            raise Quit
        if faces := _faces(line, roll):
            return faces
        wanted = plural(roll.count, "number") + f" from 1 to {roll.sides}"
        each = ", one for each die" if roll.count > 1 else ""
        say(f"Type {wanted}{each}. Or press Enter to have it rolled for you, or type `quit`.", err=err)
    return None


def _faces(line: str, roll: Roll) -> tuple[int, ...] | None:
    """A die of ten or a hundred sides shows its highest face as 0."""
    words = re.split(r"[\s,+]+", line.strip(", "))
    if len(words) != roll.count or not all(re.fullmatch("[0-9]{1,4}", word) for word in words):
        return None
    faces = tuple(int(word) or (roll.sides if roll.sides in (10, 100) else 0) for word in words)
    return faces if all(1 <= face <= roll.sides for face in faces) else None
