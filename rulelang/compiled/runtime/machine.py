"""The loop that runs blocks, as the interpreter's `Machine` does.

A block takes the value that it is given and a list of its locals. It sets the registers for the block that
comes next, and returns the value to give that.
"""

from __future__ import annotations

from attrs import define

from rulelang import limits
from rulelang.compiled.runtime.cells import put
from rulelang.compiled.runtime.memory import G, pay
from rulelang.compiled.runtime.phases import note, noted
from rulelang.compiled.runtime.secrets import keep_secrets
from rulelang.compiled.runtime.words import give_up, inline, run_block
from rulelang.interpreter import Decision, Draw, Roll
from rulelang.program import prices
from rulelang.program.declarations import PHASES, SECRECY
from rulelang.values import Value


@define
class Frame:
    block: Value
    locals: Value
    caller: Value
    depth: Value
    # For paired dice, that of the call which it waits for. It is 0 until a die or a decision needs it.
    address: Value = 0


@inline
def Jump(block: int, locals: Value) -> Value:
    pay(prices.BLOCK)
    G.block, G.locals = block, locals


def Call(callee: int, args: Value, onward: int, locals: Value) -> Value:
    depth = 0 if G.caller is None else G.caller.depth + 1
    if depth >= 2 * limits.CALL_DEPTH:
        give_up()
    G.caller = Frame(onward, locals, G.caller, depth)
    G.effects += 1
    return Jump(callee, args)


def Return(value: Value = None) -> Value:
    frame = G.caller
    if frame is None:
        G.block, G.request = 0, None
    else:
        G.block, G.locals, G.caller = frame.block, frame.locals, frame.caller
    return value


@inline
def Wait(request: Value, onward: int, locals: Value) -> Value:
    G.block, G.request, G.onward, G.locals = 0, request, onward, locals


def end_game(label: Value, winner: Value) -> Value:
    put(G.true_cells[-1].code.outcome, None, (label, winner))
    note(None, PHASES, ())
    keep_secrets(-noted(SECRECY))
    G.block, G.request = 0, None


@inline
def is_settled() -> Value:
    return G.true_cells[-1].is_settled


def run(block: int, value: Value) -> Value:
    """Until the machine stops. Then `G.request` is none if the routine or the game has ended."""
    while block:
        value = run_block(value, G.locals, block)
        block = G.block
    return value


def answer(value: Value) -> Value:
    request, limit = G.request, G.setting.limits
    if isinstance(request, Decision):
        G.decisions += 1
        G.fuel_used += limit.tank - G.fuel + prices.OPTION * len(request.options)
        if G.decisions > limit.decisions or G.effects > limit.effects or G.fuel_used > limit.fuel_for_a_game:
            give_up()
        G.fuel = limit.tank
        G.secret_actor = request.side if noted(SECRECY) else None
    elif isinstance(request, Roll):
        pay(request.count * prices.DIE)
        G.effects += request.count
    elif isinstance(request, Draw):
        pay(prices.OPTION * len(request.options))
    return run(G.onward, value)
