"""The machine can be stopped and copied at any die or decision, and the Python interface."""

import random

import pytest
from lark import Lark

import rulelang
from rulelang.analysis.versions import build
from rulelang.books import find_version
from rulelang.bots.built_in import random_bot
from rulelang.interpreter import Code, Decision, Finished, Roll, Tracer
from rulelang.play import chance
from rulelang.play.game import Game, state_of
from rulelang.report.log import Log
from rulelang.syntax.parser import STARTS, grammar_text


def code_of(book):
    return Code(build(find_version(book)))


def test_the_grammar_has_no_conflicts():
    assert Lark(grammar_text(), parser="lalr", lexer="basic", start=STARTS, strict=True).rules


@pytest.mark.parametrize("seed", range(5))
def test_a_copy_taken_at_any_stop_plays_on_alone(seed):
    code = code_of("outpost_errata+long_raid+sniper")
    whole = Game(code, seed)
    whole.play(random_bot)
    game = Game(code, seed)
    while not isinstance(request := game.machine.request, Finished):
        before, copy = state_of(game.machine.position), game.copy()
        copy.play(random_bot)
        assert copy.digest() == whole.digest()
        assert state_of(game.machine.position) == before
        if isinstance(request, Decision):
            game.answer(chance.any_of(seed, game.machine.decisions, request.options))
        else:
            game.answer(chance.outcome(seed, game.chances, request))


def test_a_wrong_answer_changes_nothing():
    machine = Game(code_of("outpost"), 1).machine
    while not isinstance(machine.request, Roll):
        with pytest.raises(ValueError, match="not among"):
            machine.answer("nonsense")
        machine.answer(machine.request.options[0])
    with pytest.raises(ValueError, match="not a roll"):
        machine.answer((7,))
    machine.answer((6,))


@pytest.mark.parametrize("book", ["outpost_errata+sniper", "raid_on_iran"])
def test_tracing_does_not_change_a_game(book):
    code = code_of(book)
    games = [Game(code, 3, tracer) for tracer in (None, Tracer(code.program.sides.members.values()))]
    for game in games:
        game.play(random_bot)
    assert games[0].digest() == games[1].digest()


@pytest.mark.parametrize(
    "book",
    ["outpost_errata+sniper", "raid_on_iran+hidden_movement", "target_iran", "isis_war", "port_stanley"],
)
def test_a_frame_is_the_same_in_every_mode(book):
    code, chance = code_of(book), random.Random(1)
    plain, traced = Game(code, 3), Game(code, 3, Tracer(code.program.sides.members.values()))

    def places(frame):
        return [(frame.block, len(frame.locals)), *(places(frame.caller) if frame.caller else ())]

    for _ in range(12):
        copies, events = [traced.untraced(), plain.copy()], chance.randrange(1, 50)
        copies[1].machine.trace(tracer := Tracer())
        for game in (plain, traced, *copies):
            game.play(random_bot, events=events)
            assert (game.digest(), places(game.machine.frame)) == (
                plain.digest(),
                places(plain.machine.frame),
            )
        assert copies[0].machine.tracer is None
        list(Log(code.program).lines(tracer.events))


def test_a_frame_serves_another_compilation_of_its_program():
    game, whole = Game(code_of("outpost"), 1), Game(code_of("outpost"), 1)
    game.play(random_bot, events=9)
    game.machine = game.machine.untraced(Code(game.machine.code.program))
    for each in (game, whole):
        each.play(random_bot)
    assert game.digest() == whole.digest()


def test_the_python_interface_plays_step_by_step():
    rules = rulelang.load("outpost@printed")
    assert rules.eval("fire(alpha, picket)", dice=[4]).value == "X"
    game = rules.play(seed=1, humans=["raider"])
    spare = game.copy()
    assert (game.choice.side, game.choice.options[-1]) == ("raider", "pass")
    while game.choice:
        game.choose(len(game.choice.options) - 1)
    assert (game.result, game.winner) == ("The outpost holds", "garrison")
    assert game.log("raider")[-1].endswith("The outpost holds. Winner: Garrison.")
    assert spare.result is None
    with pytest.raises(rulelang.RulesError, match="no side called"):
        rules.play(humans=["umpire"])
