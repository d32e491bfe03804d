"""Reads a table's keys, and finds the gaps and overlaps among them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from rulelang.check.cells import CellReader, undoubted
from rulelang.check.context import Context, dice_type
from rulelang.diagnostics import Diagnostic, Span, listing
from rulelang.keys import Band, is_column_name, key_hint, read_keys
from rulelang.program import types as t
from rulelang.program.charts import Axis, Key
from rulelang.syntax import nodes as n
from rulelang.syntax.tables import scale_of
from rulelang.values import Number, Value, show

_MOST_OVERLAPS = 100


def declare_axis(context: Context, node: n.Param) -> Axis:
    clamp = isinstance(node.type, n.ClampedType)
    written = node.type.inner if isinstance(node.type, n.ClampedType) else node.type
    if isinstance(written, n.DiceType):
        dice = context.dice(written.dice, node.span)
        return Axis(node.name, "numbers", t.INT, clamp, dice, dice_type(*dice))
    if isinstance(written, n.NamedType) and written.name == "Odds" and "Odds" not in context.symbols:
        return Axis(node.name, "odds", t.NUMBER, clamp)
    type = context.type(written)
    if isinstance(type, t.Whole):
        return Axis(node.name, "numbers", t.INT, clamp, None, type)
    if type is t.NUMBER:
        return Axis(node.name, "numbers", type, clamp)
    if clamp or not (isinstance(type, t.Enum | t.Kind | t.Variants) or type in (t.BOOL, t.TEXT, t.UNKNOWN)):
        hint = "Use Int, Number, Odds, a range or dice, which may clamp, or Bool, Side, an enum or a kind."
        type = context.fail("type", f"`{node.name}` cannot be an axis.", node.span, hint).type
    return Axis(node.name, "names", type)


def keys_in(
    reader: CellReader, axis: Axis, node: n.Param, cells: Sequence[n.Cell], takes_names: bool = False
) -> list[Key]:
    """One whole axis. If it `takes_names`, a column among odds may have a name."""
    texts = [undoubted(cell) for cell in cells]
    if axis.sort == "names":
        values = (reader.value(cell, t.ListOf(axis.type), "table-cell") or () for cell in cells)
        return [Key(text, cell.span, names=x) for text, cell, x in zip(texts, cells, values, strict=True)]
    keys = []
    for text, cell, reading in zip(texts, cells, read_keys(texts, scale_of(node)), strict=True):
        if reading.bands:  # As it is printed, unless its comma would then be taken for that of a list.
            keys.append(Key(reading.text if "," in text else text, cell.span, reading.bands))
            continue
        keys.append(Key(text, cell.span, names=(text,)))
        if reading.fault:
            reader.context.fail("table-cell", f"`{text}` {reading.fault}.", cell.span, reading.hint)
        elif not (takes_names and axis.sort == "odds" and is_column_name(text)):
            message = f"`{text}` is not a key for `{axis.name}`." if text else "This key is missing."
            reader.context.fail("table-cell", message, cell.span, key_hint(scale_of(node)))
    return keys


def check_coverage(context: Context, table: str, axis: Axis, span: Span) -> None:
    """`span` is where to report a gap that no key borders."""
    for i, j in sorted(set(islice(_overlaps(axis.keys), _MOST_OVERLAPS))):
        a, b = axis.keys[i], axis.keys[j]
        message = f"In `{table}`, both `{a.text}` and `{b.text}` cover {axis.name} {_shared(a, b)}."
        hint = "Narrow one of them. If the book is printed so, correct it with an erratum."
        related = ((a.span, "the other key"),) if a.span.line != b.span.line else ()
        context.diagnostics.append(Diagnostic("table-overlap", message, b.span, hint, related=related))
    gaps = _missing_names(axis) if axis.sort == "names" else list(_missing_numbers(axis))
    if gaps:
        hint = "Add what is missing. If the book is printed so, keep it and add an erratum."
        context.fail("table-gap", f"`{table}` has nothing for {axis.name} {listing(gaps)}.", span, hint)


def _overlaps(keys: list[Key]) -> Iterator[tuple[int, int]]:
    """The places of two keys, for each name or band that they share."""
    holders: dict[Value, list[int]] = {}
    for place, key in enumerate(keys):
        for name in dict.fromkeys(key.names):
            yield from ((other, place) for other in holders.setdefault(name, []))
            holders[name].append(place)
    reaches: dict[int, Number | float] = {}
    for (low, high), place in sorted((closed(x), place) for place, key in enumerate(keys) for x in key.bands):
        reaches = {other: end for other, end in reaches.items() if end >= low}
        yield from ((min(other, place), max(other, place)) for other in reaches if other != place)
        reaches[place] = max(high, reaches.get(place, high))


def _printed(low: Number | float, high: Number | float) -> str:
    return (
        str(low)
        if low == high
        else "..".join("" if abs(end) == math.inf else str(end) for end in (low, high))
    )


def closed(band: Band) -> tuple[Number | float, Number | float]:
    return -math.inf if band[0] is None else band[0], math.inf if band[1] is None else band[1]


def _shared(a: Key, b: Key) -> str:
    pairs = ((closed(x), closed(y)) for x in a.bands for y in b.bands)
    common = [(max(x[0], y[0]), min(x[1], y[1])) for x, y in pairs]
    names = [show(name) for name in a.names if name in b.names]
    return listing(names + [_printed(low, high) for low, high in common if low <= high])


def _missing_names(axis: Axis) -> list[str]:
    every = (
        axis.type.members.values()
        if isinstance(axis.type, t.Enum)
        else [True, False]
        if axis.type is t.BOOL
        else []
    )
    named = {name for key in axis.keys for name in key.names}
    return [show(name) for name in every if name not in named]


def _missing_numbers(axis: Axis) -> Iterator[str]:
    if axis.sort == "odds" or not axis.extent:
        return
    bands = sorted(closed(band) for key in axis.keys for band in key.bands)
    first, last = closed(axis.extent)
    if not axis.clamp:
        first = first if axis.required.low is None else min(first, axis.required.low)
        last = last if axis.required.high is None else max(last, axis.required.high)
    covered = first - 1
    for low, high in [*bands, (last + 1, last + 1)]:
        if abs(covered) != math.inf and abs(low) != math.inf:
            start, end = math.floor(covered) + 1, math.ceil(low) - 1
            if axis.dice == (1, 66):
                yield from (str(k) for k in range(max(start, 11), min(end, 66) + 1) if 1 <= k % 10 <= 6)
            elif start <= end:
                yield _printed(start, end)
        covered = max(covered, high)
