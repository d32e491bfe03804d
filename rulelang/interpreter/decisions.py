"""The machine's routines for choices, offers of actions, and an example's queued answers.

Both engines run these: see `compiled.translate`.
"""

from __future__ import annotations

from rulelang.diagnostics import error, plural
from rulelang.interpreter.frames import Call, Return, Step, Wait
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.offers import Args, Search, distinct, legal_actions, legal_picks
from rulelang.interpreter.own_blocks import first_block, own_block
from rulelang.interpreter.position import Cells
from rulelang.interpreter.requests import DONE, PASS, Decision, Queue, made
from rulelang.program import prices
from rulelang.program.declarations import PHASES, Action, Question
from rulelang.program.operations import Op
from rulelang.values import Items, Member, Value, unique

# An enum is slow to give up its members.
_PLAIN = Mode.PLAIN


@first_block(Op.CHOOSE)
def choose(
    cells: Cells, _: None, question: Question, side: Member, items: Items, prompt: Items, args: Args
) -> Step:
    if not (options := distinct(cells, items, question.option)):
        hint = "Test for an empty list first."
        raise error("run", f"There is nothing for {side} to choose from.", None, hint)
    decision = Decision(side, options, question, "choice", prompt, args)
    return Wait(decision, chosen, (decision,))


@first_block(Op.CHOOSE_OR_PASS)
def choose_or_pass(
    cells: Cells, _: None, question: Question, side: Member, items: Items, prompt: Items, args: Args
) -> Step:
    if not (options := distinct(cells, items, question.option)):
        return Return()
    decision = Decision(side, (*options, PASS), question, "choice", prompt, args)
    return Wait(decision, chosen, (decision,))


@own_block
def chosen(cells: Cells, value: Value, decision: Decision) -> Step:
    return _give_choice(cells, value, decision)


def _give_choice(cells: Cells, value: Value, decision: Decision) -> Step:
    if tracer := cells[-1].tracer:
        tracer.chose(decision, value)
    return Return(None if value is PASS else value)


@first_block(Op.CHOOSE_SOME)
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
) -> Step:
    living = set(distinct(cells, items, question.option))
    items = tuple(item for item in items if item in living)
    least, most = max(0, least or 0), len(items) if most is None else min(most, len(items))
    if least > most:
        message = f"{side} must choose at least {least} and at most {most} of {plural(len(items), 'item')}."
        raise error("run", message, None, "Limit `least` to what there is, with `min`.")
    if not items:
        return Return(())
    decision = Decision(side, (), question, "choice", prompt, args, None, ())
    return _ask_member(cells, decision, items, (), least, most)


def _ask_member(
    cells: Cells, decision: Decision, items: Items, taken: tuple[int, ...], least: int, most: int
) -> Step:
    gone = set(taken)
    cells[-1].spend(prices.ITEM_LOOKED_UP * len(items))
    left = unique([item for index, item in enumerate(items) if index not in gone])
    options = left[:1] if least == len(items) else left if len(taken) < most else ()
    if len(taken) >= least:
        options = (*options, DONE)
    side, question, group = decision.side, decision.question, tuple([items[index] for index in taken])
    asked = Decision(side, options, question, "choice", decision.prompt, decision.args, None, group)
    return Wait(asked, member_chosen, (decision, items, taken, least, most))


@own_block
def member_chosen(
    cells: Cells,
    value: Value,
    decision: Decision,
    items: Items,
    taken: tuple[int, ...],
    least: int,
    most: int,
) -> Step:
    if value is not DONE:
        gone = set(taken)
        places = [index for index, item in enumerate(items) if item == value and index not in gone]
        taken = tuple(sorted((*taken, places[0])))
        if len(taken) < most:
            return _ask_member(cells, decision, items, taken, least, most)
    return _give_choice(cells, tuple(items[index] for index in taken), decision)


@first_block(Op.OFFER)
def offer(cells: Cells, _: None, question: Question, side: Member, may_pass: bool) -> Step:
    """Gives whether an action was taken."""
    if not (phases := cells[PHASES][0]):
        hint = "Call this from a phase."
        raise error("run", "No phase is running, so there is nothing to offer.", None, hint)
    if tracer := cells[-1].tracer:
        with tracer.listing_options() as mode:
            legal = legal_actions(cells, mode, phases[-1], side)
    else:
        legal = legal_actions(cells, _PLAIN, phases[-1], side)
    if legal:
        options = (*legal, PASS) if may_pass else legal
        decision = made(Decision, (side, options, question, "action", (), (), None, None))
        return Wait(decision, action_chosen, (question, side))
    if not may_pass:
        message = f"Dead end: {side} must act in `{phases[-1].name}`, but no action is legal."
        raise error("dead-end", message, None, "Say what happens then, or let the side pass.")
    return Return(False)


@own_block
def action_chosen(cells: Cells, action: Value, question: Question, side: Member) -> Step:
    if action is not PASS:
        return _next_pick(cells, question, action, (side,))
    if tracer := cells[-1].tracer:
        tracer.passed(question, side)
    return Return(False)


def _next_pick(cells: Cells, question: Question, action: Action, args: Args, group: Items = ()) -> Step:
    position = cells[-1]
    if len(args) > len(action.picks):
        if position.tracer:
            position.tracer.picked(action, args)
        return Call(position.code.entry(action.routine), args, acted, ())
    so_far = group if action.picks[len(args) - 1].is_group else None
    if position.tracer:
        with position.tracer.listing_options() as mode:
            options = _picks(cells, mode, action, args, so_far)
    else:
        options = _picks(cells, _PLAIN, action, args, so_far)
    decision = made(Decision, (args[0], options, question, "pick", (), args, action, so_far))
    return Wait(decision, picked, (question, action, args, group))


def _picks(cells: Cells, mode: Mode, action: Action, args: Args, group: Items | None) -> Items:
    if group is None:
        return legal_picks(cells, mode, action, args)
    search = Search(cells, mode, action)
    members = search.members(args, group)
    return (*members, DONE) if group and search.can_finish((*args, group)) else members


@own_block
def picked(cells: Cells, value: Value, question: Question, action: Action, args: Args, group: Items) -> Step:
    if value is DONE or not action.picks[len(args) - 1].is_group:
        return _next_pick(cells, question, action, (*args, group if value is DONE else value))
    larger = tuple([x for x in Search(cells, _PLAIN, action).listed(args) if x in group or x == value])
    return _next_pick(cells, question, action, args, larger)


@own_block
def acted(cells: Cells, _: None) -> Step:
    """Paired dice know by this frame that an action is running."""
    return Return(True)


@first_block(Op.QUEUE)
def queue(cells: Cells, _: None, question: Question, sort: Value, values: Items, names: Items) -> Step:
    return Wait(Queue(sort, values, names, question), queued, ())


@own_block
def queued(cells: Cells, _: None) -> Step:
    return Return()
