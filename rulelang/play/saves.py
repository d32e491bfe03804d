"""The saved-game format: JSON Lines, appended as play goes. docs/commands.md describes it."""

from __future__ import annotations

import json
from pathlib import PureWindowsPath
from typing import Any

from attrs import asdict, field, frozen

from rulelang.amend import Version
from rulelang.amend.sharing import shareable
from rulelang.bots.lineup import NAMES, TRAINED, Lineup, Player, lineup_of
from rulelang.diagnostics import RulesError, Source, Span, error
from rulelang.interpreter.requests import DONE, PASS, Decision, Draw, Request, Roll
from rulelang.play.starts import ROSTERS, Start
from rulelang.values import Value, show

FORMAT = "rulelang save"
# A game that starts from a position, or has an edit, needs the later format. Any other keeps the first.
PLAIN, WITH_POSITIONS = 1, 2
# {"roll": [4, 2]}, {"draw": "alpha"}, {"edit": "alpha = yard"}, or {"side": "red", "choice": "alpha"},
# where null is pass or done.
SavedEvent = dict[str, Any]


@frozen
class Save:
    version: Version
    seed: int
    bot: Lineup = field(converter=lineup_of)
    humans: tuple[str, ...] = ()
    # Each with its line in the file. Those that were undone are left out.
    events: tuple[tuple[SavedEvent, Span], ...] = ()
    start: Start = ROSTERS
    format: int = PLAIN

    @property
    def edits(self) -> list[str]:
        return [text for event, _ in self.events if isinstance(text := event.get("edit"), str)]

    def heading(self) -> SavedEvent:
        sides = {side: _player_entry(player) for side, player in self.bot.sides}
        bots = {**_player_entry(self.bot.player), **({"side_bots": sides} if sides else {})}
        setting = {"seed": self.seed, **bots, "humans": self.humans}
        rules = asdict(shareable(self.version))
        start = self.start
        position = {"text": start.text, "edits": start.edits, "lenient": start.is_lenient}
        version = WITH_POSITIONS if start else self.format
        return {
            "format": FORMAT,
            "version": version,
            **setting,
            **({"position": position} if start else {}),
            "rules": rules,
        }

    def text(self) -> str:
        return "".join(map(line_of, [self.heading(), *(event for event, _ in self.events)]))


def _player_entry(player: Player) -> SavedEvent:
    """A save is passed on, so it names no folder."""
    return {"bot": PureWindowsPath(player.name).name, **({"bot_text": player.text} if player.text else {})}


def _player(entry: Any) -> Player:
    """The tactics stand in for a bot that this release does not have."""
    name, text = _typed(_typed(entry, dict)["bot"], str), _typed(entry.get("bot_text", ""), str)
    return Player(name if text or (name in NAMES and name != TRAINED) else "tactics", text)


def is_a_save(text: str) -> bool:
    """As against a position. Its first few characters are enough."""
    return text.lstrip().startswith("{")


def line_of(entry: SavedEvent) -> str:
    return json.dumps(entry) + "\n"


def whole_lines(text: str) -> str:
    """The text without a last line that a crash cut short."""
    whole, _, last = text.rpartition("\n")
    try:
        json.loads(last)
    except (ValueError, RecursionError):
        return whole + "\n" if whole else text
    return text + "\n"


def read_save(name: str, text: str) -> Save:
    """Raises RulesError, with the line that is wrong."""
    lines = whole_lines(text).split("\n")
    # The heading holds whole rulebooks, so messages show only the start of a line.
    source = Source(name, "\n".join(line[:100] for line in lines))
    entries = [
        (_entry(line, span), span)
        for i, line in enumerate(lines)
        if line.strip()
        for span in [Span(source, i + 1, 1)]
    ]
    if not entries or entries[0][0].get("format") != FORMAT:
        raise _not_a_save(Span(source, 1, 1))
    (heading, start), *rest = entries
    if type(version := heading.get("version")) is not int or version < 1:
        message = "The `version` of this save is missing, or is not a whole number from 1."
        raise error("save", message, start, f'This rulelang writes `"version": {PLAIN}`.')
    if version > WITH_POSITIONS:
        message = f"This save has format {version}, and this rulelang reads {WITH_POSITIONS}."
        raise error("save", message, start, "Upgrade rulelang.")
    events: list[tuple[SavedEvent, Span]] = []
    for entry, span in rest:
        if "undo" not in entry:
            events.append((entry, span))
        elif type(entry["undo"]) is int and 0 < entry["undo"] <= len(events):
            del events[-entry["undo"] :]
        else:
            raise _damaged("This undoes what was never done.", span)
    try:
        sides = _typed(heading.get("side_bots", {}), dict)
        return Save(
            _version(heading["rules"]),
            _typed(heading["seed"], int),
            Lineup(_player(heading), tuple((side, _player(entry)) for side, entry in sides.items())),
            _texts(heading["humans"]),
            tuple(events),
            _start(heading["position"]) if "position" in heading else ROSTERS,
            version,
        )
    except (KeyError, TypeError):
        raise _damaged("The first line of this save is incomplete.", start) from None


def _entry(line: str, span: Span) -> SavedEvent:
    try:
        entry: SavedEvent = _typed(json.loads(line), dict)
    except (ValueError, TypeError, RecursionError):
        if span.line > 1:
            raise _damaged("This line cannot be read.", span) from None
        if FORMAT not in line[:100]:
            raise _not_a_save(span) from None
        message = "The first line of this save is cut short or damaged."
        raise error("save", message, span, "It holds the rules, so look for another copy.") from None
    return entry


def _typed(value: Any, wanted: type) -> Any:
    if type(value) is not wanted:
        raise TypeError
    return value


def _texts(values: Any) -> tuple[str, ...]:
    return tuple(_typed(value, str) for value in _typed(values, list))


def _start(position: Any) -> Start:
    text, edits = _typed(position["text"], str), _typed(position["edits"], str)
    return Start(text, edits=edits, is_lenient=_typed(position["lenient"], bool))


def _version(rules: Any) -> Version:
    files = {name: _typed(text, str) for name, text in _typed(rules["files"], dict).items()}
    links = {name: _typed(targets, dict) for name, targets in _typed(rules["links"], dict).items()}
    roots = _texts(rules["roots"])
    if (
        not roots
        or not {*roots, *(name for targets in links.values() for name in targets.values())} <= files.keys()
    ):
        raise KeyError
    until = None if rules["until"] is None else _typed(rules["until"], str)
    switches = _texts(rules["variants"]), _texts(rules["without"])
    return shareable(Version(_typed(rules["label"], str), files, links, roots, *switches, until))


def _not_a_save(span: Span) -> RulesError:
    return error("save", "This is not a saved game.", span, "Make one with `rulelang play BOOK --save FILE`.")


def _damaged(message: str, span: Span | None) -> RulesError:
    return error("save", message, span, "To play on from just before it, delete this line and all after it.")


def option_name(option: Value) -> str | None:
    return None if option is PASS or option is DONE else show(option)


def event_of(request: object, value: Value) -> SavedEvent:
    if isinstance(request, Decision):
        return {"side": request.side.name, "choice": option_name(value)}
    return (
        {"roll": list(value), "sides": request.sides} if isinstance(request, Roll) else {"draw": show(value)}
    )


def answer_to(request: Request, event: SavedEvent, span: Span | None) -> Value:
    """The answer that a saved event gives. Raises RulesError if it does not fit."""
    if isinstance(request, Roll):
        faces = event.get("roll")
        fits = isinstance(faces, list) and (len(faces), event.get("sides")) == (request.count, request.sides)
        if faces and fits and all(type(face) is int and 1 <= face <= request.sides for face in faces):
            return tuple(faces)
    for option in request.options if isinstance(request, Draw | Decision) else ():
        if event_of(request, option) == event:
            return option
    raise _damaged("This is not what the game asks for at this point.", span)
