"""The prompt at which people play."""

from __future__ import annotations

import re
import shutil
import sys
from pathlib import Path

import click

from rulelang.autosave import Autosave
from rulelang.cli.orders import give_order
from rulelang.cli.output import say
from rulelang.cli.typing_in import QUIT, Quit, read_dice, read_line
from rulelang.diagnostics import RulesError, suggest
from rulelang.interpreter import Decision, Roll
from rulelang.interpreter.trace.events import began
from rulelang.play.names import Word, text_of, words_of
from rulelang.play.places import hexes_in, hexes_of, own_hexes
from rulelang.play.secrets import SecretError
from rulelang.play.views import View
from rulelang.report.hex_text import map_lines
from rulelang.report.holdback import Holdback
from rulelang.report.options import decision_lines
from rulelang.report.position import Seen, lines_about, position_lines
from rulelang.report.reference import rule_text, table_in_print
from rulelang.report.text import columns
from rulelang.report.verdicts import verdict_text
from rulelang.session import Session
from rulelang.spelling import folded
from rulelang.values import Member, Value

_HELP = {
    "NUMBER or NAME": "take that option",
    "ACTION NAME NAME...": "make a whole move in one line. Write a group with commas: a, b",
    "options": "list all the options",
    "why": "why the other actions or picks are not on offer",
    "why NAME, why ACTION PICK...": "why that one is not",
    "odds ACTION PICK...": "the odds of what would come of it, as far as you can see",
    "look, look NAME": "the position, or all of one thing or kind",
    "map, map NAME": "on a hex map, draw your part of it, or the part round a hex or a piece",
    "rule NUMBER": "read a rule",
    "table NAME": "read a chart",
    "undo": "take back your last line, as far as the last die, draw or secret",
    "quit": "save the game and stop",
}
_COMMANDS = ("why", "odds", "look", "map", "rule", "table", "chart", "options", "undo", "quit", "help")
_SHORT_FORMS = (*QUIT, "u", "?")
# What has scrolled off the top goes too.
_CLEAR_SCREEN = "\033[2J\033[3J\033[1;1H"


class Seats:
    """Plays a game with people at some sides. Each is shown only its own view and log."""

    def __init__(self, session: Session, autosave: Autosave, err: bool) -> None:
        """The session's readers must be its humans."""
        self.session, self.humans, self.err = session, session.humans, err
        self.logs = {side: session.new_log(side) for side in self.humans}
        self.seen: dict[Member, Seen] = {side: {} for side in self.humans}
        self.last: tuple[Member, list[str]] | None = None
        # Who is at the keyboard. When two people take up a saved game, it could be either.
        self.seated: Member | None = None
        # What the seated player has yet to be told of the last line.
        self.remarks: list[str] = []
        self.is_resumed = session.game.events > 0
        self.autosave = autosave
        # Where the players were last told that the game is saved, and whether it was failing.
        self.saving: tuple[Path, bool] | None = None

    def say(self, *lines: str) -> None:
        say(*lines, err=self.err)

    def play(self) -> None:
        """Until the game ends or a player quits. After Ctrl-C it shows nothing more: a die or a
        decision may be on its way to a hidden place, or the keyboard in other hands."""
        self.say("Type an option's number or name, a whole move in one line, or `help`.")
        try:
            while decision := self.session.play_on():
                if not (self.seat(decision.side) and self.ask(decision)):
                    return
        except Quit:
            return
        except RulesError as failure:
            self.show_last_lines(failure)
            raise
        self.catch_up(self.seated or self.humans[0])
        self.remark()

    def remark(self) -> None:
        self.say(*self.remarks)
        self.remarks = []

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
        if is_other and self.remarks:
            self.remark()
            if sys.stdin.isatty() and self.input("Press Enter.") is None:
                return False
        if is_other and sys.stdin.isatty():
            self.seated = None
            click.echo(_CLEAR_SCREEN, nl=False, err=self.err or not sys.stdout.isatty())
            # A word or a number is meant for the prompt that has just gone, so it is not the next player's.
            while (line := self.input(f"Hand over to {side}, then press Enter.")) != "":
                if line is None or line.casefold() in QUIT:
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
        options = [option for option, _ in session.options()]
        self.report_saving()
        self.list_options(decision)
        self.remark()
        return self.converse(decision, options)

    def converse(self, decision: Decision, options: list[Value]) -> bool:
        is_warned, session = False, self.session
        while (line := self.input(f"{decision.side}>")) is not None:
            words = words_of(line) or [Word("options")]
            with session.view(decision.side) as view:
                is_command = _is_command(words, view, options)
            if not is_command:
                if self.order(words, decision, options):
                    return True
                continue
            command, words = words[0].text.casefold(), words[1:]
            if command in QUIT:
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
                self.list_options(decision, is_whole=bool(line))
            elif command == "odds":
                self.preview(re.sub(r"(?i)^\W*odds", "", line))
            elif command == "why":
                self.say(*session.why([re.sub(r"(?i)^\W*why(\s+not\b)?", "", line)]))
            else:
                with session.view(decision.side) as view:
                    self.inform(command, text_of(words), view, decision)
        return False

    def order(self, words: list[Word], decision: Decision, options: list[Value]) -> bool:
        """Returns whether any of it was taken."""
        outcome = give_order(self.session, words, options)
        if outcome.is_taken:
            self.remarks = outcome.remarks
        elif outcome.remarks:
            self.say(*outcome.remarks)
        else:
            with self.session.view(decision.side) as view:
                known = [*_COMMANDS, *map(view.names.id, options), *map(view.names.printed, options)]
            advice = suggest(words[0].text, known) or f"Type a number from 1 to {len(options)}, or `help`."
            self.say(f"That is not an option. {advice}")
        return outcome.is_taken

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
        return read_line(prompt, self.err)

    def roll(self, roll: Roll) -> tuple[int, ...] | None:
        """The faces of real dice. None if the program is to roll, as it does for a bot in private."""
        if (side := self.session.tracer.private_to) and side not in self.humans:
            return None
        if side and not self.seat(side):
            raise Quit
        if side := self.seated or (None if self.humans[1:] else self.humans[0]):
            self.catch_up(side)
        return read_dice(roll, self.err)

    def preview(self, line: str) -> None:
        try:
            self.say(*verdict_text(self.session.preview(line), is_at_prompt=True))
        except SecretError:
            raise
        except RulesError as failure:
            self.say(*(" ".join(filter(None, [d.message, d.hint])) for d in failure.diagnostics))

    def list_options(self, decision: Decision, is_whole: bool = False) -> None:
        with self.session.view(decision.side) as view:
            self.say(*decision_lines(view, decision, _room(), is_whole))

    def look(self, view: View, is_brief: bool = False) -> None:
        self.say(*position_lines(view, self.seen[view.side], _room(), is_brief))

    def draw(self, name: str, view: View, decision: Decision) -> None:
        hexes = (
            hexes_of(view, view.called(name).values) if name else hexes_in(view, decision) or own_hexes(view)
        )
        if hexes:
            self.say(*map_lines(view, hexes, decision, _room(), is_wide=True))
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

    def inform(self, command: str, name: str, view: View, decision: Decision) -> None:
        code = self.session.code
        if command == "look" and not name:
            self.look(view)
        elif command == "look":
            self.say(*lines_about(view, name))
        elif command == "map":
            self.draw(name, view, decision)
        elif command == "rule":
            rules = code.program.book.rules
            found = [rule_text(code, rule) for rule in rules if rule.number == name]
            self.say(
                *found or ["Give one of these numbers:", *columns([[r.number, r.title] for r in rules], "  ")]
            )
        elif command in ("table", "chart"):
            self.show_chart(name)
        else:
            self.say(*columns(list(_HELP.items()), "  "))

    def show_chart(self, name: str) -> None:
        charts, words = self.session.code.program.charts, self.session.code.program.words
        found = [x for x in charts if folded(x) == folded(name)]
        found = found or [x for x in charts if folded(words.name(x)) == folded(name)]
        found = found or [x for x in charts if folded(words.name(x)).startswith(f"{folded(name)} ")]
        self.say(
            *[table_in_print(words, charts[x]) for x in found]
            or [suggest(name, map(words.name, charts)) or _listed(sorted(map(words.title, charts)))]
        )


def _listed(charts: list[str]) -> str:
    return "\n  ".join(["Give one of these names:", *charts]) if charts else "There are none."


def _room() -> int:
    return shutil.get_terminal_size().columns


def _is_command(words: list[Word], view: View, options: list[Value]) -> bool:
    """An option with a command's name wins if it is the whole line, or if its name goes on."""
    if words[0].is_quoted or words[0].text.casefold() not in (*_COMMANDS, *_SHORT_FORMS):
        return False
    is_option = view.names.matching(text_of(words), options) or view.names.leading(words, options).words[1:]
    return not is_option
