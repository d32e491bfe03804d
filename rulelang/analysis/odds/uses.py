"""Works out what a question can notice about the values that it draws, and about the lists that hold them.

Places that pass values to each other share one `Use`, as in Steensgaard's "Points-to analysis in almost
linear time" (1996). Moving a card, or asking whether two are the same one, notices nothing about it.
`card.suit` and `card <= 12` are *views*: they notice only what they give. Whatever is not known to
notice less is taken to notice everything.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from attrs import Factory, define

from rulelang.analysis.odds.constants import INDIRECT, Constants
from rulelang.analysis.odds.forms import expressions_in, flattened, may_fail, routine_called
from rulelang.lower import blocks as b
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Function, Question, Routine, Store
from rulelang.program.operations import Op, Order

_PASS_ON = (Op.PRESENT, Op.SURELY, Op.REVEAL, Op.SIZED, Op.REVERSE, Op.UNIQUE, Op.BAG)
_ADD = (Op.PLUS, Op.PLUS_FRACTION, Op.MINUS)
_DECIDE = {Op.CHOOSE, Op.CHOOSE_OR_PASS, Op.CHOOSE_SOME}


class View(NamedTuple):
    # Steady, and with this one unknown.
    value: ir.Expr
    unknown: ir.Local


@define(eq=False)
class Use:
    # The one that it has been joined to, which has the facts of both.
    joined: Use | None = None
    # Of its items, if it is a list.
    inner: Use | None = None
    # Whether no value here, or inside one, may stand in for another.
    is_pinned: bool = False
    is_ordered: bool = False
    # Both of those, for everything inside it too.
    is_exposed: bool = False
    constants: list[ir.Expr] = Factory(list)
    views: list[View] = Factory(list)
    # Ranges that its values are held to.
    ranges: list[t.Whole] = Factory(list)

    @property
    def root(self) -> Use:
        use = self
        while use.joined:
            use = use.joined
        return use

    @property
    def item(self) -> Use:
        root = self.root
        root.inner = root.inner or Use()
        return root.inner.root

    def join(self, other: Use) -> Use:
        kept, gone = self.root, other.root
        if kept is not gone:
            gone.joined = kept
            kept.is_pinned |= gone.is_pinned
            kept.is_ordered |= gone.is_ordered
            kept.is_exposed |= gone.is_exposed
            kept.constants += gone.constants
            kept.views += gone.views
            kept.ranges += gone.ranges
            if kept.inner and gone.inner:
                kept.inner.join(gone.inner)
            else:
                kept.inner = kept.inner or gone.inner
        return kept.root


class Uses:
    """`is_answered` says that the user names options, whose printed names may read anything."""

    def __init__(self, constants: Constants, ignored: set[Store], is_answered: bool) -> None:
        self.constants, self.forms, self.ignored = constants, constants.forms, ignored
        # For a routine or function, that of its result.
        self.of: dict[ir.Local | Store | Routine | Function, Use] = defaultdict(Use)
        # Of the list that each draw is from.
        self.draws: dict[Question | None, Use] = defaultdict(Use)
        self.all: list[Use] = []
        # If the order of the first is noticed, so is that of the second.
        self._follows: list[tuple[Use, Use]] = []
        program = self.forms.program
        self._reached: list[Routine | Function] = [x for x in self.forms.statements if isinstance(x, Routine)]
        self._reached += [watch.holding for watch in program.watches]
        exposed: list[ir.Local | Store | Routine | Function] = [self.forms.question, *constants.unruly]
        for watch in program.watches:
            exposed += [watch.holding, *watch.guard.locals]
        for param, arg in zip(self.forms.question.locals, constants.args, strict=True):
            self.of[param].constants.append(ir.constant(arg, self.forms.question.span))
        for owner in self._reached:  # It grows as we go.
            for statement in self.forms.statements[owner]:
                self._statement(statement, owner)
        for place in (*exposed, *self._read_elsewhere(is_answered)):
            self.of[place].root.is_exposed = True
        self._settle()

    def _read_elsewhere(self, is_answered: bool) -> Iterable[Store]:
        """By what the machine runs of itself: tactics, prohibitions, hides and the costs of steps."""
        program, ops = self.forms.program, self.forms.ops
        if is_answered and ops & _DECIDE:
            return program.stores
        if not ops & (_DECIDE | INDIRECT) and not any(
            isinstance(node, ir.Refusal | ir.Visible) for node in self.forms.nodes
        ):
            return ()
        others = (x for x in program.functions if x.sort != "def" or x.searcher)
        return [store for function in others for store in function.reads]

    def _settle(self) -> None:
        found = dict.fromkeys(use.root for use in (*self.all, *self.of.values()))
        pending = list(found)
        while pending:
            use = pending.pop()
            use.is_pinned |= use.is_exposed
            use.is_ordered |= use.is_exposed
            if use.inner:
                item = use.item
                if item not in found or use.is_pinned > item.is_pinned or use.is_exposed > item.is_exposed:
                    item.is_pinned |= use.is_pinned
                    item.is_exposed |= use.is_exposed
                    found[item] = None
                    pending.append(item)
        self.all = list(found)
        while due := [x.root for first, x in self._follows if first.root.is_ordered > x.root.is_ordered]:
            for use in due:
                use.is_ordered = True

    def _statement(self, node: ir.Statement, owner: Routine | Function) -> None:
        match node:
            case ir.Set():
                self._assign([node.local], [node.value])
            case ir.Return():
                self.of[owner].join(self._value(node.value))
            case ir.Do():
                self._value(node.value)
            case b.Change(write=write):
                self._expose([write.key] if write.key else [])
                value = self._value(write.value)
                if write.store not in self.ignored:
                    self.of[write.store].join(value)
            case b.Loop():
                items = self._each(node.local, node.items)
                items.is_ordered |= not _only_counts(node)
            case b.NextItem():
                self._each(node.local, ir.get(node.items, node.span)).is_ordered = True
            case b.Call():
                result = self._call(node)
                resume = node.onward.body[0] if node.onward else None
                if not isinstance(resume, b.Resume):
                    self.of[owner].join(result)
                elif resume.local:
                    self.of[resume.local].join(result)
            case _:
                self._expose(expressions_in(node))

    def _call(self, node: b.Call) -> Use:
        if called := routine_called(node):
            self._assign(called[0].locals, called[1])
            return self.of[called[0]]
        if node.callee is Op.DRAW:
            return self._value(node.args[0]).join(self.draws[node.question]).item
        return self._expose(node.args)

    def _assign(self, locals: list[ir.Local], values: Iterable[ir.Expr]) -> None:
        for local, value in zip(locals, values, strict=False):
            if not self.constants.holds_a_constant(local):
                self.of[local].join(self._value(value))

    def _each(self, local: ir.Local, items: ir.Expr) -> Use:
        use = self._value(items)
        if not self.constants.holds_a_constant(local):
            self.of[local].join(use.item)
        return use.root

    def _expose(self, nodes: Iterable[ir.Node]) -> Use:
        """Gives the use of whatever is worked out from them."""
        for node in nodes:
            assert isinstance(node, ir.Expr)
            self._value(node).is_exposed = True
        return Use(is_pinned=True)

    def _value(self, node: ir.Expr) -> Use:
        node = b.unpaid(node)
        self.all.append(use := Use(constants=[node]) if self.constants.is_constant(node) else self._of(node))
        return use.root

    def _of(self, node: ir.Expr) -> Use:
        if seen := self._view(node):
            subject, view = seen
            self._value(subject).views.append(view)
            return Use(is_pinned=True)
        match node:
            case ir.Get():
                return self.of[node.local]
            case ir.Read():
                worked_out = self._expose(ir.children(node))
                return self.of[node.store] if node.store in self.constants.written else worked_out
            case ir.Call(function=function):
                if function not in self._reached:
                    self._reached.append(function)
                self._assign(function.locals, node.args)
                for unfilled in function.locals[len(node.args) :]:
                    self.of[unfilled].root.is_exposed = True
                return self.of[function]
            case ir.Conditional():
                self._expose([node.condition])
                return self._value(node.then).join(self._value(node.otherwise))
            case ir.Compare(operands=(left, right), operators=("in" | "not in" | "==" | "!=" as sign,)):
                other = self._value(right)
                both = self._value(left).join(other.item if sign.endswith("in") else other)
                both.is_exposed |= not _is_single(left.type) or not _is_single(t.core(right.type))
                return Use(is_pinned=True)
            case ir.Comprehension():
                return self._comprehension(node)
            case ir.Apply():
                return self._operation(node)
        return self._expose(ir.children(node))

    def _view(self, node: ir.Expr) -> tuple[ir.Expr, View] | None:
        """If it is worked out from one single value and constants: that value, and how."""
        if not _is_single(node.type) or isinstance(node, ir.Get) or _passes_on(node):
            return None
        unknowns = self.constants.unknowns(node)
        if self.constants.is_steady(node) and len(unknowns) == 1 and _is_single(unknowns[0].type):
            return ir.get(unknowns[0], node.span), View(node, unknowns[0])
        if not isinstance(node, ir.Apply | ir.Compare | ir.Read | ir.Call):
            return None
        parts = [part for part in ir.children(node) if isinstance(part, ir.Expr)]
        others = [part for part in parts if not self.constants.is_constant(part)]
        if len(others) != 1 or not _is_single(others[0].type):
            return None
        subject, (inner, unknown) = self._view(b.unpaid(others[0])) or _whole_view(others[0])
        whole = ir.with_children(node, [inner if part is others[0] else part for part in parts])
        return (subject, View(whole, unknown)) if self.constants.is_steady(whole) else None

    def _comprehension(self, node: ir.Comprehension) -> Use:
        result = Use(is_pinned=node.gives != "list")
        # One that stops early may or may not get as far as an error.
        result.is_ordered = node.gives != "list" and may_fail([node], set())
        for part in node.parts:
            if isinstance(part, ir.Each):
                self._follows.append((result, self._each(part.local, part.items)))
            else:
                self._expose([part])
        if node.gives == "list":
            result.item.join(self._value(node.item))
        else:
            self._expose([node.item])
        return result

    def _operation(self, node: ir.Apply) -> Use:
        op, args = node.op, node.args
        match op, args:
            case Op.BOUNDED, (value, ir.Const(value=(bounds, _))) if not bounds.clamp:
                use = self._value(value)
                (use if _is_single(value.type) else use.item).ranges.append(bounds)
                use.is_exposed |= not _is_single(value.type) and not _is_list_of_singles(value.type)
                return use
            case _ if op in _PASS_ON:
                return self._value(args[0])
            case Op.LIST | Op.UNLESS_NONE, _ if node.type is not t.UNKNOWN:
                result = Use()
                for arg in args:
                    self._value(arg).join(result.item)
                return result
            case Op.JOIN, (first, second):
                return self._value(first).join(self._value(second))
            case Op.WITHOUT, (items, others) if _is_list_of_singles(items.type):
                result = self._value(items)
                self._value(others).item.join(result.item)
                return result
            case Op.ITEM | Op.FIRST | Op.TAKE, (items, *rest):
                result = self._value(items)
                result.is_ordered = True
                if op is Op.FIRST and rest:
                    return self._value(rest[0]).join(result.item)
                self._expose(rest)
                return result if op is Op.TAKE else result.item
            case Op.COUNT | Op.IS_NONE, (value,):
                self._value(value)
            case Op.SAY, (_, ir.Apply(op=Op.WORDING, args=pieces)):  # Nobody is listening.
                self._expose(piece for piece in pieces if may_fail([piece], set()))
            case _, (items, *rest) if op.order is Order.IGNORES:
                self._value(items).item.is_exposed = True
                self._expose(rest)
            case _:
                self._expose(args)
        return Use(is_pinned=True)


def _whole_view(node: ir.Expr) -> tuple[ir.Expr, View]:
    local = ir.Local("value", node.type)
    return node, View(ir.get(local, node.span), local)


def _is_single(type: t.Type) -> bool:
    """Whether it is sure not to be a list."""
    return type is not t.UNKNOWN and not isinstance(t.required(type), t.ListOf)


def _is_list_of_singles(type: t.Type) -> bool:
    return isinstance(inner := t.required(type), t.ListOf) and _is_single(inner.item)


def _passes_on(node: ir.Expr) -> bool:
    match node:
        case ir.Apply(op=Op.BOUNDED, args=(_, ir.Const(value=(bounds, _)))):
            return not bounds.clamp
    return isinstance(node, ir.Apply) and node.op in _PASS_ON


def _only_counts(loop: b.Loop) -> bool:
    """Whether all that it leaves behind is totals, which it adds to and does not otherwise read."""
    statements = list(flattened(loop.body))
    added: list[ir.Local | Store] = []
    for statement in statements:
        total: ir.Local | Store
        match statement:
            case ir.Set(local=total, value=value) if total.is_variable:
                pass
            case b.Change(write=ir.Write(store=total, value=value, during=None)) if not (
                total.kind or total.keys
            ):
                pass
            case ir.Set() | ir.Continue() | ir.Trace() | b.Pay() | b.Cite() | b.Test() | b.Loop():
                continue
            case _:
                return False
        if isinstance(value, ir.Apply) and value.op is Op.SIZED:
            value = value.args[0]
        if not (isinstance(value, ir.Apply) and value.op in _ADD and _place_read(value.args[0]) is total):
            return False
        added.append(total)
    nodes = list(ir.walk(node for statement in statements for node in expressions_in(statement)))
    if any(
        isinstance(node, ir.Refusal | ir.Visible) or (isinstance(node, ir.Apply) and node.op in INDIRECT)
        for node in nodes
    ):
        return False
    read = [_place_read(node) for node in nodes]
    read += [store for node in nodes if isinstance(node, ir.Call) for store in node.function.reads]
    return all(read.count(total) == added.count(total) for total in added)


def _place_read(node: ir.Node) -> ir.Local | Store | None:
    return node.local if isinstance(node, ir.Get) else node.store if isinstance(node, ir.Read) else None
