"""Which dice and modifiers each table is read with.

A table need not say so: its axis may be a plain Int, and its modifiers a list in another rule. So
each look-up's keys are followed back through locals, parameters and returned values. Dice are
claimed only where every look-up that rolls adds up the same ones.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from attrs import Factory, define

from rulelang.analysis.odds.dice import chances
from rulelang.diagnostics import RulesError
from rulelang.program import Program, ir
from rulelang.program import types as t
from rulelang.program.charts import Cell, Chart
from rulelang.program.declarations import Function, Routine
from rulelang.program.operations import Op
from rulelang.program.words import SILENT, Words
from rulelang.syntax import nodes as n
from rulelang.values import Value

WithModifiers = n.Modifiers | n.Const | n.Def
# A real look-up is explained in a few dozen steps, and a chart is read with a few dice.
_MOST_STEPS, _MOST_PIPS = 400, 200
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Throw(NamedTuple):
    """Dice that are added up, and the limits that the book puts on the modified total."""

    dice: int
    sides: int
    least: int | None = None
    most: int | None = None

    def __str__(self) -> str:
        return f"{self.dice if self.dice > 1 else ''}d{self.sides}"

    @property
    def is_small(self) -> bool:
        return self.dice * self.sides <= _MOST_PIPS

    def totals(self, modifier: int) -> Iterator[tuple[int, Fraction]]:
        for roll, share in chances((self.dice, self.sides)).items():
            total = roll + modifier if self.least is None else max(self.least, roll + modifier)
            yield total if self.most is None else min(self.most, total), share


_NO_DICE = Throw(0, 0)


class Test(NamedTuple):
    """Dice, and how their total must compare with a target number, such as ">="."""

    throw: Throw
    sign: str


@define
class ChartUse:
    chart: Chart
    # The dice, and the index of the axis that they are read on; None if the book does not show them.
    throw: Throw | None = None
    axis: int = 0
    # For a chart of target numbers.
    test: Test | None = None
    # Whether any die goes into a key, even where the look-ups do not agree on a `throw`.
    has_dice: bool = False
    # Each list of modifiers that feeds it, with what it changes: an axis's name, or a few words.
    modifiers: dict[Function, str] = Factory(dict)

    def cell_at(self, total: int, other: Value) -> Cell | None:
        """`other` is the key on the other axis, if there is one. None if the chart has no result there."""
        row, column = (total, other) if self.axis == 0 and len(self.chart.axes) == 2 else (other, total)
        try:
            return self.chart.find(row, column, 0)
        except RulesError:
            return None


def chart_uses(program: Program) -> dict[Chart, ChartUse]:
    flow = _Flow(program)
    uses = {chart: ChartUse(chart) for chart in program.charts.values()}
    throws: dict[tuple[Chart, int], set[Throw | None]] = defaultdict(set)
    tests: dict[Chart, set[tuple[Throw | None, str]]] = defaultdict(set)
    for node in flow.nodes:
        if chart := _looked_up(node):
            assert isinstance(node, ir.Apply)
            _, row, column, shift = node.args
            for index, key in enumerate((row, column)[-len(chart.axes) :]):
                throws[chart, index] |= flow.throws(key)
                for function, role in flow.lists(key, chart.axes[index].name):
                    uses[chart].modifiers.setdefault(function, role)
            for function, role in flow.lists(shift, "column"):
                uses[chart].modifiers.setdefault(function, role)
    for roll, target, way in flow.comparisons():
        if (chart := _looked_up(target)) and (found := flow.throws(roll) - {_NO_DICE}):
            tests[chart] |= {(throw, way) for throw in found}
            for function, role in flow.lists(roll, "roll"):
                uses[chart].modifiers.setdefault(function, role)
    for chart, use in uses.items():
        use.test = _only(tests[chart])
        use.has_dice = any(x and x.dice for index in range(len(chart.axes)) for x in throws[chart, index])
        for index, axis in sorted(enumerate(chart.axes), key=lambda pair: not pair[1].dice):
            found = throws[chart, index] - {_NO_DICE}
            throw = found.pop() if len(found) == 1 else None
            if axis.dice and (not throw or throw[:2] != axis.dice):
                throw = Throw(*axis.dice)
            if throw and throw.is_small and axis.sort == "numbers":
                use.throw, use.axis = throw, index
                break
    return uses


def constant_tests(program: Program) -> dict[str, Test]:
    """By name, the constants that are target numbers: every roll against one is made in the same way."""
    flow = _Flow(program)
    tests: dict[str, set[tuple[Throw | None, str]]] = defaultdict(set)
    for roll, target, way in flow.comparisons():
        if isinstance(target, ir.Call) and target.function.sort == "const":
            tests[target.function.name] |= {(throw, way) for throw in flow.throws(roll) - {_NO_DICE}}
    return {name: test for name, found in tests.items() if (test := _only(found))}


def _only(tests: set[tuple[Throw | None, str]]) -> Test | None:
    throw, way = next(iter(tests)) if len(tests) == 1 else (None, "")
    return Test(throw, way) if throw and throw.is_small else None


def _looked_up(node: ir.Node) -> Chart | None:
    match node:
        case ir.Apply(op=Op.LOOK_UP, args=(ir.Const(value=Chart() as chart), *_)):
            return chart
    return None


def _sum(a: Throw | None, b: Throw | None) -> Throw | None:
    if a is None or b is None or (a.dice and b.dice and (a.sides != b.sides or a.sides == 66)):
        return None
    if a.dice and b.dice and (a[2:], b[2:]) != (_NO_DICE[2:], _NO_DICE[2:]):
        return None
    return Throw(a.dice + b.dice, a.sides or b.sides)


def _limited(throws: set[Throw | None], least: int | None, most: int | None) -> set[Throw | None]:
    return {
        Throw(x.dice, x.sides, x.least if least is None else least, x.most if most is None else most)
        if x and x.dice
        else x
        for x in throws
    }


class _Flow:
    """Where each local and each returned value of a book may come from, leaving out its examples."""

    def __init__(self, program: Program) -> None:
        names = {x.name for x in program.book.declarations if isinstance(x, WithModifiers) and x.clauses}
        self.with_clauses = {x for x in program.functions if x.name in names and x.sort != "part"}
        self.nodes: list[ir.Node] = []
        self.sources: dict[object, list[ir.Expr]] = defaultdict(list)
        self.arguments: dict[ir.Local, list[ir.Expr]] = defaultdict(list)
        self.steps = 0
        owners: list[Function | Routine] = [*program.functions, *program.routines]
        for owner in (owner for owner in owners if owner.sort not in ("example", "text")):
            for node in reversed(list(ir.walk(owner.body))):
                self.nodes.append(node)
                match node:
                    case ir.Set(local=local, value=value):
                        self.sources[local].append(value)
                    case ir.Return(value=value):
                        self.sources[owner].append(value)
                    case ir.Call(function=callee, args=args) | ir.Invoke(routine=callee, args=args):
                        for local, value in zip(callee.locals, args, strict=False):
                            self.arguments[local].append(value)

    def plain(self, node: ir.Expr) -> ir.Expr:
        """What a local stands for, if it is only ever given one value."""
        values = self.sources[node.local] if isinstance(node, ir.Get) else []
        return values[0] if len(values) == 1 else node

    def comparisons(self) -> Iterator[tuple[ir.Expr, ir.Expr, str]]:
        """Each in both directions: what may be a roll, what may be its target, and the sign between."""
        for node in self.nodes:
            if isinstance(node, ir.Compare) and len(node.operands) == 2 and node.operators[0] in _MIRRORED:
                (left, right), (sign,) = node.operands, node.operators
                yield left, self.plain(right), sign
                yield right, self.plain(left), _MIRRORED[sign]

    def lists(self, key: ir.Expr, role: str) -> Iterator[tuple[Function, str]]:
        """The lists of modifiers whose totals go into a key."""
        # Inside a call that we came in by, its arguments are known, so other callers' do not count.
        pending: list[tuple[ir.Node, str, bool]] = [(key, role, False)]
        seen: set[ir.Node] = set()
        for node, role, is_inside in pending:  # It grows as we go.
            if node in seen or getattr(node, "type", None) is t.BOOL:
                continue
            seen.add(node)
            following: Iterable[ir.Node] = ir.children(node)
            match node:
                case ir.Call(function=function) if function in self.with_clauses:
                    yield function, role
                    continue
                case ir.Call(function=callee) | ir.Invoke(routine=callee) if _is_key(node.type):
                    pending += [(value, role, True) for value in self.sources[callee]]
                case ir.Get(local=local) if _is_key(node.type):
                    following = self.sources[local] + ([] if is_inside else self.arguments[local])
                case ir.Apply(op=Op.SHIFT, args=(_, column, by)):
                    following = [column]
                    pending.append((by, "column", is_inside))
                case ir.Apply(op=Op.LOOK_UP) | ir.Read():
                    continue
            pending += [(child, role, is_inside) for child in following]

    def throws(self, key: ir.Expr) -> set[Throw | None]:
        """The dice that may be added into a key. None stands for dice that are used in some other way."""
        self.steps = 0
        return self._throws(key, {}, frozenset())

    def _throws(
        self, node: ir.Expr, bound: Mapping[ir.Local, set[Throw | None]], path: frozenset[object]
    ) -> set[Throw | None]:
        def of(*values: ir.Expr, through: object = None) -> set[Throw | None]:
            found = (self._throws(value, bound, path | {through}) for value in values)
            return {throw for throws in found for throw in throws} or {_NO_DICE}

        self.steps += 1
        if self.steps > _MOST_STEPS:
            return {None}
        match node:
            case ir.Ask(op=Op.ROLL, args=(ir.Const(value=dice),)):
                return {Throw(*dice)}
            case ir.Get(local=local) if local in bound:
                return bound[local]
            case ir.Get(local=local) if local not in path:
                found = of(*self.sources[local], *self.arguments[local], through=local)
                # `total += roll d6` may be run any number of times.
                adds_dice = any(
                    any(isinstance(x, ir.Get) and x.local is local for x in ir.walk([value]))
                    and of(value, through=local) != {_NO_DICE}
                    for value in self.sources[local]
                )
                return {None} if adds_dice else found
            case ir.Call(function=callee, args=args) | ir.Invoke(routine=callee, args=args):
                given = {local: of(value) for local, value in zip(callee.locals, args, strict=False)}
                if callee in path or (
                    isinstance(node, ir.Call) and all(x == {_NO_DICE} for x in given.values())
                ):
                    return {_NO_DICE}
                results = (self._throws(value, given, path | {callee}) for value in self.sources[callee])
                return {throw for throws in results for throw in throws} or {_NO_DICE}
            case ir.Sequence(value=value) | ir.Apply(op=Op.PRESENT, args=(value, _)):
                return of(value)
            case ir.Apply(op=Op.REVEAL, args=(value,)):
                return of(value)
            case ir.Apply(op=Op.COLUMN, args=(_, value)) | ir.Apply(op=Op.SHIFT, args=(_, value, _)):
                return of(value)
            case ir.Conditional(then=then, otherwise=otherwise):
                return of(then, otherwise)
            case ir.Apply(op=Op.PLUS | Op.PLUS_FRACTION, args=(left, right)):
                lefts, rights = of(left), of(right)
                return {_sum(a, b) for a in lefts for b in rights}
            case ir.Apply(op=Op.MINUS, args=(left, right)) if of(right) == {_NO_DICE}:
                return {_sum(throw, _NO_DICE) for throw in of(left)}
            case ir.Apply(op=Op.BOUNDED, args=(value, _), type=t.Whole() as bounds):
                return _limited(of(value), bounds.low, bounds.high) if bounds.clamp else of(value)
            case ir.Apply(
                op=Op.MIN | Op.MAX, args=(ir.Const(value=end), value) | (value, ir.Const(value=end))
            ):
                return _limited(of(value), *((None, end) if node.op is Op.MIN else (end, None)))
            case ir.Apply(op=Op.LOOK_UP):
                return {_NO_DICE}
            case ir.Apply(args=args) if of(*args) != {_NO_DICE}:
                return {None}
        return {_NO_DICE}


def _is_key(type: t.Type) -> bool:
    return t.is_numeric(t.required(type)) or isinstance(type, t.Enum)


def is_rolled(words: Words, chart: Chart, use: ChartUse) -> bool:
    """A chart that no die is read on is only a list of values, such as the costs of terrain. The book's
    `words` may say otherwise."""
    log = words[chart.name].log
    has_dice = use.has_dice or use.test or any(axis.dice for axis in chart.axes)
    return log != SILENT and bool(log or has_dice or chart.declaration.finds_columns)
