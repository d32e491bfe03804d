"""Playing a game. Each request says which side sits at its browser, and is answered as that side."""

from __future__ import annotations

import secrets

import flask
from flask import request

from rulelang.bots.files import SUFFIX
from rulelang.bots.lineup import NAMES, TRAINED, Lineup
from rulelang.desk.attacks import Attack
from rulelang.desk.board import Board
from rulelang.desk.folder import POSITION, SAVE
from rulelang.desk.match import Match
from rulelang.desk.prompt import prompt_for
from rulelang.desk.routes.common import Answer, bench, desk, given, go_to, link, odds_part, show, switches
from rulelang.diagnostics import RulesError, error
from rulelang.interpreter import Decision
from rulelang.lineups import player_named, trained_file
from rulelang.play.saves import Save
from rulelang.play.starts import ROSTERS, Start
from rulelang.report.why import why_text
from rulelang.values import Member, Value

routes = flask.Blueprint("play", __name__)
_NO_UNDO = "There is nothing to undo: undo stops at a die, a draw, or whatever may tell a secret."
_MOVED_ON = "The game has moved on in another tab, so that did nothing. This is how it stands now."


@routes.get("/play")
def lobby() -> Answer:
    own = bench()
    with own.lock:
        edition, faults = own.standing(switches())
        saves, positions = own.folder.names(SAVE), own.folder.names(POSITION)
        has_trained = edition and trained_file(edition.version, own.folder.root)
        bots = [*(name for name in NAMES if has_trained or name != TRAINED), *own.folder.names(SUFFIX)]
        return show("lobby.html", edition=edition, faults=faults, saves=saves, positions=positions, bots=bots)


@routes.post("/play")
def begin() -> Answer:
    own, name, seed = bench(), given("position"), given("seed").strip()
    edition, start = own.sound(switches()), ROSTERS
    if name:
        start = Start(own.folder.read(name, POSITION).text, name)
    if not (seed or "0").isdecimal() or len(seed) > 18:
        raise error("usage", "The seed must be a whole number.", None, "Leave it empty for new dice.")
    humans = tuple(filter(None, request.form.getlist("human")))
    named = given("bot") if given("bot") in NAMES else str(own.folder.path(given("bot"), SUFFIX))
    bot = Lineup(player_named(named, [edition.program], own.folder.root))
    save = Save(edition.version, int(seed) if seed else secrets.randbelow(10**9), bot, humans, start=start)
    return go_to(link("game", save=desk().begin(save).name))


def _seated(match: Match) -> Member | None:
    """The side whose view this browser may be given. Without secrets, that is whoever must decide."""
    decision = match.session.decision
    if not (match.has_secrets and match.humans[1:]):
        return decision.side if decision else next(iter(match.humans), None)
    side = next((side for side in match.humans if side.name == given("side")), None)
    if match.session.game.ending:
        return side or match.humans[0]
    return side if decision and decision.side is side else None


def _decision(match: Match) -> Decision | None:
    """The one that this browser has on show, if it still stands."""
    return match.session.decision if _seated(match) and given("stamp") == match.stamp else None


def _option(match: Match, index: str) -> tuple[Decision, Value] | None:
    if not (decision := _decision(match)):
        return None
    with match.session.view(decision.side) as view:
        options = {str(number): x for number, x in enumerate(view.in_order(decision.options))}
    return (decision, options[index]) if index in options else None


@routes.route("/game", methods=["GET", "POST"])
def game() -> Answer:
    match = desk().match(given("save"))
    with match.lock:
        remark, pending = "", ""
        if request.method == "POST" and match.is_saved():
            remark, pending = _act(match)
            match.work()
        if match.session.game.ending and not match.humans and match.is_saved():
            return go_to(link("replay", save=match.name))
        return _shown(match, remark, pending)


def _act(match: Match) -> tuple[str, str]:
    """Gives a remark, and the number of any option that waits for its odds to be read."""
    if not (given("option") or given("undo")):
        return "", ""
    if given("undo") and _decision(match):
        return "" if match.undo() else _NO_UNDO, ""
    if not (found := _option(match, given("option"))):
        return _MOVED_ON, ""
    if (action := match.begun_by(*found)) and not given("sure"):
        return "", given("option")
    match.choose(found[1])
    if action and given("unasked"):
        match.previewed.discard(action)
    return "", ""


def _shown(match: Match, remark: str, pending: str) -> str:
    session, side = match.session, _seated(match)
    values: dict[str, object] = {"board": None, "prompt": None, "lines": [], "failure": match.failure}
    try:
        if side and not (match.is_busy or match.failure):
            with session.view(side) as view:
                values |= {"board": Board(view, match.edition.ground), "lines": match.report(side)}
                if decision := session.decision:
                    values["prompt"] = prompt_for(view, decision)
                    pending = pending if decision.options[1:] else "0"
        elif side and match.failure and not match.humans[1:]:
            values["lines"] = match.report(side)
    except RulesError as failure:
        values |= {"board": None, "prompt": None, "failure": failure}
    is_waiting = session.decision and not side
    return show(
        "game.html",
        match=match,
        side=side,
        hand_to=session.decision.side if session.decision and is_waiting else None,
        remark=remark,
        pending=pending,
        has_odds=bool(side and match.attack),
        is_all_told=bool(given("all")),
        **values,
    )


@routes.post("/game-odds")
def odds() -> Answer:
    match = desk().match(given("save"))
    with match.lock:
        attack, found = match.attack if _decision(match) else None, _option(match, given("pending"))
        if found and match.begun_by(*found):
            attack = Attack(match.session, found[1])
        inquiry = attack.inquiry if attack else None
    return odds_part(match.session.save.version, inquiry)


@routes.post("/why")
def why() -> Answer:
    """Of a place or a counter. With neither, of each action that is not on offer."""
    match, lines = desk().match(given("save")), list[str]()
    with match.lock:
        if decision := _decision(match):
            with match.session.view(decision.side) as view:
                lines = why_text(
                    view, decision, [f'"{given("id")}"'] if given("id") else [], is_at_prompt=False
                )
    return show("why.html", lines=lines)


@routes.get("/game-rule")
def rule() -> Answer:
    """From the rules that are saved in the game."""
    match = desk().match(given("save"))
    with match.lock:
        return show("rule_part.html", reader=match.edition.reader, at=given("at"))


@routes.post("/game-position")
def position() -> dict[str, object]:
    match = desk().match(given("save"))
    with match.lock:
        decision = _decision(match)
        return {"position": match.session.position(decision.side) if decision else ""}


@routes.post("/leave")
def leave() -> Answer:
    desk().leave(given("save"))
    return go_to(link("play"))
