"""Finds what is legal but probably not meant."""

from __future__ import annotations

from collections.abc import Iterator

from rulelang.check.axes import closed
from rulelang.check.context import Context
from rulelang.check.trends import warn_of_breaks
from rulelang.diagnostics import listing
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.charts import Axis, Chart
from rulelang.program.declarations import Routine
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n

# Stands for a library's tactics and `why` among the users of a name. What only they consult is not play.
LENT_TACTIC = "(tactic)"
# These run without being named.
_SELF_STARTING = (n.Trigger, n.Hide, n.Invariant, n.Action, n.Roster)


def warn(context: Context) -> None:
    _unused(context)
    _unconsulted(context)
    _unoffered(context)
    for chart in context.program.charts.values():
        warn_of_breaks(context, chart)
        for axis, what in zip(
            chart.axes[: -1 if chart.is_inverted else None], ("row", "column"), strict=False
        ):
            _unreachable(context, chart, axis, what)


def _unused(context: Context) -> None:
    used = context.used.union(["game"], *map(n.words_in, context.book.set_aside))
    for node in context.book.declarations:
        is_named = isinstance(node, n.Declaration) and not isinstance(node, _SELF_STARTING)
        is_named &= not context.book.is_in_library(node.span)
        if is_named and isinstance(node, n.Declaration) and node.name not in used:
            verb = "emits" if isinstance(node, n.Event) else "uses"
            context.warn("unused", f"Nothing {verb} `{node.name}`.", node.span, "Use it, or remove it.")


def _unconsulted(context: Context) -> None:
    """A library's list does nothing by itself, so one that play never reaches is idle."""
    book = context.book
    lent = {
        x.name: x for x in book.declarations if isinstance(x, n.Declaration) and book.is_in_library(x.span)
    }
    for name, node in lent.items():
        added = [x for x in getattr(node, "clauses", ()) if not book.is_in_library(x.span)]
        ways = [name] if added else []
        for way in ways:  # It grows as we go.
            ways += sorted(context.users[way].difference(ways, [LENT_TACTIC]))
        if ways and all(
            way in lent and way != "game" and not isinstance(lent[way], n.Action) for way in ways
        ):
            message = f"Nothing in this book consults `{name}`, so this clause does nothing."
            hint = f"Use {listing((f'`{way}`' for way in ways), 'or')} where the rule should apply."
            context.warn("unused", message, added[0].span, hint)


def _offers(context: Context, phase: Routine) -> bool:
    """Whether an `offer` runs while this is the innermost phase."""
    seen, pending = {phase}, [phase]
    while pending:
        context.finish(routine := pending.pop())
        for other in _called(routine):
            if other is None:
                return True
            if other not in seen and other.sort != "phase":
                seen.add(other)
                pending.append(other)
    return False


def _called(routine: Routine) -> Iterator[Routine | None]:
    """None stands for an offer."""
    yield from routine.before + routine.after
    for node in ir.walk(routine.body):
        if isinstance(node, ir.Invoke):
            yield node.routine
        elif isinstance(node, ir.Ask) and node.op is Op.OFFER:
            yield None


def _unoffered(context: Context) -> None:
    program = context.program
    anywhere = any(_offers(context, watch.guard) for watch in program.watches)
    phases = [phase for phase in program.routines if phase.actions]
    offering = {phase for phase in phases if anywhere or _offers(context, phase)}
    for action in program.actions:
        if not offering.intersection(action.phases):
            message = f"No phase offers `{action.name}`, so no player can ever do it."
            hint = f"Add `offer SIDE` to `{action.phases[0].name}`, or name another phase after `during`."
            context.warn("unoffered-action", message, action.routine.span, hint)


def _unreachable(context: Context, chart: Chart, axis: Axis, what: str) -> None:
    """A key is out of reach if every look-up is known to stay away from it, as a plain roll does."""
    asked = [
        type
        for type in context.asked[axis]
        if not (isinstance(type, t.Whole) and type.low == type.high is not None)
    ]
    if not asked and axis.required != t.INT:
        asked = [axis.required, *context.asked[axis]]
    ranges = [
        closed((type.low, type.high)) for type in asked + context.asked[axis] if isinstance(type, t.Whole)
    ]
    if (
        axis.sort != "numbers"
        or not asked
        or not axis.extent
        or not all(isinstance(x, t.Whole) for x in asked)
    ):
        return
    if axis.clamp:
        first, last = closed(axis.extent)
        ranges = [(min(max(low, first), last), min(max(high, first), last)) for low, high in ranges]
    for key in axis.keys:
        if not any(a <= high and low <= b for a, b in map(closed, key.bands) for low, high in ranges):
            message = f"No look-up can reach the {what} `{key.text}` of `{chart.name}`."
            context.warn("unreachable-row", message, key.span, "Is a modifier missing from the look-up?")
