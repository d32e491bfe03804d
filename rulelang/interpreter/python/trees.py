"""Short ways to build Python syntax trees. In them, S is the position's cells and T is its tracer."""

from __future__ import annotations

import ast
import copy
from typing import Any

LOAD = ast.Load()
# The fields of a function's node differ between versions of Python, so Python makes the first.
_EMPTY_FUNCTION: Any = ast.parse("def f(): pass").body[0]
COMPARISONS = {
    "==": ast.Eq,
    "!=": ast.NotEq,
    "<": ast.Lt,
    "<=": ast.LtE,
    ">": ast.Gt,
    ">=": ast.GtE,
    "in": ast.In,
    "not in": ast.NotIn,
    "is": ast.Is,
    "is not": ast.IsNot,
}


def load(name: str) -> ast.expr:
    return ast.Name(name, LOAD)


def store(name: str) -> ast.expr:
    return ast.Name(name, ast.Store())


def attribute(subject: ast.expr, name: str) -> ast.expr:
    return ast.Attribute(subject, name, LOAD)


def subscript(subject: ast.expr, index: ast.expr | int) -> ast.expr:
    return ast.Subscript(subject, ast.Constant(index) if isinstance(index, int) else index, LOAD)


def call(function: ast.expr, *args: ast.expr) -> ast.expr:
    return ast.Call(function, list(args), [])


def pack(*items: ast.expr) -> ast.expr:
    return ast.Tuple(list(items), LOAD)


def compare(left: ast.expr, sign: str, right: ast.expr) -> ast.expr:
    return ast.Compare(left, [COMPARISONS[sign]()], [right])


def parameters(names: list[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def function_of(name: str, params: list[str], body: list[ast.stmt]) -> ast.FunctionDef:
    node: ast.FunctionDef = copy.copy(_EMPTY_FUNCTION)
    node.name, node.args, node.body = name, parameters(params), body
    return node


def on_position(method: str, *args: ast.expr) -> ast.expr:
    return call(attribute(subscript(load("S"), -1), method), *args)


def on_tracer(method: str, *args: ast.expr) -> ast.expr:
    return call(attribute(load("T"), method), *args)
