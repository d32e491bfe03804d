"""Reading the rules, and correcting them with a click or a brush."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from functools import cache

import flask
from flask import request

from rulelang.desk.corrections import correction_at, gone
from rulelang.desk.edition import Edition
from rulelang.desk.errata import add_erratum, add_starter, own_errata, remove_erratum
from rulelang.desk.painting import painted, palettes
from rulelang.desk.routes.common import Answer, bench, given, go_to, link, show, switches
from rulelang.diagnostics import RulesError
from rulelang.report.mechanics import find_rules
from rulelang.spelling import capital, folded
from rulelang.syntax.lexer import RESERVED
from rulelang.syntax.parser import grammar_text

routes = flask.Blueprint("rules", __name__)
_MOST_FOUND = 30


@routes.get("/")
def home() -> Answer:
    return go_to(link("rules"))


@routes.get("/rules")
def rules() -> Answer:
    """Whatever is wrong with the book, the page has its text editor."""
    own, shown = bench(), dict[str, object]()
    with own.lock:
        edition, faults = own.standing(switches())
        try:
            shown = _shown(edition) if edition else {}
        except RulesError as failure:
            faults = [*faults, *failure.diagnostics]
        mine = []
        with suppress(RulesError):
            mine = own_errata(own)
        return show(
            "rules_page.html",
            faults=faults,
            mine=mine,
            keywords=_keywords(),
            **{"view": "", "reader": None, **shown},
        )


@cache
def _keywords() -> dict[str, list[str]]:
    words = set(re.findall(r'"([a-z_]+)"', grammar_text()))
    return {"reserved": sorted(RESERVED), "others": sorted(words - RESERVED)}


def _shown(edition: Edition) -> dict[str, object]:
    reader, ground, view = edition.reader, edition.ground, given("view")
    found: dict[str, object] = {"reader": reader, "ground": ground, "book": edition.book}
    if view == "map" and ground:
        return found | {"view": view, "palettes": list(palettes(edition.code, ground))}
    if view == "rosters":
        return found | {"view": view, "rosters": reader.rosters}
    return found | {"view": "text", "chapter": reader.chapter_of(reader.rule_at(given("at")))}


@routes.get("/search")
def search() -> Answer:
    with bench().lock:
        edition, words = bench().standing(switches()).edition, given("words").strip()
        found = list(_found(edition, words)) if edition and words else []
        return show("search.html", words=words, found=found[:_MOST_FOUND], count=len(found))


def _found(edition: Edition, words: str) -> list[tuple[str, str, str]]:
    """Each one's address, heading and excerpt. A rule of that very number comes first."""
    reader, number = edition.reader, words.casefold().removeprefix("rule ").strip("[]. ")
    numbered = [x for x in reader.rules if f"{x.number.casefold()}.".startswith(f"{number}.")]
    excerpts = dict.fromkeys(sorted(numbered, key=lambda rule: rule.number.casefold() != number), "")
    for match in find_rules(edition.code, words):
        for rule in (x for x in reader.rules if (x.number, x.title) == match[:2]):
            excerpts.setdefault(rule, match.text)
    sections = ((reader.sections[rule], text) for rule, text in excerpts.items())
    found = [
        (f"{link('rules', at=x.anchor)}#{x.anchor}", f"{x.number} {x.title}", text) for x, text in sections
    ]
    for index, roster in enumerate(reader.rosters):
        if names := [row[0].text for row in roster.rows[1:] if folded(words) in folded(row[0].text)]:
            address = f"{link('rules', view='rosters')}#roster-{index}"
            found.append((address, f"{roster.title} roster", ", ".join(names[:6])))
    return found


@routes.get("/place")
def place() -> Answer:
    """The fields of a place on the map, each to be corrected."""
    with bench().lock:
        edition = bench().sound(switches())
        if not (edition.ground and (thing := edition.ground.own_places.get(given("id")))):
            raise gone()
        names, kind = edition.reader.names, edition.ground.kind
        fields = [
            (f"field|{kind}|{thing}|{x.name}", names.words.title(x.path), names.value(names.start(x, thing)))
            for x in kind.fields.values()
            if x.roster and not (x.is_unlogged or (kind.grid and x.is_mutual))
        ]
        return show("place.html", name=capital(names.thing(thing)), fields=fields)


@routes.get("/correction")
def correction_form() -> Answer:
    with bench().lock:
        correction = correction_at(bench().sound(switches()).reader, given("key"))
        return show("correction.html", key=given("key"), correction=correction)


@routes.post("/correction")
def correct() -> Answer:
    with bench().lock:
        correction, new = correction_at(bench().sound(switches()).reader, given("key")), given("new")
        if (correction.old, correction.subject) != (given("old"), given("subject")):
            raise gone()
        lines = correction.with_words(new, request.form.getlist("sentence"))
        title = given("title").strip() or correction.subject
        why = given("why").strip() or correction.explanation(new.strip())
        return _written(add_erratum(bench(), switches(), title, why, lines, correction.rule))


@routes.post("/painting")
def paint() -> Answer:
    with bench().lock:
        edition = bench().sound(switches())
        try:
            strokes = {str(key): str(value) for key, value in json.loads(given("strokes") or "{}").items()}
        except (ValueError, AttributeError):
            raise gone() from None
        if not edition.ground:
            raise gone()
        lines, usual = painted(edition.code, edition.ground, strokes)
        title, why = given("title").strip() or "The map", given("why").strip() or usual
        return _written(add_erratum(bench(), switches(), title, why, lines, edition.ground.kind.origin.rule))


def _written(name: str) -> Answer:
    return show("written.html", name=name)


@routes.post("/starter")
def starter() -> Answer:
    with bench().lock:
        if not (rule := bench().sound(switches()).reader.rule_at(given("at"))):
            raise gone()
        add_starter(bench(), switches(), rule)
    return ""


@routes.post("/removal")
def remove() -> Answer:
    with bench().lock:
        remove_erratum(bench(), given("name"))
    return ""
