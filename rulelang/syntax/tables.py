"""What a table's heading says of its keys, and the short form with a row of headings for each terrain."""

from __future__ import annotations

from msgspec.structs import replace

from rulelang.diagnostics import error
from rulelang.keys import Scale, is_key
from rulelang.syntax import nodes as n

# The axis that stands for the last two of a table with three.
COLUMN = "column"


def scale_of(axis: n.Param) -> Scale:
    match axis.type.inner if isinstance(axis.type, n.ClampedType) else axis.type:
        case n.NamedType("Odds"):
            return Scale("odds", False)
        case n.NamedType("Number"):
            return Scale("bands", False)
        case n.NamedType("Int"):
            return Scale("bands", True)
        case n.RangeType(low, high):
            return Scale("bands", True, high if low == 1 and isinstance(high, int) else None)
        case n.DiceType(dice):
            return Scale("bands", True, {"d10": 10, "d100": 100}.get(dice.removeprefix("1")))
    return Scale("names")


def split_headings(table: n.Table) -> tuple[n.Table, n.Table]:
    """A table with three axes as two: one finds the column's number, and the other has the results.

    Raises RulesError if it has not that shape.
    """
    named = [index for index, axis in enumerate(table.axes[:2]) if scale_of(axis).sort == "names"]
    count = next((index for index, row in enumerate(table.rows) if is_key(row.cells[0].text)), 0)
    if len(named) != 1 or not count or table.inverted:
        hint = (
            "With three axes, the first rows each start with a name and give the last axis's keys. "
            "The rest start with a number: table crt(die: d6, terrain: Terrain, odds: Odds)."
        )
        raise error("table-cell", f"`{table.name}` does not have the shape of a table.", table.span, hint)
    by, down, across = table.axes[named[0]], table.axes[1 - named[0]], table.axes[2]
    top, number = table.rows[0], n.NamedType("Int", span=across.span)

    def numbered(corner: str) -> n.Row:
        texts = [corner, *map(str, range(1, len(top.cells)))]
        return n.Row(tuple(n.Cell(text, span=across.span) for text in texts), span=across.span)

    headings = replace(
        table,
        name=f"{table.name}_{COLUMN}",
        axes=(by, across),
        type=number,
        inverted="inverted",
        rows=(numbered(by.name), *table.rows[:count]),
        finds_columns=True,
        span=by.span,
    )
    results = replace(
        table,
        axes=(down, n.Param(COLUMN, number, None, span=across.span)),
        rows=(numbered(down.name), *table.rows[count:]),
        headings=(headings.name, named[0]),
    )
    return headings, results
