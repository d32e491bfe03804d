"""What a player's words name: the words of a typed line, and the values that they stand for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from rulelang.diagnostics import listing
from rulelang.interpreter import DONE, PASS
from rulelang.interpreter.trace.audience import Audience
from rulelang.interpreter.trace.naming import in_print
from rulelang.program import types as t
from rulelang.program.declarations import Action
from rulelang.spelling import folded
from rulelang.values import Member, Thing, Value, things_in

# An apostrophe opens a quotation only at the start of a word, and closes one only at the end.
_WORD = re.compile(
    r"""(?: ["“](?P<double>[^"“”]*)["”]
          | ['\u2018](?P<single>.+?)['\u2019](?![^\s,()\[\]])
          | (?P<bare>[^\s,()\[\]"“”]+) )
        (?P<gap>[\s,()\[\]]*)""",
    re.VERBOSE,
)
# In one name. It keeps the work for a very long line in bounds.
_MOST_WORDS = 16


class Word(NamedTuple):
    text: str
    # Then it is a whole name, and not one word of a longer one.
    is_quoted: bool = False
    # Whether a comma follows it.
    has_comma: bool = False


class Match(NamedTuple):
    # More than one if the name is ambiguous, and none if the words name nothing.
    values: list[Value]
    # The words that the name takes up.
    words: Sequence[Word]


def words_of(line: str) -> list[Word]:
    """Brackets are like spaces, so `move(alpha, keep)` has the words of `move alpha, keep`."""
    words = (
        Word(
            found["bare"] or found["double"] or found["single"] or "", not found["bare"], "," in found["gap"]
        )
        for found in _WORD.finditer(line)
    )
    return [word for word in words if word.text.strip()]


def line_from(arguments: Iterable[str]) -> str:
    """Of a command line's words. One that has spaces and no commas is a single name."""
    return " ".join(f'"{x}"' if " " in x and not re.search('[,"]', x) else x for x in arguments)


def text_of(words: Iterable[Word]) -> str:
    return " ".join(word.text + ("," if word.has_comma else "") for word in words).removesuffix(",")


class Names:
    """As one side knows them, or with no side, as the book has them. It serves for one position.

    A thing that is anonymous to the side answers only to its handle, so no guess at its name is right.
    Descriptions are the book's code, and may raise RulesError.
    """

    def __init__(self, audience: Audience, side: Member | None, other: Names | None = None) -> None:
        """A thing that an `other` version has too is called what it is there."""
        self.audience, self.side, self.other = audience, side, other
        self.words = audience.position.code.program.words
        # By type too, since True is equal to 1.
        self._known: dict[tuple[type, Value], set[str]] = {}

    def id(self, value: Value) -> str:
        """What names the value in the book, or its handle."""
        return value.name if isinstance(value, Action) else self.audience.show(value, self.side)

    def typed(self, value: Value) -> str:
        """What names the value on a line, whatever its id has in it. A group has commas."""
        return ", ".join(map(self.typed, value)) if type(value) is tuple else f'"{self.id(value)}"'

    def printed(self, value: Value) -> str:
        if isinstance(value, Action):
            return self.words.name(value.name)
        other = self.other
        if other and isinstance(value, Thing) and (same := other._by_id.get((value.kind, self.id(value)))):
            return other.printed(same)
        return value.name if value is PASS or value is DONE else in_print(self.audience, value, self.side)

    def matching(self, word: str, values: Iterable[Value]) -> list[Value]:
        """Those that have this id or, failing that, this name in print. They keep their order."""
        values, key = list(values), folded(word)
        return (
            [x for x in values if self.id(x) == word]
            or [x for x in values if key and folded(self.id(x)) == key]
            or [x for x in values if key and key in self._in_print(x)]
        )

    def leading(self, words: Sequence[Word], values: Iterable[Value], rivals: Iterable[Value] = ()) -> Match:
        """What the longest run of words from the start names. With no match, it has the first word.

        A thing also answers to the first words of its printed name. If the words name one of the `rivals`
        better, that is the match: "Road 1" must not be taken for Road 1 North because Road 1 is closed.
        """
        values, rivals = list(values), list(rivals)
        unquoted = next((count for count, word in enumerate(words) if word.is_quoted), len(words))
        for length in range(max(1, min(unquoted, _MOST_WORDS)), 0, -1):
            text = text_of(words[:length])
            if found := (
                self.matching(text, values)
                or self.matching(text, rivals)
                or self._starting(text, values)
                or self._starting(text, rivals)
            ):
                return Match(found, words[:length])
        return Match([], words[:1])

    def group(
        self, words: Sequence[Word], values: Sequence[Value], rivals: Sequence[Value], needs_commas: bool
    ) -> list[Match]:
        """The members that the words begin with. Unless it `needs_commas`, a space joins two as well."""
        members = [self.leading(words, values, rivals)]
        while words := words[len(members[-1].words) :]:
            match = self.leading(words, values, rivals)
            is_joined = members[-1].words[-1].has_comma or match.values == [DONE]
            if members[-1].values == [DONE] or not (is_joined or (match.values and not needs_commas)):
                break
            members.append(match)
        return members

    def every(self, type: t.Type | None) -> list[Value]:
        """The things or members that a value of this type, or an item of it, could be."""
        type = type and t.required(type.item if isinstance(type, t.ListOf) else type)
        if isinstance(type, t.Kind):
            return list(self.audience.position.living(type))
        return list(type.members.values()) if isinstance(type, t.Enum) else []

    def labels(self, values: Sequence[Value]) -> list[str]:
        """Their printed names. One that could not be typed as it stands has its id or handle after it."""
        printed = [self.printed(value) for value in values]
        uses = Counter(map(folded, printed))
        return [
            f"{name} [{self.id(value)}]" if uses[folded(name)] > 1 or self._is_anonymous(value) else name
            for value, name in zip(values, printed, strict=True)
        ]

    def doubt(self, match: Match) -> str:
        """What to tell a player whose words name several values."""
        candidates = sorted(self.labels(match.values))
        return f"`{text_of(match.words)}` could be {listing(candidates, 'or')}"

    @cached_property
    def _by_id(self) -> dict[tuple[str, str], Thing]:
        position = self.audience.position
        things = (x for kind in position.code.program.kinds.values() for x in position.living(kind))
        return {(x.kind, self.id(x)): x for x in things}

    def _starting(self, text: str, values: Iterable[Value]) -> list[Value]:
        """A number alone is not enough, since it may be meant as a number."""
        if (start := folded(text)).isdigit():
            return []
        things = (x for x in values if isinstance(x, Thing))
        return [x for x in things if any(name.startswith(f"{start} ") for name in self._in_print(x))]

    def _is_anonymous(self, value: Value) -> bool:
        return any(self.audience.is_anonymous(thing, self.side) for thing in things_in(value))

    def _in_print(self, value: Value) -> set[str]:
        if (key := (type(value), value)) not in self._known:
            self._known[key] = set(map(folded, self._spellings(value)))
        return self._known[key]

    def _spellings(self, value: Value) -> list[str]:
        if self._is_anonymous(value):
            return []
        if isinstance(value, bool):
            return ["yes", "y"] if value else ["no", "n"]
        printed = self.printed(value)
        if not isinstance(value, Thing):
            return [printed]
        # A description often ends in brackets, as a named hex does: "Irbil (5013)".
        names = [printed, printed.partition(" (")[0], self.words.thing(value)]
        return [*names, *(name.removeprefix("the ") for name in names)]
