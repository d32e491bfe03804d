"""Lets in only the desk's own pages.

Any web page can make a browser send a request to this computer, and can point a name of its own at
this address. So a request must have the token, which no other page can read, and must name this very
host and come from it.
"""

from __future__ import annotations

import secrets
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.utils import redirect
from werkzeug.wrappers import Response

LOOPBACK = "127.0.0.1"
HEADERS = {
    # A book's text is escaped. This is a second guard behind that.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    """The desk is served under `/TOKEN/`. A cookie would not do: every port of a host is sent it."""

    def __init__(self, desk: WSGIApplication, port: int) -> None:
        self.desk, self.token = desk, secrets.token_urlsafe(24)
        self.hosts = [name + ("" if port == 80 else f":{port}") for name in (LOOPBACK, "localhost")]
        self.address = f"http://{self.hosts[0]}/{self.token}/"
        self._ticket: str | None = None

    def address_for_one_visit(self) -> str:
        """For starting a browser, whose command line other users of the computer can read."""
        self._ticket = secrets.token_urlsafe(24)
        return f"http://{self.hosts[0]}/{self._ticket}/"

    def __call__(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        host = environ.get("HTTP_HOST")
        if host not in self.hosts or environ.get("HTTP_ORIGIN", f"http://{host}") != f"http://{host}":
            return _refusal("The desk answers only its own pages.")(environ, start)
        given, slash, rest = environ.get("PATH_INFO", "").removeprefix("/").partition("/")
        if self._ticket and _is_same(given, self._ticket):
            self._ticket = None
            return redirect(self.address)(environ, start)
        if not _is_same(given, self.token):
            return _refusal("Open the whole address that `rulelang desk` printed.")(environ, start)
        if not slash:
            return redirect(self.address)(environ, start)
        return self.desk(environ | {"SCRIPT_NAME": f"/{self.token}", "PATH_INFO": f"/{rest}"}, start)


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _refusal(why: str) -> Response:
    return Response(why, 403, HEADERS, "text/plain")
