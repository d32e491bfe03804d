"""Changes the position of a game in play."""

from __future__ import annotations

from rulelang.citations import UNSTAMPED
from rulelang.diagnostics import error
from rulelang.interpreter import PASS, Decision, Machine
from rulelang.interpreter.arranging import arranged
from rulelang.interpreter.frames import Frame
from rulelang.interpreter.own_blocks import FIRST_BLOCKS
from rulelang.play.starts import read_edits
from rulelang.program.layout import Others
from rulelang.program.operations import Op


def edit(machine: Machine, text: str) -> None:
    """An offer of actions is made again. Any other question stands, with the options that it had.

    The machine's code must have room for the edits: see `code_for`. Raises RulesError.
    """
    position, layout = machine.position, read_edits(machine.code.program, text)
    if layout.stages or layout.side or layout.has_gaps or layout.others is not Others.ROSTERS:
        hint = "For the rest, write the position with `rulelang position`, edit that, and play from it."
        raise error(
            "position", "In a game in play, only pieces and values can be changed.", layout.span, hint
        )
    if machine.has_ended:
        raise error("position", "This game is over.", None, "Name an earlier decision with --at.")
    position.take_over(arranged(machine.code, position, layout))
    if machine.tracer:
        machine.tracer.say(UNSTAMPED, ("The position is edited.",))
    if isinstance(offer := machine.request, Decision) and offer.sort == "action":
        frame, asked = machine.frame, (offer.question, offer.side, PASS in offer.options)
        again = Frame(FIRST_BLOCKS[Op.OFFER], asked, frame.caller, frame.depth)
        machine.resume(Frame(FIRST_BLOCKS[Op.SETTLE], (offer.question,), again, frame.depth + 1), None)
