"""What every route needs."""

from __future__ import annotations

import hashlib
from urllib.parse import urlencode

import flask
from flask import request

from rulelang.amend import Version
from rulelang.analysis.asking import Inquiry
from rulelang.desk.bench import Bench
from rulelang.desk.state import Desk
from rulelang.desk.templating import fill
from rulelang.diagnostics import RulesError

DESK = "DESK"
Answer = str | tuple[str, int] | flask.Response


def desk() -> Desk:
    found: Desk = flask.current_app.config[DESK]
    return found


def bench() -> Bench:
    return desk().bench


def given(name: str) -> str:
    return request.values.get(name, "")


def switches() -> str:
    """The errata and variants that this tab has chosen, as the endings of a BOOK."""
    found = request.args.get("v", bench().switches)
    if found[:1] not in ("", "@", "+", "~") or ".rules" in found:
        flask.abort(400, "That is no choice of errata and variants.")
    return found


def link(page: str, **values: object) -> str:
    values = {"v": switches(), **values}
    kept = {name: x for name, x in values.items() if x != "" or (name == "v" and bench().switches)}
    return f"{page}?{urlencode(kept)}" if kept else page


def is_from_a_script() -> bool:
    return "X-Parts" in request.headers


def show(template: str, **values: object) -> str:
    """A template extends `frame`, which for a script's request leaves out all but its parts."""
    own = bench()
    return fill(
        template,
        frame="parts_only.html" if is_from_a_script() else "frame.html",
        is_whole=not is_from_a_script(),
        bench=own,
        link=link,
        switches=switches(),
        # It tells this folder's unsaved text from another's, in the browser's store.
        desk_id=hashlib.sha256(bytes(own.folder.root.resolve())).hexdigest()[:12],
        **{"faults": (), **values},
    )


def odds_part(version: Version, inquiry: Inquiry | None) -> str:
    return show("odds_part.html", odds=inquiry and desk().reckoner.odds(version, inquiry))


def go_to(address: str) -> flask.Response:
    response = flask.make_response("", 204 if is_from_a_script() else 303)
    response.headers["Location"] = address
    return response


def refusal(failure: RulesError, status: int | None = 422) -> Answer:
    frame = "parts_only.html" if is_from_a_script() else "bare.html"
    return fill("refusal.html", frame=frame, faults=failure.diagnostics), status or 500
