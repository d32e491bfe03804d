"""Positions: reading them, writing them from a save, and playing on from them."""

import json
import random
import re
from contextlib import suppress

import pytest

import rulelang
from rulelang.analysis.points import point_in
from rulelang.analysis.versions import build
from rulelang.books import find_version
from rulelang.bots.built_in import BOTS
from rulelang.interpreter import Code, Decision
from rulelang.play.game import Game, state_of
from rulelang.play.saves import Save
from rulelang.play.starts import Start, begin, code_for

BOOKS = ["raid_on_iran", "target_iran", "isis_war", "port_stanley", "iran_iraq_addenda"]
AT_THE_FORD = """
    turn: 3
    phase: orders
    side: red

    | piece | at   | men |
    | horse | ford | 6   |
    """


@pytest.fixture
def value(ask):
    return lambda expression, *options: ask("eval", "siege.rules", expression, *options)["value"]


def saved_game(book, seed, bot="tactics", events=10**9):
    version, played = find_version(book), []
    game = Game(Code(build(version)), seed)
    game.record = lambda event: played.append((event, None))
    game.play(BOTS[bot], events=events)
    return Save(version, seed, bot, (), tuple(played)), game


def goes_on_alike(save, at, events):
    """Whether it was at a choice of action, from where the saved events must then lead to the same state."""
    point = point_in(save, at)
    start = Start(point.text())
    code = code_for(build(save.version), start)
    beginning = begin(code, start)
    assert state_of(beginning.state) == state_of(point.moment.position), start.text
    game, request = (
        Game(code, save.seed, checks_invariants=True, beginning=beginning),
        point.game.machine.request,
    )
    if not (isinstance(request, Decision) and request.sort == "action"):
        return False
    for event, _ in save.events[point.events : point.events + events]:
        game.replay(event)
        point.game.replay(event)
    assert state_of(game.machine.position) == state_of(point.game.machine.position), start.text
    assert game.ending == point.game.ending or game.ending.label == point.game.ending.label
    return True


@pytest.mark.parametrize("book", ["siege.rules", "outpost", "noughts.rules", "patrol.rules"])
def test_a_written_position_reads_back_and_plays_on_as_the_game_did(folder, book):
    compared = 0
    for seed in (1, 2, 3):
        save, game = saved_game(book, seed, "random")
        decisions = game.machine.decisions
        compared += sum(goes_on_alike(save, at, 1000) for at in range(1, decisions, 1 + decisions // 12))
    assert compared >= 3


@pytest.mark.parametrize("book", BOOKS)
def test_so_do_those_of_the_shipped_books(book):
    save, _ = saved_game(book, 1, events=700)
    decisions = [event["choice"] for event, _ in save.events if "side" in event]
    actions = {action.name for action in build(save.version).actions}
    offers = [at for at, choice in enumerate(decisions, 1) if choice in actions]
    assert any([goes_on_alike(save, at, 150) for at in (offers[len(offers) // 3], offers[-10])])  # noqa: C419


def test_a_piece_is_placed_by_the_books_own_procedure(value):
    assert value("[relief.in_reserve, ford.owner == blue]", "--put", "relief=ford") == "[false, true]"
    assert value("horse.in_reserve", "--put", "horse=none") == "true"


def test_what_a_position_says_wins_over_the_bookkeeping(value):
    assert value("ford.owner", "--put", "horse=ford", "--put", "ford.owner=none") == "none"


@pytest.mark.parametrize(
    ("others", "places"),
    [
        ("as in the rosters", "[ford, camp, castle, none]"),
        ("as set up", "[ford, camp, castle, mill]"),
        ("Absent", "[ford, none, none, none]"),
    ],
)
def test_the_others(write, value, others, places):
    write("p.txt", f"others: {others}\n| piece | at |\n| horse | ford |")
    assert value("[u.at for u in Unit]", "--from", "p.txt") == places


def test_without_such_procedures_a_piece_that_must_be_somewhere_is_deleted(ask):
    assert ask("eval", "outpost", "Unit", "--put", "alpha=none")["value"] == "[bravo, picket, guard]"


def test_puts_come_after_the_file(write, value):
    write("p.txt", AT_THE_FORD)
    assert value('"{horse.at} {horse.men} {turn}"', "--from", "p.txt", "--put", "horse=mill") == "mill 6 3"


def test_printed_names_serve(value):
    puts = "--put", "pikes=none", "--put", "black riders=chateau noir"
    assert value("horse.at", *puts) == "castle"


def test_a_new_piece_and_a_value_that_the_book_never_changes(write, value):
    write("p.txt", "| piece | at | side | men |\n| Unit#6 | mill | blue | 9 |\n\nmill.ground = hill")
    assert value('"{Unit} {assault_drm(mill)}"', "--from", "p.txt") == "horse, foot, pikes, relief, Unit#6 -1"


def test_what_has_been_done(write, value):
    write("p.txt", "done: march(horse) this player turn")
    assert value("[allowed(march(u, ford)) for u in [horse, foot]]", "--from", "p.txt") == "[false, true]"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_notepad_saves_it(folder, value, encoding):
    text = "Turn:\u00a03\r\npikes = none\r\n\r\n|piece|at|\r\n|---|---|\r\n|Black Riders|Château Noir|\r\n"
    (folder / "p.txt").write_bytes(text.encode(encoding))
    assert value('"{turn} {horse.at}"', "--from", "p.txt") == "3 castle"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("turn: 2\nhorse ford", 2, "not a line of a position"),
        ("hors = ford", 1, "Did you mean `horse`?"),
        ("horse = frod", 1, "Did you mean `ford`?"),
        ("turn: soon", 1, "`soon` is not"),
        ("phase: order", 1, "Did you mean `orders`?"),
        ("side: green", 1, "no side called `green`"),
        ("others: gone", 1, "`absent`"),
        ("format: 2", 1, "Upgrade rulelang"),
        ("horse = ford\n| piece | at |\n| horse | mill |", 3, "given twice"),
        ("| piece | at |\n| horse | ford | 3 |", 2, "has 3 cells"),
        ("| piece | man |\n| horse | 3 |", 2, "Did you mean `men`?"),
        ("| piece | men |\n| horse | -3 |", 2, "in 0.."),
        ("| piece | at |\n| Unit#5 | mill |", 2, "needs `side` and `men`"),
        ("| piece | at |\n| Unit#2 | mill |", 2, "Unit#5"),
        ("| piece | at |\n| Unit#999999999 | mill |", 2, "There can be no"),
        ("Unit#7 = mill", 1, "not in the game"),
        ("points = 3", 1, "points[SIDE]"),
        ("ford = mill", 1, "has no place"),
        ("done: march(to = ford) this player_turn", 1, "march(unit = ...) this player_turn"),
        ("horse = castle", 1, 'breaks the requirement "enemies are apart" (rule 1)'),
    ],
)
def test_a_slip_is_refused_at_its_line(write, ask, text, line, words):
    write("p.txt", text)
    (found,) = ask("eval", "siege.rules", "1", "--from", "p.txt", exit=2)["diagnostics"]
    assert (found["file"], found["line"]) == ("p.txt", line)
    assert words in f"{found['message']} {found['hint']}"


def test_placing_may_not_roll(write, ask):
    write("e.rules", 'rule 9 "R":\n  trigger t after deploy:\n    unit.men = roll d6')
    assert "needs chance" in ask("eval", "siege.rules+e.rules", "1", "--put", "horse=ford", exit=2)["error"]


def test_odds_and_diff_start_from_one(write, ask):
    write("p.txt", AT_THE_FORD)
    question = "besiege(castle, horse); resolve(red, castle); pikes.men"
    options = "--from", "p.txt", "--answer", "no"
    # 6 against 3 is 2:1. Uphill, a 5 takes one man and a 6 two.
    odds = ask("odds", "siege.rules", question, *options)["outcomes"]
    assert [(x["value"], x["probability"]) for x in odds] == [("1", "1/6"), ("2", "1/6"), ("3", "2/3")]
    compared = ask(
        "diff",
        "siege.rules",
        "siege.rules+ladders",
        "--odds",
        question.replace("pikes.men", "exists(pikes)"),
        *options,
        exit=1,
    )
    assert {"value": "false", "old": "0", "new": "1/6"} in compared["odds"]


# Playing on


def test_play_goes_on_at_the_sides_offer(write, run):
    write("p.txt", AT_THE_FORD)
    output = run("play", "siege.rules", "--from", "p.txt", "--human", "red", "--save", "g.save").stdout
    assert "Red, orders: choose an action" in output
    text = run("position", "g.save").stdout
    assert "turn: 3\nphase: orders\nside: red\n" in text
    assert "| horse | ford | 6   |" in text


@pytest.mark.parametrize(
    ("lines", "first"),
    [
        ("turn: 4", "turn: 4\nphase: marches\nside: red"),
        ("turn: 2\nside: blue", "turn: 2\nphase: marches\nside: blue"),
        ("turn: 3\nphase: player turn(blue)", "turn: 3\nphase: marches\nside: blue"),
        ("phase: marches\nside: blue", "turn: 1\nphase: marches\nside: blue"),
    ],
)
def test_where_play_is_taken_up(write, run, lines, first):
    write("p.txt", lines)
    run("play", "siege.rules", "--from", "p.txt", "--save", "g.save")
    text = run("position", "g.save", "--at", 1).stdout
    assert first in text
    assert "relief" not in text, "the set-up was played"


def test_the_turns_before_are_not_played_and_the_game_ends_on_time(write, run):
    write("p.txt", "turn: 3")
    output = run("play", "siege.rules", "--from", "p.txt").stdout
    assert [line.split()[-1] for line in output.splitlines() if " Turn " in line] == ["3.", "4."]


def test_a_position_that_play_never_comes_to(write, ask):
    write("p.txt", "turn: 9")
    for command in ("play", "simulate"):
        assert "never comes to" in ask(command, "siege.rules", "--from", "p.txt", exit=2)["error"]


def test_a_put_alone_is_made_after_the_set_up(run):
    run("play", "siege.rules", "--put", "relief=ford", "--save", "g.save")
    assert "| relief | ford |" in run("position", "g.save", "--at", 1).stdout


def test_a_game_from_a_position_replays_without_its_file(write, folder, ask):
    write("p.txt", AT_THE_FORD)
    played = ask("play", "siege.rules", "--from", "p.txt", "--save", "g.save", "--seed", 5)
    (folder / "p.txt").unlink()
    assert ask("replay", "g.save")["digest"] == played["digest"]


def test_simulate_plays_the_games_that_play_does(write, ask):
    write("p.txt", "turn: 5\nalarm = yes\nalpha = yard\npicket = none")
    games = [ask("play", "outpost", "--from", "p.txt", "--seed", seed) for seed in range(1, 9)]
    for jobs in (1, 2):
        study = ask("simulate", "outpost", "--from", "p.txt", "--games", 8, "--jobs", jobs)
        assert study["decisions"] == sum(game["decisions"] for game in games)


def test_from_any_point_of_a_save_the_same_game_follows(folder, ask):
    whole = ask("play", "siege.rules", "--save", "g.save", "--seed", 3)
    before = (folder / "g.save").read_bytes()
    for at in range(1, whole["decisions"] + 1, 3):
        assert ask("play", "--from", "g.save", "--at", at) == whole
    assert (folder / "g.save").read_bytes() == before
    assert json.loads(before.splitlines()[0])["version"] == 1


def test_the_save_records_an_edit(folder, ask, run):
    ask("play", "siege.rules", "--save", "g.save")
    edited = ask(
        "play",
        "--from",
        "g.save",
        "--at",
        2,
        "--put",
        "horse=none",
        "--put",
        "foot.men=30",
        "--save",
        "h.save",
    )
    lines = [json.loads(line) for line in (folder / "h.save").read_text().splitlines()]
    assert lines[0]["version"] == 2
    assert {"edit": "horse=none\nfoot.men=30"} in lines
    assert all(line.get("choice") != "horse" for line in lines), "a piece that was taken off was offered"
    assert ask("replay", "h.save")["digest"] == edited["digest"]
    assert "The position is edited." in run("replay", "h.save").stdout
    assert "Turn" in run("replay", "h.save", "--summary").stdout


def test_an_edit_that_breaks_an_invariant_is_refused_and_writes_nothing(folder, ask):
    ask("play", "siege.rules", "--save", "g.save")
    failure = ask("play", "--from", "g.save", "--at", 1, "--put", "horse=castle", "--save", "h.save", exit=2)
    assert "enemies are apart" in failure["error"]
    assert not (folder / "h.save").exists()


def test_a_save_goes_on_under_other_rules_from_the_same_position(write, run):
    write(
        "e.rules",
        """
        erratum e "E":
          set assault[1..3, 2:1] = "-3"
          set assault[4, 2:1] = "-3"
          set assault[5, 2:1] = "-3"
        """,
    )
    run("play", "siege.rules", "--save", "g.save")
    run("play", "siege.rules+e.rules", "--from", "g.save", "--at", 20, "--save", "h.save")
    assert "erratum e" in run("replay", "h.save").stdout
    assert run("position", "h.save", "--at", 1).stdout == run("position", "g.save", "--at", 20).stdout


def test_what_other_rules_lack_is_left_out_with_a_note(run, write, ask):
    run("play", "siege.rules+ladders", "--put", "ladders_left=0", "--save", "g.save")
    (note,) = ask("ask", "siege.rules", "--from", "g.save", "--at", 1)["notes"]
    assert "ladders_left = 0" in note


def test_misuse(run, write):
    run("play", "siege.rules", "--save", "g.save")
    assert "has only" in run("position", "g.save", "--at", 9999, exit=2).output
    assert "--at is for a saved game" in run("eval", "outpost", "1", "--at", 3, exit=2).output
    assert "give --from" in run("play", "--resume", "g.save", "--at", 3, exit=2).output
    assert "is over" in run("play", "--from", "g.save", "--put", "foot.men=9", exit=2).output
    write("p.txt", "horse.men = ?")
    assert "has gaps" in run("play", "siege.rules", "--from", "p.txt", exit=2).output
    assert "does not give" in run("eval", "siege.rules", "horse.men", "--from", "p.txt", exit=2).output
    assert run("position", "g.save", "-o", "p.txt", exit=2)


def test_real_dice(run, folder):
    typed = ["7", "six", "1", "", "quit"]
    output = run("play", "siege.rules", "--dice", "ask", "--save", "g.save", typed=typed).stdout
    assert output.count("Type 1 number from 1 to 6") == 2
    rolls = [x["roll"] for x in map(json.loads, (folder / "g.save").read_text().splitlines()) if "roll" in x]
    assert len(rolls) == 2
    assert rolls[0] == [1]


def test_a_bots_private_dice_are_not_asked_for(write, run):
    book = write(
        "b.rules",
        """
        rulebook "B":
          sides red, blue
        rule 1 "R":
          phase game:
            privately blue:
              let mine = roll d8
            end "Rolled {roll 2d10}"
        """,
    )
    output = run("play", book, "--human", "red", "--dice", "ask", typed=["0, 3"]).stdout
    assert "d8" not in output
    assert "Rolled 13" in output


def test_from_python(folder):
    rules = rulelang.load("siege.rules")
    game = rules.play(humans=["red"], position="turn: 2\nside: red", put={"horse": "ford"})
    assert game.view("red")["horse.at"] == "ford"
    text = game.position()
    assert rules.eval("turn", position=text).value == "2"
    assert rules.odds("horse.at", position=game.save()) == {"ford": 1}
    assert (
        rules.play(humans=["red"], position=game.save(), put={"foot.men": 7}).view("red")["foot.men"] == "7"
    )


def test_a_phase_is_known_by_what_it_was_called_for(write, run):
    book = write(
        "b.rules",
        """
        rulebook "B":
          sides red, blue
        rule 1 "R":
          var acts: Int = 0
          var weight: Int = 0
          phase game:
            let first = draw([red])
            for number in 1..3:
              impulse(first, number)
            end "After {acts}"
          phase impulse(side: Side, number: Int):
            weight = number during this impulse
            offer side once
          action act() during impulse:
            acts += weight
        """,
    )
    run("play", book, "--save", "g.save")
    run("position", "g.save", "--at", 3, "-o", "p.txt")
    output = run("play", book, "--from", "p.txt").stdout
    assert "After 6" in output
    assert "made anew" in output
    write("p.txt", "phase: impulse(2)\nside: red")
    assert "After 5" in run("play", book, "--from", "p.txt").stdout


def test_positions_with_slips_are_read_or_refused(folder):
    save, game = saved_game("siege.rules", 2, "random")
    rules, chance = rulelang.load("siege.rules"), random.Random(1)
    texts = [point_in(save, at).text() for at in range(5, game.machine.decisions, 6)]
    pieces = [x for text in texts for x in re.findall(r"\w+|.", text)] + [
        "?",
        "Unit?1",
        "Unit#9",
        "\n",
        "none",
        "absent",
    ]
    read = 0
    for _ in range(120):
        tokens = re.findall(r"(?s)\w+|.", chance.choice(texts))
        tokens[chance.randrange(len(tokens))] = chance.choice(pieces)
        with suppress(rulelang.RulesError):
            rules.ask("besiege castle horse", position="".join(tokens))
            read += 1
            rules.play(position="".join(tokens))
    assert 10 < read < 110


@pytest.mark.parametrize(
    "text", ["\n" * 20_000, 'mud = "' + '\\" #' * 300_000, "sieges = " + "[" * 300_000], ids=len
)
def test_a_vast_position_is_refused(folder, text):
    with pytest.raises(rulelang.RulesError):
        rulelang.load("siege.rules").eval("1", position=text)


def test_a_choice_that_would_end_the_game_early_does_not_bar_the_way(write, run):
    book = write(
        "b.rules",
        """
        rulebook "B":
          sides red, blue
        rule 1 "R":
          var turn: Int = 0
          phase game:
            while turn < 9:
              turn += 1
              step peace:
                if confirm(red, "Peace?"):
                  end "Peace in turn {turn}"
            end "War"
          tactic game.peace.always: +1 if option
        """,
    )
    write("p.txt", "turn: 7")
    assert "Peace in turn 7" in run("play", book, "--from", "p.txt").stdout
