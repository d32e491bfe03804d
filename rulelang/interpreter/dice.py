"""The machine's routines for dice and draws. Both engines run these: see `compiled.translate`."""

from __future__ import annotations

from rulelang.diagnostics import error
from rulelang.interpreter.frames import Jump, Locals, Return, Step, Wait
from rulelang.interpreter.offers import distinct
from rulelang.interpreter.operations import pool_rounds
from rulelang.interpreter.own_blocks import first_block, own_block
from rulelang.interpreter.position import Cells
from rulelang.interpreter.requests import Draw, Roll, Summary
from rulelang.program.declarations import Question, Routine
from rulelang.program.operations import Op
from rulelang.values import Value

# How many, and their sides.
Dice = tuple[int, int]


@first_block(Op.ROLL)
def roll(cells: Cells, _: None, question: Question, dice: Dice) -> Step:
    return Wait(_request(question, dice, 1, is_ordered=True), rolled, (question, dice, False))


@first_block(Op.POOL)
def pool(cells: Cells, _: None, question: Question, dice: Dice, times: int) -> Step:
    return _pool(question, dice, times, is_ordered=True)


@first_block(Op.BAG_OF_DICE)
def bag_of_dice(cells: Cells, _: None, question: Question, dice: Dice, times: int) -> Step:
    return _pool(question, dice, times, is_ordered=False)


def _pool(question: Question, dice: Dice, times: int, is_ordered: bool) -> Step:
    if not pool_rounds(dice[0] * times):
        return Return(())
    return Wait(_request(question, dice, times, is_ordered), rolled, (question, dice, True))


def _request(question: Question, dice: Dice, times: int, is_ordered: bool) -> Roll:
    count, sides = dice
    if sides == 66:
        return Roll(2 * count * times, 6, question, None)
    return Roll(count * times, sides, question, count, is_ordered)


@own_block
def rolled(cells: Cells, faces: tuple[int, ...], question: Question, dice: Dice, is_pool: bool) -> Step:
    count, sides = dice
    dealt = faces
    if sides == 66:
        dealt = tuple([10 * faces[2 * i] + faces[2 * i + 1] for i in range(len(faces) // 2)])
    value: Value = dealt if is_pool else sum(dealt)
    if is_pool and count > 1:
        value = tuple([sum(dealt[i * count : (i + 1) * count]) for i in range(len(dealt) // count)])
    if tracer := cells[-1].tracer:
        tracer.rolled(question, dice, dealt, value)
    return Return(value)


@first_block(Op.DRAW)
def draw(cells: Cells, _: None, question: Question, items: tuple[Value, ...]) -> Step:
    living = set(distinct(cells, items, question.option))
    if not living:
        raise error("run", "There is nothing to draw.", None, "Test for an empty list first.")
    return Wait(Draw(tuple(item for item in items if item in living), question), drawn, (question,))


@own_block
def drawn(cells: Cells, value: Value, question: Question) -> Step:
    if tracer := cells[-1].tracer:
        tracer.drew(question, value)
    return Return(value)


@first_block(Op.SUMMARY)
def summary(cells: Cells, _: None, question: Question, routine: Routine, *args: Value) -> Step:
    return Wait(Summary(routine, args, question), summarised, (routine, args))


@own_block
def summarised(cells: Cells, value: tuple[Value] | None, routine: Routine, args: Locals) -> Step:
    return Return(*value) if value else Jump(cells[-1].code.entry(routine), args)
