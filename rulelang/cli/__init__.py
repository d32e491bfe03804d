"""The command line: the only code that prints."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

import click

from rulelang.diagnostics import RulesError, as_fault, error
from rulelang.limits import on_a_large_stack
from rulelang.paths import note_path, noting_paths

# The module that has each among its COMMANDS. Only the one that is asked for is imported.
_MODULES = {
    "desk": "desk",
    **dict.fromkeys(("check", "test", "table", "rule"), "reading"),
    **dict.fromkeys(("eval", "odds"), "questions"),
    **dict.fromkeys(("play", "replay", "coverage"), "games"),
    **dict.fromkeys(("ask", "position"), "positions"),
    "simulate": "studies",
    "train": "training",
    "diff": "comparing",
    "git-diff": "git_driver",
    **dict.fromkeys(("render", "errata"), "publishing"),
    **dict.fromkeys(("export", "import"), "sheets"),
    **dict.fromkeys(("fmt", "new", "lsp"), "editing"),
    "git-setup": "git_setup",
}


def _give_up(problem: OSError) -> NoReturn:
    """For a full disk, or a reader that has gone, as `| head` does. Either stream may be the broken one."""
    with suppress(OSError):
        click.echo(f"error[file]: Cannot finish the output: {problem.strerror or problem}.", err=True)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(2)


def _use_utf_8() -> None:
    """A terminal knows its own encoding. For a file or a pipe, Windows would pick one that loses letters."""
    for stream, encoding in ((sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8"), (sys.stderr, "utf-8")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else encoding, errors="replace")


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        _use_utf_8()
        gc.set_threshold(1_000_000, 10, 10)  # A book is many small objects that all stay alive.
        try:
            with noting_paths():
                return super().main(*args, **options)
        except OSError as problem:  # From printing the help, or an error.
            _give_up(problem)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # A misspelt name is matched against them all.
        for module in [_MODULES[cmd_name]] if cmd_name in _MODULES else dict.fromkeys(_MODULES.values()):
            for command in import_module(f"{__name__}.{module}").COMMANDS:
                self.add_command(command)
        return self.commands.get(cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        atexit.register(gc.freeze)  # Nor is it worth taking one apart on the way out.
        from rulelang.cli.output import complain, say_failure

        sys.set_int_max_str_digits(0)  # Exact odds can be very long fractions.
        words = list(ctx.args)
        try:
            return on_a_large_stack(super().invoke, ctx)
        except click.UsageError as misuse:
            if "--json" in words:
                for word in (word.partition("=")[2] if word.startswith("--") else word for word in words):
                    note_path(word)
                    note_path(repr(word)[1:-1])  # As click quotes it.
                say_failure(error("usage", misuse.format_message()))
            raise
        except (RulesError, RecursionError, MemoryError) as failure:
            complain(as_fault(failure))
        except OSError as problem:
            if not problem.filename:
                _give_up(problem)
            note_path(str(problem.filename))
            complain(error("file", f"Cannot use the file {problem.filename}: {problem.strerror}."))
        except KeyboardInterrupt:
            complain(error("interrupted", "Stopped."))
        sys.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rulelang")
def main() -> None:
    """Write down, run and compare the rules of board wargames.

    A BOOK is a .rules file or a shipped rulebook, such as raid_on_iran, with any of:

    \b
      BOOK@printed, BOOK@2026-03-31   no errata; those up to a date
      BOOK+night, BOOK+house.rules    with a variant; with a file of amendments
      BOOK~misprint                   without one erratum
      HEAD~1:path/book.rules          as it was at a git revision
    """
