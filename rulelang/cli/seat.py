"""The prompt at which people play."""

from __future__ import annotations

import re
import shutil
import sys
import textwrap
import unicodedata
from pathlib import Path

import click

from rulelang.autosave import Autosave
from rulelang.cli.output import say
from rulelang.diagnostics import RulesError, suggest, suggest_or_list
from rulelang.hexes import Hex
from rulelang.interpreter import Decision
from rulelang.interpreter.trace.events import began
from rulelang.play.places import hexes_called, hexes_in, own_hexes
from rulelang.play.views import Grid, View
from rulelang.report.hex_text import map_lines
from rulelang.report.holdback import Holdback
from rulelang.report.reference import rule_text, table_text
from rulelang.report.text import columns, harmless
from rulelang.session import Session, words_in
from rulelang.spelling import width
from rulelang.values import Member, Value

_HELP = {
    "NUMBER or NAME": "take that option",
    "why": "why the other actions or picks are not on offer",
    "why NAME, why ACTION PICK...": "why that one is not",
    "look, look NAME": "the position, or all of one thing or kind",
    "map, map NAME": "on a hex map, draw your part of it, or the part round a hex or a piece",
    "rule NUMBER": "read a rule",
    "table NAME": "read a chart",
    "undo": "take back your last decision, as far as the last die, draw or secret",
    "quit": "save the game and stop",
}
_LONG_LIST, _SHORT_GRID, _LONG_GRID = 12, 8, 20
_COMMANDS = ("why", "look", "map", "rule", "table", "chart", "undo", "quit", "help")
_QUIT = ("quit", "q", "exit")
# What has scrolled off the top goes too.
_CLEAR_SCREEN = "\033[2J\033[3J\033[1;1H"


class Seats:
    """Plays a game with people at some sides. Each is shown only its own view and log."""

    def __init__(self, session: Session, autosave: Autosave, err: bool) -> None:
        """The session's readers must be its humans."""
        self.session, self.humans, self.err = session, session.humans, err
        self.logs = {side: session.new_log(side) for side in self.humans}
        # The rows of each kind, as each side was last told of them.
        self.seen: dict[Member, dict[str, dict[str, list[str]]]] = {}
        self.last: tuple[Member, list[str]] | None = None
        # Who is at the keyboard. When two people take up a saved game, it could be either.
        self.seated: Member | None = None
        self.is_resumed = session.game.events > 0
        self.autosave = autosave
        # Where the players were last told that the game is saved, and whether it was failing.
        self.saving: tuple[Path, bool] | None = None

    def say(self, *lines: str) -> None:
        say(*lines, err=self.err)

    def play(self) -> None:
        """Until the game ends or a player quits. After Ctrl-C it shows nothing more: a die or a
        decision may be on its way to a hidden place, or the keyboard in other hands."""
        self.say("Type an option's number, or `help`.")
        try:
            while decision := self.session.play_on():
                if not (self.seat(decision.side) and self.ask(decision)):
                    return
        except RulesError as failure:
            self.show_last_lines(failure)
            raise
        self.catch_up(self.seated or self.humans[0])

    def catch_up(self, side: Member) -> bool:
        """Print the side's log. Returns whether a phase has begun since it last looked."""
        events = self.session.unread(side)
        self.say(*self.logs[side].lines(events))
        return any(began(event, "phase") for event in events)

    def show_last_lines(self, failure: RulesError) -> None:
        if not self.seated and len(self.humans) > 1:
            return
        side, holdback = self.seated or self.humans[0], Holdback()
        self.say(*holdback.passed(self.logs[side].lines(self.session.unread(side))), *holdback.after(failure))

    def seat(self, side: Member) -> bool:
        """Wait until this side's player has the keyboard. Returns False to quit."""
        is_other = self.seated is not side if self.seated else self.is_resumed and len(self.humans) > 1
        if is_other and sys.stdin.isatty():
            self.seated = None
            click.echo(_CLEAR_SCREEN, nl=False, err=self.err or not sys.stdout.isatty())
            # A word or a number is meant for the prompt that has just gone, so it is not the next player's.
            while (line := self.input(f"Hand over to {side}, then press Enter.")) != "":
                if line is None or line.casefold() in _QUIT:
                    return False
        self.seated = side
        return True

    def ask(self, decision: Decision) -> bool:
        """Returns False to quit."""
        side, session = decision.side, self.session
        is_new_phase = self.catch_up(side)
        self.say(*self.logs[side].open_headings(session.tracer.depth))
        with session.view(side) as view:
            if is_new_phase or self.last != (side, view.phases):
                self.look(view, is_brief=True)
            self.last = side, view.phases
        options = session.options()
        self.report_saving()
        self.list_options(decision, options)
        return self.converse(decision, options)

    def converse(self, decision: Decision, options: list[tuple[Value, str]]) -> bool:
        is_warned, session = False, self.session
        while (line := self.input(f"{decision.side}>")) is not None:
            with session.view(decision.side) as view:
                chosen = _chosen(line, view, options)
            if chosen:
                session.choose(chosen[0])
                return True
            command, *words = words_in(line) or ["options"]
            command = command.casefold()
            if command in _QUIT:
                self.autosave.finish()
                if is_warned or not self.autosave.problem:
                    break
                is_warned = True
                self.say(
                    f"{self.autosave.problem} Stopping now would lose the game.",
                    "Put that right if you can, then type `quit` again.",
                )
            elif command in ("undo", "u"):
                if self.undo():
                    return True
            elif command == "options":
                self.list_options(decision, options)
            elif command == "why":
                self.say(*session.why(words[1:] if words[:1] == ["not"] else words))
            else:
                with session.view(decision.side) as view:
                    self.inform(command, words, view, decision)
        return False

    def report_saving(self) -> None:
        autosave = self.autosave
        if autosave.problem:
            autosave.catch_up()
        if self.saving != (saving := (autosave.path, bool(autosave.problem))):
            self.saving = saving
            if autosave.problem:
                say(
                    f"{autosave.problem} Play goes on, but is not being saved until that is put right.",
                    err=True,
                )
            else:
                say(f"The game is saved as it goes, in {autosave.path}.", err=True)

    def input(self, prompt: str) -> str | None:
        """None after Ctrl-C, or at the end of the input."""
        try:
            click.echo(harmless(f"{prompt} "), nl=False, err=self.err)
            line = sys.stdin.readline()
        except KeyboardInterrupt:
            line = ""
        if not line or not sys.stdin.isatty():
            self.say(line.rstrip("\n"))
        return unicodedata.normalize("NFC", line.strip()) if line else None

    def list_options(self, decision: Decision, options: list[tuple[Value, str]]) -> None:
        with self.session.view(decision.side) as view:
            if hexes := hexes_in(view, decision):
                self.say(*map_lines(view, hexes, decision, shutil.get_terminal_size().columns))
        rule = decision.question.origin.number if decision.sort == "choice" else ""
        self.say("", f"{decision.side}, {self.session.prompt()}" + (f"  (rule {rule})" if rule else ""))
        if len(options) > _LONG_LIST and all(str(n) == label for n, (_, label) in enumerate(options, 1)):
            self.say(f"  Any number from 1 to {len(options)}.")
            return
        labels = [f"{number:>3}. {label}" for number, (_, label) in enumerate(options, 1)]
        across = (
            max(1, shutil.get_terminal_size().columns // (max(map(width, labels)) + 2))
            if len(labels) > _LONG_LIST
            else 1
        )
        self.say(*columns([labels[start : start + across] for start in range(0, len(labels), across)]))
        if any(type(option) is int and option != number for number, (option, _) in enumerate(options, 1)):
            self.say(f"Type the number before the dot, or the value with =, as in ={options[0][1]}.")

    def look(self, view: View, is_brief: bool = False) -> None:
        self.say("", f"The position, as {view.side} sees it ({' > '.join(view.phases)}):")
        cells = "  ".join(
            f"{name} = {value}".replace(" ", "\xa0") for name, value in view.variables().items()
        )
        lines = textwrap.wrap(cells, shutil.get_terminal_size().columns - 2, break_long_words=False)
        self.say(*("  " + line.replace("\xa0", " ") for line in lines))
        seen = self.seen.setdefault(view.side, {})
        for grid in view.grids():
            rows = {row[0]: row for row in grid.rows}
            if is_brief and len(rows) > (_SHORT_GRID if grid.title in seen else _LONG_GRID):
                self.glance(grid, seen.get(grid.title))
            else:
                self.list_grid(grid, grid.rows)
            seen[grid.title] = rows

    def glance(self, grid: Grid, seen: dict[str, list[str]] | None) -> None:
        """The rows that have changed since the player was last told of them."""
        changed = [row for row in grid.rows if seen is not None and seen.get(row[0]) != row]
        if 0 < len(changed) <= _LONG_GRID:
            self.list_grid(grid, changed)
        if changed or seen is None:
            news = "" if seen is None else f", {len(changed)} changed"
            self.say(f"  {grid.title}: {len(grid.rows)} in all{news}. `look {grid.title}` lists them.")

    def list_grid(self, grid: Grid, rows: list[list[str]]) -> None:
        self.say(*columns([[grid.title, *grid.headings], *rows], "  "))

    def draw(self, name: str, view: View, decision: Decision) -> None:
        hexes = hexes_called(view, name) if name else hexes_in(view, decision) or own_hexes(view)
        if hexes:
            self.say(*map_lines(view, hexes, decision, shutil.get_terminal_size().columns, is_wide=True))
        elif view.program.hexes:
            self.say(f"You see nothing called `{name}` on the map." if name else "Give a hex: map 0101.")
        else:
            self.say("This game has no hex map. Try `look`.")

    def undo(self) -> bool:
        if not self.session.undo():
            self.say("There is nothing to undo: undo stops at a die, a draw, or whatever may tell a secret.")
            return False
        self.say("Undone.")
        return True

    def inform(self, command: str, words: list[str], view: View, decision: Decision) -> None:
        code, name = self.session.code, " ".join(words)
        if command == "look" and not words:
            self.look(view)
        elif command == "look" and (grid := view.kind(name)):
            self.list_grid(grid, grid.rows)
        elif command == "look":
            cells = view.variables().items()
            fields = view.thing(name) or {
                k: v for k, v in cells if name.casefold() in (k.casefold(), k.casefold().partition("[")[0])
            }
            self.say(
                *columns(list(fields.items()), "  ") if fields else [f"You see nothing called `{name}`."]
            )
        elif command == "map":
            self.draw(name, view, decision)
        elif command == "rule":
            rules = code.program.book.rules
            found = [rule_text(code, rule) for rule in rules if rule.number == name]
            self.say(
                *found or ["Give one of these numbers:", *columns([[r.number, r.title] for r in rules], "  ")]
            )
        elif command in ("table", "chart"):
            charts = code.program.charts
            self.say(
                table_text(charts[name])
                if name in charts
                else suggest_or_list(name, charts) or "There are none."
            )
        elif command in ("help", "?"):
            self.say(*columns(list(_HELP.items()), "  "))
        else:
            near = suggest(command, [*_COMMANDS, *map(view.show, decision.options)])
            if words and command in map(view.show, decision.options):
                near = f"Give one choice at a time: first `{command}`."
            advice = near or f"Type a number from 1 to {len(decision.options)}, or `help`."
            self.say(f"That is not an option. {advice}")


def _chosen(line: str, view: View, options: list[tuple[Value, str]]) -> list[Value]:
    """The option that a line names, in a list of one. A number is a place in the list, or a hex."""
    is_hex = any(isinstance(option, Hex) and view.show(option) == line for option, _ in options)
    if re.fullmatch("[0-9]{1,9}", line) and not is_hex:
        return [option for number, (option, _) in enumerate(options, 1) if number == int(line)]
    line = line.removeprefix("=").strip()
    return [
        x for x, label in options if line and line.casefold() in (view.show(x).casefold(), label.casefold())
    ][:1]
