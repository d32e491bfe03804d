"""Random games of noughts and crosses, against OpenSpiel's Python and C++ games.

OpenSpiel and the interpreter are driven from a Python loop, a move at a time. The compiled engine plays whole
games, and hands each result to Python. The book is the one that the tests use.
"""

from __future__ import annotations

import importlib
import random
from collections.abc import Iterator
from functools import partial
from typing import Any

from timing import ROOT, Line, agree, duration, fastest

from rulelang.analysis.versions import build
from rulelang.books import find_version
from rulelang.bots.built_in import random_bot
from rulelang.compiled.games import CompiledGames
from rulelang.compiled.seats import seats_for
from rulelang.interpreter import Code
from rulelang.play.game import Game, first_machine

GAMES = 1_000
FIRST_PLAYER_WINS = 737 / 1260


def ours(code: Code) -> int:
    wins, first = 0, code.program.sides.members["crosses"]
    for seed in range(GAMES):
        game = Game(code, seed)
        game.play(random_bot)
        wins += game.ending is not None and game.ending.winner is first
    return wins


def compiled(games: CompiledGames) -> int:
    first = games.book.code.program.sides.members["crosses"]
    return sum(outcome is not None and outcome.ending.winner is first for outcome in games.play(range(GAMES)))


def theirs(game: Any) -> int:
    wins, choice = 0, random.Random(1).choice
    for _ in range(GAMES):
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(choice(state.legal_actions()))
        wins += state.returns()[0] > 0
    return wins


def measure() -> Iterator[Line]:
    importlib.import_module("open_spiel.python.games.tic_tac_toe")  # It registers itself.
    load_game = importlib.import_module("pyspiel").load_game
    code = Code(build(find_version(str(ROOT / "tests/books/noughts.rules"))))
    works = [
        partial(
            compiled, CompiledGames(first_machine(code, None), seats_for([random_bot] * len(code.sides)))
        ),
        partial(ours, code),
        partial(theirs, load_game("python_tic_tac_toe")),
        partial(theirs, load_game("tic_tac_toe")),
    ]
    for work in works:
        agree(abs(work() / GAMES - FIRST_PLAYER_WINS) < 0.05, True, "Noughts and crosses")
    fast, own, python, native = (seconds / GAMES for seconds in fastest(*works))
    for title, time, peer, their_time, target, needed in (
        ("compiled", fast, "C++", native, "ahead, aiming at 3x", 1),
        ("interpreted", own, "Python", python, "2x, aiming at 5x", 2),
    ):
        against, speed = f"OpenSpiel {peer} {duration(their_time)}", f"{their_time / time:.2f}x the speed"
        yield Line(
            f"Noughts and crosses, {title}",
            duration(time),
            against,
            speed,
            target,
            their_time >= needed * time,
        )
