"""The commands that help to write a book."""

from __future__ import annotations

import os
import sys
from pathlib import Path

import click

from rulelang.cli.output import complain, load, say
from rulelang.diagnostics import RulesError, error, plural
from rulelang.editing.files import encoded_like, write_whole
from rulelang.extras import needs_extra
from rulelang.paths import refuse_loop
from rulelang.report.shell import command
from rulelang.report.text import harmless
from rulelang.textfiles import read_bytes, text_of


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--check", "only_check", is_flag=True, help="Change nothing, and exit 1 if a file would change."
)
def fmt(paths: tuple[Path, ...], only_check: bool) -> None:
    """Align grids and spacing. A folder stands for all its .rules files."""
    from rulelang.editing.layout import formatted

    files = [file for path in paths for file in (sorted(path.rglob("*.rules")) if path.is_dir() else [path])]
    if not files:
        raise error("file", f"There is no .rules file in {paths[0]}.", None, "Check the folder's name.")
    changed = failed = 0
    for file in files:
        try:
            data = read_bytes(str(file))
            old = text_of(data, str(file))
            if (tidy := formatted(str(file), old)) != old:
                if not only_check:
                    write_whole(file, encoded_like(data, tidy))
                say(f"{'Would format' if only_check else 'Formatted'} {file}")
                changed += 1
        except RulesError as failure:
            complain(failure)
            failed += 1
    if not changed and not failed:
        say(f"{plural(len(files), 'file')} already formatted.")
    sys.exit(2 if failed else int(only_check and changed > 0))


@click.command()
@click.argument("name")
@click.option("--amends", metavar="BOOK", help="Start a file of errata to this book.")
@click.option("--rule", "number", metavar="NUMBER", help="With --amends, start from this rule's own lines.")
@click.option(
    "--kind", type=click.Choice(["hex", "area"]), help="Start a game on a map of hexes or of areas."
)
def new(name: str, amends: str | None, number: str | None, kind: str | None) -> None:
    """Write NAME.rules: a small game to start a book from."""
    from rulelang.editing.starters import starter_book, starter_errata

    if amends and kind:
        raise click.UsageError("Give --kind for a new game, or --amends for errata to one, but not both.")
    if number and not amends:
        raise click.UsageError("--rule needs --amends BOOK, to say whose rule it is.")
    path = Path(name.removesuffix(".rules") + ".rules")
    if not (title := path.name.removesuffix(".rules").replace("_", " ").strip(" .")):
        raise click.UsageError(f"Give the book a name, as in: {command('new', 'my_game')}")
    refuse_loop(path)
    if os.path.lexists(path):
        raise error("file", f"{path} already exists.", None, "Choose another name.")
    if amends:
        book = load(amends).program.book
        text = starter_errata(book, path.parent, book.rules_numbered(number)[0] if number else None)
    else:
        text = starter_book(title[0].upper() + title[1:], kind)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, harmless(text).encode())
    say(f"Wrote {path}. Try: {command('diff' if amends else 'play', path.as_posix())}")


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Some editors always pass it.
def lsp() -> None:
    """Serve an editor over standard input and output."""
    with needs_extra("lsp", "The language server"):
        from rulelang.lsp.server import serve
    serve()


COMMANDS = (fmt, new, lsp)
