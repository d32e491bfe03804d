"""A point in a saved game, as a position or as a game that goes on from there."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from attrs import evolve

from rulelang.amend import Version
from rulelang.analysis.versions import build
from rulelang.diagnostics import RulesError, Source, Span, error, plural
from rulelang.interpreter import Code, Decision
from rulelang.interpreter.trace.audience import Audience
from rulelang.play.game import Game
from rulelang.play.position_text import Moment, position_text
from rulelang.play.saves import WITH_POSITIONS, Save
from rulelang.play.starts import EDITS, Start, begin, code_for, side_named
from rulelang.play.taking_up import Stages
from rulelang.program.declarations import PHASES
from rulelang.values import Member


class Point(NamedTuple):
    code: Code
    game: Game
    moment: Moment
    # How many of the save's events lead to it, and how many of those are not picks of an open action.
    events: int
    settled_events: int

    @property
    def is_mid_action(self) -> bool:
        request = self.game.machine.request
        return not (self.game.ending or (isinstance(request, Decision) and request.sort != "choice"))

    def text(self, side: str | None = None) -> str:
        """Raises RulesError."""
        viewer = side_named(self.code.program, side) if side else None
        audience = Audience(self.moment.position.afresh(), (viewer,), self.game.seed) if viewer else None
        return position_text(self.code, self.moment, audience, viewer)


def code_of(save: Save) -> Code:
    """Raises RulesError."""
    return code_for(build(save.version), save.start, save.edits)


def point_in(save: Save, at: int | None = None) -> Point:
    """Just before its decision number `at`, counting from 1, or else at its end. Raises RulesError."""
    code = code_of(save)
    stages = Stages(code)
    game = Game(code.intercepted(stages.wrap), save.seed, beginning=begin(code, save.start))
    count = settled = 0
    # The side that was last offered an action, and the phases that were running then.
    acting, phases = None, ()
    for event, span in save.events:
        request = game.machine.request
        if "side" in event and at is not None and game.machine.decisions + 1 >= at:
            break
        if isinstance(request, Decision) and request.sort == "action":
            acting, phases, settled = request.side, game.machine.position.cells[PHASES][0], count
        game.replay(event, span)
        count += 1
    request, cells = game.machine.request, game.machine.position.cells
    if at is not None and at > game.machine.decisions + 1:
        message = f"This game has only {plural(game.machine.decisions, 'decision')}."
        raise error("usage", message, None, "Without --at, the position is the latest one.")
    running = stages.running(cells)
    side: Member | None
    if isinstance(request, Decision) and request.sort != "choice":
        side = request.side
    elif cells[PHASES][0] is phases:
        side = acting
    else:
        side = (running[-1].side if running else None) or getattr(request, "side", None)
    is_picking = isinstance(request, Decision) and request.sort == "pick"
    return Point(
        code, game, Moment(game.machine.position, running, side), count, settled if is_picking else count
    )


def start_at(save: Save, at: int | None, side: str | None = None) -> Start:
    """For any version of the save's book. Raises RulesError."""
    return Start(point_in(save, at).text(side), is_lenient=True)


def going_on(save: Save, at: int | None, edits: str, version: Version | None = None) -> Save:
    """A save that ends at this point of another, and then has the edits. Under another `version` it
    has the same events if they lead to the same position. Otherwise it starts from that position.

    Raises RulesError.
    """
    point = point_in(save, at)
    fork = evolve(save, events=save.events[: point.settled_events if edits else point.events])
    if version is not None:
        text, fork = point.text(), evolve(fork, version=version)
        if not _leads_to(fork, text):
            start = Start(text, edits=edits, is_lenient=True)
            return evolve(fork, start=start, events=(), format=WITH_POSITIONS)
    if not edits:
        return fork
    edit = {"edit": edits}, Span(Source(EDITS, edits), 1, 1)
    return evolve(fork, events=(*fork.events, edit), format=WITH_POSITIONS)


def _leads_to(save: Save, text: str) -> bool:
    with suppress(RulesError):
        return point_in(save).text() == text
    return False
