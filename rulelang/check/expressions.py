"""Types an expression and resolves its names. Calls are in `calls`."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from rulelang import limits
from rulelang.check import calls, designations, directions, geometry, history, lookups, patterns
from rulelang.check.context import dice_type, unknown
from rulelang.check.scope import Scope, present_if, present_in
from rulelang.diagnostics import Span, listing
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.charts import Chart
from rulelang.program.declarations import Function, Store
from rulelang.program.ir import constant
from rulelang.program.operations import Op
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse
from rulelang.values import Compound, Member, Thing

# CPython's compiler recurses along a chain of operators, so a longer one is folded in a loop.
_LONGEST_CHAIN = 30
_OPERATORS = {"+": Op.PLUS, "-": Op.MINUS, "*": Op.TIMES, "/": Op.DIVIDE, "%": Op.REMAINDER}


def infer(scope: Scope, node: n.Expr, hint: t.Type | None = None) -> ir.Expr:
    """`hint` only settles names that several enums share."""
    result = infer_any(scope, node, hint)
    if result.type is t.NOTHING:
        advice = "Only a procedure declared with `-> TYPE` gives one. To ask about an action, use `allowed`."
        return scope.context.fail("type", f"`{unparse(node)}` gives no value.", node.span, advice)
    if isinstance(result.type, t.Maybe) and scope.present and node in scope.present:
        return ir.Apply(
            node.span, result.type.inner, Op.PRESENT, (result, constant(unparse(node), node.span))
        )
    return result


def infer_any(scope: Scope, node: n.Expr, hint: t.Type | None = None) -> ir.Expr:
    """As `infer`, but it may be a call that gives nothing."""
    context = scope.context
    if context.depth >= 2 * limits.NESTING:
        advice = "Name some of its parts with `let` or `def`."
        return context.fail("limit", "This expression is nested too deeply.", node.span, advice)
    context.depth += 1
    result = _infer(scope, node, hint)
    context.depth -= 1
    return result


def expect(scope: Scope, node: n.Expr, wanted: t.Type, what: str = "This") -> ir.Expr:
    return coerce(scope, infer(scope, node, wanted), wanted, what)


def coerce(scope: Scope, value: ir.Expr, wanted: t.Type, what: str) -> ir.Expr:
    if isinstance(wanted, t.Maybe):
        value = unnarrowed(value)
    if not t.fits(value.type, wanted):
        if (place := placed(value)) is not value and t.fits(place.type, wanted):
            return place
        message = f"{what} must be {t.described(wanted)}, but it is {t.described(value.type)}."
        return scope.context.fail("type", message, value.span, _advice(value.type, wanted))
    bounds, given = t.core(wanted), t.core(value.type)
    if isinstance(bounds, t.Whole) and isinstance(given, t.Whole) and not given.within(bounds):
        if isinstance(value, ir.Const) and not bounds.clamp:
            message = f"{what} must be in {bounds.range}, but it is {value.value}."
            return scope.context.fail("type", message, value.span, "Widen the range, or add `clamp` to it.")
        return ir.Apply(value.span, wanted, Op.BOUNDED, (value, constant((bounds, what), value.span)))
    return value


def placed(value: ir.Expr) -> ir.Expr:
    """A piece's `at` as a plain place, or a list of them as plain places. Anything else stays as it is."""
    match value.type:
        case t.Whereabouts(place):
            return ir.Apply(value.span, place, Op.PLACED, (value,))
        case t.ListOf(t.Whereabouts(place)):
            return ir.Apply(value.span, t.ListOf(place), Op.ALL_PLACED, (value,))
    return value


def _test_first(optional: str) -> str:
    return (
        f"Test it first, as in `{optional} != none and ...`, or under `if {optional} != none:`. "
        f"If the rules make sure that it has a value, write `surely({optional})`."
    )


def _advice(given: t.Type, wanted: t.Type) -> str:
    if isinstance(given, t.Maybe) and given.inner is t.NEVER:
        return f"To allow none, declare its type as `{wanted}?`."
    if isinstance(given, t.Maybe) and t.fits(given.inner, wanted):
        return _test_first("x")
    if given is t.NUMBER and isinstance(t.required(wanted), t.Whole):
        return "Say how it rounds, with `floor`, `ceil`, `toward_zero` or `nearest`."
    if wanted is t.BOOL and isinstance(given, t.ListOf):
        return "To ask whether a list has anything in it, write `any(list)`."
    if wanted is t.BOOL:
        return "Compare it with something, as in `n > 0`, `x != none` or `count(list) > 0`."
    if isinstance(wanted, t.ListOf) and t.fits(given, wanted.item):
        return "Put it in square brackets to make a list of one."
    if getattr(t.core(wanted), "grid", None) and isinstance(t.core(given), t.Whole):
        return f"Give a hex's number in full. Where it could be a plain number, write {t.core(wanted)}[0101]."
    if isinstance(wanted, t.Enum):
        return f"It can be {listing(wanted.members, 'or')}."
    return "Check the value against the declaration."


def unnarrowed(value: ir.Expr) -> ir.Expr:
    """The optional behind a narrowed value, for places where none does no harm."""
    return value.args[0] if isinstance(value, ir.Apply) and value.op is Op.PRESENT else value


def condition(scope: Scope, node: n.Expr) -> ir.Expr:
    return expect(scope, node, t.BOOL, "A condition")


def a_list(scope: Scope, node: n.Expr, hint: t.Type | None = None) -> tuple[ir.Expr, t.Type]:
    """A list, and the type of its items."""
    value = infer(scope, node, hint and t.ListOf(hint))
    if isinstance(value.type, t.ListOf):
        return value, value.type.item
    if value.type not in (t.UNKNOWN, t.NEVER):
        message = f"This must be a list, but it is {t.described(value.type)}."
        scope.context.fail("type", message, node.span, _advice(value.type, t.ListOf(t.UNKNOWN)))
    return unknown(node.span), t.UNKNOWN


def common_type(scope: Scope, values: Sequence[ir.Expr], what: str) -> t.Type:
    type: t.Type = t.NEVER
    for value in values:
        joined = t.join(type, value.type)
        if joined is None:
            message = f"{what} must be of one type, not {t.described(type)} and {t.described(value.type)}."
            return scope.context.fail("type", message, value.span, "Check which one is meant.").type
        type = joined
    return type


def alike(scope: Scope, nodes: Sequence[n.Expr], hint: t.Type | None) -> list[ir.Expr]:
    """Values that should share a type. The unambiguous go first, and settle the rest."""
    values: dict[int, ir.Expr] = {}
    for index in sorted(range(len(nodes)), key=lambda i: _is_ambiguous(scope, nodes[i])):
        values[index] = infer(scope, nodes[index], hint)
        if hint is None and t.core(values[index].type) is not t.NEVER:
            hint = values[index].type
    return [values[index] for index in range(len(nodes))]


def _is_ambiguous(scope: Scope, node: n.Expr) -> bool:
    match node:
        case n.Name(name) | n.Call(n.Name(name)):
            meanings = len(scope.context.owners.get(name, ())) + (name in scope.context.symbols)
            return name not in scope.locals and meanings > 1
        case n.List(items):
            return any(_is_ambiguous(scope, item) for item in items)
    return geometry.is_number(scope, node) or designations.thing_of(scope, node) is not None


def _infer(scope: Scope, node: n.Expr, hint: t.Type | None) -> ir.Expr:
    span = node.span
    match node:
        case n.Name(name):
            return _name(scope, name, span, hint)
        case n.Attribute():
            return _attribute(scope, node)
        case n.Literal() if geometry.is_a_hex(scope, node, hint):
            return geometry.numbered(scope, node.text, span)
        case n.Literal() | n.Template() | n.Arithmetic() if hint and (
            thing := designations.designated(scope, node, hint)
        ):
            return thing
        case n.Literal(value):
            return literal(value, span)
        case n.Call():
            return calls.call(scope, node, hint)
        case n.Comparison():
            return _comparison(scope, node)
        case n.Is():
            return patterns.is_case(scope, node)
        case n.Done():
            return history.done(scope, node)
        case n.Logic(operator, operands):
            inner, checked = scope.inner(), []
            for operand in operands:
                checked.append(expect(inner, operand, t.BOOL, f"Each side of `{operator}`"))
                inner.present |= present_if(operand, operator == "and")
            return ir.Logic(span, t.BOOL, operator, tuple(checked))
        case n.Arithmetic():
            return _arithmetic(scope, node, hint)
        case n.Prefixed("not", operand):
            return ir.Apply(span, t.BOOL, Op.NOT, (expect(scope, operand, t.BOOL, "What follows `not`"),))
        case n.Prefixed(sign, operand):
            number = expect(scope, operand, t.NUMBER, f"What follows `{sign}`")
            if isinstance(number, ir.Const) and number.type is not t.UNKNOWN:
                return literal(number.value if sign == "+" else -number.value, span)
            return number if sign == "+" else ir.Apply(span, t.widened(number.type), Op.NEGATE, (number,))
        case n.Conditional(then, test, otherwise):
            checked_test = condition(scope, test)
            a = infer(scope.inner(present_if(test, True)), then, hint)
            b = infer(scope.inner(present_if(test, False)), otherwise, hint or a.type)
            return ir.Conditional(span, common_type(scope, (a, b), "Both choices"), checked_test, a, b)
        case n.Range() if hexes := geometry.rectangle(scope, node, hint):
            return hexes
        case n.Range(low, high):
            ends = tuple(expect(scope, end, t.INT, "Each end of a range") for end in (low, high))
            first, last = (end.type if isinstance(end.type, t.Whole) else t.INT for end in ends)
            return ir.Apply(span, t.ListOf(t.Whole(first.low, last.high)), Op.RANGE, ends)
        case n.List(items):
            wanted = t.required(hint) if hint else None
            values = alike(scope, items, wanted.item if isinstance(wanted, t.ListOf) else None)
            return ir.Apply(
                span, t.ListOf(common_type(scope, values, "A list's items")), Op.LIST, tuple(values)
            )
        case n.Comprehension():
            return _comprehension(scope, node, hint)
        case n.Template(parts):
            if all(isinstance(part, str) for part in parts):
                return constant("".join(map(str, parts)), span, t.TEXT)
            pieces = (constant(p, span, t.TEXT) if isinstance(p, str) else infer(scope, p) for p in parts)
            return ir.Apply(span, t.TEXT, Op.TEXT, tuple(map(unnarrowed, pieces)))
        case n.Index():
            return _index(scope, node)
        case n.Shift():
            return lookups.shift(scope, node)
        case n.Roll(text):
            scope.needs_effects("roll dice", span)
            dice = scope.context.dice(text, span)
            return ir.Ask(span, dice_type(*dice), Op.ROLL, scope.question(span), (constant(dice, span),))
        case n.New():
            return calls.new(scope, node)
        case n.MatchValue():
            return patterns.match_value(scope, node, hint)
        case n.BareDice(text):
            return scope.context.fail("type", f"`{text}` is not a value.", span, f"Write `roll {text}`.")
    raise AssertionError(node)


def literal(value: object, span: Span) -> ir.Const:
    if isinstance(value, bool):
        return constant(value, span, t.BOOL)
    if isinstance(value, int):
        return constant(value, span, t.Whole(value, value))
    return constant(value, span, t.NUMBER if isinstance(value, Fraction) else t.NONE)


def owner_of(scope: Scope, name: str, hint: t.Type | None) -> t.Enum | t.Variants | None:
    """The enum or result that the hint says this name belongs to."""
    wanted = t.core(hint) if hint else None
    return next((owner for owner in scope.context.owners.get(name, ()) if owner is wanted), None)


def sole_owner(scope: Scope, name: str, span: Span) -> t.Enum | t.Variants | ir.Expr:
    first, *others = scope.context.owners[name]
    if not others:
        return first
    message = f"`{name}` could belong to {listing((o.name for o in (first, *others)), 'or')}."
    return scope.context.fail("type", message, span, f"Say which, as in `{first.name}.{name}`.")


def _member(scope: Scope, owner: t.Enum | t.Variants, name: str, span: Span) -> ir.Expr:
    scope.context.used.add(owner.name)
    if isinstance(owner, t.Enum):
        return constant(owner.members[name], span, owner)
    case = owner.cases[name]
    if case.fields:
        hint = f"Write {name}({', '.join(field.name for field in case.fields)})."
        return scope.context.fail("type", f"`{name}` needs its values.", span, hint)
    return constant(Compound(case.shape, ()), span, owner)


def _name(scope: Scope, name: str, span: Span, hint: t.Type | None) -> ir.Expr:
    context = scope.context
    if local := scope.locals.get(name):
        return ir.get(local, span)
    if (owner := owner_of(scope, name, hint)) and not _is_declared_value(context.symbols.get(name), owner):
        return _member(scope, owner, name, span)
    match symbol := context.lookup(name):
        case Thing():
            return constant(symbol, span, context.program.kinds[symbol.kind])
        case Member():
            return constant(symbol, span, context.program.sides)
        case Store(keys=()):
            return ir.Read(span, context.type_of(symbol, span), symbol)
        case Function(sort="const"):
            return ir.Call(span, context.type_of(symbol, span), symbol, ())
        case t.Kind():
            return ir.Read(span, t.ListOf(symbol), symbol.living)
        case t.Enum():
            return constant(tuple(symbol.members.values()), span, t.ListOf(symbol))
    if name in context.owners:
        found = sole_owner(scope, name, span)
        return found if isinstance(found, ir.Expr) else _member(scope, found, name, span)
    if symbol is None and name in ("yes", "no"):
        return literal(name == "yes", span)
    if symbol is None:
        known = [*scope.locals, *context.symbols, *context.owners, "true", "false", "none"]
        # A clause added from afar does not show its list's parameters, so they are easy to misname.
        given = listing(f"`{local}`" for local in scope.locals if local.isidentifier())
        also = f" Here you can use {given}." if given else ""
        if remedy := _missing_name(scope, name, span):
            return context.fail("unknown-name", f"Nothing is called `{name}` here.", span, remedy + also)
        return context.no_such(name, f"Nothing is called `{name}`.", span, known, also=also)
    if isinstance(symbol, Function) and symbol.sort in ("def", "modifiers") and not symbol.params:
        return ir.Call(span, context.type_of(symbol, span), symbol, ())
    values = "..." if getattr(symbol, "params", True) else ""
    form = f"{name}[...]" if isinstance(symbol, Chart | Store) else f"{name}({values})"
    return context.fail("type", f"`{name}` is not a value by itself.", span, f"Write `{form}`.")


def _missing_name(scope: Scope, name: str, span: Span) -> str | None:
    """The remedy, for a name that means something only in another place or form."""
    if name in scope.context.book.lost or scope.context.book.is_in_library(span):
        return None
    if name == "actor":
        return (
            "Only an action and its clauses, triggers and tactics know the `actor`. "
            "Give this a parameter, as in `side: Side`, and have the action pass `actor` to it."
        )
    if name == n.IT:
        return "`it` is the item in a filter, as in `Unit where it.side == red`."
    for local in sorted(scope.locals.values(), key=lambda local: local.name != n.IT):
        if isinstance(local.type, t.Kind) and name in local.type.fields and local.name.isidentifier():
            return f"For the field, write `{local.name}.{name}`."
    return None


def _is_declared_value(symbol: object, type: t.Type) -> bool:
    return isinstance(symbol, Store | Function) and symbol.type is type


def global_named(scope: Scope, node: n.Expr) -> object:
    """What the book declares under this name, if it is a bare name that no local shadows."""
    is_global = isinstance(node, n.Name) and node.name not in scope.locals
    return scope.context.lookup(node.name) if is_global and isinstance(node, n.Name) else None


def _attribute(scope: Scope, node: n.Attribute) -> ir.Expr:
    context, name, span = scope.context, node.name, node.span
    owner = global_named(scope, node.subject)
    if isinstance(owner, t.Enum | t.Variants):
        names = owner.members if isinstance(owner, t.Enum) else owner.cases
        if name in names:
            return _member(scope, owner, name, span)
        return context.no_such(name, f"`{owner.name}` has no member called `{name}`.", span, names)
    subject = designations.designated(scope, node.subject, None) or infer(scope, node.subject)
    subject = placed(subject) if isinstance(subject.type, t.Whereabouts) else subject
    type = subject.type
    if isinstance(type, t.Kind):
        if type.grid and (built_in := geometry.field(type, subject, name, span)):
            return built_in
        if store := type.fields.get(name):
            return ir.Read(span, context.type_of(store, span), store, subject)
        hint = f"Its fields are {listing(type.fields)}."
        return context.no_such(name, f"`{type}` has no field called `{name}`.", span, type.fields, hint)
    if isinstance(type, t.Variants):
        found = [field for case in type.cases.values() for field in case.fields if field.name == name]
        if not found:
            known = [field.name for case in type.cases.values() for field in case.fields]
            return context.no_such(name, f"`{type}` has no field called `{name}`.", span, known)
        if len(found) < len(type.cases):
            hint = "Use `match` to tell the cases apart."
            return context.fail("type", f"Only some cases of `{type}` have `{name}`.", span, hint)
        field_type = common_type(scope, [constant(None, span, f.type) for f in found], f"Every `{name}`")
        return ir.Apply(span, field_type, Op.FIELD, (subject, constant(name, span)))
    if type in (t.UNKNOWN, t.NEVER):
        return unknown(span)
    if isinstance(type, t.Maybe):
        message = f"`{unparse(node.subject)}` may be none, which has no `{name}`."
        return context.fail("type", message, span, _test_first(unparse(node.subject)))
    message = f"`{unparse(node.subject)}` is {t.described(type)}, which has no `{name}`."
    hint = "Only things, records and results have fields."
    if isinstance(node.subject, n.Literal):
        hint += f' Put an id such as 2/7 in quotes: "2/7".{name}'
    return context.fail("type", message, span, hint)


def _index(scope: Scope, node: n.Index) -> ir.Expr:
    span = node.span
    match symbol := global_named(scope, node.subject):
        case Chart():
            return lookups.look_up(scope, symbol, node)
        case t.Kind() if symbol.grid:
            return geometry.index(scope, symbol, node)
        case t.Kind() if thing := designations.index(scope, symbol, node):
            return thing
        case Store(keys=wanted) if wanted:
            if len(wanted) != len(node.keys):
                hint = f"Write {symbol.name}[{', '.join(map(str, wanted))}]."
                return scope.context.fail(
                    "type", f"`{symbol.name}` has the wrong number of keys.", span, hint
                )
            keys = tuple(expect(scope, k, w, "The key") for k, w in zip(node.keys, wanted, strict=True))
            key = keys[0] if len(keys) == 1 else ir.Apply(span, t.UNKNOWN, Op.LIST, keys)
            return ir.Read(span, scope.context.type_of(symbol, span), symbol, key)
    items, item = a_list(scope, node.subject)
    if len(node.keys) != 1 and item is not t.UNKNOWN:
        return scope.context.fail("type", "A list takes one position.", span, "The first item is at [0].")
    if item is t.UNKNOWN:
        return unknown(span)
    directions.doubt_place(scope, items, span)
    return ir.Apply(span, item, Op.ITEM, (items, expect(scope, node.keys[0], t.INT, "A position in a list")))


def _arithmetic(scope: Scope, node: n.Arithmetic, hint: t.Type | None) -> ir.Expr:
    operands = alike(scope, node.operands, hint)
    result, ops = operands[0], []
    for sign, operand in zip(node.operators, operands[1:], strict=True):
        result = binary(scope, sign, result, operand)
        ops.append(result.op if isinstance(result, ir.Apply) else None)
    if len(operands) > _LONGEST_CHAIN:
        return ir.Apply(node.span, result.type, Op.FOLD, (constant(tuple(ops), node.span), *operands))
    return result


def binary(scope: Scope, sign: str, left: ir.Expr, right: ir.Expr) -> ir.Expr:
    a, b, span = left.type, right.type, left.span
    if t.UNKNOWN in (a, b):
        return unknown(span)
    if t.is_numeric(a) and t.is_numeric(b):
        type = _whole_result(sign, a, b) if isinstance(a, t.Whole) and isinstance(b, t.Whole) else t.NUMBER
        op = Op.PLUS_FRACTION if sign == "+" and type is t.NUMBER else _OPERATORS[sign]
        return ir.Apply(span, type, op, (left, right))
    joined = t.join(a, b)
    if sign == "+" and (joined is t.TEXT or isinstance(joined, t.ListOf)):
        return ir.Apply(span, joined, Op.JOIN, (left, right))
    if sign == "-" and isinstance(joined, t.ListOf):
        return ir.Apply(span, a, Op.WITHOUT, (left, right))
    hint = "Arithmetic needs numbers."
    if isinstance(a, t.Maybe) or isinstance(b, t.Maybe):
        hint = _test_first("x")
    elif isinstance(a, t.ListOf):
        hint = "Add one item with `list + [item]`, and take one out with `list - [item]`."
    elif t.TEXT in (a, b):
        hint = 'Put a value into a text with braces: "turn {turn}".'
    return scope.context.fail(
        "type", f"`{sign}` cannot take {t.described(a)} and {t.described(b)}.", span, hint
    )


def _whole_result(sign: str, a: t.Whole, b: t.Whole) -> t.Type:
    def total(x: int | None, y: int | None) -> int | None:
        return None if x is None or y is None else x + y if sign == "+" else x - y

    if sign == "+":
        return t.Whole(total(a.low, b.low), total(a.high, b.high))
    if sign == "-":
        return t.Whole(total(a.low, b.high), total(a.high, b.low))
    return t.NUMBER if sign == "/" else t.INT


def is_ordered(type: t.Type) -> bool:
    return t.is_numeric(type) or type is t.TEXT or isinstance(type, t.Enum)


def _comparison(scope: Scope, node: n.Comparison) -> ir.Expr:
    if node.operators in (("in",), ("not in",)):
        item, items = node.operands
        if _is_ambiguous(scope, item):
            right, item_type = a_list(scope, items)
            operands = [infer(scope, item, item_type), right]
        else:
            left = infer(scope, item)
            operands = [left, a_list(scope, items, left.type)[0]]
    else:
        operands = alike(scope, node.operands, None)
    if node.operators in (("==",), ("!=",)):
        operands = [unnarrowed(operand) for operand in operands]
        _doubt_none(scope, node, operands)
    for sign, left, right in zip(node.operators, operands, operands[1:], strict=False):
        other = right.type
        if sign.endswith("in") and other is not t.UNKNOWN:
            other = other.item if isinstance(other, t.ListOf) else t.NOTHING
        joined = t.join(left.type, other)
        if joined is None or (sign[0] in "<>" and not is_ordered(joined)):
            message = f"`{sign}` cannot compare {t.described(left.type)} with {t.described(right.type)}."
            hint = (
                "Compare values of one type." if joined is None else "Only numbers and enums have an order."
            )
            sorts = {type(t.core(left.type)), type(t.core(other))}
            if sorts == {t.Kind, t.Whole} and scope.context.program.hexes:
                hint = "If the number is a hex, write it as Hex[1504] where it is declared."
            is_optional = isinstance(joined, t.Maybe)
            scope.context.fail("type", message, node.span, "Test for none first." if is_optional else hint)
    return ir.Compare(node.span, t.BOOL, tuple(operands), node.operators)


def _doubt_none(scope: Scope, node: n.Comparison, operands: list[ir.Expr]) -> None:
    for written, value, other in zip(node.operands, operands, reversed(operands), strict=True):
        if (
            other.type == t.NONE
            and not isinstance(value.type, t.Maybe)
            and value.type not in (t.UNKNOWN, t.NEVER)
        ):
            message = f"`{unparse(written)}` is {t.described(value.type)}, so it is never none."
            hint = f"Compare it with something else, or declare it as `{value.type}?`."
            scope.context.warn("never-none", message, node.span, hint)


def _comprehension(scope: Scope, node: n.Comprehension, hint: t.Type | None) -> ir.Expr:
    span = node.span
    parts: list[ir.Each | ir.Expr] = []
    for part in node.parts:
        if isinstance(part, n.Each):
            items, item_type = a_list(scope, part.items)
            scope = scope.loop(part.span)
            parts.append(ir.Each(part.span, scope.declare(part.name, item_type, part.span), items))
            scope.present |= present_in(part.name, part.items)
        else:
            parts.append(condition(scope, part))
            scope.present |= present_if(part, True)
    item = infer(scope, node.item, hint.item if isinstance(hint, t.ListOf) else None)
    if isinstance(item, ir.Comprehension) and item.gives == "all" and isinstance(parts[0], ir.Each):
        directions.doubt_line(scope, parts[0].items, span)
    type = t.ListOf(item.type)
    if node.order is None:
        return ir.Comprehension(span, type, tuple(parts), item)
    key = infer(scope, node.order)
    if isinstance(key.type, t.Maybe) or not (is_ordered(t.core(key.type)) or key.type is t.BOOL):
        message = f"`by` cannot sort on {t.described(key.type)}."
        scope.context.fail("type", message, key.span, "Sort by a number, such as one of the item's fields.")
    pairs = ir.Comprehension(span, t.UNKNOWN, tuple(parts), ir.Apply(span, t.UNKNOWN, Op.LIST, (item, key)))
    return ir.Apply(span, type, Op.SORT_BY, (pairs,))
