"""Types the built-in functions.

One whose signature has only plain types needs nothing here. Any other has a rule of its own.
"""

from __future__ import annotations

from collections.abc import Callable

from attrs import frozen
from msgspec.structs import replace

from rulelang.check import calls, directions, geometry
from rulelang.check import expressions as e
from rulelang.check.context import dice_type, unknown
from rulelang.check.scope import Scope
from rulelang.diagnostics import Span
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.declarations import OUTCOME, PAUSED, Action, Function, Routine
from rulelang.program.ir import constant
from rulelang.program.operations import OPERATIONS, SIGNATURES, Op, Signature
from rulelang.syntax import nodes as n
from rulelang.syntax.unparse import unparse


@frozen
class _Use:
    """One call of a built-in."""

    scope: Scope
    name: str
    args: dict[str, n.Expr]
    span: Span
    hint: t.Type | None

    def expect(self, label: str, type: t.Type) -> ir.Expr:
        place = str(type).lower()
        what = {"hex": place, "other": f"second {place}"}.get(label, label)
        return e.expect(self.scope, self.args[label], type, f"The {what} of `{self.name}`")

    def items(self, hint: t.Type | None = None) -> tuple[ir.Expr, t.Type]:
        return e.a_list(self.scope, self.args["list"], hint)

    def op(self, type: t.Type, *args: ir.Expr) -> ir.Expr:
        return ir.Apply(self.span, type, OPERATIONS[self.name], args)

    def fail(self, message: str, hint: str) -> ir.Expr:
        return self.scope.context.fail("type", message, self.span, hint)


def _rounding(use: _Use) -> ir.Expr:
    number = use.expect("number", t.NUMBER)
    if use.name != "abs" and isinstance(number, ir.Apply) and number.op is Op.DIVIDE:
        return ir.Apply(
            use.span, t.INT, Op.FLOOR_DIVIDE if use.name == "floor" else Op.CEIL_DIVIDE, number.args
        )
    return use.op(t.widened(number.type) if use.name == "abs" else t.INT, number)


def _count(use: _Use) -> ir.Expr:
    items, item = use.items()
    if item is t.BOOL and isinstance(items, ir.Comprehension) and not isinstance(items.item, ir.Get):
        return use.fail("This would count the false ones too.", "Write count(x for x in list if condition).")
    return use.op(t.INT, items)


def _sum(use: _Use) -> ir.Expr:
    items = use.expect("list", t.ListOf(t.NUMBER))
    return use.op(t.NUMBER if t.core(items.type) is t.NUMBER else t.INT, items)


def _any_or_all(use: _Use) -> ir.Expr:
    items, item = use.items(t.BOOL)
    is_computed = isinstance(items, ir.Comprehension) and not isinstance(items.item, ir.Get)
    if use.name == "any" and not (is_computed or t.fits(item, t.BOOL) or type(item) is t.Maybe):
        return ir.Compare(
            use.span, t.BOOL, (ir.Apply(use.span, t.INT, Op.COUNT, (items,)), e.literal(0, use.span)), (">",)
        )
    if not t.fits(item, t.BOOL):
        message = f"`{use.name}` cannot tell true from false in {t.described(items.type)}."
        match written := use.args["list"]:
            case n.Comprehension(_, (n.Each(_, every), test)) if n.filter_of(n.IT, written):
                hint = f"Write {use.name}({unparse(test)} for it in {unparse(every)})."
            case _:
                hint = f"Give it a condition, as in {use.name}(x > 0 for x in list)."
        return use.fail(message, hint)
    if isinstance(items, ir.Comprehension):
        return replace(items, type=t.BOOL, gives="any" if use.name == "any" else "all")
    return use.op(t.BOOL, items)


def _rearrange(use: _Use) -> ir.Expr:
    items, item = use.items(use.hint and t.core(use.hint))
    if use.name == "sort" and t.required(item) is use.scope.context.program.map:
        items = e.coerce(use.scope, items, t.ListOf(t.required(item)), "The list of `sort`")
    elif use.name == "sort" and not e.is_ordered(item):
        return use.fail(
            f"A list of {item} has no order.", "Say what to sort by: [x for x in list by x.field]."
        )
    return use.op(items.type, items, *([use.expect("number", t.INT)] if use.name == "take" else []))


def _first(use: _Use) -> ir.Expr:
    items, item = use.items(use.hint)
    if "default" not in use.args:
        return use.op(t.optional(item), items)
    default = e.infer(use.scope, use.args["default"], item)
    type = e.common_type(use.scope, [constant(None, use.span, item), default], "The items and the default")
    return use.op(type, items, default)


def _surely(use: _Use) -> ir.Expr:
    node = use.args["value"]
    value = e.unnarrowed(e.infer(use.scope, node, use.hint))
    return use.op(t.required(value.type), value, constant(unparse(node), use.span))


def _enemy(use: _Use) -> ir.Expr:
    sides = use.scope.context.program.sides
    if len(sides.members) != 2:
        hint = "Say who is whose enemy with `def enemy(side: Side) -> Side = ...`."
        return use.fail("`enemy` is for a game with exactly two sides.", hint)
    one, other = (constant(side, use.span, sides) for side in sides.members.values())
    is_one = ir.Compare(use.span, t.BOOL, (use.expect("side", sides), one), ("==",))
    return ir.Conditional(use.span, sides, is_one, other, one)


def _exists(use: _Use) -> ir.Expr:
    thing = e.unnarrowed(e.infer(use.scope, use.args["thing"]))
    kind = t.required(thing.type)
    if isinstance(kind, t.Kind):
        local = ir.Local("thing", kind)
        alive = ir.Read(use.span, t.BOOL, kind.alive, ir.get(local, use.span))
        maybe = ir.Apply(use.span, t.ListOf(kind), Op.UNLESS_NONE, (thing,))
        if isinstance(thing.type, t.Maybe):
            return ir.Comprehension(use.span, t.BOOL, (ir.Each(use.span, local, maybe),), alive, "any")
        return ir.Read(use.span, t.BOOL, kind.alive, thing)
    if kind is t.UNKNOWN:
        return thing
    return use.fail(f"`exists` takes a thing, not {t.described(thing.type)}.", "Compare it with `none`.")


def _pool(use: _Use) -> ir.Expr:
    use.scope.needs_effects("roll dice", use.span)
    count, die = use.expect("number", t.INT), use.args["die"]
    if not isinstance(die, n.BareDice):
        return use.fail("`pool` needs a die after the number.", "Write pool(3, d6).")
    dice = use.scope.context.dice(die.dice, die.span)
    args = (constant(dice, use.span), count)
    return ir.Ask(use.span, t.ListOf(dice_type(*dice)), Op.POOL, use.scope.question(use.span), args)


def _draw(use: _Use) -> ir.Expr:
    use.scope.needs_effects("draw at random", use.span)
    items, item = use.items(use.hint)
    return ir.Ask(use.span, item, Op.DRAW, use.scope.question(use.span, item), (items,))


def _decision(use: _Use) -> ir.Expr:
    scope, span = use.scope, use.span
    scope.needs_effects("ask for a decision", span)
    side = use.expect("side", scope.context.program.sides)
    items, item = (constant((True, False), span), t.BOOL) if use.name == "confirm" else use.items(use.hint)
    prompt = use.expect("prompt", t.TEXT) if "prompt" in use.args else constant("Choose", span, t.TEXT)
    args = [side, items, wording(prompt)]
    question = scope.question(span, item)
    if isinstance(scope.owner, Routine):
        scope.owner.questions.append(question)
    if use.name == "choose_some":
        args += [use.expect(k, t.INT) if k in use.args else constant(None, span) for k in ("least", "most")]
        ask = ir.Ask(span, t.ListOf(item), Op.CHOOSE_SOME, question, tuple(args))
    elif use.name == "choose_or_pass":
        ask = ir.Ask(span, t.optional(item), Op.CHOOSE_OR_PASS, question, tuple(args))
    else:
        ask = ir.Ask(span, item, Op.CHOOSE, question, tuple(args))
    return ir.Sequence(span, ask.type, (settle(scope, span),), ask)


def settle(scope: Scope, span: Span) -> ir.Statement:
    """Test the `when` conditions and the invariants."""
    return ir.Do(span, ir.Ask(span, t.NOTHING, Op.SETTLE, scope.question(span), ()))


def wording(text: ir.Expr) -> ir.Expr:
    """A text kept in pieces, so that each reader can be shown only those that it may see."""
    pieces = text.args if isinstance(text, ir.Apply) and text.op is Op.TEXT else (text,)
    return ir.Apply(text.span, t.UNKNOWN, Op.WORDING, pieces)


def _visible(use: _Use) -> ir.Expr:
    side = use.expect("side", use.scope.context.program.sides)
    value = e.infer(replace(use.scope, pure="`visible`"), use.args["value"])
    return ir.Visible(use.span, t.BOOL, side, e.unnarrowed(value))


def _reveal(use: _Use) -> ir.Expr:
    value = e.infer(use.scope, use.args["value"], use.hint)
    return use.op(value.type, value)


def _ending(use: _Use) -> ir.Expr:
    program = use.scope.context.program
    type = t.Maybe(t.TEXT if use.name == "outcome" else program.sides)
    return use.op(type, ir.Read(use.span, t.UNKNOWN, program.stores[OUTCOME]))


def _play(use: _Use) -> ir.Expr:
    scope, span = use.scope, use.span
    game = scope.context.symbols.get("game")
    if scope.owner.sort != "example" or not isinstance(game, Routine) or game.params:
        return use.fail("`play()` cannot be used here.", "It is for an example, in a book with `phase game`.")
    args = (constant("play", span), constant((), span), constant((), span))
    begin = ir.Do(span, ir.Ask(span, t.NOTHING, Op.QUEUE, scope.question(span), args))
    return ir.Sequence(span, t.NOTHING, (begin,), ir.Invoke(span, t.NOTHING, game, ()))


def _waiting_for(use: _Use) -> ir.Expr:
    return ir.Read(use.span, t.Maybe(t.TEXT), use.scope.context.program.stores[PAUSED])


def refusal_of(scope: Scope, node: n.Expr) -> ir.Expr | None:
    """The clause that forbids this call of a permission or action, or None if it is neither."""
    if isinstance(node, n.Call) and isinstance(node.callee, n.Name):
        match symbol := scope.context.lookup(node.callee.name):
            case Function(sort="permission"):
                return calls.call_function(scope, symbol, node)
            case Action():
                action = symbol
                return calls.with_action(
                    scope,
                    action,
                    node,
                    lambda actor, args: ir.Refusal(node.span, t.UNKNOWN, action, actor, args),
                )
    return None


def _legality(use: _Use) -> ir.Expr:
    refusal = refusal_of(use.scope, use.args["action"])
    if refusal is None:
        if e.infer_any(use.scope, use.args["action"]).type is t.UNKNOWN:
            return unknown(use.span)
        return use.fail(f"`{use.name}` takes an action or a permission.", f"Write {use.name}(name(values)).")
    if use.name == "allowed":
        return ir.Apply(use.span, t.BOOL, Op.IS_NONE, (refusal,))
    return ir.Apply(use.span, t.Maybe(t.TEXT), Op.CLAUSE_NAME, (refusal,))


def _extreme(scope: Scope, name: str, node: n.Call) -> ir.Expr:
    span, use = node.span, _Use(scope, name, {}, node.span, None)
    nodes = [argument.value for argument in node.arguments if argument.name is None]
    named = [argument for argument in node.arguments if argument.name is not None]
    labels = [argument.name for argument in named]
    if not nodes or (labels and (labels != ["default"] or len(nodes) > 1)):
        return use.fail(
            f"`{name}` cannot be used like this.", f"Write {name}(a, b) or {name}(list, default = 0)."
        )
    if len(nodes) > 1:
        args = e.alike(scope, nodes, None)
        item = type = e.common_type(scope, args, f"The values of `{name}`")
    else:
        items, item = e.a_list(scope, nodes[0])
        args = [items, *(e.infer(scope, argument.value, item) for argument in named)]
        type = e.common_type(scope, [constant(None, span, item), *args[1:]], "The items and the default")
    if not e.is_ordered(item):
        hint = "For the thing with the least of something, write first(x for x in list by x.field)."
        return use.fail(f"`{name}` cannot rank {t.described(item)}.", hint)
    of_a_list = Op.MIN_OF if name == "min" else Op.MAX_OF
    return ir.Apply(span, type, OPERATIONS[name] if len(nodes) > 1 else of_a_list, tuple(args))


def _copy(scope: Scope, name: str, node: n.Call) -> ir.Expr:
    model = e.infer(scope, node.arguments[0].value) if node.arguments else constant(None, node.span, t.NONE)
    changes = node.arguments[1:]
    if all(argument.name for argument in changes):
        if isinstance(model.type, t.Kind):
            return calls.create(scope, model.type, model, changes, node.span)
        if isinstance(model.type, t.Variants) and model.type.is_record:
            return calls.copy_record(scope, model.type, model, changes, node.span)
    if model.type is t.UNKNOWN:
        return model
    hint = "Give a thing or a record, then any fields by name: copy(unit, men = 3)."
    return scope.context.fail("type", f"`{name}` cannot be used like this.", node.span, hint)


def _adjacent(use: _Use) -> ir.Expr:
    kind = _plain_type(use.scope, "Hex")
    near = ir.Apply(use.span, t.ListOf(kind), Op.NEAR, (use.expect("hex", kind),))
    if "other" not in use.args:
        return near
    return ir.Compare(use.span, t.BOOL, (use.expect("other", kind), near), ("in",))


def _by_direction(use: _Use) -> ir.Expr:
    signature = SIGNATURES[use.name]
    args = (
        directions.direction(use.scope, use.args[label])[0]
        if type == "T"
        else use.expect(label, _plain_type(use.scope, type))
        for label, type in signature.parameters.items()
    )
    return use.op(_plain_type(use.scope, signature.gives), *args)


def _bearing(use: _Use) -> ir.Expr:
    ends = (use.expect(label, _plain_type(use.scope, "Hex")) for label in ("hex", "other"))
    return directions.bearing(use.scope, tuple(ends), use.span, use.hint)


def _searching(use: _Use) -> ir.Expr:
    signature = SIGNATURES[use.name]
    search = geometry.search(use.scope, use.args["start"], use.args["cost"])
    label = "points" if "points" in use.args else "goal"
    limit = use.expect(label, _plain_type(use.scope, signature.parameters[label]))
    return use.op(_plain_type(use.scope, signature.gives), search, limit)


def _by_signature(use: _Use) -> ir.Expr:
    signature = SIGNATURES[use.name]
    args = (use.expect(label, _plain_type(use.scope, type)) for label, type in signature.parameters.items())
    op = OPERATIONS[use.name]
    op = op if use.scope.context.program.hexes else _ON_AREAS.get(op, op)
    return ir.Apply(use.span, _plain_type(use.scope, signature.gives), op, tuple(args))


def _plain_type(scope: Scope, text: str) -> t.Type:
    if text.endswith("?"):
        return t.Maybe(_plain_type(scope, text[:-1]))
    if text.startswith("["):
        return t.ListOf(_plain_type(scope, text[1:-1]))
    program = scope.context.program
    return {**t.BUILT_IN, "Side": program.sides, "Hex": program.map or t.UNKNOWN}[text]


def _is_plain(signature: Signature) -> bool:
    types = {text.strip("[]?") for text in (*signature.parameters.values(), signature.gives)}
    return types <= {*t.BUILT_IN, "Side", "Hex"} and signature.needed == list(signature.parameters)


_RULES: dict[str, Callable[[_Use], ir.Expr]] = {
    **dict.fromkeys(("floor", "ceil", "abs"), _rounding),
    **dict.fromkeys(("sort", "reverse", "unique", "take"), _rearrange),
    **dict.fromkeys(("any", "all"), _any_or_all),
    **dict.fromkeys(("allowed", "refusal"), _legality),
    **dict.fromkeys(("outcome", "winner"), _ending),
    **dict.fromkeys(("choose", "choose_or_pass", "choose_some", "confirm"), _decision),
    **dict.fromkeys(("reach", "route", "route_cost"), _searching),
    "play": _play,
    "waiting_for": _waiting_for,
    "count": _count,
    "sum": _sum,
    "first": _first,
    "surely": _surely,
    "enemy": _enemy,
    "exists": _exists,
    "pool": _pool,
    "draw": _draw,
    "visible": _visible,
    "reveal": _reveal,
    "adjacent": _adjacent,
    "neighbour": _by_direction,
    "arc": _by_direction,
    "bearing": _bearing,
    "turned": lambda use: directions.turned(use.scope, use.args["direction"], use.args["sides"], use.span),
}
# These take any number of values, so they match their own arguments.
_OPEN_ENDED = {"min": _extreme, "max": _extreme, "copy": _copy}
_ON_AREAS = {Op.DISTANCE: Op.AREA_DISTANCE, Op.WITHIN: Op.AREAS_WITHIN}
_FOR_HEXES = ("line", "crossed", "alongside", "opposite", "neighbour", "bearing", "arc", "turned")
# In a book with no map, these names are free for other uses.
FOR_MAPS = {name for name, signature in SIGNATURES.items() if "Hex" in str(signature.parameters.values())}
FOR_MAPS.add("turned")

for _name in SIGNATURES.keys() - _RULES.keys() - _OPEN_ENDED.keys():
    if _name not in OPERATIONS or not _is_plain(SIGNATURES[_name]):
        raise ImportError(f"The built-in `{_name}` needs a rule that types it.")


def call(scope: Scope, name: str, node: n.Call, hint: t.Type | None) -> ir.Expr:
    if name in _OPEN_ENDED:
        return _OPEN_ENDED[name](scope, name, node)
    program, needs_hexes = scope.context.program, name in _FOR_HEXES
    if name in FOR_MAPS and not (program.hexes if needs_hexes else program.map):
        return geometry.needs_a_map(scope, name, node.span, needs_hexes)
    labels, needed = list(SIGNATURES[name].parameters), SIGNATURES[name].needed
    args = calls.match_arguments(scope, name, labels, needed, node.arguments, node.span)
    if args is None:
        return unknown(node.span)
    return _RULES.get(name, _by_signature)(_Use(scope, name, args, node.span, hint))
