"""Which part of one version is which of the other.

Parts of the same name match. Of the rest, two match if they stand in the same places in code that
is otherwise alike, or are themselves alike: that is a rename. Each match can bring more to light,
as a kind's does for its fields, so the search goes round until it finds nothing new.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from fractions import Fraction

from rulelang.analysis.diff.atoms import Atoms, key
from rulelang.analysis.diff.noticed import Noticed
from rulelang.analysis.diff.parts import Outline, Part
from rulelang.hexes import is_on_a_grid
from rulelang.interpreter import Code
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.values import Compound, Member, Shape, Thing, Value

_SAME_IN_BOTH = {type(None), bool, int, str, Fraction}


class Matching:
    def __init__(self, before: Code, after: Code) -> None:
        noticed = Noticed(before.program, after.program)
        self.old, self.new = old, new = Outline(before, noticed), Outline(after, noticed)
        self.pairs: list[tuple[Part, Part]] = []
        # In both directions.
        self.partner: dict[Part, Part] = {}
        self._tokens: dict[Part, int] = {}
        self._by_entity = old.by_entity | new.by_entity
        self._pair_by_name(old.parts, new.parts)
        while self._has_strays() and (self._pair_by_use() or self._pair_by_likeness()):
            pass

    def _pair(self, a: Part, b: Part) -> None:
        self._tokens[a] = self._tokens[b] = len(self.pairs)
        self.partner[a], self.partner[b] = b, a
        self.pairs.append((a, b))
        self._pair_by_name(a.children, b.children)

    def _pair_by_name(self, olds: list[Part], news: list[Part]) -> None:
        waiting: dict[tuple[bool, str], list[Part]] = defaultdict(list)
        for part in news:
            waiting[part.sort == "tactic", part.name].append(part)
        for part in olds:
            if others := waiting[part.sort == "tactic", part.name]:
                self._pair(part, others.pop(0))

    def strays(self, outline: Outline) -> Iterator[Part]:
        """The parts that the other version lacks, but not the parts of those."""
        return (
            p for p in outline.every() if p not in self.partner and (not p.parent or p.parent in self.partner)
        )

    def _has_strays(self) -> bool:
        return bool(
            {part.sort for part in self.strays(self.old)} & {part.sort for part in self.strays(self.new)}
        )

    @property
    def renames(self) -> dict[str, str]:
        """The new name for each old one that has changed."""
        return {a.name: b.name for a, b in self.pairs if a.name != b.name and b.name.isidentifier()}

    def token(self, part: Part) -> int:
        """A number that it shares with its partner alone."""
        return self._tokens.get(part, -id(part))

    def key(
        self, atoms: Atoms, lets: Mapping[ir.Local, Hashable] | None = None, blind: bool = False
    ) -> Hashable:
        """When `blind`, all unmatched parts look the same."""

        def token(entity: object) -> Hashable:
            part = self._by_entity[id(entity)]
            return "#", self._tokens.get(part, None if blind else id(part))

        return key(atoms, token, lets)

    def _may_pair(self, a: Part, b: Part) -> bool:
        is_free = a not in self.partner and b not in self.partner
        return (
            is_free
            and not is_on_a_grid(a.entity)  # A hex under another number is another hex.
            and a.sort == b.sort
            and (self.partner.get(a.parent) if a.parent else None) is b.parent
            and bool(a.parent) == bool(b.parent)
        )

    def _pair_by_use(self) -> bool:
        seen: dict[tuple[Part, Part], None] = {}
        for a, b in self.pairs:
            olds, news = self.old.atoms(a), self.new.atoms(b)
            if len(olds) == len(news) and self.key(olds, blind=True) == self.key(news, blind=True):
                used = (
                    (self._by_entity.get(id(x)), self._by_entity.get(id(y)))
                    for x, y in zip(olds, news, strict=True)
                )
                seen |= {(x, y): None for x, y in used if x and y and self._may_pair(x, y)}
        candidates = Counter(part for pair in seen for part in pair)
        return self._pair_all((a, b) for a, b in seen if candidates[a] == candidates[b] == 1)

    def _pair_by_likeness(self) -> bool:
        alike: dict[Hashable, list[Part]] = defaultdict(list)
        olds, news = (
            [p for p in self.strays(side) if not is_on_a_grid(p.entity)] for side in (self.old, self.new)
        )
        for part in news:
            alike[self._likeness(self.new, part)].append(part)
        return self._pair_all((a, b) for a in olds for b in alike[self._likeness(self.old, a)])

    def _pair_all(self, candidates: Iterable[tuple[Part, Part]]) -> bool:
        before = len(self.pairs)
        for a, b in candidates:
            if self._may_pair(a, b):
                self._pair(a, b)
        return len(self.pairs) > before

    def _likeness(self, outline: Outline, part: Part) -> Hashable:
        contents: object = ()
        if isinstance(part.entity, Thing):
            stores = outline.program.kinds[part.entity.kind].fields.values()
            cells = (
                outline.play(store, outline.code.start.get(store, part.entity))
                for store in stores
                if outline.by_entity[id(store)] in self.partner
            )
            contents = frozenset(self.key(cell, blind=True) for cell in cells)
        elif isinstance(part.entity, Chart):
            contents = self.key(
                outline.play([[cell.value for cell in row] for row in part.entity.cells]), blind=True
            )
        children = frozenset(self._likeness(outline, child) for child in part.children)
        return part.sort, self.key(outline.atoms(part), blind=True), contents, children, len(part.children)

    def counterpart(self, entity: object) -> Value:
        """In the other version, whichever that is; None if it has none."""
        part = self._by_entity.get(id(entity))
        return self.partner[part].entity if part in self.partner and part else None

    def translate(self, value: Value) -> Value:
        """A value of the old version as the new one has it. What that lacks stays as it is, and so
        equals nothing there."""
        return self._carry(value, self.old)

    def translate_back(self, value: Value) -> Value:
        return self._carry(value, self.new)

    def _carry(self, value: Value, source: Outline) -> Value:
        if type(value) in _SAME_IN_BOTH:
            return value
        if isinstance(value, Compound):
            return self._compound(value, source)
        if isinstance(value, tuple):
            return tuple([self._carry(item, source) for item in value])
        if id(value) in source.by_entity:
            return self.counterpart(value) or value
        if isinstance(value, Thing) and id(value) not in self._by_entity:
            kind = source.program.kinds[value.kind]
            if isinstance(other := self.counterpart(kind), t.Kind):
                return other.thing(value.index - kind.roster_size + other.roster_size)
        elif isinstance(value, Member) and value.index >= 0:
            charts = (
                chart for chart in source.program.charts.values() if value in chart.columns.members.values()
            )
            if other := self.counterpart(next(charts, None)):
                return other.columns.members.get(value.name, value)
        return value

    def _compound(self, value: Compound, source: Outline) -> Value:
        other, parts = self.counterpart(value.shape), self._carry(value.parts, source)
        if isinstance(other, t.Variants):
            fields = self._by_entity[id(value.shape)].children
            by_name = {
                self.partner[f].name: part for f, part in zip(fields, parts, strict=True) if f in self.partner
            }
            shape = next(iter(other.cases.values())).shape
            return Compound(shape, tuple(by_name.get(name) for name in shape.fields))
        return Compound(other, parts) if isinstance(other, Shape) else value
