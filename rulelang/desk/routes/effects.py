"""The page that says what a change does, and the news of its jobs."""

from __future__ import annotations

import flask
from flask import request

from rulelang.analysis.versions import base_of
from rulelang.desk.bench import book_named
from rulelang.desk.effects import explain, weigh
from rulelang.desk.jobs import State
from rulelang.desk.publishing import FILE
from rulelang.desk.routes.common import Answer, bench, desk, given, show, switches
from rulelang.desk.templating import fill
from rulelang.diagnostics import RulesError
from rulelang.lineups import trained_player

routes = flask.Blueprint("effects", __name__)
_USUAL_GAMES, _MOST_GAMES = 200, 100_000


@routes.route("/effects", methods=["GET", "POST"])
def effects() -> Answer:
    """A POST starts again whatever was stopped."""
    own, again = bench(), request.method == "POST"
    games = max(1, min(_MOST_GAMES, request.values.get("games", _USUAL_GAMES, int)))
    try:
        new = own.version(given("new") or own.book + switches())
        if not (given("old") or given("erratum") or own.has_errata):
            return show("effects_page.html", jobs=None)
        named = given("old") or (f"{new.label}~{given('erratum')}" if given("erratum") else "")
        old = own.version(named or book_named(base_of(new)))
        trained = trained_player([old, new], own.folder.root)
    except RulesError as failure:
        return show("effects_page.html", jobs=None, faults=failure.diagnostics)
    jobs = (
        desk().start(explain, old, new, again=again),
        desk().start(weigh, old, new, games, trained, again=again),
    )
    return show("effects_page.html", jobs=jobs, old=old.label, new=new.label, games=games)


@routes.get("/job")
def news() -> dict[str, object]:
    """How it stands, and the parts that have come since the count of `seen`."""
    if not (job := desk().job(given("id"))):
        return {
            "state": State.CANCELLED,
            "seen": 0,
            "html": "",
            "faults": "",
            "doing": "",
            "done": 0,
            "total": 0,
        }
    state, told, seen = job.state, job.told, request.args.get("seen", 0, int)
    parts = (text for name, (count, text) in list(job.parts.items()) if count > seen and name != FILE)
    faults = fill("faults.html", found=job.faults) if job.faults else ""
    return {"state": state, "seen": told, "html": "".join(parts), "faults": faults, **job.progress._asdict()}


@routes.post("/cancel")
def cancel() -> Answer:
    if job := desk().job(given("id")):
        job.cancel()
    return ""
