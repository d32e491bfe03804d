"""Finds the Python that is translated: the runtime, and the parts of the interpreter that both engines run.

Functions, methods and fields are all found by their bare names, since a word does not say its class.
So a field is at the same offset in every class that has it.
"""

from __future__ import annotations

import ast
import importlib
import inspect
import pkgutil
from itertools import count
from types import ModuleType
from typing import NamedTuple

import attrs

from rulelang.bots import tactics
from rulelang.compiled import runtime
from rulelang.interpreter import decisions, dice, offers, requests, routes, settling

SHARED = (offers, decisions, dice, settling, routes, requests, tactics)
# These records start with a number that says which they are.
REQUESTS = (requests.Decision, requests.Roll, requests.Draw, requests.Queue)
SORT_OF_REQUEST = "sort_of_request"


class Source(NamedTuple):
    """A function or a method."""

    # In a module.
    name: str
    node: ast.FunctionDef
    module: ModuleType

    @property
    def is_shared(self) -> bool:
        return self.module in SHARED


class Sources:
    def __init__(self) -> None:
        self.own: dict[str, Source] = {}
        self.shared: dict[str, Source] = {}
        self.methods: dict[str, Source] = {}
        # By the name of each class: the class, its fields, and its `__init__` if it has written one.
        self.classes: dict[str, type] = {}
        self.fields: dict[str, list[str]] = {}
        self.initialisers: dict[str, Source] = {}
        own = [
            importlib.import_module(f"{runtime.__name__}.{x.name}")
            for x in pkgutil.iter_modules(runtime.__path__)
        ]
        for module in (*own, *SHARED):
            for node in ast.parse(inspect.getsource(module)).body:
                if isinstance(node, ast.FunctionDef):
                    self._add_function(node, module)
                elif isinstance(node, ast.ClassDef):
                    self._add_class(node, module)
        self.offsets: dict[str, int] = {}
        for field in (field for fields in self.fields.values() for field in fields):
            beside = {
                self.offsets.get(x) for fields in self.fields.values() if field in fields for x in fields
            }
            self.offsets.setdefault(field, next(offset for offset in count(0, 8) if offset not in beside))

    def _add_function(self, node: ast.FunctionDef, module: ModuleType) -> None:
        found = self.shared if module in SHARED else self.own
        assert node.name not in found, f"there are two functions called {node.name}"
        found[node.name] = Source(f"shared.{node.name}" if module in SHARED else node.name, node, module)

    def _add_class(self, node: ast.ClassDef, module: ModuleType) -> None:
        sort, name = getattr(module, node.name), node.name
        methods = {
            x.name: Source(f"{name}.{x.name}", x, module) for x in node.body if isinstance(x, ast.FunctionDef)
        }
        if sort in REQUESTS:
            fields = [SORT_OF_REQUEST, *sort._fields]
        elif attrs.has(sort):
            fields = list(attrs.fields_dict(sort))
        elif "__init__" in methods:
            self.initialisers[name] = initialiser = methods.pop("__init__")
            targets = (x for x in ast.walk(initialiser.node) if isinstance(x, ast.Attribute))
            fields = list(dict.fromkeys(x.attr for x in targets if isinstance(x.ctx, ast.Store)))
        else:
            return
        assert not methods.keys() & self.methods.keys(), f"{name} shares the name of a method"
        self.classes[name], self.fields[name] = sort, fields
        self.methods |= methods

    def function(self, name: str) -> Source | None:
        """The runtime's stands in for the interpreter's."""
        return self.own.get(name) or self.shared.get(name)

    def method(self, name: str) -> Source | None:
        """Any function of the runtime can be called as a method or a property of its first argument."""
        return self.methods.get(name) or self.own.get(name)

    def size_of(self, class_name: str) -> int:
        """In words."""
        return 1 + max((self.offsets[field] for field in self.fields[class_name]), default=0) // 8
