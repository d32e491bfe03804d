"""What the commands share: printing, progress and common options."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from rulelang.analysis.versions import build
from rulelang.books import find_version
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code
from rulelang.play.bots import BOTS
from rulelang.report import diagnostics
from rulelang.report.text import harmless

T = TypeVar("T")
C = TypeVar("C", bound=Callable[..., Any])
FILE = click.Path(dir_okay=False, path_type=Path)
_WANTS_JSON = "rulelang.json"


def _note_json(ctx: click.Context, _: click.Parameter, value: bool) -> bool:
    ctx.meta[_WANTS_JSON] = value
    return value


json_option = click.option(
    "--json", "as_json", is_flag=True, callback=_note_json, help="Print one JSON document."
)
bot_option = click.option(
    "--bot",
    type=click.Choice(list(BOTS)),
    default="tactics",
    show_default=True,
    help="Who takes the decisions.",
)
first_seed_option = click.option(
    "--seed", default=1, show_default=True, help="The first game's seed; each next one adds 1."
)


def situation_options(command: C) -> C:
    given = click.option(
        "--given", default="", metavar="STATEMENTS", help="Run these first; put ; between them."
    )
    example = click.option(
        "--example", metavar="TITLE", help="Start from the situation that this example sets up."
    )
    return given(example(command))


def say(*lines: str, err: bool = False) -> None:
    if lines:
        click.echo(harmless("\n".join(lines)), err=err)


def say_file(text: str) -> None:
    """For what is redirected into a file: always UTF-8, so that no letter is lost."""
    click.echo(harmless(text).encode(), nl=False)


def say_json(document: dict[str, Any]) -> None:
    click.echo(json.dumps(document, indent=2))


def complain(failure: RulesError) -> None:
    say(diagnostics.render(failure.diagnostics), err=True)
    if click.get_current_context().meta.get(_WANTS_JSON):
        say_failure(failure)


def say_failure(failure: RulesError) -> None:
    say_json({"error": str(failure), "diagnostics": [diagnostics.as_json(d) for d in failure.diagnostics]})


def load(book: str) -> Code:
    return Code(build(find_version(book)))


def progress(items: Iterable[T], total: int, label: str = "Playing") -> Iterable[T]:
    if not sys.stderr.isatty() or not total:
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, total, console=Console(stderr=True), transient=True)
