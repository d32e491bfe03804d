"""A change between two versions, as an errata sheet would put it.

Data is worded here: a cell, a number, a counter, a hex, a modifier's amount. Conditions and procedures
are not, since only their author can say what they mean. Such a change is only named.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Literal

from attrs import Factory, frozen

from rulelang.analysis.diff import Change
from rulelang.analysis.diff.changes import MARKS, UNPLACED, WORDS
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.parts import Outline, Part
from rulelang.diagnostics import RulesError, listing
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.trace.audience import Audience
from rulelang.interpreter.trace.naming import in_print
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.charts import Cell, Chart
from rulelang.program.declarations import Function, Store
from rulelang.report.odds import percent
from rulelang.report.passages import Passage, passages
from rulelang.report.sentences import effect_words, signed_words
from rulelang.spelling import capital, key_words, spaced
from rulelang.syntax import nodes as n
from rulelang.values import Compound, Member, Thing, Value, show

_ASIDES = ("example", "tactic", "invariant", "roster")
_CLAUSES = {"forbid": "restriction", "allow": "exception", "require": "requirement"}


@frozen
class Told:
    # "words" are for players. A "mechanism" has only its subject. An "aside" is the editor's own business.
    sort: Literal["words", "mechanism", "aside"]
    # Such as "Fire table, die 4, 1-2 men". Empty for a rule's own text.
    subject: str
    # Such as "should read -1, not NE".
    text: str = ""
    passages: list[Passage] = Factory(list)
    # Of a new chart.
    grid: list[list[str]] = Factory(list)

    @property
    def sentence(self) -> str:
        text = f"{self.subject}: {self.text}" if self.subject and self.text else self.subject or self.text
        return capital(text) + ("" if text.endswith((".", '."', "?")) else ".")


def _should_read(old: str, new: str) -> str:
    return f"should read {new}, not {old}"


class ChangeWords:
    def __init__(self, matching: Matching) -> None:
        self.old, self.new = self.outlines = matching.old, matching.new
        self.words = self.new.program.words

    def tell(self, change: Change) -> Told:
        if not change.parts:
            return self._of_no_part(change)
        part = change.parts[-1]
        if change.path.endswith(MARKS):
            return Told("aside", f"Rulings and stand-ins of {self._name(part)}", "", _passages(change))
        if part.sort in _ASIDES:
            name = part.name.removeprefix("example ") if part.sort == "example" else spaced(part.name)
            return Told("aside", f"{part.sort} {name}", change.kind)
        if change.kind == "renamed":
            return Told("aside", spaced(str(change.old)), f"the book now calls it {spaced(str(change.new))}")
        if change.kind == "moved" and not change.path.endswith(".roster") and not change.values:
            name = self.words.name(change.path.rpartition(".")[2]) if change.code else self._name(part)
            text = f"now {self._place(change.new)}, not {self._place(change.old)}"
            return Told("words" if change.affects_play else "aside", name, text)
        told = None if change.path.endswith(UNPLACED) else self._of_data(change, part)
        if told or change.affects_play:
            return told or Told("mechanism", self._name(part))
        return Told("aside", self._name(part), "changed, with no effect on play")

    def odds(self, change: Change) -> str:
        """How a changed cell shifts the odds of its column. Empty if that is not known."""
        odds, chart = change.odds, change.parts[-1].entity if change.parts else None
        if not (odds and odds.shifts and isinstance(chart, Chart)):
            return ""
        roll = f"at {signed_words(odds.modifier)}" if odds.modifier else "unmodified"
        column = [] if odds.other_axis is None else [self._key(chart, odds.other_axis, change)]
        shifts = (f"{self.words.value(x)} {percent(a)} -> {percent(b)}" for x, (a, b) in odds.shifts.items())
        return f"Odds, {', '.join([roll, *column])}: {'; '.join(shifts)}."

    def _outline(self, part: Part) -> Outline:
        return self.new if part.top in self.new.parts else self.old

    def _name(self, part: Part) -> str:
        words = self._outline(part).program.words
        if part.sort in ("thing", "side"):
            return words.proper(part.name)
        return words.name(part.top.name if part.is_clause or not part.parent else part.path)

    def _place(self, text: str | None) -> str:
        """Such as "before fire_phase", or "rule 5"."""
        word, _, name = str(text).partition(" ")
        return f"{word} {self.words.name(name)}" if name.isidentifier() else spaced(str(text))

    def _of_no_part(self, change: Change) -> Told:
        old, new, rule = change.old or "", change.new or "", change.home
        if change.path.endswith(WORDS):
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
            return Told("words", change.path, _should_read(f'"{old}"', f'"{new}"'))
        if change.path.endswith(UNPLACED):
            return Told("mechanism", spaced(change.path.removesuffix(UNPLACED)))
        return Told("words", spaced(change.path), change.kind, _passages(change))

    def _of_data(self, change: Change, part: Part) -> Told | None:
        if part.is_clause:
            return self._of_a_clause(change, part)
        if isinstance(part.entity, Chart):
            return self._of_a_chart(change, part.entity)
        if isinstance(part.entity, Thing):
            return self._of_a_thing(change, part, part.entity)
        if isinstance(part.entity, Store) and (change.values or change.subjects):
            return self._of_a_start(change, part.entity)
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
            Told("words", self._name(part) + when, _should_read(old, new))
            if old and new != old and new
            else None
        )

    def _fixed_value(self, outline: Outline, part: Part) -> str | None:
        """Of a constant before any clauses, or what a variable starts as."""
        function = part.entity.default if isinstance(part.entity, Store) else part.entity
        if not isinstance(function, Function):
            return None
        if function.is_modified:
            return self._amount(outline, part.own_forms[0])
        with suppress(RulesError):
            return _value(outline, outline.code.function(function, Mode.PLAIN)(outline.code.start.cells))
        return None

    # Charts

    def _key(self, chart: Chart, index: int, change: Change) -> str:
        axis, text = chart.axes[index], change.keys[index]
        key = next((self.words.key(key) for key in axis.keys if key.text == text), key_words(text))
        return self.words.on_axis(chart, axis, key)

    def _as_printed(self, cell: str) -> str:
        owners = self.new.program.owners.get(cell, []) if cell == cell.lower() else []
        return (
            self.words.name(f"{owners[0].name}.{cell}")
            if owners
            else key_words(cell)
            if ".." in cell
            else spaced(cell)
        )

    def _of_a_chart(self, change: Change, chart: Chart) -> Told | None:
        title = self.words.title(chart.name)
        if " keys of " in change.path:
            old, new = ("; ".join(map(key_words, str(x).split(", "))) for x in (change.old, change.new))
            axis = self.words.name(f"{chart.name}.{change.path.rpartition(' ')[2]}")
            return Told("words", f"{title}, headings for {axis}", _should_read(old, new))
        if not change.keys and change.kind == "added":
            grid = [[self._as_printed(cell.text) for cell in row.cells] for row in chart.declaration.rows]
            return Told("words", title, "add this chart", grid=grid)
        if not change.keys:
            return Told("words", title, "delete this chart") if change.kind == "removed" else None
        subject = ", ".join([title, *(self._key(chart, index, change) for index in range(len(change.keys)))])
        own = {id(cell) for row in chart.cells for cell in row}
        olds, news = ([x for x in change.cells if (id(x) in own) == is_new] for is_new in (False, True))
        if olds and news and (fields := list(self._fields_of(olds[0], news[0]))):
            return Told("words", subject, "; ".join(fields))
        old, new = ", ".join(_cell(self.old, x) for x in olds), ", ".join(_cell(self.new, x) for x in news)
        if not new:
            is_a_row = len(change.keys) < len(chart.axes)
            return Told("words", subject, f"delete this {'row' if is_a_row else 'entry'}")
        return Told("words", subject, _should_read(old, new) if old else f"add {new}")

    def _fields_of(self, old: Cell, new: Cell) -> Iterator[str]:
        """Of a row that is a record, only the cells that differ."""
        if isinstance(old.value, Compound) and isinstance(new.value, Compound):
            path, shape = self.words.paths[new.value.shape], new.value.shape
            before = dict(zip(old.value.shape.fields, old.value.parts, strict=True))
            for name, part in zip(shape.fields, new.value.parts, strict=True) if "." not in path else ():
                if show(was := before.get(name)) != show(part):
                    yield f"{self.words.name(f'{path}.{name}')} " + _should_read(
                        _value(self.old, was), _value(self.new, part)
                    )

    # Rosters, maps and starting values

    def _of_a_thing(self, change: Change, part: Part, thing: Thing) -> Told | None:
        outline = self._outline(part)
        words, kind = outline.program.words, outline.program.kinds[thing.kind]
        if change.kind == "removed":
            return Told("words", _called(outline, thing), f"remove this {words.name(kind.name)}")
        given = (store for store in kind.fields.values() if thing in store.roster and not store.is_unlogged)
        cells = "; ".join(f"{words.name(x.path)} {_value(outline, x.roster[thing])}" for x in given)
        text = f"add this {words.name(kind.name)}" + (f", with {cells}" if cells else "")
        return Told("words", _called(outline, thing), text) if change.kind == "added" else None

    def _of_a_start(self, change: Change, store: Store) -> Told:
        name = self.words.name(store.path)
        if not change.values:
            sides = "/".join(sorted(show(x) for x in change.subjects[1:]))
            return Told(
                "words", f"Hexside {sides}", f"{'add' if change.new == 'true' else 'delete'} the {name}"
            )
        old, new = (_value(outline, x) for outline, x in zip(self.outlines, change.values, strict=True))
        text = (
            _should_read(old, new)
            if old != new
            else f"{new} is {'in' if change.new and change.new.endswith('?') else 'beyond'} doubt"
        )
        if store.kind and isinstance(thing := change.subjects[0], Thing):
            return Told("words", f"{_called(self.old, thing)}, {'set-up' if name == 'at' else name}", text)
        return Told("words", f"{name} at the start, for {listing(map(self.words.plain, change.keys))}", text)

    # Clauses

    def _amount(self, outline: Outline, form: ir.Node, sign: int = 1, is_signed: bool = False) -> str | None:
        """None if it has to be worked out."""
        if isinstance(form, ir.Call) and form.function.sort == "const" and not form.function.is_modified:
            value = outline.code.function(form.function, Mode.PLAIN)(outline.code.start.cells)
        elif isinstance(form, ir.Const):
            value = form.value
        else:
            return None
        return signed_words(sign * value) if is_signed else _value(outline, value)

    def _effect(self, part: Part) -> str:
        """What a modifier does, such as "-1" or "doubled"."""
        clause = part.entity
        assert isinstance(clause, n.Modifier)
        outline, form = self._outline(part), part.own_forms[-1]
        if clause.operator in ("+", "-"):
            amount = self._amount(outline, form, 1 if clause.operator == "+" else -1, is_signed=True)
            return amount or f"a varying {'addition' if clause.operator == '+' else 'deduction'}"
        return effect_words(clause.operator, self._amount(outline, form) or "a varying amount")

    def _clause_words(self, part: Part) -> str:
        return self._outline(part).program.words.clause(part.name, getattr(part.entity, "words", None))

    def _of_a_clause(self, change: Change, part: Part) -> Told | None:
        clause, words, host = part.entity, self._clause_words(part), part.top
        if isinstance(clause, n.Require) and not clause.words:
            return None
        is_named = host.sort != "permission" or self._outline(part).program.words[host.name].name
        subject = self._name(part) if is_named else ""
        if change.kind == "changed":
            return self._of_a_changed_clause(change, subject)
        verb = "add" if change.kind == "added" else "delete"
        if not isinstance(clause, n.Modifier):
            return Told(
                "words", subject, f'{verb} the {_CLAUSES[getattr(clause, "sort", "require")]} "{words}"'
            )
        others = (f'"{self._clause_words(x)}"' for x in host.clauses if x.name in clause.overrides)
        instead = (
            f", which applies in place of {listing(others)}" if clause.overrides and verb == "add" else ""
        )
        effect = self._effect(part)
        what = f'{effect} for "{words}"' if clause.operator in ("+", "-") else f'"{words}" ({effect})'
        return Told("words", subject, f"{verb} {what}{instead}")

    def _of_a_changed_clause(self, change: Change, host: str) -> Told | None:
        before, after = change.parts
        old, new = map(self._clause_words, change.parts)
        subject = ", ".join(filter(None, [host, f'"{old}"']))
        texts = [] if old == new else [f'should read "{new}"']
        if isinstance(before.entity, n.Modifier) and isinstance(after.entity, n.Modifier):
            was, now = self._effect(before), self._effect(after)
            texts += [] if was == now else [f"is {now}, not {was}" if texts else _should_read(was, now)]
        if texts:
            return Told("words", subject, ", and ".join(texts))
        return Told("mechanism", subject) if change.affects_play else None


def _passages(change: Change) -> list[Passage]:
    return passages(change.old or "", change.new or "")


def _value(outline: Outline, value: Value) -> str:
    """A list of numbers is as on a counter, so that its commas cannot be taken for those of the sentence."""
    if type(value) is tuple and value and all(isinstance(item, int | Fraction) for item in value):
        return "/".join(map(outline.program.words.value, value))
    if isinstance(value, str):
        return f'"{value}"' if value else "nothing"
    return outline.program.words.value(value)


def _cell(outline: Outline, cell: Cell) -> str:
    """As the chart prints it."""
    if cell.fault:
        return "a blank" if cell.fault == "is empty" else "n/a"
    value, is_doubtful = cell.value, any(mark.sort == "doubtful" for mark in cell.origin.marks)
    is_a_code = isinstance(value, Member) and value.name != value.name.lower()
    is_printed = is_a_code or (isinstance(value, Compound) and value.shape.form is not None)
    is_printed &= "_" not in show(value)
    return (show(value) if is_printed else _value(outline, value)) + (" (doubtful)" if is_doubtful else "")


def _called(outline: Outline, thing: Thing) -> str:
    """As a log would call it before play. If that fits others too, its own name is added."""
    kind, words = outline.program.kinds[thing.kind], outline.program.words
    audience = Audience(outline.code.start.afresh(), (), 0)
    name = in_print(audience, thing, None)
    if kind.grid and thing.name.isdigit():
        return f"{words.name(kind.name)} {name}" if name == thing.name else name
    others = (x for x in kind.things[: kind.roster_size] if x is not thing) if t.is_piece(kind) else ()
    is_shared = kind.shown and any(in_print(audience, other, None) == name for other in others)
    return f"{name} ({words.thing(thing)})" if is_shared else name
