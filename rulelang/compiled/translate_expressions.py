"""The expressions of the Python that `translate` takes, with the loops and assignments inside them."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Sequence
from fractions import Fraction

from rulelang.compiled import wat
from rulelang.compiled.image import Image
from rulelang.compiled.runtime.memory import ARGUMENTS
from rulelang.compiled.runtime.words import LARGEST_MIDDLE, Instruction, run_function
from rulelang.compiled.sources import REQUESTS, SORT_OF_REQUEST, Source
from rulelang.compiled.wat import AS_TEST, AS_WORD, assign, call, const, do, get

# Each operator on words, and as Python has it.
_OPERATORS: dict[type, tuple[str, str]] = {
    ast.Add: ("i64.add", "call $plus"),
    ast.Sub: ("i64.sub", "call $minus"),
    ast.Mult: ("i64.mul", "call $times"),
    ast.FloorDiv: ("call $whole_quotient", "call $floor_divide"),
    ast.Mod: ("call $whole_remainder", "call $remainder"),
    ast.LShift: ("i64.shl", "i64.shl"),
    ast.RShift: ("i64.shr_s", ""),
    ast.BitAnd: ("i64.and", ""),
    ast.BitOr: ("i64.or", ""),
    ast.BitXor: ("i64.xor", ""),
}
_SIGNS: dict[type, str] = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Is: "==",
    ast.IsNot: "!=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
# The runtime's names for Python's own functions.
_BUILT_INS = {
    "tuple": "items_of",
    "set": "set_of",
    "sorted": "in_order",
    "reversed": "backwards",
    "sum": "total",
    "min": "lesser",
    "max": "greater",
    "Fraction": "divide",
}
_UNKNOWN = object()


class Expressions:
    def __init__(self, source: Source, image: Image, blocks: Sequence[str | None]) -> None:
        """Its constants go in the image. The `blocks` are the start of the table of functions."""
        self.source, self.sources, self.image, self.blocks = source, image.sources, image, blocks
        # The functions that it calls.
        self.callees: list[Source] = []
        self.is_shared, arguments = source.is_shared, source.node.args
        self.params = [arg.arg for arg in (*arguments.args, *filter(None, [arguments.vararg]))]
        names = (x for x in ast.walk(source.node) if isinstance(x, ast.Name))
        self.locals = {*self.params, *(x.id for x in names if isinstance(x.ctx, ast.Store))}
        lists = (
            arg
            for arg in arguments.args
            if arg.annotation and ast.unparse(arg.annotation) in ("Args", "Items")
        )
        self.lists = {arg.arg for arg in lists}
        self._spares = 0

    def spare(self) -> str:
        self._spares += 1
        return f"spare{self._spares}"

    def refusal(self, node: ast.AST) -> NotImplementedError:
        return NotImplementedError(f"{self.source.name} cannot be compiled, for `{ast.unparse(node)}`")

    def known(self, node: ast.expr) -> object:
        """The value of a constant, or of a name in the module."""
        match node:
            case ast.Constant(value=value):
                return value
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() as value)):
                return -value
            case ast.Name(id=name) if name not in self.locals and name != "G":
                return getattr(self.source.module, name, _UNKNOWN)
            case ast.Attribute(value=subject, attr=name) if (owner := self.known(subject)) is not _UNKNOWN:
                return getattr(owner, name)
            case ast.Tuple(elts=parts) if _UNKNOWN not in (items := tuple(map(self.known, parts))):
                return items
        return _UNKNOWN

    def constant(self, value: object) -> str:
        if isinstance(value, str) and value in self.blocks:
            return const(self.blocks.index(value))
        if isinstance(value, int):
            return const(value)
        return const(self.image.word(Fraction(value) if isinstance(value, float) else value))

    def value(self, node: ast.expr) -> str:
        if (known := self.known(node)) is not _UNKNOWN:
            return self.constant(known)
        match node:
            case ast.Name(id=name) if name in self.locals:
                return get(name)
            case ast.Attribute(value=ast.Name(id="G"), attr=register):
                return f"global.get ${register}"
            case ast.Attribute(value=subject, attr=field) if field in self.sources.offsets:
                return wat.load_at(self.value(subject), self.sources.offsets[field])
            case ast.Attribute(value=subject, attr=name) if source := self.sources.method(name):
                return self.invoke(source, [self.value(subject)])
            case ast.BinOp(left=left, op=op, right=right):
                on_words, as_in_python = _OPERATORS[type(op)]
                if operator := as_in_python if self.is_shared and not self.is_whole(node) else on_words:
                    return f"{self.value(left)} {self.value(right)} {operator}"
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self.value(ast.BinOp(ast.Constant(0), ast.Sub(), operand))
            case ast.UnaryOp(op=ast.Invert(), operand=operand):
                return self.value(ast.BinOp(operand, ast.BitXor(), ast.Constant(-1)))
            case ast.Compare() | ast.UnaryOp(op=ast.Not()):
                return f"{self.test(node)} {AS_WORD}"
            case ast.BoolOp(op=op, values=[first, *rest]):
                name, later = self.spare(), self.value(ast.BoolOp(op, rest) if rest[1:] else rest[0])
                ways = (later, get(name)) if isinstance(op, ast.And) else (get(name), later)
                return wat.choose(self.truth_of(f"{self.value(first)} local.tee ${name}"), *ways)
            case ast.IfExp():
                return wat.choose(self.test(node.test), self.value(node.body), self.value(node.orelse))
            case ast.NamedExpr(target=ast.Name(id=name), value=value):
                return f"{self.value(value)} local.tee ${name}"
            case ast.Tuple(elts=items) | ast.List(elts=items):
                return self.list_of(items)
            case ast.ListComp() | ast.GeneratorExp():
                return wat.gathering(self.spare(), self.rounds(node, do("push", self.value(node.elt))))
            case ast.Dict(keys=[]):
                return call("new_table")
            case ast.Subscript(value=items, slice=place):
                return self.subscript(self.value(items), place)
            case ast.Call():
                return self.call(node)
        raise self.refusal(node)

    def is_whole(self, node: ast.expr) -> bool:
        """Whether it is plainly a small whole number, for which the processor's operators will do."""
        match node:
            case ast.BinOp(left=left, right=right):
                return self.is_whole(left) and self.is_whole(right)
            case ast.Call(func=ast.Name(id="len")):
                return True
        return type(self.known(node)) is int

    def truth_of(self, value: str) -> str:
        return f"{call('is_true', value) if self.is_shared else value} {AS_TEST}"

    def test(self, node: ast.expr) -> str:
        match node:
            case ast.BoolOp(op=op, values=values):
                return (wat.all_of if isinstance(op, ast.And) else wat.any_of)([*map(self.test, values)])
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return f"{self.test(operand)} i32.eqz"
            case ast.Compare(ops=[ast.In() | ast.NotIn() as op], comparators=[ast.Tuple(elts=items)]):
                name = self.spare()
                tests = [wat.compare("==", get(name), self.value(x), on_words=False) for x in items]
                found = f"{assign(name, self.value(node.left))} {wat.any_of(tests)}"
                return found if isinstance(op, ast.In) else f"{found} i32.eqz"
            case ast.Compare(left=left, ops=ops, comparators=rights):
                tests, first = [], self.value(left)
                for sign, right in zip(ops, rights, strict=True):
                    name = self.spare()
                    second = f"{self.value(right)} local.tee ${name}"
                    tests.append(
                        wat.compare(_SIGNS[type(sign)], first, second, self.on_words(sign, left, right))
                    )
                    left, first = right, get(name)
                return wat.all_of(tests)
        return self.truth_of(self.value(node))

    def on_words(self, op: ast.cmpop, left: ast.expr, right: ast.expr) -> bool:
        if isinstance(op, ast.In | ast.NotIn):
            return False
        if isinstance(op, ast.Is | ast.IsNot) or not (self.is_shared or isinstance(self.known(right), str)):
            return True
        return (any if isinstance(op, ast.Eq | ast.NotEq) else all)(map(self.is_whole, (left, right)))

    def list_of(self, items: Sequence[ast.expr]) -> str:
        match items:
            case [ast.Starred(value=first), last] if not isinstance(last, ast.Starred):
                return call("appended", self.value(first), self.value(last))
        if not any(isinstance(item, ast.Starred) for item in items):
            return wat.list_of([*map(self.value, items)])
        pushes = (
            do("push_all", self.value(x.value)) if isinstance(x, ast.Starred) else do("push", self.value(x))
            for x in items
        )
        return wat.gathering(self.spare(), " ".join(pushes))

    def subscript(self, items: str, place: ast.expr) -> str:
        name = self.spare()

        def position(node: ast.expr) -> str:
            is_from_the_end = isinstance(number := self.known(node), int) and number < 0
            return (
                f"{get(name)} {wat.LENGTH} {self.value(node)} i64.add"
                if is_from_the_end
                else self.value(node)
            )

        items = f"{items} local.tee ${name}"
        if not isinstance(place, ast.Slice):
            return wat.load_at(f"{items} {position(place)} i64.const 3 i64.shl i64.add")
        if place.step:
            raise self.refusal(place)
        start = position(place.lower) if place.lower else const(0)
        return call("sliced", items, start, position(place.upper) if place.upper else const(LARGEST_MIDDLE))

    def bind(self, target: ast.expr, value: str) -> str:
        match target:
            case ast.Name(id=name):
                return assign(name, value)
            case ast.Attribute(value=ast.Name(id="G"), attr=register):
                return f"{value} global.set ${register}"
            case ast.Attribute(value=subject, attr=field):
                return wat.store_at(self.value(subject), self.sources.offsets[field], value)
            case ast.Subscript(value=table, slice=key):
                return do("set_item", self.value(table), self.value(key), value)
            case ast.Tuple(elts=parts):
                name = self.spare()
                each = (
                    self.bind(part, wat.load_at(get(name), 8 * place)) for place, part in enumerate(parts)
                )
                return " ".join([assign(name, value), *each])
        raise self.refusal(target)

    def loop(self, target: ast.expr, items: ast.expr, body: str) -> str:
        item, count, end = self.spare(), self.spare(), self.spare()
        advance = assign(count, f"{get(count)} i64.const 1 i64.add")
        match items, target:
            case ast.Call(func=ast.Name(id="range"), args=[*first, last]), _:
                start = assign(count, self.value(first[0]) if first else const(0))
                is_finished, body = (
                    f"{get(count)} {get(end)} i64.ge_s",
                    f"{self.bind(target, get(count))} {body}",
                )
                return f"{start} {assign(end, self.value(last))} {wat.looping(is_finished, body, advance)}"
            case ast.Call(func=ast.Name(id="enumerate"), args=[items]), ast.Tuple(elts=[place, target]):
                body = f"{self.bind(place, get(count))} {advance} {self.bind(target, get(item))} {body}"
                return f"{assign(count, const(0))} {wat.for_each(end, self.value(items), item, body)}"
            case ast.Call(func=ast.Name(id="zip"), args=[items, others]), ast.Tuple(elts=[target, other]):
                rest = self.spare()
                beside = wat.load_at(f"{get(rest)} {get(count)} i64.const 3 i64.shl i64.add")
                is_finished = f"{get(count)} {get(rest)} {wat.LENGTH} i64.eq br_if $break"
                bound = f"{self.bind(target, get(item))} {self.bind(other, beside)}"
                body = f"{is_finished} {bound} {advance} {body}"
                start = f"{assign(count, const(0))} {assign(rest, self.value(others))}"
                return f"{start} {wat.for_each(end, self.value(items), item, body)}"
        return wat.for_each(end, self.value(items), item, f"{self.bind(target, get(item))} {body}")

    def rounds(self, node: ast.ListComp | ast.GeneratorExp, body: str) -> str:
        for part in reversed(node.generators):
            tests = [f"{self.test(test)} i32.eqz br_if $continue" for test in part.ifs]
            body = self.loop(part.target, part.iter, " ".join([*tests, body]))
        return body

    def call(self, node: ast.Call) -> str:
        match node.func, node.args:
            case ast.Name(id=name), _ if name not in self.locals:
                return self.call_by_name(name, node)
            case ast.Attribute(value=subject, attr=name), args if source := self.sources.method(name):
                return self.invoke(source, [*map(self.value, (subject, *args))], node.keywords)
            case ast.Name() | ast.Subscript(), [cells, *args] if self.is_shared:
                return self.call_of_a_rule(node.func, cells, args)
        raise self.refusal(node)

    def call_by_name(self, name: str, node: ast.Call) -> str:
        match name, node.args:
            case "len", [ast.Name(id=items)] if items in self.lists:
                return f"{get(items)} {wat.LENGTH}"
            case "len", [items]:
                return (
                    call("count_of", self.value(items))
                    if self.is_shared
                    else f"{self.value(items)} {wat.LENGTH}"
                )
            case "bool", [value]:
                return f"{self.test(value)} {AS_WORD}"
            case "int", [value]:
                return call("toward_zero", self.value(value)) if self.is_shared else self.value(value)
            case "tuple", [ast.ListComp() | ast.GeneratorExp() as items]:
                return self.value(items)
            case "range", [*first, last]:
                return call("numbers_from", self.value(first[0]) if first else const(0), self.value(last))
            case "any" | "all", [ast.GeneratorExp() as tests]:
                return wat.settled_by(
                    name == "any", self.test(tests.elt), lambda body: self.rounds(tests, body)
                )
            case "isinstance", [value, ast.Name(id="int")]:
                return call("is_whole", self.value(value))
            case "isinstance", [value, ast.Name(id=sort)]:
                found = wat.load_at(self.value(value), self.sources.offsets[SORT_OF_REQUEST])
                return f"{found} {const(REQUESTS.index(self.sources.classes[sort]))} i64.eq {AS_WORD}"
            case "made", [ast.Name(id=sort), ast.Tuple(elts=fields)]:
                return self.construct(sort, ast.Call(node.func, fields, []))
        if name in self.sources.classes:
            return self.construct(name, node)
        args = [*map(self.value, node.args)]
        if isinstance(instruction := self.known(node.func), Instruction):
            return " ".join([*args, instruction.text])
        if source := self.sources.function(_BUILT_INS.get(name, name)):
            return self.invoke(source, args, node.keywords)
        raise self.refusal(node)

    def invoke(self, source: Source, args: list[str], keywords: Sequence[ast.keyword] = ()) -> str:
        self.callees.append(source)
        params, defaults = source.node.args.args, source.node.args.defaults
        given = {param.arg: value for param, value in zip(reversed(params), reversed(defaults), strict=False)}
        given |= {keyword.arg or "": keyword.value for keyword in keywords}
        text = call(source.name, *args, *(self.value(given[param.arg]) for param in params[len(args) :]))
        return f"{text} {wat.UNWIND}" if self.is_shared and source.is_shared else text

    def construct(self, name: str, node: ast.Call) -> str:
        sources, args = self.sources, [*map(self.value, node.args)]
        if initialiser := sources.initialisers.get(name):
            self.callees.append(initialiser)
            return wat.initialised(self.spare(), name, sources.size_of(name), args)
        sort, given = (
            sources.classes[name],
            {keyword.arg: self.value(keyword.value) for keyword in node.keywords},
        )
        later = list(inspect.signature(sort).parameters.values())[len(args) :]
        args += [given.get(param.name) or self.constant(param.default) for param in later]
        if sort in REQUESTS:
            args.insert(0, const(REQUESTS.index(sort)))
        return wat.words_at(
            args, [sources.offsets[field] for field in sources.fields[name]], sources.size_of(name)
        )

    def call_of_a_rule(self, function: ast.expr, cells: ast.expr, args: Sequence[ast.expr]) -> str:
        """Its arguments go to a place of their own, from which it takes them at once."""
        at, held = self.spare(), [self.spare() for _ in args]
        values = (x.value if isinstance(x, ast.Starred) else x for x in args)
        steps = [self.value(function), *map(assign, held, map(self.value, values))]
        steps += [do("look_through", self.value(cells)), assign(at, const(ARGUMENTS))]
        for arg, name in zip(args, held, strict=True):
            if isinstance(arg, ast.Starred):
                steps.append(assign(at, call("copy_to", get(at), get(name))))
            else:
                steps += [wat.store_at(get(at), 0, get(name)), assign(at, f"{get(at)} i64.const 8 i64.add")]
        return " ".join([*steps, run_function.text, wat.UNWIND])
