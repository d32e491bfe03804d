"""A rules question. All that it is made of is in its form, so the server holds nothing of it."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import partial

import flask
from attrs import evolve
from flask import request

from rulelang.amend import Version
from rulelang.analysis.asking import Inquiry
from rulelang.analysis.asking.scene import Scene
from rulelang.desk.board import Board
from rulelang.desk.edition import Edition
from rulelang.desk.errata import add, under_each_variant
from rulelang.desk.folder import MISSING, POSITION
from rulelang.desk.question import Question
from rulelang.desk.routes.common import Answer, bench, given, odds_part, show, switches
from rulelang.desk.setting import Setting, blanks_for_new_pieces, entries_of, variables_of
from rulelang.diagnostics import Diagnostic, RulesError, error
from rulelang.editing.quoting import indented
from rulelang.interpreter.script import run_example
from rulelang.play.views import Sight
from rulelang.program.layout import Others
from rulelang.report.replies import in_words
from rulelang.textfiles import normalised

routes = flask.Blueprint("questions", __name__)


def _edition() -> Edition:
    """The last that loaded. A question's scene has a program of its own, so it needs no lock."""
    edition, faults = bench().standing(switches())
    if not edition:
        raise RulesError(*faults)
    return edition


def _as_posted() -> Setting:
    return Setting(normalised(given("base")), normalised(given("edits")), given("phase"), given("side"))


def _changed(version: Version) -> Setting:
    """With whatever the editor has just done."""
    setting, start = _as_posted(), given("start")
    if given("position"):
        return Setting.of_text(normalised(given("position")))
    if start in Others.__members__:
        return Setting.afresh(version, Others[start])
    if start:
        return Setting.of_text(bench().folder.read(start, POSITION).text)
    if kind := given("add"):
        values = {x.rpartition("|")[2]: given(x) for x in request.form if x.startswith(f"new|{kind}|")}
        return setting.with_piece(version, kind, values)
    if given("cell"):
        return setting.with_value(given("cell"), given("value"))
    if setting.base or setting.edits:
        return setting
    with suppress(RulesError):
        return Setting.afresh(version, Others.SET_UP)
    return setting


def _question(scene: Scene) -> Question | None:
    action = next((x for x in scene.program.actions if x.name == given("action")), None)
    return Question(scene, action, request.form.getlist) if action else None


@routes.get("/question")
def page() -> Answer:
    """The page's script asks for the rest, since the browser has the position."""
    with bench().lock:
        edition, faults = bench().standing(switches())
        return show("question_page.html", edition=edition, ground=edition and edition.ground, faults=faults)


@routes.post("/question")
def change() -> Answer:
    """A change that the position cannot take is refused, and the position stays as it was."""
    edition, refused = _edition(), list[Diagnostic]()
    with bench().lock:
        ground, faults = edition.ground, bench().standing(switches()).faults
    scene: Scene | None = None
    try:
        scene = Scene(edition.version, (setting := _changed(edition.version)).start)
    except RulesError as failure:
        setting, refused = _as_posted(), list(failure.diagnostics)
        with suppress(RulesError):
            scene = Scene(edition.version, setting.start)
    shown: dict[str, object] = {"board": None, "question": None, "verdict": None}
    try:
        if scene:
            sight = Sight(scene.audience(scene.position.afresh()), None)
            shown |= {"entries": entries_of(sight, given("selected")), "variables": list(variables_of(sight))}
            shown["board"] = Board(sight, ground)
            if question := _question(scene):
                shown |= {"question": question, "verdict": in_words(question.reply)}
    except RulesError as failure:
        refused += failure.diagnostics
    return show(
        "question.html",
        program=edition.program,
        ground=ground,
        faults=faults,
        setting=setting,
        refused=refused,
        given=given,
        others=Others,
        positions=bench().folder.names(POSITION),
        new_pieces=blanks_for_new_pieces(edition.program),
        **shown,
    )


@routes.post("/question-odds")
def odds() -> Answer:
    """The form has the question as `ask` takes it."""
    answers = tuple(request.form.getlist("answer"))
    return odds_part(_edition().version, Inquiry(given("line"), _as_posted().start, answers=answers))


def _title() -> str:
    if not (title := " ".join(given("title").split())):
        raise error("usage", "It needs a name.", None, "Type a few words that say what it is about.")
    return title


@routes.post("/position")
def keep_position() -> Answer:
    folder, stem = bench().folder, "_".join(re.findall(r"\w+", _title()))[:60] or "question"
    text, name = _as_posted().text(_edition().version), folder.free_name(stem, POSITION)
    folder.write(name, text, MISSING, POSITION)
    return show("kept.html", what="The position is", name=name)


@routes.post("/example")
def keep_example() -> Answer:
    own, setting, title = bench(), _as_posted(), _title()
    with own.lock:
        edition = own.sound(switches())
        if not (question := _question(Scene(edition.version, setting.start))):
            raise error(
                "usage", "An example needs an action.", None, "Choose one, or keep just the position."
            )
        lines, rule = (
            question.as_example(title, setting.text(edition.version)),
            question.action.routine.origin.rule,
        )
        plain = [f"rule {rule.as_written}:", *indented(lines)] if rule else lines
        add(own, switches(), [plain, *under_each_variant(edition, rule, lines)], partial(_passes, title))
    return show("kept.html", what="The example is", name=own.errata)


def _passes(title: str, edition: Edition) -> None:
    """With the variants that are on, and without them too unless it needs one."""
    for each in (edition, bench().edition(evolve(edition.version, variants=(), without=(), until=None))):
        for example in (x for x in each.program.examples if x.name == title):
            if failure := run_example(each.code, example):
                raise failure
