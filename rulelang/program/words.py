"""What a book calls things in print, and how its log tells of them.

A `words` grid gives these by *path*: a name, or a name and a part, such as `Unit.steps` or
`fire_table.men`. Whatever has no row is called by its name in the book, with spaces for underscores.
No rule can read any of this, so words never change a game.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

from attrs import Factory, define, evolve
from msgspec import Struct
from msgspec.structs import replace

from rulelang.citations import UNSTAMPED, Origin
from rulelang.diagnostics import listing
from rulelang.program.charts import Axis, Cell, Chart, Key
from rulelang.spelling import (
    capital,
    cased,
    key_words,
    number_words,
    plural_of,
    snake_case,
    spaced,
    spellings_in,
)
from rulelang.values import Compound, Member, Shape, Thing, Value, each_shown

# In the column `log` or `outcome`, it leaves something out.
SILENT = "-"
# What a side reads in place of a value that it may not see.
HIDDEN = "(hidden)"
# The heading in a summary that says which turn it is.
TURN = "Turn"
BLANK = re.compile(r"\{\s*(\w+)\s*\}")
_IDENTIFIER = re.compile(r"\b[^\W\d]\w*_\w+")


class Entry(Struct, frozen=True):
    """One row of a `words` grid. A cell that is empty leaves the usual words."""

    name: str = ""
    plural: str = ""
    log: str = ""
    outcome: str = ""
    summary: str = ""
    origin: Origin = UNSTAMPED


COLUMNS = ("name", "plural", "log", "outcome", "summary")
_USUAL = Entry()


def filled(template: str, blanks: Mapping[str, str]) -> str:
    return BLANK.sub(lambda blank: blanks.get(blank[1], HIDDEN), template)


@define(eq=False, repr=False)
class Words:
    # By path. That of a change may end in ` = VALUE`, ` rises` or ` falls`.
    entries: dict[str, Entry] = Factory(dict)
    # Of each side, member of an enum, case of a result, and record.
    paths: dict[Member | Shape, str] = Factory(dict)
    # The ids of things, and the names of sides and members, that have an underscore, with their paths.
    identifiers: dict[str, str] = Factory(dict)
    # The book's sentences, which show what takes a capital.
    sentences: list[str] = Factory(list)
    _spellings: dict[str, str] | None = None

    def __getitem__(self, path: str) -> Entry:
        return self.entries.get(path, _USUAL)

    def for_outcomes(self) -> Words:
        """With each row's `outcome` for its `log`. A change that the log leaves to a `say` is not silent."""
        logs = {path: x.outcome or ("" if x.log == SILENT else x.log) for path, x in self.entries.items()}
        return evolve(self, entries={path: replace(x, log=logs[path]) for path, x in self.entries.items()})

    def plain(self, name: str) -> str:
        """A name in the book, for the middle of a sentence."""
        if self._spellings is None:
            self._spellings = spellings_in(self.sentences)
        return cased(spaced(name), self._spellings)

    def name(self, path: str) -> str:
        """For the middle of a sentence."""
        last = path.rpartition(".")[2]
        if re.fullmatch("([A-Z][a-z]+)+", path):  # A type, such as AirUnit.
            last = snake_case(path)
        return self[path].name or self.plain(last)

    def title(self, path: str) -> str:
        """For a heading, or the start of a sentence."""
        return capital(self.name(path))

    def plural(self, path: str) -> str:
        return self[path].plural or plural_of(self.name(path))

    def proper(self, name: str) -> str:
        """Of a side, or of a thing by its id."""
        return self[name].name or capital(self.plain(name))

    def thing(self, thing: Thing) -> str:
        """Leaving aside its kind's `shown`. One that was made in play has only a number."""
        _, is_made, number = thing.name.partition("#")
        return f"{self.name(thing.kind)} {number}" if is_made else self.proper(thing.name)

    def clause(self, name: str, words: str | None) -> str:
        return words or self.plain(name)

    def value(self, value: Value, thing: Callable[[Thing], str] | None = None) -> str:
        """`thing` says what to call each thing inside it."""
        match value:
            case None | ():
                return "none"
            case bool():
                return "yes" if value else "no"
            case int() | Fraction():
                return number_words(value)
            case str():
                return _IDENTIFIER.sub(lambda found: self._identifier(found[0]), value)
            case Thing():
                return (thing or self.thing)(value)
            case Member():
                return self._at(self.paths[value]) if value in self.paths else key_words(value.name)
            case Compound():
                return self._compound(value, thing)
            case tuple():
                return listing(each_shown(value, lambda item: self.value(item, thing)), most=len(value))
        return str(value)

    def _at(self, path: str) -> str:
        return self.name(path) if "." in path else self.proper(path)

    def _identifier(self, name: str) -> str:
        """A text that the book has built may have an id in it."""
        return self._at(self.identifiers[name]) if name in self.identifiers else name

    def _compound(self, value: Compound, thing: Callable[[Thing], str] | None) -> str:
        shape, parts = value.shape, each_shown(value.parts, lambda part: self.value(part, thing))
        path = self.paths[shape]
        entry, is_record = self[path], "." not in path
        if entry.name and (BLANK.search(entry.name) or not is_record):
            count = next((part for part in value.parts if type(part) is int), 1)
            template = entry.plural if count != 1 and entry.plural else entry.name
            return filled(template, dict(zip(shape.fields, parts, strict=True)))
        if is_record:
            told = zip(shape.fields, parts, value.parts, strict=True)
            return ", ".join(f"{self.name(f'{path}.{x}')} {text}" for x, text, part in told if part != ())
        if shape.form is not None:
            return "".join(piece if isinstance(piece, str) else parts[piece] for piece in shape.form)
        return self.plain(shape.name) + (f" ({', '.join(parts)})" if parts else "")

    def result(self, value: Value, thing: Callable[[Thing], str] | None = None) -> str:
        """What a chart gives: its cell as printed, and then what that means, as in "NE (no effect)"."""
        told = self.value(value, thing)
        if isinstance(value, Member) and value.name != value.name.lower() and value.name != told:
            return f"{value.name} ({told})"  # A name with a capital, such as Dr, is the chart's own code.
        if not isinstance(value, Compound) or value.shape.form is None:
            return told
        printed = repr(value)
        meaning = told if self[self.paths[value.shape]].name or value.parts else self.plain(value.shape.name)
        if printed == value.shape.name.lower() or "_" in printed:  # It is only the case's name again.
            return meaning
        return printed if meaning.casefold() == printed.casefold() else f"{printed} ({meaning})"

    def sentence(self, values: Sequence[Value], texts: Sequence[str]) -> str:
        """Joins the pieces of a text. After a number that is not 1, a member takes its plural."""
        pieces = list(texts)
        for index, value in enumerate(values[2:], 2):
            count, gap = values[index - 2 : index]
            if isinstance(value, Member) and gap == " " and type(count) is int and texts[index - 2] != "1":
                has_plural = value in self.paths and texts[index] != HIDDEN and self[self.paths[value]].plural
                pieces[index] = has_plural or pieces[index]
        return "".join(pieces)

    def key(self, key: Key) -> str:
        return listing(map(self.value, key.names), "or") if key.names else key_words(key.text)

    def on_axis(self, chart: Chart, axis: Axis, key: str) -> str:
        """Such as "die 4". An axis with a plural counts something, as in "1-2 men"."""
        path = f"{chart.name}.{axis.name}"
        if self[path].plural:
            return f"{key} {self.name(path) if key == '1' else self.plural(path)}"
        return f"{self.name(path)} {key}"

    def cell(self, chart: Chart, cell: Cell) -> str:
        """Such as "Fire table, die 4, 1-2 men"."""
        keys = (self.on_axis(chart, axis, self.key(key)) for axis, key in chart.keys_of(cell))
        return ", ".join([self.title(chart.name), *keys])
