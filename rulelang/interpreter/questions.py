"""The machine's own routines: dice, decisions, offers and the testing of conditions.

They are blocks like any compiled one, so whatever they have in hand while they wait is in a frame,
and is copied with it.
"""

from __future__ import annotations

from rulelang import limits
from rulelang.check.program import OUTCOME, PAUSED, PHASES, Action, Question, Routine
from rulelang.diagnostics import error, plural
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.offers import Args, Search, distinct, legal_actions, legal_picks
from rulelang.interpreter.position import Cells, Position
from rulelang.interpreter.requests import (
    ASK,
    CALL,
    DONE,
    JUMP,
    PASS,
    RETURN,
    Block,
    Decision,
    Draw,
    Instruction,
    Queue,
    Roll,
    Summary,
    made,
)
from rulelang.interpreter.runtime import pool_size
from rulelang.values import Member, Value

Items = tuple[Value, ...]
Dice = tuple[int, int]
# An enum is slow to give up its members.
_PLAIN = Mode.PLAIN


def _give(value: Value = None) -> Instruction:
    return RETURN, None, (), value


class _Quietly:
    """Working out what could be done is no part of the story of what was. Gives the mode to do it in."""

    def __init__(self, position: Position) -> None:
        self.tracer = position.tracer

    def __enter__(self) -> Mode:
        if not self.tracer:
            return Mode.PLAIN
        self.tracer.muted += 1
        return Mode.TRACED if self.tracer.minds_options else Mode.PLAIN

    def __exit__(self, *_: object) -> None:
        if self.tracer:
            self.tracer.muted -= 1


def phase_entry(cells: Cells, phase: Routine) -> Block:
    """A tracer may join a game in progress. It sees the phases and actions that begin after that."""
    position = cells[-1]
    if position.tracer:
        position.tracer.pass_on(*[frozenset()] * len(phase.locals))
    block: Block = position.code.routine(phase, position.mode)
    return block


def roll(
    cells: Cells, _: None, question: Question, dice: Dice, times: int | None = None, is_ordered: bool = True
) -> Instruction:
    """`times` is for a pool."""
    count, sides = dice
    if not (faces := len(pool_size(count * (1 if times is None else times)))):
        return _give(())
    request = (
        Roll(2 * faces, 6, question, None) if sides == 66 else Roll(faces, sides, question, count, is_ordered)
    )
    return ASK, _rolled, (question, dice, times is not None), request


def bag(cells: Cells, _: None, question: Question, dice: Dice, times: int) -> Instruction:
    return roll(cells, None, question, dice, times, is_ordered=False)


def summary(cells: Cells, _: None, question: Question, routine: Routine, *args: Value) -> Instruction:
    return ASK, _summarised, (routine, args), Summary(routine, args, question)


def _summarised(cells: Cells, value: tuple[Value] | None, routine: Routine, args: Args) -> Instruction:
    return _give(*value) if value else (JUMP, cells[-1].code.routine(routine, Mode.MERGING), args, None)


def _rolled(
    cells: Cells, faces: tuple[int, ...], question: Question, dice: Dice, is_pool: bool
) -> Instruction:
    count, sides = dice
    dealt = faces if sides != 66 else tuple(10 * a + b for a, b in zip(faces[::2], faces[1::2], strict=True))
    value: Value = dealt if is_pool else sum(dealt)
    if is_pool and count > 1:
        value = tuple(sum(dealt[i : i + count]) for i in range(0, len(dealt), count))
    if tracer := cells[-1].tracer:
        tracer.rolled(question, dice, dealt, value)
    return _give(value)


def draw(cells: Cells, _: None, question: Question, items: Items) -> Instruction:
    living = set(distinct(cells, items, question.option))
    if not living:
        raise error("run", "There is nothing to draw.", None, "Test for an empty list first.")
    return ASK, _drawn, (question,), Draw(tuple(item for item in items if item in living), question)


def _drawn(cells: Cells, value: Value, question: Question) -> Instruction:
    if tracer := cells[-1].tracer:
        tracer.drew(question, value)
    return _give(value)


def choose(
    cells: Cells, _: None, question: Question, side: Member, items: Items, prompt: Items, args: Args
) -> Instruction:
    if not (options := distinct(cells, items, question.option)):
        raise error(
            "run", f"There is nothing for {side} to choose from.", None, "Test for an empty list first."
        )
    decision = Decision(side, options, question, "choice", prompt, args)
    return ASK, _chosen, (decision if cells[-1].tracer else None,), decision


def choose_or_pass(
    cells: Cells, _: None, question: Question, side: Member, items: Items, prompt: Items, args: Args
) -> Instruction:
    if not (options := distinct(cells, items, question.option)):
        return _give()
    decision = Decision(side, (*options, PASS), question, "choice", prompt, args)
    return ASK, _chosen, (decision if cells[-1].tracer else None,), decision


def _chosen(cells: Cells, value: Value, decision: Decision | None) -> Instruction:
    if decision:
        cells[-1].tracer.chose(decision, value)
    return _give(None if value is PASS else value)


def choose_some(
    cells: Cells,
    _: None,
    question: Question,
    side: Member,
    items: Items,
    prompt: Items,
    least: int | None,
    most: int | None,
    args: Args,
) -> Instruction:
    living = set(distinct(cells, items, question.option))
    items = tuple(item for item in items if item in living)
    least, most = max(0, least or 0), len(items) if most is None else min(most, len(items))
    if least > most:
        message = f"{side} must choose at least {least} and at most {most} of {plural(len(items), 'item')}."
        raise error("run", message, None, "Limit `least` to what there is, with `min`.")
    if not items:
        return _give(())
    decision = Decision(side, (), question, "choice", prompt, args, None, ())
    return _ask_member(cells, decision, items, (), least, most)


def _ask_member(
    cells: Cells, decision: Decision, items: Items, taken: tuple[int, ...], least: int, most: int
) -> Instruction:
    gone = set(taken)
    cells[-1].spend(3 * len(items))
    left = tuple(dict.fromkeys(item for index, item in enumerate(items) if index not in gone))
    options = left[:1] if least == len(items) else left if len(taken) < most else ()
    options += (DONE,) * (len(taken) >= least)
    asked = decision._replace(options=options, group=tuple(items[index] for index in taken))
    return ASK, _joined, (decision, items, taken, least, most), asked


def _joined(
    cells: Cells,
    value: Value,
    decision: Decision,
    items: Items,
    taken: tuple[int, ...],
    least: int,
    most: int,
) -> Instruction:
    if value is not DONE:
        place = min({index for index, item in enumerate(items) if item == value}.difference(taken))
        taken = tuple(sorted((*taken, place)))
        if len(taken) < most:
            return _ask_member(cells, decision, items, taken, least, most)
    return _chosen(cells, tuple(items[index] for index in taken), decision if cells[-1].tracer else None)


def offer(cells: Cells, _: None, question: Question, side: Member, may_pass: bool) -> Instruction:
    """Gives whether an action was taken."""
    if not (phases := cells[PHASES][0]):
        raise error(
            "run", "No phase is running, so there is nothing to offer.", None, "Call this from a phase."
        )
    if cells[-1].tracer:
        with _Quietly(cells[-1]) as mode:
            legal = legal_actions(cells, mode, phases[-1], side)
    else:
        legal = legal_actions(cells, _PLAIN, phases[-1], side)
    if legal:
        options = (*legal, PASS) if may_pass else tuple(legal)
        decision = made(Decision, (side, options, question, "action", (), (), None, None))
        return ASK, _action_chosen, (question, side), decision
    if not may_pass:
        message = f"Dead end: {side} must act in `{phases[-1].name}`, but no action is legal."
        raise error("dead-end", message, None, "Say what happens then, or let the side pass.")
    return _give(False)


def _action_chosen(cells: Cells, action: Action | Member, question: Question, side: Member) -> Instruction:
    if isinstance(action, Action):
        return _next_pick(cells, question, action, (side,))
    if tracer := cells[-1].tracer:
        tracer.passed(question, side)
    return _give(False)


def _next_pick(
    cells: Cells, question: Question, action: Action, args: Args, group: Items = ()
) -> Instruction:
    position = cells[-1]
    if len(args) > len(action.picks):
        if position.tracer:
            position.tracer.picked(action, args)
        return CALL, _acted, (), (position.code.routine(action.routine, position.mode), args)
    is_group = action.picks[len(args) - 1].is_group
    if is_group or position.tracer:
        with _Quietly(position) as mode:
            search = Search(cells, mode, action)
            options = search.members(args, group) if is_group else legal_picks(cells, mode, action, args)
            options += (DONE,) * (bool(group) and search.can_finish((*args, group)))
    else:
        options = legal_picks(cells, _PLAIN, action, args)
    decision = made(
        Decision, (args[0], options, question, "pick", (), args, action, group if is_group else None)
    )
    return ASK, _picked, (question, action, args, group), decision


def _picked(
    cells: Cells, value: Value, question: Question, action: Action, args: Args, group: Items
) -> Instruction:
    if value is DONE or not action.picks[len(args) - 1].is_group:
        return _next_pick(cells, question, action, (*args, group if value is DONE else value))
    larger = tuple(x for x in Search(cells, Mode.PLAIN, action).listed(args) if x in group or x == value)
    return _next_pick(cells, question, action, args, larger)


def _acted(cells: Cells, _: None) -> Instruction:
    """Paired dice know by this frame that an action is running."""
    return RETURN, None, (), True


def settle(cells: Cells, _: None, question: Question) -> Instruction:
    position = cells[-1]
    if position.is_settled or cells[OUTCOME][0] or cells[PAUSED][0]:
        return _give()
    code, firing = position.code, None
    for watch in code.program.watches:
        holding, held = code.function(watch.holding, Mode.PLAIN)(cells), cells[watch.latch.index][0]
        if holding != held:
            known = set(held)
            position.spend(3 * len(holding))
            new = [item for item in holding if item not in known][: int(firing is None)]
            position.note(watch.latch.index, tuple(x for x in holding if x in known or x in new))
            firing = (watch, tuple(new[: len(watch.guard.params)])) if new else firing
    if firing:
        watch, args = firing
        position.firings += 1
        if position.firings > limits.FIRINGS:
            message = f"Triggers have fired {limits.FIRINGS:,} times without coming to rest."
            raise error("limit", message, watch.guard.span, "Look for conditions that turn each other on.")
        if tracer := position.tracer:  # Only a condition that fires counts as relied on.
            with _Quietly(position) as mode:
                tracer.set_aside()
                code.function(watch.holding, mode)(cells)
            tracer.pass_on(*[tracer.taint] * len(args))
        return CALL, settle, (question,), (code.routine(watch.guard, position.mode), args)
    for invariant in code.program.invariants if position.checks_invariants else ():
        if not code.function(invariant, Mode.PLAIN)(cells):
            raise error("invariant", f"The invariant `{invariant.name}` is broken.", invariant.span)
    position.is_settled, position.firings = True, 0
    return _give()


def queue(cells: Cells, _: None, question: Question, sort: Value, values: Items) -> Instruction:
    return ASK, _chosen, (None,), Queue(sort, values, question)


ROUTINES: dict[str, Block] = {
    "roll": roll,
    "pool": roll,
    "bag": bag,
    "summary": summary,
    "draw": draw,
    "choose": choose,
    "choose_or_pass": choose_or_pass,
    "choose_some": choose_some,
    "offer": offer,
    "settle": settle,
    "queue": queue,
}
