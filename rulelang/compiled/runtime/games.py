"""Plays whole games, as `play.game` does. The host calls the functions here."""

from __future__ import annotations

from attrs import define

from rulelang.bots.policy import MOST_DECISIONS
from rulelang.bots.tactics import best_by_tactics
from rulelang.compiled.runtime.chance import (
    address_of,
    drawn_for,
    faces_for,
    follow_action,
    seed_game,
    tie_broken,
)
from rulelang.compiled.runtime.comparing import equal
from rulelang.compiled.runtime.machine import answer, run
from rulelang.compiled.runtime.memory import (
    LASTING_BYTES,
    PAGE,
    STACK_TOP,
    G,
    allocate,
    copy_to,
    lasting,
    swap_arenas,
)
from rulelang.compiled.runtime.phases import noted
from rulelang.compiled.runtime.policies import Policy
from rulelang.compiled.runtime.remembering import EPOCH, outdate
from rulelang.compiled.runtime.secrets import as_known_to, look_through
from rulelang.compiled.runtime.tables import enter_in, look_up, new_table
from rulelang.compiled.runtime.words import LIST, add_pages, give_up, is_deep, load, low, packed, pages, store
from rulelang.interpreter import PASS, Decision, Roll
from rulelang.program.declarations import OUTCOME
from rulelang.values import Value

RANDOM, TACTICS, TRAINED = range(3)
_MOST_ANSWERS = 1 << 18


@define
class Limits:
    tank: Value
    fuel_for_a_game: Value
    decisions: Value
    effects: Value


@define
class Stop:
    """A machine that has stopped, with its position. It is where every game starts."""

    # Each is an address, with the list to copy there or with the keys and values of a table to put there.
    columns: Value
    tables: Value
    block: Value
    locals: Value
    caller: Value
    request: Value
    is_settled: Value
    firings: Value
    checks_invariants: Value
    secret_actor: Value
    secret_changes: Value
    fuel: Value
    fuel_used: Value
    decisions: Value
    effects: Value


@define
class Setting:
    cells: Value
    start: Value
    limits: Value
    # For each side: which sort of bot plays it, and its weights if that is a trained one.
    bots: Value = ()
    weights: Value = ()
    is_paired: Value = False
    # The first block of each measure.
    measures: Value = ()
    # Where to write for each game its decisions, label, winner and measures, and how many games have been.
    results_at: Value = 0
    finished: Value = 0
    # The address of the counts of each side's offers and passes, and whether they and actions are counted.
    offers_at: Value = 0
    counts_habits: Value = False
    # Whether a game is to keep its answers, and those of the last: for a die its face, or else the place of
    # the option among all.
    keeps_answers: Value = False
    answers: Value = ()
    # After `step`, what the machine has stopped for.
    stop: Value = None


def set_up(setting: Value, end_of_image: int) -> None:
    G.setting, G.true_cells = setting, setting.cells
    G.lasting_arena, G.arena = end_of_image, end_of_image + LASTING_BYTES
    if add_pages(max(0, G.arena // PAGE + 1 - pages())) < 0:
        give_up()
    empty_lasting_arena()


def empty_lasting_arena() -> None:
    G.era += EPOCH
    G.free, G.free_end, G.is_lasting = G.lasting_arena, G.arena, True
    G.reported = new_table()
    swap_arenas()


def restart() -> None:
    start, position = G.setting.start, G.true_cells[-1]
    G.free, G.free_end, G.stack, G.depth = G.arena, pages() * PAGE, STACK_TOP, 0
    for address, values in start.columns:
        copy_to(address, values)
    for address, keys, values in start.tables:
        store(address, table := new_table())
        for key, value in zip(keys, values, strict=True):
            enter_in(table, key, value)
    outdate(position.code.slots)
    G.cells, G.viewer, G.is_hidden = G.true_cells, None, False
    G.onward, G.locals, G.caller, G.request = start.block, start.locals, start.caller, start.request
    position.is_settled, position.firings = start.is_settled, start.firings
    position.checks_invariants = start.checks_invariants
    G.secret_actor, G.secret_changes = start.secret_actor, start.secret_changes
    G.fuel, G.fuel_used, G.decisions, G.effects = start.fuel, start.fuel_used, start.decisions, start.effects


def play(first_seed: int, count: int) -> None:
    """It stops early if the lasting arena is nearly full. The results are in that, until the next call."""
    setting = G.setting
    address, setting.finished = setting.results_at, 0
    if G.other_free - G.lasting_arena > LASTING_BYTES // 2:
        empty_lasting_arena()
    while setting.finished < count and G.other_free - G.lasting_arena <= LASTING_BYTES // 2:
        restart()
        seed_game(first_seed + setting.finished)
        play_to_the_end()
        label, winner = noted(OUTCOME)
        address = copy_to(address, (G.decisions, reported(label), winner))
        for block in setting.measures:
            G.locals, G.caller = (), None
            address = copy_to(address, (reported(run(block, None)),))
        setting.finished += 1


def reported(value: Value) -> Value:
    """Equal values get the same word, so that the host has to read only one."""
    if not is_deep(value):
        return value
    if (known := look_up(G.reported, value, None)) is None:
        known = lasting(value)
        enter_in(G.reported, known, known)
    return known


def play_to_the_end() -> None:
    setting = G.setting
    G.answers, G.answer_count = allocate(_MOST_ANSWERS if setting.keeps_answers else 0), 0
    G.policies = [Policy(weights, new_table()) for weights in setting.weights]
    while (request := G.request) is not None:
        if setting.is_paired:
            address_of(G.caller)
        if isinstance(request, Decision):
            value = request.options[0] if len(request.options) == 1 else decided(request)
            if setting.is_paired:
                follow_action(request, value)
            if setting.counts_habits and request.sort == "action":
                count_habit(request, value)
        else:
            value = faces_for(request) if isinstance(request, Roll) else drawn_for(request)
        if setting.keeps_answers:
            keep_answer(request, value)
        answer(value)
    if noted(OUTCOME) is None:
        give_up()


def decided(decision: Value) -> Value:
    side, fuel = decision.side, G.fuel
    bot = G.setting.bots[low(side)]
    if bot == RANDOM:
        return tie_broken(decision, decision.bot_options)
    policy = G.policies[low(side)] if bot == TRAINED and G.decisions < MOST_DECISIONS else None
    G.viewer = side
    liked = best_by_tactics(G.true_cells, as_known_to(side), decision, policy)
    look_through(G.true_cells)
    G.viewer = None
    if policy is not None:
        G.fuel = fuel
    return tie_broken(decision, liked)


def count_habit(offer: Value, value: Value) -> None:
    """As `Habits.count`."""
    offers_at, options = G.setting.offers_at + 16 * low(offer.side), offer.bot_options
    if len(options) > 1 and options[-1] is PASS:
        store(offers_at, load(offers_at) + 1)
        store(offers_at + 8, load(offers_at + 8) + int(value is PASS))
    if value is not PASS:
        store(value.count_at, load(value.count_at) + 1)


def keep_answer(request: Value, value: Value) -> None:
    numbers = value
    if not isinstance(request, Roll):
        numbers = [place for place, option in enumerate(request.options) if equal(option, value)][:1]
    if G.answer_count + len(numbers) > _MOST_ANSWERS:
        give_up()
    copy_to(G.answers + 8 * G.answer_count, numbers)
    G.answer_count += len(numbers)
    G.setting.answers = packed(LIST, G.answer_count, G.answers)


def step(value: Value) -> Value:
    """From the start to the next stop alone. Gives the routine's value, if it returns."""
    restart()
    value = run(G.onward, value)
    G.setting.stop = G.request
    return value
