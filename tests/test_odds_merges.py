"""Odds that need cards merged, totals capped or bounds proved, held against counting and brute force."""

import random
import shlex
from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import comb

import icepool
import pytest
from conftest import ROOT
from icepool import d6, d8

import rulelang
from rulelang.amend import Version
from rulelang.analysis.evaluate import Asked
from rulelang.analysis.odds import OutOfReach, exact, exact_or_bounded
from rulelang.analysis.odds.bounds import BoundingExplorer
from rulelang.analysis.odds.capping import CappingExplorer, growing
from rulelang.analysis.odds.cards import CardExplorer, Cards
from rulelang.analysis.odds.distribution import Problem
from rulelang.analysis.odds.merging import mergeable_further
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Decision, Draw, Finished
from rulelang.values import show

pytestmark = pytest.mark.usefixtures("scratch_cache")
CUPS = rulelang.load(str(ROOT / "tests/books/cups.rules"))
# Deep enough that what is cut off is far beyond any target here.
OPEN_D6, OPEN_D8 = d6.explode(depth=40), d8.explode(depth=40)


def shares(die):
    pairs = ((str(value).lower(), Fraction(ways, die.denominator())) for value, ways in die.items())
    return {value: share for value, share in pairs if share}


def dealt(cards, wanted, size):
    ways = (comb(wanted, k) * comb(cards - wanted, size - k) for k in range(size + 1))
    return {str(k): Fraction(x, comb(cards, size)) for k, x in enumerate(ways) if x}


def damage(score):
    return 0 if score <= 5 else 1 if score <= 13 else 3


@pytest.mark.parametrize(
    ("question", "die"),
    [
        ("open_ended() >= 20", OPEN_D8 >= 20),
        ("open_ended() > 200", OPEN_D8 > 200),
        ("open_d6() >= 20", OPEN_D6 >= 20),
        ("10 - open_d6() < -40", OPEN_D6 > 50),
        ("floor(open_d6() / 4) >= 3", OPEN_D6 >= 12),
        ("min(open_ended(), 20)", OPEN_D8.clip(None, 20)),
        ("max(open_d6(), open_ended()) >= 8", icepool.highest(OPEN_D6, OPEN_D8) >= 8),
        ("damage[open_d6() + open_ended() - 2]", (OPEN_D6 + OPEN_D8 - 2).map(damage)),
        ("count(i for i in 1..4 if open_d6() >= 8)", 4 @ (OPEN_D6 >= 8).if_else(1, 0)),
        ("sum(open_d6() for i in 1..3) >= 25", 3 @ OPEN_D6 >= 25),
    ],
)
def test_an_open_roll_against_a_target_is_exact(question, die):
    assert CUPS.odds(question) == shares(die)


@pytest.mark.parametrize(
    ("question", "counts"),
    [
        ("aces_dealt(60, 12, 4)", (60, 12, 4)),
        ("aces_dealt(200, 30, 20)", (200, 30, 20)),
        ("pull(10); count(drawn where it == fire)", (30, 5, 10)),
        ("deal(red, 13); held_in(red, hearts)", (52, 13, 13)),
        ("deal(blue, 5); deal(red, 5); held_in(red, clubs)", (52, 13, 5)),
        ("count(muster(8) where it.elite)", (30, 4, 8)),
    ],
)
def test_draws_without_replacement_are_exact(question, counts):
    assert CUPS.odds(question) == dealt(*counts)


def test_a_hand_is_summed():
    totals = Counter(map(sum, combinations(range(1, 61), 4)))
    assert CUPS.odds("pips_dealt(60, 4)") == {str(x): Fraction(n, comb(60, 4)) for x, n in totals.items()}
    ranks = icepool.Deck(range(1, 14), times=4).deal(5).sum()
    assert CUPS.odds("deal(red, 5); sum(card.rank for card in hand[red])") == shares(ranks)


def test_a_hand_of_no_cards_or_of_too_many():
    assert CUPS.odds("pips_dealt(3, 0)") == {"0": 1}
    with pytest.raises(RulesError, match="nothing to draw"):
        CUPS.odds("pips_dealt(3, 4)")


# Bounds


@pytest.mark.parametrize(
    ("question", "die"),
    [
        ("open_ended()", OPEN_D8),
        ("open_d6()", OPEN_D6),
        ("open_d6() > open_ended()", OPEN_D6 > OPEN_D8),
        ("[open_d6()] == [open_d6()]", OPEN_D6 == OPEN_D6),
        ("open_d6() % 2", OPEN_D6 % 2),
        ("sum(open_d6() for i in 1..3)", 3 @ OPEN_D6),
    ],
)
def test_bounds_hold_the_true_odds(ask, question, die):
    found, true = ask("odds", "cups.rules", question), shares(die)
    assert (found["estimate"], found["samples"], found["mean"]) == (True, None, None)
    assert 0 < Fraction(found["unexplored"]) < 1e-7
    for row in found["outcomes"]:
        assert Fraction(row["at_least"]) <= true.pop(row["value"]) <= Fraction(row["at_most"])
        assert row["probability"] == row["at_least"]
    assert sum(true.values()) <= Fraction(found["unexplored"])


def test_bounds_are_labelled_and_exact_odds_are_not(run, ask):
    lines = run("odds", "cups.rules", "open_d6() > open_ended()").stdout.splitlines()
    assert lines[0] == "Exact odds are out of reach, so these are proven bounds:"
    assert lines[-1].startswith("Any other value, or an error, has a chance of at most 0.0000000")
    found = ask("odds", "cups.rules", "open_d6() > 6")
    assert (found["estimate"], found["unexplored"]) == (False, None)
    assert found["outcomes"][1] == {"value": "true", "probability": "1/6"}


def test_python_and_diff_never_take_bounds_for_odds(run):
    with pytest.raises(OutOfReach):
        CUPS.odds("open_d6()")
    said = run("diff", "cups.rules", "cups.rules", "--odds", "open_d6()", exit=2).stderr
    assert 'rulelang odds cups.rules "open_d6()" --samples 10000' in said


def test_the_hint_is_a_command_that_gives_an_estimate(run):
    question = "[choose(red, [1, 2]), choose(red, [n, 4])] + pool(30, d6)"
    options = ["--given", "let n = 3", "--answer", "2", "--choices", "random"]
    said = run("odds", "cups.rules", question, *options, exit=2).stderr
    words = shlex.split(said.split("run: rulelang ")[1].splitlines()[0])
    assert words == ["odds", "cups.rules", question, *options, "--samples", "1000"]
    assert run(*words).stdout.startswith("An estimate from 1,000 samples")


def test_the_hint_starts_from_the_same_position(write, run):
    book = write("b.rules", 'rulebook "B":\n  sides red\nrule 1 "R":\n  var a: Int = 0\n  var b: Int = 0\n')
    start = ["--from", str(write("start.txt", "a = 10")), "--put", "b=200"]
    said = run("odds", book, "a + b + 0 * roll 30d6", *start, "--states", "1", exit=2).stderr
    words = shlex.split(said.split("run: rulelang ")[1].splitlines()[0])
    assert run(*words).stdout.splitlines()[1].split()[0] == "210"


def test_an_error_past_the_cap_is_still_an_error():
    with pytest.raises(RulesError, match="divides by zero"):
        exact_or_bounded(CUPS._version, Asked("6 / (open_d6() - 37) > 0"))


@pytest.mark.parametrize(
    "body",
    [
        "return 6 + again()",
        # Each call makes two more, two times in three, so half of all runs never end.
        "return 1 if roll d3 == 1 else 40 + again() + again()",
    ],
)
def test_calls_that_may_never_stop_have_no_odds(body):
    book = f'rulebook "A":\nprocedure again() -> Int:\n  let face = roll d2\n  {body}\n'
    with pytest.raises(RulesError):
        exact_or_bounded(Version.of_text(book), Asked("again() > 5"), budget=20_000)


# Generated books. These are too small to need merging, so each explorer is run by itself.


def brute_force(problem, answers, most_stops=99):
    """Ordinary play, copied at every stop. What is still going after so many stops is left out."""
    found, first = Counter(), problem.start.copy()
    first.call(problem.query.question, problem.args)
    pending = [(first, Fraction(1), (), 0)]
    while pending:
        machine, share, used, stops = pending.pop()
        request = machine.request
        if isinstance(request, Finished):
            found[show(request.value)] += share
            continue
        if isinstance(request, Decision):
            options, used, _ = answers.take(machine, request, used)
        else:
            is_draw = isinstance(request, Draw)
            options = request.options if is_draw else [(face + 1,) for face in range(request.sides)]
        for option in options if stops < most_stops else ():
            (other := machine.copy()).answer(option)
            pending.append((other, share / len(options), used, stops + 1))
    return found


def printed(problem, odds):
    found = Counter()
    for value, share in problem.by_value(odds).items():
        found[show(value)] += share
    return found


def equipment(problem, answers):
    """An explorer's arguments."""
    attempts = problem.attempts(answers, 20_000)
    machine, ignored = attempts.machine(mergeable_further), attempts.ignored
    cards = Cards.of(machine, problem.query.question, problem.args, ignored, answers, lambda work: None)
    return machine, ignored, answers, 20_000, cards


PACKS = [
    # Its type, its cards, a test of a card, a number on it, and one card.
    ("Int", "1..5", "{} <= cut", "{} % 2", "2"),
    ("Int", "[1, 1, 2, 3, 4]", "{} in [1, 4]", "{}", "1"),
    ("Chit", "[a, b, c, d, d]", "{} == a", "worth[{}]", "d"),
    ("Tile", "Tile", "{}.is_red", "{}.pips", "t2"),
    ("Tile", "Tile", "is_big({})", "{}.wear", "t4"),
    ("Card", "[Card(k, n) for k in [a, b] for n in 1..2]", "{}.chit == b", "{}.n", "Card(a, 2)"),
]
CARD_BOOK = """
rulebook "Generated":
  sides red, blue
enum Chit: a, b, c, d
table worth(chit: Chit) -> Int:
  | chit | worth |
  | a    | 1     |
  | b    | 1     |
  | c    | 1     |
  | d    | 2     |
record Card:
  chit: Chit
  n: Int
kind Tile:
  pips: Int
  is_red: Bool
  wear: Int = 0
roster Tile:
  | id | pips | is_red |
  | t1 | 1    | true   |
  | t2 | 1    | false  |
  | t3 | 2    | true   |
  | t4 | 1    | false  |
  | t5 | 1    | false  |
def is_big(tile: Tile) -> Bool = tile.pips + tile.wear > 1
var cut = 2
var score = 0
var cup: [TYPE] = CARDS
var held[Side]: [TYPE] = []
var last: TYPE? = none
def good(cards: [TYPE]) -> Int = count(x for x in cards if TEST(x))
procedure take_one(side: Side):
  let x = draw(cup)
  cup -= [x]
  held[side] += [x]
  last = x
procedure peek(cards: [TYPE]) -> TYPE:
  return draw(cards)
procedure luck(cards: [TYPE]) -> Int:
  var rest = cards
  rest -= [draw(rest)]
  let x = draw(rest)
  return good(rest) + (1 if TEST(x) else 0)
procedure bet() -> Int:
  step which:
    return choose(red, [1, 2])
tactic bet.which.hunch: +1 if option == 1 and HUNCH
TRIGGER
procedure main() -> Int:
  var deck: [TYPE] = CARDS
  var hand: [TYPE] = []
  var n = 0
BODY
  return 10 * (n + score) + RESULT
"""
DEALS = [
    "repeat 2:\n    let x = draw(deck)\n    deck -= [x]\n    hand += [x]",
    "for i in 1..2:\n    let x = draw(deck)\n    n += NUMBER(x)\n    deck -= [x]",
    "while count(hand) < 2:\n    let x = draw(deck)\n    hand = [x] + hand\n    deck -= [x]",
    "hand = [draw(deck) for i in 1..2]",
    "hand += [peek(deck)]\n  deck -= hand",
    "take_one(red)\n  take_one(blue)",
    "repeat 2: take_one(red)",
    "take_one(red)\n  hand += held[red]\n  deck -= hand",
]
STEPS = [
    *("n += good(hand)", "n += good(held[blue])", "n += luck(cup)", "n += roll d2", "n += bet()", "cut += 1"),
    *("take_one(red)", "hand += [draw(deck)]", "cup += held[red]", "deck = CARDS", "cup = CARDS"),
    *("deck -= [ONE]", "hand += [ONE]", "cup = reverse(cup)", "deck = take(deck, 3)", "t2.wear += 1"),
    *("if draw(deck) in hand: n += 1", "if peek(cup) == last: n += 1", "if ONE in held[red]: n += 1"),
    *("if hand == held[red]: n += 1", "if draw(cup) == draw(deck): n += 1", "hand = unique(hand)"),
    "for x in hand:\n    n += NUMBER(x)",
    "for x in held[red]:\n    if TEST(x): score += 1",
    "for x in hand:\n    n = 2 * n + NUMBER(x)",
    "for x in cup:\n    if TEST(x): break\n    n += 1",
    "for x in held[red]:\n    score += NUMBER(x) * (score + 1) + good([x])",
    "for x in hand:\n    if roll d2 > NUMBER(x): n += n + 1",
    "let pick = choose(red, deck)\n  if TEST(pick): n += 1",
    "let top = first(hand)\n  if top != none and TEST(top): n += 1",
    "let both = [hand, held[red]]\n  n += roll d2\n  n += good(both[0] - both[1])",
]
RESULTS = [
    *("good(hand)", "good(held[red])", "good(deck - hand)", "count(unique(hand + held[red]))"),
    *("sum(NUMBER(x) for x in hand)", "count(x for x in hand if TEST(x))", "sum(NUMBER(x) for x in cup)"),
    *("good([deck[0]])", "good(take(cup where true, 1))", "(1 if any(TEST(x) for x in hand) else 0)"),
]
HUNCHES = ["true", "ONE in cup", "TEST(cup[0])", "good(held[red]) > 0"]
TRIGGERS = [
    "",
    "",
    "trigger t when ONE in held[red]:\n  score += 1",
    "trigger t when good(cup) < 2:\n  cut = 3",
]


def card_book(rng):
    type, cards, test, number, one = rng.choice(PACKS)
    lines = [rng.choice(DEALS), *rng.sample(STEPS, rng.randint(0, 3))]
    text = CARD_BOOK.replace("BODY", "\n".join(f"  {line}" for line in lines))
    for word, choices in (("RESULT", RESULTS), ("HUNCH", HUNCHES), ("TRIGGER", TRIGGERS)):
        text = text.replace(word, rng.choice(choices))
    for name in ("x", "pick", "top", "cup[0]"):
        text = text.replace(f"TEST({name})", test.format(name)).replace(
            f"NUMBER({name})", number.format(name)
        )
    return text.replace("TYPE", type).replace("CARDS", cards).replace("ONE", one)


def check_cards(seed):
    """Gives whether any cards were swapped."""
    rng = random.Random(seed)
    text, (answers, bot) = card_book(rng), rng.choice([((), "random"), ((), "tactics"), (("2",), "tactics")])
    asked = Asked("main()", answers=answers, choices=bot)
    problem = Problem.of(Version.of_text(text), asked)
    *others, cards = equipment(problem, asked.decisions())
    explorer = CardExplorer(*others, cards)
    try:
        expected = brute_force(problem, asked.decisions())
    except RulesError:
        with pytest.raises(RulesError):
            explorer.odds_of(problem.query.question, problem.args)
        return False
    assert printed(problem, explorer.odds_of(problem.query.question, problem.args)) == expected, text
    return bool(cards) and any(holder.pack.groups for holder in cards.draws.values() if holder)


def test_merging_cards_changes_no_odds():
    assert 40 < sum(map(check_cards, range(150))) < 140


OPEN_BOOK = """
rulebook "Generated":
var score: 0..9 clamp = 0
table band(n: 0..6 clamp) -> Int:
  | n    | band |
  | 0..2 | 0    |
  | 3..6 | 1    |
procedure bank(n: Int) -> Int:
  score += n
  return score
procedure open(so_far: Int = 0) -> Int:
{}
"""
GAINS = ["face", "3", "-face", "face * 2", "4 - 3 * roll d2"]
OPEN_ROLLS = [
    "  var pips = 0\n  var face = 2\n  while face == 2:\n    face = roll d2\n    pips += {}\n  return pips",
    "  var total = 1\n  while roll d2 == 2:\n    let face = 2\n    total = {} - total\n  return total",
    "  var total = 9\n  while roll d2 == 2:\n    let face = 1\n    total += {}\n  return total",
    "  let face = roll d2\n  return face if face == 1 else {} + open()",
    "  let face = roll d2\n  if face == 1: return 0\n  return 2 * open() - ({})",
    "  let face = roll d2\n  if face == 1: return so_far\n  return open(so_far + ({}))",
]
OPEN_QUESTIONS = [
    *(
        "open() >= 4",
        "open() == 4",
        "open() != 6",
        "open() < -3",
        "open() <= 8",
        "band[open()]",
        "bank(open())",
    ),
    *("max(min(open(), 5), -5)", "abs(open()) > 4", "open() - 7 > 0", "open() % 2", "open() in 3..5"),
    *("open() > open()", "open() in [open()]", "let a = open(); let b = open(); [a] == [b]"),
    *("max(open(), open()) > 3", "min(open(), open()) > 3", "open() + open() >= 6", "ceil(open() / 3) > 1"),
    *("open() * -2 < -7", "sum(open() for i in 1..2) > 4", "let a = open(); a + roll d2 > 5 or a < -2"),
]


def check_open_rolls(seed):
    """Gives whether capping gave odds."""
    rng = random.Random(seed)
    body = rng.choice(OPEN_ROLLS).format(rng.choice(GAINS))
    asked = Asked(rng.choice(OPEN_QUESTIONS))
    problem = Problem.of(Version.of_text(OPEN_BOOK.format(body)), asked)
    question, answers = problem.query.question, asked.decisions()
    lower = brute_force(problem, answers, most_stops=10)
    unknown = 1 - sum(lower.values())
    bounds = printed(problem, BoundingExplorer(*equipment(problem, answers)).odds_of(question, ()))
    slack = 1 - sum(bounds.values())
    for value in lower | bounds:
        assert lower[value] - slack <= bounds[value] <= lower[value] + unknown, (body, asked)
    totals = growing(problem.start.code.program.routines)
    try:
        explorer = CappingExplorer(*equipment(problem, answers), totals, rng.choice([2, 4, 6, 9]))
        found = printed(problem, explorer.odds_of(question, ()))
    except (TypeError, OutOfReach):
        return False
    assert sum(found.values()) == 1
    for value in found | bounds:
        assert bounds[value] <= found[value] <= bounds[value] + slack, (body, asked)
    return True


def test_capping_changes_no_odds_and_bounds_hold():
    assert 15 < sum(map(check_open_rolls, range(60))) < 55


@pytest.mark.parametrize(
    "rest",
    [
        "return sum(hand) + count(hand)",
        "return n + count(x for x in hand if x > limit)",
        "if roll d2 == 1: return sum(x * x for x in hand)\n  return 0",
        # In the rest, totals are not enough.
        "return sum(hand) + deck[0]",
        "return sum(hand) + hand[0]",
        "return count(x for x in hand if x > n - 4)",
        "let bar = roll d3\n  return count(x for x in hand if x > bar)",
        "mood = 2\n  return count(x for x in hand if x > mood)",
        "hand = [7]\n  return sum(hand)",
        "hand += [7]\n  return sum(hand)",
        "if 3 in hand: return 0\n  return sum(6 / (x - 3) for x in hand)",
    ],
)
def test_a_deal_is_counted_only_if_totals_are_all_that_it_leaves(rest):
    start = "  var deck = [1, 2, 2, 3, 5]\n  var hand: [Int] = []\n  var n = 1\n"
    loop = "  repeat 3:\n    let x = draw(deck)\n    deck -= [x]\n    hand += [x]\n    n += x\n"
    text = f'rulebook "A":\nvar mood = 0\nprocedure main(limit: Int) -> Number:\n{start}{loop}  {rest}\n'
    version, asked = Version.of_text(text), Asked("main(2)")
    assert exact(version, asked).outcomes == brute_force(Problem.of(version, asked), asked.decisions())
