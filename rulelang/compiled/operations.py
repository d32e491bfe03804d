"""What each row of `program.operations` is in WebAssembly. The ones that stop are own blocks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rulelang.compiled import wat
from rulelang.compiled.parts import is_truth
from rulelang.compiled.runtime.words import COMPOUND, LARGEST_WHOLE
from rulelang.compiled.wat import AS_WORD, call, const, do
from rulelang.interpreter.memory import Mode
from rulelang.lower.shortcuts import is_distinct, position_of_field, ready_list
from rulelang.program import ir
from rulelang.program import types as t
from rulelang.program.operations import BY_LINKS, Op
from rulelang.values import Value

if TYPE_CHECKING:
    from rulelang.compiled.expressions import Emitter

# The runtime's function for each operation that only needs its arguments passed on.
_FUNCTIONS = {
    Op.PLUS: "plus",
    Op.PLUS_FRACTION: "plus",
    Op.MINUS: "minus",
    Op.TIMES: "times",
    Op.DIVIDE: "divide",
    Op.REMAINDER: "remainder",
    Op.FLOOR_DIVIDE: "floor_divide",
    Op.CEIL_DIVIDE: "ceil_divide",
    Op.NEGATE: "negated",
    Op.FLOOR: "floor",
    Op.CEIL: "ceil",
    Op.TOWARD_ZERO: "toward_zero",
    Op.NEAREST: "nearest",
    Op.ABS: "magnitude",
    Op.UNLESS_NONE: "unless_none",
    Op.PLACED: "surely",
    Op.ALL_PLACED: "all_placed",
    Op.RANGE: "number_range",
    Op.ROUNDS: "rounds",
    Op.JOIN: "joined",
    Op.WITHOUT: "without",
    Op.ITEM: "item_at",
    Op.TAKE: "taken",
    Op.SUM: "total",
    Op.ANY: "any_of",
    Op.ALL: "all_of",
    Op.SORT_BY: "in_order_of_keys",
    Op.REVERSE: "backwards",
    Op.UNIQUE: "unique",
    Op.IS_CASE: "is_case",
    Op.HAS: "has_cell",
    Op.COLUMN: "column_of",
    Op.SHIFT: "shifted",
    Op.NEAR: "near",
    Op.HEX_COLUMN: "hex_column",
    Op.HEX_ROW: "hex_row",
    Op.HEX_ON_MAP: "is_on_map",
    Op.OPPOSITE: "opposite",
    Op.DISTANCE: "distance",
    Op.WITHIN: "within",
    Op.AREA_DISTANCE: "area_distance",
    Op.LINE: "line",
    Op.AREAS_WITHIN: "areas_within",
    Op.CROSSED: "crossed",
    Op.ALONGSIDE: "alongside",
    Op.ARC: "arc",
    Op.NEIGHBOUR: "neighbour",
    Op.BEARING: "bearing",
    Op.AGREE: "agree",
    Op.CLAUSE_NAME: "clause_name",
    Op.SECRECY: "keep_secrets",
    Op.OUTCOME: "label_of",
    Op.WINNER: "winner_of",
}
# What follows the arguments of these.
_INSTRUCTIONS = {
    Op.NOT: f"i64.eqz {AS_WORD}",
    Op.IS_NONE: f"{wat.NOTHING} i64.eq {AS_WORD}",
    Op.COUNT: wat.LENGTH,
    Op.RANK: "i64.extend32_s",
    Op.SIZED: "",
    Op.REVEAL: "",
}
_ON_WHOLE_NUMBERS = {Op.PLUS: "i64.add", Op.MINUS: "i64.sub", Op.TIMES: "i64.mul"}
_SEARCHES = {Op.REACH: "Routes.reach", Op.ROUTE: "Routes.route", Op.ROUTE_COST: "Routes.route_cost"}
_WRITTEN_OUT = (
    *(
        Op.MIN,
        Op.MAX,
        Op.FOLD,
        Op.BOUNDED,
        Op.PRESENT,
        Op.SURELY,
        Op.LIST,
        Op.FIRST,
        Op.MIN_OF,
        Op.MAX_OF,
        Op.SORT,
    ),
    *(Op.TEXT, Op.WORDING, Op.CONSTRUCT, Op.WITH_FIELDS, Op.FIELD, Op.LOOK_UP, Op.SEARCH, Op.OPTIONS),
    *(Op.LEGAL_ACTOR, Op.CREATE, Op.DELETE, Op.SAY),
)
# Only a failing example and exact odds have these.
_GIVEN_UP = (Op.UNEXPECTED, Op.BAG, Op.POOL_ROUNDS, Op.EXTREME)
_CELLS = "global.get $cells"

_known = {*_FUNCTIONS, *_INSTRUCTIONS, *_SEARCHES, *_WRITTEN_OUT, *_GIVEN_UP}
if _missing := [op.name for op in Op if not (op.stops or op in _known)]:
    raise ImportError(f"There is no WebAssembly for {', '.join(_missing)}.")


def operation(emit: Emitter, node: ir.Apply) -> str:
    op, args = node.op, node.args
    if (ready := ready_list(node)) is not None:
        value = emit.constant(ready)
    elif op in _WRITTEN_OUT:
        value = _on_values(emit, node) or _on_the_game(emit, node)
    elif op in _ON_WHOLE_NUMBERS and all(isinstance(arg.type, t.Whole) for arg in args):
        value = call("checked", *map(emit, args), _ON_WHOLE_NUMBERS[op])
    elif op in _FUNCTIONS:
        value = call(_FUNCTIONS[op], *map(emit, args))
    elif op in _INSTRUCTIONS:
        value = f"{emit(args[0])} {_INSTRUCTIONS[op]}"
    elif op in _SEARCHES:
        value = emit.unwinding(call(_SEARCHES[op], emit(args[0]), _CELLS, emit(args[1])))
    else:
        value = "unreachable"
    if op in (Op.LOOK_UP, Op.HAS, Op.COLUMN):
        return f"{value} {emit.note(_given(args[0]).origin)}"
    kind = emit.parts.program.map
    return f"{value} {emit.note(kind)}" if op in BY_LINKS and kind and kind.joined_by else value


def _given(node: ir.Expr) -> Value:
    """A part of the program that an operation needs to know."""
    assert isinstance(node, ir.Const)
    return node.value


def _on_values(emit: Emitter, node: ir.Apply) -> str | None:
    match node.op, node.args:
        case Op.MIN | Op.MAX, (first, *rest):
            name = "lesser" if node.op is Op.MIN else "greater"
            return " ".join([emit(first), *(call(name, emit(other)) for other in rest)])
        case Op.FOLD, (ops, first, *rest):
            steps = zip(_given(ops), rest, strict=True)
            return " ".join([emit(first), *(call(_FUNCTIONS[op], emit(other)) for op, other in steps)])
        case Op.BOUNDED, (value, promise):
            bounds, far = _given(promise)[0], LARGEST_WHOLE + 2
            least = -far if bounds.low is None else min(max(bounds.low, -far), far)
            most = far if bounds.high is None else min(max(bounds.high, -far), far)
            return call("bounded", emit(value), const(least), const(most), const(bounds.clamp))
        case Op.PRESENT | Op.SURELY, (value, _):
            return call("surely", emit(value))
        case Op.LIST, items:
            return wat.list_of([*map(emit, items)])
        case Op.FIRST, (items, *default):
            return call("first_or", emit(items), emit(default[0]) if default else wat.NOTHING)
        case Op.MIN_OF | Op.MAX_OF, (_, *default):
            name = "least" if node.op is Op.MIN_OF else "greatest"
            return call(f"{name}_or" if default else f"{name}_of", *map(emit, node.args))
        case Op.SORT, (items,):
            is_places = isinstance(items.type, t.ListOf) and items.type.item is emit.parts.program.map
            return call("places_in_order" if is_places else "in_order", emit(items))
        case Op.TEXT, pieces:
            pushes = (
                do("push_in_words", emit.known_by_name(x, emit(x)), const(is_truth(x.type))) for x in pieces
            )
            return wat.gathering(emit.spare(), " ".join(pushes), "gathered_text")
        case Op.WORDING, pieces:  # Nobody reads it, but it may fail.
            return " ".join(
                [*(f"{emit(x)} drop" for x in pieces if not isinstance(x, ir.Const)), wat.list_of([])]
            )
        case Op.CONSTRUCT, parts:
            return wat.list_of([*map(emit, parts)], COMPOUND)
        case Op.WITH_FIELDS, (old, names, *values):
            return call("with_fields", emit(old), emit(names), wat.list_of([*map(emit, values)]))
        case Op.FIELD, (value, name):
            place = position_of_field(node)
            return (
                call("field_named", emit(value), emit(name))
                if place is None
                else wat.load_at(emit(value), 8 + 8 * place)
            )
        case Op.LOOK_UP, args:
            return call("cell_value", *map(emit, args), const(emit.mode is Mode.TRACED))
    return None


def _on_the_game(emit: Emitter, node: ir.Apply) -> str:
    parts = emit.parts
    match node.op, node.args:
        case Op.SEARCH, (starts, ir.Call(function=cost, args=args)):
            step = const(emit.book.function_place(cost, emit.mode))
            given = step, wat.NOTHING, emit(starts), wat.list_of([*map(emit, args)])
            return wat.initialised(emit.spare(), "Routes", parts.sources.size_of("Routes"), given)
        case Op.OPTIONS, (items, type):
            if is_distinct(items):
                return emit(items)
            return call("distinct", _CELLS, emit(items), emit.constant(parts.option_type(_given(type))))
        case Op.LEGAL_ACTOR, (action, actor, *picks):
            return verdict(emit, "legal_actor", _given(action), emit(actor), picks)
        case Op.CREATE, (site, model, *values):
            kind, fields, origin = _given(site)
            given = emit.constant(kind), emit(model), emit.constant(fields), wat.list_of([*map(emit, values)])
            return f"{call('create', *given)} {emit.note(kind.origin)} {emit.note(origin)}"
        case Op.DELETE, (site, thing):
            kind, origin = _given(site)
            return f"{call('delete', emit.constant(kind), emit(thing))} {emit.note(origin)}"
        case Op.SAY, (origin, wording):
            return f"{emit(wording)} drop {emit.note(_given(origin))} {wat.NOTHING}"
    raise AssertionError(node)


def verdict(emit: Emitter, name: str, action: Value, actor: str, picks: Value) -> str:
    """A call of one of the functions in `offers` that judge a whole action."""
    emit.parts.legalities(action, emit.mode)
    args = _CELLS, emit.constant(emit.mode), emit.constant(action), actor, wat.list_of([*map(emit, picks)])
    return emit.unwinding(call(f"shared.{name}", *args))
