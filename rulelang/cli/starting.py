"""The options that start a command from a position."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click
from attrs import evolve

from rulelang.cli.output import FILE
from rulelang.play.saves import Save, is_a_save
from rulelang.play.starts import Start
from rulelang.textfiles import decode, read_bytes, text_of

at_option = click.option(
    "--at", type=click.IntRange(0), metavar="N", help="Of a saved game: just before its Nth decision."
)


class Whence(NamedTuple):
    """What --from, --at and --put say."""

    path: Path | None
    at: int | None
    edits: str

    def __bool__(self) -> bool:
        return bool(self.path or self.edits)

    def words(self) -> list[str]:
        """For a command that is to start from the same position."""
        options = [("--from", self.path), ("--at", self.at), *(("--put", x) for x in self.edits.splitlines())]
        return [word for flag, value in options if value is not None for word in (flag, str(value))]

    def save(self) -> Save | None:
        """If the file is a saved game. Raises RulesError."""
        from rulelang.cli.savefile import open_save

        if self.path and is_a_save(decode(read_bytes(str(self.path))[:200])):
            return open_save(self.path).save
        if self.at is not None:
            raise click.UsageError("--at is for a saved game. Give one with --from.")
        return None

    def start(self, side: str | None = None) -> Start:
        """Of a saved game, only what the side can see. Raises RulesError."""
        if save := self.save():
            from rulelang.analysis.points import start_at

            return evolve(start_at(save, self.at, side), edits=self.edits)
        if not (name := str(self.path or "")):
            return Start(edits=self.edits)
        return Start(text_of(read_bytes(name), name), name, self.edits)


def position_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command one parameter for them all, `whence`."""

    @functools.wraps(command)
    def with_whence(
        *args: Any, path: Path | None, at: int | None, puts: tuple[str, ...], **more: Any
    ) -> None:
        command(*args, whence=Whence(path, at, "\n".join(puts)), **more)

    source = click.option("--from", "path", type=FILE, help="Start from this position or saved game.")
    put = click.option(
        "--put", "puts", multiple=True, metavar="PIECE=PLACE", help="Move a piece first. May be repeated."
    )
    return source(at_option(put(with_whence)))
