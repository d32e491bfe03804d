"""Types the ways of reading a table: `t[row, column shift n]`, `t.has(...)` and `t.column(...)`."""

from __future__ import annotations

from collections.abc import Sequence

from rulelang.check import expressions as e
from rulelang.check.scope import Scope
from rulelang.diagnostics import Span
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.program.ir import constant
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n


def look_up(scope: Scope, chart: Chart, node: n.Index) -> ir.Expr:
    if chart.declaration.headings:
        return _through_headings(scope, chart, node.keys, node.span, Op.LOOK_UP)
    return _read(scope, chart, node.keys, node.span, Op.LOOK_UP, chart.type)


def method(scope: Scope, chart: Chart, name: str, node: n.Call) -> ir.Expr:
    keys, span = [argument.value for argument in node.arguments], node.span
    if name == "has" and chart.declaration.headings:
        return _through_headings(scope, chart, keys, span, Op.HAS)
    if name == "has":
        return _read(scope, chart, keys, span, Op.HAS, t.BOOL)
    if name != "column":
        hint = "A table has `has` and `column`."
        return scope.context.no_such(name, f"A table has no `{name}`.", span, ["has", "column"], hint)
    if len(keys) != 1 or chart.is_inverted:
        hint = "It takes one key, and an `inverted` table has no columns of keys."
        return scope.context.fail("type", f"`{chart.name}.column` cannot be used like this.", span, hint)
    return _column(scope, chart, keys[0])


def shift(scope: Scope, node: n.Shift, chart: Chart | None = None) -> ir.Expr:
    column = _column(scope, chart, node.column) if chart else e.infer(scope, node.column)
    by = e.expect(scope, node.by, t.INT, "A shift")
    chart = next((c for c in scope.context.program.charts.values() if c.columns is column.type), None)
    if chart:
        return ir.Apply(node.span, column.type, Op.SHIFT, (constant(chart, node.span), column, by))
    if column.type is t.UNKNOWN:
        return column
    hint = "Shift inside the look-up, as in table[row, key shift 1], or start from table.column(key)."
    return scope.context.fail("type", "Only a table's column can be shifted.", node.span, hint)


def _key(scope: Scope, chart: Chart, axis: int, node: n.Expr) -> ir.Expr:
    wanted = chart.axes[axis]
    match node:
        case n.Name(name) | n.Template((str(name),)) if (
            wanted is chart.axes[-1] and wanted.sort == "odds" and name not in scope.locals
        ) and any(name in key.names for key in wanted.keys):
            scope.context.asked[wanted].append(chart.columns)
            args = constant(chart, node.span), constant(name, node.span, t.TEXT)
            return ir.Apply(node.span, chart.columns, Op.COLUMN, args)
        case n.Arithmetic((n.Literal(_, a), n.Literal(_, b)), ("-",)) if wanted.sort == "odds":
            return scope.context.fail(
                "type", f"`{a}-{b}` is a subtraction.", node.span, f"Write {a}:{b} for odds."
            )
    key = e.infer(scope, node, wanted.type)
    if key.type is not chart.columns or wanted is not chart.axes[-1]:
        key = e.coerce(scope, key, wanted.type, f"The key `{wanted.name}` of `{chart.name}`")
    scope.context.asked[wanted].append(key.type)
    return key


def _column(scope: Scope, chart: Chart, node: n.Expr) -> ir.Expr:
    scope.context.asked[chart.axes[-1]].append(chart.columns)
    if isinstance(node, n.Shift):
        return shift(scope, node, chart)
    key = _key(scope, chart, -1, node)
    if key.type is chart.columns:
        return key
    return ir.Apply(node.span, chart.columns, Op.COLUMN, (constant(chart, node.span), key))


def _read(scope: Scope, chart: Chart, keys: Sequence[n.Expr], span: Span, op: Op, type: t.Type) -> ir.Expr:
    if len(keys) != len(chart.axes):
        hint = f"Write {chart.name}[{', '.join(axis.name for axis in chart.axes)}]."
        return scope.context.fail("type", f"`{chart.name}` has the wrong number of keys here.", span, hint)
    row = _key(scope, chart, 0, keys[0]) if len(keys) == 2 else constant(None, span)
    last = keys[-1]
    by: ir.Expr = e.literal(0, span)
    if not isinstance(last, n.Shift):
        column = _key(scope, chart, -1, last)
    elif chart.is_inverted:  # Each row has its own keys, so only the look-up can find the column.
        column, by = _key(scope, chart, -1, last.column), e.expect(scope, last.by, t.INT, "A shift")
    else:
        column = _column(scope, chart, last)
    return ir.Apply(span, type, op, (constant(chart, span), row, column, by))


def _through_headings(scope: Scope, chart: Chart, keys: Sequence[n.Expr], span: Span, op: Op) -> ir.Expr:
    """For a table that was written with three axes: the row of headings gives the number of the column."""
    assert chart.declaration.headings
    name, place = chart.declaration.headings
    headings = scope.context.lookup(name)
    if not isinstance(headings, Chart) or len(headings.axes) != 2:
        return scope.context.fail("type", f"`{chart.name}` has lost its headings, `{name}`.", span, None)
    if len(keys) != 3:
        names = [chart.axes[0].name, headings.axes[1].name]
        names.insert(place, headings.axes[0].name)
        hint = f"Write {chart.name}[{', '.join(names)}]."
        return scope.context.fail("type", f"`{chart.name}` has the wrong number of keys here.", span, hint)
    across = keys[place], keys[2]
    column = n.Index(n.Name(name, span=span), across, span=keys[2].span)
    found = _read(scope, chart, (keys[1 - place], column), span, op, t.BOOL if op is Op.HAS else chart.type)
    if op is not Op.HAS:
        return found
    return ir.Logic(span, t.BOOL, "and", (_read(scope, headings, across, span, op, t.BOOL), found))
