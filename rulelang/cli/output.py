"""What the commands share: printing, progress and common options."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from rulelang.analysis.versions import build
from rulelang.books import find_version
from rulelang.bots.built_in import lacks_tactics
from rulelang.bots.lineup import Lineup
from rulelang.compiled.engine import Engine
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code
from rulelang.lineups import surprises_in
from rulelang.paths import note_path, refuse_loop, shortened
from rulelang.program import Program
from rulelang.report import diagnostics
from rulelang.report.text import harmless

T = TypeVar("T")
C = TypeVar("C", bound=Callable[..., Any])
_WANTS_JSON = "rulelang.json"


class _File(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        note_path(str(Path(value)))
        refuse_loop(value)
        return super().convert(value, param, ctx)


FILE = _File(dir_okay=False, path_type=Path)


def _note_json(ctx: click.Context, _: click.Parameter, value: bool) -> bool:
    ctx.meta[_WANTS_JSON] = value
    return value


json_option = click.option(
    "--json", "as_json", is_flag=True, is_eager=True, callback=_note_json, help="Print one JSON document."
)
bot_option = click.option(
    "--bot",
    "bots",
    multiple=True,
    metavar="[SIDE=]BOT",
    help="Who decides: tactics (the default), random, trained, search, or a file from `train`.",
)
engine_option = click.option(
    "--engine",
    type=click.Choice([engine.value for engine in Engine]),
    default=Engine.COMPILED.value,
    show_default=True,
    callback=lambda _, __, name: Engine(name),
    help="What plays the bots' games. They are the same either way, but the interpreter is far slower.",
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
    """For what is redirected into a file, with its line ends as they are."""
    click.echo(harmless(text).encode(), nl=False)


def say_json(document: dict[str, Any]) -> None:
    click.echo(json.dumps(_without_folders(document), indent=2))


def _without_folders(value: Any) -> Any:
    if isinstance(value, dict):
        return {_without_folders(key): _without_folders(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_folders(item) for item in value]
    return shortened(value) if isinstance(value, str) else value


def complain(failure: RulesError) -> None:
    say(diagnostics.render(failure.diagnostics), err=True)
    if click.get_current_context().meta.get(_WANTS_JSON):
        say_failure(failure)


def say_failure(failure: RulesError) -> None:
    say_json({"error": str(failure), "diagnostics": [diagnostics.as_json(d) for d in failure.diagnostics]})


def note_bots(lineups: Sequence[Lineup], programs: Sequence[Program], is_chosen: bool = True) -> None:
    """Says what the user might not expect of them."""
    if not is_chosen and lacks_tactics(programs):
        lack = "No tactic scores any action of this book"
        say(f"{lack}, so the random bot plays. Its games show little skill.", err=True)
    say(*surprises_in(lineups, programs), err=True)


def load(book: str) -> Code:
    return Code(build(find_version(book)))


def progress(items: Iterable[T], total: int, label: str = "Playing") -> Iterable[T]:
    if not sys.stderr.isatty() or not total:
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, total, console=Console(stderr=True), transient=True)
