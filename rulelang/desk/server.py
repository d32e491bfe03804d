"""The web application, and the server round it."""

from __future__ import annotations

import gc
import logging
import socket
import threading
from collections.abc import Callable, Iterable
from importlib import resources
from wsgiref.types import StartResponse, WSGIEnvironment

import flask
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from rulelang import limits
from rulelang.desk.guard import HEADERS, LOOPBACK, Guard
from rulelang.desk.routes import effects, files, play, publish, questions, replay, rules
from rulelang.desk.routes.common import DESK, refusal
from rulelang.desk.state import Desk
from rulelang.diagnostics import RulesError, as_fault, error

# Unless it is taken. A browser keeps unsaved text by port, so the next desk can take that up.
USUAL_PORT = 8471
# A form has three bytes for each one that is not ASCII.
_LARGEST_REQUEST = 4 * limits.SOURCE_BYTES
# That of a main thread on Linux, with room to spare. Other threads may get a sixteenth of it.
_STACK_BYTES = 32 * 2**20
_DAY = 24 * 60 * 60
_STYLES_OF_THE_PAGES = ("page.css", "figures.css", "maps.css")


def application(desk: Desk) -> flask.Flask:
    app = flask.Flask(__package__)
    app.config |= {
        DESK: desk,
        "MAX_CONTENT_LENGTH": _LARGEST_REQUEST,
        "MAX_FORM_MEMORY_SIZE": _LARGEST_REQUEST,
    }
    app.config["SEND_FILE_MAX_AGE_DEFAULT"] = _DAY  # The next desk has another address.
    for module in (files, rules, effects, questions, play, replay, publish):
        app.register_blueprint(module.routes)

    @app.get("/pages.css")
    def styles() -> flask.Response:
        folder = resources.files("rulelang.report.pages") / "templates"
        sheets = ((folder / name).read_text(encoding="utf-8") for name in _STYLES_OF_THE_PAGES)
        return flask.Response("".join(sheets), mimetype="text/css")

    @app.after_request
    def guarded(response: flask.Response) -> flask.Response:
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        if flask.request.path.endswith(".js"):  # Windows may have another type for it in its registry.
            response.mimetype = "text/javascript"
        return response

    for sort in (RulesError, RecursionError, MemoryError):
        app.register_error_handler(sort, lambda failure: refusal(as_fault(failure)))
    app.register_error_handler(
        OSError, lambda x: refusal(error("file", f"Cannot use the file: {x.strerror}."))
    )
    app.register_error_handler(HTTPException, lambda x: refusal(error("usage", x.description), x.code))
    return app


def _listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError:
        if port is None:
            return _listening(0)
        message = f"The desk cannot use port {port}. Another program has it, or it is not allowed."
        raise error("usage", message, None, "Try another --port.") from None


def serve(book: str, port: int | None, announce: Callable[[Guard, Desk], None]) -> None:
    """Until Ctrl-C. Raises RulesError if it cannot start."""
    desk = Desk(book)
    app = application(desk)

    def roomy(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        return limits.on_a_large_stack(app, environ, start)

    limits.make_room()
    gc.set_threshold(50_000, 20, 100)  # Short collections and often, so that none holds up a click.
    threading.stack_size(_STACK_BYTES)
    logging.getLogger("waitress.queue").disabled = True
    with _listening(port) as listener:
        guard = Guard(roomy, listener.getsockname()[1])
        # Nothing goes by way of a temporary file, which a full disk would refuse.
        server = create_server(
            guard,
            sockets=[listener],
            threads=8,
            max_request_body_size=_LARGEST_REQUEST,
            inbuf_overflow=_LARGEST_REQUEST,
            outbuf_overflow=2**30,
        )
        try:
            announce(guard, desk)
            server.run()
        finally:
            desk.close()
