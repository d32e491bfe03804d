"""A change between two versions, as an errata sheet would put it.

Data is worded here: a cell, a number, a counter, a hex, a modifier's amount. Conditions and procedures
are not, since only their author can say what they mean. Such a change is only named.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from rulelang.analysis.diff import Change
from rulelang.analysis.diff.changes import MARKS, UNPLACED, WORDS
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.parts import Outline, Part
from rulelang.diagnostics import RulesError, listing
from rulelang.hexes import is_on_a_grid
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.trace.audience import Audience
from rulelang.interpreter.trace.naming import in_print
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.program.declarations import Function, Store
from rulelang.report import clause_changes
from rulelang.report.chart_changes import ChartChanges
from rulelang.report.passages import Passage, passages
from rulelang.report.told import Told, should_read, value_words
from rulelang.spelling import capital, spaced
from rulelang.values import Thing, Value, show

Worded = tuple[Change, Told]


class ChangeWords:
    def __init__(self, matching: Matching) -> None:
        self.old, self.new = self.outlines = matching.old, matching.new
        self.matching, self.words = matching, self.new.program.words
        self._charts = ChartChanges(matching)

    def tell_all(self, changes: Iterable[Change]) -> list[Worded]:
        """A chart with new headings is told of once, however many of its cells that changes."""
        found: dict[object, Worded] = {}
        for change in changes:
            told = self.tell(change)
            is_a_chart = change.parts and change.parts[-1].sort == "table"
            found.setdefault(told.sentence if is_a_chart else change, (change, told))
        return list(found.values())

    def tell(self, change: Change) -> Told:
        if not change.parts:
            return self._of_no_part(change)
        part = change.parts[-1]
        if change.path.endswith(MARKS):
            if str(change.old).startswith("standin: ") and not change.new:
                owner = f"{self._name(part.parent)} " if part.name == "roster" and part.parent else ""
                return Told("aside", capital(owner + self._name(part)), "no longer a stand-in")
            return Told("aside", f"Rulings and stand-ins of {self._name(part)}", "", _passages(change))
        if not part.can_affect_play:
            name = part.name.removeprefix("example ") if part.sort == "example" else spaced(part.name)
            return Told("aside", f"{part.sort} {name}", change.kind)
        if change.kind == "renamed" and (told := self._of_a_name(*change.parts)):
            return told
        if change.kind == "renamed":
            return Told("aside", spaced(str(change.old)), f"the book now calls it {spaced(str(change.new))}")
        if change.kind == "moved" and not change.path.endswith(".roster") and not change.values:
            name = self.words.name(change.path.rpartition(".")[2]) if change.code else self._name(part)
            text = f"now {self._place(change.new)}, not {self._place(change.old)}"
            return Told("words" if change.affects_play and part.sort != "thing" else "aside", name, text)
        told = None if change.path.endswith(UNPLACED) else self._of_data(change, part)
        if told or change.affects_play:
            return told or Told("mechanism", self._name(part))
        return Told("aside", self._name(part), "changed, with no effect on play")

    def odds(self, change: Change) -> str:
        """How a changed cell shifts the odds of its column. Empty if that is not known."""
        chart = change.parts[-1].entity if change.parts else None
        return self._charts.odds(change, chart) if isinstance(chart, Chart) else ""

    def _outline(self, part: Part) -> Outline:
        return self.new if part.top in self.new.parts else self.old

    def _name(self, part: Part) -> str:
        words = self._outline(part).program.words
        if part.sort in ("thing", "side"):
            return words.proper(part.name)
        return words.name(part.top.name if part.is_clause or not part.parent else part.path)

    def _of_a_name(self, before: Part, after: Part) -> Told | None:
        """If it is one that is printed, on a counter, a map or a chart."""
        old, new = self._name(before), self._name(after)
        is_printed = after.sort in ("thing", "side", "table")
        return Told("words", old, f"now called {new}") if is_printed and old != new else None

    def _place(self, text: str | None) -> str:
        """Such as "before fire_phase", or "rule 5"."""
        word, _, name = str(text).partition(" ")
        return f"{word} {self.words.name(name)}" if name.isidentifier() else spaced(str(text))

    def _of_no_part(self, change: Change) -> Told:
        old, new, rule = change.old or "", change.new or "", change.home
        if change.path.endswith(WORDS):
            before, after = (x.named(change.path.removesuffix(WORDS)) for x in self.outlines)
            if before and after and (told := self._of_a_name(before, after)):
                return told
            subject = f"The words for {spaced(change.path.removesuffix(WORDS).replace('.', ', '))}"
            return Told("aside", subject, "", _passages(change))
        if change.kind == "renamed":
            return Told("words", "", f"renumber rule {spaced(old)} as {spaced(new)}")
        if change.path == "text" and change.kind == "removed":
            return Told("words", "", "delete this rule")
        if change.path == "text" and change.kind == "added":
            text = new.removeprefix(f"{rule.title}." if rule else "").strip()
            return Told("words", "New rule", f'"{text}"' if text else "")
        if change.path == "text":
            return Told("words", "", "", _passages(change))
        if change.path in ("title", "edition"):
            return Told("words", change.path, should_read(f'"{old}"', f'"{new}"'))
        if change.path.endswith(UNPLACED):
            return Told("mechanism", spaced(change.path.removesuffix(UNPLACED)))
        return Told("words", spaced(change.path), change.kind, _passages(change))

    def _of_data(self, change: Change, part: Part) -> Told | None:
        if part.is_clause and change.kind == "changed":
            return clause_changes.changed(self.matching, change, self._name(part))
        if part.is_clause:
            is_added = change.kind == "added"
            return clause_changes.added_or_removed(self._outline(part), part, self._name(part), is_added)
        if isinstance(part.entity, Chart):
            return self._charts.tell(change, part.entity)
        if isinstance(part.entity, Thing):
            return self._of_a_thing(change, part, part.entity)
        if isinstance(part.entity, Store) and (change.values or change.subjects):
            return self._of_a_start(change, part.entity)
        if isinstance(part.entity, Store) and part.entity.kind and change.kind == "added":
            return self._of_a_new_field(part.entity)
        if part.sort in ("member", "case") and change.kind != "changed":
            verb = "add" if change.kind == "added" else "delete"
            return Told("words", self._name(part.top), f"{verb} {self._name(part)}")
        if change.kind == "added" and part.sort == "const" and (value := self._fixed_value(self.new, part)):
            return Told("words", self._name(part), value)
        if change.kind != "changed" or part.sort not in ("const", "var", "field"):
            return None
        old, new = (self._fixed_value(x, own) for x, own in zip(self.outlines, change.parts, strict=True))
        when = {"const": "", "var": " at the start", "field": ", where none is given"}[part.sort]
        return (
            Told("words", self._name(part) + when, should_read(old, new))
            if old and new != old and new
            else None
        )

    def _fixed_value(self, outline: Outline, part: Part) -> str | None:
        """Of a constant before any clauses, or what a variable starts as."""
        function = part.entity.default if isinstance(part.entity, Store) else part.entity
        if not isinstance(function, Function):
            return None
        if function.is_modified:
            return clause_changes.amount_words(outline, part.own_forms[0])
        with suppress(RulesError):
            return value_words(outline, outline.code.function(function, Mode.PLAIN)(outline.code.start.cells))
        return None

    def _of_a_thing(self, change: Change, part: Part, thing: Thing) -> Told | None:
        outline = self._outline(part)
        words, kind = outline.program.words, outline.program.kinds[thing.kind]
        if change.kind == "removed":
            return Told("words", _called(outline, thing), f"remove this {words.name(kind.name)}")
        given = (store for store in kind.fields.values() if thing in store.roster and not store.is_unlogged)
        cells = "; ".join(f"{_field(outline, x)} {_held(outline, x, x.roster[thing])}" for x in given)
        text = f"add this {words.name(kind.name)}" + (f", with {cells}" if cells else "")
        return Told("words", _called(outline, thing), text) if change.kind == "added" else None

    def _of_a_new_field(self, store: Store) -> Told | None:
        """What it is for the things that were there before. A new thing brings its own."""
        holders = defaultdict(list)
        for thing, value in store.roster.items():
            if self.matching.counterpart(thing):
                holders[value_words(self.new, value)].append(_called(self.new, thing))
        text = "; ".join(f"{value} for {listing(names, most=len(names))}" for value, names in holders.items())
        return Told("words", f"{_field(self.new, store)} (new)", text) if text else None

    def _of_a_start(self, change: Change, store: Store) -> Told:
        name = _field(self.new, store)
        if not change.values:
            sides = "/".join(sorted(show(x) for x in change.subjects[1:]))
            return Told(
                "words", f"Hexside {sides}", f"{'add' if change.new == 'true' else 'delete'} the {name}"
            )
        if change.kind == "moved" and store.is_mutual:
            return Told("aside", f"{_called(self.old, change.subjects[0])}, {name}", "in another order")
        old, new = (_held(x, store, value) for x, value in zip(self.outlines, change.values, strict=True))
        text = (
            should_read(old, new)
            if old != new
            else f"{new} is {'in' if change.new and change.new.endswith('?') else 'beyond'} doubt"
        )
        if store.kind and isinstance(thing := change.subjects[0], Thing):
            return Told("words", f"{_called(self.old, thing)}, {name}", text)
        return Told("words", f"{name} at the start, for {listing(map(self.words.plain, change.keys))}", text)


def _passages(change: Change) -> list[Passage]:
    return passages(change.old or "", change.new or "")


def _field(outline: Outline, store: Store) -> str:
    return "set-up" if store.kind and store.name == "at" else outline.program.words.name(store.path)


def _held(outline: Outline, store: Store, value: Value) -> str:
    return "off the map" if store.name == "at" and value is None else value_words(outline, value)


def _called(outline: Outline, thing: Value) -> str:
    """As a log would call it before play. If that fits others too, its own name is added."""
    kind, words = outline.program.kinds[thing.kind], outline.program.words
    audience = Audience(outline.code.start.afresh(), (), 0)
    name = in_print(audience, thing, None)
    if is_on_a_grid(thing):
        return f"{words.name(kind.name)} {name}" if name == thing.name else name
    others = (x for x in kind.things[: kind.roster_size] if x is not thing) if t.is_piece(kind) else ()
    is_shared = kind.shown and any(in_print(audience, other, None) == name for other in others)
    return f"{name} ({words.thing(thing)})" if is_shared else name
