"""Trained bots and the one that looks ahead: their files, their seats, and that none cheats."""

import json
import random
import shlex
from functools import cache
from unittest import mock

import pytest
from conftest import ROOT

import rulelang
from rulelang.amend import Version
from rulelang.analysis.simulate import Plan, Study
from rulelang.analysis.versions import build
from rulelang.books import SHELF, find_version
from rulelang.bots import tactics
from rulelang.bots.files import ONE, bot_text, read_weights
from rulelang.bots.lineup import Lineup, Player
from rulelang.bots.policy import sites_of, unknown_in
from rulelang.diagnostics import RulesError
from rulelang.interpreter import PASS, Code, Decision
from rulelang.interpreter.memory import Mode
from rulelang.interpreter.offers import Search
from rulelang.interpreter.veil import hides_cell, may_have_secrets
from rulelang.lineups import player_named
from rulelang.play.game import Game, first_machine, state_of

PUBLISHED = ["raid_on_iran", "target_iran", "isis_war", "port_stanley", "iran_iraq_addenda"]
PATROL, SIEGE = (str(ROOT / f"tests/books/{name}.rules") for name in ("patrol", "siege"))
TANNBACH = str(ROOT / "tests/compatibility/2/tannbach.rules")
HEADING = 'format = "rulelang bot"\nversion = 1\n'
# The raider never shoots, so it never gets past the picket.
MEEK = HEADING + '[weights.raider.shoot]\n"tactic always" = 0\n'


@cache
def code_of(spec):
    return Code(build(find_version(spec)))


def whimsical(program, seed, share=1.0):
    """A bot with a small weight on that share of all the features."""
    dice = random.Random(seed)
    weights = {
        side: {
            name: {x.name: x.default + dice.randint(-40, 60) for x in site.terms if dice.random() < share}
            for name, site in sites_of(program).items()
        }
        for side in program.sides.members
    }
    return Player("whimsical", bot_text(weights, ""))


# Seats


def test_a_file_plays_one_side_or_all(write, ask):
    def raider_wins(*bots):
        words = (word for bot in bots for word in ("--bot", bot))
        return ask("simulate", "outpost", "--games", 20, "--jobs", 1, *words)["winners"].get("raider", 0)

    write("meek.bot", MEEK)
    assert raider_wins("meek.bot") == raider_wins("Raider=meek.bot") == 0
    assert raider_wins("garrison=meek.bot") == raider_wins("meek.bot", "raider=tactics") == raider_wins() > 10


def test_every_command_with_bots_takes_a_file(write, ask):
    write("meek.bot", MEEK)
    assert ask("play", "outpost", "--bot", "meek.bot")["winner"] == "garrison"
    assert rulelang.load("outpost").play(bot=["raider=meek.bot"]).winner == "garrison"
    rules = ask("coverage", "outpost", "--games", 3, "--bot", "meek.bot")["rules"]
    assert [rule["in_games"] for rule in rules if rule["number"] == "4.1"] == [False]
    found = ask("diff", "outpost_errata", "--games", 10, "--jobs", 1, "--bot", "meek.bot", exit=1)["balance"]
    assert (found["bot"], found["differing"]) == ("meek.bot", 0) and "shoot" in found["never_taken"]


def test_trained_is_the_file_beside_the_book_or_what_it_amends(write, run, ask):
    assert "no trained bot" in run("play", "outpost.rules", "--bot", "trained", exit=2).stderr
    write("outpost.bot", MEEK)
    for book in ("outpost.rules", "outpost_errata.rules+long_raid", "outpost.rules+outpost_errata.rules"):
        assert ask("play", book, "--bot", "trained")["winner"] == "garrison"
    write("outpost_errata.bot", HEADING)
    assert ask("play", "outpost_errata.rules", "--bot", "trained") == ask("play", "outpost_errata.rules")


def test_a_save_holds_its_bots_and_names_no_folder(write, run, ask, folder):
    bot = folder / write("private/meek.bot", MEEK)
    whole = ask("play", "outpost", "--bot", f"raider={bot}", "--save", "game.save")
    bot.unlink()
    lines = (folder / "game.save").read_text().splitlines(keepends=True)
    assert "private" not in json.dumps({**json.loads(lines[0]), "rules": None})
    assert ask("replay", "game.save")["digest"] == whole["digest"]
    (folder / "game.save").write_text("".join(lines[:2]))
    assert ask("play", "--resume", "game.save", "--bot", "garrison=tactics")["digest"] == whole["digest"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--bot tactic", "Did you mean `tactics`?"),
        ("--bot meak.bot", "Did you mean `meek.bot`?"),
        ("--bot raiders=random", "no side called `raiders`"),
        ("--bot random --bot meek.bot", "Two bots are given for every side"),
        ("--bot raider=random --bot raider=tactics", "Two bots are given for raider"),
        ("--bot outpost.rules", "not a trained bot"),
        (f"--bot {shlex.quote(str(SHELF / 'isis_war.bot'))}", "for another book"),
    ],
    ids=lambda x: x[:20],
)
def test_a_wrong_bot_is_refused(write, run, words, message):
    write("meek.bot", MEEK)
    assert message in run("simulate", "outpost", *shlex.split(words), exit=2).stderr


# Files


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (HEADING + "[weights.raider.shoot]\nalways = 1,5\n", 4, "cannot be read"),
        (HEADING + "[weights.raider.shoot]\n“always” = 1\n", 4, "cannot be read"),
        (HEADING + '[weights.raider.shoot]\nalways = "high"\n', 4, "does not have a weight"),
        (HEADING + "[weights.raider.shoot]\nalways = nan\n", 4, "does not have a weight"),
        (HEADING + "[weights.raider.shoot]\nalways = 1e9\n", 4, "does not have a weight"),
        (HEADING + "[weights.raider]\nalways = 1\n", 4, "does not belong"),
        (HEADING + "[raider.shoot]\nalways = 1\n", 3, "does not belong"),
        (HEADING.replace("1", "2"), 2, "has format 2"),
        ("", 1, "not a trained bot"),
    ],
)
def test_a_damaged_file_is_refused_at_its_line(text, line, message):
    with pytest.raises(RulesError, match=message) as raised:
        read_weights("my.bot", text)
    assert raised.value.diagnostics[0].line == line and raised.value.diagnostics[0].hint


def test_a_file_is_read_as_windows_saves_it(folder, ask):
    (folder / "meek.bot").write_bytes(MEEK.replace("\n", "\r\n").encode("utf-16"))
    assert ask("play", "outpost", "--bot", "meek.bot")["winner"] == "garrison"


def test_weights_survive_writing():
    weights = {"rød": {"move.to#2": {'x: "y"': -1, "always": 10_000 * ONE, "tactic a": 0}}}
    assert read_weights("", bot_text(weights, "A note\nof two lines")) == weights


def test_a_bot_outlives_an_erratum_and_says_what_it_has_lost(write, run):
    write("own.bot", MEEK + '[weights.raider.advance]\n"tactic close_in" = 2\n')
    cut = write("cut.rules", 'rulebook "C":\n  amends "outpost"\nerratum cut:\n  remove advance.close_in\n')
    done = run("play", cut, "--bot", "own.bot")
    assert "without 1 weight" in done.stderr and "raider.advance: tactic close_in" in done.stderr
    assert "Winner: Garrison" in done.stdout


def test_a_renaming_does_not_change_how_a_bot_plays(write, folder, ask):
    write("own.bot", whimsical(code_of("outpost").program, 1).text)
    text = (folder / "outpost.rules").read_text()
    for old, new in (("shoot", "snipe"), ("raider", "bandit"), ("spotted", "seen"), ("close_in", "press")):
        text = text.replace(old, new)
    words = "diff", "outpost.rules", write("new.rules", text), "--games", 30, "--jobs", 1
    found = ask(*words, "--bot", "own.bot", "--bot", "raider=own.bot", exit=1)["balance"]
    assert found["pairs"] == 30 and found["differing"] == 0 and "snipe" not in found["never_taken"]


# Features


def test_features_are_what_their_names_say():
    code = code_of("outpost")
    position, kinds = code.start.afresh(), code.program.kinds
    things = {thing.name: thing for kind in kinds.values() for thing in kind.things}
    terms = {term.name: term for term in sites_of(code.program)["shoot"].terms}

    def value(name, side, *picks):
        position.viewer = side = code.program.sides.members[side]
        run = code.function(terms[name].function, Mode.VEILED)
        return run(position.cells, side, *(things[pick] for pick in picks))

    assert value("unit: men", "raider", "alpha") == 8
    assert value("zone: terrain is woods", "raider", "alpha", "copse") == 1
    assert value("zone: enemy Unit there", "garrison", "picket", "road") == 2
    # Two men with +2 for surprise read rows 3 to 6, and 6 twice more: NE, NE, and -1 four times.
    lost = value("expected change in enemy Unit.men", "garrison", "picket", "road", "alpha")
    assert lost * 6 == -4


@pytest.mark.parametrize("book", ["outpost+night", PATROL, SIEGE, TANNBACH], ids=lambda x: x[-13:])
def test_both_engines_play_every_feature_alike(book):
    """A study raises an error if they differ on the seed that it checks."""
    program = code_of(book).program
    bot = Lineup(whimsical(program, 1, 0.2 if book == TANNBACH else 1))
    study = Study(Plan((program.book.version,), bot), [program])
    assert [game.fell_back for (game,) in study.play_all(range(1, 3))] == [False, False]


def test_a_feature_that_fails_leaves_the_decision_to_the_tactics(write, ask):
    book = """
        rulebook "B":
          amends "outpost"
        erratum more:
          def share(unit: Unit) -> Number = 1 / (unit.men - 8)
    """
    write("own.bot", HEADING + '[weights.raider.shoot]\n"unit: share()" = 0.001\n')
    found = ask("simulate", write("b.rules", book), "--games", 5, "--jobs", 1, "--bot", "own.bot")
    assert found["broken"] == [] and found["fell_back"] > 0


@pytest.mark.parametrize("book", PUBLISHED)
def test_a_shipped_bot_fits_its_book_and_says_how_it_was_made(book):
    program = code_of(book).program
    bot = player_named("trained", [program])
    assert f"# rulelang train {book} --output {book}.bot --games " in bot.text
    assert bot.weights and unknown_in(bot.weights, program) == []
    study = Study(Plan((program.book.version,), Lineup(bot)), [program])
    assert all(game.label and not game.fell_back for (game,) in study.play_all(range(1, 4)))


# No bot cheats


def with_other_secrets(machine, side, dice):
    """A copy in which the cells that are hidden from the side have swapped values, or gained 1."""
    other, position = machine.untraced(), machine.position
    for store in (store for store in machine.code.program.stores if store.hides and not store.is_fixed):
        keys = [key for key in position.keys_of(store) if hides_cell(position, store, key, side)]
        values = [position.get(store, key) for key in keys]
        for key, value in zip(keys, dice.sample(values, len(values)), strict=True):
            other.position.put(store, key, value + dice.randint(0, 1) if type(value) is int else value)
    return other


def hidden_cells(machine, side):
    position, stores = machine.position, (x for x in machine.code.program.stores if x.hides)
    return [bool(hides_cell(position, x, key, side)) for x in stores for key in position.keys_of(x)]


def legal_ways(machine, decision):
    """Every set of picks that is legal from here. The rules tell a player that, secrets or not."""

    def ways(search, action, args):
        if len(args) > len(action.picks) or search.forbidding(args):
            return search.can_finish(args)
        items = search.listed(args)
        picks = [(item,) for item in items] if action.picks[len(args) - 1].is_group else items
        return {pick: ways(search, action, (*args, pick)) for pick in picks}

    if decision.sort == "choice":
        return None
    actions = [decision.action] if decision.action else [x for x in decision.bot_options if x is not PASS]
    args = decision.args if decision.action else (decision.side,)
    return [ways(Search(machine.position.cells, Mode.PLAIN, x), x, args) for x in actions]


def thoughts(bot, machine, decision):
    """What it likes, and the score that it gave each option. A slight leak would seldom change the first."""
    found = []

    def noting(*args, score=tactics._scores):
        found.append(score(*args))
        return found[-1]

    with mock.patch.object(tactics, "_scores", noting):
        return bot(machine, decision), found


# ISIS War hides no value. It has sealed decisions.
@pytest.mark.parametrize(
    "book", ["outpost", *(x for x in PUBLISHED if x != "isis_war")], ids=lambda x: x[-12:]
)
def test_no_bot_goes_by_what_its_side_cannot_see(book):
    code, dice, compared = code_of(book), random.Random(1), 0
    program, is_large = code.program, book in PUBLISHED
    players = [Player("tactics"), Player("random"), player_named("search", [program])]
    players += [whimsical(program, 1, 0.1 if is_large else 1)]
    players += [player_named("trained", [program])] if is_large else []
    bots = [Lineup(player).bot_in(program) for player in players]

    def play(machine, decision):
        nonlocal compared
        side = decision.side
        if not is_large or dice.random() < 0.05:
            other = with_other_secrets(machine, side, dice)
            if (
                other.position.columns != machine.position.columns
                and hidden_cells(other, side) == hidden_cells(machine, side)
                and legal_ways(other, decision) == legal_ways(machine, decision)
            ):
                compared += 1
                assert all(thoughts(x, other, decision) == thoughts(x, machine, decision) for x in bots)
        return bots[0](machine, decision)

    for seed in range(20):
        game = Game(code, seed)
        while compared < 25 and not game.ending:
            game.play(play, events=20)
    assert compared >= 25


BLUFF = """
rulebook "Bluff":
  sides red, blue
var coin: Int = 0
hide coin_in_hand: coin from red
phase game:
  coin = roll d2
  let call = choose(red, [1, 2])
  end "Called {call}" winner (red if call == reveal(coin) else blue)
"""


@pytest.mark.parametrize(("text", "is_seen"), [(BLUFF, False), (BLUFF.replace("hide coin_in", "#"), True)])
def test_search_uses_a_value_only_if_it_can_see_it(text, is_seen):
    code = Code(build(Version.of_text(text)))
    assert may_have_secrets(code.program) != is_seen
    bot, calls = Lineup(Player("search")).bot_in(code.program), []
    for face in (1, 2):
        (machine := first_machine(code, None)).answer((face,))
        calls.append(list(bot(machine, machine.request)))
    assert calls == ([[1], [2]] if is_seen else [[1, 2], [1, 2]])


def test_search_says_when_it_cannot_look_ahead(run):
    assert "plays as the tactics one" in run("play", "outpost", "--bot", "search").stderr


def test_no_bot_sees_a_sealed_decision(write, ask):
    book = """
        rulebook "Sealed":
          sides red, blue
        kind Gate:
          guards: Int = 0
        roster Gate:
          | id    |
          | north |
          | south |
        phase game:
          var gate = north
          secretly:
            step guard:
              choose(blue, [GUARDED]).guards = 5
            step storm:
              gate = choose(red, Gate)
          end "{gate}"
    """
    write("own.bot", HEADING + '[weights.red."game.storm"]\nguards = -1\n"is north" = 0.5\n')
    for bot in ("own.bot", "search", "tactics", "random"):
        sealed = (write("b.rules", book.replace("GUARDED", gate)) for gate in ("north", "south"))
        assert len({ask("play", name, "--bot", bot)["result"] for name in sealed}) == 1
    seen = write("b.rules", book.replace("GUARDED", "north").replace("secretly:", "if true:"))
    assert ask("play", seen, "--bot", "own.bot")["result"] == "south"


# Looking ahead


def test_search_never_loses_at_noughts_and_crosses():
    """Against every way of playing, and whichever of its favourites it takes."""
    code = code_of(str(ROOT / "tests/books/noughts.rules"))
    bot = Lineup(Player("search")).bot_in(code.program)

    def winners(machine, side, seen):
        if not isinstance(asked := machine.request, Decision):
            return {str(asked.ending.winner)}
        found, key = set(), (frozenset(state_of(machine.position).items()), asked.sort)
        if key not in seen:
            seen.add(key)
            is_its_turn = asked.side.name == side and asked.options[1:]
            for option in bot(machine, asked) if is_its_turn else asked.options:
                (after := machine.copy()).answer(option)
                found |= winners(after, side, seen)
        return found

    for side in ("crosses", "noughts"):
        assert winners(first_machine(code, None), side, set()) == {side, "None"}


def test_search_weighs_the_dice_and_keeps_to_its_policy_among_equals(write, ask):
    book = """
        rulebook "Odds":
          sides red, blue
        phase game:
          step aim:
            let way = choose(red, [2, 3, 4, 5])
            let total = roll 2d6
            end "{way}" winner (red if total >= [8, 7, 7, 9][way - 2] else blue)
        tactic game.aim.high: +option
    """
    assert ask("play", write("b.rules", book))["result"] == "5"
    assert ask("play", "b.rules", "--bot", "search")["result"] == "4"


def test_search_follows_its_policy_while_the_end_is_out_of_sight():
    code = code_of(TANNBACH)
    game, other, program = Game(code, 1), Game(code, 1), code.program
    game.play(Lineup(Player("search")).bot_in(program), events=40)
    other.play(Lineup(Player("tactics")).bot_in(program), events=40)
    assert game.digest() == other.digest()
