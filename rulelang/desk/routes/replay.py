"""Stepping through a saved game."""

from __future__ import annotations

import flask
from flask import request

from rulelang.desk.board import Board
from rulelang.desk.routes.common import Answer, desk, given, show
from rulelang.desk.timeline import Stop, Timeline

routes = flask.Blueprint("replay", __name__)


def _timeline() -> Timeline:
    return desk().timeline(given("save"), given("side"))


def _number(timeline: Timeline) -> int | None:
    """That of the stop to show; None if there is none that may be."""
    if not (timeline.is_read and timeline.stops) or timeline.gives_secrets_away:
        return None
    last = len(timeline.stops) - 1
    return max(0, min(request.values.get("step", last, int), last))


@routes.route("/replay", methods=["GET", "POST"])
def replay() -> Answer:
    timeline = _timeline()
    with timeline.lock:
        if request.method == "POST":
            timeline.work()
        board, stop = None, Stop(0, 0)
        if (number := _number(timeline)) is not None:
            stop = timeline.stops[number]
            with timeline.sight(timeline.game_at(stop)) as sight:
                board = Board(sight, timeline.edition.ground)
        return show(
            "replay.html",
            timeline=timeline,
            name=given("save"),
            number=number,
            board=board,
            lines=timeline.lines[: stop.lines],
            fresh=stop.lines - (timeline.stops[number - 1].lines if number else 0),
            is_all_told=bool(given("all")),
        )


@routes.get("/replay-rule")
def rule() -> Answer:
    timeline = _timeline()
    with timeline.lock:
        return show("rule_part.html", reader=timeline.edition.reader, at=given("at"))


@routes.post("/replay-position")
def position() -> dict[str, object]:
    timeline = _timeline()
    with timeline.lock:
        number = _number(timeline)
        return {"position": "" if number is None else timeline.position(timeline.stops[number])}
