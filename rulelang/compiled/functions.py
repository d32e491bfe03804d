"""Writes a book's function as WebAssembly, with its look in the cache. See `runtime.remembering`."""

from __future__ import annotations

from rulelang import limits
from rulelang.compiled import wat
from rulelang.compiled.expressions import Emitter, is_flat
from rulelang.compiled.runtime.comparing import GOLDEN
from rulelang.compiled.runtime.memory import CACHE, LASTING_CACHE
from rulelang.compiled.runtime.remembering import MOST_KEYS
from rulelang.compiled.statements import StatementWriter
from rulelang.compiled.wat import AS_TEST, Definition, assign, call, const, do, get
from rulelang.interpreter.memory import Mode
from rulelang.lower.blocks import LoweredFunction
from rulelang.program import prices
from rulelang.program.declarations import Function, Store

# The offsets in an entry of the cache.
_STAMP, _RESULT, _KEYS = 0, 8, 16


def function_definition(emit: Emitter, lowered: LoweredFunction) -> Definition:
    function = lowered.function
    params = [emit.name(local) for local in function.locals]
    body = wat.catching(f"{StatementWriter(emit).statements(lowered.body)} {wat.NOTHING}")
    if function.has_loop or function.is_recursive or (function.sort == "const" and not function.literal):
        body = _remembering(emit, function, body)
    if function.is_recursive:
        # The cache may have lost a result that the interpreter has, or the other way about.
        deepest = const(limits.CALL_DEPTH // 2)
        body = f"{do('go_deeper', deepest, const(prices.STEP))} {body} {do('come_back')}"
    return Definition(params, body)


def _remembering(emit: Emitter, function: Function, body: str) -> str:
    parts, mode = emit.parts, emit.mode
    reads, number = parts.code.memory.reads[function, mode], parts.new_number()
    keys = {emit.name(local): is_flat(local.type) for local in function.locals}
    is_lasting = mode is Mode.PLAIN and all(store.is_fixed for store in reads)
    kept = [assign(name, call("made_lasting", get(name))) for name, flat in keys.items() if not flat]
    steps = []
    if mode is Mode.VEILED:
        steps.append(assign("viewer", "global.get $viewer"))
        keys["viewer"] = True
    if len(keys) > MOST_KEYS:
        steps.append(assign("keys", wat.list_of([*map(get, keys)])))
        kept.append(assign("keys", call("made_lasting", get("keys"))))
        keys = {"keys": False}
    hashed = const(number * GOLDEN % 2**64)
    for name, flat in keys.items():
        hashed = (
            f"{hashed} {get(name)} i64.xor {const(GOLDEN)} i64.mul"
            if flat
            else call("mixed", hashed, get(name))
        )
    epoch = "global.get $era" if is_lasting else wat.load_at(const(parts.slot(reads)))
    steps += [
        assign("entry", call("entry_at", const(LASTING_CACHE if is_lasting else CACHE), hashed)),
        assign("stamp", f"{epoch} {const(number)} i64.add"),
    ]
    fields = {_STAMP: ("stamp", True)} | {_KEYS + 8 * place: key for place, key in enumerate(keys.items())}
    is_known = [
        wat.compare("==", get(name), wat.load_at(get("entry"), at), flat)
        for at, (name, flat) in fields.items()
    ]
    if is_lasting:
        body = " ".join(
            [
                assign("is_outermost", call("begin_lasting")),
                *kept,
                body,
                do("end_lasting", get("is_outermost")),
            ]
        )
    stores = [
        wat.store_at(get("entry"), at, get(name))
        for at, (name, _) in (fields | {_RESULT: ("result", True)}).items()
    ]
    storing = (
        wat.when("global.get $is_hidden i64.eqz", " ".join(stores))
        if mode is Mode.VEILED
        else " ".join(stores)
    )
    worked_out = f"{assign('result', body)} {storing} {get('result')}"
    return " ".join(
        [*steps, wat.choose(wat.all_of(is_known), wat.load_at(get("entry"), _RESULT), worked_out)]
    )


def peek_definition(emit: Emitter, store: Store) -> Definition:
    """Reads a cell that can be hidden. The emitter is a plain one."""
    keys = [wat.load_at(get("key"), 8 * place) for place in range(len(store.keys))]
    steps = []
    for hide in store.hides:
        args = (keys if keys[1:] else [get("key")]) if hide.is_keyed else []
        viewers = call(emit.book.function_name(hide.viewers, Mode.PLAIN), *args)
        is_hidden = f"{call('holds_word', viewers, 'global.get $viewer')} {AS_TEST}"
        steps.append(wat.when(is_hidden, f"{call('stop_at', emit.constant(hide))} return"))
    return Definition(("key",), " ".join([*steps, emit.read(store, get("key"))]))
