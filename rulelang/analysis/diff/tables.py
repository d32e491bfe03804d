"""Compares two tables as functions, so that how their bands are cut does not matter."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from rulelang.analysis.diff.changes import Change, ColumnOdds
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.diff.parts import Part
from rulelang.analysis.odds.dice import chances
from rulelang.diagnostics import RulesError
from rulelang.program import types as t
from rulelang.program.charts import Axis, Cell, Chart, Key
from rulelang.values import Value, show, signed

# The indices of the keys that hold one value: none in a gap, several in an overlap.
Found = tuple[int, ...]
_ONLY_ROW = {((0,), (0,)): (None, None)}


class TableDiff:
    def __init__(self, matching: Matching, old: Part, new: Part) -> None:
        assert isinstance(old.entity, Chart) and isinstance(new.entity, Chart)
        self.matching, self.parts, self.charts = matching, (old, new), (old.entity, new.entity)

    def changes(self) -> Iterator[Change]:
        old, new = self.charts
        if [axis.sort for axis in old.axes] != [axis.sort for axis in new.axes]:
            return  # The heading has changed, and there is no cell to compare with another.
        found = list(self._cells())
        yield from {(change.path, change.old, change.new): change for change in found}.values()
        is_counted = any(chart in self.matching.old.noticed.counted for chart in self.charts)
        if is_counted and old.is_inverted and new.is_inverted:
            yield from self._results_across()
        for index, (a, b) in enumerate(zip(old.axes, new.axes, strict=True)):
            keys = [", ".join(key.text for key in axis.keys) for axis in (a, b)]
            is_last = index == len(new.axes) - 1
            is_shifted = is_last and is_counted
            pieces = [pair for pair in self.pieces_of(a, b) if all(pair)]
            is_recut = any(len({pair[side] for pair in pieces}) < len(pieces) for side in (0, 1))
            is_reordered = sorted(pieces) != sorted(pieces, key=lambda pair: pair[::-1])
            is_relabelled = {key.bands for key in a.keys} != {key.bands for key in b.keys}
            # A shift counts columns, so there it matters how they are cut and ordered.
            affects_play = is_shifted and (is_recut or is_reordered)
            if affects_play or ((is_recut or is_relabelled) and not found):
                origins = (old.origin, new.origin)
                yield Change(
                    "changed",
                    f"{new.name} keys of {b.name}",
                    keys[0],
                    keys[1],
                    affects_play,
                    origins,
                    self.parts,
                )

    def _results_across(self) -> Iterator[Change]:
        """A shift counts the columns of an inverted table too, even those that no key leads to."""
        old, new = self.charts
        before, after = (tuple(cell.value for cell in chart.cells[0]) for chart in self.charts)
        if self.matching.translate(before) != after:
            texts = (", ".join(map(show, values)) for values in (before, after))
            origins = old.origin, new.origin
            yield Change(
                "changed", f"{new.name} columns", next(texts), next(texts), True, origins, self.parts
            )

    def pieces_of(self, old: Axis, new: Axis) -> dict[tuple[Found, Found], tuple[Value, Value]]:
        """Each way in which a key can fall on the two axes, with a value for it in each version."""
        samples: list[tuple[Value, Value]]
        samples = [(name, self.matching.translate(name)) for key in old.keys for name in key.names]
        known = [other for _, other in samples]
        others = (name for key in new.keys for name in key.names if name not in known)
        samples += [(name if isinstance(name, str) else ..., name) for name in others]
        if old.sort != "names":
            ends = sorted(
                {
                    end
                    for axis in (old, new)
                    for key in axis.keys
                    for band in key.bands
                    for end in band
                    if end is not None
                }
            )
            near = {end + step for end in ends for step in (-1, 0, 1)}
            between = (
                {Fraction(a + b, 2) for a, b in pairwise(ends)} if t.NUMBER in (old.type, new.type) else set()
            )
            # Beyond the ends of both, only `clamp` can differ, and the heading reports that.
            printed = [x for x in near | between if any(key.holds(x) for key in old.keys + new.keys)]
            samples += [
                (x, x) for x in sorted(near | between) if x in printed or (ends and ends[0] < x < ends[-1])
            ]
        pieces: dict[tuple[Found, Found], tuple[Value, Value]] = {}
        for a, b in samples:
            pieces.setdefault((tuple(old.matches(a)), tuple(new.matches(b))), (a, b))
        pieces.pop(((), ()), None)
        return pieces

    def _cells(self) -> Iterator[Change]:
        old, new = self.charts
        has_rows = len(new.axes) == 2
        for rows, row_values in (self.pieces_of(old.axes[0], new.axes[0]) if has_rows else _ONLY_ROW).items():
            row_key = _narrower((old.axes[0], new.axes[0]), rows, row_values) if has_rows else None
            if any(len(found) != 1 for found in rows):
                yield from self._whole_row(rows, str(row_key))
                continue
            (i,), (j,) = rows
            axes = tuple(c.row_axes[k] if c.is_inverted else c.axes[-1] for c, k in ((old, i), (new, j)))
            for columns, values in self.pieces_of(*axes).items():
                cells = [
                    [chart.cells[k][x] for x in found]
                    for chart, k, found in zip(self.charts, (i, j), columns, strict=True)
                ]
                keys = tuple(filter(None, [row_key, _narrower(axes, columns, values)]))
                place = ", ".join(keys)
                if change := self._cell(keys, *cells):
                    change.subjects = (*row_values, *values)
                    change.odds = self._odds(row_values, values, place) if change.affects_play else None
                    yield change

    def _whole_row(self, rows: tuple[Found, Found], key: str) -> Iterator[Change]:
        texts = [
            " or ".join(" | ".join(_text(cell) for cell in chart.cells[index]) for index in found) or None
            for chart, found in zip(self.charts, rows, strict=True)
        ]
        if texts[0] != texts[1]:
            yield self._change(
                (key,),
                texts,
                [
                    [cell for x in found for cell in chart.cells[x]]
                    for chart, found in zip(self.charts, rows, strict=True)
                ],
                True,
            )

    def _cell(self, keys: tuple[str, ...], olds: list[Cell], news: list[Cell]) -> Change | None:
        outlines = (self.matching.old, self.matching.new)
        meanings = [
            self.matching.key(o.play([(c.value, c.fault) for c in cells]))
            for o, cells in zip(outlines, (olds, news), strict=True)
        ]
        doubts = [[cell.origin.is_doubtful for cell in cells] for cells in (olds, news)]
        if meanings[0] == meanings[1] and doubts[0] == doubts[1]:
            return None
        texts = [" or ".join(map(_text, cells)) or None for cells in (olds, news)]
        return self._change(keys, texts, [olds, news], meanings[0] != meanings[1])

    def _change(
        self, keys: tuple[str, ...], texts: list[str | None], cells: list[list[Cell]], affects: bool
    ) -> Change:
        old, new = texts
        a, b = (found[0].origin if found else None for found in cells)
        kind = "added" if old is None else "removed" if new is None else "changed"
        path, both = f"{self.charts[1].name}[{', '.join(keys)}]", (*cells[0], *cells[1])
        return Change(kind, path, old, new, affects, (a, b), self.parts, cells=both, keys=keys)  # type: ignore[arg-type]

    def _odds(self, row: tuple[Value, Value], column: tuple[Value, Value], place: str) -> ColumnOdds | None:
        """Of the column that the cell is in, with the least modifier that lets the dice reach it."""
        axes = self.charts[1].axes
        index = next((i for i, axis in enumerate(axes) if axis.dice), None)
        if index is None:
            return None
        axis, is_row = axes[index], index == 0 and len(axes) == 2
        assert axis.dice and axis.required.low is not None and axis.required.high is not None
        wanted = (row if is_row else column)[1]
        keys = (self.charts[1].row_axes[0] if self.charts[1].is_inverted and not is_row else axis).keys
        is_reached = any(key.holds(wanted) and any(key.holds(x) for x in chances(axis.dice)) for key in keys)
        modifier = (
            0 if is_reached else min(0, wanted - axis.required.low) + max(0, wanted - axis.required.high)
        )
        shares: dict[str, list[Fraction]] = defaultdict(lambda: [Fraction(), Fraction()])
        for roll, share in chances(axis.dice).items():
            for side, chart in enumerate(self.charts):
                at = (roll + modifier, column[side]) if is_row else (row[side], roll + modifier)
                shares[self._result(side, chart, *at)][side] += share
        other = [f"{axes[1 - index].name} {place.split(', ', 1)[1 - index]}"] if len(axes) == 2 else []
        label = ", ".join([f"at {signed(modifier)}" if modifier else "unmodified", *other])
        shifts = {value: (a, b) for value, (a, b) in shares.items() if a != b}
        return ColumnOdds(label, shifts, modifier, 1 - index if other else None)

    def _result(self, side: int, chart: Chart, row: Value, column: Value) -> str:
        try:
            value = chart.find(row, column, 0).value
        except RulesError:
            return "(no result)"
        return show(value if side else self.matching.translate(value))


def _narrower(axes: tuple[Axis, ...], found: tuple[Found, Found], values: tuple[Value, Value]) -> str:
    """The printed key for where two keys overlap, or failing one, the value itself."""
    keys: list[Key] = [axis.keys[x] for axis, indices in zip(axes, found, strict=True) for x in indices]
    if axes[1].sort == "names" or isinstance(values[1], str):
        single = [key.text for key in keys if len(key.names) == 1 or len({other.text for other in keys}) == 1]
        return single[-1] if single else show(values[1])
    bands = [band for key in keys for band in key.bands if Key("", key.span, (band,)).holds(values[1])]
    if len({key.text for key in keys}) == 1 or not bands or axes[1].sort == "odds":
        return (
            max(keys, key=lambda key: [band[1] or 0 for band in key.bands]).text
            if all(found) or axes[1].sort == "odds"
            else _uncovered(axes, found, keys[0])
        )
    low = max((band[0] for band in bands if band[0] is not None), default=None)
    high = min((band[1] for band in bands if band[1] is not None), default=None)
    return str(low) if low == high else "..".join("" if end is None else str(end) for end in (low, high))


def _uncovered(axes: tuple[Axis, ...], found: tuple[Found, Found], key: Key) -> str:
    """The part of a key that the other version has nothing for."""
    other = axes[0 if found[1] else 1]
    bounded = [
        range(int(low), int(high) + 1)
        for low, high in key.bands
        if low is not None and high is not None and high - low < 100
    ]
    missing = [x for numbers in bounded for x in numbers if not other.matches(x)]
    return (
        key.text if not missing else str(missing[0]) if len(missing) == 1 else f"{missing[0]}..{missing[-1]}"
    )


def _text(cell: Cell) -> str:
    return ("(empty)" if cell.fault == "is empty" else "n/a" if cell.fault else show(cell.value)) + (
        "?" if cell.origin.is_doubtful else ""
    )
