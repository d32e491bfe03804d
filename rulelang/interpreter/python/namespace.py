"""The Python module that a program is compiled into, a function at a time.

A node's line number is an index into the table of places. That is how a failure finds its way back
to the rulebook at no cost to play.
"""

from __future__ import annotations

import ast
import traceback
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from rulelang.diagnostics import Span
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.position import Rules
from rulelang.program import ir
from rulelang.program.declarations import Function
from rulelang.values import Value

# Is given each value of one expression, and gives it back. A search can steer by what these see.
Probe = Callable[[Value], Value]


class Namespace:
    def __init__(self, rules: Rules, probes: Mapping[ir.Node, Probe]) -> None:
        self.rules, self.probes = rules, probes
        self.globals: dict[str, Any] = {"__builtins__": {}}
        self._names: dict[object, str] = {}
        self._count = 0
        self._places: list[Span] = []

    def new_name(self) -> str:
        self._count += 1
        return f"g{self._count}"

    def constant(self, value: object) -> str:
        if not (name := self._names.get(id(value))):
            name = self._names[id(value)] = self.new_name()
            self.globals[name] = value
        return name

    def function_name(self, function: Function, mode: Mode) -> str:
        """Until the function is first called, the name holds something that compiles it."""
        mode = mode.needed_for(function)
        if not (name := self._names.get((function, mode))):
            name = self._names[function, mode] = self.new_name()
            self.globals[name] = lambda *args: self.rules.function(function, mode)(*args)
        return name

    def line_for(self, span: Span) -> int:
        if not self._places or self._places[-1] is not span:
            self._places.append(span)
        return len(self._places)

    def places_in(self, failure: BaseException) -> list[Span]:
        """The parts of the book that were running, outermost first."""
        frames = traceback.walk_tb(failure.__traceback__)
        return [self._places[line - 1] for frame, line in frames if frame.f_globals is self.globals]

    def define(self, functions: list[ast.stmt]) -> None:
        for function in functions:
            _spread_lines(function, function.lineno)
        with warnings.catch_warnings():  # Such as Python's opinion of `1 is None`.
            warnings.simplefilter("ignore", SyntaxWarning)
            exec(compile(ast.Module(functions, []), "<rules>", "exec"), self.globals)


def _spread_lines(node: ast.AST, line: int) -> None:
    """As `ast.fix_missing_locations`, which would take a third of all the time spent compiling."""
    fields = node.__dict__
    line = fields.get("lineno", line)
    for value in fields.values():
        for child in value if type(value) is list else (value,):
            if isinstance(child, ast.AST) and not isinstance(child, ast.expr_context):
                _spread_lines(child, line)
    fields["lineno"] = fields["end_lineno"] = line
    fields["col_offset"] = fields["end_col_offset"] = 0
