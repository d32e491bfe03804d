"""What a body knows at one point: its locals, what it may do, and what is known not to be none."""

from __future__ import annotations

from msgspec import Struct, field
from msgspec.structs import replace

from rulelang import limits
from rulelang.check.context import Context
from rulelang.citations import Origin
from rulelang.diagnostics import Span
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import Function, Question, Routine
from rulelang.syntax import nodes as n

Facts = frozenset[n.Expr]


class Scope(Struct):
    context: Context
    owner: Function | Routine
    origin: Origin
    locals: dict[str, ir.Local] = field(default_factory=dict)
    # The names declared in this very block.
    own: set[str] = field(default_factory=set)
    present: Facts = frozenset()
    # What to call this place if it may have no effects, such as "A `def`".
    pure: str | None = None
    previous: Function | Routine | None = None
    steps: tuple[str, ...] = ()
    loops: int = 0
    can_break: bool = False
    can_return: bool = True
    # The `return`s so far, if the type is to be deduced from them.
    returns: list[ir.Expr] | None = None

    @staticmethod
    def of(context: Context, owner: Function | Routine, pure: str | None = None) -> Scope:
        """The scope at the top of a body, with its parameters."""
        scope = Scope(context, owner, owner.origin, pure=pure)
        owner.locals = [scope.declare(param.name, param.type, owner.span) for param in owner.params]
        for position, local in enumerate(owner.locals):
            local.position = position
        return scope

    def inner(self, facts: Facts = frozenset()) -> Scope:
        return replace(self, locals=dict(self.locals), own=set(), present=self.present | facts)

    def loop(self, span: Span) -> Scope:
        if self.loops == limits.LOOP_NESTING:
            hint = "Move the inner ones into a `def` or a `procedure`."
            self.context.fail("limit", f"Loops are nested more than {self.loops} deep.", span, hint)
        return replace(self.inner(), loops=self.loops + 1, can_break=True)

    def declare(self, name: str, type: t.Type, span: Span, is_variable: bool = False) -> ir.Local:
        if name in self.own:
            hint = "Choose another name. To change a value, declare it once with `var`."
            self.context.fail("duplicate-name", f"`{name}` is already declared here.", span, hint)
        self.own.add(name)
        self.forget(n.Name(name, span=span))
        self.locals[name] = ir.Local(name, type, is_variable)
        return self.locals[name]

    def forget(self, changed: n.Expr) -> None:
        self.present = frozenset(fact for fact in self.present if changed not in n.walk(fact))

    def needs_effects(self, doing: str, span: Span) -> None:
        if self.pure:
            hint = "Do that in a `procedure`, and pass in the result."
            self.context.fail("type", f"{self.pure} cannot {doing}.", span, hint)

    def question(self, span: Span, option: t.Type = t.NOTHING) -> Question:
        return Question(self.origin, span, option, self.steps, self.owner.name)


def present_if(condition: n.Expr, holds: bool) -> Facts:
    """The expressions that cannot be none, given that a condition holds or does not."""
    match condition:
        case n.Comparison((a, b), (sign,)) if sign == ("!=" if holds else "=="):
            return frozenset(x for x, y in ((a, b), (b, a)) if isinstance(y, n.Literal) and y.value is None)
        case n.Call(n.Name("exists"), (n.Argument(None, value),)) if holds:
            return frozenset([value])
        case n.Prefixed("not", operand):
            return present_if(operand, not holds)
        case n.Logic(operator, operands) if operator == ("and" if holds else "or"):
            return frozenset().union(*(present_if(operand, holds) for operand in operands))
    return frozenset()


def present_in(name: str, items: n.Expr) -> Facts:
    """What a list's filter has shown not to be none, in a loop that calls each item `name`."""
    if guard := n.filter_of(name, items):
        return present_if(guard, True)
    if not (guard := n.filter_of(n.IT, items)):
        return frozenset()

    def renamed(node: n.Node) -> n.Node:
        return n.Name(name, span=node.span) if node == n.Name(n.IT, span=node.span) else node

    facts = (fact for fact in present_if(guard, True) if name not in n.words_in(fact))
    return frozenset(n.rebuilt(fact, renamed) for fact in facts)
