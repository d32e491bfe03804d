"""Saved games on disk."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from rulelang.cli.output import say
from rulelang.editing.files import refuse_to_replace, write_whole
from rulelang.play.saves import Save, line_of, read_save, whole_lines
from rulelang.textfiles import decode


class SaveFile(NamedTuple):
    path: Path
    data: bytes
    # Without a last line that was cut short.
    text: str
    save: Save

    def text_for(self, save: Save) -> str:
        """With a new first line, if the game now has other humans, another bot or another seed."""
        if evolve(self.save, humans=save.humans, bot=save.bot, seed=save.seed) == self.save:
            return self.text
        return line_of(save.heading()) + self.text.lstrip().partition("\n")[2]


def open_save(path: Path) -> SaveFile:
    text = decode(data := path.read_bytes())
    save = read_save(str(path), text)
    if text[len(whole := whole_lines(text)) :].strip():
        number = whole.count("\n") + 1
        say(f"{path}:{number}: This line is cut short, so the game is read up to the one before.", err=True)
    return SaveFile(path, data, whole, save)


def write_new(path: Path, text: str, overwrite: bool) -> None:
    if not overwrite:
        refuse_to_replace(path)
    write_whole(path, text.encode())
