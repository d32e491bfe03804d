"""Translates the runtime, and the Python that both engines run, to WebAssembly.

So offers, decisions, dice, triggers, searches and bots are written once. They keep to a small part of Python:

- functions, and classes that do not inherit. Only `Hidden` may be caught
- lists that never change, which are tuples; dictionaries, read with `get`; and sets, only for `in` and `len`
- `for` over a list, `range`, `enumerate` or `zip`; comprehensions; and a generator inside `any` or `all`
- no closures. A book's function is called with the cells first, as always.

There, operators mean what they do in Python. In the runtime they are the processor's. Statements that end
in a `raise` only give up, so an error may be worded in any way. Any other Python is refused.
"""

from __future__ import annotations

import ast
from functools import cache

from rulelang.compiled import wat
from rulelang.compiled.image import Image
from rulelang.compiled.sources import Sources
from rulelang.compiled.translate_expressions import Expressions
from rulelang.compiled.wat import Definition, assign, get
from rulelang.interpreter.own_blocks import OWN_BLOCKS

# What a book's code calls, besides the runtime.
_SHARED_FUNCTIONS = ("refusal", "legal_actor")
_SHARED_METHODS = ("reach", "route", "route_cost")
# Those that are called for each option that a bot weighs, and that do not call themselves directly.
_INLINE = ("Search.listed", "Search.forbidding", "Search.can_finish", "Planner.best", "shared.total_of")
# Only exact odds have these.
_UNUSED_BLOCKS = ("machine/summary", "machine/summarised", "machine/bag_of_dice")


class Runtime:
    """All that is the same for every book."""

    def __init__(self) -> None:
        self.sources = sources = Sources()
        self.image = Image(sources)
        self.definitions: dict[str, Definition] = {}
        # The start of the table of functions. Its first place is empty.
        self.blocks = [None, *(block for block in OWN_BLOCKS if block not in _UNUSED_BLOCKS)]
        self.pending = [source for source in sources.own.values() if source.name != "inline"]
        self.pending += [sources.shared[name] for name in _SHARED_FUNCTIONS]
        self.pending += [*(sources.methods[name] for name in _SHARED_METHODS), sources.initialisers["Routes"]]
        for block in filter(None, self.blocks):
            self._add_block(block)
        while self.pending:
            if (source := self.pending.pop()).name not in self.definitions:
                function = _Function(source, self.image, self.blocks)
                self.definitions[source.name] = function.definition()
                self.pending += function.callees

    def _add_block(self, block: str) -> None:
        source = self.sources.shared[block.removeprefix("machine/")]
        locals = (wat.load_at(get("locals"), 8 * place) for place in range(len(source.node.args.args) - 2))
        body = wat.call(source.name, "global.get $true_cells", get("given"), *locals)
        self.definitions[own_block_name(block)] = Definition(("given", "locals"), body)
        self.pending.append(source)


runtime = cache(Runtime)


def own_block_name(block: str) -> str:
    return block.replace("/", ".")


class _Function(Expressions):
    def definition(self) -> Definition:
        node = self.source.node
        body = f"{self.statements(node.body)} {wat.NOTHING}"
        is_inline = self.source.name in _INLINE or any(
            ast.unparse(decorator) == "inline" for decorator in node.decorator_list
        )
        return Definition(self.params, wat.catching(body) if self.source.is_shared else body, is_inline)

    def statements(self, nodes: list[ast.stmt]) -> str:
        if nodes and isinstance(nodes[-1], ast.Raise):
            return "unreachable"
        return " ".join(map(self.statement, nodes))

    def statement(self, node: ast.stmt) -> str:
        match node:
            case ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None) | ast.Assert():
                return ""
            case ast.Expr(value=value):
                return f"{self.value(value)} drop"
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
                held = [self.spare() for _ in values]
                first = [assign(name, self.value(value)) for name, value in zip(held, values, strict=True)]
                return " ".join([*first, *map(self.bind, targets, map(get, held))])
            case ast.Assign(targets=targets, value=value):
                name = self.spare()
                return " ".join(
                    [assign(name, self.value(value)), *(self.bind(x, get(name)) for x in targets)]
                )
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                return self.statement(ast.Assign([target], value))
            case ast.AugAssign(target=target, op=op, value=value):
                return self.statement(ast.Assign([target], ast.BinOp(target, op, value)))
            case ast.Return(value=value):
                return f"{self.value(value) if value else wat.NOTHING} return"
            case ast.If():
                return wat.when(
                    self.test(node.test), self.statements(node.body), self.statements(node.orelse)
                )
            case ast.While(orelse=[]):
                return wat.looping(f"{self.test(node.test)} i32.eqz", self.statements(node.body))
            case ast.For(orelse=[]):
                return self.loop(node.target, node.iter, self.statements(node.body))
            case ast.Break():
                return "br $break"
            case ast.Continue():
                return "br $continue"
            case ast.With(items=[ast.withitem(context_expr=value, optional_vars=ast.expr() as target)]):
                return self.statements([ast.Assign([target], value), *node.body])
            case ast.Try(handlers=[ast.ExceptHandler(type=ast.Name(id="Hidden")) as handler], finalbody=[]):
                bottom, tried = self.spare(), wat.catching(f"{self.statements(node.body)} br $tried")
                caught = f"{get(bottom)} global.set $stack i64.const 0 global.set $is_hidden"
                handled = f"{tried} drop {caught} {self.statements(handler.body)}"
                return f"{assign(bottom, 'global.get $stack')} block $tried {handled} end"
        raise self.refusal(node)
