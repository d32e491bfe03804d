"""A change in words, and what the wording of every sort of change needs."""

from __future__ import annotations

from fractions import Fraction
from typing import Literal

from attrs import Factory, frozen

from rulelang.analysis.diff.parts import Outline
from rulelang.report.passages import Passage
from rulelang.spelling import capital
from rulelang.values import Value


@frozen
class Told:
    # "words" are for players. A "mechanism" has only its subject. An "aside" is the editor's own business.
    sort: Literal["words", "mechanism", "aside"]
    # Such as "Fire table, die 4, 1-2 men". Empty for a rule's own text.
    subject: str
    # Such as "should read -1, not NE".
    text: str = ""
    passages: list[Passage] = Factory(list)
    # Of a chart that is new, or must be printed again.
    grid: list[list[str]] = Factory(list)

    @property
    def sentence(self) -> str:
        text = f"{self.subject}: {self.text}" if self.subject and self.text else self.subject or self.text
        return capital(text) + ("" if text.endswith((".", '."', "?")) else ".")


def should_read(old: str, new: str) -> str:
    if "," in old + new and '"' not in old + new:
        old, new = f'"{old}"', f'"{new}"'
    return f"should read {new}, not {old}"


def value_words(outline: Outline, value: Value) -> str:
    """A list of numbers is as on a counter, so that its commas cannot be taken for those of the sentence."""
    if type(value) is tuple and value and all(isinstance(item, int | Fraction) for item in value):
        return "/".join(map(outline.program.words.value, value))
    if isinstance(value, str):
        return f'"{value}"' if value else "nothing"
    return outline.program.words.value(value)
