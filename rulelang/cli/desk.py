"""`desk`. Flask is imported only when it is asked for."""

from __future__ import annotations

import threading
import webbrowser
from typing import TYPE_CHECKING

import click

from rulelang.cli.output import say

if TYPE_CHECKING:
    from rulelang.desk.guard import Guard
    from rulelang.desk.state import Desk


@click.command()
@click.argument("book")
@click.option("--port", type=click.IntRange(0, 65535), help="Listen on this port.  [default: a free one]")
@click.option("--no-browser", is_flag=True, help="Print the address, and open no browser.")
def desk(book: str, port: int | None, no_browser: bool) -> None:
    """Open the editor's workbench in a browser."""
    from rulelang.desk.server import serve

    def announce(guard: Guard, opened: Desk) -> None:
        say(f"The desk is at {guard.address}", f"Your errata go in {opened.bench.errata}. Ctrl-C stops it.")
        if not no_browser:  # Some browsers do not return until they are closed.
            threading.Thread(
                target=webbrowser.open, args=[guard.address_for_one_visit()], daemon=True
            ).start()

    serve(book, port, announce)


COMMANDS = (desk,)
