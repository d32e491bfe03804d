"""One session of play serves the terminal and the Python interface, and holds no whole log."""

import random

import pytest

import rulelang
from rulelang.analysis.versions import build
from rulelang.books import find_version
from rulelang.interpreter import Code
from rulelang.play.saves import Save
from rulelang.report.log import Log
from rulelang.session import Session

BOOKS = ["raid_on_iran+hidden_movement", "target_iran", "isis_war", "port_stanley", "iran_iraq_addenda"]


@pytest.mark.parametrize("book", BOOKS)
def test_what_each_side_has_read_is_dropped_and_a_replay_has_it_all(book):
    version, chance = find_version(book), random.Random(1)
    code = Code(build(version))
    sides = list(code.program.sides.members.values())[:2]
    session = Session(code, Save(version, 2, "random", tuple(side.name for side in sides)), [None])
    log, lines = Log(code.program), []
    for _ in range(60):
        if session.play_on():
            lines += log.lines(session.unread(None))
            assert session.tracer.events == []
            session.choose(chance.choice(session.options())[0])
    lines += log.lines(session.unread(None))
    assert len(lines) > 60
    assert list(Log(code.program).lines(session.whole_log(None, session.replay()))) == lines


def test_a_game_from_python_keeps_no_events():
    game = rulelang.load("raid_on_iran").play(seed=1, bot="random")
    assert game.result and game._session.tracer.events == []
    assert len(game.log()) > 100


def test_python_has_the_view_why_and_undo_of_the_prompt(run):
    game = rulelang.load("outpost").play(seed=1, humans=["raider"])
    view = game.view("raider")
    assert (view["turn"], view["alpha.men"], view["Unit?1.men"]) == ("1", "8", "?")
    assert not any("guard" in cell for cell in view)
    assert not game.undo()
    game.choose(0)
    shown = run(
        "play", "outpost", "--seed", 1, "--human", "raider", typed=["1", "why", "why nobody", "quit"]
    ).stdout
    assert game.why("nobody") and all(line in shown for line in game.why() + game.why("nobody"))
    while "advance(...)" not in game.choice.prompt:
        game.choose(0)
    game.choose(0)
    before, spare = (game.choice, game.view("raider"), game.log("raider")), game.copy()
    game.choose(0)
    assert game.view("raider") != before[1] and game.log("raider") != before[2]
    assert game.undo()
    assert (game.choice, game.view("raider"), game.log("raider")) == before
    assert spare.undo() and spare.choice != game.choice


def test_undo_from_python_stops_at_a_die():
    game = rulelang.load("outpost").play(seed=1, humans=["raider"])
    game.choose(0)
    game.choose(0)
    assert any("Die roll" in line for line in game.log("raider")) and not game.undo()


def test_a_game_saved_from_python_replays_at_the_terminal(write, ask):
    game = rulelang.load("outpost_errata+sniper").play(seed=3, humans=["raider"])
    game.choose(0)
    assert game.undo()
    while game.choice:
        game.choose(len(game.choice.options) - 1)
    replayed = ask("replay", write("g.save", game.save()))
    assert (replayed["result"], replayed["winner"]) == (game.result, game.winner)
