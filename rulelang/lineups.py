"""What `--bot` takes, to the bots that it names: a name, a file, or either after `SIDE=`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import evolve

from rulelang.amend import Version
from rulelang.books import SHELF, is_within
from rulelang.bots.built_in import BOTS, default_bot
from rulelang.bots.files import SUFFIX, count_of, read_weights
from rulelang.bots.lineup import NAMES, SEARCH, TRAINED, Lineup, Player
from rulelang.diagnostics import error, plural, suggest
from rulelang.paths import note_path, split_revision
from rulelang.play.starts import side_named
from rulelang.program import Program
from rulelang.textfiles import read_bytes, text_of


def trained_file(version: Version, within: Path | None = None) -> str | None:
    """The one beside its last file of amendments that has one, or else beside its book. `within` is as
    for `find_version`."""
    for name in _books_in(version):
        path = Path(split_revision(name)[1])
        # A saved game has only the short names of its files.
        folders = [path.parent] if path.exists() else [path.parent, SHELF]
        for file in (folder / f"{path.stem}{SUFFIX}" for folder in folders):
            if file.is_file() and (not within or is_within(file, within) or is_within(file, SHELF)):
                return str(file)
    return None


def _books_in(version: Version) -> Iterator[str]:
    names = list(reversed(version.roots))
    for name in names:  # It grows as we go.
        yield name
        links = version.links.get(name, {})
        names += [x for link, x in links.items() if link.startswith("amends ") and x not in names]


def _player_in(path: str) -> Player:
    """Raises RulesError."""
    note_path(path)
    read_weights(path, text := text_of(read_bytes(path), path))
    return Player(path, text)


def trained_player(versions: Sequence[Version], within: Path | None = None) -> Player | None:
    """That of the first version that has one."""
    files = [trained_file(version, within) for version in versions]
    if not (file := next(filter(None, files), None)):
        return None
    return Player(TRAINED, _player_in(file).text, file if len(set(files)) > 1 else "")


def player_named(name: str, programs: Sequence[Program], within: Path | None = None) -> Player:
    """For any of these versions of a book. Raises RulesError."""
    if name in BOTS:
        return Player(name)
    if name in (SEARCH, TRAINED):
        versions = [program.book.version for program in programs]
        if trained := trained_player(versions, within):
            return trained if name == TRAINED else Player(name, trained.text)
        if name == SEARCH:
            return Player(name)
        file = Path(split_revision(versions[0].roots[0])[1]).stem + SUFFIX
        hint = f"Make one with `rulelang train BOOK -o {file}`, and keep it beside the book."
        raise error("bot", "This book has no trained bot.", None, hint)
    if not os.path.lexists(name):
        note_path(name)
        nearby = [str(path) for path in Path(name).parent.glob(f"*{SUFFIX}")]
        hint = (
            suggest(name, [*NAMES, *nearby]) or f"Give {', '.join(NAMES)}, or a file from `rulelang train`."
        )
        raise error("usage", f"There is no bot called `{name}`.", None, hint)
    player = _player_in(name)
    count = count_of(player.weights)
    if count and len(_unknown_to(player, programs)) == count:
        message = f"{name} is a bot for another book: none of its weights is for anything in this one."
        raise error("bot", message, None, "Make one for this book with `rulelang train BOOK -o FILE`.")
    return player


def lineups_named(words: Sequence[str], programs: Sequence[Program]) -> list[Lineup]:
    """One for each word that names no side, or one with the usual bot if all do. Raises RulesError."""
    players, sides = [], {}
    for word in words:
        side, sign, name = word.partition("=")
        if not sign or os.path.lexists(word):
            players.append(player_named(word, programs))
        elif (side := _side_in(programs, side.strip())) in sides:
            raise error("usage", f"Two bots are given for {side}.", None, "Give one.")
        else:
            sides[side] = player_named(name.strip(), programs)
    players = list(dict.fromkeys(players)) or [Player(default_bot(programs))]
    return [Lineup(player, tuple(sides.items())) for player in players]


def lineup_named(words: Sequence[str], program: Program, usual: Lineup | None = None) -> Lineup:
    """If no word is for every side, the `usual` bots keep the sides that are not named. Raises RulesError."""
    lineup, *others = lineups_named(words, [program])
    if others:
        hint = "Give one, and name the side of any other, as in --bot SIDE=NAME."
        raise error("usage", "Two bots are given for every side.", None, hint)
    if usual and len(lineup.sides) == len(words):
        return evolve(usual, sides=tuple(dict((*usual.sides, *lineup.sides)).items()))
    return lineup


def lineups_for_a_verdict(programs: Sequence[Program], trained: Player | None) -> list[Lineup]:
    return [Lineup(player) for player in (Player(default_bot(programs)), trained) if player]


def _side_in(programs: Sequence[Program], name: str) -> str:
    having = (program for program in programs if name in program.sides.members)
    return side_named(next(having, programs[0]), name).name


def _unknown_to(player: Player, programs: Sequence[Program]) -> list[str]:
    from rulelang.bots.policy import unknown_in  # Most games need none of this.

    first, *others = (unknown_in(player.weights, program) for program in programs)
    return [name for name in first if all(name in other for other in others)]


def surprises_in(lineups: Sequence[Lineup], programs: Sequence[Program]) -> Iterator[str]:
    """A sentence for each bot that cannot play these versions as one would expect."""
    players = (x for lineup in lineups for x in (lineup.player, *dict(lineup.sides).values()))
    for player in dict.fromkeys(players):
        if player.name == SEARCH and not all(map(player.looks_ahead_in, programs)):
            other = TRAINED if player.text else default_bot(programs)
            yield f"Looking ahead would show it secrets, so the search bot plays as the {other} one."
        if player.text and (unknown := _unknown_to(player, programs)):
            weights = f"{plural(len(unknown), 'weight')} for what this book lacks"
            yield f"The {player.name} bot plays without {weights}, such as `{unknown[0]}`."
