"""A version that loads, with what the desk draws from it once."""

from __future__ import annotations

from functools import cached_property

from rulelang.amend import Version
from rulelang.desk.board import Ground, ground_of
from rulelang.desk.reading import Reader
from rulelang.interpreter import Code


class Edition:
    def __init__(self, version: Version, code: Code) -> None:
        self.version, self.code = version, code
        self.program, self.book = code.program, code.program.book

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.code)

    @cached_property
    def ground(self) -> Ground | None:
        return ground_of(self.code)
