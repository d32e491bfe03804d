"""Compiles an expression without effects to a Python syntax tree.

No word of a rulebook becomes code: every name in the tree is made up here, and every value goes
in as an object. A node's line number is an index into the code's table of places, which is how
a failure finds its way back to the rulebook at no cost to play.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from rulelang.check import ir
from rulelang.check import types as t
from rulelang.check.scope import mentioned
from rulelang.diagnostics import Span
from rulelang.interpreter import costs, offers, runtime, veil
from rulelang.interpreter.comprehensions import comprehension, is_distinct
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.position import Cells
from rulelang.interpreter.routes import Routes
from rulelang.interpreter.trees import (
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
from rulelang.values import Member, Thing

if TYPE_CHECKING:
    from rulelang.interpreter.code import Code

N = TypeVar("N", bound=ast.expr | ast.stmt)
_LONGEST_READY_RANGE = 100
# The operations whose time grows with their lists and texts, and their fuel for each item.
_LINEAR: dict[str, float] = {
    **dict.fromkeys(("sum", "min_of", "max_of", "any", "all", "join", "reverse", "take"), costs.PER_ITEM),
    **dict.fromkeys(("unique", "options", "create", "agree"), costs.PER_ITEM),
    **dict.fromkeys(("bag", "bounded", "text", "wording", "without"), 2),
    "sort": 8,
}
# Those that put values inside another.
_NESTING = ("list", "join", "construct", "with_fields")


class Emitter:
    def __init__(self, code: Code, mode: Mode) -> None:
        self.code, self.mode = code, Mode.PLAIN if mode is Mode.MERGING else mode
        self.is_traced = mode is Mode.TRACED
        self.names: dict[ir.Local, str] = {}
        # In a traced routine, each local has a second variable that holds its taint.
        self.shadows: dict[ir.Local, str] = {}
        self.loops = 0
        # Whether it is compiling a function, during which no state can change.
        self.is_pure = False

    def at(self, node: N, span: Span) -> N:
        node.lineno = self.code.place(span)
        return node

    def name(self, local: ir.Local, prefix: str = "v") -> str:
        return self.names.setdefault(local, f"{prefix}{len(self.names)}")

    def constant(self, value: object) -> ast.expr:
        if value is None or isinstance(value, int):
            return ast.Constant(value)
        return load(self.code.constant(value))

    def helper(self, function: Callable[..., object], *args: ast.expr) -> ast.expr:
        return call(self.constant(function), *args)

    def __call__(self, node: ir.Expr) -> ast.expr:
        value, probe = self._emit(node), self.code.probes.get(node)
        if _nests(node):
            value = self.helper(costs.measured, load("S"), value)
        return self.at(self.helper(probe, value) if probe else value, node.span)

    def _emit(self, node: ir.Expr) -> ast.expr:
        match node:
            case ir.Get(local=local):
                value = load(self.name(local))
                return on_tracer("use", load(self.shadows[local]), value) if local in self.shadows else value
            case ir.Const(value=value):
                is_named = isinstance(value, Thing)
                return self.known_by_name(node, self.constant(value)) if is_named else self.constant(value)
            case ir.Read():
                return self.read(node)
            case ir.Op():
                return self.operation(node)
            case ir.Compare():
                return self.comparison(node)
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
            case ir.Call(function=function, args=args):
                if not self.is_traced and (fixed := self.code.folded(function)):
                    return self._emit(fixed)
                is_hashed = function.has_loop or function.is_recursive
                given = map(self.weighed if is_hashed else self, args)
                return call(load(self.code.function_name(function, self.mode)), load("S"), *given)
            case ir.Refusal(action=action, actor=actor, args=args):
                picks = pack(*map(self, args))
                who = self(actor) if actor else self.constant(None)
                return self.helper(
                    offers.refusal, load("S"), self.constant(self.mode), self.constant(action), who, picks
                )
            case ir.Visible(side=side, value=value):
                veiled = Emitter(self.code, Mode.VEILED)
                veiled.names = self.names
                return self.helper(
                    veil.visible, load("S"), self(side), ast.Lambda(parameters([]), veiled(value))
                )
        raise AssertionError(node)

    def known_by_name(self, node: ir.Expr, value: ast.expr) -> ast.expr:
        if self.mode is Mode.PLAIN or not any(kind.hides for kind in t.kinds_in(node.type)):
            return value
        return on_tracer("named", value) if self.is_traced else self.helper(veil.named, load("S"), value)

    def read(self, node: ir.Read) -> ast.expr:
        source, key = node.store, self.weighed(node.key) if node.key else self.constant(None)
        if self.is_traced:
            return on_tracer("read", self.constant(source), key)
        if self.mode is Mode.VEILED and source.hides:
            return self.helper(veil.peek, load("S"), self.constant(source), key)
        if source.keys and source in self.code.droppers:
            return on_position("get", self.constant(source), key)
        column = subscript(load("S"), source.index)
        if source.keys:
            default = subscript(self.constant(self.code.defaults), source.index)
            is_known = self.code.has_started or not source.default
            default = self.constant(self.code.defaults[source.index]) if is_known else default
            return call(attribute(column, "get"), key, default)
        return subscript(column, attribute(key, "index") if source.kind else 0)

    def comparison(self, node: ir.Compare) -> ast.expr:
        left, right = node.operands[:2]
        match node.operators, right:
            case ("==" | "!=" as sign,), _ if _has_identity(left) or _has_identity(right):
                return compare(self(left), "is" if sign == "==" else "is not", self(right))
            case ("in" | "not in" as sign,), ir.Op(name="range", args=(low, high)) if isinstance(
                left.type, t.Whole
            ):
                numbers = self.helper(range, self(low), ast.BinOp(self(high), ast.Add(), ast.Constant(1)))
                return compare(self(left), sign, numbers)
            case ("in" | "not in" as sign,), _ if _has_identity(left) and (members := self.members(right)):
                return compare(self(left), sign, self.constant(members))
        signs: list[ast.cmpop] = [COMPARISONS[sign]() for sign in node.operators]
        return ast.Compare(self(left), signs, [*map(self.weighed, node.operands[1:])])

    def members(self, node: ir.Expr) -> frozenset[object] | None:
        """A list that is the same all game, as a set."""
        if self.is_traced or node in self.code.probes:
            return None
        if isinstance(node, ir.Op) and node.name == "list" and all(map(_is_plain_constant, node.args)):
            return frozenset(arg.value for arg in node.args if isinstance(arg, ir.Const))
        fixed = self.code.folded(node.function) if isinstance(node, ir.Call) else None
        return frozenset(fixed.value) if fixed else None

    def operation(self, node: ir.Op) -> ast.expr:
        name = node.name
        if name == "wording" and self.is_traced:
            return pack(*(on_tracer("piece", on_tracer("set_aside"), self.weighed(x)) for x in node.args))
        if name == "reveal" and self.is_traced:
            return on_tracer("reveal", on_tracer("set_aside"), self(node.args[0]))
        if name == "range" and all(isinstance(end, ir.Const) for end in node.args):
            low, high = (end.value for end in node.args if isinstance(end, ir.Const))
            if high - low < _LONGEST_READY_RANGE:
                return self.constant(tuple(range(low, high + 1)))
        if name == "search":
            starts, step = node.args
            assert isinstance(step, ir.Call)
            cost = self.constant(self.mode), self.constant(step.function)
            return self.helper(Routes, load("S"), *cost, *map(self, (starts, *step.args)))
        args = [self.weighed(arg, _LINEAR[name]) if name in _LINEAR else self(arg) for arg in node.args]
        match name:
            case "sum" if node.type is t.NUMBER:
                return self.helper(runtime.sum_of_fractions, *args)
            case "near" | "hex_column" | "hex_row" | "hex_on_map":
                return attribute(args[0], name.removeprefix("hex_"))
            case "reach" | "route" | "route_cost":
                return call(attribute(args[0], name), load("S"), args[1])
            case "add" if all(
                isinstance(arg, ast.Name) for arg in args
            ):  # Even 0 is slow to add to a fraction.
                return ast.IfExp(args[0], ast.BinOp(args[0], ast.Add(), args[1]), args[1])
            case "+" | "add" | "-":
                return ast.BinOp(args[0], ast.Sub() if name == "-" else ast.Add(), args[1])
            case "%" | "floor_divide" if isinstance(node.args[1], ir.Const) and node.args[1].value:
                return ast.BinOp(args[0], ast.Mod() if name == "%" else ast.FloorDiv(), args[1])
            case "present" if self.is_pure and not any(local.is_variable for local in mentioned(node.args)):
                return args[0]
            case "field" if (position := _position_of_field(node)) is not None:
                return subscript(subscript(args[0], 1), position)
            case "not" | "negate":
                return ast.UnaryOp(ast.Not() if name == "not" else ast.USub(), args[0])
            case "is_none":
                return compare(args[0], "is", ast.Constant(None))
            case "list" if all(_is_plain_constant(arg) for arg in node.args):
                return self.constant(tuple(arg.value for arg in node.args if isinstance(arg, ir.Const)))
            case "list" | "wording":
                return pack(*args)
            case "reveal":
                return args[0]
            case "text":
                args = [self.known_by_name(part, arg) for part, arg in zip(node.args, args, strict=True)]
            case "options" if is_distinct(node.args[0]):
                return args[0]
            case "options":
                return self.helper(offers.distinct, load("S"), *args)
            case "legal_actor":
                return self.helper(offers.legal_actor, load("S"), self.constant(self.mode), *args)
            case "look_up" | "has" | "column" | "say" | "create" | "delete" | "secrecy" if self.is_traced:
                return on_tracer(name, *args)
            case "say":
                return on_position("say", args[1])
            case "secrecy":
                return on_position("keep_secrets", *args)
            case "create" | "delete":
                return self.helper(_create if name == "create" else _delete, load("S"), *args)
        if name in runtime.ON_POSITION:
            return self.helper(runtime.ON_POSITION[name], load("S"), *args)
        return self.helper(runtime.OPERATIONS[name], *args)

    def weighed(self, node: ir.Expr, rate: float = costs.PER_ITEM) -> ast.expr:
        """A value that is about to be gone through. A long one pays, so that a loop round it cannot hang."""
        if isinstance(node, ir.Const) or (isinstance(node, ir.Op) and node.name == "list") or _nests(node):
            return self(node)
        if costs.is_deep(node.type):
            return self.at(self.helper(costs.measured, load("S"), self(node), ast.Constant(rate)), node.span)
        if not costs.has_length(node.type):
            return self(node)
        is_slow = t.core(node.type) is t.NUMBER or isinstance(t.core(node.type), t.Variants)
        return self.items(self(node), rate * 8 if is_slow else rate, node.span)

    def items(self, items: ast.expr, rate: float, span: Span) -> ast.expr:
        """A list that pays so much for each item, unless that comes to little and few loops are round it."""
        length = self.helper(len, ast.NamedExpr(ast.Name("W", ast.Store()), items))
        is_long = compare(length, ">", ast.Constant(0 if self.loops > 1 else int(costs.TOLL / rate)))
        paid = self.helper(runtime.charged, load("S"), load("W"), ast.Constant(rate))
        return self.at(ast.IfExp(is_long, paid, load("W")), span)

    def is_alive(self, local: ir.Local) -> ast.expr | None:
        """The test by which a loop skips deleted things, if there can be any."""
        if isinstance(local.type, t.Kind) and local.type.is_deleted:
            alive = subscript(load("S"), local.type.alive.index)
            return subscript(alive, attribute(load(self.name(local)), "index"))
        return None


def _nests(node: ir.Expr) -> bool:
    is_maker = isinstance(node, ir.Comprehension) or (isinstance(node, ir.Op) and node.name in _NESTING)
    return is_maker and costs.is_deep(node.type)


def _has_identity(node: ir.Expr) -> bool:
    """Whether its value is equal only to itself."""
    is_none = isinstance(node, ir.Const) and node.value is None
    return is_none or isinstance(t.required(node.type), t.Kind | t.Enum)


def _is_plain_constant(node: ir.Expr) -> bool:
    return isinstance(node, ir.Const) and (
        isinstance(node.value, int | Member) or (isinstance(node.type, t.Kind) and not node.type.hides)
    )


def _position_of_field(node: ir.Op) -> int | None:
    """Among a result's or record's parts, if all its cases agree."""
    subject, name = node.args
    type = t.required(subject.type)
    assert isinstance(name, ir.Const)
    shapes = [case.shape for case in type.cases.values()] if isinstance(type, t.Variants) else []
    positions = {shape.fields.index(name.value) for shape in shapes if name.value in shape.fields}
    return positions.pop() if len(positions) == 1 else None


def _create(
    cells: Cells, site: tuple[t.Kind, tuple[object, ...], object], model: object, *values: object
) -> object:
    return cells[-1].create(site[0], model, dict(zip(site[1], values, strict=True)))


def _delete(cells: Cells, site: tuple[t.Kind, object], thing: Thing) -> None:
    cells[-1].delete(site[0], thing)
