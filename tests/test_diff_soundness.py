"""Wherever `diff` says that play is unaffected, both versions play alike."""

import random
import re
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from conftest import ROOT

from rulelang.amend import Version
from rulelang.analysis.diff import compare, compare_books
from rulelang.analysis.diff.equality import differences
from rulelang.analysis.diff.matching import Matching
from rulelang.analysis.versions import build
from rulelang.bots.built_in import random_bot
from rulelang.diagnostics import RulesError
from rulelang.interpreter import Code, Decision, Tracer, veil
from rulelang.play.game import Game, state_of
from rulelang.report.log import Log
from rulelang.values import show

pytestmark = pytest.mark.usefixtures("scratch_cache")
PATROL = (ROOT / "tests/books/patrol.rules").read_text(encoding="utf-8")
# What a renaming adds to a name.
NEW = "_renamed"
NAMES = sorted(set(re.findall(r"(?:enum|kind|var|const|def|table|forbid|action|procedure) (\w+)", PATROL)))
NAMES += ["red", "scouts", "wary", "marsh", "men", "miss", "luck", "other", "ours", "cover"]
LOOKALIKES = [
    ("unit", "target", "other"),
    ("ours", "theirs"),
    ("one", "other"),
    ("red", "blue"),
    ("password", "watchword", "word", "reveal(password)"),
    ("face", "luck"),
    ("calm", "wary", "grim"),
    ("1", "2", "3"),
]


def reword(text, chance):
    found = chance.choice(list(re.finditer(r'(?:say|shown|forbid \w+|grim\],) "', text)))
    return f"{text[: found.end()]}Well, {text[found.end() :]}"


def rename(text, chance):
    """Everywhere but in the words of a text."""
    name = chance.choice(NAMES)
    pieces = re.split(r'("[^"{]*[{"]|}[^"{]*[{"])', text)
    pieces[::2] = [re.sub(rf"\b{name}\b", name + NEW, piece) for piece in pieces[::2]]
    return "".join(pieces)


def swap_lines(text, chance):
    lines = text.split("\n")
    index = chance.randrange(len(lines) - 1)
    lines[index : index + 2] = lines[index + 1], lines[index]
    return "\n".join(lines)


def swap_blocks(text, chance):
    blocks = text.split("\n\n")
    index = chance.randrange(len(blocks) - 1)
    blocks[index : index + 2] = blocks[index + 1], blocks[index]
    return "\n\n".join(blocks)


def swap_items(text, chance):
    found = chance.choice(list(re.finditer(r"(?=\b(\w+(?:: \w+)?), (\w+(?:: \w+)?))", text)))
    return f"{text[: found.start(1)]}{found[2]}, {found[1]}{text[found.end(2) :]}"


def swap_columns(text, chance):
    grid = chance.choice(list(re.finditer(r"(?: +\|.*\n)+", text)))
    rows = [line.split("|") for line in grid[0].splitlines()]
    index = chance.randrange(2, len(rows[0]) - 1)
    for row in rows:
        row[index : index + 2] = row[index : index + 2][::-1]
    return text[: grid.start()] + "".join("|".join(row) + "\n" for row in rows) + text[grid.end() :]


def mistake_a_word(text, chance):
    words = chance.choice(LOOKALIKES)
    found = chance.choice(list(re.finditer(rf"\b(?:{'|'.join(map(re.escape, words))})\b", text)))
    return text[: found.start()] + chance.choice(words) + text[found.end() :]


def drop_a_line(text, chance):
    lines = text.split("\n")
    del lines[chance.randrange(len(lines))]
    return "\n".join(lines)


EDITS = [reword, reword, rename, swap_lines, swap_lines, swap_blocks, swap_items, swap_columns]
EDITS += [mistake_a_word, mistake_a_word, drop_a_line]


def load(text, variants=()):
    version = Version.of_text(text)
    program = build(Version(version.label, version.files, {}, version.roots, variants))
    return Code(program) if program.loads else None


def story(code, seed):
    """All that happens in a game, who can see what, and the secrets that reach red's log."""
    sides = list(code.program.sides.members.values())
    game, told = Game(code, seed, tracer := Tracer(sides)), []
    try:
        while not game.ending:
            request, position = game.machine.request, game.machine.position
            cells = [
                (store, key) for store in code.program.stores if store.hides for key in keys(store, sides)
            ]
            hidden = [
                (s.name, show(key), x)
                for s, key in cells
                for x in sides
                if veil.hides_cell(position, s, key, x)
            ]
            asked = (request.side, request.options) if isinstance(request, Decision) else request[:2]
            told.append(sorted(plain(x) for x in (asked, *state_of(position).items(), *hidden)))
            game.play(random_bot, events=1)
    except RulesError:
        return told, "fails"
    red = next(side for side in sides if side.name.startswith("red"))
    log = "\n".join(Log(code.program, red).lines(tracer.events))
    return told, plain(game.ending), set(re.findall(r"[78]00\d", log))


def keys(store, sides):
    return [(a, b) for a in sides for b in sides] if store.keys else [None]


def plain(value):
    return repr(value).replace(NEW, "")


@cache
def stories(code):
    return [story(code, seed) for seed in range(4)]


def play_alike(old, new):
    return all(expected == story(new, seed) for seed, expected in enumerate(stories(old)))


def edited(seed):
    chance, text = random.Random(seed), PATROL
    for edit in chance.choices(EDITS, k=chance.randint(1, 3)):
        text = edit(text, chance)
    return text


@pytest.mark.parametrize("first", range(0, 750, 250))
def test_versions_that_are_said_to_play_alike_do(first):
    old, longer, verdicts = load(PATROL), load(PATROL, ("long_patrol",)), Counter()
    for text, seed in {edited(seed): seed for seed in range(first, first + 250)}.items():
        if text == PATROL or not (new := load(text)):
            continue
        comparison = compare_books(old, new)
        assert not [x.path for x in comparison.every_change if "somewhere" in x.path], seed
        is_unaffected = not any(change.affects_play for change in comparison.changes)
        verdicts[is_unaffected] += 1
        if is_unaffected:
            assert play_alike(old, new), seed
        if not any(change.affects_play for change in comparison.every_change):
            assert play_alike(longer, load(text, ("long_patrol",))), seed
    assert min(verdicts[True], verdicts[False]) > 30, verdicts


def test_whole_programs_that_are_called_equal_play_alike():
    """With no help from the rest of the diff, which would otherwise find nearly every change first."""
    old, verdicts = load(PATROL), Counter()
    for text, seed in {edited(seed): seed for seed in range(1000, 1300)}.items():
        if text == PATROL or not (new := load(text)):
            continue
        matching = Matching(old, new)
        moved = {part.top for x in compare(old, new).changes if x.kind == "moved" for part in x.parts}
        if any(matching.strays(matching.old)) or any(matching.strays(matching.new)) or moved:
            continue
        verdicts[is_equal := not list(differences(matching, set()))] += 1
        if is_equal:
            assert play_alike(old, new), seed
    assert min(verdicts[True], verdicts[False]) > 30, verdicts


def patrol(*pairs):
    text = PATROL
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text


def swap(first, second):
    lines = [line + "\n" for line in PATROL.split("\n")]
    one, other = (next(line for line in lines if line.strip().startswith(x)) for x in (first, second))
    return one + other, other + one


WORDS = ("A patrol passes.", "A patrol goes by.")
READS_NAMES = (
    "    offer side\n",
    '    if "{scouts.mood}" != "calm":\n      score[blue] += 1\n    offer side\n',
)


@pytest.mark.parametrize(
    ("before", "edits", "path"),
    [
        ([], [("+= other.men", "+= unit.men"), WORDS], "desert"),
        ([], [("-= ours", "-= theirs"), ("their dead", "the cost")], "fight"),
        ([], [("trade(ours, theirs):", "trade(theirs, ours):"), ("their dead", "the cost")], "fight"),
        ([], [("(ours: Int, theirs: Int)", "(theirs: Int, ours: Int)")], "Blow.trade"),
        ([], [swap("forbid spent", "forbid broken")], "may_move.spent"),
        ([], [swap("forbid empty", "forbid weak")], "may_fire.weak"),
        ([], [("forbid broken", "forbid routed")], "may_move.routed"),
        ([], [("stays {password}", "stays {reveal(password)}")], "game"),
        ([], [("was {word}", "was a word")], "game"),
        ([], [("A patrol passes.", "A patrol of {6 / other.men} passes.")], "desert"),
        ([], [("grudge[one, other] from", "grudge[other, one] from")], "feud"),
        ([], [("calm, wary, grim\n", "wary, calm, grim\n")], "Mood.wary"),
        ([READS_NAMES], [("calm,", "cool,"), ("= calm", "= cool")], "Mood.cool"),
        (
            [("| 1..2 | 3..4 | 5..6  |", "| 1..4 | - | 5..6 |")],
            [("| mist ", ""), ("| -    ", ""), ("| - ", "")],
            "skies columns",
        ),
    ],
)
def test_what_only_looks_like_words_or_order_affects_play(before, edits, path):
    old, new = load(patrol(*before)), load(patrol(*before, *edits))
    assert {change.path for change in compare(old, new).changes if change.affects_play} >= {path}
    assert not all(story(old, seed) == story(new, seed) for seed in range(40))


def test_the_order_of_the_actions_on_offer_affects_play():
    march, shoot = re.findall(r"  action .*?\n\n", PATROL, re.DOTALL)
    [change] = compare(load(PATROL), load(patrol((march + shoot, shoot + march)))).changes
    assert (change.kind, change.affects_play) == ("moved", True)


@pytest.mark.parametrize(
    "edit",
    [
        swap("forbid done", "forbid friendly"),
        swap("cover:", "close:"),
        ("open, woods, marsh\n", "woods, open, marsh\n"),
    ],
)
def test_an_order_that_nothing_can_notice_is_no_change(edit):
    assert compare(load(PATROL), load(patrol(edit))).changes == []


def test_an_order_that_only_a_variant_notices_is_found_there():
    changes = compare_books(load(PATROL), load(patrol(("open, woods, marsh\n", "open, marsh, woods\n"))))
    assert [(x.kind, x.only_in, x.affects_play) for x in changes.every_change] == [
        ("moved", "+long_patrol", True)
    ]


def test_a_difference_that_cannot_be_placed_is_reported(write, run, ask):
    """`refusal` gives a parameter's name, which is elsewhere no part of a rule."""
    reads = ('refusal(may_move(unit)) == "broken"', 'refusal(march(unit, 0102, actor = red)) == "to"')
    old = write("old.rules", patrol(reads))
    new = write(
        "new.rules", patrol(reads, ("to in reach", "goal in reach"), ("unit.at = to", "unit.at = goal"))
    )
    [change] = ask("diff", old, new, exit=1)["changes"]
    assert (change["path"], change["affects_play"]) == ("march (somewhere)", True)
    assert "diff cannot say where" in run("diff", old, new, "--detail", exit=1).stdout
    assert not play_alike(load(patrol(reads)), load(Path(new).read_text()))


def test_a_decision_that_leaves_its_tactics_behind_is_reported():
    book = (
        'rulebook "T":\n  sides red\nphase game:\n  step pick:\n    let a = choose(red, 1..2)\n'
        '{}  let b = choose(red, 1..2)\n  end "{{a}} {{b}}"\ntactic game.pick.high: +option\n'
    )
    [change] = compare(load(book.format("  ")), load(book.format(""))).changes
    assert (change.path, change.affects_play) == ("game (tactics)", False)


SMALL = """
rulebook "Small":
  sides red, blue
enum Rank: low, high
result Margin:
  major = "Major victory"
  minor = "Minor victory"
kind Unit:
  shown "{6 / men} each"
  men: Int = 0
roster Unit:
  | id    |
  | ghost |
var mine = 0
hide mines: mine from red
tactic game.pick.best: +1 if option > low
phase game:
  var found = 0
  if mine > 0: found = 1
  privately blue:
    say "Blue lays a mine."
    mine = 1
  say "All is ready."
  step pick:
    let rank = choose(red, [low, high], "Which?")
  end "{major}"
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            '  privately blue:\n    say "Blue lays a mine."\n',
            '  say "Blue lays a mine."\n  privately blue:\n',
        ),
        ("is ready", "is ready, with {found} found"),
        ("All is", "{ghost} is"),
        ("Which?", "Which for {ghost}?"),
        ("Major victory", "Defeat"),
        ("Rank: low, high", "Rank: high, low"),
    ],
)
def test_words_that_can_tell_fail_or_decide_affect_play(old, new):
    assert any(change.affects_play for change in compare(load(SMALL), load(SMALL.replace(old, new))).changes)


def test_a_new_description_and_a_clauses_words_are_only_words():
    plain = patrol(('    shown "{men} men"\n', ""), ("it has moved", "it is spent"))
    changes = compare(load(plain), load(PATROL)).changes
    assert [(change.path, change.affects_play) for change in changes] == [
        ("Unit", False),
        ("may_move.spent", False),
    ]
    assert changes[1].new == 'forbid "it has moved" if unit.moved'
