"""Exact odds, held against icepool and against brute force."""

from collections import Counter
from fractions import Fraction
from itertools import product

import icepool
import pytest
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from icepool import d6

import rulelang
from rulelang.amend import Version
from rulelang.analysis.evaluate import Asked, prepare
from rulelang.analysis.odds import exact
from rulelang.interpreter import Draw, Finished, Machine, Roll
from rulelang.values import show

DICE = rulelang.load(str(ROOT / "tests/books/dice.rules"))
HITS = d6.map({1: 0, 2: 0, 3: 0, 4: 1, 5: 1, 6: 2})


def shares(die):
    pairs = ((str(value).lower(), Fraction(ways, die.denominator())) for value, ways in die.items())
    return {value: share for value, share in pairs if share}


@pytest.mark.parametrize(
    "text",
    [
        "volley(30)",
        "sum(hits[face] for face in pool(30, d6))",
        "sum(hits[roll d6] for i in 1..30)",
        "total_hits(pool(30, d6))",
        "let faces = pool(30, d6); sum(hits[face] for face in faces)",
    ],
)
def test_thirty_dice_read_one_by_one(text):
    assert DICE.odds(text) == shares(30 @ HITS)


def test_a_combat_and_then_a_morale_die_for_each_of_eight_units():
    routs = sum(d6 > morale for morale in (2, 3, 3, 4, 4, 5, 5, 6))
    assert DICE.odds("combat()") == shares((HITS > 0).if_else(routs, 0))


def test_a_battle_to_the_last_of_thirty_a_side():
    def losses(attack, defence):
        pairs = min(attack, defence)
        highest = (d6.pool(count).highest(pairs).expand() for count in (attack, defence))
        return icepool.map(lambda a, d: sum(x <= y for x, y in zip(a, d, strict=True)), *highest, star=False)

    rounds = {(a, d): losses(a, d) for a in (1, 2, 3) for d in (1, 2)}

    def one_round(red, blue):
        if not (red and blue):
            return red, blue
        return rounds[min(red, 3), min(blue, 2)].map(
            lambda lost: (red - lost, blue - min(red, blue, 2) + lost)
        )

    ends = icepool.Die([(30, 30)]).map(one_round, star=True, repeat=60)
    assert DICE.odds("battle(30)") == shares(ends.map(lambda red, blue: red - blue, star=True))


def test_a_firefight_in_which_a_round_may_change_nothing():
    def one_round(red, blue):
        if not (red and blue):
            return red, blue
        return icepool.map(
            lambda a, b: (max(0, red - b), max(0, blue - a)), red @ (d6 == 6), blue @ (d6 == 6)
        )

    ends = icepool.Die([(4, 4)]).map(one_round, star=True, repeat="inf")
    assert DICE.odds("firefight(4)") == shares(ends.map(lambda red, blue: red - blue, star=True))


def test_loops_without_bound_are_solved_exactly():
    assert DICE.odds("craps()")["true"] == Fraction(244, 495)
    assert DICE.odds("no_sixes()") == dict.fromkeys("12345", Fraction(1, 5))
    # The gambler's ruin, with odds of two to one against at each step.
    assert DICE.odds("ruin(3, 40)")["true"] == Fraction(2**3 - 1, 2**40 - 1)


def test_a_whole_small_game_with_random_choices(ask):
    outcomes = ask("odds", "noughts.rules", "game()", "--choices", "random")["outcomes"]
    found = {outcome["value"]: outcome["probability"] for outcome in outcomes}
    assert found == {"crosses wins": "737/1260", "noughts wins": "121/420", "Draw": "8/63"}


def test_the_chart(run, snapshot):
    assert run("odds", "outpost", "fire(alpha, guard)").stdout == snapshot


def test_a_trigger_that_ends_the_game_gives_its_label(ask):
    outcomes = ask("odds", "outpost", "fire(guard, bravo)", "--given", "morale = 1; bravo.men = 3")[
        "outcomes"
    ]
    assert outcomes[-1] == {"value": "The raid breaks", "probability": "1/2"}


def test_given_may_roll_queue_dice_and_name_things(ask):
    def chances(*args):
        return {x["value"]: x["probability"] for x in ask("odds", "outpost", *args)["outcomes"]}

    assert chances("n > 4", "--given", "let n = roll d6") == {"false": "2/3", "true": "1/3"}
    assert chances("guard.men", "--given", "dice 3; fire(alpha, guard)") == {"2": "1"}
    assert (
        ask("eval", "outpost", "fire_drm(u, picket)", "--given", "let u = alpha; alarm = true")["value"]
        == "0"
    )


def test_example_sets_up_but_stops_before_its_own_dice(ask):
    options = ["outpost_errata", "fire(hunter, alpha)", "--example", "A marksman hits"]
    assert ask("odds", *options)["outcomes"] == [
        {"value": "NE", "probability": "1/6"},
        {"value": "-1", "probability": "5/6"},
    ]
    assert ask("eval", *options, "--dice", 1)["value"] == "NE"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("choose(red, [1, 2])", "--choices random"),
        ("6 / (roll d6 - 1)", "divides by zero"),
        ("pool(30, d6)", "--samples"),
        ("var n = 1; while n != 0: n += roll d6 - 3", "--samples"),
        ("while roll d6 > 0: pass", "for ever"),
    ],
)
def test_what_has_no_exact_odds_is_refused(run, text, words):
    assert words in run("odds", "dice.rules", text, "--states", 2000, exit=2).stderr


def test_samples_are_labelled_an_estimate(run, ask):
    found = ask("odds", "dice.rules", "explode()", "--samples", 1200)
    assert found["estimate"]
    assert abs(Fraction(found["outcomes"][0]["probability"]) - Fraction(5, 6)) < 0.05
    assert "An estimate from 50 samples" in run("odds", "dice.rules", "explode()", "--samples", 50).stdout


DECIDING = """
    rulebook "Deciding":
      sides red, blue
    enum Way: road, wood, ford
    procedure go() -> Way:
      step route:
        return choose(red, [road, wood, ford])
    tactic go.route.dry: +1 if option != ford
    procedure risk() -> Bool:
      let way = go()
      return roll d6 <= (3 if way == road else 2 if way == wood else 1)
"""


@pytest.mark.parametrize(
    ("question", "answers", "choices", "odds"),
    [
        ("risk()", ["wood"], None, {"false": "2/3", "true": "1/3"}),
        ("risk()", [], "tactics", {"false": "7/12", "true": "5/12"}),
        ("risk()", [], "random", {"false": "2/3", "true": "1/3"}),
        ("[go(), go()]", ["ford", "road"], None, {"[ford, road]": "1"}),
        ("[go(), go()]", ["ford"], "tactics", {"[ford, road]": "1/2", "[ford, wood]": "1/2"}),
        ("[go(), go()]", ["route: ford"], None, {"[ford, ford]": "1"}),
        ("[go(), go()]", ["go: wood"], None, {"[wood, wood]": "1"}),
        ("[choose(red, [1, 2]), choose(red, [3, 4])]", ["4", "1"], None, {"[1, 4]": "1"}),
        ("go() if roll d2 == 1 else road", ["ford"], None, {"road": "1/2", "ford": "1/2"}),
        ("choose_some(red, [road, wood, ford])", ["road,ford"], None, {"[road, ford]": "1"}),
        ("choose_some(red, [road, wood, ford])", ["none"], None, {"[]": "1"}),
        ("choose_or_pass(red, [road, wood])", ["pass"], None, {"none": "1"}),
    ],
)
def test_decisions_are_taken_by_answers_and_then_by_a_bot(write, ask, question, answers, choices, odds):
    book = write("deciding.rules", DECIDING)
    options = [word for answer in answers for word in ("--answer", answer)]
    options += ["--choices", choices] if choices else []
    assert {x["value"]: x["probability"] for x in ask("odds", book, question, *options)["outcomes"]} == odds
    found = rulelang.load(book).odds(question, choices=choices, answers=answers)
    assert found == {value: Fraction(share) for value, share in odds.items()}
    sampled = ask("odds", book, question, *options, "--samples", 400)["outcomes"]
    assert {x["value"] for x in sampled} == odds.keys()
    assert all(abs(Fraction(x["probability"]) - Fraction(odds[x["value"]])) < 0.1 for x in sampled)


def test_a_diff_takes_the_same_answers_in_both_versions(write, ask):
    books = write("old.rules", DECIDING), write("new.rules", DECIDING.replace("else 1)", "else 4)"))

    def chances(*options):
        row = ask("diff", *books, "--odds", "risk()", *options, exit=1)["odds"][1]
        return row["value"], row["old"], row["new"]

    assert chances("--answer", "ford") == ("true", "1/6", "2/3")
    assert chances("--choices", "tactics") == ("true", "5/12", "5/12")


@pytest.mark.parametrize("more", [[], ["--samples", "5"]])
def test_an_answer_that_nothing_takes_is_refused(write, run, more):
    book = write("deciding.rules", DECIDING)
    said = run("odds", book, "go()", "--answer", "river", "--choices", "random", *more, exit=2).stderr
    assert "No decision takes the answer `river`" in said
    assert "road, wood and ford" in said
    assert "red must decide" in run("odds", book, "[go(), go()]", "--answer", "road", *more, exit=2).stderr


# Generated procedures. Brute force copies the machine of ordinary play at every stop and merges nothing.

BOOK = """
rulebook "Generated":
var mood = 0
var flag = false
event poked(n: Int)
trigger react once on poked(n) if n > 1:
  mood += roll d2
trigger snap when mood >= 3:
  flag = not flag
trigger stop when flag and mood >= 5:
  end "Over"
def weigh(faces: [Int]) -> Int = sum(face * face for face in faces)
def lead(faces: [Int]) -> Int = faces[0] - faces[1]
procedure luck(n: Int) -> Int:
  return roll d2 + n + mood
procedure bump() -> Int:
  mood += 1
  return mood
procedure main() -> [Int]:
  var x = 1
  let kept = pool(2, d3)
{body}
  return [x, mood, 1 if flag else 0]
"""
NUMBERS = st.sampled_from(
    [
        *("x", "mood", "roll d3", "roll 2d2", "luck(x)", "bump()", "draw([0, 0, 2])", "kept[1]", "max(kept)"),
        *(
            "weigh(kept)",
            "weigh(pool(2, d2))",
            "lead(pool(2, d2))",
            "sort(pool(3, d2))[1]",
            "min(pool(2, d3))",
        ),
        *("count(f for f in pool(x % 3, d3) if f > mood)", "sum(bump() * f for f in pool(2, d2))"),
        *("max(luck(i) for i in 1..2)", "[roll d2 + i for i in 1..2][0]", "sum(f for f in kept if f > x)"),
    ]
)
SIMPLE = st.builds(
    str.format, st.sampled_from(["x += {}", "x = {}", "mood += {}", "emit poked({})", "x = x * {}"]), NUMBERS
)
COMPOUND = st.builds(
    str.format,
    st.sampled_from(
        [
            "if {0} > 1:\n    {1}",
            "repeat {0} % 2 + 1:\n    {1}",
            "for f in pool(2, d2):\n    x = 2 * x + f\n    if f > {0}: break",
            "for f in kept:\n    x = 2 * x - f + {0}",
            "if {0} == 2:\n    return [9]",
        ]
    ),
    NUMBERS,
    SIMPLE,
)


def brute_force(machine, share, found):
    request = machine.request
    if isinstance(request, Finished):
        found[show(request.value)] += share
        return
    assert isinstance(request, Roll | Draw)
    is_draw = isinstance(request, Draw)
    answers = request.options if is_draw else list(product(range(1, request.sides + 1), repeat=request.count))
    for answer in answers:
        other = machine.copy()
        other.answer(answer)
        brute_force(other, share / len(answers), found)


@pytest.mark.filterwarnings("ignore:The recursion limit")
@settings(max_examples=80, derandomize=True, database=None, deadline=None)
@given(st.lists(SIMPLE, max_size=1), COMPOUND, st.lists(SIMPLE, max_size=1))
def test_odds_agree_with_brute_force_and_sum_to_one(before, middle, after):
    version = Version.of_text(BOOK.format(body="\n".join(f"  {line}" for line in (*before, middle, *after))))
    machine, query = prepare(version, Asked("main()"))
    expected = Counter()
    brute_force(Machine(machine.code, query.question), Fraction(1), expected)
    found = exact(version, Asked("main()")).outcomes
    assert found == expected
    assert sum(found.values()) == 1


@pytest.mark.parametrize(
    "loop",
    [
        "for i in 1..3:\n    x += i * roll d2",
        "repeat 3:\n    x -= roll d2\n    y += draw([0, 0.5])",
        "for i in 1..3:\n    let f = roll d3\n    if f == i: continue\n    x += f\n    y -= f",
        "repeat 3:\n    let f = roll d2",
        "x += sum(i * f for i in [2, 2, 5] for f in pool(1, d2) if f < i)",
        "for f in pool(2, d2):\n    if roll d3 > f + roll d2 - 2: x -= f",
        "repeat 2:\n    if roll 2d2 in [2, 3]: y += 1",
        # In the rest, a round can see an earlier one.
        "repeat 3:\n    if roll d2 == 1: break\n    x += 1",
        "repeat 3:\n    if roll d3 > x: x += 1",
        "repeat 3:\n    x += roll d2\n    y += x",
        "repeat 3:\n    x = roll d2 - x",
        "repeat 3:\n    x += roll d2\n    x *= 2",
        "var z: 0..3 clamp = 0\n  repeat 3:\n    z += draw([-1, 2])\n  x = z",
    ],
)
def test_a_loop_is_added_up_only_if_its_rounds_are_independent(loop):
    body = f"  var x = 1\n  var y = 0.5\n  {loop}\n  return [x, y]\n"
    text = f'rulebook "A":\nprocedure main() -> [Number]:\n{body}'
    machine, query = prepare(Version.of_text(text), Asked("main()"))
    expected = Counter()
    brute_force(Machine(machine.code, query.question), Fraction(1), expected)
    assert exact(Version.of_text(text), Asked("main()")).outcomes == expected


def test_a_long_sum_needs_few_states():
    odds = exact(DICE._version, Asked("volley(100)"), budget=5_000)
    assert (odds.mean, odds.outcomes["200"]) == (Fraction(200, 3), Fraction(1, 6**100))


def test_odds_that_change_nothing_do_not_rest_on_what_triggers_use(write, ask):
    text = """
        rulebook "Watched":
        var hits: Int = 0
        standin "Invented."
        const limit = 3
        trigger enough when hits >= limit:
          end "Over"
    """
    assert ask("odds", write("watched.rules", text), "roll d6")["standins"] == []
    assert ask("odds", "watched.rules", "hits = roll d6; hits")["standins"] == ["limit"]


@pytest.mark.parametrize(
    ("question", "odds"),
    [
        ("arrives()", {"false": "1/2", "true": "1/2"}),
        ("route_cost(0101, draw([Hex[0201], Hex[0301]]), going())", {"3": "1/2", "4": "1/2"}),
        ("count(route(draw([Hex[0101], Hex[0201]]), 0301, going()))", {"1": "1/2", "2": "1/2"}),
        ("count(reach(0101, sum(pool(2, d2)), going()))", {"1": "1/4", "2": "1/2", "3": "1/4"}),
    ],
)
def test_a_question_may_search_the_map(ask, question, odds):
    """Entering 0201 costs 3, and going on to 0301 one more."""
    assert {x["value"]: x["probability"] for x in ask("odds", "march.rules", question)["outcomes"]} == odds
