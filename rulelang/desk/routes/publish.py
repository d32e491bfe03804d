"""Choosing a version, and downloading its errata sheet or living rules."""

from __future__ import annotations

import io
from contextlib import suppress
from pathlib import Path

import flask
from attrs import evolve
from flask import request

from rulelang.amend.version import PRINTED
from rulelang.analysis.versions import base_of
from rulelang.desk.bench import book_named
from rulelang.desk.edition import Edition
from rulelang.desk.folder import RULES
from rulelang.desk.publishing import FILE, Product, publish
from rulelang.desk.routes.common import Answer, bench, desk, given, go_to, link, show, switches
from rulelang.diagnostics import RulesError, error

routes = flask.Blueprint("publish", __name__)


@routes.get("/publish")
def page() -> Answer:
    with bench().lock:
        edition, faults = bench().standing(switches())
        versions = _versions(edition) if edition else {}
        return show("publish_page.html", edition=edition, faults=faults, versions=versions, products=Product)


def _versions(edition: Edition) -> dict[str, str]:
    """Some that are worth comparing, each with a few words on it."""
    own, layers = bench(), edition.book.declared_layers.values()
    found = {own.book + switches(): "The version that is switched on"}
    if own.has_errata:
        with suppress(RulesError):
            found.setdefault(book_named(base_of(edition.version)), "Without my errata")
    found.setdefault(own.book, "With all errata, and no variants")
    found.setdefault(f"{own.book}@{PRINTED}", "As printed")
    for date in sorted({layer.date for layer in layers if layer.sort == "erratum" and layer.date}):
        found.setdefault(f"{own.book}@{date}", f"As of {date}")
    for layer in layers:
        sign, words = ("+", "With the variant") if layer.sort == "variant" else ("~", "Without the erratum")
        found.setdefault(f"{own.book}{sign}{layer.name}", f"{words}: {layer.title or layer.name}")
    for name in own.folder.names(RULES):
        found.setdefault(name, f"The file {name}")
    return found


@routes.post("/switches")
def switch() -> Answer:
    """A choice that does not load is refused, with the reason."""
    own, wanted = bench(), set(request.form.getlist("on"))
    with own.lock:
        plain = own.sound("")
        layers = plain.book.layers
        variants = tuple(x.name for x in layers if x.sort == "variant" and x.name in wanted)
        without = tuple(x.name for x in layers if x.sort == "erratum" and x.name not in wanted)
        # An erratum that another supersedes is off already, and comes back when that one is switched off.
        without = tuple(name for name in without if name not in request.form.getlist("superseded"))
        chosen = evolve(plain.version, variants=variants, without=without).switches
        own.sound(chosen)
    return go_to(link("publish", v=chosen))


@routes.post("/product")
def make() -> Answer:
    own = bench()
    if given("product") not in Product.__members__:
        flask.abort(400, "There is no such file to download.")
    product, version = Product[given("product")], own.version(own.book + switches())
    since = own.version(given("since")) if given("since") else None
    name = f"{Path(own.roots[0]).stem}_{product.value}"
    return show("making.html", job=desk().start(publish, product, version, since, again=True), name=name)


@routes.get("/download")
def download() -> Answer:
    if not ((job := desk().job(given("id"))) and FILE in job.parts):
        raise error("usage", "That file is no longer at hand.", None, "Ask for it again under Publish.")
    name, data = " ".join(given("name").split()), io.BytesIO(job.parts[FILE][1].encode())
    return flask.send_file(
        data, "application/octet-stream", as_attachment=True, download_name=name, max_age=0
    )
