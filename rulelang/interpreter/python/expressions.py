"""Writes an expression of a block as a Python syntax tree."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from typing import TypeVar

from rulelang.diagnostics import Span
from rulelang.interpreter import offers, operations, sizes, veil
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.python.comprehensions import comprehension
from rulelang.interpreter.python.namespace import Namespace, Probe
from rulelang.interpreter.python.trees import (
    COMPARISONS,
    attribute,
    call,
    compare,
    load,
    on_position,
    on_tracer,
    pack,
    parameters,
    subscript,
)
from rulelang.interpreter.trace.tracer import Tracer
from rulelang.lower.blocks import Counted, Measured, unpaid
from rulelang.lower.fuel import has_identity, is_range_test
from rulelang.lower.shortcuts import is_distinct, position_of_field, ready_list
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.operations import BY_LINKS, Op
from rulelang.values import Thing

N = TypeVar("N", bound=ast.expr | ast.stmt)
# In a traced game, the tracer carries these out.
_TRACED: dict[Op, Callable[..., object]] = {
    Op.LOOK_UP: Tracer.look_up,
    Op.HAS: Tracer.has,
    Op.COLUMN: Tracer.column,
    Op.SAY: Tracer.say,
    Op.CREATE: Tracer.create,
    Op.DELETE: Tracer.delete,
    Op.SECRECY: Tracer.secrecy,
}
_HEX_FIELDS = {Op.NEAR: "near", Op.HEX_COLUMN: "column", Op.HEX_ROW: "row", Op.HEX_ON_MAP: "on_map"}


class Emitter:
    """Call it with an expression. One serves a whole function or routine, in one mode."""

    def __init__(
        self,
        namespace: Namespace,
        mode: Mode,
        originals: Mapping[ir.Node, ir.Node],
        is_in_function: bool = False,
    ) -> None:
        self.namespace, self.rules, self.originals = namespace, namespace.rules, originals
        self.mode, self.is_traced = mode, mode is Mode.TRACED
        # No state can change while a function runs.
        self.is_in_function = is_in_function
        self.names: dict[ir.Local, str] = {}
        # In a traced routine, the variable that holds the taint of each local.
        self.taint_names: dict[ir.Local, str] = {}
        # The Python functions that comprehensions have become.
        self.helpers: list[ast.stmt] = []

    def at(self, node: N, span: Span) -> N:
        node.lineno = self.namespace.line_for(span)
        return node

    def name(self, local: ir.Local) -> str:
        return self.names.setdefault(local, f"v{len(self.names)}")

    def taint_name(self, local: ir.Local) -> str:
        return self.taint_names.setdefault(local, f"t{len(self.taint_names)}")

    def constant(self, value: object) -> ast.expr:
        if value is None or isinstance(value, int):
            return ast.Constant(value)
        return load(self.namespace.constant(value))

    def helper(self, function: Callable[..., object], *args: ast.expr) -> ast.expr:
        return call(self.constant(function), *args)

    def probe_of(self, node: ir.Node) -> Probe | None:
        return self.namespace.probes.get(self.originals.get(node, node))

    def __call__(self, node: ir.Expr) -> ast.expr:
        value, probe = self._emit(node), self.probe_of(node)
        return self.at(self.helper(probe, value) if probe else value, node.span)

    def _emit(self, node: ir.Expr) -> ast.expr:
        match node:
            case ir.Get(local=local):
                value, taint = load(self.name(local)), self.taint_names.get(local)
                return on_tracer("use", load(taint), value) if taint else value
            case ir.Const(value=value):
                is_named = isinstance(value, Thing)
                return self.known_by_name(node, self.constant(value)) if is_named else self.constant(value)
            case ir.Read():
                return self.read(node)
            case ir.Apply():
                result, kind = self.whole_operation(node) or self.operation(node), self.rules.program.map
                if self.is_traced and node.op in BY_LINKS and kind and kind.joined_by:
                    return on_tracer("use_links", self.constant(kind), result)
                return result
            case ir.Compare():
                return self.comparison(node)
            case ir.Call(function=function, args=args):
                if not self.is_traced and (fixed := self.rules.folded(function)):
                    return self._emit(fixed)
                return call(
                    load(self.namespace.function_name(function, self.mode)), load("S"), *map(self, args)
                )
            case ir.Logic(operands=(only,)):
                return self(only)
            case ir.Logic(operator=operator, operands=operands):
                return ast.BoolOp(ast.And() if operator == "and" else ast.Or(), [*map(self, operands)])
            case ir.Conditional():
                return ast.IfExp(self(node.condition), self(node.then), self(node.otherwise))
            case ir.Comprehension() if self.is_traced:
                return on_tracer("end_survey", on_tracer("begin_survey"), comprehension(self, node))
            case ir.Comprehension():
                return comprehension(self, node)
            case Counted():
                return self.counted(node, self(node.value))
            case Measured():
                return self.helper(sizes.measured, load("S"), self(node.value), ast.Constant(node.rate))
            case ir.Refusal(action=action, actor=actor, args=args):
                picks, who = pack(*map(self, args)), self(actor) if actor else self.constant(None)
                return self.helper(
                    offers.refusal, load("S"), *map(self.constant, (self.mode, action)), who, picks
                )
            case ir.Visible(side=side, value=value):
                veiled = Emitter(self.namespace, Mode.VEILED, self.originals)
                veiled.names, veiled.helpers = self.names, self.helpers
                return self.helper(
                    veil.visible, load("S"), self(side), ast.Lambda(parameters([]), veiled(value))
                )
        raise AssertionError(node)

    def counted(self, node: Counted, items: ast.expr) -> ast.expr:
        length = self.helper(len, ast.NamedExpr(ast.Name("W", ast.Store()), items))
        paid = self.helper(operations.charged, load("S"), load("W"), ast.Constant(node.rate))
        return self.at(ast.IfExp(compare(length, ">", ast.Constant(node.free)), paid, load("W")), node.span)

    def known_by_name(self, node: ir.Expr, value: ast.expr) -> ast.expr:
        if self.mode is Mode.PLAIN or not any(kind.hides for kind in t.kinds_in(node.type)):
            return value
        return on_tracer("named", value) if self.is_traced else self.helper(veil.named, load("S"), value)

    def read(self, node: ir.Read) -> ast.expr:
        source, key, defaults = (
            node.store,
            self(node.key) if node.key else self.constant(None),
            self.rules.defaults,
        )
        if self.is_traced:
            return on_tracer("read", self.constant(source), key)
        if self.mode is Mode.VEILED and source.hides:
            return self.helper(veil.peek, load("S"), self.constant(source), key)
        if source.keys and source in self.rules.deletable_in:
            return on_position("get", self.constant(source), key)
        column = subscript(load("S"), source.index)
        if not source.keys:
            return subscript(column, attribute(key, "index") if source.kind else 0)
        if self.rules.has_started or not source.default:
            return call(attribute(column, "get"), key, self.constant(defaults[source.index]))
        return call(attribute(column, "get"), key, subscript(self.constant(defaults), source.index))

    def comparison(self, node: ir.Compare) -> ast.expr:
        left, right = node.operands[:2]
        match node.operators, right:
            case ("==" | "!=" as sign,), _ if has_identity(left) or has_identity(right):
                return compare(self(left), "is" if sign == "==" else "is not", self(right))
            case (sign,), ir.Apply(args=(low, high)) if is_range_test(node):
                numbers = self.helper(range, self(low), ast.BinOp(self(high), ast.Add(), ast.Constant(1)))
                return compare(self(left), sign, numbers)
            case ("in" | "not in" as sign,), _ if has_identity(left) and (members := self.members(right)):
                return compare(self(left), sign, self.constant(members))
        signs: list[ast.cmpop] = [COMPARISONS[sign]() for sign in node.operators]
        return ast.Compare(self(left), signs, [*map(self, node.operands[1:])])

    def members(self, node: ir.Expr) -> frozenset[object] | None:
        """A list that is the same all game, as a set."""
        node = unpaid(node)
        if self.is_traced or self.probe_of(node):
            return None
        if (items := ready_list(node)) is not None:
            return frozenset(items)
        fixed = self.rules.folded(node.function) if isinstance(node, ir.Call) else None
        return frozenset(fixed.value) if fixed else None

    def whole_operation(self, node: ir.Apply) -> ast.expr | None:
        """For those that do not simply work out each argument in turn."""
        match node.op, node.args:
            case Op.WORDING, pieces if self.is_traced:
                return pack(*(on_tracer("piece", on_tracer("set_aside"), self(x)) for x in pieces))
            case Op.REVEAL, (value,) if self.is_traced:
                return on_tracer("reveal", on_tracer("set_aside"), self(value))
            case Op.RANGE, _ if (numbers := ready_list(node)) is not None:
                return self.constant(numbers)
            case Op.SEARCH, (starts, ir.Call() as step):
                cost = self.constant(self.mode), self.constant(step.function)
                return self.helper(
                    operations.IN_MODE[Op.SEARCH], load("S"), *cost, *map(self, (starts, *step.args))
                )
        return None

    def operation(self, node: ir.Apply) -> ast.expr:
        op, args = node.op, [*map(self, node.args)]
        if inline := self.inline(node, args):
            return inline
        if op is Op.TEXT:
            args = [self.known_by_name(part, arg) for part, arg in zip(node.args, args, strict=True)]
        if self.is_traced and op in _TRACED:
            return self.helper(_TRACED[op], load("T"), *args)
        if op in operations.IN_MODE:
            return self.helper(operations.IN_MODE[op], load("S"), self.constant(self.mode), *args)
        if op in operations.ON_POSITION:
            return self.helper(operations.ON_POSITION[op], load("S"), *args)
        return self.helper(operations.ON_VALUES[op], *args)

    def inline(self, node: ir.Apply, args: list[ast.expr]) -> ast.expr | None:
        """What `operations` would give, in Python that is quicker than a call."""
        match op := node.op:
            case Op.NOT | Op.NEGATE:
                return ast.UnaryOp(ast.Not() if op is Op.NOT else ast.USub(), args[0])
            case Op.PLUS_FRACTION if all(isinstance(arg, ast.Name) for arg in args):
                # Even 0 is slow to add to a fraction.
                return ast.IfExp(args[0], ast.BinOp(args[0], ast.Add(), args[1]), args[1])
            case Op.PLUS | Op.PLUS_FRACTION | Op.MINUS:
                return ast.BinOp(args[0], ast.Sub() if op is Op.MINUS else ast.Add(), args[1])
            case Op.REMAINDER | Op.FLOOR_DIVIDE if isinstance(node.args[1], ir.Const) and node.args[1].value:
                return ast.BinOp(args[0], ast.Mod() if op is Op.REMAINDER else ast.FloorDiv(), args[1])
            case Op.SUM if node.type is not t.NUMBER:
                return self.helper(sum, *args)
            case Op.PRESENT if self.is_in_function and not any(
                x.is_variable for x in ir.mentioned(node.args)
            ):
                return args[0]
            case Op.FIELD if (position := position_of_field(node)) is not None:
                return subscript(subscript(args[0], 1), position)
            case Op.LOOK_UP if not self.is_traced:
                return attribute(call(attribute(args[0], "find"), *args[1:]), "value")
            case Op.IS_NONE:
                return compare(args[0], "is", ast.Constant(None))
            case Op.LIST if (items := ready_list(node)) is not None:
                return self.constant(items)
            case Op.LIST | Op.WORDING:
                return pack(*args)
            case Op.OPTIONS if is_distinct(node.args[0]):
                return args[0]
        return attribute(args[0], _HEX_FIELDS[op]) if op in _HEX_FIELDS else None

    def is_alive(self, local: ir.Local) -> ast.expr | None:
        """The test by which a loop skips deleted things, if there can be any."""
        if isinstance(local.type, t.Kind) and local.type.is_deleted:
            alive = subscript(load("S"), local.type.alive.index)
            return subscript(alive, attribute(load(self.name(local)), "index"))
        return None
