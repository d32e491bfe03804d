"""For the text editor: a file's text, its diagnostics, and news of a change to it."""

from __future__ import annotations

import flask

from rulelang.analysis.diagnosis import diagnose
from rulelang.analysis.versions import build
from rulelang.cache import remembered
from rulelang.desk.folder import ChangedError
from rulelang.desk.routes.common import bench, given, switches
from rulelang.desk.templating import fill
from rulelang.diagnostics import Diagnostic, RulesError

routes = flask.Blueprint("files", __name__)


@routes.get("/pulse")
def pulse() -> dict[str, object]:
    return {"pulse": bench().pulse()}


@routes.get("/file")
def read() -> dict[str, object]:
    return bench().text(given("name"))._asdict()


@routes.post("/file")
def write() -> tuple[dict[str, object], int]:
    """If the file has changed since it was seen, it is left alone and given back as it is now."""
    try:
        return {"stamp": bench().folder.write(given("name"), given("text"), given("stamp"))}, 200
    except ChangedError:
        return read(), 409


@routes.get("/check")
def check() -> dict[str, object]:
    """As the command. Only those in the named file are given with their places."""
    own, name = bench(), given("name")
    stamp = own.folder.stamp(name)
    try:
        version = own.version(own.book + switches())
        found = remembered(("diagnostics", version), lambda: diagnose(build(version)))
    except RulesError as failure:
        found = list(failure.diagnostics)
    found = list(dict.fromkeys([*found, *own.standing(switches()).faults]))
    marks = [_mark(diagnostic) for diagnostic in found if diagnostic.file == name]
    return {"stamp": stamp, "marks": marks, "html": fill("problems.html", found=found, files=own.files)}


def _mark(diagnostic: Diagnostic) -> dict[str, object]:
    span = diagnostic.span
    assert span
    return {
        "line": span.line,
        "column": span.column,
        "end": span.end_column if span.end_line == span.line else 0,
        "severity": diagnostic.severity,
        "message": " ".join(filter(None, [diagnostic.message, diagnostic.hint])),
    }
