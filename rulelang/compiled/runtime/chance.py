"""Dice, draws and the settling of ties, as `play.chance` and `play.paired` have them."""

from __future__ import annotations

from rulelang.compiled.runtime.comparing import GOLDEN
from rulelang.compiled.runtime.memory import G
from rulelang.compiled.runtime.numbers import denominator
from rulelang.compiled.runtime.tables import enter_in, look_up, new_table
from rulelang.compiled.runtime.words import (
    ATOM,
    COMPOUND,
    LIST,
    TAG,
    inline,
    is_above_unsigned,
    low,
    middle,
    shift_down,
)
from rulelang.play.chance import DICE, PAIRED, TIES
from rulelang.play.paired import LIST_LOT, NONE_LOT, TEXT_LOT
from rulelang.values import Value

# Among the names of sites: one that adds nothing to an address, and one of the machine's own.
NAMELESS, MACHINES_OWN = 1, 2


@inline
def splitmix(seed: int, n: int) -> Value:
    z = seed + (n + 1) * GOLDEN
    z = (z ^ shift_down(z, 30)) * 0xBF58476D1CE4E5B9
    z = (z ^ shift_down(z, 27)) * 0x94D049BB133111EB
    return z ^ shift_down(z, 31)


@inline
def below(random: int, limit: int) -> Value:
    """The high word of their product."""
    return shift_down(shift_down(random, 32) * limit + shift_down((random & 0xFFFF_FFFF) * limit, 32), 32)


def seed_game(seed: int) -> None:
    G.dice_seed, G.ties_seed, G.chances = splitmix(seed, DICE), splitmix(seed, TIES), 0
    if G.setting.is_paired:
        G.root_address, G.counts, G.action_name = splitmix(seed, PAIRED), new_table(), LIST_LOT
        frame = G.caller
        while frame is not None:
            frame.address, frame = 0, frame.caller


def faces_for(roll: Value) -> Value:
    seed, first = G.dice_seed, G.chances
    if G.setting.is_paired:
        seed, first = next_in(address_of(G.caller), roll.question.site), 0
    G.chances += roll.count
    return [1 + below(splitmix(seed, first + die), roll.sides) for die in range(roll.count)]


def drawn_for(draw: Value) -> Value:
    options = draw.options
    G.chances += 1
    if not G.setting.is_paired:
        return options[below(splitmix(G.dice_seed, G.chances - 1), len(options))]
    address = next_in(address_of(G.caller), draw.question.site)
    return luckiest(options, [next_in(address, lot_name(option)) for option in options])


def tie_broken(decision: Value, options: Value) -> Value:
    if not G.setting.is_paired:
        return options[below(splitmix(G.ties_seed, G.decisions), len(options))]
    name = ~G.action_name if decision.action is not None else lot_name(decision.side)
    address = next_in(address_of(G.caller), name)
    if len(options) == 1:
        return options[0]
    return luckiest(options, [splitmix(address, option_name(decision, option)) for option in options])


def luckiest(options: Value, lots: Value) -> Value:
    best = 0
    for place, lot in enumerate(lots):
        if is_above_unsigned(lot, lots[best]):
            best = place
    return options[best]


def follow_action(decision: Value, value: Value) -> None:
    """Keeps the name of the action being picked or last taken, with its picks so far."""
    if decision.action is not None:
        G.action_name = splitmix(G.action_name, lot_name(value))
    elif is_an_action(decision, value):
        G.action_name = splitmix(splitmix(LIST_LOT, lot_name(decision.side)), value.lot)


def is_an_action(decision: Value, option: Value) -> bool:
    return bool(decision.sort == "action" and option < ATOM)


def option_name(decision: Value, option: Value) -> Value:
    return option.lot if is_an_action(decision, option) else lot_name(option)


def lot_name(value: Value) -> Value:
    if value < ATOM:
        return splitmix(denominator(value), low(value))
    if value is None:
        return NONE_LOT
    if value < LIST:
        family = middle(value)
        place = low(value) - family.first
        return family.lots[place] if place < len(family.lots) else splitmix(family.lot, place)
    name = LIST_LOT if value & TAG == LIST else value[0].lot if value & TAG == COMPOUND else TEXT_LOT
    for part in value[1:] if value & TAG == COMPOUND else value:
        name = splitmix(name, lot_name(part) if value & TAG <= COMPOUND else part)
    return name


def next_in(address: int, name: int) -> Value:
    """The address of the next call or die of this name, inside a call."""
    key = shift_down(address ^ name, 4)
    count = look_up(G.counts, key, 0) + 1
    enter_in(G.counts, key, count)
    return splitmix(address ^ name, count)


def address_of(frame: Value) -> Value:
    """Of the call that a frame waits for. Call this at every stop, since only calls that stop count."""
    if frame is None:
        return G.root_address
    if frame.address == 0:
        sites = G.true_cells[-1].code.sites
        outer, name = address_of(frame.caller), sites[frame.block]
        if name == MACHINES_OWN:
            name = G.action_name if frame.caller is not None and sites[frame.caller.block] == NAMELESS else 0
        frame.address = outer if name == NAMELESS else next_in(outer, name)
    return frame.address
